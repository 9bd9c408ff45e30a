"""Which objects are ours, and which are worth asking the cluster for."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from jobtrail.model.kinds import ABOUT, ADMISSIONS, EVENTS, NAME, PODS, QUEUE_LABEL, Labels, Resource
from jobtrail.model.record import record_of
from jobtrail.model.snapshot import Admission, Event, Object, Pod, Query, Snapshot, Workload
from jobtrail.model.submission import UNREAD_ANNOTATION
from jobtrail.pods.history import PodHistory

_QUEUED_JOB = "kueue.x-k8s.io/job-uid"
_POD_GROUP = "kueue.x-k8s.io/pod-group-name"
# Events can be selected by one subject at a time, so a large workload is judged by a sample.
_SAMPLE = 4
_NAME_OR_LABEL = re.compile(r"[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?", re.ASCII)


def pod_queries(workload: Workload) -> list[Query]:
    return [_query(PODS, each.labels, workload) for each in workload.kind.pods] or [pod_query(workload)]


def child_queries(workload: Workload) -> list[Query]:
    return [_query(child.kind, child.labels, workload) for child in workload.kind.children]


def _query(resource: Resource, labels: Labels, workload: Workload) -> Query:
    """A field that is not set yet, or that no label could hold, becomes a value that nothing has."""
    key, template = next(iter(labels.items()))
    value = workload.filled(template)
    is_valid = _NAME_OR_LABEL.fullmatch(value) and len(value) <= (253 if key == NAME else 63)
    return Query(resource, key, value if is_valid else f"none-{workload.uid}")


def pod_query(workload: Workload) -> Query:
    """For the pods that do its work."""
    if workload.kind.pods:
        return _query(PODS, workload.kind.pods[0].labels, workload)
    if _may_have_spared_pods(workload):
        return Query(PODS, "job-name", workload.name)
    return Query(PODS, *(workload.selector or (NAME, workload.name)))


def _may_have_spared_pods(job: Workload) -> bool:
    """A stop takes the label with the Job's uid off its running pods, if their lines are unread."""
    is_by_uid = job.selector and job.selector[1] == job.uid
    record = record_of(job) if is_by_uid and UNREAD_ANNOTATION in job.annotations else None
    return bool(record and record.status == "stopped")


def queries_for(snapshot: Snapshot) -> list[Query]:
    """What must be watched to explain this snapshot."""
    workload, kind = snapshot.workload, snapshot.workload.kind
    starting = [pod for pod in snapshot.pods if pod.live and _starting(pod)]
    subjects: list[Object] = [workload, *_sample_of(starting)]
    subjects += [child for child in snapshot.children if lacks_dependents(child, snapshot)][:_SAMPLE]
    queries = [Query(kind, NAME, workload.name), *pod_queries(workload)]
    queries += child_queries(workload)
    queries += [Query(EVENTS, ABOUT, subject.uid) for subject in subjects]
    gated = [pod for pod in starting if pod.gates][:1]
    # Stay with the queue until a pod runs, to hear that the workload was admitted.
    just_admitted = snapshot.admissions and not any(pod.running for pod in snapshot.pods)
    if workload.suspended or gated or just_admitted:
        queries.append(Query(ADMISSIONS, _QUEUED_JOB, workload.uid))
        queries += [Query(ADMISSIONS, NAME, each.name) for each in snapshot.admissions if not gated]
        for pod in gated:
            group = pod.labels.get(_POD_GROUP)
            queries.append(
                Query(ADMISSIONS, NAME, group) if group else Query(ADMISSIONS, _QUEUED_JOB, pod.uid)
            )
    return list(dict.fromkeys(queries))


def lacks_a_workload(snapshot: Snapshot) -> bool:
    """Whether it is held for Kueue, and Kueue has not put it in any queue.

    A group of pods gets its Workload only when it is complete, and a child waits under its owner's.
    """
    workload = snapshot.workload
    is_held = workload.suspended or any(pod.uid == workload.uid and pod.gates for pod in snapshot.pods)
    is_part = _POD_GROUP in workload.labels or (workload.owners and not workload.cron_job)
    is_due_one = is_held and QUEUE_LABEL in workload.labels and not is_part
    return is_due_one and snapshot.admissions_visible and not snapshot.admissions


