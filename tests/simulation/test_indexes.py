"""Cases of a retry or a heal that runs only the indexes that are left."""

from dataclasses import replace

import pytest

from jobtrail import Status
from tests.simulation.cluster.controllers import index_of
from tests.simulation.network import Fault
from tests.simulation.scenario import FOR_GOOD, Interruption, Invocation, Work
from tests.simulation.test_cases import fates, ids, play

SHARDS = Work("indexed", per_index=True, failures=1)
FAILED, SUCCEEDED = ("failed", "kept"), ("succeeded", "kept")


def retried(*sequels, work=SHARDS, **scenario):
    invocations = Invocation(), *(sequels or [Invocation("retry")])
    return play(identity="person", work=work, invocations=invocations, **scenario)


def runs(world):
    """How often each index ran, fewest first."""
    indexes = [index_of(run.pod) for run in world.cluster.kubelet.runs]
    return sorted(map(indexes.count, set(indexes)))


@pytest.mark.parametrize("result", ["termination-message", "last-line"])
@pytest.mark.parametrize("changes", [{}, {"generated": True}, {"queued": True}])
def test_a_retry_runs_what_is_left_and_has_the_results_of_both_tries(changes, result):
    world = retried(work=replace(SHARDS, **changes), options={"result": result})
    outcome = world.processes[1].outcome
    assert (fates(world), runs(world)) == ([FAILED, SUCCEEDED], [1, 1, 2])
    assert (outcome.indexes.completed, all(outcome.result)) == ([0, 1, 2], True)


@pytest.mark.parametrize("step", range(15, 45, 3))
def test_a_kill_while_the_retry_is_set_up_runs_nothing_twice(step):
    killed = Invocation("retry", interruption=Interruption("kill", step))
    assert runs(retried(killed, Invocation("again", 5), work=replace(SHARDS, queued=True))) == [1, 1, 2]


@pytest.mark.parametrize(
    ("sequel", "asked", "expected"),
    [
        ("retry", False, [2, 2, 2]),
        ("new-round", True, [2, 2, 2]),
        ("new-manifest", None, [2, 2, 2]),
        ("new-manifest", True, [1, 1, 2]),
    ],
)
def test_when_indexes_are_skipped(sequel, asked, expected):
    assert runs(retried(Invocation(sequel), options={"resume_indexes": asked})) == expected


@pytest.mark.parametrize(
    ("asked", "ending", "expected"), [(None, SUCCEEDED, [2] * 3), (True, "refused", [1] * 3)]
)
def test_a_missing_right_is_said_before_anything_runs_twice(asked, ending, expected):
    world = retried(faults=(Fault("status", 0, 403, seconds=FOR_GOOD),), options={"resume_indexes": asked})
    assert (fates(world)[1], runs(world)) == (ending, expected)
    assert asked or ids(world.processes[1])[0] == "indexes-run-again"


def test_a_quota_of_one_job_does_not_hold_the_retry_up_for_ever():
    world = retried(events=((0, "quota-of-one", FOR_GOOD),))
    assert (fates(world)[1], "indexes-run-again" in ids(world.processes[1])) == (SUCCEEDED, True)


def test_work_that_was_deleted_as_done_is_done_whole_the_next_time():
    world = retried(Invocation("retry"), Invocation("again"), options={"on_finish": "delete-succeeded"})
    assert (runs(world), world.cluster.store.objects["jobs"]) == ([2, 2, 3], {})


@pytest.mark.parametrize("options", [{}, {"heal": "disruption", "idempotent": True}])
@pytest.mark.parametrize("stop_code", [0, 143])
def test_an_evicted_index_runs_again_even_if_its_job_counted_it(options, stop_code):
    work = replace(SHARDS, failures=0, interval=3, awaits_ends=True, stop_code=stop_code)
    world = retried(work=work, events=((18, "evict", 0),), options=options)
    assert (fates(world)[-1], runs(world)) == (SUCCEEDED, [1, 1, 2])
    assert all(world.processes[-1].outcome.result)


ONLY_THE_FAILED = "the same command runs only index"


@pytest.mark.parametrize(
    ("scenario", "advice"),
    [
        ({}, ONLY_THE_FAILED),
        ({"identity": "step"}, "an automatic retry runs only index"),
        (
            {"invocations": (Invocation(in_parts=True), Invocation("retry"))},
            "an automatic retry runs only index",
        ),
        ({"identity": "nobody"}, ""),
        ({"options": {"resume_indexes": False}}, ""),
        ({"options": {"on_finish": "delete"}}, ""),
        ({"work": replace(SHARDS, ttl=0)}, ""),
        ({"work": replace(SHARDS, failures=3)}, ""),
        ({"faults": (Fault("status", 0, 403, seconds=FOR_GOOD),)}, ""),
    ],
)
def test_the_ending_promises_to_skip_indexes_exactly_when_a_retry_does(scenario, advice):
    usual = {"identity": "person", "work": SHARDS, "invocations": (Invocation(), Invocation("retry", 5))}
    first, retry = play(**usual | scenario).processes
    told = [line.split(maxsplit=1)[1] for line in first.outcome.details if line.startswith("next:")]
    assert [each.rpartition(" ")[0] for each in told] == [advice] * bool(advice)
    assert ("indexes-resumed" in ids(retry)) == bool(advice)


def test_a_job_that_is_under_way_is_never_pending_and_says_how_far_it_is():
    work = replace(SHARDS, backoff_limit=0)
    statuses = [each for _, each in play(work=work).processes[0].updates if isinstance(each, Status)]
    under_way = [each for each in statuses if each.progress and (each.progress.done or each.progress.failed)]
    assert {each.state for each in under_way} == {"running"}
    assert under_way[-1].detail.startswith("1 of 3 done, 1 failed")
