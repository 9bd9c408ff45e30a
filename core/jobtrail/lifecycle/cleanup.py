"""Deletes, stops or keeps the workload once its wait has ended. A failure here changes no verdict."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from jobtrail.aio import first, now
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.lifecycle.cleanup_plan import (
    CleanupPlan,
    Situation,
    plan_cleanup,
    plan_for_predecessor,
    turns_on_unread_lines,
)
from jobtrail.lifecycle.gate import Gate
from jobtrail.lifecycle.sparing import give_back, pods_of, spare_running_pods
from jobtrail.logs.positions import LogPositions
from jobtrail.logs.unshown import unshown
from jobtrail.model.outcome import Cleanup, Gap
from jobtrail.model.record import is_placeholder
from jobtrail.model.snapshot import Object, Workload
from jobtrail.model.submission import ORIGINAL_ANNOTATION, RUN_LABEL, SAFE_TTL
from jobtrail.pods.ownership import pod_query
from jobtrail.report import whereabouts
from jobtrail.submit import stopping
from jobtrail.submit.obstacles import held

T = TypeVar("T")

_MOST_CONFLICTS = 5
# In seconds:
_LOG_IN_WITHIN = 15
_LOOK_FOR_CREATED = 2
_FINALIZERS_WITHIN = 3  # for other controllers to lift theirs
_LOOK_EVERY = 0.25


class Cleaner:
    def __init__(
        self, api: Api, gate: Gate, case: Situation, patience: float, in_doubt: LogPositions | None = None
    ) -> None:
        """`patience` is in seconds. It begins anew with each answer, so that it is enough for any number.

        `in_doubt` is how far the logs were shown, if they may have more that the wait does not know of.
        """
        self._api, self._gate, self._case, self._patience = api, gate, case, patience
        self.last_read: Workload | None = None
        self.unshown: list[Gap] = []  # what came of that doubt
        self._in_doubt = in_doubt
        self._began = now()
        self._plan: CleanupPlan | None = None  # the last that was tried
        self._spared: list[str] | None = None

    async def clean_up(self, workload: Workload) -> Cleanup | Workload:
        """Returns the workload, untouched, if it has finished since we gave up on it.

        `workload` is as last read. If this process has not read it, it has only its name and uid.
        """
        await log_in(self._api)
        self._began = now()
        async with self._gate.turn:
            try:
                done = Cleanup("absent") if workload.gone else await self._conclude(workload)
            except ApiError as error:
                return self._failed(workload, error)
            if isinstance(done, Cleanup) and self._case.target.submitted:
                with suppress(ApiError):  # their own TTLs remove them
                    kept = await self._persist(
                        partial(self._conclude_predecessors, self.last_read or workload)
                    )
                    done = replace(done, remarks=kept)
            return done

    async def _persist(self, request: Callable[[], Awaitable[T]]) -> T:
        turn = self._gate.turn
        if (left := max(self._began, turn.last_answer) + self._patience - now()) <= 0:
            raise ApiError("the cluster did not answer in time")
        answer = await persist(request, left)
        turn.last_answer = now()
        return answer

    async def _conclude(self, known: Workload) -> Cleanup | Workload:
        is_current = known.version and self._case.is_over
        if not (workload := known if is_current else await self._persist(partial(self._read, known))):
            return Cleanup("absent")
        if self._in_doubt and turns_on_unread_lines(self._case, workload):
            await self._look_for_unshown(workload, self._in_doubt)
        return await self._persist(partial(self._apply, workload))

    async def _apply(self, known: Workload) -> Cleanup | Workload:
        """One try. A plan is carried out only on the very state that it was made for."""
        workload = await self._read(known) if self._plan else known
        for conflicts in range(_MOST_CONFLICTS + 1):
            if not workload or workload.deleting:
                # An earlier request of ours, whose answer was lost, may have deleted it.
                return Cleanup("deleted" if self._plan and self._plan.action == "delete" else "absent")
            self._plan, self.last_read = plan_cleanup(self._case, workload), workload
            if self._plan.action == "reconsider":
                await give_back(self._api, self._gate, workload, self._spared or ())
                return workload
            if self._plan.action == "stop" and self._case.has_unread and self._spared is None:
                self._spared = await spare_running_pods(self._api, self._gate, workload)
            # A wide Job can change faster than a slow link can read it.
            try:
                if await self._write(self._plan, workload, if_unchanged=conflicts < _MOST_CONFLICTS):
                    return replace(self._plan.then, spared_pods=self._spared or ())
            except ApiError as error:
                if self._plan.action != "stop" or "unknown field" not in str(error):
                    raise
                workload = replace(workload, can_suspend=False)  # its operator is from before that field
                continue
            workload = await self._read(known)
        return Cleanup("absent")  # only a namesake conflicts with a write that has no version

    async def _look_for_unshown(self, workload: Workload, positions: LogPositions) -> None:
        async def look() -> list[Gap]:
            # A signal has this done for each of a thousand Jobs at once.
            pods = await pods_of(self._api, workload, pod_query(workload), cached=True)
            self._gate.turn.last_answer = now()
            return await unshown(self._api, workload, pods, positions, self._case.options)

        try:
            self.unshown = await first(look(), timeout=self._patience / 3)
        except (ApiError, TimeoutError):
            self.unshown = [Gap.of_all_pods("they could not be listed")]
        self._case = replace(self._case, has_unread=bool(self.unshown))

    async def _read(self, known: Workload) -> Workload | None:
        found = await self._api.workload(known.kind, known.name)
        return found if found and found.uid == known.uid else None

    async def _write(self, plan: CleanupPlan, workload: Workload, *, if_unchanged: bool) -> bool:
        if plan.action == "delete":
            return await self._gate.delete(workload, if_unchanged=if_unchanged)
        if plan.action == "stop":
            return await stopping.stop(self._gate, workload, plan.changes, if_unchanged=if_unchanged)
        return not plan.changes or await self._gate.patch(workload, plan.changes, if_unchanged=if_unchanged)

    async def _conclude_predecessors(self, last: Workload) -> list[str]:
        """One try. Returns what is to be said of those that are kept."""
        if ORIGINAL_ANNOTATION not in last.annotations or RUN_LABEL not in last.labels:
            return []
        replaced, kept = {heal.replaced_uid for heal in self._case.target.heals}, []
        for each in await self._api.labelled(last.kind, f"{RUN_LABEL}={last.labels[RUN_LABEL]}"):
            if is_placeholder(each):
                await self._gate.delete(each, if_unchanged=False)
            elif each.uid in replaced:
                plan = plan_for_predecessor(self._case, each)
                if await self._write(plan, each, if_unchanged=False) and plan.action != "delete":
                    kept.append(whereabouts.healed_is_kept(each.kind.ref(each.name), plan.then.until))
        return kept

    def _failed(self, workload: Workload, error: ApiError) -> Cleanup:
        plan, ttl = self._plan, self._case.target.ttl
        if error.not_found:
            return Cleanup("absent")
        if plan and plan.action == "patch" and plan.then.fate == "kept":
            # A retry does without the record: it reads the pods, and may show the log again.
            if ttl is None or ttl >= SAFE_TTL or self._case.has_unread:
                return plan.then
            return Cleanup("kept", (whereabouts.could_not("restore the TTL of", workload.kind, str(error)),))
        action = "clean up" if self._case.is_over else self._case.asked_for
        action = "delete" if plan and plan.action == "delete" else action
        remark = whereabouts.could_not(action, workload.kind, str(error))
        return Cleanup("unknown" if error.may_have_taken_effect else "kept", (remark,))


async def look_for_a_while(api: Api, look: Callable[[], Awaitable[T | None]]) -> T | None:
    """For the workload of an unanswered create, which may still be on its way."""

    async def keep_looking() -> T:
        while True:
            with suppress(ApiError):
                if found := await look():
                    return found
            await asyncio.sleep(_LOOK_EVERY)

    await log_in(api)
    try:
        return await first(keep_looking(), timeout=_LOOK_FOR_CREATED)
    except TimeoutError:
        return None


async def log_in(api: Api) -> None:
    """Before the clock starts: a credential plugin can take longer than all the rest."""
    with suppress(ApiError, TimeoutError):
        await first(api.client.credentials.get(), timeout=_LOG_IN_WITHIN)


async def still_held(api: Api, workload: Workload, pods: Sequence[Object] | None) -> dict[str, list[str]]:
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
