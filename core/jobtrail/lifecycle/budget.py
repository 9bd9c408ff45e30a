"""Every time limit of a wait, and the time that has been spent against them."""

from collections.abc import Iterator
from typing import NamedTuple

from jobtrail.diagnosis.diagnoser import Diagnosis
from jobtrail.model.durations import format_duration
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending
from jobtrail.model.state import TimeSpent
from jobtrail.model.updates import State
from jobtrail.report import endings
from jobtrail.submit.obstacles import Obstacle

# In seconds:
FIRST_CONTACT = 10  # a cluster that was never reached is more likely a typo than an outage
CLEAN_UP_WITHIN, CLEAN_UP_AFTER_CANCEL = 30, 4  # from the cluster's last answer to any clean-up of the call
RECORD_AFTER_CANCEL = 2  # nothing runs any more, and a try at stopping it may have had its time already
CLEAN_UP_EARLY = 8  # a later call tries again, and the two must not take twice as long as one
TIE_BEFORE_CLEAN_UP = 5
LAST_CHANCE = 0.5  # for a clean-up that is under way when the user cancels
LAST_LOOK = 10  # for the loop to end by itself, with a diagnosis and the last lines
_LAST_ANSWER = 5  # after the timeout, for an answer that is on its way


class Limit(NamedTuple):
    left: float  # seconds
    ending: Ending  # once nothing is left


class Budget:
    """`now` is always a monotonic time. Only the time between two processes goes by the wall clock."""

    def __init__(self, options: Options, saved: TimeSpent, *, now: float, wall_clock: float) -> None:
        self._options = options
        self._began = saved.began or wall_clock
        self._elapsed = max(saved.elapsed, wall_clock - self._began)
        self._origin = now - self._elapsed
        self._queued_for, self._is_queued = saved.queued_for, False

    def export(self) -> TimeSpent:
        return TimeSpent(self._began, self._elapsed, self._queued_for)

    def elapsed(self, now: float) -> float:
        """Since the wait first began, in whichever process."""
        return now - self._origin

    def left(self, now: float) -> float:
        """Of `timeout`."""
        return (self._options.timeout or float("inf")) - self.elapsed(now)

    def enter(self, state: State, now: float) -> None:
        """The time in queues adds up, before the submission and after it, until the workload runs."""
        self._queued_for += self.elapsed(now) - self._elapsed if self._is_queued else 0
        self._queued_for = 0 if state == "running" else self._queued_for
        self._elapsed, self._is_queued = self.elapsed(now), state == "queued"

    def behind(self, obstacle: Obstacle, lasted: float, now: float, cluster_time: float) -> Limit:
        """The first limit to pass, while a submission is held up."""
        self.enter("queued" if obstacle.queued else "pending", now)
        options, until_stuck = (
            self._options,
            min(obstacle.stuck_at - cluster_time, obstacle.stuck_after - lasted),
        )
        limits = [Limit(until_stuck, obstacle.ending("stuck", "NotSubmitted", "is stuck"))]
        if limit := options.timeout:
            summary = f"timed out after {format_duration(limit)}"
            limits.append(Limit(self.left(now), obstacle.ending("timed-out", "Timeout", summary)))
        if obstacle.queued and (limit := options.queue_timeout):
            summary = f"timed out after {format_duration(limit)} in a queue"
            limits.append(
                Limit(limit - self._queued_for, obstacle.ending("timed-out", "QueueTimeout", summary))
            )
        if not obstacle.queued:
            summary = f"was tried for {format_duration(lasted)}"
            ending = obstacle.ending("unreachable", "Unreachable", summary)
            limits.append(Limit(options.reconnect_timeout - lasted, ending))
        return min(limits, key=lambda each: each.left)

    def while_following(
        self, diagnosis: Diagnosis, silent_for: float, starting_for: float | None
    ) -> Iterator[Limit]:
        """The limits that apply in the state that was last entered."""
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

    def until_cut_short(self, now: float) -> float:
        """For a phase that is blocked on the cluster, and so cannot see to `timeout` itself.

        A wait that resumes after its timeout still reads the cluster: the Job may have finished in time.
        """
        return max(self.left(now), FIRST_CONTACT) + _LAST_ANSWER

    def overdue(self, state: str, detail: str = "") -> Ending:
        return endings.overdue(self._options.timeout or 0, state, detail)
