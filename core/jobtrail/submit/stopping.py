"""Stops a workload for good, and keeps it.

Suspending would not do: a queue such as Kueue resumes whatever it has admitted.
"""

from __future__ import annotations

import json
from itertools import starmap
from typing import TYPE_CHECKING, Any

from jobtrail.kube.errors import ApiError
from jobtrail.model.kinds import JOB, POD, QUEUE_LABEL, FieldPath
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import BEFORE_STOP_ANNOTATION

if TYPE_CHECKING:
    from jobtrail.lifecycle.gate import Gate

Json = dict[str, Any]

DEADLINE = {"activeDeadlineSeconds": 1}


def patch_for(workload: Workload) -> Json | None:
    """A merge patch. None where only deleting it would stop it."""
    if workload.kind is JOB:
        # The deadline's clock does not run while a Job is suspended. With no pods to make, it may be resumed.
        return {"spec": DEADLINE | {"parallelism": 0, "suspend": False}}
    if workload.kind is POD:  # it is the kubelet that keeps a pod's deadline
        return {"spec": DEADLINE} if workload.node else None
    if workload.kind.stop and workload.can_suspend:
        return merged(*starmap(at_path, workload.kind.stop))
    return None if QUEUE_LABEL in workload.labels else suspension(workload)


def suspension(workload: Workload) -> Json | None:
    return at_path(workload.kind.suspend, True) if workload.kind.suspend and workload.can_suspend else None


async def stop(
    gate: Gate, workload: Workload, changes: Json, *, to_heal: bool = False, if_unchanged: bool = True
) -> bool:
    """One try, which makes the other `changes` too. False if the workload has changed since it was read."""
    if workload.kind is JOB and BEFORE_STOP_ANNOTATION not in workload.annotations:
        # The Job may be the only copy of its spec, and be run again from it.
        before = json.dumps({"parallelism": workload.parallelism, "activeDeadlineSeconds": workload.deadline})
        changes = merged(changes, at_path(("metadata", "annotations", BEFORE_STOP_ANNOTATION), before))
    try:
        stopping = merged(changes, patch_for(workload) or {})
        return await gate.patch(workload, stopping, to_heal=to_heal, if_unchanged=if_unchanged)
    except ApiError as error:
        if workload.kind is not JOB or error.transient or error.missing_right or error.status in (401, 404):
            raise
    # Kueue lets nobody else change the parallelism of a Job that it may admit in part.
    return await gate.patch(
        workload, merged(changes, {"spec": DEADLINE}), to_heal=to_heal, if_unchanged=if_unchanged
    )


def at_path(path: FieldPath, value: object) -> Json:
    return {path[0]: at_path(path[1:], value) if path[1:] else value}


def merged(*patches: Json) -> Json:
    whole: Json = {}
    for key, value in (pair for patch in patches for pair in patch.items()):
        whole[key] = merged(whole.get(key, {}), value) if isinstance(value, dict) else value
    return whole
