"""When a wait gives up, and what it says until then."""

import pytest

from jobtrail.diagnosis.diagnoser import Diagnoser
from tests.unit.builders import (
    MPI_ROLE,
    MPIJOB,
    Wait,
    event,
    exited,
    job,
    pod,
    running,
    snapshot,
    unschedulable,
    waiting,
)
from tests.unit.diagnosis.test_signals import BUSY, TOO_SMALL

NOT_FOUND = "docker.io/library/etl:1: not found"
HOUR = 3600


def bad_image(name="p", **fields):
    return pod(waiting("ErrImagePull", NOT_FOUND), name=name, **fields)


def failed_pull(about="p"):
    return event("Failed", f'Failed to pull image "etl:1": {NOT_FOUND}', about=about, container="main")


def test_what_no_retry_mends_is_given_up_on_at_once():
    ending = Wait().sees(pod(waiting("InvalidImageName")))
    assert (ending.status, ending.permanent) == ("stuck", True)


def test_after_the_grace_it_takes_a_fresh_failure():
    wait, first = Wait(), failed_pull()
    assert not wait.sees(bad_image(), first, lasting=15)
    second = failed_pull()
    assert not wait.sees(bad_image(), second, lasting=20)
    echo = event("Failed", "Error: ImagePullBackOff", container="main")
    assert not wait.sees(bad_image(), second, echo, event("BackOff", container="main"), lasting=5)
    ending = wait.sees(bad_image(), failed_pull())
    assert (ending.rule, ending.seen_for, ending.permanent) == ("image-not-found", 40, False)
    assert wait.said == ["image-not-found"]


def test_with_no_fresh_failure_there_is_a_ceiling_that_outlasts_the_back_off():
    young, old = Wait(), Wait()
    assert young.sees(bad_image(), lasting=HOUR)
    assert old.sees(bad_image(), lasting=HOUR, cluster_time=HOUR)
    assert (young.now, old.now) == (70, 380)


@pytest.mark.parametrize(
    ("age", "stated", "next_failure_in"),
    [
        (0, "about 35s", 36),
        (66, "about 20s to 2m", 114),
        (185, "about 20s to 4m", 187),
        (HOUR, "about 20s to 5m", 305),
    ],
)
def test_the_stated_time_allows_for_a_back_off_that_began_before_the_wait(age, stated, next_failure_in):
    wait = Wait()
    assert not wait.sees(bad_image(), failed_pull(), lasting=next_failure_in, cluster_time=age)
    assert wait.notices[0].text.endswith(f"giving up if that lasts {stated}")
    assert wait.sees(bad_image(), failed_pull(), cluster_time=age + next_failure_in)


def test_a_long_pull_after_the_mend_is_not_a_failure():
    wait, failure = Wait(), failed_pull()
    wait.sees(bad_image(), failure, lasting=15)
    assert not wait.sees(
        bad_image(), failure, event("Pulling", container="main", warning=False), lasting=HOUR
    )


def test_a_bare_back_off_keeps_the_last_real_error_and_its_clock():
    wait = Wait()
    wait.sees(bad_image(), lasting=1)
    assert wait.sees(pod(waiting("ImagePullBackOff", 'Back-off pulling image "etl:1"')), lasting=HOUR)
    assert (wait.now, wait.said) == (70, ["image-not-found"])


def test_evidence_outlives_pods_and_its_clock_stops_in_the_queue():
    wait = Wait()
    assert not wait.sees(bad_image("a"), failed_pull("a"), lasting=12)
    assert not wait.sees(job(suspended=True), lasting=5 * HOUR)
    assert not wait.sees(bad_image("b"), failed_pull("b"), lasting=12)
    assert wait.sees(bad_image("c"), failed_pull("c")).seen_for == 24


def test_a_start_clears_the_record():
    wait = Wait()
    wait.sees(bad_image("a"), lasting=60)
    wait.sees(pod(running(), name="a"), lasting=5)
    assert not wait.sees(bad_image("b"), failed_pull("b"), lasting=60)


def test_each_missing_object_gets_its_own_grace():
    wait = Wait()
    for name in "abc":
        message = f'secret "{name}" not found'
        report = event("Failed", f"Error: {message}", container="main")
        assert not wait.sees(pod(waiting("CreateContainerConfigError", message)), report, lasting=50)


def test_time_without_contact_does_not_count():
    wait = Wait()
    assert not wait.sees(bad_image(), lasting=600, blind=True)
    assert not wait.sees(bad_image(), failed_pull(), lasting=10)


def test_clocks_and_what_was_said_survive_a_checkpoint():
    before = Wait()
    before.sees(bad_image(), failed_pull(), lasting=30)
    after = Wait(before.saved())
    assert after.sees(bad_image(), failed_pull()).status == "stuck"
    assert after.said == []


def test_one_bad_node_does_not_end_a_job_while_its_other_pods_work():
    wait, big = Wait(), job(parallel=True, wanted=2)
    assert not wait.sees(big, pod(running(), name="good"), bad_image(), lasting=5 * HOUR)
    assert not wait.sees(
        big, pod(exited(0), name="good", phase="Succeeded"), bad_image(), failed_pull(), lasting=25
    )
    assert wait.sees(big, bad_image(), failed_pull()).status == "stuck"


def test_idle_workers_do_not_excuse_their_launcher():
    worker = pod(running(), name="w", labels={MPI_ROLE: "worker"})
    launcher = pod(waiting("InvalidImageName"), labels={MPI_ROLE: "launcher"})
    assert Wait().sees(job(kind=MPIJOB, wanted=2), worker, launcher).status == "stuck"


