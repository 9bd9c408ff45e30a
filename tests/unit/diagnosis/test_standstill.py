"""A workload that lacks pods which will never come is given up on, and one that only pauses is not."""

from dataclasses import replace

import pytest

from jobtrail.inputs.known_kinds import BUILT_IN_KINDS
from jobtrail.model.kinds import JOB
from jobtrail.model.snapshot import Condition
from tests.unit.builders import (
    JOBSET,
    MPI_ROLE,
    MPIJOB,
    PYTORCHJOB,
    Wait,
    event,
    exited,
    job,
    pod,
    rules_found,
    running,
)

HOUR = 3600
FAILED = pod(exited(3), phase="Failed")
TRAIN, LAUNCHER = job(kind=MPIJOB, wanted=3), job(uid="launcher", owners=("job",))
UNREADY = (Condition("Ready", False),)


def worker(index, container, **fields):
    return pod(container, name=f"worker-{index}", labels={MPI_ROLE: "worker"}, **fields)


IDLE, DEAD = worker(0, running()), worker(1, exited(3), phase="Failed")


@pytest.mark.parametrize("ended", [DEAD, worker(1, exited(0), phase="Succeeded")])
def test_one_worker_that_has_ended_keeps_the_launcher_from_being_made(ended):
    wait = Wait()
    ending = wait.sees(TRAIN, IDLE, ended, lasting=HOUR)
    assert (ending.rule, wait.now) == ("pods-never-replaced", 70)
    assert ending.message == f"ended: worker-1 (exit {ended.containers[0].exit.code})"


def test_a_dead_worker_is_waited_out_if_somebody_deletes_it():
    wait = Wait()
    assert not wait.sees(TRAIN, IDLE, DEAD, lasting=50)
    assert not wait.sees(TRAIN, IDLE, replace(DEAD, gone=True), worker(2, running()), lasting=HOUR)


@pytest.mark.parametrize(
    "fields", [{"children": (LAUNCHER,)}, {"children_visible": False}, {"events_visible": False}]
)
def test_a_dead_worker_is_no_reason_while_there_may_be_a_launcher(fields):
    assert not Wait().sees(TRAIN, IDLE, DEAD, lasting=HOUR, cluster_time=HOUR, **fields)


@pytest.mark.parametrize(("restarts", "said", "status"), [(2, "standstill", "stuck"), (0, "at-rest", None)])
def test_a_worker_that_is_never_ready_is_given_up_on_only_if_it_keeps_failing(restarts, said, status):
    wait = Wait()
    ending = wait.sees(TRAIN, IDLE, worker(1, running(restarts=restarts), conditions=UNREADY), lasting=HOUR)
    assert (wait.said, ending and ending.status) == ([said], status)


@pytest.mark.parametrize("kind", [JOB, MPIJOB, PYTORCHJOB, JOBSET])
def test_a_failed_pod_that_nothing_follows_is_given_up_on(kind):
    wait = Wait()
    assert wait.sees(job(kind=kind), FAILED, lasting=HOUR, cluster_time=HOUR).rule == "standstill"
    assert wait.now == 910


def test_a_jobs_longest_back_off_is_no_standstill():
    assert rules_found(FAILED, cluster_time=610) == []


def test_a_controller_that_is_refused_a_pod_is_still_trying():
    full = "exceeded quota: q, requested: pods=1, used: pods=2, limited: pods=2"
    refusal = event("FailedCreate", full, about="job", last_seen=HOUR)
    assert not Wait().sees(FAILED, refusal, lasting=HOUR, cluster_time=HOUR)


def test_work_that_has_succeeded_waits_for_its_controller():
    done = pod(exited(0), name="q", phase="Succeeded")
    assert not Wait().sees(FAILED, done, lasting=HOUR, cluster_time=HOUR)


def test_a_kind_that_does_not_count_its_pods_may_pause_for_as_long_as_it_likes():
    wait, application = Wait(), job(kind=BUILT_IN_KINDS.get("SparkApplication"))
    assert not wait.sees(application, FAILED, lasting=HOUR, cluster_time=HOUR)
    assert "at-rest" in wait.said
