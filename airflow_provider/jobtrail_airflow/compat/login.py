"""A pod operator's own login, as a Connection.

GKE's and EKS's operators, and people's own, each log in in a way of their own. All that they share is the
Kubernetes client that results, so on a worker jobtrail takes its address and credentials from that.
"""

import json
from typing import Any

from urllib3 import PoolManager

from jobtrail import Connection
from jobtrail_airflow.compat.official import KubernetesPodOperator, KubernetesPodOperatorCallback

# A subclass that replaces one of these logs in, or defers, in a way that jobtrail's trigger cannot repeat.
_LOGIN_SEAMS = ("hook", "client", "invoke_defer_method", "trigger_reentry")


def has_own_login(operator: Any) -> bool:
    replaced = (
        getattr(type(operator), name) is not getattr(KubernetesPodOperator, name) for name in _LOGIN_SEAMS
    )
    return any(replaced) or bool(callbacks_for(operator, "on_sync_client_creation"))


def callbacks_for(operator: Any, method: str) -> list[Any]:
    """The operator's callbacks that do something in this method."""
    idle = getattr(KubernetesPodOperatorCallback, method)
    return [callback for callback in operator.callbacks if getattr(callback, method, idle) is not idle]


def connection_of(operator: Any) -> Connection:
    def get_token(was_refused: bool) -> str | None:
        if was_refused and hasattr(operator, "_refresh_cached_properties"):
            _ = operator.pod_manager  # it deletes this cached property, and fails if there is none
            operator._refresh_cached_properties()  # EKS's operator renews its AWS keys in this
        settings = operator.client.api_client.configuration.auth_settings()  # renews an expired token
        scheme, _, token = str(settings.get("BearerToken", {}).get("value") or "").partition(" ")
        return token if scheme.lower() == "bearer" else None

    client = operator.client.api_client.configuration
    # `client.proxy` is set even where NO_PROXY exempts the server, so go by what the client really does.
    goes_direct = type(operator.client.api_client.rest_client.pool_manager) is PoolManager
    cluster = {
        "server": client.host,
        "certificate-authority": client.ssl_ca_cert,
        "insecure-skip-tls-verify": not client.verify_ssl,
        "tls-server-name": getattr(client, "tls_server_name", None),
        "proxy-url": None if goes_direct else client.proxy,
    }
    user = {"client-certificate": client.cert_file, "client-key": client.key_file}
    kubeconfig = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": cluster}],
        "users": [{"name": "it", "user": user}],
    }
    return Connection(kubeconfig_text=json.dumps(kubeconfig), get_token=get_token)
