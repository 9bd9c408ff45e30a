"""The application that Airflow's SparkKubernetesOperator builds, in the core's terms."""

from typing import Any

from kubernetes.client import CustomObjectsApi

from jobtrail_airflow.airflow_versions import Context
from jobtrail_airflow.compat.official import with_retries

_RANDOM_SUFFIX_LENGTH = 8
_NAME_VARIABLE = "SPARK_APPLICATION_NAME"
_NAME_OF_A_PODS_APPLICATION = {"fieldRef": {"fieldPath": "metadata.labels['sparkoperator.k8s.io/app-name']"}}
_TASK_LABELS = ("dag_id", "task_id", "run_id", "map_index", "spark_kubernetes_operator")


def manifest_of(operator: Any, launcher: Any) -> dict[str, Any]:
    """What the launcher would have sent."""
    body: dict[str, Any] = operator.client.api_client.sanitize_for_serialization(launcher.body)
    body = {key: value for key, value in body.items() if key not in ("apiGroup", "version")}
    body["apiVersion"] = f"{launcher.api_group}/{launcher.api_version}"
    replaced = {"image": operator.image, "mainApplicationFile": operator.code_path}
    body["spec"] |= {field: value for field, value in replaced.items() if value}
    body["spec"].pop("labels", None)  # the provider's own field, which the API server would drop
    if operator.random_name_suffix:
        _leave_suffix_to_jobtrail(body)
    return body


def given_driver_name(application: dict[str, Any]) -> str | None:
    spec = application["spec"]
    in_settings = (spec.get("sparkConf") or {}).get("spark.kubernetes.driver.pod.name")
    name: str | None = (spec.get("driver") or {}).get("podName") or in_settings
    return name


def left_by_official(operator: Any, manifest: dict[str, Any], context: Context) -> str:
    """The name of an application that an earlier try made before the import was changed, if it still counts.

    The official operator labels only the pods, so there is no selector for it.
    """
    ti, wanted = context["ti"], _driver_labels(manifest)
    if ti.try_number == 1 or not wanted.get("spark_kubernetes_operator"):
        return ""
    first_since_cleared = ti.max_tries - (operator.retries or 0) + 1

    def counts(application: dict[str, Any]) -> bool:
        labels, metadata = _driver_labels(application), application["metadata"]
        made_by = labels.get("try_number", "")
        if "jobtrail/round" in metadata.get("annotations", {}) or "deletionTimestamp" in metadata:
            return False
        if any(labels.get(key) != wanted.get(key) for key in _TASK_LABELS) or not made_by.isdecimal():
            return False
        state = application.get("status", {}).get("applicationState", {}).get("state")
        earliest = first_since_cleared if state == "COMPLETED" else 1
        return state != "FAILED" and earliest <= int(made_by) < ti.try_number

    listing = with_retries(CustomObjectsApi(operator.client.api_client).list_namespaced_custom_object)
    group, version = manifest["apiVersion"].split("/")
    found = listing(group, version, operator.namespace, f"{manifest['kind'].lower()}s")["items"]
    names = [
        (each["metadata"]["creationTimestamp"], each["metadata"]["name"]) for each in found if counts(each)
    ]
    return max(names)[1] if names else ""


def _leave_suffix_to_jobtrail(body: dict[str, Any]) -> None:
    """Each try would draw another. Two tries derive the same one, so that the API server refuses a twin."""
    drawn = body["metadata"].pop("name")
    body["metadata"]["generateName"] = drawn[:-_RANDOM_SUFFIX_LENGTH]
    for role in ("driver", "executor"):
        for variable in (body["spec"].get(role) or {}).get("env") or ():
            if variable == {"name": _NAME_VARIABLE, "value": drawn}:
                del variable["value"]
                variable["valueFrom"] = _NAME_OF_A_PODS_APPLICATION


def _driver_labels(application: dict[str, Any]) -> dict[str, str]:
    return (application.get("spec", {}).get("driver") or {}).get("labels") or {}
