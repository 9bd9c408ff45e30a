"""A real heal, held before each of its writes: the cluster and the checkpoint that a kill would leave."""

import asyncio
import json
import re
from functools import partial

import jobtrail
from tests.cluster import Proxy
from tests.e2e.objects import FROM_SETTINGS, config_map, hungry
from tests.release.recording.state import state_of
from tests.release.waits import lines_of
from tests.support import until

_OPTIONS = {"heal": "memory", "idempotent": True}
# What the cluster holds before each write. The first of all submits the run, and is not among them.
_MOMENTS = ("failed", "draft", "placeholder", "successor")
_WRITE = re.compile(r"(POST|DELETE) \S*/(jobs|pods)\b(?!.*dryRun)")


class _HoldingProxy(Proxy):
    def __init__(self, cluster, namespace, before_a_write):
        super().__init__(cluster, namespace)
        self._before_a_write = before_a_write

    async def _answer(self, request, client):
        if _WRITE.match(request.line):
            await asyncio.to_thread(self._before_a_write)
        await super()._answer(request, client)


def _heal(cluster, ns, *, shape):
    arguments = hungry(40)
    arguments["container"] |= FROM_SETTINGS
    objects = [config_map(annotations={"jobtrail/lifetime": "run"}), shape(ns.manifest(**arguments))]
    request = {"job": objects, "run_id": "a"}
    checkpoint, seen, moments, names = jobtrail.Checkpoint(), [], {}, iter((None, *_MOMENTS))

    def keep_the_moment():
        if name := next(names, None):
            moment = {"checkpoint": checkpoint.dumps(), "shown": lines_of(seen)}
            if name == "successor":  # nothing moves on the tests' server, so it needs the end
                until(lambda: any(pod["status"]["phase"] == "Succeeded" for pod in ns.pods()))
                if objects[-1]["kind"] == "Job":
                    ns.finished(checkpoint.name)
            moments[name] = moment | {"state": state_of(cluster, ns)}

    with _HoldingProxy(cluster, ns.name, keep_the_moment) as proxy:
        settings = {"kubeconfig": proxy.kubeconfig, "checkpoint": checkpoint, **_OPTIONS}
        outcome = jobtrail.wait(jobtrail.Submission(**request), on_update=seen.append, **settings).check()
    assert tuple(moments) == _MOMENTS
    return {
        "request": request,
        "options": _OPTIONS,
        "moments": moments,
        "lines": lines_of(seen),
        "uid": outcome.uid,
    }


def _overtaken(cluster, ns):
    """A stuck Job is about to be deleted for a move, when its cause passes and it succeeds."""
    volume = {"volumes": [{"name": "settings", "configMap": {"name": "settings"}}]}
    job = ns.manifest(
        "echo one", container={"volumeMounts": [{"name": "settings", "mountPath": "/s"}]}, pod=volume
    )
    rule = {"id": "late", "match": {"source": "pod-event", "reason": "FailedMount"}, "summary": "it is late"}
    options = {"heal": "node", "rules": json.dumps([rule | {"action": "fail", "grace": 1, "heal": "node"}])}
    recorded, checkpoint = {"request": {"job": job, "run_id": "a"}, "options": options}, jobtrail.Checkpoint()

    def mend_it():
        if "state" not in recorded and len(ns.list("Job")) == 2:
            recorded["checkpoint"] = checkpoint.dumps()
            ns.create(config_map())
            recorded["uid"] = ns.finished()["metadata"]["uid"]
            recorded["state"] = state_of(cluster, ns)

    with _HoldingProxy(cluster, ns.name, mend_it) as proxy:
        submission = jobtrail.Submission(**recorded["request"])
        jobtrail.wait(submission, kubeconfig=proxy.kubeconfig, checkpoint=checkpoint, timeout=120, **options)
    assert "state" in recorded
    return recorded


def _generated(job):
    return job | {"metadata": {"generateName": "nightly-"}}


def _as_pod(job):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": job["metadata"]} | job["spec"]["template"]


CASES = {
    "heals/job": partial(_heal, shape=dict),
    "heals/generated-name": partial(_heal, shape=_generated),
    "heals/pod": partial(_heal, shape=_as_pod),
    "overtaken-heal": _overtaken,
}
