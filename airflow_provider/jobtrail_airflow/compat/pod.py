"""KubernetesPodOperator, with jobtrail doing the waiting.

Subclasses of the official operator replace or bypass its `execute`, its `__init__` and its `pod_manager`, but
all of them end up in `execute_sync`. So that is what is replaced here, deferred or not. The provider still
builds the pod, decides whether to reattach, reads the XCom and applies `on_finish_action`, so a subclass's
changes to those hold. jobtrail creates the pod, follows it, and says how it ended.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kubernetes.client import ApiException, V1ObjectMeta, V1Pod
from urllib3.exceptions import HTTPError

import jobtrail
from jobtrail import Connection, Notice, Outcome, SettingsError
from jobtrail.hosts import PLACEHOLDER_ANNOTATION, StepSubmission, labelled, parse_flag
from jobtrail_airflow.airflow_versions import Context, exceptions
from jobtrail_airflow.base import FollowingOperator
from jobtrail_airflow.compat import official
from jobtrail_airflow.compat.login import callbacks_for, connection_of, has_own_login
from jobtrail_airflow.compat.official import XCOM_SIDECAR, chosen
from jobtrail_airflow.compat.pod_log import PodLog
from jobtrail_airflow.deferral.state import Progress
from jobtrail_airflow.failures import raise_unless_succeeded
from jobtrail_airflow.task_log import PodStyle, TaskLog
from jobtrail_airflow.worker import WorkerWait

_FOR_OTHER_CONTAINERS = 30  # seconds after the main one has ended
_LOOK_EVERY = 0.5
_TASK_LABELS = ("dag_id", "task_id", "run_id", "map_index")


class _NotCreated(Exception):
    """Carries an outcome out through the provider's `get_or_create_pod`."""


