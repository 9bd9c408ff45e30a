"""Carrying a wait's updates into the task log, from a triggerer.

Three coroutines share one `Progress`. The reader masks updates and adds them to the queue, `unshown`. The
writer empties that queue through the throttle. The saver stores the progress whenever it has changed. They
run until the wait ends.

The queue is short, since it is saved with the progress. While it is full the reader takes no update, and the
core keeps the Job's lines in its spool. Only a wait that has no spool to speak of goes to a worker when it
falls behind: a worker starts from the checkpoint, and the cluster may no longer have what a spool holds.
"""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, nullcontext
from typing import Literal

from jobtrail import Notice, Outcome, Update
from jobtrail.hosts import Wakeup, first
from jobtrail_airflow.deferral.state import FinalOutput, Progress
from jobtrail_airflow.deferral.throttle import (
    LARGEST_RECORD,
    record_size,
    shared_throttles,
    without_task_fields,
)
from jobtrail_airflow.task_log import BACKLOG_LINES, Entry, TaskLog, entries, split_first

Reason = Literal["ended", "flood", "no-access"]

_PACK_AFTER_SECONDS = 0.25  # a line that has waited longer shares its record with those behind it
_UP_TO_DATE_SECONDS = 2
_MOST_SECONDS_BEHIND = 15  # without a spool

# A record takes a moment to reach the task log, and is lost if the trigger ends or dies before then. Not
# every system can tell when it has arrived. So progress is saved only once it is this old, and never counts a
# lost line as shown. The price is that a crash repeats the lines of at least this time.
_SETTLING_SECONDS = 0.9
_LAST_READ_SECONDS = 60
_QUIET_SAVE_SECONDS = 300  # the checkpoint's timers advance even while there is no update
_FAILED_SAVE_SECONDS = 15

_LOG_BACKED_UP = Notice(
    "gap",
    "the triggerer's log is backed up, so the lines before this may be missing; look in its own output",
    "warning",
)


class Relay:
    """Shows one wait's updates, and keeps its stored progress close behind.

    :param mask: hides the task's secrets in a text.
    :param save: stores a dumped `Progress`.
    :param has_spool: false if `spool_limit` is 0.
    """

    def __init__(
        self,
        progress: Progress,
        log: TaskLog,
        mask: Callable[[str], str],
        save: Callable[[str], Awaitable[None]],
        *,
        has_spool: bool,
    ) -> None:
        self._progress = progress
        self._log = log
        self._mask = mask
        self._save = save
        self._has_spool = has_spool
        self._throttle, self._saves = shared_throttles()
        self._position = 0  # the throttle's position after our last record
        self._queued_since = time.monotonic()  # when the queue was last empty
        self._enqueued, self._written, self._changed = Wakeup(), Wakeup(), Wakeup()

    async def run(self, updates: AsyncGenerator[Update, None]) -> Reason:
        """Relay until a worker is needed. Then save the exact progress, and return the reason."""
        self._progress.exact = False
        await self._save(self._progress.dumps())
        reason = await first(self._read(updates), self._write(), self._keep_saving())
        await asyncio.sleep(_SETTLING_SECONDS)
        if not await self._throttle.wait_until_read(self._position, time.monotonic() + _LAST_READ_SECONDS):
            self._progress.unshown.extendleft(entries(_LOG_BACKED_UP))
        self._progress.exact = True
        await self._save(self._progress.dumps())
        return reason

    async def _read(self, updates: AsyncGenerator[Update, None]) -> Reason:
        async with aclosing(updates):
            async for update in updates:
                if isinstance(update, Outcome):  # the worker reports it, once it has dealt with the Job
                    self._progress.final_output = FinalOutput.of(update, self._mask)
                    return "no-access" if update.out_of_contact else "ended"
                self._enqueue(update)
                self._changed.set()
                # This notice comes after all that the spool held. So if it comes soon, that was little.
                is_about_spool = isinstance(update, Notice) and update.id in ("spool-full", "spool-failed")
                if is_about_spool and self._seconds_behind < _MOST_SECONDS_BEHIND:
                    self._has_spool = False
                self._progress.was_behind |= self._progress.is_full
                await self._written.until(lambda: not self._progress.is_full)
                await asyncio.sleep(0)
        return "ended"

    @property
    def _seconds_behind(self) -> float:
        return time.monotonic() - self._queued_since

    def _enqueue(self, update: Update) -> None:
        if not self._progress.unshown:
            self._queued_since = time.monotonic()
        new = entries(update, self._log.style)
        self._progress.unshown.extend(Entry(level, self._mask(text)) for level, text in new)
        self._enqueued.set()

    async def _write(self) -> Reason:
        unshown = self._progress.unshown
        while True:
            await self._enqueued.until(lambda: bool(unshown))
            deadline = math.inf if self._has_spool else self._queued_since + _MOST_SECONDS_BEHIND
            if time.monotonic() > deadline:
                return "flood"
            if record_size(unshown[0].text) > LARGEST_RECORD:
                if self._seconds_behind < _UP_TO_DATE_SECONDS:
                    return "flood"  # a worker can show the line whole, and no backlog is lost by going there
                split_first(unshown)
            await self._throttle.write(self._write_record, deadline, loud=len(unshown) > BACKLOG_LINES)
            self._position = self._throttle.position
            self._progress.was_behind &= bool(unshown)
            self._written.set()
            self._changed.set()

    def _write_record(self) -> str:
        is_late = self._seconds_behind > _PACK_AFTER_SECONDS
        with without_task_fields() if is_late else nullcontext():
            return self._log.write_next(self._progress.unshown, pack=is_late)

    async def _keep_saving(self) -> Reason:
        while True:
            await self._changed.wait(_QUIET_SAVE_SECONDS)
            await self._saves.wait_for_turn()
            dumped, position = self._progress.dumps(), self._position
            await asyncio.sleep(_SETTLING_SECONDS)
            await self._throttle.wait_until_read(position)
            try:
                with self._saves.timing():
                    await self._save(dumped)
            except Exception as error:  # a database that is away for a moment need not end the deferral
                self._enqueue(Notice("unsaved", f"could not save the progress: {error!r}", "warning"))
                await asyncio.sleep(_FAILED_SAVE_SECONDS)
                self._changed.set()
