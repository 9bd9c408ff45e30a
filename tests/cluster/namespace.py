"""A namespace that one test has to itself."""

from __future__ import annotations

import subprocess
import uuid
from collections.abc import Iterable
from datetime import datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from tests.cluster.api import MERGE_PATCH, Object, holds
from tests.support import until

if TYPE_CHECKING:
    from tests.cluster.cluster import Cluster

_STRATEGIC_PATCH = "application/strategic-merge-patch+json"


class Namespace:
    """Ready for pods once made. As a context manager, it is removed at the end."""

    def __init__(self, cluster: Cluster, labels: dict[str, str]) -> None:
        self._cluster = cluster
        self._api = cluster.api
        self.name = _unique("test")
        self.create({"kind": "Namespace", "metadata": {"name": self.name, "labels": labels}})
        # A pod that came before these two would start with warnings that no test asked for.
        until(lambda: self.get("ServiceAccount", "default"), what="the default ServiceAccount")
        until(lambda: self.get("ConfigMap", "kube-root-ca.crt"), what="the root certificate")

    def __enter__(self) -> Namespace:
        return self

    def __exit__(self, *_: object) -> None:
        self._api.discard(self._path("Namespace", self.name))
        # The namespace controller would let the pods run for five seconds more, and then their grace period.
        for kind in ("Job", "Pod"):
            self._api.discard(self._path(kind), {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})

    def create(self, obj: Object) -> Object:
        return self._api.create(obj, self.name)

    def get(self, kind: str, name: str) -> Object | None:
        return self._api.find(self._path(kind, name))

    def list(self, kind: str, selector: str = "") -> list[Object]:
        resource = self._api.resource(kind)
        found = self._api.request("GET", f"{self._path(kind)}?{urlencode({'labelSelector': selector})}")
        return [{"apiVersion": resource.api_version, "kind": resource.kind, **obj} for obj in found["items"]]

    def patch(
        self, kind: str, name: str, merge_patch: Object, status: bool = False, strategic: bool = False
    ) -> Object:
        path = self._path(kind, name) + ("/status" if status else "")
        return self._api.request("PATCH", path, merge_patch, _STRATEGIC_PATCH if strategic else MERGE_PATCH)

    def delete(self, kind: str, name: str, grace: int | None = None, propagation: str = "Background") -> None:
        options = {"gracePeriodSeconds": grace, "propagationPolicy": propagation}
        self._api.request("DELETE", self._path(kind, name), options)

    def touch(self, pod: str, *files: str, container: str = "") -> None:
        kubectl = [self._cluster.tool("kubectl"), f"--kubeconfig={self.kubeconfig}"]
        subprocess.run(
            [*kubectl, "exec", "--quiet", pod, f"--container={container}", "--", "touch", *files], check=True
        )

    def evict(self, pod: Object | str) -> None:
        """As a drain does."""
        name = pod if isinstance(pod, str) else pod["metadata"]["name"]
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        self._api.request("POST", f"{self._path('Pod', name)}/eviction", eviction)

    def manifest(
        self,
        script: str,
        name: str = "work",
        container: Object | None = None,
        pod: Object | None = None,
        spec: Object | None = None,
    ) -> Object:
        """A Job that runs a shell script once. The three dicts are merge patches, so None removes a field."""
        main = {
            "name": "main",
            "image": "busybox",
            "imagePullPolicy": "IfNotPresent",
            "command": ["sh", "-c", script],
        }
        pod_spec = {
            "restartPolicy": "Never",
            "terminationGracePeriodSeconds": 1,
            "containers": [merged(main, container or {})],
        }
        job_spec = {"backoffLimit": 0, "template": {"spec": merged(pod_spec, pod or {})}}
        return {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name, "namespace": self.name},
            "spec": merged(job_spec, spec or {}),
        }

    def job(self, *args: Any, **kwargs: Any) -> Object:
        """Create the Job that `manifest` describes."""
        return self.create(self.manifest(*args, **kwargs))

    def pods(self) -> list[Object]:
        """Oldest first, to the second: that is all the API records."""
        return sorted(self.list("Pod"), key=lambda pod: pod["metadata"]["creationTimestamp"])

    def running_pod(self, other_than: Iterable[Object | str] | Object | str = ()) -> Object:
        """Wait for a running pod. Those to pass over are given as pods or as names."""
        known = [other_than] if isinstance(other_than, (str, dict)) else other_than
        names = {pod if isinstance(pod, str) else pod["metadata"]["name"] for pod in known}

        def wanted(pod: Object) -> bool:
            return pod["status"]["phase"] == "Running" and pod["metadata"]["name"] not in names

        return until(lambda: next(filter(wanted, self.pods()), None), what=f"a running pod in {self.name}")

    def finished(self, name: str = "work", timeout: float = 120) -> Object:
        def ended() -> Object | None:
            job = self.get("Job", name)
            return job if holds(job, "Complete", "Failed") else None

        return until(ended, timeout, what=f"job/{name} to finish in {self.name}")

    def event(
        self,
        obj: Object,
        reason: str,
        message: str,
        type: str = "Warning",  # noqa: A002 - the field's own name
        source: str = "test",
        count: int = 1,
    ) -> Object:
        """Write an Event about an object, as a component that this cluster lacks would."""
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        return self.create(
            {
                "kind": "Event",
                "metadata": {"name": _unique(obj["metadata"]["name"])},
                "involvedObject": {
                    "apiVersion": obj["apiVersion"],
                    "kind": obj["kind"],
                    "namespace": self.name,
                    "name": obj["metadata"]["name"],
                    "uid": obj["metadata"]["uid"],
                },
                "reason": reason,
                "message": message,
                "type": type,
                "source": {"component": source},
                "count": count,
                "firstTimestamp": now,
                "lastTimestamp": now,
            }
        )

    def token(self, rules: list[Object]) -> str:
        """The token of a new ServiceAccount that may do exactly this."""
        name = _unique("limited")
        rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
        subject = {"kind": "ServiceAccount", "name": name, "namespace": self.name}
        role = {"kind": "Role", "name": name}
        self.create({"kind": "ServiceAccount", "metadata": {"name": name}})
        self.create({**rbac, "kind": "Role", "rules": rules})
        self.create({**rbac, "kind": "RoleBinding", "roleRef": role, "subjects": [subject]})
        if rules:  # a Role takes effect as a whole, so one rule tells
            until(lambda: self._allows(name, rules[0]), what="the Role to take effect")
        issued = self._api.request("POST", f"{self._path('ServiceAccount', name)}/token", {"spec": {}})
        return issued["status"]["token"]

    @cached_property
    def kubeconfig(self) -> Path:
        return self.kubeconfig_with()

    def kubeconfig_with(self, token: str | None = None, server: str | None = None) -> Path:
        return self._cluster.kubeconfig_with(self.name, token, server)

    def _allows(self, account: str, rule: Object) -> bool:
        resource, _, subresource = rule["resources"][0].partition("/")
        attributes = {
            "namespace": self.name,
            "verb": rule["verbs"][0],
            "group": rule["apiGroups"][0],
            "resource": resource,
            "subresource": subresource,
            "name": rule.get("resourceNames", [""])[0],
        }
        spec = {"user": f"system:serviceaccount:{self.name}:{account}", "resourceAttributes": attributes}
        review = self._api.request(
            "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec}
        )
        return review["status"]["allowed"]

    def _path(self, kind: str, name: str = "") -> str:
        return self._api.resource(kind).path(self.name, name)


def _unique(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def merged(base: Any, patch: Any) -> Any:
    """Apply a JSON merge patch (RFC 7386)."""
    if not isinstance(patch, dict):
        return patch
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result
