"""Updates as text: pod lines on stdout, our own on stderr, and on a terminal one live status line."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from jobtrail.model.durations import format_duration
from jobtrail.model.outcome import Outcome
from jobtrail.model.text import plain
from jobtrail.model.updates import Lines, Notice, Progress, Status, Update
from jobtrail.process.streams import stderr, stdout

_ERASE_LINE = b"\r\x1b[K"
_DIM, _RED, _GREEN, _YELLOW = 2, 31, 32, 33
_BAR_WIDTH = 20


class Console:
    def __init__(self) -> None:
        self._terminal = os.isatty(2) and os.environ.get("TERM") != "dumb"
        self._colour = self._terminal and not os.environ.get("NO_COLOR")
        self._began = time.monotonic()
        self._status: Status | None = None
        self._drawn = False
        self._lock = threading.RLock()

    def show(self, update: Update) -> None:
        with self._lock:
            self._erase()
            match update:
                case Lines():
                    stdout.write(update.to_bytes())
                case Notice(id="progress") if self._terminal:
                    pass  # the bar shows it
                case Notice():
                    self.say(update.report(), _YELLOW if update.level == "warning" else _DIM)
                case Status():
                    self._status = update
                case Outcome():
                    self._status = None
                    for each in (*update.workloads, replace(update, workloads=())):
                        self.say(each.report(), _GREEN if each.succeeded else _RED)
            self._draw()

    def say(self, lines: list[str], colour: int = _RED) -> None:
        text = "\n".join([self._paint(lines[0], colour), *lines[1:], ""])
        stderr.write(text.encode(errors="replace"))

    @contextmanager
    def ticking(self) -> Iterator[None]:
        """Keep the status line's time current."""
        done = threading.Event()

        def tick() -> None:
            while not done.wait(1):
                with self._lock:
                    self._draw()

        if self._terminal:
            threading.Thread(target=tick, daemon=True).start()
        try:
            yield
        finally:
            done.set()
            with self._lock:
                self._status = None
                self._erase()

    def _draw(self) -> None:
        if self._terminal and (status := self._status):
            text = f"{status.state} {format_duration(time.monotonic() - self._began)}"
            text = f"{_bar(status.progress)} {text}" if status.progress else text
            text += f": {plain(status.detail)}" if status.detail else ""
            try:
                width = os.get_terminal_size(2).columns or 80
            except OSError:  # the terminal has closed
                return
            stderr.write(_ERASE_LINE + self._paint(text[: width - 1], _DIM).encode(errors="replace"))
            self._drawn = True

    def _erase(self) -> None:
        if self._drawn:
            stderr.write(_ERASE_LINE)
            self._drawn = False

    def _paint(self, text: str, colour: int) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._colour else text


def _bar(progress: Progress) -> str:
    filled = _BAR_WIDTH * min(progress.done, progress.total) // progress.total
    return f"[{'#' * filled:-<{_BAR_WIDTH}}]"
