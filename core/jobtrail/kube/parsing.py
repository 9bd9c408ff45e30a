"""From the API's JSON to snapshot objects."""

import json
import re
from collections.abc import Mapping
from sys import intern
from typing import Any

from jobtrail.kube.described import described_fields
from jobtrail.kube.queues import least_requests, shape_of
from jobtrail.model.indexes import IndexStatus, annotated_spans, spans_of
from jobtrail.model.kinds import ADMISSIONS, EVENTS, POD, FieldPath, Kind, Resource
from jobtrail.model.paths import passed
from jobtrail.model.sizes import parse_quantity
from jobtrail.model.snapshot import (
    Admission,
    Condition,
    Container,
    Event,
    Exit,
    Object,
    Pod,
    RestartRule,
    Role,
    Run,
    Workload,
)
from jobtrail.model.submission import SKIPS_ANNOTATION
from jobtrail.model.text import counted, plain
from jobtrail.model.timestamps import epoch

Json = Mapping[str, Any]

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_JOB_UID_LABEL = "batch.kubernetes.io/controller-uid"
_EVICTED = re.compile("WorkloadEvictedDueTo(?!Deactivated)")
_UNLIMITED_TRIES = 2**31 - 1
_LONGEST_ANNOTATION = 200  # that is kept of a pod, as it may name its role


def parse(resource: Resource, data: Json) -> Object:
    if isinstance(resource, Kind):
        return parse_workload(resource, data)
    if resource is EVENTS:
        return _event(data)
    if resource is ADMISSIONS:
        return parse_admission(data)
    return _pod(data)


def dig(data: Any, path: FieldPath | None) -> Any:
    """The value at a path, or None."""
    if path is None:
        return None
    for key in path:
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def made(mapping: dict[str, Any], *path: str) -> dict[str, Any]:
    """The mapping at a path, made if it is missing or null."""
    for key in path:
        mapping[key] = mapping.get(key) or {}
        mapping = mapping[key]
    return mapping


def parse_workload(kind: Kind, data: Json) -> Workload:
    spec, status = data.get("spec") or {}, data.get("status") or {}
    annotations = data["metadata"].get("annotations") or {}
    common = _common(data)
    if kind is POD and (phase := status.get("phase")):  # it says so what others say with conditions
        ends = (
            dig(each, ("state", "terminated", "finishedAt")) for each in status.get("containerStatuses") or ()
        )
        since = epoch(max(filter(None, ends), default=None))
        common["conditions"] = (
            Condition(phase, True, status.get("reason", ""), status.get("message", ""), since),
            *(each for each in common["conditions"] if each.type == "DisruptionTarget"),
        )
    template, owners = dig(data, kind.pod_template) or {}, data["metadata"].get("ownerReferences") or ()
    if kind.has_roles:
        common |= described_fields(kind, data, common["conditions"])
    else:
        common |= _shape_of_job(spec, status, annotations) | {"selector": _selector(data)}
    return Workload(
        **common,
        kind=kind,
        annotations={key: value for key, value in annotations.items() if key.startswith("jobtrail/")},
        suspended=bool(dig(data, kind.suspend) or passed(kind.suspended, data)),
        ttl=ttl if isinstance(ttl := dig(data, kind.ttl), int) else None,
        node=spec.get("nodeName", ""),
        touched=bool(status),
        was_edited=data["metadata"].get("generation", 1) > 1,
        ready=bool(status.get("ready")),
        managed_by=spec.get("managedBy") or dig(spec, ("runPolicy", "managedBy")) or "",
        started_at=epoch(status.get("startTime")),
        is_pinned=_is_pinned(kind, template),
        containers=template_containers(template),
        restart_policy=dig(template, ("spec", "restartPolicy")) or "",
        cron_job=next((each["name"] for each in owners if each.get("kind") == "CronJob"), ""),
    )


def parse_admission(data: Json) -> Admission:
    spec = data.get("spec") or {}
    pod_sets = spec.get("podSets") or []
    return Admission(
        **_common(data),
        active=spec.get("active") is not False,
        queue=spec.get("queueName", ""),
        requests=least_requests(pod_sets),
        shape=json.dumps(list(map(shape_of, pod_sets)), sort_keys=True),
    )


def ready_since(node: Json) -> float | None:
    """None if the node is not ready."""
    ready = (each for each in dig(node, ("status", "conditions")) or () if each.get("type") == "Ready")
    return next(
        (epoch(each.get("lastTransitionTime")) for each in ready if each.get("status") == "True"), None
    )


def template_containers(template: Json) -> tuple[str, ...]:
    names = [each["name"] for each in dig(template, ("spec", "containers")) or ()]
    default = dig(template, ("metadata", "annotations", _DEFAULT_CONTAINER))
    return tuple(sorted(names, key=lambda name: name != default))


