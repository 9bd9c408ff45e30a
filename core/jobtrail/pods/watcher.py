"""Keeps one wait subscribed to what it needs, and makes snapshots of that."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial

from jobtrail.aio import Wakeup, first, now
from jobtrail.kube.cache import Health, QueryCache
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.kube.session import NamespaceSession
from jobtrail.kube.watch import read_scope
from jobtrail.model.diagnosis import NEW_NODE_FOR
from jobtrail.model.kinds import ADMISSIONS, EVENTS, NAME, PODS, Kind
from jobtrail.model.snapshot import Object, Pod, Query, Snapshot, Workload
from jobtrail.pods.history import PodHistory
from jobtrail.pods.inquiries import Inquiries
from jobtrail.pods.ownership import (
    assemble,
    child_queries,
    nodes_in_trouble,
    pod_queries,
    pod_query,
    queries_for,
    with_departed,
)

_UNENDED = ("Pending", "Running")
# In seconds:
_FOR_DETAIL = 5  # what only adds detail must not hold up every ending
_FOR_REPLAY = 10


class Watcher:
    def __init__(
        self, session: NamespaceSession, workload: Workload, history: PodHistory, wakeup: Wakeup
    ) -> None:
        self._session, self._uid, self._history, self._wakeup = session, workload.uid, history, wakeup
        self._events_are_stale = False  # the last refresh could not read the workload's events
        self._is_settled: dict[str, bool] = {}  # by node
        self._inquiries = Inquiries(session.api)
        self._own, self._pods = Query(workload.kind, NAME, workload.name), pod_query(workload)
        self._caches = {self._own: session.subscribe(self._own, wakeup.set, seed=workload)}

    def close(self) -> None:
        """The workload may yet turn out to have finished, and is then followed again."""
        if cache := self._caches.get(self._pods):
            self._history.note_cut_short(each for each in cache.objects.values() if isinstance(each, Pod))
        self._subscribe([])

    @property
    def caches(self) -> list[QueryCache]:
        return list(self._caches.values())

    @property
    def workload_health(self) -> Health:
        """The health of the watch that the verdict comes from."""
        return self._caches[self._own].health

    @property
    def blind_since(self) -> float | None:
        """Since when the workload or its pods could not be read. A missing right is not an outage."""
        pods = self._caches[self._pods].health
        vital = [self.workload_health] if pods.refused else [self.workload_health, pods]
        return min((health.failing_since for health in vital if health.failing_since), default=None)

    @property
    def pods_error(self) -> ApiError | None:
        return self._caches[self._pods].health.error

    @property
    def pods_denied(self) -> bool:
        health = self._caches[self._pods].health
        return health.refused and not health.in_doubt

    async def first_snapshot(self) -> Snapshot:
        """Wait until every query has an answer, good or bad, so that nothing is said of half a picture."""
        while True:
            snapshot = await self.snapshot()
            if all(cache.health != Health() for cache in self._caches.values()):
                break
            await self._wakeup.wait()
        if not any(pod.gone for pod in snapshot.pods):
            return snapshot
        await self.refresh(_FOR_DETAIL, only_pods=True)  # a shared watch may not have heard of that pod yet
        return await self.snapshot()

    async def snapshot(self) -> Snapshot:
        await self._session.snapshot_limiter.enter()
        self._session.raise_if_crashed()
        if self.workload_health.refused:
            self._session.narrow(self._caches[self._own])
        snapshot = self._assemble()
        if self._subscribe(queries_for(snapshot)):
            snapshot = self._assemble()
        if unknown := [node for node in nodes_in_trouble(snapshot) if node not in self._is_settled]:
            await asyncio.gather(*map(self._read_node, dict.fromkeys(unknown)))
            snapshot = self._assemble()
        return await self._inquiries.added_to(snapshot)

    async def _read_node(self, name: str) -> None:
        """Only once, so that a grace stays as it was stated. A node that cannot be read counts as new."""
        api, since = self._session.api, None
        with suppress(ApiError):
            since = await persist(partial(api.node_ready_since, name), 0)
        self._is_settled[name] = bool(since and api.client.cluster_time() - since >= NEW_NODE_FOR)

    async def refresh(self, seconds: float, *, only_pods: bool = False, answer_within: float = 1) -> bool:
        """Read the cluster afresh, since a watch can be behind, or dead without knowing it yet.

        True if the workload and its pods were read. The times are for those, as `persist` takes them.
        """

        caches = [cache for query, cache in self._caches.items() if not only_pods or self._names_pods(query)]
        began = now()
        self._inquiries.forget()
        fresh = await asyncio.gather(*(self._reread(cache, seconds, answer_within) for cache in caches))
        stale = [cache for cache, is_fresh in zip(caches, fresh, strict=True) if not is_fresh]
        if any(self._is_vital(cache.query) and not self._is_optional(cache) for cache in stale):
            return False
        if (
            now() - began > _FOR_DETAIL + 1
        ):  # the details were given up on during an outage that has now ended
            stale = [cache for cache in stale if not await self._reread(cache, 0, 1)]
        self._events_are_stale = any(cache.query.value == self._uid for cache in stale)
        return True

    async def await_last_states(self) -> None:
        """Of the pods that a refresh has found gone. Only their watch can still tell how they ended.

        After a break it replays what it missed, but it may come back later than the workload's watch.
        """

        def ended_unseen(pod: Object) -> bool:
            is_news = (record := self._history.pods.get(pod.uid)) and not record.over
            return bool(is_news and isinstance(pod, Pod) and pod.gone and pod.phase in _UNENDED)

        cache = self._caches[self._pods]
        if not cache.health.polled:
            with suppress(ApiError, TimeoutError):
                await first(self._replay_vanished(cache), timeout=_FOR_DETAIL)
            await self._wakeup.until(lambda: not any(map(ended_unseen, cache.objects.values())), _FOR_REPLAY)

    async def _replay_vanished(self, cache: QueryCache) -> None:
        """For pods that a list has found missing. Their watch may be dead, so this opens another."""
        pods = (pod for pod in cache.objects.values() if isinstance(pod, Pod) and pod.gone)
        last_seen = {pod.uid: pod.version for pod in pods if pod.phase in _UNENDED and not pod.deleting}
        if not (last_seen and all(last_seen.values())):
            return
        async with aclosing(self._session.api.watch(cache.query, min(last_seen.values()))) as changes:
            async for type_, thing, _ in changes:
                if thing and thing.uid in last_seen:
                    cache.put(thing)
                    if type_ == "DELETED":
                        del last_seen[thing.uid]
                if not last_seen:
                    return

    async def _reread(self, cache: QueryCache, seconds: float, answer_within: float) -> bool:
        # Events are worth waiting for too when they are all that is left of the workload.
        patient = self._is_vital(cache.query) or (cache.query.value == self._uid and self._workload.gone)
        retry_for = seconds if patient else min(seconds, _FOR_DETAIL)
        if cache.health.refused and not (patient and cache.health.in_doubt):
            retry_for = 0
        read = partial(read_scope, self._session.api, cache.query)
        try:
            cache.put_all(*await persist(read, retry_for, answer_within=answer_within if patient else 1))
        except ApiError:
            return False
        cache.set_health(replace(cache.health, loaded=True))
        return True

    def _is_optional(self, cache: QueryCache) -> bool:
        """A kind of child that the cluster does not have, or that the Role does not cover."""
        return cache.health.refused and cache.query not in (self._own, self._pods)

    @property
    def _workload(self) -> Workload:
        workload = self._caches[self._own].objects[self._uid]
        assert isinstance(workload, Workload)
        return workload

    def _assemble(self) -> Snapshot:
        workload = self._workload
        others = (cache for query, cache in self._caches.items() if query != self._own)
        snapshot = assemble(
            workload, (each for cache in others for each in cache.objects.values()), self._history
        )
        self._pods = pod_query(workload)
        loaded = {query for query, cache in self._caches.items() if cache.health.loaded}
        snapshot = replace(
            snapshot,
            pods_visible=self._pods in loaded,
            children_visible=loaded.issuperset((*child_queries(workload), *pod_queries(workload))),
            admissions_visible=any(query.resource is ADMISSIONS for query in loaded),
            events_visible=any(query.resource is EVENTS for query in loaded),
            events_are_stale=self._events_are_stale,
            settled_nodes=tuple(node for node, is_settled in self._is_settled.items() if is_settled),
            cluster_time=self._session.api.client.cluster_time(),
        )
        are_all_listed = loaded.issuperset(pod_queries(workload))
        return with_departed(snapshot, self._history) if are_all_listed else snapshot

    def _subscribe(self, wanted: list[Query]) -> bool:
        """True if there are new caches, which a shared session may have filled at once."""
        new = [query for query in wanted if query not in self._caches]
        for query in new:
            self._caches[query] = self._session.subscribe(query, self._wakeup.set)
        for query in [query for query in self._caches if query not in wanted]:
            self._session.unsubscribe(self._caches.pop(query))
        return bool(new)

    def _names_pods(self, query: Query) -> bool:
        """The workload's events do too, and they alone tell of a pod that came and went."""
        return query != self._own and (self._is_vital(query) or query.value == self._uid)

    @staticmethod
    def _is_vital(query: Query) -> bool:
        """Workloads and pods decide. Events and Kueue's objects only add detail."""
        return query.resource is PODS or isinstance(query.resource, Kind)
