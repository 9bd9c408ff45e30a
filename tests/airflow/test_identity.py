"""Which of the work in a namespace a task takes for its own."""

import re

import pytest

from tests.airflow.pods import signal_worker
from tests.airflow.stage import mentions

pytestmark = pytest.mark.side_by_side

WORK = "trap exit TERM; echo '> up'; while [ ! -e /tmp/go ]; do sleep 0.3; done"


def abandoned(stage, dag_id, **conf):
    """A task whose DAG run has failed, and the pod that it has left running."""
    task = stage.airflow.trigger(dag_id, namespace=stage.ns.name, script=WORK, **conf)
    task.shows("> up")
    signal_worker(stage, task)
    assert task.ends() == "failed"
    return task, stage.pod()


@pytest.mark.parametrize("dag_id", ["shared_run", "shared_job", "shared_pod"])
def test_a_task_leaves_the_same_task_of_another_airflow_alone(stage, dag_id):
    theirs, their_pod = abandoned(stage, dag_id, is_another=True)
    theirs.delete_run()
    script = "echo '> ours'; sleep 1"
    ours = stage.airflow.trigger(dag_id, run_id=theirs.run_id, namespace=stage.ns.name, script=script)
    assert (ours.ends(), mentions(ours.log(), "> ours")) == ("success", True)
    pod = stage.ns.get("Pod", their_pod)
    assert (pod["status"]["phase"], pod["metadata"].get("deletionTimestamp")) == ("Running", None)


def test_a_task_that_is_cleared_after_its_dag_run_has_ended_calls_off_its_earlier_round(stage):
    task, first = abandoned(stage, "shared_run")
    task.clear()
    second = stage.pod(other_than=(first,))
    earlier = stage.ns.get("Pod", first)  # it is kept for its lines, unless its Job has had to make way
    assert not earlier or earlier["status"]["phase"] != "Running"
    stage.release(second)
    assert task.ends(attempt=2) == "success"
    assert re.fullmatch(
        "[0-9a-f]{32}", stage.airflow.request("GET", "variables/jobtrail_airflow_id")["value"]
    )


def test_a_pod_with_the_tasks_labels_is_its_own_only_if_this_airflow_can_have_made_it(stage):
    program = """
from types import SimpleNamespace as Stub
from jobtrail_airflow.identity import AIRFLOW_LABEL, is_own_pod
context = dict(ti=Stub(try_number=2), dag_run=Stub(start_date="noon"))
ours = Stub(labels={AIRFLOW_LABEL: "ours"})
pods = {
    "ours": ({AIRFLOW_LABEL: "ours"}, "0/dawn/1"),
    "theirs": ({AIRFLOW_LABEL: "theirs"}, "0/dawn/1"),
    "ours, of an earlier release": ({}, "0/noon/1"),
    "theirs, of an earlier release": ({}, "0/dawn/1"),
    "official, of an earlier try": ({"try_number": "1"}, None),
    "official, of this try": ({"try_number": "2"}, None),
}
found = [
    name
    for name, (labels, round_) in pods.items()
    if is_own_pod(labels, {"jobtrail/round": round_} if round_ else {}, ours, context)
]
"""
    assert stage.evaluate(program) == ["ours", "ours, of an earlier release", "official, of an earlier try"]
