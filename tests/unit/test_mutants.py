"""`make mutants` is slow, so a change that leaves one of its faults with no place is caught here."""

import pytest

from tests.simulation.mutants.faults import MUTANTS


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda each: each.fault)
def test_a_planted_fault_still_fits_the_source(mutant):
    assert mutant.right != mutant.wrong
    assert compile(mutant.source(), mutant.module, "exec")
