"""Healed runs written out by hand, and interrupted at every request."""

from dataclasses import replace

import pytest

from tests.simulation.cluster.store import heals_of, verdict_of
from tests.simulation.invariants.facts import is_being_healed
from tests.simulation.network import Fault
from tests.simulation.scenario import FOR_GOOD, Interruption, Invocation, Reader, Scenario, Work
from tests.simulation.test_cases import fates, last, play
from tests.simulation.world import World

ALL = {"heal": "all", "idempotent": True}
HUNGRY = Work(needs_mib=200, interval=0.05)


def test_it_moves_past_each_broken_node_and_runs_once():
    world = play(options={"heal": "node"}, nodes=(FOR_GOOD, "refusing", "sound"))
    outcome = world.processes[0].outcome
    assert (outcome.status, len(world.cluster.kubelet.runs)) == ("succeeded", 1)
    assert [heal.nodes for heal in outcome.heals] == [("node-1",), ("node-2",)]


def test_with_no_other_node_it_comes_back_and_a_node_that_recovers_is_used():
    outcome = last(options={"heal": "node"}, nodes=(300,)).outcome
    assert (outcome.status, outcome.heals[-1].cause) == ("succeeded", "no other node could take it")


@pytest.mark.parametrize("on_finish", [None, "delete"])
def test_a_healed_job_whose_lines_could_not_be_written_is_kept(on_finish):
    invocations = (Invocation(reader=Reader("cannot-write")),)
    world = play(work=HUNGRY, options=ALL | {"on_finish": on_finish}, invocations=invocations)
    assert len(world.cluster.store.objects["jobs"]) == len(world.workloads) == 3


@pytest.mark.parametrize(
    ("scenario", "trouble"),
    [
        ({"work": HUNGRY}, "memory"),
        ({"work": Work("pod", interval=15), "events": ((5, "evict", 0),)}, "disruption"),
        ({"work": Work(failures=9)}, None),
    ],
)
def test_the_outcome_names_the_trouble_although_healing_is_off(scenario, trouble):
    outcome = last(**scenario).outcome
    assert (outcome.succeeded, outcome.trouble) == (False, trouble)


def test_one_timeout_covers_all_the_tries():
    process = last(work=replace(HUNGRY, interval=5), options=ALL | {"timeout": 35})
    assert (process.outcome.status, len(process.outcome.heals), process.ended_at < 40) == (
        "timed-out",
        1,
        True,
    )


@pytest.mark.parametrize("shape", ["job", "pod"])
@pytest.mark.parametrize("sequel", ["resume", "retry", "give-up"])
def test_a_process_may_be_killed_at_any_request(shape, sequel):
    for step in range(8, 140, 3):
        killed = Invocation(interruption=Interruption("kill", step))
        work = replace(HUNGRY, shape=shape)
        invocations = killed, Invocation(sequel)
        world = play(work=work, options=ALL, invocations=invocations, companion="run", identity="step")
        outcome = world.processes[-1].outcome
        if sequel != "give-up":
            # A failure that has no heal on it yet is one like any other, so a retry makes a new try.
            closed = [each for each in world.processes[0].created if verdict_of(each) == "failed"]
            made = 3 + (sequel == "retry" and not all(map(is_being_healed, closed)))
            assert (outcome.status, len(outcome.heals), len(world.workloads)) == ("succeeded", 2, made), step
        assert max((len(heals_of(each)) for each in world.workloads.values()), default=0) <= 2


@pytest.mark.parametrize("rival", ["same-id", "wait"])
@pytest.mark.parametrize("after", [0, 0.3, 1])
def test_whoever_else_follows_a_healed_run_gets_its_verdict(rival, after):
    world = play(work=HUNGRY, options=ALL, identity="step", rival=Invocation(rival, after))
    assert (fates(world), len(world.workloads)) == ([("succeeded", "kept")] * 2, 3)


def test_without_tidy_nothing_is_healed():
    world = play(work=HUNGRY, options=ALL, invocations=(Invocation(tidy=False),))
    assert (fates(world), [each.verb for each in world.writes]) == ([("failed", "kept")], ["create"])


@pytest.mark.parametrize(("needs_mib", "status"), [(140, "succeeded"), (200, "failed")])
def test_memory_grows_as_far_as_a_limit_range_allows(needs_mib, status):
    outcome = last(work=replace(HUNGRY, needs_mib=needs_mib), options=ALL, memory_bound="limit-range").outcome
    assert (outcome.status, [heal.resizes[0].limit >> 20 for heal in outcome.heals]) == (status, [128, 150])


def test_memory_that_a_webhook_fixes_is_healed_only_once():
    outcome = last(work=HUNGRY, options=ALL, memory_bound="webhook").outcome
    assert (outcome.status, len(outcome.heals)) == ("failed", 1)


def test_a_retry_starts_from_the_memory_that_the_last_try_reached():
    invocations = Invocation(), Invocation("retry")
    world = play(work=replace(HUNGRY, failures=3), options=ALL, invocations=invocations, identity="step")
    assert [each.outcome.status for each in world.processes] == ["failed", "succeeded"]
    assert len(world.processes[1].created) == 1


def meddled_with(seconds, action, **scenario):
    world = World(Scenario(**scenario))
    world.cluster.agenda.after(seconds, action, world)
    return world.play()


def delete_the_job(world):
    world.cluster.store.delete("jobs", world.cluster.store.get("jobs", "work"))


def test_a_move_works_however_long_the_job_was_queued():
    outcome = last(
        options={"heal": "node"}, nodes=(FOR_GOOD, "sound"), events=((0, "nodes-busy", 1000),)
    ).outcome
    assert (outcome.status, len(outcome.heals)) == ("succeeded", 1)


def test_a_job_that_is_deleted_while_its_log_is_being_shown_is_not_healed():
    stalled = Invocation(reader=Reader("stalls", 0, 60))
    world = meddled_with(30, delete_the_job, options=ALL, work=HUNGRY, invocations=(stalled,))
    assert len(world.workloads) == 1


def test_a_job_that_is_deleted_in_the_middle_of_its_heal_is_gone_and_has_not_failed():
    killed = Invocation(interruption=Interruption("kill", 1, delay=8))
    world = meddled_with(
        40,
        delete_the_job,
        options=ALL,
        work=HUNGRY,
        identity="step",
        faults=(Fault("create", 1, "lost", 10),),
        invocations=(killed, Invocation("retry", 15, reader=Reader("stalls", 0, 60))),
    )
    assert (len(world.workloads), world.processes[1].outcome.status) == (1, "gone")


def test_a_pod_that_never_ran_and_cannot_be_removed_does_not_hold_up_its_move():
    def never_stop(world):
        world.cluster.kubelet._stop = lambda _: None

    world = meddled_with(0, never_stop, options={"heal": "node"}, nodes=(FOR_GOOD, "sound"))
    assert (world.processes[0].outcome.status, world.processes[0].ended_at < 130) == ("succeeded", True)
