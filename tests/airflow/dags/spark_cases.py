"""One SparkApplication under either import. The test gives it in the run's conf."""

import json
import os
from datetime import timedelta
from pathlib import Path

from airflow import DAG
from airflow.providers.cncf.kubernetes.callbacks import KubernetesPodOperatorCallback
from airflow.providers.cncf.kubernetes.operators.spark_kubernetes import SparkKubernetesOperator as Official

from jobtrail_airflow.compat import SparkKubernetesOperator as Ours
from jobtrail_airflow.compat import SparkKubernetesSensor

HOME = Path(os.environ["AIRFLOW_HOME"])
NAME = "{{ dag_run.conf.connection }}"  # of the namespace too
SHARED = {"task_id": "task", "namespace": NAME, "kubernetes_conn_id": NAME}
RETRYING = {"retries": 1, "retry_delay": timedelta(seconds=1)}


def noting(step):
    def note(*, pod, context, **_):
        with (HOME / f"{context['run_id']}.notes").open("a") as file:
            print(json.dumps([step, pod and pod.metadata.name]), file=file)

    return staticmethod(note)


class EveryStep(KubernetesPodOperatorCallback):
    on_pod_creation = noting("creation")
    on_pod_starting = noting("starting")
    on_pod_completion = noting("completion")
    on_pod_teardown = noting("teardown")
    on_pod_cleanup = noting("cleanup")


class Broken(KubernetesPodOperatorCallback):
    @staticmethod
    def on_pod_starting(**_):
        raise RuntimeError("the callback is broken")


MODES = {
    "broken": {"callbacks": Broken},
    "plain": {},
    "deferred": {"deferrable": True},
    "retrying": RETRYING,
    "afresh": {**RETRYING, "reattach_on_restart": False},
    "hurried": {"execution_timeout": timedelta(seconds=20), "deferrable": True},
    "impatient": {"startup_timeout_seconds": 5},
    "xcom": {**RETRYING, "do_xcom_push": True, "deferrable": True},
    "compared": {
        "name": "Word_Sum",
        "image": "spark:4",
        "code_path": "local:///opt/app/other.py",
        "delete_on_termination": False,
        "callbacks": EveryStep,
    },
}
# A worker reads this file anew for each try, so a test can change the import between two.
moving = Ours if (HOME / "spark-moved").exists() else Official

for dag_id, operator, arguments in (
    *((f"spark_{mode}", Ours, arguments) for mode, arguments in MODES.items()),
    ("spark_official", Official, MODES["compared"]),
    ("spark_moving", moving, RETRYING),
):
    with DAG(dag_id, schedule=None, render_template_as_native_obj=True):
        operator(
            template_spec="{{ dag_run.conf.application }}", **SHARED, **{"deferrable": False, **arguments}
        )

for mode, arguments in {
    "deferred": {"deferrable": True, "soft_fail": True},
    "hurried": {"deferrable": True, "soft_fail": True, "timeout": 15},
    "strict": {"deferrable": False, "timeout": 5, **RETRYING},
    # The scheduler fails a task that comes back before its last worker has exited.
    "poking": {"deferrable": False, "mode": "reschedule", "poke_interval": 20},
}.items():
    with DAG(f"spark_sensor_{mode}", schedule=None):
        SparkKubernetesSensor(application_name="wordsum", attach_log=True, **SHARED, **arguments)
