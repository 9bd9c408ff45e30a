"""What all the tails of one wait share."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from jobtrail.following.outbox import Outbox
from jobtrail.kube.api import Api
from jobtrail.kube.tasks import now
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Workload
from jobtrail.model.updates import Lines


class Desk:
    def __init__(self, api: Api, outbox: Outbox, options: Options, workload: Workload) -> None:
        self.api, self.outbox, self.options, self.workload = api, outbox, options, workload
        self.heard_at = now()  # when a log last moved
        self.held_up = 0  # tails that wait for the reader
        self.in_line = 0  # tails that wait for a turn
        self.allowed: bool | None = None  # whether we may read logs; None until we know
        self.closing = False  # the wait is ending: catch up, and stop
        self._streams = asyncio.Semaphore(options.max_streams)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The right to have a log open. First come, first served."""
        self.in_line += 1
        try:
            await self._streams.acquire()
        finally:
            self.in_line -= 1
        try:
            yield
        finally:
            self._streams.release()

    async def send(self, lines: Lines, on_taken: Callable[[], None]) -> None:
        self.held_up += 1
        try:
            await self.outbox.send(lines, on_taken)
        finally:
            self.held_up -= 1
            self.heard_at = now()
