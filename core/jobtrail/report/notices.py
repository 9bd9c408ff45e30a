"""The sentences that jobtrail says along the way."""

import re
from collections.abc import Iterable, Iterator, Sequence

from jobtrail.diagnosis.grace import age_of, expected_wait, wait_if_backed_off
from jobtrail.model.diagnosis import Finding
from jobtrail.model.durations import format_duration
from jobtrail.model.kinds import EVENTS, PODS, Resource
from jobtrail.model.options import EVERYTHING
from jobtrail.model.outcome import Gap
from jobtrail.model.sizes import format_size
from jobtrail.model.snapshot import Admission, Pod, Workload
from jobtrail.model.stage import Stage
from jobtrail.model.state import PodRecord, RunRecord, Target
from jobtrail.model.submission import SAFE_TTL
from jobtrail.model.text import counted, some, with_article
from jobtrail.model.updates import Notice, Progress
from jobtrail.pods.history import DELETED, SUSPENDED

_MOST_INTRODUCTIONS = 20  # of parallel pods; past that they would drown the log
_MOST_OF_SHARES = 3  # whose progress says more
_NOTABLE_DELAY = 5
_WITHOUT = {
    EVENTS: "some reasons why it does not start cannot be told",
    PODS: "there will be a verdict, but no log and no diagnosis",
}
_NO_NODE = re.compile("^it has no node yet(; |, and is )")  # which an extent has said already
_NO_SPOOL = "logs are now read only as fast as they are shown, and may be rotated away meanwhile"


def subject_of(finding: Finding) -> str:
    subject, container = finding.signal.subject, finding.signal.container
    if finding.extent:
        return finding.extent
    if isinstance(subject, Pod):
        return f"container {container}, pod {subject.name}" if container else f"pod {subject.name}"
    return subject.kind.ref(subject.name) if subject else ""


def _about(subject: str, summary: str) -> str:
    return f"{subject} {summary[3:]}" if summary.startswith("it ") else f"{subject}: {summary}"


def trouble(finding: Finding, cluster_time: float) -> Notice:
    rule = finding.rule
    if finding.peers_at_work:
        outlook = "; the wait goes on while other pods are starting or at work"
    elif finding.fatal:
        outlook = f"; giving up if that lasts {time_to_give_up(finding, cluster_time)}" if rule.grace else ""
    else:
        outlook = f". Fix: {finding.fix}" if finding.fix and not rule.queued else ""
    return Notice(rule.id, held_up(finding) + outlook, "info" if rule.queued else "warning", finding.quote)


def held_up(finding: Finding) -> str:
    if finding.extent:
        return f"{finding.extent}: {_NO_NODE.sub('', finding.summary)}"
    return _about(subject_of(finding), finding.summary)


def time_to_give_up(finding: Finding, cluster_time: float) -> str:
    """The time that the user will see, which is longer than the rule's grace."""
    if bounds := wait_if_backed_off(finding, age_of(finding, cluster_time)):
        return f"about {_rounded(bounds[0])} to {_rounded(bounds[1])}"
    return f"about {_rounded(expected_wait(finding))}"


def _rounded(seconds: float) -> str:
    step = 1 if seconds < 20 else 5 if seconds < 120 else 60
    return format_duration(step * round(seconds / step))


def held_at(stage: Stage) -> Notice:
    return Notice("stage", stage.text, quote=stage.message)


def progress(so_far: Progress) -> Notice:
    return Notice("progress", so_far.text)


def sign_of_life(state: str, detail: str, elapsed: float, stage: Stage | None = None) -> Notice:
    details = [detail] if detail else []
    if stage:
        details = [*(each for each in details if each != stage.summary), stage.text]
    text = f"still {state} after {format_duration(elapsed)}{': ' if details else ''}{'; '.join(details)}"
    return Notice("alive", text, quote=stage.message if stage else "")


