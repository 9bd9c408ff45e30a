"""The connections and watches that waits share when they have the same cluster, credentials and namespace."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from jobtrail.aio import RateLimiter, TaskSet
from jobtrail.kube.api import Api
from jobtrail.kube.auth.kubeconfig import Profile
from jobtrail.kube.cache import QueryCache
from jobtrail.kube.client import Client
from jobtrail.kube.watch import ListWatch
from jobtrail.model.connection import Connection
from jobtrail.model.kinds import Resource
from jobtrail.model.snapshot import Object, Query

Scope = Query | Resource

_SNAPSHOTS_AT_ONCE = 25
# A wait's own watches cost it about four connections. A shared one reads all that the namespace holds, which
# can be thousands of kept Jobs and their pods.
_MOST_WAITS_APART = 10


class NamespaceSession:
    """A few waits watch only their own objects. Many share one namespace-wide watch for each resource."""

    def __init__(self, api: Api) -> None:
        self.api = api
        self.waits = 0
        self._is_shared = False
        self.snapshot_limiter = RateLimiter(_SNAPSHOTS_AT_ONCE)  # a shared watch that breaks wakes every wait
        self._watches: dict[Scope, tuple[ListWatch, asyncio.Task[None]]] = {}
        self._scopes: dict[QueryCache, Scope] = {}
        self._tasks = TaskSet(self._on_watch_end)

    def count_wait(self, change: int) -> None:
        """Sharing lasts until one wait is left, since each new start would list the namespace again."""
        self.waits += change
        was_shared = self._is_shared
        self._is_shared = self.waits > (1 if was_shared else _MOST_WAITS_APART)
        if self._is_shared != was_shared:
            for cache in list(self._scopes):
                self._move(cache, self._scope_for(cache.query))

    def subscribe(
        self, query: Query, on_change: Callable[[], None], seed: Object | None = None
    ) -> QueryCache:
        """`seed` is known to have existed, so that its absence will show as a deletion."""
        cache = QueryCache(query, on_change)
        if seed:
            cache.put(seed)
        self._attach(cache, self._scope_for(query))
        return cache

    def unsubscribe(self, cache: QueryCache) -> None:
        scope = self._scopes.pop(cache)
        watch, task = self._watches[scope]
        watch.detach(cache)
        if watch.idle:
            task.cancel()
            del self._watches[scope]

    def narrow(self, cache: QueryCache) -> None:
        """Ask for this cache's objects alone, as a Role without `list` requires."""
        self._move(cache, cache.query)

    def raise_if_crashed(self) -> None:
        self._tasks.raise_if_crashed()

    async def close(self) -> None:
        try:
            await self._tasks.cancel_all()
        finally:
            await self.api.client.close()

    def _scope_for(self, query: Query) -> Scope:
        return query.resource if self._is_shared else query

    def _move(self, cache: QueryCache, scope: Scope) -> None:
        if self._scopes[cache] != scope:
            self.unsubscribe(cache)
            self._attach(cache, scope)

    def _attach(self, cache: QueryCache, scope: Scope) -> None:
        if scope not in self._watches:
            watch = ListWatch(self.api, scope)
            self._watches[scope] = watch, self._tasks.spawn(watch.run())
        self._scopes[cache] = scope
        self._watches[scope][0].attach(cache)

    def _on_watch_end(self) -> None:
        """A watch that ends while it has caches has crashed. Wake their waits, which will raise that."""
        for watch, task in self._watches.values():
            if task.done():
                for cache in watch.caches:
                    cache.on_change()


_shared: dict[tuple[object, ...], NamespaceSession] = {}


def join_session(connection: Connection, profile: Profile, namespace: str) -> NamespaceSession:
    """Each call needs one of `leave_sessions`."""
    key = (asyncio.get_running_loop(), connection, profile.identity, namespace)
    if key not in _shared:
        _shared[key] = NamespaceSession(Api(Client(connection, profile), namespace))
    _shared[key].count_wait(+1)
    return _shared[key]


async def leave_sessions(sessions: Sequence[NamespaceSession]) -> None:
    """Those that no wait is left in are closed."""
    for session in sessions:
        session.count_wait(-1)
    async with AsyncExitStack() as closing:
        for key in [
            key for key, session in list(_shared.items()) if session in sessions and not session.waits
        ]:
            closing.push_async_callback(_shared.pop(key).close)


@asynccontextmanager
async def shared_session(
    connection: Connection, profile: Profile, namespace: str
) -> AsyncIterator[NamespaceSession]:
    session = join_session(connection, profile, namespace)
    try:
        yield session
    finally:
        await leave_sessions([session])
