"""The scheduler and its nodes: they run each pod's one container, keep its log, and report on it late."""

from dataclasses import dataclass, field

from tests.simulation.cluster.agenda import rfc3339, rfc3339_nano, virtual_time
from tests.simulation.cluster.store import COMPANIONS, is_deleting, is_over, name_of, source_of, uid_of

LONGEST_MESSAGE = 4096
_BUSY = (
    "0/1 nodes are available: 1 Insufficient cpu. "
    "preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
)
_NO_NODE = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector."
_OVERDUE = "Pod was active on the node longer than the specified deadline"
_KILLED = 137


@dataclass(frozen=True)
class Program:
    """What one run of a container does. It prints its lines at even intervals, and exits after one more."""

    lines: tuple = ()
    interval: float = 1.0
    exit_code: int = 0
    message: str = ""  # written to /dev/termination-log
    stops_after: float = 0.0  # seconds from SIGTERM to its exit
    stop_code: int = 143
    out_of_memory: bool = False  # is why it exits


@dataclass(eq=False)
class Run:
    pod: dict
    number: int
    program: Program
    started_at: float
    ended_at: float | None = None
    exit_code: int | None = None
    stopped: bool = False  # it got SIGTERM
    printed: list = field(default_factory=list)  # (time, text)
    rotated: int = 0  # how many of those lines are in files that are no longer served
    followers: list = field(default_factory=list)

    def served(self):
        return self.printed[self.rotated :]


