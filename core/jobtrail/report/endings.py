"""The endings that are not a verdict."""

from collections.abc import Sequence
from dataclasses import replace

from jobtrail.model.diagnosis import Finding
from jobtrail.model.durations import format_duration
from jobtrail.model.kinds import Kind
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Event, Pod
from jobtrail.model.updates import Status
from jobtrail.report import notices
from jobtrail.report.whereabouts import logs_command

INTERRUPTED = Ending(
    status="interrupted", reason="Interrupted", summary="is no longer followed: the wait was cancelled"
)
ERRAND_CANCELLED = Ending(
    status="interrupted",
    reason="Interrupted",
    summary="is left as it is now: the request was cancelled",
    fix="the same request goes on from here",
)
THE_REST = "the rest of the manifest"
NOT_STARTED = Ending(
    status="interrupted", reason="Interrupted", summary="was not started: the wait was cancelled"
)
STEPS_LOST = Ending(
    status="gone",
    reason="StepsLost",
    summary="cannot be started, because this wait does not have its manifest",
    fix="run the manifest again under the same run id, and it goes on at this step",
)
DELETED_UNSEEN = Ending(
    status="gone",
    reason="Deleted",
    summary="seems to have been created and deleted while the cluster did not answer; it is not run again",
)


def stuck(finding: Finding, seen_for: float) -> Ending:
    where = f" ({notices.subject_of(finding)})" if isinstance(finding.signal.subject, Pod) else ""
    return Ending(
        status="stuck",
        reason=finding.signal.reason,
        summary=f"is stuck: {finding.summary}{where}",
        message=finding.quote,
        fix=finding.fix,
        rule=finding.rule.id,
        seen_for=seen_for,
        permanent=not finding.rule.grace,
    )


def timeout(limit: float, status: Status, cause: Finding | None) -> Ending:
    detail = f": {status.detail}" if status.detail else ""
    return _timed_out(
        "Timeout", f"timed out after {format_duration(limit)}; it was still {status.state}{detail}", cause
    )


def overdue(limit: float, state: str, detail: str = "") -> Ending:
    """A timeout that came while the wait itself was held up. `state` and `detail` say by what."""
    summary = (
        f"timed out after {format_duration(limit)}, with the wait still {state}{detail and ': '}{detail}"
    )
    return _timed_out("Timeout", summary, None)


def queue_timeout(limit: float, status: Status, cause: Finding | None) -> Ending:
    return _timed_out(
        "QueueTimeout", f"timed out after {format_duration(limit)} in a queue: {status.detail}", cause
    )


def start_timeout(limit: float, status: Status, cause: Finding | None) -> Ending:
    summary = f"timed out: no container started in {format_duration(limit)} on a node; {status.detail}"
    return _timed_out("StartTimeout", summary, cause)


def silence_timeout(limit: float) -> Ending:
    return _timed_out("SilenceTimeout", f"timed out: it printed nothing for {format_duration(limit)}", None)


def _timed_out(reason: str, summary: str, cause: Finding | None) -> Ending:
    ending = Ending(status="timed-out", reason=reason, summary=summary)
    return replace(ending, message=cause.quote, fix=cause.fix, rule=cause.rule.id) if cause else ending


def not_found(
    kind: Kind, namespace: str, waited: float, events: Sequence[Event], cluster_time: float
) -> Ending:
    """Events under the same name may be yesterday's Job's, so they give a hint and no verdict."""
    within = f", and did not appear within {format_duration(waited)}" if waited else ""
    endings = [
        e
        for e in events
        if e.about_kind == kind.api_name and e.reason in kind.success_events + kind.failure_events
    ]
    message, fix = "", "check its name, the namespace and the context"
    if last := max(endings, key=lambda event: event.version, default=None):
        message = (
            f"one of that name ended {format_duration(cluster_time - last.last_seen)} ago: {last.reason}"
        )
        fix = "if that was this one, raise its ttlSecondsAfterFinished, or let jobtrail submit it"
    summary = f"does not exist in {namespace}{within}"
    return Ending(status="gone", reason="NotFound", summary=summary, message=message, fix=fix)


def nothing_new(namespace: str, waited: float, *, by_selector: bool, has_older: bool) -> Ending:
    """No match for a selector, or none that `created_within` lets count."""
    if by_selector:
        summary = f"matches nothing{' new enough' if has_older else ''} in {namespace}"
    else:
        summary = "is older than created_within allows"
    summary += f", and none appeared within {format_duration(waited)}" if waited else ""
    fix = "check that a new one is created, or raise appear_timeout or created_within"
    if not has_older:
        fix = "check the selector, the namespace and the context, or raise appear_timeout"
    return Ending(status="gone", reason="NotFound", summary=summary, fix=fix)


def no_run(namespace: str, waited: float, *, has_older: bool) -> Ending:
    """Of a CronJob."""
    summary = f"has no run{' as new as created_within asks' if has_older else ''} in {namespace}"
    summary += f", and none began within {format_duration(waited)}" if waited else ""
    fix = "check its name, the namespace, its schedule and its history limits, or raise appear_timeout"
    return Ending(status="gone", reason="NotFound", summary=summary, fix=fix)


def cannot_be(verb: str, problem: str, *, denied: bool) -> Ending:
    """The first contact failed. One line, with the cause and the fix in it."""
    summary = f"cannot be {verb}: {problem}"
    if denied:
        return Ending(status="denied", reason="AccessDenied", summary=summary)
    return Ending(status="unreachable", reason="Unreachable", summary=summary)


def earlier_log_unread(namespace: str, ref: str) -> Ending:
    return Ending(
        status="unreachable",
        reason="EarlierLogUnread",
        summary=f"cannot be submitted: the earlier {ref} would go, with the only copy of an unread log",
        fix=f"read it with `{logs_command(namespace, ref)}` and delete it, or turn show_log off",
    )


def contact_lost(problem: str, seconds: float, *, denied: bool) -> Ending:
    return Ending(
        status="denied" if denied else "unreachable",
        reason="ContactLost",
        summary=f"may still be running, but the cluster has been out of reach for {format_duration(seconds)}",
        message=problem,
        fix="wait for it again once the cluster is back, or raise reconnect_timeout",
    )


def skipped(earlier: str) -> Ending:
    return Ending(
        status="skipped", reason="Skipped", summary=f"was not started, because {earlier} did not succeed"
    )
