"""A DAG that was written for Airflow's KubernetesJobOperator, with only the import changed."""

from airflow import DAG

from jobtrail_airflow.compat import KubernetesJobOperator

with DAG("jobtrail_example_compat", schedule=None):
    KubernetesJobOperator(
        task_id="count",
        name="count",
        image="busybox",
        cmds=["sh", "-c", "for n in 1 2 3; do echo $n; sleep 5; done; echo 3 >/airflow/xcom/return.json"],
        wait_until_job_complete=True,
        do_xcom_push=True,
        deferrable=True,
    )
