"""Puts the outcome together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jobtrail.decisions import narration
from jobtrail.decisions.attempts import Decisive, attempts, decisive, parse_result
from jobtrail.decisions.diagnosis import Diagnoser
from jobtrail.decisions.ledger import DELETED
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.durations import format_duration
from jobtrail.model.kinds import find_kind
from jobtrail.model.options import Options
from jobtrail.model.outcome import Attempt, Ending, Fate, Outcome, moment
from jobtrail.model.text import counted

LAST_LINES = 20
_LONGEST_LAST_LINE = 1000
_REPEATED_LINES = 5


@dataclass(frozen=True, kw_only=True)
class Aftermath:
    """What was learnt and done after the ending was decided."""

    cluster_time: float = 0.0
    fate: Fate = "unknown"
    remarks: Sequence[str] = ()
    last_lines: Sequence[bytes] = ()  # of the decisive run
    unseen_pods: Sequence[str] = ()
    interleaved: bool = False  # the failed container's lines are hard to find in what was shown


def report(
    ending: Ending, checkpoint: Checkpoint, options: Options, diagnoser: Diagnoser, after: Aftermath
) -> Outcome:
    tries = (
        *(Attempt(pod=name, reason=DELETED) for name in after.unseen_pods if name),
        *attempts(checkpoint),
    )
    about = decisive(checkpoint, ending) if ending.is_verdict else None
    exit_ = about.run.exit if about and about.run else None
    failed = about if ending.status == "failed" else None
    cause, cause_quote, cause_fix = _cause(failed, diagnoser) if failed else ("", "", "")
    lines = [line.decode(errors="replace") for line in after.last_lines]
    last_lines = tuple(line[:_LONGEST_LAST_LINE] for line in lines) if failed else ()
    last_printed = next((line for line in reversed(lines) if line.strip()), "")
    ended_at = (ending.at or (exit_ and exit_.at)) if ending.is_verdict else None
    ended_at = ended_at or after.cluster_time
    summary = ending.summary or _verdict_summary(ending, checkpoint, ended_at, after)
    seen = f", seen for {format_duration(ending.seen_for)}" if ending.seen_for >= 1 else ""
    gaps = len(checkpoint.gaps)
    details = labelled(
        cause=[cause],
        cluster=[cause_quote, "" if ending.status == "succeeded" else ending.message],
        fix=[ending.fix or cause_fix],
        rule=[ending.rule and ending.rule + seen],
        log=last_lines[-_REPEATED_LINES:] if after.interleaved else (),
        missing=[f"lines may be missing in {counted(gaps, 'place')}, as said above" if gaps else ""],
    )
    return Outcome(
        status=ending.status,
        kind=checkpoint.kind,
        name=checkpoint.name,
        namespace=checkpoint.namespace,
        uid=checkpoint.uid or None,
        summary=f"{find_kind(checkpoint.kind).ref(checkpoint.name)} {summary}",
        reason=ending.reason,
        message=ending.message,
        cause=cause,
        fix=ending.fix or cause_fix,
        rule=ending.rule,
        permanent=ending.permanent,
        container_exit_code=exit_.code if exit_ else None,
        started_at=moment(checkpoint.started_at),
        ended_at=moment(ended_at),
        attempts=tries,
        gaps=tuple(checkpoint.gaps),
        last_lines=last_lines,
        result=parse_result(
            last_printed if options.result == "last-line" else exit_.message if exit_ else ""
        ),
        fate=after.fate,
        details=(*details, *after.remarks, *_whereabouts(ending, checkpoint, after.fate)),
    )


def labelled(**texts_by_label: Sequence[str]) -> list[str]:
    return [f"{label + ':':<10}{text}" for label, texts in texts_by_label.items() for text in texts if text]


def _cause(failed: Decisive, diagnoser: Diagnoser) -> tuple[str, str, str]:
    """What went wrong, the cluster's words for it, and the fix."""
    _, pod, run = failed
    struck = pod.fate and (run is None or not run.exit or run.exit.code in (0, 137, 143))
    if struck or run is None:
        why = diagnoser.explain(pod)
        return narration.misfortune(pod, why), pod.fate_message, why.fix if why else ""
    why = diagnoser.explain(pod, run)
    return narration.failure(pod, run, why), why.quote if why else "", why.fix if why else ""


def _verdict_summary(ending: Ending, checkpoint: Checkpoint, ended_at: float, after: Aftermath) -> str:
    took = f" after {format_duration(ended_at - checkpoint.started_at)}" if checkpoint.started_at else ""
    text = f"{ending.status}{took}"
    if checkpoint.already_finished:
        ago = format_duration(after.cluster_time - ended_at)
        text = f"had already {ending.status} {ago} ago{took and ','}{took}"
    if (pods := len(checkpoint.pods) + len(after.unseen_pods)) > 1:
        text += f" ({pods} pods)"
    notable = ending.status == "failed" or not ending.job_finished
    return f"{text}: {ending.reason}" if notable and ending.reason != "Failed" else text


def _whereabouts(ending: Ending, checkpoint: Checkpoint, fate: Fate) -> Iterator[str]:
    kind = checkpoint.kind
    command = f"kubectl -n {checkpoint.namespace} delete {kind.lower()} {checkpoint.name}"
    if fate == "deleted":
        yield f"The {kind} was deleted."
    elif fate == "suspended":
        yield f"The {kind} is suspended, and still in the cluster: {command}"
    elif fate == "kept" and not ending.job_finished:
        yield f"The {kind} is still in the cluster: {command}"
