"""The simulation of a kind that only a kinds file describes. It shares the cluster and the network.

One run submits a `Batch`, and may be killed or signalled. It is then resumed from its checkpoint, or retried.
"""

from tests.simulation.checking import checked
from tests.simulation.described.invariants import INVARIANTS
from tests.simulation.described.scenario import from_seed
from tests.simulation.described.world import World
from tests.simulation.replay import story

__all__ = ["check", "from_seed", "story", "survey"]


def check(scenario):
    return checked(World(scenario), INVARIANTS)


def survey(seeds):
    """The command that replays each seed that fails."""
    return [
        f"make simulate ARGS='--replay-described {seed}'  # {each}"
        for seed in seeds
        for each in check(from_seed(seed))[1][:1]
    ]
