"""An object of a described kind, from its JSON to its verdict."""

import pytest

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.inputs.known_kinds import KnownKinds
from jobtrail.kube.parsing import parse_workload
from jobtrail.pods.verdict import by_conditions
from tests.unit.builders import exited, pod, snapshot

KINDS = KnownKinds(
    """
- kind: TaskRun
  group: tekton.dev
  ended: {status.completionTime: "*", "status.conditions[type=Succeeded].status": [True, False]}
  succeeded: {"status.conditions[type=Succeeded].status": True}
  pods: {labels: {tekton.dev/taskRun: "{name}"}, containers: step-*}
- kind: SparkApplication
  group: spark.apache.org
  ended: {status.currentState.currentStateSummary: [ResourceReleased, TerminatedWithoutReleaseResources]}
  succeeded: {status.stateTransitionHistory.*.currentStateSummary: Succeeded}
  message: status.stateTransitionHistory[-2].message
  pods: {labels: {spark.operator/spark-app-name: "{name}"}}
- kind: Job
  group: batch.volcano.sh
  aliases: vcjob
  ended: {status.state.phase: [Completed, Failed, Terminated, Aborted]}
  succeeded: {status.state.phase: Completed}
  pods: {labels: {volcano.sh/job-name: "{name}"}}
"""
)
APACHE = "sparkapplication.spark.apache.org"


def ending_of(kind, status):
    metadata = {"name": "work", "uid": "1", "resourceVersion": "1"}
    return by_conditions(parse_workload(KINDS.get(kind), {"metadata": metadata, "status": status}))


def conditions(**statuses):
    return {"conditions": [{"type": type_, "status": str(status)} for type_, status in statuses.items()]}


def history(*states):
    """The server sorts the keys as text."""
    entries = {
        str(at): {"currentStateSummary": its, "message": f"{its}!"} for at, its in enumerate(states, 8)
    }
    return {
        "currentState": {"currentStateSummary": states[-1]},
        "stateTransitionHistory": dict(sorted(entries.items())),
    }


def ray(deployment, job):
    return {"jobDeploymentStatus": deployment, "jobStatus": job}


@pytest.mark.parametrize(
    ("kind", "status", "verdict"),
    [
        ("JobSet", conditions(Complete=True), None),
        ("JobSet", conditions(Succeeded=True), None),
        ("JobSet", conditions(Completed=True), "succeeded"),
        ("MPIJob", conditions(Succeeded=True, Failed=True), "failed"),
        ("MPIJob", conditions(Succeeded=False, Failed=False), None),
        ("RayJob", ray("Running", "FAILED"), None),
        ("RayJob", ray("Running", "SUCCEEDED"), None),
        ("RayJob", ray("Complete", "SUCCEEDED"), "succeeded"),
        ("RayJob", ray("Complete", "STOPPED"), "failed"),
        ("RayJob", ray("Complete", None), "failed"),
        ("RayJob", ray("Failed", "SUCCEEDED"), "failed"),
        ("TaskRun", conditions(Succeeded=False), None),
        ("TaskRun", conditions(Succeeded=True), None),
        ("TaskRun", conditions(Succeeded=False) | {"completionTime": "2026-01-01T00:00:00Z"}, "failed"),
        ("TaskRun", conditions(Succeeded=True) | {"completionTime": "2026-01-01T00:00:00Z"}, "succeeded"),
        (APACHE, history("Running", "Succeeded"), None),
        (APACHE, history("Running", "Succeeded", "ResourceReleased"), "succeeded"),
        (APACHE, history("Running", "DriverEvicted", "ResourceReleased"), "failed"),
        ("vcjob", {"state": {"phase": "Aborted"}, "conditions": [{"status": "Pending"}]}, "failed"),
        ("vcjob", {"state": "Completed"}, None),
        ("vcjob", {"phase": "Succeeded"}, None),
        ("vcjob", None, None),
    ],
)
def test_only_what_the_description_calls_a_success_is_one(kind, status, verdict):
    ending = ending_of(kind, status)
    assert (ending and ending.status) == verdict


def test_an_unforeseen_ending_is_named_by_what_stands_in_place_of_a_success():
    assert ending_of("RayJob", ray("Complete", "STOPPED")).reason == "STOPPED"


def test_a_message_may_be_taken_from_a_numbered_history():
    assert (
        ending_of(APACHE, history("Running", "DriverEvicted", "ResourceReleased")).message == "DriverEvicted!"
    )


def test_a_state_that_the_description_lacks_is_named_once_no_pod_is_at_work():
    data = {"metadata": {"name": "work", "uid": "job"}, "status": {"state": {"phase": "Withdrawn"}}}
    seen = snapshot(parse_workload(KINDS.get("vcjob"), data), pod(exited(0), phase="Succeeded"))
    assert (
        Diagnoser().diagnose(seen).status.detail == "no pod is at work, and status.state.phase is Withdrawn"
    )
