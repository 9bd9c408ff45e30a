"""Heals a workload, or finds the successor that another process has given it.

A heal takes two writes, and a process may die after either, or race with another:

1. One patch puts the heal on the old workload, and stops that if it has not ended. It carries the version
   that was read, so of two processes only one decides, and none decides against a clean-up.
2. The successor is submitted, under a name that follows from the old workload. Whoever sees the heal can do
   that, and the API server lets only one succeed.

So the cluster always shows how far a heal has got, also to a wait that may only read.
"""

from __future__ import annotations

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.aio import now
from jobtrail.healing import choice, memory, placeholder, sentences
from jobtrail.healing.judge import Judge
from jobtrail.healing.memory import Declined
from jobtrail.healing.plans import SuccessorPlan
from jobtrail.healing.stored_run import NODE_TYPE, StoredRun, dumped
from jobtrail.inputs.redaction import without_values
from jobtrail.kube.errors import ApiError
from jobtrail.kube.parsing import dig
from jobtrail.kube.retry import persist
from jobtrail.manifests.documents import Companion
from jobtrail.model.heals import SUCCESSOR_WITHIN, Heal, successor_name
from jobtrail.model.kinds import ABOUT, EVENTS, POD
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.record import follows, heals_after, heals_of, is_placeholder, record_of
from jobtrail.model.snapshot import Event, Query, Workload
from jobtrail.model.submission import HEALING_ANNOTATION, RUN_LABEL, USER_LABEL
from jobtrail.model.updates import Status
from jobtrail.pods.indexes import cut_short_mark
from jobtrail.pods.verdict import by_conditions, by_record
from jobtrail.report import endings
from jobtrail.report.outcome import FinalFacts
from jobtrail.report.result import Result
from jobtrail.submit import sharing, stopping
from jobtrail.submit.companions import CompanionObject
from jobtrail.submit.lookups import came_and_went
from jobtrail.submit.resumption import resumption_of
from jobtrail.submit.ties import Ties

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

_KARPENTERS_NODE = "karpenter.sh/nodepool"
_MOST_PROBES = 3  # a LimitRange's two bounds, and a quota's
# In seconds:
_LOOK_EVERY, _LATER_LOOK_EVERY = 1, 4
_PROMPT_HEAL = 60
_GIVES_WAY_FOR = 3
_PROBE_WITHIN = 10
_DECIDED_WITHIN = 120  # for another process, which may have died


