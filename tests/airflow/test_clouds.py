"""Deferring on EKS and GKE, with those providers' own hooks and a mock of each cloud."""

import json
import select
import socket
import uuid

import pytest

from tests.airflow.api import Airflow
from tests.airflow.clouds import Clouds
from tests.airflow.deployment import Deployment
from tests.airflow.environments import WITH_SUBCLASSES
from tests.airflow.pods import printed
from tests.airflow.stage import DAGS, GATE, mentions

pytestmark = [pytest.mark.long, pytest.mark.timeout(900), pytest.mark.parametrize("cloud", ["eks", "gke"])]

RULES = [{"apiGroups": [""], "resources": ["pods", "pods/log", "events"], "verbs": ["*"]}]


@pytest.fixture(scope="module")
def airflow(cluster, wheel, tmp_path_factory):
    """A request for anywhere but loopback would come to a proxy that never answers."""
    home = tmp_path_factory.mktemp("clouds")
    with (
        socket.create_server(("127.0.0.1", 0)) as dead_end,
        Deployment(WITH_SUBCLASSES, home, [DAGS / "cloud_cases.py"]) as deployment,
    ):
        proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        deployment.set_variables(http_proxy=proxy, https_proxy=proxy, no_proxy="127.0.0.1")
        deployment.install_wheel(wheel)
        deployment.start()
        airflow = Airflow(deployment, cluster.kubeconfig)
        airflow.request(
            "DELETE", "connections/kubernetes_default"
        )  # EKS's operator refuses a second kubeconfig
        yield airflow
        assert not select.select([dead_end], [], [], 0)[0], "something has tried to leave this machine"


@pytest.fixture
def clouds(stage, tmp_path):
    with Clouds(stage.cluster, stage.ns.token(RULES), tmp_path) as running:
        yield running


def connection(stage, clouds, cloud, aws_secret):
    if cloud == "eks":
        fields = {"conn_type": "aws", "login": "AKIDEXAMPLE", "password": aws_secret}
        extra = {"endpoint_url": clouds.api}
    else:
        fields = {"conn_type": "google_cloud_platform"}
        extra = {"keyfile_dict": json.dumps(clouds.service_account_key())}
    return {"connection_id": stage.ns.name, "extra": json.dumps(extra), **fields}


def deferred(stage, clouds, cloud, script):
    stage.airflow.request("POST", "connections", connection(stage, clouds, cloud, clouds.aws_secret))
    name, cluster_info = stage.ns.name, (clouds.endpoint, clouds.ca_data)
    script = f"echo '> first'; {script}"
    task = stage.airflow.trigger(
        cloud, namespace=name, conn_id=name, cluster_info=cluster_info, script=script
    )
    task.reaches("deferred")
    task.shows("> first")
    return task


def test_a_task_stays_deferred_while_its_login_is_renewed(stage, clouds, cloud):
    task = deferred(stage, clouds, cloud, f"{GATE}; echo '> second'; {GATE}; echo '> last'; sleep 1")
    stored = stage.airflow.deployment.database.query("SELECT kwargs FROM trigger; SELECT value FROM xcom")
    assert clouds.endpoint in stored
    secrets = (clouds.aws_secret, "k8s-aws-v1", "ya29.", "PRIVATE KEY")
    assert [each for each in secrets if each in stored] == []

    renewed = connection(stage, clouds, cloud, aws_secret := uuid.uuid4().hex)
    stage.airflow.request("PATCH", f"connections/{stage.ns.name}", renewed)
    clouds.revoke(aws_secret)
    stage.release()
    task.shows("> second")
    assert (task.state, clouds.refused > 0) == ("deferred", True)

    stage.release()
    assert (task.ends(), printed(task)) == ("success", ["> first", "> second", "> last"])
    assert not mentions(task.log(), "worker tries")
    stage.becomes_empty()


def test_a_deferred_task_that_is_stopped_deletes_its_pod(stage, clouds, cloud):
    deferred(stage, clouds, cloud, "trap exit TERM; sleep 600 & wait").mark("failed")
    stage.becomes_empty()
