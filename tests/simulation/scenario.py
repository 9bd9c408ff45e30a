"""What is played: the Job, the options, the faults, and what the user does."""

import json
from dataclasses import dataclass, field, replace

from tests.simulation.cluster.admission import QUEUE_LABEL, limit_mib
from tests.simulation.cluster.controllers import INDEX
from tests.simulation.cluster.kubelet import Program

NAME, SECOND_NAME, LATE_NAME, COMPANION = "work", "second", "late", "settings"
TOKEN = "hunter2"
FOR_GOOD = 10**6  # seconds
FIRST_MIB, LIMIT_RANGE_MIB = 64, 150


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
    needs_mib: int = 0  # it is killed under a lower limit. With this, the manifest's limit is FIRST_MIB.
    awaits_ends: bool = False  # its Job counts a deleted pod by how it exits
    queued: bool = False  # its Job goes through a queue
    per_index: bool = False  # an indexed one has three indexes, and its backoff limit is for each
    has_token: bool = False  # it is given one as `secret_env`, and repeats it in its termination message

    def manifest(self, version=1, name=NAME):
        image = "No Good" + "!" * (version - 1) if self.flaw == "image" else f"etl:{version}"
        container = {"name": "main", "image": image}
        if self.needs_mib:
            container["resources"] = {"limits": {"memory": f"{FIRST_MIB}Mi"}, "requests": {"memory": "32Mi"}}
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
        if self.queued:
            metadata["labels"] = {QUEUE_LABEL: "main"}
        if self.awaits_ends:
            spec["podReplacementPolicy"] = "Failed"
        if self.ttl is not None:
            spec["ttlSecondsAfterFinished"] = self.ttl
        if self.shape in ("indexed", "leader"):
            spec |= {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
        if self.per_index and self.shape == "indexed" and self.flaw != "invalid":
            spec |= {"completions": 3, "backoffLimitPerIndex": self.backoff_limit, "backoffLimit": 2**31 - 1}
        if self.shape == "leader":
            spec["successPolicy"] = {"rules": [{"succeededIndexes": "0"}]}
        return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}

    def program(self, pod, number, earlier_runs):
        """Each line, and the result, say which run they come from."""
        origin = f"{pod['metadata']['uid']}/{number}"
        follower = self.shape == "leader" and pod["metadata"]["labels"][INDEX] != "0"
        result = json.dumps({"from": origin})
        message = json.dumps({"from": origin, "token": TOKEN}) if self.has_token else result
        message = {"long": json.dumps([origin] * 500), "deep": "[" * 600 + "]" * 600}.get(
            self.result, message
        )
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

    how: str = "start"  # or one of SEQUELS, or for a rival: same-id, other-id, other-settings, wait
    after: float = 0.0
    reader: Reader = field(default_factory=Reader)
    interruption: Interruption | None = None
    in_parts: bool = False  # it calls start, observe and clean_up, as Airflow does, in place of follow
    as_trigger: bool = False  # in parts, `observe` gives up by itself, and a worker then observes again
    defers: bool = False  # in parts, `observe` gets only a saved checkpoint
    host: str = ""  # or: stays, stops. With one, the clean-up after a signal is delayed, as in Rundeck.
    tidy: bool = True


@dataclass(frozen=True)
class Order:
    """What one process is asked to run."""

    run: str  # tells runs apart, even those that have no id
    names: tuple
    round: str = ""
    image: int = 1
    settings: int = 1  # the version of the companion


# `retry` follows only what did not succeed, and `again` follows anything.
SEQUELS = (
    "resume",
    "give-up",
    "retry",
    "again",
    "new-round",
    "new-manifest",
    "new-companion",
    "fewer",
    "next-run",
)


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
    shares_watches: bool = True  # from two waits on, as a real process does when it has many
    disk: str = "sound"  # or: full, fills, read-only
    names: tuple = (NAME,)  # of the workloads, which are otherwise alike
    by_selector: bool = False  # a wait finds them all, in place of naming them
    companion: str = (
        ""  # a ConfigMap that `stays` or lasts for the `run`, or a `secret` that lasts for the run
    )
    nodes: tuple = ("sound",)  # or: refusing, or the seconds for which it is broken
    identity: str = "nobody"  # who gave the run its id: a host's step, a person, or nobody
    rival: Invocation | None = None  # a process that runs beside the others
    swapped_at: int | None = None  # a namesake takes the workload's place just before this patch or delete
    companion_after: int = 2  # so many of the workloads come before it in the manifest
    refers: bool = False  # the pods name the companion, and do not start without it
    companion_exists: bool = False  # kubectl has applied it, with other content
    memory_bound: str = ""  # or: limit-range, webhook
    works_for: float = 0  # seconds in all, where that is so long that the wait would seem to hang

    @property
    def orders_companion(self):
        """What lasts for a run comes first, wherever it stands."""
        return self.options.get("in_order") and self.companion == "stays"

    def manifest(self, order):
        objects = [self.work.manifest(order.image, name) for name in order.names]
        if self.companion:
            annotations = {} if self.companion == "stays" else {"jobtrail/lifetime": "run"}
            kind, data = ("Secret", "stringData") if self.companion == "secret" else ("ConfigMap", "data")
            metadata = {"name": COMPANION, "annotations": annotations}
            source = {"secretRef" if kind == "Secret" else "configMapRef": {"name": COMPANION}}
            for each in (
                objects[self.companion_after if self.orders_companion else 0 :] if self.refers else ()
            ):
                each["spec"].get("template", each)["spec"]["containers"][0]["envFrom"] = [source]
            objects.insert(
                self.companion_after,
                {"apiVersion": "v1", "kind": kind, "metadata": metadata, data: {"v": str(order.settings)}},
            )
        return objects
