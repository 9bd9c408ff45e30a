"""Writing to a task log, so that what a pod prints arrives as text, and all of it."""

import logging
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from jobtrail import Lines, Notice, Outcome, Update
from jobtrail_airflow.airflow_versions import AIRFLOW_3

# The UI folds, or drops, any line that has one of these in it.
_FOLD_MARKER = re.compile(r"(?<=::)(?=(?:end)?group::)|(?<=##\[)(?=(?:end)?group\])")
_ZERO_WIDTH_SPACE = "\u200b"

# Airflow 3 spends far more on each record than on its text. So once this many lines are waiting, several are
# packed into each record.
BACKLOG_LINES = 200
_PACKED_CHARACTERS = 8000

_LEVELS = {
    name.encode(): getattr(logging, name)
    for name in ("DEBUG", "INFO", "WARN", "WARNING", "ERROR", "CRITICAL", "FATAL")
}
# The time that Python's, Go's and Java's loggers put first, with any brackets and separator.
_TIME = rb"\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d)?\]?[\s|:-]*"
# A whole word, and not the start of one such as `error-prone`, `info.txt` or `debug=false`.
_LEVEL = re.compile(
    rb"\s*(?:%s)?\[?(%s)(?![\w\x80-\xff]|[-./=]\w)" % (_TIME, b"|".join(_LEVELS)), re.IGNORECASE
)
_FOLDS = logging.NOTSET  # in place of a level, for a fold marker that the UI is meant to obey

MAY_REPEAT = Notice("resumed", "going on after the triggerer stopped; the last few lines may be repeated")


class Entry(NamedTuple):
    """One line for the task log, with its logging level."""

    level: int
    text: str


@dataclass(frozen=True)
class PodStyle:
    """Lines as KubernetesPodOperator writes them: empty ones are left out, and fold markers are obeyed."""

    name_containers: bool
    formatter: Callable[[str, str], str] | None = None  # given the container's name and the line

    def entry(self, container: str, line: bytes, text: str) -> Entry:
        if line.startswith((b"::group::", b"::endgroup::")):
            return Entry(_FOLDS, line.decode(errors="replace"))
        if self.formatter:
            return Entry(_level_of(line), self.formatter(container, text))
        return Entry(_level_of(line), f"[{container}] {text}" if self.name_containers else text)


def entries(update: Update, style: PodStyle | None = None) -> list[Entry]:
    """The lines that show an update. A Status has none."""
    if isinstance(update, Lines):
        if not style:
            return list(map(Entry, map(_level_of, update.lines), update.to_text()))
        pairs = zip(update.lines, replace(update, prefix="").to_text(), strict=True)
        return [style.entry(update.container, line, text) for line, text in pairs if line]
    if isinstance(update, Notice):
        if style and update.id == "no-result":  # a pod operator's result is its XCom
            return []
        level = logging.WARNING if update.level == "warning" else logging.INFO
    elif isinstance(update, Outcome):
        level = logging.INFO if update.succeeded else logging.ERROR
    else:
        return []
    return [Entry(level, text) for text in update.report()]


def _level_of(line: bytes) -> int:
    named = _LEVEL.match(line)
    return _LEVELS[named[1].upper()] if named else logging.INFO


def split_first(queue: deque[Entry]) -> None:
    """Replace the first entry by pieces that each fill a record."""
    level, text = queue.popleft()
    starts = range(0, len(text), _PACKED_CHARACTERS)
    queue.extendleft(Entry(level, text[start : start + _PACKED_CHARACTERS]) for start in reversed(starts))


def escape_fold_markers(text: str) -> str:
    """Put an invisible space into each marker such as `::group::`, so that the UI shows it as text."""
    return _FOLD_MARKER.sub(_ZERO_WIDTH_SPACE, text) if "group" in text else text


class TaskLog:
    """Writes updates to an operator's or a trigger's logger."""

    def __init__(self, logger: Any, style: PodStyle | None = None) -> None:
        self.style = style
        self._logger = logger
        self._odd = False

    def show(self, update: Update) -> None:
        queue = deque(entries(update, self.style))
        while queue:
            self.write_next(queue)

    def write_next(self, queue: deque[Entry], *, pack: bool = False) -> str:
        """Take one record's worth from the queue, write it, and return its text.

        :param pack: put several lines into the record, even if there is no backlog.
        """
        level, text = queue.popleft()
        while len(queue) > (0 if pack else BACKLOG_LINES) and _fits(queue[0], level, text):
            text += "\n" + queue.popleft().text
        shown = text if level == _FOLDS else escape_fold_markers(text)
        if level < logging.INFO and (level == _FOLDS or not self._logger.isEnabledFor(level)):
            level = logging.INFO  # or Airflow would drop the line
        if AIRFLOW_3:
            self._logger.log(level, "%s", shown)
            return text
        # Airflow 2 reads its logs back with splitlines(), and drops a line that equals the one before,
        # timestamp included. A line also names its call site, so alternating `stacklevel` makes two equal
        # lines of the same millisecond differ.
        for line in (line for packed in shown.split("\n") for line in packed.splitlines() or [""]):
            self._odd = not self._odd
            self._logger.log(level, "%s", line, stacklevel=1 + self._odd)
        return text


def _fits(entry: Entry, level: int, record: str) -> bool:
    return entry.level == level != _FOLDS and len(record) + len(entry.text) < _PACKED_CHARACTERS
