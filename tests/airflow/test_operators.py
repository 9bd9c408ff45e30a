"""The operators on Airflow 3, judged by the task log, the XComs and the cluster."""

import json
import re
import shlex
import signal
import time
import uuid

import pytest
import yaml

from tests.airflow import spark
from tests.airflow.api import PATIENCE
from tests.airflow.pods import signal_worker
from tests.airflow.stage import GATE, mentions, starting
from tests.e2e import operators
from tests.e2e.objects import FROM_SETTINGS, config_map, cron_job, hungry
from tests.support import until
from tests.unit.builders import documented_kinds

pytestmark = pytest.mark.side_by_side

RULES = [
    {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "list", "watch"]},
    {"apiGroups": [""], "resources": ["pods", "pods/log", "events"], "verbs": ["get", "list", "watch"]},
]


def test_lines_are_live_while_deferred_across_a_replaced_pod(stage):
    script = (
        f"""{GATE}; echo "> $HOSTNAME"; {GATE}; echo '> last'; echo '{{"rows": 3}}' >/dev/termination-log"""
    )
    task = stage.run("deferred", script, spec={"backoffLimit": 1})
    task.reaches("deferred")
    stage.release(first := stage.pod())
    task.shows(f"> {first}")
    stage.ns.delete("Pod", first)
    stage.release(second := stage.pod(other_than=(first,)))
    task.shows(f"> {second}")
    assert task.state == "deferred"

    stage.release(second)
    assert task.ends() == "success"
    assert starting("> ", task.log()) == [f"> {first}", f"> {second}", "> last"]
    assert len(starting("jobtrail: job/work succeeded", task.log())) == 1
    assert not mentions(task.log(), "repeated")
    assert task.xcom_keys() == {"job_name", "job_namespace", "outcome", "return_value"}
    assert (task.xcom("job_name"), task.xcom("job_namespace")) == ("work", stage.ns.name)
    assert [attempt["pod"] for attempt in task.xcom("outcome")["attempts"]] == [first, second]
    assert task.xcom() == {"rows": 3}
    stage.keeps_for_a_day("Complete")


def test_a_described_kind_is_followed_while_deferred(stage):
    operators.install(stage.cluster, "Workflow")
    operator, job = operators.Operator(stage.ns), json.dumps(operators.custom("Workflow", {}))
    task = stage.airflow.trigger("described", job=job, kinds=documented_kinds()[-2], namespace=stage.ns.name)
    task.reaches("deferred")
    operator.argo_step(workflow := stage.ns.get("Workflow", "train"), "load", "echo '> loaded'; sleep 1")
    task.shows("[train.load] > loaded")
    operator.set_status(workflow, phase="Succeeded")
    assert task.ends() == "success"
    assert task.xcom("outcome")["kind"] == "Workflow"
    assert "jobtrail/outcome" in stage.ns.get("Workflow", "train")["metadata"]["annotations"]


def test_a_retry_reattaches_to_the_job_that_a_stopping_worker_left(stage):
    task = stage.run("blocking_retrying", f"echo '> first'; {GATE}; echo '> last'")
    task.shows("> first")
    uid, pid = stage.job_uid(), task.details()["pid"]
    (worker,) = (
        each for each in stage.airflow.deployment.components["scheduler"].family() if each.pid == pid
    )
    worker.send_signal(signal.SIGTERM)

    task.shows("> first", attempt=2)
    assert mentions(task.log(), "the Job is left running")
    stage.release()
    assert task.ends(attempt=2) == "success"
    assert task.xcom("outcome")["uid"] == uid


def test_a_retry_after_a_failure_starts_afresh_and_the_error_names_the_cause(stage):
    task = stage.run("deferred_retrying", 'echo ERROR: no input; echo "> $HOSTNAME"; sleep 2; exit 7')
    assert task.ends(attempt=2) == "failed"
    (first,), (second,) = (starting("> ", task.log(attempt)) for attempt in (1, 2))
    assert first != second
    (error,) = starting("JobFailedError: job/work failed", task.log(2))
    assert error.endswith("exited with code 7; last error: ERROR: no input")
    assert task.xcom("outcome")["stage_seconds"]["running"] >= 2
    assert task.xcom("outcome")["container_exit_code"] == 7


