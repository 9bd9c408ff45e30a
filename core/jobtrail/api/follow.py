"""The library, for asyncio."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Any

from jobtrail.aio import first, stop
from jobtrail.api.request import Wanted, read_requests
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS
from jobtrail.lifecycle.driver import Driver
from jobtrail.lifecycle.gate import Tidy
from jobtrail.lifecycle.group_progress import GroupProgress
from jobtrail.lifecycle.request import Requests
from jobtrail.model.checkpoint import Checkpoint, progress_of, secrets_of, tracking
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import JOB
from jobtrail.model.outcome import Outcome
from jobtrail.model.settings import Settings
from jobtrail.model.submission import Submission
from jobtrail.model.updates import Status, Update
from jobtrail.output.masking import Mask
from jobtrail.output.outbox import OutputError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from jobtrail.lifecycle.errands import Errand

_NEVER_BEGUN = Outcome(
    status="interrupted",
    kind="",
    name="",
    namespace="",
    summary="interrupted before the cluster was contacted",
)


def follow(
    target: Wanted = None,
    *,
    checkpoint: Checkpoint | None = None,
    cancel: asyncio.Event | None = None,
    tidy: Tidy = True,
    output_error: OutputError | None = None,
    **settings: Unpack[Settings],
) -> AsyncGenerator[Update, None]:
    """Yield what happens to a workload. The last update is its Outcome.

    Closing or cancelling the stream leaves the workload alone. A wrong setting raises SettingsError, and
    whatever the cluster does ends in the Outcome.

    :param target: `NAME` or `KIND/NAME` to wait for, a list of those, or a Submission to run. Leave it out
        where `selector` says which workloads are meant.
    :param checkpoint: kept level with the updates. One that was loaded goes on where it stopped.
    :param cancel: setting it calls the wait off, as a user would. `on_give_up` is applied, and the outcome
        is `interrupted`, unless the verdict is known by then.
    :param tidy: False leaves the workload alone: it is neither healed nor cleaned up. A function is asked
        just before the workload would be changed, on the wait's own thread.
    :param output_error: returns why lines no longer reach their destination, or None while they do. A
        finished Job is then kept, since it has the only copy. It is called on the wait's own thread, so it
        should only read a variable.
    :param settings: the cluster and the options; see docs/options.md.
    """
    checkpoint = Checkpoint() if checkpoint is None else checkpoint
    return _updates(Driver.follow, target, checkpoint, settings, cancel, output_error, tidy)


def start(
    target: Wanted,
    checkpoint: Checkpoint,
    *,
    cancel: asyncio.Event | None = None,
    output_error: OutputError | None = None,
    **settings: Unpack[Settings],
) -> AsyncGenerator[Update, None]:
    """The first part of `follow`: submit or find the workload, and write it into the checkpoint.

    The last update is a Status, whose state is `finishing` if the workload has ended already and otherwise
    `pending`. If it could not be started, the last update is an Outcome instead.
    """
    return _updates(Driver.start, target, checkpoint, settings, cancel, output_error)


def observe(
    checkpoint: Checkpoint,
    *,
    gives_up: bool = False,
    cancel: asyncio.Event | None = None,
    output_error: OutputError | None = None,
    **settings: Unpack[Settings],
) -> AsyncGenerator[Update, None]:
    """The second part of `follow`: yield updates up to the Outcome. It heals, but cleans nothing up.

    :param gives_up: also apply `on_give_up` as soon as a workload is stuck or timed out, so that it does not
        run on until `clean_up`. The checkpoint then holds that ending, for any later call.
    """
    return _resumed(partial(Driver.observe, gives_up=gives_up), checkpoint, settings, cancel, output_error)


async def clean_up(
    checkpoint: Checkpoint,
    outcome: Outcome,
    *,
    on_update: Callable[[Update], object] | None = None,
    **settings: Unpack[Settings],
) -> Outcome:
    """The third part of `follow`: apply `on_finish` or `on_give_up` for the outcome that `observe` gave.

    Returns that outcome, with its `fate` and `details` up to date. A workload may turn out to have finished
    just as it was given up on. Its verdict is then returned. One that another process has healed meanwhile
    is treated alike, and its successor is not stopped.

    :param on_update: gets the rest of such a workload's updates, and its outcome before the clean-up.
        Without it, that workload is kept with its log unread.
    """
    settled: list[Outcome] = []
    while True:
        part = partial(Driver.clean_up, observed=outcome, settled=settled)
        cleaned = await _last(_resumed(part, checkpoint, settings))
        pairs = list(zip(outcome.workloads or [outcome], cleaned.workloads or [cleaned], strict=True))
        settled = [after for before, after in pairs if not _goes_on(before, after)]
        if not on_update or len(settled) == len(pairs):
            return cleaned
        outcome = await _last(
            _resumed(partial(Driver.observe, settled=settled), checkpoint, settings), on_update
        )


def _goes_on(observed: Outcome, cleaned: Outcome) -> bool:
    """It has finished since it was given up on, or another process has healed it since it failed."""
    return cleaned.uid != observed.uid if observed.has_verdict else cleaned.has_verdict


async def give_up(
    checkpoint: Checkpoint, *, output_error: OutputError | None = None, **settings: Unpack[Settings]
) -> Outcome:
    """Apply `on_give_up` to the workload that a checkpoint follows, as if the user had cancelled."""
    if not checkpoint.name:
        return _NEVER_BEGUN
    cancel = asyncio.Event()
    cancel.set()
    return await _last(_resumed(Driver.follow, checkpoint, settings, cancel, output_error))


# For hosts. Each of these ends with a Status if it was done, and otherwise with an Outcome.


def detach(
    submission: Submission,
    checkpoint: Checkpoint,
    *,
    cancel: asyncio.Event | None = None,
    output_error: OutputError | None = None,
    tidy: Tidy = True,
    **settings: Any,
) -> AsyncGenerator[Update, None]:
    """Submit, and leave it to any later wait. Whatever would need a run that stays is refused."""
    return _updates(Driver.detach, submission, checkpoint, settings, cancel, output_error, tidy)


def rerun(
    name: str, run_id: str, *, force: bool, cancel: asyncio.Event | None = None, **settings: Any
) -> AsyncGenerator[Update, None]:
    """Put a new Job of the same name and spec in a Job's place."""
    from jobtrail.lifecycle import errands, rerun_plan

    return _errand(partial(errands.rerun, rerun_plan.Rerun(run_id, force)), name, settings, cancel)


