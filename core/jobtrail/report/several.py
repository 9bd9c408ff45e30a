"""How several workloads are told apart in one stream of updates, and summed up in one outcome."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from jobtrail.model.errors import SettingsError
from jobtrail.model.outcome import Ending, Outcome
from jobtrail.model.state import Target
from jobtrail.model.text import labelled
from jobtrail.model.updates import Lines, Notice, State, Status
from jobtrail.report import whereabouts
from jobtrail.report.endings import THE_REST

_MOST_TELLING_FIRST: tuple[State, ...] = ("running", "pending", "queued", "finishing")
_ABOUT_ALL = ("applied", "hook-skipped", "not-deferred", "companion-left", "server-warning")


def lines_of(lines: Lines, target: Target, name: str) -> Lines:
    """`name` goes into the prefix, unless it is blank."""
    parts = filter(None, (name, lines.prefix.strip("[] ")))
    return replace(lines, workload=target.ref, prefix=f"[{'/'.join(parts)}] " if name else "")


def notice_of(notice: Notice, target: Target) -> Notice:
    is_clear = notice.id in _ABOUT_ALL or target.ref in notice.text
    return notice if is_clear else replace(notice, text=f"{target.ref}: {notice.text}")


def status_of(statuses: Sequence[Status]) -> Status:
    counts = Counter(status.state for status in statuses)
    states = [state for state in _MOST_TELLING_FIRST if counts[state]]
    return Status(states[0], ", ".join(f"{counts[state]} {state}" for state in states))


def ended(outcome: Outcome, others_left: int) -> Notice:
    text = f"{outcome.summary}; waiting for {others_left} more"
    return Notice("workload-ended", text, "info" if outcome.succeeded else "warning")


def refused(target: Target, error: SettingsError) -> Outcome:
    return Outcome(
        status="refused",
        kind=target.kind,
        name=target.name,
        namespace=target.namespace,
        uid=target.uid or None,
        summary=f"{target.ref} is refused: {error}",
        reason="Refused",
        permanent=True,
        details=tuple(filter(None, [whereabouts.if_unknown(target)])),
    )


def without_the_rest(last: Outcome, why: Ending, *, is_submitted: bool) -> Outcome:
    """For the last workload's success, without the companions after it, or a selector's later matches."""
    rest = THE_REST if is_submitted else "whatever else matches the selector"
    what = "was not applied: the wait was cancelled" if why.status == "interrupted" else why.summary
    summary = f"{last.summary}, but {rest} {what}"
    details = (*labelled(cluster=[why.message], fix=[why.fix]), *last.details)
    return replace(last, status=why.status, reason=why.reason, summary=summary, fix=why.fix, details=details)


def combined(outcomes: Sequence[Outcome]) -> Outcome:
    """It is that of the first workload that did not succeed, or of the first if all did."""
    others = [each for each in outcomes if not each.succeeded]
    summary = f"all {len(outcomes)} workloads succeeded"
    if others:
        skipped = sum(each.status == "skipped" for each in others)
        later = f", and {skipped} did not start" if skipped else ""
        summary = f"{len(others) - skipped} of {len(outcomes)} workloads did not succeed{later}"
        summary += f"; {others[0].summary}"
    distinct = len({each.name for each in outcomes}) == len(outcomes)
    results = {each.name if distinct else f"{each.namespace}/{each.ref}": each.result for each in outcomes}
    return replace(
        (others or outcomes)[0],
        summary=summary,
        details=(),
        whereabouts=(),
        result=results,
        result_error=next((f"{each.ref}: {each.result_error}" for each in outcomes if each.result_error), ""),
        workloads=tuple(outcomes),
    )
