"""How much memory a heal gives: twice as much, or the most that whatever bounds it allows.

A LimitRange, a quota and a queue each say their bound when they refuse a pod. Reading it from those words
needs no right to read the objects themselves.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from jobtrail.diagnosis.capacity import quota_amounts
from jobtrail.healing.stored_run import containers_of
from jobtrail.kube.parsing import container_memory
from jobtrail.model.heals import Heal, Resize, holder
from jobtrail.model.sizes import format_size, parse_quantity
from jobtrail.model.snapshot import Pod

_FACTOR, _DEFAULT_CEILING = 2, 4  # the ceiling is in first limits
_LIMIT_RANGE = re.compile(
    r"maximum memory usage per (Container|Pod) is (\S+), but (?:limit|request) is (\w+)"
)
_QUEUE = (
    re.compile(r"quota for memory [^;]*? request \((?P<asked>\w+)\) > maximum capacity \((?P<most>\w+)\)"),
    re.compile(r"quota for memory [^;]*?> maximum capacity \((?P<asked>\w+) > (?P<most>\w+)\)"),
)


@dataclass(frozen=True)
class Declined:
    why: str = ""  # blank if healing was not asked for
    advice: str = ""  # for the outcome's fix


class Bound(NamedTuple):
    by: str
    most: float
    asked: float
    of_requests: bool = False  # and not of limits
    of_one_container: bool = False  # and not of a sum


def bound_in(refusal: str, pods: int = 1) -> Bound | None:
    """What can never be had, as opposed to what is in use just now. A queue counts all the `pods` at once."""
    if found := _LIMIT_RANGE.search(refusal):
        return Bound(
            "a LimitRange", _size(found[2]), _size(found[3]), of_one_container=found[1] == "Container"
        )
    if found := next(filter(None, (pattern.search(refusal) for pattern in _QUEUE)), None):
        return Bound("its queue", _size(found["most"]) / pods, _size(found["asked"]) / pods, of_requests=True)
    if quota := quota_amounts(refusal):
        for name in ("limits.memory", "requests.memory", "memory"):
            if (asked := quota.requested.get(name, 0)) > (most := quota.limited.get(name, asked)):
                return Bound("a quota", float(most), float(asked), of_requests=name != "limits.memory")
    return None


def within(heal: Heal, bound: Bound) -> Heal | Declined:
    """The heal, with its sizes cut to the bound."""
    resizes = []
    for each in heal.resizes:
        excess = (bound.asked - bound.most) / len(heal.resizes)
        excess *= each.limit / each.request if bound.of_requests and each.request else 1
        limit = math.floor(min(each.limit, bound.most) if bound.of_one_container else each.limit - excess)
        if limit <= each.old_limit:
            return _at_its_bound(each.container, each.old_limit, bound.by)
        resizes.append(replace(each, limit=limit, request=each.request * limit // each.limit))
    if tuple(resizes) == heal.resizes:
        return Declined(f"{bound.by} refuses it for a container that healing has not changed")
    return replace(heal, resizes=tuple(resizes), bound=bound.by)


def grown(
    heal: Heal,
    containers: Sequence[str],
    pods: Sequence[Pod],
    spec: Mapping[str, Any],
    earlier: Sequence[Heal],
    max_memory: int | None,
) -> Heal | Declined:
    """The heal, with more for these containers, which ran out. For one with no limit, the pod's grows."""

    def size_of(name: str) -> tuple[int, int]:
        limit, request = next(_known_sizes(name, pods, spec, earlier), (0, 0))
        return math.ceil(limit), math.ceil(request)

    pods_limit, resizes, bound = size_of("")[0], [], ""
    for name in dict.fromkeys(name if size_of(name)[0] or not pods_limit else "" for name in containers):
        limit, request = size_of(name)
        before = [(old, each) for old in earlier for each in old.resizes if each.container == name]
        ceiling = max_memory or _DEFAULT_CEILING * (before[0][1].old_limit if before else limit)
        had = f"{holder(name)} had {format_size(limit)}"
        if not limit:
            return Declined(f"container {name} has no memory limit, so it was the node that ran out")
        if before and limit <= before[-1][1].old_limit:
            return Declined(f"{had} again, so something in the cluster, such as a webhook, sets its limit")
        if before and before[-1][0].bound:
            return _at_its_bound(name, limit, before[-1][0].bound)
        if limit >= ceiling:
            return Declined(f"{had}, and its ceiling is {format_size(ceiling)}", "raise `max_memory`")
        new_limit = min(_FACTOR * limit, ceiling)
        if name and 0 < pods_limit < new_limit:
            new_limit, bound = pods_limit, "the pod's own limit"
        if new_limit <= limit:
            return _at_its_bound(name, limit, bound)
        resizes.append(Resize(name, limit, new_limit, request * new_limit // limit))
    if not resizes:
        return Declined("no container ran out of memory")
    return replace(heal, resizes=tuple(resizes), bound=bound)


def _at_its_bound(container: str, limit: int, by: str) -> Declined:
    return Declined(
        f"{holder(container)} had {format_size(limit)}, and {by} allows no more",
        f"it needs more memory than {by} allows",
    )


def _known_sizes(
    name: str, pods: Sequence[Pod], spec: Mapping[str, Any], earlier: Sequence[Heal]
) -> Iterator[tuple[float, float]]:
    """A limit and a request. A pod knows best, since a LimitRange or a webhook may have supplied them."""
    for pod in pods:
        if sized := pod.container(name) if name else pod.containers and pod:
            yield sized.memory_limit, sized.memory_request
    for heal in reversed(earlier):
        yield from ((each.limit, each.request) for each in heal.resizes if each.container == name)
    yield from (
        container_memory(each) for each in (spec, *containers_of(spec)) if each.get("name", "") == name
    )


def _size(text: str) -> float:
    return float(parse_quantity(text) or 0)
