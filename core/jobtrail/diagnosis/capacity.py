"""Tells "full for now" from "too small for ever", where a pattern cannot: it takes comparing numbers."""

import re
from decimal import Decimal
from typing import NamedTuple

from jobtrail.model.diagnosis import Fact
from jobtrail.model.sizes import parse_quantity

_NO_NODES = "no nodes available to schedule pods"
# The scheduler says `Insufficient cpu` of a busy node and of a small one. Its preemption report differs.
_NO_NODE_COULD_BE_FREED = re.compile(r"preemption: 0/(\d+) nodes are available: \1 Preemption is not helpful")
_NODE_REASON = re.compile(r"(?:: |, )\d+ ([^,]+)")
_NEVER_CHANGES = re.compile(
    r"node\(s\) (didn't match (Pod's )?node (affinity|selector)|had (untolerated )?taint|had volume node aff)"
)
# Preemption cannot help with these either, and yet they end when other pods come or go.
_DEPENDS_ON_OTHERS = re.compile(
    r"match pod affinity|allocate all claims|enough free storage|persistent volumes to bind|from a gang"
)

_QUOTA = re.compile(r"exceeded quota: \S+ requested: (\S+), used: (\S+), limited: ([^\s\]]+)")


class QuotaAmounts(NamedTuple):
    """By resource, for those of which a quota has too little."""

    requested: dict[str, Decimal]
    used: dict[str, Decimal]
    limited: dict[str, Decimal]


def scheduling_facts(message: str) -> tuple[Fact, ...]:
    reasons = _NODE_REASON.findall(message.partition("preemption: ")[0])
    unfit = (
        message.startswith(_NO_NODES)
        or (_NO_NODE_COULD_BE_FREED.search(message) and not _DEPENDS_ON_OTHERS.search(message))
        or (reasons and all(map(_NEVER_CHANGES.match, reasons)))
    )
    return ("no-node-could-fit",) if unfit else ()


def refusal_facts(message: str) -> tuple[Fact, ...]:
    if not (quota := quota_amounts(message)):
        return ()
    requested, _, limited = quota
    too_large = any(amount > limited.get(resource, amount) for resource, amount in requested.items())
    return ("exceeds-whole-quota",) if too_large else ()


def lacks_room_for_one_object(message: str) -> bool:
    """Whether a quota refuses only because it allows no more objects, so that deleting one would do."""
    if not (quota := quota_amounts(message)):
        return False
    _, used, limited = quota
    return used == limited and all(resource.startswith("count/") for resource in used)


def lacks_room_for_pods(message: str) -> bool:
    """Unlike a quota on `pods`, one on `count/pods` counts those that have finished."""
    quota = quota_amounts(message)
    return bool(quota and "count/pods" in quota.used and lacks_room_for_one_object(message))


def allows_only_one(message: str) -> bool:
    """For a message of the kind above."""
    return bool((quota := quota_amounts(message)) and 1 in quota.limited.values())


def quota_amounts(message: str) -> QuotaAmounts | None:
    quota = _QUOTA.search(message)
    return QuotaAmounts(*map(_amounts, quota.groups())) if quota else None


def _amounts(text: str) -> dict[str, Decimal]:
    """Read `requests.cpu=500m,requests.memory=1Gi`."""
    amounts = {}
    for resource, _, quantity in (pair.partition("=") for pair in text.split(",")):
        if (amount := parse_quantity(quantity)) is not None:
            amounts[resource] = amount
    return amounts
