"""Applies the objects that come with a manifest's workloads, and ties those that last for a run to them.

An object that is to go when its Job goes gets the Job as an owner, so that Kubernetes removes it whatever
becomes of jobtrail. The object must exist before the Job does, and an owner is named by its UID. So the two
are tied just after the Job is created, and again by any later try that finds the Job.
"""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Literal, TypeVar

from jobtrail.inputs.redaction import hide, without_values
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError
from jobtrail.kube.objects import Address, Json, ObjectsApi
from jobtrail.manifests import applying
from jobtrail.manifests.documents import Companion, secret_values
from jobtrail.model.errors import SettingsError
from jobtrail.submit import obstacles
from jobtrail.submit.obstacles import Obstacle

T = TypeVar("T")
Change = Literal["created", "configured", "unchanged"]  # kubectl's words

_MOST_CONFLICTS = 5


class CompanionObject:
    """One companion in the cluster. Each method is one try, and is safe to repeat."""

    def __init__(self, companion: Companion, default_namespace: str) -> None:
        self.companion, self.namespace = companion, companion.namespace or default_namespace
        self.address: Address | None = None  # once its kind has been looked up
        self.may_have_created = False
        self._create_is_unanswered = False
        self.owners: set[str] = set()  # the UIDs of our workloads that it is known to be tied to

    @property
    def wanted(self) -> Json:
        return applying.new_object(self.companion, self.address.namespace if self.address else self.namespace)

    async def look_up_kind(self, client: Client) -> Address | None:
        each = self.companion
        self.address = self.address or await ObjectsApi(client).address(
            each.api_version, each.kind, self.namespace, each.name
        )
        return self.address

    async def apply(
        self, client: Client, on_warning: Callable[[str], None], *, dry_run: bool
    ) -> Change | Obstacle:
        api = ObjectsApi(client, lambda text: on_warning(self.without_values(text)))
        with self._hiding_values():
            return await _despite_conflicts(partial(self._apply, api, dry_run=dry_run))

    async def tie(self, client: Client, owner: Json, *, is_needed: bool) -> None:
        """One that has gone with an earlier owner is made again if the new one `is_needed` it."""

        async def tie() -> None:
            if not (address := await self.look_up_kind(client)):
                return
            if not (live := await api.get(address)):
                if is_needed:
                    wanted = self.wanted
                    wanted["metadata"]["ownerReferences"] = [owner]
                    await api.create(address, wanted)
            elif applying.lasts_for_a_run(live):
                owners = applying.owners_of(live)
                if all(each["uid"] != owner["uid"] for each in owners):
                    await api.patch(address, applying.owners_patch(live, [*owners, owner]))

        api = ObjectsApi(client)
        with self._hiding_values():
            await _despite_conflicts(tie)
        self.owners.add(owner["uid"])

    async def delete_if_unowned(self, client: Client) -> bool:
        """False if it may yet appear: a read can overtake a create that was abandoned."""

        async def delete() -> bool:
            if not (self.address and (live := await api.get(self.address))):
                return not self._create_is_unanswered
            if applying.lasts_for_a_run(live) and not applying.owners_of(live):
                await api.delete_unchanged(self.address, live)
            return True

        api = ObjectsApi(client)
        return await _despite_conflicts(delete)

    async def untie(self, client: Client, uids: Collection[str]) -> None:
        """For workloads that have ended and are kept. It is deleted, unless another run has it too."""

        async def untie() -> None:
            address = await self.look_up_kind(client)
            if not (address and (live := await api.get(address)) and applying.lasts_for_a_run(live)):
                return
            owners = applying.owners_of(live)
            if (others := [each for each in owners if each["uid"] not in uids]) == owners:
                return
            if others:
                await api.patch(address, applying.owners_patch(live, others))
            else:
                await api.delete_unchanged(address, live)

        api = ObjectsApi(client)
        await _despite_conflicts(untie)

    def without_values(self, message: str) -> str:
        body = self.companion.body
        return hide(without_values(message, body), secret_values(body))

    async def _apply(self, api: ObjectsApi, *, dry_run: bool) -> Change | Obstacle:
        assert self.address
        if not (live := await api.get(self.address)):
            with nullcontext() if dry_run else self._creating():
                await api.create(self.address, self.wanted, dry_run=dry_run)
            return "created"
        if live["metadata"].get("deletionTimestamp"):
            return obstacles.companion_is_going(self.companion.ref)
        if self.companion.lasts_for_run:
            if not applying.lasts_for_a_run(live):
                raise SettingsError(
                    f"{self.companion.ref} exists already, and is not marked to last only for a run; "
                    "rename it in the manifest, or delete it first",
                    "manifest",
                )
            if await _are_all_gone(api, applying.owners_of(live), self.namespace):
                return obstacles.companion_is_going(self.companion.ref)
        if not (patch := applying.patch_for(live, self.wanted)):
            return "unchanged"
        patched = await api.patch(self.address, patch.changes, strategic=patch.merges_lists, dry_run=dry_run)
        return "unchanged" if patched == live else "configured"

    @contextmanager
    def _creating(self) -> Iterator[None]:
        self.may_have_created = self._create_is_unanswered = True
        try:
            yield
        except ApiError as error:
            self._create_is_unanswered = error.may_have_taken_effect
            raise
        self._create_is_unanswered = False

    @contextmanager
    def _hiding_values(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            if error.status and not error.missing_right and not obstacles.is_quota_full(str(error)):
                error.args = (self.without_values(str(error)),)
            raise


async def _are_all_gone(api: ObjectsApi, owners: Sequence[Json], namespace: str) -> bool:
    """The garbage collector is then about to delete the object, and may not notice a new owner in time."""
    for owner in owners:
        with suppress(ApiError):
            address = await api.address(owner["apiVersion"], owner["kind"], namespace, owner["name"])
            metadata = ((address and await api.get(address)) or {}).get("metadata", {})
            if metadata.get("uid") != owner["uid"] or metadata.get("deletionTimestamp"):
                continue
        return False
    return bool(owners)


async def _despite_conflicts(read_and_write: Callable[[], Awaitable[T]]) -> T:
    """Somebody may create, change or delete the object between the read and the write."""
    for _ in range(_MOST_CONFLICTS):
        try:
            return await read_and_write()
        except ApiError as error:
            if error.status != 409 and not error.not_found:
                raise
    return await read_and_write()
