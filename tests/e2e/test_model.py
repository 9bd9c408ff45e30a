"""The simulated cluster must behave as the real one does, wherever a promise rests on it.

Each test runs against both. A container is given twice: as a shell script, and as the simulation's Program.
"""

import json
import random
import time
from urllib.parse import urlencode

import pytest

from jobtrail.submit.obstacles import is_name_taken, is_quota_full
from tests.cluster.api import MERGE_PATCH, ApiError
from tests.simulation.cluster import Cluster
from tests.simulation.cluster.agenda import virtual_time
from tests.simulation.cluster.kubelet import Program
from tests.simulation.cluster.store import UID_LABEL
from tests.support import until

PRINTS = "echo one; sleep 1; echo two; sleep 1", Program(("one", "two"))
FAILS = "exit 3", Program(exit_code=3)
STOPS_SLOWLY = (
    "trap 'sleep 4; exit 0' TERM; echo up; sleep 600 & wait",
    Program(("up",), 600, stops_after=4, stop_code=0),
)
LONG_MESSAGE = "printf '%05000d' 1 >/dev/termination-log", Program(message=f"{1:05000}")


class _Side:
    announces_end = True  # with a condition that comes before the final one
    forgets_deletion_time = True  # once the kubelet has stopped the pod. Not tried before 1.34.

    def job(self, work, spec=None):
        script, self.program = work
        container = {"name": "main", "image": "busybox", "imagePullPolicy": "IfNotPresent"}
        pod = {"restartPolicy": "Never", "containers": [container | {"command": ["sh", "-c", script]}]}
        spec = {"backoffLimit": 0, "template": {"spec": pod}, **(spec or {})}
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "work"}, "spec": spec}

    def create(self, *job, **params):
        return self.request("POST", "jobs", self.job(*job), **params)

    def pod(self, work, **spec):
        spec = self.job(work)["spec"]["template"]["spec"] | spec
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "work"}, "spec": spec}

    def status(self, path="jobs/work"):
        return self.request("GET", path)[1]["status"]

    def change(self, path="jobs/work", **spec):
        assert self.request("PATCH", path, {"spec": spec})[0] == 200

    def pods(self):
        return self.request("GET", "pods", labelSelector="job-name=work")[1]["items"]

    def ended(self):
        """The Job's true conditions, once it has ended."""

        def conditions():
            found = [each["type"] for each in self.status().get("conditions", ()) if each["status"] == "True"]
            return found if {"Complete", "Failed"} & set(found) else None

        return self.until(conditions)

    def log(self, **params):
        path = f"pods/{self.pods()[0]['metadata']['name']}/log"
        text = self.request("GET", path, container="main", timestamps="true", **params)[1].get("text", "")
        return [line.partition(" ")[2] for line in text.splitlines()]

    def delete(self, **preconditions):
        return self.request(
            "DELETE", "jobs/work", {"propagationPolicy": "Background", "preconditions": preconditions}
        )[0]


class Real(_Side):
    until, sleep = staticmethod(until), staticmethod(time.sleep)

    def __init__(self, cluster, ns):
        self._api, self._ns = cluster.api, ns
        self.announces_end = cluster.version >= (1, 31)
        self.forgets_deletion_time = cluster.version >= (1, 34)

    def request(self, method, path, body=None, **params):
        root = "/apis/batch/v1" if path.startswith("jobs") else "/api/v1"
        url = f"{root}/namespaces/{self._ns.name}/{path}?{urlencode(params)}"
        try:
            answer = self._api.request(
                method, url, body, MERGE_PATCH if method == "PATCH" else "application/json"
            )
        except ApiError as error:
            return error.status, json.loads(error.body)
        return 201 if method == "POST" else 200, answer

    def allow_one_job(self):
        self._ns.create(
            {
                "kind": "ResourceQuota",
                "metadata": {"name": "one"},
                "spec": {"hard": {"count/jobs.batch": "1"}},
            }
        )
        until(lambda: self.create(PRINTS, dryRun="All")[1].get("message", "").count("exceeded quota"))

    def allow_mib(self, most):
        limits = [{"type": "Container", "max": {"memory": f"{most}Mi"}}]
        self._ns.create({"kind": "LimitRange", "metadata": {"name": "most"}, "spec": {"limits": limits}})


