"""Turns SIGTERM, SIGINT and SIGHUP into one KeyboardInterrupt, at a moment when it does no damage.

Python runs a signal's handler on the main thread, between any two instructions. Only the first signal
raises, so that a second cannot cut short the clean-up that the first began.
"""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_ENDING = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGINT", "SIGHUP")]


class Interrupts:
    def __init__(self) -> None:
        self.received: int | None = None
        self.postponed_at: float | None = None  # when a signal came that has yet to be raised
        self._postponing = False
        self._disarmed = False

    @property
    def hung_up(self) -> bool:
        """A terminal has closed, or a connection has dropped. Nobody has asked for the work to stop."""
        return self.received is not None and signal.Signals(self.received).name == "SIGHUP"

    def handlers(self) -> dict[int, Any]:
        return {number: signal.getsignal(number) for number in _ENDING}

    def install(self, on_signal: Callable[[], None]) -> None:
        self.received, self.postponed_at, self._disarmed = None, None, False

        def handle(number: int, _frame: object) -> None:
            if self.received:
                return
            self.received = number
            on_signal()
            if self._disarmed:
                return
            if not self._postponing:
                raise KeyboardInterrupt
            self.postponed_at = time.monotonic()

        for number in _ENDING:
            under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                signal.signal(number, handle)

    def postpone_if_swallowed(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """A `sys.unraisablehook`. Python drops what is raised in a finalizer, and every import runs one."""
        if unraisable.exc_type is KeyboardInterrupt:
            self.postponed_at = time.monotonic()
        else:
            sys.__unraisablehook__(unraisable)

    @contextmanager
    def postponed(self) -> Iterator[None]:
        """A signal that comes inside this block is raised at its end."""
        self._postponing = True
        try:
            yield
        finally:
            self._postponing = False
            if self.postponed_at is not None:
                self.postponed_at = None
                raise KeyboardInterrupt

    def disarm(self) -> None:
        """From now on a signal is noted, and raises nothing."""
        self._disarmed = True

    def ignore(self) -> None:
        """As Python exits, it gives each handled signal its default action back, which is to kill."""
        for number in _ENDING:
            signal.signal(number, signal.SIG_IGN)


interrupts = Interrupts()
