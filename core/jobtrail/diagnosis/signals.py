"""Picks out of a snapshot the signs of trouble that hold now. Current status overrules old events.

Events are ordered by their resource versions, which one server gives out, and not by their times.
"""

import re
from collections.abc import Hashable, Iterator

from jobtrail.diagnosis.capacity import refusal_facts
from jobtrail.diagnosis.pod_signals import (
    certain_faults,
    from_event,
    latest_warnings,
    not_stopping,
    placed,
    unknown_conditions,
    unplaced,
    unplaced_warnings,
)
from jobtrail.diagnosis.standstill import standstill
from jobtrail.model.diagnosis import Signal
from jobtrail.model.kinds import QUEUE_LABEL
from jobtrail.model.snapshot import Admission, Event, Pod, Snapshot, Workload
from jobtrail.pods.ownership import dependents, lacks_a_workload, lacks_dependents
from jobtrail.pods.verdict import by_conditions

Group = tuple[Signal, ...]  # several views of one wait, of which the rules pick one

_OWN_CONTROLLERS = ("", "kubernetes.io/job-controller")
_POD_ECHO = "Error pod "  # the training operator repeats its pods' status, termination messages included
_PROGRESS = re.compile(r"^SuccessfulCreate|^Created(?!Workload)|Resumed$|Submitted$")
_KUEUE_SETTLES = 4  # seconds; by then, what it has left unsaid is looked up
_ABOUT_A_CHILD = re.compile(r"Creat|Validation|Failed$|ErrResourceExists")


def signals(snapshot: Snapshot, pull_errors: dict[str, str]) -> Iterator[Group]:
    """`pull_errors` remembers the last real error by image, since older kubelets drop it as they back off."""
    workload = snapshot.workload
    queue = tuple(_queue(snapshot))
    if workload.suspended:
        # Kueue says more, and resumes the workload only a moment after admitting it.
        settle = 1.5 if snapshot.admissions or QUEUE_LABEL in workload.labels else 0
        yield (Signal("job", "Suspended", subject=workload, settle=settle), *queue)
        return
    if workload.start_failure:
        # An operator with no tries left passes through this state on its way to the verdict.
        yield (Signal("job", "SubmissionFailed", workload.start_failure, subject=workload, settle=1),)
        return
    if not snapshot.pods_visible:
        return
    yield from ((signal,) for signal in _idle(snapshot))
    is_bare_pod = any(pod.uid == workload.uid for pod in snapshot.pods)
    if not is_bare_pod:
        warnings = [each for owner in (workload, *snapshot.children) for each in _warnings(owner, snapshot)]
        is_refused = any(each.source == "job-event" for each in warnings)
        yield from ((signal,) for signal in (*warnings, *(() if is_refused else standstill(snapshot))))
    live = [pod for pod in snapshot.pods if pod.live]
    # Events are read for a few pods only, and an autoscaler does not write about each. So what it said
    # of any unscheduled pod is applied to all of them.
    heard = [event for pod in live if not pod.node for event in snapshot.events_about(pod)]
    latest_events = {event.reporter: event for event in sorted(heard, key=lambda event: event.version)}
    scheduling_keys = set()
    yield from ((signal,) for signal in _of_a_workload_at_rest(snapshot, live))
    for pod in live:
        if certain := [(signal,) for signal in certain_faults(pod)]:
            yield from certain
        elif pod.node:
            yield from ((signal,) for signal in placed(pod, snapshot, pull_errors))
        elif (key := _scheduling_key(pod, workload)) not in scheduling_keys:
            scheduling_keys.add(key)
            yield (*unplaced(pod, latest_events.values(), snapshot), *(queue if pod.gates else ()))
            yield from ((signal,) for signal in unplaced_warnings(pod, snapshot))


def _of_a_workload_at_rest(snapshot: Snapshot, live: list[Pod]) -> Iterator[Signal]:
    """What matters only while the workload is unfinished, and no pod is at work."""
    workload = snapshot.workload
    if by_conditions(workload) or any(pod.at_work for pod in live):
        return
    yield from unknown_conditions(workload, "job")
    for pod in live[:1]:
        yield from unknown_conditions(pod, "pod")
    if not live and workload.replaces_only_ended:
        yield from (signal for pod in snapshot.pods if not pod.over for signal in not_stopping(pod, snapshot))


