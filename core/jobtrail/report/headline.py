"""The first line of an ending: how the workload ended, after how long, and why."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jobtrail.model.durations import format_duration
from jobtrail.model.kinds import POD
from jobtrail.model.state import History, Target
from jobtrail.pods.verdict import STOPPED
from jobtrail.report.causes import Cause

if TYPE_CHECKING:
    from jobtrail.report.outcome import FinalFacts

# The cluster's message for each of these only says its reason again.
_PLAINLY = {
    "BackoffLimitExceeded": "it has used up its tries, and no pod is left to tell why",
    "DeadlineExceeded": "it ran past its activeDeadlineSeconds",
    "FailedIndexes": "some of its indexes failed",
    "MaxFailedIndexesExceeded": "more of its indexes failed than maxFailedIndexes allows",
    STOPPED: "a wait gave up on it, and stopped it",
}
_ABOUT_ALL = ("DeadlineExceeded", "MaxFailedIndexesExceeded", STOPPED)


def headline(facts: FinalFacts, cause: Cause, target: Target, history: History, cluster_time: float) -> str:
    """Continues `job/nightly ...`."""
    ending, ended_at = facts.ending, facts.ended_at(cluster_time)
    if not ending.is_verdict:
        return f"is gone: {cause.brief}" if cause.brief else ending.summary
    seconds = sum(facts.stage_seconds.values()) or ended_at - (history.started_at or ended_at)
    took = f" after {format_duration(seconds)}" if seconds or history.started_at else ""
    text = f"{ending.status}{took}"
    if target.already_finished:
        text = f"{ending.status} {format_duration(cluster_time - ended_at)} ago{took and ','}{took}"
        text = text if facts.is_one_look else f"had already {text}"
    if facts.indexes and len(facts.indexes.completed) == facts.indexes.total and ending.status == "succeeded":
        return f"{text} ({facts.indexes.total} indexes)" if facts.indexes.total > 1 else text
    if (pods := len(history.pods) + len(facts.unseen_pods)) > 1 and not facts.indexes:
        text += f" ({pods} pods)"
    is_of_itself = cause.is_disruption and target.kind == POD.name
    return ": ".join(filter(None, (text, cause.brief if is_of_itself else _why(facts, cause))))


def says_no_more(reason: str) -> bool:
    """Whether the headline has all that the cluster's message for this reason has."""
    return reason in _PLAINLY


def _why(facts: FinalFacts, cause: Cause) -> str:
    ending, indexes = facts.ending, facts.indexes
    if indexes:
        tally = f"{len(indexes.completed)} of {indexes.total} indexes succeeded"
        if ending.status == "succeeded":
            return f"{tally}, which meets its successPolicy"
        why = _PLAINLY[ending.reason] if ending.reason in _ABOUT_ALL else "" if indexes.failed else cause.text
        return f"{why}; {tally}" if why else tally
    if ending.status == "succeeded":
        return "" if ending.job_finished else "its main container has finished"
    return cause.text or _PLAINLY.get(ending.reason, "" if ending.reason == "Failed" else ending.reason)
