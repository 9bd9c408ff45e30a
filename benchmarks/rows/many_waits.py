"""Many waits on one event loop, as in a triggerer. Most of the Jobs are suspended, as a queue holds them."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import Bench
from benchmarks.figures import Figure, Goal, times, under
from benchmarks.process import Process
from tests.cluster import Namespace
from tests.support import until

SETTLE = 4  # for the first requests to end, and their idle connections to close


def measure(bench: Bench) -> list[Figure]:
    return _measure(bench, bench.size(1000, quick=100), under(150), under(5), under(200))


def measure_ten_thousand(bench: Bench) -> list[Figure]:
    return _measure(bench, bench.size(10_000, quick=200), under(50), None, under(250))


def _measure(bench: Bench, total: int, memory: Goal, quiet: Goal | None, stalls: Goal) -> list[Figure]:
    running = bench.size(50, quick=5)
    seconds = bench.size(70, quick=5)  # long enough for every timer of a quiet wait to fire
    names = [f"job-{number}" for number in range(total)]
    few = total // 10  # these include all that run, so that later waits add no log streams

    with bench.cluster.namespace() as ns:
        _create(ns, names, running=set(names[1 : running + 1]))
        with Process(bench.commands.follower(ns.kubeconfig)) as follower:

            def grow(start: int, end: int) -> None:
                follower.tell(names[start:end])
                follower.wait_for(b"following", times=end, timeout=300)
                follower.let_run(SETTLE)

            grow(0, 1)
            memory_of_one = follower.resident_mib
            grow(1, few)
            watches_of_few = _lasting_connections(follower) - running
            grow(few, total)
            watches = _lasting_connections(follower) - running
            cpu = follower.cpu
            follower.let_run(seconds)
            share = (follower.cpu - cpu) / seconds
            each = (follower.resident_mib - memory_of_one) / (total - 1)
            stall = max(float(line.split()[1]) for line in follower.lines if line.startswith(b"stall"))

    fewer = f"{few} waits"
    return [
        Figure(f"memory for each of {total:,} waits", "KiB", 1024 * each, memory),
        Figure("share of a core when quiet", "%", 100 * share, quiet),
        Figure("longest loop stall, start included", "ms", 1000 * stall, stalls),
        Figure("connections other than logs", "", watches, times(1, fewer), {fewer: watches_of_few}),
    ]


def _create(ns: Namespace, names: list[str], running: set[str]) -> None:
    def create(name: str) -> None:
        # The Job controller would be busy with so many for minutes, on the same cores.
        held = {"suspend": True, "managedBy": "example.com/queue"}
        ns.job("echo started; sleep 900", name=name, spec={} if name in running else held)

    def all_run() -> bool:
        time.sleep(1)
        return sum(pod["status"]["phase"] == "Running" for pod in ns.pods()) == len(running)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, names))
    until(all_run, 180, what="the pods to run")


def _lasting_connections(follower: Process) -> int:
    """The fewest in a few looks, since a passing request has a connection too."""
    counts = []
    for _ in range(6):
        counts.append(follower.connections)
        time.sleep(0.5)
    return min(counts)
