"""Decides, from one snapshot and the time, what to tell the user and whether the wait is over.

It does no I/O, and it never sees an event, only the present state. So a start, a resume from a checkpoint
and a watch that was broken are all the same to it. For each snapshot it does this, in order:

1. Charge the time since the last snapshot to the grace timers.
2. Record what the pods did, and report any that were disrupted.
3. If the workload has ended, stay a little for pods that are still stopping, and then end with its verdict.
4. Otherwise ask the diagnoser why it is not running, report what is new, and end if a limit of the user's
   has passed, the workload is to be healed, or a grace timer has expired.

The `Decision` also says how soon the passing of time alone would change it, so that the loop can sleep.
An ending is only proposed here: the loop reads the cluster afresh, and asks again, before it acts on one.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from jobtrail.diagnosis.diagnoser import Diagnoser, Diagnosis
from jobtrail.diagnosis.grace import GraceTimers
from jobtrail.diagnosis.progress import status_with_progress, tenths_ended
from jobtrail.diagnosis.stage_log import StageLog
from jobtrail.healing import choice, sentences
from jobtrail.healing.memory import Declined
from jobtrail.healing.trouble import Trouble, while_unfinished
from jobtrail.logs.prefixes import is_selected
from jobtrail.model.diagnosis import Finding
from jobtrail.model.heals import Heal
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.snapshot import Pod, Snapshot, Workload
from jobtrail.model.stage import Stage
from jobtrail.model.state import WorkloadState
from jobtrail.model.updates import Notice, Status
from jobtrail.pods.history import PodHistory
from jobtrail.pods.verdict import seconds_to_stay, verdict
from jobtrail.report import endings, notices

if TYPE_CHECKING:
    from jobtrail.lifecycle.budget import Budget

_LOOK_AT_LEAST_EVERY = 60  # seconds; it keeps the times in a checkpoint current
_STAGE_IS_SLOW = 20  # seconds
_BETWEEN_PROGRESS_LINES = 5  # seconds, at the least


@dataclass(frozen=True, slots=True, kw_only=True)
class Clocks:
    """In seconds."""

    now: float  # monotonic
    silent_for: float = 0.0  # since a running container whose log we can read last printed
    blind_for: float = 0.0  # since the cluster stopped answering


@dataclass(slots=True)
class Decision:
    status: Status
    changed: list[Pod]
    notices: list[Notice] = field(default_factory=list)
    one_off_notices: dict[str, Notice] = field(default_factory=dict)  # each to be given once, by its key
    gaps: list[Gap] = field(default_factory=list)
    ending: Ending | None = None
    stage: Stage | None = None  # if it holds the work up
    look_again_in: float = math.inf

    def due(self, seconds: float, ending: Ending | None = None) -> None:
        """Something happens in so many seconds. Of the endings that are due now, the first stands."""
        self.look_again_in = min(self.look_again_in, seconds)
        if seconds <= 0:
            self.ending = self.ending or ending


class Decider:
    def __init__(self, saved: WorkloadState, options: Options, diagnoser: Diagnoser, budget: Budget) -> None:
        self.verdict = saved.verdict  # once known it stands, even if the workload is then deleted
        self.history = PodHistory(saved.history, options.main_containers)
        self.timers = GraceTimers(saved.timers)
        self.stages = StageLog(saved.timeline)
        self.findings: tuple[Finding, ...] = ()  # in the last snapshot
        self.trouble: Trouble | None = None  # what healing could mend, while the workload is unfinished
        self.healing_declined: Declined | None = None
        self.held_up: tuple[Finding, ...] = ()  # as last seen: an operator may delete those pods at its end
        self._options, self._diagnoser, self._budget = options, diagnoser, budget
        self._status = Status("pending")
        self._counted_until: float | None = None
        self._decided_at: float | None = None
        self._progress_told: tuple[int, float] | None = None  # the tenths that had ended, and when

    def accept(self, late_verdict: Ending | None) -> None:
        """For a workload that finished just as we gave up on it. None, for one that is healed, lifts it."""
        self.verdict = late_verdict

    def decline_healing(self, declined: Declined) -> None:
        """For a heal that was chosen and could not be made. The workload then has its rule's whole grace."""
        self.healing_declined = declined

    def decide(self, snapshot: Snapshot, clocks: Clocks) -> Decision:
        self._count_time(clocks)
        changes = self.history.record(snapshot)
        decision = Decision(self._status, changes.changed, gaps=self._of_shown_logs(changes.gaps))
        decision.notices += [
            notices.pod_disrupted(pod, self._diagnoser.explain(pod)) for pod in changes.disrupted
        ]
        decision.one_off_notices = self._one_off_notices(snapshot, changes.changed)
        self.trouble, self.findings = None, ()
        if ending := verdict(snapshot, self.history.pods, self.verdict, self._options.main_containers):
            self.held_up = self._diagnoser.held_up_at_the_end(snapshot, ending, self.held_up)
            self.timers.observe((), (), snapshot.cluster_time)
            self.stages.record(snapshot, None, is_blind=bool(clocks.blind_for))
            self._conclude(decision, ending, seconds_to_stay(snapshot, ending), clocks.now)
        else:
            diagnosis = self._diagnoser.diagnose(snapshot, self._options.main_containers)
            self.findings, self.held_up = diagnosis.findings, diagnosis.held_up
            self.timers.observe(diagnosis.findings, changes.started, snapshot.cluster_time)
            self.stages.record(snapshot, diagnosis, is_blind=bool(clocks.blind_for))
            self._go_on(decision, diagnosis, clocks, snapshot)
        self._status = decision.status
        return decision

    def _of_shown_logs(self, gaps: list[Gap]) -> list[Gap]:
        shown = {pod.name: pod.shown for pod in self.history.pods.values()} if gaps else {}
        return [
            gap
            for gap in gaps
            if self._options.containers or is_selected(gap.container, self._options, shown[gap.pod])
        ]

    def _count_time(self, clocks: Clocks) -> None:
        """A cause may have been mended while we could not see, so that time is not held against it."""
        passed = clocks.now - (clocks.now if self._counted_until is None else self._counted_until)
        self.timers.advance(max(0.0, passed - clocks.blind_for))
        self._counted_until = clocks.now

    def _conclude(self, decision: Decision, ending: Ending, stay: float, now: float) -> None:
        if self._decided_at is None:
            self._decided_at = now
        if ending.is_verdict:
            self.verdict = ending
        decision.status = Status("finishing")
        self._budget.enter("finishing", now)
        decision.due(self._decided_at + stay - now, ending)

    def _go_on(self, decision: Decision, diagnosis: Diagnosis, clocks: Clocks, snapshot: Snapshot) -> None:
        decision.status = diagnosis.status
        self._budget.enter(decision.status.state, clocks.now)
        decision.notices += [
            notices.trouble(each, snapshot.cluster_time)
            for each in diagnosis.findings
            if self.timers.report_once(each)
        ]
        decision.due(_LOOK_AT_LEAST_EVERY)
        self._report_stage(decision, diagnosis)
        decision.status = status_with_progress(diagnosis, snapshot.workload)
        self._report_progress(decision, snapshot.workload, clocks.now)
        starting_for = None if clocks.blind_for else self._starting_for(snapshot)
        for limit in self._budget.while_following(
            replace(diagnosis, status=decision.status), clocks.silent_for, starting_for
        ):
            decision.due(*limit)
        if not clocks.blind_for:
            self._consider_a_heal(decision, diagnosis, snapshot)
            finding = self.timers.expired()
            ending = endings.stuck(finding, self.timers.spent_on(finding)) if finding else None
            decision.due(self.timers.next_change(), ending)

    def _report_stage(self, decision: Decision, diagnosis: Diagnosis) -> None:
        """A stage that lasts is told of by itself, unless a rule has said more."""
        stage = diagnosis.stage
        if not stage or (decision.status.state == "running" and stage.name != "init-container"):
            return
        is_explained = any(each.summary == decision.status.detail for each in diagnosis.findings)
        if stage.name != "running" and decision.status.state != "queued" and not is_explained:
            decision.stage = stage
        if decision.status.state == "pending" and decision.status.detail == stage.summary:
            if (lasted := min(stage.seconds, self.stages.lasted)) < _STAGE_IS_SLOW:
                decision.due(_STAGE_IS_SLOW - lasted + 1)
            else:
                decision.one_off_notices[f"stage {stage.name} {stage.container}"] = notices.held_at(stage)

    def _report_progress(self, decision: Decision, job: Workload, now: float) -> None:
        """With each tenth of the work, however many pods that takes. The last is left to the ending."""
        if not (progress := decision.status.progress):
            return
        tenths = tenths_ended(job)
        told, told_at = self._progress_told = self._progress_told or (tenths, now)
        if not told < tenths < 10:
            return
        if (left := told_at + _BETWEEN_PROGRESS_LINES - now) > 0:
            decision.due(left)
        else:
            self._progress_told = tenths, now
            decision.one_off_notices[f"progress {job.uid} {tenths}"] = notices.progress(progress)

    def _consider_a_heal(self, decision: Decision, diagnosis: Diagnosis, snapshot: Snapshot) -> None:
        workload, records = snapshot.workload, self.history.pods
        self.trouble = trouble = while_unfinished(diagnosis.findings, snapshot, records, self._diagnoser)
        if not trouble or not self._options.heals(trouble.kind) or self.healing_declined:
            return
        left = min(
            (choice.move_after(each) - self.timers.spent_on(each) for each in trouble.findings), default=0
        )
        if left > 0:
            decision.due(left)
        elif isinstance(chosen := choice.choose(trouble, snapshot, records, self._options), Heal):
            decision.due(0, sentences.to_heal(chosen))
        elif chosen.why:
            key, notice = sentences.declined(workload, chosen.why)
            decision.one_off_notices[key] = notice

    def _starting_for(self, snapshot: Snapshot) -> float | None:
        """Since the latest pod got its node. None if none has, or if a container has run."""
        if not self._options.start_timeout or any(record.runs for record in self.history.pods.values()):
            return None
        placed = (pod.condition("PodScheduled") for pod in snapshot.pods if pod.live)
        latest = max((each.since for each in placed if each and each.since), default=None)
        return latest and snapshot.cluster_time - latest

    def _one_off_notices(self, snapshot: Snapshot, changed: list[Pod]) -> dict[str, Notice]:
        workload = snapshot.workload
        ref = workload.kind.ref(workload.name)
        found = dict(
            pair for admission in snapshot.admissions for pair in notices.queue_notices(admission, ref)
        )
        names = [container.name for pod in changed for container in pod.containers]
        none_selected = names and not any(is_selected(name, self._options) for name in names)
        if none_selected and not workload.kind.has_roles:  # there, another role's pods may have the container
            found["containers"] = notices.no_container_selected(names)
        return found