class Simulated(_Side):
    def __init__(self):
        self._cluster = Cluster(lambda *_: self.program, random.Random(0))

    def request(self, method, path, body=None, **params):
        status, answer = self._cluster.server.handle(method, f"/namespaces/default/{path}", params, body)
        is_log = path.endswith("log") and status == 200
        return status, {"text": answer.data.decode()} if is_log else json.loads(answer.data)

    def until(self, predicate):
        agenda = self._cluster.agenda
        while not (value := predicate()):
            assert agenda.now < 60
            agenda.run_until(agenda.now + 0.1)
        return value

    def allow_one_job(self):
        self._cluster.admission.quota = 1

    def allow_mib(self, most):
        self._cluster.admission.most_mib = most

    def sleep(self, seconds):
        self._cluster.agenda.run_until(self._cluster.agenda.now + seconds)


@pytest.fixture(params=["real", "simulated"])
def side(request):
    if request.param == "simulated":
        return Simulated()
    return Real(request.getfixturevalue("cluster"), request.getfixturevalue("ns"))


def test_a_job_that_succeeds_has_its_conditions_events_and_log(side):
    uid = side.create(PRINTS)[1]["metadata"]["uid"]
    assert side.ended() == (["SuccessCriteriaMet", "Complete"] if side.announces_end else ["Complete"])
    assert (side.log(), side.log(tailLines="1")) == (["one", "two"], ["two"])

    def reasons():
        events = side.request("GET", "events", fieldSelector=f"involvedObject.uid={uid}")[1]["items"]
        return {event["reason"] for event in events}

    side.until(lambda: reasons() == {"SuccessfulCreate", "Completed"})


def test_a_job_that_fails_keeps_its_pod(side):
    side.create(FAILS)
    assert side.ended() == (["FailureTarget", "Failed"] if side.announces_end else ["Failed"])
    [status] = side.pods()[0]["status"]["containerStatuses"]
    assert status["state"]["terminated"]["exitCode"] == 3


def test_a_dry_run_checks_the_spec_then_the_quota_then_the_name_and_stores_nothing(side):
    assert side.create(PRINTS, dryRun="All")[0] == 201
    assert side.request("GET", "jobs/work")[0] == 404
    side.create(PRINTS)
    status, refusal = side.create(PRINTS, dryRun="All")
    assert (status, is_name_taken(refusal["message"])) == (409, True)
    side.allow_one_job()
    status, refusal = side.create(PRINTS, dryRun="All")
    assert (status, is_quota_full(refusal["message"])) == (403, True)
    assert side.create(PRINTS, {"backoffLimit": -1}, dryRun="All")[0] == 422


def test_a_write_with_a_stale_precondition_changes_nothing(side):
    created = side.create(PRINTS)[1]["metadata"]
    side.ended()
    stale = {"resourceVersion": created["resourceVersion"]}
    assert (side.delete(uid="another"), side.delete(**stale)) == (409, 409)
    assert side.request("PATCH", "jobs/work", {"metadata": stale | {"annotations": {"a": "b"}}})[0] == 409
    assert side.delete(uid=created["uid"]) == 200


def test_a_deleted_job_frees_its_name_while_its_pod_still_runs(side):
    side.create(STOPS_SLOWLY)
    side.until(lambda: side.pods() and side.log())
    side.delete()
    assert side.create(STOPS_SLOWLY, dryRun="All")[0] == 201
    [pod] = side.until(lambda: [pod for pod in side.pods() if "deletionTimestamp" in pod["metadata"]])
    assert pod["status"]["phase"] == "Running"
    side.until(lambda: not side.pods())


def test_a_ttl_that_is_shortened_after_the_end_removes_the_job_and_its_pod(side):
    side.create(FAILS, {"ttlSecondsAfterFinished": 3600})
    side.ended()
    side.request("PATCH", "jobs/work", {"spec": {"ttlSecondsAfterFinished": 0}})
    side.until(lambda: side.request("GET", "jobs/work")[0] == 404 and not side.pods())


