"""Picks out of a snapshot the signs of trouble that hold now. Current status overrules old events.

Events are ordered by their resource versions, which one server gives out; no two hosts' clocks meet.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jobtrail.decisions.facts import refusal_facts, scheduling_facts
from jobtrail.decisions.family import is_short, offspring
from jobtrail.decisions.ledger import work_container
from jobtrail.model.diagnosis import Fact, Signal, Source
from jobtrail.model.snapshot import Admission, Container, Event, Pod, Snapshot, Workload

Group = tuple[Signal, ...]  # several views of one wait, of which the rules pick one

_STARTING = ("ContainerCreating", "PodInitializing")
_PULLING = ("ErrImagePull", "ImagePullBackOff")
_PULL_FAILURE = "Failed to pull image"
_BACK_OFF_ECHO = "Error: ImagePullBackOff"
# Each of these shows that the steps before it, such as mounting volumes, are done.
_SETUP_PROGRESS = (
    "SuccessfulAttachVolume",
    "FailedCreatePodSandBox",
    "Pulling",
    "Pulled",
    "Created",
    "Started",
)
_OWN_CONTROLLERS = ("", "kubernetes.io/job-controller")


def signals(snapshot: Snapshot, pull_errors: dict[str, str]) -> Iterator[Group]:
    """`pull_errors` remembers the last real error by image, since older kubelets drop it as they back off."""
    workload = snapshot.workload
    queue = tuple(signal for admission in snapshot.admissions for signal in _queue(admission, workload))
    if workload.suspended:
        yield (Signal(source="job", reason="Suspended", subject=workload), *queue)
        return
    if not snapshot.pods_visible:
        return
    yield from ((signal,) for signal in _idle(snapshot))
    for owner in (workload, *snapshot.children):
        yield from ((signal,) for signal in _refusals(owner, snapshot))
    # Events are read for a few pods only, and an autoscaler does not write about each. So they share.
    heard = [
        event for pod in snapshot.pods if pod.live and not pod.node for event in snapshot.events_about(pod)
    ]
    last_words = {event.reporter: event for event in sorted(heard, key=lambda event: event.version)}
    for pod in snapshot.pods:
        if pod.live and not pod.node:
            yield (*_unplaced(pod, last_words.values()), *(queue if pod.gates else ()))
        elif pod.live:
            yield from ((signal,) for signal in _placed(pod, snapshot, pull_errors))


def _queue(admission: Admission, workload: Workload) -> Iterator[Signal]:
    if not admission.active:
        evicted = admission.condition("Evicted")
        yield Signal(
            source="queue", reason="Deactivated", message=evicted.message if evicted else "", subject=workload
        )
    elif held := admission.condition("QuotaReserved", true=False) or admission.condition(
        "Admitted", true=False
    ):
        yield Signal(source="queue", reason=held.reason, message=held.message, subject=workload)
    elif admission.condition("QuotaReserved") and not admission.condition("Admitted"):
        yield Signal(source="queue", reason="UnsatisfiedAdmissionChecks", subject=workload)


def _idle(snapshot: Snapshot) -> Iterator[Signal]:
    workload = snapshot.workload
    if snapshot.pods:
        return
    warned = any(event.warning for events in snapshot.events.values() for event in events)
    if "multikueue" in workload.managed_by or (
        workload.managed_by not in _OWN_CONTROLLERS and workload.touched
    ):
        yield Signal(
            source="job", reason="ManagedElsewhere", message=workload.managed_by, subject=workload, settle=5
        )
    elif not (workload.touched or snapshot.children or warned):
        yield Signal(source="job", reason="NoController", subject=workload, settle=10)
    elif not workload.wanted:
        yield Signal(source="job", reason="NoParallelism", subject=workload, settle=1)


def _refusals(owner: Workload, snapshot: Snapshot) -> Iterator[Signal]:
    """A child that could not be created leaves nothing but a warning on its owner."""
    events = snapshot.events_about(owner)
    if not any(event.warning for event in events) or not is_short(owner, snapshot):
        return
    progress = [
        e.version for e in events if e.reason.startswith("SuccessfulCreate") or e.reason.endswith("Resumed")
    ]
    # Not every operator reports its successes. Only then do two clocks meet, and only to excuse.
    newest_child = (
        0.0 if progress else max((each.created_at for each in offspring(owner, snapshot)), default=0.0)
    )
    for event in _latest_warnings(events, after=max(progress, default=0)):
        if event.reason not in owner.kind.failure_events and event.last_seen >= newest_child:
            yield _from_event("job-event", event, owner, refusal_facts(event.message))


def _unplaced(pod: Pod, last_words: Iterable[Event]) -> Iterator[Signal]:
    condition = pod.condition("PodScheduled", true=False)
    if pod.gates:
        yield Signal(
            source="pod", reason="SchedulingGated", message=f"gates: {', '.join(pod.gates)}", subject=pod
        )
    elif not condition or condition.reason == "SchedulingGated":  # which outlasts the gates
        yield Signal(source="pod", reason="NoScheduler", subject=pod, settle=15)
    else:
        facts = scheduling_facts(condition.message)
        yield Signal(
            source="pod", reason=condition.reason, message=condition.message, facts=facts, subject=pod
        )
        for event in last_words:
            yield replace(_from_event("pod-event", event, pod, facts), reports=None)


def _placed(pod: Pod, snapshot: Snapshot, pull_errors: dict[str, str]) -> Iterator[Signal]:
    events = snapshot.events_about(pod)
    if pod.node_lost:
        yield Signal(source="pod", reason="NodeNotReady", subject=pod)
        return
    if not pod.acknowledged and not any(event.reporter == "kubelet" for event in events):
        yield Signal(source="pod", reason="NodeSilent", subject=pod, settle=30)
    waiting = [signal for each in pod.containers if (signal := _waiting(pod, each, events, pull_errors))]
    for signal in waiting:
        yield replace(signal, unreported=not snapshot.events_visible and signal.reason in _PULLING)
    if not waiting and not any(container.runs for container in pod.containers):
        yield from _setup_warnings(pod, events)
    work = pod.container(work_container(pod, snapshot.workload))
    lingering = [each.name for each in pod.containers if each.role == "main" and each.running]
    if work and work.exit and lingering and (work.exit.code == 0 or pod.restart_policy == "Never"):
        message = f"still running: {', '.join(lingering)}"
        yield Signal(
            source="pod",
            reason="SidecarRunning",
            message=message,
            subject=pod,
            container=work.name,
            settle=1.5,
        )


def _setup_warnings(pod: Pod, events: Sequence[Event]) -> Iterator[Signal]:
    progress = max((event.version for event in events if event.reason in _SETUP_PROGRESS), default=0)
    mounted = pod.condition("PodReadyToStartContainers")
    for event in _latest_warnings(events, after=progress - 1):
        placing = event.reason in ("FailedScheduling", "FailedScaleUp")
        if not placing and not (mounted and event.reason.startswith("Failed") and not event.container):
            yield _from_event("pod-event", event, pod)


def _waiting(
    pod: Pod, container: Container, events: Sequence[Event], pull_errors: dict[str, str]
) -> Signal | None:
    if not container.waiting:
        return None
    own = [event for event in events if event.container == container.name]
    failures = [e for e in own if e.warning and e.reason != "BackOff" and e.message != _BACK_OFF_ECHO]
    pull = next(
        (e for e in reversed(own) if e.reason == "Pulled" or e.message.startswith(_PULL_FAILURE)), None
    )
    reason, message = container.waiting, container.message
    if reason in (*_STARTING, *_PULLING):
        if pull and pull.warning:  # the event comes seconds before the status, and keeps the cause
            reason, message = "ErrImagePull", pull.message
        elif pull or reason in _STARTING:
            return None
        elif reason == "ErrImagePull":
            pull_errors[container.image] = message
        elif "ErrImagePull" not in message:
            message = pull_errors.get(container.image, message)
    return Signal(
        source="container",
        reason=reason,
        message=message,
        subject=pod,
        container=container.name,
        image=container.image,
        reports=None if reason == "CrashLoopBackOff" else tuple(failures),
        retrying=bool(own) and own[-1].reason == "Pulling",
    )


def _latest_warnings(events: Sequence[Event], after: int) -> list[Event]:
    return list({event.reason: event for event in events if event.warning and event.version > after}.values())


def _from_event(
    source: Source, event: Event, subject: Pod | Workload, facts: tuple[Fact, ...] = ()
) -> Signal:
    return Signal(
        source=source,
        reason=event.reason,
        message=event.message,
        reporter=event.reporter,
        facts=facts,
        subject=subject,
        reports=(event,),
    )
