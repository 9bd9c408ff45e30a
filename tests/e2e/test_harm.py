"""Nothing runs twice, is destroyed or is orphaned. The simulation has many more cases; these are real."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from tests.e2e.command import advance, name_of, numbered, stepped
from tests.support import until

# As the first process of its container, the shell ignores SIGTERM.
STOPS_WHEN_TOLD = {
    "script": "echo one; until [ -e /tmp/go ]; do sleep 0.5; done; exit 1",
    "pod": {"terminationGracePeriodSeconds": 600},
}


def uid_of(thing):
    return thing["metadata"]["uid"]


@pytest.mark.parametrize("generated", [True, False], ids=["generated", "named"])
def test_a_create_whose_answer_is_lost_is_not_sent_again_though_its_job_has_failed(
    ns, proxy, jobtrail, manifest, generated
):
    proxy.withhold("POST", then_refuse=True)
    path = manifest(script="echo once; sleep 1; exit 1", generated=generated)
    run = jobtrail("run", "-f", path, "-o", "json", via=proxy)
    job = ns.finished(name_of(until(lambda: ns.list("Job"))[0]))
    proxy.refuse(False)
    assert run.exits(1).outcome["uid"] == uid_of(job)
    assert [uid_of(each) for each in ns.list("Job")] == [uid_of(job)]
    assert run.stdout.count(b'"text": "once"') == 1


@pytest.mark.parametrize("generated", [True, False], ids=["generated", "named"])
def test_a_retry_starts_only_once_the_cancelled_try_has_stopped(ns, jobtrail, manifest, generated):
    arguments = "run", "-f", manifest(**STOPS_WHEN_TOLD, generated=generated), "--run-id", "a"
    first = jobtrail(*arguments).prints("one")
    old = name_of(ns.running_pod())
    first.cancel().exits(143)

    second = jobtrail(*arguments).shows(f"pod {old} of an earlier try must stop first")
    assert not ns.list("Job")
    ns.touch(old, "/tmp/go")
    until(lambda: ns.list("Job"))
    assert (ns.get("Pod", old) or {"status": {"phase": "Failed"}})["status"]["phase"] == "Failed"
    second.prints("one")


@pytest.mark.parametrize(("flags", "code"), [((), 143), (("--timeout", "1"), 4)], ids=["signal", "timeout"])
def test_a_job_whose_create_is_still_unanswered_is_given_up_too(ns, proxy, jobtrail, manifest, flags, code):
    proxy.withhold("POST")
    run = jobtrail("run", "-f", manifest(script="sleep 600"), *flags, via=proxy)
    until(lambda: ns.get("Job", "work"))
    if not flags:
        run.process.terminate()
    assert "The Job was deleted" in run.exits(code).stderr
    assert not ns.get("Job", "work")


def test_a_signal_during_the_final_delete_leaves_the_exit_code_at_the_verdict(ns, proxy, jobtrail, manifest):
    proxy.withhold("DELETE")
    run = jobtrail("run", "-f", manifest(script="echo one; sleep 1"), via=proxy).prints("one")
    until(lambda: not ns.get("Job", "work"))
    run.process.terminate()
    assert "job/work succeeded" in run.exits(0, timeout=10).stderr


def test_replace_keeps_the_finished_job_if_the_server_refuses_the_new_one(ns, jobtrail, tmp_path):
    ns.job("echo the only copy")
    job = ns.finished()
    (tmp_path / "dump.json").write_text(json.dumps(job))  # its selector names the old Job's uid
    assert (
        "the cluster refuses it" in jobtrail("run", "-f", tmp_path / "dump.json", "--replace").exits(2).stderr
    )
    assert uid_of(ns.get("Job", "work")) == uid_of(job)


def test_a_job_whose_log_cannot_be_read_is_kept_and_the_outcome_says_how_to_read_it(
    cluster, ns, proxy, jobtrail, manifest
):
    proxy.reply("/log", 500, {"message": "no route to the node"}, times=None)
    run = jobtrail("run", "-f", manifest(script="echo the only copy; sleep 1"), via=proxy).exits(0)
    assert " UTC, because it has lines that were not shown" in run.stderr
    [advice] = [line.split()[2:] for line in run.stderr.splitlines() if line.startswith("  read:")]
    kubectl = [cluster.tool("kubectl"), f"--kubeconfig={ns.kubeconfig}", *advice]
    assert subprocess.check_output(kubectl, text=True) == "the only copy\n"


def test_a_job_whose_lines_cannot_be_written_is_kept(ns, jobtrail, manifest):
    with Path("/dev/full").open("wb") as full:
        run = jobtrail("run", "-f", manifest(script="echo the only copy; sleep 1"), stdout=full).exits(0)
    assert "could not be written: No space left on device" in run.stderr
    assert ns.get("Job", "work")


def test_a_job_whose_reader_exits_with_lines_in_the_pipe_is_kept(ns, jobtrail, manifest):
    run = jobtrail("run", "-f", manifest(script="seq 1 1000; sleep 1"), stdout=subprocess.PIPE)
    with run.process.stdout:
        ns.finished()
        run.keeps_waiting(2)
    assert "has not taken them" in run.exits(0).stderr
    assert ns.get("Job", "work")


def test_a_short_ttl_stays_raised_if_a_signal_finds_the_reader_stalled(ns, jobtrail, manifest):
    path = manifest(script="seq 1 200000; sleep 1", spec={"ttlSecondsAfterFinished": 0})
    run = jobtrail("run", "-f", path, "--on-give-up", "keep", "--on-finish", "keep", stdout=subprocess.PIPE)
    with run.process.stdout:
        ns.finished()
        time.sleep(2)  # for its watch to hear of that; nothing can show it while the reader stalls
        run.process.terminate()
        run.exits(0, timeout=10)
    assert "may be missing" in run.stderr
    assert " UTC, because it has lines that were not shown" in run.stderr
    assert ns.get("Job", "work")["spec"]["ttlSecondsAfterFinished"] == 3600


def test_a_retry_shows_the_unread_log_of_the_failed_job_that_it_replaces(ns, jobtrail, manifest):
    path = manifest(**stepped("echo ready; step 1; seq 1 3; sleep 1; exit 1"))
    arguments = "run", "-f", path, "--run-id", "a"
    jobtrail(*arguments).prints("ready").process.kill()
    advance(ns, ns.running_pod(), 1)
    ns.finished()
    retry = jobtrail(*arguments).shows("started on").shows("submitted job/work")
    assert retry.lines[:4] == ["ready", *numbered(1, 3)]


def test_a_full_quota_is_a_queue(ns, jobtrail, manifest):
    ns.job("true", name="other")
    ns.create(
        {"kind": "ResourceQuota", "metadata": {"name": "one"}, "spec": {"hard": {"count/jobs.batch": "1"}}}
    )
    until(lambda: ns.get("ResourceQuota", "one")["status"].get("used", {}).get("count/jobs.batch") == "1")
    path = manifest(script="echo one; sleep 1")
    assert "in a queue" in jobtrail("run", "-f", path, "--queue-timeout", "2").exits(4).stderr

    run = jobtrail("run", "-f", path).shows("queued until the namespace's quota has room")
    ns.delete("Job", "other")
    assert run.exits(0).lines == ["one"]


def test_a_name_that_is_still_terminating_is_waited_for(ns, jobtrail, tmp_path):
    def pod(**job):
        return {
            "kind": "Pod",
            "metadata": {"name": "work"},
            "spec": ns.manifest(**job)["spec"]["template"]["spec"],
        }

    ns.create(pod(**STOPS_WHEN_TOLD))
    ns.running_pod()
    ns.delete("Pod", "work")
    (tmp_path / "pod.json").write_text(json.dumps(pod(script="echo new; sleep 1")))
    run = jobtrail("run", "-f", tmp_path / "pod.json").shows("the earlier pod/work is still being deleted")
    ns.touch("work", "/tmp/go")
    assert run.exits(0).lines == ["new"]


def test_a_result_that_the_kubelet_has_cut_is_absent_and_a_notice_says_what_to_use(jobtrail, manifest):
    path = manifest(script='echo "[$(seq -s, 1500)]" >/dev/termination-log')
    run = jobtrail("run", "-f", path, "-o", "json").exits(0)
    assert run.outcome["result"] is None
    assert b"set result to last-line" in run.stdout


def test_under_a_success_policy_the_result_is_the_leaders(cluster, jobtrail, manifest):
    cluster.require("successPolicy", since=(1, 31))
    script = (
        "echo $JOB_COMPLETION_INDEX >/dev/termination-log; trap 'sleep 2; exit 0' TERM; "
        "sleep $((3 + 600 * JOB_COMPLETION_INDEX)) & wait"
    )
    spec = {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
    spec["successPolicy"] = {"rules": [{"succeededIndexes": "0"}]}
    path = manifest(script=script, spec=spec, pod={"terminationGracePeriodSeconds": 20})
    assert jobtrail("run", "-f", path, "-o", "json").exits(0).outcome["result"] == 0


def test_pods_get_a_prefix_once_parallelism_is_raised(ns, jobtrail):
    ns.job(**stepped("echo early; step 1; echo late; sleep 1", spec={"completions": 2, "parallelism": 1}))
    wait = jobtrail("wait", "work").prints("early")
    first = ns.running_pod()
    ns.patch("Job", "work", {"spec": {"parallelism": 2}})
    second = ns.running_pod(other_than=first)
    wait.prints(f"[{name_of(second)[-5:]}] early")
    for pod in (first, second):
        advance(ns, pod, 1)
    assert {f"[{name_of(pod)[-5:]}] late" for pod in (first, second)} <= set(wait.exits(0).lines)
