"""One wait's copy of what one query returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from jobtrail.kube.errors import ApiError
from jobtrail.model.snapshot import Event, Object, Query


@dataclass(frozen=True, slots=True)
class Health:
    """How well a query is being served."""

    loaded: bool = False
    error: ApiError | None = None
    failing_since: float = 0.0
    refused: bool = False  # no right to read it, or no such resource: this is not an outage
    polled: bool = False  # no right to watch it
    in_doubt: bool = False  # `refused` or `polled` is so recent that it may yet pass


class QueryCache:
    """Lists and watches feed it in any order, so it goes by versions. It keeps what was deleted."""

    __slots__ = ("health", "objects", "on_change", "query")

    def __init__(self, query: Query, on_change: Callable[[], None]) -> None:
        self.query, self.on_change = query, on_change
        self.objects: dict[str, Object] = {}
        self.health = Health()

    def put(self, thing: Object) -> None:
        known = self.objects.get(thing.uid)
        if known and known.gone and not thing.gone:
            thing = replace(thing, gone=True)
        if known and (thing.version, thing.gone) <= (known.version, known.gone):
            return
        if known and known.delete_by > known.deleted_at and thing.delete_by <= thing.deleted_at:
            # The kubelet's last delete wipes out when the pod was told to stop, perhaps before anyone looks.
            thing = replace(thing, deleted_at=known.deleted_at, delete_by=known.delete_by)
        if thing.gone and isinstance(thing, Event):
            self.objects.pop(thing.uid, None)
        else:
            self.objects[thing.uid] = thing
        self.on_change()

    def put_all(self, things: Iterable[Object], version: float) -> None:
        """Take everything that existed at a version. What is older and missing has been deleted."""
        listed = {thing.uid: thing for thing in things}
        missing = [
            each for each in self.objects.values() if each.uid not in listed and each.version <= version
        ]
        for thing in (*listed.values(), *(replace(each, gone=True) for each in missing if not each.gone)):
            self.put(thing)

    def set_health(self, health: Health) -> None:
        if health != self.health:
            self.health = health
            self.on_change()
