"""One of the objects that come with a manifest's workloads, in the cluster."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from jobtrail.inputs.known_kinds import KnownKinds
from jobtrail.inputs.redaction import hide, without_values
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError
from jobtrail.kube.objects import Address, Json, ObjectsApi
from jobtrail.manifests import applying, managers
from jobtrail.manifests.documents import Companion, secret_values
from jobtrail.manifests.references import is_data
from jobtrail.model.errors import SettingsError
from jobtrail.model.record import record_of
from jobtrail.model.updates import Notice
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import notices
from jobtrail.submit import lookups, obstacles, sharing
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.sharing import User

T = TypeVar("T")
Say = Callable[[Notice], None]

_MOST_CONFLICTS = 10
# In seconds:
_PAUSE = 0.05  # times the conflicts so far
_RENEW_AFTER = 10


class Applicant(NamedTuple):
    """The run that applies a companion."""

    user: User
    lease: float  # seconds
    kinds: KnownKinds


class CompanionObject:
    """Each method is one try, and is safe to repeat."""

    def __init__(self, companion: Companion, applicant: Applicant | None = None) -> None:
        """The companion names its namespace. With no `applicant`, only that and its name are known."""
        self.companion, self.namespace = companion, companion.namespace or ""
        self.address: Address | None = None  # once its kind has been looked up
        self.may_have_written = self.is_applied = False
        self.leased_until = 0  # by the cluster's clock
        self.owners: set[str] = set()  # the UIDs of our workloads that it is known to be tied to
        self._applicant = applicant
        self._create_is_unanswered = False

    @property
    def wanted(self) -> Json:
        return applying.new_object(self.companion, self.address.namespace if self.address else self.namespace)

    async def look_up_kind(self, client: Client) -> Address | None:
        each = self.companion
        self.address = self.address or await ObjectsApi(client).address(
            each.api_version, each.kind, self.namespace, each.name
        )
        return self.address

    # Applying. Its kind has been looked up.

    async def check(self, client: Client, say: Say, *, foresee: bool) -> Json | None:
        """A dry run. Returns the object as it is now. With `foresee`, it says which fields would be taken."""
        api = self._api(client, say)
        with self._hiding_values():
            if not (live := await api.get(self._address)):
                await api.create(self._address, self.wanted, dry_run=True)
                return None
            if live["metadata"].get("deletionTimestamp") or self._is_signed(live):
                return live
            self._refuse_to_take_over(live)
            try:
                after = await api.apply(self._address, self._update_of(live), dry_run=True)
            except ApiError as error:
                # Until they are adopted, fields that were dropped stay, and may clash with the new ones.
                may_be_clash = error.status == 422 and "immutable" not in str(error)
                if not (may_be_clash and managers.after_adoption(live, self.wanted)):
                    raise
                await self.check_as_new(client, say, self._address.namespace)
                return live
        for manager, fields in managers.taken(live, after).items() if foresee else ():
            say(notices.fields_taken(self.companion.ref, manager, fields, is_dry_run=True))
        return live

    async def check_as_new(self, client: Client, say: Say, namespace: str | None) -> None:
        """The server looks at the name last, so a create that is refused for that is sound."""
        collection = self._address.collection.replace(
            f"/namespaces/{self.namespace}/", f"/namespaces/{namespace}/"
        )
        address = replace(self._address, collection=collection, namespace=namespace)
        body = applying.new_object(self.companion, namespace)
        with self._hiding_values():
            try:
                await self._api(client, say).create(address, body, dry_run=True)
            except ApiError as error:
                if error.status != 409:
                    raise

    async def obstacle(self, client: Client, say: Say) -> Obstacle | None:
        """What `apply` would meet. This changes no content, and signs nothing."""

        async def look() -> Obstacle | None:
            if not (live := await api.get(self._address)):
                return None
            if self._is_signed(live) or not sharing.users_of(live):
                return None
            others = await self._others(client, await self._adopted(api, live), say)
            return others if isinstance(others, Obstacle) else None

        api = self._api(client, say)
        with self._hiding_values():
            return await _despite_conflicts(look)

    async def apply(self, client: Client, say: Say) -> Obstacle | None:
        """None once it has the manifest's content, and a fresh lease."""
        with self._hiding_values():
            return await _despite_conflicts(partial(self._apply, client, say))

    # Its users; see `sharing`.

    async def lease(self, client: Client, token: str, seconds: float | None) -> bool:
        """For so long from now, or with None sign off. False if another run has removed the signature."""

        async def lease() -> bool:
            if not (await self.look_up_kind(client) and (live := await api.get(self._address))):
                return True
            if token not in (users := sharing.users_of(live)):
                return False
            if seconds is None:
                del users[token]
            else:
                users[token] = users[token]._replace(until=seconds and round(client.cluster_time() + seconds))
            if users != sharing.users_of(live):
                changes = applying.annotated({}, sharing.signatures(users))
                await api.patch(self._address, applying.if_unchanged(live, changes))
            return True

        api, self.leased_until = ObjectsApi(client), 0
        return await _despite_conflicts(lease)

    # Its owners; see `ties`.

    async def tie(self, client: Client, owners: Sequence[Json], say: Say, *, is_needed: bool) -> None:
        """One that has gone with an earlier owner is made again, if it `is_needed`."""

        async def tie() -> None:
            if not await self.look_up_kind(client):
                return
            live = await api.get(self._address)
            is_lost = not live or (self.companion.is_users and not self._is_signed(live))
            if is_needed and self.is_applied and is_lost:
                if obstacle := await self._apply(client, say):
                    say(notices.companion_lost(self.companion.ref, obstacle.summary))
                live = await api.get(self._address)
            if live and applying.lasts_for_a_run(live):
                known = {each["uid"] for each in applying.owners_of(live)}
                if new := [each for each in owners if each["uid"] not in known]:
                    await api.patch(
                        self._address, applying.owners_patch(live, applying.owners_of(live) + new)
                    )

        api = ObjectsApi(client)
        with self._hiding_values():
            await _despite_conflicts(tie)
        self.owners.update(each["uid"] for each in owners)

    async def delete_if_unowned(self, client: Client) -> bool:
        """False if another run has signed it, or it may yet appear: a read can overtake a create."""

        async def delete() -> bool:
            if not (self.address and (live := await api.get(self.address))):
                return not self._create_is_unanswered
            if applying.lasts_for_a_run(live) and not applying.owners_of(live):
                if sharing.users_of(live).keys() - {self._me.user.token}:
                    return False
                await api.delete_unchanged(self.address, live)
            return True

        api = ObjectsApi(client)
        return await _despite_conflicts(delete)

    async def untie(self, client: Client, uids: Collection[str], kinds: KnownKinds) -> None:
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
            elif not await is_used_by_another(sharing.users_of(live)):
                await api.delete_unchanged(address, live)

        async def is_used_by_another(users: Mapping[str, User]) -> bool:
            """Its process may have been killed before it could make its workload an owner."""
            theirs = (await lookups.workloads_of(client, users.values(), kinds))[0] if len(users) > 1 else ()
            return any(not (each.uid in uids or record_of(each) or by_conditions(each)) for each in theirs)

        api = ObjectsApi(client)
        await _despite_conflicts(untie)

    # Their parts.

    @property
    def _address(self) -> Address:
        assert self.address
        return self.address

    @property
    def _me(self) -> Applicant:
        assert self._applicant
        return self._applicant

    async def _apply(self, client: Client, say: Say) -> Obstacle | None:
        api, ref = self._api(client, say), self.companion.ref
        live, until = await api.get(self._address), round(client.cluster_time() + self._me.lease)
        if not live:
            with self._creating():
                await api.create(self._address, self._signed(self.wanted, {}, until))
            say(notices.applied(ref, "created"))
        elif await self._is_going(api, live):
            return obstacles.companion_is_going(ref)
        elif self._is_signed(live):
            if self.leased_until < until - _RENEW_AFTER:
                changes = self._signed({}, sharing.users_of(live), until)
                await api.patch(self._address, applying.if_unchanged(live, changes))
            else:
                until = self.leased_until
        else:
            earlier, live = managers.earlier_appliers(live), await self._adopted(api, live)
            if isinstance(others := await self._others(client, live, say), Obstacle):
                return others
            self.may_have_written = True
            update = self._signed(self._update_of(live), others, until)
            after = await api.apply(self._address, applying.if_unchanged(live, update))
            if applying.content_of(after) != applying.content_of(live):
                say(notices.applied(ref, "configured", earlier))
            elif not self.is_applied:
                say(notices.applied(ref, "unchanged"))
            for manager, fields in managers.taken(live, after).items():
                say(notices.fields_taken(ref, manager, fields, is_dry_run=False))
        self.may_have_written, self.is_applied, self.leased_until = True, True, until
        return None

    async def _is_going(self, api: ObjectsApi, live: Json) -> bool:
        """Once its owners have gone, the garbage collector may not notice a new one in time."""
        if live["metadata"].get("deletionTimestamp"):
            return True
        self._refuse_to_take_over(live)
        return applying.lasts_for_a_run(live) and await _are_all_gone(
            api, applying.owners_of(live), self.namespace
        )

    def _refuse_to_take_over(self, live: Json) -> None:
        if self.companion.lasts_for_run and not applying.lasts_for_a_run(live):
            raise SettingsError(
                f"{self.companion.ref} exists already, and is not marked to last only for a run; "
                "rename it in the manifest, or delete it first",
                "manifest",
            )

    async def _adopted(self, api: ObjectsApi, live: Json) -> Json:
        if not (entries := managers.after_adoption(live, self.wanted)):
            return live
        changes = {"metadata": {"managedFields": entries}}
        return await api.patch(self._address, applying.if_unchanged(live, changes))

    async def _others(self, client: Client, live: Json, say: Say) -> dict[str, User] | Obstacle:
        """The signatures that are to stay."""
        if not (users := sharing.users_of(live)):
            return {}
        after = await ObjectsApi(client).apply(
            self._address, applying.if_unchanged(live, self._update_of(live)), dry_run=True
        )
        is_same = applying.content_of(after) == applying.content_of(live)
        if is_same and sharing.may_all_stay(users, self._me.user):
            return users
        cluster_time = client.cluster_time()  # before the list, as a lease may end once a workload exists
        workloads, unseen = await lookups.workloads_of(client, users.values(), self._me.kinds)
        for place in unseen if not is_same else ():
            say(notices.users_unseen(self.companion.ref, *place))
        at_it = {
            token: name
            for token, user in users.items()
            if (name := sharing.still_at_it(user, workloads, self._me.user, cluster_time))
        }
        if at_it and not is_same:
            can_be_own = is_data(self.companion) and not self.companion.lasts_for_run
            return obstacles.companion_in_use(self.companion.ref, list(at_it.values()), can_be_own=can_be_own)
        return {token: users[token] for token in at_it}

    def _is_signed(self, live: Json) -> bool:
        return self._me.user.token in sharing.users_of(live) if self._applicant else False

    def _signed(self, body: Json, others: Mapping[str, User], until: float) -> Json:
        """What jobtrail has added is the run's alone, and a retry may renew the credentials in it."""
        user = self._me.user._replace(until=until)
        signatures = sharing.signatures({**others, user.token: user})
        return applying.annotated(body, signatures) if self.companion.is_users else body

    def _update_of(self, live: Json) -> Json:
        return applying.update_of(live, self.wanted, self.companion)

    def _api(self, client: Client, say: Say) -> ObjectsApi:
        return ObjectsApi(client, lambda text: say(notices.server_warning(self._without_values(text))))

    def _without_values(self, message: str) -> str:
        body = self.companion.body
        return hide(without_values(message, body), secret_values(body))

    @contextmanager
    def _creating(self) -> Iterator[None]:
        self.may_have_written = self._create_is_unanswered = True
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
                error.args = (self._without_values(str(error)),)
            raise


async def _are_all_gone(api: ObjectsApi, owners: Sequence[Json], namespace: str) -> bool:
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
    for conflicts in range(_MOST_CONFLICTS):
        try:
            return await read_and_write()
        except ApiError as error:
            is_the_quotas = conflicts and "on resourcequotas" in str(error)  # which calls for a back-off
            if is_the_quotas or (error.status != 409 and not error.not_found):
                raise
        await asyncio.sleep(random.uniform(0, _PAUSE * conflicts))
    return await read_and_write()
