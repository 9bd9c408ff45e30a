"""What a triggerer that stops takes with it, where task logs are kept remotely.

Airflow 3 writes a trigger's log to the triggerer's disk, and most backends upload it only when the trigger
ends. If the triggerer stops first, that part is never uploaded, and the task's log lacks it for good.
"""

from jobtrail import Notice
from jobtrail_airflow.airflow_versions import AIRFLOW_3, conf
from jobtrail_airflow.private_names import Unsupported, remote_log_is_streamed

SHOWN_AGAIN = Notice(
    "resumed",
    "a triggerer stopped before Airflow had uploaded its part of this log, "
    "so the lines that the cluster still has are shown again from their start",
)


def stopped_triggerer_loses_its_log() -> bool:
    if not (AIRFLOW_3 and conf.getboolean("logging", "remote_logging", fallback=False)):
        return False
    try:
        return not remote_log_is_streamed()
    except Unsupported:  # a repeated line does less harm than a lost one
        return True