def test_no_node_is_borne_with_for_15_minutes_and_a_coming_one_for_an_hour():
    alone, helped = Wait(), Wait()
    assert alone.sees(unschedulable(TOO_SMALL), lasting=2 * HOUR)
    assert not helped.sees(unschedulable(TOO_SMALL), lasting=600)
    assert helped.sees(unschedulable(TOO_SMALL), event("Nominated", reporter="karpenter"), lasting=2 * HOUR)
    assert (alone.now, helped.now) == (910, 600 + HOUR + 10)


def test_a_queue_has_no_limit_but_its_own():
    wait = Wait()
    assert not wait.sees(unschedulable(BUSY), lasting=HOUR)
    assert wait.said == ["waiting-for-room"]

    limited = Wait(queue_timeout="10m")
    assert not limited.sees(pod(), lasting=HOUR)
    assert limited.sees(unschedulable(BUSY), lasting=HOUR).reason == "QueueTimeout"
    assert limited.now == HOUR + 600


def test_a_timeout_says_what_the_job_was_waiting_for():
    ending = Wait(timeout="90").sees(unschedulable(BUSY), lasting=HOUR)
    assert ending.summary.startswith("timed out after 1m30s; it was still queued")
    assert ending.message == "0/3 nodes are available: 3 Insufficient cpu."


def test_an_unknown_warning_never_ends_a_wait():
    wait = Wait()
    assert not wait.sees(pod(), event("Gremlins"), lasting=10 * HOUR)
    assert wait.said == ["unknown-warning"]


def test_what_is_normal_for_a_moment_is_mentioned_only_when_it_lasts():
    wait = Wait()
    wait.sees(job(touched=False), lasting=9)
    assert wait.said == []
    wait.sees(job(touched=False), lasting=2)
    assert wait.said == ["no-controller"]


def test_a_users_rule_can_give_up_on_an_ending():
    killed = pod(exited(137, "OOMKilled"), phase="Failed")
    assert not Wait().sees(killed, lasting=HOUR)
    assert Wait(rules="[{id: out-of-memory, action: fail, grace: 0}]").sees(killed).rule == "out-of-memory"


def test_pods_whose_events_are_not_read_share_the_autoscalers_word():
    pods = [unschedulable(TOO_SMALL, name=name) for name in "pqr"]
    full = event("NotTriggerScaleUp", "1 max node group size reached", reporter="cluster-autoscaler")
    assert not Wait().sees(job(parallel=True, wanted=3), *pods, full, lasting=2 * HOUR)


def test_the_oldest_pod_speaks_for_those_that_wait_for_a_node_alike():
    reasons = {"a": BUSY, "b": BUSY, "c": TOO_SMALL, "d": TOO_SMALL}
    pods = [unschedulable(message, name=name) for name, message in reasons.items()]
    findings = Diagnoser().diagnose(snapshot(*pods)).findings
    assert sorted(finding.signal.subject.name for finding in findings) == ["a", "c"]


def test_a_worker_does_not_speak_for_a_launcher_that_has_no_node_either():
    worker, launcher = ({MPI_ROLE: role} for role in ("worker", "launcher"))
    pods = (
        pod(running(), name="w0", labels=worker),
        unschedulable(TOO_SMALL, name="w1", labels=worker),
        unschedulable(TOO_SMALL, name="l", labels=launcher),
    )
    assert Wait().sees(job(kind=MPIJOB, wanted=3), *pods, lasting=HOUR).status == "stuck"


def test_one_bad_node_does_not_end_a_job_whose_other_pods_are_still_pulling():
    pulling = event("Pulling", about="good", container="main", warning=False)
    assert not Wait().sees(job(parallel=True, wanted=2), pod(name="good"), pulling, bad_image(), lasting=HOUR)


def test_without_events_the_status_shows_a_fresh_failure_and_a_long_pull_is_waited_for():
    backing_off = pod(waiting("ImagePullBackOff", f"ErrImagePull: {NOT_FOUND}"), version=2)
    failing, mended = Wait(), Wait()
    for wait in (failing, mended):
        wait.sees(bad_image(version=1), lasting=12, events_visible=False)
        assert not wait.sees(backing_off, lasting=40, events_visible=False)
    assert failing.sees(bad_image(version=3), events_visible=False).status == "stuck"
    assert not mended.sees(backing_off, lasting=600, events_visible=False)


def test_time_spent_on_a_coming_node_does_not_count_when_the_autoscaler_changes_its_mind():
    wait = Wait()
    assert not wait.sees(unschedulable(TOO_SMALL), event("TriggeredScaleUp"), lasting=1000)
    assert not wait.sees(
        unschedulable(TOO_SMALL), event("NotTriggerScaleUp", "1 Insufficient cpu"), lasting=800
    )


@pytest.mark.parametrize(
    ("settled", "rules", "grace"),
    [((), None, 900), (("n",), None, 20), ((), "{id: host-path-missing, grace: 5}", 5)],
)
def test_what_a_daemon_set_may_bring_is_waited_for_unless_the_node_is_known_to_be_old(settled, rules, grace):
    missing = event("FailedMount", "hostPath type check failed: /run/agent.sock is not a socket file")
    seen = snapshot(pod(), missing, settled_nodes=settled)
    [finding] = Wait(rules=rules).diagnoser.diagnose(seen).findings
    assert (finding.rule.id, finding.rule.grace) == ("host-path-missing", grace)
