"""Keeps a manifest's later steps in the cluster, for a process that has only the checkpoint.

They may hold Secrets, so they go into a Secret and not into the checkpoint. Its name has a digest of its
content. So somebody who can write to it cannot have their own objects applied with our rights.
"""

import base64
import json
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from jobtrail.healing.plans import plan_class
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.objects import Address, ObjectsApi
from jobtrail.lifecycle.request import Requests
from jobtrail.manifests.documents import Companion, Manifest
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import MadeUpId, StepSubmission, Submission
from jobtrail.submit.identity import Work, digest

_KEY = "steps"


def packed(requests: Requests) -> str:
    plans = [each.plan for each in requests.each if each.plan]
    submission = plans[0].submission
    content = {
        "salt": uuid.uuid4().hex,  # or the digest would let a password be guessed
        "run_id": submission.run_id,
        "has_id": plans[0].has_id,
        "round": submission.round,
        "labels": dict(submission.labels),
        "former_run_id": submission.former_run_id if isinstance(submission, StepSubmission) else None,
        "namespace": requests.namespace,
        "namespace_was_given": requests.namespace_was_given,
        "token": requests.token,
        "companions": list(map(asdict, requests.companions)),
        "workloads": [
            {"manifest": vars(plan.manifest) | {"kind": plan.manifest.kind.name}, "work": asdict(plan.work)}
            for plan in plans
        ],
    }
    return base64.b64encode(zlib.compress(json.dumps(content).encode())).decode()


def unpacked(text: str, requests: Requests) -> Requests:
    """The requests of a wait that went on from a checkpoint, with their plans again."""
    content = json.loads(zlib.decompress(base64.b64decode(text)))
    run_id = content["run_id"] if content["has_id"] else MadeUpId(content["run_id"])
    submission = Submission(None, run_id, content["round"], content["labels"])
    if (former := content["former_run_id"]) is not None:
        submission = StepSubmission(**vars(submission), former_run_id=former)
    companions, each = tuple(Companion(**fields) for fields in content["companions"]), []
    for request, stored in zip(requests.each, content["workloads"], strict=True):
        manifest = Manifest(
            **stored["manifest"] | {"kind": request.kinds.find(stored["manifest"]["kind"], "checkpoint")}
        )
        plan = plan_class(manifest, request.options)
        each.append(
            replace(
                request, plan=plan(submission, manifest, request.options, Work(**stored["work"]), companions)
            )
        )
    return Requests(
        tuple(each), companions, content["namespace"], content["namespace_was_given"], content["token"]
    )


def name_for(text: str) -> str:
    return f"jobtrail-steps-{digest(text)}"


class Parked:
    """The Secret, which goes with its owners if it is not deleted first. Each method is one try."""

    def __init__(self, api: Api, name: str) -> None:
        self._api, self._objects = api, ObjectsApi(api.client)
        self._address = Address(f"/api/v1/namespaces/{api.namespace}/secrets", name, api.namespace)

    async def create(self, text: str, owners: Sequence[Workload]) -> None:
        metadata = {
            "name": self._address.name,
            "ownerReferences": [await self._reference(each) for each in owners],
        }
        body = {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "immutable": True,
            "data": {_KEY: text},
        }
        try:
            await self._objects.create(self._address, body)
        except ApiError as error:
            if (
                error.status != 409 or not await self.read()
            ):  # the answer to an earlier try may have been lost
                raise

    async def read(self) -> str | None:
        text = ((await self._objects.get(self._address) or {}).get("data") or {}).get(_KEY, "")
        return text if name_for(text) == self._address.name else None

    async def hand_to(self, owner: Workload) -> None:
        """An earlier step's Job may expire while a later one runs."""
        await self._objects.patch(
            self._address, {"metadata": {"ownerReferences": [await self._reference(owner)]}}
        )

    async def delete(self) -> None:
        if live := await self._objects.get(self._address):
            await self._objects.delete_unchanged(self._address, live)

    async def _reference(self, owner: Workload) -> dict[str, Any]:
        api_version = await self._api.api_version(owner.kind)
        return {"apiVersion": api_version, "kind": owner.kind.api_name, "name": owner.name, "uid": owner.uid}
