"""What a manifest needs before any of its workloads is created. The waits of one request share it.

First the server checks every object in a dry run, so that a mistake in the last changes nothing. Then the
companions are applied. Only a wait that is about to create or replace a workload asks for this, so a retry
that reattaches changes nothing under a Job that is running.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from jobtrail.aio import first, time_out_after
from jobtrail.inputs.redaction import without_values
from jobtrail.kube.api import Api
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError, NotServed
from jobtrail.kube.retry import persist
from jobtrail.manifests import applying
from jobtrail.manifests.documents import Companion
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import Kind
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target
from jobtrail.model.updates import Notice
from jobtrail.output.outbox import Outbox
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import notices
from jobtrail.submit import obstacles
from jobtrail.submit.companions import CompanionObject
from jobtrail.submit.lookups import Ask, existing_workloads, under_run_id, with_origin_read
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.plan import Plan

T = TypeVar("T")

_TIE_WITHIN = 30  # seconds
_CONCLUDE_WITHIN, _CONCLUDE_AFTER_CANCEL = 10, 1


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
    ) -> None:
        """`namespace` is for companions that name none. With `only_there`, they may name no other."""
        self._workloads, self._only_namespace = workloads, namespace if only_there else None
        self._objects = [CompanionObject(each, namespace) for each in companions]
        self._for_the_run = [each for each in self._objects if each.companion.lasts_for_run]
        self._is_checked = len(workloads) == 1 and not companions  # then the create itself is the check
        self._applied: set[CompanionObject] = set()
        self._owners: dict[str, tuple[Api, Workload]] = {}  # by UID
        self._turn = asyncio.Lock()
        self._failure: Exception | None = None
        self._identified: list[Planned] | None = None

    async def plan(self, number: int, client: Client, ask: Ask) -> Plan:
        """That of one workload, made whole with what the cluster tells."""
        async with self._for_all():
            return (await self._identify(client, ask))[number].plan

    async def prepare(self, client: Client, ask: Ask, outbox: Outbox, step: int) -> Obstacle | None:
        """None once the companions up to this step are in place, so that its workloads may be created."""
        async with self._for_all():
            if not self._is_checked:
                await self.check(client, ask, outbox)
                self._is_checked = True
            return await self._apply(client, ask, outbox, step)

    async def check(self, client: Client, ask: Ask, outbox: Outbox) -> list[dict[str, Any]]:
        """Changes nothing, and returns what would be sent. Raises SettingsError for what would be refused."""
        for each in self._objects:
            await self._check_companion(each, client, ask, outbox)
        bodies = [
            await self._check_workload(Api(client, namespace), plan, ask, outbox)
            for plan, namespace in await self._identify(client, ask)
        ]
        return [
            applying.without_secrets(body) for body in (*(each.wanted for each in self._objects), *bodies)
        ]

    async def tie(self, api: Api, workload: Workload, outbox: Outbox) -> bool:
        """Make the workload an owner of what lasts for the run. A failure is reported, and gives False."""
        if workload.gone:
            return True
        self._owners[workload.uid] = api, workload
        for each in self._untied(api, workload):
            with suppress(ApiError):  # `conclude` tries once more, and reports it
                await persist(partial(self._tie, each, api, workload), _TIE_WITHIN)
                continue
            outbox.notice(notices.not_tied(each.companion.ref, workload.kind.ref(workload.name)))
        return not self._untied(api, workload)

    async def conclude(
        self, client: Client, workloads: Sequence[tuple[Api, Target, Workload]], cancel: asyncio.Event | None
    ) -> list[Notice]:
        """For the end of the wait: tie what is not yet tied, delete what got no workload, or name it."""
        self._owners |= {target.uid: (api, each) for api, target, each in workloads if target.uid}
        in_doubt = any(target.unanswered_create for _, target, _ in workloads)

        async def settle(each: CompanionObject) -> bool:
            for api, workload in self._owners.values():
                if each in self._untied(api, workload):
                    await persist(partial(self._tie, each, api, workload), _CONCLUDE_WITHIN)
            if each.may_have_created and not each.owners and not in_doubt:
                return await persist(partial(each.delete_if_unowned, client), _CONCLUDE_WITHIN)
            return bool(each.owners) or not (in_doubt and each.may_have_created)

        async def is_settled(each: CompanionObject) -> bool:
            with suppress(ApiError, TimeoutError):
                return await first(
                    settle(each), time_out_after(cancel, _CONCLUDE_AFTER_CANCEL), timeout=_CONCLUDE_WITHIN
                )
            return bool(each.owners)

        settled = await asyncio.gather(*map(is_settled, self._for_the_run))
        left = [each for each, done in zip(self._for_the_run, settled, strict=True) if not done]
        return [notices.companion_left(each.companion.ref, each.namespace) for each in left]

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

    # Checking.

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
                identified.append(Planned(whole.identified(earlier.get(place, ()), parts), namespace))
            self._identified = identified
        return self._identified

    async def _check_companion(self, each: CompanionObject, client: Client, ask: Ask, outbox: Outbox) -> None:
        companion = each.companion
        if not (address := await ask(partial(each.look_up_kind, client))):
            if self._defines(companion):
                return
            problem = f"this cluster does not serve {companion.kind} as {companion.api_version}"
            raise SettingsError(f"{companion.ref}: {problem}", "manifest")
        if address.namespace and self._only_namespace not in (None, address.namespace):
            problem = (
                f"is {self._only_namespace}, but the manifest says {address.namespace} for {companion.ref}"
            )
            raise SettingsError(problem, "namespace")
        if companion.lasts_for_run and all(address.namespace != its for _, its in self._workloads):
            problem = "can last for a run only if it is in the namespace of a workload"
            raise SettingsError(f"{companion.ref} {problem}", "manifest")
        check = partial(each.apply, client, partial(_warn, outbox), dry_run=True)
        await ask(partial(self._unless_refused, companion.ref, check, is_dry_run=True))

    async def _check_workload(self, api: Api, plan: Plan, ask: Ask, outbox: Outbox) -> dict[str, Any]:
        kind, cluster_time = plan.manifest.kind, api.client.cluster_time()
        existing = await existing_workloads(api, kind, plan, ask)
        step, body = plan.next_step(existing, "", cluster_time), plan.body(existing, "", cluster_time)
        body["apiVersion"] = body.get("apiVersion") or await ask(partial(api.api_version, kind))

        async def check() -> None:
            try:
                await api.create(
                    kind,
                    body,
                    dry_run=True,
                    strict=plan.is_strict,
                    on_warning=lambda text: _warn(outbox, without_values(text, body)),
                )
            except ApiError as error:
                if not obstacles.is_name_taken(str(error)):
                    is_plain = error.missing_right or obstacles.is_quota_full(str(error))
                    error.args = (str(error) if is_plain else without_values(str(error), body),)
                    raise

        if isinstance(step, Obstacle) or step.action not in ("claim", "reattach"):
            await ask(partial(self._unless_refused, kind.ref(plan.manifest.name), check, is_dry_run=True))
        body["metadata"]["namespace"] = api.namespace
        return body

    async def _unless_refused(
        self, ref: str, write: Callable[[], Awaitable[T]], *, is_dry_run: bool
    ) -> T | Obstacle | None:
        """A failure of the cluster's is raised as it is, so that `ask` retries or reports it."""
        try:
            return await write()
        except ApiError as error:
            if obstacles.is_quota_full(str(error)):
                return obstacles.quota_full(str(error))
            if error.status == 409:  # it comes after validation, so a dry run has told what it can
                return obstacles.cluster_fails(str(error))
            if obstacles.is_the_clusters_fault(error) and not isinstance(error, NotServed):
                raise
            if is_dry_run and obstacles.lacks_one_of(
                str(error), [each.companion.name for each in self._objects]
            ):
                return None  # such as a pod's ServiceAccount, which a dry run has not made
            raise SettingsError(f"the cluster refuses {ref}: {error}", "manifest") from None

    def _defines(self, companion: Companion) -> bool:
        """Whether the manifest has a CustomResourceDefinition for its group."""
        group = companion.api_version.partition("/")[0]
        definitions = (
            each.companion for each in self._objects if each.companion.kind == "CustomResourceDefinition"
        )
        return any(each.name.partition(".")[2] == group for each in definitions)

    # Applying.

    async def _apply(self, client: Client, ask: Ask, outbox: Outbox, step: int) -> Obstacle | None:
        """What lasts for a run is applied each time, since it goes with an earlier try that is replaced."""
        for each in (each for each in self._objects if each.companion.step <= step):
            if each in self._applied and (each.owners or not each.companion.lasts_for_run):
                continue
            if not await ask(partial(each.look_up_kind, client)):
                return obstacles.cluster_fails(f"it does not yet serve {each.companion.kind}")
            apply = partial(each.apply, client, partial(_warn, outbox), dry_run=False)
            change = await ask(partial(self._unless_refused, each.companion.ref, apply, is_dry_run=False))
            if not isinstance(change, str):
                return change
            if each not in self._applied:
                outbox.notice(notices.applied(each.companion.ref, change))
            self._applied.add(each)
        return None

    def _untied(self, api: Api, workload: Workload) -> list[CompanionObject]:
        nearby = (each for each in self._for_the_run if each.namespace == api.namespace)
        return [each for each in nearby if workload.uid not in each.owners]

    async def _tie(self, each: CompanionObject, api: Api, workload: Workload) -> None:
        kind = workload.kind
        owner = {"apiVersion": await api.api_version(kind), "kind": kind.name, "name": workload.name}
        is_running = each in self._applied and not by_conditions(workload) and not workload.deleting
        await each.tie(api.client, owner | {"uid": workload.uid}, is_needed=is_running)


def _warn(outbox: Outbox, text: str) -> None:
    outbox.notice_once(*notices.server_warning(text))
