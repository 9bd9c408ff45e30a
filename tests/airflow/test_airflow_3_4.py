"""What is new in Airflow 3.4. test_versions.py and test_zip.py run on it too."""

import pytest

from tests.airflow.api import ENDED, PATIENCE
from tests.airflow.environments import NEWEST_CORE, on
from tests.airflow.stage import GATE
from tests.support import until

pytestmark = [pytest.mark.side_by_side, on(long=[NEWEST_CORE])]


def test_clearing_a_deferred_task_stops_its_job_although_its_xcoms_are_out_of_reach(stage):
    task = stage.run("paused", "while true; do echo '> busy'; sleep 1; done")
    task.reaches("deferred")
    task.shows("> busy")
    stage.airflow.request("PATCH", "dags/paused", {"is_paused": True})  # or the next try would stop it
    task.clear()
    # It is kept if it has printed a line since the trigger's last, and is otherwise deleted.
    until(
        lambda: all("activeDeadlineSeconds" in job["spec"] for job in stage.ns.list("Job")), what="its stop"
    )


def test_each_pass_of_a_loop_runs_a_job_of_its_own(stage):
    run = stage.run("looping", GATE)
    pods = ()
    for _ in range(2):
        pods += (stage.pod(other_than=pods),)
        until(lambda: "deferred" in str(stage.airflow.stored_states(run.run_id)), PATIENCE, "a deferral")
        stage.release(pods[-1])
    path = f"dags/looping/dagRuns/{run.run_id}"
    until(lambda: stage.airflow.request("GET", path)["state"] in ENDED, PATIENCE, "the run to end")
    assert stage.airflow.request("GET", path)["state"] == "success"
