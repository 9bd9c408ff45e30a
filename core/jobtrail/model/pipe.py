"""An output that holds lines for a reader who has yet to take them."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class PipedOutput:
    """An `output_error` that also knows how far its reader has got. None of these functions may block."""

    error: Callable[[], str | None]
    written: Callable[[], int]  # bytes so far
    taken: Callable[[], int]  # at least this many of those have been read
    is_worth_waiting_for: Callable[[], bool]  # not once the reader has gone, or has stalled for too long

    def __call__(self) -> str | None:
        return self.error()
