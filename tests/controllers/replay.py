"""Plays a recorded controller on the test cluster.

It writes what the controller wrote: custom objects and their status, pods, Jobs, events and deletions.
The rest is real. Where the recording shows the Job controller or a kubelet at work, the replay waits until
the test cluster has got as far. Names, uids and times are replaced with those of this run.
"""

import json
import re
from collections import deque
from collections.abc import Callable
from datetime import datetime, timezone
from functools import partial
from typing import Any

from tests.cluster import ApiError, Cluster, Namespace
from tests.cluster.api import Object, holds
from tests.cluster.namespace import merged
from tests.controllers.recording import Recording, Step
from tests.support import until

_BUILT_IN = ("Job", "Pod", "Event")
_REAL_REPORTERS = (
    *("kubelet", "default-scheduler", "job-controller", "node-controller", "taint-eviction-controller"),
)
_KUBELETS_CONDITIONS = (
    *("PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"),
)
_SERVERS_FIELDS = dict.fromkeys(("uid", "creationTimestamp", "generation"))
_OF_A_DELETION = {"deletionTimestamp", "deletionGracePeriodSeconds"}
_SELECTOR_LABELS = dict.fromkeys(("controller-uid", "batch.kubernetes.io/controller-uid"))
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


def install(cluster: Cluster, api_version: str, kind: str, scope: str = "Namespaced") -> None:
    """A definition that takes any object."""
    group, version = api_version.split("/")
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "schema": schema}
    spec = {
        "group": group,
        "scope": scope,
        "names": {"kind": kind, "plural": plural},
        "versions": [served | {"subresources": {"status": {}}}],
    }
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    annotations = {"api-approved.kubernetes.io": "unapproved"}  # a group under k8s.io must say
    metadata = {"name": f"{plural}.{group}", "annotations": annotations}
    cluster.create(crd | {"metadata": metadata, "spec": spec})