class Healer:
    def __init__(self, run: Run) -> None:
        self._run, self._api, self._options, self._outbox = run, run.api, run.options, run.outbox
        self._judge = Judge(run)

    async def after(self, facts: FinalFacts) -> Workload | SuccessorPlan | FinalFacts | None:
        """What comes after an ending: a successor, one to submit, the ending itself, or more following."""
        assert facts.snapshot
        run, old, began = self._run, facts.snapshot.workload, now()
        while True:
            found = await run.ask(partial(self._api.workload, old.kind, old.name))
            old = found if found and found.uid == old.uid else replace(old, gone=True)
            if facts.ending.status == "succeeded" and (own := by_conditions(old)) and own.status == "failed":
                return None
            if later := await run.ask(partial(self.find_later, old)):
                return self._plan(later, heals_of(later)) if is_placeholder(later) else later
            is_decided = HEALING_ANNOTATION in old.annotations and not (old.gone or old.deleting)
            if record := record_of(old):  # a wait has cleaned up after the run, and any successor has gone
                if is_decided:
                    facts = FinalFacts(by_record(record), facts.snapshot, result=Result(record.result))
                return self._judge.stands(facts, None)
            if is_decided:
                run.current.decider.accept(None)
            if run.target.submitted and self._options.heal and run.gate.allows_healing():
                if is_decided:
                    return self._plan(old, heals_after(old))
                if HEALING_ANNOTATION in old.annotations and old.kind is not POD:
                    run.current.decider.accept(None)  # it was to be healed, so its ending is not the run's
                    return FinalFacts(sentences.DELETED_MEANWHILE, facts.snapshot)
                # Another wait under this run id may have seen the pod that this one missed.
                gives_way = (
                    self._judge.choose(facts) is choice.CAUSE_UNKNOWN and now() - began < _GIVES_WAY_FOR
                )
                if not gives_way and ((after := await self._heal(facts, old)) or not facts.ending.is_verdict):
                    return after
            elif self._may_be_healed_elsewhere(facts, is_decided, now() - began):
                if old.gone and await came_and_went(self._api, old.kind, self._next_name(old), run.ask):
                    return FinalFacts(sentences.SUCCESSOR_HAS_GONE, facts.snapshot)
                if run.budget.left(now()) <= 0:
                    return FinalFacts(run.budget.overdue("waiting for a heal"), facts.snapshot)
                self._outbox.notice_once(f"expected {old.uid}", sentences.expected(run.target.ref))
            else:
                return self._judge.stands(facts, None)
            self._outbox.describe("waiting for a heal")
            await asyncio.sleep(_LOOK_EVERY if now() - began < _PROMPT_HEAL else _LATER_LOOK_EVERY)

    async def find_later(self, old: Workload) -> Workload | None:
        """One try."""
        name = self._next_name(old)
        if (successor := await self._api.workload(old.kind, name)) and follows(successor, old.uid):
            return successor
        is_ours_and_gone = self._run.target.submitted and (old.gone or old.deleting or not old.version)
        return await placeholder.find_after(self._api, old) if is_ours_and_gone else None

    def _next_name(self, old: Workload) -> str:
        return successor_name(old.name, old.uid, len(self._run.target.heals))

    def ties_of(self, workload: Workload) -> Ties | None:
        """What lasts for the run, as a successor itself knows it. This process may have no manifest."""
        if not (self._run.target.submitted and self._run.target.heals and (stored := StoredRun.of(workload))):
            return None
        companions = [
            Companion({}, *ref, self._api.namespace, lasts_for_run=True) for ref in stored.companions
        ]
        return Ties(list(map(CompanionObject, companions)), 1)

    async def pause(self, plan: SuccessorPlan) -> None:
        left = plan.decided_at + choice.pause_before(plan.heals) - self._api.client.cluster_time()
        await asyncio.sleep(min(left, self._run.budget.left(now())))

    async def last_checks(self, plan: SuccessorPlan) -> Ending | None:
        """Just before each create of the successor, by when the old pods have stopped."""
        ask, old = self._run.ask, plan.old
        if await ask(partial(self._work_has_started, plan.heals[-1], plan.stored)):
            if (gap := Gap.of_all_pods("one started just as it was being stopped")) not in self._outbox.gaps:
                self._outbox.gap(gap)
            if not self._options.idempotent:
                return sentences.STARTED_MEANWHILE
        if self._run.budget.left(now()) <= 0:
            return self._run.budget.overdue("being healed")
        if await came_and_went(self._api, old.kind, plan.name(), ask):
            return endings.DELETED_UNSEEN
        token = old.labels.get(USER_LABEL, "")
        for ref in plan.stored.shared:
            shared = CompanionObject(Companion({}, *ref, lasts_for_run=False))
            if not await ask(partial(shared.lease, self._api.client, token, sharing.LEASE)):
                return sentences.cannot_run_again(f"another run has changed {shared.companion.ref} since")
        if old.gone or old.deleting:  # a bare pod that was taken away
            return None
        found = await ask(partial(self._api.workload, old.kind, old.name))
        if not found or found.uid != old.uid or found.deleting:
            return sentences.DELETED_MEANWHILE
        return sentences.cannot_run_again("another wait has ended the run") if record_of(found) else None

    def _may_be_healed_elsewhere(self, facts: FinalFacts, is_decided: bool, waited: float) -> bool:
        waited = max(waited, self._api.client.cluster_time() - facts.ending.at) if facts.ending.at else waited
        if is_decided:
            return waited < SUCCESSOR_WITHIN
        has_trouble = self._judge.trouble(facts) or self._judge.must_ask(facts)
        return not self._run.target.submitted and bool(has_trouble) and waited < _DECIDED_WITHIN

    # Healing.

    async def _heal(self, facts: FinalFacts, old: Workload) -> SuccessorPlan | FinalFacts | None:
        """None if the old workload has changed since it was read."""
        assert facts.snapshot
        seen, stored, heal = facts.snapshot.workload, StoredRun.of(old), self._judge.choose(facts)
        was_taken_away = seen.gone or seen.deleting
        if not (isinstance(heal, Heal) and stored) or ((old.gone or old.deleting) and not was_taken_away):
            return self._judge.stands(facts, heal)
        goes = was_taken_away or not (by_conditions(old) or stopping.patch_for(old))
        can_restore = self._run.submitting and self._run.submitting.can_restore_companions
        if goes and stored.companions and not can_restore:
            _, kind, name = stored.companions[0]
            return self._judge.stands(
                facts, Declined(f"{kind.lower()}/{name} lasts only as long as this Pod does")
            )
        self._outbox.describe("being healed")
        try:
            if isinstance(heal := await self._fitted(heal, stored, old), Declined):
                return self._judge.stands(facts, heal)
            resumes = resumption_of(old, stored.body, self._options.resume_indexes, has_changed=False)
            heal = replace(heal, change=sentences.change(heal, repeats="" if resumes else old.completed))
            if not self._options.idempotent and await self._run.ask(
                partial(self._work_has_started, heal, stored)
            ):
                return self._judge.stands(facts, choice.WORK_HAS_STARTED)
            if not was_taken_away:
                # One that had not ended is stopped only in the very state in which it was found stuck.
                old = old if facts.ending.is_verdict else seen
                if not (decided := await self._decide(heal, old)):
                    return None
                old = decided
        except ApiError as error:
            return self._judge.stands(facts, Declined(without_values(error.with_fix, stored.body)))
        return self._plan(old, (*heals_of(old), heal))

    async def _decide(self, heal: Heal, old: Workload) -> Workload | None:
        """The first write. Returns what is left of the old workload, or None if that had changed."""
        gate, stop = self._run.gate, stopping.patch_for(old)
        seconds = max(0, min(self._options.reconnect_timeout, self._run.budget.left(now())))
        annotations = {HEALING_ANNOTATION: dumped([heal])} | cut_short_mark(
            self._run.current.history.export()
        )
        changes = {"metadata": {"annotations": annotations}}
        if by_conditions(old):
            return old if await persist(partial(gate.patch, old, changes, to_heal=True), seconds) else None
        if stop:
            return (
                old
                if await persist(partial(stopping.stop, gate, old, changes, to_heal=True), seconds)
                else None
            )
        is_deleted = await persist(partial(gate.delete, old, to_heal=True), seconds)
        return replace(old, gone=True) if is_deleted else None

    def _plan(self, old: Workload, heals: tuple[Heal, ...]) -> SuccessorPlan:
        stored = StoredRun.of(old)
        assert stored
        if is_placeholder(old):
            old = replace(old, name=self._run.target.name, gone=True)
        ended_at = (ending := by_conditions(old)) and ending.at
        self._outbox.notice_once(
            f"healed {heals[-1].replaced_uid}", sentences.healed(self._run.target.ref, heals[-1])
        )
        self._outbox.describe("being healed")
        self._outbox.status(Status("pending", "it is being healed"))
        decided_at = ended_at or self._api.client.cluster_time()
        return SuccessorPlan(stored, heals, old, old.labels.get(RUN_LABEL, ""), decided_at, self._options)

    async def _fitted(self, heal: Heal, stored: StoredRun, old: Workload) -> Heal | Declined:
        """With what the cluster tells beforehand. Each question takes a right that the Role may lack."""
        for node in heal.nodes if heal.insists else ():
            with suppress(ApiError):
                labels = await persist(partial(self._api.node_labels, node), 0)
                if _KARPENTERS_NODE in labels and NODE_TYPE in labels:
                    heal = replace(heal, node_types=(*heal.node_types, labels[NODE_TYPE]))
        for _ in range(_MOST_PROBES if heal.resizes else 0):
            if not (bound := memory.bound_in(await self._refusal_of_its_pod(heal, stored, old))):
                break
            if isinstance(fitted := memory.within(heal, bound), Declined):
                return fitted
            heal = fitted
        return heal

    async def _refusal_of_its_pod(self, heal: Heal, stored: StoredRun, old: Workload) -> str:
        """In a dry run. Without one, the successor is refused instead, and is healed in its turn."""
        heals = heals_of(old)
        name = successor_name(old.name, old.uid, len(heals))
        template = dig(stored.workload_body((*heals, heal), name), old.kind.pod_template)
        metadata = {"name": name, "labels": dig(template, ("metadata", "labels"))}
        pod = {"kind": "Pod", "metadata": metadata, "spec": template["spec"]}
        try:
            await persist(partial(self._api.create, POD, pod, dry_run=True), 0, answer_within=_PROBE_WITHIN)
        except ApiError as error:
            return str(error)
        return ""

    async def _work_has_started(self, heal: Heal, stored: StoredRun) -> bool:
        """One try."""
        work = choice.work_containers(stored.pod_spec)
        for uid in heal.unstarted_pods:
            events, _ = await self._api.list(Query(EVENTS, ABOUT, uid))
            if any(isinstance(each, Event) and choice.shows_a_start(each, work) for each in events):
                return True
        return False
