import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobtrail_rundeck.identity import KEPT_FOR, claim_identity
from tests.unit.rundeck.forms import form


@pytest.fixture
def claim(tmp_path):
    def claim(execution, initial=0, context=None, manifest="kind: Job", **fields):
        given = {"job.execid": execution, "job.retryInitialExecId": initial, "plugin.vardir": tmp_path}
        return claim_identity(form(given | (context or {}), manifest=manifest, **fields)).run_id

    return claim


def test_every_retry_has_the_initial_executions_id(claim):
    assert claim(7) == claim(9, initial=7) == claim(12, initial=7)


def test_a_step_that_names_its_server_has_the_id_that_the_first_release_gave_it(tmp_path):
    """tests/release has the other fields, and cannot have this one: its server has no fixed address."""
    place = {"job.serverUrl": "https://rundeck.example/", "job.project": "etl", "job.id": "7d1c2f0e-nightly"}
    context = place | {"node.name": "runner-1", "job.executionUuid": "c0ffee-45551"}
    cluster = {"namespace": "etl", "config_file": "etl.conf", "context": "prod", "url": "https://k8s.example"}
    step = form(
        context | {"job.execid": 41, "plugin.vardir": tmp_path}, manifest_file="jobs/nightly.yaml", **cluster
    )
    assert claim_identity(step).run_id == "rundeck-41-685a306d5ec9460c9805-1"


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


def test_a_step_is_the_same_in_a_new_execution_but_its_options_are_told_apart(tmp_path):
    def identity(execution, **context):
        given = {"job.execid": execution, "plugin.vardir": tmp_path} | context
        return claim_identity(form(given, manifest=f"name: db-{execution}"))

    first, like = (
        identity(7, **{"option.day": 1}),
        identity(8, **{"option.day": 1, "option.adopt": True, "option.pw": 2, "secureOption.pw": 2}),
    )
    other, second_in_its_job = identity(9, **{"option.day": 2}), identity(9)
    assert first.step.digest == like.step.digest == other.step.digest != second_in_its_job.step.digest
    assert first.options == like.options != other.options


@pytest.mark.parametrize(("earlier", "later"), [(511, 512), (512, 513), (1, 512), (7, 8)])
def test_a_number_that_happens_to_be_an_executions_does_not_hide_an_earlier_step(tmp_path, earlier, later):
    def identity(execution, memory="512Mi"):
        given = {"job.execid": execution, "plugin.vardir": tmp_path}
        return claim_identity(form(given, manifest=f"batch/v1 db-{execution} {memory}"))

    left, same, other = identity(earlier), identity(later), identity(later, "600Mi")
    assert same.step.matches(left.step.digest, left.execution)
    assert same.work.matches(left.work.digest, left.execution)
    assert not other.work.matches(left.work.digest, left.execution)


def test_the_work_changes_with_a_field_or_a_file_even_under_a_step_id(tmp_path):
    def work(number, **fields):
        execution = 9_000_000 + number  # a small one may stand in the script's path, as in /tmp/pytest-7/
        given = {"job.execid": execution, "plugin.vardir": tmp_path}
        fields |= {"step_id": "load", "script": script, "command": f"run-{execution}"}
        return claim_identity(form(given, **fields)).work.digest

    (script := tmp_path / "load.sh").write_text("echo one")
    assert work(7) == work(8) != work(9, memory="1Gi")
    first = work(10)
    script.write_text("echo two")
    assert work(11) != first
