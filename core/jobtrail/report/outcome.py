"""Puts the outcome together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.logs.last_lines import LastLines
from jobtrail.model.durations import format_duration
from jobtrail.model.heals import Heal, HealKind, latest_sizes
from jobtrail.model.options import Options
from jobtrail.model.outcome import Attempt, Cleanup, Ending, Gap, Outcome, as_datetime
from jobtrail.model.record import record_of
from jobtrail.model.snapshot import Exit, Snapshot
from jobtrail.model.state import History, Target, WorkloadState
from jobtrail.model.text import counted, labelled
from jobtrail.model.updates import Notice
from jobtrail.pods.attempts import Decisive, attempts, decisive
from jobtrail.pods.history import DELETED, KILLED
from jobtrail.pods.indexes import IndexEndings, index_endings
from jobtrail.report import notices, whereabouts
from jobtrail.report.result import Result, by_index, result
from jobtrail.report.stage_seconds import stage_seconds, where_the_time_went

_LONGEST_LAST_LINE = 1000
_REPEATED_LINES = 5


@dataclass(frozen=True)
class FinalFacts:
    """How the following ended, and what was learnt after that."""

    ending: Ending
    snapshot: Snapshot | None = None  # the last one; None if the following was cut short
    unread: Sequence[Gap] = ()  # lines that were wanted, and that the cluster may still have
    decisive: Decisive | None = None
    last_lines: Sequence[bytes] = ()  # of the decisive run
    result: Result = field(default_factory=Result)
    unseen_pods: Sequence[str] = ()
    advice: str = ""  # on healing, to add to the fix
    indexes: IndexEndings | None = None
    trouble: HealKind | None = None
    stage_seconds: Mapping[str, int] = field(default_factory=dict)

    @property
    def exit(self) -> Exit | None:
        return self.decisive.run.exit if self.decisive and self.decisive.run else None

    def ended_at(self, cluster_time: float) -> float:
        return self.ending.at or (self.exit and self.exit.at) or cluster_time

    @property
    def notice_about_result(self) -> Notice | None:
        """A failure with no container to blame, such as a missed deadline, has no result to miss."""
        return self.result.notice if self.ending.status == "succeeded" or self.exit else None


class _Cause(NamedTuple):
    text: str = ""
    quote: str = ""
    fix: str = ""


def with_known_verdict(facts: FinalFacts, state: WorkloadState, options: Options) -> FinalFacts:
    """A verdict that is known stands, whatever cut the following short. Its log then counts as unread."""
    if facts.snapshot or not state.verdict:
        return replace(facts, indexes=facts.indexes or index_endings(state.history, facts.ending))
    cancelled = facts.ending.status == "interrupted"
    why = "the wait ended before their logs were read" if cancelled else "the cluster cannot be reached"
    has_unread = not state.drained if options.show_log else options.result == "last-line"
    about = decisive(state.history.pods, state.verdict)
    unread = [Gap.of_all_pods(why)] if has_unread else []
    found, indexes = result(about, LastLines(), options), index_endings(state.history, state.verdict)
    if indexes and not indexes.has_success_policy:
        each = {index: result(pod, LastLines(), options) for index, pod in indexes.completed.items()}
        found = by_index(each, indexes.total)
    if not (found.is_known or found.error):  # its pod may well have one
        found = found._replace(error="the wait ended before the pod that did the work was read")
    return FinalFacts(state.verdict, unread=unread, decisive=about, result=found, indexes=indexes)


def with_stage_seconds(
    facts: FinalFacts, workloads: Sequence[WorkloadState], cluster_time: float
) -> FinalFacts:
    """A wait that has left its record on the workload saw more than the cluster can still tell."""
    record = record_of(facts.snapshot.workload) if facts.snapshot else None
    if record and record.stage_seconds and record.status == facts.ending.status:
        return replace(facts, stage_seconds=record.stage_seconds)
    ended_at, unseen = facts.ended_at(cluster_time), bool(facts.unseen_pods)
    return replace(
        facts, stage_seconds=stage_seconds(workloads, facts.ending, ended_at, has_unseen_pods=unseen)
    )


def outcome_of(
    facts: FinalFacts,
    target: Target,
    history: History,
    diagnoser: Diagnoser,
    *,
    cluster_time: float = 0.0,
    shows_log: bool = False,
) -> Outcome:
    """How it ended. `with_fate` adds what became of the workload after that."""
    ending, about = facts.ending, facts.decisive
    failed = about if ending.status == "failed" else None
    cause = _cause(failed, diagnoser) if failed else _Cause()
    ended_at = facts.ended_at(cluster_time)
    summary = ending.summary or _verdict_summary(facts, target, history, ended_at, cluster_time)
    unseen = [Attempt(pod=name, reason=DELETED) for name in facts.unseen_pods if name]
    outcome = Outcome(
        status=ending.status,
        kind=target.kind,
        name=target.name,
        namespace=target.namespace,
        uid=target.uid or None,
        summary=f"{target.ref} {summary}",
        reason=ending.reason,
        message=ending.message,
        cause=cause.text,
        fix=_fix(facts, cause, target),
        rule=ending.rule,
        permanent=ending.permanent,
        container_exit_code=facts.exit.code if facts.exit else None,
        started_at=as_datetime(history.started_at),
        ended_at=as_datetime(ended_at),
        attempts=(*unseen, *attempts(history.pods.values())),
        last_lines=tuple(
            line.decode(errors="replace")[:_LONGEST_LAST_LINE] for line in facts.last_lines if failed
        ),
        result=facts.result.value,
        result_error=facts.result.error if ending.status == "succeeded" else "",
        workload_finished=ending.job_finished,
        heals=target.heals,
        trouble=facts.trouble,
        indexes=facts.indexes.numbers if facts.indexes else None,
        stage_seconds=dict(facts.stage_seconds),
    )
    interleaved = shows_log and bool(facts.snapshot and facts.snapshot.workload.parallel)
    return replace(outcome, details=tuple(_details(outcome, ending, cause, repeat_lines=interleaved)))


def outcome_before_contact(ending: Ending, target: Target) -> Outcome:
    return outcome_of(FinalFacts(ending), target, History(), Diagnoser())


def with_fate(
    outcome: Outcome, target: Target, cleanup: Cleanup, *, lost: Sequence[Gap], unread: Sequence[Gap]
) -> Outcome:
    """Say what became of the workload, in place of whatever the outcome said of that before."""
    logs_are_gone = cleanup.fate in ("deleted", "suspended", "absent")
    # A workload that runs on will print more anyway, so only one that is over has gaps at its end.
    is_over = outcome.has_verdict or logs_are_gone or cleanup.fate == "stopped"
    gaps, to_read = (*lost, *(unread if is_over else ())), unread if is_over and not logs_are_gone else ()
    missing = [f"lines may be missing in {counted(len(gaps), 'place')}, as said above" if gaps else ""]
    lines = (*labelled(missing=missing), *whereabouts.describe(outcome, target, cleanup, to_read))
    return replace(
        outcome,
        gaps=gaps,
        unread=bool(unread) and not logs_are_gone,
        fate=cleanup.fate,
        kept_until=as_datetime(cleanup.until),
        details=(*outcome.details[: len(outcome.details) - len(outcome.whereabouts)], *lines),
        whereabouts=lines,
    )


def _fix(facts: FinalFacts, cause: _Cause, target: Target) -> str:
    if facts.ending.status == "succeeded":
        return _sizes_that_succeeded(target.heals)
    return "; ".join(filter(None, (facts.ending.fix or cause.fix, facts.advice)))


def _sizes_that_succeeded(heals: Sequence[Heal]) -> str:
    listed = " and ".join(each.text for each in latest_sizes(heals).values())
    return listed and f"it succeeded with a memory limit of {listed}; put that in the manifest"


def _details(outcome: Outcome, ending: Ending, cause: _Cause, *, repeat_lines: bool) -> list[str]:
    """Among other pods' lines, those of the container that failed are hard to find, so they are repeated."""
    seen = f", seen for {format_duration(ending.seen_for)}" if ending.seen_for >= 1 else ""
    return labelled(
        healed=[heal.text for heal in outcome.heals],
        cause=[cause.text],
        cluster=[cause.quote, "" if outcome.succeeded else outcome.message],
        fix=[outcome.fix],
        rule=[outcome.rule and outcome.rule + seen],
        log=outcome.last_lines[-_REPEATED_LINES:] if repeat_lines else (),
        time=[where_the_time_went(outcome.stage_seconds)],
        warning=[
            f"a process in container {each.container} of {each.pod} was killed for memory (OOMKilled), "
            "though the container exited with code 0"
            for each in outcome.attempts
            if (each.exit_code, each.reason) == (0, "OOMKilled")
        ][:_REPEATED_LINES],
    )


