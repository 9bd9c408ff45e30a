"""The fixed seeds of the simulation of a described kind."""

from tests.simulation.described import check, from_seed
from tests.simulation.described.invariants import INVARIANTS

SEEDS = 100


def test_the_promises_hold_and_every_invariant_applies():
    checked = {seed: check(from_seed(seed)) for seed in range(SEEDS)}
    assert {seed: wrong[0] for seed, (_, wrong) in checked.items() if wrong} == {}
    applied = {name for world, _ in checked.values() for name in world.applied}
    assert applied == {each.__name__ for each in INVARIANTS}
