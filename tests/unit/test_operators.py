"""Habits of Kueue 0.17, mpi-operator 0.8 and the training operator 1.9, as seen when they run."""

from jobtrail.model.snapshot import Admission, Condition
from tests.unit.builders import MPIJOB, PYTORCHJOB, Wait, event, job, pod, rules_found, running

RESERVED, ADMITTED = Condition("QuotaReserved", True), Condition("Admitted", True, since=1)
QUEUED_JOB = job(suspended=True, labels={"kueue.x-k8s.io/queue-name": "main"})


def queue(*conditions):
    return (Admission(uid="a", name="a", conditions=conditions),)


def test_a_preempted_workload_is_not_said_to_be_admitted():
    wait, preempted = Wait(), Condition("Evicted", True, "Preempted", "to make room", since=2)
    wait.sees(QUEUED_JOB, admissions=queue(RESERVED, ADMITTED, preempted))
    assert [(each.text, each.quote) for each in wait.notices] == [
        ("Kueue preempted job/work", "to make room")
    ]


def test_a_workload_is_not_called_suspended_in_the_moments_before_and_after_its_admission():
    wait = Wait()
    wait.sees(QUEUED_JOB, lasting=0.5)
    wait.sees(QUEUED_JOB, admissions=queue(RESERVED, ADMITTED), lasting=0.5)
    wait.sees(pod(running()), lasting=5)
    assert wait.said == ["queue-admitted"]


def test_a_queued_job_that_kueue_says_nothing_about_is_queued_from_the_start():
    wait = Wait(queue_timeout=2)
    assert wait.sees(QUEUED_JOB, lasting=60).status == "timed-out"
    assert (wait.now, wait.said) == (2, ["suspended"])


def test_an_mpijobs_reason_has_no_loose_end():
    failed = Condition("Failed", True, "BackoffLimitExceeded/", "Job has reached its limit: ")
    ending = Wait().sees(job(failed, kind=MPIJOB))
    assert (ending.reason, ending.message) == ("BackoffLimitExceeded", "Job has reached its limit")


def test_a_termination_message_that_the_operator_repeats_is_no_refusal():
    echo = 'Error pod p container pytorch exitCode: 130 terminated message: Pod "x" is invalid: ours'
    assert (
        rules_found(job(kind=PYTORCHJOB, wanted=2), pod(running()), event("Error", echo, about="job")) == []
    )