def delete(
    name: str, *, cancel: asyncio.Event | None = None, **settings: Any
) -> AsyncGenerator[Update, None]:
    """Delete a Job, and wait until its pods have gone."""
    from jobtrail.lifecycle import errands

    return _errand(errands.delete, name, settings, cancel)


def _errand(
    errand: Errand, name: str, settings: Mapping[str, Any], cancel: asyncio.Event | None
) -> AsyncGenerator[Update, None]:
    kind, name = BUILT_IN_KINDS.split_target(name, None)
    if kind is not JOB:
        raise SettingsError(f"must be a Job's, and not a {kind.name}'s", "name")
    return _updates(partial(Driver.do, errand=errand), name, Checkpoint(), settings, cancel)


def _resumed(
    part: Callable[[Driver], Awaitable[Outcome | Status]],
    checkpoint: Checkpoint,
    settings: Mapping[str, Any],
    cancel: asyncio.Event | None = None,
    output_error: OutputError | None = None,
) -> AsyncGenerator[Update, None]:
    """For the workloads that the checkpoint names, however they were chosen at first."""
    targets = [each.target for each in progress_of(checkpoint).export().each]
    names = [each.ref if each.kind and each.name else each.name for each in targets]
    return _updates(part, names, checkpoint, {**settings, "selector": None}, cancel, output_error)


async def _updates(
    part: Callable[[Driver], Awaitable[Outcome | Status]],
    target: Wanted,
    checkpoint: Checkpoint,
    settings: Mapping[str, Any],
    cancel: asyncio.Event | None = None,
    output_error: OutputError | None = None,
    tidy: Tidy = True,
) -> AsyncGenerator[Update, None]:
    """Run a part of a wait as a task of its own, so that it goes on deciding while the reader is busy."""
    if not (begun := await _begin(target, checkpoint, settings, cancel, output_error)):
        yield _NEVER_BEGUN
        return
    requests, progress = begun
    with tracking(checkpoint, progress):
        task = asyncio.ensure_future(part(Driver(requests, progress, cancel, tidy)))
        task.add_done_callback(lambda _: progress.close())
        try:
            while update := await progress.take():
                yield progress.mask(update)
        finally:
            await stop([task])
    yield progress.mask(task.result())


async def _begin(
    target: Wanted,
    checkpoint: Checkpoint,
    settings: Mapping[str, Any],
    cancel: asyncio.Event | None,
    output_error: OutputError | None,
) -> tuple[Requests, GroupProgress] | None:
    saved = progress_of(checkpoint).export()
    reading = read_requests(target, [each.target for each in saved.each], settings)
    # A file may be a pipe that never delivers. With no workload yet, a cancel need not wait for it.
    requests = await (first(reading, _when_set(cancel)) if cancel and not checkpoint.name else reading)
    if not requests:
        return None
    secrets = secrets_of(checkpoint)
    secrets.update(target.secret_env.values() if isinstance(target, Submission) else ())
    return requests, GroupProgress(saved, requests.each, cancel, output_error, Mask(secrets))


async def _when_set(event: asyncio.Event) -> Requests | None:
    await event.wait()
    return None


async def _last(
    updates: AsyncGenerator[Update, None], on_update: Callable[[Update], object] = lambda _: None
) -> Outcome:
    async with aclosing(updates):
        async for update in updates:
            on_update(update)
    assert isinstance(update, Outcome)
    return update
