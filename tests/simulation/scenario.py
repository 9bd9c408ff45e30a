"""What a seed stands for: the Job, the options, the faults, and what the user does."""

import json
import random
from dataclasses import dataclass, field, replace

from tests.simulation.cluster.admission import limit_mib
from tests.simulation.cluster.controllers import INDEX
from tests.simulation.cluster.kubelet import Program
from tests.simulation.network import Fault

NAME, SECOND_NAME, COMPANION = "work", "second", "settings"
FOR_GOOD = 10**6  # seconds


@dataclass(frozen=True)
class Work:
    shape: str = "job"  # or: pod, indexed, leader (a successPolicy on index 0), restarting
    generated: bool = False
    backoff_limit: int = 0
    ttl: int | None = None
    failures: int = 0  # so many runs fail before one succeeds
    lines: int = 3
    interval: float = 1.0
    stops_after: float = 0.0
    stop_code: int = 143
    result: str = "json"  # or: long, deep
    flaw: str = ""  # or: image (it can never start), invalid (the server refuses it)
    needs_mib: int = 0  # it is killed under a lower limit. With this, the manifest's limit is 64Mi.

    def manifest(self, version=1, name=NAME):
        container = {"name": "main", "image": "No Good" if self.flaw == "image" else f"etl:{version}"}
        if self.needs_mib:
            container["resources"] = {"limits": {"memory": "64Mi"}, "requests": {"memory": "32Mi"}}
        pod = {
            "restartPolicy": "OnFailure" if self.shape == "restarting" else "Never",
            "containers": [container],
        }
        metadata = {"generateName": f"{name}-"} if self.generated else {"name": name}
        if self.shape == "pod":
            pod |= {"restartPolicy": "Sometimes"} if self.flaw == "invalid" else {}
            return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod}
        spec = {
            "backoffLimit": -1 if self.flaw == "invalid" else self.backoff_limit,
            "template": {"spec": pod},
        }
        if self.ttl is not None:
            spec["ttlSecondsAfterFinished"] = self.ttl
        if self.shape in ("indexed", "leader"):
            spec |= {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
        if self.shape == "leader":
            spec["successPolicy"] = {"rules": [{"succeededIndexes": "0"}]}
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}

    def program(self, pod, number, earlier_runs):
        """Each line, and the result, say which run they come from."""
        origin = f"{pod['metadata']['uid']}/{number}"
        follower = self.shape == "leader" and pod["metadata"]["labels"][INDEX] != "0"
        result = json.dumps({"from": origin})
        message = {"long": json.dumps([origin] * 500), "deep": "[" * 600 + "]" * 600}.get(self.result, result)
        lines = [f"{origin} {line}" for line in range(self.lines * (4 if follower else 1))]
        fails = earlier_runs < self.failures
        program = Program(
            (*lines, result), self.interval, int(fails), message, self.stops_after, self.stop_code
        )
        if self.needs_mib and limit_mib(pod) < self.needs_mib:
            return replace(program, exit_code=137, out_of_memory=True)
        return program


@dataclass(frozen=True)
class Interruption:
    """It comes a delay, and then some turns of the event loop, after one step of one of the requests."""

    what: str  # signal, kill or freeze
    step: int
    delay: float = 0.0
    turns: int = 0


@dataclass(frozen=True)
class Reader:
    what: str = "keeps-up"  # or: slow, stalls, cannot-write, raises
    from_batch: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Invocation:
    """One process. After the first, each follows the one before, if that has left anything to do."""

    how: str = "start"  # or: resume, give-up, retry, new-round, new-manifest
    after: float = 0.0
    reader: Reader = field(default_factory=Reader)
    interruption: Interruption | None = None
    in_parts: bool = False  # it calls start, observe and clean_up, as Airflow does, in place of follow
    host: str = ""  # or: stays, stops. With one, the clean-up after a signal is delayed, as in Rundeck.


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    submits: bool = True
    work: Work = field(default_factory=Work)
    options: dict = field(default_factory=dict)
    namesake: str = ""  # somebody else's workload has the name: finished, running or terminating
    faults: tuple = ()
    events: tuple = ()  # (time, what, seconds)
    invocations: tuple = (Invocation(),)
    loud: bool = False  # each batch of lines fills the memory that a wait has for them
    disk: str = "sound"  # or: full, fills, read-only
    names: tuple = (NAME,)  # of the workloads, which are otherwise alike
    by_selector: bool = False  # a wait finds them all, in place of naming them
    companion: str = ""  # or: stays, run. It is a ConfigMap in the manifest.
    nodes: tuple = ("sound",)  # or: refusing, or the seconds for which it is broken

    def manifest(self, version=1):
        objects = [self.work.manifest(version, name) for name in self.names]
        if self.companion:
            annotations = {"jobtrail/lifetime": "run"} if self.companion == "run" else {}
            metadata = {"name": COMPANION, "annotations": annotations}
            objects.append(
                {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"v": str(version)}}
            )
        return objects


