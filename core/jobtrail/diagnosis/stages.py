"""Says which step of a pod's life a workload is at, from one snapshot and with no rule.

A pod is admitted, leaves any queue, and is scheduled. Its kubelet then mounts its volumes and makes its
sandbox. It takes the containers in order: for each it pulls the image, creates and starts it, and runs its
hook. It waits for an init container to end, and for a native sidecar to pass its start-up probe.

The kubelet writes a pod's status only between such rounds, so a status can say `ContainerCreating` through
all of them. The events tell the steps apart, and without them the stage is less exact.
"""

from collections.abc import Sequence
from typing import get_args

from jobtrail.model.snapshot import Container, Event, Object, Pod, Snapshot
from jobtrail.model.stage import Stage, StageName
from jobtrail.pods.ownership import lacks_dependents

_EARLIEST_FIRST = get_args(StageName)
_VOLUME_TROUBLE = ("FailedMount", "FailedAttachVolume", "FailedMapVolume")
_SANDBOX_TROUBLE = ("FailedCreatePodSandBox", "NetworkNotReady", "SandboxChanged")
_PULLING = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError")
_MOST_PODS = 50  # the oldest stand for the rest


def stage_of(snapshot: Snapshot) -> Stage | None:
    """That of the pod which has got least far. None if the pods cannot be seen."""
    workload = snapshot.workload
    if workload.suspended:
        return _stage("queue", "it is suspended", workload, snapshot, _since(workload, "Suspended"))
    if not snapshot.pods_visible:
        return None
    live = sorted((pod for pod in snapshot.pods if pod.live), key=lambda pod: pod.phase != "Pending")
    if not live:
        return _without_a_live_pod(snapshot)
    stages = (_of_pod(pod, snapshot) for pod in live[:_MOST_PODS])
    return min(stages, key=lambda stage: _EARLIEST_FIRST.index(stage.name))


def _without_a_live_pod(snapshot: Snapshot) -> Stage:
    workload, pods = snapshot.workload, snapshot.pods
    if stopping := next((pod for pod in pods if not pod.over), None):
        then = ", and its replacement waits for that" if workload.replaces_only_ended else ""
        where = f" on {stopping.node}, which does not answer" if stopping.node_lost else ""
        summary = f"pod {stopping.name} is stopping{where}{then}"
        return _stage("stopping", summary, stopping, snapshot, stopping.deleted_at)
    if not (pods or workload.ended_pods):
        summary = "its controller has yet to create a pod" + (workload.state and f", and {workload.state}")
        return _stage("admission", summary, workload, snapshot, workload.started_at)
    ends = (run.exit.at for pod in pods for each in pod.containers for run in each.runs if run.exit)
    since = max(filter(None, (*ends, *(pod.deleted_at or pod.created_at for pod in pods))), default=None)
    summary = "its pods have ended, and its controller has yet to say what follows"
    if lacks_dependents(workload, snapshot):
        summary = "its controller has yet to create the next pod, which it puts off after a failure"
    return _stage("replacement", summary, workload, snapshot, since)


def _of_pod(pod: Pod, snapshot: Snapshot) -> Stage:
    if pod.gates:
        return _stage("queue", f"pod {pod.name} is held by a scheduling gate", pod, snapshot)
    if not pod.node:
        told = pod.condition("PodScheduled", true=False)
        words = told.message if told else ""
        return _stage("scheduling", f"pod {pod.name} has no node yet", pod, snapshot, words=words)
    events, since = snapshot.events_about(pod), _since(pod, "PodScheduled")
    if pod.node_lost:
        summary = f"pod {pod.name} is on {pod.node}, which does not answer"
        return _stage("node", summary, pod, snapshot, _since(pod, "Ready"))
    if not pod.acknowledged and not any(event.reporter == "kubelet" for event in events):
        return _stage("node", f"pod {pod.name} waits for {pod.node} to take it up", pod, snapshot, since)
    if not _has_sandbox(pod, events):
        name, doing = _setting_up(pod, events)
        return _stage(name, f"pod {pod.name} on {pod.node} waits for {doing}", pod, snapshot, since)
    for container in _in_starting_order(pod, events):
        own = [event for event in events if event.container == container.name]
        if step := _step_of(container, own):
            name, doing, began = step
            summary = f"container {container.name} of pod {pod.name} {doing}"
            return _stage(name, summary, pod, snapshot, began or since, container, container.message)
        since = _done_at(container) or since
    return _stage("running", f"pod {pod.name} is running on {pod.node}", pod, snapshot, since)


