"""What a manifest needs before any of its workloads is created. The waits of one request share it.

First the server checks every object; see `checks`. Then the companions are applied, once no other run needs
them as they are; see `sharing`. Only a wait that is about to create a workload asks for this, so a retry that
reattaches changes nothing under a Job that is running.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from jobtrail.aio import first, now, time_out_after
from jobtrail.inputs.known_kinds import KnownKinds
from jobtrail.kube.api import Api
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.manifests import references
from jobtrail.manifests.documents import Companion, distinct
from jobtrail.manifests.showing import without_secrets
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import Kind
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target
from jobtrail.output.outbox import Outbox
from jobtrail.report import notices
from jobtrail.submit import obstacles, sharing
from jobtrail.submit.checks import Checks, unless_refused
from jobtrail.submit.companions import Applicant, CompanionObject
from jobtrail.submit.identity import digest
from jobtrail.submit.lookups import Ask, under_run_id, with_origin_read
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.plan import Plan
from jobtrail.submit.steps import Existing
from jobtrail.submit.ties import Ties

# In seconds:
_CONCLUDE_WITHIN, _CONCLUDE_AFTER_CANCEL = 10, 1
_LEASE_FOR_EACH = 0.5  # the first lease must last until the last companion has been applied
_UNOWNED_STAYS_FOR = 1


class Planned(NamedTuple):
    plan: Plan
    namespace: str


class Preparation:
    def __init__(
        self,
        workloads: Sequence[Planned],
        companions: Sequence[Companion],
        namespace: str,
        *,
        only_there: bool,
        token: str,
        kinds: KnownKinds,
    ) -> None:
        """`namespace` is for companions that name none. With `only_there`, they may name no other."""
        placed = distinct([replace(each, namespace=each.namespace or namespace) for each in companions])
        bodies = [(plan.manifest.body, its) for plan, its in workloads]
        self._companions = references.with_own_names(placed, bodies, workloads[0].plan.submission.run_id)
        self._workloads, self._only_namespace = workloads, namespace if only_there else None
        self._token = token
        applicant = _applicant(workloads, self._companions, token, kinds)
        self._objects = [CompanionObject(each, applicant) for each in self._companions]
        self.ties = Ties(self._objects, len(workloads))
        self._is_checked = len(workloads) == 1 and not companions  # then the create itself is the check
        self._applied_at = 0.0
        self._in_the_way: CompanionObject | None = None
        self._turn = asyncio.Lock()
        self._failure: Exception | None = None
        self._identified: list[Planned] | None = None

    @property
    def has_applied(self) -> bool:
        return any(each.is_applied for each in self._objects)

    async def plan(self, number: int, client: Client, ask: Ask) -> Plan:
        """That of one workload, made whole with what the cluster tells."""
        async with self._for_all():
            return (await self._identify(client, ask))[number].plan

    async def prepare(
        self, client: Client, ask: Ask, outbox: Outbox, step: int, *, only_check: bool = False
    ) -> Obstacle | None:
        """None once the companions up to this step are in place, so that its workloads may be created."""
        async with self._for_all():
            if not self._is_checked:
                await self.check(client, ask, outbox, foresee=False)
                self._is_checked = True
            while not only_check and (due := self._due(step, client.cluster_time())):
                if obstacle := await self._apply(due, client, ask, outbox):
                    await self._give_up_leases(client, ask)
                    return obstacle
            return None

    async def check(
        self, client: Client, ask: Ask, outbox: Outbox, *, foresee: bool = True
    ) -> list[dict[str, Any]]:
        """Changes nothing, and returns what would be sent. Raises SettingsError for what would be refused."""
        checks = Checks(self._companions, client, ask, outbox.say_once)
        for each in self._objects:
            if await checks.kind_of(each):
                self._check_place(each)
                await checks.companion(each, foresee=foresee)
        bodies = [await checks.workload(its, plan) for plan, its in await self._identify(client, ask)]
        return list(map(without_secrets, (*(each.wanted for each in self._objects), *bodies)))

    async def conclude(
        self,
        client: Client,
        workloads: Sequence[tuple[Api, Target, Workload]],
        outbox: Outbox,
        cancel: asyncio.Event | None,
        *,
        has_ended: bool,
    ) -> None:
        """For the end of the wait. Unless the run `has_ended`, its workloads speak for it from now on."""
        await self.ties.close()
        for api, target, workload in workloads:
            if target.uid:
                self.ties.note(api, workload)
        in_doubt = any(target.unanswered_create for _, target, _ in workloads)
        deadline = now() + _CONCLUDE_WITHIN + _LEASE_FOR_EACH * len(self._objects)

        async def done_in_time(request: Callable[[], Awaitable[bool]]) -> bool | None:
            with suppress(ApiError, TimeoutError):
                within = max(0, deadline - now())
                return await first(persist(request, within), time_out_after(cancel, _CONCLUDE_AFTER_CANCEL))
            return None

        async def conclude(each: CompanionObject) -> None:
            if each.companion.is_users and each.may_have_written and not in_doubt:  # or its lease runs out
                await done_in_time(partial(each.lease, client, self._token, None if has_ended else 0))
            if each.companion.lasts_for_run:
                settle = partial(self.ties.settle, each, client, outbox.say_once, in_doubt=in_doubt)
                if not await done_in_time(settle) and not each.owners:
                    outbox.notice(notices.companion_left(each.companion.ref, each.namespace))

        await asyncio.gather(*map(conclude, self._objects))

    @asynccontextmanager
    async def _for_all(self) -> AsyncIterator[None]:
        """One wait does it for all. Whatever ends that one here ends the others too."""
        async with self._turn:
            if self._failure:
                raise self._failure
            try:
                yield
            except Exception as error:
                self._failure = error
                raise

    async def _identify(self, client: Client, ask: Ask) -> list[Planned]:
        if self._identified is None:
            parts, identified = {plan.work.part for plan, _ in self._workloads}, []
            earlier: dict[tuple[Kind, str], list[Workload]] = {}
            for plan, namespace in self._workloads:
                api, place = Api(client, namespace), (plan.manifest.kind, namespace)
                if plan.has_id and place not in earlier:
                    alike = [each for each, its in self._workloads if (each.manifest.kind, its) == place]
                    earlier[place] = await under_run_id(api, alike, ask)
                whole = await with_origin_read(api, plan, ask)
                whole = whole.placed(namespace, self._companions, self._token)
                identified.append(Planned(whole.identified(earlier.get(place, ()), parts), namespace))
            self._identified = identified
        return self._identified

    def _check_place(self, each: CompanionObject) -> None:
        ref, namespace = each.companion.ref, each.address and each.address.namespace
        if namespace and self._only_namespace not in (None, namespace):
            problem = f"is {self._only_namespace}, but the manifest says {namespace} for {ref}"
            raise SettingsError(problem, "namespace")
        if each.companion.lasts_for_run and all(namespace != its for _, its in self._workloads):
            problem = "can last for a run only if it is in the namespace of a workload"
            raise SettingsError(f"{ref} {problem}", "manifest")

    # Applying.

    def _due(self, step: int, cluster_time: float) -> list[CompanionObject]:
        """What lasts for a run may go with an earlier owner, until one of our workloads holds it."""
        may_have_gone = now() > self._applied_at + _UNOWNED_STAYS_FOR

        def is_due(each: CompanionObject) -> bool:
            needs_lease = each.companion.is_users and each.leased_until < cluster_time + sharing.LEAST_LEASE
            is_unowned = each.companion.lasts_for_run and not each.owners
            return not each.is_applied or needs_lease or (is_unowned and may_have_gone)

        return [each for each in self._objects if each.companion.step <= step and is_due(each)]

    async def _apply(
        self, due: Sequence[CompanionObject], client: Client, ask: Ask, outbox: Outbox
    ) -> Obstacle | None:
        """It looks at all before it changes any, and first at the one that it waited for last."""
        say, known = outbox.say_once, [each for each in due if each.address] if due[1:] else []
        for each in sorted(known, key=lambda each: each is not self._in_the_way):
            if obstacle := await ask(
                partial(unless_refused, each.companion.ref, partial(each.obstacle, client, say))
            ):
                self._in_the_way = each
                return obstacle
        for each in due:
            if not await ask(partial(each.look_up_kind, client)):
                return obstacles.cluster_fails(f"it does not yet serve {each.companion.kind}")
            if obstacle := await ask(
                partial(unless_refused, each.companion.ref, partial(each.apply, client, say))
            ):
                return obstacle
        self._applied_at = now()
        return None

    async def _give_up_leases(self, client: Client, ask: Ask) -> None:
        for each in self._objects:
            if each.leased_until and each.companion.is_users:
                await ask(
                    partial(unless_refused, each.companion.ref, partial(each.lease, client, self._token, 0))
                )


def _applicant(
    workloads: Sequence[Planned], companions: Sequence[Companion], token: str, kinds: KnownKinds
) -> Applicant:
    plan = workloads[0].plan
    user = sharing.User(
        token=token,
        id_label=digest(plan.submission.run_id),
        name=plan.manifest.kind.ref(plan.name(Existing())),
        places=tuple(dict.fromkeys((sharing.name_of(each.manifest.kind), its) for each, its in workloads)),
        goes_on=bool(plan.options.heal or workloads[-1].plan.manifest.step),
    )
    return Applicant(user, sharing.LEASE + _LEASE_FOR_EACH * len(companions), kinds)
