"""What to send so that a companion ends up as `kubectl apply` would leave it.

kubectl keeps the last manifest in an annotation. A field that was in that and is not in the new one is
removed, and a field that somebody else has set is left alone. We keep the same annotation, so the two tools
can take turns at one object.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jobtrail.inputs.redaction import HIDDEN
from jobtrail.kube.parsing import dig
from jobtrail.manifests.documents import Companion
from jobtrail.model.submission import LIFETIME_ANNOTATION, SERVER_FIELDS

Json = dict[str, Any]

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_OPEN_IN_A_SECRET = ("apiVersion", "kind", "metadata", "type", "immutable")
_LARGEST_RECORD = 250_000  # bytes; all of an object's annotations may have 256 KiB


class Patch(NamedTuple):
    changes: Json
    merges_lists: bool  # a strategic merge keeps the items that others have added to a list


def new_object(companion: Companion, namespace: str | None) -> Json:
    """`namespace` is None for a kind that has none."""
    body = {key: value for key, value in companion.body.items() if key != "status"}
    metadata = {
        key: value for key, value in body["metadata"].items() if key not in (*SERVER_FIELDS, "namespace")
    }
    metadata |= {"namespace": namespace} if namespace else {}
    annotations = {
        key: value for key, value in (metadata.get("annotations") or {}).items() if key != _LAST_APPLIED
    }
    record = json.dumps(
        body | {"metadata": metadata | {"annotations": annotations}},
        separators=(",", ":"),
        sort_keys=True,
        ensure_ascii=False,
    )
    if companion.is_users and len(record.encode(errors="replace")) <= _LARGEST_RECORD:
        annotations[_LAST_APPLIED] = record + "\n"
    return body | {"metadata": metadata | {"annotations": annotations}}


def patch_for(live: Json, wanted: Json) -> Patch | None:
    """None if the object is as wanted already."""
    last: Any = {}
    with suppress(TypeError, ValueError):
        last = json.loads(dig(live, ("metadata", "annotations", _LAST_APPLIED)))
    changes = _changes(last, wanted, live)
    return Patch(changes, merges_lists=not _changes_a_list(last, wanted)) if changes else None


def _changes(last: Any, wanted: Json, live: Json) -> Json:
    last = last if isinstance(last, dict) else {}
    changes: Json = {key: None for key in last if key not in wanted and key in live}
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(live.get(key), dict):
            if inner := _changes(last.get(key), value, live[key]):
                changes[key] = inner
        elif not (_contains(live.get(key), value) and last.get(key, value) == value):
            changes[key] = value
    return changes


def _contains(live: Any, wanted: Any) -> bool:
    """Whether the two are the same, but for fields that the server has filled in."""
    if isinstance(wanted, dict) and isinstance(live, dict):
        return all(_contains(live.get(key), value) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(live) == len(wanted) and all(map(_contains, live, wanted))
    return bool(live == wanted)


def _changes_a_list(last: Any, wanted: Any) -> bool:
    """A strategic merge would keep what the manifest has dropped from a list, so that list is replaced."""
    if isinstance(last, dict) and isinstance(wanted, dict):
        return any(_changes_a_list(last[key], wanted[key]) for key in last.keys() & wanted.keys())
    return isinstance(last, list) and isinstance(wanted, list) and any(item not in wanted for item in last)


def lasts_for_a_run(live: Json) -> bool:
    return bool(dig(live, ("metadata", "annotations", LIFETIME_ANNOTATION)) == "run")


def owners_of(live: Json) -> list[Json]:
    return dig(live, ("metadata", "ownerReferences")) or []


def owners_patch(live: Json, owners: Sequence[Json]) -> Json:
    """The list is replaced whole, so the version makes sure that no other run's entry is lost."""
    return {"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "ownerReferences": owners}}


def without_secrets(body: Mapping[str, Any]) -> Json:
    """For showing an object. The record of the last manifest would only repeat it."""
    shown = dict(body)
    annotations = {
        key: value for key, value in body["metadata"]["annotations"].items() if key != _LAST_APPLIED
    }
    metadata = {key: value for key, value in body["metadata"].items() if key != "annotations"}
    shown["metadata"] = metadata | ({"annotations": annotations} if annotations else {})
    return _hidden_secret(shown) if body["kind"] == "Secret" else dict(_with_secrets_hidden(shown))


def _with_secrets_hidden(value: Any) -> Any:
    """An object may carry whole Secrets, as a template for an operator does."""
    if isinstance(value, list):
        return list(map(_with_secrets_hidden, value))
    if not isinstance(value, dict):
        return value
    if value.get("kind") == "Secret" and value.keys() & {"data", "stringData"}:
        return _hidden_secret(value)
    return dict(zip(value, map(_with_secrets_hidden, value.values()), strict=True))


def _hidden_secret(secret: Json) -> Json:
    """Other tools keep a copy in an annotation, some of them compressed, so no value there can be trusted."""

    def hidden(value: object) -> object:
        return dict.fromkeys(value, HIDDEN) if isinstance(value, dict) else value and HIDDEN

    shown = {key: value if key in _OPEN_IN_A_SECRET else hidden(value) for key, value in secret.items()}
    if isinstance(annotations := dig(secret, ("metadata", "annotations")), dict):
        ours = {key: value for key, value in annotations.items() if key == LIFETIME_ANNOTATION}
        shown["metadata"] = secret["metadata"] | {"annotations": dict.fromkeys(annotations, HIDDEN) | ours}
    return shown
