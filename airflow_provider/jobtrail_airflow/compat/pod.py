"""KubernetesPodOperator, with jobtrail doing the waiting.

Subclasses of the official operator replace or bypass its `execute`, its `__init__` and its `pod_manager`, but
all of them end up in `execute_sync`. So that is what is replaced here, deferred or not. The provider still
builds the pod, decides whether to reattach, reads the XCom and applies `on_finish_action`, so a subclass's
changes to those hold. jobtrail creates the pod, follows it, and says how it ended.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from json import JSONDecodeError
from typing import Any

from kubernetes.client import ApiException, V1ObjectMeta, V1Pod
from urllib3.exceptions import HTTPError

import jobtrail
from jobtrail import Outcome, SettingsError, Status
from jobtrail.hosts import (
    StepSubmission,
    labelled,
    options_for,
    parse_flag,
    queueing_for_a_node,
    working_containers,
)
from jobtrail_airflow.airflow_versions import Context, exceptions
from jobtrail_airflow.compat import official
from jobtrail_airflow.compat.callbacks import call_back, callbacks_for, resuming_event
from jobtrail_airflow.compat.login import cloud_class_of, cloud_login_of, has_own_login
from jobtrail_airflow.compat.official import ADDED_TEMPLATE_FIELDS, XCOM_SIDECAR, chosen
from jobtrail_airflow.compat.pod_family import PodFamilyOperator
from jobtrail_airflow.compat.pod_log import PodLog
from jobtrail_airflow.compat.pod_search import is_checked, is_over, own_pods
from jobtrail_airflow.deferral.cloud_login import CloudLogin
from jobtrail_airflow.failures import lost_result, raise_unless_succeeded
from jobtrail_airflow.identity import AIRFLOW_LABEL
from jobtrail_airflow.pod_secrets import Connections, SecretEnv
from jobtrail_airflow.task_log import TaskLog
from jobtrail_airflow.worker import WorkerWait


class _NotCreated(Exception):
    """Carries an outcome out through the provider's `get_or_create_pod`."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class JobtrailMixin(PodFamilyOperator, official.KubernetesPodOperator):
    """Has jobtrail do the waiting for an operator that derives from the official KubernetesPodOperator.

    Name it first: ``class MyOperator(JobtrailMixin, GKEStartPodOperator): pass``.

    :param jobtrail_options: any of jobtrail's options for a run, such as ``{"queue_timeout": "1h"}``.
    :param connections: as for RunJobOperator.
    :param secret_env: likewise.
    :param links: likewise.
    :param startup_timeout_seconds: as for the official operator, but with no limit by default.
    :param schedule_timeout_seconds: likewise.
    """

    name: str | None
    pod: Any
    remote_pod: Any
    pod_request_obj: Any
    _noun = "pod"
    _defers = False
    _is_resumed = False
    _outcome: Outcome | None = None
    _step: StepSubmission | None = None
    _after_login: Callable[[], Any] | None = None  # what a worker that resumes the task has come to do
    _replacing: Context = None  # set while the provider may delete an earlier try's pod

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # Not on the mixin itself, where it would hide the fields of the class that it is mixed into.
        super().__init_subclass__(**kwargs)
        cls.template_fields = tuple(dict.fromkeys((*cls.template_fields, *ADDED_TEMPLATE_FIELDS)))

    def __init__(
        self,
        *,
        jobtrail_options: Mapping[str, object] | None = None,
        connections: Connections = None,
        secret_env: SecretEnv = None,
        startup_timeout_seconds: int | None = None,
        schedule_timeout_seconds: int | None = None,
        **kwargs: Any,
    ) -> None:
        limits: dict[str, Any] = {
            "startup_timeout_seconds": startup_timeout_seconds,
            "schedule_timeout_seconds": schedule_timeout_seconds,
        }
        super().__init__(**kwargs, **{name: value for name, value in limits.items() if value is not None})
        self.jobtrail_options = jobtrail_options
        self.connections = connections
        self.secret_env = secret_env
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
        if self._after_login:
            return self._after_login()
        self.pod_request_obj = self.pod_request_obj or self.build_pod_request_obj(context)
        self.deferrable = self._defers
        call_back(self, "on_pod_manifest_created", context, pod_request=self.pod_request_obj)
        return self._run(context)

    def cleanup(self, *args: Any, **kwargs: Any) -> None:
        """As the provider's, but a failure names its cause, and a sidecar that runs on is no failure."""
        try:
            super().cleanup(*args, **kwargs)
        except exceptions.AirflowException as error:
            if not (self._outcome and "returned a failure" in str(error)):
                raise
            raise_unless_succeeded(self._outcome)

    def extract_xcom(self, *args: Any, **kwargs: Any) -> Any:
        """As the provider's, but without the secrets that the pod was given."""
        return self._secrets.mask.in_value(super().extract_xcom(*args, **kwargs))

    def process_pod_deletion(self, pod: Any, **kwargs: Any) -> Any:
        """As the provider's, but a pod is kept while it has the only copy of lines that were wanted."""
        outcome = self._show_earlier_log(pod) if self._replacing else self._outcome
        if outcome and outcome.has_verdict and outcome.unread:
            self.log.warning("Keeping pod %s, because it has lines that were not shown", outcome.name)
            return False
        return super().process_pod_deletion(pod, **kwargs)

    def find_pod(self, namespace: str, context: Context, *, exclude_checked: bool = True) -> Any:
        """The task's latest pod. The provider's would take another Airflow's, or fail at a healed one."""
        inherited = super().find_pod
        if inherited.__func__ is not official.KubernetesPodOperator.find_pod:
            return inherited(namespace, context, exclude_checked=exclude_checked)
        latest = next(reversed(self._own_pods(namespace, context)), None)
        if not latest or (exclude_checked and is_checked(latest)):
            return None
        self.log_matching_pod(pod=latest, context=context)
        return latest

    def _get_pod_from_task_state_store(self, context: Context) -> Any:
        """The provider stores the name of the pod that it created, which a heal makes out of date."""
        pod = super()._get_pod_from_task_state_store(context)
        return None if pod and AIRFLOW_LABEL in (pod.metadata.labels or {}) else pod

    def _own_pods(self, namespace: str, context: Context) -> list[V1Pod]:
        return own_pods(self, self._identity(context), namespace, context)

    # Starting.

    def _identity(self, context: Context) -> StepSubmission:
        """Each try has a round of its own, since it is the provider that decides whether to reattach."""
        if not self._step:
            step = self._submission(context, None)
            labels = {AIRFLOW_LABEL: step.labels[AIRFLOW_LABEL]}
            self._step = replace(
                step, round=f"{step.round}/{context['ti'].try_number}", labels=labels, strict=False
            )
        return self._step

    def _start(self, context: Context, wait: WorkerWait) -> Status | Outcome:
        try:
            self.pod = self.pod or self._get_or_create(context, wait)
        except _NotCreated as error:
            return error.outcome
        except Exception:
            self._call_back_to_clean_up(context)
            raise
        metadata = self.pod.metadata
        self.remote_pod = self._read_pod(metadata) or self.pod
        wait.options = self._options(context)  # an earlier try's pod may have other containers
        if wait.checkpoint.uid:
            return Status("pending")
        # It is an earlier try's, or a subclass has made it.
        return wait.start(
            replace(self._identity(context), existing=f"pod/{metadata.name}"), metadata.namespace
        )

    def _get_or_create(self, context: Context, wait: WorkerWait) -> V1Pod:
        manager, self._replacing = self.pod_manager, context
        manager.create_pod = lambda pod: self._create(context, wait, pod)
        try:
            return self.get_or_create_pod(pod_request_obj=self.pod_request_obj, context=context)
        finally:
            del manager.create_pod
            self._replacing = None

    def _create(self, context: Context, wait: WorkerWait, pod: V1Pod) -> V1Pod:
        """The provider has found no pod to reattach to. So one of an earlier try that runs on must go."""
        submitting = replace(wait, options=wait.options | {"on_give_up": "delete", "show_log": "false"})
        try:
            manifest = self.client.api_client.sanitize_for_serialization(pod)
            started = submitting.start(replace(self._identity(context), job=manifest), pod.metadata.namespace)
        except SettingsError as error:  # the official operator's task would be retried
            raise exceptions.AirflowException(str(error)) from None
        if isinstance(started, Outcome):
            raise _NotCreated(started)
        pod.metadata.name = wait.checkpoint.name
        return pod

    def _after_start(self, context: Context) -> None:
        call_back(self, "on_pod_creation", context, pod=self.remote_pod)

    def _show_earlier_log(self, pod: V1Pod) -> Outcome | None:
        """For a pod that ended while no worker followed it."""
        log = TaskLog(self.log, self._style())
        given = self._options(self._replacing)
        options = {name: text for name, text in given.items() if name in options_for("wait")}
        wait = WorkerWait(connection=self._connect(), options=options, log=log, mask=self._secrets.mask)
        if not is_over(pod) or isinstance(
            wait.start(f"pod/{pod.metadata.name}", pod.metadata.namespace), Outcome
        ):
            return None
        log.show(outcome := wait.observe())
        return outcome

    def _has_own_login(self) -> bool:
        return has_own_login(self)

    def _trigger_may_give_up(self) -> bool:
        return not self.callbacks  # they are given the pod, which the worker could no longer read

    # What FollowingOperator asks of its subclasses.

    def _prepare_to_resume(self, checkpoint: jobtrail.Checkpoint) -> None:
        self._is_resumed = True
        self.pod = self.remote_pod = self._read_pod(checkpoint)

    def _cloud_login(self) -> CloudLogin | None:
        return cloud_login_of(self)

    def _logged_in_again(self, context: Context, work: Callable[[], Any]) -> Any:
        """A cloud's operator logs in around its `execute`, which leads to `execute_sync`."""
        if not (cloud_class := cloud_class_of(self)):
            return work()
        self._after_login, self.deferrable = work, False
        return cloud_class.execute(self, context)

    def _task_log(self, context: Context) -> TaskLog:
        def on_start() -> None:
            if callbacks_for(self, "on_pod_starting") and not self._is_resumed:
                pod = self._read_pod(self.pod.metadata) or self.remote_pod
                call_back(self, "on_pod_starting", context, pod=pod)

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
            "main_container": self._containers_to_wait_for(),
            "start_timeout": self._start_timeout,
            "queue_timeout": self._queue_timeout,
            "rules": queueing_for_a_node() if self._queue_timeout else None,
            "on_finish": "keep",  # the provider applies `on_finish_action`
            "on_give_up": "keep" if self.on_kill_action == "keep_pod" else "delete",
            **(self.jobtrail_options or {}),
            **needs_times,
        }

    def _containers_to_wait_for(self) -> list[str]:
        """Those that the task declared, and so none that a webhook has added."""
        pods = [pod for pod in (self.pod_request_obj, self.remote_pod) if pod]
        declared, present = (pods[0].spec.containers, pods[-1].spec.containers) if pods else ((), ())
        names = {each.name for each in present} - {XCOM_SIDECAR}  # an earlier try's pod may have others
        images = {each.name: each.image or "" for each in declared if each.name in names}
        return working_containers(self.base_container_name, images)

    def _options_at_timeout(self, context: Context) -> Mapping[str, str]:
        if self.on_kill_action == "keep_pod" and self._retry_will_reattach(context):
            return self._giving_up("keep")
        # The official operator takes a timeout for a kill only if it does not defer, and has that argument.
        is_killed = self.on_kill_action == "delete_pod" and not (self._defers or self._is_resumed)
        return self._giving_up("delete" if is_killed else self._on_finish_if_active)

    def _options_at_end(self, context: Context, observed: Outcome) -> Mapping[str, str]:
        if observed.has_verdict:  # the provider applies `on_finish_action`, once it has read the XCom
            return {"on_give_up": "keep"}
        if observed.reason == "Timeout":
            return self._options_at_timeout(context)
        return self._giving_up(self._on_finish_if_active)

    def _giving_up(self, action: str) -> Mapping[str, str]:
        return {"on_give_up": str((self.jobtrail_options or {}).get("on_give_up") or action)}

    @property
    def _on_finish_if_active(self) -> str:
        return "delete" if self.on_finish_action in ("delete_pod", "delete_active_pod") else "keep"

    # Ending.

    def _conclude(self, context: Context, wait: WorkerWait, outcome: Outcome) -> Any:
        """Leave the XCom, the callbacks and `on_finish_action` to the provider."""
        self._outcome = outcome
        self._report(wait, outcome)
        if not wait.checkpoint.uid:
            self._call_back_to_clean_up(context)
            raise_unless_succeeded(outcome)
        self.remote_pod = None if outcome.out_of_contact else self._read_pod(outcome)
        self.pod = self.remote_pod or self.pod
        # A pod that is left at work must not be marked as dealt with, or a retry would start a twin.
        is_at_work = any(map(self._is_running, wait.options["main_container"].split(",")))
        if outcome.out_of_contact or (outcome.fate == "kept" and is_at_work):
            if not outcome.out_of_contact:
                self._call_back_at_end(context, wait, outcome)
            raise_unless_succeeded(outcome)
        result = None
        try:
            self._call_back_at_end(context, wait, outcome)
            result = self._read_xcom(outcome)
        finally:
            if self.pod:  # none if it went while the task was deferred
                self._clean_up_healed_pods(context, outcome)
                self._leave_to_the_provider(context, outcome, result)
        if result is not None and not outcome.succeeded:  # the provider does this only if the base one failed
            context["ti"].xcom_push(key="return_value", value=result)
        # Where it has the pod, the provider has skipped the task already, and by the base container's code.
        raise_unless_succeeded(outcome, None if self.remote_pod else self.skip_on_exit_code)
        return result

    def _leave_to_the_provider(self, context: Context, outcome: Outcome, result: Any) -> None:
        """It skips `on_pod_cleanup` after a failure only if it has the pod to see that by."""
        if self.remote_pod or outcome.succeeded:
            self.post_complete_action(
                pod=self.pod, remote_pod=self.remote_pod, context=context, result=result
            )
        else:
            self.cleanup(pod=self.pod, remote_pod=None)

    def _after_a_kill(self, context: Context) -> None:
        if self.on_kill_action != "keep_pod":
            self._call_back_to_clean_up(context)

    def _call_back_to_clean_up(self, context: Context) -> None:
        """For a try that never comes to `post_complete_action`, from where the provider calls this."""
        if pod := self.pod or self.pod_request_obj:
            call_back(self, "on_pod_cleanup", context, pod=pod)

    def _clean_up_healed_pods(self, context: Context, outcome: Outcome) -> None:
        """`on_finish_action` holds for the pods that a heal has left, too."""
        if not outcome.heals:
            return
        with suppress(ApiException, HTTPError):  # the verdict stands
            for pod in self._own_pods(outcome.namespace, context):
                if pod.metadata.uid != outcome.uid and is_over(pod) and not is_checked(pod):
                    self.patch_already_checked(pod, reraise=False)
                    self.process_pod_deletion(pod, reraise=False)

    def _report(self, wait: WorkerWait, outcome: Outcome) -> None:
        """Where the pod is kept or deleted is the provider's to say, and it has yet to."""
        details = [
            line for line in outcome.details if not (outcome.has_verdict and line in outcome.whereabouts)
        ]
        failed = next((each.container for each in outcome.attempts if each.exit_code), None)
        was_shown = failed in wait.options["containers"].split(",")
        lines = labelled(log=outcome.last_lines if self.get_logs and not was_shown else ())
        wait.log.show(replace(outcome, details=(*(each for each in details if each not in lines), *lines)))

    def _call_back_at_end(self, context: Context, wait: WorkerWait, outcome: Outcome) -> None:
        if not (pod := self.pod):
            return
        if outcome.has_verdict and isinstance(wait.log, PodLog):
            wait.log.note_start()  # a short pod may never have been seen at work
        if self._is_resumed:
            call_back(self, "on_operator_resuming", context, pod=pod, event=resuming_event(self, outcome))
        if outcome.has_verdict or outcome.status == "gone" or self._is_resumed:
            call_back(self, "on_pod_completion", context, pod=pod)
            call_back(self, "on_pod_teardown", context, pod=pod)

    def _read_xcom(self, outcome: Outcome) -> Any:
        pod = self.remote_pod
        if not (self.do_xcom_push and outcome.has_verdict):
            return None
        if not outcome.succeeded:
            with suppress(Exception):  # the failure's own cause matters more
                return self.extract_xcom(pod=pod) if self._is_running(XCOM_SIDECAR) else None
            return None
        if not pod:
            raise lost_result(outcome, "it went before its XCom was read")
        try:
            self.pod_manager.await_xcom_sidecar_container_start(pod=pod)
            return self.extract_xcom(pod=pod)
        except JSONDecodeError as error:
            raise lost_result(outcome, f"return.json is not JSON: {error}") from None
        except Exception as error:  # the provider has tried again, and has then stopped the sidecar
            raise lost_result(outcome, str(error)) from error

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


class KubernetesPodOperator(JobtrailMixin):
    """Takes the official operator's arguments, builds the same pod, and pushes the same XComs.

    :param jobtrail_options: any of jobtrail's options for a run, such as ``{"queue_timeout": "1h"}``.
    """
