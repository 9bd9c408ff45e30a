"""Makes the workloads owners of what lasts for the run, so that Kubernetes removes it whatever becomes of us.

The object must exist before the workload does, and an owner is named by its UID. So the two are tied just
after the workload is created, and again by any later try that finds it.

One owner is enough to hold an object, and one write can add many. So the first workload is tied at once, and
the others together: when the last is there, after a short while, or before any of them is cleaned up.
"""

import asyncio
from collections.abc import Sequence
from functools import partial

from jobtrail.aio import stop
from jobtrail.kube.api import Api
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.model.record import heals_of
from jobtrail.model.snapshot import Workload
from jobtrail.output.outbox import Outbox
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import notices
from jobtrail.submit.companions import CompanionObject, Say

# In seconds:
_TIE_WITHIN = 30
_GATHER_FOR = 20


class Ties:
    def __init__(self, objects: Sequence[CompanionObject], workloads: int) -> None:
        """`workloads` says how many are to come."""
        self._objects, self._expected = [each for each in objects if each.companion.lasts_for_run], workloads
        self._owners: dict[str, tuple[Api, Workload]] = {}  # by UID
        self._turn = asyncio.Lock()
        self._later: asyncio.Task[None] | None = None

    async def add(self, api: Api, workload: Workload, outbox: Outbox) -> None:
        if workload.gone or not self._objects:
            return
        self.note(api, workload)
        is_last = len(self._owners) >= self._expected
        async with self._turn:
            lacks_owner = any(not each.owners and self._untied(each) for each in self._objects)
            if lacks_owner or is_last or heals_of(workload):
                await self._tie_all(outbox, _TIE_WITHIN)
            elif not self._later or self._later.done():
                self._later = asyncio.create_task(self._after_a_while(outbox))

    def note(self, api: Api, workload: Workload) -> None:
        self._owners[workload.uid] = api, workload

    async def catch_up(self, outbox: Outbox, seconds: float) -> None:
        async with self._turn:
            await self._tie_all(outbox, seconds)

    async def close(self) -> None:
        await stop([self._later] if self._later else [])

    async def settle(self, each: CompanionObject, client: Client, say: Say, *, in_doubt: bool) -> bool:
        """One try, as the wait ends: tie it, or delete it if it got no workload. False if it may be left."""
        await self._tie(each, say, may_be_needed=False)
        if not each.may_have_written or each.owners:
            return True
        return not in_doubt and await each.delete_if_unowned(client)

    async def _after_a_while(self, outbox: Outbox) -> None:
        await asyncio.sleep(_GATHER_FOR)
        await self.catch_up(outbox, _TIE_WITHIN)

    async def _tie_all(self, outbox: Outbox, seconds: float) -> None:
        async def tie(each: CompanionObject, workload: Workload) -> None:
            try:
                await persist(partial(self._tie, each, outbox.say_once, may_be_needed=True), seconds)
            except ApiError:  # `settle` tries once more
                outbox.say_once(notices.not_tied(each.companion.ref, workload.kind.ref(workload.name)))

        await asyncio.gather(
            *(tie(each, left[0][1]) for each in self._objects if (left := self._untied(each)))
        )

    async def _tie(self, each: CompanionObject, say: Say, *, may_be_needed: bool) -> None:
        if not (untied := self._untied(each)):
            return
        owners = [
            {
                "apiVersion": await api.api_version(its.kind),
                "kind": its.kind.api_name,
                "name": its.name,
                "uid": its.uid,
            }
            for api, its in untied
        ]
        is_running = any(not (by_conditions(its) or its.deleting) for _, its in untied)
        await each.tie(untied[0][0].client, owners, say, is_needed=may_be_needed and is_running)

    def _untied(self, each: CompanionObject) -> list[tuple[Api, Workload]]:
        nearby = (owner for owner in self._owners.values() if owner[0].namespace == each.namespace)
        return [(api, workload) for api, workload in nearby if workload.uid not in each.owners]
