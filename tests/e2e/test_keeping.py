"""What a run keeps: a retry goes by it, it is in nobody's way, and it does not stay for ever."""

import asyncio
import time

import jobtrail
from tests.e2e.command import name_of
from tests.e2e.objects import as_pod, config_map, quota, secret
from tests.support import until

DAY = 24 * 3600
FOR_THE_RUN = {"jobtrail/lifetime": "run"}


def test_a_success_is_remembered_and_its_id_is_refused_for_other_work(ns, run, smallest_role):
    job = ns.manifest("""echo '{"rows": 3}' > /dev/termination-log""")
    flags = "--run-id", "a", "-o", "json"
    first = run([job], *flags, via=smallest_role).exits(0).outcome
    assert ns.get("Job", "work")["spec"]["ttlSecondsAfterFinished"] == DAY
    ns.delete("Pod", name_of(*ns.pods()))
    until(lambda: not ns.pods())

    again = run([job], *flags, via=smallest_role).exits(0).outcome
    assert (again["uid"], again["result"], again["kept_until"]) == (
        first["uid"],
        {"rows": 3},
        first["kept_until"],
    )
    other = ns.manifest("echo other; sleep 1")
    for refused in [run(each, "--run-id", "a") for each in ([other], [config_map(A="b"), job])]:
        assert "is taken by other work: job/work has succeeded" in refused.exits(2).stderr
    assert (ns.pods(), ns.get("ConfigMap", "settings")) == ([], None)
    assert run([other], "--run-id", "a", "--replace").exits(0).lines == ["other"]


def test_a_finished_job_makes_way_by_its_name_and_in_a_quota(ns, run, smallest_role):
    ns.create(quota({"count/jobs.batch": "1"}))
    assert "The Job is kept until" in run([ns.manifest("exit 1")], via=smallest_role).exits(1).stderr
    namesake = run([ns.manifest("true")], "--run-id", "a", via=smallest_role).exits(0)
    assert "deleted the earlier job/work" in namesake.stderr
    other = run([ns.manifest("true", "other")], "--run-id", "b", via=smallest_role).exits(0)
    assert "deleted job/work, which an earlier run had kept, to make room" in other.stderr
    assert list(map(name_of, ns.list("Job"))) == ["other"]


def test_a_kept_job_makes_way_when_its_finished_pod_fills_a_quota(ns, run, smallest_role):
    ns.create(quota({"count/pods": "1"}))
    until(lambda: ns.get("ResourceQuota", "quota")["status"].get("used"))
    run([ns.manifest("exit 1")], via=smallest_role).exits(1)
    other = run([ns.manifest("true", "other")], via=smallest_role).exits(0)
    assert "deleted job/work, which an earlier run had kept, to make room" in other.stderr


def test_a_wait_from_a_saved_checkpoint_masks_the_secrets_and_saves_none(ns):
    async def drain(updates):
        return [update async for update in updates]

    job, checkpoint = ns.manifest("echo it is $WORD | tee /dev/termination-log"), jobtrail.Checkpoint()
    settings = {"kubeconfig": ns.kubeconfig, "namespace": ns.name}
    submission = jobtrail.Submission(job, secret_env={"WORD": "sesame"})
    asyncio.run(drain(jobtrail.start(submission, checkpoint, **settings)))
    loaded = jobtrail.Checkpoint.loads(checkpoint.dumps())
    updates = asyncio.run(drain(jobtrail.observe(loaded, **settings)))
    assert [each.lines for each in updates if isinstance(each, jobtrail.Lines)] == [(b"it is ***",)]
    assert (updates[-1].result, "sesame" in repr(updates) + loaded.dumps()) == ("it is ***", False)


def test_a_later_run_removes_a_pod_whose_time_is_up(ns, run):
    brief = run([as_pod(ns.manifest("exit 1", "brief"))], "--keep-for", "1")
    run([as_pod(ns.manifest("exit 1", "lasting"))]).exits(1)
    assert "A later run then removes it." in brief.exits(1).stderr
    time.sleep(3)  # its second, and the rounding of the cluster's clock
    assert "deleted pod/brief" in run([ns.manifest("true")]).exits(0).stderr
    assert list(map(name_of, ns.list("Pod", "!job-name"))) == ["lasting"]


def test_failed_jobs_are_kept_without_their_secret_though_a_wait_was_killed(ns, run):
    login = secret(metadata={"name": "login", "annotations": FOR_THE_RUN}, stringData={"WORD": "sesame"})
    job = ns.manifest("sleep 1; exit ${#WORD}", container={"envFrom": [{"secretRef": {"name": "login"}}]})
    objects = [login, config_map(annotations=FOR_THE_RUN), job | {"metadata": {"generateName": "work-"}}]
    run(objects, "--run-id", "a").shows("started on").process.kill()
    ns.finished(name_of(*ns.list("Job")))
    assert "exited with code 6" in run(objects, "--run-id", "a").exits(1).stderr
    assert (ns.list("Secret"), len(ns.list("Job"))) == ([], 2)
    assert ns.get("ConfigMap", "settings")


def test_a_job_that_came_with_a_deployment_stays_for_good(ns, run):
    pod = ns.manifest("sleep 600", pod={"restartPolicy": "Always"})["spec"]["template"]
    labels = {"app": "web"}
    spec = {
        "replicas": 0,
        "selector": {"matchLabels": labels},
        "template": pod | {"metadata": {"labels": labels}},
    }
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}
    assert "The Job is kept until it is deleted" in run([deployment, ns.manifest("true")]).exits(0).stderr
    assert "ttlSecondsAfterFinished" not in ns.get("Job", "work")["spec"]
