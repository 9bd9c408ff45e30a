"""`wait` and `follow`: what they yield, what they share, and that they leave nothing behind."""

import asyncio
import threading
from contextlib import aclosing, asynccontextmanager, suppress

import psutil
import pytest

import jobtrail
from jobtrail import Checkpoint, Lines, Notice, Outcome, Status
from tests.e2e.command import advance, numbered, role, stepped
from tests.support import until


def sockets_to(proxy):
    port = int(proxy.server.rpartition(":")[2])
    return [each for each in psutil.Process().net_connections() if each.raddr and each.raddr.port == port]


@asynccontextmanager
async def leaves_nothing(proxy):
    before = asyncio.all_tasks()
    yield
    assert asyncio.all_tasks() == before
    assert sockets_to(proxy) == []


async def outcome_of(name, **settings):
    return [update async for update in jobtrail.follow(name, **settings)][-1]


async def read_until(stream, line):
    seen = []
    async for update in stream:
        if isinstance(update, Lines):
            seen += update.to_text()
            if line in seen:
                return seen
    raise AssertionError(f"{line} never came, only {seen}")


def test_wait_returns_the_outcome_and_tells_every_update(ns, proxy):
    ns.job("echo one; echo '{\"rows\": 3}' > /dev/termination-log; sleep 1")
    threads, updates = threading.active_count(), []
    outcome = jobtrail.wait("work", kubeconfig=proxy.kubeconfig, on_update=updates.append)

    assert (outcome.status, outcome.exit_code, outcome.result) == ("succeeded", 0, {"rows": 3})
    assert updates[-1] is outcome
    assert {type(update) for update in updates} == {Notice, Status, Lines, Outcome}
    assert [update.state for update in updates if isinstance(update, Status)][-1] == "finishing"
    assert (sockets_to(proxy), [t for t in threading.enumerate() if t.name == "jobtrail"]) == ([], [])
    assert threading.active_count() <= threads + 2  # the proxy resolves addresses in a pool


async def test_wait_works_inside_a_running_loop(ns):
    ns.job("true")
    assert jobtrail.wait("work", kubeconfig=ns.kubeconfig).succeeded


@pytest.mark.parametrize(
    ("job", "settings", "status"),
    [
        ({"script": "echo one"}, {}, "succeeded"),
        ({"script": "exit 1"}, {}, "failed"),
        ({"script": "true", "container": {"image": "No Good"}}, {}, "stuck"),
        ({"script": "echo one; sleep 600"}, {"timeout": 4}, "timed-out"),
        ({"script": "true", "name": "other"}, {"appear_timeout": 0}, "gone"),
    ],
)
async def test_no_task_or_socket_outlives_an_outcome(ns, proxy, job, settings, status):
    ns.job(**job)
    async with leaves_nothing(proxy):
        assert (await outcome_of("work", kubeconfig=proxy.kubeconfig, **settings)).status == status


async def test_no_task_or_socket_outlives_an_error(ns, proxy):
    ns.job("sleep 600")
    async with leaves_nothing(proxy):
        with pytest.raises(jobtrail.SettingsError, match="main_container"):
            await outcome_of("work", kubeconfig=proxy.kubeconfig, main_container="nope")
        proxy.refuse()
        assert (
            await outcome_of("work", kubeconfig=proxy.kubeconfig, reconnect_timeout=1)
        ).status == "unreachable"


async def test_closing_the_stream_leaves_nothing_even_on_a_frozen_network(ns, proxy):
    ns.job("echo one; sleep 600")
    async with (
        leaves_nothing(proxy),
        aclosing(jobtrail.follow("work", kubeconfig=proxy.kubeconfig)) as stream,
    ):
        await read_until(stream, "one")
        proxy.freeze()


async def test_cancelling_at_any_moment_leaves_nothing_and_keeps_the_job(ns, proxy):
    ns.job("while :; do echo tick; usleep 10000; done")
    ns.running_pod()
    for delay in range(0, 200, 8):
        async with leaves_nothing(proxy):
            task = asyncio.create_task(outcome_of("work", kubeconfig=proxy.kubeconfig, on_give_up="delete"))
            await asyncio.sleep(delay / 1000)
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
            assert task.cancelled()
    assert ns.get("Job", "work")


async def test_a_checkpoint_goes_on_exactly_where_the_reader_stopped(ns):
    ns.job("for i in $(seq 1 300); do echo $i; usleep 10000; done; sleep 1")
    saved, seen, notices, outcome = Checkpoint().dumps(), [], [], None
    while not outcome:
        checkpoint = Checkpoint.loads(saved)
        async with aclosing(
            jobtrail.follow("work", kubeconfig=ns.kubeconfig, checkpoint=checkpoint)
        ) as stream:
            async for update in stream:
                saved = checkpoint.dumps()
                outcome = update if isinstance(update, Outcome) else None
                notices += [update.id] if isinstance(update, Notice) else []
                if isinstance(update, Lines):
                    seen += update.to_text()
                    await asyncio.sleep(0.2)  # more lines are read ahead, and never taken
                    break
    assert seen == numbered(1, 300)
    assert [each for each in notices if each != "node-busy"] == ["waiting", "started"]
    assert (outcome.succeeded, outcome.gaps) == (True, ())