def from_seed(seed):
    chance = _Chance(seed)
    submits = chance.random() < 0.8
    work = _work(chance, submits)
    scenario = Scenario(
        seed=seed,
        submits=submits,
        work=work,
        options=_options(chance, submits, work),
        namesake=chance.rarely(0.15, "finished", "finished", "running", "terminating") or ""
        if submits
        else "",
        faults=tuple(_fault(chance) for _ in range(chance.choice((0, 0, 1, 1, 1, 2, 3)))),
        events=tuple(_event(chance) for _ in range(chance.choice((0, 0, 1, 1, 2, 3)))),
        invocations=tuple(_invocation(chance, number, submits) for number in range(3)),
    )
    spool_limit = chance.rarely(0.25, 0, 600)
    scenario = replace(
        scenario,
        loud=chance.random() < 0.6,
        disk=chance.rarely(0.2, "full", "fills", "read-only") or "sound",
        options=scenario.options | ({} if spool_limit is None else {"spool_limit": spool_limit}),
    )
    start_timeout = chance.rarely(0.1, 8)
    scenario = replace(
        scenario,
        options=scenario.options | ({"start_timeout": start_timeout} if start_timeout else {}),
        names=chance.rarely(0.2, (NAME, SECOND_NAME)) or (NAME,),
        by_selector=not submits and work.shape != "pod" and chance.random() < 0.3,
        companion=(submits and chance.rarely(0.3, "stays", "run", "run")) or "",
    )
    return _with_healing(scenario, chance) if submits and chance.random() < 0.3 else scenario


def _with_healing(scenario, chance):
    trouble = chance.choice(("node", "disruption", "memory"))
    idempotent = chance.random() < (0.4 if trouble == "node" else 0.8)
    heal = "all" if chance.random() < 0.5 or (trouble == "memory" and not idempotent) else trouble
    options = {"heal": heal, "idempotent": idempotent, "max_memory": chance.rarely(0.2, "200Mi")}
    flawed = (
        chance.choice(("refusing", 20, 47, 47, 50, 200, FOR_GOOD)) for _ in range(chance.choice((1, 1, 2, 4)))
    )
    evictions = (
        (round(chance.uniform(0, 4 + 8 * number), 3), "evict", 0) for number in range(chance.randint(1, 6))
    )
    first, *others = scenario.invocations
    if first.interruption:  # a healed run makes more requests, and the later ones are the new ones
        first = replace(first, interruption=replace(first.interruption, step=chance.randint(10, 110)))
    return replace(
        scenario,
        options=scenario.options | options,
        work=replace(
            scenario.work,
            needs_mib=chance.choice((100, 100, 200, 999)) if trouble == "memory" else 0,
            failures=scenario.work.failures if chance.random() < 0.3 else 0,
        ),
        nodes=(*flawed, *chance.choice(((), ("sound",), ("sound",))))
        if trouble == "node"
        else scenario.nodes,
        events=(*scenario.events, *(evictions if trouble == "disruption" else ())),
        invocations=(first, *others),
    )


class _Chance(random.Random):
    def rarely(self, probability, *choices):
        return self.choice(choices) if self.random() < probability else None


