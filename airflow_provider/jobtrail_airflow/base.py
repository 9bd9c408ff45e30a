"""What the operators share: the life of a task, from `execute` through one deferral to its ending."""

import json
import time
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any, ClassVar

from jobtrail import Checkpoint, Connection, Notice, Options, Outcome, SettingsError, Status, Submission
from jobtrail.hosts import Mask, StepSubmission
from jobtrail_airflow.airflow_versions import (
    AIRFLOW_3,
    BaseOperator,
    Context,
    exceptions,
    get_current_context,
)
from jobtrail_airflow.connection import ConnectionSettings
from jobtrail_airflow.deferral import secrets, state
from jobtrail_airflow.deferral.cloud_login import CloudLogin
from jobtrail_airflow.deferral.state import Lease, Progress
from jobtrail_airflow.deferral.xcom_store import XComStore
from jobtrail_airflow.failures import lost_result, raise_unless_succeeded
from jobtrail_airflow.identity import submission_for
from jobtrail_airflow.links import Links, buttons_for, store_urls, urls_for
from jobtrail_airflow.pod_secrets import Connections, PodSecrets, SecretEnv
from jobtrail_airflow.private_names import Unsupported
from jobtrail_airflow.task_log import MAY_REPEAT, PodStyle, TaskLog, escape_fold_markers
from jobtrail_airflow.task_try import TaskTry
from jobtrail_airflow.trigger import JobTrigger
from jobtrail_airflow.vendored import load_core
from jobtrail_airflow.worker import WorkerWait
from jobtrail_airflow.xcom_values import masked_outcome, storable

_RESUME = "resume_following"
# The trigger enforces `timeout`. The scheduler ends the deferral this much later, in case no triggerer runs.
_TRIGGER_GRACE_SECONDS = 30
# States that only a person, or a DAG run's timeout, puts a running task in.
_STOPPED = ("failed", "success", "skipped", "restarting", "removed", None)
# A trigger does without these, and Airflow may store its arguments in clear.
_ONLY_TO_START = ("env", "selector", "created_within")
# The worker that resumes a pod operator's task could not tell the task's containers from a webhook's.
_SETTLED_AT_START = ("main_container",)
_WHY_A_WORKER = {
    "flood": "the Job prints more than a triggerer can log; a worker follows it from here",
    "no-access": "the triggerer could not follow the Job; a worker tries from here",
}