async def test_a_checkpoint_owns_up_to_a_pod_that_went_while_it_was_stored(ns):
    ns.job("echo one; sleep 600")
    checkpoint = Checkpoint()
    async with aclosing(jobtrail.follow("work", kubeconfig=ns.kubeconfig, checkpoint=checkpoint)) as stream:
        await read_until(stream, "one")
    ns.delete("Pod", ns.pods()[0]["metadata"]["name"])
    until(lambda: not ns.pods())
    outcome = await outcome_of(
        "work", kubeconfig=ns.kubeconfig, checkpoint=Checkpoint.loads(checkpoint.dumps())
    )
    assert (outcome.status, len(outcome.gaps), outcome.attempts[0].reason) == ("failed", 1, "Deleted")


async def test_a_resumed_wait_doubts_a_passing_refusal_and_a_proxys_404(ns, proxy):
    ns.job(**stepped("echo one; step 1"))
    checkpoint = Checkpoint()
    async with aclosing(jobtrail.follow("work", kubeconfig=ns.kubeconfig, checkpoint=checkpoint)) as stream:
        await read_until(stream, "one")
    advance(ns, ns.running_pod(), 1)
    for resource in ("jobs", "pods"):
        proxy.reply(f"/{resource}", 403, {"message": f'cannot get resource "{resource}"'})
    proxy.reply("/jobs/work", 404, "<html>no backend</html>")
    outcome = await outcome_of("work", kubeconfig=proxy.kubeconfig, checkpoint=checkpoint)
    assert (outcome.status, outcome.gaps) == ("succeeded", ())


async def test_a_stored_verdict_stands_in_an_outage_and_the_unread_log_is_kept(ns, proxy):
    checkpoint, job = Checkpoint(), jobtrail.Submission(ns.manifest("echo one; sleep 1"))
    proxy.reply("/log", 500, {"message": "not yet"}, times=None)
    async with aclosing(jobtrail.follow(job, kubeconfig=proxy.kubeconfig, checkpoint=checkpoint)) as stream:
        async for update in stream:
            if update == Status("finishing"):
                break
    proxy.reply("GET", 503, {"message": "away"}, times=None)
    outcome = await outcome_of(
        "work", kubeconfig=proxy.kubeconfig, checkpoint=checkpoint, reconnect_timeout=1
    )
    assert (outcome.status, len(outcome.gaps), bool(ns.get("Job", "work"))) == ("succeeded", 1, True)


async def test_a_silence_is_not_counted_twice_across_a_checkpoint(ns):
    ns.job("echo once; sleep 600")
    settings = {"kubeconfig": ns.kubeconfig, "checkpoint": Checkpoint(), "silence_timeout": 20}
    assert (await outcome_of("work", **settings)).reason == "SilenceTimeout"
    assert (await asyncio.wait_for(outcome_of("work", **settings), 15)).reason == "SilenceTimeout"


async def test_waits_share_watches_only_with_the_same_credentials(ns, proxy):
    for number in range(12):
        ns.job(f"echo {number}; sleep 1", name=f"work-{number}", spec={"suspend": True})
    other = ns.kubeconfig_with(token=ns.token(role("wait")), server=proxy.server)

    async def lines_of(number):
        updates = jobtrail.follow(f"work-{number}", kubeconfig=other if number == 0 else proxy.kubeconfig)
        return [line async for update in updates if isinstance(update, Lines) for line in update.to_text()]

    async with leaves_nothing(proxy):
        waits = asyncio.gather(*map(lines_of, range(12)))
        await asyncio.to_thread(until, lambda: sum("/jobs/work-" in each for each in proxy.requests) == 12)
        await asyncio.to_thread(
            until, lambda: sum("jobs?" in r and "watch=" in r for r in proxy.requests) >= 2
        )
        assert proxy.cut("/jobs?") == 2
        for number in range(12):
            ns.patch("Job", f"work-{number}", {"spec": {"suspend": False}})
        assert await waits == [[str(number)] for number in range(12)]


async def test_a_few_waits_ask_only_for_their_own_objects(ns, proxy):
    names = ["first", "second"]
    for name in names:
        ns.job("echo one; sleep 2", name=name)
    assert (await outcome_of(names, kubeconfig=proxy.kubeconfig)).succeeded
    collections = [each for each in proxy.requests if "limit=" in each or "watch=" in each]
    assert collections
    assert all("Selector=" in request for request in collections)