def test_the_kubelet_keeps_the_end_of_a_long_termination_message(side):
    side.create(LONG_MESSAGE)
    side.ended()
    [status] = side.pods()[0]["status"]["containerStatuses"]
    assert status["state"]["terminated"]["message"] == f"{1:04096}"


STOP = {"activeDeadlineSeconds": 1, "parallelism": 0, "suspend": False}


def reason(side):
    side.ended()
    return side.status()["conditions"][-1]["reason"]


def test_a_running_job_that_is_stopped_fails_and_loses_its_pod(side):
    side.create(STOPS_SLOWLY)
    side.until(lambda: side.pods() and side.log())
    side.change(**STOP)
    assert reason(side) == "DeadlineExceeded"
    side.until(lambda: not side.pods())


def test_a_deadline_does_not_run_while_a_job_is_suspended_and_a_stop_then_makes_no_pod(side):
    uid = side.create(PRINTS, {"suspend": True, "activeDeadlineSeconds": 1})[1]["metadata"]["uid"]
    side.until(lambda: side.status().get("conditions"))
    side.sleep(3)
    status = side.status()
    assert ([each["type"] for each in status["conditions"]], "startTime" in status) == (["Suspended"], False)
    side.change(**STOP)
    assert reason(side) == "DeadlineExceeded"
    events = side.request("GET", "events", fieldSelector=f"involvedObject.uid={uid}")[1]["items"]
    assert "SuccessfulCreate" not in {event["reason"] for event in events}


def test_a_job_that_is_resumed_starts_anew(side):
    side.create(STOPS_SLOWLY)
    first = side.until(lambda: side.status().get("startTime"))
    side.change(suspend=True)
    side.until(lambda: side.status().get("conditions"))
    side.sleep(1.5)
    side.change(suspend=False)
    side.until(lambda: side.status()["conditions"][0]["status"] == "False")
    assert side.status()["startTime"] > first


def test_a_parallelism_of_nought_removes_the_pods_and_counts_no_failure(side):
    side.create(STOPS_SLOWLY)
    side.until(side.pods)
    side.change(parallelism=0)
    side.until(lambda: not side.pods())
    assert (side.status().get("failed", 0), side.status().get("conditions")) == (0, None)


def test_a_pod_that_passes_its_deadline_fails_and_stays_though_it_exits_0(side):
    side.until(lambda: side.request("POST", "pods", side.pod(STOPS_SLOWLY))[0] == 201)
    side.until(lambda: "up" in side.request("GET", "pods/work/log", container="main")[1].get("text", ""))
    side.change("pods/work", activeDeadlineSeconds=1)

    def container():
        return side.status("pods/work")["containerStatuses"][0]["state"]

    # A busy kubelet can report the pod's last phase and its container's exit in separate writes.
    ended = side.until(lambda: container().get("terminated"))
    status = side.until(lambda: (status := side.status("pods/work"))["phase"] != "Running" and status)
    assert (status["phase"], status["reason"], ended["exitCode"]) == ("Failed", "DeadlineExceeded", 0)


def test_a_job_that_awaits_a_deleted_pods_end_counts_its_exit_0_and_the_time_of_deletion_is_lost(side):
    side.create(STOPS_SLOWLY, {"podReplacementPolicy": "Failed"})
    side.until(lambda: side.pods() and side.log())
    path = f"pods/{side.pods()[0]['metadata']['name']}"
    finalizers = [*side.pods()[0]["metadata"]["finalizers"], "example.com/held"]
    side.request("PATCH", path, {"metadata": {"finalizers": finalizers}})
    asked = side.request("DELETE", path, {})[1]["metadata"]
    try:
        assert side.ended()[-1] == "Complete"
        last = side.until(
            lambda: not (now := side.pods()[0]["metadata"])["deletionGracePeriodSeconds"] and now
        )
    finally:
        side.request("PATCH", path, {"metadata": {"finalizers": []}})
    asked_at = virtual_time(asked["deletionTimestamp"]) - asked["deletionGracePeriodSeconds"]
    moved_by = virtual_time(last["deletionTimestamp"]) - asked_at
    assert moved_by >= (4 if side.forgets_deletion_time else 0)


