"""Removes what earlier runs have kept once its time is up, and says what may go sooner, to make `room`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.model.kinds import POD, Kind
from jobtrail.model.record import record_of, ttl_of
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import EXPIRES_LABEL, ID_LABEL, SAFE_TTL, UNREAD_ANNOTATION
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import notices

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

_MOST_AT_ONCE = 20  # a run should not wait long for this, and the next takes more
_FAR_OFF = 60  # seconds


async def remove_expired(run: Run) -> None:
    """For those that Kubernetes does not remove. It is a favour, so each request gets one try."""
    for kind in dict.fromkeys((run.kind, POD)) if run.gate.allows_tidying() else ():
        with suppress(ApiError):
            for each in (await persist(partial(_expired, run.api, kind), 0))[:_MOST_AT_ONCE]:
                if await persist(partial(run.gate.make_way, each), 0):
                    run.outbox.notice(notices.expired(kind.ref(each.name)))


async def _expired(api: Api, kind: Kind) -> list[Workload]:
    """Until its first answer, the cluster's time is taken to be ours, which may be far off."""
    for _ in range(2):
        asked_at = api.client.cluster_time()
        due = await api.labelled(kind, f"{EXPIRES_LABEL}<{int(asked_at)}")
        if api.client.cluster_time() < asked_at + _FAR_OFF:
            break
    return [each for each in due if has_expired(each, api.client.cluster_time())]


def has_expired(workload: Workload, cluster_time: float) -> bool:
    ending, ttl = by_conditions(workload), ttl_of(workload)
    if not ending or ttl is None or workload.deleting:
        return False
    ttl = ttl if _is_done_with(workload) else max(ttl, SAFE_TTL)
    record = record_of(workload)  # a Pod that was stopped before it ran has no time of its own
    return cluster_time > (ending.at or (record and record.at) or workload.created_at) + ttl


def in_order_of_going(kept: Sequence[Workload], id_label: str | None) -> list[Workload]:
    """Never a success under the asking run's own id, which it would then run again."""

    def may_go(each: Workload) -> bool:
        is_needed = id_label and each.labels.get(ID_LABEL) == id_label and _has_succeeded(each)
        return _is_done_with(each) and ttl_of(each) is not None and not (is_needed or each.deleting)

    return sorted(filter(may_go, kept), key=lambda each: each.created_at)


def _has_succeeded(workload: Workload) -> bool:
    return (ending := by_conditions(workload)) is not None and ending.status == "succeeded"


def _is_done_with(workload: Workload) -> bool:
    return bool(record_of(workload)) and UNREAD_ANNOTATION not in workload.annotations
