"""What a run that may be healed keeps on its workload, and the workloads that are made from that.

A triggerer, or a process that has resumed, has no manifest. And the workload as the server returns it is no
substitute: controllers and webhooks have written into it. So the workload carries the body that it was made
from, and the list of heals so far. Its successor is that body, under a new name, with those heals applied.
"""

from __future__ import annotations

import copy
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from jobtrail.kube.parsing import container_memory, dig, made
from jobtrail.manifests.job_name import forget_job_name
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import Heal, Resize, heals_to_json, latest_sizes, moves
from jobtrail.model.kinds import Kind
from jobtrail.model.record import DAMAGED
from jobtrail.model.sizes import format_size
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import HEALS_ANNOTATION, ORIGINAL_ANNOTATION

Json = dict[str, Any]
CompanionRef = tuple[str, str, str]  # apiVersion, kind and name

_LARGEST_ORIGINAL = 200 * 1024  # all the annotations of an object may take 256 KiB
_HOSTNAME = "kubernetes.io/hostname"
NODE_TYPE = "node.kubernetes.io/instance-type"


@dataclass(frozen=True)
class StoredRun:
    kind: Kind
    body: Json  # as it was sent, before any heal
    companions: Sequence[CompanionRef] = ()  # those that last for the run
    shared: Sequence[tuple[str, str, str, str | None]] = ()  # those that other runs may use, with a namespace

    @classmethod
    def of(cls, workload: Workload) -> StoredRun | None:
        with suppress(*DAMAGED, AttributeError):
            stored = json.loads(workload.annotations[ORIGINAL_ANNOTATION])
            companions, shared = (list(map(tuple, stored.get(key, ()))) for key in ("companions", "shared"))
            return cls(workload.kind, stored["body"], companions, shared)
        return None

    @property
    def pod_spec(self) -> Json:
        return _pod_spec(self.kind, self.body)

    def still_needs(self, heal: Heal) -> bool:
        """False for more memory, if a retry comes with a manifest that has been given as much."""
        limits = {each.get("name", ""): container_memory(each)[0] for each in _sized(self.pod_spec)}
        return not heal.resizes or any(
            each.limit > limits.get(each.container, math.inf) for each in heal.resizes
        )

    def workload_body(self, heals: Sequence[Heal], name: str) -> Json:
        stored = {"body": self.body, "companions": self.companions, "shared": self.shared}
        original = json.dumps(stored, separators=(",", ":"))
        if len(original) > _LARGEST_ORIGINAL:
            raise SettingsError(f"takes a workload of at most {_LARGEST_ORIGINAL // 1024} KiB", "heal")
        body = copy.deepcopy(self.body)
        metadata, template = body["metadata"], dig(body, self.kind.pod_template) or {}
        metadata["annotations"][ORIGINAL_ANNOTATION] = original
        if name != metadata["name"]:
            forget_job_name(body)
        metadata["name"] = name
        if heals:
            metadata["annotations"][HEALS_ANNOTATION] = dumped(heals)
            _keep_off(template["spec"], moves(heals))
            _resize(template["spec"], latest_sizes(heals))
        return body


def dumped(heals: Sequence[Heal]) -> str:
    return json.dumps(heals_to_json(heals), separators=(",", ":"))


def containers_of(pod_spec: Mapping[str, Any]) -> list[Json]:
    return [*(pod_spec.get("initContainers") or ()), *(pod_spec.get("containers") or ())]


def _sized(pod_spec: Json) -> list[Json]:
    """All that can have `resources`. The pod itself has no name."""
    return [pod_spec, *containers_of(pod_spec)]


def _pod_spec(kind: Kind, body: Json) -> Json:
    return dig(body, (*(kind.pod_template or ()), "spec")) or {}


def _keep_off(spec: Json, heals: Sequence[Heal]) -> None:
    """Karpenter adds no node for a pod that *requires* anything of a node's name or host name.

    It does take a preference, so that is tried first. Where that was not enough, its own nodes are excluded
    by their type.
    """
    if not heals:
        return
    affinity = made(spec, "affinity", "nodeAffinity")
    nodes = [node for heal in heals for node in heal.nodes]
    key = "preferredDuringSchedulingIgnoredDuringExecution"
    preference = {"weight": 100, "preference": {"matchExpressions": [_not_in(_HOSTNAME, nodes)]}}
    affinity[key] = [*(affinity.get(key) or ()), preference]
    for heal in (each for each in heals if each.insists):
        field, exclusions = "matchExpressions", [_not_in(NODE_TYPE, heal.node_types)]
        if not heal.node_types:  # a match of a field takes only one value
            field, exclusions = "matchFields", [_not_in("metadata.name", [node]) for node in heal.nodes]
        required = made(affinity, "requiredDuringSchedulingIgnoredDuringExecution")
        # Terms are alternatives, so each needs the exclusions. An empty one must go on matching no node.
        terms = [term for term in required.get("nodeSelectorTerms") or () if any(term.values())] or [{}]
        required["nodeSelectorTerms"] = [
            term | {field: [*(term.get(field) or ()), *exclusions]} for term in terms
        ]


def _not_in(key: str, values: Sequence[str]) -> Json:
    return {"key": key, "operator": "NotIn", "values": list(dict.fromkeys(values))}


def _resize(spec: Json, sizes: dict[str, Resize]) -> None:
    """A retry may come with a manifest that has been corrected, so no limit is ever lowered."""
    for each in _sized(spec):
        if (size := sizes.get(each.get("name", ""))) and size.limit > container_memory(each)[0]:
            made(each, "resources", "limits")["memory"] = format_size(size.limit)
            made(each, "resources", "requests")["memory"] = format_size(size.request)
