"""Takes the workloads of one call through the table in `phases`, side by side. One alone is a group of one.

Each has its own limits, diagnosis and giving up, so one that fails does not stop the others. Setting `cancel`
is the user calling the wait off. Cancelling the task, as a host that shuts down does, only stops the
watching, and leaves the workloads alone.
"""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.aio import first, now, stop, time_out_after
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.kube.session import NamespaceSession, join_session, leave_sessions
from jobtrail.lifecycle.gate import Gate, Tidy, Turns
from jobtrail.lifecycle.group_progress import GroupProgress
from jobtrail.lifecycle.holding import hold_successes
from jobtrail.lifecycle.locate import CLOCK_ERROR
from jobtrail.lifecycle.phases import TRANSITIONS, Phase
from jobtrail.lifecycle.progress import WaitProgress
from jobtrail.lifecycle.request import Request, Requests
from jobtrail.lifecycle.run import Run
from jobtrail.model.errors import SettingsError
from jobtrail.model.outcome import Outcome
from jobtrail.model.record import heals_of
from jobtrail.model.sizes import MOST_WORKLOADS
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Selection, Target
from jobtrail.model.updates import Notice, Status
from jobtrail.output.never_silent import NeverSilent
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings, several, whereabouts
from jobtrail.report.outcome import outcome_before_contact

if TYPE_CHECKING:
    from jobtrail.lifecycle.errands import Errand
    from jobtrail.lifecycle.submitting import Submitting

# In seconds:
_LOOK_FOR_MATCHES_EVERY, _LAST_LOOK_WITHIN = 3, 30

Stop = Callable[[Run], bool]


