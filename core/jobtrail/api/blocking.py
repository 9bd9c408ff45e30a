"""The library, for programs without an event loop, or inside one that they must not use.

The wait runs on a thread of its own, so that a caller who is slow or stalled delays no decision.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from jobtrail.api.background import Call, background_loop, run_in_background
from jobtrail.api.dry_run import check_once
from jobtrail.api.explain import explain_namespace, explain_once
from jobtrail.api.follow import follow
from jobtrail.api.request import Wanted
from jobtrail.lifecycle.gate import Tidy
from jobtrail.model.checkpoint import Checkpoint, dumped_through, progress_of
from jobtrail.model.dry_run import DryRun
from jobtrail.model.explanation import Explanation, Overview
from jobtrail.model.outcome import Outcome
from jobtrail.model.settings import RunSettings, Settings, WaitSettings
from jobtrail.model.submission import FilePath, Inputs, Submission
from jobtrail.model.updates import Notice, Update
from jobtrail.output.outbox import OutputError
from jobtrail.report import whereabouts

if TYPE_CHECKING:
    from typing_extensions import Unpack

log = logging.getLogger("jobtrail")


def wait(
    target: Wanted = None,
    *,
    on_update: Callable[[Update], object] | None = None,
    checkpoint: Checkpoint | None = None,
    tidy: Tidy = True,
    output_error: OutputError | None = None,
    **settings: Unpack[Settings],
) -> Outcome:
    """Block until the workload has an outcome, and return it. The other arguments are those of `follow`.

    KeyboardInterrupt applies `on_give_up`, passes the outcome to `on_update`, and is raised again.

    :param target: `NAME` or `KIND/NAME` to wait for, a list of those, or a Submission to run. Leave it out
        where `selector` says which workloads are meant.
    :param on_update: gets every update, the outcome included, on the calling thread.
    """
    tell, checkpoint = on_update or (lambda _: None), checkpoint or Checkpoint()
    with updates(target, checkpoint=checkpoint, tidy=tidy, output_error=output_error, **settings) as stream:
        told = None
        try:
            for update in stream:
                with _naming_the_workload(stream, checkpoint):
                    tell(update)
                told = update
        except KeyboardInterrupt:
            if not isinstance(told, Outcome):  # it may have come, and not yet reached `on_update`
                tell(stream.cancel(tell))
            raise
        assert stream.outcome
        return stream.outcome


def run(
    job: object = None,
    *,
    image: str | None = None,
    from_: str | None = None,
    command: Sequence[str] | str = (),
    script: FilePath | bytes | None = None,
    inputs: Inputs = (),
    cpu: float | str | None = None,
    memory: int | str | None = None,
    service_account: str | None = None,
    run_id: str | None = None,
    on_update: Callable[[Update], object] | None = None,
    checkpoint: Checkpoint | None = None,
    tidy: Tidy = True,
    output_error: OutputError | None = None,
    **settings: Unpack[RunSettings],
) -> Outcome:
    """Submit a manifest, an image or a CronJob's Job, and `wait` for it.

    :param job: YAML or JSON text, a file's or a folder's path, a dict, a `V1Job`, or a list of these.
    :param image: in place of `job`, an image to run once.
    :param from_: in place of `job`, `cronjob/NAME` to run that CronJob now, or `job/NAME` to run a copy.
    :param command: replaces the main container's command and arguments.
    :param script: text or a file's path, to run by its `#!` line or with `sh`. `command` is its arguments.
    :param inputs: files for `$JOBTRAIL_INPUTS`: their paths, or a dict from names to paths or bytes.
    :param cpu: the main container's request and limit, such as `2` or `500m`.
    :param memory: the main container's request and limit, such as `2Gi`.
    :param service_account: the one that its pod runs as.
    :param run_id: names the work, so that a second call reattaches, or gives the success of the first.
    """
    return wait(
        _submission(
            job,
            run_id,
            image=image,
            from_=from_,
            command=command,
            script=script,
            inputs=inputs,
            cpu=cpu,
            memory=memory,
            service_account=service_account,
        ),
        on_update=on_update,
        checkpoint=checkpoint,
        tidy=tidy,
        output_error=output_error,
        **settings,
    )


def dry_run(
    job: object = None,
    *,
    image: str | None = None,
    from_: str | None = None,
    command: Sequence[str] | str = (),
    script: FilePath | bytes | None = None,
    inputs: Inputs = (),
    cpu: float | str | None = None,
    memory: int | str | None = None,
    service_account: str | None = None,
    run_id: str | None = None,
    **settings: Unpack[RunSettings],
) -> DryRun:
    """Have the server check what `run` would send, and change nothing.

    Raises SettingsError for whatever would be refused, and WorkloadError if the cluster cannot be asked.
    """
    submission = _submission(
        job,
        run_id,
        image=image,
        from_=from_,
        command=command,
        script=script,
        inputs=inputs,
        cpu=cpu,
        memory=memory,
        service_account=service_account,
    )
    return run_in_background(partial(check_once, submission, settings))


@overload
def explain(target: str, **settings: Unpack[WaitSettings]) -> Explanation: ...
@overload
def explain(target: None = None, **settings: Unpack[WaitSettings]) -> Overview: ...
def explain(target: str | None = None, **settings: Unpack[WaitSettings]) -> Explanation | Overview:
    """Look once, and say what state the workload is in and why.

    :param target: `NAME` or `KIND/NAME`. Without it, the namespace's workloads that need attention.
    """
    if target is None:
        return run_in_background(partial(explain_namespace, settings))
    return run_in_background(partial(explain_once, target, settings))


def _submission(job: object, run_id: str | None, **source: Any) -> Submission:
    return Submission(job, **source) if run_id is None else Submission(job, str(run_id), **source)


class Updates(Iterator[Update]):
    """The updates of one wait. The last is its Outcome, which then stays in `outcome`."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, stream: AsyncGenerator[Update, None], cancel: asyncio.Event
    ) -> None:
        self.outcome: Outcome | None = None
        self._loop, self._stream, self._cancel = loop, stream, cancel
        self._next: Call[Update] | None = None  # outlives an interrupted `next`

    def __next__(self) -> Update:
        if self.outcome:
            raise StopIteration
        # KeyboardInterrupt can come between any two of these steps, and `cancel` then calls this again.
        self._next = self._next or Call(self._loop, self._stream.__anext__)
        update = self._next.result()
        self.outcome = update if isinstance(update, Outcome) else None
        self._next = None
        return update

    def cancel(self, on_notice: Callable[[Notice], object] | None = None) -> Outcome:
        """Call the wait off, as the user would. Lines that were still on their way are dropped."""
        self._loop.call_soon_threadsafe(self._cancel.set)
        while not self.outcome:
            if isinstance(update := next(self), Notice) and on_notice:
                on_notice(update)
        return self.outcome


