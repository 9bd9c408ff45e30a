"""The same tasks under both imports. Only the first lines of `tasks` know which is which."""

import json
import os
from datetime import timedelta
from inspect import signature
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.providers.cncf.kubernetes.callbacks import KubernetesPodOperatorCallback
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Official
from airflow.providers.cncf.kubernetes.secret import Secret
from kubernetes.client import models as k8s

from jobtrail_airflow.compat import KubernetesPodOperator as Ours
from jobtrail_airflow.decorators import kubernetes_cmd_task, kubernetes_task

HOME = Path(os.environ["AIRFLOW_HOME"])
PUSH = "> /airflow/xcom/return.json"
SHARED = {"kubernetes_conn_id": "{{ dag_run.conf.connection }}", "retry_delay": timedelta(seconds=1)}


def note(context, what):
    with (HOME / f"{context['run_id']}.{context['ti'].task_id}.notes").open("a") as file:
        print(json.dumps(what), file=file)


class KeepThePod(KubernetesPodOperatorCallback):
    @staticmethod
    def on_pod_creation(*, pod, client, context, **_):
        note(context, client.api_client.sanitize_for_serialization(pod))


class EveryCallback(KeepThePod):
    lines = []  # noqa: RUF012

    @staticmethod
    def on_pod_manifest_created(*, pod_request, **_):
        pod_request.metadata.labels["called"] = "back"

    @staticmethod
    def on_pod_starting(*, pod, context, **_):
        note(context, ["starting", pod.metadata.labels["task_id"]])

    @staticmethod
    def progress_callback(*, line, **more):
        EveryCallback.lines.append(f"{more.get('container_name', 'base')}: {line.rstrip()}")

    @staticmethod
    def on_pod_completion(*, context, **_):
        note(context, ["progress", *EveryCallback.lines])
        note(context, ["completion"])

    @staticmethod
    def on_pod_teardown(*, context, **_):
        note(context, ["teardown"])

    @staticmethod
    def on_pod_cleanup(*, context, **_):
        note(context, ["cleanup"])


def sh(name, script):
    return k8s.V1Container(name=name, image="busybox", command=["sh", "-c", script])


def if_known(**arguments):
    """The oldest provider lacks some."""
    return {name: value for name, value in arguments.items() if name in signature(Official).parameters}


def tasks(operator, python_task, command_task):
    def case(task_id, script, **arguments):
        defaults = {"image": "busybox", "deferrable": False, "callbacks": KeepThePod}
        operator(task_id=task_id, cmds=["sh", "-c"], arguments=[f"{script}"], **defaults | arguments)

    case(
        "everything",
        'echo "> $DAG $A $PASSWORD"; echo; echo "ERROR: > an error"; sleep 1',
        name="Named_Pod",
        labels={"team": "{{ task.task_id }}"},
        annotations={"note": "a"},
        image_pull_policy="IfNotPresent",
        ports=[k8s.V1ContainerPort(container_port=80)],
        env_vars={"DAG": "{{ task.task_id }}"},
        configmaps=["settings"],
        secrets=[Secret("env", "PASSWORD", "login", "password")],
        volumes=[k8s.V1Volume(name="scratch", empty_dir=k8s.V1EmptyDirVolumeSource())],
        volume_mounts=[k8s.V1VolumeMount(name="scratch", mount_path="/scratch")],
        container_resources=k8s.V1ResourceRequirements(limits={"memory": "64Mi"}),
        # An older provider sends the second key as it is, and the server drops it.
        container_security_context={"runAsUser": 1000, "run_as_group": 1000},
        init_containers=[sh("first", "echo '> init'; sleep 1")],
        init_container_logs=True,
        node_selector={"kubernetes.io/os": "linux"},
        tolerations=[k8s.V1Toleration(key="spot", operator="Exists")],
        hostname="host",
        active_deadline_seconds=600,
        termination_grace_period=2,
        startup_timeout_seconds=300,
        on_finish_action="keep_pod",
    )
    case(
        "template",
        'echo "> $FROM"; sleep 1',
        image=None,
        pod_template_file=str(Path(__file__).with_name("pod_template.yaml")),
        name="fixed",
        random_name_suffix=False,
        base_container_name="work",
        **if_known(container_name_log_prefix_enabled=False),
    )
    case(
        "callbacks",
        "echo '> a'; echo '> b'; sleep 1",
        callbacks=EveryCallback,
        **if_known(log_formatter=lambda container, line: f"<{container}> {line}"),
    )
    case("xcom", f"""echo '{{"a": 1, "b": [2]}}' {PUSH}""", do_xcom_push=True, multiple_outputs=True)
    case("deferred", f"sleep 15; echo '[1, 2]' {PUSH}", do_xcom_push=True, deferrable=True)
    case("fails", f"echo 7 {PUSH}; exit 3", do_xcom_push=True, on_finish_action="delete_succeeded_pod")
    case("skips", "exit 42", skip_on_exit_code=[42])
    helper = k8s.V1Pod(spec=k8s.V1PodSpec(containers=[sh("base", ""), sh("helper", "sleep 6; exit 1")]))
    case("helper_fails", "true", full_pod_spec=helper)

    def function(number):
        print("> in the pod")
        return {"double": 2 * number}

    @command_task(image="busybox", deferrable=False, callbacks=KeepThePod)
    def command(word):
        return ["sh", "-c", f"echo '> {word} {{{{ task.task_id }}}}'; sleep 1"]

    # Without `@`: the official decorator can take itself out of the source only under its own name.
    python_task(image="python", do_xcom_push=True, deferrable=False, callbacks=KeepThePod)(function)(21)
    command("hello")


with DAG("pods_official", schedule=None, default_args=SHARED):
    tasks(Official, task.kubernetes, task.kubernetes_cmd)

with DAG("pods_jobtrail", schedule=None, default_args=SHARED):
    has_wheel = not (HOME / "plugins" / "jobtrail").exists()
    tasks(Ours, kubernetes_task, task.jobtrail_cmd if has_wheel else kubernetes_cmd_task)
