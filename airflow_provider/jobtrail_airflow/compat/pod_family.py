"""What the drop-ins for KubernetesPodOperator and for its subclass for Spark have in common."""

from typing import Any

from jobtrail import Connection
from jobtrail_airflow.airflow_versions import Context
from jobtrail_airflow.base import FollowingOperator
from jobtrail_airflow.compat.callbacks import callbacks_for
from jobtrail_airflow.compat.login import connection_of
from jobtrail_airflow.task_log import PodStyle


class PodFamilyOperator(FollowingOperator):
    """Goes before the official class among a drop-in's bases."""

    reattach_on_restart: bool

    # Older providers lack these arguments. A newer one sets them on the instance.
    container_name_log_prefix_enabled = True
    log_formatter: Any = None
    on_kill_action: Any = None
    trigger_kwargs: Any = None

    def _has_own_login(self) -> bool:
        raise NotImplementedError

    def _why_not_deferred(self) -> str | None:
        if self._has_own_login():
            return f"a triggerer would not have the login of {type(self).__name__}"
        if self.log_formatter or callbacks_for(self, "progress_callback"):
            return "a triggerer could not call its log_formatter or progress_callback"
        return None

    def _connect(self) -> Connection:
        return connection_of(self)

    def _style(self) -> PodStyle:
        return PodStyle(self.container_name_log_prefix_enabled, self.log_formatter)

    def _retry_will_reattach(self, context: Context) -> bool:
        """As the provider judges it: a retry policy may fail a task that has tries left."""
        has_tries = context["ti"].try_number <= context["ti"].max_tries
        return bool(self.reattach_on_restart and has_tries and not getattr(self, "retry_policy", None))
