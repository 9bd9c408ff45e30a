"""The updates that the reader has not yet taken, in the order in which they came.

A node keeps only the newest part of a log, so a tail that waited for a slow reader would lose lines. A few
batches of lines wait in memory. When that is full, a tail first waits for room, which costs nothing if the
reader is quick. Once tails spend most of their time so, the reader is behind: batches go to the spool, and
the tails read on. If the spool cannot take a batch, its tail waits for room after all.

The tails are thus ahead of the reader, and a checkpoint must not be. So whatever moves a log's position comes
with a callback, which is called only when the reader has got that far.
"""

import asyncio
import math
import pickle
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from jobtrail.aio import Wakeup, now
from jobtrail.logs.context import Batch
from jobtrail.logs.spool import Spool, SpoolFull
from jobtrail.model.state import Cursor, RunKey
from jobtrail.model.updates import Lines, Notice, Status

_IN_MEMORY = 2**17  # bytes
_LINE_OVERHEAD, _BATCH_OVERHEAD = 40, 400  # what Python's objects take beside the text
_BEHIND_AFTER = 0.5  # seconds more that tails have spent waiting for room than not

Callback = Callable[[], object]


class _Message(NamedTuple):
    update: Notice | Status | None
    on_taken: Callback | None = None


@dataclass(slots=True)
class _Spooled:
    """Stands for consecutive batches in the spool, so that memory does not grow with their number."""

    batches: int = 1


class Backlog:
    def __init__(
        self, spool_limit: int, on_no_spool: Callable[[SpoolFull | OSError], None], added: Wakeup
    ) -> None:
        self._added = added
        self._entries: deque[Batch | _Spooled | _Message] = deque()
        self._spool_limit, self._on_no_spool = spool_limit, on_no_spool
        self._spool: Spool | None = None  # most waits never need one
        self._in_memory = 0
        self._lines: Counter[tuple[str, str]] = Counter()  # by pod and container
        self._advance: dict[RunKey, Callable[[Cursor], None]] = {}  # a function cannot go to disk
        self._turn, self._room = asyncio.Lock(), Wakeup()
        self._waited, self._waited_until = 0.0, now()

    def __bool__(self) -> bool:
        return bool(self._entries)

    @property
    def has_lines(self) -> bool:
        return bool(self._lines)

    @property
    def lines_are_next(self) -> bool:
        return not isinstance(self._entries[0], _Message)

    @property
    def holds_up_tails(self) -> bool:
        return self._turn.locked()

    def notices_to_save(self) -> Iterator[Notice]:
        """One that waits with a callback is left out: a resumed wait comes to it again, in its place."""
        for entry in self._entries:
            if isinstance(entry, _Message) and isinstance(entry.update, Notice) and not entry.on_taken:
                yield entry.update

    def add(self, update: Notice | Status | None, on_taken: Callback | None = None) -> None:
        """`on_taken` is called once the lines before it are taken: at once, if there are none."""
        if on_taken and not self.has_lines:
            on_taken()
            on_taken = None
        last = self._entries[-1] if self._entries else None
        if isinstance(update, Status) and isinstance(last, _Message) and isinstance(last.update, Status):
            self._entries.pop()  # outdated before it was read
        if update or on_taken:
            self._entries.append(_Message(update, on_taken))
            self._added.set()

    async def add_lines(self, batch: Batch, advance: Callable[[Cursor], None]) -> None:
        """`advance` gets the batch's cursor when it is taken. If this is cancelled, nothing was added."""
        async with self._turn:
            while self._in_memory >= _IN_MEMORY:
                if self._reader_is_behind() and self._add_to_spool(batch):
                    break
                await self._wait_for_room()
            else:
                self._entries.append(batch)
                self._in_memory += _size(batch.lines)
            self._lines[batch.lines.pod, batch.lines.container] += len(batch.lines.lines)
            self._advance[batch.run] = advance
            self._added.set()

    def pop(self) -> Lines | Notice | Status:
        update = self._pop_lines() if self.lines_are_next else self._pop_message()
        # Callbacks that have no update belong to the one before them, with no checkpoint in between.
        while self._entries and isinstance(first := self._entries[0], _Message) and not first.update:
            self._pop_message()
        assert update
        return update

    def drop_lines(self) -> Counter[tuple[str, str]]:
        """Returns how many there were. Notices stay, but no position moves past a line that was dropped."""
        self._entries = deque(
            _Message(entry.update, entry.on_taken and _do_nothing)
            for entry in self._entries
            if isinstance(entry, _Message) and entry.update
        )
        if self._spool:
            self._spool.clear()
        dropped, self._lines, self._advance, self._in_memory = self._lines, Counter(), {}, 0
        self._added.set()
        return dropped

    def _pop_message(self) -> Notice | Status | None:
        message = self._entries.popleft()
        assert isinstance(message, _Message)
        if message.on_taken:
            message.on_taken()
        return message.update

    def _pop_lines(self) -> Lines:
        batch = self._entries.popleft()
        if isinstance(batch, _Spooled):
            assert self._spool
            if batch.batches > 1:
                self._entries.appendleft(_Spooled(batch.batches - 1))
            batch = pickle.loads(self._spool.pop())  # only this process can write to the spool
        elif isinstance(batch, Batch):
            self._in_memory -= _size(batch.lines)
        assert isinstance(batch, Batch)
        self._advance[batch.run](batch.cursor)
        lines, origin = batch.lines, (batch.lines.pod, batch.lines.container)
        self._lines[origin] -= len(lines.lines)
        if not self._lines[origin]:
            del self._lines[origin]
        if not self._lines:
            self._advance.clear()
        self._room.set()
        return lines

    def _reader_is_behind(self) -> bool:
        self._waited, self._waited_until = max(0, self._waited - (now() - self._waited_until)), now()
        return bool(self._spool_limit) and (bool(self._spool) or self._waited >= _BEHIND_AFTER)

    async def _wait_for_room(self) -> None:
        may_spool_later = self._spool_limit and not self._spool and self._waited < _BEHIND_AFTER
        began = now()
        await self._room.wait(_BEHIND_AFTER if may_spool_later else math.inf)
        self._waited, self._waited_until = min(self._waited + now() - began, 2 * _BEHIND_AFTER), now()

    def _add_to_spool(self, batch: Batch) -> bool:
        if self._spool is None:
            self._spool = Spool(self._spool_limit)
        try:
            self._spool.append(pickle.dumps(batch))
        except (SpoolFull, OSError) as error:
            self._on_no_spool(error)
            return False
        if isinstance(last := self._entries[-1], _Spooled):
            last.batches += 1
        else:
            self._entries.append(_Spooled())
        return True


def _size(lines: Lines) -> int:
    return (
        sum(map(len, lines.lines))
        + _LINE_OVERHEAD * (len(lines.lines) + 2 * len(lines.times))
        + _BATCH_OVERHEAD
    )


def _do_nothing() -> None:
    pass
