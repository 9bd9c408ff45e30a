"""How each index of an Indexed Job ended, and in which pod."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from jobtrail.model.indexes import Indexes, format_indexes, parse_indexes
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Snapshot
from jobtrail.model.state import History
from jobtrail.model.submission import CUT_SHORT_ANNOTATION
from jobtrail.pods.attempts import Decisive, candidates, last_to_fail, that_did_the_work
from jobtrail.pods.history import DELETED, SUSPENDED
from jobtrail.pods.verdict import BY_POLICY, DISRUPTED, has_finished


@dataclass(frozen=True, slots=True)
class IndexEndings:
    """By index, in order, the pod that decided it. That is None if it was not seen."""

    total: int
    completed: Mapping[int, Decisive | None]
    failed: Mapping[int, Decisive | None]
    has_success_policy: bool

    @property
    def numbers(self) -> Indexes:
        return Indexes(list(self.completed), list(self.failed))


def index_endings(history: History, ending: Ending, snapshot: Snapshot | None = None) -> IndexEndings | None:
    """None unless it is an Indexed Job. `snapshot` is as for `decisive`."""
    if not (status := history.indexes):
        return None
    pods = _pods_by_index(history)
    completed, failed = parse_indexes(status.completed), parse_indexes(status.failed)
    if ending.status == "succeeded" and ending.reason != BY_POLICY:
        completed = set(range(status.total))  # after a verdict by `main_container`, the Job lists none
    if ending.status != "succeeded":
        failed |= (cut_short := _cut_short(history))
        completed -= cut_short
    if ending.status == "failed" and ending.reason != DISRUPTED:
        failed |= {index for index, tries in pods.items() if index not in completed and _have_failed(tries)}
    all_known = bool(snapshot and snapshot.workload.ended_pods <= len(history.pods))
    return IndexEndings(
        status.total,
        {index: that_did_the_work(pods.get(index, ()), all_known=all_known) for index in sorted(completed)},
        {index: last_to_fail(pods.get(index, ())) for index in sorted(failed)},
        status.has_success_policy,
    )


def cut_short_mark(history: History) -> dict[str, str]:
    """An annotation, if one is needed. Such a pod has been deleted, so nothing else can tell a later try."""
    return {CUT_SHORT_ANNOTATION: format_indexes(found)} if (found := _cut_short(history)) else {}


def _pods_by_index(history: History) -> dict[int, list[Decisive]]:
    pods: dict[int, list[Decisive]] = defaultdict(list)
    for each in candidates(history.pods):
        if each.pod.index is not None:
            pods[each.pod.index].append(each)
    return pods


def _cut_short(history: History) -> set[int]:
    """Those that the Job counts as completed, because a pod exited 0 when it was told to stop."""
    pods, counted = _pods_by_index(history), history.indexes.completed if history.indexes else ""
    return {index for index in parse_indexes(counted) if _were_cut_short(pods.get(index, []))}


def _were_cut_short(tries: list[Decisive]) -> bool:
    return any(each.pod.cut_short for each in tries) and not any(has_finished(each.pod) for each in tries)


def _have_failed(tries: list[Decisive]) -> bool:
    """A Job that fails deletes the pods of its other indexes, which is no failure of theirs."""
    last = last_to_fail(tries)
    was_restarted = last and any(run.number for run in last.pod.runs if run.role != "sidecar")
    return bool(last and (was_restarted or last.pod.disruption not in (DELETED, SUSPENDED)))
