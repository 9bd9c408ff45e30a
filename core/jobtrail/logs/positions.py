"""How far the reader has got in each log. A cursor moves only when its lines are handed over."""

from collections.abc import Mapping
from dataclasses import replace

from jobtrail.logs.prefixes import is_selected
from jobtrail.model.options import Options
from jobtrail.model.outcome import Gap
from jobtrail.model.state import Cursor, LogPosition, PodRecord, RunKey

_START = LogPosition()


class LogPositions:
    def __init__(self, saved: Mapping[RunKey, LogPosition], *, drained: bool = False) -> None:
        self.drained = drained  # after the verdict, every log was read to its end
        self._positions = dict(saved)
        self._failing: set[RunKey] = set()  # when they were last asked for

    def __getitem__(self, run: RunKey) -> LogPosition:
        return self._positions.get(run, _START)

    def export(self) -> Mapping[RunKey, LogPosition]:
        return dict(self._positions)

    def unread(self, records: Mapping[str, PodRecord], options: Options) -> list[Gap]:
        """For a wait that is cut short, with no time to ask: the logs that are known to be behind."""
        return [
            Gap(pod.name, run.container, "the wait ended before its log was read to the end")
            for uid, pod in records.items()
            for run in pod.runs
            if options.show_log and is_selected(run.container, options, pod.shown)
            if not self[key := RunKey(uid, run.container, run.number)].exhausted
            if run.exit or key in self._failing
        ]

    def advance(self, run: RunKey, cursor: Cursor) -> None:
        old = self[run]
        self._positions[run] = LogPosition(cursor, old.start_reported, old.exhausted, old.end_reported)

    def mark_start_reported(self, run: RunKey) -> None:
        self._positions[run] = replace(self[run], start_reported=True)

    def mark_exhausted(self, run: RunKey) -> None:
        self._positions[run] = replace(self[run], exhausted=True)

    def mark_end_reported(self, run: RunKey) -> None:
        self._positions[run] = replace(self[run], end_reported=True)

    def mark_failing(self, run: RunKey, *, is_failing: bool) -> None:
        (self._failing.add if is_failing else self._failing.discard)(run)

    def mark_drained(self) -> None:
        self.drained = True
