"""Does to the Job what the options ask for, once the wait has ended."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from jobtrail.decisions.disposal import Disposal, held, merge_patch
from jobtrail.decisions.family import pod_query
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.kube.tasks import now
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.kinds import Kind
from jobtrail.model.outcome import Fate
from jobtrail.model.snapshot import Object, Snapshot
from jobtrail.model.submission import SUSPENDED_ANNOTATION

_RELEASE_WITHIN = 3  # seconds for other controllers to lift their finalizers
_LOOK_EVERY = 0.5


async def dispose(
    api: Api, kind: Kind, checkpoint: Checkpoint, disposal: Disposal, patience: float
) -> tuple[Fate, list[str]]:
    """Return what became of the Job, and anything to add about it. A failure here changes no verdict."""
    name, uid = checkpoint.name, checkpoint.uid
    try:
        if disposal == "delete":
            await persist(lambda: api.delete(kind, name, uid), patience)
            return "deleted", []
        if disposal == "suspend" and kind.suspend:
            changes = merge_patch(kind.suspend, True) | merge_patch(
                ("metadata", "annotations", SUSPENDED_ANNOTATION), "true"
            )
            await persist(lambda: api.patch(kind, name, uid, changes), patience)
            return "suspended", []
        if disposal == "restore-ttl" and kind.ttl:
            changes = merge_patch(kind.ttl, checkpoint.ttl)
            await persist(lambda: api.patch(kind, name, uid, changes), patience)
    except ApiError as error:
        if error.not_found:
            return "absent", []
        action = "restore the TTL of" if disposal == "restore-ttl" else disposal
        return "kept", [f"Could not {action} the {kind.name}: {error}"]
    return "kept", []


async def left_behind(api: Api, snapshot: Snapshot) -> list[str]:
    """After a deletion, name what other controllers' finalizers still hold. Those are theirs to lift."""
    workload = snapshot.workload
    remaining: Sequence[Object] = (workload, *snapshot.pods)
    deadline = now() + _RELEASE_WITHIN
    with suppress(ApiError):
        while held(remaining) and now() < deadline:
            await asyncio.sleep(_LOOK_EVERY)
            pods, _ = await persist(lambda: api.list(pod_query(workload)), 1)
            itself = await persist(lambda: api.get(workload.kind, workload.name), 1)
            ours = {each.uid for each in remaining}
            remaining = [each for each in (itself, *pods) if each and each.uid in ours]
    return [
        f"{name} is left behind, held by the finalizer {', '.join(by)}."
        for name, by in held(remaining).items()
    ]
