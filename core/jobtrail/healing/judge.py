"""Says what healing makes of an ending, from what the wait has seen. `healer` does what that calls for."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from jobtrail.aio import now
from jobtrail.healing import choice, sentences
from jobtrail.healing.memory import Declined
from jobtrail.healing.stored_run import StoredRun
from jobtrail.healing.trouble import Trouble, after_ending
from jobtrail.model.heals import Heal
from jobtrail.model.submission import ORIGINAL_ANNOTATION
from jobtrail.model.updates import Status
from jobtrail.report.outcome import FinalFacts

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run


class Judge:
    def __init__(self, run: Run) -> None:
        self._run, self._options, self._outbox = run, run.options, run.outbox

    def must_ask(self, facts: FinalFacts) -> bool:
        """Whether the submitter's wait may know better: it may have seen a pod cut short that had gone."""
        is_healable = facts.snapshot and ORIGINAL_ANNOTATION in facts.snapshot.workload.annotations
        return bool(is_healable and facts.unseen_pods) and not self._run.target.submitted

    def trouble(self, facts: FinalFacts) -> Trouble | None:
        current = self._run.current
        if facts.ending.status == "stuck" or not facts.snapshot:
            return current.decider.trouble
        return after_ending(facts.ending, facts.snapshot, current.history.pods, self._run.diagnoser)

    def choose(self, facts: FinalFacts) -> Heal | Declined | None:
        """None if healing has nothing to do with this ending."""
        current, snapshot = self._run.current, facts.snapshot
        if not snapshot or not current.target.submitted:
            return None
        records = current.history.pods
        if not (trouble := self.trouble(facts)):
            went_unseen = facts.unseen_pods or any(pod.may_have_run_unseen for pod in records.values())
            may_be_disruption = went_unseen and facts.ending.status == "failed"
            return choice.CAUSE_UNKNOWN if may_be_disruption and self._options.heals("disruption") else None
        if isinstance(chosen := choice.choose(trouble, snapshot, records, self._options), Declined):
            return chosen
        if not facts.ending.job_finished and (facts.unread or self._outbox.delivery_failure):
            return Declined("it has lines that were not shown, and stopping it would delete them")
        if self._run.budget.left(now()) <= 0:
            return Declined("its `timeout` has passed")
        return current.decider.healing_declined or chosen

    def stands(self, facts: FinalFacts, chosen: Heal | Declined | None) -> FinalFacts | None:
        """For an ending that is not healed. None if it was an ending only for the sake of a heal."""
        assert facts.snapshot
        workload = facts.snapshot.workload
        declined, trouble = chosen if isinstance(chosen, Declined) else Declined(), self.trouble(facts)
        if declined.why:
            self._outbox.notice_once(*sentences.declined(workload, declined.why))
        if facts.ending.wants_heal:
            self._run.current.decider.decline_healing(declined)
            return None
        if trouble and trouble.kind == "memory" and trouble.findings:  # the manifest is not to blame
            facts = replace(facts, ending=replace(facts.ending, fix=""))
        if self._options.heal or StoredRun.of(workload):  # the loop has held this back
            self._outbox.status(Status("finishing"))
        return replace(facts, advice=declined.advice)
