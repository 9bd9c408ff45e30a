"""Decides what becomes of a workload when its wait ends. `cleanup` carries that out.

By default, little is deleted. What a retry or a person may need is kept, with a record of how it ended, and
its TTL removes it later. docs/submitting.md has the table.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from jobtrail.lifecycle.expiry import expiry_of
from jobtrail.model.kinds import QUEUE_LABEL
from jobtrail.model.options import Options, default_ttl
from jobtrail.model.outcome import Cleanup, Ending
from jobtrail.model.record import Record, has_id, heals_of, record_of, ttl_of
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target
from jobtrail.model.submission import (
    HEALING_ANNOTATION,
    LASTING_ANNOTATION,
    OUTCOME_ANNOTATION,
    SAFE_TTL,
    SECRETS_ANNOTATION,
    SKIPS_ANNOTATION,
    SUSPENDED_ANNOTATION,
    UNREAD_ANNOTATION,
)
from jobtrail.pods.verdict import STOPPED, by_conditions
from jobtrail.report import endings, whereabouts
from jobtrail.report.result import Result
from jobtrail.submit import stopping
from jobtrail.submit.stopping import Json, at_path, merged

_LEFT_ALONE = Cleanup("kept")


@dataclass(frozen=True, kw_only=True)
class Situation:
    ending: Ending
    target: Target
    options: Options
    result: Result
    stage_seconds: Mapping[str, int]
    has_unread: bool  # the cluster may have the only copy of lines that were wanted
    has_finished_pods: bool
    others_succeeded: bool  # the other workloads of the call
    cluster_time: float
    pods_seen_to_end: int
    was_unwatched: bool = False  # it ran on after its wait had ended, so a pod may have just ended unread
    healed_and_read: Collection[str] = ()  # the uids of the predecessors whose lines this wait has shown
    marks: Mapping[str, str] = field(default_factory=dict)  # annotations to go with the record

    @classmethod
    def of_abandoned(cls, workload: Workload, options: Options, cluster_time: float) -> "Situation":
        """For one that this wait has not followed, and so knows only by what the workload says."""
        return cls(
            ending=endings.INTERRUPTED,
            target=Target(submitted=True, ttl=ttl_of(workload), heals=heals_of(workload)),
            options=replace(options, on_give_up="stop"),
            result=Result(is_known=False),
            stage_seconds={},
            has_unread=UNREAD_ANNOTATION in workload.annotations,
            has_finished_pods=False,
            others_succeeded=True,
            cluster_time=cluster_time,
            pods_seen_to_end=0,
        )

    @property
    def is_over(self) -> bool:
        """A failure by `main_container` leaves the Job running, and so counts as giving up on it."""
        return self.ending.status == "succeeded" or self.ending.job_finished

    @property
    def asked_for(self) -> str:
        """Blank where it is to be left alone."""
        if self.is_over:
            return (self.options.on_finish or "default") if self.target.submitted else ""
        choice = self.options.on_give_up or ("stop" if self.target.submitted else "keep")
        return "" if choice == "keep" else choice

    def record_for(self, workload: Workload) -> Record:
        if not self.ending.is_verdict or self.ending.reason == STOPPED:
            return Record("stopped", at=int(self.cluster_time), stage_seconds=self.stage_seconds)
        status: Literal["succeeded", "failed"] = (
            "succeeded" if self.ending.status == "succeeded" else "failed"
        )
        ending, result = self.ending, self.result
        record = Record(status, ending.reason, ending.at, stage_seconds=self.stage_seconds)
        # A result may hold a secret, and more people can read a Job than its pods' logs.
        if result.error or (result.value is not None and SECRETS_ANNOTATION in workload.annotations):
            return record._replace(left_in_pod=True)
        return record._replace(has_result=result.is_known, result=result.value)


@dataclass(frozen=True)
class CleanupPlan:
    """`reconsider` is for a workload that has finished since it was given up on."""

    action: Literal["reconsider", "delete", "patch", "stop"]
    then: Cleanup = _LEFT_ALONE
    changes: dict[str, Any] = field(default_factory=dict)


def plan_cleanup(case: Situation, workload: Workload) -> CleanupPlan:
    if case.is_over:
        return _after_the_end(case, workload)
    found = by_conditions(workload)
    is_at_rest = bool(found)  # a heal, or an earlier try at this, has stopped it
    if found and not (
        case.ending.is_verdict or found.reason == STOPPED or HEALING_ANNOTATION in workload.annotations
    ):
        return CleanupPlan("reconsider")
    would_be_resumed = case.asked_for == "suspend" and QUEUE_LABEL in workload.labels
    if would_be_resumed and not case.target.submitted:  # nobody has asked for it to be stopped for good
        return CleanupPlan("patch", Cleanup("kept", (whereabouts.queue_would_resume(workload.kind),)))
    if case.asked_for == "stop" or would_be_resumed or (case.asked_for == "suspend" and is_at_rest):
        if workload.ended_pods > case.pods_seen_to_end and UNREAD_ANNOTATION in workload.annotations:
            case = replace(case, has_unread=True)  # a pod has ended since the wait last looked
        has_finished_part = case.has_finished_pods or workload.ended_pods or case.target.heals
        has_finished_part = has_finished_part or SKIPS_ANNOTATION in workload.annotations
        is_worth_keeping = has_finished_part or case.has_unread or is_at_rest or not case.target.submitted
        if is_at_rest or (is_worth_keeping and stopping.patch_for(workload)):
            return _kept(case, workload, "patch" if is_at_rest else "stop", "stopped")
    if case.ending.is_verdict and case.has_unread:
        return CleanupPlan("patch", Cleanup("kept", kept_for="its lines"))
    if case.asked_for == "suspend" and not would_be_resumed:
        if not (suspension := stopping.suspension(workload)):
            remark = whereabouts.could_not("suspend", workload.kind, "its spec does not allow that")
            return CleanupPlan("patch", Cleanup("kept", (remark,)))
        # The annotation tells a retry that nobody is going to resume it.
        changes = merged(suspension, _annotated({SUSPENDED_ANNOTATION: "true", **case.marks}))
        return CleanupPlan("patch", Cleanup("suspended"), changes)
    return CleanupPlan("delete", Cleanup("deleted"))


def turns_on_unread_lines(case: Situation, workload: Workload) -> bool:
    """Whether lines that the wait does not know of would have it stopped in a way that keeps them."""
    if case.is_over or case.has_unread or not case.options.show_log:
        return False
    return plan_cleanup(replace(case, has_unread=True), workload).action == "stop"


def plan_for_predecessor(case: Situation, old: Workload) -> CleanupPlan:
    """It is kept as a failed one is, and tells whoever finds it how the run ended."""
    owes_log = UNREAD_ANNOTATION in old.annotations and old.uid not in case.healed_and_read
    case = replace(case, marks={}, has_unread=case.has_unread or owes_log)
    is_unwanted = case.asked_for == "delete" and not case.has_unread
    return CleanupPlan("delete") if is_unwanted else _kept(case, old, "patch", "kept")


def _after_the_end(case: Situation, workload: Workload) -> CleanupPlan:
    succeeded = case.ending.status == "succeeded"
    if case.asked_for == "default":
        is_wanted = not succeeded or has_id(workload) or LASTING_ANNOTATION in workload.annotations
    else:
        is_wanted = case.asked_for == "keep" or (case.asked_for == "delete-succeeded" and not succeeded)
    is_wanted |= case.asked_for != "delete" and _waits_for_others(case, workload)
    if not (is_wanted or case.has_unread):
        return CleanupPlan("delete", Cleanup("deleted"))
    # After a success by `main_container`, a sidecar would keep it running, and its TTL from beginning.
    runs_on = not (case.ending.job_finished or by_conditions(workload) or case.asked_for == "keep")
    if runs_on and not case.has_unread and stopping.patch_for(workload):
        return _kept(case, workload, "stop", "stopped")
    return _kept(case, workload, "patch", "kept")


def _waits_for_others(case: Situation, workload: Workload) -> bool:
    """Whether it is a success that a retry of the other workloads would otherwise run again."""
    return case.ending.status == "succeeded" and not case.others_succeeded and has_id(workload)


def _kept(
    case: Situation, workload: Workload, action: Literal["patch", "stop"], fate: Literal["kept", "stopped"]
) -> CleanupPlan:
    earlier, own = record_of(workload), case.record_for(workload)
    record = earlier if earlier and (earlier.has_result or not own.has_result) else own
    changes = {} if record is earlier else _annotated({OUTCOME_ANNOTATION: record.dumps(), **case.marks})
    if not case.target.submitted:
        # Our stop starts its TTL, and a short one would take the unread lines with it.
        is_short = workload.ttl is not None and workload.ttl < SAFE_TTL and not workload.kind.edits_rerun
        if action == "stop" and case.has_unread and is_short and workload.kind.ttl:
            changes = merged(changes, at_path(workload.kind.ttl, SAFE_TTL))
        return CleanupPlan(action, Cleanup(fate, kept_for="a look"), changes)
    may_owe_log = case.has_unread or (case.was_unwatched and action == "stop")
    if not may_owe_log and UNREAD_ANNOTATION in workload.annotations:
        changes = merged(changes, _annotated({UNREAD_ANNOTATION: None}))
    until, timing = expiry_of(
        workload,
        default_ttl(case.options),
        case.cluster_time,
        has_unread=case.has_unread,
        is_awaited=_waits_for_others(case, workload),
    )
    then = Cleanup(fate, kept_for=_purpose(case, workload), until=until)
    return CleanupPlan(action, then, merged(changes, timing))


def _purpose(
    case: Situation, workload: Workload
) -> Literal["a look", "a retry", "a lasting workload", "its lines"]:
    if case.has_unread:
        return "its lines"
    if case.ending.status != "succeeded":
        return "a look"
    if has_id(workload):
        return "a retry"
    return "a lasting workload" if LASTING_ANNOTATION in workload.annotations else "a look"


def _annotated(annotations: dict[str, str | None]) -> Json:
    return {"metadata": {"annotations": annotations}}
