"""A run in a namespace that is full of the Jobs that earlier runs have kept, beside one in an empty one."""

import json
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.bench import Bench
from benchmarks.figures import Figure, times
from benchmarks.process import Process, Usage
from tests.cluster import Namespace
from tests.cluster.api import Object

EMPTY = "an empty namespace"


def measure(bench: Bench) -> list[Figure]:
    kept, rounds = bench.size(10_000, quick=200), bench.size(7, quick=1)
    figures = []
    with bench.cluster.namespace() as full, bench.cluster.namespace() as empty:
        _run(bench, full, workloads=1)
        [model] = full.list("Job")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(_keep_a_copy, full, model), range(kept)))
        for workloads, what in ((1, "one Job"), (3, "three Jobs")):
            turns = [[_run(bench, ns, workloads) for ns in (full, empty)] for _ in range(rounds)]
            for name, unit, field in (("wall time", "s", "wall"), ("peak memory", "MiB", "peak_mib")):
                ours, alone = (
                    median(getattr(each, field) for each in side) for side in zip(*turns, strict=True)
                )
                label = f"{what} beside {kept:,}: {name}"
                figures.append(Figure(label, unit, ours, times(1.2, EMPTY), {EMPTY: alone}))
    return figures


def _run(bench: Bench, ns: Namespace, workloads: int) -> Usage:
    run_id = uuid.uuid4().hex[:10]
    jobs = [ns.manifest("echo done", name=f"work-{run_id}-{number}") for number in range(workloads)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "jobs.json")
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": jobs}))
        with Process(
            bench.commands.jobtrail(ns.kubeconfig, "run", "-f", str(file), "--run-id", run_id)
        ) as run:
            return run.wait()


def _keep_a_copy(ns: Namespace, model: Object, number: int) -> None:
    """As another run would have left it. The Job controller leaves it alone, so it starts no pod."""
    name, metadata = f"kept-{number}", model["metadata"]
    job = ns.manifest("echo done", name=name, spec={"managedBy": "example.com/nobody"})
    labels = {key: f"{number}" for key in metadata["labels"] if key.startswith("jobtrail/")}
    job["metadata"] |= {"labels": labels, "annotations": metadata["annotations"]}
    ns.create(job)
    ns.patch("Job", name, {"status": model["status"]}, status=True)
