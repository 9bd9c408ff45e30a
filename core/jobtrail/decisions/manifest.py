"""Checks a manifest as far as can be done without a cluster. The API server checks the rest."""

import json
from dataclasses import dataclass
from typing import Any

from jobtrail.decisions.documents import LARGEST, TOO_LARGE, load_documents
from jobtrail.decisions.parsing import dig, template_containers
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import JOB, KINDS, Kind
from jobtrail.model.names import valid_name, valid_namespace


@dataclass(frozen=True)
class Manifest:
    kind: Kind
    body: dict[str, Any]
    name: str  # the whole name, or the start of a generated one
    generated: bool
    namespace: str | None
    containers: tuple[str, ...]


def read_manifest(source: object) -> Manifest:
    """Take text, bytes or a mapping."""
    try:
        return _manifest(
            _only(load_documents(source if isinstance(source, str | bytes) else _as_json(source)))
        )
    except SettingsError as error:
        raise SettingsError(f"metadata.{error}", "manifest") from None
    except ValueError as error:
        raise SettingsError(str(error), "manifest") from None


def _as_json(body: object) -> str:
    """Encode piece by piece: a mapping that shares its parts can be as large as an alias bomb."""
    pieces, size = [], 0
    try:
        for piece in json.JSONEncoder(allow_nan=False).iterencode(body):
            pieces.append(piece)
            if (size := size + len(piece)) > LARGEST:
                raise ValueError(TOO_LARGE)
    except TypeError as error:
        raise ValueError(str(error)) from None
    return "".join(pieces)


def _only(documents: list[Any]) -> dict[str, Any]:
    if len(documents) == 1 and dig(documents[0], ("kind",)) == "List":
        items = documents[0].get("items") or []
        documents = items if isinstance(items, list) else [items]
    if len(documents) != 1:
        raise ValueError(
            f"must hold one workload, and holds {len(documents)} documents" if documents else "is empty"
        )
    if not isinstance(documents[0], dict):
        raise ValueError("must be a mapping with apiVersion, kind, metadata and spec")
    body: dict[str, Any] = json.loads(_as_json(documents[0]))  # aliased parts become parts of their own
    return body


def _manifest(body: dict[str, Any]) -> Manifest:
    kind = _kind_of(body)
    for path in (("metadata",), ("spec",), ("metadata", "labels"), ("metadata", "annotations")):
        if not isinstance(dig(body, path), dict) and (len(path) == 1 or dig(body, path) is not None):
            raise ValueError(f"{'.'.join(path)} must be a mapping")
    metadata = body["metadata"]
    name, start, namespace = (metadata.get(key) for key in ("name", "generateName", "namespace"))
    if not name and not start:
        raise ValueError("needs metadata.name or metadata.generateName")
    try:
        containers = template_containers(dig(body, kind.pod_template) or {})
    except (KeyError, TypeError):
        raise ValueError("containers must be a list, and each needs a name") from None
    return Manifest(
        kind=kind,
        body=body,
        name=valid_name(name) if name else valid_name(f"{start}x")[:-1],
        generated=not name,
        namespace=valid_namespace(namespace) if namespace else None,
        containers=containers,
    )


def _kind_of(body: dict[str, Any]) -> Kind:
    """A V1Job built in code often names neither its kind nor its version."""
    name = body["kind"] = body.get("kind") or JOB.name
    kind = next((kind for kind in KINDS if kind.name == name), None)
    if not kind:
        raise ValueError(f"kind {name!r} is not one of {', '.join(kind.name for kind in KINDS)}")
    version = body.get("apiVersion")
    if version and str(version).rpartition("/")[0] != kind.group:
        raise ValueError(f"apiVersion {version!r} is not of the group of {kind.name}, {kind.group or 'v1'}")
    return kind
