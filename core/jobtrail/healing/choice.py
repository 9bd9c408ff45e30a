"""Decides whether a trouble is healed, and with what change. `healer` carries that out."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from jobtrail.healing import memory, sentences
from jobtrail.healing.memory import Declined
from jobtrail.healing.stored_run import StoredRun
from jobtrail.healing.trouble import Trouble
from jobtrail.model.diagnosis import Finding
from jobtrail.model.heals import Heal, moves
from jobtrail.model.options import Options
from jobtrail.model.record import heals_of
from jobtrail.model.snapshot import Event, Snapshot
from jobtrail.model.state import PodRecord
from jobtrail.pods.history import unseen_pods

_MOST_MOVES, _MOST_DISRUPTIONS = 3, 5  # more memory stops at its ceiling
_MOST_PODS_TO_CHECK = 20  # for having started, which takes a request for each
_NEVER_RAN = ("StartError", "ContainerCannotRun")
# In seconds:
_MOVE_AFTER = 45
_UNDO_MOVES_AFTER = 30  # long enough for an autoscaler to say that it is adding a node
_FIRST_PAUSE = 5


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
    choice: Heal | Declined = heal
    if trouble.kind == "memory":
        choice = _with_other_memory(heal, trouble, snapshot, spec, options.max_memory)
    elif trouble.kind == "node":
        choice = _on_another_node(
            heal, trouble, earlier, is_pinned=workload.is_pinned or bool(spec.get("nodeName"))
        )
    elif sum(each.kind == "disruption" for each in earlier) >= _MOST_DISRUPTIONS:
        choice = Declined(f"it has had its {_MOST_DISRUPTIONS} heals of the kind `disruption`")
    if unseen_pods(snapshot, records):
        choice = CAUSE_UNKNOWN
    started = _may_have_started(records, work_containers(spec))
    if not options.heals(trouble.kind):
        return Declined(advice=sentences.ask_for(trouble.kind, started) if isinstance(choice, Heal) else "")
    if isinstance(choice, Declined):
        return choice
    if not stored:
        return Declined("it was submitted without `heal`")
    if spec.get("subdomain"):
        return Declined(
            "its pods have a `subdomain`, so they find each other by a name that a heal would change"
        )
    if started and not options.idempotent:
        return WORK_HAS_STARTED
    placed = [uid for uid, pod in records.items() if pod.node and not (options.idempotent and pod.runs)]
    # Without the right to read events, the pods' status has to do.
    unstarted = tuple(placed[-_MOST_PODS_TO_CHECK:]) if snapshot.events_visible else ()
    return replace(choice, unstarted_pods=unstarted)


def move_after(finding: Finding) -> float:
    """The seconds for which a pod may be stuck. A move loses nothing, so it need not wait for the grace."""
    rule = finding.rule
    if memory.bound_in(finding.quote):
        return 0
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


def _on_another_node(
    heal: Heal, trouble: Trouble, earlier: Sequence[Heal], *, is_pinned: bool
) -> Heal | Declined:
    if is_pinned or any(each.undoes_moves for each in earlier):
        return Declined("no other node could take it")
    if not trouble.nodes:
        return heal
    again = [each for each in moves(earlier) if not set(each.nodes).isdisjoint(trouble.nodes)]
    if any(each.insists for each in again):
        return Declined(f"it was kept off {trouble.nodes[0]}, and was put there all the same")
    if not again and len({each.nodes for each in moves(earlier)}) >= _MOST_MOVES:
        return Declined(f"it has had its {_MOST_MOVES} heals of the kind `node`")
    return replace(heal, nodes=trouble.nodes, insists=bool(again))


def _with_other_memory(
    heal: Heal, trouble: Trouble, snapshot: Snapshot, spec: Mapping[str, Any], max_memory: int | None
) -> Heal | Declined:
    """More after an OOM kill, and less after the last heal's was refused."""
    earlier = heals_of(snapshot.workload)
    for finding in trouble.findings:
        if bound := memory.bound_in(finding.quote, max(1, snapshot.workload.width)):
            return memory.within(replace(heal, resizes=earlier[-1].resizes), bound)
    names = [each.run.container for each in trouble.failures if each.run]
    if injected := [name for name in names if spec and name not in work_containers(spec)]:
        return Declined(f"container {injected[0]} is not in its manifest")
    return memory.grown(heal, names, snapshot.pods, spec, earlier, max_memory)