@pytest.mark.parametrize(("dag_id", "state"), [("deferred", "deferred"), ("blocking", "running")])
def test_marking_a_task_failed_deletes_its_job(stage, dag_id, state):
    task = stage.run(dag_id, f"{GATE}; echo '> live'; sleep 600")
    task.reaches(state)
    stage.release()
    task.shows("> live")
    task.mark("failed")
    stage.becomes_empty()
    task.shows("jobtrail: job/work")


def test_clearing_a_deferred_task_applies_on_give_up_and_starts_afresh(stage):
    task = stage.run("deferred", f'{GATE}; echo "> $HOSTNAME"; {GATE}')
    task.reaches("deferred")
    stage.release(first := stage.pod())
    task.shows(f"> {first}")
    task.clear()

    task.reaches("deferred", attempt=2)
    stage.release(second := stage.pod(other_than=(first,)))
    task.shows(f"> {second}", attempt=2)
    stage.release(second)
    assert task.ends(attempt=2) == "success"
    stage.keeps_for_a_day("Complete")


def test_clearing_a_task_that_succeeded_runs_the_job_again(stage):
    task = stage.run("blocking", "true", {"on_finish": "keep"})
    assert task.ends() == "success"
    earlier = stage.job_uid()
    task.clear()
    assert task.ends(attempt=2) == "success"
    assert stage.job_uid() not in (None, earlier)


def test_a_stuck_job_fails_with_its_cause_and_fix_and_is_not_retried(stage):
    task = stage.run("deferred_retrying", "true", container={"image": "Not A Name"})
    assert task.ends() == "failed"
    assert task.details()["try_number"] == 1
    (error,) = starting("JobStuckForGoodError: job/work is stuck", task.log())
    assert "Not A Name" in error
    assert "fix: " in error
    stage.becomes_empty()


def test_a_job_that_gets_stuck_while_deferred_is_given_up(stage):
    task = stage.run("deferred", "true", container={"image": "no-such-image:1"})
    assert task.ends() == "failed"
    assert task.was_deferred()
    assert task.xcom("outcome")["rule"] == "image-not-found"
    assert starting("JobStuckError: ", task.log())
    stage.becomes_empty()


def test_a_deferred_task_that_gives_up_stops_its_job_while_it_waits_for_a_worker(stage):
    task = stage.run("paused", "until [ -e /tmp/go ]; do echo '> busy'; sleep 1; done; sleep 600")
    task.reaches("deferred")
    task.shows("> busy")
    stage.airflow.request("PATCH", "dags/paused", {"is_paused": True})
    stage.release()
    task.reaches("scheduled")
    stage.becomes_empty()

    stage.airflow.request("PATCH", "dags/paused", {"is_paused": False})
    assert task.ends() == "failed"
    assert starting("JobTimedOutError: job/work", task.log())
    assert [task.xcom("outcome")[key] for key in ("reason", "fate")] == ["SilenceTimeout", "deleted"]


@pytest.mark.parametrize("dag_id", ["deferred_limited", "blocking_limited"])
def test_execution_timeout_fails_the_task_and_deletes_its_job(stage, dag_id):
    task = stage.run(dag_id, "sleep 600")
    assert task.ends() == "failed"
    assert mentions(task.log(), "submitted job/work")
    assert task.was_deferred() == (dag_id == "deferred_limited")
    stage.becomes_empty()


def test_a_retry_policy_can_tell_a_disruption_from_a_lack_of_memory(stage):
    job = hungry(40)
    task = stage.run("with_a_policy", f"{GATE}; {job['script']}", container=job["container"])
    task.shows(" started on ")
    stage.ns.evict(first := stage.pod())
    stage.release(stage.pod(other_than=(first,)))
    assert (task.ends(attempt=2), task.details()["try_number"]) == ("failed", 2)
    assert starting("JobDisruptedError: ", task.log(1))
    assert starting("JobOutOfMemoryError: ", task.log(2))


def test_an_exit_code_can_skip_the_task(stage):
    assert stage.run("deferred_retrying", "exit 42").ends() == "skipped"


def test_a_bad_manifest_is_not_retried(stage):
    task = stage.airflow.trigger("deferred_retrying", job="spec: [\nmetadata: {")
    assert task.ends() == "failed"
    assert task.details()["try_number"] == 1
    assert starting("AirflowFailException: manifest", task.log())


