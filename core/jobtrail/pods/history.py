"""Remembers what pods did. A pod can be deleted at any moment, and the outcome must still tell of it."""

import copy
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from jobtrail.logs.prefixes import is_among
from jobtrail.model.kinds import COMPLETION_INDEX, POD
from jobtrail.model.outcome import Gap
from jobtrail.model.snapshot import Container, Pod, Snapshot, Workload
from jobtrail.model.state import History, PodRecord, RunRecord
from jobtrail.model.text import counted

# Disruptions for which Kubernetes gives no reason of its own.
DELETED, SUSPENDED, NODE_LOST = "Deleted", "Suspended", "NodeLost"
KILLED = (137, 143)  # the exit codes after SIGKILL and SIGTERM
_MOST_NAMED = 5
_STOPS_WITHIN = 2  # whole seconds from a signal, for an exit that is only an answer to it


@dataclass(slots=True)
class PodChanges:
    """What one snapshot showed that the one before did not."""

    changed: list[Pod] = field(default_factory=list)
    started: set[str] = field(default_factory=set)  # containers that began their first run in some pod
    disrupted: list[PodRecord] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)  # runs that came and went between the two


def main_container_of(pod: Pod, workload: Workload) -> str:
    """An injected sidecar may come first in the pod, but not in the template."""
    ordinary = [container.name for container in pod.containers if container.role == "main"]
    preferred = (pod.default_container, *workload.containers, *workload.kind.main_containers, *ordinary)
    return next((name for name in preferred if name in ordinary), "")


class PodHistory:
    """The one writer of pod and run records. Others may keep a record, and see it change."""

    def __init__(self, saved: History, main_containers: Sequence[str] = ()) -> None:
        self.started_at, self._indexes = saved.started_at, saved.indexes
        self._owners = list(saved.owners)
        self._records = copy.deepcopy(dict(saved.pods))
        self._main_containers = main_containers
        self._seen: dict[str, Pod] = {}

    @property
    def pods(self) -> Mapping[str, PodRecord]:
        """By uid, oldest first."""
        return self._records

    @property
    def owners(self) -> Iterable[str]:
        return self._owners

    def export(self) -> History:
        return History(self.started_at, tuple(self._owners), self._records, self._indexes)

    def descendants(self, workload: Workload, candidates: list[Workload]) -> tuple[Workload, ...]:
        """The workloads between ours and its pods, such as a JobSet's Jobs.

        Their uids are remembered: after a child is recreated, the old one's pods are still ours.
        """
        children: list[Workload] = []
        for generation in workload.kind.children:
            owners = {workload.uid, *self._owners}
            found = [
                each
                for each in candidates
                if each.kind is generation.kind
                and workload.selects(generation.labels, each)
                and not owners.isdisjoint(each.owners)
            ]
            self._owners += [each.uid for each in found if each.uid not in owners]
            children += found
        return tuple(children)

    def record(self, snapshot: Snapshot) -> PodChanges:
        self.started_at = self.started_at or snapshot.started_at
        self.note_indexes(snapshot.workload)
        changes = PodChanges()
        for pod in snapshot.pods:
            if self._seen.get(pod.uid) is not pod:  # pods are immutable, so a change is a new object
                self._seen[pod.uid] = pod
                self._record_pod(pod, snapshot.workload, changes)
        return changes

    def note_indexes(self, workload: Workload) -> None:
        self._indexes = workload.indexes or self._indexes

    def note_cut_short(self, pods: Iterable[Pod]) -> None:
        """For pods that have changed since the last snapshot, and may have gone before there is another."""
        for pod in pods:
            if (record := self._records.get(pod.uid)) and (not record.over or record.may_have_run_unseen):
                self._judge_signal(pod, record)

    def _judge_signal(self, pod: Pod, record: PodRecord) -> Container | None:
        """Returns the container that a signal would have met."""
        record.signalled_at = record.signalled_at or _signalled_at(pod)
        work = _last_at_work(pod, self._main_containers or [record.main_container], record)
        record.cut_short = record.cut_short or _was_cut_short(work, record)
        return work

    def _record_pod(self, pod: Pod, workload: Workload, changes: PodChanges) -> None:
        if first_sight := pod.uid not in self._records:
            chosen = next(filter(pod.container, self._main_containers), None)
            self._records[pod.uid] = PodRecord(
                pod.name,
                pod.created_at,
                chosen or main_container_of(pod, workload),
                shown=workload.shown_in(pod),
                title=_title(pod, workload),
            )
        record = self._records[pod.uid]
        record.node = pod.node
        if scheduled := pod.condition("PodScheduled"):
            record.scheduled_at = scheduled.since
        if (index := pod.labels.get(COMPLETION_INDEX, "")).isdecimal():
            record.index = int(index)
        for container in pod.containers:
            changes.gaps += _record_runs(record, pod, container, changes.started)
        if not record.over:
            if _ran_unseen(pod, record, first_sight=first_sight):
                record.may_have_run_unseen = True
                changes.gaps.append(
                    Gap(record.name, record.main_container, "the pod went while it could not be seen")
                )
            work = self._judge_signal(pod, record)
            disruption, message = _disruption(pod, work, record, workload)
            # A node may come back, so its loss is reported by a rule, for as long as it lasts.
            is_routine = record.title and disruption in (DELETED, SUSPENDED)  # such pods come and go
            if disruption not in ("", NODE_LOST) and record.disruption in ("", NODE_LOST) and not is_routine:
                changes.disrupted.append(record)
            record.disruption, record.disruption_message, record.over = disruption, message, pod.over
        elif record.may_have_run_unseen or record.disruption == DELETED:
            # A read had found it gone, and a slow watch now tells how it went.
            self._judge_signal(pod, record)
        changes.changed.append(pod)


