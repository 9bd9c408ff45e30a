"""The progress of all the waits of one call, and their updates as one stream."""

import asyncio
from dataclasses import replace

from jobtrail.aio import Wakeup
from jobtrail.api.request import Requests
from jobtrail.lifecycle.progress import WaitProgress
from jobtrail.model.outcome import Outcome
from jobtrail.model.state import Target, WaitState
from jobtrail.model.updates import Lines, Notice, Status
from jobtrail.output.outbox import Item, OutputError
from jobtrail.report import several


class GroupProgress:
    def __init__(
        self,
        saved: WaitState,
        requests: Requests,
        cancel: asyncio.Event | None,
        output_error: OutputError | None,
    ) -> None:
        self._cancel, self._output_error = cancel, output_error
        self._added, self._closed = Wakeup(), False
        self._begin(saved, requests)

    def begin_with(self, requests: Requests) -> None:
        """Take the matches of a selector. The time that it took to find them counts for each."""
        self._begin(WaitState(time=self.waits[0].limits.export()), requests)

    def _begin(self, saved: WaitState, requests: Requests) -> None:
        count = len(requests.each)
        states = saved.each if len(saved.each) == count else [WaitState(time=saved.time)] * count
        self.waits = [
            WaitProgress(state, request, self._cancel, self._output_error, added=self._added, one_of=count)
            for state, request in zip(states, requests.each, strict=True)
        ]
        self._turn = count - 1  # the one that was last read from
        self._statuses = [Status("pending")] * count
        self._running = count
        self._names_are_distinct = len({request.target.name for request in requests.each}) == count

    @property
    def target(self) -> Target:
        return self.waits[0].target

    def export(self) -> WaitState:
        first, *others = (wait.export() for wait in self.waits)
        return replace(first, others=tuple(others))

    def report_end(self, number: int, outcome: Outcome) -> None:
        """The last needs no word, since the report of all comes next."""
        self._running -= 1
        if self._running:
            self.waits[number].outbox.status(Status("finishing"))
            self.waits[number].outbox.notice(several.ended(outcome, self._running))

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
