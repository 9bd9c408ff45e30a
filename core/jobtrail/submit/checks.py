"""Has the server check a manifest in dry runs, so that a mistake in its last object changes nothing.

A dry run creates nothing, so the server may refuse an object for want of another in the same manifest. Such
an object is checked again without that need: without its service account, say, or in another namespace.
"""

import copy
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from jobtrail.inputs.redaction import without_values
from jobtrail.kube.api import Api
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError, NotServed
from jobtrail.manifests import applying, references
from jobtrail.manifests.documents import Companion
from jobtrail.model.errors import SettingsError
from jobtrail.model.text import some
from jobtrail.report import notices
from jobtrail.submit import obstacles
from jobtrail.submit.companions import CompanionObject, Say
from jobtrail.submit.lookups import Ask, existing_workloads
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.plan import Plan

T = TypeVar("T")

_ANY_NAMESPACE = "default"
_FIELDS_THAT_NEED = {  # of a pod's spec
    "ServiceAccount": ("serviceAccountName", "serviceAccount"),
    "PriorityClass": ("priorityClassName", "priority", "preemptionPolicy"),
    "RuntimeClass": ("runtimeClassName", "overhead"),
}


class Checks:
    """Each method raises SettingsError for what would be refused. Companions come first."""

    def __init__(self, companions: Sequence[Companion], client: Client, ask: Ask, say: Say) -> None:
        self._companions, self._client, self._ask, self._say = companions, client, ask, say
        self._keys: list[tuple[Companion, set[str]]] = []  # of the ConfigMaps and Secrets that are whole

    async def kind_of(self, each: CompanionObject) -> bool:
        """False if it is served only once the manifest's CustomResourceDefinition exists."""
        if await self._ask(partial(each.look_up_kind, self._client)):
            return True
        companion, group = each.companion, each.companion.api_version.partition("/")[0]
        definitions = (each for each in self._companions if each.kind == "CustomResourceDefinition")
        if any(each.name.partition(".")[2] == group for each in definitions):
            return False
        problem = f"this cluster does not serve {companion.kind} as {companion.api_version}"
        raise SettingsError(f"{companion.ref}: {problem}", "manifest")

    async def companion(self, each: CompanionObject, *, foresee: bool) -> None:
        async def check() -> None:
            live = None
            try:
                live = await each.check(self._client, self._say, foresee=foresee)
            except ApiError as error:
                if not (needed := self._needed(error)):
                    raise
                if needed.kind == "Namespace":
                    await _elsewhere(each.check_as_new(self._client, self._say, _ANY_NAMESPACE))
            if references.is_data(each.companion) and not references.may_be_filled_later(each.companion):
                self._keys.append((each.companion, applying.keys_after(each.wanted, live)))

        await self._ask(partial(unless_refused, each.companion.ref, check))

    async def workload(self, namespace: str, plan: Plan) -> dict[str, Any]:
        """Returns what would be sent."""
        api, kind, cluster_time = (
            Api(self._client, namespace),
            plan.manifest.kind,
            self._client.cluster_time(),
        )
        existing = await existing_workloads(api, kind, plan, self._ask)
        step, body = plan.next_step(existing, "", cluster_time), plan.body(existing, "", cluster_time)
        body["apiVersion"] = body.get("apiVersion") or await self._ask(partial(api.api_version, kind))
        body["metadata"]["namespace"] = namespace
        if isinstance(step, Obstacle) or step.action not in ("claim", "reattach"):
            ref = kind.ref(plan.manifest.name)
            await self._ask(partial(unless_refused, ref, partial(self._create, plan, body)))
            self._check_keys(ref, body, plan.manifest.step)
        return body

    async def _create(self, plan: Plan, body: dict[str, Any], *, is_changed: bool = False) -> None:
        def warn(text: str) -> None:
            self._say(notices.server_warning(without_values(text, body)))

        try:
            api = Api(self._client, body["metadata"]["namespace"])
            await api.create(plan.manifest.kind, body, dry_run=True, strict=plan.is_strict, on_warning=warn)
        except ApiError as error:
            lacks_default = is_changed and obstacles.lacks(str(error), "ServiceAccount", "default")
            if obstacles.is_name_taken(str(error)) or lacks_default:
                return
            if not (needed := self._needed(error)):
                is_plain = error.missing_right or obstacles.is_quota_full(str(error))
                error.args = (str(error) if is_plain else without_values(str(error), body),)
                raise
            if (changed := _without_need(body, needed)) != body:
                again = self._create(plan, changed, is_changed=True)
                await (_elsewhere(again) if needed.kind == "Namespace" else again)

    def _needed(self, error: ApiError) -> Companion | None:
        return next(
            (each for each in self._companions if obstacles.lacks(str(error), each.kind, each.name)), None
        )

    def _check_keys(self, ref: str, body: dict[str, Any], step: int) -> None:
        """A workload of an earlier step may add keys."""
        place = body["metadata"]["namespace"], step
        whole = {
            references.name_of(each): (each, keys)
            for each, keys in self._keys
            if (each.namespace, each.step) == place
        }
        if missing := references.missing_key(body, {name: keys for name, (_, keys) in whole.items()}):
            companion, keys = whole[missing[0]]
            holder = f"{companion.kind.lower()}/{companion.given_name or companion.name}"
            problem = f"needs the key {missing[1]!r} of {holder}, which has only {some(sorted(keys))}"
            raise SettingsError(f"{ref} {problem}; add it there, or mark it `optional`", "manifest")


async def unless_refused(ref: str, write: Callable[[], Awaitable[T]]) -> T | Obstacle:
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
        raise SettingsError(f"the cluster refuses {ref}: {error}", "manifest") from None


async def _elsewhere(check: Awaitable[None]) -> None:
    """Another namespace has other rights and policies, so only the object's own validity counts."""
    try:
        await check
    except ApiError as error:
        if error.status in (400, 422) and "denied" not in str(error):
            raise


def _without_need(body: dict[str, Any], needed: Companion) -> dict[str, Any]:
    changed = copy.deepcopy(body)
    if needed.kind == "Namespace":
        changed["metadata"]["namespace"] = _ANY_NAMESPACE
    for field in _FIELDS_THAT_NEED.get(needed.kind, ()):
        changed["spec"].pop(field, None)
    return changed