def only_serves(pod: Pod, workload: Workload) -> bool:
    """Such as a Spark executor, which is diagnosed, and has no log that is shown."""
    shown = workload.shown_in(pod)
    return shown is not None and not any(is_among(each.name, shown) for each in pod.containers)


def _title(pod: Pod, workload: Workload) -> str:
    if not only_serves(pod, workload):
        return ""
    index = "-".join(filter(None, map(pod.tag, workload.kind.index_labels)))
    return f"{workload.role_of(pod) or 'pod'} {index or pod.name}"


def _record_runs(record: PodRecord, pod: Pod, container: Container, started: set[str]) -> Iterator[Gap]:
    """A status shows only the last two runs, so a run's number can show that we missed some."""
    known = {run.number: run for run in record.runs if run.container == container.name}
    for run in container.runs:
        expected = max(known, default=-1) + 1
        if run.number >= expected:
            if not known:
                started.add(container.name)
            if run.number > expected:
                one = run.number == expected + 1
                runs = f"run {run.number}" if one else f"runs {expected + 1} to {run.number}"
                yield Gap(record.name, container.name, f"{runs} ended unseen, and left no log")
            known[run.number] = RunRecord(container.name, run.number, container.role, run.started_at)
            record.runs.append(known[run.number])
        if run.exit and run.number in known:
            known[run.number].exit = run.exit
            if run.exit.reason == "OOMKilled" and known[run.number].memory_limit is None:
                known[run.number].memory_limit = int(container.memory_limit or pod.memory_limit)


def _ran_unseen(pod: Pod, record: PodRecord, *, first_sight: bool) -> bool:
    """Whether a pod that is over may have had a run of its main container that we do not know of."""
    if not pod.over or pod.gates:
        return False
    last = next((run for run in reversed(record.runs) if run.container == record.main_container), None)
    vanished_between_looks = not pod.deleting and pod.phase not in ("Succeeded", "Failed")
    if vanished_between_looks:
        if not last:
            return True
        if last.exit:
            return bool(last.exit.code)  # a failed run may have been followed by another
        return pod.may_restart_work  # its tail answers for that run, but not for any after it
    main = pod.container(record.main_container)
    if pod.deleting and main and main.restarts > (last.number if last else 0):
        return True
    # An evicted pod's containers are removed, and its status then looks as if they had never run.
    return first_sight and pod.acknowledged and not record.runs


