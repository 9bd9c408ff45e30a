"""From a Job that the cluster has stored to one that can be created, and does the same work again."""

import copy
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from jobtrail.kube.parsing import made
from jobtrail.manifests.documents import Manifest, read_workload
from jobtrail.model.errors import SettingsError
from jobtrail.model.record import DAMAGED
from jobtrail.model.submission import BEFORE_STOP_ANNOTATION, HELD_ANNOTATION, OWNS_ANNOTATION

Json = dict[str, Any]

# The server adds these to the pods' labels, and so to those of a Job that has none.
_GENERATED_LABELS = (
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
)
_OF_THE_LAST_RUN = ("jobtrail/", "batch.kubernetes.io/job-tracking")
# A deployer would take a Job that has these for its own.
_OF_A_DEPLOYER = ("helm.sh/", "meta.helm.sh/", "argocd.argoproj.io/", "kubectl.kubernetes.io/last-applied-")


def under_its_own_name(job: Json) -> Json:
    """To take the place of `job`."""
    metadata = job["metadata"]
    body = _again(job, keeps_selector=bool(job["spec"].get("manualSelector")))
    body["metadata"] |= {key: metadata[key] for key in ("name", "ownerReferences") if key in metadata}
    return body


def idle(job: Json, name: str) -> Json:
    """Like `job`, so that a cluster's policies admit it. But it makes no pod, even if a queue resumes it."""
    body = _again(job, keeps_selector=False)
    _drop(body["metadata"], "annotations", _OF_A_DEPLOYER)
    body["metadata"]["name"] = name
    body["spec"] |= {"suspend": True, "parallelism": 0}
    body["spec"].pop("ttlSecondsAfterFinished", None)
    return body


def under_a_new_name(name: str, job: Json | None = None) -> Manifest:
    """To run beside `job`. Until that has been read, only the name is known."""
    body = _again(job or {"metadata": {}, "spec": {}}, keeps_selector=False)
    if subdomain := body["spec"]["template"].get("spec", {}).get("subdomain"):
        problem = f"the pods of job/{name} find each other by its name, in the subdomain {subdomain}"
        raise SettingsError(f"{problem}, and a copy would have another; run its manifest again", "from")
    _drop(body["metadata"], "annotations", _OF_A_DEPLOYER)
    body["metadata"]["generateName"] = f"{name}-rerun-"
    return read_workload(body)


def _again(job: Json, *, keeps_selector: bool) -> Json:
    annotations, spec = job["metadata"].get("annotations") or {}, copy.deepcopy(job["spec"])
    if OWNS_ANNOTATION in annotations:
        raise SettingsError(
            f"job/{job['metadata']['name']} needs {annotations[OWNS_ANNOTATION]}, "
            "which lasts only for the run that made it; start that run again instead"
        )
    spec.pop("suspend", None)  # a queue sets it again
    with suppress(*DAMAGED):
        before = json.loads(annotations[BEFORE_STOP_ANNOTATION])
        spec |= {key: before[key] for key in ("parallelism", "activeDeadlineSeconds")}
    with suppress(*DAMAGED):
        spec["parallelism"] = int(annotations[HELD_ANNOTATION])
    metadata = {key: job["metadata"].get(key) for key in ("labels", "annotations")}
    pods = made(spec, "template", "metadata")
    if metadata["labels"] == pods.get("labels"):  # it may have had none, and then gets its pods' again
        metadata["labels"] = None
    for each in (metadata, pods):
        _drop(each, "annotations", _OF_THE_LAST_RUN)
        _drop(each, "labels", _OF_THE_LAST_RUN, () if keeps_selector else _GENERATED_LABELS)
    unwanted = () if keeps_selector else ("selector", "manualSelector")
    spec = {key: value for key, value in spec.items() if value is not None and key not in unwanted}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def _drop(metadata: Json, field: str, prefixes: tuple[str, ...], keys: tuple[str, ...] = ()) -> None:
    given: Mapping[str, str] = metadata.pop(field, None) or {}
    if kept := {key: value for key, value in given.items() if not (key.startswith(prefixes) or key in keys)}:
        metadata[field] = kept
