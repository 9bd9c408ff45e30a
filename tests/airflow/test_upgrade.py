"""What the first release stored or made public still holds, judged by what that release really does."""

import json
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from tests.airflow import release
from tests.airflow.api import PATIENCE
from tests.airflow.environments import BARE_2, BARE_3, WITH_CNCF, on
from tests.airflow.stage import GATE, Stage, mentions, starting
from tests.support import until

FORMAT_1 = Path(__file__).with_name("deferral_format_1.json")


@pytest.fixture(scope="session")
def released_zip(tmp_path_factory):
    return release.build_zip(tmp_path_factory.mktemp("release"))


@pytest.fixture
def on_the_release(airflow, released_zip, airflow_zip):
    airflow.deployment.change_zip(released_zip)
    yield
    if airflow.deployment.zip != airflow_zip:
        airflow.deployment.change_zip(airflow_zip)


def stored(stage, task):
    """The names under which Airflow's database holds a deferral."""
    columns = "next_method, classpath FROM task_instance JOIN trigger ON trigger.id = trigger_id"
    row = stage.airflow.deployment.database.query(f"SELECT {columns} WHERE run_id = '{task.run_id}'")
    return {*row.strip().split("|"), *task.xcom_keys()}


def has_saved_the_last_line(stage, task):
    """Until then, the next triggerer would repeat lines, as it is allowed to."""
    kubectl = [stage.cluster.tool("kubectl"), f"--kubeconfig={stage.ns.kubeconfig}"]
    last = subprocess.check_output([*kubectl, "logs", "job/work", "--timestamps", "--tail=1"], text=True)
    nanoseconds = re.search(r"\.(\d{9})", last)[1]
    progress = task.xcom("jobtrail_progress_1")
    progress = json.loads(progress) if isinstance(progress, str) else progress
    return progress and not progress["unshown"] and f"{nanoseconds}," in progress["checkpoint"]


@pytest.mark.timeout(600)
@on(BARE_3, long=[BARE_2])
@pytest.mark.usefixtures("on_the_release")
def test_tasks_that_the_release_deferred_go_on_after_an_upgrade(stage, airflow_zip):
    """One test, since its three tasks share two restarts of Airflow."""
    airflow, deployment = stage.airflow, stage.airflow.deployment
    with stage.cluster.namespace() as second, stage.cluster.namespace() as third:
        ending, retrying = (Stage(airflow, stage.cluster, ns) for ns in (second, third))
        thirds = (f"{GATE}; printf '> %d\\n' $(seq {first} {first + 19})" for first in (1, 21, 41))
        printer = stage.run("deferred", "; ".join(thirds))
        ending.ns.job(f"{GATE}; echo '[1, 2]'; sleep 1", spec={"ttlSecondsAfterFinished": 0})
        ender = airflow.trigger("waiting", namespace=ending.ns.name)
        generated = retrying.ns.manifest("sleep 600")
        generated["metadata"] = {"generateName": "work-", "namespace": retrying.ns.name}
        retrier = airflow.trigger("deferred_retrying", job=json.dumps(generated))
        for task in (printer, ender, retrier):
            task.reaches("deferred")
            task.shows("started on")
        released_names, (released_job,) = stored(retrying, retrier), retrying.ns.list("Job")

        # The release's trigger shows some lines of one Job, and sees another end, with no worker to follow.
        stage.release()
        printer.shows("> 20")
        deployment.components["scheduler"].kill()
        ending.release()
        ender.reaches("scheduled")
        ending.becomes_empty()
        until(lambda: has_saved_the_last_line(stage, printer), PATIENCE, "the progress to be saved")
        deployment.triggerer.kill()
        stage.release()
        # Without its stored progress the task fails as it resumes, and leaves its Job to the retry.
        deployment.database.query(f"DELETE FROM xcom WHERE run_id = '{retrier.run_id}'")
        deployment.change_zip(airflow_zip)

        printer.shows("> 40")
        assert printer.state == "deferred"
        stage.release()
        assert printer.ends() == "success"
        assert starting("> ", printer.log()) == [f"> {number}" for number in range(1, 61)]
        assert not mentions(printer.log(), "a worker")
        assert not starting("jobtrail_", list(printer.xcom_keys()))
        stage.keeps_for_a_day("Complete")

        assert ender.ends() == "success"
        assert ender.xcom() == [1, 2], "its pod is gone, so the result can come only from `last_words`"

        retrier.reaches("deferred", attempt=2)
        assert [job["metadata"]["uid"] for job in retrying.ns.list("Job")] == [
            released_job["metadata"]["uid"]
        ]
        assert {"resume_following", "jobtrail_lease_1", "jobtrail_progress_1"} < released_names
        assert stored(retrying, retrier) == {name.replace("_1", "_2") for name in released_names}
        retrier.shows("started on", attempt=2)  # a task that is stopped before its trigger runs keeps its Job
        retrier.mark("failed")
        retrying.becomes_empty()


