"""A pod operator's own login, as a Connection.

GKE's and EKS's operators, and people's own, each log in in a way of their own. All that they share is the
Kubernetes client that results, so on a worker jobtrail takes its address and credentials from that.
A triggerer can repeat only the official operator's login, and those of the two clouds.
"""

import base64
from pathlib import Path
from typing import Any

from urllib3 import PoolManager

from jobtrail import Connection
from jobtrail_airflow.compat.callbacks import callbacks_for
from jobtrail_airflow.compat.official import KubernetesPodOperator
from jobtrail_airflow.connection import kubeconfig_for
from jobtrail_airflow.deferral.cloud_login import Cloud, CloudLogin

# A subclass that replaces one of these logs in, or defers, in a way that jobtrail's trigger cannot repeat.
_LOGIN_SEAMS = ("hook", "client", "invoke_defer_method", "trigger_reentry")
# By their paths, because those providers may be absent, and are slow to import.
_CLOUDS: dict[str, tuple[Cloud, tuple[str, ...]]] = {
    "airflow.providers.amazon.aws.operators.eks.EksPodOperator": (
        "EKS",
        ("aws_conn_id", "region", "cluster_name"),
    ),
    "airflow.providers.google.cloud.operators.kubernetes_engine.GKEStartPodOperator": (
        "GKE",
        ("gcp_conn_id", "impersonation_chain"),
    ),
}


def has_own_login(operator: Any, official: type = KubernetesPodOperator) -> bool:
    known = cloud_class_of(operator) or official
    replaced = (getattr(type(operator), name) is not getattr(known, name) for name in _LOGIN_SEAMS)
    return any(replaced) or bool(callbacks_for(operator, "on_sync_client_creation"))


def cloud_class_of(operator: Any) -> Any:
    """EKS's or GKE's operator, if this one derives from either."""
    return next((each for each in type(operator).__mro__ if _path_of(each) in _CLOUDS), None)


def cloud_login_of(operator: Any) -> CloudLogin | None:
    if not (known := cloud_class_of(operator)):
        return None
    cloud, names = _CLOUDS[_path_of(known)]
    cluster = _cluster_of(operator.client.api_client.configuration)
    if ca_file := cluster.pop("certificate-authority"):
        cluster["certificate-authority-data"] = base64.b64encode(Path(ca_file).read_bytes()).decode()
    return CloudLogin(cloud, cluster, {name: getattr(operator, name) for name in names})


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
    cluster = _cluster_of(client) | {"proxy-url": None if goes_direct else client.proxy}
    user = {"client-certificate": client.cert_file, "client-key": client.key_file}
    return Connection(kubeconfig_text=kubeconfig_for(cluster, user), get_token=get_token)


def _cluster_of(client: Any) -> dict[str, Any]:
    return {
        "server": client.host,
        "certificate-authority": client.ssl_ca_cert,
        "insecure-skip-tls-verify": not client.verify_ssl,
        "tls-server-name": getattr(client, "tls_server_name", None),
    }


def _path_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"
