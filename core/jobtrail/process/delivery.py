"""Waiting for the reader of a pipe. What is in the pipe is lost if that reader goes, or stops reading."""

import time

from jobtrail.process import pipes
from jobtrail.process.interrupts import interrupts
from jobtrail.process.streams import Sink, watchdog

# In seconds. A parent may read only once we have exited, so the Job is kept in place of waiting for ever.
PATIENCE = 60.0
_LOOK_EVERY = 0.005

_LAST_BYTES = 3


class Reader:
    """Whoever is at the other end of a sink. A file or a terminal has taken all that was written."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._seen, self._moved_at = (0, 0), time.monotonic()
        self._taken = self._handled = 0

    def taken(self) -> int:
        written = self._sink.written  # first, so that a write in between cannot pass for a read
        # Others may write to the same pipe, as stderr often does, and that takes back nothing.
        self._taken = max(self._taken, written - pipes.unread(self._sink.fileno()))
        return self._taken

    def is_worth_waiting_for(self) -> bool:
        return self._may_read_on() and time.monotonic() - self._moved_at < PATIENCE

    @property
    def may_be_behind(self) -> bool:
        """Whether anything has gone into a pipe since the last `hand_over`."""
        return self._sink.written > self._handled and pipes.is_pipe(self._sink.fileno())

    def hand_over(self, data: bytes) -> None:
        """Write, and return once the reader has dealt with all but the last line, or will not.

        An empty pipe proves little: Rundeck may hold 18 KiB that it has read and not yet logged. But it reads
        again only when it has logged what it had. So the last bytes go one by one. The first may join what
        Java's own buffer held, and the second may be caught by the same read.
        """
        singly = [bytes([each]) for each in data[-_LAST_BYTES:]]
        for part in (data[:-_LAST_BYTES], *singly):
            self._sink.write(part)
            while self.may_be_behind and not interrupts.received and self._may_read_on():
                time.sleep(_LOOK_EVERY)
                if not pipes.unread(self._sink.fileno()):
                    break
        self._handled = self._sink.written

    def _may_read_on(self) -> bool:
        fd = self._sink.fileno()
        if (seen := (self._sink.written, pipes.unread(fd))) != self._seen:
            self._seen, self._moved_at = seen, time.monotonic()
        return not (
            self._sink.error or pipes.has_no_reader(fd) or watchdog.is_out_of_patience(self._moved_at)
        )