def _scheduling_key(pod: Pod, workload: Workload) -> Hashable:
    """Equal for pods with no node that wait for the same thing. Only the oldest of them is diagnosed."""
    told = pod.condition("PodScheduled", true=False)
    return workload.role_of(pod), pod.gates, told and (told.reason, told.message)


def _queue(snapshot: Snapshot) -> Iterator[Signal]:
    workload = snapshot.workload
    if lacks_a_workload(snapshot):
        held = f"it is {'suspended' if workload.suspended else 'gated'}, and has no Workload"
        reason, message = snapshot.unsaid.get(workload.uid, ("NoWorkload", held))
        yield Signal("queue", reason, message, subject=workload, settle=_KUEUE_SETTLES)
    for admission in snapshot.admissions:
        if admission.was_judged:
            yield from _judgement(admission, workload)
        elif found := snapshot.unsaid.get(admission.uid):
            yield Signal("queue", *found, subject=workload)
        else:
            yield Signal("queue", "NotJudged", subject=workload, settle=_KUEUE_SETTLES)


def _judgement(admission: Admission, workload: Workload) -> Iterator[Signal]:
    held = admission.condition("QuotaReserved", true=False) or admission.condition("Admitted", true=False)
    if not admission.active:
        evicted = admission.condition("Evicted")
        yield Signal("queue", "Deactivated", evicted.message if evicted else "", subject=workload)
    elif held:
        yield Signal("queue", held.reason, held.message, subject=workload)
    elif admission.condition("QuotaReserved") and not admission.condition("Admitted"):
        yield Signal("queue", "UnsatisfiedAdmissionChecks", subject=workload)


def _idle(snapshot: Snapshot) -> Iterator[Signal]:
    workload, manager = snapshot.workload, snapshot.workload.managed_by
    if snapshot.pods:
        return
    warned = any(event.warning for events in snapshot.events.values() for event in events)
    # Spark's operator writes no status until spark-submit has returned, but it does write an event.
    greeted = workload.kind.has_roles and any(
        "kueue" not in e.reporter for e in snapshot.events_about(workload)
    )
    if "multikueue" in manager or (manager not in _OWN_CONTROLLERS and workload.touched):
        yield Signal("job", "ManagedElsewhere", manager, subject=workload, settle=5)
    elif not (workload.touched or snapshot.children or warned or greeted):
        yield Signal("job", "NoController", subject=workload, settle=10)
    elif not workload.wanted:
        yield Signal("job", "NoParallelism", subject=workload, settle=1)


def _warnings(owner: Workload, snapshot: Snapshot) -> Iterator[Signal]:
    """A child that could not be created leaves nothing but a warning on its owner."""
    for event in latest_warnings(snapshot.events_about(owner)):
        had_gone = "Delete" in event.reason and event.message.endswith("not found")
        is_ignored = had_gone or event.reason in owner.kind.ignored_events
        if is_ignored or owner.kind.is_failure_event(event.reason) or event.message.startswith(_POD_ECHO):
            continue
        if lacks_dependents(owner, snapshot) and not _overtaken(event, owner, snapshot):
            yield from_event("job-event", event, owner, refusal_facts(event.message))
        elif not _ABOUT_A_CHILD.search(event.reason):
            yield Signal("job", event.reason, event.message, subject=owner, settle=0.5)


def _overtaken(warning: Event, owner: Workload, snapshot: Snapshot) -> bool:
    """Whether the owner has created a child, or been resumed, since."""
    if any(f'"{each.name}" already exists' in warning.message for each in dependents(owner, snapshot)):
        return True  # its controller's cache was behind, and it tried to create its own child again
    events = snapshot.events_about(owner)
    progress = [event for event in events if _PROGRESS.search(event.reason)]
    if progress:
        return progress[-1].version > warning.version
    # Not every operator reports its successes. These times come from different machines and may be
    # skewed, so they are used only to dismiss a warning, and never to raise one.
    return any(child.created_at > warning.last_seen for child in dependents(owner, snapshot))
