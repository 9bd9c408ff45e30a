"""What the drop-ins share with Airflow's Kubernetes provider, which jobtrail does not require otherwise."""

from collections.abc import Iterable
from typing import Any

try:
    from airflow.providers.cncf.kubernetes import kubernetes_helper_functions
    from airflow.providers.cncf.kubernetes.callbacks import KubernetesPodOperatorCallback
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
    from airflow.providers.cncf.kubernetes.utils.xcom_sidecar import PodDefaults
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "jobtrail_airflow.compat and jobtrail_airflow.decorators need Airflow's Kubernetes provider: "
        f"pip install 'apache-airflow-providers-cncf-kubernetes>=10.5' ({error})",
        name=error.name,
    ) from error

__all__ = [
    "ADDED_TEMPLATE_FIELDS",
    "XCOM_FOLDER",
    "XCOM_SIDECAR",
    "KubernetesPodOperator",
    "KubernetesPodOperatorCallback",
    "chosen",
    "with_retries",
]

ADDED_TEMPLATE_FIELDS = ("jobtrail_options", "connections")
XCOM_SIDECAR: str = PodDefaults.SIDECAR_CONTAINER_NAME
XCOM_FOLDER: str = PodDefaults.XCOM_MOUNT_PATH
with_retries: Any = getattr(
    kubernetes_helper_functions, "generic_api_retry", lambda call: call
)  # not in 10.5


def chosen(wanted: Any, names: Iterable[str]) -> list[str]:
    """The containers that `container_logs` or `init_container_logs` asks for: True, a name, or several."""
    if wanted is True:
        return [name for name in names if name != XCOM_SIDECAR]
    return [wanted] if isinstance(wanted, str) else list(wanted or ())
