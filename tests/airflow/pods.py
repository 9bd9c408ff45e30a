"""Running the pod operators' DAGs."""

import base64
import json
import re
import signal
import time

from tests.airflow.stage import starting


def connect(stage, via=None):
    """A connection to the test's namespace, with an XCom sidecar whose image the test cluster has."""
    name, kubeconfig = stage.ns.name, (via or stage.ns).kubeconfig
    stage.airflow.connect(
        name, kube_config_path=str(kubeconfig), namespace=name, xcom_sidecar_container_image="python"
    )
    return name


def run_pod(stage, dag_id, script, via=None, image="busybox", others=None, **spec):
    """:param others: the scripts of further containers, by name."""
    containers = [{"name": "base", "image": image, "command": ["sh", "-c", script]}]
    containers += [
        {"name": name, "image": "busybox", "command": ["sh", "-c", text]}
        for name, text in (others or {}).items()
    ]
    pod = {"metadata": {}, "spec": {"containers": containers, "terminationGracePeriodSeconds": 1, **spec}}
    return stage.airflow.trigger(dag_id, pod=pod, connection=connect(stage, via))


def signal_worker(stage, task, number=signal.SIGTERM):
    pid = task.details()["pid"]
    (worker,) = (
        each for each in stage.airflow.deployment.components["scheduler"].family() if each.pid == pid
    )
    worker.send_signal(number)


def printed(task, attempt=1):
    return [line.removeprefix("[base] ") for line in starting("[base] > ", task.log(attempt))]


def within(seconds, condition):
    deadline = time.monotonic() + seconds
    while not (holds := condition()) and time.monotonic() < deadline:
        time.sleep(1)
    return holds


def comparable(value, stage, task):
    """Without what differs between any two runs."""
    text = json.dumps(value).replace(stage.ns.name, "NAMESPACE").replace(task.run_id, "RUN")
    text = re.sub(r"kube-api-access-\w{5}", "token", text.replace(task.dag_id, "DAG"))
    return json.loads(re.sub(r'-[a-z0-9]{8}"', '-SUFFIX"', text))


def as_sent(pod):
    """Without jobtrail's own marks, which docs/airflow-pod-operator.md lists."""
    marks = {
        field: {
            key: value for key, value in pod["metadata"][field].items() if not key.startswith("jobtrail/")
        }
        for field in ("labels", "annotations")
    }
    for variable in pod["spec"]["containers"][0].get("env", ()):
        if variable["name"] == "__PYTHON_SCRIPT":  # so that a difference can be read
            variable["value"] = base64.b64decode(variable["value"]).decode().splitlines()
    return {"name": pod["metadata"]["name"], **marks, "spec": pod["spec"] | {"nodeName": None}}