def _is_pinned(kind: Kind, template: Json) -> bool:
    """A bare pod's `nodeName` does not tell, since the scheduler writes it too."""
    by_label = dig(template, ("spec", "nodeSelector", "kubernetes.io/hostname"))
    return bool(by_label or (kind is not POD and dig(template, ("spec", "nodeName"))))


def _shape_of_job(spec: Json, status: Json, annotations: Json) -> dict[str, Any]:
    parallelism, succeeded = spec.get("parallelism", 1), status.get("succeeded", 0)
    # Without `completions` it is a work queue: no pod is added once one has succeeded.
    completions = spec.get("completions", 1)
    room = parallelism if "completions" not in spec and not succeeded else max(0, completions - succeeded)
    limit = spec.get("backoffLimit", _UNLIMITED_TRIES)
    skipped = sum(map(len, annotated_spans(annotations.get(SKIPS_ANNOTATION))))
    own_successes = max(0, succeeded - skipped)
    return {
        "wanted": min(parallelism, room),
        "parallel": parallelism > 1 and spec.get("completions") != 1,
        "width": min(parallelism, spec.get("completions", parallelism)) if "template" in spec else 0,
        "parallelism": parallelism,
        "deadline": spec.get("activeDeadlineSeconds"),
        "completions": completions,
        "tries": limit + 1 if limit < _UNLIMITED_TRIES else None,
        "ended_pods": own_successes + status.get("failed", 0),
        "succeeded_pods": own_successes,
        "has_limit_per_index": "backoffLimitPerIndex" in spec,
        "replaces_only_ended": spec.get("podReplacementPolicy") == "Failed",
        "completed": _completed(status),
        "success_indexes": _success_indexes(spec),
        "indexes": _index_status(spec, status) if spec.get("completionMode") == "Indexed" else None,
    }


def _index_status(spec: Json, status: Json) -> IndexStatus:
    completed, failed = status.get("completedIndexes") or "", status.get("failedIndexes") or ""
    return IndexStatus(spec.get("completions", 1), completed, failed, bool(spec.get("successPolicy")))


def _completed(status: Json) -> str:
    if indexes := status.get("completedIndexes"):
        return f"index {indexes}" if indexes.isdecimal() else f"indexes {indexes}"
    return f"the work of {counted(status['succeeded'], 'pod')}" if status.get("succeeded") else ""


def _success_indexes(spec: Json) -> tuple[range, ...]:
    """A success policy lists them as `0,2-3`. A rule without a list takes any index."""
    lists = [rule.get("succeededIndexes") for rule in dig(spec, ("successPolicy", "rules")) or ()]
    return spans_of(",".join(lists)) if all(lists) else ()


def _selector(data: Json) -> tuple[str, str] | None:
    # A manual selector may have expressions only, but every pod has the template's labels.
    labels = dig(data, ("spec", "selector", "matchLabels")) or dig(
        data, ("spec", "template", "metadata", "labels")
    )
    if not labels:
        return None
    key = _JOB_UID_LABEL if _JOB_UID_LABEL in labels else min(labels)
    return key, labels[key]


def _common(data: Json) -> dict[str, Any]:
    metadata = data["metadata"]
    delete_by = epoch(metadata.get("deletionTimestamp")) or 0.0
    return {
        "uid": metadata["uid"],
        "name": metadata["name"],
        "version": int(metadata.get("resourceVersion") or 0),
        "created_at": epoch(metadata.get("creationTimestamp")) or 0.0,
        "labels": {intern(key): value for key, value in (metadata.get("labels") or {}).items()},
        "owners": tuple(owner["uid"] for owner in metadata.get("ownerReferences") or ()),
        "finalizers": tuple(metadata.get("finalizers") or ()),
        "deleting": bool(metadata.get("deletionTimestamp")),
        "delete_by": delete_by,
        "deleted_at": delete_by and delete_by - (metadata.get("deletionGracePeriodSeconds") or 0),
        "conditions": tuple(
            Condition(
                _type_of(each),
                each["status"] == "True",
                each.get("reason") or "",
                each.get("message") or "",
                epoch(each.get("lastTransitionTime")),
            )
            for each in dig(data, ("status", "conditions")) or ()
            if isinstance(each, Mapping) and "type" in each and each.get("status") in ("True", "False")
        ),
    }


def _type_of(condition: Json) -> str:
    """Kueue evicts a pod by deleting it, under a condition of its own. A deactivation is meant to last."""
    by_kueue = condition["type"] == "TerminationTarget" and _EVICTED.match(condition.get("reason") or "")
    return "DisruptionTarget" if by_kueue else intern(condition["type"])


