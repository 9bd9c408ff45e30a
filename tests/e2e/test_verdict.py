"""The verdict is the Job's, whatever happens to its pods."""

import re
import time

import pytest

from tests.e2e.command import advance, name_of, stepped
from tests.support import until


def test_a_replaced_pod_changes_nothing_but_the_attempts(ns, jobtrail):
    ns.job(**stepped("echo from $HOSTNAME; step 1", spec={"backoffLimit": 3}))
    text, as_json = jobtrail("wait", "work"), jobtrail("wait", "job/work", "-o", "json")
    first = name_of(ns.running_pod())
    text.shows(f"from {first}"), as_json.shows(f"from {first}")
    ns.delete("Pod", first)
    second = ns.running_pod(other_than=first)
    advance(ns, second, 1)

    assert text.exits(0).lines == [f"from {first}", f"from {name_of(second)}"]
    assert "(attempt 2 of 4)" in text.stderr
    assert "(2 pods)" in text.stderr
    assert "missing" not in text.stderr
    attempts = as_json.exits(0).outcome["attempts"]
    assert [(each["pod"], each["reason"]) for each in attempts] == [
        (first, "Deleted"),
        (name_of(second), "Completed"),
    ]
    assert attempts[1]["exit_code"] == 0
    assert attempts[1]["node"] == second["spec"]["nodeName"]


def test_a_job_waits_for_its_node_and_outlives_losing_it(ns, node, jobtrail):
    ns.job(**stepped("echo from $HOSTNAME; step 1", pod=node.pod_spec, spec={"backoffLimit": 1}))
    wait = jobtrail("wait", "work").shows("no node yet")
    node.start()
    first = name_of(ns.running_pod())
    wait.shows(f"from {first}")
    node.kill()
    wait.shows("has stopped answering")
    ns.delete("Pod", first, grace=0)
    node.remove()
    node.start()
    second = ns.running_pod(other_than=first)
    advance(ns, second, 1)

    assert wait.exits(0).lines == [f"from {first}", f"from {name_of(second)}"]
    assert wait.stderr.count(f"of {first} may be missing: it was lost with its node") == 1


def test_a_failure_is_reported_whole_though_the_pod_is_gone(ns, jobtrail):
    ns.job(**stepped("echo one; echo two; step 1; exit 7", spec={"ttlSecondsAfterFinished": 0}))
    wait = jobtrail("wait", "work", "-o", "json").shows("two")
    advance(ns, ns.running_pod(), 1)

    outcome = wait.exits(1).outcome
    assert (outcome["reason"], outcome["container_exit_code"]) == ("BackoffLimitExceeded", 7)
    assert outcome["last_lines"] == ["one", "two"]
    assert outcome["started_at"] <= outcome["attempts"][0]["ended_at"] <= outcome["ended_at"]
    assert outcome["gaps"] == []


def test_a_success_is_seen_though_the_job_is_removed_as_it_ends(ns, jobtrail):
    ns.job(**stepped("echo one; step 1; echo two; sleep 1", spec={"ttlSecondsAfterFinished": 0}))
    wait = jobtrail("wait", "work").shows("one")
    advance(ns, ns.running_pod(), 1)
    assert wait.exits(0).lines == ["one", "two"]
    assert "missing" not in wait.stderr


def test_events_give_the_verdict_of_a_job_that_ended_and_went_unseen(ns, proxy, jobtrail):
    ns.job(**stepped("echo one; step 1", spec={"ttlSecondsAfterFinished": 0}))
    wait = jobtrail("wait", "work", via=proxy).shows("one")
    proxy.refuse()
    advance(ns, ns.running_pod(), 1)
    until(lambda: not ns.get("Job", "work") and not ns.pods())
    proxy.reply("jobs?fieldSelector=metadata.name%3Dwork&watch=true", 410, {"message": "too old"})
    proxy.refuse(False)
    assert "succeeded" in wait.exits(0).stderr


def test_a_job_that_finished_earlier_is_reported_with_its_age_and_without_its_pods(ns, jobtrail):
    ns.job("echo done")
    ns.finished()
    pod = name_of(ns.pods()[0])
    ns.delete("Pod", pod)
    until(lambda: not ns.pods())
    time.sleep(2)

    wait = jobtrail("wait", "work").exits(0)
    assert int(re.search(r"had already succeeded (\d+)s ago", wait.stderr)[1]) >= 2
    assert f"lines of {pod} may be missing" in wait.stderr


def test_one_failed_index_fails_the_job(ns, jobtrail):
    spec = {"completionMode": "Indexed", "completions": 3, "parallelism": 3, "backoffLimitPerIndex": 0}
    ns.job(
        "echo index $JOB_COMPLETION_INDEX; sleep 1; [ $JOB_COMPLETION_INDEX != 1 ]",
        spec=spec | {"backoffLimit": None},
    )
    wait = jobtrail("wait", "work").exits(1)
    assert sorted(wait.lines) == [f"[{index}] index {index}" for index in range(3)]
    assert "2 of 3 indexes succeeded\n  index 1:  exit 1: index 1\n" in wait.stderr


