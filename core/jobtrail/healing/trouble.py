"""Finds the trouble that running a workload again could mend. The rules say which causes are of that kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.healing.memory import bound_in
from jobtrail.model.diagnosis import Finding
from jobtrail.model.heals import HealKind, moves
from jobtrail.model.kinds import POD
from jobtrail.model.outcome import Ending
from jobtrail.model.record import heals_of
from jobtrail.model.snapshot import Pod, Snapshot
from jobtrail.model.state import PodRecord, RunRecord
from jobtrail.pods.history import DELETED, KILLED, SUSPENDED
from jobtrail.pods.verdict import OUT_OF_TIME

_MOST_SPECIFIC_FIRST: tuple[HealKind, ...] = ("memory", "node", "disruption")
_NODE_IS_COMING = ("TriggeredScaleUp", "Nominated")
_CLOCK_ERROR = 1  # seconds; both times are whole ones


@dataclass(frozen=True, slots=True)
class Failure:
    """What ended one run of a container, or without a run, what was done to the pod."""

    pod: PodRecord
    run: RunRecord | None
    why: Finding | None

    @property
    def kind(self) -> HealKind | None:
        return self.why.rule.heal if self.why else None


@dataclass(frozen=True, slots=True)
class Trouble:
    """Either of pods that have failed, or of pods that are stuck."""

    kind: HealKind
    failures: Sequence[Failure] = ()
    findings: Sequence[Finding] = ()

    @property
    def nodes(self) -> tuple[str, ...]:
        """Empty for pods that have found no node."""
        stuck = (each.signal.subject for each in self.findings)
        nodes = [pod.node for pod in stuck if isinstance(pod, Pod)] + [
            each.pod.node for each in self.failures
        ]
        return tuple(dict.fromkeys(filter(None, nodes)))


def after_ending(
    ending: Ending, snapshot: Snapshot, records: Mapping[str, PodRecord], diagnoser: Diagnoser
) -> Trouble | None:
    workload = snapshot.workload
    if ending.status not in ("failed", "gone") or ending.reason in OUT_OF_TIME:
        return None
    trouble = _of_failures(snapshot, records, diagnoser)
    if workload.gone or workload.deleting:
        # Whoever deletes a workload means it to stop. But a preemption or a drain deletes a bare pod too.
        is_disrupted = workload.kind is POD and trouble and trouble.kind == "disruption"
        return trouble if is_disrupted else None
    return trouble


def while_unfinished(
    findings: Sequence[Finding],
    snapshot: Snapshot,
    records: Mapping[str, PodRecord],
    diagnoser: Diagnoser,
) -> Trouble | None:
    """A move replaces the whole workload, so there is none to make while one of its pods is at work."""
    heals = heals_of(snapshot.workload)
    if heals and heals[-1].resizes and (too_large := [each for each in findings if bound_in(each.quote)]):
        return Trouble("memory", findings=too_large)
    was_moved = any(heal.insists for heal in moves(heals))
    stuck = [each for each in findings if each.rule.heal == "node" and _is_on_a_node(each)]
    stuck = stuck or [each for each in findings if was_moved and _fits_no_node(each)]
    if stuck:
        subjects = {id(each.signal.subject) for each in stuck}
        others_work = any(pod.at_work and id(pod) not in subjects for pod in snapshot.pods)
        return None if others_work or stuck[0].peers_at_work else Trouble("node", findings=stuck)
    # The Job would try again after its back-off, and the scheduler would well choose the same node.
    between_pods = snapshot.pods and all(pod.over for pod in snapshot.pods)
    if not (between_pods and any(record.disruption for record in records.values())):
        return None
    refused = _of_failures(snapshot, records, diagnoser)
    all_done = snapshot.workload.completed or any(pod.phase == "Succeeded" for pod in snapshot.pods)
    return refused if refused and refused.kind == "node" and not all_done else None


def _is_on_a_node(finding: Finding) -> bool:
    return isinstance(finding.signal.subject, Pod) and bool(finding.signal.subject.node)


def _fits_no_node(finding: Finding) -> bool:
    return "no-node-could-fit" in finding.signal.facts and finding.signal.reason not in _NODE_IS_COMING


def _of_failures(
    snapshot: Snapshot, records: Mapping[str, PodRecord], diagnoser: Diagnoser
) -> Trouble | None:
    """None if any of the failures is the user's own."""
    pods = {pod.uid: pod for pod in snapshot.pods}
    failures = [each for uid, pod in records.items() for each in _failures(pod, pods.get(uid), diagnoser)]
    kinds = {each.kind for each in failures}
    if not kinds or None in kinds:
        return None
    kind = next(each for each in _MOST_SPECIFIC_FIRST if each in kinds)
    return Trouble(kind, [each for each in failures if each.kind == kind])


def _failures(record: PodRecord, pod: Pod | None, diagnoser: Diagnoser) -> Iterator[Failure]:
    latest = {run.container: run for run in record.runs}
    for run in record.runs:
        if run.role != "sidecar" and run.exit and run.exit.code:
            was_stopped = record.disruption and run is latest[run.container] and not _ended_first(run, pod)
            if not was_stopped:
                yield Failure(record, run, diagnoser.explain(record, run))
    if record.disruption not in ("", DELETED, SUSPENDED):  # a Job that fails deletes its other pods
        yield Failure(record, None, diagnoser.explain(record))


def _ended_first(run: RunRecord, pod: Pod | None) -> bool:
    """Whether it ended by itself. A container that is told to stop may exit with any code."""
    assert run.exit
    if run.exit.reason == "OOMKilled":
        return True
    disruption = pod.condition("DisruptionTarget") if pod else None
    if run.exit.code in KILLED or not (disruption and disruption.since and run.exit.at):
        return False
    return run.exit.at < disruption.since - _CLOCK_ERROR
