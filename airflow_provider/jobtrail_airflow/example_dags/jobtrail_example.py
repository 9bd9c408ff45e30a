"""Run a Job, hand its result to another, and wait for a Job that is not ours.

Copy this file into your DAGs folder. It uses the connection `kubernetes_default`.
"""

from datetime import timedelta

from airflow import DAG

from jobtrail_airflow import RunJobOperator, WaitJobOperator

LOAD = """
apiVersion: batch/v1
kind: Job
metadata:
  generateName: load-
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: busybox
          command:
            - sh
            - -c
            - |
              for batch in $(seq {{ params.batches }}); do echo "loaded ${batch}0000 rows"; sleep 2; done
              echo '{"rows": {{ params.batches * 10000 }}}' >/dev/termination-log
"""

REPORT = {
    "metadata": {"generateName": "report-"},
    "spec": {
        "template": {
            "spec": {
                "restartPolicy": "Never",
                "containers": [
                    {
                        "name": "main",
                        "image": "busybox",
                        "command": ["echo", "the load returned {{ ti.xcom_pull('load').rows }} rows"],
                    }
                ],
            }
        }
    },
}

with DAG(
    "jobtrail_example",
    schedule=None,
    params={"namespace": "default", "batches": 8},
    default_args={"namespace": "{{ params.namespace }}", "deferrable": True},
):
    load = RunJobOperator(task_id="load", job=LOAD, retries=2, execution_timeout=timedelta(minutes=10))
    load >> RunJobOperator(task_id="report", job=REPORT, deferrable=False)

with DAG("jobtrail_example_wait", schedule=None, params={"namespace": "default", "name": "nightly"}):
    WaitJobOperator(
        task_id="wait",
        name="{{ params.name }}",
        namespace="{{ params.namespace }}",
        appear_timeout="5m",
        silence_timeout="30m",
        deferrable=True,
    )
