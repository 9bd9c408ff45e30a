"""What a run that may be healed keeps on its workload, and the workloads that are made from that.

A triggerer, or a process that has resumed, has no manifest. And the workload as the server returns it is no
substitute: controllers and webhooks have written into it. So the workload carries the body that it was made
from, and the list of heals so far. Its successor is that body, under the same name, with those heals applied.

Two objects cannot have one name, so for a while neither the old workload nor its successor exists. A
*placeholder* holds the record meanwhile. It is of the same kind, so that it needs no further rights, and it
can never run.
"""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from jobtrail.kube.parsing import container_memory, dig
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import Heal, Resize, avoided_nodes, heals_from_json, heals_to_json, latest_sizes
from jobtrail.model.kinds import POD, QUEUE_LABEL, Kind
from jobtrail.model.sizes import format_size
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target
from jobtrail.model.submission import (
    HEALS_ANNOTATION,
    ORIGINAL_ANNOTATION,
    PLACEHOLDER_ANNOTATION,
    PLACEHOLDER_GATE,
    REQUEST_ANNOTATION,
    SERIAL_ANNOTATION,
    UNREAD_ANNOTATION,
)

Json = dict[str, Any]
CompanionRef = tuple[str, str, str]  # apiVersion, kind and name

_LARGEST_ORIGINAL = 200 * 1024  # all the annotations of an object may take 256 KiB
_PLACEHOLDER_PREFIX = 30
_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")  # the server holds them to the Job's name
_DAMAGED = (ValueError, KeyError, TypeError)  # somebody has edited the annotation


@dataclass(frozen=True)
class StoredRun:
    kind: Kind
    body: Json  # as it was sent, before any heal
    companions: Sequence[CompanionRef] = ()  # those that last for the run

    @classmethod
    def of(cls, workload: Workload) -> StoredRun | None:
        with suppress(*_DAMAGED):
            stored = json.loads(workload.annotations[ORIGINAL_ANNOTATION])
            return cls(workload.kind, stored["body"], [tuple(each) for each in stored["companions"]])
        return None

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    @property
    def pod_spec(self) -> Json:
        return _pod_spec(self.kind, self.body)

    def still_needs(self, heal: Heal) -> bool:
        """False for more memory, if a retry comes with a manifest that has been given as much."""
        limits = {each.get("name"): container_memory(each)[0] for each in containers_of(self.pod_spec)}
        return not heal.resizes or any(
            each.limit > limits.get(each.container, math.inf) for each in heal.resizes
        )

    def workload_body(self, heals: Sequence[Heal], request_id: str) -> Json:
        original = json.dumps({"body": self.body, "companions": self.companions}, separators=(",", ":"))
        if len(original) > _LARGEST_ORIGINAL:
            raise SettingsError(f"takes a workload of at most {_LARGEST_ORIGINAL // 1024} KiB", "heal")
        body = copy.deepcopy(self.body)
        annotations = body["metadata"]["annotations"]
        annotations |= {ORIGINAL_ANNOTATION: original, REQUEST_ANNOTATION: request_id}
        if heals:
            annotations[HEALS_ANNOTATION] = json.dumps(heals_to_json(heals), separators=(",", ":"))
            _keep_off(_pod_spec(self.kind, body), avoided_nodes(heals))
            _resize(_pod_spec(self.kind, body), latest_sizes(heals))
        return body

    def placeholder_body(self, heals: Sequence[Heal], request_id: str) -> Json:
        """Otherwise like the successor, so that whatever would refuse that refuses this first."""
        body = self.workload_body(heals, request_id)
        metadata, spec = body["metadata"], body["spec"]
        metadata["name"] = placeholder_name(self.name)
        # The lowest serial, so that a retry takes the placeholder up only if the run has no other workload.
        metadata["annotations"] |= {PLACEHOLDER_ANNOTATION: self.name, SERIAL_ANNOTATION: "0"}
        metadata["annotations"].pop(UNREAD_ANNOTATION, None)
        (metadata.get("labels") or {}).pop(QUEUE_LABEL, None)
        if self.kind is POD:
            spec.pop("nodeName", None)
            spec["schedulingGates"] = [{"name": PLACEHOLDER_GATE}]
        else:
            if spec.get("completions") is None and spec.get("parallelism") is None:
                spec["completions"] = 1  # the default only while both are left out
            for label in () if spec.get("manualSelector") else _JOB_NAME_LABELS:
                spec["template"]["metadata"]["labels"].pop(label, None)
            spec |= {"suspend": True, "parallelism": 0}  # a queue may lift the first, but not the second
        return body


def placeholder_name(name: str) -> str:
    return f"{name[:_PLACEHOLDER_PREFIX].rstrip('-.')}-heal-{sha256(name.encode()).hexdigest()[:8]}"


def heals_of(workload: Workload) -> tuple[Heal, ...]:
    with suppress(*_DAMAGED):
        return heals_from_json(json.loads(workload.annotations[HEALS_ANNOTATION]))
    return ()


def is_same_run(workload: Workload, target: Target) -> bool:
    """The workloads of a run all know the uid of its first."""
    heals = heals_of(workload)
    first = heals[0].replaced_uid if heals else workload.uid
    return first == (target.heals[0].replaced_uid if target.heals else target.uid)


def comes_after(workload: Workload, target: Target) -> bool:
    """In one run, the order is: a workload, the placeholder for its heal, the successor, and so on."""
    place = len(heals_of(workload)), PLACEHOLDER_ANNOTATION not in workload.annotations
    return is_same_run(workload, target) and place > (len(target.heals), not target.placeholder_for)


def containers_of(pod_spec: Mapping[str, Any]) -> list[Json]:
    return [*(pod_spec.get("initContainers") or ()), *(pod_spec.get("containers") or ())]


def _pod_spec(kind: Kind, body: Json) -> Json:
    return dig(body, (*(kind.pod_template or ()), "spec")) or {}


def _keep_off(spec: Json, nodes: Sequence[str]) -> None:
    """By name, since a node's hostname label need not be the same. Such a match takes only one value."""
    if not nodes:
        return
    required = _made(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    # Terms are alternatives, so each needs the exclusions. An empty one matches no node, and must stay so.
    terms = [term for term in required.get("nodeSelectorTerms") or () if any(term.values())] or [{}]
    exclusions = [{"key": "metadata.name", "operator": "NotIn", "values": [node]} for node in nodes]
    required["nodeSelectorTerms"] = [
        term | {"matchFields": [*(term.get("matchFields") or ()), *exclusions]} for term in terms
    ]


def _resize(spec: Json, sizes: dict[str, Resize]) -> None:
    """A retry may come with a manifest that has been corrected, so no limit is ever lowered."""
    for container in containers_of(spec):
        if (size := sizes.get(container["name"])) and size.limit > container_memory(container)[0]:
            _made(container, "resources", "limits")["memory"] = format_size(size.limit)
            _made(container, "resources", "requests")["memory"] = format_size(size.request)


def _made(mapping: Json, *path: str) -> Json:
    """The mapping at a path, made if it is missing or null."""
    for key in path:
        mapping[key] = mapping.get(key) or {}
        mapping = mapping[key]
    return mapping
