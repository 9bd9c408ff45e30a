"""How the workload ended, by its own word. Counters and pods mislead, so only conditions decide."""

from collections.abc import Mapping, Sequence

from jobtrail.model.kinds import POD
from jobtrail.model.outcome import Ending, OutcomeStatus
from jobtrail.model.record import Record, record_of
from jobtrail.model.snapshot import Condition, Exit, Pod, Snapshot, Workload
from jobtrail.model.state import PodRecord
from jobtrail.model.submission import HEALING_ANNOTATION
from jobtrail.pods.history import DELETED, SUSPENDED

# Seconds to stay on after the verdict is known:
_FOR_STOPPING_PODS = 45  # they have 30 by default, and may use them to say why they stop
_FOR_FINAL_CONDITION = 5
_FOR_LAST_EVENT = 1  # it can arrive after the deletion

STOPPED = "Stopped"  # the reason of a workload that jobtrail has ended
OUT_OF_TIME = ("DeadlineExceeded", STOPPED)  # no pod is to blame for these
BY_POLICY = "SuccessPolicy"  # of a Job that succeeded with only some of its indexes
DISRUPTED = "Disrupted"  # of one that Kubernetes counts as a success, though its work was cut short
_EXIT_WITH_AN_ERROR = (
    "a pod exited 0 as soon as it was told to stop, which Kubernetes takes for a success and never retries; "
    "make it exit with another code if its work is not done"
)
_CHILD_FAILED, _CHILD_UNSEEN = "ChildFailed", "ChildUnseen"
_BY_CONTAINER = _MAIN_SUCCEEDED, _MAIN_FAILED = "MainContainerSucceeded", "MainContainerFailed"


def verdict(
    snapshot: Snapshot, records: Mapping[str, PodRecord], known: Ending | None, main_containers: Sequence[str]
) -> Ending | None:
    """`known` is the verdict of an earlier snapshot, which stands if this one no longer shows it."""
    workload = snapshot.workload
    ending = known
    if not ending and main_containers:
        ending = _by_container(snapshot, records, main_containers)
    if not ending or ending.reason not in _BY_CONTAINER:
        ending = by_conditions(workload) or ending
    if ending and ending.status == "succeeded" and not record_of(workload):
        ending = _unless_a_child_failed(ending, snapshot)
    if ending and not _killed(workload, records):
        return _unless_cut_short(ending, workload, records)
    if workload.gone or workload.deleting:
        if (ending := _by_events(snapshot)) and ending.status == "succeeded":
            ending = _unless_a_child_failed(ending, snapshot)
        return ending or Ending(status="gone", reason=DELETED, summary="was deleted before it ended")
    return None


def by_conditions(workload: Workload) -> Ending | None:
    """By its own conditions, unless a wait has recorded what those cannot show."""
    own, record = _by_own_conditions(workload), record_of(workload)
    if HEALING_ANNOTATION in workload.annotations:  # any record is then that of its successor
        return own if own and own.status == "failed" else _finished("failed", STOPPED, "", None)
    if not record or (own and own.status == ("failed" if record.status == "failed" else "succeeded")):
        return own
    return by_record(record)


def by_record(record: Record) -> Ending:
    if record.status == "stopped":
        return _finished("failed", STOPPED, "a wait gave up on it, and stopped it", record.at)
    return _finished(record.status, record.reason, "", record.at)


def _by_own_conditions(workload: Workload) -> Ending | None:
    kind = workload.kind
    decisive: tuple[tuple[str | None, OutcomeStatus], ...] = (
        (kind.failed, "failed"),
        (kind.succeeded, "succeeded"),
        (kind.failing, "failed"),
        (kind.succeeding, "succeeded"),
    )
    for name, status in decisive:
        if found := workload.condition(name):
            reason = found.reason or found.type
            if kind.has_roles and reason in (STOPPED, DELETED, DISRUPTED):  # to us, these mean more
                reason = kind.api_name + reason
            return _finished(status, reason, found.message, found.since)
    return None


