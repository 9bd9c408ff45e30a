"""The kinds that docs/describing-kinds.md describes, with the test in their operators' place."""

import pytest

from tests.e2e.operators import custom
from tests.support import until
from tests.unit.builders import documented_kinds

FIRST_STEP, *_, WORKFLOW, OTHERS = documented_kinds()


def test_a_workflow_runs_once_under_its_id_and_shows_only_its_steps(ns, operator, run):
    def start():
        return run([custom("Workflow", {})], "--kinds", WORKFLOW, "--run-id", "monday")

    command, workflow = start(), until(lambda: ns.get("Workflow", "train"))
    operator.argo_step(workflow, "extract", "echo 200 rows; sleep 1; exit 1")
    command.shows("exited with code 1")
    operator.argo_step(workflow, "load", "echo loaded; sleep 1")
    command.shows("loaded")
    operator.set_status(workflow, phase="Succeeded")

    assert command.exits(0).lines == ["[train.extract] 200 rows", "[train.load] loaded"]
    assert ns.get("Workflow", "train")["spec"] == {"ttlStrategy": {"secondsAfterCompletion": 86400}}
    assert "had already succeeded" in start().exits(0).stderr


def test_a_workflow_with_a_stuck_step_is_stopped_and_kept(ns, operator, jobtrail):
    workflow = ns.create(custom("Workflow", {}))
    operator.argo_step(workflow, "load", "true", container={"image": "No Good"})
    command = jobtrail("wait", "wf/train", "--kinds", WORKFLOW, "--on-give-up", "stop")
    assert "The Workflow was stopped" in command.exits(3).stderr
    assert ns.get("Workflow", "train")["spec"] == {"shutdown": "Terminate"}


def test_explain_finds_a_failed_workflow_and_quotes_it(ns, operator, jobtrail):
    operator.set_status(ns.create(custom("Workflow", {})), phase="Error", message="no template load")
    command = jobtrail("explain", "--kinds", FIRST_STEP).exits(0)
    assert "workflow/train failed" in str(command)
    assert "no template load" in str(command)


@pytest.mark.parametrize("code", [0, 99])
def test_a_test_run_that_has_finished_ends_as_its_runners_did(ns, operator, jobtrail, code):
    test, labels = ns.create(custom("TestRun", {})), {"k6_cr": "train", "runner": "true"}
    operator.set_status(test, stage="finished")
    operator.child_job(test, "train-1", labels, labels, script=f"exit {code}")
    jobtrail("wait", "testrun/train", "--kinds", OTHERS).exits(min(code, 1))
