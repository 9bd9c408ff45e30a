"""How fast triggers may write to their task logs.

In Airflow 3 a record is a blocking write to a socket that all triggers share, and that the supervisor
reads 4 KiB at a time, between database queries. Once it is full, every trigger in the process stalls.
"""

import asyncio
import json
import time
from collections.abc import Callable
from weakref import WeakKeyDictionary

_BYTES_PER_SECOND = 64 * 1024
_BURST_SECONDS = 0.5
_RECORD_BYTES = 400  # the fields that Airflow adds


class Pace:
    """A token bucket, at which writers take turns record by record."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._paid_until = 0.0

    async def write(self, write_record: Callable[[], str]) -> None:
        async with self._turn:
            await asyncio.sleep(self._paid_until - time.monotonic() - _BURST_SECONDS)
            size = len(json.dumps(write_record())) + _RECORD_BYTES
            self._paid_until = max(self._paid_until, time.monotonic()) + size / _BYTES_PER_SECOND


_paces: WeakKeyDictionary[asyncio.AbstractEventLoop, Pace] = WeakKeyDictionary()


def shared_pace() -> Pace:
    return _paces.setdefault(asyncio.get_running_loop(), Pace())