def seconds_to_stay(snapshot: Snapshot, ending: Ending) -> float:
    """How long after the verdict it is still worth waiting for more."""
    workload = snapshot.workload
    awaiting_final = ending.job_finished and not workload.gone and not _final(workload)
    # A stop spares pods that have unread lines, and the Job may end by itself just then.
    all_must_stop = (ending.job_finished and not workload.gone) or ending.reason == STOPPED
    stopping = any(
        pod.running and not pod.node_lost and (pod.deleting or all_must_stop)
        for pod in snapshot.pods
        if ending.is_verdict or pod.uid == workload.uid
    )
    if stopping and not workload.kind.has_roles:
        return _FOR_STOPPING_PODS
    if awaiting_final and not workload.deleting:
        return _FOR_FINAL_CONDITION
    return 0 if ending.is_verdict else _FOR_LAST_EVENT


def _killed(workload: Workload, records: Mapping[str, PodRecord]) -> bool:
    """Whether a bare pod was taken away before it had done its work."""
    itself = records.get(workload.uid)
    if not itself or (_final(workload) and not (itself.over or itself.disruption)):
        # Its containers were not seen to end. Only a live pod is evicted, or given time to stop.
        had_not_ended = workload.delete_by > workload.deleted_at or workload.condition("DisruptionTarget")
        return workload.kind is POD and (workload.gone or workload.deleting) and bool(had_not_ended)
    if not itself.disruption:
        return False
    main = next((run for run in reversed(itself.runs) if run.container == itself.main_container), None)
    if main and main.exit and not main.exit.code:
        worked_on = itself.signalled_at and not itself.cut_short
        return not worked_on and (workload.deleting or workload.gone)
    return itself.disruption == DELETED


def _unless_a_child_failed(success: Ending, snapshot: Snapshot) -> Ending | None:
    """Some kinds end alike whatever became of their Jobs. None while one of those has yet to say."""
    workload, undecided = snapshot.workload, False
    for needed in (each for each in workload.kind.children if each.must_succeed):
        children = [
            c for c in snapshot.children if c.kind is needed.kind and workload.selects(needed.labels, c)
        ]
        if not children:
            why = f"no {needed.kind.name} of it can be seen, and only those tell whether it succeeded"
            return _finished("failed", _CHILD_UNSEEN, why, success.at)
        for child in children:
            ending, ref = by_conditions(child), child.kind.ref(child.name)
            if ending and ending.status == "failed":
                return _finished("failed", _CHILD_FAILED, f"{ref} failed: {ending.reason}", success.at)
            if not ending and child.gone:
                return _finished("failed", _CHILD_UNSEEN, f"{ref} was deleted before it ended", success.at)
            undecided |= not ending
    return None if undecided else success


def _unless_cut_short(ending: Ending, workload: Workload, records: Mapping[str, PodRecord]) -> Ending:
    """Kubernetes counts any pod that exits 0, even if it did so only because it was told to stop."""
    if ending.status != "succeeded" or ending.reason in _BY_CONTAINER:
        return ending
    # A Job stops its own pods when it is suspended, or has met its success policy. It does not count those.
    its_own_doing = (SUSPENDED, DELETED) if ending.reason == BY_POLICY else (SUSPENDED,)
    cut_short = (pod for pod in records.values() if pod.cut_short and pod.disruption not in its_own_doing)
    # Under a policy, the count of successes includes indexes that do not matter, so it is asked by index.
    made_good = {pod.index for pod in records.values() if workload.success_indexes and has_finished(pod)} - {
        None
    }
    if not any(_can_decide(pod, workload) and pod.index not in made_good for pod in cut_short):
        return ending
    finished = sum(has_finished(pod) for pod in records.values())
    unseen = max(0, workload.ended_pods - len(records))
    is_counted = workload.uid in records or finished + unseen < workload.succeeded_pods
    # A Job that replaces only the pods which have ended always counts them.
    if not (is_counted or workload.replaces_only_ended):
        return ending
    return _finished("failed", DISRUPTED, "", ending.at)


