"""RayJobs, against a recorded KubeRay."""

from tests.support import until


def test_the_submitters_log_is_shown_through_a_retry_with_a_new_cluster(ns, replay, run):
    operator = replay("ray/retried")
    command = run([operator.manifest])
    operator.until('"Retrying"')
    command.prints("epoch 2").keeps_waiting(1)
    operator.to_the_end()
    assert command.exits(0).lines == ["epoch 1", "epoch 2"] * 2
    assert "the cluster reports" not in command.stderr
    until(lambda: not ns.list("RayJob"))


def test_a_failure_quotes_the_last_error_and_keeps_no_cluster(ns, replay, run):
    operator = replay("ray/job-fails")
    manifest = operator.manifest
    del manifest["spec"]["shutdownAfterJobFinishes"]
    command = run([manifest], "-o", "json")
    operator.to_the_end()
    outcome = command.exits(1).outcome
    assert (outcome["reason"], outcome["last_error"]) == ("AppFailed", "ValueError: the loss is not a number")
    spec = ns.get("RayJob", "scorer")["spec"]
    assert (spec["shutdownAfterJobFinishes"], spec["ttlSecondsAfterFinished"]) == (True, 0)


def test_giving_up_suspends_it_so_that_its_cluster_goes(ns, replay, jobtrail):
    operator = replay("ray/workers-no-node")
    ns.create(operator.manifest)
    operator.to_the_end()
    impatient = "--rules", "[{id: no-node-fits, grace: 1}]"
    wait = jobtrail("wait", "rayjob/scorer", *impatient, "--on-give-up", "stop")
    assert "2 of 2 workers have no node" in wait.exits(3).stderr
    assert ns.get("RayJob", "scorer")["spec"]["suspend"]
