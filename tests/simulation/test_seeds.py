"""The fixed seeds that CI runs, and the simulation's own soundness."""

import os
import subprocess
import sys

import pytest

from tests.simulation.invariants import INVARIANTS
from tests.simulation.replay import check, story, survey
from tests.simulation.seeds import from_seed
from tests.support import ROOT

SEEDS, AT_ONCE = 2000, 500


@pytest.mark.parametrize("first", range(0, SEEDS, AT_ONCE))
def test_the_promises_hold_and_every_invariant_applies(first):
    failed, applied = survey(range(first, first + AT_ONCE))
    assert not failed, "\n".join(failed)
    assert not [name for name in INVARIANTS if not applied[name]]


@pytest.mark.parametrize("seed", [1, 2, 7])
def test_a_seed_tells_the_same_story_in_another_process(seed):
    replay = [sys.executable, "-m", "tests.simulation", "--replay", str(seed)]
    there = subprocess.check_output(
        replay, cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": str(seed)}, text=True
    )
    assert there == story(check(from_seed(seed))[0]) + "\n"