class JobtrailMixin(FollowingOperator, official.KubernetesPodOperator):
    """Has jobtrail do the waiting for an operator that derives from the official KubernetesPodOperator.

    Name it first: ``class MyOperator(JobtrailMixin, GKEStartPodOperator): pass``.

    :param jobtrail_options: any of jobtrail's options for a run, such as ``{"queue_timeout": "1h"}``.
    :param startup_timeout_seconds: as for the official operator, but with no limit by default.
    :param schedule_timeout_seconds: likewise.
    """

    name: str | None
    pod: Any
    remote_pod: Any
    pod_request_obj: Any
    _defers = False
    _is_resumed = False
    _outcome: Outcome | None = None
    _replacing: Context = None  # set while the provider may delete an earlier try's pod

    # Older providers lack these arguments. A newer one sets them on the instance.
    container_name_log_prefix_enabled = True
    log_formatter: Any = None
    on_kill_action: Any = None
    trigger_kwargs: Any = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # Not on the mixin itself, where it would hide the fields of the class that it is mixed into.
        super().__init_subclass__(**kwargs)
        cls.template_fields = tuple(dict.fromkeys((*cls.template_fields, "jobtrail_options")))

    def __init__(
        self,
        *,
        jobtrail_options: Mapping[str, object] | None = None,
        startup_timeout_seconds: int | None = None,
        schedule_timeout_seconds: int | None = None,
        **kwargs: Any,
    ) -> None:
        limits = {
            "startup_timeout_seconds": startup_timeout_seconds,
            "schedule_timeout_seconds": schedule_timeout_seconds,
        }
        super().__init__(**kwargs, **{name: value for name, value in limits.items() if value is not None})
        self.jobtrail_options = jobtrail_options
        self._start_timeout = startup_timeout_seconds
        self._queue_timeout = schedule_timeout_seconds or startup_timeout_seconds

    def execute(self, context: Context) -> Any:
        """Let the class that this is mixed into prepare the task. It then calls `execute_sync`."""
        self._defers, self.deferrable = self.deferrable, False
        try:
            return super().execute(context)
        finally:
            self.deferrable = self._defers

    def execute_sync(self, context: Context) -> Any:
        """Create the pod, or reattach to it. Then defer, or follow it here and return its XCom."""
        self.pod_request_obj = self.pod_request_obj or self.build_pod_request_obj(context)
        self._call_back("on_pod_manifest_created", context, pod_request=self.pod_request_obj)
        with self._worker_wait(context, Progress()) as wait:
            try:
                self._start(context, wait)
            except _NotCreated as error:
                wait.log.show(error.args[0])
                raise_unless_succeeded(error.args[0])
            context["ti"].xcom_push(key="pod_name", value=wait.checkpoint.name)
            context["ti"].xcom_push(key="pod_namespace", value=wait.checkpoint.namespace)
            self._call_back("on_pod_creation", context, pod=self.remote_pod)
            if self._defers and not _is_over(self.remote_pod):
                if why := self._why_not_deferred():
                    wait.log.show(Notice("not-deferred", f"waiting on the worker: {why}"))
                else:
                    self._try_to_defer(context, wait)
            return self._finish(context, wait)

    def cleanup(self, *args: Any, **kwargs: Any) -> None:
        """As the provider's, but a failure names its cause, and a sidecar that runs on is no failure."""
        try:
            super().cleanup(*args, **kwargs)
        except exceptions.AirflowException as error:
            if not (self._outcome and "returned a failure" in str(error)):
                raise
            raise_unless_succeeded(self._outcome)
            if self.remote_pod.status.phase == "Failed":
                raise_unless_succeeded(_failed_by_another_container(self._outcome))

    def process_pod_deletion(self, pod: Any, **kwargs: Any) -> Any:
        """As the provider's, but a pod is kept while it has the only copy of lines that were wanted."""
        outcome = self._show_earlier_log(pod) if self._replacing else self._outcome
        if outcome and outcome.has_verdict and outcome.unread:
            self.log.warning("Keeping pod %s, because it has lines that were not shown", outcome.name)
            return False
        return super().process_pod_deletion(pod, **kwargs)

    def find_pod(self, namespace: str, context: Context, **kwargs: Any) -> Any:
        """As the provider's, but it passes over a placeholder that a worker left as it died in a heal."""
        try:
            return super().find_pod(namespace, context, **kwargs)
        except exceptions.AirflowException:  # as when it finds more than one
            labels = self.pod_request_obj.metadata.labels
            task = [f"{key}={labels[key]}" for key in _TASK_LABELS if key in labels]
            selector = ",".join([*task, f"{self.POD_CHECKED_KEY}!=True"])
            pods = self.client.list_namespaced_pod(namespace, label_selector=selector).items
            real = [pod for pod in pods if PLACEHOLDER_ANNOTATION not in (pod.metadata.annotations or {})]
            if len(real) != 1:
                raise
            return real[0]

    # Starting.

    def _start(self, context: Context, wait: WorkerWait) -> None:
        if self.pod is None:
            manager, self._replacing = self.pod_manager, context
            manager.create_pod = lambda pod: self._create(context, wait, pod)
            try:
                self.pod = self.get_or_create_pod(pod_request_obj=self.pod_request_obj, context=context)
            finally:
                del manager.create_pod
                self._replacing = None
        if not wait.checkpoint.uid:
            found = wait.start(
                StepSubmission(existing=f"pod/{self.pod.metadata.name}"), self.pod.metadata.namespace
            )
            if isinstance(found, Outcome):
                raise _NotCreated(found)
        self.remote_pod = self._read_pod(wait.checkpoint) or self.pod
        wait.options = self._options(context)  # a webhook may have added containers

    def _create(self, context: Context, wait: WorkerWait, pod: V1Pod) -> V1Pod:
        """The provider has found no pod to reattach to. So one of an earlier try that runs on must go."""
        submission = self._submission(context, self.client.api_client.sanitize_for_serialization(pod))
        submission = replace(submission, round=f"{submission.round}/{context['ti'].try_number}", labels={})
        submitting = replace(wait, options=wait.options | {"on_give_up": "delete", "show_log": "false"})
        try:
            started = submitting.start(submission, pod.metadata.namespace)
        except SettingsError as error:  # the official operator's task would be retried
            raise exceptions.AirflowException(str(error)) from None
        if isinstance(started, Outcome):
            raise _NotCreated(started)
        return pod

    def _show_earlier_log(self, pod: V1Pod) -> Outcome | None:
        """For a pod that ended while no worker followed it."""
        log = TaskLog(self.log, self._style())
        wait = WorkerWait(connection=self._connect(), options=self._options(self._replacing), log=log)
        if not _is_over(pod) or isinstance(
            wait.start(f"pod/{pod.metadata.name}", pod.metadata.namespace), Outcome
        ):
            return None
        log.show(outcome := wait.observe())
        return outcome

    def _why_not_deferred(self) -> str | None:
        if has_own_login(self):
            return f"a triggerer would not have the login of {type(self).__name__}"
        if self.log_formatter or callbacks_for(self, "progress_callback"):
            return "a triggerer could not call its log_formatter or progress_callback"
        return None

    # What FollowingOperator asks of its subclasses.

    def _prepare_to_resume(self, checkpoint: jobtrail.Checkpoint) -> None:
        self._is_resumed = True
        self.pod = self.remote_pod = self._read_pod(checkpoint)

    def _connect(self) -> Connection:
        return connection_of(self)

    def _style(self) -> PodStyle:
        return PodStyle(self.container_name_log_prefix_enabled, self.log_formatter)

    def _task_log(self, context: Context) -> TaskLog:
        def on_start() -> None:
            if callbacks_for(self, "on_pod_starting") and not self._is_resumed:
                pod = self._read_pod(self.pod.metadata) or self.remote_pod
                self._call_back("on_pod_starting", context, pod=pod)

        times = parse_flag((self.jobtrail_options or {}).get("timestamps") or False)
        return PodLog(self, self._style(), on_start, times=times)

    def _given_options(self, context: Context) -> Mapping[str, object]:
        pod = self.remote_pod or self.pod_request_obj
        inits, others = (pod.spec.init_containers or (), pod.spec.containers) if pod else ((), ())
        shown = chosen(self.init_container_logs, [each.name for each in inits])
        if self.get_logs:
            shown += chosen(self.container_logs, [each.name for each in others] or ["*"])
        needs_times = {"timestamps": True} if callbacks_for(self, "progress_callback") else {}
        return {
            "show_log": bool(shown),
            "containers": shown,
            "main_container": self.base_container_name,
            "start_timeout": self._start_timeout,
            "queue_timeout": self._queue_timeout,
            "on_finish": "keep",  # the provider applies `on_finish_action`
            "on_give_up": "keep" if self._keeps_when_killed else "delete",
            **(self.jobtrail_options or {}),
            **needs_times,
        }

    @property
    def _keeps_when_killed(self) -> bool:
        return bool(self.on_kill_action == "keep_pod")

    # Ending.

    def _finish(self, context: Context, wait: WorkerWait) -> Any:
        ending = replace(wait, options=dict(wait.options))

        def choose_what_to_do(observed: Outcome) -> None:
            # Giving up is left to the core, which checks that the pod has not just finished.
            deletes = self.on_finish_action in ("delete_pod", "delete_active_pod")
            spared = observed.has_verdict or (observed.reason == "Timeout" and self._keeps_when_killed)
            asked_for = None if observed.has_verdict else (self.jobtrail_options or {}).get("on_give_up")
            ending.options["on_give_up"] = asked_for or ("delete" if deletes and not spared else "keep")

        outcome = ending.finish(choose_what_to_do)
        if outcome.has_verdict and not self.do_xcom_push and self._outwait_other_containers(wait, outcome):
            outcome = ending.finish(choose_what_to_do)  # for what they have printed since
        self._outcome = outcome
        if outcome.heals:  # a retry may have begun with the placeholder, which has another name
            context["ti"].xcom_push(key="pod_name", value=outcome.name)
        self._report(wait, outcome)
        self.remote_pod = None if outcome.out_of_contact else self._read_pod(outcome)
        self.pod = self.remote_pod or self.pod
        # A pod that is left at work must not be marked as dealt with, or a retry would start a twin.
        if outcome.out_of_contact or (outcome.fate == "kept" and self._is_running(self.base_container_name)):
            raise_unless_succeeded(outcome)
        result = None
        try:
            result = self._collect(context, wait, outcome)
        finally:
            self._waiting = False  # from here the pod may be deleted, so a signal must not fail the task
            self.post_complete_action(
                pod=self.pod, remote_pod=self.remote_pod, context=context, result=result
            )
        raise_unless_succeeded(outcome, self.skip_on_exit_code)
        return result

    def _outwait_other_containers(self, wait: WorkerWait, outcome: Outcome) -> bool:
        """They may be finishing their part, or be sidecars that never end. True if any still ran."""
        deadline, any_ran = time.monotonic() + _FOR_OTHER_CONTAINERS, False
        while (pod := self._read_pod(outcome)) and not _is_over(pod):
            statuses = pod.status.container_statuses or ()
            names = [each.name for each in statuses if not each.state.terminated]
            any_ran |= bool(names)
            if self.ISTIO_CONTAINER_NAME in names:  # the official operator does not wait for it either
                break
            if time.monotonic() >= deadline:
                text = (
                    f"not waiting any longer for {', '.join(names)}; "
                    'to wait for every container, set jobtrail_options={"main_container": ""}'
                )
                wait.log.show(Notice("sidecar-running", text, "warning"))
                break
            time.sleep(_LOOK_EVERY)
        return any_ran

    def _report(self, wait: WorkerWait, outcome: Outcome) -> None:
        """Where the pod is kept or deleted is the provider's to say, and it has yet to."""
        details = [line for line in outcome.details if not (outcome.has_verdict and "is still in" in line)]
        failed = next((each.container for each in outcome.attempts if each.exit_code), None)
        was_shown = failed in wait.options["containers"].split(",")
        details += labelled(log=outcome.last_lines if self.get_logs and not was_shown else ())
        wait.log.show(replace(outcome, details=tuple(details)))

    def _collect(self, context: Context, wait: WorkerWait, outcome: Outcome) -> Any:
        """Make the callbacks for the pod's end, and return its XCom."""
        pod = self.remote_pod
        if pod and outcome.has_verdict:
            if isinstance(wait.log, PodLog):
                wait.log.note_start()  # a short pod may never have been seen at work
            if self._is_resumed:
                event = {"name": outcome.name, "namespace": outcome.namespace, "message": outcome.summary}
                event |= {
                    "status": "success" if outcome.succeeded else "failed",
                    **(self.trigger_kwargs or {}),
                }
                self._call_back("on_operator_resuming", context, pod=pod, event=event)
            self._call_back("on_pod_completion", context, pod=pod)
            self._call_back("on_pod_teardown", context, pod=pod)
        if not (self.do_xcom_push and outcome.has_verdict):
            return None
        if not outcome.succeeded:
            with suppress(Exception):  # the failure's own cause matters more
                return self.extract_xcom(pod=pod) if self._is_running(XCOM_SIDECAR) else None
            return None
        if not pod:
            raise exceptions.AirflowException(f"{outcome.summary}, but it went before its XCom was read")
        self.pod_manager.await_xcom_sidecar_container_start(pod=pod)
        return self.extract_xcom(pod=pod)

    def _is_running(self, container: str) -> bool:
        statuses = self.remote_pod.status.container_statuses if self.remote_pod else None
        return any(each.name == container and each.state.running for each in statuses or ())

    def _read_pod(self, which: Any) -> V1Pod | None:
        """`which` has a name and a namespace. None if the pod has gone, or cannot be read."""
        metadata = V1ObjectMeta(name=which.name, namespace=which.namespace)
        try:
            return self.pod_manager.read_pod(V1Pod(metadata=metadata))
        except (ApiException, HTTPError):
            return None

    def _call_back(self, method: str, context: Context, **arguments: Any) -> None:
        for callback in callbacks_for(self, method):
            getattr(callback, method)(
                **arguments, client=self.client, mode="sync", context=context, operator=self
            )


class KubernetesPodOperator(JobtrailMixin):
    """Takes the official operator's arguments, builds the same pod, and pushes the same XComs.

    :param jobtrail_options: any of jobtrail's options for a run, such as ``{"queue_timeout": "1h"}``.
    """


def _is_over(pod: V1Pod) -> bool:
    return bool(pod.status) and pod.status.phase in ("Succeeded", "Failed")


def _failed_by_another_container(outcome: Outcome) -> Outcome:
    causes = (f"container {each.container} exited with code {each.exit_code}" for each in outcome.attempts)
    summary = f"pod/{outcome.name} failed, although its main container succeeded"
    return replace(
        outcome, status="failed", summary=summary, cause=", ".join(causes), container_exit_code=None
    )
