"""Cases of runs that overlap."""

from dataclasses import replace

import pytest

from tests.simulation.invariants import facts
from tests.simulation.scenario import Interruption, Invocation, Work
from tests.simulation.test_cases import fates, play

SLOW = Work(generated=True, interval=25)
OTHER_SETTINGS = Invocation("other-settings", 4)


def overlap(rival=OTHER_SETTINGS, work=SLOW, companion="stays", **scenario):
    return play(identity="step", rival=rival, work=work, companion=companion, refers=True, **scenario)


def waits(process):
    return [each.text for each in process.notices if each.id == "companion-in-use"]


def gap(world):
    """From the verdict of the first run's last workload to the creation of the rival's first."""
    first, rival = world.processes[:2]
    return facts.created_at(world, rival.created[0]) - facts.decided_at(world, first.created[-1])


@pytest.mark.parametrize(
    ("companion", "how"), [("run", "other-settings"), ("secret", "other-settings"), ("stays", "other-id")]
)
def test_runs_work_side_by_side_with_their_own_or_the_same_content(companion, how):
    world = overlap(Invocation(how, 4), companion=companion)
    assert gap(world) < -90
    assert fates(world) == [("succeeded", "kept")] * 2


@pytest.mark.parametrize("in_parts", [False, True])
def test_a_run_waits_to_change_what_another_uses_and_says_for_whom(in_parts):
    world = overlap(invocations=(Invocation(in_parts=in_parts),))
    first, rival = world.processes
    [said] = waits(rival)
    assert f"queued behind job/{first.outcome.name}, which uses configmap/settings" in said
    assert 0 < gap(world) < 10


def test_the_wait_counts_as_queued():
    _, rival = overlap(options={"queue_timeout": 20}).processes
    assert (rival.outcome.reason, rival.created) == ("QueueTimeout", [])


def test_a_killed_run_holds_others_up_for_as_long_as_its_workload_runs():
    world = overlap(invocations=(Invocation(interruption=Interruption("kill", 1, delay=3)),))
    assert 0 < gap(world) < 10


def test_nobody_gets_in_between_a_workload_and_its_successor():
    world = overlap(work=replace(SLOW, needs_mib=100), options={"heal": "memory", "idempotent": True})
    assert ([len(each.created) for each in world.processes], gap(world) > 0) == ([2, 2], True)


def test_a_suspended_run_holds_others_up_until_a_retry_takes_its_place():
    invocations = Invocation(interruption=Interruption("signal", 1, delay=3)), Invocation("retry", 200)
    _, rival, retry = overlap(options={"on_give_up": "suspend"}, invocations=invocations).processes
    assert "(suspended)" in waits(rival)[0]
    assert (retry.outcome.succeeded, rival.outcome.succeeded) == (True, True)


@pytest.mark.parametrize("in_parts", [False, True])
def test_what_went_with_an_evicted_pod_is_made_again_or_no_successor_starts(in_parts):
    [process] = overlap(
        rival=None,
        work=replace(SLOW, shape="pod"),
        companion="secret",
        options={"heal": "disruption", "idempotent": True},
        events=((5, "evict", 0),),
        invocations=(Invocation(in_parts=in_parts),),
    ).processes
    has_declined = any("lasts only as long as this Pod" in each.text for each in process.notices)
    assert (has_declined, process.outcome.succeeded) == (in_parts, not in_parts)


def test_a_secret_stays_for_a_run_that_was_killed_before_its_job_owned_it():
    """No pod names the Secret, so the two runs share it. The second is signalled, and ends first."""
    signalled = Invocation("other-id", 5, interruption=Interruption("signal", 1, delay=5))
    scenario = {"identity": "step", "work": Work(generated=True, lines=30), "companion": "secret"}
    left_untied = 0
    for step in range(40, 60):
        killed = Invocation(interruption=Interruption("kill", step))
        world = play(**scenario, invocations=(killed,), rival=signalled, events=((8, "freeze", 0),))
        first, second = world.processes
        if first.created and not any(
            each.process is first and each.verb == "patch" for each in world.companion_writes
        ):
            left_untied += 1
            assert (second.outcome.fate, len(facts.companions(world))) == ("stopped", 1)
    assert left_untied
