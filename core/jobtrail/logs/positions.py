"""How far the reader has got in each log. A cursor moves only when its lines are handed over."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Literal

from jobtrail.logs.prefixes import is_selected
from jobtrail.model.options import Options
from jobtrail.model.outcome import Gap
from jobtrail.model.state import Cursor, LogPosition, PodRecord, RunKey, RunRecord

Pace = Literal["level", "behind", "unknown"]  # of a tail, as it was stopped

_START = LogPosition()


class LogPositions:
    def __init__(self, saved: Mapping[RunKey, LogPosition], *, drained: bool = False) -> None:
        self.drained = drained  # after the verdict, every log was read to its end
        self._positions = dict(saved)
        self._paces: dict[RunKey, Pace] = {}  # true only of this process, and so not saved

    def __getitem__(self, run: RunKey) -> LogPosition:
        return self._positions.get(run, _START)

    def export(self) -> Mapping[RunKey, LogPosition]:
        return dict(self._positions)

    def unread(self, records: Mapping[str, PodRecord], options: Options) -> list[Gap]:
        """For a wait that is cut short, with no time to ask: the logs that are known to be behind."""
        return [
            Gap.left_unread(pod.name, run.container)
            for key, pod, run in _wanted(records, options)
            if not self[key].exhausted and (run.exit or self._paces.get(key) == "behind")
        ]

    def is_level(self, run: RunKey) -> bool:
        """Whether all that it has printed is known to have been read."""
        return self[run].exhausted or self._paces.get(run) == "level"

    def advance(self, run: RunKey, cursor: Cursor) -> None:
        old = self[run]
        self._positions[run] = LogPosition(cursor, old.start_reported, old.exhausted, old.end_reported)

    def mark_start_reported(self, run: RunKey) -> None:
        self._positions[run] = replace(self[run], start_reported=True)

    def mark_exhausted(self, run: RunKey) -> None:
        self._positions[run] = replace(self[run], exhausted=True)

    def mark_end_reported(self, run: RunKey) -> None:
        self._positions[run] = replace(self[run], end_reported=True)

    def mark_pace(self, run: RunKey, pace: Pace) -> None:
        self._paces[run] = pace

    def mark_drained(self) -> None:
        self.drained = True


def _wanted(
    records: Mapping[str, PodRecord], options: Options
) -> Iterator[tuple[RunKey, PodRecord, RunRecord]]:
    for uid, pod in records.items() if options.show_log else ():
        for run in pod.runs:
            if is_selected(run.container, options, pod.shown):
                yield RunKey(uid, run.container, run.number), pod, run
