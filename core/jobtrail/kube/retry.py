"""Pauses between tries, and trying one request until its time is up."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from jobtrail.kube.errors import ApiError
from jobtrail.kube.tasks import first, now

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
_LONGEST_RETRY_AFTER = 60


class Backoff:
    """Doubles, with jitter, so that a thousand waits do not all return to a restarted server at once."""

    def __init__(self) -> None:
        self._pause = _FIRST_PAUSE

    def reset(self) -> None:
        self._pause = _FIRST_PAUSE

    def next(self, error: Exception | None = None) -> float:
        pause, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)
        asked = min(error.retry_after, _LONGEST_RETRY_AFTER) if isinstance(error, ApiError) else 0
        return asked + pause * random.uniform(0.5, 1)


async def persist(request: Callable[[], Awaitable[T]], seconds: float, doubt: float = 0) -> T:
    """Retry what is transient. When the time is up, raise the last error.

    For `doubt` seconds, a refusal of who we are counts as transient too.
    """
    deadline, backoff, refused_at = now() + seconds, Backoff(), math.inf
    last = ApiError(f"the cluster did not answer within {seconds:.0f}s")
    while True:
        try:
            return await first(request(), timeout=max(1, deadline - now()))
        except TimeoutError:
            raise last from None
        except ApiError as error:
            refused = error.status == 401 or bool(error.missing_right)
            refused_at = min(refused_at, now()) if refused else math.inf
            doubted = refused and now() - refused_at < doubt
            if not (error.transient or doubted) or now() + error.retry_after >= deadline:
                raise
            last = error
        await asyncio.sleep(min(backoff.next(last), deadline - now()))
