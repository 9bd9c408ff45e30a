"""Pods, PyTorchJobs, JobSets and TrainJobs get the same three promises."""

import json

import pytest

from tests.e2e.operators import custom, owned_by
from tests.support import until

IDLES = {"script": "echo idle; sleep 600"}
INVALID = {"script": "true", "container": {"image": " busybox"}}
HOLD = "example.test/hold"


def bare_pod(ns, script, **metadata):
    spec = ns.manifest(script)["spec"]["template"]["spec"]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "solo", **metadata}, "spec": spec}


@pytest.fixture
def as_file(tmp_path):
    def write(manifest):
        (tmp_path / "manifest.json").write_text(json.dumps(manifest))
        return tmp_path / "manifest.json"

    return write


@pytest.fixture
def released(ns):
    """Lifts the test's finalizer at the end, so that the namespace can go."""
    yield
    for pod in ns.pods():
        ns.patch("Pod", pod["metadata"]["name"], {"metadata": {"finalizers": None}})


@pytest.mark.parametrize("code", [0, 1])
def test_a_bare_pod_is_run_to_its_own_verdict(ns, jobtrail, as_file, code):
    assert jobtrail("run", "-f", as_file(bare_pod(ns, f"echo one; sleep 1; exit {code}"))).exits(
        code
    ).lines == ["one"]
    until(lambda: len(ns.pods()) == code)


@pytest.mark.usefixtures("released")
def test_a_deleted_pod_that_a_finalizer_holds_is_gone_also_to_a_later_wait(ns, jobtrail):
    ns.create(bare_pod(ns, "echo one; sleep 600", finalizers=[HOLD]))
    wait = jobtrail("wait", "pod/solo").shows("one")
    ns.delete("Pod", "solo")
    wait.exits(5, timeout=20)
    jobtrail("wait", "solo", "--kind", "pods").exits(5, timeout=30)


@pytest.mark.usefixtures("released")
def test_what_a_finalizer_keeps_is_named_and_left(ns, jobtrail, as_file):
    manifest = ns.manifest("echo one; sleep 1", spec={"template": {"metadata": {"finalizers": [HOLD]}}})
    run = jobtrail("run", "-f", as_file(manifest)).exits(0, timeout=40)
    [pod] = ns.pods()
    assert f"{pod['metadata']['name']} is left behind, held by the finalizer {HOLD}" in run.stderr
    assert pod["metadata"]["finalizers"] == [HOLD]


def test_a_pytorchjob_follows_a_replica_that_is_recreated_under_the_same_name(ns, operator, jobtrail):
    job = ns.create(custom("PyTorchJob", {"pytorchReplicaSpecs": {"Master": {}, "Worker": {}}}))
    operator.pytorch_replica(job, "worker", 0, **IDLES)
    operator.pytorch_replica(job, "master", 0, script="echo first; sleep 600")
    wait = jobtrail("wait", "pytorchjob/train", "-o", "json").shows("first").shows("idle")
    ns.delete("Pod", "train-master-0")
    until(lambda: not ns.get("Pod", "train-master-0"))
    operator.pytorch_replica(job, "master", 0, script="echo second; sleep 1; exit 2")
    until(lambda: ns.get("Pod", "train-master-0")["status"]["phase"] == "Failed")
    operator.set_conditions(job, Failed=(True, "PyTorchJobFailed", "1 Master replica(s) failed."))

    printed = [record["text"] for record in map(json.loads, wait.exits(1).lines) if record["type"] == "line"]
    assert sorted(printed) == ["first", "idle", "second"]
    assert (wait.outcome["container_exit_code"], wait.outcome["last_lines"], wait.outcome["gaps"]) == (
        2,
        ["second"],
        [],
    )


def test_a_refused_pytorch_replica_is_stuck(ns, operator, jobtrail):
    job = ns.create(custom("PyTorchJob", {"pytorchReplicaSpecs": {"Master": {}}}))
    operator.report_refusal(
        job,
        "FailedCreatePod",
        "Error creating: {}",
        lambda: operator.pytorch_replica(job, "master", 0, **INVALID),
    )
    assert "whitespace" in jobtrail("wait", "pytorchjob/train").exits(3).stderr


def test_a_jobsets_failed_and_recreated_child_is_no_verdict(ns, operator, jobtrail):
    jobset = ns.create(custom("JobSet", {"replicatedJobs": [{"name": "workers", "replicas": 1}]}))
    operator.replicated_job(jobset, "workers", 0, script="echo first; sleep 1; exit 1")
    wait = jobtrail("wait", "jobset/train").shows("exited with code 1")
    ns.finished("train-workers-0")
    ns.delete("Job", "train-workers-0")
    operator.replicated_job(jobset, "workers", 0, script="echo second; sleep 1")
    ns.finished("train-workers-0")
    operator.set_conditions(jobset, Completed=(True, "AllJobsCompleted", "jobset completed successfully"))
    assert wait.exits(0).lines == ["[workers-0-0] first", "[workers-0-0] second"]


def test_a_trainjobs_pods_are_three_owners_away(ns, operator, jobtrail):
    job = ns.create(custom("TrainJob", {}))
    jobset = ns.create(custom("JobSet", {"replicatedJobs": [{"name": "node"}]}, **owned_by(job)))
    operator.replicated_job(jobset, "node", 0, script="echo trained; sleep 1")
    wait = jobtrail("wait", "trainjob/train").prints("[node-0-0] trained")
    ns.finished("train-node-0")
    operator.set_conditions(job, Complete=(True, "AllJobsCompleted", "jobset completed successfully"))
    assert wait.exits(0).lines == ["[node-0-0] trained"]
    assert "trainjob/train succeeded after " in wait.stderr


def test_a_refusal_on_a_trainjobs_jobset_is_found(ns, operator, jobtrail):
    job = ns.create(custom("TrainJob", {}))
    jobset = ns.create(custom("JobSet", {"replicatedJobs": [{"name": "node"}]}, **owned_by(job)))
    invalid = {"script": "true", "pod": {"restartPolicy": "Always"}}
    wording = 'job "train-node-0" creation failed with error: {}'
    operator.report_refusal(
        jobset, "JobCreationFailed", wording, lambda: operator.replicated_job(jobset, "node", 0, **invalid)
    )
    assert "restartPolicy" in jobtrail("wait", "trainjob/train").exits(3).stderr


def test_a_kind_that_is_not_installed_is_a_clear_error(proxy, jobtrail):
    proxy.reply("/apis/kubeflow.org", 404, "404 page not found")  # other tests install it
    assert "MPIJob is not installed" in jobtrail("wait", "mpijob/train", via=proxy).exits(2).stderr
