"""Decides until when a kept workload stays, and what must change on it for that.

Its annotation says for how long it is to stay after its end. Kubernetes sees to that by the TTL in a Job's
spec, which is longer while the Job is still needed. Other kinds are removed by `submit/leftovers`.
"""

from typing import NamedTuple

from jobtrail.model.kinds import JOB
from jobtrail.model.record import is_of_an_earlier_release, record_of, ttl_of
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import EXPIRES_LABEL, RESUMED_BY_ANNOTATION, SAFE_TTL, TTL_ANNOTATION
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit.stopping import Json, at_path, merged


class Expiry(NamedTuple):
    until: float | None  # None is for good
    changes: Json


def expiry_of(
    workload: Workload, keep_for: int | None, cluster_time: float, *, has_unread: bool, is_awaited: bool
) -> Expiry:
    """`is_awaited` is for a success that a retry of the rest of its run would otherwise run again."""
    ending, noted = by_conditions(workload), ttl_of(workload)
    ended_at = (ending and ending.at) or cluster_time
    ended_ago = int(cluster_time - ended_at)
    lacks_expiry = noted is None and workload.ttl is None and is_of_an_earlier_release(workload)
    if (ttl := keep_for if lacks_expiry else noted) is None:
        return Expiry(None if workload.ttl is None else ended_at + workload.ttl, {})
    # A request that only finds a recorded outcome does not renew it, or an id might never be free again.
    if keep_for and ttl >= keep_for and (is_awaited or not record_of(workload)):
        ttl = _renewed(ttl, keep_for, ended_ago)
    changes = {} if ttl == noted else at_path(("metadata", "annotations", TTL_ANNOTATION), str(ttl))
    if has_unread or is_awaited:
        ttl = max(ttl, SAFE_TTL)
    if is_awaited:
        ttl = _renewed(max(ttl, workload.ttl or 0), SAFE_TTL, ended_ago)
    if workload.kind.edits_rerun:
        ttl = ttl if workload.ttl is None else workload.ttl
    elif workload.kind.ttl and ttl != workload.ttl and RESUMED_BY_ANNOTATION not in workload.annotations:
        changes = merged(changes, at_path(workload.kind.ttl, ttl))
    # A Job that has no ending may never finish, as when its queue admits it no more.
    label = str(int(ended_at + ttl))
    if (workload.kind is not JOB or not ending) and workload.labels.get(EXPIRES_LABEL) != label:
        changes = merged(changes, at_path(("metadata", "labels", EXPIRES_LABEL), label))
    return Expiry(ended_at + ttl, changes)


def _renewed(ttl: int, period: int, ended_ago: int) -> int:
    """A TTL counts from the end. Once it has under half the period left, it gets a whole one from now."""
    return ended_ago + period if ttl - ended_ago < period / 2 else ttl
