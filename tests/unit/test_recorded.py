"""What the decisions make of every recording of a real controller, with the default graces."""

import pytest

from tests.controllers.recording import FOLDER
from tests.unit.recorded import RecordedWait

WAITS = None
ENDINGS = {
    "kueue/behind-the-head": WAITS,
    "kueue/deactivated": "queue-deactivated",
    "kueue/full": WAITS,
    "kueue/missing-priority-class": "queue-not-joined",
    "kueue/missing-queue": "queue-missing",
    "kueue/preempted-job": WAITS,
    "kueue/preempted-pod": "failed",
    "kueue/skipped": WAITS,  # until it is looked up, which is no decision
    "kueue/too-large": "queue-too-small",
    "mpi/full-quota": "no-node-fits",  # the worker that the quota let in asks for a GPU
    "mpi/invalid-launcher-job": "spec-invalid",
    "mpi/invalid-launcher-pod": "spec-invalid",
    "mpi/invalid-spec": "spec-invalid",
    "mpi/invalid-worker": "spec-invalid",
    "mpi/success": "succeeded",
    "mpi/workers-cannot-pull": "failed",
    "mpi/workers-die": "pods-never-replaced",
    "mpi/workers-removed": "succeeded",
    "ray/invalid": "failed",
    "ray/job-fails": "failed",
    "ray/no-cluster": "ray-cluster-missing",
    "ray/retried": "succeeded",
    "ray/stopped": "failed",
    "ray/success": "succeeded",
    "ray/suspended": WAITS,
    "ray/workers-no-node": "no-node-fits",
    "spark/driver-fails": "failed",
    "spark/out-of-memory": "succeeded",
    "spark/rerun": "succeeded",
    "spark/some-no-node": "succeeded",
    "spark/submission-fails": "failed",
    "spark/submission-retried": "failed",
    "spark/success": "succeeded",
}


@pytest.mark.parametrize("name", sorted(f"{each.parent.name}/{each.stem}" for each in FOLDER.glob("*/*")))
def test_a_recording_ends_with_its_verdict_or_its_rule(name):
    ending = RecordedWait(name).ending
    assert (ending and (ending.rule or ending.status)) == ENDINGS[name]


@pytest.mark.parametrize(
    "name", ["mpi/success", "ray/success", "ray/retried", "spark/success", "spark/rerun"]
)
def test_work_that_goes_well_raises_no_false_alarm(name):
    assert RecordedWait(name).said == []


def test_executors_that_have_no_node_are_counted_and_never_given_up_on():
    said = [notice.text for notice in RecordedWait("spark/some-no-node").notices]
    assert any(text.startswith("2 of 3 executors have no node") for text in said), said
    assert not any("giving up" in text or text.count("no node") > 1 for text in said)
