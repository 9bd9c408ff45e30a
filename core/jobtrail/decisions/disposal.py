"""What becomes of the Job when the wait ends."""

from collections.abc import Iterable
from typing import Any, Literal

from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.kinds import FieldPath
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Object

Disposal = Literal["keep", "suspend", "delete", "restore-ttl"]

_PASSING_FINALIZERS = ("batch.kubernetes.io/job-tracking", "foregroundDeletion")


def disposal(ending: Ending, checkpoint: Checkpoint, options: Options) -> Disposal:
    if not checkpoint.uid or ending.status == "gone" or ending.out_of_contact:
        return "keep"
    if ending.status == "succeeded" or ending.job_finished:
        unwanted = ("delete", "delete-succeeded") if ending.status == "succeeded" else ("delete",)
        if checkpoint.submitted and options.on_finish in unwanted:
            return "delete"
        return "keep" if checkpoint.ttl is None else "restore-ttl"
    choice = options.on_give_up or ("delete" if checkpoint.submitted else "keep")
    return "delete" if choice == "delete" else "suspend" if choice == "suspend" else "keep"


def merge_patch(path: FieldPath, value: object) -> dict[str, Any]:
    return {path[0]: merge_patch(path[1:], value) if path[1:] else value}


def held(objects: Iterable[Object]) -> dict[str, list[str]]:
    """By name, the finalizers of other controllers that could keep these from going."""
    found = {
        each.name: [f for f in each.finalizers if f not in _PASSING_FINALIZERS]
        for each in objects
        if not each.gone
    }
    return {name: finalizers for name, finalizers in found.items() if finalizers}