def test_a_wait_needs_only_read_rights_and_takes_the_connections_namespace(stage):
    token = stage.ns.token(RULES)
    elsewhere = stage.cluster.kubeconfig_with("default", token).read_text()
    conn_id = stage.ns.name
    stage.airflow.connect(conn_id, extra__kubernetes__kube_config=elsewhere, namespace=stage.ns.name)
    stage.ns.job(f"{GATE}; echo '[1, 2]'; sleep 1")
    task = stage.airflow.trigger("waiting", conn_id=conn_id)
    task.reaches("deferred")
    stage.release()
    assert task.ends() == "success"
    assert task.xcom() == [1, 2]
    assert stage.job_uid()
    assert not mentions(task.log(), token)


def test_a_result_outlasts_its_pod_and_may_hold_a_nul(stage):
    stage.ns.job(f"{GATE}; printf 'do\\0ne\\n'; sleep 1", spec={"ttlSecondsAfterFinished": 0})
    task = stage.airflow.trigger("waiting", namespace=stage.ns.name)
    task.reaches("deferred")
    task.shows("started on")
    stage.release()
    assert task.ends() == "success"
    assert task.xcom() == "done"


def test_a_secret_stays_masked_and_is_never_stored_in_clear(stage):
    secret = f"s3cret+{uuid.uuid4().hex}"
    stage.airflow.request("POST", "variables", {"key": "db_password", "value": secret})
    task = stage.airflow.trigger("secretive", namespace=stage.ns.name)
    task.reaches("deferred")
    stage.release()
    task.shows("turn 1 is ***")
    assert task.state == "deferred"
    stored = stage.airflow.deployment.database.query("SELECT kwargs FROM trigger; SELECT value FROM xcom")
    assert "kubernetes_default" in stored
    assert secret[7:] not in stored
    assert "client-key-data" not in stored
    assert (
        stage.pod() not in str(task.xcom("jobtrail_progress_1")).partition("unshown")[0]
    )  # it may quote the pod's last words

    stage.release()
    assert task.ends() == "failed"
    assert "turn 2 is ***" in task.log()
    assert secret[7:] not in json.dumps([task.log(), task.xcom("outcome")])


def test_an_exception_is_masked_before_a_callback_gets_it(stage):
    program = """
from jobtrail import Outcome
from jobtrail_airflow.airflow_versions import mask_secret
from jobtrail_airflow.failures import raise_unless_succeeded
mask_secret("hunter2-x")
names = {"kind": "Job", "name": "a", "namespace": "b"}
try:
    raise_unless_succeeded(Outcome(status="failed", summary="failed", last_error="bad hunter2-x", **names))
except Exception as error:
    found = str(error)
"""
    assert stage.evaluate(program) == "failed; last error: bad ***"


def test_mapped_tasks_each_run_their_own_job_from_a_template_file(stage):
    task = stage.airflow.trigger("mapped", namespace=stage.ns.name)
    parts = [task.sibling("task", index) for index in range(2)]
    assert [part.ends() for part in parts] == ["success", "success"]
    assert [part.xcom() for part in parts] == ["part 0", "part 1"]
    assert "part 0" not in parts[0].log()  # it was given prefix="always"
    assert "part 1" in parts[1].log()


def test_the_example_dag_succeeds(stage):
    task = stage.airflow.trigger("jobtrail_example", "report", namespace=stage.ns.name, batches=2)
    assert task.ends() == "success"
    assert "the load returned 20000 rows" in task.log()


def run_compat(stage, dag_id, script):
    """On a connection that gives the XCom sidecar an image that the test cluster has."""
    name = stage.ns.name
    stage.airflow.connect(
        name, kube_config_path=str(stage.ns.kubeconfig), xcom_sidecar_container_image="busybox"
    )
    return stage.airflow.trigger(dag_id, namespace=name, conn_id=name, script=script)


