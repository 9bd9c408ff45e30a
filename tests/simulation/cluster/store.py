"""The objects of one namespace, their versions, and the history that watches replay."""

import json
from dataclasses import dataclass
from itertools import count

from tests.simulation.cluster.agenda import rfc3339

UID_LABEL = "batch.kubernetes.io/controller-uid"
FOREGROUND = "foregroundDeletion"
COMPANIONS = ("configmaps", "secrets")


class Refusal(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Change:
    type: str
    plural: str
    object: dict  # the live object, which later changes alter
    version: int
    time: float
    encoded: str
    former_labels: dict | None  # if this changed them

    def as_it_was(self):
        return json.loads(self.encoded)


class Store:
    def __init__(self, agenda):
        self.version = 100
        self.history = []
        self.listeners = []
        self.objects = {"jobs": {}, "pods": {}, "events": {}, "configmaps": {}, "secrets": {}}
        self.agenda = agenda
        self._uids = count(1)
        self._labels = {}  # by uid

    def get(self, plural, name):
        return self.objects[plural].get(name)

    def exists(self, plural, thing):
        return self.get(plural, name_of(thing)) is thing

    def pods_of(self, job):
        return [pod for pod in self.objects["pods"].values() if owner_of(pod) == uid_of(job)]

    def create(self, plural, thing, set_defaults=None):
        thing["metadata"] |= {"uid": f"uid-{next(self._uids)}", "creationTimestamp": rfc3339(self.agenda.now)}
        if set_defaults:
            set_defaults(thing)
        self.objects[plural][name_of(thing)] = thing
        self._record("ADDED", plural, thing)
        return thing

    def save(self, plural, thing):
        """Publish a change that was made in place. An object that only awaited its finalizers goes."""
        metadata = thing["metadata"]
        if not self.exists(plural, thing):
            return
        if metadata.get("deletionGracePeriodSeconds") == 0 and not metadata.get("finalizers"):
            del self.objects[plural][name_of(thing)]
            self._record("DELETED", plural, thing)
        else:
            self._record("MODIFIED", plural, thing)

    def delete(self, plural, thing, grace=None):
        """A pod that is on a node and has not ended stays until its kubelet has stopped it."""
        if grace is None:
            stops_first = plural == "pods" and thing["spec"].get("nodeName") and not is_over(thing)
            grace = thing["spec"].get("terminationGracePeriodSeconds", 30) if stops_first else 0
        metadata = thing["metadata"]
        if grace < metadata.get("deletionGracePeriodSeconds", grace + 1):
            # The kubelet's last delete, with no grace, wipes out when the first was asked for.
            deadline = rfc3339(self.agenda.now + grace)
            metadata |= {"deletionTimestamp": deadline, "deletionGracePeriodSeconds": grace}
            self.save(plural, thing)

    def add_event(self, subject, reason, message, type_="Normal", container=""):
        event = {
            "metadata": {"name": f"{name_of(subject)}.{self.version}"},
            "involvedObject": {"kind": subject["kind"], "name": name_of(subject), "uid": uid_of(subject)},
            "reason": reason,
            "message": message,
            "type": type_,
            "lastTimestamp": rfc3339(self.agenda.now),
        }
        if container:
            event["involvedObject"]["fieldPath"] = f"spec.containers{{{container}}}"
        self.create("events", event)

    def _record(self, type_, plural, thing):
        self.version += 1
        thing["metadata"]["resourceVersion"] = str(self.version)
        labels = dict(thing["metadata"].get("labels", {}))
        former, self._labels[uid_of(thing)] = self._labels.get(uid_of(thing)), labels
        former = None if former == labels else former
        change = Change(type_, plural, thing, self.version, self.agenda.now, json.dumps(thing), former)
        self.history.append(change)
        for listener in list(self.listeners):
            listener(change)


def name_of(thing):
    return thing["metadata"]["name"]


def uid_of(thing):
    return thing["metadata"]["uid"]


def owner_of(pod):
    """The uid of its Job. A bare pod is its own workload."""
    return next((owner["uid"] for owner in pod["metadata"].get("ownerReferences", ())), uid_of(pod))


def source_of(thing):
    """The name of the ConfigMap or the Secret from which a pod, or a Job's pod, takes its variables."""
    sources = thing["spec"].get("template", thing)["spec"]["containers"][0].get("envFrom", ())
    return next((each["name"] for source in sources for each in source.values()), None)


def is_deleting(thing):
    return "deletionTimestamp" in thing["metadata"]


def heals_of(workload):
    return json.loads(workload["metadata"].get("annotations", {}).get("jobtrail/heals", "[]"))


def is_over(pod):
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def holds(thing, *types):
    conditions = thing["status"].get("conditions", ())
    return any(each["type"] in types and each["status"] == "True" for each in conditions)


def is_stopped(workload):
    """Its deadline has passed, so it fails as soon as its controller looks. No manifest here has one."""
    return "activeDeadlineSeconds" in workload["spec"]


def verdict_of(workload):
    if workload["kind"] == "Pod":
        return workload["status"]["phase"].lower() if is_over(workload) else None
    if holds(workload, "FailureTarget"):
        return "failed"
    return "succeeded" if holds(workload, "SuccessCriteriaMet") else None
