"""Run a Job with Airflow's KubernetesJobOperator and no scheduler: job_operator.py MANIFEST NAMESPACE

Prints `operator returned` when it does, so that Airflow's own shutdown is not counted against it.
"""

import os
import sys
from types import SimpleNamespace

from airflow.providers.cncf.kubernetes.operators.job import KubernetesJobOperator
from airflow.sdk import DAG

if __name__ == "__main__":
    with DAG("bench") as dag:
        operator = KubernetesJobOperator(
            task_id="work",
            job_template_file=sys.argv[1],
            namespace=sys.argv[2],
            config_file=os.environ["KUBECONFIG"],
            kubernetes_conn_id=None,
            in_cluster=False,
            wait_until_job_complete=True,
            base_container_name="main",
            discover_pods_retry_number=1000,  # it fails if its few quick looks come before the pod
        )
    instance = SimpleNamespace(
        dag_id=dag.dag_id, task_id=operator.task_id, map_index=-1, try_number=1, xcom_push=lambda **_: None
    )
    operator.execute({"ti": instance, "task_instance": instance, "dag": dag, "run_id": "bench"})
    print("operator returned", flush=True)
