"""Small things that every kind of test needs."""

import fcntl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parent.parent

T = TypeVar("T")


def until(predicate: Callable[[], T | None], timeout: float = 60, what: str = "") -> T:
    """Poll until the predicate returns something truthy, and return that."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout}s for {what or predicate}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


@contextmanager
def locked(path: Path, waiting: str = "") -> Iterator[None]:
    """Hold a lock that other processes respect, and that ends with this one however it dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                print(waiting, file=sys.stderr, flush=True)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def until_idle(pid: int) -> None:
    """Wait until all the threads of a process sleep.

    A signal that comes while jobtrail is writing a line rightly leaves that line in doubt, and its Job kept.
    The reader sees the line before jobtrail knows that the write is over, so seeing it is not enough.
    """
    looks = []

    def has_slept_for_a_while() -> bool:
        states = (
            path.read_text().rpartition(") ")[2][0] for path in Path(f"/proc/{pid}/task").glob("*/stat")
        )
        try:
            looks.append(set(states) == {"S"})
        except OSError:  # a thread has just ended
            looks.append(False)
        return looks[-2:] == [True, True]

    until(has_slept_for_a_while, what=f"process {pid} to be idle")
