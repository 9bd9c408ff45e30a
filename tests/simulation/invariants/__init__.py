"""What must hold after any scenario, by subject. See docs/promises.md.

An invariant is a public function of one of these modules. Each time that it applies, it yields whether it
holds, and what to say if not. It judges by what happened in the cluster. What jobtrail said is only ever the
thing that is judged, and never a reason to look away.
"""

from inspect import getmembers, isgeneratorfunction

from tests.simulation.invariants import (
    endings,
    harm,
    healing,
    indexes,
    leftovers,
    lines,
    once,
    order,
    overlap,
    truth,
)

INVARIANTS = {
    name: function
    for module in (once, order, overlap, harm, leftovers, endings, truth, lines, healing, indexes)
    for name, function in getmembers(module, isgeneratorfunction)
    if function.__module__ == module.__name__ and not name.startswith("_")
}


def judge(world):
    """The breaches, and the names of the invariants that applied."""
    found = [(name, *each) for name, invariant in INVARIANTS.items() for each in invariant(world)]
    return [f"{name}: {text}" for name, holds, text in found if not holds], {name for name, _, _ in found}
