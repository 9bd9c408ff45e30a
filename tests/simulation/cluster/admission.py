"""What a namespace does to a new object before it is stored: webhooks, a LimitRange and a quota."""

from tests.simulation.cluster.store import Refusal, name_of

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_UNITS = {"Ki": 2**-10, "Mi": 1, "Gi": 2**10}


class Admission:
    def __init__(self, store):
        self.fixed_mib = None  # a webhook gives every pod this memory limit
        self.most_mib = None  # a LimitRange's maximum
        self.quota = None  # the most objects of the plural `counted` that may exist
        self.counted = "jobs"
        self.used_by_others = 0
        self.most_pods = None  # another quota, which counts finished pods too
        self.refused_at = []  # by a quota
        self._store = store

    def admit(self, plural, thing):
        forbidden = f'{plural} "{name_of(thing)}" is forbidden'
        if plural == "jobs" and QUEUE_LABEL in thing["metadata"].get("labels", {}):
            thing["spec"]["suspend"] = True
        if plural == "pods" and self.fixed_mib:
            resources = thing["spec"]["containers"][0].setdefault("resources", {})
            resources["limits"] = {"memory": f"{self.fixed_mib}Mi"}
            resources["requests"] = dict(resources["limits"])
        if plural == "pods" and self.most_mib and (limit := limit_mib(thing)) > self.most_mib:
            bound = f"maximum memory usage per Container is {self.most_mib}Mi, but limit is {limit:g}Mi"
            raise Refusal(403, f"{forbidden}: {bound}")
        if plural == self.counted:
            self._count(plural, forbidden, self.quota, self.used_by_others)
        if plural == "pods":
            self._count(plural, forbidden, self.most_pods)

    def _count(self, plural, forbidden, quota, used_by_others=0):
        if quota is not None and (used := len(self._store.objects[plural]) + used_by_others) >= quota:
            self.refused_at.append(self._store.agenda.now)
            counted = "count/jobs.batch" if plural == "jobs" else "count/pods"
            amounts = f"requested: {counted}=1, used: {counted}={used}, limited: {counted}={quota}"
            raise Refusal(403, f"{forbidden}: exceeded quota: one, {amounts}")


def limit_mib(pod):
    """0 if it has no limit."""
    size = str(pod["spec"]["containers"][0].get("resources", {}).get("limits", {}).get("memory", 0))
    return int(size[:-2]) * _UNITS[size[-2:]] if size[-2:] in _UNITS else int(size) / 2**20