class Replay:
    """`edit` may change each object before it is created, say to give a pod an image that we have."""

    def __init__(
        self, cluster: Cluster, ns: Namespace, name: str, edit: Callable[[Object], object] = lambda _: None
    ) -> None:
        recording = Recording.load(name)
        self._ns, self._edit = ns, edit
        self._left, self._first = deque(recording.steps), recording.steps[0]
        self._words = {recording.namespace: ns.name}  # from the recording's names and uids to this run's
        self._times: dict[str, str] = {}
        self._names: dict[str, str] = {}  # in this run, by the recorded uid
        created = (step for step in recording.steps if step.verb == "create" and step.kind not in _BUILT_IN)
        for api_version, kind in {(step.body["apiVersion"], step.kind) for step in created}:
            install(cluster, api_version, kind)

    @property
    def manifest(self) -> Object:
        """The workload, for the test or jobtrail to create. Any name will do."""
        return _as_new(self._translated(self._first.body))

    def until(self, words: str) -> "Replay":
        """Play on, and stop before the next step whose line has these words."""
        assert any(words in str(step) for step in self._left), f"no step that is left has {words!r}"
        while words not in str(self._left[0]):
            self._play(self._left.popleft())
        return self

    def through(self, words: str) -> "Replay":
        """The same, and play that step too."""
        self.until(words)._play(self._left.popleft())
        return self

    def to_the_end(self) -> None:
        while self._left:
            self._play(self._left.popleft())

    def _play(self, step: Step) -> None:
        if step.verb == "create":
            self._create(step)
        elif not self._find(step):
            return  # a real component's event, or an object that has gone already
        elif step.verb == "delete" or step.body.get("metadata", {}).keys() & _OF_A_DELETION:
            self._delete(step)
        else:
            self._change(step)

    def _create(self, step: Step) -> None:
        body = self._translated(step.body)
        owners = body["metadata"].get("ownerReferences", [])
        if step is self._first or (step.kind == "Pod" and any(each["kind"] == "Job" for each in owners)):
            newcomer = partial(self._newcomer, step.kind, body["metadata"]["name"], owners)
            made = until(newcomer, what=f"the {step.kind} of {step.uid}")
        elif (body.get("reportingComponent") or body.get("source", {}).get("component")) in _REAL_REPORTERS:
            return
        else:
            self._edit(new := _as_new(body))
            made = self._ns.create(new)
        self._names[step.uid] = made["metadata"]["name"]
        self._words[step.uid] = made["metadata"]["uid"]
        if step.kind != "Event":
            self._words[step.body["metadata"]["name"]] = made["metadata"]["name"]

    def _newcomer(self, kind: str, name: str, owners: list[Object]) -> Object | None:
        """One that somebody else was to create, and that stands for nothing in the recording yet."""
        for each in sorted(self._ns.list(kind), key=lambda each: each["metadata"]["name"] != name):
            has = {owner["uid"] for owner in each["metadata"].get("ownerReferences", [])}
            if (
                has == {owner["uid"] for owner in owners}
                and each["metadata"]["uid"] not in self._words.values()
            ):
                return each
        return None

    def _change(self, step: Step) -> None:
        patch = self._translated(step.body)
        status = patch.pop("status", None)
        if patch := {key: value for key, value in _without_servers_part(patch).items() if value != {}}:
            self._patch(step, patch)
        if not status:
            return
        if step.kind == "Pod":
            self._pod_reaches(step, status)
        elif step.kind != "Job" or status == {"startTime": None}:  # Kueue's, so as to change the template
            self._patch(step, {"status": status}, status=True)
        elif holds({"status": status}, "Complete", "Failed"):
            self._await(step, lambda job: holds(job, "Complete", "Failed"))

    def _pod_reaches(self, step: Step, status: Object) -> None:
        if phase := status.get("phase"):
            not_yet = ("Pending",) if phase == "Running" else ("Pending", "Running")
            self._await(step, lambda pod: pod["status"]["phase"] not in not_yet)
        if _has_an_exit(status):  # a controller may act on that before the phase has changed
            self._await(step, lambda pod: _has_an_exit(pod["status"]))
        if added := [c for c in status.get("conditions") or () if c["type"] not in _KUBELETS_CONDITIONS]:
            # A strategic merge leaves the kubelet's conditions as they are.
            self._patch(step, {"status": {"conditions": added}}, status=True, strategic=True)

    def _delete(self, step: Step) -> None:
        _unless_gone(lambda: self._ns.delete(step.kind, self._names[step.uid]))
        if step.verb == "delete":
            self._await(step, lambda _: False)

    def _patch(self, step: Step, patch: Object, **how: bool) -> None:
        _unless_gone(lambda: self._ns.patch(step.kind, self._names[step.uid], patch, **how))

    def _await(self, step: Step, is_there: Callable[[Object], bool]) -> None:
        """Or until it has gone."""
        until(lambda: not (found := self._find(step)) or is_there(found), what=str(step))

    def _find(self, step: Step) -> Object | None:
        found = self._ns.get(step.kind, self._names[step.uid]) if step.uid in self._names else None
        return found if found and found["metadata"]["uid"] == self._words[step.uid] else None

    def _translated(self, body: Object) -> Any:
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")
        text = _TIME.sub(lambda time: self._times.setdefault(time[0], now), json.dumps(body))
        words = "|".join(map(re.escape, sorted(self._words, key=len, reverse=True)))
        return json.loads(re.sub(rf"\b({words})\b", lambda word: self._words[word[0]], text))


def _has_an_exit(status: Object) -> bool:
    return any("terminated" in each["state"] for each in status.get("containerStatuses") or ())


def _as_new(obj: Object) -> Object:
    """Without what the server adds, and would refuse to be given."""
    obj = merged(_without_servers_part(obj), {"status": None})
    if obj["kind"] != "Job":
        return obj
    unlabelled = {"metadata": {"labels": _SELECTOR_LABELS}}
    return merged(obj, unlabelled | {"spec": {"selector": None, "template": unlabelled}})


def _without_servers_part(body: Object) -> Object:
    """Unlike `merged`, it keeps the nulls of a patch."""
    body = dict(body)
    for part, keys in (("metadata", _SERVERS_FIELDS), ("spec", ("nodeName",))):
        if part in body:
            body[part] = {key: value for key, value in body[part].items() if key not in keys}
    return body


def _unless_gone(write: Callable[[], object]) -> None:
    try:
        write()
    except ApiError as error:
        if error.status != 404:
            raise
