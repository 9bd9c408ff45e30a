"""Puts the outcome together."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, starmap

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.logs.last_lines import LastLines
from jobtrail.model.diagnosis import Finding
from jobtrail.model.durations import format_duration
from jobtrail.model.heals import Heal, HealKind, latest_sizes
from jobtrail.model.kinds import POD
from jobtrail.model.last_error import error_in
from jobtrail.model.options import Options
from jobtrail.model.outcome import Attempt, Cleanup, Ending, Gap, Outcome, as_datetime
from jobtrail.model.record import record_of
from jobtrail.model.snapshot import Exit, Snapshot
from jobtrail.model.state import History, Target, WorkloadState
from jobtrail.model.submission import SECRETS_ANNOTATION
from jobtrail.model.text import CUT, counted, labelled, plain, row
from jobtrail.model.updates import Notice
from jobtrail.pods.attempts import Decisive, attempts, decisive, failed_servers
from jobtrail.pods.history import DELETED
from jobtrail.pods.indexes import IndexEndings, index_endings
from jobtrail.report import indexes, notices, whereabouts
from jobtrail.report.causes import Cause, cause_of
from jobtrail.report.headline import headline, says_no_more
from jobtrail.report.result import Result, by_index, result
from jobtrail.report.stage_seconds import stage_seconds, where_the_time_went

_LONGEST_LAST_LINE, _LONGEST_RESULT = 1000, 500
_REPEATED_LINES, _EXPLAINED_LINES = 5, 10
_MOST_FIXES = 2
_MOST_ERRORS = 3  # of an Indexed Job, in the one line that reaches an alert


@dataclass(frozen=True)
class FinalFacts:
    """How the following ended, and what was learnt after that."""

    ending: Ending
    snapshot: Snapshot | None = None  # the last one; None if the following was cut short
    unread: Sequence[Gap] = ()  # lines that were wanted, and that the cluster may still have
    decisive: Decisive | None = None
    last_lines: Mapping[str, Sequence[bytes]] = field(default_factory=dict)  # of failed runs, by pod uid
    result: Result = field(default_factory=Result)
    unseen_pods: Sequence[str] = ()
    advice: str = ""  # on healing, to add to the fix
    indexes: IndexEndings | None = None
    trouble: HealKind | None = None
    stage_seconds: Mapping[str, int] = field(default_factory=dict)
    held_up: Sequence[Finding] = ()  # what kept other pods from starting when it failed
    is_one_look: bool = False  # as `explain` takes, with no log shown before it

    @property
    def exit(self) -> Exit | None:
        return self.decisive.run.exit if self.decisive and self.decisive.run else None

    def ended_at(self, cluster_time: float) -> float:
        return self.ending.at or (self.exit and self.exit.at) or cluster_time

    @property
    def notice_about_result(self) -> Notice | None:
        """A failure with no container to blame, such as a missed deadline, has no result to miss."""
        return self.result.notice if self.ending.status == "succeeded" or self.exit else None


def with_known_verdict(facts: FinalFacts, state: WorkloadState, options: Options) -> FinalFacts:
    """A verdict that is known stands, whatever cut the following short. Its log then counts as unread."""
    if facts.snapshot or not state.verdict:
        return replace(facts, indexes=facts.indexes or index_endings(state.history, facts.ending))
    cancelled = facts.ending.status == "interrupted"
    why = "the wait ended before their logs were read" if cancelled else "the cluster cannot be reached"
    has_unread = not state.drained if options.show_log else options.result == "last-line"
    about = decisive(state.history.pods, state.verdict)
    unread = [Gap.of_all_pods(why)] if has_unread else []
    found, ended = result(about, LastLines(), options), index_endings(state.history, state.verdict)
    if ended and not ended.has_success_policy:
        each = {index: result(pod, LastLines(), options) for index, pod in ended.completed.items()}
        found = by_index(each, ended.total)
    if not (found.is_known or found.error):  # its pod may well have one
        found = found._replace(error="the wait ended before the pod that did the work was read")
    return FinalFacts(state.verdict, unread=unread, decisive=about, result=found, indexes=ended)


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
    ending, failed = facts.ending, _to_blame(facts, target, history)
    last_lines = facts.last_lines.get(failed.uid, ()) if failed else ()
    cause = cause_of(failed, last_lines, diagnoser) if failed else Cause()
    causes = {
        index: cause_of(each, facts.last_lines.get(each.uid, ()), diagnoser) if each else indexes.UNSEEN
        for index, each in (facts.indexes.failed.items() if facts.indexes else ())
    }
    failures = indexes.failures(causes)
    quoted_error = error_in(ending.message) if ending.status == "failed" else ""
    unseen = [Attempt(pod=name, reason=DELETED) for name in facts.unseen_pods if name]
    outcome = Outcome(
        status=ending.status,
        kind=target.kind,
        name=target.name,
        namespace=target.namespace,
        uid=target.uid or None,
        summary=f"{target.ref} {headline(facts, cause, target, history, cluster_time)}",
        reason=ending.reason,
        message=ending.message,
        cause=cause.text,
        fix=_fix(facts, list(causes.values()) or [cause], target),
        rule=ending.rule,
        permanent=ending.permanent,
        container_exit_code=facts.exit.code if facts.exit else None,
        started_at=as_datetime(history.started_at),
        ended_at=as_datetime(facts.ended_at(cluster_time)),
        attempts=(*unseen, *attempts(history.pods.values())),
        last_lines=tuple(line.decode(errors="replace")[:_LONGEST_LAST_LINE] for line in last_lines),
        last_error="; ".join(map(": ".join, failures[:_MOST_ERRORS])) or cause.last_error or quoted_error,
        result=facts.result.value,
        result_error=facts.result.error if ending.status == "succeeded" else "",
        workload_finished=ending.job_finished,
        heals=target.heals,
        trouble=facts.trouble,
        indexes=facts.indexes.numbers if facts.indexes else None,
        stage_seconds=dict(facts.stage_seconds),
        debug_command=_debug_command(_to_debug(facts, cause, causes), facts, target),
    )
    servers = [each for each in failed_servers(history.pods) if failed and each.uid != failed.uid]
    details = (
        *labelled(also=_of_servers([cause_of(each, (), diagnoser) for each in servers])),
        *labelled(also=[notices.held_up(each) for each in facts.held_up[:_MOST_ERRORS]]),
        *_details(outcome, facts, cause, failures, shows_log=shows_log),
        *labelled(left=[_pods_left(facts, target)]),
    )
    return replace(outcome, details=details)


def _of_servers(causes: Sequence[Cause]) -> list[str]:
    """A driver that fails has often only lost its executors."""
    rest = len(causes) - _MOST_ERRORS
    return [*(each.text for each in causes[:_MOST_ERRORS]), f"{rest} more failed" if rest > 0 else ""]


def _pods_left(facts: FinalFacts, target: Target) -> str:
    """A success that was submitted is about to be deleted, or was told to leave its pods."""
    snapshot = facts.snapshot
    is_worth_saying = facts.ending.status == "failed" or not target.submitted
    if not (snapshot and snapshot.workload.leaves_pods and facts.ending.job_finished and is_worth_saying):
        return ""
    left = [pod.name for pod in snapshot.pods if pod.live]
    return whereabouts.pods_are_left(left, target) if left else ""


def outcome_before_contact(ending: Ending, target: Target) -> Outcome:
    return outcome_of(FinalFacts(ending), target, History(), Diagnoser())


def with_fate(
    outcome: Outcome,
    target: Target,
    cleanup: Cleanup,
    *,
    lost: Sequence[Gap],
    unread: Sequence[Gap],
    retry: str = "",
) -> Outcome:
    """Say what became of the workload, in place of whatever the outcome said of that before.

    `retry` is what another try would do, if that is worth knowing.
    """
    logs_are_gone = cleanup.fate in ("deleted", "suspended", "absent")
    # A workload that runs on will print more anyway, so only one that is over has gaps at its end.
    is_over = outcome.has_verdict or logs_are_gone or cleanup.fate == "stopped"
    gaps, to_read = (*lost, *(unread if is_over else ())), unread if is_over and not logs_are_gone else ()
    missing = [f"lines may be missing in {counted(len(gaps), 'place')}, as said above" if gaps else ""]
    debug_command = "" if logs_are_gone else outcome.debug_command
    lines = (
        *labelled(missing=missing, next=[retry], debug=[debug_command]),
        *whereabouts.describe(outcome, target, cleanup, to_read),
    )
    return replace(
        outcome,
        gaps=gaps,
        unread=bool(unread) and not logs_are_gone,
        fate=cleanup.fate,
        kept_until=as_datetime(cleanup.until),
        details=(*outcome.details[: len(outcome.details) - len(outcome.whereabouts)], *lines),
        whereabouts=lines,
        debug_command=debug_command,
    )


def _to_blame(facts: FinalFacts, target: Target, history: History) -> Decisive | None:
    """A bare pod that is preempted or evicted is deleted too, and so has no verdict."""
    itself = history.pods.get(target.uid)
    is_explained = itself and (itself.disruption_message or itself.disruption not in ("", DELETED))
    if itself and is_explained and facts.ending.reason == DELETED:
        return Decisive(target.uid, itself, None)
    return facts.decisive if facts.ending.status == "failed" else None


def _fix(facts: FinalFacts, causes: Sequence[Cause], target: Target) -> str:
    if facts.ending.status == "succeeded":
        return _sizes_that_succeeded(target.heals)
    # The rules for a disruption advise retries, which a bare pod does not have.
    apt: Iterator[str] = (
        each.fix for each in causes if each.fix and not (each.is_disruption and target.kind == POD.name)
    )
    apt = chain((each.fix for each in facts.held_up if each.fix), apt)
    fixes = [facts.ending.fix] if facts.ending.fix else list(dict.fromkeys(apt))[:_MOST_FIXES]
    if facts.ending.status == "failed" and facts.ending.reason == "DeadlineExceeded":
        fixes.append("raise activeDeadlineSeconds, or find out what has slowed it")
    return "; ".join(filter(None, (*fixes, facts.advice)))


def _sizes_that_succeeded(heals: Sequence[Heal]) -> str:
    listed = " and ".join(each.text for each in latest_sizes(heals).values())
    return listed and f"it succeeded with a memory limit of {listed}; put that in the manifest"


def _to_debug(facts: FinalFacts, cause: Cause, causes: Mapping[int, Cause]) -> Decisive | None:
    """The first failure that no rule has a fix for."""
    if facts.indexes and causes:
        unexplained = (facts.indexes.failed[index] for index, each in causes.items() if not each.fix)
        return next(filter(None, unexplained), None)
    return None if cause.fix or facts.held_up else facts.decisive


def _debug_command(failed: Decisive | None, facts: FinalFacts, target: Target) -> str:
    snapshot = facts.snapshot
    if not (facts.ending.status == "failed" and failed and failed.run and snapshot):
        return ""
    is_there = any(pod.uid == failed.uid and not (pod.gone or pod.deleting) for pod in snapshot.pods)
    # A copy could not start without the Secrets that go when the run ends.
    if not is_there or failed.pod.disruption or SECRETS_ANNOTATION in snapshot.workload.annotations:
        return ""
    return whereabouts.debug_command(target.namespace, failed.pod, failed.run.container)


def _details(
    outcome: Outcome, facts: FinalFacts, cause: Cause, failures: Sequence[tuple[str, str]], *, shows_log: bool
) -> Iterator[str]:
    seen = f", seen for {format_duration(facts.ending.seen_for)}" if facts.ending.seen_for >= 1 else ""
    message = "" if outcome.succeeded or says_no_more(outcome.reason) else outcome.message
    if outcome.last_error and outcome.last_error == error_in(message):  # that stands for the rest
        message = message.splitlines()[0]
    yield from labelled(healed=[heal.text for heal in outcome.heals])
    yield from starmap(row, failures)
    yield from labelled(
        log=() if failures else _lines_to_repeat(outcome, facts, shows_log=shows_log),
        cluster=list(dict.fromkeys((cause.quote, *(each.quote for each in facts.held_up[:1]), message))),
        rule=[outcome.rule and outcome.rule + seen],
        result=[_shown(outcome.result)] if outcome.succeeded else (),
        time=[where_the_time_went(outcome.stage_seconds)],
        warning=[
            f"a process in container {each.container} of {each.pod} was killed for memory (OOMKilled), "
            "though the container exited with code 0"
            for each in outcome.attempts
            if (each.exit_code, each.reason) == (0, "OOMKilled")
        ][:_REPEATED_LINES],
        fix=[outcome.fix],
    )


def _lines_to_repeat(outcome: Outcome, facts: FinalFacts, *, shows_log: bool) -> Sequence[str]:
    """None if the error is just above. Among other pods' lines, it is hard to find."""
    is_interleaved = shows_log and bool(facts.snapshot and facts.snapshot.workload.parallel)
    most = _EXPLAINED_LINES if facts.is_one_look else _REPEATED_LINES if is_interleaved else 0
    repeated = outcome.last_lines[-most:] if most else ()
    in_sight = repeated or (outcome.last_lines[-1:] if shows_log else ())
    is_in_sight = any(plain(line).startswith(outcome.last_error.removesuffix(CUT)) for line in in_sight)
    return repeated if is_in_sight else (outcome.last_error, *repeated)


def _shown(value: object) -> str:
    """Whole or not at all, since a host that masks secrets would not know a part of one."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_RESULT:
        return text
    size = counted(len(value), "item") if isinstance(value, list) else counted(len(text), "character")
    return f"{size}, too long to show here"
