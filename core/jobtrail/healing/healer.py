"""Replaces a workload that can be healed, so that the wait goes on with its successor.

A process can die between any two requests, and another can take over from an older checkpoint, or from none.
So the steps are ordered such that the cluster alone always shows how far a heal has got:

1. Create the placeholder, which holds the manifest and the heals; see `healing/stored_run`. While the old
   workload exists this is only a draft, which is removed if the wait goes back to that workload, or ends.
2. Delete the old workload, whose logs have been read. From here on the placeholder is the wait's target.
3. Submit the successor as any workload is submitted: once, and only after the old pods have stopped.
4. Delete the placeholder.

A wait that finds its workload gone therefore looks for a successor, and then for a placeholder, before it
believes that the run is over.
"""

import asyncio
import math
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from jobtrail.aio import finished_if_quick, first, now
from jobtrail.diagnosis.capacity import QuotaAmounts, quota_amounts
from jobtrail.healing import choice as healing
from jobtrail.healing import sentences
from jobtrail.healing import trouble as mendable
from jobtrail.healing.choice import Declined
from jobtrail.healing.stored_run import StoredRun, comes_after, heals_of, is_same_run, placeholder_name
from jobtrail.healing.successor import SuccessorPlan
from jobtrail.inputs.redaction import without_values
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.lifecycle.locate import NoContact
from jobtrail.lifecycle.progress import WaitProgress
from jobtrail.manifests.documents import Companion
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import Heal
from jobtrail.model.kinds import ABOUT, EVENTS, Kind
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.snapshot import Event, Query, Workload
from jobtrail.model.state import Target
from jobtrail.model.submission import PLACEHOLDER_ANNOTATION
from jobtrail.model.updates import Status
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings
from jobtrail.report.outcome import FinalFacts
from jobtrail.submit.caller import Caller
from jobtrail.submit.plan import pinned
from jobtrail.submit.preparation import Preparation
from jobtrail.submit.submitter import ANSWER_AFTER_CANCEL, Submitter

T = TypeVar("T")

# In seconds:
_REQUEST_LANDS_WITHIN, _LOOK_EVERY = 2, 0.25
_TIDY_WITHIN = 30


