"""Keeps one wait subscribed to what it needs, and makes snapshots of that."""

import asyncio
from dataclasses import replace

from jobtrail.decisions.family import assemble, interests, pod_query, with_departed
from jobtrail.kube.errors import ApiError
from jobtrail.kube.feed import read_scope
from jobtrail.kube.retry import persist
from jobtrail.kube.source import Source
from jobtrail.kube.tasks import Bell
from jobtrail.kube.view import Health, View
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.kinds import EVENTS, NAME, PODS, Kind
from jobtrail.model.snapshot import Query, Snapshot, Workload

_REFRESH_WITHIN = 5


class Observer:
    def __init__(self, source: Source, workload: Workload, checkpoint: Checkpoint, bell: Bell) -> None:
        self._source, self._checkpoint, self._bell = source, checkpoint, bell
        self._own, self._pods = Query(workload.kind, NAME, workload.name), pod_query(workload)
        self._views = {self._own: source.subscribe(self._own, bell.ring, seed=workload)}

    def close(self) -> None:
        self._subscribe(set())

    @property
    def views(self) -> list[View]:
        return list(self._views.values())

    @property
    def contact(self) -> Health:
        """The health of the watch that the verdict comes from."""
        return self._views[self._own].health

    @property
    def blind_since(self) -> float | None:
        pods = self._views[self._pods].health
        vital = [self.contact] if pods.refused else [self.contact, pods]
        return min((health.failing_since for health in vital if health.failing_since), default=None)

    async def first_snapshot(self) -> Snapshot:
        """Wait until every query has an answer, good or bad, so that nothing is said of half a picture."""
        while True:
            snapshot = await self.snapshot()
            if all(view.health != Health() for view in self._views.values()):
                break
            await self._bell.wait()
        if not any(pod.gone for pod in snapshot.pods):
            return snapshot
        await self.refresh(only_pods=True)  # a shared watch may only not have heard of that pod yet
        return await self.snapshot()

    async def snapshot(self) -> Snapshot:
        await self._source.looks.enter()
        self._source.check()
        if self.contact.refused:
            self._source.narrow(self._views[self._own])
        snapshot = self._assemble()
        return self._assemble() if self._subscribe(interests(snapshot)) else snapshot

    async def refresh(self, *, only_pods: bool) -> bool:
        """Read the cluster afresh, since a watch can be behind, or dead without knowing it yet."""

        async def reread(view: View) -> bool:
            try:
                view.put_all(
                    *await persist(lambda: read_scope(self._source.api, view.query), _REFRESH_WITHIN)
                )
            except ApiError as error:  # what only adds detail must not hold up every ending
                return view.query != self._own and not (view.query == self._pods and error.transient)
            view.set_health(replace(view.health, loaded=True))
            return True

        views = [view for query, view in self._views.items() if not only_pods or self._names_pods(query)]
        return all(await asyncio.gather(*map(reread, views)))

    def _assemble(self) -> Snapshot:
        workload = self._views[self._own].objects[self._checkpoint.uid]
        assert isinstance(workload, Workload)
        others = (view for query, view in self._views.items() if query != self._own)
        snapshot = assemble(
            workload, (each for view in others for each in view.objects.values()), self._checkpoint
        )
        self._pods = pod_query(workload)
        loaded = {query for query, view in self._views.items() if view.health.loaded}
        visible = self._pods in loaded
        snapshot = replace(
            snapshot,
            pods_visible=visible,
            events_visible=any(query.resource is EVENTS for query in loaded),
            cluster_time=self._source.api.client.cluster_time(),
        )
        return with_departed(snapshot, self._checkpoint) if visible else snapshot

    def _subscribe(self, wanted: set[Query]) -> bool:
        """True if there are new views, which a shared source may have filled at once."""
        new = wanted - self._views.keys()
        for query in new:
            self._views[query] = self._source.subscribe(query, self._bell.ring)
        for query in self._views.keys() - wanted:
            self._source.unsubscribe(self._views.pop(query))
        return bool(new)

    def _names_pods(self, query: Query) -> bool:
        """The workload's events do too, and they alone tell of a pod that came and went."""
        is_family = query.resource is PODS or isinstance(query.resource, Kind)
        return query != self._own and (is_family or query.value == self._checkpoint.uid)
