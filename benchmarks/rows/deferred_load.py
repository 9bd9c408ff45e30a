"""Many deferred tasks in one real triggerer, each of which prints steadily."""

import time
from contextlib import ExitStack, suppress

from benchmarks import numbered
from benchmarks.bench import Bench
from benchmarks.deferring import DeferredTasks, airflow_of
from benchmarks.figures import NONE, Figure, under
from benchmarks.puppet import Puppet
from tests.airflow.environments import BARE_3
from tests.support import until

RATES = 4, 10  # lines a second, one after the other
TASKS_FOR_A_JOB = 10  # each reads the log by itself; with a pod for each, the cluster would take the cores


def measure(bench: Bench) -> list[Figure]:
    jobs, seconds = bench.size(20, quick=2), bench.size(30, quick=5)
    figures, printed = [], 0
    with airflow_of(bench, BARE_3) as airflow, bench.cluster.namespace() as ns, ExitStack() as stack:
        puppets = {f"job-{number}": stack.enter_context(Puppet(ns)) for number in range(jobs)}
        for name, puppet in puppets.items():
            ns.create(puppet.manifest | {"metadata": {"name": name}})
        tasks = stack.enter_context(DeferredTasks(airflow, ns, [*puppets] * TASKS_FOR_A_JOB))
        supervisor = airflow.deployment.triggerer.family()[0]
        for rate in RATES:
            numbers = range(printed + 1, printed + rate * seconds + 1)
            began, cpu_before, printed = time.monotonic(), sum(supervisor.cpu_times()[:2]), numbers[-1]
            delay = _worst_delay(tasks, list(puppets.values()), numbers, rate)
            took, cpu = time.monotonic() - began, sum(supervisor.cpu_times()[:2]) - cpu_before
            what = f"{len(tasks.arrivals)} tasks at {rate} lines a second"
            figures += [
                Figure(f"{what}: printed to logged, at worst", "s", delay, under(3)),
                Figure(f"{what}: logged", "a second", len(numbers) * len(tasks.arrivals) / took),
                Figure(f"{what}: share of a core for Airflow's supervisor", "%", 100 * cpu / took),
            ]
        left = tasks.not_deferred()

    wrong = sum(numbered.mistakes((line.encode() for _, line in each), printed) for each in tasks.arrivals)
    return [
        Figure("tasks that went to a worker", "", left, NONE),
        Figure(f"lost or repeated, of {printed * len(tasks.arrivals):,}", "", wrong, NONE),
        *figures,
    ]


def _worst_delay(tasks: DeferredTasks, puppets: list[Puppet], numbers: range, rate: int) -> float:
    began, said = time.monotonic(), {}
    for place, line in enumerate(map(numbered.line, numbers)):
        time.sleep(max(0, began + place / rate - time.monotonic()))
        said[line] = min(puppet.say(line.encode()) for puppet in puppets)
    with suppress(TimeoutError):
        until(lambda: all(each[-1][1] == numbered.line(numbers[-1]) for each in tasks.arrivals), 120)
    return max(moment - said[line] for each in tasks.arrivals for moment, line in each if line in said)