class Kubelet:
    def __init__(self, store, agenda, programs, chance):
        self.runs = []
        self.busy_until = 0.0  # no pod gets a node before this
        self.secret_missing_until = 0.0
        self.nodes = ["node-1"]  # a pod gets the first that it allows and does not dislike
        self.broken_until = {}  # by node: it can make no sandbox before this
        self.refusing = set()  # the nodes that turn every pod away
        self._store, self._agenda, self._programs, self._chance = store, agenda, programs, chance
        self._stopping, self._overdue = set(), set()  # of pod uids
        self._reported = {}  # by pod uid: the run that its status shows
        store.listeners.append(self._hear)

    def running(self):
        return [run for run in self.runs if run.ended_at is None]

    def served_run(self, pod, previous=False):
        """A request for a log means the run that the pod's status shows, or the one before."""
        if run := self._reported.get(uid_of(pod)):
            backing_off = "waiting" in pod["status"]["containerStatuses"][0]["state"]
            number = run.number - (previous and not backing_off)
            return next((each for each in self.runs if each.pod is pod and each.number == number), None)
        return None

    def rotate(self):
        for run in self.running():
            run.rotated = len(run.printed)

    def evict(self, pod):
        disruption = {"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}
        disruption["lastTransitionTime"] = rfc3339(self._agenda.now)
        pod["status"]["conditions"] = [disruption | {"message": "Eviction API: evicting"}]
        self._store.save("pods", pod)
        self._store.delete("pods", pod)

    def _hear(self, change):
        pod = change.object
        if change.plural != "pods":
            return
        if change.type == "ADDED":
            self._soon(self._schedule, pod)
        elif is_deleting(pod) and uid_of(pod) not in self._stopping:
            self._stopping.add(uid_of(pod))
            self._soon(self._stop, pod)
        elif "activeDeadlineSeconds" in pod["spec"] and "startTime" in pod["status"] and not is_over(pod):
            due = virtual_time(pod["status"]["startTime"]) + pod["spec"]["activeDeadlineSeconds"]
            self._agenda.after(max(0, due - self._agenda.now), self._soon, self._end_overdue, pod)

    def _end_overdue(self, pod):
        if not is_over(pod) and uid_of(pod) not in self._overdue:
            self._overdue.add(uid_of(pod))
            self._store.add_event(pod, "DeadlineExceeded", _OVERDUE)
            self._stop(pod)

    def _soon(self, action, *arguments):
        self._agenda.after(self._chance.uniform(0.02, 0.8), action, *arguments)

    def _schedule(self, pod):
        if is_deleting(pod) or pod["spec"].get("schedulingGates"):
            return
        allowed = (node for node in self.nodes if node not in excluded_by(pod))
        node = min(allowed, key=lambda node: node in disliked_by(pod), default=None)
        if not node or self._agenda.now < self.busy_until:
            unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
            pod["status"]["conditions"] = [unplaced | {"message": _BUSY if node else _NO_NODE}]
            self._store.save("pods", pod)
            if node:
                self._agenda.after(self.busy_until - self._agenda.now + 0.1, self._schedule, pod)
            return
        placed = {"type": "PodScheduled", "status": "True", "lastTransitionTime": rfc3339(self._agenda.now)}
        pod["spec"]["nodeName"], pod["status"]["conditions"] = node, [placed]
        pod["status"]["startTime"] = rfc3339(self._agenda.now)
        self._store.add_event(pod, "Scheduled", f"Successfully assigned to {node}")
        if node in self.refusing:
            pod["status"] |= {"phase": "Failed", "reason": "OutOfcpu", "message": "Pod was rejected"}
            self._store.save("pods", pod)
        else:
            self._report(pod, {"waiting": {"reason": "ContainerCreating"}})
            self._soon(self._start, pod, 0)

    def _start(self, pod, number):
        if is_deleting(pod) or uid_of(pod) in self._overdue:
            return
        container = pod["spec"]["containers"][0]
        if self._agenda.now < self.broken_until.get(pod["spec"]["nodeName"], 0):
            self._store.add_event(pod, "FailedCreatePodSandBox", "the network plugin failed", "Warning")
            self._agenda.after(self._chance.uniform(11, 15), self._start, pod, number)
        elif " " in container["image"]:
            self._report(
                pod, {"waiting": {"reason": "InvalidImageName", "message": "invalid reference format"}}
            )
        elif self._agenda.now < self.secret_missing_until or self._lacks_source(pod):
            missing = {"reason": "CreateContainerConfigError", "message": 'secret "db" not found'}
            self._report(pod, {"waiting": missing})
            self._agenda.after(12, self._start, pod, number)
        else:
            run = Run(pod, number, self._programs(pod, number), self._agenda.now)
            self.runs.append(run)
            self._store.add_event(pod, "Started", "Started container", container=container["name"])
            self._report(pod, {"running": {"startedAt": rfc3339(run.started_at)}}, run, phase="Running")
            self._step(run)

    def _lacks_source(self, pod):
        return (name := source_of(pod)) and not any(self._store.get(plural, name) for plural in COMPANIONS)

    def _step(self, run):
        if run.ended_at is not None:
            return
        if len(run.printed) == len(run.program.lines):
            self._exit(run, run.program.exit_code)
            return
        run.printed.append((self._agenda.now, run.program.lines[len(run.printed)]))
        for follower in list(run.followers):
            follower.write(stamped(run.printed[-1]))
        self._agenda.after(run.program.interval, self._step, run)

    def _exit(self, run, code):
        if run.ended_at is None:
            run.ended_at, run.exit_code = self._agenda.now, code
            for follower in list(run.followers):
                follower.end()
            self._soon(self._report_exit, run)

    def _report_exit(self, run):
        pod = run.pod
        is_ending = is_deleting(pod) or uid_of(pod) in self._overdue
        if run.exit_code and pod["spec"]["restartPolicy"] == "OnFailure" and not is_ending:
            self._report(pod, {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off"}}, run)
            self._agenda.after(self._chance.choice((0.5, 10)), self._start, pod, run.number + 1)
        else:
            self._end_pod(pod, run)

    def _stop(self, pod):
        run = next((run for run in reversed(self.runs) if run.pod is pod), None)
        if run and run.ended_at is None:
            run.stopped, program = True, run.program
            grace = pod["metadata"].get("deletionGracePeriodSeconds", 30)
            code = program.stop_code if program.stops_after <= grace else _KILLED
            self._agenda.after(min(grace, program.stops_after), self._exit, run, code)
        elif pod["spec"].get("nodeName"):
            self._end_pod(pod, run)
        else:
            self._agenda.after(self._chance.uniform(0, 20), self._collect, pod)

    def _collect(self, pod):
        """The pod garbage collector ends a deleted pod that has no node, and so no kubelet."""
        if self._store.exists("pods", pod):
            pod["status"]["phase"] = "Failed"
            self._store.save("pods", pod)

    def _end_pod(self, pod, run):
        if not is_over(pod):
            phase = "Succeeded" if run and run.exit_code == 0 else "Failed"
            if uid_of(pod) in self._overdue:
                phase = "Failed"
                pod["status"] |= {"reason": "DeadlineExceeded", "message": _OVERDUE}
            unknown = {"exitCode": _KILLED, "reason": "ContainerStatusUnknown"}
            self._report(pod, {"terminated": _terminated(run) if run else unknown}, run, phase)
        if is_deleting(pod):
            self._soon(self._store.delete, "pods", pod, 0)

    def _report(self, pod, state, run=None, phase=None):
        status = {"name": pod["spec"]["containers"][0]["name"], "state": state, "restartCount": 0}
        if run := run or self._reported.get(uid_of(pod)):
            self._reported[uid_of(pod)] = run
            status |= {"restartCount": run.number, "containerID": _container_id(run)}
            pod["status"]["containerStatuses"] = [status]
            if earlier := self.served_run(pod, previous=True):
                status["lastState"] = {"terminated": _terminated(earlier)}
        pod["status"] |= {"containerStatuses": [status], "phase": phase or pod["status"]["phase"]}
        self._store.save("pods", pod)


def excluded_by(pod):
    required = _node_affinity(pod).get("requiredDuringSchedulingIgnoredDuringExecution", {})
    return _nodes_not_in(required.get("nodeSelectorTerms", ()))


def disliked_by(pod):
    preferred = _node_affinity(pod).get("preferredDuringSchedulingIgnoredDuringExecution", ())
    return _nodes_not_in(each["preference"] for each in preferred)


def _node_affinity(pod):
    return pod["spec"].get("affinity", {}).get("nodeAffinity", {})


def _nodes_not_in(terms):
    matches = (
        each for term in terms for kind in ("matchFields", "matchExpressions") for each in term.get(kind, ())
    )
    return {
        node
        for match in matches
        if match["key"] in ("metadata.name", "kubernetes.io/hostname") and match["operator"] == "NotIn"
        for node in match["values"]
    }


def is_out_of_memory(run):
    return (
        run.program.out_of_memory and len(run.printed) == len(run.program.lines) and run.exit_code == _KILLED
    )


def stamped(line):
    time, text = line
    return f"{rfc3339_nano(time)} {text}\n".encode()


def _container_id(run):
    return f"containerd://{name_of(run.pod)}-{uid_of(run.pod)}-{run.number}"


def _terminated(run):
    return {
        "exitCode": run.exit_code,
        "reason": "OOMKilled" if is_out_of_memory(run) else "Error" if run.exit_code else "Completed",
        "message": run.program.message[-LONGEST_MESSAGE:],
        "startedAt": rfc3339(run.started_at),
        "finishedAt": rfc3339(run.ended_at),
        "containerID": _container_id(run),
    }