class Driver:
    def __init__(
        self, requests: Requests, progress: GroupProgress, cancel: asyncio.Event | None, tidy: Tidy
    ) -> None:
        self._requests, self._progress, self._cancel, self._tidy = requests, progress, cancel, tidy
        self._runs: list[Run] = []
        self._sessions: list[NamespaceSession] = []
        self._refusals: dict[Run, SettingsError] = {}
        self._settled: dict[str, Outcome] = {}  # by uid
        self._turns, self._only_to_heal, self._gives_up_early = Turns(), False, False
        self._submitting: Submitting | None = None
        if any(each.submits for each in requests.each):
            from jobtrail.lifecycle import submitting  # a plain wait starts sooner without it

            self._submitting = submitting.Submitting(requests, progress, self._runs, cancel)

    # The calls. Each is a stretch of the table.

    async def follow(self, settled: Sequence[Outcome] = ()) -> Outcome:
        """`settled` are those that an earlier call has cleaned up. Their outcomes stand."""
        async with self._running(settled):
            return await self._to_the_end() if await self._select() else self._outcome()

    async def start(self) -> Status | Outcome:
        """If one workload cannot be started, the others are followed to their end, as nobody else would."""
        async with self._running():
            if not await self._select():
                return self._outcome()
            await self._drive(lambda run: run.phase in (Phase.AWAIT_TURN, Phase.FOLLOW, Phase.CLEAN_UP))
            has_started = all(run.phase in (Phase.AWAIT_TURN, Phase.FOLLOW) for run in self._runs)
            if not has_started or not await self._park():
                return await self._to_the_end()
            have_ended = all(run.workload.gone or by_conditions(run.workload) for run in self._runs)
            return Status("finishing" if have_ended else "pending")

    async def observe(self, settled: Sequence[Outcome] = (), *, gives_up: bool = False) -> Outcome:
        self._only_to_heal, self._gives_up_early = True, gives_up
        return await self.follow(settled)

    async def clean_up(self, observed: Outcome, settled: Sequence[Outcome] = ()) -> Outcome:
        async with self._running(settled):
            for run, outcome in zip(self._runs, observed.workloads or [observed], strict=True):
                if run.phase is not Phase.DONE:
                    run.go_on_after(outcome)
            await self._clean_up(lambda run: run.phase is Phase.FOLLOW)
            # One that has finished meanwhile completes the workloads, but not the objects that come after.
            if self._has_only_companions_left:
                for run in (run for run in self._runs if run.phase is Phase.FOLLOW):
                    run.rest_failed = endings.INTERRUPTED
            return self._outcome()

    async def detach(self) -> Status | Outcome:
        """`start`, with nobody to do the rest."""
        options, nobody = self._requests.each[0].options, "needs a run that stays, and cannot be detached"
        if self._submitting and self._submitting.order.has_steps:
            raise SettingsError(f"has steps that wait for earlier ones, so it {nobody}", "manifest")
        if options.heal:
            raise SettingsError(nobody, "heal")
        if options.on_finish not in (None, "keep"):
            raise SettingsError(f"{options.on_finish} {nobody}; set `keep_for` instead", "on_finish")
        return await self.start()

    async def do(self, errand: Errand) -> Status | Outcome:
        """No part of the table. As with `start`, an outcome means that it could not be done."""
        async with self._running():
            [run] = self._runs
            with NeverSilent(run.progress):
                done = await run.do(errand)
            return done if isinstance(done, Status) else outcome_before_contact(done, run.target)

    # Driving.

    async def _to_the_end(self) -> Outcome:
        driving = self._drive(lambda run: run.waits_for_the_others, follows=True)
        await (first(driving, hold_successes(self._runs)) if self._runs[1:] else driving)
        if self._has_only_companions_left:
            with NeverSilent(self._runs[-1].progress):
                await self._runs[-1].apply_the_rest()
        await self._clean_up(lambda _: False)
        return self._outcome()

    async def _clean_up(self, stops: Stop) -> None:
        all_succeeded = all(run.has_succeeded for run in self._runs)
        for run in self._runs:
            run.others_succeeded = all_succeeded
        await self._drive(stops)
        if self._submitting:
            await self._submitting.let_secrets_go()
            if self._has_ended:
                await self._submitting.order.unpark()

    @property
    def _has_only_companions_left(self) -> bool:
        return self._progress.later_steps.ends_with_companions and all(
            run.has_succeeded for run in self._runs
        )

    @property
    def _has_ended(self) -> bool:
        return all(run.phase is Phase.DONE and not run.is_left_running for run in self._runs)

    async def _park(self) -> bool:
        """False if there are later steps, and no other process could go on with them."""
        if not (self._submitting and self._submitting.order.has_steps):
            return True
        with suppress(TimeoutError):
            return await first(self._submitting.order.park(), time_out_after(self._cancel, 0))
        return False

    async def _drive(self, stops: Stop, *, follows: bool = False) -> None:
        """Until each is done, or `stops` holds for it. While it `follows`, a selector may add more."""

        async def drive(run: Run) -> None:
            try:
                while run.phase is not Phase.DONE and not stops(run):
                    # While it awaits its turn, the earlier steps give the signs of life.
                    with nullcontext() if run.phase is Phase.AWAIT_TURN else NeverSilent(run.progress):
                        step = run.give_up_early if self._gives_up_early and run.is_given_up else run.step
                        run.phase = TRANSITIONS[run.phase][await step()]
            except SettingsError as error:  # the others must not be left without a follower
                self._refusals[run], run.phase = error, Phase.DONE
            del unfinished[run]
            if follows:
                self._report_end(run, list(unfinished))

        unfinished: dict[Run, asyncio.Task[None]] = {}
        tasks: list[asyncio.Task[None]] = []
        joining, is_open = self._runs, follows and self._progress.selection
        try:
            while joining or unfinished:
                unfinished |= {run: asyncio.create_task(drive(run)) for run in joining}
                tasks = list(unfinished.values())
                timeout = _LOOK_FOR_MATCHES_EVERY if is_open else None
                done, _ = await asyncio.wait(tasks, timeout=timeout, return_when=asyncio.FIRST_EXCEPTION)
                for task in done:
                    task.result()
                joining = await self._new_matches(is_last_look=False) if is_open and unfinished else []
                if is_open and not (joining or unfinished):  # the last may have ended during that look
                    with NeverSilent(self._runs[0].progress):
                        joining = await self._new_matches(is_last_look=True)
        except Exception:
            for run, task in unfinished.items():
                if not task.done() and (text := whereabouts.if_unknown(run.target)):
                    run.outbox.notice(Notice("left-behind", text, "warning"))
            raise
        finally:
            await stop(tasks)
        if self._refusals and all(
            run in self._refusals or run.facts.ending.status == "skipped" for run in self._runs
        ):
            raise self._refusals[self._runs[0]]

    def _report_end(self, run: Run, others: Sequence[Run]) -> None:
        """The last needs no word, since the report of all comes next. Nor do those that never started."""
        if self._submitting:
            self._submitting.order.note_end(run, succeeded=run.has_succeeded and run not in self._refusals)
        is_news = run.target.uid or any(other.target.uid for other in others)
        going_on = [other for other in others if run.has_succeeded or other.phase is not Phase.AWAIT_TURN]
        if is_news and going_on:
            run.outbox.status(Status("finishing"))
            run.outbox.notice(several.ended(self._outcome_of(run), len(going_on)))

    def _outcome(self) -> Outcome:
        outcomes = list(map(self._outcome_of, self._runs))
        return several.combined(outcomes) if outcomes[1:] else outcomes[0]

    def _outcome_of(self, run: Run) -> Outcome:
        if run in self._refusals:
            return several.refused(run.target, self._refusals[run])
        return self._settled.get(run.target.uid) or run.outcome()

    @asynccontextmanager
    async def _running(self, settled: Sequence[Outcome] = ()) -> AsyncIterator[None]:
        """At the end, see to the objects that last for the run, unless the task is cancelled."""
        self._settled = {each.uid: each for each in settled if each.uid}
        try:
            for run in self._join(self._requests.each, self._progress.waits):
                if outcome := self._settled.get(run.target.uid):
                    run.go_on_after(outcome)
                    run.phase = Phase.DONE
            try:
                yield
            except Exception:
                await self._settle_companions()
                raise
            await self._settle_companions()
        finally:
            try:
                if self._submitting:
                    await self._submitting.close()
            finally:
                await leave_sessions(self._sessions)

    async def _settle_companions(self) -> None:
        if self._submitting:
            await self._submitting.settle_companions(has_ended=self._has_ended)

    def _join(self, requests: Sequence[Request], waits: Sequence[WaitProgress]) -> list[Run]:
        for request, progress in zip(requests, waits, strict=True):
            self._sessions.append(
                session := join_session(request.connection, request.profile, request.target.namespace)
            )
            gate = Gate(session.api, self._tidy, self._turns, only_to_heal=self._only_to_heal)
            self._runs.append(Run(request, session, progress, gate, self._cancel, self._submitting))
        return self._runs[len(self._runs) - len(requests) :]

    # A selector.

    async def _select(self) -> bool:
        """False if a selector has matched nothing."""
        run = self._runs[0]
        if not (selector := run.target.selector):
            return True
        with NeverSilent(run.progress):
            if not (matches := await run.select()):
                return False
        since = run.api.client.cluster_time() - run.budget.elapsed(now()) - CLOCK_ERROR
        self._runs.clear()
        requests = self._requests_for(matches)
        self._join(requests, self._progress.replace_selector(requests, Selection(selector, since)))
        return True

    async def _new_matches(self, *, is_last_look: bool) -> list[Run]:
        run, selection = self._runs[0], self._progress.selection
        decides = is_last_look and all(each.has_succeeded for each in self._runs)
        left = max(run.budget.left(now()), _LAST_LOOK_WITHIN * decides)
        if not selection or left <= 0 or (self._cancel and self._cancel.is_set()):
            return []
        patience = min(left, run.options.reconnect_timeout) if decides else 0
        look = persist(partial(run.locator.list_matches, run.kind, selection.selector), patience)
        try:
            matches = await first(look, time_out_after(self._cancel, 0))
        except (ApiError, TimeoutError) as error:
            if decides and isinstance(error, ApiError):
                self._runs[-1].rest_failed = endings.cannot_be("listed", error.with_fix, denied=error.refused)
            return []
        requests = self._requests_for([each for each in matches if each.created_at >= selection.since])
        requests = requests[: MOST_WORKLOADS - len(self._runs)]
        return self._join(requests, self._progress.add(requests))

    def _requests_for(self, matches: Sequence[Workload]) -> list[Request]:
        """A successor has its predecessor's labels, and is followed through that."""
        targets = [each.target for run in self._runs for each in run.progress.workloads]
        followed = {each.uid or each.name for each in targets}
        predecessors = followed | {each.uid for each in matches}
        request = self._requests.each[0]
        return [
            replace(request, target=Target(request.kind.name, each.name, request.target.namespace))
            for each in matches
            if followed.isdisjoint((each.uid, each.name))
            and not any(heal.replaced_uid in predecessors for heal in heals_of(each))
        ]
