"""The waits of one call: one for each workload, side by side, with one outcome at the end.

Each workload has a whole wait of its own, with its own limits, diagnosis and giving up. So one that fails
does not stop the others. Only the clean-up after a success is held back until all have ended, because a retry
of the step would run a workload again if it had been deleted.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from jobtrail.aio import first, stop, time_out_after
from jobtrail.api.request import Requests
from jobtrail.kube.session import NamespaceSession, join_session, leave_sessions
from jobtrail.lifecycle.group_progress import GroupProgress
from jobtrail.lifecycle.wait import Tidy, Wait, is_set
from jobtrail.model.errors import SettingsError
from jobtrail.model.outcome import Outcome
from jobtrail.model.updates import Notice, Status
from jobtrail.report import several, whereabouts
from jobtrail.submit.preparation import Planned, Preparation

T = TypeVar("T", bound=Outcome | Status)

# In seconds:
_AFTER_CANCEL = 0.5


async def run_group(
    part: Callable[["Group"], Awaitable[Outcome | Status]],
    requests: Requests,
    progress: GroupProgress,
    cancel: asyncio.Event | None,
) -> Outcome | Status:
    sessions: list[NamespaceSession] = []
    try:
        group = _group(requests, progress, cancel, sessions)
        if requests.each[0].target.selector:
            if isinstance(names := await group.waits[0].select(), Outcome):
                return names
            progress.begin_with(requests := requests.for_matches(names))
            group = _group(requests, progress, cancel, sessions)
        return await part(group)
    finally:
        await leave_sessions(sessions)


def preparation_for(requests: Requests) -> Preparation:
    planned = [Planned(each.plan, each.target.namespace) for each in requests.each if each.plan]
    return Preparation(
        planned, requests.companions, requests.namespace, only_there=requests.namespace_was_given
    )


def _group(
    requests: Requests, progress: GroupProgress, cancel: asyncio.Event | None, joined: list[NamespaceSession]
) -> "Group":
    """Adds the sessions that its waits join to `joined`."""
    preparation, waits = preparation_for(requests) if requests.each[0].plan else None, []
    for request, own in zip(requests.each, progress.waits, strict=True):
        joined.append(join_session(request.connection, request.profile, request.target.namespace))
        waits.append(
            Wait(request, joined[-1], own, cancel, preparation, keeps_a_success=len(requests.each) > 1)
        )
    return Group(waits, progress, preparation, cancel)


class Group:
    def __init__(
        self,
        waits: Sequence[Wait],
        progress: GroupProgress,
        preparation: Preparation | None,
        cancel: asyncio.Event | None,
    ) -> None:
        self.waits = waits
        self._progress, self._preparation, self._cancel = progress, preparation, cancel
        self._is_one = len(waits) == 1

    async def start(self) -> Status | Outcome:
        """If one workload cannot be started, the others are followed to their end, as nobody else would."""
        async with self:
            if self._is_one:
                return await self.waits[0].start()
            started = await self._together([wait.start for wait in self.waits])
            if all(isinstance(each, Status) for each in started):
                return Status("finishing" if set(started) == {Status("finishing")} else "pending")
            return await self._run_several(started, clean_up=True)

    async def run(self, *, clean_up: Tidy) -> Outcome:
        async with self:
            if self._is_one:
                return await self.waits[0].run(clean_up=clean_up)
            return await self._run_several([None] * len(self.waits), clean_up=clean_up)

    async def clean_up(self, outcome: Outcome) -> Outcome:
        if self._is_one:
            return await self.waits[0].clean_up(outcome)
        return await self._clean_up_several(outcome.workloads, only_successes=False)

    async def _run_several(self, known: Sequence[Outcome | Status | None], *, clean_up: Tidy) -> Outcome:
        async def run(wait: Wait, known: Outcome | Status | None) -> Outcome:
            if isinstance(known, Outcome):
                return known
            outcome = await wait.run(clean_up=clean_up)
            self._progress.report_end(self.waits.index(wait), outcome)
            return outcome

        outcomes = await self._together([partial(run, *each) for each in zip(self.waits, known, strict=True)])
        if not clean_up:
            return several.combined(outcomes)
        return await self._clean_up_several(outcomes, only_successes=True, tidy=clean_up)

    async def _clean_up_several(
        self, outcomes: Sequence[Outcome], *, only_successes: bool, tidy: Tidy = True
    ) -> Outcome:
        on_finish, all_succeeded = (
            self._progress.waits[0].options.on_finish,
            all(each.succeeded for each in outcomes),
        )

        async def clean_up(wait: Wait, outcome: Outcome) -> Outcome:
            if outcome.succeeded and not (all_succeeded or on_finish == "delete" or outcome.unread):
                return several.kept_for_a_retry(outcome, wait.target)
            if only_successes and not outcome.succeeded:
                return outcome
            if wait.target.submitted and not outcome.unread and not is_set(tidy):
                return outcome
            with suppress(TimeoutError):
                return await first(wait.clean_up(outcome), time_out_after(self._cancel, _AFTER_CANCEL))
            return several.with_unknown_fate(outcome, wait.target)

        each_with_its_own = zip(self.waits, outcomes, strict=True)
        return several.combined(
            await self._together([partial(clean_up, *each) for each in each_with_its_own])
        )

    async def _together(self, parts: Sequence[Callable[[], Awaitable[T]]]) -> list[T | Outcome]:
        """One part for each wait. A workload that is refused must not leave the others without a follower."""
        errors = []

        async def run(wait: Wait, part: Callable[[], Awaitable[T]]) -> T | Outcome:
            try:
                return await part()
            except SettingsError as error:
                errors.append(error)
                return several.refused(wait.target, error)

        tasks = [asyncio.create_task(run(*each)) for each in zip(self.waits, parts, strict=True)]
        try:
            results = await asyncio.gather(*tasks)
        except Exception:
            for wait, own, task in zip(self.waits, self._progress.waits, tasks, strict=True):
                if not task.done() and (text := whereabouts.if_unknown(wait.target)):
                    own.outbox.notice(Notice("left-behind", text, "warning"))
            raise
        finally:
            await stop(tasks)
        if len(errors) == len(parts):
            raise errors[0]
        return results

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        """See to the objects that last for the run, unless the task is cancelled, which touches nothing."""
        if error is None or isinstance(error, Exception):
            await self._conclude()

    async def _conclude(self) -> None:
        if not self._preparation:
            return
        workloads = [(wait.api, wait.target, wait.workload) for wait in self.waits]
        with self.waits[0].never_silent():
            notices = await self._preparation.conclude(self.waits[0].api.client, workloads, self._cancel)
        for notice in notices:
            self._progress.waits[0].outbox.notice(notice)
