"""Read the log of a Job that has ended: the whole process, from start to exit."""

from statistics import median

from benchmarks import numbered
from benchmarks.bench import Bench
from benchmarks.figures import Figure, times, under
from benchmarks.process import Command, Process, Timed, Usage

BASELINE = "b323af3"


def measure(bench: Bench) -> list[Figure]:
    count, rounds = bench.size(70_000, quick=7_000), bench.size(5, quick=1)
    with bench.cluster.namespace() as ns:
        ns.job(numbered.printer(count, rate=50_000))
        ns.finished()
        readers = {
            "jobtrail": bench.commands.step(ns.kubeconfig),
            "kubectl logs": bench.commands.kubectl(ns.kubeconfig, "logs", "job/work"),
            BASELINE: bench.commands.released_step(BASELINE, ns.kubeconfig),
            "stern": bench.commands.stern(ns.kubeconfig, "--no-follow"),
        }
        # In turns, so that a drift in the machine's speed hits all alike. The first round warms caches.
        _, *runs = [{name: _read(each, count) for name, each in readers.items()} for _ in range(rounds + 1)]
        starts = [{name: _first_line(each) for name, each in readers.items()} for _ in range(rounds)]

    first = {name: median(each[name] for each in starts) for name in (BASELINE, *readers)}
    wall = {name: median(run[name].wall for run in runs) for name in readers}
    peak = {name: median(run[name].peak_mib for run in runs) for name in readers}
    return [
        Figure(f"wall time, {count:,} lines", "s", wall.pop("jobtrail"), times(1.25, "kubectl logs"), wall),
        Figure("time to the first line", "s", first.pop("jobtrail"), times(0.6, BASELINE), first),
        Figure("peak memory", "MiB", peak.pop("jobtrail"), under(90), peak),
    ]


def _read(command: Command, count: int) -> Usage:
    with Process(command) as reader:
        usage = reader.wait()
        if wrong := numbered.mistakes(reader.lines, count):
            raise RuntimeError(f"{command.argv[0]} lost or repeated {wrong} lines, so its time means nothing")
        return usage


def _first_line(command: Command) -> float:
    """A run of its own, since noting the arrival of each line takes a share of the cores."""
    with Timed(command) as reader:
        began = reader.wait().began
        return reader.arrival(numbered.line(1).encode()) - began
