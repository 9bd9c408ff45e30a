"""The state, the diagnosis and the fix, from a single snapshot."""

from collections.abc import Sequence
from dataclasses import replace

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.diagnosis.progress import progress_of, status_with_progress
from jobtrail.model.diagnosis import Finding
from jobtrail.model.durations import format_duration
from jobtrail.model.explanation import Cause, Explanation
from jobtrail.model.kinds import JOB, POD
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Snapshot, Workload
from jobtrail.model.state import Target, WorkloadState
from jobtrail.model.text import labelled
from jobtrail.report import notices
from jobtrail.report.outcome import FinalFacts, outcome_before_contact, outcome_of, with_stage_seconds

_JOB_NAME = "job-name"  # a label


def explain_ending(ending: Ending, target: Target) -> Explanation:
    """For a workload that could not be read."""
    outcome = outcome_before_contact(ending, target)
    return Explanation(
        state=outcome.status, summary=outcome.summary, details=outcome.details, exit_code=outcome.exit_code
    )


def explain_ended(
    facts: FinalFacts, target: Target, state: WorkloadState, diagnoser: Diagnoser, notes: Sequence[str]
) -> Explanation:
    now = facts.snapshot.cluster_time if facts.snapshot else 0
    finished = replace(target, already_finished=True)
    held_up = diagnoser.held_up_at_the_end(facts.snapshot, facts.ending) if facts.snapshot else ()
    facts = with_stage_seconds(replace(facts, is_one_look=True, held_up=held_up), [state], now)
    outcome = outcome_of(facts, finished, state.history, diagnoser, cluster_time=now)
    details = (*outcome.details, *notes, *labelled(debug=[outcome.debug_command]))
    return Explanation(
        state=outcome.status, summary=outcome.summary, details=details, last_lines=outcome.last_lines
    )


def notes_on(workload: Workload, warnings: Sequence[str]) -> list[str]:
    job = workload.labels.get(_JOB_NAME) if workload.kind is POD else None
    return labelled(owner=[JOB.ref(job)] if job else (), warning=warnings)


def explain_unfinished(
    snapshot: Snapshot, target: Target, options: Options, diagnoser: Diagnoser, notes: Sequence[str]
) -> Explanation:
    diagnosis = diagnoser.diagnose(snapshot, options.main_containers)
    distinct = {each.fingerprint: each for each in reversed(diagnosis.findings) if _settled(each, snapshot)}
    findings, stage = list(reversed(distinct.values())), diagnosis.stage
    causes = tuple(map(_cause, findings))
    status, progress = status_with_progress(diagnosis, snapshot.workload), progress_of(snapshot.workload)
    state, age = status.state, format_duration(snapshot.cluster_time - snapshot.workload.created_at)
    is_said_below = causes or (stage and stage.summary == diagnosis.status.detail)
    told = (progress.text if progress else "") if is_said_below else status.detail
    detail = told and f": {told}"
    where = labelled(stage=[stage.text], cluster=["" if causes else stage.message]) if stage else ()
    return Explanation(
        state=state,
        summary=f"{target.ref} is {state}, {age} after it was created{detail}",
        causes=causes,
        details=(
            *where,
            *(line for each in findings for line in _describe(each, snapshot.cluster_time)),
            *notes,
        ),
        stage=stage,
    )


def _settled(finding: Finding, snapshot: Snapshot) -> bool:
    subject = finding.signal.subject
    return (
        not finding.signal.settle
        or not subject
        or snapshot.cluster_time - subject.created_at >= finding.signal.settle
    )


def _cause(finding: Finding) -> Cause:
    return Cause(
        rule=finding.rule.id,
        subject=notices.subject_of(finding),
        summary=finding.summary,
        message=finding.quote,
        fix=finding.fix,
        grace=finding.rule.grace if finding.fatal else None,
    )


def _describe(finding: Finding, cluster_time: float) -> list[str]:
    cause, outlook = _cause(finding), "goes on"
    if cause.grace is not None:
        time = notices.time_to_give_up(finding, cluster_time)
        outlook = f"gives up after {time}" if cause.grace else "gives up at once"
    return labelled(
        cause=[f"{cause.summary} ({cause.subject})"],
        cluster=[cause.message],
        fix=[cause.fix],
        rule=[f"{cause.rule}; a wait {outlook}"],
    )
