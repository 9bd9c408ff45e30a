"""What a task gives its pods, and in which order."""

import base64
import json
import uuid

import pytest
import yaml

from tests.airflow.pods import connect
from tests.airflow.stage import GATE, mentions, starting
from tests.e2e.objects import FROM_SETTINGS, config_map
from tests.support import until

pytestmark = pytest.mark.side_by_side


def test_a_manifest_of_two_steps_is_one_wait_one_stream_and_one_outcome_while_deferred(stage):
    def step(name, script, **shape):
        report = f"echo '\"{name}\"' >/dev/termination-log; sleep 1"
        return stage.ns.manifest(f"{script}; {GATE}; {report}", name=name, **shape)

    load, migrate = step("load", "echo $A", container=FROM_SETTINGS), step("migrate", "echo '> first'")
    migrate["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    settings = config_map(A="> second")
    settings["metadata"]["namespace"] = stage.ns.name
    task = stage.airflow.trigger("deferred", job=yaml.safe_dump_all([settings, load, migrate]))
    task.reaches("deferred")
    task.shows("[migrate] > first")
    assert (stage.ns.get("Job", "load"), stage.ns.get("ConfigMap", "settings")) == (None, None)

    stage.release(first := stage.pod())
    task.shows("[load] > second")
    assert task.state == "deferred"
    stage.release(stage.pod(other_than=(first,)))
    assert task.ends() == "success"
    assert starting("[", task.log()) == ["[migrate] > first", "[load] > second"]
    assert len(starting("jobtrail: all 2 workloads succeeded", task.log())) == 1
    assert not mentions(task.log(), "a worker")
    assert task.xcom() == {"migrate": "migrate", "load": "load"}
    assert stage.ns.list("Secret") == []


def test_a_script_runs_with_its_input_its_arguments_and_its_size(stage):
    stage.ns.create({"kind": "ServiceAccount", "metadata": {"name": "loader"}})
    task = stage.airflow.trigger("scripted", namespace=stage.ns.name)
    assert task.ends() == "success"
    assert starting("> ", task.log()) == [f"> {task.run_id} {{{{ unrendered }}}}", "> a,1"]
    (pod,) = stage.ns.pods()
    assert pod["spec"]["serviceAccountName"] == "loader"
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "100m", "memory": "64Mi"}
    assert stage.ns.list("Secret") == []


@pytest.mark.parametrize("dag_id", ["secrets_run", "secrets_job", "secrets_pod"])
def test_connections_and_secret_env_reach_the_pod_and_nothing_else(stage, dag_id):
    name, password, token = (f"{kind}{uuid.uuid4().hex}" for kind in ("warehouse_", "p@ss/", "t"))
    pin = "1e-7"  # too short for Airflow to mask, and a number to a native template
    fields = {"conn_type": "postgres", "host": "db", "port": 5432, "login": "etl", "password": password}
    extra = {"sslmode": "require", "api_key": token}
    stage.airflow.request(
        "POST", "connections", {"connection_id": name, "extra": json.dumps(extra), **fields}
    )
    stage.airflow.request("POST", "variables", {"key": name, "value": pin})
    script = f"""
field() {{ echo "$AIRFLOW_CONN_{name.upper()}" | sed 's/.*"'$1'": "//; s/".*//'; }}
words="$(field sslmode) $(field password) $(field api_key) $PIN"
echo "> $words"; {GATE}; echo '"'$words'"' | tee /dev/termination-log /airflow/xcom/return.json; sleep 1
"""
    task = stage.airflow.trigger(dag_id, conn_id=connect(stage), warehouse=name, script=script)
    task.reaches("deferred")
    task.shows("> require *** *** ***")

    (secret,) = stage.ns.list("Secret")
    given = {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
    assert json.loads(given.pop(f"AIRFLOW_CONN_{name.upper()}")) == fields | {"extra": extra}
    assert given == {"PIN": pin}
    tables = ("trigger", "xcom", "rendered_task_instance_fields")
    stored = stage.airflow.deployment.database.query("; ".join(f"SELECT * FROM {each}" for each in tables))

    stage.release()
    assert (task.ends(), task.xcom()) == ("success", "require *** *** ***")
    xcoms = [task.xcom(key) for key in task.xcom_keys()]
    pods = [pod | {"status": None} for pod in stage.ns.pods()]  # that has what the pod itself has written
    elsewhere = json.dumps([stored, xcoms, task.log(), stage.ns.list("Job"), pods])
    assert [each for each in (password, token, f'"{pin}', f" {pin}") if each in elsewhere] == []
    assert stage.ns.list("Secret") == []


@pytest.mark.long
def test_sixteen_dag_runs_of_one_manifest_work_side_by_side(stage):
    """No Job starts until all exist."""
    job = stage.ns.manifest("echo $A >/dev/termination-log", container=FROM_SETTINGS, spec={"suspend": True})
    job["metadata"] = {"generateName": "load-", "namespace": stage.ns.name}

    def trigger(day):
        settings = config_map(annotations={"jobtrail/lifetime": "run"}, A=day)
        settings["metadata"]["namespace"] = stage.ns.name
        return stage.airflow.trigger("deferred", job=yaml.safe_dump_all([settings, job]))

    tasks = {day: trigger(day) for day in (f"day-{number}" for number in range(16))}
    until(lambda: len(stage.ns.list("Job")) == len(tasks), 600, "all the Jobs")
    for each in stage.ns.list("Job"):
        stage.ns.patch("Job", each["metadata"]["name"], {"spec": {"suspend": False}})
    assert [(task.ends(), task.xcom()) for task in tasks.values()] == [("success", day) for day in tasks]
