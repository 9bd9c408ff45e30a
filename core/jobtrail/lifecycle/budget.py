"""The time limits that the user sets, and the time that has been spent against them."""

from collections.abc import Iterator
from typing import NamedTuple

from jobtrail.diagnosis.diagnoser import Diagnosis
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending
from jobtrail.model.state import TimeSpent
from jobtrail.report import endings


class Limit(NamedTuple):
    left: float  # seconds
    ending: Ending  # once nothing is left


class Limits:
    """`now` is always a monotonic time. Only the time between two processes goes by the wall clock."""

    def __init__(self, options: Options, saved: TimeSpent, *, now: float, wall_clock: float) -> None:
        self._options = options
        self._began = saved.began or wall_clock
        self._elapsed = max(saved.elapsed, wall_clock - self._began)
        self._origin = now - self._elapsed
        self._queued_for = saved.queued_for

    def export(self) -> TimeSpent:
        return TimeSpent(self._began, self._elapsed, self._queued_for)

    def elapsed(self, now: float) -> float:
        """Since the wait first began, in whichever process."""
        return now - self._origin

    def advance(self, now: float, *, queued_for: float) -> None:
        self._elapsed = self.elapsed(now)
        self._queued_for += queued_for

    def leave_queue(self) -> None:
        self._queued_for = 0

    def running(self, diagnosis: Diagnosis, silent_for: float, starting_for: float | None) -> Iterator[Limit]:
        """The limits that apply in the workload's present state."""
        options, status = self._options, diagnosis.status
        cause = diagnosis.findings[0] if diagnosis.findings and status.state != "running" else None
        if limit := options.timeout:
            yield Limit(limit - self._elapsed, endings.timeout(limit, status, cause))
        if status.state == "queued" and (limit := options.queue_timeout):
            yield Limit(limit - self._queued_for, endings.queue_timeout(limit, status, cause))
        if starting_for is not None and (limit := options.start_timeout):
            yield Limit(limit - starting_for, endings.start_timeout(limit, status, cause))
        if status.state == "running" and (limit := options.silence_timeout):
            yield Limit(limit - silent_for, endings.silence_timeout(limit))
