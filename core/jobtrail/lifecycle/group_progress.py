"""The progress of all the waits of one call, and their updates as one stream."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from jobtrail.aio import Wakeup
from jobtrail.lifecycle.progress import WaitProgress
from jobtrail.lifecycle.request import Request
from jobtrail.model.state import Selection, Target, TimeSpent, WaitState
from jobtrail.model.updates import Lines, Notice, Status
from jobtrail.output.masking import Mask
from jobtrail.output.outbox import Item, OutputError
from jobtrail.report import several


class GroupProgress:
    def __init__(
        self,
        saved: WaitState,
        requests: Sequence[Request],
        cancel: asyncio.Event | None,
        output_error: OutputError | None,
        mask: Mask,
    ) -> None:
        self.mask = mask
        self.waits: list[WaitProgress] = []
        self.selection, self.later_steps = saved.selection, saved.later_steps
        self._cancel, self._output_error = cancel, output_error
        self._added, self._closed = Wakeup(), False
        self._statuses: list[Status] = []
        self._names: Counter[str] = Counter()
        self._names_are_distinct = True
        self._turn = -1  # the one that was last read from
        self.add(requests, saved.each if len(saved.each) == len(requests) else None, saved.time)

    def add(
        self,
        requests: Sequence[Request],
        states: Sequence[WaitState] | None = None,
        time: TimeSpent | None = None,
    ) -> list[WaitProgress]:
        """One that has no state of its own shares the time that has been spent so far."""
        fresh, count = WaitState(time=time or self.waits[0].budget.export()), len(self.waits) + len(requests)
        added = [
            WaitProgress(
                state,
                request,
                self._cancel,
                self._output_error,
                added=self._added,
                one_of=count,
                mask=self.mask,
            )
            for state, request in zip(states or [fresh] * len(requests), requests, strict=True)
        ]
        self.waits += added
        self._statuses += [Status("pending")] * len(added)
        self._names.update(request.target.name for request in requests)
        self._names_are_distinct = len(self._names) == count
        return added

    def replace_selector(self, requests: Sequence[Request], selection: Selection) -> list[WaitProgress]:
        """With its first matches. The time that it took to find them counts for each."""
        [selector] = self.waits
        self.waits, self._statuses, self._turn, self.selection = [], [], -1, selection
        self._names.clear()
        return self.add(requests, time=selector.budget.export())

    @property
    def target(self) -> Target:
        return self.waits[0].target

    def export(self) -> WaitState:
        first, *others = (self.mask.state(wait.export()) for wait in self.waits)
        return replace(first, others=tuple(others), selection=self.selection, later_steps=self.later_steps)

    def close(self) -> None:
        self._closed = True
        for wait in self.waits:
            wait.outbox.drop_unread()
        self._added.set()

    async def take(self) -> Item | None:
        """The next update, or None once it is closed and empty. The waits take turns."""
        self.waits[self._turn].outbox.note_reader_is_back()
        while not (self._turn_to_next() or self._closed):
            await self._added.wait()
        number, wait = self._turn, self.waits[self._turn]
        if not wait.outbox.has_next:
            return None
        return self._attributed(wait.outbox.pop(), number) if self.waits[1:] else wait.outbox.pop()

    def _turn_to_next(self) -> bool:
        for _ in self.waits:
            self._turn = (self._turn + 1) % len(self.waits)
            if self.waits[self._turn].outbox.has_next:
                return True
        return False

    def _attributed(self, item: Item, number: int) -> Item:
        wait = self.waits[number]
        match item:
            case Lines():
                name = wait.target.name if self._names_are_distinct else wait.target.ref
                return several.lines_of(item, wait.target, name if wait.options.prefix != "never" else "")
            case Notice():
                return several.notice_of(item, wait.target)
        self._statuses[number] = item
        return several.status_of(self._statuses)
