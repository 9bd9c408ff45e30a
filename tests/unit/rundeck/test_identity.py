import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobtrail_rundeck.identity import KEPT_FOR, claim_run_id
from jobtrail_rundeck.submission import read_submission
from tests.unit.rundeck.forms import form


@pytest.fixture
def claim(tmp_path):
    def claim(execution, initial=0, context=None, manifest="kind: Job", **fields):
        given = {"job.execid": execution, "job.retryInitialExecId": initial, "plugin.vardir": tmp_path}
        return claim_run_id(form(given | (context or {}), manifest=manifest, **fields))

    return claim


def test_every_retry_has_the_initial_executions_id(claim):
    assert claim(7) == claim(9, initial=7) == claim(12, initial=7)


def test_a_new_execution_has_a_new_id(claim):
    assert claim(7) != claim(8)


def test_identical_steps_differ_and_each_finds_itself_in_a_retry(claim):
    first, second = claim(7), claim(7)
    assert first != second
    assert [claim(8, initial=7), claim(8, initial=7)] == [first, second]


def test_identical_steps_in_parallel_all_differ(claim):
    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(claim, [7] * 64))) == 64


@pytest.mark.parametrize(
    "other",
    [
        {"manifest": "kind: Pod"},
        {"namespace": "other"},
        {"config_file": "/other"},
        {"step_id": "other"},
        {"context": {"node.name": "other"}},
        {"context": {"job.id": "referenced"}},
        {"context": {"job.serverUrl": "other"}},
    ],
    ids=str,
)
def test_different_steps_find_themselves_in_any_order(claim, other):
    first, second = claim(7), claim(7, **other)
    assert [claim(8, initial=7, **other), claim(8, initial=7)] == [second, first]


@pytest.mark.parametrize(
    "manifest",
    ["name: db-{id}", "name: db-{uuid}", "sleep 7; sleep 8; sleep 78", "{id}: sleep 8, {id}, sleep 7"],
)
def test_the_executions_id_in_a_manifest_does_not_hide_the_step(claim, manifest):
    def attempt(execution, initial):
        uuid = f"c0ffee-{execution * 1111}"
        text = manifest.format(id=execution, uuid=uuid)
        return claim(execution, initial, {"job.executionUuid": uuid}, text)

    assert attempt(7, 0) == attempt(8, 7) == attempt(9, 7)


def test_a_retry_on_another_server_needs_no_record(claim, tmp_path):
    elsewhere = {"plugin.vardir": tmp_path / "elsewhere"}
    assert claim(7, manifest="db-7") == claim(8, 7, elsewhere, manifest="db-8")


def test_step_id_finds_a_step_whose_manifest_changed(claim):
    assert claim(7, manifest="at: noon", step_id="load") == claim(8, 7, manifest="at: one", step_id="load")


def test_a_job_that_is_referenced_twice_runs_twice_despite_its_step_id(claim):
    assert claim(7, step_id="load") != claim(7, step_id="load")


def test_old_records_are_removed(claim, tmp_path):
    claim(7)
    [old] = (tmp_path / "jobtrail").iterdir()
    claim(8)
    assert old.exists()
    os.utime(old, (0, time.time() - KEPT_FOR - 1))
    claim(9)
    assert not old.exists()
    assert len(list((tmp_path / "jobtrail").iterdir())) == 2


def test_without_a_place_for_records_steps_share_nothing_and_say_so(tmp_path):
    (tmp_path / "jobtrail").touch()
    step, warnings = form({"job.execid": 7, "plugin.vardir": tmp_path}, manifest="kind: Job"), []
    assert read_submission(step, warnings.append).run_id != read_submission(step, warnings.append).run_id
    assert warnings[0].startswith("a retry will not find this step's Job")
