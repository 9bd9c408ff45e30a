"""Waits out whatever is in the way of a submission, and says what that is."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from jobtrail.aio import now
from jobtrail.kube.retry import Backoff, Failures
from jobtrail.model.outcome import Ending
from jobtrail.submit.obstacles import Obstacle

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

T = TypeVar("T")


async def until_past(
    run: Run,
    attempt: Callable[[], Awaitable[T | Obstacle | None]],
    failures: Failures | None = None,
    what: str = "",
) -> T | Ending:
    """Repeat an attempt with a back-off. It gives None if something has changed, and it must look again."""
    backoff = Backoff()
    held_since = failing_since = math.inf
    while (result := await attempt()) is None or isinstance(result, Obstacle):
        pause = backoff.next(failures.last if failures else None)
        if result:
            # A failure does not end the time in a queue, but an answer from a queue ends an outage.
            held_since = min(held_since, now()) if result.queued else held_since
            failing_since = math.inf if result.queued else min(failing_since, now())
            lasted = now() - (held_since if result.queued else failing_since)
            run.outbox.describe("queued" if result.queued else "pending", result.summary)
            if lasted >= result.settle:
                run.outbox.notice_once(result.id, result.notice(what or run.target.ref))
            left, ending = run.budget.behind(result, lasted, now(), run.api.client.cluster_time())
            if left <= 0:
                return ending
            pause = min(pause, left)
        await asyncio.sleep(pause)
    return result
