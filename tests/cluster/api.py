"""A blocking client for any kind of Kubernetes object, in plain dicts."""

import http.client
import json
import ssl
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from tests.support import until

Object = dict[str, Any]
MERGE_PATCH = "application/merge-patch+json"


class ApiError(Exception):
    def __init__(self, request: str, status: int, body: str) -> None:
        super().__init__(f"{request}: {status} {body}")
        self.status = status
        self.body = body


@dataclass(frozen=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool

    def path(self, namespace: str, name: str = "") -> str:
        scope = f"/namespaces/{namespace}" if self.namespaced else ""
        return f"{_root(self.api_version)}{scope}/{self.plural}/{name}".rstrip("/")


class Api:
    """Each request has a connection of its own: safe across threads and restarts, and none stays open."""

    def __init__(self, server: str, tls: ssl.SSLContext, authorization: Callable[[], str | None]) -> None:
        self.server = server
        self.tls = tls
        self._authorization = authorization
        self._resources: dict[tuple[str, str | None], Resource] = {}

    def request(
        self, method: str, path: str, body: object = None, content_type: str = "application/json"
    ) -> Object:
        """Return the JSON reply. Any other, such as a log, comes as {"text": ...}."""
        url = urlsplit(self.server)
        headers = {"Content-Type": content_type}
        if authorization := self._authorization():
            headers["Authorization"] = authorization
        with closing(http.client.HTTPSConnection(url.netloc, context=self.tls, timeout=60)) as connection:
            payload = None if body is None else json.dumps(body)
            connection.request(method, url.path.rstrip("/") + path, payload, headers)
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        if response.status >= 400:
            raise ApiError(f"{method} {path}", response.status, text)
        return json.loads(text) if "json" in response.getheader("Content-Type", "") else {"text": text}

    def find(self, path: str) -> Object | None:
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def discard(self, path: str, options: Object | None = None) -> None:
        """Delete, if it is still there."""
        try:
            self.request("DELETE", path, options)
        except ApiError as error:
            if error.status != 404:
                raise

    def create(self, obj: Object, namespace: str = "default") -> Object:
        if obj["kind"] == "CustomResourceDefinition":
            return self._define(obj)
        resource = self.resource(obj["kind"], obj.get("apiVersion"))
        path = resource.path(obj["metadata"].get("namespace", namespace))
        return self.request("POST", path, {"apiVersion": resource.api_version, **obj})

    def resource(self, kind: str, api_version: str | None = None) -> Resource:
        """Where two groups share a kind, the built-in one wins; name the other as `Job.batch.volcano.sh`."""
        if (kind, api_version) not in self._resources:
            found = next(self._discover(kind, api_version), None)
            if not found:
                raise LookupError(f"the cluster serves no kind {kind}")
            self._resources[kind, api_version] = found
        return self._resources[kind, api_version]

    def _discover(self, qualified_kind: str, api_version: str | None) -> Iterator[Resource]:
        kind, _, group = qualified_kind.partition(".")
        for version in [api_version] if api_version else self._versions():
            if group and not version.startswith(f"{group}/"):
                continue
            for entry in (self.find(_root(version)) or {}).get("resources", []):
                if entry["kind"] == kind and "/" not in entry["name"]:
                    yield Resource(version, kind, entry["name"], entry["namespaced"])

    def _versions(self) -> Iterator[str]:
        yield from ("v1", "batch/v1")  # nearly every lookup ends here
        for group in self.request("GET", "/apis")["groups"]:
            yield from (version["groupVersion"] for version in group["versions"])

    def _define(self, crd: Object) -> Object:
        # Applied under a new manager's name, an identical definition is shared and a different one conflicts.
        path = self.resource(crd["kind"], crd["apiVersion"]).path("", crd["metadata"]["name"])
        self.request("PATCH", f"{path}?fieldManager={uuid.uuid4()}", crd, "application/apply-patch+yaml")
        # A kind enters discovery only once its definition is established.
        kind = f"{crd['spec']['names']['kind']}.{crd['spec']['group']}"
        until(lambda: next(self._discover(kind, None), None), what=f"{kind} to be served")
        return self.request("GET", path)


def holds(obj: Object | None, *conditions: str) -> bool:
    """Whether any of these conditions is true of the object."""
    found = (obj or {}).get("status", {}).get("conditions") or []
    return any(each["type"] in conditions and each["status"] == "True" for each in found)


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
