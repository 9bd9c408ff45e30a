"""Decides whether a trouble is healed, and with what change. `healing/healer` carries that out."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from jobtrail.healing import sentences
from jobtrail.healing.stored_run import StoredRun, containers_of, heals_of
from jobtrail.healing.trouble import Trouble
from jobtrail.kube.parsing import container_memory
from jobtrail.model.diagnosis import Finding
from jobtrail.model.heals import Heal, HealKind, Resize
from jobtrail.model.options import Options
from jobtrail.model.sizes import format_size
from jobtrail.model.snapshot import Event, Snapshot
from jobtrail.model.state import PodRecord
from jobtrail.pods.history import unseen_pods

MOST_HEALS: Mapping[HealKind, int] = {"node": 3, "disruption": 5}  # more memory stops at its ceiling
_MEMORY_FACTOR, _DEFAULT_CEILING = 2, 4  # the ceiling is in first limits
_MOST_PODS_TO_CHECK = 20  # for having started, which takes a request for each
_NEVER_RAN = ("StartError", "ContainerCannotRun")
# In seconds:
_MOVE_AFTER = 45
_UNDO_MOVES_AFTER = 30  # long enough for an autoscaler to say that it is adding a node
_FIRST_PAUSE = 5


@dataclass(frozen=True)
class Declined:
    why: str = ""  # blank if healing was not asked for
    advice: str = ""  # for the outcome's fix


CAUSE_UNKNOWN = Declined("a pod of it went while nobody was following it, so why that failed is not known")
WORK_HAS_STARTED = Declined(
    "it could have been, but its work may have started, and `idempotent` is not set",
    "set `idempotent` if the work is safe to run twice, and it will be healed",
)


def choose(
    trouble: Trouble, snapshot: Snapshot, records: Mapping[str, PodRecord], options: Options
) -> Heal | Declined:
    workload = snapshot.workload
    if not workload.kind.can_be_healed:
        return Declined()
    stored = StoredRun.of(workload)
    spec, earlier = stored.pod_spec if stored else {}, heals_of(workload)
    heal = Heal(kind=trouble.kind, cause=sentences.cause(trouble), change="", replaced_uid=workload.uid)
    if trouble.kind == "memory":
        choice = _with_more_memory(heal, trouble, snapshot, spec, earlier, options.max_memory)
    elif trouble.kind == "node":
        choice = _on_another_node(
            heal, trouble, earlier, is_pinned=workload.is_pinned or bool(spec.get("nodeName"))
        )
    else:
        choice = _within_budget(heal, earlier)
    if unseen_pods(snapshot, records):
        choice = CAUSE_UNKNOWN
    started = _may_have_started(records, work_containers(spec))
    if not options.heals(trouble.kind):
        return Declined(advice=sentences.ask_for(trouble.kind, started) if isinstance(choice, Heal) else "")
    if isinstance(choice, Declined):
        return choice
    if not stored:
        return Declined("it was submitted without `heal`")
    if started and not options.idempotent:
        return WORK_HAS_STARTED
    placed = [uid for uid, pod in records.items() if pod.node and not (options.idempotent and pod.runs)]
    # Without the right to read events, the pods' status has to do.
    unstarted = tuple(placed[-_MOST_PODS_TO_CHECK:]) if snapshot.events_visible else ()
    return replace(choice, change=sentences.change(choice, workload), unstarted_pods=unstarted)


def move_after(finding: Finding) -> float:
    """The seconds for which a pod may be stuck. A move loses nothing, so it need not wait for the grace."""
    rule = finding.rule
    if rule.heal != "node":
        return _UNDO_MOVES_AFTER
    return max(finding.signal.settle, min(rule.grace if rule.action == "fail" else math.inf, _MOVE_AFTER))


def pause_before(heals: Sequence[Heal]) -> float:
    """In seconds. Whatever disrupted the last run, such as a drain, may still be going on."""
    disruptions = sum(heal.kind == "disruption" for heal in heals)
    return _FIRST_PAUSE * 2.0 ** (disruptions - 1) if heals[-1].kind == "disruption" else 0


def work_containers(pod_spec: Mapping[str, Any]) -> list[str]:
    """Those of the manifest, so none that a webhook injects, and no native sidecar."""
    inits = [each for each in pod_spec.get("initContainers") or () if each.get("restartPolicy") != "Always"]
    return [each["name"] for each in (*inits, *pod_spec.get("containers", ()))]


def shows_a_start(event: Event, work: Collection[str]) -> bool:
    """An event tells of a start sooner than a pod's status does, and outlasts the pod."""
    return event.reason == "Started" and event.container in work


def _may_have_started(records: Mapping[str, PodRecord], work: Collection[str]) -> bool:
    """With no names in `work`, every container counts."""
    runs = (run for pod in records.values() for run in pod.runs if run.role != "sidecar")
    ran = (run.container for run in runs if not (run.exit and run.exit.reason in _NEVER_RAN))
    return (
        any(not work or name in work for name in ran)
        or any(pod.may_have_run_unseen for pod in records.values())
        or sum(bool(pod.node) for pod in records.values()) > _MOST_PODS_TO_CHECK
    )


def _within_budget(heal: Heal, earlier: Sequence[Heal]) -> Heal | Declined:
    if sum(each.kind == heal.kind for each in earlier) >= (most := MOST_HEALS[heal.kind]):
        return Declined(f"it has had its {most} heals of the kind `{heal.kind}`")
    return heal


def _on_another_node(
    heal: Heal, trouble: Trouble, earlier: Sequence[Heal], *, is_pinned: bool
) -> Heal | Declined:
    if is_pinned or any(each.undoes_moves for each in earlier):
        return Declined("no other node could take it")
    return _within_budget(replace(heal, nodes=trouble.nodes), earlier) if trouble.nodes else heal


def _with_more_memory(
    heal: Heal,
    trouble: Trouble,
    snapshot: Snapshot,
    spec: Mapping[str, Any],
    earlier: Sequence[Heal],
    max_memory: int | None,
) -> Heal | Declined:
    resizes = []
    for name in dict.fromkeys(each.run.container for each in trouble.failures if each.run):
        if spec and name not in work_containers(spec):
            return Declined(f"container {name} is not in its manifest")
        before = [each for old in earlier for each in old.resizes if each.container == name]
        limit, request = next(_known_sizes(name, snapshot, spec, before), (0, 0))
        if not limit:
            return Declined(f"container {name} has no memory limit, so it was the node that ran out")
        ceiling = max_memory or _DEFAULT_CEILING * (before[0].old_limit if before else limit)
        if limit >= ceiling:
            return Declined(
                f"container {name} had {format_size(limit)}, and its ceiling is {format_size(ceiling)}",
                "raise `max_memory`",
            )
        new_limit = min(_MEMORY_FACTOR * limit, ceiling)
        resizes.append(Resize(name, limit, new_limit, request * new_limit // limit))
    return replace(heal, resizes=tuple(resizes)) if resizes else Declined("no container ran out of memory")


def _known_sizes(
    name: str, snapshot: Snapshot, spec: Mapping[str, Any], before: Sequence[Resize]
) -> Iterator[tuple[int, int]]:
    """A container's limit and request. A pod knows best, since a LimitRange may have supplied them."""
    for pod in snapshot.pods:
        if container := pod.container(name):
            yield math.ceil(container.memory_limit), math.ceil(container.memory_request)
    yield from ((each.limit, each.request) for each in before[-1:])
    for each in containers_of(spec):
        if each["name"] == name:
            limit, request = container_memory(each)
            yield math.ceil(limit), math.ceil(request)
