"""The simulation of `rerun` and `delete`, which follow nothing. It shares the cluster and the network.

Several processes work on one Job, each at a time of its own, and any may be killed or signalled. Once they
and the faults have ended, one more rerun is left in peace.
"""

from tests.simulation.checking import checked
from tests.simulation.cluster.store import name_of
from tests.simulation.errands.invariants import INVARIANTS
from tests.simulation.errands.scenario import from_seed
from tests.simulation.errands.world import World

__all__ = ["check", "from_seed", "story", "survey"]


def check(scenario):
    return checked(World(scenario), INVARIANTS)


def survey(seeds):
    """The command that replays each seed that fails."""
    return [
        f"make simulate ARGS='--replay-errand {seed}'  # {each}"
        for seed in seeds
        for each in check(from_seed(seed))[1][:1]
    ]


def story(world):
    number = world.processes.index
    writes = [
        (each.time, f"{number(each.process)}> {each.verb} {name_of(each.job)}") for each in world.writes
    ]
    ends = [(each.ended_at, f"{number(each)}> {each.last!r}") for each in world.processes if not each.killed]
    return "\n".join([repr(world.scenario), *(f"{at:8.3f} {text}" for at, text in sorted(writes + ends))])
