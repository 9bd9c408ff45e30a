"""The steps that take the place of Kubernetes-Create-Job, -Run-Job and -Delete-Job."""

import json
from pathlib import Path

import pytest
import yaml

from tests.e2e.command import role
from tests.e2e.rundeck.jobs import ENDLESS, example, generated, job_names
from tests.rundeck import CREATE, DELETE, RERUN, RUN, WAIT
from tests.support import until

FORMS = yaml.safe_load(Path(__file__).with_name("create_job_forms.yaml").read_bytes())
WORK = {"name": "work"}
LABELLED = {"metadata": {"labels": {"role": "load"}, "annotations": {"mesh": "off"}}}


@pytest.fixture(autouse=True)
def with_the_smallest_role(rundeck, ns):
    kubeconfig = str(ns.kubeconfig_with(ns.token(role("run"))))
    rundeck.properties |= {name: kubeconfig for name in rundeck.properties if name.endswith(".config_file")}


def created(script):
    """A create step's form."""
    return WORK | {
        "container_image": "busybox",
        "image_pull_policy": "IfNotPresent",
        "container_command": "sh -c",
        "container_args": script,
        "backoff_limit": "0",
        "overrides": "spec: {template: {spec: {terminationGracePeriodSeconds: 1}}}",
    }


def stored(ns):
    """job/work, without its uid and jobtrail's own marks."""
    job = ns.get("Job", "work")
    metadata = {key: job["metadata"].get(key) for key in ("labels", "annotations")}
    text = json.dumps({"metadata": metadata, "spec": job["spec"]}).replace(job["metadata"]["uid"], "")
    return json.loads(
        text, object_hook=lambda each: {k: v for k, v in each.items() if v and not k.startswith("jobtrail/")}
    )


def uid(ns):
    return ns.get("Job", "work")["metadata"]["uid"]


@pytest.mark.parametrize("case", FORMS.values(), ids=FORMS)
def test_a_form_gives_the_job_that_kubernetes_create_job_made_of_it(rundeck, ns, case):
    ns.create({"apiVersion": "batch/v1", "kind": "Job"} | case["job"])
    theirs = stored(ns)
    ns.delete("Job", "work")
    step = rundeck.execute().run(CREATE, case["form"])
    assert (step.code, step.err, stored(ns)) == (0, [], theirs)


def test_a_misspelt_key_and_somebody_elses_name_are_refused(rundeck, ns):
    step = rundeck.execute().run(CREATE, created("true") | {"volumes": "- {name: a, configmap: {name: b}}"})
    assert (step.code, "volumes[0].configmap" in step.err[0], job_names(ns)) == (2, True, set())
    theirs = ns.job("true", spec={"suspend": True})["metadata"]["uid"]
    step = rundeck.execute().run(CREATE, created("true"))
    assert (step.code, "job/work exists already" in step.err[0], uid(ns)) == (2, True, theirs)


def test_the_chain_runs_once_though_it_is_retried_and_leaves_nothing(rundeck, ns):
    execution, form = rundeck.execute(), created("echo $HOSTNAME")
    assert execution.run(CREATE, form).code == 0
    first, retry = uid(ns), execution.retry()
    assert (retry.run(CREATE, form).code, uid(ns)) == (0, first)
    assert len(retry.run(WAIT, WORK).pod_lines) == 1
    assert (retry.run(DELETE, WORK).code, job_names(ns), ns.pods()) == (0, set(), [])
    assert [retry.run(step, WORK).code for step in (DELETE, RERUN)] == [5, 5]


def test_a_retry_takes_no_job_of_other_fields_or_another_name_for_its_own(rundeck, ns):
    execution, form = rundeck.execute(), created(ENDLESS) | {"name": "db-${job.execid}"}
    assert execution.run(CREATE, form).code == 0
    retry = execution.retry()
    first, second = f"db-{execution.id}", f"db-{retry.id}"
    assert (retry.run(CREATE, form).code, job_names(ns)) == (0, {first, second})
    assert [each["reason"] for each in ns.finished(first)["status"]["conditions"]][-1] == "DeadlineExceeded"
    other = retry.retry().run(CREATE, form | {"name": second, "environments": "TRY=3"})
    assert (other.code, "has not finished" in other.err[0]) == (2, True)


def test_a_rerun_keeps_the_whole_spec_and_a_retry_does_not_repeat_it(rundeck, ns):
    old = ns.job("echo $HOSTNAME", spec={"template": LABELLED})["metadata"]["uid"]
    ns.finished()
    before, execution = stored(ns), rundeck.execute()
    step = execution.run(RERUN, WORK)
    assert (step.code, step.err, stored(ns), job_names(ns)) == (0, [], before, {"work"})
    new = uid(ns)
    assert (execution.retry().run(RERUN, WORK).code, uid(ns), new != old) == (0, new, True)


def test_a_rerun_that_is_killed_once_the_job_is_deleted_loses_nothing(rundeck, ns):
    old = ns.job(ENDLESS, spec={"template": LABELLED})["metadata"]["uid"]
    before, pod = stored(ns), ns.running_pod()["metadata"]["name"]
    spared = rundeck.execute().run(RERUN, WORK | {"force": "false"})
    assert (spared.code, "still running" in spared.out[0], uid(ns)) == (0, True, old)

    ns.patch("Job", "work", {"metadata": {"finalizers": ["example.com/hold"]}})
    with rundeck.execute().start(RERUN, WORK) as killed:
        killed.wait_for("example.com/hold")
    until(lambda: not ns.get("Pod", pod), what="the old pod to go")
    ns.patch("Job", "work", {"metadata": {"finalizers": None}})
    until(lambda: "work" not in job_names(ns), what="the old Job to go")
    assert ns.pods() == []
    assert (rundeck.execute().run(RERUN, WORK).code, stored(ns), job_names(ns)) == (0, before, {"work"})


def test_a_delete_returns_once_a_running_pod_has_gone(rundeck, ns):
    ns.job(ENDLESS, pod={"terminationGracePeriodSeconds": 4})
    ns.running_pod()
    assert (rundeck.execute().run(DELETE, WORK).code, ns.pods(), job_names(ns)) == (0, [], set())


def test_a_detached_run_passes_its_name_to_a_later_wait(rundeck, ns):
    execution = rundeck.execute(namespace=ns.name)
    start, _, wait = example("start-now-and-wait-later.yaml")
    steps = [execution.run(each["type"], each["configuration"], node=None) for each in (start, wait)]
    assert ([each.code for each in steps], steps[1].pod_lines) == ([0, 0], ["exported"])
    assert job_names(ns) == {execution.data["jobtrail_name"]}

    healed = execution.run(RUN, generated(ns, "true") | {"detach": "true", "heal": "node"})
    assert (healed.code, "cannot be detached" in healed.err[0], len(job_names(ns))) == (2, True, 1)
