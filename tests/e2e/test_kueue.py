"""A queued workload says why it waits, in the words of a recorded Kueue."""

import subprocess
from contextlib import suppress

import pytest

from tests.controllers.replay import install
from tests.e2e.command import name_of, role
from tests.e2e.operators import API_VERSIONS
from tests.support import until

FULL = "insufficient unused quota for cpu in flavor real-f, 30m more needed"
ADMITTED = {"QuotaReserved": True, "Admitted": (True, "Admitted", "The workload is admitted")}
NEEDING_A_PERSON = ("queue-missing", "queue-too-small", "queue-deactivated", "queue-priority-missing")
IMPATIENT = str([{"id": rule, "grace": 1} for rule in NEEDING_A_PERSON])


@pytest.fixture
def queued(cluster, ns, replay):
    """Creates a recording's workload, and returns the Kueue that is yet to see it."""
    install(cluster, API_VERSIONS["Workload"], "Workload")
    install(cluster, API_VERSIONS["Workload"], "WorkloadPriorityClass", scope="Cluster")

    def create(recording):
        kueue = replay(f"kueue/{recording}")
        ns.create(kueue.manifest)
        return kueue

    return create


def suspend(ns, suspended):
    ns.patch("Job", "work", {"spec": {"suspend": suspended}})


def has_failed_to_pull(ns):
    failed = {event["involvedObject"]["name"] for event in ns.list("Event") if event["reason"] == "Failed"}
    return any(name_of(pod) in failed for pod in ns.pods())


def test_logs_go_on_across_a_preemption(ns, queued, jobtrail):
    kueue = queued("preempted-job").until("Quota reserved")
    wait = jobtrail("wait", "yielder", "--rules", IMPATIENT).shows(FULL).keeps_waiting(3)
    kueue.until("Preempted to accommodate")
    first = name_of(ns.running_pod())
    wait.shows("Kueue admitted job/yielder").shows(f"from {first}")

    kueue.until("Previously: Preempted")
    wait.shows("Kueue preempted job/yielder").shows("Kueue requeued job/yielder")
    kueue.to_the_end()
    second = name_of(ns.running_pod(other_than=first))
    assert wait.prints(f"from {second}").lines == [f"from {first}", f"from {second}"]
    until(lambda: wait.stderr.count("Kueue admitted") == 2)


@pytest.mark.parametrize(
    ("recording", "name", "rule", "words"),
    [
        ("missing-queue", "astray", "queue-missing", "LocalQueue nowhere doesn't exist"),
        ("too-large", "big1", "queue-too-small", "current podset request (4) > maximum capacity"),
        ("deactivated", "halted", "queue-deactivated", "The workload is deactivated"),
        ("missing-priority-class", "misspelt", "queue-priority-missing", "WorkloadPriorityClass"),
    ],
)
def test_what_needs_a_person_is_given_up_on(queued, jobtrail, recording, name, rule, words):
    queued(recording).to_the_end()
    ending = jobtrail("wait", name, "--rules", IMPATIENT).exits(3).stderr.partition("is stuck")[2]
    assert (f"rule:     {rule}" in ending, words in ending) == (True, True), ending


def test_a_workload_that_kueue_skips_is_told_what_its_twin_was(queued, jobtrail):
    queued("too-large").to_the_end()
    queued("skipped").to_the_end()
    wait = jobtrail("wait", "big2", "--rules", IMPATIENT).exits(3)
    assert "Workload job-big1-b0452 asked for the same, and was told" in wait.stderr


def test_a_workload_behind_the_head_of_its_queue_waits_and_says_so(queued, jobtrail):
    queued("full").to_the_end()
    queued("behind-the-head").to_the_end()
    wait = jobtrail("wait", "behind", "--rules", IMPATIENT)
    wait.shows("Workload job-foremost-324b5 waits in the same queue").keeps_waiting(3)


def test_a_gated_pod_is_admitted_and_then_preempted(queued, jobtrail):
    kueue = queued("preempted-pod").until("Quota reserved")
    wait = jobtrail("wait", "pod/lowpod").shows("Kueue has not looked at it yet")
    kueue.until("Preempted to accommodate")
    wait.shows("Kueue admitted pod/lowpod").prints("from lowpod")
    kueue.to_the_end()
    assert "it was preempted by Kueue" in wait.exits(1).stderr


def test_a_pod_that_kueue_preempts_is_healed(ns, replay, run):
    kueue = replay("kueue/preempted-pod")
    command = run([kueue.manifest], "--heal", "disruption", "--idempotent")
    kueue.until("Preempted to accommodate")
    command.prints("from lowpod")
    kueue.to_the_end()
    [successor] = until(lambda: [pod for pod in ns.pods() if name_of(pod) != "lowpod"])
    assert successor["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "r"
    command.shows(name_of(successor))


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


def test_without_kueue_or_the_right_to_read_it_a_job_is_simply_queued(ns, queued, proxy, jobtrail, command):
    queued("missing-queue").to_the_end()
    proxy.reply("/apis/kueue.x-k8s.io", 404, "404 page not found", times=None)
    arguments = "wait", "astray", "--queue-timeout", "4", "--rules", IMPATIENT
    no_right = command(*arguments, "--kubeconfig", ns.kubeconfig_with(token=ns.token(role("wait"))))
    for wait in (jobtrail(*arguments, via=proxy), no_right):
        assert "it is suspended, and so queued" in wait.exits(4).stderr
        assert "no right" not in wait.stderr