def _starting(pod: Pod) -> bool:
    held = any(each.waiting not in ("", "PodInitializing", "CrashLoopBackOff") for each in pod.containers)
    return held or (pod.phase == "Pending" and not pod.at_work)


def _sample_of(pods: list[Pod]) -> list[Pod]:
    """The oldest with a node and the oldest without: they wait for different things."""
    placed, unplaced = [pod for pod in pods if pod.node], [pod for pod in pods if not pod.node]
    return placed[:_SAMPLE] + unplaced[: _SAMPLE // 2]


def nodes_in_trouble(snapshot: Snapshot) -> list[str]:
    """Those whose age could matter, since a pod on them has failed to start."""
    placed = [pod for pod in snapshot.pods if pod.live and pod.node and _starting(pod)]
    return [
        pod.node
        for pod in placed[:_SAMPLE]
        if any(
            event.warning and event.reporter != "default-scheduler" for event in snapshot.events_about(pod)
        )
        or any(each.waiting.startswith("Err") for each in pod.containers)
    ]


def dependents(owner: Workload, snapshot: Snapshot) -> list[Object]:
    """What it created. A bare pod counts as its own."""
    has_all = owner.uid == snapshot.workload.uid and not owner.kind.check_owners
    pods = [pod for pod in snapshot.pods if has_all or owner.uid in pod.owners or owner.uid == pod.uid]
    return [*(child for child in snapshot.children if owner.uid in child.owners), *pods]


def lacks_dependents(owner: Workload, snapshot: Snapshot) -> bool:
    """Whether it lacks a child that its controller should be creating."""
    kind = owner.kind
    if (
        owner.gone
        or owner.suspended
        or any(map(owner.condition, (kind.succeeded, kind.failed, kind.failing)))
    ):
        return False
    present = [each for each in dependents(owner, snapshot) if not (each.gone or each.deleting)]
    if not kind.has_roles:  # a Job replaces its pods as they end; the others keep theirs
        present = [each for each in present if isinstance(each, Pod) and not each.over]
    return len(present) < owner.wanted


def assemble(workload: Workload, objects: Iterable[Object], history: PodHistory) -> Snapshot:
    """Sort what the queries returned. Labels only narrow the search."""
    found = sorted({each.uid + type(each).__name__: each for each in objects}.values(), key=_age)
    children = history.descendants(workload, [each for each in found if isinstance(each, Workload)])
    owners = {workload.uid, *history.owners}
    pods = [
        each
        for each in found
        if isinstance(each, Pod) and (each.uid in history.pods or _is_ours(each, workload, owners))
    ]
    events = defaultdict(list)
    for event in sorted((each for each in found if isinstance(each, Event)), key=lambda each: each.version):
        events[event.about].append(event)
    return Snapshot(
        workload=workload,
        children=children,
        pods=tuple(pods),
        events={uid: tuple(about) for uid, about in events.items()},
        admissions=tuple(each for each in found if isinstance(each, Admission) and not each.gone),
    )


def _is_ours(pod: Pod, workload: Workload, owners: set[str]) -> bool:
    """Where the chain of owners is not known, a pod that is older than the workload is a namesake's."""
    if workload.kind.pods and not workload.set_of(pod):
        return False
    if workload.kind.check_owners:
        return pod.uid == workload.uid or not owners.isdisjoint(pod.owners)
    return pod.created_at >= workload.created_at


def with_departed(snapshot: Snapshot, history: PodHistory) -> Snapshot:
    """Add the pods that were deleted while nobody watched, given a snapshot that lists all that exist."""
    listed = {pod.uid for pod in snapshot.pods}
    policy = snapshot.workload.restart_policy or "OnFailure"  # in doubt, it may have restarted unseen
    departed = [
        Pod(
            uid=uid,
            name=record.name,
            created_at=record.created_at,
            node=record.node,
            restart_policy=policy,
            gone=True,
        )
        for uid, record in history.pods.items()
        if uid not in listed
    ]
    return (
        replace(snapshot, pods=tuple(sorted((*snapshot.pods, *departed), key=_age))) if departed else snapshot
    )


def _age(thing: Object) -> tuple[float, str]:
    return thing.created_at, thing.name
