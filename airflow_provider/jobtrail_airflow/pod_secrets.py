"""`connections` and `secret_env`: the variables that reach a pod through a Secret.

`secret_env` is no template field, because Airflow stores those once they are rendered, and shows them.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from jobtrail import SettingsError
from jobtrail.hosts import Mask
from jobtrail_airflow.airflow_versions import BaseHook, Context, mask_secret
from jobtrail_airflow.private_names import Unsupported, masked_secrets
from jobtrail_airflow.templating import render_text

Connections = Sequence[str] | str | None
SecretEnv = Mapping[str, str] | None

_CONNECTION_FIELDS = ("conn_type", "host", "port", "schema", "login", "password")


@dataclass(frozen=True, repr=False)
class PodSecrets:
    """A worker that resumes a task submits nothing, and so has only the mask."""

    mask: Mask = field(default_factory=lambda: Mask(()))
    variables: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, operator: Any, context: Context) -> PodSecrets:
        """Look the operator's connections up, render its `secret_env`, and have Airflow mask them all."""
        connections = {f"AIRFLOW_CONN_{name.upper()}": _as_json(name) for name in _ids(operator.connections)}
        variables = connections | _rendered(operator, context)
        mask = Mask([*variables.values(), *_secrets_within(list(connections.values()))])
        for form in mask.forms:  # for what the provider or a callback logs
            mask_secret(form)
        return cls(mask, variables)


def _ids(connections: Any) -> list[str]:
    given = connections.split(",") if isinstance(connections, str) else connections or ()
    if not (isinstance(given, list | tuple | set) and all(isinstance(each, str) for each in given)):
        raise SettingsError("must be a list of connections' ids", "connections")
    return list(filter(None, map(str.strip, given)))


def _as_json(conn_id: str) -> str:
    """Airflow also reads a URI, but not every connection survives being made into one."""
    connection = BaseHook.get_connection(conn_id)
    fields = {name: getattr(connection, name) for name in _CONNECTION_FIELDS}
    fields["extra"] = connection.extra_dejson or connection.extra
    return json.dumps({name: value for name, value in fields.items() if value})


def _secrets_within(connections: Sequence[str]) -> list[str]:
    """Their passwords and sensitive extras, which Airflow began to mask when it looked them up."""
    with suppress(Unsupported):
        if connections:
            return [each for each in masked_secrets() if json.dumps(each)[1:-1] in "".join(connections)]
    return list(filter(None, (json.loads(each).get("password") for each in connections)))


def _rendered(operator: Any, context: Context) -> dict[str, str]:
    given = operator.secret_env or {}
    if not (
        isinstance(given, Mapping) and all(isinstance(each, str) for pair in given.items() for each in pair)
    ):
        raise SettingsError("must be a dict from names to text, which may be a template", "secret_env")
    return {name: render_text(operator, "secret_env", text, context) for name, text in given.items()}
