"""Airflow's KubernetesJobOperator, with jobtrail doing the waiting. Needs the extra `cncf`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from airflow.providers.cncf.kubernetes.operators import job as official
from kubernetes.client import ApiException

from jobtrail import Outcome, Submission
from jobtrail_airflow.airflow_versions import Context, exceptions
from jobtrail_airflow.base import FollowingOperator
from jobtrail_airflow.compat.official import ADDED_TEMPLATE_FIELDS, XCOM_FOLDER, XCOM_SIDECAR, chosen
from jobtrail_airflow.failures import lost_result
from jobtrail_airflow.pod_secrets import Connections, SecretEnv

_RANDOM_SUFFIX_LENGTH = 8
_RESULTS_ANNOTATION = "jobtrail/xcom"  # for a retry, which finds the Job without its pods
# The pause lets the runtime read what was printed; some drop the last output of a container that exits.
_SIDECAR_SCRIPT = (
    f"trap 'cat {XCOM_FOLDER}/return.json 2>/dev/null; echo; sleep 1; exit 0' TERM; "
    "while true; do sleep 3600 & wait; done"
)


class KubernetesJobOperator(FollowingOperator, official.KubernetesJobOperator):
    """Takes the official operator's arguments, builds the same Job, and pushes the same XComs.

    As with the official one, it waits only if ``wait_until_job_complete`` is set.

    :param jobtrail_options: any of jobtrail's options for a run, such as ``{"queue_timeout": "1h"}``.
    :param connections: as for RunJobOperator.
    :param secret_env: likewise.
    :param links: likewise.
    """

    name: str | None
    job_request_obj: Any
    job: Any
    _results: Sequence[Any] = ()
    _no_results: Exception | None = None

    template_fields: Sequence[str] = (*official.KubernetesJobOperator.template_fields, *ADDED_TEMPLATE_FIELDS)

    def __init__(
        self,
        *,
        jobtrail_options: Mapping[str, object] | None = None,
        connections: Connections = None,
        secret_env: SecretEnv = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if (connections or secret_env or self.links) and not self.wait_until_job_complete:
            raise ValueError("connections, secret_env and links need wait_until_job_complete=True")
        self.jobtrail_options = jobtrail_options
        self.connections = connections
        self.secret_env = secret_env

    def execute(self, context: Context) -> Any:
        """Submit the Job. If it is not to be waited for, the official operator does all the work."""
        if not self.wait_until_job_complete:
            return official.KubernetesJobOperator.execute(self, context)
        return self._run(context)

    def on_kill(self) -> None:
        """Leave the kill to whichever of the two operators submitted the Job."""
        if self.wait_until_job_complete:
            super().on_kill()
        else:
            official.KubernetesJobOperator.on_kill(self)

    def _target(self, context: Context) -> Submission:
        return replace(self._submission(context, self._manifest(context)), strict=False)

    def _given_options(self, context: Context) -> Mapping[str, object]:
        pod = self._manifest(context)["spec"]["template"]["spec"]
        shown = [
            *chosen(self.init_container_logs, [each["name"] for each in pod.get("initContainers", [])]),
            *chosen(self.container_logs, [each["name"] for each in pod["containers"]]),
        ]
        return {
            "show_log": bool(self.get_logs and shown),
            "containers": shown,
            "on_finish": "keep",  # the official operator keeps the Job, and deletes only its pods
            "on_give_up": "keep" if self.on_kill_propagation_policy == "Orphan" else "delete",
            **(self.jobtrail_options or {}),
        }

    def _manifest(self, context: Context) -> dict[str, Any]:
        if self.job_request_obj is None:
            if hasattr(self, "_set_name"):  # private to the provider
                self.name = self._set_name(self.name)
            else:
                self.log.warning("This Kubernetes provider cannot check the Job's name; the cluster will")
            self.job_request_obj = self.build_job_request_obj(context)
        manifest: dict[str, Any] = self.job_client.api_client.sanitize_for_serialization(self.job_request_obj)
        if self.random_name_suffix:  # a retry would draw another suffix; jobtrail derives one that stays
            metadata = manifest["metadata"]
            metadata["generateName"] = metadata.pop("name")[:-_RANDOM_SUFFIX_LENGTH]
        if self.do_xcom_push:
            _make_sidecar_native(manifest["spec"]["template"]["spec"])
        return manifest

    def _before_clean_up(self, context: Context, outcome: Outcome) -> None:
        # Cleaning up restores the Job's own TTL. If that is short, the Job and its pods go at once.
        if outcome.has_verdict:
            self._read_job(outcome)
        if outcome.succeeded and self.do_xcom_push:
            try:
                self._results = self._stored_results() or self._read_results(outcome)
            except ValueError as error:
                self._no_results = lost_result(outcome, str(error))

    def _after_clean_up(self, context: Context, outcome: Outcome) -> None:
        if self.job:
            context["ti"].xcom_push(key="job", value=self.job.to_dict())
        # Pods with unread lines have the only copy. Those of a Job that runs on would only be replaced.
        if outcome.has_verdict and outcome.workload_finished and not outcome.unread and not self._no_results:
            self._store_results(outcome)
            self._clean_up_pods(context, outcome)

    def _return_value(self, outcome: Outcome) -> Any:
        if self._no_results:
            raise self._no_results
        if not self.do_xcom_push:
            return None
        results = list(self._results)
        return results[0] if self.unwrap_single and len(results) == 1 else results

    def _read_job(self, outcome: Outcome) -> None:
        try:
            self.job = self.hook.get_job(job_name=outcome.name, namespace=outcome.namespace)
        except Exception as error:  # the verdict is known, and stands
            self.log.warning("Could not read the Job for the `job` XCom: %s", getattr(error, "reason", error))

    def _pods_of(self, outcome: Outcome) -> list[Any]:
        selector = f"controller-uid={outcome.uid}"
        return list(self.client.list_namespaced_pod(outcome.namespace, label_selector=selector).items)

    def _stored_results(self) -> list[Any]:
        annotations = self.job.metadata.annotations if self.job else None
        return list(json.loads((annotations or {}).get(_RESULTS_ANNOTATION, "[]")))

    def _store_results(self, outcome: Outcome) -> None:
        if not self._results or self._stored_results():
            return
        patch = {
            "metadata": {"uid": outcome.uid, "annotations": {_RESULTS_ANNOTATION: json.dumps(self._results)}}
        }
        try:
            self.job_client.patch_namespaced_job(outcome.name, outcome.namespace, patch)
        except Exception as error:  # too large, or the Job has gone; this try has its result all the same
            self.log.info("The XCom is not kept on the Job for a retry: %s", getattr(error, "reason", error))

    def _read_results(self, outcome: Outcome) -> list[Any]:
        """Raises ValueError if they cannot be had, and something that is retried if they may yet be."""
        # Not by exit code: a pod that is evicted may well exit 0.
        pods = list(dict.fromkeys(each.pod for each in outcome.attempts if each.reason == "Completed"))
        if outcome.heals:  # the attempts include those of the Jobs that this one replaced
            own = {pod.metadata.name for pod in self._pods_of(outcome)}
            pods = [pod for pod in pods if pod in own]
        if not pods:
            raise ValueError("a pod went before its XCom was read")
        return [self._sidecar_result(pod, outcome.namespace) for pod in pods]

    def _sidecar_result(self, pod: str, namespace: str) -> Any:
        try:
            # Raw, because the client would otherwise parse the JSON and return its repr.
            text = self.client.read_namespaced_pod_log(
                pod, namespace, container=XCOM_SIDECAR, _preload_content=False
            ).data
            return self._secrets.mask.in_value(json.loads(text)) if text.strip() else None
        except ApiException as error:
            raise exceptions.AirflowException(f"cannot read the XCom of pod {pod}: {error.reason}") from None
        except ValueError as error:
            raise ValueError(f"return.json of pod {pod} is not JSON: {error}") from None

    def _clean_up_pods(self, context: Context, outcome: Outcome) -> None:
        """Apply `on_finish_action`. Whatever goes wrong here, the verdict stands."""
        try:
            self.pods = self._pods_of(outcome)
            for pod in self.pods:
                self.process_pod_deletion(pod, reraise=False)
                for callback in self.callbacks:
                    callback.on_pod_cleanup(
                        pod=pod, client=self.client, mode="sync", operator=self, context=context
                    )
        except Exception:
            self.log.warning("Could not clean up the Job's pods", exc_info=True)


def _make_sidecar_native(pod: dict[str, Any]) -> None:
    """Have the kubelet end the XCom sidecar, which then prints the result.

    The official one runs until a worker enters the pod and kills it. Until then the pod does not end,
    so the Job neither replaces a failed pod nor reaches a verdict.
    """
    (sidecar,) = (container for container in pod["containers"] if container["name"] == XCOM_SIDECAR)
    pod["containers"].remove(sidecar)
    sidecar.update(restartPolicy="Always", command=["sh", "-c", _SIDECAR_SCRIPT])
    pod.setdefault("initContainers", []).append(sidecar)