@on(BARE_3)
def test_the_releases_modules_and_argument_names_remain(stage, released_zip, tmp_path):
    with zipfile.ZipFile(released_zip) as archive:
        archive.extractall(tmp_path)
    # `compat` needs the Kubernetes provider, so this borrows the Python that has it.
    program = """
import inspect, json, sys
from pkgutil import resolve_name
sys.path.insert(0, sys.argv[1])
found = [
    f"{path}({argument})"
    for path in (
        "jobtrail_airflow:RunJobOperator",
        "jobtrail_airflow:WaitJobOperator",
        "jobtrail_airflow.operators:RunJobOperator",
        "jobtrail_airflow.operators:WaitJobOperator",
        "jobtrail_airflow.compat:KubernetesJobOperator",
        "jobtrail_airflow.trigger:JobTrigger",
    )
    for owner in resolve_name(path).__mro__
    if owner.__module__.startswith("jobtrail_airflow") and "__init__" in vars(owner)
    for argument in inspect.signature(owner.__init__).parameters
]
found.append(resolve_name("jobtrail_airflow.provider:get_provider_info")()["package-name"])
assert sys.modules["jobtrail_airflow"].__file__.startswith(sys.argv[1])
print(json.dumps(found))
"""
    deployment = stage.airflow.deployment
    released, todays = (
        set(json.loads(deployment.run("-c", program, str(path), python=WITH_CNCF.python()).splitlines()[-1]))
        for path in (tmp_path, deployment.home / "plugins")
    )
    assert "jobtrail_airflow.trigger:JobTrigger(options)" in released
    assert "jobtrail_airflow.operators:RunJobOperator(on_give_up)" in released
    assert released - todays == set()


@pytest.mark.side_by_side
@on(BARE_2)  # where any process can reach XComs
def test_a_deferral_of_format_1_is_still_read(stage):
    """Tasks stay deferred through an upgrade. Never edit the sample: add one for the next format."""
    program = f"""
import json, os, pathlib
sample = json.loads(pathlib.Path({str(FORMAT_1)!r}).read_text())
os.environ["AIRFLOW__CORE__FERNET_KEY"] = sample["fernet_key"]
from pkgutil import resolve_name
from airflow.models.dagrun import DagRun
from airflow.models.xcom import BaseXCom
from airflow.utils.session import create_session
from jobtrail_airflow.deferral import secrets, state
from jobtrail_airflow.deferral.xcom_store import XComStore
from jobtrail_airflow.task_try import TaskTry
where = dict(dag_id="etl", run_id="manual__1", task_id="load", map_index=-1)
with create_session() as session:
    session.add(DagRun(dag_id="etl", run_id="manual__1", run_type="manual", state="failed"))
    session.flush()
    row = "(dag_id, run_id, task_id, pool, pool_slots) VALUES (:dag_id, :run_id, :task_id, '', 1)"
    session.execute("INSERT INTO task_instance " + row, where)
BaseXCom.set("jobtrail_progress_1", sample["notes"]["progress"], **where)
BaseXCom.set("jobtrail_lease_1", sample["notes"]["lease"], **where)

state.check_version(sample["kwargs"]["version"])
trigger = resolve_name(sample["classpath"])(**sample["kwargs"])
store = XComStore(TaskTry(**sample["kwargs"]["task"]))
progress, lease = state.Progress.read(store), state.Lease.read(store)
found = [
    trigger.serialize() == (sample["classpath"], sample["kwargs"]),
    progress.checkpoint.name,
    [entry.text for entry in progress.unshown],
    secrets.masker(lease.encrypted_secrets)("it is hunter2."),
]
"""
    assert stage.evaluate(program) == [True, "work", ["loaded 10000 rows"], "it is ***."]
