"""Finding the pods of a pod operator's earlier tries, and no other Airflow's."""

from typing import Any

from kubernetes.client import V1Pod

from jobtrail.hosts import StepSubmission
from jobtrail_airflow.airflow_versions import Context
from jobtrail_airflow.compat.official import KubernetesPodOperator, with_retries
from jobtrail_airflow.identity import AIRFLOW_LABEL, is_own_pod

_TASK_LABELS = ("dag_id", "task_id", "run_id", "map_index", "kubernetes_pod_operator")


def own_pods(operator: Any, step: StepSubmission, namespace: str, context: Context) -> list[V1Pod]:
    """Those of any try of this task, the oldest first."""
    wanted = (operator.pod_request_obj or operator.pod).metadata.labels
    selector = ",".join(
        [*(f"{key}={wanted[key]}" for key in _TASK_LABELS if key in wanted), "!airflow-worker"]
    )

    def is_own(pod: V1Pod) -> bool:
        labels = pod.metadata.labels
        # Users of the official operator keep their Airflows apart by labels of their own.
        matches = AIRFLOW_LABEL in labels or all(
            labels.get(key) == wanted.get(key) for key in operator.labels
        )
        return matches and is_own_pod(labels, pod.metadata.annotations or {}, step, context)

    pods = with_retries(operator.client.list_namespaced_pod)(namespace, label_selector=selector).items
    return sorted(filter(is_own, pods), key=lambda pod: (pod.metadata.creation_timestamp, not is_over(pod)))


def is_over(pod: V1Pod) -> bool:
    return bool(pod.status) and pod.status.phase in ("Succeeded", "Failed")


def is_checked(pod: V1Pod) -> bool:
    """Whether a try has dealt with it, so that no later one may take it up."""
    return bool(pod.metadata.labels.get(KubernetesPodOperator.POD_CHECKED_KEY) == "True")
