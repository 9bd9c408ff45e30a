"""Cases of whose work is whose, what is remembered, and what giving up leaves."""

import pytest

from tests.simulation import world as simulated
from tests.simulation.network import Fault
from tests.simulation.scenario import (
    FOR_GOOD,
    NAME,
    SECOND_NAME,
    TOKEN,
    Interruption,
    Invocation,
    Reader,
    Scenario,
    Work,
)
from tests.simulation.test_cases import LONG, fates, ids, last, play

KEPT, DAY = ("succeeded", "kept"), 86400
KILLED = Invocation(interruption=Interruption("kill", 1, delay=8))


def then(how, after=0):
    return Invocation(), Invocation(how, after)


def runs(world):
    return len(world.cluster.kubelet.runs)


@pytest.mark.parametrize("identity", ["step", "person"])
@pytest.mark.parametrize("shape", ["job", "pod"])
def test_a_success_under_an_id_is_remembered_with_its_result(identity, shape):
    world = play(identity=identity, work=Work(shape), invocations=then("again", DAY - 60))
    first, second = (each.outcome.result for each in world.processes)
    assert (fates(world), runs(world), second) == ([KEPT, KEPT], 1, first)


@pytest.mark.parametrize("shape", ["job", "pod"])
def test_a_success_is_forgotten_after_a_day(shape):
    world = play(identity="step", work=Work(shape, generated=True), invocations=then("again", DAY + 60))
    assert (runs(world), len(world.cluster.store.objects[world.plural])) == (2, 1)


def test_with_no_id_a_success_is_deleted_and_runs_again():
    world = play(invocations=then("again"))
    assert (fates(world), runs(world)) == ([("succeeded", "deleted")] * 2, 2)


@pytest.mark.parametrize("change", ["new-manifest", "new-companion"])
@pytest.mark.parametrize(
    ("identity", "replaces", "ending", "ran"),
    [("person", False, "refused", 1), ("person", True, KEPT, 2), ("step", False, KEPT, 1)],
)
def test_other_work_under_an_id(change, identity, replaces, ending, ran):
    options = {"replace": replaces}
    world = play(identity=identity, companion="stays", options=options, invocations=then(change))
    assert (fates(world)[1], runs(world)) == (ending, ran)


@pytest.mark.parametrize("generated", [False, True])
def test_a_workload_is_the_same_with_fewer_beside_it(generated):
    work, names = Work(generated=generated), (NAME, SECOND_NAME)
    assert runs(play(identity="person", work=work, names=names, invocations=then("fewer"))) == 2


@pytest.mark.parametrize("generated", [False, True])
def test_two_processes_under_one_id_share_one_job(generated):
    world = play(identity="step", work=Work(generated=generated), rival=Invocation("same-id"))
    assert (fates(world), runs(world)) == ([KEPT, KEPT], 1)


@pytest.mark.parametrize(("generated", "ending", "ran"), [(False, "refused", 1), (True, KEPT, 2)])
def test_a_run_never_takes_the_job_of_one_that_overlaps_it(generated, ending, ran):
    world = play(identity="step", work=Work(generated=generated), rival=Invocation("other-id", 1))
    assert (fates(world), runs(world)) == ([KEPT, ending], ran)


@pytest.mark.parametrize("generated", [False, True])
def test_a_kept_job_makes_way_for_a_run_that_needs_its_name_or_its_quota(generated):
    events = ((0, "quota-of-one", FOR_GOOD),) * generated
    world = play(identity="step", work=Work(generated=generated), events=events, invocations=then("next-run"))
    assert (fates(world), runs(world)) == ([KEPT, KEPT], 2)


@pytest.mark.parametrize("sequel", ["resume", "give-up"])
def test_a_namesake_that_came_while_nobody_looked_is_left_alone(sequel):
    world = play(work=LONG, events=((9, "recreate", 0),), invocations=(KILLED, Invocation(sequel, 5)))
    assert (world.processes[1].outcome.fate, [each.verb for each in world.writes]) == ("absent", ["create"])


@pytest.mark.parametrize("identity", ["step", "nobody"])
def test_a_namesake_that_comes_just_before_the_clean_up_is_left_alone(identity):
    world = play(identity=identity, swapped_at=0)
    [namesake] = world.cluster.store.objects["jobs"].values()
    assert (world.processes[0].outcome.status, "annotations" in namesake["metadata"]) == ("succeeded", False)
    assert world.processes[0].outcome.fate != "kept"


def test_a_job_that_left_its_queue_behind_a_frozen_watch_is_not_given_up_on():
    events = (0, "nodes-busy", 10), (3, "freeze", 0)
    assert last(work=Work(interval=15), events=events, options={"queue_timeout": 20}).outcome.succeeded


def test_a_quota_and_busy_nodes_count_against_one_queue_timeout():
    process = last(events=((0, "quota-full", 55), (0, "nodes-busy", 110)), options={"queue_timeout": 60})
    assert (process.outcome.reason, process.ended_at < 63) == ("QueueTimeout", True)


