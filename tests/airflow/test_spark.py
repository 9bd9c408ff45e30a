"""The drop-ins for SparkKubernetesOperator and its sensor. test_operators.py has the cases that CI runs."""

import json
import re
import signal
from functools import partial

import pytest

from tests.airflow.environments import OLDEST_CNCF
from tests.airflow.pods import connect, signal_worker
from tests.airflow.spark import applications, leaves_nothing, printed, run_spark
from tests.airflow.stage import GATE, Stage, mentions, starting
from tests.cluster.namespace import merged
from tests.e2e.spark import spark_operator
from tests.support import until

pytestmark = [pytest.mark.long, pytest.mark.side_by_side, pytest.mark.timeout(900)]

RUNNING = '"state":"RUNNING"'
KUBERNETES = {
    "env_vars": {"DAY": "monday"},
    "env_from": [],
    "volumes": [{"name": "scratch", "emptyDir": {}}],
    "volume_mounts": [{"name": "scratch", "mountPath": "/scratch"}],
    "config_map_mounts": {"settings": "/etc/settings"},
    "from_env_config_map": ["settings"],
    "from_env_secret": ["login"],
    "image_pull_secrets": "registry",
    "affinity": {},
    "tolerations": [{"key": "spot", "operator": "Exists"}],
    "node_selector": {"pool": "large"},
}


def in_the_providers_form(application):
    resources = {
        "cpu": {"request": 1, "limit": "1"},
        "memory": {"request": None, "limit": "1400m"},
        "gpu": {"name": None, "quantity": None},
    }
    roles = {role: {"container_resources": resources} for role in ("driver", "executor")}
    more = {"labels": {"team": "sales"}, "dynamicAllocation": {"enabled": False}}
    spark = merged(application, {"spec": more})
    for role, given in roles.items():
        spark["spec"][role] |= given
    return {"spark": spark, "kubernetes": KUBERNETES}


def what_happened(stage, dag_id):
    driver = f"echo '> total'; {GATE}"
    task, operator = run_spark(stage, dag_id, "success", driver, written=in_the_providers_form)
    operator.through(RUNNING)
    notes = stage.airflow.deployment.home / f"{task.run_id}.notes"
    until(lambda: notes.exists() and "starting" in notes.read_text(), 180, "the driver to be seen")
    (name,) = applications(stage)
    stage.release(f"{name}-driver")
    operator.to_the_end()
    state, stored = task.ends(), stage.ns.get("SparkApplication", name)
    stored["spec"].pop("labels", None)  # the real definition lacks this field, and so the server drops it
    found = {
        "state": state,
        "name": re.sub(r"[a-z0-9]{8}$", "SUFFIX", name),
        "spec": stored["spec"],
        "xcoms": [task.xcom(key) for key in ("pod_name", "pod_namespace", "return_value")],
        "callbacks": list(map(json.loads, notes.read_text().splitlines())),
        "lines": list(dict.fromkeys(printed(task))),  # the official operator may repeat some
    }
    text = json.dumps(found).replace(stage.ns.name, "NAMESPACE").replace(task.run_id, "RUN")
    # The one difference that docs/airflow-spark-operator.md lists for the spec.
    by_label = {"fieldRef": {"fieldPath": "metadata.labels['sparkoperator.k8s.io/app-name']"}}
    text = text.replace(f'"valueFrom": {json.dumps(by_label)}', f'"value": "{name}"')
    return json.loads(text.replace(name, "NAME").replace(dag_id, "DAG"))


def check_both_imports_agree(stage):
    with stage.cluster.namespace() as ns:
        theirs = what_happened(Stage(stage.airflow, stage.cluster, ns), "spark_official")
    ours = what_happened(stage, "spark_compared")
    assert (ours["state"], ours["name"], ours["lines"]) == ("success", "word-sum-SUFFIX", ["> total"])
    assert (ours["spec"]["image"], ours["spec"]["executor"]["memory"]) == ("spark:4", "1000m")
    for step in theirs["callbacks"]:
        step[1] = step[1] or "NAME-driver"  # the oldest provider passes no pod to some
    assert ours == theirs, (ours, theirs)


def test_both_imports_store_the_same_application_and_give_the_same_xcoms_lines_and_callbacks(stage):
    check_both_imports_agree(stage)


def test_a_submission_that_fails_fails_the_task_with_what_spark_submit_said(stage):
    task, operator = run_spark(stage, "spark_plain", "submission-fails")
    operator.to_the_end()
    assert task.ends() == "failed"
    assert mentions(starting("JobFailedError", task.log()), 'serviceaccount "nobody" not found')
    leaves_nothing(stage)


@pytest.mark.parametrize(("dag_id", "state"), [("spark_plain", "running"), ("spark_deferred", "deferred")])
def test_marking_the_task_deletes_an_application_whose_driver_runs(stage, dag_id, state):
    task, operator = run_spark(stage, dag_id, "success", "echo '> at work'; sleep 600")
    operator.through(RUNNING)
    task.reaches(state)
    task.shows("> at work")
    task.mark("failed")
    leaves_nothing(stage)


