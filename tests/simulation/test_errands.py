"""The fixed seeds of the simulation of `rerun` and `delete`, and its written cases."""

import pytest

from tests.simulation.errands import check, from_seed
from tests.simulation.errands.invariants import INVARIANTS
from tests.simulation.errands.scenario import Call, Scenario
from tests.simulation.network import Fault

SEEDS = 200


def test_the_promises_hold_and_every_invariant_applies():
    checked = {seed: check(from_seed(seed)) for seed in range(SEEDS)}
    assert {seed: wrong[0] for seed, (_, wrong) in checked.items() if wrong} == {}
    applied = {name for world, _ in checked.values() for name in world.applied}
    assert applied == {each.__name__ for each in INVARIANTS}


@pytest.mark.parametrize("ends_by", ["kill", "signal"])
def test_a_retry_goes_on_from_any_moment_and_the_job_runs_again_once(ends_by):
    for step in range(1, 200):
        world, wrong = check(Scenario(calls=(Call(ends_by=ends_by, step=step), Call(at=30))))
        first, retry, last = world.processes
        made = [each for each in world.writes if each.job["metadata"]["name"] == "work"]
        made = [each for each in made if each.verb == "create" and each.process is not last]
        assert (wrong, retry.is_done, len(made)) == ([], True, 1), step
        if first.steps < step:
            return
    pytest.fail("the first try never came to its end")


def test_a_rerun_does_not_queue_behind_its_own_spare():
    """The Job is deleted while the spare is on its way, which so gets the quota's only place."""
    slow = Fault("create", 0, "slow", 0, delay=3)
    world, wrong = check(
        Scenario(calls=(Call(), Call("delete", at=0.5)), faults=(slow,), works_for=2, quota=1)
    )
    assert (wrong, "whose spec stays in" in str(world.processes[0].last)) == ([], True)
