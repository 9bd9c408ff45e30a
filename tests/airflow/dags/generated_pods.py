"""A DAG under each import, for each plan that the test has written down."""

import json
import os
from datetime import timedelta
from inspect import signature
from pathlib import Path

from airflow import DAG
from airflow.providers.cncf.kubernetes.callbacks import KubernetesPodOperatorCallback
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Official
from airflow.providers.cncf.kubernetes.utils.pod_manager import OnFinishAction
from kubernetes.client import models as k8s

from jobtrail_airflow.compat import KubernetesPodOperator as Ours

HOME = Path(os.environ["AIRFLOW_HOME"])
GATE = "trap 'exit 143' TERM; until [ -e /tmp/go ]; do sleep 1; done"
NOTED = ("creation", "starting", "completion", "teardown", "cleanup")


def noting(event):
    def note(*, pod, client, context, **_):
        with (HOME / f"{context['run_id']}.{context['ti'].task_id}.notes").open("a") as file:
            print(json.dumps([event, client.api_client.sanitize_for_serialization(pod)]), file=file)

    return staticmethod(note)


Notes = type("Notes", (KubernetesPodOperatorCallback,), {f"on_pod_{each}": noting(each) for each in NOTED})


def behind_a_proxy(plan):
    def set_variables(context):
        if plan["proxy"] != "none":
            exempt = "127.0.0.1" if plan["proxy"] == "exempt" else "localhost"
            os.environ.update(HTTPS_PROXY=context["dag_run"].conf["proxies"][plan["proxy"]], NO_PROXY=exempt)

    return set_variables


def sh(name, script):
    return k8s.V1Container(name=name, image="busybox", command=["sh", "-c", script])


def arguments(plan):
    code = {"fails": 3, "skips": 42}.get(plan["ending"], 0)
    push = """echo '{"n": 1}' >/airflow/xcom/return.json""" if plan["do_xcom_push"] else "true"
    base = f"echo '> first'; {GATE}; echo '> last'; {push}; touch /shared/done; sleep 1; exit {code}"
    upload = (
        "trap 'exit 143' TERM; until [ -e /shared/done ]; do sleep 1; done; sleep 8; echo '> sent'; sleep 1"
    )
    beside = {
        "nothing": [],
        "upload": [sh("upload", upload)],
        "failing upload": [sh("upload", f"{upload}; exit 1")],
        "istio-proxy": [sh("istio-proxy", GATE)],
    }
    containers = [sh("base", base), *beside[plan["beside"]]]
    for each in containers:
        each.volume_mounts = [k8s.V1VolumeMount(name="shared", mount_path="/shared")]
    is_unscheduled = plan["ending"] == "unscheduled"
    given = {
        "full_pod_spec": k8s.V1Pod(spec=k8s.V1PodSpec(containers=containers)),
        "volumes": [k8s.V1Volume(name="shared", empty_dir=k8s.V1EmptyDirVolumeSource())],
        "node_selector": {"pool": "none"} if is_unscheduled else None,
        "startup_timeout_seconds": 15 if is_unscheduled else 600,
        "execution_timeout": timedelta(seconds=60) if plan["ending"] == "overdue" else None,
        "skip_on_exit_code": 42,
        "get_logs": plan["logs"] != "none",
        "container_logs": plan["logs"] == "all" or "base",
        "do_xcom_push": plan["do_xcom_push"],
        "deferrable": plan["deferrable"],
        "callbacks": Notes,
        "pre_execute": behind_a_proxy(plan),
        "kubernetes_conn_id": "{{ dag_run.conf.connection }}",
    }
    # The oldest provider lacks these.
    if plan["on_finish_action"] in [each.value for each in OnFinishAction]:
        given["on_finish_action"] = plan["on_finish_action"]
    if "on_kill_action" in signature(Official).parameters:
        given["on_kill_action"] = plan["on_kill_action"]
    return given


for which, operator in {"official": Official, "jobtrail": Ours}.items():
    for name, plan in json.loads((HOME / "plans.json").read_text()).items():
        with DAG(f"{which}_{name}", schedule=None):
            operator(task_id="task", **arguments(plan))
