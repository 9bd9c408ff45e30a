"""Which of a namespace's workloads need attention."""

from collections.abc import Iterable, Sequence

from jobtrail.model.explanation import Explanation, Overview
from jobtrail.model.kinds import POD
from jobtrail.model.snapshot import Workload
from jobtrail.model.text import counted
from jobtrail.pods.verdict import by_conditions


def independent(workloads: Sequence[Workload]) -> list[Workload]:
    """Without those that are part of another, and the pods that belong to something else or never end."""
    uids = {each.uid for each in workloads}

    def stands_alone(each: Workload) -> bool:
        if each.kind is POD:
            return not each.owners and each.restart_policy != "Always"
        return uids.isdisjoint(each.owners)

    return list(filter(stands_alone, workloads))


def has_succeeded(workload: Workload) -> bool:
    if any(child.must_succeed for child in workload.kind.children):  # only a closer look tells
        return False
    return (ending := by_conditions(workload)) is not None and ending.status == "succeeded"


def of(namespace: str, total: int, explained: Iterable[tuple[Workload, Explanation]]) -> Overview:
    troubled = {
        workload.kind.ref(workload.name): explanation
        for workload, explanation in explained
        if explanation.causes or explanation.state in ("failed", "queued")
    }
    verb = "need" if len(troubled) > 1 else "needs"
    summary = f"{len(troubled) or 'none'} of {counted(total, 'workload')} in {namespace} {verb} attention"
    return Overview(summary=summary if total else f"there is no workload in {namespace}", workloads=troubled)
