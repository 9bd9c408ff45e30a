"""The plugins zip, on an Airflow 3 and an Airflow 2 that have neither jobtrail nor a Kubernetes client."""

import json

import pytest

from tests.airflow.environments import BARE_2, BARE_3, MAJORS, NEWEST_CORE, on
from tests.airflow.stage import GATE, starting

pytestmark = pytest.mark.side_by_side

ON_EACH = on(BARE_2, long=(BARE_3, NEWEST_CORE))  # CI checks these on Airflow 3 with the wheel

AWKWARD = [
    "> 100%s %(x)d %",
    "> {0} {{ ds }}",
    *["> again"] * 50,
    "> ::group::hidden",
    "> INFO - ##[group]hidden",
    "> ::endgroup::",
    "> naïve ✓",
]


def test_what_a_pod_prints_stays_text(stage):
    stage.ns.job(
        f'{GATE}; echo "$TEXT"; {GATE}', container={"env": [{"name": "TEXT", "value": "\n".join(AWKWARD)}]}
    )
    task = stage.airflow.trigger("waiting", namespace=stage.ns.name)
    task.reaches("deferred")
    stage.release()
    task.shows(AWKWARD[-1])
    assert task.state == "deferred"
    stage.release()

    assert task.ends() == "success"
    shown = starting("> ", task.log())
    assert [line.replace("\u200b", "") for line in shown] == AWKWARD
    assert not [
        line for line in shown for marker in ("::group::", "::endgroup::", "##[group]") if marker in line
    ]
    assert task.xcom() == AWKWARD[-1]


@ON_EACH
def test_what_a_pod_prints_stays_text_with_the_zip(stage):
    test_what_a_pod_prints_stays_text(stage)


@ON_EACH
def test_marking_a_deferred_task_failed_deletes_its_job(stage):
    task = stage.run("deferred", f"{GATE}; echo '> live'; sleep 600")
    task.reaches("deferred")
    stage.release()
    task.shows("> live")
    task.mark("failed")
    stage.becomes_empty()


@ON_EACH
def test_execution_timeout_holds_while_deferred(stage):
    task = stage.run("deferred_limited", "sleep 600")
    assert task.ends() == "failed"
    assert task.was_deferred()
    stage.becomes_empty()


@ON_EACH
def test_a_secret_stays_masked_in_the_triggerer(stage):
    stage.airflow.request("POST", "variables", {"key": "db_password", "value": "open (sesame) 1+1"})
    task = stage.airflow.trigger("secretive", namespace=stage.ns.name)
    task.reaches("deferred")
    stage.release()
    task.shows("turn 1 is ***")
    stage.release()
    assert task.ends() == "failed"
    assert "sesame" not in json.dumps([task.log(), task.xcom("outcome")])


@on(*MAJORS)
def test_the_zip_disturbs_no_other_module(stage):
    report = """
import importlib.util, json, sys
from airflow import plugins_manager
plugins_manager.get_plugin_info()
ran = [name for name, module in sys.modules.items() if "/plugins/" in repr(module)]
from jobtrail_airflow import RunJobOperator
hidden = importlib.util.find_spec("kubernetes") is None
from jobtrail_airflow.vendored import load_core
load_core()
import kubernetes, yaml
print(json.dumps([ran, hidden, "_vendor" in kubernetes.__file__, "_vendor" in yaml.__file__]))
"""
    ran, hidden, our_kubernetes, our_yaml = json.loads(
        stage.airflow.deployment.run("-c", report).splitlines()[-1]
    )
    assert ran == []
    assert hidden, "a DAG that only imports the operators must not make other code see a Kubernetes client"
    assert our_kubernetes
    assert not our_yaml