def test_compat_pushes_the_official_xcoms_although_a_pod_failed(stage):
    push = """echo '{"n": 1}' >/airflow/xcom/return.json"""
    script = f'echo "> $HOSTNAME"; {GATE}; [ ! -e /tmp/fail ] && {push}'
    task = run_compat(stage, "compat", script)
    task.reaches("deferred")
    stage.ns.touch(first := stage.pod(), "/tmp/fail", "/tmp/go")
    task.shows(f"> {(second := stage.pod(other_than=(first,)))}")
    stage.release(second)

    assert task.ends() == "success"
    assert task.xcom() == {"n": 1}
    (job,) = stage.ns.list("Job")
    assert job["metadata"]["name"].startswith("job-legacy-")
    assert task.xcom("job_name") == task.xcom("job")["metadata"]["name"] == job["metadata"]["name"]
    assert starting("> ", task.log()) == [f"> {first}", f"> {second}"]
    assert all(pod["metadata"].get("deletionTimestamp") for pod in stage.ns.pods())


def test_compat_takes_no_result_from_a_deleted_pod_that_exits_0(stage):
    push = """echo '"'$HOSTNAME'"' >/airflow/xcom/return.json"""
    script = f"trap 'exit 0' TERM; {push}; echo '> ready'; {GATE}"
    task = run_compat(stage, "compat", script)
    task.shows("> ready")
    stage.ns.delete("Pod", first := stage.pod())
    stage.release(second := stage.pod(other_than=(first,)))
    assert task.ends() == "success"
    assert task.xcom() == second


def test_compat_returns_each_pods_result_despite_a_ttl_of_zero(stage):
    script = "echo $JOB_COMPLETION_INDEX >/airflow/xcom/return.json"
    task = run_compat(stage, "compat_parallel", script)
    assert task.ends() == "success"
    assert task.xcom() == [0, 1]
    stage.becomes_empty()


