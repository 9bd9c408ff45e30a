"""Finds a workload that has lost pods, and that nothing is going to bring to an end.

No one object says so: its pods have ended or keep failing, it has no verdict, and its controller is silent.
A pause between pods looks the same, so only a kind that counts its pods can be said to lack one.
"""

from collections.abc import Iterator, Sequence

from jobtrail.model.diagnosis import Signal
from jobtrail.model.snapshot import Pod, Snapshot
from jobtrail.model.text import some
from jobtrail.pods.ownership import lacks_dependents
from jobtrail.pods.verdict import by_conditions

# Seconds for which it is normal:
_WATCHES_AGREE = 3  # the watch of its children may be behind that of its pods
_OPERATOR_ACTS = 60
_JOB_BACKS_OFF = 660  # for ten minutes at most


def standstill(snapshot: Snapshot) -> Iterator[Signal]:
    """For a workload whose controller has not been refused a child. One that has is still trying."""
    workload, kind = snapshot.workload, snapshot.workload.kind
    if not _is_at_rest(snapshot):
        return
    pods = [pod for pod in snapshot.pods if not (pod.gone or pod.deleting)]
    counts_its_pods = bool(kind.replicas) or not kind.has_roles
    is_short = counts_its_pods and lacks_dependents(workload, snapshot)
    lost = [pod for pod in pods if pod.over and workload.role_of(pod) in kind.never_replaced]
    unready = [pod for pod in pods if is_short and _has_started_and_is_unready(pod)]
    failing = [pod for pod in unready if any(each.restarts for each in pod.containers)]
    if is_short and lost:
        yield Signal("job", "NeverReplaced", _ended(lost), subject=workload, settle=_WATCHES_AGREE)
    elif failing:
        yield Signal("job", "Standstill", _unready(failing), subject=workload, settle=_OPERATOR_ACTS)
    elif unready:
        yield Signal("job", "AtRest", _unready(unready), subject=workload, settle=_OPERATOR_ACTS)
    elif workload.wanted and (last := _failed_long_ago(snapshot)):
        reason = "Standstill" if counts_its_pods else "AtRest"
        yield Signal("job", reason, _ended([last]), subject=workload, settle=_WATCHES_AGREE)


def _failed_long_ago(snapshot: Snapshot) -> Pod | None:
    """The newest pod that was to do the work, if it failed and nothing followed for longer than is normal."""
    workload = snapshot.workload
    working = [pod for pod in snapshot.pods if workload.role_of(pod) not in workload.kind.idle_roles]
    if not working or working[-1].phase != "Failed":
        return None
    ends = (each.exit.at or 0 for pod in working for each in pod.containers if each.exit)
    at_rest_for = snapshot.cluster_time - max((working[-1].created_at, *ends))
    return (
        working[-1] if at_rest_for > (_OPERATOR_ACTS if workload.kind.has_roles else _JOB_BACKS_OFF) else None
    )


def _is_at_rest(snapshot: Snapshot) -> bool:
    """Whether no work is under way or about to be, and we would see it if it were."""
    workload = snapshot.workload
    if not (snapshot.children_visible and snapshot.events_visible) or by_conditions(workload):
        return False
    if any(not (child.gone or by_conditions(child)) for child in snapshot.children):
        return False
    return all(pod.over or workload.role_of(pod) in workload.kind.idle_roles for pod in snapshot.pods)


def _has_started_and_is_unready(pod: Pod) -> bool:
    has_started = any(each.runs for each in pod.containers if each.role == "main")
    return has_started and not pod.over and bool(pod.condition("Ready", true=False))


def _unready(pods: Sequence[Pod]) -> str:
    return f"not ready: {some([pod.name for pod in pods])}"


def _ended(pods: Sequence[Pod]) -> str:
    def how(pod: Pod) -> str:
        code = max((each.exit.code for each in pod.containers if each.exit), default=0)
        return pod.reason or f"exit {code}"

    return f"ended: {some([f'{pod.name} ({how(pod)})' for pod in pods])}"