@pytest.mark.parametrize(("dag_id", "suspend"), [("spark_hurried", False), ("spark_impatient", True)])
def test_a_timeout_deletes_an_application_that_has_no_driver(stage, dag_id, suspend):
    task, _ = run_spark(
        stage, dag_id, "success", written=partial(merged, patch={"spec": {"suspend": suspend}})
    )
    assert task.ends() == "failed"
    assert starting(("JobTimedOutError", "AirflowTaskTimeout"), task.log()), task.log()
    leaves_nothing(stage)


def test_a_worker_that_stops_leaves_the_application_only_for_a_retry(stage):
    task, operator = run_spark(stage, "spark_retrying", "success", "echo '> at work'; sleep 600")
    operator.through(RUNNING)
    first = applications(stage)
    task.shows("> at work")
    signal_worker(stage, task)
    task.shows("> at work", attempt=2)
    assert applications(stage) == first
    signal_worker(stage, task)
    assert task.ends(attempt=2) == "failed"
    leaves_nothing(stage)


def test_a_callback_that_raises_leaves_no_application(stage):
    task, operator = run_spark(stage, "spark_broken", "success", "echo '> at work'; sleep 600")
    operator.through("SUBMITTED")
    assert (task.ends(), "RuntimeError: the callback is broken" in task.log()) == ("failed", True)
    leaves_nothing(stage)


def test_without_reattaching_a_retry_first_deletes_the_earlier_application(stage):
    def uids():
        return {each["metadata"]["uid"] for each in stage.ns.list("SparkApplication")}

    task, operator = run_spark(stage, "spark_afresh", "success", "echo '> at work'; sleep 600")
    operator.through(RUNNING)
    first = uids()
    task.shows("> at work")
    signal_worker(stage, task, signal.SIGKILL)
    until(lambda: uids() - first, 180, "another application")
    assert (len(applications(stage)), stage.ns.pods()) == (1, [])
    task.mark("failed")
    leaves_nothing(stage)


def test_a_retry_reattaches_to_an_application_that_the_official_operator_submitted(stage):
    task, operator = run_spark(stage, "spark_moving", "success", "echo '> only'")
    (name,) = applications(stage)
    (stage.airflow.deployment.home / "spark-moved").touch()
    signal_worker(stage, task, signal.SIGKILL)
    task.shows(f"sparkapplication/{name}", attempt=2)
    assert applications(stage) == [name]
    operator.to_the_end()
    assert (task.ends(attempt=2), printed(task, 2)) == ("success", ["> only"])
    leaves_nothing(stage)


def test_an_xcom_with_no_sidecar_fails_the_task_at_once_and_for_good(stage):
    task, operator = run_spark(stage, "spark_xcom", "success", "true")
    operator.to_the_end()
    assert (task.ends(), task.details()["try_number"]) == ("failed", 1)
    assert mentions(starting("PermanentJobError", task.log()), "no container airflow-xcom-sidecar")
    leaves_nothing(stage)


def sense(stage, mode, recording, *drivers):
    operator = spark_operator(stage.cluster, stage.ns, recording, *drivers)
    stage.ns.create(operator.manifest)
    return stage.airflow.trigger(f"spark_sensor_{mode}", connection=connect(stage)), operator


@pytest.mark.parametrize(
    ("recording", "code", "state"), [("success", 0, "success"), ("driver-fails", 1, "failed")]
)
def test_the_sensor_defers_shows_lines_live_and_changes_nothing(stage, recording, code, state):
    task, operator = sense(stage, "deferred", recording, f"echo '> at work'; {GATE}; exit {code}")
    operator.through(RUNNING)
    task.reaches("deferred")
    task.shows("> at work")
    stage.release("wordsum-driver")
    operator.to_the_end()
    assert (task.ends(), starting("> ", task.log())) == (state, ["> at work"])
    metadata = stage.ns.get("SparkApplication", "wordsum")["metadata"]
    assert (metadata["generation"], metadata.get("annotations"), metadata.get("labels")) == (1, None, None)


@pytest.mark.parametrize(("mode", "state"), [("hurried", "skipped"), ("strict", "failed")])
def test_the_sensors_timeout_ends_it_with_no_retry(stage, mode, state):
    task, _ = sense(stage, mode, "success")
    assert (task.ends(), task.details()["try_number"], applications(stage)) == (state, 1, ["wordsum"])


def test_a_sensor_that_reschedules_is_the_official_one(stage):
    task, operator = sense(stage, "poking", "success", "true")
    task.reaches("up_for_reschedule")
    operator.to_the_end()
    assert task.ends() == "success"


@pytest.mark.parametrize("airflow", [OLDEST_CNCF], ids=str, indirect=True)
def test_the_oldest_provider_on_airflow_2_from_the_zip(stage):
    check_both_imports_agree(stage)
