"""Reads what Kueue would judge a Workload by: what it asks for, and what its queue can hold."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from jobtrail.model.sizes import parse_quantity

Json = Mapping[str, Any]

_CONTAINERS = "containers", "initContainers"
_OF_A_POD = "nodeSelector", "affinity", "tolerations", "resources", "overhead", "resourceClaims"


def least_requests(pod_sets: list[Json]) -> dict[str, Decimal]:
    """Init containers and overhead could only add to it."""
    total: dict[str, Decimal] = {}
    for pod_set in pod_sets:
        pods = pod_set.get("minCount") or pod_set.get("count", 1)
        for container in pod_set["template"]["spec"]["containers"]:
            resources = container.get("resources", {})
            for name, amount in (resources.get("limits", {}) | resources.get("requests", {})).items():
                total[name] = total.get(name, 0) + pods * _amount(amount)
    return total


def shape_of(pod_set: Json) -> list[Any]:
    """All of a set of pods that decides whether a queue could hold it."""
    pod = pod_set["template"]["spec"]
    resources = [[each.get("resources") for each in pod.get(key, ())] for key in _CONTAINERS]
    return [*map(pod_set.get, ("count", "minCount", "topologyRequest")), *map(pod.get, _OF_A_POD), resources]


def capacity_of(cluster_queue: Json) -> dict[str, Decimal]:
    """Over all its flavors. In a cohort, it may borrow without end unless it has a limit."""
    spec = cluster_queue["spec"]
    unlimited = Decimal("Infinity" if spec.get("cohortName") or spec.get("cohort") else 0)
    total: dict[str, Decimal] = {}
    for flavor in (each for group in spec.get("resourceGroups", ()) for each in group["flavors"]):
        for quota in flavor["resources"]:
            borrowed = _amount(quota["borrowingLimit"]) if "borrowingLimit" in quota else unlimited
            total[quota["name"]] = total.get(quota["name"], 0) + _amount(quota["nominalQuota"]) + borrowed
    return total


def _amount(quantity: object) -> Decimal:
    return parse_quantity(str(quantity)) or Decimal(0)
