"""The controller of a `Batch`. It runs a driver beside a helper, and reruns a driver under the same name."""

import copy

from tests.simulation.cluster.store import FOREGROUND, is_deleting, is_over, name_of, owner_of, uid_of

PLURAL = "batches"  # which only discovery can tell
DISCOVERY = {
    "/apis/example.test": {"versions": [{"groupVersion": "example.test/v1"}]},
    "/apis/example.test/v1": {"resources": [{"kind": "Batch", "name": PLURAL, "namespaced": True}]},
}
FINAL = ("Done", "Failed", "Cancelled")
_LONG_PAUSE = 1100  # seconds, which is longer than any grace


def pod_of(batch, role, name):
    owner = {"kind": "Batch", "name": name_of(batch), "uid": uid_of(batch)}
    metadata = {"name": name, "labels": {"batch": name_of(batch), "role": role}, "ownerReferences": [owner]}
    spec = {"restartPolicy": "Never", "containers": [{"name": "main", "image": role}]}
    return {"kind": "Pod", "metadata": metadata, "spec": spec, "status": {"phase": "Pending"}}


class Operator:
    def __init__(self, cluster, scenario, chance):
        self.batches = {}  # all that have existed, by uid
        self._store, self._agenda, self._kubelet = cluster.store, cluster.agenda, cluster.kubelet
        self._scenario, self._chance = scenario, chance
        self._store.objects[PLURAL] = {}
        self._store.listeners.append(self._hear)

    def _hear(self, change):
        if change.plural == PLURAL:
            self.batches[uid_of(change.object)] = change.object
        if change.plural in (PLURAL, "pods") and (batch := self.batches.get(owner_of(change.object))):
            self._agenda.after(self._chance.uniform(0.05, 1.5), self._sync, batch)

    def _sync(self, batch):
        before, pods = copy.deepcopy(batch), self._store.pods_of(batch)
        spec, status = batch["spec"], batch["status"]
        if is_deleting(batch):
            self._delete(pods)
            if not pods and FOREGROUND in batch["metadata"].get("finalizers", ()):
                batch["metadata"]["finalizers"].remove(FOREGROUND)
        elif status.get("phase") in FINAL:
            self._delete(pod for pod in pods if not is_over(pod))
        elif spec.get("cancel"):
            status["phase"] = "Cancelled"
        elif spec.get("suspend"):
            self._delete(pods)
        else:
            self._run(batch, pods)
        if batch != before:
            self._store.save(PLURAL, batch)

    def _run(self, batch, pods):
        status, name = batch["status"], f"{name_of(batch)}-driver"
        driver = next((pod for pod in pods if name_of(pod) == name), None)
        standstill = self._scenario.standstill
        if "helper" in standstill and not (driver or self._helper_is_ready(batch, pods)):
            return
        if not (driver or self._store.get("pods", name)):
            status |= {"phase": "Running", "tries": status.get("tries", 0) + 1}
            self._store.create("pods", pod_of(batch, "driver", name))
            if not pods:
                self._add_helper(batch)
        elif not driver:  # a namesake's is still stopping
            self._agenda.after(1, self._sync, batch)
        elif is_deleting(driver) or not is_over(driver):
            return
        elif driver["status"]["phase"] == "Succeeded":
            phase, outcome = self._scenario.ending
            # The outcome comes first, as a RayJob's does.
            status |= {"phase": phase} if status.get("outcome") == outcome else {"outcome": outcome}
        elif standstill == "operator-stops":
            return
        elif status["tries"] > self._scenario.reruns:
            status["phase"] = "Failed"
        else:
            status["phase"] = "Failing"
            self._agenda.after(_LONG_PAUSE if standstill == "long-pause" else 3, self._delete, [driver])

    def _helper_is_ready(self, batch, pods):
        """As the MPI operator does, it replaces a helper that was deleted, and never one that has ended."""
        batch["status"]["phase"] = "Starting"
        if not pods:
            self._add_helper(batch)
        elif not is_over(pods[0]):
            self._agenda.after(2, self._sync, batch)
        elif self._scenario.standstill == "dead-helper-is-deleted":
            self._agenda.after(45, self._delete, pods)
        runs = (run for run in self._kubelet.running() if owner_of(run.pod) == uid_of(batch))
        return any(self._agenda.now - run.started_at > 3 for run in runs)

    def _add_helper(self, batch):
        self._store.create("pods", pod_of(batch, "helper", f"helper-{self._store.version}"))

    def _delete(self, pods):
        for pod in list(pods):
            self._store.delete("pods", pod)
