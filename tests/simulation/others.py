"""All that other people, and chance, do to the cluster during a scenario."""

from itertools import count

from tests.simulation.cluster.kubelet import Program
from tests.simulation.cluster.store import is_deleting, is_over, name_of, owner_of, uid_of
from tests.simulation.scenario import COMPANION, FIRST_MIB, FOR_GOOD, LATE_NAME, LIMIT_RANGE_MIB, NAME, Work

_PREEMPTED_FOR = 30
_NEWCOMER_LASTS = 40


class Others:
    def __init__(self, world):
        self.namesakes = {}  # somebody else's workloads: for how long each runs, by uid
        self.deleted = set()  # the uids of workloads and pods
        self.rotations = []  # (run, lines rotated away)
        self.early_ends = []  # when log responses were ended as if they were complete
        self._world, self._scenario, self._cluster = world, world.scenario, world.cluster
        self._writes = count()

    def program(self, pod):
        lasts = self.namesakes.get(owner_of(pod))
        return lasts and Program((f"theirs, in {uid_of(pod)}",), lasts, stops_after=60)

    def set_scene(self, loop):
        scenario, cluster = self._scenario, self._cluster
        cluster.admission.counted = self._world.plural
        if scenario.namesake:
            namesake = self._add_namesake(NAME, 0.1 if scenario.namesake == "finished" else FOR_GOOD)
            loop.freeze(6)
            if scenario.namesake == "terminating":
                cluster.store.delete(self._world.plural, namesake)
        if scenario.companion_exists:
            body = {
                "apiVersion": "v1",
                "kind": "ConfigMap",
                "metadata": {"name": COMPANION},
                "data": {"v": "99"},
            }
            params = {"fieldManager": "kubectl-client-side-apply"}
            cluster.server.handle("POST", "/namespaces/default/configmaps", params, body)
        for name in () if scenario.submits else scenario.names:
            self._create(scenario.work.manifest(1, name))
        cluster.kubelet.nodes = [f"node-{number}" for number in range(1, len(scenario.nodes) + 1)]
        for node, state in zip(cluster.kubelet.nodes, scenario.nodes, strict=True):
            if state == "refusing":
                cluster.kubelet.refusing.add(node)
            elif state != "sound":
                cluster.kubelet.broken_until[node] = cluster.agenda.now + state
        cluster.admission.most_mib = LIMIT_RANGE_MIB if scenario.memory_bound == "limit-range" else None
        cluster.admission.fixed_mib = FIRST_MIB if scenario.memory_bound == "webhook" else None
        for time, what, seconds in scenario.events:
            if seconds:
                self._hold_up(what, seconds)
            else:
                cluster.agenda.after(time, self._happen, what)

    def before_write(self, name):
        """The worst moment for a namesake to come is between a read and the write that rests on it."""
        if next(self._writes) == self._scenario.swapped_at:
            self._recreate(self._cluster.store.get(self._world.plural, name))

    def _create(self, manifest):
        path = f"/namespaces/default/{self._world.plural}"
        return manifest if self._cluster.server.handle("POST", path, {}, manifest)[0] == 201 else None

    def _add_namesake(self, name, lasts):
        if namesake := self._create(Work("pod" if self._world.plural == "pods" else "job").manifest(1, name)):
            self.namesakes[uid_of(namesake)] = lasts
        return namesake

    def _recreate(self, workload):
        """A bare pod keeps its name until it has stopped, and then nothing takes its place."""
        if workload:
            self._delete(workload)
            self._add_namesake(name_of(workload), _NEWCOMER_LASTS)

    def _delete(self, workload):
        self.deleted.add(uid_of(workload))
        self._cluster.store.delete(self._world.plural, workload)

    def _hold_up(self, what, seconds):
        cluster = self._cluster
        until = cluster.agenda.now + seconds
        if what in ("quota-full", "quota-of-one"):
            cluster.admission.quota, cluster.admission.used_by_others = 1, what == "quota-full"
            cluster.agenda.after(seconds, setattr, cluster.admission, "quota", None)
        elif what == "quota-of-pods":  # as many as one run makes, if none fails
            cluster.admission.most_pods = self._scenario.work.manifest()["spec"].get("completions", 1)
            cluster.agenda.after(seconds, setattr, cluster.admission, "most_pods", None)
        elif what == "nodes-busy":
            cluster.kubelet.busy_until = until
        elif what == "queue-full":
            cluster.queue.full_until = until
        else:
            cluster.kubelet.secret_missing_until = until

    def _happen(self, what):
        world, store, kubelet = self._world, self._cluster.store, self._cluster.kubelet
        world.note(what)
        if what == "evict":
            if pods := [
                pod for pod in store.objects["pods"].values() if not (is_over(pod) or is_deleting(pod))
            ]:
                pod = world.chance.choice(pods)
                self.deleted.add(uid_of(pod))
                kubelet.evict(pod)
        elif what == "collect":  # as when their node goes
            for pod in list(filter(is_over, store.objects["pods"].values())):
                self.deleted.add(uid_of(pod))
                store.delete("pods", pod)
        elif what in ("delete", "recreate"):
            for workload in list(store.objects[world.plural].values()):
                (self._delete if what == "delete" else self._recreate)(workload)
        elif what == "appear":
            self._create(self._scenario.work.manifest(1, LATE_NAME))
        elif what == "preempt":
            self._cluster.queue.preempt(_PREEMPTED_FOR)
        elif what == "rotate":
            kubelet.rotate()
            self.rotations += [(run, run.rotated) for run in kubelet.running()]
        elif what == "compact":
            self._cluster.server.oldest_version = store.version
            world.network.disturb_streams("cut")
        else:
            self.early_ends += [self._cluster.agenda.now] * (what == "end_early")
            world.network.disturb_streams(what)
