"""One pod under either import. The test gives it in the run's conf."""

import os
from datetime import timedelta
from inspect import signature
from pathlib import Path

from airflow import DAG
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Official

from jobtrail_airflow.compat import KubernetesPodOperator as Ours

MODES = {
    "plain": {},
    "deferred": {"deferrable": True, "init_container_logs": True},
    "retrying": {"retries": 1, "retry_delay": timedelta(seconds=10)},
    "xcom": {"do_xcom_push": True, "retries": 1, "retry_delay": timedelta(seconds=10)},
    "deferred_xcom": {"deferrable": True, "do_xcom_push": True, "container_logs": True},
    "keeping": {
        "on_kill_action": "keep_pod",
        "execution_timeout": timedelta(seconds=25),
        "retries": 1,
        "retry_delay": timedelta(seconds=1),
    },
    "hurried": {"startup_timeout_seconds": 5},
}
# A worker reads this file anew for each try, so a test can change the import between two.
moved = Path(os.environ["AIRFLOW_HOME"], "moved").exists()

for which, operator in {
    "official": Official,
    "jobtrail": Ours,
    "moving": Ours if moved else Official,
}.items():
    for mode, arguments in MODES.items():
        if mode == "keeping" and "on_kill_action" not in signature(Official).parameters:
            continue
        with DAG(f"{which}_{mode}", schedule=None, render_template_as_native_obj=True):
            operator(
                task_id="task",
                pod_template_dict="{{ dag_run.conf.pod }}",
                kubernetes_conn_id="{{ dag_run.conf.connection }}",
                **{"deferrable": False, **arguments},
            )
