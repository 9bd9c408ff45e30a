"""Keeps a wait from being silent, whatever it is held up by."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from jobtrail.aio import now
from jobtrail.model.updates import Notice
from jobtrail.report import notices, whereabouts

if TYPE_CHECKING:
    from jobtrail.lifecycle.progress import WaitProgress

# In seconds:
SIGN_OF_LIFE = 60
_AT_THE_SOONEST = 1  # for a workload that has long waited for the others, and is now done in a moment


class NeverSilent:
    """While entered, gives a sign of life after each quiet minute. Names the workload after an exception."""

    def __init__(self, progress: WaitProgress) -> None:
        self._progress, self._outbox = progress, progress.outbox

    def __enter__(self) -> None:
        self._check_later()

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._timer.cancel()
        if isinstance(error, Exception) and (text := whereabouts.if_unknown(self._progress.target)):
            self._outbox.notice(Notice("left-behind", text, "warning"))

    def _check_later(self) -> None:
        left = SIGN_OF_LIFE - self._outbox.quiet_for
        self._timer = asyncio.get_running_loop().call_later(
            left if left > 0 else _AT_THE_SOONEST, self._check
        )

    def _check(self) -> None:
        if self._outbox.quiet_for >= SIGN_OF_LIFE:
            elapsed = self._progress.budget.elapsed(now())
            self._outbox.notice(notices.sign_of_life(*self._outbox.activity, elapsed, self._outbox.stage))
        self._check_later()
