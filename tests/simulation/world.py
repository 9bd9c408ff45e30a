"""Plays one scenario, and keeps the record that the invariants are checked against."""

import asyncio
import hashlib
import random
import tempfile
import uuid
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from unittest.mock import patch

import aiohttp

from jobtrail import Checkpoint, Submission
from jobtrail.hosts import StepSubmission
from jobtrail.kube import session
from jobtrail.output import backlog
from jobtrail.submit import identity
from tests.simulation.clock import virtual_loop
from tests.simulation.cluster import Cluster
from tests.simulation.cluster.store import (
    COMPANIONS,
    UID_LABEL,
    is_deleting,
    is_over,
    is_stopped,
    owner_of,
    source_of,
    uid_of,
    verdict_of,
)
from tests.simulation.disk import Disk
from tests.simulation.network import Network, Session
from tests.simulation.others import Others
from tests.simulation.process import Process
from tests.simulation.scenario import TOKEN, Order

LONGEST_WAIT = 1500  # seconds, past which a process counts as hung
_MOST_WORKLOADS = 25  # a process that makes more is taken to go on for ever
_SETTLING = 3  # for requests that are still on their way
_AFTERMATH = 150  # the cluster goes on alone, to show what comes of all that was left


@dataclass(frozen=True)
class Write:
    """A create, a dry run, a patch or a delete that jobtrail sent, and how things stood as it landed."""

    time: float
    process: Process
    request: object
    status: int
    workload: dict | None  # the live object
    before: dict | None  # as it was, unless it was being deleted
    unread: list  # (time, text) of the lines that the cluster served, and that no reader had got

    @property
    def verb(self):
        return self.request.verb

    @property
    def verdict(self):
        return self.before and (verdict_of(self.before) or ("failed" if is_stopped(self.before) else None))


@dataclass(frozen=True)
class CompanionWrite:
    time: float
    process: Process
    verb: str
    unfinished: list  # the workloads that may need it


