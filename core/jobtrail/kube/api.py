"""The requests that jobtrail makes, in one namespace. Each is one try."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, contextmanager
from datetime import datetime, timezone
from decimal import Decimal
from json import loads
from typing import Any, cast
from urllib.parse import quote

import aiohttp

from jobtrail.kube.client import Client, OnWarning
from jobtrail.kube.errors import ApiError, Misrouted, NotServed
from jobtrail.kube.parsing import parse, parse_admission, parse_workload, ready_since
from jobtrail.kube.queues import capacity_of
from jobtrail.model.kinds import ADMISSIONS, PODS, Kind, Resource
from jobtrail.model.snapshot import Admission, Object, Query, Workload
from jobtrail.model.submission import FIELD_MANAGER

_PAGE = 200
# The server ends each watch after this long, so a longer silence means a dead connection.
_WATCH_SECONDS = 38
_WATCH_IDLE = 42
_FIELDS = ("metadata.", "involvedObject.")


class Api:
    def __init__(self, client: Client, namespace: str) -> None:
        self.client, self.namespace = client, namespace
        self._served: dict[Resource, tuple[str, str]] = {}  # the version and the plural

    async def api_version(self, resource: Resource) -> str:
        if resource.version:
            return f"{resource.group}/{resource.version}".lstrip("/")
        if resource not in self._served:
            self._served[resource] = await self._discover(resource)
        return self._served[resource][0]

    async def get(self, resource: Resource, name: str) -> Object | None:
        path = await self._path(resource, name)
        try:
            data = await self.client.call("GET", path)
        except ApiError as error:
            if error.not_found:
                return None
            raise
        with understood():
            return parse(resource, data)

    async def workload(self, kind: Kind, name: str) -> Workload | None:
        found = await self.get(kind, name)
        return found if isinstance(found, Workload) else None

    async def node_ready_since(self, name: str) -> float | None:
        node = await self.client.call("GET", f"/api/v1/nodes/{quote(name, safe='')}")
        with understood():
            return ready_since(node)

    async def node_labels(self, name: str) -> dict[str, str]:
        node = await self.client.call("GET", f"/api/v1/nodes/{quote(name, safe='')}")
        with understood():
            return dict(node["metadata"]["labels"])

    async def some_taints(self, selector: str) -> set[str]:
        """The keys of those that keep pods off the first page of these nodes."""
        params = {"labelSelector": selector, "limit": str(_PAGE)}
        page = await self.client.call("GET", "/api/v1/nodes", params)
        with understood():
            taints = (each for node in page["items"] for each in node["spec"].get("taints", ()))
            return {each["key"] for each in taints if each["effect"] != "PreferNoSchedule"}

    async def some_admissions(self) -> tuple[Admission, ...]:
        """The first page."""
        page = await self.client.call("GET", await self._path(ADMISSIONS), {"limit": str(_PAGE)})
        with understood():
            return tuple(map(parse_admission, page["items"]))

    async def queue_capacity(self, local_queue: str) -> tuple[str, dict[str, Decimal]]:
        """The name of the ClusterQueue behind it, and the most that this could ever hold."""
        local = await self._from_kueue(f"namespaces/{self.namespace}/localqueues", local_queue)
        with understood():
            name = local["spec"]["clusterQueue"]
            return name, capacity_of(await self._from_kueue("clusterqueues", name))

    async def lacks_priority_class(self, name: str) -> bool:
        try:
            await self._from_kueue("workloadpriorityclasses", name)
        except ApiError as error:
            return error.not_found
        return False

    async def _from_kueue(self, folder: str, name: str) -> Any:
        version = await self.api_version(ADMISSIONS)
        return await self.client.call("GET", f"/apis/{version}/{folder}/{quote(name, safe='')}")

    async def list(
        self, scope: Query | Resource, selector: str = "", *, cached: bool = False
    ) -> tuple[list[Object], int]:
        """Every object in scope, and the version of the cluster that they show.

        :param selector: a user's label selector, where the scope is a whole resource.
        :param cached: from the server's memory, in one page. That may be a moment old, and costs it far less.
        """
        resource, params = _selection(scope)
        params |= {"labelSelector": selector} if selector else {}
        path, found, page_token = await self._path(resource), [], ""
        while True:
            paging = {"limit": str(_PAGE)} | ({"continue": page_token} if page_token else {})
            paging = {"resourceVersion": "0"} if cached else paging
            page = await self.client.call("GET", path, params | paging)
            with understood():
                found += [parse(resource, item) for item in page["items"] or ()]
                if not (page_token := page["metadata"].get("continue")):
                    return found, int(page["metadata"]["resourceVersion"])

    async def labelled(self, kind: Kind, selector: str) -> Sequence[Workload]:
        return cast("Sequence[Workload]", (await self.list(kind, selector))[0])

    async def watch(
        self, scope: Query | Resource, version: int
    ) -> AsyncGenerator[tuple[str, Object | None, int], None]:
        """Yield each change's type, object and version. The first, OPENED, says that the server agreed."""
        resource, params = _selection(scope)
        params |= {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": str(version)}
        params["timeoutSeconds"] = str(_WATCH_SECONDS)
        async with self.client.open("GET", await self._path(resource), params, idle=_WATCH_IDLE) as response:
            yield "OPENED", None, version
            unfinished = b""
            async for chunk in response.content.iter_any():
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in filter(None, lines):
                    yield _change(resource, line)

    async def create(
        self,
        kind: Kind,
        body: dict[str, Any],
        *,
        dry_run: bool = False,
        strict: bool = True,
        on_warning: OnWarning | None = None,
    ) -> Workload:
        served = await self.api_version(kind)
        version = body.get("apiVersion") or served
        path, params = (
            await self._path(kind, api_version=version),
            write_params(dry_run=dry_run, strict=strict),
        )
        try:
            created = await self.client.call(
                "POST", path, params, body | {"apiVersion": version}, on_warning=on_warning
            )
        except Misrouted:
            raise NotServed(f"this cluster does not serve {kind.name} as {version}") from None
        with understood():
            return parse_workload(kind, created)

    async def patch(self, workload: Workload, changes: dict[str, Any], *, if_unchanged: bool) -> bool:
        """False if it has changed since it was read. The uid keeps a namesake safe."""
        body = changes | {"metadata": changes.get("metadata", {}) | _preconditions(workload, if_unchanged)}
        return await self._write("PATCH", workload, body, "/status" if "status" in changes else "")

    async def try_status_patch(self, workload: Workload) -> Any:
        """Changes nothing, and gives the whole object if it exists. Raises ApiError if it is not allowed."""
        path = await self._path(workload.kind, workload.name)
        try:
            return await self.client.call("PATCH", f"{path}/status", {"dryRun": "All"}, {"status": {}})
        except ApiError as error:
            if not error.not_found:
                raise
            return None

    async def delete(self, workload: Workload, *, if_unchanged: bool, pods_first: bool = False) -> bool:
        """False if it has changed since it was read, or a namesake has taken its place."""
        # The default would orphan a Job's pods, and Foreground hangs on a pod that a finalizer holds.
        policy = "Foreground" if pods_first else "Background"
        body = {"propagationPolicy": policy, "preconditions": _preconditions(workload, if_unchanged)}
        try:
            return await self._write("DELETE", workload, body)
        except ApiError as error:
            if not error.not_found:
                raise
        return True

    async def _write(self, method: str, workload: Workload, body: object, part: str = "") -> bool:
        # A field that the installed operator does not have would be dropped, and the patch seem to work.
        params = write_params(dry_run=False) if method == "PATCH" and workload.kind.has_roles else None
        try:
            await self.client.call(
                method, await self._path(workload.kind, workload.name) + part, params, body
            )
        except ApiError as error:
            # The server takes a patch that meets a namesake for an attempt to change that one's uid.
            if error.status != 409 and not (error.status == 422 and "metadata.uid: " in str(error)):
                raise
            return False
        return True

    def open_log(
        self, pod: str, container: str, *, previous: bool, follow: bool, since: int | None
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        params = {"follow": "true"} if follow else {}
        if since:
            params["sinceTime"] = datetime.fromtimestamp(since, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        return self._log(pod, container, previous, params, idle=None)

    async def log_tail(self, pod: str, container: str, *, previous: bool, lines: int) -> bytes:
        async with self._log(pod, container, previous, {"tailLines": str(lines)}) as response:
            return await response.read()

    def _log(
        self, pod: str, container: str, previous: bool, params: dict[str, str], **more: Any
    ) -> AbstractAsyncContextManager[aiohttp.ClientResponse]:
        params |= {"container": container, "timestamps": "true"} | ({"previous": "true"} if previous else {})
        return self.client.open("GET", self._join("v1", PODS, pod) + "/log", params, **more)

    async def _path(self, resource: Resource, name: str = "", api_version: str = "") -> str:
        return self._join(api_version or await self.api_version(resource), resource, name)

    def _join(self, api_version: str, resource: Resource, name: str) -> str:
        version = quote(api_version.rpartition("/")[2], safe="")
        root = f"/apis/{resource.group}/{version}" if resource.group else f"/api/{version}"
        plural = self._served[resource][1] if resource in self._served else resource.plural
        return f"{root}/namespaces/{self.namespace}/{plural}/{quote(name, safe='')}".rstrip("/")

    async def _discover(self, resource: Resource) -> tuple[str, str]:
        """Kinds of one group can live in different versions, so its preferred one is not enough."""
        try:
            group = await self.client.call("GET", f"/apis/{resource.group}")
            with understood():
                for version in (each["groupVersion"] for each in group["versions"]):
                    served = await self.client.call("GET", f"/apis/{version}")
                    for each in served["resources"]:
                        if each["kind"] == resource.api_name and "/" not in each["name"]:
                            return str(version), quote(each["name"], safe="")
        except ApiError as error:
            if error.status != 404:
                raise
        raise NotServed(
            f"{resource.name} is not installed in this cluster: it has no {resource.plural}.{resource.group}"
        )


def write_params(*, dry_run: bool, strict: bool = True) -> dict[str, str]:
    # Strict: a misspelt field is an error, and not a setting silently dropped.
    validation = "Strict" if strict else "Warn"
    return {"fieldManager": FIELD_MANAGER, "fieldValidation": validation} | (
        {"dryRun": "All"} if dry_run else {}
    )


def _preconditions(workload: Workload, if_unchanged: bool) -> dict[str, str]:
    return {"uid": workload.uid} | ({"resourceVersion": str(workload.version)} if if_unchanged else {})


def _selection(scope: Query | Resource) -> tuple[Resource, dict[str, str]]:
    if isinstance(scope, Resource):
        return scope, {}
    selector = (
        "fieldSelector" if scope.field.startswith(_FIELDS) and "/" not in scope.field else "labelSelector"
    )
    return scope.resource, {selector: f"{scope.field}={scope.value}"}


def _change(resource: Resource, line: bytes) -> tuple[str, Object | None, int]:
    with understood():
        event = loads(line)
        type_, data = event["type"], event["object"]
        if type_ == "ERROR":  # whatever its code, this watch cannot be taken up again
            raise ApiError(data.get("message", "the watch failed"), status=410)
        return (
            type_,
            None if type_ == "BOOKMARK" else parse(resource, data),
            int(data["metadata"]["resourceVersion"]),
        )


@contextmanager
def understood() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ApiError(f"the cluster's answer makes no sense ({error!r})") from None