class FollowingOperator(BaseOperator):
    """An operator that follows one Job.

    A subclass supplies `_target` and `_given_options`, and calls `_run` from its `execute`. There is no
    `execute` here, because it would hide that of a class that this one is mixed into.
    """

    kubernetes_conn_id: str | None
    config_file: str | None
    cluster_context: str | None
    in_cluster: bool | None
    namespace: str | None
    deferrable: bool
    skip_on_exit_code: int | Container[int] | None
    operator_extra_links: Collection[Any]
    connections: Connections = None
    secret_env: SecretEnv = None

    _noun: ClassVar[str] = "job"  # begins the keys of the XComs that say what is followed
    _may_follow_several: ClassVar[bool] = False  # then one that is given up on must not wait for the others
    _secrets = PodSecrets()
    _waiting = False  # inside `_handling_kills`, which catches _Terminated
    _terminated = False  # a SIGTERM came before the wait began

    def __init__(self, *, links: Links = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.links = links
        if buttons := buttons_for(links):
            self.operator_extra_links = (*self.operator_extra_links, *buttons)

    def _target(self, context: Context) -> list[str] | Submission:
        """The names of the Jobs to wait for, or the Job to submit."""
        raise NotImplementedError

    def _given_options(self, context: Context) -> Mapping[str, object]:
        """jobtrail's options, by name. None stands for the default."""
        raise NotImplementedError

    def _start(self, context: Context, wait: WorkerWait) -> Status | Outcome:
        return wait.start(self._target(context), self.namespace or None)

    def _after_start(self, context: Context) -> None:
        """The Job exists, and its name has been pushed."""

    def _why_not_deferred(self) -> str | None:
        return None

    def _trigger_may_give_up(self) -> bool:
        """On a Job that is stuck or timed out, with `_options_at_timeout`. A worker may be long in coming."""
        return True

    def _leaves_for_a_retry(self, context: Context) -> bool:
        """Whether the Job runs on when only its worker is stopping."""
        return True

    def _after_a_kill(self, context: Context) -> None:
        """Somebody stopped the task on its worker, so it comes to no outcome."""

    def _before_clean_up(self, context: Context, outcome: Outcome) -> None:
        """Read whatever is needed of the Job and its pods, which cleaning up may delete.

        It may be called on another thread, and so must not call Airflow.
        """

    def _after_clean_up(self, context: Context, outcome: Outcome) -> None:
        """Clean up whatever jobtrail's own options do not."""

    def _return_value(self, outcome: Outcome) -> Any:
        """What a task that succeeded returns."""
        for each in outcome.workloads or [outcome]:
            if each.result_error and self.do_xcom_push:
                raise lost_result(each, each.result_error)
        return storable(outcome.result)

    def _options_at_timeout(self, context: Context) -> Mapping[str, str]:
        """The options that differ when `execution_timeout` ends the task, and not a person."""
        return {}

    def _options_at_end(self, context: Context, observed: Outcome) -> Mapping[str, str]:
        """The options that differ in cleaning up after this outcome."""
        return {}

    def _prepare_to_resume(self, checkpoint: Checkpoint) -> None:
        """Restore whatever the worker that deferred had, and this one lacks."""

    def _connect(self) -> Connection:
        return self._connection_settings.resolve()

    def _cloud_login(self) -> CloudLogin | None:
        return None

    def _logged_in_again(self, context: Context, work: Callable[[], Any]) -> Any:
        """Do some work after a deferral, where `_connect` depends on what `execute` sets up."""
        return work()

    def _style(self) -> PodStyle | None:
        return None

    def _task_log(self, context: Context) -> TaskLog:
        return TaskLog(self.log)

    def _run(self, context: Context) -> Any:
        """Submit or find the Job. Then defer, or follow it here and return its result."""
        with self._worker_wait(context, Progress()) as wait:
            started = self._start(context, wait)
            if isinstance(started, Outcome):
                return self._conclude(context, wait, started)
            context["ti"].xcom_push(key=f"{self._noun}_name", value=wait.checkpoint.name)
            context["ti"].xcom_push(key=f"{self._noun}_namespace", value=wait.checkpoint.namespace)
            self._publish_links(context, wait, wait.checkpoint)
            self._after_start(context)
            if self.deferrable and started.state != "finishing":
                self._try_to_defer(context, wait)
            return self._finish(context, wait)

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context) -> Any:
        """Called by Airflow after a deferral. If the trigger failed, go on here rather than fail the task."""
        if next_method != "__fail__":
            return super().resume_execution(next_method, next_kwargs, context)
        # The trigger crashed, could not be imported, or never ran. That says nothing about the Job.
        failure = next_kwargs or {}
        self.log.warning(
            "%s", escape_fold_markers("".join(failure.get("traceback") or [str(failure.get("error"))]))
        )
        return self.resume_following(context, {"reason": "no-access"})

    def resume_following(self, context: Context, event: Mapping[str, str]) -> Any:
        """Go on from the trigger's progress, and follow the Job to its end on this worker.

        It never defers again: Airflow 3 would start a second deferral by emptying the first one's log.
        Airflow stores this method's name with a deferred task, so it must not change.

        :param event: the trigger's event, whose `reason` says why it fired.
        """
        return self._logged_in_again(context, lambda: self._resume(context, event["reason"]))

    def _resume(self, context: Context, reason: str) -> Any:
        store = XComStore(TaskTry.of(context["ti"]))
        lease, progress = Lease.read(store), Progress.read(store)
        if not lease or not progress:
            raise exceptions.AirflowException(
                "the task's jobtrail_* XComs were deleted while it was deferred"
            )
        self._restore_secrets(lease)
        state.erase(store)
        with self._worker_wait(context, progress) as wait:
            if why := _WHY_A_WORKER.get(reason):
                wait.log.show(Notice(reason, why))
            if not progress.exact:
                wait.log.show(MAY_REPEAT)
            wait.show_backlog()
            return self._finish(context, wait)

    def on_kill(self) -> None:
        """End the wait. Airflow calls this from its SIGTERM handler, and after `execution_timeout`."""
        if self._waiting:
            raise _Terminated
        if AIRFLOW_3:
            # Airflow 3 lets the task run on after this. Remember the signal, so that it starts no Job.
            self._terminated = True
        elif self.execution_timeout:
            self._give_up_if_overdue(get_current_context())

    def _finish(self, context: Context, wait: WorkerWait) -> Any:
        def before_clean_up(observed: Outcome) -> None:
            self._before_clean_up(context, observed)
            # From here the Job may be deleted. If a signal now failed the task, a retry would run it again.
            self._waiting = not all(each.has_verdict for each in observed.workloads or [observed])

        before_clean_up(observed := wait.observe(gives_up=self._may_follow_several))
        outcome = wait.clean_up(observed, before_clean_up, **self._options_at_end(context, observed))
        if any(each.heals for each in outcome.workloads or [outcome]):  # a successor has another name
            context["ti"].xcom_push(key=f"{self._noun}_name", value=wait.checkpoint.name)
        self._publish_links(context, wait, outcome)
        self._after_clean_up(context, outcome)
        return self._conclude(context, wait, outcome)

    @contextmanager
    def _worker_wait(self, context: Context, progress: Progress) -> Iterator[WorkerWait]:
        load_core()
        if progress.checkpoint.name:
            self._prepare_to_resume(progress.checkpoint)
        try:
            if not progress.checkpoint.name:
                self._secrets = PodSecrets.of(self, context)
                urls_for(self, context, progress.checkpoint)  # a mistake must show before anything runs
            wait = WorkerWait(
                connection=self._connect(),
                options=self._options(context) | progress.options,
                log=self._task_log(context),
                mask=self._secrets.mask,
                checkpoint=progress.checkpoint,
                unshown=progress.unshown,
                final_output=progress.final_output,
            )
            with self._handling_kills(context, wait):
                yield wait
        except SettingsError as error:
            left = progress.checkpoint
            ref = f"{left.kind.lower()}/{left.name}"
            text = f"{error}; {ref} is left in {left.namespace}" if left.uid else str(error)
            raise exceptions.AirflowFailException(escape_fold_markers(text)) from None

    @contextmanager
    def _handling_kills(self, context: Context, wait: WorkerWait) -> Iterator[None]:
        """Give up on the Job if its task is stopped or times out, but not if only the worker is stopping.

        A stopped task and a stopping worker both get a SIGTERM. The task's state in Airflow tells them apart.
        """
        try:
            self._waiting = True
            try:
                if self._terminated:
                    raise _Terminated
                yield
            finally:
                self._waiting = False
        except exceptions.AirflowTaskTimeout:
            wait.give_up(**self._options_at_timeout(context))
            raise
        except _Terminated:
            if _was_stopped(TaskTry.of(context["ti"]), wait.log):
                wait.give_up()
                self._after_a_kill(context)
                raise exceptions.AirflowTaskTerminated("the task was stopped") from None
            if not self._leaves_for_a_retry(context):
                wait.give_up()
                raise exceptions.AirflowException(
                    "the worker is stopping, and no retry would reattach"
                ) from None
            raise exceptions.AirflowException(
                "the worker is stopping; the Job is left running, and a retry will reattach to it"
            ) from None

    def _give_up_if_overdue(self, context: Context) -> None:
        """Give up on the Job of a task whose `execution_timeout` ran out while it was deferred.

        Airflow 2 does not resume such a task. It only calls `on_kill`.
        """
        ti = context["ti"]
        overdue = time.time() >= (ti.start_date + self.execution_timeout).timestamp()
        store = XComStore(TaskTry.of(ti))
        if overdue and (lease := Lease.read(store)) and (progress := Progress.read(store)):
            self._restore_secrets(lease)
            self._logged_in_again(context, lambda: self._give_up_at_timeout(context, progress))
            state.erase(store)

    def _give_up_at_timeout(self, context: Context, progress: Progress) -> None:
        with self._worker_wait(context, progress) as wait:
            wait.give_up(**self._options_at_timeout(context))

    def _try_to_defer(self, context: Context, wait: WorkerWait) -> None:
        """Defer, which raises. Return only if a triggerer could not do the work, or mask the secrets."""
        if why := self._why_not_deferred():
            wait.log.show(Notice("not-deferred", f"waiting on the worker: {why}"))
            return
        cloud = self._cloud_login()
        try:
            lease = Lease(
                secrets.encrypt_masked(() if cloud else self._connection_settings.secrets()),
                encrypted_pod_secrets=secrets.encrypt(self._secrets.mask.forms),
            )
        except SettingsError as error:
            wait.log.show(Notice("not-deferred", f"waiting on the worker: {error}", "warning"))
            return
        task = TaskTry.of(context["ti"])
        store = XComStore(task)
        settled = {name: wait.options[name] for name in _SETTLED_AT_START if name in wait.options}
        is_sealed = bool(lease.encrypted_secrets or lease.encrypted_pod_secrets)
        giving_up = dict(self._options_at_timeout(context)) if self._trigger_may_give_up() else None
        Progress(wait.checkpoint, options=settled, is_sealed=is_sealed, giving_up=giving_up).write(store)
        lease.write(store)
        limit = Options.parse(wait.options).timeout
        self.defer(
            trigger=JobTrigger(
                version=state.VERSION,
                task=asdict(task),
                cluster=asdict(self._connection_settings),
                options={name: text for name, text in wait.options.items() if name not in _ONLY_TO_START},
                name_containers=style.name_containers if (style := self._style()) else None,
                cloud=asdict(cloud) if cloud else None,
            ),
            method_name=_RESUME,
            timeout=timedelta(seconds=limit + _TRIGGER_GRACE_SECONDS) if limit else None,
        )

    def _publish_links(self, context: Context, wait: WorkerWait, job: Checkpoint | Outcome) -> None:
        try:
            store_urls(urls := urls_for(self, context, job), context)
        except Exception as error:  # a template may look up a Variable; the Job must be followed all the same
            wait.log.show(Notice("link", f"could not store the links: {error}", "warning"))
            return
        if isinstance(job, Checkpoint):  # a mapped task can have no buttons
            for name, url in urls.items():
                wait.log.show(Notice("link", f"{name}: {url}"))

    def _restore_secrets(self, lease: Lease) -> None:
        secrets.restore(lease.encrypted_secrets)
        self._secrets = PodSecrets(Mask(secrets.decrypt(lease.encrypted_pod_secrets)))

    def _conclude(self, context: Context, wait: WorkerWait, outcome: Outcome) -> Any:
        """Report the outcome. Return the task's value, or raise what makes Airflow skip, retry or fail it."""
        wait.log.show(outcome)
        context["ti"].xcom_push(key="outcome", value=masked_outcome(outcome, wait.log))
        raise_unless_succeeded(outcome, self.skip_on_exit_code)
        return self._return_value(outcome)

    def _submission(self, context: Context, job: object) -> StepSubmission:
        return replace(submission_for(context, job), secret_env=self._secrets.variables)

    def _options(self, context: Context) -> dict[str, str]:
        """The options as text, which any Airflow can store among a trigger's arguments."""
        options = {
            name: _text(name, value)
            for name, value in self._given_options(context).items()
            if value is not None
        }
        if self.execution_timeout:
            # Airflow 3 does not count deferred time towards execution_timeout, so jobtrail enforces it too.
            limits = (Options.parse(options).timeout, self.execution_timeout.total_seconds())
            options["timeout"] = str(min(filter(None, limits)))
        return options

    @property
    def _connection_settings(self) -> ConnectionSettings:
        return ConnectionSettings(
            conn_id=self.kubernetes_conn_id,
            config_file=str(self.config_file) if self.config_file else None,
            context=self.cluster_context,
            in_cluster=self.in_cluster,
        )


class _Terminated(BaseException):
    """Carries a SIGTERM out of its handler, to where it is safe to log and to ask Airflow why."""


def _was_stopped(task: TaskTry, log: TaskLog) -> bool:
    """Whether somebody stopped the task. If Airflow cannot be asked, say no, so that the Job is kept."""
    try:
        return task.state() in _STOPPED
    except Unsupported as error:
        log.show(Notice("unsupported", f"cannot tell whether the task was stopped: {error}", "warning"))
        return False


def _text(name: str, value: object) -> str:
    if name == "env":
        return json.dumps(dict(Options.parse({name: value}).env))
    if name == "selector":
        return Options.parse({name: value}).selector or ""
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    return ",".join(value) if isinstance(value, list | tuple | set) else str(value)
