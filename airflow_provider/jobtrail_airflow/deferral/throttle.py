"""How fast triggers may write to their task logs and save their progress, and when Airflow has read a record.

No rate is fixed. Triggers write while little lies unread, and so go as fast as this triggerer reads.

In Airflow 3 a record is a blocking write to a socket that all triggers share, and that the supervisor reads
4 KiB at a time, between database queries. Once it is full, every trigger in the process stalls. What it still
holds when a trigger ends never reaches that task's log. In Airflow 2 a record goes into a queue with no
bound, which a thread empties.
"""

import asyncio
import fcntl
import json
import logging
import math
import sys
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from weakref import WeakKeyDictionary

from jobtrail_airflow.airflow_versions import AIRFLOW_3
from jobtrail_airflow.private_names import Unsupported, log_file

LARGEST_RECORD = 48 * 1024
# Everybody's next record waits behind this much. The socket holds 208 KiB, so others' writes do not block.
_MOST_UNREAD = 48 * 1024
_RECORD_BYTES = 400  # the fields that Airflow adds
_TASK_FIELDS = ("ti_id", "dag_id", "task_id", "run_id", "try_number", "map_index")
_POLL_SECONDS = 0.01

# The supervisor reads no log while it serves a save, so saves get only a part of its time.
_SHARE_FOR_SAVES = 0.1
_LONGEST_GAP_BETWEEN_SAVES = 0.25  # seconds


def record_size(text: str) -> int:
    """The bytes that a record takes in the socket, at least.

    It must never be more than the kernel counts, or `wait_until_read` could take an unread record for read.
    """
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace")) + _RECORD_BYTES


@contextmanager
def without_task_fields() -> Iterator[None]:
    """Leave out of records the fields that the log's path repeats. They are longer than most lines."""
    if not AIRFLOW_3:
        yield
        return
    from structlog import contextvars  # comes with Airflow 3

    fields = {name: value for name, value in contextvars.get_contextvars().items() if name in _TASK_FIELDS}
    contextvars.unbind_contextvars(*fields)
    try:
        yield
    finally:
        contextvars.bind_contextvars(**fields)


def check_log_is_measurable() -> None:
    """Raise Unsupported if there is no telling how full the socket is: a Job's lines could then stall it."""
    if AIRFLOW_3:
        log_file()


class LogThrottle:
    """Shares out the triggerer's log among a process's triggers. Deadlines are monotonic times.

    Writers take turns record by record. Those with a backlog queue among themselves first, so however many
    they are, a quiet task has only one of them in front of it.
    """

    def __init__(self) -> None:
        self.position = 0  # how much has been written, as `_unread` counts it
        self._turn, self._turn_of_the_loud = asyncio.Lock(), asyncio.Lock()

    async def write(
        self, write_record: Callable[[], str], deadline: float = math.inf, *, loud: bool = False
    ) -> None:
        """Call `write_record`, which returns the text it wrote, unless there is no room by the deadline."""
        async with self._turn_of_the_loud if loud else nullcontext(), self._turn:
            await asyncio.sleep(0)  # or a log that always has room would keep other triggers from running
            if await _until(lambda: _unread() <= _MOST_UNREAD, deadline):
                text = write_record()
                self.position += record_size(text) if AIRFLOW_3 else _RECORD_BYTES * (text.count("\n") + 1)

    async def wait_until_read(self, position: int, deadline: float = math.inf) -> bool:
        """Wait until Airflow has read all that was written up to a position. False if the deadline passes.

        Records are read in order, so it is enough that no more is unread than was written since then.
        """
        return await _until(lambda: _unread() <= self.position - position, deadline)


class SaveThrottle:
    """Spaces out the routine saves of a process's triggers, by how long saves have lately taken."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._last_turn_at = self._usual_seconds = 0.0

    async def wait_for_turn(self) -> None:
        async with self._turn:
            gap = min(self._usual_seconds / _SHARE_FOR_SAVES, _LONGEST_GAP_BETWEEN_SAVES)
            await asyncio.sleep(self._last_turn_at + gap - time.monotonic())
            self._last_turn_at = time.monotonic()

    @contextmanager
    def timing(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._usual_seconds += (time.monotonic() - began - self._usual_seconds) / 4


async def _until(condition: Callable[[], bool], deadline: float) -> bool:
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL_SECONDS)
    return True


def _unread() -> int:
    """In bytes: by Linux's count for the socket, and at a flat size for each record in Airflow 2's queue.

    It is 0 where there is neither, as under `dag.test()`.
    """
    if not AIRFLOW_3:
        queues = (handler.queue for handler in logging.root.handlers if hasattr(handler, "queue"))
        return _RECORD_BYTES * sum(queue.qsize() for queue in queues)
    with suppress(Unsupported, OSError):  # if unsupported, a trigger writes only one notice
        return int.from_bytes(fcntl.ioctl(log_file(), termios.TIOCOUTQ, bytes(4)), sys.byteorder)
    return 0


_throttles: WeakKeyDictionary[asyncio.AbstractEventLoop, tuple[LogThrottle, SaveThrottle]] = (
    WeakKeyDictionary()
)


def shared_throttles() -> tuple[LogThrottle, SaveThrottle]:
    """Those of all the triggers that run on this event loop."""
    return _throttles.setdefault(asyncio.get_running_loop(), (LogThrottle(), SaveThrottle()))
