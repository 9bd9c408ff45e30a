"""Hands updates to the reader, and moves the checkpoint as they are taken."""

import asyncio
from collections import deque
from collections.abc import Callable

from jobtrail.decisions.narration import lines_missing
from jobtrail.decisions.prefixes import is_selected
from jobtrail.kube.tasks import Bell, now
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.options import Options
from jobtrail.model.outcome import Gap
from jobtrail.model.updates import Lines, Notice, Status

Item = Lines | Notice | Status


class Outbox:
    """Lines wait for the reader, one batch a stream. Notices never wait, so neither do decisions."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._queue: deque[tuple[Item, Callable[[], object] | None]] = deque()
        self._bell = Bell()
        self._closed = False
        self._shown_at = now()
        for notice in checkpoint.unsaid:
            self._enqueue_notice(notice)

    @property
    def quiet_for(self) -> float:
        return 0 if self._queue else now() - self._shown_at

    def say(self, notice: Notice | None) -> None:
        if notice:
            self._checkpoint.unsaid.append(notice)
            self._enqueue_notice(notice)

    def say_once(self, key: str, notice: Notice) -> None:
        if key not in self._checkpoint.said:
            self.say(notice)
            self._checkpoint.said.append(key)

    def admit(self, gap: Gap, options: Options) -> None:
        """Say that lines may be missing, unless they would not have been shown."""
        if options.show_log and (not gap.container or is_selected(gap.container, options)):
            self._checkpoint.gaps.append(gap)
            self.say(lines_missing(gap))

    def show(self, status: Status) -> None:
        if self._queue and isinstance(self._queue[-1][0], Status):
            self._queue.pop()
        self._enqueue(status, None)

    async def send(self, lines: Lines, on_taken: Callable[[], None]) -> None:
        taken = asyncio.Event()

        def commit() -> None:
            on_taken()
            taken.set()

        self._enqueue(lines, commit)
        await taken.wait()

    def close(self) -> None:
        self._closed = True
        self._bell.ring()

    async def take(self) -> Item | None:
        """The next update, or None once it is closed and empty."""
        while not self._queue:
            if self._closed:
                return None
            await self._bell.wait()
        item, commit = self._queue.popleft()
        if commit:
            commit()
        if not isinstance(item, Status):
            self._shown_at = now()
        return item

    def _enqueue_notice(self, notice: Notice) -> None:
        self._enqueue(notice, lambda: self._checkpoint.unsaid.remove(notice))

    def _enqueue(self, item: Item, commit: Callable[[], object] | None) -> None:
        self._queue.append((item, commit))
        self._bell.ring()
