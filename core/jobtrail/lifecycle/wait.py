"""One wait, from start to end: find or submit the workload, follow it, clean up, and report.

Whatever stops the following, be it a verdict, a limit, a cancel or a lost connection, the same clean-up and
the same report come after it. Setting `cancel` is the user calling the wait off. Cancelling the task, as a
host that shuts down does, only stops the watching, and leaves the workload alone.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from jobtrail.aio import first, now, time_out_after
from jobtrail.api.request import Request
from jobtrail.healing.healer import Healer
from jobtrail.kube.session import NamespaceSession
from jobtrail.lifecycle import cleanup
from jobtrail.lifecycle.cleanup_plan import plan_cleanup
from jobtrail.lifecycle.locate import FIRST_CONTACT, Locator, NoContact
from jobtrail.lifecycle.progress import WaitProgress, WorkloadProgress
from jobtrail.manifests.templates import check_main_container
from jobtrail.model.outcome import Cleanup, Ending, Gap, Outcome
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target, WorkloadState
from jobtrail.model.updates import Status
from jobtrail.output.never_silent import NeverSilent
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings, notices
from jobtrail.report.outcome import FinalFacts, after_cleanup, outcome_of, with_known_verdict
from jobtrail.submit.caller import Ask, Caller
from jobtrail.submit.plan import pinned
from jobtrail.submit.preparation import Preparation
from jobtrail.submit.submitter import Submitter
from jobtrail.watching.workload import follow_workload

T = TypeVar("T")
Tidy = bool | Callable[[], bool]  # whether to clean up

# In seconds:
_CLEAN_UP_WITHIN, _CLEAN_UP_WITHIN_WHEN_CANCELLED = 30, 4
_LAST_CHANCE = 0.5  # for a clean-up that is under way when the user cancels
_LAST_ANSWER = 5  # extra time after the timeout, for an answer that is on its way
_LAST_LOOK = 10  # and then for the loop to end by itself, with a diagnosis and the last lines


def is_set(tidy: Tidy) -> bool:
    return tidy() if callable(tidy) else tidy


class Wait:
    def __init__(
        self,
        request: Request,
        session: NamespaceSession,
        progress: WaitProgress,
        cancel: asyncio.Event | None,
        preparation: Preparation | None,
        *,
        keeps_a_success: bool,
    ) -> None:
        """One of several `keeps_a_success`, however it comes to know of it. Its group cleans that up."""
        self._preparation, self._keeps_a_success = preparation, keeps_a_success
        self._request, self._session, self._progress, self._cancel = request, session, progress, cancel
        self._options, self.api, self._outbox = request.options, session.api, progress.outbox
        self._healer: Healer | None = None  # most waits never need one
        target = self.target
        self.workload = Workload(uid=target.uid, name=target.name, kind=request.kind)  # as last read

    @property
    def target(self) -> Target:
        return self._current.target

    @property
    def _current(self) -> WorkloadProgress:
        return self._progress.workloads[-1]

    async def select(self) -> list[str] | Outcome:
        """For a request that has a selector in place of a name: the names that match."""

        async def find() -> list[Workload] | Ending:
            try:
                return await Locator(self.api, self._request, self._outbox).find_matches(self._elapsed())
            except NoContact as failure:
                return failure.ending

        with self.never_silent():
            if isinstance(found := await self._unless_stopped(find), Ending):
                return await self._conclude(FinalFacts(found), clean_up=False)
            return [each.name for each in found]

    async def start(self) -> Status | Outcome:
        """Stop as soon as the workload is found or submitted."""
        with self.never_silent():
            found = await self._unless_stopped(self._locate)
            if isinstance(found, Ending):
                return await self._conclude(self._cut_short(found), clean_up=True)
            return Status("finishing" if found.gone or by_conditions(found) else "pending")

    async def run(self, *, clean_up: Tidy) -> Outcome:
        with self.never_silent():
            return await self._conclude(await self._follow(), clean_up=clean_up)

    async def clean_up(self, outcome: Outcome) -> Outcome:
        """For the outcome of an earlier `run` that did not clean up."""
        if outcome.fate != "kept":
            return outcome
        ending = Ending(status=outcome.status, job_finished=outcome.workload_finished)
        unread = (outcome.gaps[len(self._outbox.gaps) :] or outcome.gaps) if outcome.unread else ()
        plan = plan_cleanup(ending, self.target, self._options, unread=unread)
        done = await cleanup.carry_out(self.api, plan, self.workload, None, _CLEAN_UP_WITHIN)
        if isinstance(done, Cleanup):
            return after_cleanup(outcome, ending, self.target, done)
        self._accept_verdict_of(done)
        facts = self._with_known_verdict(FinalFacts(endings.INTERRUPTED))
        return self._outcome(facts, Cleanup("kept", unread=facts.unread))

    # Finding and following.

    async def _follow(self) -> FinalFacts:
        """Follow the workload, and after each heal the one that takes its place."""
        while True:
            followed: FinalFacts | Ending | None = await self._unless_stopped(self._locate_and_follow)
            if isinstance(followed, FinalFacts):
                followed = await self._heal(followed)
            if followed:
                return self._cut_short(followed) if isinstance(followed, Ending) else followed

    async def _locate_and_follow(self) -> FinalFacts | Ending:
        found = await self._locate()
        if isinstance(found, Ending):
            return found
        return await follow_workload(self._session, self._progress, self._current, found)

    def _cut_short(self, ending: Ending) -> FinalFacts:
        dropped = self._outbox.drop_lines()  # before there is a workload, they are an earlier try's
        return FinalFacts(ending, unread=dropped if self.target.uid else ())

    async def _locate(self) -> Workload | Ending:
        try:
            found = await self._find_or_submit()
            while isinstance(found, Workload) and self.target.submitted and self.target.placeholder_for:
                found = await self._get_healer().finish(found)
        except NoContact as failure:
            return failure.ending
        if isinstance(found, Workload) and self._preparation:
            await self._preparation.tie(self.api, found, self._outbox)
        if isinstance(found, Workload) and self._is_healing and not (found.gone or found.deleting):
            await self._get_healer().remove_stale_placeholder(found)
        return found

    async def _find_or_submit(self) -> Workload | Ending:
        locator, target = Locator(self.api, self._request, self._outbox), self.target
        if target.uid:
            self.workload = await locator.find_again(target)
            return self.workload
        if (plan := self._request.plan) and self._preparation:
            prepare = partial(self._preparation.prepare, self.api.client, locator.ask, self._outbox)
            return await Submitter(self.api, plan, target, self._as_caller(locator.ask), prepare).submit()
        found = await locator.find(self._elapsed())
        if isinstance(found, Workload):
            check_main_container(self._options, found.containers)
            self._retarget(pinned(target, found, submitted=False), found)
            self._outbox.notice(notices.waiting_for(self.target))
        return found

    def _as_caller(self, ask: Ask) -> Caller:
        return Caller(
            ask=ask,
            reporter=self._outbox,
            elapsed=self._elapsed,
            retarget=self._retarget,
            show_log=self._show_log,
        )

    def _retarget(self, target: Target, workload: Workload | None) -> None:
        self._current.target, self.workload = target, workload or self.workload

    async def _show_log(self, earlier: Workload) -> bool:
        """Of an earlier try, which has no part in this wait's outcome. True if all of it was delivered."""
        target = Target(earlier.kind.name, earlier.name, self.api.namespace, earlier.uid)
        progress = self._progress.progress_for(WorkloadState(target))
        facts = await follow_workload(self._session, self._progress, progress, earlier)
        return bool(facts.snapshot) and not facts.unread and not self._outbox.delivery_failure

    def _elapsed(self) -> float:
        return self._progress.limits.elapsed(now())

    # Healing.

    @property
    def _is_healing(self) -> bool:
        target = self.target
        return bool(target.submitted and target.uid and (self._options.heal or target.heals))

    def _get_healer(self) -> Healer:
        if not self._healer:
            caller = self._as_caller(Locator(self.api, self._request, self._outbox).ask_again)
            self._healer = Healer(self.api, self._request.kind, self._progress, caller)
        return self._healer

    async def _heal(self, facts: FinalFacts) -> FinalFacts | Ending | None:
        """None if there is more to follow."""
        if facts.ending.status == "succeeded" or not (self.target.submitted or self._options.heal):
            return facts
        if not self._options.heal:
            return self._get_healer().with_advice(facts)
        return await self._unless_stopped(partial(self._get_healer().heal, facts))

    async def _end_healing(self, facts: FinalFacts, seconds: float) -> bool:
        """Find out where a heal that was cut short has got to. False if that is not known."""
        if not self._is_healing:
            return True
        healer = self._get_healer()
        if not facts.snapshot and not await healer.catch_up_in_time(seconds):
            return False
        await healer.remove_placeholder(self.workload, seconds)
        return True

    # What stops it from outside.

    async def _unless_stopped(self, work: Callable[[], Awaitable[T | Ending]]) -> T | Ending:
        if self._cancel and self._cancel.is_set():
            return endings.INTERRUPTED
        rivals: list[Awaitable[T | Ending]] = [work()]
        if self._cancel:
            rivals.append(_interrupted(self._cancel))
        if self._options.timeout:
            rivals.append(self._overdue(self._options.timeout))
        return await (first(*rivals) if rivals[1:] else rivals[0])

    async def _overdue(self, timeout: float) -> Ending:
        """Enforces `timeout` when the loop, which normally does, is itself blocked on the cluster.

        A wait that resumes after its timeout still reads the cluster: the Job may have finished in time.
        """
        await asyncio.sleep(max(timeout - self._elapsed(), FIRST_CONTACT) + _LAST_ANSWER)
        if self.target.uid:
            await asyncio.sleep(_LAST_LOOK)
        if self._current.decider.verdict or by_conditions(self.workload):
            await asyncio.Event().wait()  # the timeout does not apply to reading a finished Job's log
        if self._outbox.awaits_reader:
            return endings.overdue(timeout, "waiting for its reader")
        return endings.overdue(timeout, *self._outbox.activity)

    def never_silent(self) -> NeverSilent:
        return NeverSilent(self._progress)

    # Cleaning up and reporting.

    async def _conclude(self, facts: FinalFacts, *, clean_up: Tidy) -> Outcome:
        def is_wanted() -> Tidy:
            verdict = self._current.decider.verdict
            return not (self._keeps_a_success and verdict and verdict.status == "succeeded") and clean_up

        while isinstance(done := await self._clean_up_in_time(facts, wanted=is_wanted()), Workload):
            self._accept_verdict_of(done)  # it finished just as we gave up on it
            facts = await self._follow()
        if self._healer:
            self._healer.report_leftovers()
        facts = self._with_known_verdict(facts)
        outcome = self._outcome(facts, done)
        for gap in outcome.gaps[len(self._outbox.gaps) :]:
            self._outbox.notice_once(f"unread {gap.pod}/{gap.container}", notices.lines_missing(gap))
        if notice := facts.notice_about_result:
            self._outbox.notice_once("result", notice)
        return outcome

    async def _clean_up_in_time(self, facts: FinalFacts, *, wanted: Tidy) -> Cleanup | Workload:
        """A cancel shortens the time. Giving up is then tried again, as it must not be left half done."""
        cancel = self._cancel
        if cancel and not cancel.is_set():
            with suppress(TimeoutError):
                return await first(
                    self._clean_up(facts, _CLEAN_UP_WITHIN, wanted=wanted),
                    time_out_after(cancel, _LAST_CHANCE),
                )
            if self._current.decider.verdict:
                return Cleanup("unknown")
        seconds = _CLEAN_UP_WITHIN_WHEN_CANCELLED if cancel else _CLEAN_UP_WITHIN
        return await self._clean_up(facts, seconds, wanted=wanted)

    async def _clean_up(self, facts: FinalFacts, seconds: float, *, wanted: Tidy) -> Cleanup | Workload:
        if facts.ending.out_of_contact or not await self._end_healing(facts, seconds / 2):
            return Cleanup("unknown")
        target = self.target
        if target.unanswered_create and (
            created := await cleanup.find_created(self.api, self._request.kind, target)
        ):
            self._retarget(target := pinned(target, created, submitted=True), created)
        workload = facts.snapshot.workload if facts.snapshot else self.workload
        if facts.ending.status == "gone" or workload.gone:
            return Cleanup("absent")
        if not target.uid:
            return Cleanup("unknown")
        if not wanted:
            return Cleanup("kept")
        facts = self._with_known_verdict(facts)
        plan = plan_cleanup(facts.ending, target, self._options, unread=facts.unread)
        if plan.action != "keep" and not is_set(wanted):
            return Cleanup("kept")
        self._outbox.describe("cleaning up")
        in_a_hurry = seconds < _CLEAN_UP_WITHIN
        pods = facts.snapshot.pods if facts.snapshot else ()
        return await cleanup.carry_out(self.api, plan, workload, pods, seconds, report_held=not in_a_hurry)

    def _accept_verdict_of(self, finished: Workload) -> None:
        self.workload = finished
        self._current.decider.accept(by_conditions(finished))

    def _with_known_verdict(self, facts: FinalFacts) -> FinalFacts:
        facts = with_known_verdict(facts, self._current.export(), self._options)
        if facts.ending.is_verdict and (why := self._outbox.delivery_failure):
            return replace(facts, unread=(*facts.unread, Gap.of_all_pods(why)))
        return facts

    def _outcome(self, facts: FinalFacts, done: Cleanup) -> Outcome:
        return outcome_of(
            facts,
            self.target,
            self._progress.history,
            self._progress.patterns.diagnoser,
            cleanup=done,
            gaps=self._outbox.gaps,
            cluster_time=self.api.client.cluster_time(),
            shows_log=self._options.show_log,
        )


async def _interrupted(cancel: asyncio.Event) -> Ending:
    await cancel.wait()
    return endings.INTERRUPTED
