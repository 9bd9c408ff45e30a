"""Cases of a manifest in steps."""

import pytest

from tests.simulation.cluster.store import name_of
from tests.simulation.network import Fault
from tests.simulation.scenario import FOR_GOOD, NAME, SECOND_NAME, Interruption, Invocation, Work
from tests.simulation.test_cases import ids, play

WHOLE_OR_IN_PARTS = pytest.mark.parametrize("in_parts", [False, True])


def in_order(options=None, identity="step", **scenario):
    options = {"in_order": True, **(options or {})}
    return play(names=(NAME, SECOND_NAME), identity=identity, options=options, **scenario)


def statuses(process):
    return [each.status for each in process.outcomes]


def created(process):
    return list(map(name_of, process.created))


@WHOLE_OR_IN_PARTS
def test_steps_are_one_wait_with_one_stream(in_parts):
    [process] = in_order(companion="stays", invocations=(Invocation(in_parts=in_parts),)).processes
    assert (statuses(process), len(process.delivered)) == (["succeeded"] * 2, 8)


@WHOLE_OR_IN_PARTS
def test_nothing_comes_after_a_failure(in_parts):
    world = in_order(work=Work(failures=1), companion="stays", invocations=(Invocation(in_parts=in_parts),))
    [process] = world.processes
    assert (statuses(process), created(process), world.companion_writes) == (
        ["failed", "skipped"],
        [NAME],
        [],
    )


def test_a_step_that_ended_long_ago_gives_no_sign_of_life_as_it_is_cleaned_up():
    [process] = in_order(work=Work(lines=1, interval=50)).processes
    assert not [each.text for each in process.notices if "still cleaning up" in each.text]


def test_a_retry_goes_on_at_the_step_that_did_not_succeed():
    signal = Interruption("signal", 1, delay=10)
    first, retry = in_order(invocations=(Invocation(interruption=signal), Invocation("retry", 30))).processes
    assert statuses(first) == ["succeeded", "interrupted"]
    assert (statuses(retry), created(retry)) == (["succeeded"] * 2, [SECOND_NAME])


def test_a_healed_step_comes_before_the_next():
    [process] = in_order({"heal": "memory", "idempotent": True}, work=Work(needs_mib=100)).processes
    assert [name.partition("-")[0] for name in created(process)] == [NAME, NAME, SECOND_NAME, SECOND_NAME]


def test_a_wait_that_cannot_park_its_later_steps_follows_them_itself():
    faults = (Fault("secrets", 0, 403, seconds=FOR_GOOD),)
    [process] = in_order(faults=faults, invocations=(Invocation(in_parts=True),)).processes
    assert (statuses(process), "not-deferred" in ids(process)) == (["succeeded"] * 2, True)


def test_a_retry_may_mend_the_companion_of_the_step_that_failed():
    invocations = (
        Invocation(interruption=Interruption("signal", 1, delay=10)),
        Invocation("new-companion", 30),
    )
    world = in_order(identity="person", companion="stays", companion_after=1, invocations=invocations)
    assert (statuses(world.processes[1]), created(world.processes[1])) == (["succeeded"] * 2, [SECOND_NAME])
