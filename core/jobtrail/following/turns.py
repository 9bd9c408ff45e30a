"""Limits the logs that are open at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

TURN = 5  # seconds that a stream may stay open while others wait


class Turns:
    """First come, first served."""

    def __init__(self, limit: int) -> None:
        self._free = asyncio.Semaphore(limit)
        self.waiting = 0

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        self.waiting += 1
        try:
            await self._free.acquire()
        finally:
            self.waiting -= 1
        try:
            yield
        finally:
            self._free.release()