def has_finished(pod: PodRecord) -> bool:
    exits = (run.exit for run in pod.runs if run.container == pod.main_container)
    return not pod.cut_short and (pod.may_have_run_unseen or any(each and not each.code for each in exits))


def _can_decide(pod: PodRecord, workload: Workload) -> bool:
    """A success policy may name the indexes that count."""
    spans = workload.success_indexes
    return not spans or pod.index is None or any(pod.index in span for span in spans)


def _final(workload: Workload) -> Condition | None:
    return workload.condition(workload.kind.succeeded) or workload.condition(workload.kind.failed)


def _by_events(snapshot: Snapshot) -> Ending | None:
    kind, indexes = snapshot.workload.kind, snapshot.workload.indexes
    for event in snapshot.events_about(snapshot.workload):
        if event.reason in kind.success_events:  # it does not say that some indexes may have been enough
            reason = BY_POLICY if indexes and indexes.has_success_policy else event.reason
            return _finished("succeeded", reason, event.message, event.last_seen)
        if kind.is_failure_event(event.reason):
            return _finished("failed", event.reason, event.message, event.last_seen)
    return None


def _finished(status: OutcomeStatus, reason: str, message: str, at: float | None) -> Ending:
    # The MPI operator appends its launcher pod's reason and message, even when they are empty.
    reason, message = reason.removesuffix("/"), message.removesuffix(": ")
    fix = _EXIT_WITH_AN_ERROR if reason == DISRUPTED else ""
    return Ending(status=status, reason=reason, message=message, fix=fix, at=at, job_finished=True)


def _by_container(
    snapshot: Snapshot, records: Mapping[str, PodRecord], names: Sequence[str]
) -> Ending | None:
    workload = snapshot.workload
    finished = bool(_final(workload))
    # A container that was told to stop says nothing by its exit code, not even by a 0.
    undisturbed = [pod for pod in snapshot.pods if not (pod.deleting or records[pod.uid].disruption)]
    exits = [(pod, exit_) for pod in undisturbed if (exit_ := _joint_exit(pod, names))]
    if any(pod.uid == workload.uid and pod.live and not _is_held_open(pod) for pod, _ in exits):
        return None  # a bare pod that is about to end by itself; whoever cleans it up goes by its phase
    done = {_share_of_work(pod, workload): exit_.at for pod, exit_ in exits if exit_.code == 0}
    needed = workload.completions
    if workload.kind.has_roles or (workload.parallel and needed == 1):  # no fixed count: all must finish
        # A role's part must be done, however its pod ended. A work queue's pods are interchangeable.
        due = [
            pod
            for pod in snapshot.pods
            if any(map(pod.container, names)) and (pod.live or workload.kind.has_roles)
        ]
        needed = len({_share_of_work(pod, workload) for pod in due} | set(done))
    if done and len(done) >= needed:
        at = max(filter(None, done.values()), default=None)
        return Ending(status="succeeded", reason=_MAIN_SUCCEEDED, at=at, job_finished=finished)
    for pod, exit_ in exits:
        # A pod that ends or restarts is the Job's to retry. One that a sidecar holds is not.
        if exit_.code and _is_held_open(pod):
            return Ending(status="failed", reason=_MAIN_FAILED, at=exit_.at, job_finished=finished)
    return None


def _joint_exit(pod: Pod, names: Sequence[str]) -> Exit | None:
    """Once those of these containers that it has are all over: the first failure, or else the last exit."""
    exits = [pod.final_exit(each) for name in names if (each := pod.container(name))]
    ended = [each for each in exits if each]
    if not ended or len(ended) < len(exits):
        return None
    return next((each for each in ended if each.code), max(ended, key=lambda each: each.at or 0))


def _is_held_open(pod: Pod) -> bool:
    return pod.live and any(each.role == "main" and each.running for each in pod.containers)


def _share_of_work(pod: Pod, workload: Workload) -> tuple[str | None, ...]:
    """Equal for a pod and its replacement, where they are known to do the same part."""
    place = (workload.role_of(pod), *map(pod.tag, workload.kind.index_labels))
    return place if any(place) else (pod.uid,)
