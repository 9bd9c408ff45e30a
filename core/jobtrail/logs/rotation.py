"""Guesses whether a log that we came to late had been rotated already. The API does not say.

It serves the current file, with no size, offset or count. The only sign of an earlier file is a first line
that is stamped long after the container's start, and a container that began quietly looks just the same.
"""

from jobtrail.logs.reader import LogReader
from jobtrail.model.timestamps import SECOND

_FILE = 8 * 2**20  # what a default 10 MiB file holds, less the runtime's framing
_LATE = 5
_CHECKED_EVERY = 10  # seconds from one look of the kubelet's at a log's size to the next, by default
_SHORTEST_SAMPLE = 2
_PAUSES_IN_A_SAMPLE = 4


def unaccounted_for(started_at: float, *, first_line_at: float, watched_from: float) -> float:
    """For how long a run had no line and no watcher, if that is sure to span a chance to rotate; or 0."""
    seconds = min(first_line_at, watched_from) - started_at
    return seconds if seconds >= _CHECKED_EVERY else 0


class RotationEstimate:
    """Measures the pace of the first lines. If that pace would have filled a file since the start, it had."""

    def __init__(self, started_at: float, opened_at: float) -> None:
        self._started_at, self._opened_at = started_at, opened_at
        self._size = 0
        self._decided = False

    def rotated(self, reader: LogReader, size: int) -> bool:
        """Call it after each chunk of a run's first read. True at most once."""
        self._size += size
        span = (reader.cursor.stamp - reader.first_stamp) / SECOND
        steady = span >= max(_SHORTEST_SAMPLE, _PAUSES_IN_A_SAMPLE * reader.longest_pause / SECOND)
        if self._decided or not steady:
            return False
        self._decided = True
        unseen = min(reader.first_stamp / SECOND, self._opened_at) - self._started_at
        return unseen >= _LATE and unseen * self._size / span >= _FILE
