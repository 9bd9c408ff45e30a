"""Airflow's SparkKubernetesSensor, with jobtrail doing the waiting."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from airflow.providers.cncf.kubernetes.sensors import spark_kubernetes as official

from jobtrail import Connection
from jobtrail_airflow.airflow_versions import BaseOperator, Context, conf, exceptions
from jobtrail_airflow.base import FollowingOperator
from jobtrail_airflow.compat.login import connection_of
from jobtrail_airflow.exceptions import JobTimedOutError


class SparkKubernetesSensor(FollowingOperator, official.SparkKubernetesSensor):
    """Takes the official sensor's arguments. It watches in place of poking, and changes nothing.

    :param deferrable: whether to wait in a triggerer, and free the worker. By default,
        ``[operators] default_deferrable``.
    :param jobtrail_options: any of jobtrail's options for a wait, such as ``{"queue_timeout": "1h"}``.
    :param links: as for RunJobOperator.
    """

    template_fields: Sequence[str] = (*official.SparkKubernetesSensor.template_fields, "jobtrail_options")

    _noun = "application"
    config_file = cluster_context = in_cluster = skip_on_exit_code = None

    def __init__(
        self,
        *,
        deferrable: bool = conf.getboolean("operators", "default_deferrable", fallback=False),
        jobtrail_options: Mapping[str, object] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.deferrable = deferrable
        self.jobtrail_options = jobtrail_options

    def execute(self, context: Context) -> Any:
        """Find the application. Then defer, or follow it here."""
        if self.reschedule and not self.deferrable:  # only a triggerer can watch without holding a worker
            self.log.warning(
                "The official sensor does the poking; with deferrable=True, jobtrail would watch"
            )
            return official.SparkKubernetesSensor.execute(self, context)
        self.namespace = self.namespace or self.hook.get_namespace() or "default"
        with self._failing_as_a_sensor():
            return self._run(context)

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context) -> Any:
        """Not by a sensor's own, in which `soft_fail` would skip the task of an application that failed."""
        resume = FollowingOperator if next_method == "__fail__" else BaseOperator
        with self._failing_as_a_sensor():
            return resume.resume_execution(self, next_method, next_kwargs, context)

    @contextmanager
    def _failing_as_a_sensor(self) -> Iterator[None]:
        """`soft_fail` skips the task after a timeout, and `never_fail` after any failure."""
        try:
            yield
        except (JobTimedOutError, exceptions.AirflowTaskTimeout) as error:
            if self.soft_fail or self.never_fail:
                raise exceptions.AirflowSkipException(str(error)) from None
            if self.execution_timeout and self.execution_timeout.total_seconds() < self.timeout:
                raise
            raise exceptions.AirflowSensorTimeout(str(error)) from None
        except Exception as error:
            if self.never_fail:
                raise exceptions.AirflowSkipException(str(error)) from None
            raise

    def _target(self, context: Context) -> list[str]:
        return [self.application_name]

    def _given_options(self, context: Context) -> Mapping[str, object]:
        timeout = max(self.timeout, 1)  # to a sensor, 0 means one look
        patience = timeout if self.silent_fail else None
        return {
            "kind": f"SparkApplication.{self.api_group}",
            "show_log": self.attach_log,
            "containers": self.container_name,
            "timeout": timeout,
            "appear_timeout": patience,
            "reconnect_timeout": patience,
            **(self.jobtrail_options or {}),
        }

    @property
    def client(self) -> Any:
        """The hook's, which is where `connection_of` looks."""
        return self.hook.core_v1_client

    def _connect(self) -> Connection:
        return connection_of(self)

    def _why_not_deferred(self) -> str | None:
        if type(self).hook is not official.SparkKubernetesSensor.hook:
            return f"a triggerer would not have the login of {type(self).__name__}"
        return None

    def _return_value(self, outcome: Any) -> None:
        """A sensor has no result."""
