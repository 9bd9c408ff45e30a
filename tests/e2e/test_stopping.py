"""Giving up on a run stops its work, and keeps what had finished or was not shown."""

import fcntl
import re
import subprocess
import termios

from tests.cluster.api import holds
from tests.e2e.command import name_of, numbered
from tests.support import until

HALF = 'echo "index $JOB_COMPLETION_INDEX"; [ $JOB_COMPLETION_INDEX = 0 ] || sleep 600'
INDEXED = {"completionMode": "Indexed", "completions": 2, "parallelism": 2}


def test_finished_indexes_are_kept_and_a_queue_cannot_resume_the_rest(ns, operator, run, smallest_role):
    def suspend(name, suspended):
        ns.patch("Job", name, {"spec": {"suspend": suspended}})

    def phases():
        return [pod["status"]["phase"] for pod in ns.pods()]

    jobs = [ns.manifest(HALF, name, spec=INDEXED | {"suspend": True}) for name in ("admitted", "evicted")]
    for job in jobs:
        job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "main"}
    both = run([*jobs, ns.manifest(HALF, "plain", spec=INDEXED)], via=smallest_role)
    for name in map(name_of, jobs):
        both.shows(f"submitted job/{name}")
        operator.set_conditions(
            operator.kueue_workload(ns.get("Job", name)), QuotaReserved=True, Admitted=True
        )
        suspend(name, False)
    until(lambda: len(both.lines) == 6 and all(job["status"].get("succeeded") for job in ns.list("Job")))
    suspend("evicted", True)
    until(lambda: phases().count("Running") == 2)

    both.process.terminate()
    assert both.exits(143).stderr.count("was stopped, and is kept until") == 3
    for name in map(name_of, jobs):  # as Kueue does with whatever it has admitted
        suspend(name, False)
    for name in ("admitted", "evicted", "plain"):
        job = ns.finished(name)
        assert (holds(job, "Failed"), job["status"]["completedIndexes"]) == (True, "0")
    until(lambda: phases() == ["Succeeded"] * 3, what="only the finished pods to be left")


def test_a_stopped_pod_keeps_the_lines_that_were_not_shown(cluster, ns, run, smallest_role):
    job = ns.manifest("seq 1 50000; sleep 600")
    stalled = run([job], via=smallest_role, stdout=subprocess.PIPE)
    with stalled.process.stdout as pipe:
        assert pipe.readline() == b"1\n"
        until(lambda: fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)) != bytes(4), what="lines in the pipe")
        stalled.process.terminate()
        stalled.exits(143)
    assert "was stopped, and is kept until" in stalled.stderr
    assert holds(ns.finished(), "Failed")
    until(lambda: [pod["status"]["phase"] for pod in ns.pods()] == ["Failed"], what="the pod to stop")

    [advice] = re.findall(r"read: +kubectl (.*)", stalled.stderr)
    kubectl = [cluster.tool("kubectl"), "--kubeconfig", ns.kubeconfig, *advice.split()]
    assert subprocess.check_output(kubectl, text=True).split() == numbered(1, 50000)
    ns.delete("Job", "work")
    until(lambda: not ns.pods(), what="the pod to go with its Job")
