"""Standard output and standard error, whose readers may close, fail or stall.

A write is a plain blocking `os.write`, which is the fastest, but which has no time limit. So once the
process is due to end, a watchdog thread sends each writer a harmless signal several times a second.
That makes a write which has got anywhere return, and so shows its progress. If there is none for too
long, the watchdog points the file descriptor at /dev/null, where Python's retry of the write succeeds.
"""

import io
import math
import os
import select
import signal
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from jobtrail.process.interrupts import interrupts

STALL_AFTER_TIMEOUT = 10.0  # seconds without progress after which a write is abandoned
STALL_AFTER_SIGNAL = 0.3

_CHECK_EVERY = 0.05
_LONGEST_SLEEP = 86400.0  # a lock cannot wait for as long as a timeout can be
# Ignored by default, so a late one cannot kill a process that is exiting. Windows has no such signal.
_WAKE = getattr(signal, "SIGURG", 0)


class Sink(io.RawIOBase):
    """An unbuffered file, pipe or terminal. A write never raises: what cannot be delivered is dropped."""

    def __init__(self, fd: int) -> None:
        self.error: str | None = None  # why some of what was written did not arrive
        self.name = self._fd = fd
        self.written = 0  # bytes
        self._dropping = False
        self._progress: dict[int, float] = {}  # when each thread that is writing last got anywhere
        self._lock = threading.RLock()  # so that a thread that has ended is never signalled

    def fileno(self) -> int:
        return self._fd

    def writable(self) -> bool:
        return True

    def forget_error(self) -> None:
        self.error, self._dropping = None, False

    def write(self, data: Any) -> int:
        thread, rest = threading.get_ident(), memoryview(data)
        try:
            while rest and not self._dropping:
                self._progress[thread] = time.monotonic()
                rest = self._write_some(rest)
        finally:
            with self._lock:
                self._progress.pop(thread, None)
        return len(data)

    def _write_some(self, data: memoryview) -> memoryview:
        signalled_at = interrupts.postponed_at
        if signalled_at is not None and time.monotonic() > signalled_at + STALL_AFTER_SIGNAL:
            data = self._rest_of_line(data)
        try:
            size = os.write(self._fd, data)
        except BlockingIOError:  # a parent such as Node has made the pipe non-blocking
            select.select([], [self._fd], [])
        except OSError as error:
            self._dropping, self.error = True, error.strerror
            if self._fd != 2 and not isinstance(error, BrokenPipeError):
                stderr.write(f"jobtrail: the rest of the output is lost: {self.error}\n".encode())
        else:
            with self._lock:
                self.written += size
            return data[size:]
        return data

    def _rest_of_line(self, data: memoryview) -> memoryview:
        """A slow reader must not hold up a signal, nor be left with half a line."""
        end = data.tobytes().find(b"\n") + 1
        if 0 < end < len(data):
            self.error = self.error or "a signal came before its reader had taken every line"
            return data[:end]
        return data

    def is_stalled_since(self, moment: float) -> bool:
        waited = any(progress < moment for progress in list(self._progress.values()))
        # If there is room, it is this process that was held up, and not its reader.
        return waited and not select.select([], [self._fd], [], 0)[1]

    def wake_writers(self) -> None:
        with self._lock:
            for thread in list(self._progress):
                signal.pthread_kill(thread, _WAKE)

    def abandon(self) -> None:
        self._dropping, self.error = True, "its reader has stopped reading"
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._fd)


stdout, stderr = Sink(1), Sink(2)


class Watchdog:
    """Abandons stalled writes once the process is due to end. Until then it sleeps."""

    def __init__(self) -> None:
        # Unlike a lock or an event, this queue is safe to use from a signal's handler.
        self._limits: SimpleQueue[tuple[float, float] | None] = SimpleQueue()
        self._due, self._longest_stall = math.inf, 0.0  # `_due` is the earliest that a write may be abandoned

    def start(self) -> None:
        if not _WAKE:
            return
        signal.signal(_WAKE, lambda *_: None)
        self._limits, self._due = SimpleQueue(), math.inf
        threading.Thread(target=self._run, args=[self._limits], name="jobtrail-watchdog", daemon=True).start()

    def stop(self) -> None:
        self._limits.put(None)

    def limit_stalls(self, seconds: float, *, starting_in: float = 0) -> None:
        begins = time.monotonic() + starting_in
        self._limits.put((begins + seconds, seconds))

    def is_out_of_patience(self, stalled_since: float) -> bool:
        return time.monotonic() >= max(self._due, stalled_since + self._longest_stall)

    def _run(self, limits: SimpleQueue[tuple[float, float] | None]) -> None:
        while True:
            sleep = min(max(self._due - self._longest_stall - time.monotonic(), _CHECK_EVERY), _LONGEST_SLEEP)
            try:
                if not (limit := limits.get(timeout=sleep)):
                    return
                new_due, new_stall = limit
                if self._due == math.inf or new_stall < self._longest_stall:
                    self._due, self._longest_stall = new_due, new_stall
            except Empty:
                if time.monotonic() >= self._due:
                    _abandon_stalled(since=time.monotonic() - self._longest_stall)
                stdout.wake_writers()
                stderr.wake_writers()


def _abandon_stalled(since: float) -> None:
    for sink in (stdout, stderr):
        if sink.is_stalled_since(since):
            with suppress(OSError):  # out of file descriptors; the next check tries again
                for each in (stdout, stderr) if os.path.sameopenfile(1, 2) else (sink,):
                    each.abandon()


watchdog = Watchdog()
