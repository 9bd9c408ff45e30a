"""Plays one of the smaller simulations, and judges it by its invariants."""

import traceback


def checked(world, invariants):
    """The world after its scenario, and what went wrong in it."""
    try:
        world.play()
        found = [(each.__name__, holds, text) for each in invariants for holds, text in each(world)]
    except Exception:
        return world, [f"crash: {traceback.format_exc()}"]
    world.applied = {name for name, _, _ in found}
    return world, [f"{name}: {text}" for name, holds, text in found if not holds]
