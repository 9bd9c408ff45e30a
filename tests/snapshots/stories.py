"""Typical runs. Each public coroutine here is one, and has a file of its name in `output/`."""

import asyncio
from collections import Counter
from dataclasses import replace
from inspect import iscoroutinefunction

from tests.simulation.cluster.admission import QUEUE_LABEL, limit_mib
from tests.simulation.cluster.controllers import index_of
from tests.simulation.cluster.kubelet import Program
from tests.simulation.scenario import FOR_GOOD

LOADS = Program(("loaded 10000 rows", "loaded 20000 rows"), interval=4)
CRASHES = Program(
    ("loaded 10000 rows", "ERROR: duplicate key 4711 in table orders", "closing the connection"), exit_code=3
)
OUT_OF_MEMORY = Program(LOADS.lines[:1], interval=4, exit_code=137, out_of_memory=True)


def job(name="load", labels=None, **spec):
    container = {"name": "main", "image": "etl:1.4", "resources": {"limits": {"memory": "64Mi"}}}
    spec = {"backoffLimit": 0, **spec}
    spec["template"] = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    metadata = {"name": name, **({"labels": labels} if labels else {})}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def shards(count, at_once):
    limits = {"backoffLimitPerIndex": 0, "backoffLimit": 2**31 - 1}
    return job("backfill", completionMode="Indexed", completions=count, parallelism=at_once, **limits)


def shard(pod):
    return Program((f"partition {index_of(pod)} is done",), interval=8, message=str(100 * index_of(pod)))


def needs_128_mib(pod):
    return LOADS if limit_mib(pod) >= 128 else OUT_OF_MEMORY


async def success(shell):
    shell.given(job(), replace(LOADS, message='{"rows": 20000}'))
    await shell("jobtrail run -f job.yaml")


async def success_remembered(shell):
    shell.given(job(), replace(LOADS, message='{"rows": 20000}'))
    await shell("jobtrail run -f job.yaml --run-id monday")
    await asyncio.sleep(120)
    await shell("jobtrail run -f job.yaml --run-id monday")


async def failure(shell):
    shell.given(job(), CRASHES)
    await shell("jobtrail run -f job.yaml")


async def failure_of_every_try(shell):
    shell.given(job(backoffLimit=1), Program(("cannot connect to db:5432",), exit_code=1))
    await shell("jobtrail run -f job.yaml")


async def failure_explained(shell):
    shell.given(job(), CRASHES)
    shell.create()
    await asyncio.sleep(300)
    await shell("jobtrail explain load -n etl")
    await shell("jobtrail explain load-00001 -n etl")


async def out_of_memory(shell):
    shell.given(job(backoffLimit=1), OUT_OF_MEMORY)
    await shell("jobtrail run -f job.yaml")


async def heal(shell):
    shell.given(job(), needs_128_mib)
    await shell("jobtrail run -f job.yaml --heal all --idempotent")


async def heal_on_another_node(shell):
    shell.given(job(), LOADS)
    shell.cluster.kubelet.nodes, shell.cluster.kubelet.broken_until = (
        ["node-1", "node-2"],
        {"node-1": FOR_GOOD},
    )
    await shell("jobtrail run -f job.yaml --heal node")


async def eviction(shell):
    shell.given(job("nightly", backoffLimit=3), LOADS)
    shell.create()
    shell.evict_after(2)
    await shell("jobtrail wait nightly -n etl")


async def eviction_of_a_bare_pod(shell):
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "load"}, **job()["spec"]["template"]}
    shell.given(pod, LOADS)
    shell.evict_after(2)
    await shell("jobtrail run -f pod.yaml")


async def deadline(shell):
    shell.given(job(activeDeadlineSeconds=6), LOADS)
    await shell("jobtrail run -f job.yaml")


async def timeout(shell):
    shell.given(job(), replace(LOADS, interval=100))
    await shell("jobtrail run -f job.yaml --timeout 90s")


async def interrupt(shell):
    shell.given(job(), LOADS)
    shell.create()
    await shell("jobtrail wait load -n etl", interrupt_after=2)


async def missing_secret(shell):
    shell.given(job(), LOADS)
    shell.lose_the_secret()
    await shell("jobtrail run -f job.yaml")


async def missing_secret_explained(shell):
    shell.given(job("report"), LOADS)
    shell.lose_the_secret()
    shell.create()
    await asyncio.sleep(24)
    await shell("jobtrail explain report -n etl")


async def missing_job(shell):
    await shell("jobtrail wait nightyl -n etl")


async def slow_start(shell):
    shell.given(job(labels={QUEUE_LABEL: "main"}), LOADS)
    shell.cluster.queue.full_until, shell.cluster.kubelet.busy_until = 40, 130
    await shell("jobtrail run -f job.yaml")


async def slow_start_unwatched(shell):
    shell.given(job(labels={QUEUE_LABEL: "main"}), LOADS)
    shell.cluster.queue.full_until, shell.cluster.kubelet.busy_until = 40, 130
    shell.create()
    await asyncio.sleep(600)
    await shell("jobtrail wait load -n etl")


async def shards_succeed(shell):
    shell.given(shards(4, at_once=2), shard)
    await shell("jobtrail run -f backfill.yaml")


async def shards_retried(shell):
    tries, errors = Counter(), {7: (3, "bad row in partition 7"), 13: (4, "upstream timeout")}

    def program(pod):
        tries[index := index_of(pod)] += 1
        if index not in errors or tries[index] > 1:
            return replace(shard(pod), message="")
        return Program((f"ERROR: {errors[index][1]}",), interval=8, exit_code=errors[index][0])

    shell.given(shards(20, at_once=10), program)
    await shell("jobtrail run -f backfill.yaml --run-id march --no-show-log")
    await shell("jobtrail run -f backfill.yaml --run-id march --no-show-log")


async def shards_fail_by_the_dozen(shell):
    def program(pod):
        if (index := index_of(pod)) % 2:
            return Program((f"ERROR: no file part-{index:05}.csv",), interval=8, exit_code=1)
        return OUT_OF_MEMORY if index in (20, 40) else shard(pod)

    shell.given(shards(60, at_once=30), program)
    await shell("jobtrail run -f backfill.yaml --no-show-log")


async def shards_time_out(shell):
    shell.given(shards(10, at_once=2), shard)
    await shell("jobtrail run -f backfill.yaml --run-id march --timeout 20s --no-show-log")


async def several(shell):
    shell.given([job("users"), job("orders")], lambda pod: CRASHES if "orders" in str(pod) else LOADS)
    await shell("jobtrail run -f jobs.yaml")


STORIES = {name: each for name, each in globals().items() if iscoroutinefunction(each)}
