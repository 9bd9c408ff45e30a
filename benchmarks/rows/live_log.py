"""Follow a loud Job through log rotations. Each follower has a Job of its own, and the machine to itself."""

import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import numbered
from benchmarks.bench import Bench
from benchmarks.figures import NONE, Figure, times
from benchmarks.process import Command, Process, Usage
from benchmarks.puppet import READY, Puppet

RATE = 20_000


def measure(bench: Bench) -> list[Figure]:
    count = bench.size(600_000, quick=60_000)
    small, small_wrong = _follow(bench, bench.commands.step, count // 10)
    ours, our_wrong = _follow(bench, bench.commands.step, count)
    stern, stern_wrong = _follow(bench, bench.commands.stern, count, ends=False)
    tenth = f"{count // 10:,} lines"
    return [
        Figure(f"lost or repeated, of {count:,}", "", our_wrong + small_wrong, NONE, {"stern": stern_wrong}),
        Figure("CPU time", "s", ours.cpu, times(1.5, "stern"), {"stern": stern.cpu}),
        Figure(
            "peak memory",
            "MiB",
            ours.peak_mib,
            times(1.1, tenth),
            {tenth: small.peak_mib, "stern": stern.peak_mib},
        ),
    ]


def _follow(
    bench: Bench, command: Callable[[Path], Command], count: int, *, ends: bool = True
) -> tuple[Usage, int]:
    with bench.cluster.namespace() as ns, Puppet(ns, then=numbered.printer(count, RATE)) as puppet:
        ns.create(puppet.manifest)
        ns.running_pod()
        with Process(command(ns.kubeconfig)) as follower:
            follower.wait_for(READY)
            puppet.release()
            time.sleep(count / RATE)  # polling meanwhile would load the API server
            ns.finished()
            usage = follower.wait() if ends else follower.stop()
            return usage, numbered.mistakes(follower.lines, count)
