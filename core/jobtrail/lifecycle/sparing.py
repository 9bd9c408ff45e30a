"""Keeps the logs of a Job's running pods, which the Job would delete as it is stopped.

The pods are taken from the Job's control, and stopped by deadlines of their own. They still go when it does.

The Job must then be stopped at the right moment. Until its controller has heard that the pods are no longer
its own, it would still delete them. A second after it has heard, it would replace them.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from jobtrail.aio import first
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.lifecycle.gate import Gate
from jobtrail.model.kinds import JOB, PODS
from jobtrail.model.snapshot import Pod, Query, Workload
from jobtrail.pods.ownership import pod_query
from jobtrail.submit import stopping
from jobtrail.submit.obstacles import TRACKING_FINALIZER

_HEARD_WITHIN, _LOOK_EVERY = 0.6, 0.05  # seconds


async def spare_running_pods(api: Api, gate: Gate, job: Workload) -> list[str]:
    """Returns the names of those that were spared."""
    if job.kind is not JOB or not job.selector:
        return []
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": job.name, "uid": job.uid}
    changes = {
        "metadata": {"labels": {job.selector[0]: None}, "ownerReferences": [owner]},
        "spec": stopping.DEADLINE,
    }

    async def spare(pod: Pod) -> bool:
        with suppress(ApiError):  # the Role may not allow it
            return await gate.patch_pod(pod, changes)
        return False

    # One whose container waits to be restarted has a log too.
    pods = await _pods(api, job, pod_query(job))
    running = [pod for pod in pods if pod.live and any(each.runs for each in pod.containers)]
    answers = await asyncio.gather(*map(spare, running))
    if spared := [pod.name for pod, is_spared in zip(running, answers, strict=True) if is_spared]:
        with suppress(TimeoutError):
            await first(_until_heard(api, job, spared), timeout=_HEARD_WITHIN)
    return spared


async def give_back(api: Api, gate: Gate, job: Workload, spared: Collection[str]) -> None:
    """One try, for a Job that has finished before its stop. Its pods are then sought by its label again."""
    if spared and job.selector:
        listed, _ = await api.list(Query(PODS, "job-name", job.name))
        pods = [pod for pod in listed if isinstance(pod, Pod) and pod.name in spared and not pod.deleting]
        changes = {"metadata": {"labels": dict([job.selector])}}
        await asyncio.gather(*(gate.patch_pod(pod, changes) for pod in pods))


async def _until_heard(api: Api, job: Workload, spared: list[str]) -> None:
    """The controller lifts its finalizer from a pod as soon as it knows that the pod has left."""
    while True:
        pods = await _pods(api, job, Query(PODS, "job-name", job.name))
        if not any(pod.name in spared and TRACKING_FINALIZER in pod.finalizers for pod in pods):
            return
        await asyncio.sleep(_LOOK_EVERY)


async def pods_of(api: Api, workload: Workload, query: Query, *, cached: bool = False) -> list[Pod]:
    """One try."""
    listed, _ = await api.list(query, cached=cached)
    return [pod for pod in listed if isinstance(pod, Pod) and workload.uid in (pod.uid, *pod.owners)]


async def _pods(api: Api, job: Workload, query: Query) -> list[Pod]:
    with suppress(ApiError):
        return await pods_of(api, job, query)
    return []
