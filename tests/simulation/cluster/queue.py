"""A queue as Kueue keeps it: it alone decides whether a Job with its label is suspended."""

from tests.simulation.cluster.admission import QUEUE_LABEL
from tests.simulation.cluster.store import holds, uid_of


class Queue:
    def __init__(self, store, agenda, chance):
        self.full_until = 0.0
        self._store, self._agenda, self._chance = store, agenda, chance
        self._admitted = {}  # by uid: with how many pods
        store.listeners.append(self._hear)

    def preempt(self, seconds):
        """Every Job goes back to the queue, which is then full for so long."""
        self.full_until = self._agenda.now + seconds
        self._admitted.clear()
        for job in list(self._store.objects["jobs"].values()):
            self._sync(job)

    def _hear(self, change):
        if change.plural == "jobs" and _is_queued(change.object):
            self._agenda.after(self._chance.uniform(0.01, 0.3), self._sync, change.object)

    def _sync(self, job):
        if not (_is_queued(job) and self._store.exists("jobs", job)) or holds(job, "Complete", "Failed"):
            return
        spec = job["spec"]
        # A Job whose size has changed is no longer what was admitted, and queues anew.
        is_admitted = self._admitted.get(uid_of(job)) == spec["parallelism"]
        if not is_admitted and not spec.get("suspend"):
            spec["suspend"] = True
            job["status"].pop("startTime", None)
            self._store.save("jobs", job)
        elif not is_admitted and self._agenda.now < self.full_until:
            self._agenda.after(self.full_until - self._agenda.now + 0.01, self._sync, job)
        elif spec.get("suspend"):
            self._admitted[uid_of(job)], spec["suspend"] = spec["parallelism"], False
            job["metadata"]["generation"] = job["metadata"].get("generation", 1) + 1
            self._store.save("jobs", job)


def _is_queued(job):
    return QUEUE_LABEL in job["metadata"].get("labels", {})
