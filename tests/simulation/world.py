"""Plays one scenario, and keeps the record that the invariants are checked against."""

import asyncio
import random
import tempfile
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

import aiohttp

from jobtrail import Checkpoint, Submission
from jobtrail.output import backlog
from tests.simulation.clock import virtual_loop
from tests.simulation.cluster import Cluster
from tests.simulation.cluster.kubelet import Program
from tests.simulation.cluster.store import (
    COMPANIONS,
    is_deleting,
    is_over,
    is_placeholder,
    owner_of,
    uid_of,
    verdict_of,
)
from tests.simulation.disk import Disk
from tests.simulation.network import Network, Session
from tests.simulation.process import Process
from tests.simulation.scenario import NAME, Work

LONGEST_WAIT = 1500  # seconds, past which a process counts as hung
_SETTLING = 3  # for requests that are still on their way


@dataclass(frozen=True)
class Write:
    """A create, a dry run, a patch or a delete that jobtrail sent, and how things stood as it landed."""

    time: float
    process: Process
    request: object
    status: int
    workload: dict | None
    verdict: str | None
    unread: list  # lines that the cluster served, and that no reader had got


class World:
    def __init__(self, scenario):
        self.scenario = scenario
        self.processes, self.writes, self.transcript = [], [], []
        self.companion_writes = []  # (time, verb, the workloads that were unfinished)
        self.theirs = None  # a workload that jobtrail did not submit
        self.deleted_by_others = set()
        self.rotations = []  # (time, run, lines rotated away)
        self.early_ends = []  # when log responses were ended as if they were complete
        self.hung, self.loop_errors = None, []
        self.plural = "pods" if scenario.work.shape == "pod" else "jobs"
        self.disk = Disk(scenario.disk)
        self._chance = random.Random(scenario.seed)
        self.cluster = Cluster(self._program, self._chance)
        self.cluster.admission.counted = self.plural

    def play(self):
        random.seed(self.scenario.seed)  # jobtrail's own jitter
        with virtual_loop(self.cluster.agenda) as self._loop:
            self._loop.set_exception_handler(lambda _, context: self.loop_errors.append(context))
            self.network = Network(
                self._loop, self.scenario.faults, self._chance, Process.on_request, self._serve
            )
            with (
                patch.object(aiohttp, "ClientSession", partial(Session, self.network, self.processes)),
                patch.object(tempfile, "TemporaryFile", self.disk.temporary_file),
                patch.object(backlog, "_IN_MEMORY", 1 if self.scenario.loud else backlog._IN_MEMORY),
            ):
                self._loop.run_until_complete(self._play())
        return self

    @property
    def workloads(self):
        """All that have existed, by uid."""
        changes = self.cluster.store.history
        return {uid_of(each.object): each.object for each in changes if each.plural == self.plural}

    def runs_of(self, uid):
        return [run for run in self.cluster.kubelet.runs if owner_of(run.pod) == uid]

    async def _play(self):
        self._set_scene()
        for invocation in self.scenario.invocations:
            await asyncio.sleep(invocation.after)
            if not (process := self._next_process(invocation)):
                break
            self.processes.append(process)
            self._note(f"process {process.number}: {invocation.how}")
            running = asyncio.ensure_future(process.run())
            if not (await asyncio.wait([running], timeout=LONGEST_WAIT))[0]:
                self.hung, process.killed = process, True
                break
            running.result()
            self._note(f"process {process.number} ends: {process.error or process.killed or ''}")
        await asyncio.sleep(_SETTLING)
        self.leaked_tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in self.leaked_tasks:
            task.cancel()
        await asyncio.gather(*self.leaked_tasks, return_exceptions=True)

    def _next_process(self, invocation):
        scenario, last, how = self.scenario, self.processes[-1] if self.processes else None, invocation.how
        target = last.target if last else Submission(scenario.manifest(), "the-step")
        if not self.scenario.submits:
            target = None if scenario.by_selector else [f"{self.plural}/{name}" for name in scenario.names]
        elif how == "new-round":
            target = Submission(target.job, target.run_id, f"round {len(self.processes)}")
        elif how == "new-manifest":
            target = Submission(scenario.manifest(len(self.processes) + 1), target.run_id, target.round)
        takes_over = how in ("resume", "give-up")
        if last and not self._has_sequel(last, how):
            return None
        checkpoint = Checkpoint.loads(last.saved) if takes_over else Checkpoint()
        if how == "give-up" and not checkpoint.name:
            return None
        earlier = last if takes_over else None
        number, now = len(self.processes), self._loop.time()
        options = scenario.options | ({"selector": "*"} if scenario.by_selector else {})
        return Process(number, invocation, target, options, checkpoint, earlier, now)

    def _has_sequel(self, last, how):
        is_suspended = any(each["spec"].get("suspend") for each in self.workloads.values())
        if last.error or (not self.scenario.submits and is_suspended):
            return False
        if how in ("resume", "give-up"):
            return not last.outcome
        return not (how == "retry" and last.outcome and last.outcome.succeeded)

    def _program(self, pod, number):
        if self.scenario.namesake and owner_of(pod) == uid_of(self.theirs):
            lasts = 0.1 if self.scenario.namesake == "finished" else 10**5
            return Program(("theirs",), lasts, stops_after=60)
        return self.scenario.work.program(
            pod, number, len(self.cluster.kubelet.runs) - bool(self.scenario.namesake)
        )

    def _set_scene(self):
        scenario, cluster = self.scenario, self.cluster
        if scenario.namesake or not scenario.submits:
            work = Work("pod" if self.plural == "pods" else "job") if scenario.namesake else scenario.work
            for name in [NAME] if scenario.namesake else scenario.names:
                cluster.server.handle(
                    "POST", f"/namespaces/default/{self.plural}", {}, work.manifest(1, name)
                )
            self.theirs = cluster.store.get(self.plural, NAME)
        if scenario.namesake:
            self._loop.freeze(6)
        cluster.kubelet.nodes = [f"node-{number}" for number in range(1, len(scenario.nodes) + 1)]
        for node, state in zip(cluster.kubelet.nodes, scenario.nodes, strict=True):
            if state == "refusing":
                cluster.kubelet.refusing.add(node)
            elif state != "sound":
                cluster.kubelet.broken_until[node] = cluster.agenda.now + state
        if scenario.namesake == "terminating":
            cluster.store.delete(self.plural, self.theirs)
        for time, what, seconds in scenario.events:
            if seconds:
                self._hold_up(what, seconds)
            else:
                cluster.agenda.after(time, self._happen, what)

    def _hold_up(self, what, seconds):
        cluster = self.cluster
        if what in ("quota-full", "quota-of-one"):
            cluster.admission.quota, cluster.admission.used_by_others = 1, what == "quota-full"
            cluster.agenda.after(seconds, setattr, cluster.admission, "quota", None)
        elif what == "nodes-busy":
            cluster.kubelet.busy_until = cluster.agenda.now + seconds
        else:
            cluster.kubelet.secret_missing_until = cluster.agenda.now + seconds

    def _happen(self, what):
        store, kubelet = self.cluster.store, self.cluster.kubelet
        self._note(what)
        if what == "evict":
            if pods := [
                pod
                for pod in store.objects["pods"].values()
                if not (is_over(pod) or is_deleting(pod) or is_placeholder(pod))
            ]:
                pod = self._chance.choice(pods)
                self.deleted_by_others.add(uid_of(pod))
                kubelet.evict(pod)
        elif what == "delete":
            for workload in list(store.objects[self.plural].values()):
                self.deleted_by_others.add(uid_of(workload))
                store.delete(self.plural, workload)
        elif what == "rotate":
            kubelet.rotate()
            self.rotations += [(self.cluster.agenda.now, run, run.rotated) for run in kubelet.running()]
        elif what == "compact":
            self.cluster.server.oldest_version = store.version
            self.network.disturb_streams("cut")
        else:
            self.early_ends += [self.cluster.agenda.now] * (what == "end_early")
            self.network.disturb_streams(what)

    def _serve(self, process, request):
        store, verb = self.cluster.store, request.verb
        name = request.body["metadata"].get("name") if request.method == "POST" else request.name
        if request.plural in COMPANIONS:
            return self._serve_companion(process, request)
        before = store.get(request.plural, name) if request.method != "GET" else None
        exists = before and not is_deleting(before)
        verdict, unread = (verdict_of(before), self._unread(before)) if exists else (None, [])
        status, body = self.cluster.server.handle(request.method, request.path, request.params, request.body)
        self._note(f"  {process.number}: {verb} {request.plural} {name} {request.params}: {status}")
        if request.method != "GET":
            workload = before or store.get(request.plural, name)
            self.writes.append(Write(self._loop.time(), process, request, status, workload, verdict, unread))
            if verb == "create" and status == 201:
                process.created.append(workload)
        return status, body

    def _serve_companion(self, process, request):
        status, body = self.cluster.server.handle(request.method, request.path, request.params, request.body)
        self._note(f"  {process.number}: {request.verb} the ConfigMap: {status}")
        if request.verb in ("create", "patch", "delete") and status < 300:
            existing = self.cluster.store.objects[self.plural].values()
            unfinished = [each for each in existing if not (is_deleting(each) or verdict_of(each))]
            self.companion_writes.append((self._loop.time(), request.verb, unfinished))
        return status, body

    def _unread(self, workload):
        store, kubelet = self.cluster.store, self.cluster.kubelet
        delivered = {line for process in self.processes for line in process.delivered}
        pods = [pod for pod in store.pods_of(workload) if not is_deleting(pod)]
        runs = filter(None, (kubelet.served_run(pod, previous) for pod in pods for previous in (False, True)))
        return [text for run in runs for _, text in run.served() if text not in delivered]

    def _note(self, text):
        self.transcript.append((self._loop.time(), text))
