"""Checkpoints that a release saves on the real cluster, and what it shows when it resumes them."""

import json

import jobtrail
from tests.e2e.command import advance, name_of, stepped
from tests.release.recording.state import state_of
from tests.release.waits import follow_until, prints, resume
from tests.support import until


def _saved(checkpoint):
    return {"text": checkpoint.dumps(), "name": checkpoint.name}


def _with_its_end(cluster, ns, checkpoint):
    ns.finished(checkpoint.name)
    saved = _saved(checkpoint) | {"state": state_of(cluster, ns)}
    return saved | {"resumed": resume(saved["name"], saved["text"], ns.kubeconfig)}


def _mid_log(cluster, ns):
    job = ns.manifest(**stepped("seq 1 20; step 1; seq 21 40", spec={"ttlSecondsAfterFinished": 5}))
    checkpoint, _ = follow_until(jobtrail.Submission(job, "a", "1"), ns.kubeconfig, prints("20"))
    advance(ns, ns.running_pod(), 1)
    return _with_its_end(cluster, ns, checkpoint)


def _restart_in_place(cluster, ns):
    script = "echo >> /count/n; n=$(wc -l < /count/n); echo run $n; step $n; echo end $n; [ $n = 2 ]"
    mount = {"volumeMounts": [{"name": "count", "mountPath": "/count"}]}
    pod = {"restartPolicy": "OnFailure", "volumes": [{"name": "count", "emptyDir": {}}]}
    ns.job(**stepped(script, mount, pod, spec={"backoffLimit": 6}))
    checkpoint, _ = follow_until("work", ns.kubeconfig, prints("run 1"))
    advance(ns, ns.pods()[0], 1)
    follow_until("work", ns.kubeconfig, prints("run 2"), checkpoint)
    advance(ns, ns.pods()[0], 2)
    return _with_its_end(cluster, ns, checkpoint)


def _evicted_with_a_gap(cluster, ns):
    """The pod is evicted while nobody reads its log, and a finalizer keeps it there to be seen."""
    ns.job(**stepped("echo one; step 1; echo two", spec={"backoffLimit": 1}))
    checkpoint, _ = follow_until("work", ns.kubeconfig, prints("one"))
    evicted = name_of(ns.running_pod())
    ns.patch("Pod", evicted, {"metadata": {"finalizers": ["test/hold"]}})
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": evicted}}
    cluster.request("POST", f"/api/v1/namespaces/{ns.name}/pods/{evicted}/eviction", eviction)
    replacement = ns.running_pod(other_than=evicted)
    follow_until("work", ns.kubeconfig, lambda _: '"EvictionByEvictionAPI"' in checkpoint.dumps(), checkpoint)
    ns.patch("Pod", evicted, {"metadata": {"finalizers": None}})
    until(lambda: not ns.get("Pod", evicted))
    if not json.loads(checkpoint.dumps())["gaps"]:
        follow_until("work", ns.kubeconfig, lambda _: json.loads(checkpoint.dumps())["gaps"], checkpoint)
    advance(ns, replacement, 1)
    return _with_its_end(cluster, ns, checkpoint)


def _grace_clock(cluster, ns):
    ns.job("true", container={"image": "absent", "imagePullPolicy": "Never"})
    checkpoint, _ = follow_until(
        "work", ns.kubeconfig, lambda update: getattr(update, "id", "") == "image-never-pulled"
    )
    jobtrail.wait("work", kubeconfig=ns.kubeconfig, checkpoint=checkpoint, timeout=_elapsed(checkpoint) + 8)
    spent = max(clock["spent"] for clock in json.loads(checkpoint.dumps())["clocks"].values())
    assert spent > 3
    return _saved(checkpoint) | {
        "spent": spent,
        "elapsed": _elapsed(checkpoint),
        "state": state_of(cluster, ns),
    }


def _elapsed(checkpoint):
    return round(json.loads(checkpoint.dumps())["elapsed"])


def _unsaid_notices(cluster, ns):
    """The reader takes one update and stalls, while the wait goes on and has more to say."""
    job = ns.manifest("echo one; exit 3", spec={"ttlSecondsAfterFinished": 5})
    checkpoint = jobtrail.Checkpoint()
    with jobtrail.updates(
        jobtrail.Submission(job), kubeconfig=ns.kubeconfig, checkpoint=checkpoint
    ) as stream:
        next(stream)
        until(lambda: len(json.loads(checkpoint.dumps())["unsaid"]) >= 2, what="two unsaid notices")
    return _with_its_end(cluster, ns, checkpoint)


def _verdict(cluster, ns):
    ns.job("echo one; echo 'no such table' > /dev/termination-log; exit 7")
    checkpoint = jobtrail.Checkpoint()
    jobtrail.wait("work", kubeconfig=ns.kubeconfig, checkpoint=checkpoint, tidy=False)
    assert json.loads(checkpoint.dumps())["verdict"]
    return _with_its_end(cluster, ns, checkpoint)


CASES = {
    "checkpoints/evicted-with-a-gap": _evicted_with_a_gap,
    "checkpoints/restart-in-place": _restart_in_place,
    "checkpoints/mid-log": _mid_log,
    "checkpoints/unsaid-notices": _unsaid_notices,
    "checkpoints/verdict": _verdict,
    "unfinished-checkpoints/grace-clock": _grace_clock,
    "unfinished-checkpoints/new": lambda cluster, ns: _saved(jobtrail.Checkpoint()),
}
