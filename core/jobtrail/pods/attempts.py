"""Reads the attempts, and the one that mattered, out of the pods' records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from jobtrail.model.kinds import COMPLETION_INDEX
from jobtrail.model.outcome import Attempt, Ending, as_datetime
from jobtrail.model.snapshot import Snapshot
from jobtrail.model.state import PodRecord, RunRecord
from jobtrail.pods.history import DELETED, SUSPENDED
from jobtrail.pods.verdict import BY_POLICY, OUT_OF_TIME


class Decisive(NamedTuple):
    """The pod, and the run if it had one, that the outcome is about."""

    uid: str
    pod: PodRecord
    run: RunRecord | None


def attempts(pods: Iterable[PodRecord]) -> Iterator[Attempt]:
    for pod in pods:
        yield from (_attempt(pod, run, "", "") for run in _retried(pod))
        yield _attempt(pod, _deciding_run(pod), pod.disruption, pod.disruption_message)


def decisive(
    records: Mapping[str, PodRecord], ending: Ending, snapshot: Snapshot | None = None
) -> Decisive | None:
    """For a success, the last pod to do its work. For a failure, the last to fail by its own fault.

    `snapshot` was taken after the verdict. Without one, there may be pods that we do not know of.
    """
    pods = candidates(records)
    working = [each for each in pods if not each.pod.title]
    if ending.status == "succeeded":
        return _last_to_succeed(working, ending, snapshot)
    return (
        None
        if ending.reason in OUT_OF_TIME
        else last_to_fail(working) or last_to_fail(failed_servers(records))
    )


def failed_servers(records: Mapping[str, PodRecord]) -> list[Decisive]:
    """Those of the pods that only serve others, such as executors, which failed or were evicted."""
    serving = (each for each in candidates(records) if each.pod.title)
    failed = (last_to_fail([each]) for each in serving if each.pod.disruption not in (DELETED, SUSPENDED))
    return list(filter(None, failed))


def candidates(records: Mapping[str, PodRecord]) -> list[Decisive]:
    return [Decisive(uid, pod, _deciding_run(pod)) for uid, pod in records.items()]


def last_to_fail(pods: Sequence[Decisive]) -> Decisive | None:
    # A Job that fails deletes its other pods, and one that restarts in place may be stopped mid-run.
    own_fault = [each for each in pods if each.run and _failed(each.run) and not each.pod.disruption]
    earlier = [each._replace(run=run) for each in pods for run in _retried(each.pod)]
    disrupted = [each for each in pods if each.pod.disruption]
    return max(own_fault or earlier or disrupted, key=_end, default=None)


def _last_to_succeed(pods: list[Decisive], ending: Ending, snapshot: Snapshot | None) -> Decisive | None:
    # A workload that went while no wait was running is known only by its uid, and has no version.
    spec_is_known = snapshot and (snapshot.workload.version or not snapshot.workload.gone)
    if ending.reason == BY_POLICY and not spec_is_known:
        return None
    if snapshot:
        ineligible = _ineligible(snapshot)
        pods = [each for each in pods if each.uid not in ineligible]
    return that_did_the_work(pods, all_known=bool(snapshot and snapshot.workload.ended_pods <= len(pods)))


def that_did_the_work(pods: Sequence[Decisive], *, all_known: bool) -> Decisive | None:
    """A pod that is told to stop may exit 0 too, so exit codes alone would give the wrong one."""
    exited_0 = [each for each in pods if each.run and each.run.exit and not _failed(each.run)]
    if undisturbed := [each for each in exited_0 if not each.pod.disruption]:
        return max(undisturbed, key=_end)
    # An evicted pod can still finish and count. That is certain only if no other pod can have done so.
    others_failed = all(each.run and _failed(each.run) for each in pods if each not in exited_0)
    return exited_0[0] if len(exited_0) == 1 and others_failed and all_known else None


def _ineligible(snapshot: Snapshot) -> set[str]:
    """The pods that could not have made the workload succeed."""
    workload, role = snapshot.workload, snapshot.workload.kind.result_role
    if workload.success_indexes:
        indexes = {pod.uid: pod.labels.get(COMPLETION_INDEX, "") for pod in snapshot.pods}
        return {
            uid
            for uid, index in indexes.items()
            if not (index.isdecimal() and any(int(index) in span for span in workload.success_indexes))
        }
    # A pod that went unseen has no labels left, and may have been the one with that role.
    if role and any(workload.role_of(pod) == role or not pod.labels for pod in snapshot.pods):
        return {pod.uid for pod in snapshot.pods if workload.role_of(pod) != role}
    return set()


def _deciding_run(pod: PodRecord) -> RunRecord | None:
    """The main container's last run, unless that went well and another container's did not."""
    latest = {run.container: run for run in pod.runs if run.role != "sidecar"}
    work = latest.get(pod.main_container)
    if work and (not work.exit or _failed(work)):
        return work
    return next((run for run in latest.values() if _failed(run)), work)


def _failed(run: RunRecord) -> bool:
    return run.role != "sidecar" and bool(run.exit and run.exit.code)


def _retried(pod: PodRecord) -> list[RunRecord]:
    """The failed runs that a restart in place has followed."""
    latest = {run.container: run for run in pod.runs}
    return [run for run in pod.runs if _failed(run) and run is not latest[run.container]]


def _end(each: Decisive) -> tuple[float, float, int]:
    ended_at = each.run.exit.at if each.run and each.run.exit else None
    return ended_at or each.pod.created_at, each.pod.created_at, each.run.number if each.run else 0


def _attempt(pod: PodRecord, run: RunRecord | None, disruption: str, disruption_message: str) -> Attempt:
    exit_ = run.exit if run else None
    return Attempt(
        pod=pod.name,
        node=pod.node or None,
        container=run.container if run else None,
        exit_code=exit_.code if exit_ else None,
        reason=disruption or (exit_.reason if exit_ else ""),
        message=disruption_message or (exit_.message if exit_ else ""),
        started_at=as_datetime(run.started_at if run else None),
        ended_at=as_datetime(exit_.at if exit_ else None),
    )
