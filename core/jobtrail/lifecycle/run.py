"""One workload's way through `phases`: a method for each phase, and the one writer of its Target."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from jobtrail.aio import first, now, time_out_after
from jobtrail.healing import sentences
from jobtrail.healing.judge import Judge
from jobtrail.healing.stored_run import StoredRun
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.kube.session import NamespaceSession
from jobtrail.lifecycle import budget, cleanup, resumed, secrets
from jobtrail.lifecycle.cleanup_plan import Situation
from jobtrail.lifecycle.gate import Gate, HeldBack
from jobtrail.lifecycle.locate import Locator, NoContact
from jobtrail.lifecycle.phases import Phase, Result, first_phase
from jobtrail.lifecycle.progress import WaitProgress, WorkloadProgress
from jobtrail.lifecycle.request import Request
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import check_main_container
from jobtrail.model.outcome import Cleanup, Ending, Gap, Outcome
from jobtrail.model.record import heals_of, is_placeholder, ttl_of
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target, UnansweredCreate, WorkloadState
from jobtrail.model.submission import (
    ORIGINAL_ANNOTATION,
    REQUEST_ANNOTATION,
    StepSubmission,
)
from jobtrail.model.updates import Status
from jobtrail.pods.indexes import cut_short_mark
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings, indexes, notices, several, whereabouts
from jobtrail.report.outcome import FinalFacts, outcome_of, with_fate, with_known_verdict, with_stage_seconds
from jobtrail.report.result import Result as WorkloadResult
from jobtrail.watching.workload import follow_workload

if TYPE_CHECKING:
    from jobtrail.healing.healer import Healer
    from jobtrail.healing.plans import SuccessorPlan
    from jobtrail.lifecycle.errands import Errand
    from jobtrail.lifecycle.submitting import Submitting
    from jobtrail.submit.lookups import Ask

T = TypeVar("T")


class Run:
    def __init__(
        self,
        request: Request,
        session: NamespaceSession,
        progress: WaitProgress,
        gate: Gate,
        cancel: asyncio.Event | None,
        submitting: Submitting | None,
    ) -> None:
        """The workloads of one call share the `submitting`. A plain wait has none."""
        self.kind, self.options, self.api, self.gate = request.kind, request.options, session.api, gate
        self.progress, self.outbox, self.budget = progress, progress.outbox, progress.budget
        self.diagnoser = progress.patterns.diagnoser
        self.submitting = submitting
        self.locator = Locator(self.api, request, self.outbox)
        self.ask: Ask = self.locator.ask
        self.phase = first_phase(self.target, has_plan=bool(request.plan))
        self.workload = Workload(uid=self.target.uid, name=self.target.name, kind=self.kind)  # as last read
        self.facts = FinalFacts(endings.INTERRUPTED)
        self.cleanup = Cleanup("kept")
        self.others_succeeded = True
        self.rest_failed: Ending | None = None  # why its success is not that of the whole call
        self._request, self._session, self._cancel = request, session, cancel
        self._successor: SuccessorPlan | None = None  # between HEAL and SUBMIT
        self._would_be_resumed: bool | None = False
        self._observed: Outcome | None = None  # of an earlier call, which did not clean up
        if self.current.early_fate and self.current.ending:  # following it again would only find it stopped
            self.phase = Phase.CLEAN_UP
            self._end(FinalFacts(self.current.ending, unread=self.current.unread))

    @property
    def current(self) -> WorkloadProgress:
        return self.progress.workloads[-1]

    @property
    def target(self) -> Target:
        return self.current.target

    @property
    def _healer(self) -> Healer:
        from jobtrail.healing.healer import Healer  # most plain waits never need it

        return Healer(self)

    async def step(self) -> Result:
        """Do the present phase."""
        if self.phase is Phase.CLEAN_UP:
            return await self._clean_up()
        work = {
            Phase.LOCATE: self._locate,
            Phase.AWAIT_TURN: self._await_turn,
            Phase.SUBMIT: self._submit,
            Phase.FOLLOW: self._follow,
            Phase.HEAL: self._heal,
        }
        try:
            if isinstance(result := await self._unless_cut_short(work[self.phase]), Result):
                return result
        except NoContact as failure:
            return self._end(failure.ending)
        if not (self.phase is Phase.HEAL and self.current.decider.verdict):  # or that stands, with its facts
            self._end(
                endings.NOT_STARTED if self.phase is Phase.AWAIT_TURN and self._is_cancelled else result
            )
        return Result.CUT_SHORT

    async def give_up_early(self) -> Result:
        """CLEAN_UP, in a call that otherwise leaves that to a later one. The later one does it over."""
        with self.gate.open_to_giving_up():
            result = await self._clean_up(budget.CLEAN_UP_EARLY)
        if self.cleanup.fate in ("deleted", "stopped", "suspended") and not self.current.early_fate:
            self.current.early_fate = self.cleanup.fate
            self.current.ending = replace(self.facts.ending, at=self.api.client.cluster_time())
        return result

    async def select(self) -> list[Workload] | None:
        """In place of LOCATE, for a selector: its first matches. With none, the wait has ended."""
        try:
            found = await self._unless_cut_short(
                partial(self.locator.find_matches, self.budget.elapsed(now()))
            )
        except NoContact as failure:
            found = failure.ending
        if not isinstance(found, Ending):
            return found
        self._end(found)
        self.cleanup = Cleanup("absent" if found.status == "gone" else "unknown")
        return None

    async def do(self, errand: Errand) -> Status | Ending:
        """In place of all the phases."""
        try:
            done = await self._unless_cut_short(partial(errand, self))
        except NoContact as failure:
            return failure.ending
        return endings.ERRAND_CANCELLED if done is endings.INTERRUPTED else done

    async def apply_the_rest(self) -> None:
        """For the last workload, once all have succeeded. Its outcome is no success unless this is one."""
        assert self.submitting
        try:
            self.rest_failed = await self._unless_cut_short(
                partial(self.submitting.order.apply_the_rest, self)
            )
        except NoContact as failure:
            self.rest_failed = failure.ending
        except SettingsError as error:
            self.rest_failed = Ending(status="refused", reason="Refused", summary=f"is refused: {error}")

    @property
    def is_left_running(self) -> bool:
        is_left = self.cleanup.fate in ("kept", "suspended", "unknown") and not self.cleanup.kept_for
        return bool(self.target.uid) and is_left

    @property
    def is_given_up(self) -> bool:
        """By its own wait, and not by a signal."""
        return self.phase is Phase.CLEAN_UP and self.facts.ending.status in ("stuck", "timed-out")

    @property
    def waits_for_the_others(self) -> bool:
        """What becomes of a success depends on how the rest of its call ends."""
        return self.phase is Phase.CLEAN_UP and self.facts.ending.status == "succeeded"

    @property
    def has_succeeded(self) -> bool:
        is_whole = self._observed.succeeded if self._observed else not self.rest_failed
        return is_whole and self.facts.ending.status == "succeeded"

    def go_on_after(self, observed: Outcome) -> None:
        """For a call that only cleans up, after another has observed the workload to this outcome."""
        self.phase, self._observed, saved = Phase.CLEAN_UP, observed, self.current
        wrote_none = observed.container_exit_code is not None and not observed.gaps  # its pod was seen to end
        is_known = not observed.result_error and (observed.result is not None or wrote_none)
        result = WorkloadResult(observed.result, error=observed.result_error, is_known=is_known)
        ending, seconds = saved.ending or endings.INTERRUPTED, observed.stage_seconds
        self.facts = FinalFacts(ending, unread=saved.unread, result=result, stage_seconds=seconds)
        if not saved.ending:  # the checkpoint is older than the outcome
            self._end(endings.INTERRUPTED)

    def outcome(self) -> Outcome:
        facts, lost = self.facts, self.outbox.gaps
        outcome = self._observed or outcome_of(
            facts,
            self.target,
            self.progress.history,
            self.diagnoser,
            cluster_time=self.api.client.cluster_time(),
            shows_log=self.options.show_log,
        )
        retry = self._what_a_retry_runs(outcome)
        outcome = with_fate(outcome, self.target, self.cleanup, lost=lost, unread=facts.unread, retry=retry)
        if self.rest_failed:
            outcome = several.without_the_rest(outcome, self.rest_failed, is_submitted=self.target.submitted)
        if self.phase is Phase.FOLLOW:  # a later call follows it again, and must not find these said already
            return outcome
        for gap in outcome.gaps[len(lost) :]:
            self.outbox.notice_once(f"unread {gap.pod}/{gap.container}", notices.lines_missing(gap))
        if notice := facts.notice_about_result:
            self.outbox.notice_once("result", notice)
        return outcome

    # For the parts that the phases call. Each is told at once, since a kill can come at any moment.

    def note_create(self, create: UnansweredCreate | None, name: str = "") -> None:
        is_named = name and not self.target.uid
        self.current.target = replace(
            self.target, unanswered_create=create, name=name if is_named else self.target.name
        )

    def take(self, workload: Workload, *, is_new: bool, submitted: bool = True) -> None:
        """Fix the target on this very workload, so that no namesake can take its place."""
        before = self.target
        self.current.target = replace(before, unanswered_create=None)
        if before.uid:
            self.progress.workloads.append(self.progress.progress_for(WorkloadState()))
        self.workload, self.current.target = (
            workload,
            replace(
                before,
                name=workload.name,
                uid=workload.uid,
                submitted=submitted,
                ttl=ttl_of(workload) if submitted else None,
                already_finished=bool(by_conditions(workload)) and not is_new,
                unanswered_create=None,
                heals=heals_of(workload),
            ),
        )
        for heal in self.target.heals[len(before.heals) :] if before.uid else ():
            self.outbox.notice_once(f"healed {heal.replaced_uid}", sentences.healed(before.ref, heal))

    async def show_log(self, earlier: Workload) -> bool:
        """Of an earlier try, which has no part in this wait's outcome. True if all of it was delivered."""
        target = Target(earlier.kind.name, earlier.name, self.api.namespace, earlier.uid)
        progress = self.progress.progress_for(WorkloadState(target))
        facts = await follow_workload(self._session, self.progress, progress, earlier)
        return bool(facts.snapshot) and not facts.unread and not self.outbox.delivery_failure

    async def give_up_on(self, earlier: Workload) -> Cleanup | Workload:
        """On an earlier try, as its own wait would have. It is part of submitting, whatever `tidy` says."""
        gate = Gate(self.api, True, self.gate.turn, only_to_heal=False)
        case = Situation.of_abandoned(earlier, self.options, self.api.client.cluster_time())
        return await cleanup.Cleaner(self.api, gate, case, budget.CLEAN_UP_WITHIN).clean_up(earlier)

    # The phases.

    async def _locate(self) -> Result:
        if self.target.uid:
            self.workload = await self.locator.find_again(self.target)
            return await self._found()
        if isinstance(found := await self.locator.find(self.budget.elapsed(now())), Ending):
            return self._end(found)
        check_main_container(self.options, found.containers)
        is_new = self._is_of_unanswered_create(found)
        self.take(found, is_new=is_new, submitted=is_new or self.target.submitted)
        self.outbox.notice(notices.waiting_for(self.target))
        return await self._found()

    async def _await_turn(self) -> Result:
        assert self.submitting
        if ending := await self.submitting.await_turn(self):
            return self._end(ending)
        self.locator.note_contact()
        return Result.ITS_TURN

    async def _submit(self) -> Result:
        assert self.submitting
        if self._successor:
            found = await self.submitting.submit_successor(self, self._successor)
        else:
            found = await self.submitting.submit(self)
        if isinstance(found, Ending):
            return self._end(found)
        self.budget.enter("pending", now())
        if not self._successor:
            self.current.target = replace(self.target, queued_before=self.budget.export().queued_for)
        await self.submitting.order.hand_on(self)
        return await self._found()

    async def _found(self) -> Result:
        self.locator.note_contact()
        await secrets.learn(self)
        if self.submitting:
            await self.submitting.tie_to(self)
        if self.target.submitted:
            self.workload = await resumed.released(self)
        return Result.FOUND

    async def _follow(self) -> Result:
        earlier = partial(resumed.earlier_results, self._session, self._request, self.progress)
        make_room = self.submitting.room_for_pods(self) if self.submitting else None
        facts = await follow_workload(
            self._session, self.progress, self.current, self.workload, earlier, make_room
        )
        self._end(facts)
        if not facts.snapshot:
            return Result.ENDED
        self.workload = facts.snapshot.workload
        has_ended = facts.ending.status in ("succeeded", "timed-out") and not Judge(self).must_ask(facts)
        return Result.ENDED if has_ended else Result.FELL_SHORT

    async def _heal(self) -> Result:
        after: Workload | SuccessorPlan | FinalFacts | None
        try:
            if self.workload.version and not StoredRun.of(self.workload):  # it was submitted without `heal`
                judge = Judge(self)
                after = judge.stands(self.facts, judge.choose(self.facts))
            else:
                after = await self._healer.after(self.facts)
        except HeldBack:
            return Result.NOT_YET  # and the next time, it is not tried
        if isinstance(after, FinalFacts):
            return self._end(after)
        if after is None:
            return Result.NOT_YET
        if self.facts.ending.is_verdict or self.facts.ending.status == "gone":
            for gap in self.facts.unread:
                self.outbox.gap(gap)
        self.current.decider.accept(None)
        if not isinstance(after, Workload):
            self._successor = after
            return Result.HEALED
        self.take(after, is_new=True, submitted=self.target.submitted)
        return await self._found()

    async def _clean_up(self, patience: float = budget.CLEAN_UP_WITHIN) -> Result:
        """A cancel shortens the time. Giving up is then tried again, as it must not be left half done."""
        done: Cleanup | Workload | None = None
        if not self._is_cancelled:
            with suppress(TimeoutError):
                work = self._clean_up_within(patience)
                done = await first(work, time_out_after(self._cancel, budget.LAST_CHANCE))
            done = done or (Cleanup("unknown") if self.facts.ending.is_verdict else None)
        seconds = (
            budget.RECORD_AFTER_CANCEL if self.facts.ending.job_finished else budget.CLEAN_UP_AFTER_CANCEL
        )
        done = done or await self._clean_up_within(seconds)
        if isinstance(done, Cleanup):
            was_deleted = done.fate == "absent" and self.current.early_fate == "deleted"
            self.cleanup = replace(done, fate="deleted") if was_deleted else done
            self._would_be_resumed = await resumed.would_be_resumed(self)
            if self._would_be_resumed is None:
                self.cleanup = Cleanup("absent")
            return Result.CLEANED_UP
        self.workload, self._observed, self.current.early_fate = done, None, ""
        self.current.decider.accept(verdict := by_conditions(done))
        self.current.history.note_indexes(done)
        # The rest is for a call that does not follow it again.
        self._end(endings.INTERRUPTED)
        if self.target.submitted and verdict and verdict.at and done.ttl is not None:
            self.cleanup = Cleanup("kept", kept_for="its lines", until=verdict.at + done.ttl)
        return Result.FINISHED_MEANWHILE

    async def _clean_up_within(self, seconds: float) -> Cleanup | Workload:
        observed = self._observed if self._observed and self._observed.uid == self.target.uid else None
        if self.facts.ending.out_of_contact or not await self._catch_up(seconds / 2):
            return Cleanup("unknown")
        if observed and observed.has_verdict and observed.uid != self.target.uid:
            return self.workload  # another process has healed it since, and nobody has given up on that
        is_absent = self.facts.ending.status == "gone" or self.workload.gone
        if not self.target.uid:
            return Cleanup("absent" if is_absent else "unknown")
        left_alone, case = Cleanup("absent" if is_absent else "kept"), self._situation()
        ends_a_heal = (
            is_absent and self.target.submitted and self.target.heals
        )  # or a retry would go on with it
        if not (case.asked_for or ends_a_heal) or not self.gate.allows_tidying():
            return left_alone
        self.outbox.describe("cleaning up")
        if self.submitting and not self._is_cancelled:  # it may be the only owner
            await self.submitting.finish_tying(self, min(seconds, budget.TIE_BEFORE_CLEAN_UP))
        in_doubt = None if self.facts.snapshot else self.current.positions
        cleaner = cleanup.Cleaner(self.api, self.gate, case, seconds, in_doubt)
        try:
            done = await cleaner.clean_up(self.workload)
        except HeldBack:
            return left_alone
        self.workload = cleaner.last_read or self.workload
        if cleaner.unshown:
            self.facts = replace(self.facts, unread=cleaner.unshown)
        if isinstance(done, Cleanup) and done.fate == "deleted" and not self._is_cancelled:
            pods = self.facts.snapshot.pods if self.facts.snapshot else None if self._observed else ()
            held = await cleanup.still_held(self.api, self.workload, pods)
            return replace(done, remarks=(*done.remarks, *whereabouts.held_by(held)))
        return done

    async def _catch_up(self, seconds: float) -> bool:
        """With what a phase that was cut short may have made. False if the cluster could not be asked."""

        async def created() -> Workload | None:
            found = await self.api.workload(self.kind, self.target.name)
            return found if found and self._is_of_unanswered_create(found) else None

        is_healable = self.options.heal or ORIGINAL_ANNOTATION in self.workload.annotations
        while self.target.unanswered_create or (self.target.uid and is_healable and not self.facts.snapshot):
            look = partial(self._healer.find_later, self.workload) if self.target.uid else created
            try:
                is_in_doubt = self.target.unanswered_create
                found = await (
                    cleanup.look_for_a_while(self.api, look) if is_in_doubt else persist(look, seconds)
                )
            except ApiError:
                return False
            if not found:
                return not self.target.unanswered_create or bool(self.target.uid)
            if is_placeholder(found):
                self.workload = replace(found, gone=True)  # its label leads the clean-up to it
                break
            had_workload, ending = self.target.uid, self.facts.ending
            self.take(found, is_new=True, submitted=self.target.submitted or not had_workload)
            self._observed = None
            self._end(endings.INTERRUPTED if ending.is_verdict or ending.status == "gone" else ending)
        return True

    # Their parts.

    def _end(self, end: FinalFacts | Ending) -> Result:
        """A bare ending comes from outside the following, and finds the reader wherever it is."""
        if isinstance(end, Ending):
            dropped = self.outbox.drop_lines()  # before there is a workload, they are an earlier try's
            behind = self.current.positions.unread(self.current.history.pods, self.options)
            unread = {(gap.pod, gap.container): gap for gap in (*behind, *dropped)}
            end = FinalFacts(end, unread=tuple(unread.values()) if self.target.uid else ())
        facts = with_known_verdict(end, self.current.export(), self.options)
        if (
            self.target.uid
            and (facts.ending.is_verdict or not facts.unread)
            and (why := self.outbox.delivery_failure)
        ):
            facts = replace(facts, unread=tuple(dict.fromkeys((*facts.unread, Gap.of_all_pods(why)))))
        workloads = [each.export() for each in self.progress.workloads]
        self.facts = with_stage_seconds(facts, workloads, self.api.client.cluster_time())
        self.current.ending, self.current.unread = facts.ending, tuple(facts.unread)
        return Result.ENDED

    def _situation(self) -> Situation:
        pods = self.current.history.pods.values()
        runs = (run for pod in pods for run in pod.runs if run.role == "main")
        return Situation(
            ending=self.facts.ending,
            target=self.target,
            options=self.options,
            result=self.facts.result,
            stage_seconds=self.facts.stage_seconds,
            has_unread=bool(self.facts.unread),
            has_finished_pods=any(run.exit for run in runs),
            pods_seen_to_end=sum(bool(pod.over or pod.disruption) for pod in pods),
            was_unwatched=self.facts.ending.status == "interrupted" and not self.workload.version,
            healed_and_read=[each.target.uid for each in self.progress.workloads[:-1] if not each.unread],
            marks=cut_short_mark(self.current.history.export()),
            others_succeeded=self.others_succeeded,
            cluster_time=self.api.client.cluster_time(),
        )

    def _what_a_retry_runs(self, outcome: Outcome) -> str:
        if not (self._would_be_resumed and outcome.indexes):
            return ""
        asked = self._request.plan.submission if self._request.plan else None
        by_hand = bool(asked and not (asked.round or isinstance(asked, StepSubmission)))
        return indexes.left_to_run(outcome.indexes, self.workload.completions, by_hand=by_hand)

    def _is_of_unanswered_create(self, workload: Workload) -> bool:
        create = self.target.unanswered_create
        return create is not None and workload.annotations.get(REQUEST_ANNOTATION) == create.request_id

    @property
    def _is_cancelled(self) -> bool:
        return bool(self._cancel and self._cancel.is_set())

    async def _unless_cut_short(self, work: Callable[[], Awaitable[T]]) -> T | Ending:
        if self._is_cancelled:
            return endings.INTERRUPTED
        rivals: list[Awaitable[T | Ending]] = [work()]
        if self._cancel:
            rivals.append(_interrupted(self._cancel))
        if self.options.timeout:
            rivals.append(self._overdue())
        return await (first(*rivals) if rivals[1:] else rivals[0])

    async def _overdue(self) -> Ending:
        await asyncio.sleep(self.budget.until_cut_short(now()))
        if self.target.uid:
            await asyncio.sleep(budget.LAST_LOOK)
        if self.phase is Phase.FOLLOW and (self.current.decider.verdict or by_conditions(self.workload)):
            await asyncio.Event().wait()  # the timeout does not apply to reading a finished Job's log
        return self.budget.overdue(
            *(("waiting for its reader",) if self.outbox.awaits_reader else self.outbox.activity)
        )


async def _interrupted(cancel: asyncio.Event) -> Ending:
    await cancel.wait()
    return endings.INTERRUPTED