def _pod(data: Json) -> Pod:
    spec, status = data["spec"], data.get("status") or {}
    statuses = {
        each["name"]: each
        for key in ("initContainerStatuses", "containerStatuses")
        for each in status.get(key) or ()
    }
    roles: list[tuple[Json, Role]] = [
        (each, "sidecar" if each.get("restartPolicy") == "Always" else "init")
        for each in spec.get("initContainers") or ()
    ]
    roles += [(each, "main") for each in spec["containers"]]
    memory_limit, memory_request = container_memory(spec)
    node_selector = spec.get("nodeSelector") or {}
    return Pod(
        **_common(data),
        memory_limit=memory_limit,
        memory_request=memory_request,
        node=spec.get("nodeName", ""),
        phase=status.get("phase", "Pending"),
        reason=status.get("reason", ""),
        message=status.get("message", ""),
        restart_policy=spec.get("restartPolicy", "Always"),
        name_reusable=not data["metadata"].get("generateName"),
        annotations={
            intern(key): plain(value)
            for key, value in (data["metadata"].get("annotations") or {}).items()
            if len(value) <= _LONGEST_ANNOTATION
        },
        gates=tuple(gate["name"] for gate in spec.get("schedulingGates") or ()),
        node_selector="" if spec.get("nodeName") else ",".join(map("=".join, node_selector.items())),
        acknowledged=bool(statuses),
        default_container=dig(data, ("metadata", "annotations", _DEFAULT_CONTAINER)) or "",
        containers=tuple(_container(each, role, statuses.get(each["name"], {})) for each, role in roles),
    )


def _container(spec: Json, role: Role, status: Json) -> Container:
    waiting = dig(status, ("state", "waiting")) or {}
    memory_limit, memory_request = container_memory(spec)
    return Container(
        name=spec["name"],
        role=role,
        image=spec.get("image", ""),
        waiting=waiting.get("reason", ""),
        message=waiting.get("message", ""),
        restarts=status.get("restartCount", 0),
        memory_limit=memory_limit,
        memory_request=memory_request,
        started=status.get("started") is not False,
        has_post_start_hook=bool(dig(spec, ("lifecycle", "postStart"))),
        has_pre_stop_hook=bool(dig(spec, ("lifecycle", "preStop"))),
        restart_policy=spec.get("restartPolicy") or "",
        restart_rules=tuple(
            RestartRule(
                tuple(codes.get("values") or ()),
                codes.get("operator") == "NotIn",
                rule.get("action") == "RestartAllContainers",
            )
            for rule in spec.get("restartPolicyRules") or ()
            if (codes := rule.get("exitCodes"))
        ),
        runs=_runs(status),
    )


def container_memory(spec: Json) -> tuple[float, float]:
    """Its limit and its request, in bytes. A request that is left out is as large as the limit."""
    if not (limit := dig(spec, ("resources", "limits", "memory"))):
        return 0, 0
    request = dig(spec, ("resources", "requests", "memory"))
    sizes = (parse_quantity(str(each)) for each in (limit, limit if request is None else request))
    limit, request = (float(size or 0) for size in sizes)
    return limit, request


def _runs(status: Json) -> tuple[Run, ...]:
    state, count = status.get("state") or {}, status.get("restartCount", 0)
    current = state.get("running") or _really_ended(state)
    earlier = _really_ended(status.get("lastState") or {})
    runs = []
    if earlier:
        # While it backs off, the count still belongs to the run that has ended.
        counted = not current and earlier["containerID"] == status.get("containerID")
        if (number := count if counted else count - 1) >= 0:
            runs.append(_run(number, earlier, previous=True))
    if current:
        runs.append(_run(count, current, previous=False))
    return tuple(runs)


def _really_ended(state: Json) -> Json | None:
    """The kubelet invents an ending, with no container id, for a container that it cannot find."""
    ended: Json = state.get("terminated") or {}
    return ended if ended.get("containerID") else None


def _run(number: int, state: Json, *, previous: bool) -> Run:
    exit_ = None
    if "exitCode" in state:
        reason, message = state.get("reason", ""), state.get("message", "")
        exit_ = Exit(state["exitCode"], reason, message, epoch(state.get("finishedAt")))
    return Run(number, epoch(state.get("startedAt")), exit_, previous)


def _event(data: Json) -> Event:
    subject, metadata = data["involvedObject"], data["metadata"]
    times = (dig(data, ("series", "lastObservedTime")), data.get("lastTimestamp"), data.get("eventTime"))
    return Event(
        uid=metadata["uid"],
        name=metadata["name"],
        version=int(metadata.get("resourceVersion") or 0),
        about=subject.get("uid", ""),
        about_name=subject.get("name", ""),
        about_kind=intern(subject.get("kind", "")),
        container=subject.get("fieldPath", "").partition("{")[2].removesuffix("}"),
        warning=data.get("type") == "Warning",
        reason=intern(data.get("reason", "")),
        message=data.get("message", "").removeprefix("(combined from similar events): "),
        reporter=intern(dig(data, ("source", "component")) or data.get("reportingComponent") or ""),
        last_seen=epoch(next(filter(None, times), metadata.get("creationTimestamp"))) or 0.0,
    )
