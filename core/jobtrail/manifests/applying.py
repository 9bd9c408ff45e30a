"""What to send so that a companion ends up as `kubectl apply` would leave it.

The server does the merging; see `managers`. Plain `kubectl apply` merges by itself, from a record of the last
manifest in an annotation. We keep that record too, so the two tools can take turns at one object.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from jobtrail.kube.parsing import dig
from jobtrail.manifests.documents import Companion
from jobtrail.model.submission import LIFETIME_ANNOTATION, SERVER_FIELDS, USERS_ANNOTATION

Json = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
BOOKKEEPING = (LAST_APPLIED, USERS_ANNOTATION)  # annotations that are no part of an object's content

_LARGEST_RECORD = 230_000  # bytes; all of an object's annotations may have 256 KiB


def new_object(companion: Companion, namespace: str | None) -> Json:
    """`namespace` is None for a kind that has none."""
    body = {key: value for key, value in companion.body.items() if key != "status"}
    metadata = _without(body["metadata"], (*SERVER_FIELDS, "namespace"))
    metadata |= {"namespace": namespace} if namespace else {}
    annotations = _without(metadata.get("annotations") or {}, BOOKKEEPING)
    body["metadata"] = metadata | {"annotations": annotations}
    record = json.dumps(body, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
    is_recorded = companion.is_users and not companion.given_name
    fits = len(record.encode(errors="replace")) <= _LARGEST_RECORD
    return annotated(body, {LAST_APPLIED: record + "\n"}) if is_recorded and fits else body


def update_of(live: Json, wanted: Json, companion: Companion) -> Json:
    """For a server-side apply. It has no owners unless it lasts for a run, so the server removes ours."""
    body = _with_data_encoded(wanted) if companion.kind == "Secret" else wanted
    body = _without_repeats(body) if companion.makes_pods else body
    owners = owners_of(wanted) + (owners_of(live) if companion.lasts_for_run else [])
    distinct = list({str(dig(each, ("uid",))): each for each in owners}.values())
    return body | {"metadata": body["metadata"] | ({"ownerReferences": distinct} if distinct else {})}


def if_unchanged(live: Json, body: Json) -> Json:
    """A write that lands only on the object as it was read."""
    same = {key: live["metadata"][key] for key in ("uid", "resourceVersion")}
    return body | {"metadata": body.get("metadata", {}) | same}


def annotated(body: Json, annotations: Mapping[str, str | None]) -> Json:
    metadata = body.get("metadata", {})
    return body | {"metadata": metadata | {"annotations": {**metadata.get("annotations", {}), **annotations}}}


def content_of(stored: Json) -> Json:
    metadata = _without(stored["metadata"], (*SERVER_FIELDS, "ownerReferences"))
    annotations = _without(metadata.get("annotations") or {}, BOOKKEEPING)
    return _without(stored, ("status",)) | {"metadata": metadata | {"annotations": annotations}}


def keys_after(wanted: Json, live: Json | None) -> set[str]:
    """Those that a ConfigMap or a Secret will have: the manifest's, and any that others have added."""
    last = None
    with suppress(TypeError, ValueError):
        last = json.loads(dig(live, ("metadata", "annotations", LAST_APPLIED)))
    return _keys(wanted) | (_keys(live) - _keys(last))


def lasts_for_a_run(live: Json) -> bool:
    return bool(dig(live, ("metadata", "annotations", LIFETIME_ANNOTATION)) == "run")


def owners_of(live: Json) -> list[Json]:
    owners = dig(live, ("metadata", "ownerReferences"))
    return owners if isinstance(owners, list) else []


def owners_patch(live: Json, owners: Sequence[Json]) -> Json:
    """The list is replaced whole, so the version makes sure that no other run's entry is lost."""
    return if_unchanged(live, {"metadata": {"ownerReferences": owners}})


def _keys(body: object) -> set[str]:
    parts = (dig(body, (field,)) for field in ("data", "stringData", "binaryData"))
    return {key for part in parts if isinstance(part, dict) for key in part}


def _with_data_encoded(secret: Json) -> Json:
    """The server stores `stringData` under `data`, and would not know that a dropped key was ours."""
    texts, data = secret.get("stringData"), secret.get("data") or {}
    if not (isinstance(texts, dict) and isinstance(data, dict)):
        return secret
    encoded = {
        key: base64.b64encode((text or "").encode(errors="replace")).decode()
        for key, text in texts.items()
        if isinstance(text, str | None)
    }
    malformed = _without(texts, list(encoded))  # for the server to refuse
    return (
        _without(secret, ("stringData",))
        | {"data": data | encoded}
        | ({"stringData": malformed} if malformed else {})
    )


def _without_repeats(value: Any, field: str = "") -> Any:
    """Charts often repeat a variable or a pull secret. A create takes that, and an apply does not."""
    if isinstance(value, dict):
        return {key: _without_repeats(part, key) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    if field in ("env", "imagePullSecrets"):
        return list({str(dig(each, ("name",)) or each): each for each in value}.values())
    return list(map(_without_repeats, value))


def _without(mapping: Mapping[str, Any], keys: Sequence[str]) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}
