"""From the moment that a watch shows the Job's final condition to the waiter's exit."""

import time
from statistics import median

from benchmarks.bench import Bench
from benchmarks.figures import Figure, later
from benchmarks.process import Process, Timed
from benchmarks.puppet import READY, Puppet
from tests.cluster import Namespace

COMPLETE = b'"type":"Complete"'
OPERATOR_POLL = 10
SETTLE = 1


def measure(bench: Bench) -> list[Figure]:
    ours, kubectl = zip(*(_race(bench) for _ in range(bench.size(5, quick=3))), strict=True)
    # Where in its polling period the Job ends is luck, so the endings are spread evenly over it.
    rounds = bench.size(3, quick=1)
    operator = [_operator(bench, OPERATOR_POLL * turn / rounds) for turn in range(rounds)]
    peers = {"kubectl wait": 1000 * median(kubectl), "KubernetesJobOperator": 1000 * median(operator)}
    return [Figure("final condition to exit", "ms", 1000 * median(ours), later(100, "kubectl wait"), peers)]


def _race(bench: Bench) -> tuple[float, float]:
    """Both wait for the same Job."""
    with bench.cluster.namespace() as ns, Puppet(ns) as puppet:
        ns.create(puppet.manifest)
        wait = ("wait", "--for=condition=Complete", "--timeout=2m", "job/work")
        with (
            _watch(bench, ns) as watch,
            Process(bench.commands.kubectl(ns.kubeconfig, *wait)) as kubectl,
            Process(bench.commands.step(ns.kubeconfig)) as ours,
        ):
            ours.wait_for(READY)
            ns.running_pod()
            time.sleep(SETTLE)
            puppet.release()
            our_exit, their_exit = ours.wait().ended, kubectl.wait().ended
            complete = watch.arrival(COMPLETE)
            return our_exit - complete, their_exit - complete


def _operator(bench: Bench, end_after: float) -> float:
    with (
        bench.cluster.namespace() as ns,
        Puppet(ns) as puppet,
        _watch(bench, ns) as watch,
        Timed(bench.commands.job_operator(ns.kubeconfig, ns, puppet.manifest)) as operator,
    ):
        operator.wait_for(b"is incomplete")
        ns.running_pod()
        time.sleep(SETTLE + end_after)
        puppet.release()
        return operator.arrival(b"operator returned") - watch.arrival(COMPLETE)


def _watch(bench: Bench, ns: Namespace) -> Timed:
    path = f"/apis/batch/v1/namespaces/{ns.name}/jobs?watch=true&resourceVersion=0"
    return Timed(bench.commands.kubectl(ns.kubeconfig, "get", "--raw", path))