def test_a_job_may_be_suspended_and_resumed_midway(ns, jobtrail):
    ns.job(**stepped("echo from $HOSTNAME; step 1"))
    first = name_of(ns.running_pod())
    wait = jobtrail("wait", "work").shows(f"from {first}")
    ns.patch("Job", "work", {"spec": {"suspend": True}})
    wait.shows("job/work is suspended")
    until(lambda: not ns.pods())
    ns.patch("Job", "work", {"spec": {"suspend": False}})
    second = ns.running_pod(other_than=first)
    advance(ns, second, 1)
    assert wait.exits(0).lines == [f"from {first}", f"from {name_of(second)}"]


@pytest.mark.parametrize("propagation", ["Background", "Foreground", "Orphan"])
def test_a_job_deleted_midway_is_gone(ns, jobtrail, propagation):
    ns.job("echo one; sleep 600")
    wait = jobtrail("wait", "work").shows("one")
    ns.delete("Job", "work", propagation=propagation)
    assert "was deleted before it ended" in wait.exits(5, timeout=20).stderr


def test_a_job_recreated_midway_is_not_the_one_waited_for(ns, jobtrail):
    ns.job("echo old; sleep 600")
    wait = jobtrail("wait", "work").shows("old")
    ns.delete("Job", "work")
    ns.job("echo new")
    assert wait.exits(5).lines == ["old"]


def test_pods_of_an_older_namesake_are_not_ours(ns, jobtrail):
    manual = {"manualSelector": True, "selector": {"matchLabels": {"app": "a"}}}
    ns.job("echo old; sleep 1; exit 1", spec=manual | {"template": {"metadata": {"labels": {"app": "a"}}}})
    ns.finished()
    ns.delete("Job", "work", propagation="Orphan")
    until(lambda: not ns.get("Job", "work"))
    ns.job("echo new; sleep 1")
    assert jobtrail("wait", "work").exits(0).lines == ["new"]


def test_a_manual_selector_finds_the_pods(ns, jobtrail):
    selector = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["a", "b"]}]}
    spec = {"manualSelector": True, "selector": selector, "template": {"metadata": {"labels": {"app": "a"}}}}
    ns.job("echo mine; sleep 1", spec=spec)
    assert jobtrail("wait", "work").exits(0).lines == ["mine"]


def test_a_job_may_appear_late_but_not_never(ns, jobtrail):
    late, never = jobtrail("wait", "work", "--appear-timeout", "1m"), jobtrail("wait", "nothing")
    late.shows("to appear")
    ns.job("echo here; sleep 1")
    assert late.exits(0).lines == ["here"]
    assert "did not appear within 10s" in never.exits(5).stderr


def test_a_deadline_shows_the_last_words_of_the_pod_that_it_deletes(ns, jobtrail):
    script = "trap 'echo stopping; sleep 1; exit 143' TERM; echo working; sleep 600 & wait"
    ns.job(script, pod={"terminationGracePeriodSeconds": 10})
    wait = jobtrail("wait", "work").shows("working")
    ns.patch("Job", "work", {"spec": {"activeDeadlineSeconds": 1}})
    assert wait.exits(1).lines == ["working", "stopping"]
    assert "it ran past its activeDeadlineSeconds" in wait.stderr


def test_a_timeout_keeps_the_job_and_says_so(ns, jobtrail):
    ns.job("sleep 600")
    wait = jobtrail("wait", "work", "--timeout", "2").exits(4)
    assert f"still in the cluster: kubectl -n {ns.name} delete job work" in wait.stderr
    assert not ns.get("Job", "work")["spec"]["suspend"]


def test_giving_up_can_suspend_the_job(ns, jobtrail):
    ns.job("sleep 600")
    assert (
        "is suspended"
        in jobtrail("wait", "work", "--timeout", "1s", "--on-give-up", "suspend").exits(4).stderr
    )
    assert ns.get("Job", "work")["spec"]["suspend"]


def test_giving_up_can_delete_the_job_with_its_pods(ns, jobtrail):
    ns.job("sleep 600")
    assert (
        "was deleted" in jobtrail("wait", "work", "--timeout", "1s", "--on-give-up", "delete").exits(4).stderr
    )
    assert not ns.get("Job", "work")
    until(lambda: not ns.pods())


def test_an_evicted_pod_that_exits_0_has_succeeded_only_if_it_worked_on(ns, run):
    ignored = {
        "rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}]
    }
    shape = {"pod": {"terminationGracePeriodSeconds": 30}, "spec": {"podFailurePolicy": ignored}}
    quits, works_on = (
        run([ns.manifest(f"trap '{then}' TERM; echo working; sleep 600 & wait", name, **shape)], "-o", "json")
        for name, then in (("quits", "exit 0"), ("works-on", "sleep 5; exit 0"))
    )
    for each in (quits, works_on):
        each.shows('"working"')
    for pod in ns.pods():
        ns.evict(pod)
    assert quits.exits(1).outcome["reason"] == "Disrupted"
    works_on.exits(0)
    assert [(name_of(job), job["status"]["succeeded"]) for job in ns.list("Job")] == [("quits", 1)]
