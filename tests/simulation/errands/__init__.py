"""The simulation of `rerun` and `delete`, which follow nothing. It shares the cluster and the network.

Several processes work on one Job, each at a time of its own, and any may be killed or signalled. Once they
and the faults have ended, one more rerun is left in peace.
"""

import traceback

from tests.simulation.errands.invariants import INVARIANTS
from tests.simulation.errands.scenario import from_seed
from tests.simulation.errands.world import World

__all__ = ["check", "from_seed"]


def check(scenario):
    """The world after the scenario, and what went wrong in it."""
    world = World(scenario)
    try:
        world.play()
        found = [(each.__name__, holds, text) for each in INVARIANTS for holds, text in each(world)]
    except Exception:
        return world, [f"crash: {traceback.format_exc()}"]
    world.applied = {name for name, _, _ in found}
    return world, [f"{name}: {text}" for name, holds, text in found if not holds]
