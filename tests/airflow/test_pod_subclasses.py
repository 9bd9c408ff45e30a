"""The mixin, on other people's subclasses. test_clouds.py has those of EKS and GKE."""

import json
import os
import subprocess

import pytest

from tests.airflow.environments import WITH_SUBCLASSES, uv

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

DAG = """
import functools, json, os
from airflow.providers.cncf.kubernetes.hooks.kubernetes import KubernetesHook
from airflow.sdk import DAG
from cosmos.operators.kubernetes import DbtRunKubernetesOperator
from jobtrail_airflow.compat import JobtrailMixin

given = json.loads(os.environ["GIVEN"])

class Own(JobtrailMixin):
    @functools.cached_property
    def hook(self):
        return KubernetesHook(conn_id=None, config_file=given["kubeconfig"])

class Dbt(JobtrailMixin, DbtRunKubernetesOperator):
    pass

def say(word):
    cmds = ["sh", "-c", f"echo {word} $0 $1; sleep 2"]
    return dict(cmds=cmds, image="busybox", namespace=given["namespace"])

with DAG("subclasses", schedule=None) as dag:
    Own(task_id="own", deferrable=True, **say("from-own"))
    Dbt(task_id="dbt", project_dir="/p", config_file=given["kubeconfig"], **say("from-cosmos"),
        jobtrail_options={"timeout": "{{ 60 * 5 }}"})

if __name__ == "__main__":
    print("run:", dag.test().state)
"""


def test_cosmoss_operator_and_one_with_a_login_of_its_own_wait_with_jobtrail(ns, wheel, tmp_path):
    python = WITH_SUBCLASSES.python()
    uv("pip", "install", "--python", python, "--no-deps", "--target", tmp_path / "site", wheel)
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "subclasses.py").write_text(DAG)
    given = {"kubeconfig": str(ns.kubeconfig), "namespace": ns.name}
    environment = {
        "PATH": os.defpath,
        "HOME": str(tmp_path),
        "AIRFLOW_HOME": str(tmp_path),
        "PYTHONPATH": str(tmp_path / "site"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
        "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_GCE_CHECK": "true",
        "DO_NOT_TRACK": "true",
        "GIVEN": json.dumps(given),
    }
    for arguments in (["-m", "airflow", "db", "migrate"], [tmp_path / "dags" / "subclasses.py"]):
        done = subprocess.run([python, *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == 0, (output := done.stdout + done.stderr)[-5000:]

    output = done.stdout + done.stderr
    for text in ("run: success", "[base] from-own", "[base] from-cosmos dbt"):
        assert text in output, output[-8000:]
    assert "waiting on the worker: a triggerer would not have the login of Own" in output
    assert output.count("jobtrail: submitted pod/") >= 2
