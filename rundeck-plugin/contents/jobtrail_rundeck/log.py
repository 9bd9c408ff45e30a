"""The execution's log. Rundeck shows stderr as errors, and its log filters obey some lines on stdout."""

import logging
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from jobtrail import Lines, Notice, Outcome, Update
from jobtrail.hosts import plain

# The filters match at the start of a line, and for Rundeck a lone CR starts one too.
_DIRECTIVE = re.compile(rb"[\r\n](?=(?:#BEGIN:|#END:)?RUNDECK:)")


def quote_directives(text: bytes) -> bytes:
    """Quote each line that a log filter would obey."""
    if b"RUNDECK:" not in text:
        return text
    return _DIRECTIVE.sub(rb"\g<0>> ", b"\n" + text)[1:]


@dataclass
class ExecutionLog:
    """Writes updates to the step's stdout and stderr.

    A *directive* is a line that one of Rundeck's log filters obeys, such as `RUNDECK:DATA:key=value`. Only a
    pod's lines could be one. Any other text from the cluster has had its line breaks removed by `plain`, and
    comes after words of ours, so it never starts a line.
    """

    stdout: Callable[[bytes], object]
    stderr: Callable[[bytes], object]
    allow_directives: bool = False
    hand_over: Callable[[bytes], object] | None = None  # writes to stdout, and waits for Rundeck to log it
    _has_quoted: bool = field(default=False, init=False)
    # Debug lines come from another thread. If one landed in the middle of a pod's line, the rest of that line
    # would start a new one, and could be a directive that was not quoted.
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    def show(self, update: Update) -> None:
        match update:
            case Lines():
                self._show_lines(update.to_bytes())
            case Notice():
                self.say(*update.report())
            case Outcome():
                self.conclude(update)

    def _show_lines(self, printed: bytes) -> None:
        shown = printed if self.allow_directives else quote_directives(printed)
        self._write(shown)
        if len(shown) > len(printed) and not self._has_quoted:
            self._has_quoted = True
            self.warn(
                "a pod's line for a log filter is shown behind `> `; set allow_directives to have it obeyed"
            )

    def conclude(self, outcome: Outcome, data: Sequence[str] = ()) -> None:
        if last := (*(outcome.report() if outcome.succeeded else ()), *data):
            with self._lock:
                (self.hand_over or self.stdout)(_encode(last))
        if not outcome.succeeded:
            self.error(*outcome.report())

    def say(self, *lines: str) -> None:
        self._write(_encode(lines))

    def warn(self, text: str) -> None:
        self.say(f"jobtrail: warning: {plain(text)}")

    def error(self, *lines: str) -> None:
        self.stderr(_encode(lines))

    def _write(self, data: bytes) -> None:
        with self._lock:
            self.stdout(data)


class DebugHandler(logging.Handler):
    """Shows the core's debug records in the execution's log."""

    def __init__(self, log: ExecutionLog) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        self._log.say(*(f"jobtrail: debug: {plain(line)}" for line in self.format(record).splitlines()))


def _encode(lines: tuple[str, ...]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
