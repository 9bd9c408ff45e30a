"""One Job with many pods, followed from before the first exists. Is the cost in proportion to them?"""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from statistics import median

from benchmarks.bench import Bench
from benchmarks.figures import NONE, Figure, times
from benchmarks.process import Process, Usage
from tests.cluster import Namespace
from tests.cluster.api import Object
from tests.support import until

LINES = 20  # from each pod
SLACK = 1.5  # at four times the pods, a quadratic cost would show as 4


def measure(bench: Bench) -> list[Figure]:
    pods, objects = bench.size(200, quick=12), bench.size(2000, quick=200)
    rounds = range(bench.size(3, quick=1))
    real = {n: [_real_pods(bench, n) for _ in rounds] for n in (1, pods // 4, pods)}
    gated = {n: [_gated_pods(bench, n) for _ in rounds] for n in (1, objects // 4, objects)}
    wrong = sum(wrong for runs in real.values() for _, wrong in runs)
    return [
        Figure(f"lines lost or repeated, {pods} pods", "", wrong, NONE),
        *_proportion("pods", {n: [usage for usage, _ in runs] for n, runs in real.items()}),
        *_proportion("gated pods", gated),
    ]


def _proportion(noun: str, usages: Mapping[int, list[Usage]]) -> list[Figure]:
    """The cost of a Job of one pod is taken off, or start-up would make any growth look gentle."""
    one, small, large = usages

    def for_each_pod(cost: Callable[[Usage], float]) -> dict[int, float]:
        total = {n: median(map(cost, runs)) for n, runs in usages.items()}
        return {n: (total[n] - total[one]) / (n - one) for n in (small, large)}

    cpu = for_each_pod(lambda usage: 1000 * usage.cpu)
    memory = for_each_pod(lambda usage: 1024 * usage.peak_mib)
    fewer = f"{small:,} {noun}"
    return [
        Figure(
            f"{what} for each of {large:,} {noun}",
            unit,
            cost[large],
            times(SLACK, fewer),
            {fewer: cost[small]},
        )
        for what, unit, cost in (("CPU time", "ms", cpu), ("memory", "KiB", memory))
    ]


def _real_pods(bench: Bench, count: int) -> tuple[Usage, int]:
    script = f'for n in $(seq {LINES}); do echo "pod $JOB_COMPLETION_INDEX line $n"; done; sleep 1'
    with bench.cluster.namespace() as ns:
        ns.job(script, spec=_held(count))
        with Process(bench.commands.step(ns.kubeconfig)) as ours:
            _release(ns, ours)
            usage = ours.wait(timeout=600)
            shown = Counter(line.split(b"] ")[-1] for line in ours.lines)
    printed = (b"pod %d line %d" % (index, n + 1) for index in range(count) for n in range(LINES))
    return usage, sum(abs(shown[line] - 1) for line in printed)


def _gated_pods(bench: Bench, count: int) -> Usage:
    """The controller makes pods that are never scheduled, and deletes them when the Job's deadline passes."""
    with bench.cluster.namespace() as ns:
        ns.job("true", spec=_held(count), pod={"schedulingGates": [{"name": "jobtrail.test/never"}]})

        def all_exist() -> bool:
            return bool((ns.get("Job", "work") or {})["status"].get("active") == count)

        with Process(bench.commands.step(ns.kubeconfig)) as ours:
            _release(ns, ours)
            until(all_exist, 300, what=f"{count} pods to exist")
            time.sleep(1)
            ns.patch("Job", "work", {"spec": {"activeDeadlineSeconds": 1}})
            return ours.wait(expect=1)


def _held(count: int) -> Object:
    return {"completionMode": "Indexed", "completions": count, "parallelism": count, "suspend": True}


def _release(ns: Namespace, ours: Process) -> None:
    ours.wait_for(b"waiting for")
    ns.patch("Job", "work", {"spec": {"suspend": False}})
