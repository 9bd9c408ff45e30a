"""What the kernel knows of a pipe or socket that we write to. Only Linux tells the writing end."""

import os
import select
import stat
import sys
from contextlib import suppress

if sys.platform == "linux":
    import fcntl
    import termios


def is_pipe(fd: int) -> bool:
    """Or a socket, which is what Node and systemd give a child."""
    return _request_for(fd) is not None


def unread(fd: int) -> int:
    """At least the number of bytes that wait for the reader, and 0 only if there are none."""
    if (request := _request_for(fd)) is None:
        return 0
    with suppress(OSError):  # not every family of sockets can say
        size = int.from_bytes(fcntl.ioctl(fd, request, bytes(4)), sys.byteorder)
        # A socket that is closed with bytes unread throws them away, and leaves us an error.
        return sys.maxsize if request == termios.TIOCOUTQ and _events(fd) & select.POLLERR else size
    return 0


def has_no_reader(fd: int) -> bool:
    return bool(_events(fd) & (select.POLLERR | select.POLLHUP))


def _events(fd: int) -> int:
    poll = select.poll()
    poll.register(fd, 0)
    return sum(events for _, events in poll.poll(0))


def _request_for(fd: int) -> int | None:
    if sys.platform != "linux":
        return None
    kind = stat.S_IFMT(os.fstat(fd).st_mode)
    return {stat.S_IFIFO: termios.FIONREAD, stat.S_IFSOCK: termios.TIOCOUTQ}.get(kind)