def queue_notices(admission: Admission, ref: str) -> Iterator[tuple[str, Notice]]:
    """Each with a key that tells one occurrence from the next."""
    if evicted := admission.condition("Evicted"):
        verb, why = (
            ("preempted", "") if evicted.reason == "Preempted" else ("evicted", f" ({evicted.reason})")
        )
        yield (
            f"evicted {evicted.since}",
            Notice("queue-evicted", f"Kueue {verb} {ref}{why}", quote=evicted.message),
        )
    if requeued := admission.condition("Requeued"):
        yield f"requeued {requeued.since}", Notice("queue-requeued", f"Kueue requeued {ref}")
    # An evicted workload still counts as admitted while its pods stop.
    if (admitted := admission.condition("Admitted")) and not evicted:
        yield f"admitted {admitted.since}", Notice("queue-admitted", f"Kueue admitted {ref}")


def run_started(
    workload: Workload, pods: Iterable[PodRecord], pod: PodRecord, run: RunRecord
) -> Notice | None:
    if pod.title:
        return None
    if run.number:
        return Notice(
            "restarted", f"container {run.container} of {pod.name} restarted (run {run.number + 1})"
        )
    if run is not pod.runs[0] or (run.exit and not run.started_at):
        return None
    number = 1
    for earlier in pods:
        if earlier is pod or number > _MOST_INTRODUCTIONS:
            break
        number += earlier.disruption != SUSPENDED and not earlier.title
    if (workload.parallel and number > _MOST_INTRODUCTIONS) or min(workload.shares, number) > _MOST_OF_SHARES:
        return None
    text = f"{pod.name} started on {pod.node}"
    if (delay := (run.started_at or 0) - pod.created_at) >= _NOTABLE_DELAY:
        text += f" after {format_duration(delay)}"
    if 1 < number <= _MOST_INTRODUCTIONS and not workload.parallel and workload.completions == 1:
        text += (
            f" (attempt {number} of {workload.tries})"
            if number <= (workload.tries or 0)
            else f" (attempt {number})"
        )
    is_the_last = number == _MOST_OF_SHARES < workload.shares
    return Notice("started", f"{text}; further pods are not named" if is_the_last else text)


def is_own_failure(pod: Pod, record: PodRecord, run: RunRecord) -> bool:
    """Not of a container that was stopped with its pod, as a native sidecar always is."""
    work_done = pod.over or all(each.exit for each in pod.containers if each.role == "main")
    return (
        bool(run.exit and run.exit.code)
        and not record.disruption
        and not (run.role == "sidecar" and work_done)
    )


def failure(pod: PodRecord, run: RunRecord, why: Finding | None) -> str:
    subject, code = f"container {run.container} of {pod.name}", run.exit.code if run.exit else None
    if pod.title and run.container == pod.main_container:
        subject = pod.title
    if why and run.exit and run.exit.reason == "OOMKilled":
        return _about(subject, cause_of_exit(run, why))
    return f"{subject} exited with code {code}" + (f": {why.summary}" if why else "")


def cause_of_exit(run: RunRecord, why: Finding) -> str:
    if not (run.exit and run.exit.reason == "OOMKilled" and run.memory_limit is not None):
        return why.summary
    return f"{why.summary}, with " + (
        f"a limit of {format_size(run.memory_limit)}" if run.memory_limit else "no limit"
    )


def run_failed(pod: PodRecord, run: RunRecord, why: Finding | None) -> Notice:
    return Notice(
        why.rule.id if why else "exited", failure(pod, run, why), "warning", why.quote if why else ""
    )


def more_failures() -> Notice:
    return Notice(
        "more-failures", "more pods fail; the ending will name each index that has failed", "warning"
    )


def disruption_text(pod: PodRecord, why: Finding | None) -> str:
    return _about(pod.title or f"pod {pod.name}", cause_of_disruption(pod, why))


