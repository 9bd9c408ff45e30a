"""The signs of trouble in one live pod."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jobtrail.diagnosis.capacity import scheduling_facts
from jobtrail.model.diagnosis import Fact, Signal, SignalSource
from jobtrail.model.snapshot import Container, Event, Pod, Snapshot, Workload
from jobtrail.model.text import counted
from jobtrail.pods.history import main_container_of, only_serves

_STARTING = ("ContainerCreating", "PodInitializing")
_PULLING = ("ErrImagePull", "ImagePullBackOff")
_PULL_FAILURE = "Failed to pull image"
_BACK_OFF_ECHO = "Error: ImagePullBackOff"
_PLACING = ("FailedScheduling", "FailedScaleUp")
_SCALING = ("NotTriggerScaleUp", "TriggeredScaleUp", "Nominated", "InsufficientCapacityError")
_KNOWN_CONDITIONS = (
    *(
        "PodScheduled",
        "PodReadyToStartContainers",
        "Initialized",
        "ContainersReady",
        "Ready",
        "DisruptionTarget",
        "AllContainersRestarting",
    ),
    *("Pending", "Running", "Suspended", "Created", "StartupPolicyInProgress", "StartupPolicyCompleted"),
)
_LEAST_MEMORY = 2**20  # bytes
_OVERDUE_AFTER, _CONDITION_SETTLES, _READY_WITHIN = 30, 10, 60  # seconds
# Each of these shows that the steps before it, such as mounting volumes, are done.
_SETUP_PROGRESS = ("SuccessfulAttachVolume", "FailedCreatePodSandBox", "Pulling", "Pulled", "Created")


def unplaced(pod: Pod, latest_events: Iterable[Event], snapshot: Snapshot) -> Iterator[Signal]:
    """What the scheduler says, then what each autoscaler last said."""
    condition = pod.condition("PodScheduled", true=False)
    if pod.gates:
        yield Signal("pod", "SchedulingGated", f"gates: {', '.join(pod.gates)}.", subject=pod)
    elif not condition or condition.reason == "SchedulingGated":  # which outlasts the gates
        # Some schedulers set no condition. The default one sets it a moment after its event.
        refusals = [e for e in latest_events if e.reason in _PLACING and e.reporter != "default-scheduler"]
        for event in refusals:
            yield Signal("pod", "NotScheduled", event.message, subject=pod, reporter=event.reporter)
        if not refusals:
            yield Signal("pod", "NoScheduler", subject=pod, settle=15)
    else:
        facts = scheduling_facts(condition.message)
        taints = snapshot.unsaid.get(pod.uid, ("", ""))[1] if facts else ""
        yield Signal(
            "pod", condition.reason, f"{taints} {condition.message}".lstrip(), facts=facts, subject=pod
        )
        for event in latest_events:
            yield replace(from_event("pod-event", event, pod, facts), reports=None)


def unplaced_warnings(pod: Pod, snapshot: Snapshot) -> Iterator[Signal]:
    """Those that are not about finding a node, and so would be hidden by what the scheduler says."""
    for event in latest_warnings(snapshot.events_about(pod)):
        if event.reason not in (*_PLACING, *_SCALING):
            yield replace(from_event("pod-event", event, pod), reports=None)


def certain_faults(pod: Pod) -> Iterator[Signal]:
    """What the pod's spec alone shows. The cluster would report these as a failure of something else."""
    for each in pod.containers:
        if 0 < each.memory_limit < _LEAST_MEMORY and not each.runs:
            message = f"the limit is {each.memory_limit:,.10g} bytes"
            yield Signal("pod", "MemoryLimitTooSmall", message, subject=pod, container=each.name)


def placed(pod: Pod, snapshot: Snapshot, pull_errors: dict[str, str]) -> Iterator[Signal]:
    is_settled = pod.node in snapshot.settled_nodes
    for signal in _placed(pod, snapshot, pull_errors):
        yield replace(signal, on_settled_node=True) if is_settled else signal


def _placed(pod: Pod, snapshot: Snapshot, pull_errors: dict[str, str]) -> Iterator[Signal]:
    events = snapshot.events_about(pod)
    if pod.node_lost:
        yield Signal("pod", "NodeNotReady", subject=pod)
        return
    if not pod.acknowledged and not any(event.reporter == "kubelet" for event in events):
        yield Signal("pod", "NodeSilent", subject=pod, settle=30)
    waiting = [signal for each in pod.containers if (signal := _waiting(pod, each, events, pull_errors))]
    for signal in waiting:
        yield replace(signal, unreported=not snapshot.events_visible and signal.reason in _PULLING)
    if not waiting and not any(container.runs for container in pod.containers):
        yield from _setup_warnings(pod, events, snapshot.workload)
    yield from _unstarted_sidecar(pod, events)
    yield from _unready_server(pod, snapshot)
    yield from _containers_holding_it_open(pod, snapshot.workload)


def not_stopping(pod: Pod, snapshot: Snapshot) -> Iterator[Signal]:
    """For a deleted pod that its replacement waits for."""
    if pod.node_lost or snapshot.cluster_time > pod.delete_by + _OVERDUE_AFTER:
        yield Signal("pod", "NotStopping", subject=pod)