def _last_at_work(pod: Pod, names: Sequence[str], record: PodRecord) -> Container | None:
    """Of the containers that do the work, the one that a disruption would have met."""
    named = [each for name in names if (each := pod.container(name))]
    last = max(named, key=lambda each: (each.exit.at or 0) if each.exit else math.inf, default=None)
    return last or pod.container(record.main_container)


def _signalled_at(pod: Pod) -> float | None:
    """Only a pod that has not ended is given time to stop. Once it has, the kubelet overwrites both times."""
    if pod.delete_by > pod.deleted_at:
        return pod.deleted_at
    return target.since if (target := pod.condition("DisruptionTarget")) else None


def _was_cut_short(main: Container | None, record: PodRecord) -> bool:
    """A program that traps SIGTERM often exits 0 at once. One that works on and then exits 0 has finished."""
    if not (record.signalled_at and main and main.exit and main.exit.at) or main.exit.code:
        return False
    # A preStop hook puts the signal off, and nothing tells for how long.
    return 0 <= main.exit.at - record.signalled_at <= (math.inf if main.has_pre_stop_hook else _STOPS_WITHIN)


def _disruption(pod: Pod, main: Container | None, record: PodRecord, workload: Workload) -> tuple[str, str]:
    """The reason and the message, or blanks if the pod was left alone."""
    if pod.reason:
        return pod.reason, pod.message
    if condition := pod.condition("DisruptionTarget"):
        return condition.reason, condition.message
    if pod.node_lost or (pod.gone and record.disruption == NODE_LOST):
        return NODE_LOST, ""
    if not (pod.deleting or pod.gone):
        return "", ""
    exit_ = main.exit if main else None
    ended_by_itself = exit_ and (exit_.code not in KILLED or exit_.reason == "OOMKilled")
    if record.title and exit_ and exit_.reason != "OOMKilled":  # one that is dismissed exits with any code
        ended_by_itself = not record.signalled_at or (exit_.at or 0) < record.signalled_at
    if record.disruption or (ended_by_itself and not record.cut_short):
        return record.disruption, record.disruption_message
    by_kueue = pod.condition("TerminationTarget")  # of a Workload that was deactivated or deleted
    return (SUSPENDED, "") if workload.suspended else (DELETED, by_kueue.message if by_kueue else "")


def unseen_pods(snapshot: Snapshot, records: Mapping[str, PodRecord]) -> list[str]:
    """Pods that came and went unseen. Events name them for an hour; after that each is a blank."""
    seen = {record.name for record in records.values()}
    created = [
        event.message.removeprefix("Created pod: ")
        for event in snapshot.events_about(snapshot.workload)
        if event.message.startswith("Created pod: ")
    ]
    named = [name for name in dict.fromkeys(created) if name not in seen]
    workload = snapshot.workload
    if workload.kind is POD and not records:
        return [workload.name]
    # A Job that ends early deletes its other pods without counting them, so only its events tell of those.
    at_least = max(workload.ended_pods, workload.width if snapshot.events_are_stale else 0)
    return named + [""] * (at_least - len(records) - len(named))


def unseen_gaps(unseen: list[str]) -> list[Gap]:
    """The first few by name, and the rest by number."""
    subjects = [name for name in unseen if name][:_MOST_NAMED]
    if rest := len(unseen) - len(subjects):
        subjects.append(counted(rest, "pod"))
    return [Gap(subject, "", "deleted before any log could be read") for subject in subjects]
