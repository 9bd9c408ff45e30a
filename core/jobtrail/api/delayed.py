"""Cleaning up after a signal that may mean either of two things.

Some hosts send the same signal when a user kills a step and when they shut down. After a kill, `on_give_up`
applies. A shutdown must leave the work alone. Only time tells the two apart: after a kill, the host is
still there.
"""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from jobtrail.aio import now
from jobtrail.api.follow import clean_up
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.outcome import Outcome

_LOOK_EVERY = 0.1  # seconds


async def clean_up_if_host_stays(
    checkpoint: Checkpoint,
    outcome: Outcome,
    has_gone: Callable[[], bool],
    delay: float,
    settings: Mapping[str, Any],
) -> Outcome | None:
    """For a wait that ended without cleaning up. None if the host went within `delay`."""
    due = now() + delay
    while not has_gone():
        if (left := due - now()) <= 0:
            return await clean_up(checkpoint, outcome, **settings)
        await asyncio.sleep(min(left, _LOOK_EVERY))
    return None