def unknown_conditions(subject: Pod | Workload, source: SignalSource) -> Iterator[Signal]:
    """Of other controllers. Whether true or false is the bad one is not known, so any with words counts."""
    for each in subject.conditions:
        if each.message and each.type not in _KNOWN_CONDITIONS:
            message = f"{each.type} is {each.true}: {each.message}"
            yield Signal(
                source, each.reason or each.type, message, subject=subject, settle=_CONDITION_SETTLES
            )


def latest_warnings(events: Iterable[Event]) -> list[Event]:
    return list({event.reason: event for event in events if event.warning}.values())


def from_event(
    source: SignalSource, event: Event, subject: Pod | Workload, facts: tuple[Fact, ...] = ()
) -> Signal:
    signal = Signal(source, event.reason, event.message, subject=subject, facts=facts)
    return replace(signal, reporter=event.reporter, reports=(event,))


def _unstarted_sidecar(pod: Pod, events: Sequence[Event]) -> Iterator[Signal]:
    """The containers after a native sidecar wait until it is up, and it is restarted without limit."""
    if any(each.runs for each in pod.containers if each.role == "main"):
        return
    for sidecar in (each for each in pod.containers if each.role == "sidecar" and each.runs):
        if sidecar.running and sidecar.started:
            continue
        warnings = latest_warnings(each for each in events if each.container == sidecar.name)
        if sidecar.restarts:
            said = [
                f"restarted {counted(sidecar.restarts, 'time')}",
                *(each.message for each in warnings[:1]),
            ]
            yield Signal("pod", "SidecarNotStarting", "; ".join(said), subject=pod, container=sidecar.name)
            return
        for event in warnings:  # a probe's first failures are normal
            yield replace(
                from_event("pod-event", event, pod), container=sidecar.name, reports=None, settle=10
            )


def _unready_server(pod: Pod, snapshot: Snapshot) -> Iterator[Signal]:
    """A RayJob is submitted only once its whole cluster is ready. Until then, its pods seem to be at work."""
    unready = pod.at_work and pod.condition("Ready", true=False)
    if unready and all(only_serves(each, snapshot.workload) for each in snapshot.pods if each.live):
        yield Signal("pod", "ServerNotReady", unready.message, subject=pod, settle=_READY_WITHIN)


def _containers_holding_it_open(pod: Pod, workload: Workload) -> Iterator[Signal]:
    """Unless the pod says which container does the work, any that has exited may be that one."""
    ordinary = [each for each in pod.containers if each.role == "main"]
    lingering = [each.name for each in ordinary if each.running]
    exited = [each.name for each in ordinary if pod.final_exit(each)]
    if not (lingering and exited) or workload.shown_in(pod) is not None:  # then the rest are its controller's
        return
    work, message = main_container_of(pod, workload), f"still running: {', '.join(lingering)}"
    if work in exited:
        yield Signal("pod", "SidecarRunning", message, subject=pod, container=work, settle=1.5)
    elif work not in (pod.default_container, *workload.kind.main_containers):
        yield Signal("pod", "SidecarRunning", message, subject=pod, container=exited[0], settle=5)


def _setup_warnings(pod: Pod, events: Sequence[Event], workload: Workload) -> Iterator[Signal]:
    progress = max((event.version for event in events if event.reason in _SETUP_PROGRESS), default=0)
    set_up = pod.condition("PodReadyToStartContainers")
    for event in latest_warnings(event for event in events if event.version >= progress):
        overruled = set_up and event.reason.startswith("Failed") and not event.container
        # spark-submit creates a driver's ConfigMaps a moment after the pod, so its first mount always fails.
        is_early = workload.kind.has_roles and event.reason == "FailedMount"
        if event.reason not in _PLACING and not overruled:
            yield replace(from_event("pod-event", event, pod), settle=_CONDITION_SETTLES if is_early else 0)


def _waiting(
    pod: Pod, container: Container, events: Sequence[Event], pull_errors: dict[str, str]
) -> Signal | None:
    own = [event for event in events if event.container == container.name]
    reason, message = container.waiting, container.message
    if reason in (*_STARTING, *_PULLING):
        reason, message = _pull_trouble(container, own, pull_errors)
    if not reason:
        return None
    failures = [e for e in own if e.warning and e.reason != "BackOff" and e.message != _BACK_OFF_ECHO]
    return Signal(
        "container",
        reason,
        message,
        subject=pod,
        container=container.name,
        image=container.image,
        reports=None if reason == "CrashLoopBackOff" else tuple(failures),
        retrying=bool(own) and own[-1].reason == "Pulling",
    )


def _pull_trouble(container: Container, own: Sequence[Event], pull_errors: dict[str, str]) -> tuple[str, str]:
    """The reason and message, or blanks. An event comes seconds before the status, and keeps the cause."""
    pulls = [event for event in own if event.reason == "Pulled" or event.message.startswith(_PULL_FAILURE)]
    if pulls:
        return ("ErrImagePull", pulls[-1].message) if pulls[-1].warning else ("", "")
    if container.waiting in _STARTING:
        return "", ""
    if container.waiting == "ErrImagePull" or "ErrImagePull" in container.message:
        pull_errors[container.image] = container.message
    return container.waiting, pull_errors.get(container.image, container.message)