def test_compats_kueue_job_waits_in_its_queue_while_deferred_and_then_runs(stage):
    task = run_compat(stage, "compat_kueue", "echo '> admitted'; echo 7 >/airflow/xcom/return.json")
    task.reaches("deferred")
    (job,) = stage.ns.list("Job")
    assert (job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"], stage.ns.pods()) == ("queue-of-task", [])
    task.shows("suspended")
    stage.ns.patch("Job", job["metadata"]["name"], {"spec": {"suspend": False}})  # as Kueue admits it
    assert (task.ends(), task.xcom(), starting("> ", task.log())) == ("success", 7, ["> admitted"])


def test_compat_only_submits_unless_told_to_wait(stage):
    task = stage.airflow.trigger("compat_detached", namespace=stage.ns.name, script="sleep 600")
    assert task.ends() == "success"
    assert stage.ns.get("Job", task.xcom("job_name"))


def test_a_job_feels_native_in_its_levels_labels_rendered_manifest_and_exception(stage):
    lines = ["ERROR: one", "[warn] two", "Errors: three", "debug four"]
    task = stage.airflow.trigger(
        "native", namespace=stage.ns.name, script=f"printf '%s\\n' {shlex.join(lines)}; sleep 1; exit 7"
    )
    assert task.ends() == "failed"
    assert [task.levels()[line] for line in lines] == ["error", "warning", "info", "info"]
    labels = {"dag_id": "native", "task_id": "task", "run_id": task.run_id, "try_number": "1", "app": "etl"}
    for each in (*stage.ns.list("Job"), *stage.ns.pods()):
        assert each["metadata"]["labels"].items() >= labels.items()
    rendered = task.details()["rendered_fields"]["job"]
    assert ("exit 7" in rendered, "password: ***" in rendered, "hunter22" in rendered) == (True, True, False)
    task.shows("the callback got 7, failed, container main of")


def test_several_jobs_are_followed_while_deferred_and_a_retry_runs_only_the_one_that_failed(stage):
    scripts = {"one": "echo $A; echo 1 >/dev/termination-log", "two": f"{GATE}; echo '> two'; [ -e /tmp/ok ]"}
    jobs = [
        stage.ns.manifest(f"trap 'sleep 1' EXIT; {script}", name=name, container=FROM_SETTINGS)
        for name, script in scripts.items()
    ]
    settings = config_map(annotations={"jobtrail/lifetime": "run"}, A="> one")
    settings["metadata"]["namespace"] = stage.ns.name
    task = stage.airflow.trigger("deferred_retrying", job=yaml.safe_dump_all([settings, *jobs]))
    task.reaches("deferred")
    task.shows("[one] > one")
    (done,) = starting("one-", [pod["metadata"]["name"] for pod in stage.ns.pods()])
    stage.release(failing := stage.pod(other_than=(done,)))

    task.reaches("deferred", attempt=2)
    stage.ns.touch(stage.pod(other_than=(done, failing)), "/tmp/ok", "/tmp/go")
    assert task.ends(attempt=2) == "success"
    assert sorted(starting("[", task.log(attempt=2))) == ["[one] > one", "[two] > two"]
    assert task.xcom() == {"one": 1, "two": None}
    assert task.xcom("outcome")["workloads"][0]["attempts"][0]["pod"] == done
    stage.keeps_for_a_day("Complete", "Complete")


def test_an_image_a_cron_job_and_a_selector_need_no_manifest(stage):
    stage.ns.create(cron_job(stage.ns, "echo '> nightly'; sleep 1"))
    waiting = stage.airflow.trigger("without_a_manifest", namespace=stage.ns.name)
    image, cron = (waiting.sibling(name) for name in ("image", "cron"))
    for task in (image, cron, waiting):
        task.reaches("success")
    assert (starting("> ", image.log()), starting("> ", cron.log())) == ([f"> {image.run_id}"], ["> nightly"])
    assert mentions(waiting.log(), "Z > nightly")
    assert image.xcom("job_name").startswith("image-")


def test_a_deferred_job_is_healed_in_the_triggerer_within_one_try(stage):
    job = hungry(40)
    task = stage.run("healing", f"{GATE}; {job['script']}", container=job["container"])
    task.reaches("deferred")
    stage.release(first := stage.pod())
    second = stage.pod(other_than=(first,))
    task.shows("healing job/work")
    assert task.state == "deferred"
    stage.release(second)
    task.reaches("success")
    assert (starting("> ", task.log()), task.details()["try_number"]) == (["> 32", "> 64"], 1)
    assert [heal["kind"] for heal in task.xcom("outcome")["heals"]] == ["memory"]
    assert task.xcom("job_name") == task.xcom("outcome")["name"] != "work"
    stage.keeps_for_a_day("Failed", "Complete")


def test_a_task_that_is_stopped_after_a_heal_stops_the_successor(stage):
    task = stage.run("healing", GATE)
    task.shows(" started on ")
    stage.ns.evict(first := stage.pod())
    stage.pod(other_than=(first,))
    task.mark("failed")
    until(lambda: sum(job["status"].get("failed", 0) for job in stage.ns.list("Job")) == 2, what="it to stop")
    until(lambda: all(pod["status"]["phase"] != "Running" for pod in stage.ns.pods()), what="its pod to end")
    assert [job["spec"]["ttlSecondsAfterFinished"] for job in stage.ns.list("Job")] == [86400] * 2


@pytest.mark.parametrize("dag_id", ["compat_healing_job", "compat_healing_pod"])
def test_the_drop_in_operators_heal_and_return_the_successors_xcom(stage, dag_id):
    script = f'{GATE}; echo "> done"; echo 7 >/airflow/xcom/return.json; sleep 1'
    task = run_compat(stage, dag_id, script)
    task.shows(" started on ")
    stage.ns.evict(first := stage.pod())
    task.shows("it runs again, unchanged")
    until(lambda: sum(" started on " in line for line in task.log()) == 2, PATIENCE, "the successor")
    stage.release(second := stage.pod(other_than=(first,)))
    task.reaches("success")
    assert (task.xcom(), task.details()["try_number"]) == (7, 1)
    if dag_id == "compat_healing_pod":
        assert task.xcom("pod_name") == second
    else:
        assert second.startswith(f"{task.xcom('job_name')}-")
        assert not first.startswith(f"{task.xcom('job_name')}-")
    until(lambda: not stage.ns.pods(), what="`on_finish_action` to delete the pods")


def test_a_retry_behind_a_success_runs_nothing_and_returns_the_first_result(stage):
    task = stage.run("failing_afterwards", "echo $HOSTNAME >/dev/termination-log")
    assert task.ends(attempt=2) == "success"
    assert mentions(task.log(), "the first try fails")
    assert [pod["metadata"]["name"] for pod in stage.ns.pods()] == [task.xcom()]


def test_compats_retry_behind_a_success_returns_the_first_result_although_its_pod_is_deleted(stage):
    script = """echo "> $HOSTNAME"; echo '"'$HOSTNAME'"' >/airflow/xcom/return.json; sleep 1"""
    task = run_compat(stage, "compat_failing_afterwards", script)
    assert task.ends(attempt=2) == "success"
    assert starting("> ", task.log()) == [f"> {task.xcom()}"]
    assert (len(stage.ns.list("Job")), stage.ns.pods()) == (1, [])


@pytest.mark.parametrize(
    ("dag_id", "write", "state"),
    [
        ("deferred_retrying", "printf '%05000d' 7", "failed"),
        ("blocking_retrying", """echo '{"loss": NaN}'""", "failed"),
        ("not_pushing", "printf '%05000d' 7", "success"),
    ],
    ids=["too long", "not JSON", "not wanted"],
)
def test_a_result_that_cannot_be_given_whole_fails_a_task_that_pushes_it_for_good(
    stage, dag_id, write, state
):
    task = stage.run(dag_id, f"{write} >/dev/termination-log")
    assert (task.ends(), task.details()["try_number"]) == (state, 1)
    errors = starting("PermanentJobError: job/work succeeded, but its result cannot be pushed", task.log())
    assert len(errors) == (state == "failed")


def test_a_result_that_cannot_be_given_whole_and_that_only_the_trigger_saw_fails_the_task(stage):
    stage.ns.job(f"{GATE}; echo '[NaN]'; sleep 1", spec={"ttlSecondsAfterFinished": 0})
    task = stage.airflow.trigger("waiting", namespace=stage.ns.name)
    task.reaches("deferred")
    task.shows("started on")
    stage.release()
    assert task.ends() == "failed"
    (error,) = starting("PermanentJobError: job/work succeeded, but", task.log())
    assert "NaN" in error


@pytest.mark.parametrize(("dag_id", "key"), [("links_run", "job_name"), ("links_pod", "pod_name")])
def test_links_are_buttons_while_the_task_runs_and_get_the_jobs_end(stage, dag_id, key):
    task = stage.airflow.trigger(dag_id, namespace=stage.ns.name, script=GATE)
    task.shows(" started on ")
    logs = f"https://logs.example/{stage.ns.name}/{task.xcom(key)}?task=task"
    assert (task.links()["Logs"], task.links()["Graphs"].endswith("000&to=now")) == (logs, True)
    assert f"jobtrail: Logs: {logs}" in task.log()

    released = time.time()
    stage.release()
    assert task.ends() == "success"
    start, end = (int(each) / 1000 for each in re.findall(r"\d+", task.links()["Graphs"]))
    assert (task.links()["Logs"], start <= released <= end <= time.time() + 1) == (logs, True)


def test_a_link_that_is_no_url_is_refused_before_anything_runs(stage):
    task = stage.airflow.trigger("links_wrong", namespace=stage.ns.name, script="true")
    assert (task.ends(), stage.ns.list("Job")) == ("failed", [])
    assert "AirflowFailException: links: 'Logs' must begin with https:// or http://" in task.log()


def test_a_deferred_spark_task_ends_as_its_application_does_after_a_rerun(stage):
    drivers = (f"echo '> first'; {GATE}; exit 1", "echo '> second'")
    task, operator = spark.run_spark(stage, "spark_deferred", "rerun", *drivers)
    (name,) = spark.applications(stage)
    task.reaches("deferred")  # with no driver yet
    operator.through('"state":"RUNNING"')
    task.shows("> first")
    stage.release()
    operator.to_the_end()
    assert (task.ends(), spark.printed(task)) == ("success", ["> first", "> second"])
    assert (task.xcom("pod_name"), task.xcom("application_name")) == (f"{name}-driver", name)
    spark.leaves_nothing(stage)


def test_a_spark_task_that_is_retried_before_there_is_a_driver_starts_no_twin(stage):
    task, operator = spark.run_spark(stage, "spark_retrying", "driver-fails", "echo '> only'; exit 1")
    (name,) = spark.applications(stage)
    signal_worker(stage, task, signal.SIGKILL)
    task.shows(f"sparkapplication/{name}", attempt=2)
    assert spark.applications(stage) == [name]
    operator.to_the_end()
    assert (task.ends(attempt=2), spark.printed(task, 2)) == ("failed", ["> only"])
    spark.leaves_nothing(stage)
