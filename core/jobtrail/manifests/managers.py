"""Who manages which field of an object, as the server records it in `metadata.managedFields`.

A server-side apply removes a field that the same manager applied before and has now left out, unless another
manager has it too. But earlier manifests may have arrived under other names, or as plain writes: from
kubectl, an earlier release, or our own create. So those entries are first *adopted*: merged into ours.
"""

import json
from collections.abc import Iterator
from functools import reduce
from typing import Any

from jobtrail.kube.parsing import dig
from jobtrail.manifests.applying import BOOKKEEPING, LAST_APPLIED, Json
from jobtrail.model.submission import FIELD_MANAGER

_OURS = (FIELD_MANAGER, "Apply")
_APPLY_MANIFESTS = (
    _OURS,
    (FIELD_MANAGER, "Update"),
    ("kubectl", "Apply"),
    ("kubectl-last-applied", "Apply"),
    ("kubectl-client-side-apply", "Update"),
)


def after_adoption(live: Json, wanted: Json) -> list[Json] | None:
    """The new `managedFields`. None if there is nothing to adopt."""
    entries = _entries(live)
    adopted = [each for each in entries if _applies_manifests(each)]
    defaults = _defaults_in_the_way(live, wanted)
    if not defaults and all(_identity(each) == _OURS for each in adopted):
        return None
    ours = {
        "manager": FIELD_MANAGER,
        "operation": "Apply",
        "apiVersion": wanted["apiVersion"],
        "fieldsType": "FieldsV1",
        "fieldsV1": reduce(_union, (each.get("fieldsV1") or {} for each in adopted), defaults),
    }
    return [ours, *(each for each in entries if each not in adopted)]


def earlier_appliers(live: Json) -> list[str]:
    """The other managers whose entries are adopted."""
    names = (each["manager"] for each in _entries(live) if _applies_manifests(each))
    return [name for name in dict.fromkeys(names) if name != FIELD_MANAGER]


def taken(before: Json, after: Json) -> dict[str, list[str]]:
    """By manager, the fields that an apply has taken from it."""
    kept = {(each.get("manager"), path) for each in _entries(after) for path in _paths(each.get("fieldsV1"))}
    found: dict[str, list[str]] = {}
    for each in (each for each in _entries(before) if not _applies_manifests(each)):
        for path in _paths(each.get("fieldsV1")):
            if (each.get("manager"), path) not in kept and not path.endswith(BOOKKEEPING):
                found.setdefault(each.get("manager", "unknown"), []).append(path.removeprefix("."))
    return found


def _entries(live: Json) -> list[Json]:
    return live["metadata"].get("managedFields") or []


def _identity(entry: Json) -> tuple[str, str]:
    return entry.get("manager", ""), entry.get("operation", "")


def _applies_manifests(entry: Json) -> bool:
    """`kubectl create --save-config` does too."""
    has_record = dig(entry, ("fieldsV1", "f:metadata", "f:annotations", f"f:{LAST_APPLIED}")) is not None
    saves_config = has_record and entry.get("manager") in ("kubectl", "kubectl-create", "kubectl-replace")
    return not entry.get("subresource") and (_identity(entry) in _APPLY_MANIFESTS or saves_config)


def _defaults_in_the_way(live: Json, wanted: Json) -> Json:
    """The server has filled in `rollingUpdate`, which nobody manages, and refuses it beside another type."""
    for field in ("strategy", "updateStrategy"):
        settings = dig(live, ("spec", field, "rollingUpdate"))
        is_dropped = not dig(wanted, ("spec", field, "rollingUpdate"))
        is_other_type = dig(wanted, ("spec", field, "type")) in ("Recreate", "OnDelete")
        if isinstance(settings, dict) and is_dropped and is_other_type:
            fields: Json = {".": {}} | {f"f:{key}": {} for key in settings}
            return {"f:spec": {f"f:{field}": {"f:rollingUpdate": fields}}}
    return {}


def _union(one: Json, other: Json) -> Json:
    """A field is a member if it has nothing under it, or has `.` there."""

    def both(a: Json, b: Json) -> Json:
        return _union(a or {".": {}}, b or {".": {}}) if a or b else {}

    return one | other | {key: both(one[key], other[key]) for key in one.keys() & other.keys()}


def _paths(fields: Any) -> Iterator[str]:
    """Such as `.spec.containers[name=app].image`."""
    for key, below in (fields or {}).items():
        form, _, name = key.partition(":")
        if form == "k":
            name = ",".join(f"{field}={value}" for field, value in json.loads(name).items())
        if key != ".":
            yield from (
                (f".{name}" if form == "f" else f"[{name}]") + rest for rest in [*_paths(below)] or [""]
            )