def cause_of_disruption(pod: PodRecord, why: Finding | None) -> str:
    plainly = {
        DELETED: "it was stopped by its queue" if pod.disruption_message else "it was deleted",
        SUSPENDED: "it was stopped, as the Job is suspended",
    }
    return why.summary if why else plainly.get(pod.disruption, f"it was stopped ({pod.disruption})")


def pod_disrupted(pod: PodRecord, why: Finding | None) -> Notice:
    return Notice(
        why.rule.id if why else "stopped", disruption_text(pod, why), "warning", pod.disruption_message
    )


def lines_missing(gap: Gap) -> Notice:
    whose = f"container {gap.container} of {gap.pod}" if gap.container else gap.pod
    return Notice("gap", f"lines of {whose} may be missing: {gap.why}", "warning")


def spool_full(limit: Exception) -> Notice:
    return Notice(
        "spool-full", f"the reader is behind, and the spool has reached {limit}; {_NO_SPOOL}", "warning"
    )


def spool_failed(error: Exception) -> Notice:
    text = f"the reader is behind, and the spool cannot be written: {error}; {_NO_SPOOL}"
    return Notice("spool-failed", text, "warning")


def backlog_dropped(lines: int) -> Notice:
    text = f"the wait is ending before its reader has caught up, with {counted(lines, 'line')} not shown"
    return Notice("not-shown", text, "warning")


def no_container_selected(names: Iterable[str]) -> Notice:
    text = f"`containers` selects none of the pod's: {', '.join(dict.fromkeys(names))}"
    return Notice("no-such-container", text, "warning")


def log_delayed(node: str, error: str) -> Notice:
    return Notice("log-delayed", f"a log on {node} cannot be read just now; trying again", "warning", error)


# Finding and submitting.


def waiting_for(target: Target) -> Notice:
    return Notice("waiting", f"waiting for {target.ref} in {target.namespace}")


def waiting_to_appear(target: Target) -> Notice:
    return Notice("absent", f"waiting for {target.ref} to appear in {target.namespace}")


def waiting_for_match(target: Target) -> Notice:
    which = "" if target.selector == EVERYTHING else f" that matches {target.selector}"
    return Notice("absent", f"waiting for {with_article(target.kind)}{which} to appear in {target.namespace}")


def too_old(ref: str, age: float) -> Notice:
    return Notice("too-old", f"{ref} is ignored, because it was created {format_duration(age)} ago")


def indexes_resumed(skipped: set[int], total: int) -> Notice:
    text = f"{len(skipped)} of its {total} indexes completed in an earlier try, and do not run again"
    return Notice("indexes-resumed", text)


def indexes_run_again(ref: str, why: str) -> Notice:
    text = f"the indexes that {ref} completed cannot be skipped, and will run again: {why}"
    return Notice("indexes-run-again", text, "warning")


def skipped_hooks(skipped: Iterable[tuple[str, str]]) -> Iterator[Notice]:
    return (
        Notice("hook-skipped", f"{ref} is skipped, because it is a hook for {hook}") for ref, hook in skipped
    )


def not_parked(why: str) -> Notice:
    text = "the later steps could not be kept in a Secret for another process, so this one follows them all"
    return Notice("not-deferred", text, "warning", why)


def applied(ref: str, change: str, earlier_managers: Sequence[str] = ()) -> Notice:
    before = f" (it was last applied by {some(earlier_managers)})" if earlier_managers else ""
    return Notice("applied", f"{ref} {change}{before}")


def fields_taken(ref: str, manager: str, fields: Sequence[str], *, is_dry_run: bool) -> Notice:
    verb = "would overwrite" if is_dry_run else "has overwritten"
    text = f"in {ref}, the manifest {verb} what {some([manager])} had set: {some(fields)}"
    return Notice("fields-taken", text, "warning")


def users_unseen(ref: str, kind: str, namespace: str) -> Notice:
    text = f"another run may still use {ref}: it takes the right to list each {kind} in {namespace} to tell"
    return Notice("cannot-see-users", text, "warning")


