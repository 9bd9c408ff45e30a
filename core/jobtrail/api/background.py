"""An event loop on a thread of its own, for a caller who may get a KeyboardInterrupt at any moment.

`concurrent.futures` does not bear that. Its waits are written in Python, and an interrupt between two of
their steps leaves a lock in the wrong state. A bare lock is taken in one step, so only those are used here.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class Call(Generic[T]):
    """Work for the loop, which does it once, however often an interrupted caller asks for the result."""

    def __init__(self, loop: asyncio.AbstractEventLoop, work: Callable[[], Awaitable[T]]) -> None:
        self._loop, self._work = loop, work
        self._task: asyncio.Task[None] | None = None  # a loop keeps only a weak reference
        self._ended: tuple[T] | Exception | None = None
        self._running = threading.Lock()
        self._running.acquire()

    def result(self) -> T:
        self._loop.call_soon_threadsafe(self._begin)
        while self._ended is None:
            self._running.acquire()
        if isinstance(self._ended, Exception):
            raise self._ended
        return self._ended[0]

    def _begin(self) -> None:
        """On the loop's thread, since a loop closes only the generators that were started there."""
        if not self._task and self._ended is None:
            self._task = self._loop.create_task(self._run())

    async def _run(self) -> None:
        try:
            self._ended = (await self._work(),)
        except Exception as error:
            self._ended = error
        # Freeing a task runs a callback. On the caller's thread, that could swallow an interrupt.
        self._task = None
        self._running.release()


@contextmanager
def background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    loops: list[asyncio.AbstractEventLoop] = []
    starting, done = threading.Lock(), asyncio.Event()

    async def idle() -> None:
        loops.append(asyncio.get_running_loop())
        starting.release()
        await done.wait()

    # At its end, `asyncio.run` cancels every task and closes every async generator that is left.
    thread = threading.Thread(target=lambda: asyncio.run(idle()), name="jobtrail", daemon=True)
    starting.acquire()
    thread.start()
    try:
        starting.acquire()
        yield loops[0]
    finally:
        while not loops:
            starting.acquire()
        loops[0].call_soon_threadsafe(done.set)
        thread.join()


def run_in_background(work: Callable[[], Awaitable[T]]) -> T:
    with background_loop() as loop:
        return Call(loop, work).result()
