"""Decides what becomes of the workload when the wait ends. `cleanup` carries that out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from jobtrail.model.kinds import FieldPath
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.snapshot import Object, Workload
from jobtrail.model.state import Target
from jobtrail.model.submission import SUSPENDED_ANNOTATION, UNREAD_ANNOTATION

# `release` keeps a finished Job, and undoes what protected its log: a raised TTL, and an annotation.
Action = Literal["keep", "stop", "suspend", "delete", "release"]

_PASSING_FINALIZERS = ("batch.kubernetes.io/job-tracking", "foregroundDeletion")


@dataclass(frozen=True)
class CleanupPlan:
    action: Action
    has_verdict: bool = False  # if not, the action must not touch a workload that has finished since
    ttl: int | None = None  # to restore
    unread: Sequence[Gap] = ()
    spared: bool = False  # kept only because it has unread lines


def plan_cleanup(ending: Ending, target: Target, options: Options, *, unread: Sequence[Gap]) -> CleanupPlan:
    """A workload that has a verdict is left as it is while it has the only copy of lines that were wanted."""
    action = _action_asked_for(ending, target, options)
    if ending.is_verdict and unread:
        would_go = action == "delete" or (action == "release" and target.ttl is not None)
        return CleanupPlan("keep", unread=unread, spared=would_go)
    return CleanupPlan(action, ending.is_verdict, target.ttl)


def _action_asked_for(ending: Ending, target: Target, options: Options) -> Action:
    # A failure by `main_container` leaves the Job running, and so counts as giving up on it.
    if ending.status == "succeeded" or ending.job_finished:
        if not target.submitted:
            return "keep"
        deleting = ("delete", "delete-succeeded") if ending.status == "succeeded" else ("delete",)
        return "delete" if options.on_finish in deleting else "release"
    return options.on_give_up or ("delete" if target.submitted else "keep")


def suspension(workload: Workload) -> dict[str, Any]:
    """A merge patch. The annotation tells a retry that nobody is going to resume it."""
    annotated = _merge_patch(("metadata", "annotations", SUSPENDED_ANNOTATION), "true")
    return _merge_patch(workload.kind.suspend or (), True) | annotated


def release(workload: Workload, ttl: int | None) -> dict[str, Any]:
    """A merge patch. It is empty if there is nothing to undo."""
    changes = _merge_patch(workload.kind.ttl, ttl) if workload.kind.ttl and ttl is not None else {}
    if UNREAD_ANNOTATION in workload.annotations:
        changes |= _merge_patch(("metadata", "annotations", UNREAD_ANNOTATION), None)
    return changes


def held(objects: Iterable[Object]) -> dict[str, list[str]]:
    """By name, the finalizers of other controllers that could keep these from going."""
    present = (each for each in objects if not each.gone)
    found = {
        each.name: [name for name in each.finalizers if name not in _PASSING_FINALIZERS] for each in present
    }
    return {name: finalizers for name, finalizers in found.items() if finalizers}


def _merge_patch(path: FieldPath, value: object) -> dict[str, Any]:
    return {path[0]: _merge_patch(path[1:], value) if path[1:] else value}