def companion_lost(ref: str, why: str) -> Notice:
    text = f"{ref} went with an earlier run just as this one began, and could not be put back: {why}"
    return Notice("companion-lost", text, "warning")


def server_warning(text: str) -> Notice:
    return Notice("server-warning", f"the cluster warns: {text}", "warning")


def not_tied(ref: str, owner: str) -> Notice:
    return Notice("not-tied", f"{ref} could not be made to go when {owner} goes", "warning")


def companion_left(ref: str, namespace: str) -> Notice:
    text = f"{ref} may be left with no workload to take it along: kubectl -n {namespace} delete {ref}"
    return Notice("companion-left", text, "warning")


def secret_left(name: str, namespace: str) -> Notice:
    text = f"secret/{name} stays for as long as its Job: kubectl -n {namespace} delete secret/{name}"
    return Notice("companion-left", text, "warning")


def cannot_mask(name: str) -> Notice:
    text = (
        f"secret/{name} has gone or may not be read, so any of its values that a pod printed are not masked"
    )
    return Notice("not-masked", text, "warning")


def submitted(target: Target) -> Notice:
    return Notice("submitted", f"submitted {target.ref} in {target.namespace}")


def reattached(target: Target) -> Notice:
    return Notice("reattached", f"reattached to {target.ref} in {target.namespace}")


def manifest_changed() -> Notice:
    text = "an earlier try made it from another manifest, so the present one is not run"
    return Notice("manifest-changed", text, "warning")


def remembered(target: Target) -> Notice:
    text = f"{target.ref} in {target.namespace} has succeeded under this run id already, so nothing is run"
    return Notice("reattached", text)


def one_result_of(count: int) -> Notice:
    return Notice("one-result", f"the result is that of the last of its {count} pods to finish", "warning")


def earlier_log(ref: str) -> Notice:
    return Notice("earlier-log", f"the earlier {ref} ended with its log unread; here is that log")


def called_off(ref: str) -> Notice:
    return Notice("called-off", f"stopped the earlier {ref}")


def replaced(ref: str) -> Notice:
    return Notice("replaced", f"deleted the earlier {ref}")


def expired(ref: str) -> Notice:
    return Notice("expired", f"deleted {ref}, which an earlier run had kept, and whose time was up")


def made_room(ref: str) -> Notice:
    return Notice("replaced", f"deleted {ref}, which an earlier run had kept, to make room in the quota")


def ttl_raised(ttl: int) -> Notice:
    raised = format_duration(SAFE_TTL)
    text = f"ttlSecondsAfterFinished is raised from {ttl} to {raised} until the log has been read"
    return Notice("ttl-raised", text)


# Outages and missing rights.


def retrying(problem: str, limit: float) -> Notice:
    return Notice(
        "disconnected",
        f"contact is lost: {problem}; trying again for up to {format_duration(limit)}",
        "warning",
    )


def reconnected(after: float) -> Notice:
    return Notice("reconnected", f"the cluster is back after {format_duration(after)}")


def cannot_list(resource: Resource, error: str) -> Notice:
    text = f"{resource.plural} cannot be listed just now; meanwhile {_without(resource)}"
    return Notice("cannot-list", text, "warning", error)


def no_right_to_list(resource: Resource) -> Notice:
    return Notice("no-right", f"no right to list {resource.plural}, so {_without(resource)}", "warning")


def no_right_to_watch(resource: Resource) -> Notice:
    return Notice("no-right", f"no right to watch {resource.plural}, so they are polled", "warning")


def logs_denied(right: str | None) -> Notice:
    return Notice("no-right", f"no right to {right or 'read logs'}, so no log is shown", "warning")


def cannot_see_earlier_tries() -> Notice:
    text = "pods may not be listed, so an earlier try that is still stopping cannot be waited for"
    return Notice("no-right", text, "warning")


def _without(resource: Resource) -> str:
    return _WITHOUT.get(resource, "the pods of those cannot be followed")
