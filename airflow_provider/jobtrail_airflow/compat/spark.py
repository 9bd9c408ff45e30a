"""Airflow's SparkKubernetesOperator, with jobtrail doing the waiting.

The provider's `execute` builds the application, hands it to `get_or_create_spark_crd`, and goes on to
`execute_sync` to follow the driver. Here the first only keeps what was built, and the second gives it to the
core. So a subclass's changes to the application hold, and the whole life cycle is jobtrail's.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from airflow.providers.cncf.kubernetes.operators import spark_kubernetes as official
from kubernetes.client import ApiException, V1ObjectMeta, V1Pod
from urllib3.exceptions import HTTPError

from jobtrail import Checkpoint, Outcome, SettingsError, Status, Submission
from jobtrail.hosts import parse_flag
from jobtrail_airflow.airflow_versions import Context, exceptions
from jobtrail_airflow.compat import spark_application
from jobtrail_airflow.compat.callbacks import call_back, callbacks_for, resuming_event
from jobtrail_airflow.compat.login import has_own_login
from jobtrail_airflow.compat.official import XCOM_SIDECAR
from jobtrail_airflow.compat.pod_family import PodFamilyOperator
from jobtrail_airflow.compat.pod_log import PodLog
from jobtrail_airflow.connection import ConnectionSettings
from jobtrail_airflow.deferral.state import Progress
from jobtrail_airflow.failures import lost_result
from jobtrail_airflow.task_log import TaskLog
from jobtrail_airflow.worker import WorkerWait

_NEVER_RETRIED = (exceptions.AirflowFailException, exceptions.AirflowSkipException, SettingsError)


class SparkKubernetesOperator(PodFamilyOperator, official.SparkKubernetesOperator):
    """Takes the official operator's arguments, builds the same application, and pushes the same XComs.

    :param jobtrail_options: any of jobtrail's options for a run, such as ``{"queue_timeout": "1h"}``.
    :param links: as for RunJobOperator.
    :param startup_timeout_seconds: as for the official operator, but with no limit by default.
    """

    name: str | None
    pod: Any
    template_fields: Sequence[str] = (*official.SparkKubernetesOperator.template_fields, "jobtrail_options")

    _noun = "application"
    _defers = False
    _is_resumed = False
    _is_cleaned_up = False
    _driver: V1Pod  # only its name and its namespace
    _result: Any = None
    _no_result: Exception | None = None

    def __init__(
        self,
        *,
        jobtrail_options: Mapping[str, object] | None = None,
        startup_timeout_seconds: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs, startup_timeout_seconds=startup_timeout_seconds or 600)
        self.jobtrail_options = jobtrail_options
        self._start_timeout = startup_timeout_seconds

    def execute(self, context: Context) -> Any:
        """Let the provider build the application. It then calls `execute_sync`."""
        self._defers, self.deferrable = self.deferrable, False
        try:
            return super().execute(context)
        finally:
            self.deferrable = self._defers

    def find_spark_job(self, *_args: Any, **_kwargs: Any) -> None:
        """The provider looks for a driver, and so misses an application that has none yet."""

    def get_or_create_spark_crd(self, launcher: Any, context: Context) -> None:
        """Keep what the provider has built. `execute_sync` submits it."""
        self._manifest = spark_application.manifest_of(self, launcher)

    def execute_sync(self, context: Context) -> Any:
        """Submit the application, or reattach to it. Then defer, or follow it here and return its XCom."""
        self.deferrable = self._defers
        if self.do_xcom_push and XCOM_SIDECAR not in str(self._manifest):
            self.log.warning("do_xcom_push needs the container %s in the driver's sidecars", XCOM_SIDECAR)
        self._name_driver(self.name, self.namespace)
        call_back(self, "on_pod_manifest_created", context, pod_request=self._driver)
        return self._run(context)

    # Starting.

    def _target(self, context: Context) -> Submission:
        step = replace(self._submission(context, self._manifest), strict=False)
        if not self.reattach_on_restart:  # in a new round, the core first deletes what still runs
            return replace(step, round=f"{step.round}/{context['ti'].try_number}")
        return replace(step, existing=spark_application.left_by_official(self, self._manifest, context))

    def _start(self, context: Context, wait: WorkerWait) -> Status | Outcome:
        started = super()._start(context, wait)
        if wait.checkpoint.uid:
            self._name_driver(wait.checkpoint.name, wait.checkpoint.namespace)
            context["ti"].xcom_push(key="pod_name", value=self._driver.metadata.name)
            context["ti"].xcom_push(key="pod_namespace", value=self._driver.metadata.namespace)
        return started

    def _prepare_to_resume(self, checkpoint: Checkpoint) -> None:
        self._is_resumed = True
        self._name_driver(checkpoint.name, checkpoint.namespace)

    def _name_driver(self, application: str | None, namespace: str | None) -> None:
        self.name = application
        name = spark_application.given_driver_name(self.template_body["spark"]) or f"{application}-driver"
        self._driver = V1Pod(metadata=V1ObjectMeta(name=name, namespace=namespace))

    def _has_own_login(self) -> bool:
        return has_own_login(self, official.SparkKubernetesOperator)

    def _trigger_may_give_up(self) -> bool:
        """Callbacks are given the driver, and only a worker tells a timeout, which `keep_pod` is about."""
        return not self.callbacks and self.on_kill_action != "keep_pod"

    @property
    def _connection_settings(self) -> ConnectionSettings:
        """The application's file may say where the cluster is, too."""
        given, written = super()._connection_settings, self.template_body.get("kubernetes") or {}
        return replace(
            given,
            config_file=given.config_file or written.get("kube_config_file"),
            context=given.context or written.get("cluster_context"),
            in_cluster=given.in_cluster or written.get("in_cluster") or None,
        )

    def _given_options(self, context: Context) -> Mapping[str, object]:
        return {
            "show_log": self.get_logs,
            "containers": self.BASE_CONTAINER_NAME,
            "start_timeout": self._start_timeout,
            "queue_timeout": self._start_timeout,
            "on_finish": "delete" if self.delete_on_termination else "keep",
            "on_give_up": "delete",
            **(self.jobtrail_options or {}),
            **({"timestamps": True} if callbacks_for(self, "progress_callback") else {}),
        }

    # Following.

    @contextmanager
    def _worker_wait(self, context: Context, progress: Progress) -> Iterator[WorkerWait]:
        """An error from elsewhere, such as a callback, leaves the application only for a retry."""
        with super()._worker_wait(context, progress) as wait:
            try:
                yield wait
            except Exception as error:
                is_retried = self._leaves_for_a_retry(context) and not isinstance(error, _NEVER_RETRIED)
                if wait.checkpoint.uid and not (is_retried or self._is_cleaned_up):
                    wait.give_up()
                raise

    def _task_log(self, context: Context) -> TaskLog:
        def on_start() -> None:
            if self.callbacks:
                self.pod = self.pod or self._read_driver()
                self._call_back(context, "on_pod_creation", "on_pod_starting")

        times = parse_flag((self.jobtrail_options or {}).get("timestamps") or False)
        return PodLog(self, self._style(), on_start, times=times)

    # Ending.

    def _leaves_for_a_retry(self, context: Context) -> bool:
        return self._retry_will_reattach(context)

    def _options_at_timeout(self, context: Context) -> Mapping[str, str]:
        is_kept = self.on_kill_action == "keep_pod" and self._leaves_for_a_retry(context)
        return {"on_give_up": "keep"} if is_kept else {}

    def _options_at_end(self, context: Context, observed: Outcome) -> Mapping[str, str]:
        return self._options_at_timeout(context) if observed.reason == "Timeout" else {}

    def _before_clean_up(self, context: Context, outcome: Outcome) -> None:
        if not (outcome.uid and (self.callbacks or self.do_xcom_push)) or outcome.out_of_contact:
            return
        self.pod = self._read_driver()
        if self.do_xcom_push and outcome.has_verdict:
            try:
                self._result = self._read_xcom()
            except Exception as error:  # the provider has tried again, and has then stopped the sidecar
                self._no_result = lost_result(outcome, str(error))

    def _conclude(self, context: Context, wait: WorkerWait, outcome: Outcome) -> Any:
        """The callbacks come after the clean-up, so that one which raises leaves nothing behind."""
        self._is_cleaned_up = True
        if self.pod and isinstance(wait.log, PodLog):
            wait.log.note_start()  # no worker may have seen the driver at work
            if self._is_resumed:
                event = resuming_event(self, outcome) | {"name": self.pod.metadata.name}
                call_back(self, "on_operator_resuming", context, pod=self.pod, event=event)
            if outcome.has_verdict:
                self._call_back(context, "on_pod_completion", "on_pod_teardown")
        if outcome.succeeded:  # as with the official operator, which has raised by now otherwise
            self._call_back(context, "on_pod_cleanup")
        if self._result is not None and not outcome.succeeded:
            context["ti"].xcom_push(key="return_value", value=self._result)
        return super()._conclude(context, wait, outcome)

    def _after_a_kill(self, context: Context) -> None:
        self._call_back(context, "on_pod_cleanup")

    def _return_value(self, outcome: Outcome) -> Any:
        if self._no_result:
            raise self._no_result
        return self._result

    def _read_xcom(self) -> Any:
        if not self.pod:
            raise LookupError("its driver has gone, or cannot be read")
        spec = self.pod.spec
        if all(each.name != XCOM_SIDECAR for each in (*spec.containers, *(spec.init_containers or ()))):
            raise LookupError(f"its driver has no container {XCOM_SIDECAR}")
        self.pod_manager.await_xcom_sidecar_container_start(pod=self.pod)
        return self.extract_xcom(pod=self.pod)

    def _read_driver(self) -> V1Pod | None:
        with suppress(ApiException, HTTPError):
            return self.pod_manager.read_pod(self._driver)
        return None

    def _call_back(self, context: Context, *methods: str) -> None:
        for method in methods:
            call_back(self, method, context, pod=self.pod or self._driver)