def test_a_timeout_spans_a_resume():
    process = last(work=LONG, options={"timeout": 30}, invocations=(KILLED, Invocation("resume", 10)))
    assert (process.outcome.reason, process.ended_at < 33) == ("Timeout", True)


def test_a_job_that_is_stopped_in_its_queue_is_not_resumed_by_it():
    work = Work(queued=True, failures=1, backoff_limit=1, interval=0.05)
    world = play(work=work, events=((8, "preempt", 0),), options={"timeout": 15})
    assert (fates(world), runs(world)) == ([("timed-out", "stopped")], 1)


@pytest.mark.parametrize("shape", ["job", "pod"])
@pytest.mark.parametrize(("stops_after", "succeeds"), [(0, False), (5, True)])
def test_an_evicted_pod_that_exits_0_has_succeeded_only_if_it_worked_on(shape, stops_after, succeeds):
    work = Work(shape, interval=15, awaits_ends=True, stop_code=0, stops_after=stops_after)
    assert last(work=work, events=((5, "evict", 0),)).outcome.succeeded == succeeds


def test_a_selector_follows_a_match_that_appears():
    outcome = last(submits=False, by_selector=True, events=((2, "appear", 0),)).outcome
    assert sorted((each.name, each.status) for each in outcome.workloads) == [
        ("late", "succeeded"),
        ("work", "succeeded"),
    ]


POD_QUOTA = ((0, "quota-of-pods", FOR_GOOD),)


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize("shape", ["job", "indexed", "pod"])
def test_kept_pods_make_way_for_those_of_the_next_run(shape, in_parts):
    invocations = Invocation(), Invocation("next-run", in_parts=in_parts)
    world = play(identity="step", work=Work(shape, generated=True), events=POD_QUOTA, invocations=invocations)
    assert (fates(world), ids(world.processes[1]).count("replaced")) == ([KEPT, KEPT], 1)


def test_the_pod_of_a_failed_try_makes_way_for_that_of_its_retry():
    work = Work(generated=True, failures=1)
    assert last(identity="step", work=work, events=POD_QUOTA, invocations=then("retry")).outcome.succeeded


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Invocation(reader=Reader("cannot-write")), Invocation("next-run")),
        (Invocation(), Invocation("next-run", tidy=False)),
    ],
    ids=["unread", "tidy is off"],
)
def test_kept_pods_that_may_not_go_hold_the_next_run_up(first, second):
    work, options = Work(generated=True), {"queue_timeout": 60}
    world = play(identity="step", work=work, events=POD_QUOTA, options=options, invocations=(first, second))
    assert (world.processes[1].outcome.reason, len(world.cluster.store.objects["pods"])) == (
        "QueueTimeout",
        1,
    )


@pytest.mark.parametrize("work", [Work(has_token=True), Work(result="long")], ids=["secret", "too long"])
@pytest.mark.parametrize("in_parts", [False, True])
def test_a_result_that_only_a_lost_pod_had_is_an_error(work, in_parts):
    invocations = Invocation(in_parts=in_parts), Invocation("again", 60)
    outcome = last(identity="step", work=work, events=((30, "collect", 0),), invocations=invocations).outcome
    assert (outcome.status, outcome.result) == ("succeeded", None)
    assert "only its pod had it" in outcome.result_error


@pytest.mark.parametrize(
    "invocations",
    [
        (Invocation(),),
        (Invocation(in_parts=True, defers=True),),
        (Invocation(), Invocation("again", in_parts=True)),
    ],
    ids=["whole", "from a saved checkpoint", "after the Secret has gone"],
)
def test_each_part_of_a_wait_masks_the_secrets(invocations):
    process = last(identity="step", work=Work(has_token=True), invocations=invocations)
    assert (process.outcome.result["token"], TOKEN in process.saved) == ("***", False)
    assert "not-masked" not in ids(process)


def test_a_wait_by_name_masks_them_too_or_says_that_it_cannot():
    work = Work(has_token=True, interval=5)
    early, late = (last(identity="step", work=work, rival=Invocation("wait", at)) for at in (3, 60))
    assert (early.outcome.result["token"], "not-masked" in ids(early)) == ("***", False)
    assert "not-masked" in ids(late)


def test_a_signal_stops_any_number_of_jobs_though_that_takes_longer_than_it_would_wait_for_one(monkeypatch):
    names = tuple(f"job{number}" for number in range(100))
    monkeypatch.setattr(simulated, "_MOST_WORKLOADS", len(names))
    scenario = Scenario(
        names=names,
        events=((0, "nodes-busy", FOR_GOOD),),
        faults=(Fault("delete", 0, "answer-slow", FOR_GOOD, delay=2.5),),
        invocations=(Invocation(interruption=Interruption("signal", 1, delay=20)),),
    )
    world = simulated.World(scenario).play()  # the invariants compare every pair of workloads
    [process] = world.processes
    assert [each.fate for each in process.outcomes] == ["deleted"] * len(names)
    assert (world.cluster.store.objects["jobs"], process.ended_at - process.signalled_at > 8) == ({}, True)