def _work(chance, submits):
    return Work(
        shape=chance.choice(("job", "job", "job", "job", "pod", "indexed", "leader", "restarting")),
        generated=submits and chance.random() < 0.4,
        backoff_limit=chance.choice((0, 0, 1, 2)),
        ttl=chance.rarely(0.3, 0, 0, 5),
        failures=chance.choice((0, 0, 0, 1, 1, 9)),
        lines=chance.randint(0, 5),
        interval=chance.choice((0.05, 0.05, 0.5, 2, 2, 15)),
        stops_after=chance.choice((0, 3, 20, 60)),
        stop_code=chance.choice((0, 143)),
        result=chance.rarely(0.1, "long", "deep") or "json",
        flaw=chance.rarely(0.1, "image", "invalid" if submits else "image") or "",
    )


def _options(chance, submits, work):
    options = {
        "timeout": chance.rarely(0.3, 3, 15, 60),
        "queue_timeout": chance.rarely(0.1, 10),
        "silence_timeout": chance.rarely(0.15, 6),
        "reconnect_timeout": chance.choice((20, 120, 120)),
        "on_give_up": chance.rarely(0.4, "keep", "delete", "keep" if work.shape == "pod" else "suspend"),
        "result": chance.rarely(0.2, "last-line"),
        "show_log": chance.rarely(0.05, False),
    }
    if submits:
        options |= {"on_finish": chance.rarely(0.4, "keep", "delete"), "replace": chance.rarely(0.4, True)}
    return {name: value for name, value in options.items() if value is not None}


def _fault(chance):
    requests = chance.choice(
        ("any", "any", "create", "create", "delete", "patch", "log", "log", "watch", "list")
    )
    requests = chance.rarely(0.25, "pods", "pods", "jobs", "events") or requests
    effects = (
        "lost",
        "answer-lost",
        "link-down",
        "unanswered",
        "slow",
        "answer-slow",
        401,
        403,
        429,
        500,
        500,
    )
    effect = chance.rarely(0.25, 409 if requests == "create" else 410) or chance.choice(effects)
    return Fault(
        requests=requests,
        first=0
        if requests in ("create", "delete", "patch")
        else int(chance.expovariate(0.15 if requests == "any" else 0.7)),
        effect=effect,
        seconds=chance.rarely(0.05, FOR_GOOD) or chance.choice((0, 0, 2.5, 2.5, 12, 40, 100)),
        delay=chance.choice((1.5, 5.5, 15)) if "slow" in str(effect) else 0,
    )


def _event(chance):
    hold_ups = ("quota-full", "nodes-busy", "secret-missing")
    what = chance.choice(
        ("evict", "evict", "rotate", "rotate", "cut", "freeze", "end_early", "compact", "delete", *hold_ups)
    )
    if what in hold_ups:
        return 0, what, chance.choice((5, 20, 40 if what == "secret-missing" else 90))
    return round(chance.expovariate(0.2), 3), what, 0


def _invocation(chance, number, submits):
    sequels = ("resume", "resume", "give-up", "retry", "retry", "retry")
    interruption = Interruption(
        what=chance.choice(("signal", "signal", "kill", "kill", "freeze")),
        step=chance.randint(1, 12) if chance.random() < 0.4 else chance.randint(1, 60),
        delay=chance.choice((0, 0, chance.uniform(0, 0.05), chance.expovariate(0.3))),
        turns=chance.randint(0, 12),
    )
    reader = Reader(
        what=chance.rarely(0.25, "slow", "stalls", "stalls", "cannot-write", "raises") or "keeps-up",
        from_batch=chance.randint(0, 3),
        seconds=chance.choice((5, 40, 100)),
    )
    invocation = Invocation(
        how=chance.choice(sequels + ("new-round", "new-manifest") * submits) if number else "start",
        after=chance.choice((0, 0.5, 5, 40)) if number or not submits else 0,
        reader=reader,
        interruption=interruption if chance.random() < (0.5, 0.25, 0)[number] else None,
    )
    is_signalled = invocation.interruption and interruption.what == "signal"  # `clean_up` takes no cancel
    host = (
        {9: "stays", 10: "stays", 11: "stops", 12: "stops"}.get(interruption.turns, "")
        if is_signalled
        else ""
    )
    return replace(invocation, in_parts=interruption.turns < 4 and not is_signalled, host=host)
