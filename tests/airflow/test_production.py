"""A deferred task under Celery, with two triggerers, remote logs and an XCom backend."""

from collections.abc import Iterator

import pytest

from tests.airflow.api import PATIENCE, Airflow
from tests.airflow.production import Production
from tests.airflow.stage import COUNT, DAGS, GATE, mentions, repeats_in_count, starting
from tests.support import until

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]
RESULT = """echo '{"rows": 3}' > /dev/termination-log"""


@pytest.fixture(scope="module")
def airflow(cluster, wheel, tmp_path_factory) -> Iterator[Airflow]:
    with Production(
        tmp_path_factory.mktemp("airflow"), [DAGS / "cases.py", *DAGS.glob("*.yaml")]
    ) as deployment:
        deployment.install_wheel(wheel)
        deployment.start()
        yield Airflow(deployment, cluster.kubeconfig)


def counting(stage):
    """A deferred task that is printing, and the triggerer that has it."""
    task = stage.run("deferred", f"{COUNT}; {RESULT}")
    task.reaches("deferred")
    stage.release()
    deployment = stage.airflow.deployment
    return task, until(lambda: deployment.triggerer_that_logged(task.run_id, "> 30"), PATIENCE, "30 lines")


def finish(stage, task):
    """Returns its log, which by then is in S3 alone."""
    deployment = stage.airflow.deployment
    stage.release()
    assert task.ends() == "success"
    stage.keeps_for_a_day("Complete")
    task.shows("job/work succeeded")  # the worker uploads its part after it has set the state
    deployment.wipe_disks(f"*/*/run_id={task.run_id}")
    assert task.xcom_keys() == {"job_name", "job_namespace", "outcome", "return_value"}
    assert len(deployment.stored(f"xcom/deferred/{task.run_id}/")) == 4
    log = task.log()
    assert not mentions(log, "a worker")
    return log


def test_each_line_is_in_the_remote_log_once_and_only_results_are_in_the_bucket(stage):
    task, _ = counting(stage)
    assert repeats_in_count(finish(stage, task)) == 0


@pytest.mark.parametrize("how", ["killed", "stopped"])
def test_no_line_is_lost_with_a_triggerer_and_its_disk(stage, how):
    deployment = stage.airflow.deployment
    task, name = counting(stage)
    triggerer = deployment.components[name]
    triggerer.kill() if how == "killed" else triggerer.stop(promptly=30)
    deployment.wipe_disks(name)
    until(lambda: deployment.triggerer_that_logged(task.run_id, "> "), PATIENCE, "the other triggerer")
    deployment.start_triggerer()
    log = finish(stage, task)
    assert repeats_in_count(log) == 0
    assert mentions(log, "shown again from their start")


def test_a_task_that_is_marked_failed_loses_its_job_and_keeps_its_log(stage):
    task = stage.run("deferred", f"{GATE}; echo '> working'; sleep 600")
    task.reaches("deferred")
    stage.release()
    deployment = stage.airflow.deployment
    until(lambda: deployment.triggerer_that_logged(task.run_id, "> working"), PATIENCE, "its line")
    task.mark("failed")
    stage.becomes_empty()
    task.shows("The Job was deleted")
    deployment.wipe_disks(f"*/*/run_id={task.run_id}")
    assert starting("> ", task.log()) == ["> working"]
    until(lambda: not starting("jobtrail_", list(task.xcom_keys())), what="its progress to be erased")