@contextmanager
def updates(
    target: Wanted = None,
    *,
    checkpoint: Checkpoint | None = None,
    tidy: Tidy = True,
    output_error: OutputError | None = None,
    **settings: Unpack[Settings],
) -> Iterator[Updates]:
    """`follow` as an iterator. Leaving the `with` block ends the wait, and leaves the workload alone."""
    checkpoint, cancel = checkpoint or Checkpoint(), asyncio.Event()
    stream = follow(
        target, checkpoint=checkpoint, cancel=cancel, tidy=tidy, output_error=output_error, **settings
    )
    with background_loop() as loop, dumped_through(checkpoint, partial(_call_on, loop)):
        yield Updates(loop, stream, cancel)


@contextmanager
def _naming_the_workload(stream: Updates, checkpoint: Checkpoint) -> Iterator[None]:
    """If `on_update` raises, the wait ends with no outcome to say what is left in the cluster."""
    try:
        yield
    except Exception:
        for each in () if stream.outcome else progress_of(copy(checkpoint)).export().each:
            if text := whereabouts.if_unknown(each.target):
                log.warning("%s", text)
        raise


def _call_on(loop: asyncio.AbstractEventLoop, function: Callable[[], Any]) -> Any:
    async def call() -> Any:
        return function()

    return Call(loop, call).result()
