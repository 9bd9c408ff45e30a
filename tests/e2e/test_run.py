"""Submitting: never a twin, never somebody else's Job, and nothing left that should not be."""

import pytest

import jobtrail as library
from tests.e2e.command import advance, name_of, stepped
from tests.support import until


def test_a_success_is_shown_and_cleaned_up_pods_included(ns, jobtrail, manifest):
    with manifest(script="echo one; sleep 1", generated=True).open() as stdin:
        run = jobtrail("run", "-f", "-", stdin=stdin).exits(0)
    assert run.lines == ["one"]
    assert "submitted job/nightly-" in run.stderr
    until(lambda: not ns.list("Job") and not ns.pods())


@pytest.mark.parametrize(("flags", "kept"), [((), True), (("--on-finish", "delete"), False)])
def test_a_failure_is_kept_unless_asked_otherwise(ns, jobtrail, manifest, flags, kept):
    jobtrail("run", "-f", manifest(script="exit 1"), *flags).exits(1)
    assert bool(ns.get("Job", "work")) == kept


@pytest.mark.parametrize("generated", [True, False], ids=["generated", "named"])
def test_a_retry_after_a_crash_reattaches(ns, jobtrail, manifest, generated):
    arguments = (
        "run",
        "-f",
        manifest(**stepped("echo one; step 1; echo two; sleep 1"), generated=generated),
        "--run-id",
        "a",
    )
    jobtrail(*arguments).shows("one").process.kill()
    second = jobtrail(*arguments).shows("reattached").shows("one")
    second.process.kill()
    advance(ns, ns.running_pod(), 1)
    [job] = ns.list("Job")
    ns.finished(name_of(job))

    third = jobtrail(*arguments, "-o", "json").exits(0)
    assert third.outcome["uid"] == job["metadata"]["uid"]
    assert list(map(name_of, ns.list("Job"))) == [name_of(job)]


def test_rival_requests_start_one_job(ns, jobtrail, manifest):
    path = manifest(script="sleep 2", generated=True)
    rivals = [jobtrail("run", "-f", path, "--run-id", "a", "--on-finish", "keep") for _ in range(3)]
    assert sum("submitted" in rival.exits(0).stderr for rival in rivals) == 1
    assert len(ns.list("Job")) == 1


@pytest.mark.parametrize("generated", [True, False], ids=["generated", "named"])
def test_a_retry_after_a_failure_starts_afresh(jobtrail, manifest, generated):
    arguments = "run", "-f", manifest(script="exit 1", generated=generated), "--run-id", "a", "-o", "json"
    assert jobtrail(*arguments).exits(1).outcome["uid"] != jobtrail(*arguments).exits(1).outcome["uid"]


def test_a_new_round_does_not_count_an_earlier_success(ns):
    def run(round_):
        return library.wait(
            library.Submission(ns.manifest("true"), "a", round_), kubeconfig=ns.kubeconfig, on_finish="keep"
        )

    first, repeated, cleared = run("1"), run("1"), run("2")
    assert first.uid == repeated.uid != cleared.uid


def test_somebody_elses_job_is_neither_adopted_nor_deleted(ns, jobtrail, manifest):
    theirs = ns.job(**stepped("step 1"))["metadata"]["uid"]
    path = manifest(script="echo ours; sleep 1")
    assert "exists already, and has not finished" in jobtrail("run", "-f", path, "--replace").exits(2).stderr
    advance(ns, ns.running_pod(), 1)
    ns.finished()
    assert "`replace`" in jobtrail("run", "-f", path).exits(2).stderr
    assert ns.get("Job", "work")["metadata"]["uid"] == theirs
    assert jobtrail("run", "-f", path, "--replace").exits(0).lines == ["ours"]


@pytest.mark.parametrize(
    ("job", "complaint"),
    [
        ({"spec": {"backoffLimt": 1}}, 'unknown field "spec.backoffLimt"'),
        ({"pod": {"restartPolicy": "Always"}}, "spec.template.spec.restartPolicy"),
        ({"spec": {"parallelism": "two"}}, "parallelism"),
    ],
)
def test_the_api_servers_complaint_is_exit_2_and_nothing_is_created(ns, jobtrail, manifest, job, complaint):
    assert complaint in jobtrail("run", "-f", manifest(script="true", **job)).exits(2).stderr
    assert ns.list("Job") == []


def test_a_stuck_job_is_deleted(ns, jobtrail, manifest):
    assert (
        "The Job was deleted"
        in jobtrail("run", "-f", manifest(script="true", container={"image": "No Good"})).exits(3).stderr
    )
    until(lambda: not ns.list("Job") and not ns.pods())


@pytest.mark.timed
def test_cancelling_deletes_the_job_within_a_second(ns, jobtrail, manifest):
    run = jobtrail("run", "-f", manifest(script="echo one; sleep 600")).shows("one")
    run.cancel().exits(143, timeout=1)
    assert ns.list("Job") == []


def test_a_retry_does_not_wait_on_the_job_that_it_suspended(ns, jobtrail, manifest):
    arguments = (
        "run",
        "-f",
        manifest(script="sleep 600"),
        "--run-id",
        "a",
        "--timeout",
        "1",
        "--on-give-up",
        "suspend",
        "-o",
        "json",
    )
    assert jobtrail(*arguments).exits(4).outcome["uid"] != jobtrail(*arguments).exits(4).outcome["uid"]


def test_a_short_ttl_waits_for_us_and_is_then_restored(ns, jobtrail, manifest):
    path = manifest(**stepped("echo one; step 1; echo two; sleep 1", spec={"ttlSecondsAfterFinished": 0}))
    arguments = "run", "-f", path, "--run-id", "a", "--on-finish", "keep"
    jobtrail(*arguments).shows("ttlSecondsAfterFinished is raised").shows("one").process.kill()
    advance(ns, ns.running_pod(), 1)
    assert "finalizers" not in ns.finished()["metadata"]
    assert jobtrail(*arguments).exits(0).lines == ["one", "two"]
    until(lambda: not ns.list("Job"))


@pytest.mark.parametrize("show_log", [True, False])
def test_the_result_can_be_the_last_line(ns, show_log):
    job = ns.manifest("echo noise; echo '[1, 2]'; echo; sleep 1")
    assert library.run(job, kubeconfig=ns.kubeconfig, result="last-line", show_log=show_log).result == [1, 2]


def test_a_v1job_needs_neither_kind_nor_version(ns):
    from kubernetes import client

    container = client.V1Container(
        name="main", image="busybox", command=["sh", "-c", "echo plain > /dev/termination-log"]
    )
    template = client.V1PodTemplateSpec(spec=client.V1PodSpec(restart_policy="Never", containers=[container]))
    job = client.V1Job(
        metadata=client.V1ObjectMeta(generate_name="model-"), spec=client.V1JobSpec(template=template)
    )
    assert library.run(job, kubeconfig=ns.kubeconfig).result == "plain"