def test_label_selectors_have_sets_existence_and_numbers(side):
    for name, labels in {"a": {"k": "x", "n": "9"}, "b": {"k": "y", "n": "10"}, "c": {"k": "z"}}.items():
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "labels": labels}}
        side.request("POST", "secrets", secret)
    expected = {"k in (x,z)": "ac", "n": "ab", "k,!n": "c", "n<10": "a", "k in (x,y),n>9": "b", "k!=x,n": "b"}
    for selector, names in expected.items():
        found = side.request("GET", "secrets", labelSelector=selector)[1]["items"]
        assert "".join(each["metadata"]["name"] for each in found) == names, selector


def test_a_limit_range_refuses_a_pod_even_in_a_dry_run_and_not_its_job(side):
    side.allow_mib(100)
    pod, job = side.pod(PRINTS), side.job(PRINTS)
    for spec in (pod["spec"], job["spec"]["template"]["spec"]):
        spec["containers"][0]["resources"] = {"limits": {"memory": "128Mi"}}
    said = "is forbidden: maximum memory usage per Container is 100Mi, but limit is 128Mi"
    side.until(lambda: side.request("POST", "pods", pod, dryRun="All")[1].get("message", "").endswith(said))
    assert side.request("POST", "jobs", job)[0] == 201
    side.until(
        lambda: any(each["message"].endswith(said) for each in side.request("GET", "events")[1]["items"])
    )


def test_a_node_that_is_only_disliked_is_used_when_there_is_no_other(side):
    nodes = [f"node-{number}" for number in range(1, 10)]
    elsewhere = {"key": "kubernetes.io/hostname", "operator": "NotIn", "values": nodes}
    preferred = [{"weight": 100, "preference": {"matchExpressions": [elsewhere]}}]
    job = side.job(FAILS)
    job["spec"]["template"]["spec"]["affinity"] = {
        "nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}
    }
    side.request("POST", "jobs", job)
    assert side.until(lambda: side.pods() and side.pods()[0]["spec"].get("nodeName")) in nodes


def test_a_patch_for_another_uid_is_refused(side):
    side.create(PRINTS, {"suspend": True})
    status, refusal = side.request("PATCH", "jobs/work", {"metadata": {"uid": "another"}, "spec": STOP})
    assert (status, "field is immutable" in refusal["message"]) == (422, True), refusal
    stale = {"uid": "another", "resourceVersion": "1"}
    assert side.request("PATCH", "jobs/work", {"metadata": stale, "spec": STOP})[0] == 409


def test_a_pod_that_is_taken_from_its_jobs_control_outlasts_the_stop_and_goes_with_the_job(side):
    uid = side.create(STOPS_SLOWLY)[1]["metadata"]["uid"]
    side.until(lambda: side.pods() and side.log())
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "work", "uid": uid}
    metadata = {"labels": {UID_LABEL: None}, "ownerReferences": [owner]}
    path = f"pods/{side.pods()[0]['metadata']['name']}"
    side.request("PATCH", path, {"metadata": metadata, "spec": {"activeDeadlineSeconds": 1}})
    side.change(**STOP)
    side.ended()
    side.until(lambda: side.status(path)["phase"] == "Failed")
    side.delete()
    side.until(lambda: not side.pods())


def test_a_job_that_is_deleted_in_the_foreground_keeps_its_name_until_its_pods_have_gone(side):
    side.create(STOPS_SLOWLY)
    side.until(lambda: side.pods() and side.log())
    assert side.request("DELETE", "jobs/work", {"propagationPolicy": "Foreground"})[0] == 200
    assert is_name_taken(side.create(PRINTS, dryRun="All")[1]["message"])
    side.until(lambda: side.request("GET", "jobs/work")[0] == 404)
    assert not side.pods()
