"""For a process that changes something in the cluster, and exits without following a Job."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any

import jobtrail
from jobtrail.model.checkpoint import progress_of
from jobtrail.model.state import Target
from jobtrail.process.exit_code import note_outcome, piped_output, prepare_to_wait
from jobtrail.process.interrupts import interrupts
from jobtrail.process.streams import Sink

Show = Callable[[jobtrail.Update], object]

_LOOK_EVERY = 0.05  # seconds


def detach_and_show(
    submission: jobtrail.Submission, show: Show, lines_go_to: Sink, **settings: Any
) -> list[Target] | jobtrail.Outcome:
    """What was submitted, or why it was not. Any lines are those of an earlier Job that had to make way."""
    prepare_to_wait(settings)
    from jobtrail.api.follow import detach

    checkpoint = jobtrail.Checkpoint()
    settings |= {"output_error": piped_output(lines_go_to), "tidy": lambda: not interrupts.hung_up}
    outcome = _show(partial(detach, submission, checkpoint, **settings), show)
    return outcome or [each.target for each in progress_of(checkpoint).export().each]


def rerun_and_show(name: str, run_id: str, show: Show, **settings: Any) -> jobtrail.Outcome | None:
    """As below, an outcome says why it was not done."""
    prepare_to_wait(settings)
    from jobtrail.api.follow import rerun

    return _show(partial(rerun, name, run_id, **settings), show)


def delete_and_show(name: str, show: Show, **settings: Any) -> jobtrail.Outcome | None:
    prepare_to_wait(settings)
    from jobtrail.api.follow import delete

    return _show(partial(delete, name, **settings), show)


def _show(begin: Callable[..., AsyncGenerator[jobtrail.Update, None]], show: Show) -> jobtrail.Outcome | None:
    """A signal cancels it, as a user would. It raises nothing, so no request or write is cut in half."""

    async def cancel_on_signal(cancel: asyncio.Event) -> None:
        while not interrupts.received:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_EVERY)
        cancel.set()

    async def to_the_end() -> jobtrail.Outcome | None:
        watching = asyncio.create_task(cancel_on_signal(cancel := asyncio.Event()))
        async with aclosing(begin(cancel=cancel)) as updates:
            async for update in updates:
                show(update)
        watching.cancel()
        return note_outcome(update) if isinstance(update, jobtrail.Outcome) else None

    interrupts.disarm()
    return asyncio.run(to_the_end())