def _has_sandbox(pod: Pod, events: Sequence[Event]) -> bool:
    got_further = (
        each.runs or each.waiting not in ("", "ContainerCreating", "PodInitializing")
        for each in pod.containers
    )
    return (
        bool(pod.condition("PodReadyToStartContainers"))
        or any(got_further)
        or any(e.container for e in events)
    )


def _setting_up(pod: Pod, events: Sequence[Event]) -> tuple[StageName, str]:
    """Volumes come first, and give no sign when they are ready. So only a failure tells the two apart."""
    troubles = [event.reason for event in events if event.reason in (*_VOLUME_TROUBLE, *_SANDBOX_TROUBLE)]
    if troubles and troubles[-1] in _SANDBOX_TROUBLE:
        return "sandbox", "its sandbox and network"
    if troubles:
        return "volumes", "its volumes"
    first = pod.containers[0].image if pod.containers else ""
    return (
        "volumes",
        "its volumes and its sandbox" if events else f'its volumes, its sandbox and image "{first}"',
    )


def _in_starting_order(pod: Pod, events: Sequence[Event]) -> list[Container]:
    """Of the ordinary containers, all of which may say that they wait, the last with an event comes first."""
    latest = next((event.container for event in reversed(events) if event.container), "")
    return sorted(
        pod.containers, key=lambda each: (each.role == "main", each.role == "main" and each.name != latest)
    )


def _step_of(container: Container, own: Sequence[Event]) -> tuple[StageName, str, float | None] | None:
    """What it is doing, and since when. None if it holds nothing up."""
    run = container.runs[-1] if container.runs else None
    if container.running:
        assert run
        if container.role == "init":
            return "init-container", "runs before the work, and has not ended", run.started_at
        if container.role == "sidecar" and not container.started:
            return "sidecar", "has not passed its start-up probe, which the work waits for", run.started_at
        return None
    if run and run.exit:
        is_done = container.exit and (
            container.role == "main" or (container.role == "init" and not run.exit.code)
        )
        doing = f"exited with code {run.exit.code}, and waits to be restarted"
        return None if is_done else ("restart", doing, run.exit.at)
    last = next((event for event in reversed(own) if not event.warning and event.reason != "BackOff"), None)
    if last and last.reason == "Started" and container.has_post_start_hook:
        return "hook", "has started, and its postStart hook has not returned", last.last_seen
    if container.waiting in _PULLING or (last and last.reason == "Pulling"):
        return "image", f'waits for image "{container.image}"', None
    if last or container.waiting not in ("", "ContainerCreating", "PodInitializing"):
        return "container", "is being created and started", None
    return "image", f'waits for image "{container.image}", or to be started', None


def _done_at(container: Container) -> float | None:
    run = container.runs[-1] if container.runs else None
    return (run.exit.at if run.exit else run.started_at) if run else None


def _since(subject: Object, condition: str) -> float | None:
    return next((each.since for each in subject.conditions if each.type == condition), None)


def _stage(
    name: StageName,
    summary: str,
    subject: Object,
    snapshot: Snapshot,
    since: float | None = None,
    container: Container | None = None,
    words: str = "",
) -> Stage:
    events = [
        each for each in snapshot.events_about(subject) if not container or each.container == container.name
    ]
    said = words or (events[-1].message if events and name != "running" else "")
    return Stage(
        name=name,
        summary=summary,
        pod=subject.name if isinstance(subject, Pod) else "",
        container=container.name if container else "",
        seconds=max(0.0, snapshot.cluster_time - (since or subject.created_at)),
        message=said,
    )
