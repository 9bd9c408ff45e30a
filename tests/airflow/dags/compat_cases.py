"""DAGs that need the Kubernetes provider."""

from datetime import timedelta

from airflow import DAG
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from mishaps import fail_first_try, pose_as_another_airflow

from jobtrail_airflow import RunJobOperator, compat
from jobtrail_airflow.compat import KubernetesJobOperator
from jobtrail_airflow.decorators import kubernetes_cmd_task

for dag_id, arguments in {
    "compat": {"wait_until_job_complete": True, "do_xcom_push": True, "backoff_limit": 1},
    "compat_parallel": {
        "wait_until_job_complete": True,
        "do_xcom_push": True,
        "deferrable": False,
        "completions": 2,
        "completion_mode": "Indexed",
        "ttl_seconds_after_finished": 0,
    },
    "compat_failing_afterwards": {
        "wait_until_job_complete": True,
        "do_xcom_push": True,
        "deferrable": False,
        "retries": 1,
        "retry_delay": timedelta(seconds=1),
        "post_execute": fail_first_try,
    },
    "compat_detached": {},
    "compat_without_set_name": {
        "wait_until_job_complete": True,
        "deferrable": False,
        "pre_execute": lambda context: delattr(KubernetesPodOperator, "_set_name"),
    },
}.items():
    with DAG(dag_id, schedule=None):
        KubernetesJobOperator(
            task_id="task",
            name="legacy",
            namespace="{{ dag_run.conf.namespace }}",
            kubernetes_conn_id="{{ dag_run.conf.get('conn_id', 'kubernetes_default') }}",
            image="busybox",
            cmds=["sh", "-c", "{{ dag_run.conf.script }}"],
            **arguments,
        )

for dag_id, operator, arguments in (
    ("compat_healing_job", KubernetesJobOperator, {"wait_until_job_complete": True, "backoff_limit": 0}),
    ("compat_healing_pod", compat.KubernetesPodOperator, {}),
):
    with DAG(dag_id, schedule=None):
        operator(
            task_id="task",
            name="legacy",
            namespace="{{ dag_run.conf.namespace }}",
            kubernetes_conn_id="{{ dag_run.conf.conn_id }}",
            image="busybox",
            cmds=["sh", "-c", "{{ dag_run.conf.script }}"],
            termination_grace_period=1,
            do_xcom_push=True,
            jobtrail_options={"heal": "disruption", "idempotent": True},
            **arguments,
        )

COMMAND = ["sh", "-c", "{{ dag_run.conf.script }}"]
with DAG("compat_kueue", schedule=None):
    compat.KubernetesStartKueueJobOperator(
        task_id="task",
        queue_name="queue-of-{{ task.task_id }}",
        name="queued",
        kubernetes_conn_id="{{ dag_run.conf.conn_id }}",
        namespace="{{ dag_run.conf.namespace }}",
        image="busybox",
        cmds=COMMAND,
        wait_until_job_complete=True,
        do_xcom_push=True,
    )

for dag_id, operator, arguments in (
    ("shared_run", RunJobOperator, {"command": COMMAND}),
    ("shared_job", KubernetesJobOperator, {"cmds": COMMAND, "name": "work", "wait_until_job_complete": True}),
    ("shared_pod", compat.KubernetesPodOperator, {"cmds": COMMAND}),
):
    with DAG(dag_id, schedule=None):
        operator(
            task_id="task",
            namespace="{{ dag_run.conf.namespace }}",
            image="busybox",
            deferrable=False,
            pre_execute=pose_as_another_airflow,
            **arguments,
        )

LINKS = {
    "Logs": "https://logs.example/{{ job.namespace }}/{{ job.name }}?task={{ task.task_id }}",
    "Graphs": "https://graphs.example/?from={{ job.start_ms }}&to={{ job.end_ms or 'now' }}",
}
for dag_id, operator, arguments in (
    ("links_run", RunJobOperator, {"command": COMMAND, "links": LINKS}),
    ("links_pod", compat.KubernetesPodOperator, {"cmds": COMMAND, "links": LINKS, "deferrable": False}),
    ("links_wrong", RunJobOperator, {"command": COMMAND, "links": {"Logs": "logs.example/{{ job.name }}"}}),
):
    with DAG(dag_id, schedule=None):
        operator(task_id="task", namespace="{{ dag_run.conf.namespace }}", image="busybox", **arguments)

WITH_SECRETS = {
    "task_id": "task",
    "image": "busybox",
    "kubernetes_conn_id": "{{ dag_run.conf.conn_id }}",
    "connections": ["{{ dag_run.conf.warehouse }}"],
    "secret_env": {"PIN": "{{ var.value.get(dag_run.conf.warehouse) }}"},
}
with DAG("secrets_run", schedule=None, render_template_as_native_obj=True):
    RunJobOperator(command=COMMAND, **WITH_SECRETS)
with DAG("secrets_job", schedule=None):
    KubernetesJobOperator(
        cmds=COMMAND, name="work", wait_until_job_complete=True, do_xcom_push=True, **WITH_SECRETS
    )
with DAG("secrets_pod", schedule=None):
    kubernetes_cmd_task(lambda: COMMAND, name="work", do_xcom_push=True, **WITH_SECRETS)()