class Healer:
    def __init__(self, api: Api, kind: Kind, progress: WaitProgress, caller: Caller) -> None:
        self._api, self._kind, self._progress, self._caller = api, kind, progress, caller
        self._options, self._outbox = progress.options, progress.outbox
        self._unanswered = ""  # the name of a workload whose create may yet take effect
        self._has_draft = False  # this process has sent a placeholder, and has not seen it go
        self._made_room = False  # by deleting the placeholder early

    def with_advice(self, facts: FinalFacts) -> FinalFacts:
        """For a wait that is not to heal. Its fix then says if healing would have helped."""
        choice = self._choose(facts)
        return replace(facts, advice=choice.advice) if isinstance(choice, Declined) else facts

    async def heal(self, facts: FinalFacts) -> FinalFacts | Ending | None:
        """For a workload whose following has ended. None if it, or its successor, is to be followed now."""
        if not facts.snapshot:
            return facts
        workload, decider = facts.snapshot.workload, self._progress.workloads[-1].decider
        try:
            if (workload.gone or workload.deleting) and await self.catch_up():
                for gap in facts.unread:
                    self._outbox.gap(gap)
                return None
        except NoContact as failure:
            return failure.ending
        choice = self._choose(facts)
        if isinstance(choice, Heal):
            if declined := await self._begin(choice, workload):
                decider.decline_healing(declined)
                self._outbox.notice_once(*sentences.declined(workload, declined.why))
            return None
        if choice and choice.why:
            self._outbox.notice_once(*sentences.declined(workload, choice.why))
        if facts.ending.reason == sentences.HEALING:
            decider.decline_healing(choice or Declined())
            return None
        self._outbox.status(Status("finishing"))
        return replace(facts, advice=choice.advice if choice else "")

    def _choose(self, facts: FinalFacts) -> Heal | Declined | None:
        """None if healing has nothing to do with this ending."""
        current, snapshot = self._progress.workloads[-1], facts.snapshot
        if not snapshot or not current.target.submitted:
            return None
        records, diagnoser = current.history.pods, self._progress.patterns.diagnoser
        trouble = current.decider.trouble
        if facts.ending.status != "stuck":
            trouble = mendable.after_ending(facts.ending, snapshot, records, diagnoser)
        if not trouble:
            went_unseen = facts.unseen_pods or any(pod.may_have_run_unseen for pod in records.values())
            may_be_disruption = went_unseen and facts.ending.status == "failed"
            return healing.CAUSE_UNKNOWN if may_be_disruption and self._options.heals("disruption") else None
        choice = healing.choose(trouble, snapshot, records, self._options)
        if isinstance(choice, Declined):
            return choice
        if facts.unread or self._outbox.delivery_failure:
            return Declined("it has lines that were not shown, and healing would delete them")
        if self._time_left <= 0:
            return Declined("its `timeout` has passed")
        return current.decider.healing_declined or choice

    async def _begin(self, heal: Heal, old: Workload) -> Declined | None:
        """Steps 1 and 2. The target stays as it is if the old workload has changed since it was read."""
        stored = StoredRun.of(old)
        assert stored
        self._outbox.describe("being healed")
        try:
            if not (old.gone or old.deleting):  # somebody may have deleted it while its logs were shown
                current = await self._persist(partial(self._api.workload, self._kind, old.name))
                if not current or current.uid != old.uid or current.deleting:
                    return None
            placeholder = await self._persist(partial(self._create_placeholder, stored, old, heal))
            if not await self._tie_companions(placeholder):
                return Declined("what lasts for its run would be deleted with it")
            has_started = partial(self._work_has_started, heal, stored)
            if not self._options.idempotent and await self._persist(has_started):
                return healing.WORK_HAS_STARTED
            is_settled = bool(old.gone or old.deleting or by_conditions(old))
            if await self._persist(partial(self._api.delete, old, if_unchanged=not is_settled)):
                self._go_on_with(placeholder)
        except ApiError as error:
            return Declined(without_values(error.with_fix, stored.body))
        return None

    async def finish(self, placeholder: Workload) -> Workload | Ending:
        """Step 3."""
        target = self._progress.target
        if not (stored := StoredRun.of(placeholder)) or placeholder.deleting:
            return await self.catch_up() or sentences.PLACEHOLDER_DELETED
        self._report_heals(since=len(target.heals) - 1)
        due = placeholder.created_at + healing.pause_before(target.heals)
        await asyncio.sleep(min(due - self._api.client.cluster_time(), self._time_left))
        plan = SuccessorPlan.after(target, stored, self._options, placeholder.created_at)
        successor = Target(target.kind, stored.name, target.namespace, submitted=True)
        caller = replace(self._caller, retarget=self._note_submission)
        try:
            found = await Submitter(
                self._api, plan, successor, caller, partial(self._last_checks, plan, placeholder)
            ).submit()
        except SettingsError as error:
            return sentences.cannot_run_again(error.problem)
        if found is sentences.PLACEHOLDER_DELETED:  # as another process does once it has made the successor
            return await self.catch_up() or found
        return found

    async def catch_up(self) -> Workload | None:
        """Go on with whatever has taken the target's place, if anything has."""
        if later := await self._caller.ask(self._find_later):
            self._go_on_with(later)
        return later

    async def catch_up_in_time(self, seconds: float) -> bool:
        """For a wait that is cut short. False if the cluster could not be asked."""
        deadline = now() + (_REQUEST_LANDS_WITHIN if self._unanswered else 0)
        try:
            while not (later := await persist(self._find_later, seconds)):
                if now() >= deadline:
                    break
                await asyncio.sleep(_LOOK_EVERY)
        except ApiError:
            return False
        if later:
            self._go_on_with(later)
        return True

    async def remove_stale_placeholder(self, current: Workload) -> None:
        """For a workload that is about to be followed. A draft that stayed would pass for a heal later."""
        with suppress(ApiError):
            name = placeholder_name(current.name)
            if not (found := await persist(partial(self._api.workload, self._kind, name), _TIDY_WITHIN)):
                return
            if comes_after(found, self._progress.target):
                await asyncio.sleep(_REQUEST_LANDS_WITHIN)  # whoever made it may have sent the delete already
                if await persist(self._find_later, _TIDY_WITHIN):
                    return
            await self.remove_placeholder(current, _TIDY_WITHIN)

    async def remove_placeholder(self, current: Workload, seconds: float) -> None:
        """One that is not the target: a draft, or one whose successor exists."""
        target = self._progress.target
        name = placeholder_name(target.name)

        async def remove() -> None:
            found = await persist(partial(self._api.workload, self._kind, name), seconds)
            if found and is_same_run(found, target):
                self._has_draft = True
                if not await self._tie_companions(current):
                    return
                await persist(partial(self._api.delete, found, if_unchanged=False), seconds)
            self._has_draft = False
            if found and self._unanswered == name:
                self._unanswered = ""

        if not target.placeholder_for:
            with suppress(ApiError, TimeoutError):
                await first(remove(), timeout=seconds)

    def report_leftovers(self) -> None:
        target = self._progress.target
        draft = placeholder_name(target.name) if self._has_draft and not target.placeholder_for else ""
        for name in filter(None, {self._unanswered: None, draft: None}):
            notice = sentences.placeholder_left(self._kind, name, target.namespace)
            self._outbox.notice_once(f"left {name}", notice)

    @property
    def _time_left(self) -> float:
        return (self._options.timeout or math.inf) - self._caller.elapsed()

    async def _persist(self, request: Callable[[], Awaitable[T]]) -> T:
        return await persist(request, max(0, min(self._options.reconnect_timeout, self._time_left)))

    async def _create_placeholder(self, stored: StoredRun, old: Workload, heal: Heal) -> Workload:
        """One try. A draft of the same heal will do, and any other makes way."""
        heals, name = (*heals_of(old), heal), placeholder_name(stored.name)
        found = await self._api.workload(self._kind, name)
        if found and heals_of(found) != heals and PLACEHOLDER_ANNOTATION in found.annotations:
            await self._api.delete(found, if_unchanged=False)
        if not found or heals_of(found) != heals or found.deleting:
            body = stored.placeholder_body(heals, uuid.uuid4().hex)
            return await finished_if_quick(self._send_placeholder(name, body), ANSWER_AFTER_CANCEL)
        self._unanswered, self._has_draft = "", True
        return found

    async def _send_placeholder(self, name: str, body: dict[str, Any]) -> Workload:
        was_unanswered, self._unanswered = self._unanswered, name
        try:
            created = await self._api.create(self._kind, body)
        except ApiError as error:
            self._unanswered = name if error.may_have_taken_effect else was_unanswered
            raise
        self._unanswered, self._has_draft = "", True
        return created

    async def _tie_companions(self, owner: Workload) -> bool:
        stored, namespace = StoredRun.of(owner), self._api.namespace
        companions = [Companion({}, *ref, namespace, True) for ref in (stored.companions if stored else ())]
        return await Preparation((), companions, namespace, only_there=True).tie(
            self._api, owner, self._outbox
        )

    async def _work_has_started(self, heal: Heal, stored: StoredRun) -> bool:
        """One try."""
        work = healing.work_containers(stored.pod_spec)
        for uid in heal.unstarted_pods:
            events, _ = await self._api.list(Query(EVENTS, ABOUT, uid))
            if any(isinstance(each, Event) and healing.shows_a_start(each, work) for each in events):
                return True
        return False

    async def _last_checks(self, plan: SuccessorPlan, placeholder: Workload) -> Ending | None:
        """Just before each create, by when the old pods have stopped."""
        ask = self._caller.ask
        if await ask(partial(self._work_has_started, plan.heals[-1], plan.stored)):
            if (gap := Gap.of_all_pods("one started just as it was being replaced")) not in self._outbox.gaps:
                self._outbox.gap(gap)
            if not self._options.idempotent:
                return sentences.STARTED_MEANWHILE
        if self._time_left <= 0:
            return endings.overdue(self._options.timeout or 0, "being healed")
        if self._made_room:
            return None
        found = await ask(partial(self._api.workload, self._kind, placeholder.name))
        if not found or found.deleting:
            return sentences.PLACEHOLDER_DELETED
        if not (quota := await self._quota_that_placeholder_fills(plan)):
            return None
        if not plan.stored.companions:
            self._made_room = await ask(partial(self._api.delete, found, if_unchanged=False))
        elif quota.used == quota.requested:  # nothing else will ever make room
            return sentences.NO_ROOM_BESIDE_PLACEHOLDER
        return None

    async def _quota_that_placeholder_fills(self, plan: SuccessorPlan) -> QuotaAmounts | None:
        """A gated pod counts with all its requests. A Job that has no pods counts only as an object."""
        try:
            await self._api.create(self._kind, plan.job_body(()), dry_run=True)
        except ApiError as error:
            quota = quota_amounts(str(error))
            if quota and all(used <= quota.limited.get(name, 0) for name, used in quota.used.items()):
                return quota
        return None

    async def _find_later(self) -> Workload | None:
        """One try. The placeholder is read first: it is deleted only after the successor has been made."""
        target = self._progress.target
        name = target.placeholder_for or target.name
        placeholder = await self._api.workload(self._kind, placeholder_name(name))
        namesake = await self._api.workload(self._kind, name)
        if namesake and comes_after(namesake, target):
            return namesake
        if not (placeholder and comes_after(placeholder, target)) or placeholder.deleting:
            return None
        is_draft = (
            namesake and namesake.uid == heals_of(placeholder)[-1].replaced_uid and not namesake.deleting
        )
        return None if is_draft else placeholder

    def _note_submission(self, successor: Target, workload: Workload | None) -> None:
        self._unanswered = successor.name if successor.unanswered_create else ""
        if workload:
            self._go_on_with(workload)

    def _go_on_with(self, workload: Workload) -> None:
        before = self._progress.target
        target = replace(pinned(before, workload, submitted=True), already_finished=False)
        if workload.name == self._unanswered:
            self._unanswered = ""
        self._has_draft, self._made_room = self._has_draft or bool(before.placeholder_for), False
        self._progress.go_on_with(target)
        self._caller.retarget(target, workload)
        # A workload that came and went between the two was shown, if at all, by a process that is gone.
        if len(target.heals) - len(before.heals) > (not before.placeholder_for):
            self._outbox.gap(Gap.of_all_pods("it was healed while this wait was not following it"))
        self._report_heals(since=len(before.heals))

    def _report_heals(self, since: int) -> None:
        target = self._progress.target
        for heal in target.heals[since:]:
            self._outbox.notice_once(f"healed {heal.replaced_uid}", sentences.healed(target.ref, heal))
        self._outbox.describe("being healed")
        self._outbox.status(Status("pending", "it is being healed"))
