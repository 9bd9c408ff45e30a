"""What stands between a wait and its reader, and the one writer of what has been reported.

Updates wait in a `Backlog`, and a log's cursor moves only when the reader takes its lines. Notices never
block, so a stalled reader delays no decision.

Taking lines is not yet writing them. They count as delivered only once the reader has come back for the
next update, with no cancel and no `output_error` in between, and once they have left the pipe, if the output
is one. Until then their Job must not be deleted.
"""

import asyncio
import math
import zlib
from collections.abc import Callable
from dataclasses import replace

from jobtrail.aio import Wakeup, now
from jobtrail.logs.context import Batch, Mark
from jobtrail.logs.prefixes import is_selected
from jobtrail.logs.spool import SpoolFull
from jobtrail.model.options import Options
from jobtrail.model.outcome import Gap
from jobtrail.model.pipe import PipedOutput
from jobtrail.model.stage import Stage
from jobtrail.model.state import Cursor, Reported
from jobtrail.model.updates import Lines, Notice, Status
from jobtrail.output.backlog import Backlog
from jobtrail.report import notices

Item = Lines | Notice | Status
OutputError = Callable[[], str | None]

_LOOK_AT_PIPE_EVERY = 0.02  # seconds; nothing tells a writer that a pipe has emptied


class Outbox:
    def __init__(
        self,
        saved: Reported,
        options: Options,
        cancel: asyncio.Event | None = None,
        output_error: OutputError | None = None,
        *,
        added: Wakeup | None = None,
        one_of: int = 1,
    ) -> None:
        """`added` wakes the reader. It is shared, as the spool's limit is, if this is `one_of` several."""
        self.activity = "waiting for the cluster", ""  # a state and its detail, for a sign of life
        self.gaps = self._gaps_to_save = saved.gaps
        self._options, self._cancel, self._output_error = options, cancel, output_error
        self._keys = dict.fromkeys(saved.keys)
        self._output_failed = saved.output_failed
        self._backlog = Backlog(
            math.ceil(options.spool_limit / one_of), self._report_no_spool, added or Wakeup()
        )
        for notice in saved.undelivered:
            self._backlog.add(notice)
        self._being_written = False  # the reader has taken lines, and has not come back for more
        self._cancelled_while_written = False
        self._pipe = output_error if isinstance(output_error, PipedOutput) else None
        self._written = 0  # where in the pipe's stream our last line ends
        self._shown_at = self._described_at = now()
        self._stage: Stage | None = None
        self._reader_returned = Wakeup()

    def export(self) -> Reported:
        undelivered = tuple(self._backlog.notices_to_save())
        return Reported(tuple(self._keys), undelivered, self._gaps_to_save, self._output_failed)

    # For the wait.

    @property
    def holds_up_tails(self) -> bool:
        return self._backlog.holds_up_tails

    @property
    def awaits_reader(self) -> bool:
        """Whether lines are waiting for the reader, or it is still writing some."""
        return self._backlog.has_lines or self._being_written or self._awaits_pipe

    @property
    def _is_in_pipe(self) -> bool:
        return bool(self._pipe and self._written and self._pipe.taken() < self._written)

    @property
    def _awaits_pipe(self) -> bool:
        return bool(self._pipe and self._is_in_pipe and self._pipe.is_worth_waiting_for())

    @property
    def quiet_for(self) -> float:
        return 0 if self._backlog else now() - self._shown_at

    @property
    def delivery_failure(self) -> str | None:
        """Why lines that the reader took may not have reached their destination."""
        if error := self._output_error and self._output_error():
            return f"they could not be written: {error}"
        if self._output_failed:
            return "they could not be written"
        if self._being_written or self._cancelled_while_written:
            return "the wait ended while they were being shown"
        return "the reader of the output has not taken them" if self._is_in_pipe else None

    async def wait_for_delivery(self, timeout: float = math.inf) -> None:
        deadline = now() + timeout
        while self.awaits_reader and (left := deadline - now()) > 0:
            await self._reader_returned.wait(min(left, _LOOK_AT_PIPE_EVERY) if self._pipe else left)

    async def lines(self, batch: Batch, advance: Callable[[Cursor], None]) -> None:
        """Returns once there was room for them. `advance` is called when the reader takes them."""
        await self._backlog.add_lines(batch, advance)

    def drop_lines(self) -> list[Gap]:
        """For a wait that must end before its reader has caught up. Returns where lines were dropped."""
        if dropped := self._backlog.drop_lines():
            self.notice(notices.backlog_dropped(dropped.total()))
        why = "the wait ended before its reader had caught up"
        is_behind = self._pipe and (self._being_written or self._is_in_pipe)
        return [Gap(*origin, why) for origin in dropped] or ([Gap.of_all_pods(why)] if is_behind else [])

    def notice(self, notice: Notice | None, mark: Mark | None = None) -> None:
        """`mark` records in a log's position that this was said, once the lines before it are taken."""
        self._backlog.add(notice, mark)

    def notice_once(self, key: str, notice: Notice) -> None:
        if key not in self._keys:
            self._keys[key] = None
            self.notice(notice)

    def say_once(self, notice: Notice) -> None:
        """For a notice that is known by its text."""
        self.notice_once(f"{notice.id} {zlib.crc32(notice.text.encode(errors='replace')):x}", notice)

    def gap(self, gap: Gap, mark: Mark | None = None) -> None:
        """Report that lines may be missing for good, unless they would not have been shown."""
        if not self._options.show_log or (gap.container and not is_selected(gap.container, self._options)):
            self.notice(None, mark)
            return

        def save() -> None:
            self._gaps_to_save += (gap,)
            if mark:
                mark()

        self.gaps += (gap,)
        if mark:  # until then, a resumed wait would find this gap by itself
            self.notice(notices.lines_missing(gap), save)
        else:
            self.notice(notices.lines_missing(gap))
            save()

    def status(self, status: Status) -> None:
        self._backlog.add(status)

    def describe(self, state: str, detail: str = "", stage: Stage | None = None) -> None:
        """Say what the wait is doing, should it have to give a sign of life."""
        self.activity = state, detail
        self._stage, self._described_at = stage, now()

    @property
    def stage(self) -> Stage | None:
        """The one that was last described, with its time brought up to date."""
        return self._stage and replace(self._stage, seconds=self._stage.seconds + now() - self._described_at)

    def drop_unread(self) -> None:
        """Lines are left only if the wait crashed or its task was cancelled. Their cursors have not moved."""
        self._backlog.drop_lines()

    def _report_no_spool(self, error: SpoolFull | OSError) -> None:
        is_full = isinstance(error, SpoolFull)
        self.notice_once("spool", notices.spool_full(error) if is_full else notices.spool_failed(error))

    # For the reader.

    def pop(self) -> Item:
        item = self._backlog.pop()
        self._being_written = isinstance(item, Lines)
        if not isinstance(item, Status):
            self._shown_at = now()
        return self._quoted_once(item) if isinstance(item, Notice) and item.quote else item

    def _quoted_once(self, notice: Notice) -> Notice:
        key = f"quote {zlib.crc32(notice.quote.encode(errors='replace')):x}"
        was_quoted, self._keys[key] = key in self._keys, None
        return replace(notice, quote="") if was_quoted else notice

    @property
    def has_next(self) -> bool:
        """After a cancel no more lines are given out. The wait is about to drop them."""
        return bool(self._backlog) and not (self._cancelled and self._backlog.lines_are_next)

    @property
    def _cancelled(self) -> bool:
        return bool(self._cancel and self._cancel.is_set())

    def note_reader_is_back(self) -> None:
        if not self._being_written:
            return
        self._being_written, self._cancelled_while_written = False, self._cancelled
        self._output_failed |= bool(self._output_error and self._output_error())
        self._written = self._pipe.written() if self._pipe else 0
        self._reader_returned.set()