def _cause(failed: Decisive, diagnoser: Diagnoser) -> _Cause:
    _, pod, run = failed
    if run is None or (pod.disruption and (not run.exit or run.exit.code in (0, *KILLED))):
        why = diagnoser.explain(pod)
        return _Cause(notices.disruption_text(pod, why), pod.disruption_message, why.fix if why else "")
    why = diagnoser.explain(pod, run)
    text = notices.failure(pod, run, why)
    return _Cause(text, why.quote, why.fix) if why else _Cause(text)


def _verdict_summary(
    facts: FinalFacts, target: Target, history: History, ended_at: float, cluster_time: float
) -> str:
    ending = facts.ending
    seconds = sum(facts.stage_seconds.values()) or ended_at - (history.started_at or ended_at)
    took = f" after {format_duration(seconds)}" if seconds or history.started_at else ""
    text = f"{ending.status}{took}"
    if target.already_finished:
        text = (
            f"had already {ending.status} {format_duration(cluster_time - ended_at)} ago{took and ','}{took}"
        )
    if (pods := len(history.pods) + len(facts.unseen_pods)) > 1:
        text += f" ({pods} pods)"
    reason_tells_more = (ending.status == "failed" or not ending.job_finished) and ending.reason != "Failed"
    return f"{text}: {ending.reason}" if reason_tells_more else text
