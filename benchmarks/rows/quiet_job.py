"""What it costs to wait for a Job that runs and prints nothing. Each waiter has a proxy that counts."""

from benchmarks.bench import Bench
from benchmarks.figures import Figure, at_most, under
from benchmarks.process import Process
from benchmarks.puppet import READY
from tests.cluster import Proxy

SCRIPT = f"echo {READY.decode()}; sleep 900"
SETTLE = 3


def measure(bench: Bench) -> list[Figure]:
    seconds = bench.size(152, quick=10)  # whole periods of jobtrail's watches, which last 38 s
    cluster, commands = bench.cluster, bench.commands
    with (
        cluster.namespace() as ns,
        cluster.namespace() as their_ns,
        Proxy(cluster, ns.name) as proxy,
        Proxy(cluster, their_ns.name) as their_proxy,
        Process(commands.job_operator(their_proxy.kubeconfig, their_ns, their_ns.manifest(SCRIPT))) as theirs,
    ):
        ns.job(SCRIPT)
        ns.running_pod()
        theirs.wait_for(b"is incomplete")
        with Process(commands.step(proxy.kubeconfig)) as ours:
            ours.wait_for(READY)
            ours.let_run(SETTLE)

            def totals() -> list[float]:
                return [len(proxy.requests), len(their_proxy.requests), ours.cpu, theirs.cpu]

            before = totals()
            ours.let_run(seconds)
            rates = [(end - start) / seconds for start, end in zip(before, totals(), strict=True)]

    requests, their_requests, cpu, their_cpu = rates
    peer = "KubernetesJobOperator"
    return [
        Figure("requests", "a minute", 60 * requests, at_most(8), {peer: 60 * their_requests}),
        Figure("share of a core", "%", 100 * cpu, under(0.2), {peer: 100 * their_cpu}),
    ]
