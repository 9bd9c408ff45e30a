"""The exit code of a process that waits for a Job. The command and the Rundeck step share this.

Callers run the work again if the code says that it did not succeed. So once a wait has an outcome,
nothing changes the code: not a signal, not a closed terminal, and not a fault of our own.
"""

import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TextIO

import jobtrail
from jobtrail.model.pipe import PipedOutput
from jobtrail.process import streams
from jobtrail.process.delivery import Reader
from jobtrail.process.interrupts import interrupts
from jobtrail.process.startup import import_client_quickly

_OWN_FAULT = 70  # EX_SOFTWARE
_outcome: jobtrail.Outcome | None = None
_owns_the_process = False


def run_main(
    main: Callable[[], int],
    *,
    then_exit: bool = True,
    code_of: Callable[[jobtrail.Outcome], int] = lambda outcome: outcome.exit_code,
) -> int:
    """Run `main` as the whole of a process, and return the code to exit with.

    Without `then_exit`, the caller is a program that goes on, and it gets its signals and streams back.
    """
    global _owns_the_process  # noqa: PLW0603
    _owns_the_process = then_exit
    with ExitStack() as restore:
        if not then_exit:
            restore.callback(_restore, sys.stdout, sys.stderr, interrupts.handlers())
        return _exit_code(main, code_of)


def _exit_code(main: Callable[[], int], code_of: Callable[[jobtrail.Outcome], int]) -> int:
    global _outcome  # noqa: PLW0603
    _outcome = code = None
    try:
        try:
            _set_up()
            code = main()
        finally:
            interrupts.disarm()
    except KeyboardInterrupt:
        pass
    except SystemExit:  # argparse's, for --help or a wrong flag
        raise
    except BaseException:  # Python would exit with 1, which says that the Job failed
        code = None if interrupts.received else _OWN_FAULT  # `threading` itself can trip over an interrupt
        with suppress(Exception):
            traceback.print_exc()
    finally:
        interrupts.ignore()
        gc.freeze()  # collecting what the exit frees anyway would take longer than hearing the verdict did
    if _outcome and _outcome.status != "interrupted":
        return code_of(_outcome)
    if _outcome or code is None:  # the wait was interrupted, or the signal came before there was one
        return 128 + (interrupts.received or signal.SIGINT)
    return code


def wait_and_show(
    target: str | Sequence[str] | jobtrail.Submission | None,
    show: Callable[[jobtrail.Update], object],
    *,
    other_output_error: Callable[[], str | None] = lambda: None,
    tidy: Callable[[], bool] = lambda: True,
    **settings: Any,
) -> jobtrail.Outcome:
    """`jobtrail.wait`, inside `run_main`. No signal cuts short the showing of the outcome."""
    with interrupts.postponed():
        prepare_to_wait(settings)

    def on_update(update: jobtrail.Update) -> None:
        if isinstance(update, jobtrail.Outcome):
            show(note_outcome(update))
        else:
            with interrupts.postponed():  # or nobody would know how much of a write had arrived
                show(update)

    def output_error() -> str | None:
        return streams.stdout.error or other_output_error()

    # Where the Job stays whatever happens, lines that are left in the pipe are not the only copy.
    may_delete = isinstance(target, jobtrail.Submission) or settings.get("on_give_up") not in (None, "keep")
    return jobtrail.wait(
        target,
        on_update=on_update,
        output_error=piped_output(streams.stdout, output_error) if may_delete else output_error,
        tidy=lambda: not interrupts.hung_up and tidy(),
        **settings,
    )


def prepare_to_wait(settings: dict[str, Any]) -> None:
    if _owns_the_process:
        import_client_quickly()
    if timeout := timeout_of(settings):
        streams.watchdog.limit_stalls(streams.STALL_AFTER_TIMEOUT, starting_in=timeout)


def note_outcome(outcome: jobtrail.Outcome) -> jobtrail.Outcome:
    """From now on, it gives the exit code."""
    global _outcome  # noqa: PLW0603
    interrupts.disarm()
    _outcome = outcome
    return outcome


def piped_output(sink: streams.Sink, error: Callable[[], str | None] | None = None) -> PipedOutput:
    reader = Reader(sink)
    return PipedOutput(
        error or (lambda: sink.error), lambda: sink.written, reader.taken, reader.is_worth_waiting_for
    )


def timeout_of(settings: dict[str, Any]) -> float | None:
    return jobtrail.Options.parse({"timeout": settings.get("timeout")}).timeout


def _set_up() -> None:
    _fill_closed_streams()
    streams.stdout.forget_error()
    streams.stderr.forget_error()
    # argparse, logging, warnings and tracebacks write to these. Python's own raise when a write fails,
    # and change the exit code to 120 if they cannot be flushed at the end.
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(sink, "utf-8", "backslashreplace", write_through=True)
        for sink in (streams.stdout, streams.stderr)
    )
    streams.watchdog.start()
    interrupts.install(lambda: streams.watchdog.limit_stalls(streams.STALL_AFTER_SIGNAL))
    if _owns_the_process:
        sys.unraisablehook = interrupts.postpone_if_swallowed
    _shrink_tls_buffers()


def _restore(stdout: TextIO, stderr: TextIO, handlers: dict[int, Any]) -> None:
    for wrapper in (sys.stdout, sys.stderr):
        if isinstance(wrapper, io.TextIOWrapper) and isinstance(wrapper.buffer, streams.Sink):
            wrapper.detach()  # or collecting it would close the sink
    sys.stdout, sys.stderr = stdout, stderr
    streams.watchdog.stop()
    for number, handler in handlers.items():
        signal.signal(number, handler)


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
