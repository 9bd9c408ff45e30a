"""Running the pod operators' DAGs."""

import signal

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
