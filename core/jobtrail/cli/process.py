"""Being a well-behaved process: signals, and pipes that close or stall. The Rundeck step shares this."""

import gc
import os
import select
import signal
import threading
import traceback
from collections.abc import Callable

_STALLED = 0.3  # seconds that a full pipe may hold up a process that has been told to end
_OWN_FAULT = 70  # EX_SOFTWARE
_interrupted = threading.Event()


class Sink:
    """An unbuffered pipe or terminal. Once its reader has gone, what is written to it is dropped."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self.closed = False

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest and not self.closed:
            try:
                rest = rest[self._write_some(rest) :]
            except BlockingIOError:  # a parent such as Node has made the pipe non-blocking
                select.select([], [self._fd], [])
            except OSError as error:
                self.closed = True
                if self._fd != 2 and not isinstance(error, BrokenPipeError):
                    Sink(2).write(f"jobtrail: the rest of the output is lost: {error.strerror}\n".encode())

    def _write_some(self, data: memoryview) -> int:
        if not _interrupted.is_set():
            return os.write(self._fd, data)
        if not select.select([], [self._fd], [], _STALLED)[1]:
            raise BrokenPipeError
        return os.write(self._fd, data[: select.PIPE_BUF])


def run_main(main: Callable[[], int]) -> int:
    """Run `main` with SIGTERM and SIGINT as one KeyboardInterrupt, and return 128 + the signal after it."""
    received: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # a second signal must not cut short the clean-up that the first began
            _interrupted.set()
            raise KeyboardInterrupt

    _fill_closed_streams()
    try:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, interrupt)
        _shrink_tls_buffers()
        return main()
    except KeyboardInterrupt:
        return 128 + (received[0] if received else signal.SIGINT)
    except Exception:  # Python would exit with 1, which says that the Job failed
        traceback.print_exc()
        return _OWN_FAULT
    finally:
        gc.freeze()  # collecting what the exit frees anyway would take longer than hearing the verdict did


def _shrink_tls_buffers() -> None:
    """asyncio keeps 256 KiB for each connection, and allocates as much to read each record of 16 KiB at most.

    The setting is the whole process's, so the library leaves it alone.
    """
    from asyncio.sslproto import SSLProtocol

    SSLProtocol.max_size = 2**15


def _fill_closed_streams() -> None:
    """A standard stream that was closed would have its number taken by a socket."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
