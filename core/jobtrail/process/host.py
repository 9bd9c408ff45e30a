"""A wait in a process that a host has started, and that the host may stop, or leave behind as it exits."""

import asyncio
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import jobtrail
from jobtrail.model.durations import format_duration
from jobtrail.process.exit_code import wait_and_show
from jobtrail.process.interrupts import interrupts

_LOOK_EVERY = 0.5  # seconds


class HostProcess:
    """The nearest ancestor of this process that lacks a variable which the host gave it.

    That is usually the parent. But a wrapper script may stand in between, and it is killed with the step.
    Without Linux's /proc, it is always taken to be the parent.
    """

    def __init__(self, name: str, variable: str) -> None:
        self.name = name
        self._pid = os.getppid()
        self._is_parent = True
        mark = os.fsencode(f"{variable}={os.environ.get(variable)}")
        with suppress(OSError):
            while mark in Path(f"/proc/{self._pid}/environ").read_bytes().split(b"\0"):
                self._pid, self._is_parent = int(self._status()[1]), False

    def has_gone(self) -> bool:
        if self._is_parent:
            return os.getppid() != self._pid
        with suppress(FileNotFoundError, ProcessLookupError):
            return self._status()[0] == b"Z"  # it has exited, and its own parent has yet to notice
        return True

    def interrupt_once_gone(self) -> None:
        """From now on, the host's exit counts as a signal."""

        def watch() -> None:
            while not self.has_gone():
                time.sleep(_LOOK_EVERY)
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

        threading.Thread(target=watch, name="jobtrail-host", daemon=True).start()

    def _status(self) -> list[bytes]:
        """Its state and its parent's id come first, after a name that may hold anything."""
        return Path(f"/proc/{self._pid}/stat").read_bytes().rpartition(b")")[2].split()


def wait_under_host(
    target: Sequence[str] | jobtrail.Submission,
    show: Callable[[jobtrail.Update], object],
    *,
    host: HostProcess,
    kill_delay: float,
    checkpoint: jobtrail.Checkpoint,
    **settings: Any,
) -> jobtrail.Outcome:
    """`wait_and_show`, but a signal changes nothing in the cluster unless the host outlives it by a delay."""
    outcome, is_held_back = None, False

    def tidy() -> bool:
        nonlocal is_held_back
        is_held_back = is_held_back or host.has_gone() or bool(interrupts.received and kill_delay)
        return not is_held_back

    def on_update(update: jobtrail.Update) -> None:
        nonlocal outcome
        outcome = update if isinstance(update, jobtrail.Outcome) else outcome
        show(update)

    try:
        return wait_and_show(target, on_update, checkpoint=checkpoint, tidy=tidy, **settings)
    finally:
        if outcome and is_held_back:
            _clean_up_later(checkpoint, outcome, show, host, kill_delay, settings)


def _clean_up_later(
    checkpoint: jobtrail.Checkpoint,
    outcome: jobtrail.Outcome,
    show: Callable[[jobtrail.Update], object],
    host: HostProcess,
    delay: float,
    settings: dict[str, Any],
) -> None:
    from jobtrail.api.delayed import clean_up_if_host_stays  # it imports the client

    if not host.has_gone():
        option = "on_finish" if outcome.workload_finished else "on_give_up"
        text = f"`{option}` is applied in {format_duration(delay)}, unless {host.name} shuts down before that"
        show(jobtrail.Notice("clean-up-delayed", text))
    if cleaned := asyncio.run(clean_up_if_host_stays(checkpoint, outcome, host.has_gone, delay, settings)):
        show(cleaned)
    else:
        show(jobtrail.Notice("host-gone", f"{host.name} has gone, so the cluster is left as it is"))
