"""From an operator's arguments and Airflow's `kubernetes` connection to jobtrail's Connection."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobtrail import Connection, SettingsError
from jobtrail.hosts import parse_flag, require_one_cluster
from jobtrail_airflow.airflow_versions import BaseHook, exceptions

DEFAULT_CONN_ID = "kubernetes_default"
_LEGACY_PREFIX = "extra__kubernetes__"
_SERVICE_ACCOUNT_TOKEN = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")


@dataclass(frozen=True, kw_only=True)
class ConnectionSettings:
    """The operator's arguments that say where the credentials are. They override the connection's extras,
    but may not name another cluster than a connection that was asked for by name.

    It holds no credential itself, so it can be stored, as the trigger's argument `cluster`.
    """

    conn_id: str | None = DEFAULT_CONN_ID
    config_file: str | None = None
    context: str | None = None
    in_cluster: bool | None = None

    def resolve(self) -> Connection:
        """Look Airflow's connection up, which blocks, and combine it with these settings."""
        stored = self._stored()
        extras = {
            name.removeprefix(_LEGACY_PREFIX): value
            for name, value in sorted(stored.extra_dejson.items() if stored else (), key=_legacy_first)
            if value
        }
        connection = Connection(
            **self._source(extras),
            context=self.context or extras.get("cluster_context"),
            namespace=extras.get("namespace"),
            verify_tls=not _flag(extras, "disable_verify_ssl"),
            trust_hint="put its CA in the kubeconfig, or set the connection's disable_verify_ssl",
        )
        if (self.in_cluster or self.config_file) and self.conn_id != DEFAULT_CONN_ID:
            context = extras.get("cluster_context") or self.context
            if source := {name: value for name, value in self._stored_sources(extras).items() if value}:
                argument = "in_cluster" if self.in_cluster else "config_file"
                theirs = Connection(**source, context=context)
                require_one_cluster({argument: connection, f"the connection {self.conn_id!r}": theirs})
        return connection

    def secrets(self) -> list[str]:
        """What Airflow masks, in any process, once that process has looked the connection up."""
        stored = self._stored()
        return [stored.password or "", stored.extra or ""] if stored else []

    def _stored(self) -> Any:
        try:
            return BaseHook.get_connection(self.conn_id) if self.conn_id else None
        except exceptions.AirflowNotFoundException:
            if self.conn_id == DEFAULT_CONN_ID:
                return None
            # A SettingsError would fail the task for good. But a secrets backend that is down raises this
            # too, and a retry may mend that.
            raise

    def _stored_sources(self, extras: dict[str, Any]) -> dict[str, Any]:
        text = extras.get("kube_config")
        return {
            "in_cluster": self.in_cluster is not False and _flag(extras, "in_cluster"),
            "kubeconfig": extras.get("kube_config_path"),
            "kubeconfig_text": json.dumps(text) if isinstance(text, dict) else text,
        }

    def _source(self, extras: dict[str, Any]) -> dict[str, Any]:
        """Where the credentials come from, as one keyword argument for Connection."""
        given = {"in_cluster": self.in_cluster, "kubeconfig": self.config_file}
        stored = self._stored_sources(extras)
        for sources, names in (
            (given, "in_cluster and config_file"),
            (stored, f"in_cluster, kube_config and kube_config_path in connection {self.conn_id!r}"),
        ):
            chosen = {name: value for name, value in sources.items() if value}
            if len(chosen) > 1:
                raise SettingsError(f"set only one of {names}")
            if chosen:
                return chosen
        # Nothing was chosen. Do as Airflow's hook does, and prefer the pod's service account to
        # ~/.kube/config. Left to itself, jobtrail would prefer the file, as kubectl does.
        in_pod = "KUBERNETES_SERVICE_HOST" in os.environ and _SERVICE_ACCOUNT_TOKEN.exists()
        return {"in_cluster": in_pod and self.in_cluster is None}


def kubeconfig_for(cluster: dict[str, Any], user: dict[str, Any]) -> str:
    return json.dumps(
        {
            "current-context": "it",
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": user}],
        }
    )


def _legacy_first(extra: tuple[str, object]) -> bool:
    """A sort key. An extra under its plain name comes last, and so overrides the same one with the prefix."""
    return not extra[0].startswith(_LEGACY_PREFIX)


def _flag(extras: dict[str, Any], name: str) -> bool:
    try:
        return parse_flag(extras.get(name, False))
    except ValueError as error:
        raise SettingsError(str(error), f"the connection's {name}") from None