class World:
    def __init__(self, scenario):
        self.scenario = scenario
        self.processes, self.writes, self.companion_writes, self.transcript = [], [], [], []
        self.workloads = {}  # all that have existed, by uid
        self.made_by = {}  # processes, by the workload's uid
        self.changes = defaultdict(list)  # by uid
        self.hung, self.loop_errors = [], []
        self.plural = "pods" if scenario.work.shape == "pod" else "jobs"
        self.disk = Disk(scenario.disk)
        self.chance = random.Random(scenario.seed)
        self.cluster = Cluster(self._program, self.chance)
        self.cluster.store.listeners.append(self._hear)
        self.others = Others(self)

    def play(self):
        random.seed(self.scenario.seed)  # jobtrail's own jitter
        ids = random.Random(self.scenario.seed)  # of requests, and of runs that were given none
        with virtual_loop(self.cluster.agenda) as self._loop:
            self._loop.set_exception_handler(lambda _, context: self.loop_errors.append(context))
            self.network = Network(
                self._loop, self.scenario.faults, self.chance, Process.on_request, self._serve
            )
            with (
                patch.object(aiohttp, "ClientSession", partial(Session, self.network, self.processes)),
                patch.object(uuid, "uuid4", lambda: uuid.UUID(int=ids.getrandbits(128))),
                patch.object(tempfile, "TemporaryFile", self.disk.temporary_file),
                patch.object(backlog, "_IN_MEMORY", 1 if self.scenario.loud else backlog._IN_MEMORY),
                patch.object(session, "_MOST_WAITS_APART", 1 if self.scenario.shares_watches else 10),
                patch.object(identity, "pbkdf2_hmac", lambda *given: hashlib.pbkdf2_hmac(*given[:3], 1)),
            ):
                self._loop.run_until_complete(self._play())
        return self

    def runs_of(self, uid):
        return [run for run in self.cluster.kubelet.runs if owner_of(run.pod) == uid]

    def state_at(self, uid, time):
        """An object as it was. None if it did not exist, or was being deleted."""
        last = next((each for each in reversed(self.changes[uid]) if each.time <= time), None)
        return None if not last or is_deleting(state := last.as_it_was()) else state

    def note(self, text):
        self.transcript.append((self.cluster.agenda.now, text))

    def _hear(self, change):
        self.changes[uid_of(change.object)].append(change)
        if change.plural == self.plural:
            self.workloads[uid_of(change.object)] = change.object

    def _program(self, pod, number):
        ours = [run for run in self.cluster.kubelet.runs if owner_of(run.pod) not in self.others.namesakes]
        return self.others.program(pod) or self.scenario.work.program(pod, number, len(ours))

    async def _play(self):
        self.others.set_scene(self._loop)
        rival = self.scenario.rival
        await asyncio.gather(
            self._in_turn(self.scenario.invocations), self._in_turn([rival] if rival else [])
        )
        await asyncio.sleep(_SETTLING)
        self.leaked_tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in self.leaked_tasks:
            task.cancel()
        await asyncio.gather(*self.leaked_tasks, return_exceptions=True)
        self.ended_at = self._loop.time()
        self._loop.freeze(_AFTERMATH)

    async def _in_turn(self, invocations):
        process = None
        for invocation in invocations:
            for _ in range(2):  # the event loop takes a sleep of a day for one without end
                await asyncio.sleep(invocation.after / 2)
            if not (process := self._next_process(invocation, process)):
                return
            self.processes.append(process)
            self._loop.catch_up()
            self.note(f"process {process.number}: {invocation.how}")
            running = asyncio.ensure_future(process.run())
            if not await self._ends_in_time(running):
                self.hung.append(process)
                process.killed, process.ended_at = True, self._loop.time()
                return
            running.result()
            self._loop.catch_up()
            self.note(f"process {process.number} ends: {process.error or process.killed or ''}")

    async def _ends_in_time(self, running):
        """It may have had to queue behind another process, so its time begins anew when that one ends."""
        left = longest = LONGEST_WAIT + self.scenario.works_for
        while left > 1 and not running.done():
            await asyncio.wait([running], timeout=left)
            ends = (each.ended_at or 0 for each in self.processes if each not in self.hung)
            left = max(ends, default=0) + longest - self._loop.time()
        return running.done()

    def _next_process(self, invocation, last):
        scenario, how = self.scenario, invocation.how
        if last and not self._has_sequel(last, how):
            return None
        earlier = last if how in ("resume", "give-up") else None
        checkpoint = Checkpoint.loads(last.saved) if earlier else Checkpoint()
        if how == "give-up" and not checkpoint.name:
            return None
        order, options = None, scenario.options
        if earlier:
            order, target, options = last.order, last.target, last.options
        elif scenario.submits and how != "wait":
            order = self._order(how, last)
            target = self._submission(order)
        elif scenario.by_selector:
            target, options = None, options | {"selector": "*"}
        else:
            target = [f"{self.plural}/{name}" for name in scenario.names]
            if how == "wait":
                options = {name: options[name] for name in ("result", "reconnect_timeout") if name in options}
        number, now = len(self.processes), self._loop.time()
        return Process(number, invocation, order, target, options, checkpoint, earlier, now, self.processes)

    def _order(self, how, last):
        order, number = last.order if last else Order("nightly", self.scenario.names), len(self.processes)
        if how in ("other-id", "other-settings", "next-run") or self.scenario.identity == "nobody":
            order = replace(order, run=f"run-{number}")
        changes = {
            "new-round": {"round": f"round {number}"},
            "new-manifest": {"image": number + 1},
            "new-companion": {"settings": number + 1},
            "other-settings": {"settings": 0},
            "fewer": {"names": order.names[:1]},
        }
        return replace(order, **changes.get(how, {}))

    def _submission(self, order):
        manifest, identity = self.scenario.manifest(order), self.scenario.identity
        secret_env = {"TOKEN": TOKEN} if self.scenario.work.has_token else {}
        if identity == "nobody":
            return Submission(manifest, secret_env=secret_env)
        make = StepSubmission if identity == "step" else Submission
        return make(manifest, order.run, order.round, secret_env=secret_env)

    def _has_sequel(self, last, how):
        is_suspended = any(each["spec"].get("suspend") for each in self.workloads.values())
        if last.error or (not self.scenario.submits and is_suspended):
            return False
        if how in ("resume", "give-up"):
            return not last.outcome
        return not (how == "retry" and last.outcome and last.outcome.succeeded)

    def _serve(self, process, request):
        store, verb, now = self.cluster.store, request.verb, self._loop.time()
        name = request.body["metadata"].get("name") if request.method == "POST" else request.name
        is_write = request.method != "GET" and request.plural == self.plural
        if is_write and verb in ("patch", "delete"):
            self.others.before_write(name)
        workload = store.get(self.plural, name) if is_write else None
        before = workload and self.state_at(uid_of(workload), self.cluster.agenda.now)
        unread = self._unread(workload) if before else []
        status, body = self.cluster.server.handle(request.method, request.path, request.params, request.body)
        self.note(f"  {process.number}: {verb} {request.plural} {name} {request.params}: {status}")
        if verb in ("patch", "delete"):
            self.note(f"       {str(request.body)[:300]}")
        if is_write:
            if verb == "create" and status == 201:
                workload = request.body
                process.created.append(workload)
                self.made_by[uid_of(workload)] = process
                if len(process.created) > _MOST_WORKLOADS:
                    self.hung.append(process)
                    process.kill()
            self.writes.append(Write(now, process, request, status, workload, before, unread))
        elif request.plural in COMPANIONS and verb in ("create", "patch", "delete") and status < 300:
            if name.startswith("jobtrail-"):  # parked steps, or `secret_env`
                return status, body
            existing = (
                each for each in store.objects[self.plural].values() if source_of(each) in (None, name)
            )
            unfinished = [each for each in existing if not (is_deleting(each) or verdict_of(each))]
            self.companion_writes.append(CompanionWrite(now, process, verb, unfinished))
        return status, body

    def _unread(self, workload):
        store, kubelet = self.cluster.store, self.cluster.kubelet
        delivered = {line for process in self.processes for line in process.delivered}
        pods = [pod for pod in store.pods_of(workload) if not is_deleting(pod)]
        if is_stopped(workload):  # its controller is about to delete these, whatever else is done
            pods = [pod for pod in pods if is_over(pod) or UID_LABEL not in pod["metadata"]["labels"]]
        runs = filter(None, (kubelet.served_run(pod, previous) for pod in pods for previous in (False, True)))
        return [line for run in runs for line in run.served() if line[1] not in delivered]
