"""Deletes, suspends or releases the workload once the wait has ended. A failure here changes no verdict."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from jobtrail.aio import first, now
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.lifecycle.cleanup_plan import Action, CleanupPlan, held, release, suspension
from jobtrail.model.kinds import Kind
from jobtrail.model.outcome import Cleanup, Fate
from jobtrail.model.snapshot import Object, Workload
from jobtrail.model.state import Target
from jobtrail.pods.ownership import pod_query
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import whereabouts
from jobtrail.submit.plan import is_created_by

_FATES: dict[Action, Fate] = {"delete": "deleted", "suspend": "suspended", "release": "kept"}
_MOST_CONFLICTS = 5
# In seconds:
_LOG_IN_WITHIN = 15
_LOOK_FOR_CREATED = 2
_FINALIZERS_WITHIN = 3  # for other controllers to lift theirs
_LOOK_EVERY = 0.25


async def carry_out(
    api: Api,
    plan: CleanupPlan,
    workload: Workload,
    pods: Sequence[Object] | None,
    seconds: float,
    *,
    report_held: bool = True,
) -> Cleanup | Workload:
    """Returns the workload, untouched, if it has finished since we gave up on it.

    `workload` and `pods` are as last read. If this process has not read them, the workload has only its
    name and uid, and `pods` is None.
    """
    if plan.action == "keep":
        return Cleanup("kept", unread=plan.unread, spared=plan.spared)
    apply = _apply_after_verdict if plan.has_verdict else _apply_if_unfinished
    await _log_in(api)
    try:
        if not workload.version and plan.has_verdict:
            current = await persist(lambda: _read_again(api, workload), seconds)
            workload = current or workload
        done = await persist(lambda: apply(api, plan, workload), seconds)
    except ApiError as error:
        return _failed(plan, workload.kind, error)
    if isinstance(done, Cleanup) and done.fate == "deleted" and report_held:
        return replace(done, remarks=whereabouts.held_by(await _still_held(api, workload, pods)))
    return done


async def find_created(api: Api, kind: Kind, target: Target) -> Workload | None:
    """Look for a while for the workload of an unanswered create, which may still be on its way."""

    async def look() -> Workload:
        while True:
            with suppress(ApiError):
                found = await api.workload(kind, target.name)
                if found and is_created_by(found, target):
                    return found
            await asyncio.sleep(_LOOK_EVERY)

    await _log_in(api)
    try:
        return await first(look(), timeout=_LOOK_FOR_CREATED)
    except TimeoutError:
        return None


async def _log_in(api: Api) -> None:
    """Before the clock starts: a credential plugin can take longer than all the rest."""
    with suppress(ApiError, TimeoutError):
        await first(api.client.credentials.get(), timeout=_LOG_IN_WITHIN)


async def _apply_after_verdict(api: Api, plan: CleanupPlan, workload: Workload) -> Cleanup | Workload:
    await _write(api, plan, workload, if_unchanged=False)
    return Cleanup(_FATES[plan.action])


async def _apply_if_unfinished(api: Api, plan: CleanupPlan, known: Workload) -> Cleanup | Workload:
    """Delete or suspend a workload, but only in the very state in which we have just seen it unfinished."""
    for _ in range(_MOST_CONFLICTS):
        workload = await _read_again(api, known)
        if not workload or workload.deleting:
            # An earlier request of ours, whose answer was lost, may have deleted it.
            return Cleanup("deleted" if plan.action == "delete" else "absent")
        if by_conditions(workload):
            return workload
        if await _write(api, plan, workload, if_unchanged=True):
            break
    else:  # a wide Job can change faster than a slow link can read it
        await _write(api, plan, known, if_unchanged=False)
    return Cleanup(_FATES[plan.action])


async def _read_again(api: Api, known: Workload) -> Workload | None:
    found = await api.workload(known.kind, known.name)
    return found if found and found.uid == known.uid else None


async def _write(api: Api, plan: CleanupPlan, workload: Workload, *, if_unchanged: bool) -> bool:
    if plan.action == "delete":
        return await api.delete(workload, if_unchanged=if_unchanged)
    changes = suspension(workload) if plan.action == "suspend" else release(workload, plan.ttl)
    return not changes or await api.patch(workload, changes, if_unchanged=if_unchanged)


def _failed(plan: CleanupPlan, kind: Kind, error: ApiError) -> Cleanup:
    if error.not_found:
        return Cleanup("absent")
    if plan.action != "release":
        remark = whereabouts.could_not(plan.action, kind, str(error))
        return Cleanup("unknown" if error.may_have_taken_effect else "kept", (remark,))
    # Leaving the `log-unread` annotation is harmless: a retry only shows the log again.
    return Cleanup(
        "kept", () if plan.ttl is None else (whereabouts.could_not("restore the TTL of", kind, str(error)),)
    )


async def _still_held(api: Api, workload: Workload, pods: Sequence[Object] | None) -> dict[str, list[str]]:
    """After a deletion, what other controllers' finalizers still hold. Those are theirs to lift."""

    async def read() -> list[Object]:
        listed, _ = await persist(lambda: api.list(pod_query(workload)), 1)
        itself = await persist(lambda: api.get(workload.kind, workload.name), 1)
        return [each for each in (itself, *listed) if each]

    remaining: Sequence[Object] = (workload, *(pods or ()))
    deadline = now() + _FINALIZERS_WITHIN
    with suppress(ApiError):
        if pods is None:
            remaining = [each for each in await read() if workload.uid in (each.uid, *each.owners)]
        while held(remaining) and now() < deadline:
            await asyncio.sleep(2 * _LOOK_EVERY)
            ours = {each.uid for each in remaining}
            remaining = [each for each in await read() if each.uid in ours]
    return held(remaining)
