"""Plays one scenario, and keeps the record that the invariants are checked against."""

import asyncio
import copy
import random
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from unittest.mock import patch

import aiohttp

from jobtrail import Connection, SettingsError, Status
from jobtrail.api.follow import delete, rerun
from tests.simulation.clock import virtual_loop
from tests.simulation.cluster import Cluster
from tests.simulation.cluster.admission import QUEUE_LABEL
from tests.simulation.cluster.kubelet import Program
from tests.simulation.cluster.server import status_body
from tests.simulation.cluster.store import name_of
from tests.simulation.errands.scenario import NAME, Call
from tests.simulation.network import Network, Session

_HEAD_START, _QUIET, _LONGEST = 12, 60, 1500  # seconds
_JOBS = "/apis/batch/v1/namespaces/default/jobs"


@dataclass(eq=False)
class Process:
    call: Call
    began_at: float = 0.0
    ended_at: float = 0.0
    last: object = None  # its last update, or its SettingsError
    killed: bool = False
    requests: int = 0
    steps: int = 0
    heard: list = field(default_factory=list)
    denied: set = field(default_factory=set)
    cancel: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task | None = None

    @property
    def is_done(self):
        return isinstance(self.last, Status) and not self.killed

    def on_request(self):
        self.steps += 1
        if self.call.ends_by and self.steps == self.call.step and not self.task.done():
            self.killed = self.call.ends_by == "kill"
            (self.task.cancel if self.killed else self.cancel.set)()


@dataclass(frozen=True)
class Write:
    """One that the server took."""

    time: float
    process: Process
    verb: str
    job: dict  # as it was just before a delete, or just after a create


class World:
    def __init__(self, scenario):
        self.scenario, self.writes, self.applied = scenario, [], set()
        self.processes = [Process(call) for call in (*scenario.calls, Call(run_id="last"))]
        self.chance = random.Random(scenario.seed)
        program = Program(("line",), scenario.works_for / 2, int(scenario.fails), "", scenario.stops_after)
        self.cluster = Cluster(lambda *_: program, self.chance)
        self.swapped_at, self._writes_sent = None, 0

    def manifest(self, image="etl"):
        labels = {"app": "etl"} | ({QUEUE_LABEL: "main"} if self.scenario.queued else {})
        pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}
        template = {"metadata": {"labels": {"role": "load"}, "annotations": {"mesh": "off"}}, "spec": pod}
        spec = {"backoffLimit": 0, "template": template}
        return {"kind": "Job", "metadata": {"name": NAME, "labels": labels}, "spec": spec}

    def play(self):
        random.seed(self.scenario.seed)  # jobtrail's own jitter
        with virtual_loop(self.cluster.agenda) as self._loop:
            self.cluster.server.handle("POST", _JOBS, {}, self.manifest())
            self.cluster.admission.quota = self.scenario.quota
            self._loop.run_until_complete(self._play())

    async def _play(self):
        *rivals, last = self.processes
        await asyncio.sleep(_HEAD_START)
        for processes, faults in ((rivals, self.scenario.faults), ([last], ())):
            network = Network(self._loop, faults, self.chance, Process.on_request, self._serve)
            with patch.object(aiohttp, "ClientSession", partial(Session, network, self.processes)):
                for each in processes:
                    each.task = asyncio.ensure_future(self._run(each))
                await asyncio.wait([each.task for each in processes], timeout=_LONGEST)
            for each in processes:
                if not each.task.cancelled():
                    each.task.result()  # this raises if it still runs
            await asyncio.sleep(_QUIET)

    async def _run(self, process):
        call, server = process.call, f"https://process-{self.processes.index(process)}"
        settings = {"cancel": process.cancel, "namespace": "default"}
        settings["connection"] = Connection(server=server, token="t", verify_tls=False)
        await asyncio.sleep(call.at)
        process.began_at = self._loop.time()
        errand = partial(rerun, run_id=call.run_id, force=call.force) if call.what == "rerun" else delete
        try:
            async with aclosing(errand(NAME, **settings)) as updates:
                async for process.last in updates:
                    pass
        except SettingsError as error:
            process.last = error
        process.ended_at = self._loop.time()

    def _serve(self, process, request):
        store, server, verb = self.cluster.store, self.cluster.server, request.verb
        if verb in ("create", "delete"):
            if self._writes_sent == self.scenario.swapped_at and process is not self.processes[-1]:
                self._swap()
            self._writes_sent += 1
        if self.scenario.outdated and request.method == "POST" and name_of(request.body) == NAME:
            return 403, status_body('admission webhook "policy" denied the request')
        before = copy.deepcopy(store.get("jobs", request.name))
        status, body = server.handle(request.method, request.path, request.params, request.body)
        if verb in ("create", "delete") and status < 300:
            job = before if verb == "delete" else copy.deepcopy(request.body)
            self.writes.append(Write(self._loop.time(), process, verb, job))
        return status, body

    def _swap(self):
        store, self.swapped_at = self.cluster.store, self._loop.time()
        if job := store.get("jobs", NAME):
            job["metadata"].pop("finalizers", None)
            store.delete("jobs", job)
            store.save("jobs", job)
        self.cluster.server.handle("POST", _JOBS, {}, self.manifest("theirs"))
