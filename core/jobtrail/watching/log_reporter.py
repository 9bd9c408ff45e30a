"""Puts into words what the tails see, and passes their lines on to the outbox."""

from collections.abc import Callable

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.logs.context import Batch, Mark
from jobtrail.model.outcome import Gap
from jobtrail.model.snapshot import Pod, Workload
from jobtrail.model.state import Cursor, PodRecord, RunRecord
from jobtrail.output.outbox import Outbox
from jobtrail.pods.history import PodHistory
from jobtrail.report import notices

_MOST_FAILURES = 5  # that are told as they happen, where the ending accounts for each index


class LogReporter:
    def __init__(self, outbox: Outbox, history: PodHistory, diagnoser: Diagnoser) -> None:
        self._outbox, self._history, self._diagnoser = outbox, history, diagnoser
        self._failures = 0

    @property
    def held_up(self) -> bool:
        return self._outbox.holds_up_tails

    async def lines(self, batch: Batch, advance: Callable[[Cursor], None]) -> None:
        await self._outbox.lines(batch, advance)

    def after_lines(self, mark: Mark) -> None:
        self._outbox.notice(None, mark)

    def gap(self, gap: Gap, mark: Mark | None = None) -> None:
        self._outbox.gap(gap, mark)

    def run_started(self, workload: Workload, pod: PodRecord, run: RunRecord, mark: Mark) -> None:
        self._outbox.notice(notices.run_started(workload, self._history.pods.values(), pod, run), mark)

    def run_ended(self, latest: Pod, pod: PodRecord, run: RunRecord, mark: Mark) -> None:
        notice = None
        if notices.is_own_failure(latest, pod, run):
            self._failures += 1
            if self._failures <= _MOST_FAILURES or pod.index is None:
                notice = notices.run_failed(pod, run, self._diagnoser.explain(pod, run))
            elif self._failures == _MOST_FAILURES + 1:
                notice = notices.more_failures()
        self._outbox.notice(notice, mark)

    def log_delayed(self, node: str, error: str) -> None:
        self._outbox.notice_once(f"log {node}", notices.log_delayed(node, error))

    def logs_denied(self, right: str | None) -> None:
        self._outbox.notice_once("get pods/log", notices.logs_denied(right))
