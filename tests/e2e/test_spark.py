"""SparkApplications, against a recorded Spark operator."""

from functools import partial

import pytest

from tests.e2e.spark import spark_operator
from tests.support import until

NO_ACCOUNT = 'serviceaccount "nobody" not found'
HUNGRY = "case $HOSTNAME in *-1) sleep 1; exec dd if=/dev/zero of=/dev/null bs=64M count=1;; esac; sleep 3"


@pytest.fixture
def spark(cluster, ns):
    return partial(spark_operator, cluster, ns)


def test_the_verdict_is_the_applications_through_a_rerun_and_a_retry_runs_nothing(ns, spark, run):
    operator = spark("rerun", "echo first; sleep 2; exit 1", "echo second; sleep 2")
    start = partial(run, [operator.manifest], "--run-id", "monday")
    command = start()
    operator.through('"state":"FAILING"')
    command.shows("exited with code 1").keeps_waiting(1)
    operator.to_the_end()
    assert command.exits(0).lines == ["first", "second"]

    assert "nothing is run" in start().exits(0).stderr
    assert ns.get("SparkApplication", "wordsum")["metadata"]["generation"] == 1  # an edit would rerun it


def test_a_driver_that_fails_for_good_gives_its_exit_code(spark, run):
    operator = spark("driver-fails", "echo ValueError: wrong; sleep 2; exit 7")
    command = run([operator.manifest], "-o", "json")
    operator.to_the_end()
    outcome = command.exits(1).outcome
    assert (outcome["container_exit_code"], outcome["last_error"]) == (7, "ValueError: wrong")


def test_an_executor_that_runs_out_of_memory_is_named_and_not_printed(spark, run):
    operator = spark("out-of-memory", "echo total; sleep 8", executor=f"echo noise; {HUNGRY}")
    command = run([operator.manifest])
    operator.through("SparkExecutorFailed")
    command.shows("executor 1 ran out of memory")
    operator.to_the_end()
    assert command.exits(0).lines == ["total"]


def test_a_submission_that_fails_is_reported_before_the_operator_has_tried_again(spark, run):
    operator = spark("submission-retried")
    command = run([operator.manifest])
    operator.through("SUBMISSION_FAILED")
    command.shows("could not start it").shows(NO_ACCOUNT)
    operator.to_the_end()
    assert NO_ACCOUNT in command.exits(1).stderr.partition("wordsum failed")[2]


def test_an_application_that_is_never_submitted_is_given_up_on_and_removed(ns, spark, run):
    operator = spark("submission-retried")
    command = run([operator.manifest], "--rules", "[{id: submission-failed, grace: 1}]")
    operator.through("SUBMISSION_FAILED")
    assert "rule:     submission-failed" in command.exits(3).stderr
    until(lambda: not ns.list("SparkApplication"))
