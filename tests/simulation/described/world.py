"""Plays one scenario, and keeps the record that the invariants are checked against."""

import asyncio
import hashlib
import json
import random
import uuid
from functools import partial
from unittest.mock import patch

import aiohttp

from jobtrail import Checkpoint, Submission
from jobtrail.submit import identity
from tests.simulation.clock import virtual_loop
from tests.simulation.cluster import Cluster
from tests.simulation.cluster.kubelet import Program
from tests.simulation.cluster.server import Body
from tests.simulation.cluster.store import owner_of, uid_of
from tests.simulation.described.operator import DISCOVERY, Operator, pod_of
from tests.simulation.described.scenario import NAME, PATIENCE
from tests.simulation.network import Network, Session
from tests.simulation.process import Process

_HEAD_START, _AFTERMATH, _LONGEST = 12, 60, PATIENCE + 100  # seconds


class World:
    def __init__(self, scenario):
        self.scenario, self.processes, self.transcript, self.applied = scenario, [], [], set()
        self.chance = random.Random(scenario.seed)
        self.cluster = Cluster(self._program, self.chance)
        self.operator = Operator(self.cluster, scenario, self.chance)

    @property
    def drivers(self):
        """The runs that did the work."""
        runs = (run for run in self.cluster.kubelet.runs if owner_of(run.pod) in self.operator.batches)
        return [run for run in runs if run.pod["metadata"]["labels"]["role"] == "driver"]

    def states_of(self, uid, until):
        changes = (each for each in self.cluster.store.history if uid_of(each.object) == uid)
        return [each.as_it_was() for each in changes if each.time <= until]

    def play(self):
        random.seed(self.scenario.seed)  # jobtrail's own jitter
        ids = random.Random(self.scenario.seed)
        with virtual_loop(self.cluster.agenda) as self._loop:
            network = Network(self._loop, self.scenario.faults, self.chance, Process.on_request, self._serve)
            with (
                patch.object(aiohttp, "ClientSession", partial(Session, network, self.processes)),
                patch.object(uuid, "uuid4", lambda: uuid.UUID(int=ids.getrandbits(128))),
                patch.object(identity, "pbkdf2_hmac", lambda *given: hashlib.pbkdf2_hmac(*given[:3], 1)),
            ):
                self._loop.run_until_complete(self._play())

    def _program(self, pod, _):
        lines = tuple(f"{uid_of(pod)} {number}" for number in range(3))
        if pod["metadata"]["labels"]["role"] == "helper":
            first = _LONGEST if self.cluster.kubelet.runs[self.scenario.leftover :] else 0.1
            intervals = {"helper-dies": 0.1, "dead-helper-is-deleted": first, "helper-dies-later": 5}
            return Program(lines, intervals.get(self.scenario.standstill, _LONGEST), exit_code=3)
        if owner_of(pod) not in self.operator.batches:
            return Program(lines)
        fails = self.scenario.is_hopeless or len(self.drivers) < self.scenario.failures
        return Program(lines, self.scenario.interval, int(fails))

    async def _play(self):
        if self.scenario.leftover:
            namesake = {"metadata": {"name": NAME, "uid": "uid-namesake"}}
            self.cluster.store.create("pods", pod_of(namesake, "driver", "leftover"))
        await asyncio.sleep(_HEAD_START)
        last, submission = None, Submission(self.scenario.manifest, "nightly")
        for invocation in self.scenario.invocations:
            earlier = last if invocation.how == "resume" else None
            if earlier and earlier.outcome:
                continue
            await asyncio.sleep(invocation.after)
            checkpoint = Checkpoint.loads(earlier.saved) if earlier else Checkpoint()
            given = (submission, self.scenario.options, checkpoint, earlier, self._loop.time())
            last = Process(len(self.processes), invocation, None, *given, self.processes)
            self.processes.append(last)
            await asyncio.wait_for(last.run(), _LONGEST)
        await asyncio.sleep(_AFTERMATH)
        self._loop.catch_up()

    def _serve(self, process, request):
        if request.path in DISCOVERY:
            return 200, Body(json.dumps(DISCOVERY[request.path]).encode())
        status, body = self.cluster.server.handle(request.method, request.path, request.params, request.body)
        said = f"  {process.number}: {request.verb} {request.plural} {request.name}: {status}"
        self.transcript.append((self._loop.time(), said))
        return status, body
