"""A deferred task on the tests' Airflow 2, whose XCom backend is site/file_xcom.py."""

import pytest

from tests.airflow.environments import BARE_2, on
from tests.airflow.stage import GATE, mentions


@pytest.mark.side_by_side
@on(BARE_2)
def test_progress_goes_past_the_configured_xcom_backend(stage):
    task = stage.live(GATE)
    assert {"jobtrail_lease_1", "jobtrail_progress_1"} <= task.xcom_keys()
    stage.release()

    assert task.ends() == "success"
    assert not mentions(task.log(), "a worker")
    in_bucket = {path.name for path in (stage.airflow.deployment.home / "bucket" / task.run_id).iterdir()}
    assert in_bucket == task.xcom_keys() == {"job_name", "job_namespace", "outcome"}
