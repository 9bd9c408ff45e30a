"""An object as a dry run shows it."""

from collections.abc import Mapping
from typing import Any

from jobtrail.inputs.redaction import HIDDEN
from jobtrail.kube.parsing import dig
from jobtrail.manifests.applying import LAST_APPLIED, Json
from jobtrail.model.submission import LIFETIME_ANNOTATION

_OPEN_IN_A_SECRET = ("apiVersion", "kind", "metadata", "type", "immutable")


def without_secrets(body: Mapping[str, Any]) -> Json:
    """The record of the last manifest would only repeat it."""
    shown = dict(body)
    annotations = {
        key: value for key, value in body["metadata"]["annotations"].items() if key != LAST_APPLIED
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
