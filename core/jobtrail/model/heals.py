"""What healing has done to a run. The same JSON is kept on its workload and in its checkpoint."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from jobtrail.model.sizes import format_size

HealKind = Literal["node", "disruption", "memory"]

SUCCESSOR_WITHIN = 1000  # seconds after a heal was decided; by then, the process that decided it has died

_SUCCESSORS_SUFFIX = r"-\d+-[0-9a-f]{5}"
_LONGEST_STEM = 45  # a name must leave room for its suffix, and then for an index, within 63 characters


@dataclass(frozen=True, slots=True)
class Resize:
    """One container's new memory, in bytes."""

    container: str  # blank for the limit of the whole pod
    old_limit: int
    limit: int
    request: int

    @property
    def text(self) -> str:
        return f"{format_size(self.limit)} for {holder(self.container)}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Heal:
    """One time that a workload was run again, to mend what stopped it."""

    kind: HealKind
    cause: str  # a sentence
    change: str  # a sentence
    replaced_uid: str
    nodes: tuple[str, ...] = ()  # to keep off from now on
    insists: bool = False  # keeping off them is required of the scheduler, and not only preferred
    node_types: tuple[str, ...] = ()  # to keep off in their place, where an autoscaler takes no node's name
    resizes: tuple[Resize, ...] = ()
    bound: str = ""  # what allowed no more memory than this, such as "a LimitRange"
    unstarted_pods: tuple[str, ...] = ()  # the uids of old pods that might yet start before they are deleted

    @property
    def text(self) -> str:
        """Its cause and its change, as one sentence."""
        return f"{self.cause}; {self.change}"

    @property
    def undoes_moves(self) -> bool:
        """Whether it lifts the exclusion of every node, because no other could take the work."""
        return self.kind == "node" and not self.nodes


def holder(container: str) -> str:
    """Whose memory limit a Resize is about."""
    return f"container {container}" if container else "the pod"


def successor_name(name: str, uid: str, earlier_heals: int) -> str:
    """Such as `load-2-3fa9c`. Every process finds the same, and no other run can have it."""
    return f"{_stem(name)}-{earlier_heals + 2}-{sha256(uid.encode()).hexdigest()[:5]}"


def is_successor_name(later: str, name: str) -> bool:
    """Of any that may follow the workload of that name, by a heal or by resuming its indexes."""
    return bool(re.fullmatch(re.escape(_stem(name)) + _SUCCESSORS_SUFFIX, later))


def _stem(name: str) -> str:
    return re.sub(f"{_SUCCESSORS_SUFFIX}$", "", name)[:_LONGEST_STEM].rstrip("-.")


def moves(heals: Sequence[Heal]) -> list[Heal]:
    """Those that still keep the run off a node."""
    return [] if any(heal.undoes_moves for heal in heals) else [heal for heal in heals if heal.nodes]


def latest_sizes(heals: Sequence[Heal]) -> dict[str, Resize]:
    """By container."""
    return {resize.container: resize for heal in heals for resize in heal.resizes}


def heals_to_json(heals: Sequence[Heal]) -> list[dict[str, Any]]:
    return [
        {
            "kind": heal.kind,
            "cause": heal.cause,
            "change": heal.change,
            "replaced_uid": heal.replaced_uid,
            "nodes": heal.nodes,
            "insists": heal.insists,
            "node_types": heal.node_types,
            "bound": heal.bound,
            "resizes": [[each.container, each.old_limit, each.limit, each.request] for each in heal.resizes],
            "unstarted_pods": heal.unstarted_pods,
        }
        for heal in heals
    ]


def heals_from_json(stored: Sequence[Mapping[str, Any]]) -> tuple[Heal, ...]:
    return tuple(
        Heal(
            kind=each["kind"],
            cause=each["cause"],
            change=each["change"],
            replaced_uid=each["replaced_uid"],
            nodes=tuple(each["nodes"]),
            insists=each.get("insists", bool(each["nodes"])),  # 0.2.0 always did
            node_types=tuple(each.get("node_types", ())),
            bound=each.get("bound", ""),
            resizes=tuple(Resize(*resize[:4]) for resize in each["resizes"]),
            unstarted_pods=tuple(each["unstarted_pods"]),
        )
        for each in stored
    )
