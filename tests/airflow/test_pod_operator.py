"""The drop-in for KubernetesPodOperator, beside the official one."""

import json
import re
import signal

import pytest

from tests.airflow.environments import OLDEST_CNCF, on
from tests.airflow.pods import as_sent, comparable, connect, printed, run_pod, signal_worker
from tests.airflow.stage import GATE, Stage, mentions, starting

STATES = {
    **dict.fromkeys(
        ("everything", "template", "callbacks", "xcom", "deferred", "function", "command"), "success"
    ),
    **dict.fromkeys(("fails", "helper_fails"), "failed"),
    "skips": "skipped",
}


def what_happened(stage, task):
    state = task.ends()
    notes = (stage.airflow.deployment.home / f"{task.run_id}.{task.task_id}.notes").read_text()
    pod, *callbacks = map(json.loads, notes.splitlines())
    kept = [
        each
        for each in stage.ns.list("Pod", f"task_id={task.task_id}")
        if "deletionTimestamp" not in each["metadata"]
    ]
    found = {
        "state": state,
        "pod": as_sent(pod),
        "callbacks": [each for each in callbacks if each[0] != "progress"],
        "progress": [line for each in callbacks if each[0] == "progress" for line in each[1:]],
        "xcoms": {key: task.xcom(key) for key in task.xcom_keys()},
        "kept": [each["metadata"]["labels"].get("already_checked") for each in kept],
        "lines": [line for line in task.log() if re.match(r"([<[]\w+[]>] )?(ERROR: )?> ", line)],
    }
    return comparable(found, stage, task)


def run_all(stage, dag_id):
    stage.ns.create({"kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"A": "b"}})
    stage.ns.create({"kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": "p"}})
    return stage.airflow.trigger(dag_id, connection=connect(stage))


def check_both_imports_agree(stage):
    with stage.cluster.namespace() as ns:
        other = Stage(stage.airflow, stage.cluster, ns)
        official_run, our_run = run_all(other, "pods_official"), run_all(stage, "pods_jobtrail")
        theirs = {name: what_happened(other, official_run.sibling(name)) for name in STATES}
    for found in theirs.values():  # the official operator may repeat lines as a container ends
        found |= {key: list(dict.fromkeys(found[key])) for key in ("lines", "progress")}
    ours = {name: what_happened(stage, our_run.sibling(name)) for name in STATES}
    assert {name: found["state"] for name, found in ours.items()} == STATES
    assert ours["everything"]["lines"] == [
        "[first] > init",
        "[base] > everything b p",
        "[base] ERROR: > an error",
    ]
    assert ours["callbacks"]["progress"] == ["base: > a", "base: > b"]
    assert [each[0] for each in ours["callbacks"]["callbacks"]] == [
        "starting",
        "completion",
        "teardown",
        "cleanup",
    ]
    assert ours["function"]["xcoms"]["return_value"] == {"double": 42}
    assert our_run.sibling("deferred").was_deferred()
    return theirs, ours


@pytest.mark.side_by_side
@pytest.mark.timeout(600)
def test_both_imports_send_the_same_pods_and_give_the_same_xcoms_lines_and_states(stage):
    theirs, ours = check_both_imports_agree(stage)
    assert ours == theirs


@pytest.mark.side_by_side
def test_a_retry_reattaches_to_a_pod_that_the_official_operator_started(stage):
    task = run_pod(stage, "moving_retrying", f"echo '> first'; echo; {GATE}; echo '> last'; sleep 1")
    pod = stage.pod()
    task.shows("Found matching pod")
    (stage.airflow.deployment.home / "moved").touch()
    signal_worker(stage, task, signal.SIGKILL)
    task.shows(f"jobtrail: waiting for pod/{pod}", attempt=2)
    stage.release(pod)
    assert (task.ends(attempt=2), printed(task, 2)) == ("success", ["> first", "> last"])
    stage.becomes_empty()


@pytest.mark.side_by_side
def test_a_pod_that_cannot_start_fails_the_task_with_the_cause_and_the_fix(stage):
    task = run_pod(stage, "jobtrail_deferred", "true", image="No Such Image")
    assert task.ends() == "failed"
    (error,) = starting("JobStuckForGoodError: pod/task-", task.log())
    assert ("is stuck" in error, "fix: " in error) == (True, True)
    stage.becomes_empty()


@pytest.mark.side_by_side
def test_a_start_up_timeout_that_the_user_set_holds(stage):
    task = run_pod(
        stage,
        "jobtrail_hurried",
        "true",
        volumes=[{"name": "v", "configMap": {"name": "no"}}],
        initContainers=[
            {"name": "i", "image": "busybox", "volumeMounts": [{"name": "v", "mountPath": "/v"}]}
        ],
    )
    assert task.ends() == "failed"
    assert mentions(starting("JobTimedOutError", task.log()), "no container started in 5s")


@pytest.mark.side_by_side
def test_a_deferred_task_that_is_stopped_deletes_its_pod(stage):
    task = run_pod(stage, "jobtrail_deferred", "echo '> up'; sleep 600")
    task.reaches("deferred")
    task.shows("[base] > up")
    task.mark("failed")
    stage.becomes_empty()


@pytest.mark.side_by_side
@pytest.mark.parametrize(("code", "state"), [(0, "success"), (1, "failed")])
def test_a_task_waits_for_each_container_that_it_declared_and_says_for_which(stage, code, state):
    others = {"upload": f"{GATE}; echo '> uploaded'; sleep 1; exit {code}", "istio-proxy": "sleep 600"}
    task = run_pod(stage, "jobtrail_deferred_xcom", "echo 7 >/airflow/xcom/return.json", others=others)
    task.shows("container base has exited, and the wait goes on for upload")
    assert task.state == "deferred"
    stage.ns.touch(stage.pod(), "/tmp/go", container="upload")
    assert (task.ends(), task.xcom()) == (state, 7)
    assert "[upload] > uploaded" in task.log()
    assert mentions(starting("JobFailedError", task.log()), "container upload") == bool(code)
    stage.becomes_empty()


@pytest.mark.side_by_side
def test_an_xcom_that_is_not_json_fails_the_task_for_good(stage):
    task = run_pod(stage, "jobtrail_xcom", "echo '{' >/airflow/xcom/return.json")
    assert (task.ends(), task.details()["try_number"]) == ("failed", 1)
    assert mentions(starting("PermanentJobError", task.log()), "return.json is not JSON")
    stage.becomes_empty()


@pytest.mark.side_by_side
def test_keep_pod_holds_over_an_execution_timeout_only_for_a_retry(stage):
    task = run_pod(stage, "jobtrail_keeping", 'echo "> $HOSTNAME"; sleep 600')
    pod = stage.pod()
    assert task.ends(attempt=2) == "failed"
    assert printed(task, 2) == [f"> {pod}"]
    stage.becomes_empty()


@pytest.mark.timeout(900)
@on(long=[OLDEST_CNCF])
def test_the_oldest_provider_on_airflow_2_from_the_zip(stage):
    theirs, ours = check_both_imports_agree(stage)
    theirs["callbacks"]["progress"] = ours["callbacks"]["progress"]  # this provider passes the wrong lines
    assert ours == theirs


@on(long=[OLDEST_CNCF])
def test_the_oldest_provider_pushes_a_large_xcom_whole(stage):
    task = run_pod(stage, "jobtrail_xcom", "printf '\"%01000000d\"' 7 > /airflow/xcom/return.json")
    assert (task.ends(), len(str(task.xcom()))) == ("success", 1_000_000)
