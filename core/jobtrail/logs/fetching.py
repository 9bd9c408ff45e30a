"""Asks the cluster for the end of one container run's log."""

from dataclasses import replace
from functools import partial

from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.logs.availability import served_run
from jobtrail.logs.last_lines import PIECES_TO_FETCH, LastLines
from jobtrail.model.snapshot import Pod
from jobtrail.model.state import RunRecord
from jobtrail.model.timestamps import STAMP

_FETCH_WITHIN = 10  # seconds


async def fetch_last_lines(
    api: Api, pod: Pod | None, record: RunRecord, known: LastLines, *, patiently: bool
) -> LastLines:
    """`known` stands if the cluster has nothing better."""
    if not (pod and not pod.gone and (run := served_run(pod, record))):
        return known
    ask = partial(api.log_tail, pod.name, record.container, previous=run.previous, lines=PIECES_TO_FETCH)
    try:
        body = await persist(ask, _FETCH_WITHIN if patiently else 0)
    except ApiError as error:
        return replace(known, unavailable=not error.not_found)
    if not STAMP.match(body):  # empty since a rotation, or the kubelet's complaint
        return replace(known, unavailable=bool(body))
    return LastLines.from_response(body)
