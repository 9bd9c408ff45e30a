"""Requests about objects of any kind, as plain JSON. Each is one try."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from jobtrail.kube.api import understood, write_params
from jobtrail.kube.client import Client, OnWarning
from jobtrail.kube.errors import ApiError

Json = dict[str, Any]

_APPLY = "application/apply-patch+yaml"
_MISFIT = re.compile(r"failed to create typed \w+ object \(.*?\): ")


@dataclass(frozen=True)
class Address:
    collection: str  # a path
    name: str
    namespace: str | None  # None for a kind that has none

    @property
    def path(self) -> str:
        return f"{self.collection}/{quote(self.name, safe='')}"


class ObjectsApi:
    def __init__(self, client: Client, on_warning: OnWarning | None = None) -> None:
        self._client, self._on_warning = client, on_warning

    async def address(self, api_version: str, kind: str, namespace: str, name: str) -> Address | None:
        """None if the cluster does not serve the kind."""
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        try:
            served = await self._client.call("GET", root)
        except ApiError as error:
            if error.status == 404:
                return None
            raise
        with understood():
            for resource in served["resources"]:
                if resource["kind"] == kind and "/" not in resource["name"]:
                    scope = f"/namespaces/{namespace}" if resource["namespaced"] else ""
                    return Address(f"{root}{scope}/{resource['name']}", name, namespace if scope else None)
        return None

    async def get(self, address: Address) -> Json | None:
        try:
            return await self._call("GET", address.path)
        except ApiError as error:
            if error.not_found:
                return None
            raise

    async def create(self, address: Address, body: Json, *, dry_run: bool = False) -> Json:
        return await self._call("POST", address.collection, write_params(dry_run=dry_run), body)

    async def patch(self, address: Address, changes: Json) -> Json:
        return await self._call("PATCH", address.path, write_params(dry_run=False), changes)

    async def apply(self, address: Address, body: Json, *, dry_run: bool = False) -> Json:
        """A server-side apply, which takes a field that another manager has set to something else."""
        params = write_params(dry_run=dry_run) | {"force": "true"}
        try:
            return await self._call("PATCH", address.path, params, body, _APPLY)
        except ApiError as error:
            # For a body that does not fit the kind, the server answers 500, as if it might pass.
            if misfit := _MISFIT.search(str(error)):
                problem = " ".join(re.sub(r", got .*", "", str(error)[misfit.end() :]).split())
                fix = "; merge those into one" if "duplicate entries" in problem else ""
                raise ApiError(problem.removeprefix("errors: ") + fix, 400) from None
            raise

    async def delete_unchanged(self, address: Address, live: Json) -> None:
        same = {key: live["metadata"][key] for key in ("uid", "resourceVersion")}
        await self._call(
            "DELETE", address.path, None, {"propagationPolicy": "Background", "preconditions": same}
        )

    async def _call(
        self,
        method: str,
        path: str,
        params: dict[str, str] | None = None,
        body: Json | None = None,
        content_type: str | None = None,
    ) -> Json:
        answer = await self._client.call(
            method, path, params, body, content_type=content_type, on_warning=self._on_warning
        )
        with understood():
            return {"metadata": {}, **answer}
