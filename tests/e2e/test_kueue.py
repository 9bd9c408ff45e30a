"""A queued workload says why it waits, in Kueue's words."""

import subprocess
from contextlib import suppress

import pytest

from tests.e2e.command import advance, name_of, role, stepped
from tests.support import until

FLAVORS = "couldn't assign flavors to pod set main: "
FULL = FLAVORS + "insufficient unused quota for cpu in flavor default, 2 more needed"
TOO_LARGE = (
    FLAVORS + "insufficient quota for cpu in flavor default, previously considered podsets requests (0)"
    " + current podset request (64) > maximum capacity (8)"
)
PREEMPTED = (
    "Preempted to accommodate a workload (UID: 1, JobUID: 2) due to prioritization in the ClusterQueue"
)
ADMITTED = {"QuotaReserved": True, "Admitted": (True, "Admitted", "The workload is admitted")}
IMPATIENT = (
    "[{id: queue-missing, grace: 1}, {id: queue-too-small, grace: 1}, {id: queue-deactivated, grace: 1}]"
)


def suspend(ns, suspended):
    ns.patch("Job", "work", {"spec": {"suspend": suspended}})


def has_failed_to_pull(ns):
    failed = {event["involvedObject"]["name"] for event in ns.list("Event") if event["reason"] == "Failed"}
    return any(name_of(pod) in failed for pod in ns.pods())


def test_logs_go_on_across_a_preemption(ns, operator, jobtrail):
    workload = operator.kueue_workload(
        ns.job(**stepped("echo from $HOSTNAME; step 1", spec={"suspend": True}))
    )
    operator.set_conditions(workload, QuotaReserved=(False, "WaitingForQuota", FULL))
    wait = jobtrail("wait", "work", "--rules", IMPATIENT).shows(FULL).keeps_waiting(3)
    operator.set_conditions(workload, **ADMITTED)
    suspend(ns, False)
    first = name_of(ns.running_pod())
    wait.shows("Kueue admitted job/work").shows(f"from {first}")

    evicted = {"Evicted": (True, "Preempted", PREEMPTED), "Requeued": (True, "Preempted", PREEMPTED)}
    operator.set_conditions(workload, QuotaReserved=(False, "Pending", PREEMPTED), **evicted)
    suspend(ns, True)
    wait.shows("Kueue preempted job/work").shows("Kueue requeued job/work")
    until(lambda: not ns.pods())
    operator.set_conditions(workload, **ADMITTED)
    suspend(ns, False)
    second = ns.running_pod(other_than=first)
    advance(ns, second, 1)

    assert wait.exits(0).lines == [f"from {first}", f"from {name_of(second)}"]
    assert wait.stderr.count("Kueue admitted") == 2


@pytest.mark.parametrize(
    ("reason", "message", "rule"),
    [
        ("Misconfigured", "LocalQueue main doesn't exist", "queue-missing"),
        ("Inadmissible", "LocalQueue main doesn't exist", "queue-missing"),
        ("ExceedsMaxQuota", TOO_LARGE, "queue-too-small"),
        ("Pending", TOO_LARGE, "queue-too-small"),
    ],
)
def test_what_needs_a_person_is_given_up_on(ns, operator, jobtrail, reason, message, rule):
    workload = operator.kueue_workload(ns.job("true", spec={"suspend": True}))
    operator.set_conditions(workload, QuotaReserved=(False, reason, message))
    wait = jobtrail("wait", "work", "--rules", IMPATIENT).exits(3)
    assert f"rule:     {rule}" in wait.stderr
    assert message in wait.stderr


def test_a_deactivated_workload_is_given_up_on(ns, operator, jobtrail):
    workload = operator.kueue_workload(ns.job("true", spec={"suspend": True}))
    why = "The workload is deactivated due to exceeding the maximum number of re-queuing retries"
    operator.set_conditions(workload, Evicted=(True, "DeactivatedDueToRequeuingLimitExceeded", why))
    ns.patch("Workload", name_of(workload), {"spec": {"active": False}})
    assert why in jobtrail("wait", "work", "--rules", IMPATIENT).exits(3).stderr.partition("is stuck")[2]


def test_a_gated_pod_is_explained_by_its_own_workload(ns, operator, jobtrail):
    ns.job("echo ran; sleep 1", pod={"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]})
    [pod] = until(ns.pods)
    workload = operator.kueue_workload(pod)
    operator.set_conditions(workload, QuotaReserved=(False, "Pending", FULL))
    wait = jobtrail("wait", "work").shows(FULL)
    operator.set_conditions(workload, **ADMITTED)
    ns.patch("Pod", name_of(pod), {"spec": {"schedulingGates": None}})
    assert wait.exits(0).lines == ["ran"]
    assert wait.stderr.count("Kueue admitted") == 1


def test_a_bad_image_is_stuck_though_no_pod_lasts_as_long_as_the_grace(ns, operator, jobtrail):
    workload = operator.kueue_workload(ns.job("true", container={"image": "busybox:latst"}))
    wait = jobtrail("wait", "work", "--rules", "[{id: image-not-found, grace: 9s}]").shows("does not exist")
    timed_out = (True, "PodsReadyTimeout", "Exceeded the PodsReady timeout")
    for _ in range(8):
        until(lambda: not wait.running or has_failed_to_pull(ns))
        with suppress(subprocess.TimeoutExpired):
            wait.process.wait(7)
            break
        operator.set_conditions(workload, Evicted=timed_out, QuotaReserved=(False, "Pending", timed_out[2]))
        suspend(ns, True)
        until(lambda: not ns.pods())
        wait.shows("Kueue evicted job/work (PodsReadyTimeout)")
        operator.set_conditions(workload, **ADMITTED)
        suspend(ns, False)
    assert "rule:     image-not-found" in wait.exits(3, timeout=0).stderr
    assert "Kueue evicted job/work (PodsReadyTimeout)" in wait.stderr


def test_without_kueue_or_the_right_to_read_it_a_job_is_simply_queued(ns, operator, proxy, jobtrail, command):
    workload = operator.kueue_workload(ns.job("true", spec={"suspend": True}))
    operator.set_conditions(workload, QuotaReserved=(False, "Misconfigured", "LocalQueue main doesn't exist"))
    proxy.reply("/apis/kueue.x-k8s.io", 404, "404 page not found", times=None)
    arguments = "wait", "work", "--queue-timeout", "4", "--rules", IMPATIENT
    no_right = command(*arguments, "--kubeconfig", ns.kubeconfig_with(token=ns.token(role("wait"))))
    for wait in (jobtrail(*arguments, via=proxy), no_right):
        assert "it is suspended, and so queued" in wait.exits(4).stderr
        assert "no right" not in wait.stderr
