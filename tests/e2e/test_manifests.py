"""Manifests with several objects, and runs that need no manifest."""

import json
import subprocess

import pytest
import yaml

from tests.cluster.programs import find
from tests.e2e.command import advance, name_of, role, stepped
from tests.e2e.objects import FROM_SETTINGS, config_map, cron_job, own, secret
from tests.support import until

FOR_THE_RUN = {"jobtrail/lifetime": "run"}


def kubectl(ns, *arguments):
    return subprocess.check_output([find("kubectl"), "--kubeconfig", ns.kubeconfig, *arguments], text=True)


@pytest.fixture
def file_of(tmp_path):
    def write(*objects, name="all.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(yaml.safe_dump_all(objects))
        return tmp_path / name

    return write


def test_the_other_objects_are_applied_first_and_stay(ns, jobtrail, file_of):
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "etl"}}
    job = ns.manifest("echo $A", container=FROM_SETTINGS, pod={"serviceAccountName": "etl"})
    run = jobtrail("run", "-f", file_of(job, None, config_map(A="one"), account)).exits(0)
    assert (run.lines, "configmap/settings created" in run.stderr) == (["one"], True)
    run = jobtrail("run", "-f", file_of(job, config_map(A="two"), account)).exits(0)
    assert (run.lines, "serviceaccount/etl unchanged" in run.stderr) == (["two"], True)
    assert (ns.get("ConfigMap", "settings")["data"], ns.list("Job")) == ({"A": "two"}, [])


def test_kubectl_and_jobtrail_take_turns_at_one_object(ns, jobtrail, file_of):
    kubectl(ns, "apply", "-f", file_of(config_map(A="1", DROPPED="1")))
    ns.patch("ConfigMap", "settings", {"data": {"BY_HAND": "1"}})
    jobtrail("run", "-f", file_of(config_map(A="2", B="2"), ns.manifest("true"))).exits(0)
    assert ns.get("ConfigMap", "settings")["data"] == {"A": "2", "B": "2", "BY_HAND": "1"}
    kubectl(ns, "apply", "-f", file_of(config_map(A="3")))
    assert ns.get("ConfigMap", "settings")["data"] == {"A": "3", "BY_HAND": "1"}


def test_a_folder_and_a_repeated_flag_add_up(ns, jobtrail, file_of):
    folder = file_of(config_map(A="a"), name="base/settings.yml").parent
    (folder / "README.md").write_text("Not a manifest.")
    job = file_of(ns.manifest("echo $A", container=FROM_SETTINGS))
    assert jobtrail("run", "-f", folder, "-f", job).exits(0).lines == ["a"]


@pytest.mark.parametrize("wrong", ["secret", "job"])
def test_a_mistake_in_the_last_object_changes_nothing_and_shows_no_secret(ns, jobtrail, file_of, wrong):
    last = {
        "secret": secret(type="kubernetes.io/dockerconfigjson", stringData={".dockerconfigjson": "hunter22"}),
        "job": ns.manifest("true", name="last", spec={"backoffLimit": -1}),
    }[wrong]
    run = jobtrail("run", "--debug", "-f", file_of(config_map(), ns.manifest("true"), last)).exits(2)
    assert f"the cluster refuses {wrong}/" in run.stderr
    assert ("hunter22" in run.stderr, ns.get("ConfigMap", "settings"), ns.list("Job")) == (False, None, [])


def test_a_missing_right_is_named_and_changes_nothing(ns, command, file_of):
    limited = ns.kubeconfig_with(token=ns.token(role("run")))
    run = command("run", "--kubeconfig", limited, "-f", file_of(config_map(), ns.manifest("true"))).exits(6)
    assert ("get configmaps" in run.stderr, ns.list("Job")) == (True, [])


def test_an_object_for_the_run_goes_with_its_job_under_the_documented_roles(ns, command, file_of):
    limited = ns.kubeconfig_with(token=ns.token(role("run") + role("manifests")))
    objects = config_map(annotations=FOR_THE_RUN, A="a"), ns.manifest("echo $A", container=FROM_SETTINGS)
    path = file_of(*objects)
    assert command("run", "--kubeconfig", limited, "-f", path).exits(0).lines == ["a"]
    until(lambda: not own(ns, "ConfigMap", "settings"))


def test_it_goes_even_if_jobtrail_is_killed(ns, jobtrail, file_of):
    path = file_of(config_map(annotations=FOR_THE_RUN), ns.manifest("echo up; sleep 600"))
    jobtrail("run", "-f", path).prints("up").process.kill()
    assert ns.get("ConfigMap", "settings")
    ns.delete("Job", "work")
    until(lambda: not ns.get("ConfigMap", "settings"))


def test_somebody_elses_object_is_never_tied_to_a_run(ns, jobtrail, file_of):
    ns.create(config_map(A="theirs"))
    run = jobtrail("run", "-f", file_of(config_map(annotations=FOR_THE_RUN), ns.manifest("true"))).exits(2)
    assert "exists already" in run.stderr
    assert ns.get("ConfigMap", "settings")["data"] == {"A": "theirs"}


def test_a_retry_that_reattaches_changes_nothing_under_the_job(ns, jobtrail, file_of):
    job = ns.manifest(**stepped("echo up; step 1"))
    jobtrail("run", "--run-id=a", "-f", file_of(config_map(A="1"), job)).prints("up").process.kill()
    assert (
        "other work" in jobtrail("run", "--run-id=a", "-f", file_of(config_map(A="2"), job)).exits(2).stderr
    )
    ns.patch("ConfigMap", "settings", {"data": {"A": "edited"}})
    retry = jobtrail("run", "--run-id=a", "-f", file_of(config_map(A="1"), job)).prints("up")
    advance(ns, ns.running_pod(), 1)
    retry.exits(0)
    assert ns.get("ConfigMap", "settings")["data"] == {"A": "edited"}


def test_the_servers_warnings_are_shown(ns, jobtrail, manifest):
    twice = [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]
    run = jobtrail("run", "-f", manifest(script="true", container={"env": twice})).exits(0)
    assert run.stderr.count("hides previous definition") == 1


def test_a_dry_run_prints_what_would_be_sent_and_changes_nothing(ns, jobtrail, file_of):
    path = file_of(secret(stringData={"password": "hunter22"}), ns.manifest("true"))
    run = jobtrail("run", "--dry-run", "-e", "A=n", "-f", path).exits(0)
    login, job = yaml.safe_load_all(run.stdout)
    assert login["stringData"] == {"password": "***"}
    assert job["spec"]["template"]["spec"]["containers"][0]["env"] == [{"name": "A", "value": "n"}]
    assert (b"hunter22" in run.stdout, ns.get("Secret", "login"), ns.list("Job")) == (False, None, [])
    jobtrail("run", "--dry-run", "-f", file_of(ns.manifest("true", spec={"backoffLimit": -1}))).exits(2)


def test_a_cron_job_runs_now_as_kubectl_would_run_it(ns, jobtrail):
    ns.create(cron_job(ns, "echo nightly"))
    run = jobtrail("run", "--from", "cronjob/nightly", "--on-finish", "keep").exits(0)
    [ours] = ns.list("Job")
    theirs = json.loads(
        kubectl(ns, "create", "job", "a", "--from=cronjob/nightly", "--dry-run=server", "-ojson")
    )
    assert (run.lines, name_of(ours).startswith("nightly-manual-")) == (["nightly"], True)
    for field in ("labels", "annotations"):
        assert theirs["metadata"][field].items() <= ours["metadata"][field].items()
    assert ours["metadata"]["ownerReferences"][0]["uid"] == theirs["metadata"]["ownerReferences"][0]["uid"]
    assert ours["spec"]["template"]["spec"] == theirs["spec"]["template"]["spec"]


def test_a_cron_job_takes_another_command_and_keeps_its_log_without_a_history(ns, command):
    ns.create(cron_job(ns, "echo nightly", successfulJobsHistoryLimit=0))
    limited = ns.kubeconfig_with(token=ns.token(role("run") + role("manifests")))
    arguments = ("--from", "cj/nightly", "-e", "DAY=monday", "--", "sh", "-c", "echo $DAY")
    assert command("run", "--kubeconfig", limited, *arguments).exits(0).lines == ["monday"]


def test_a_job_that_was_stopped_runs_again_as_a_copy_and_is_itself_left_alone(ns, jobtrail):
    ns.job('echo "on $DAY"; [ -n "$DAY" ] || sleep 600')
    ns.running_pod()
    jobtrail("wait", "work", "--timeout", "1", "--on-give-up", "stop").exits(4)
    original = ns.finished()
    assert jobtrail("run", "--from", "job/work", "-e", "DAY=monday").exits(0).lines == ["on monday"]
    assert [(job["metadata"]["uid"], job["spec"]) for job in ns.list("Job")] == [
        (original["metadata"]["uid"], original["spec"])
    ]


def test_a_detached_run_prints_the_name_to_wait_for_and_starts_no_twin(ns, jobtrail):
    arguments = ("run", "--detach", "--run-id", "monday", "--image", "busybox", "--", "echo", "loaded")
    [name] = jobtrail(*arguments).exits(0).lines
    assert jobtrail("wait", name).exits(0).lines == ["loaded"]
    assert (jobtrail(*arguments).exits(0).lines, len(ns.list("Job"))) == ([name], 1)


def test_a_cron_job_that_is_missing_or_in_a_manifest_is_explained(ns, jobtrail, file_of):
    assert "cronjob/nightly does not exist" in jobtrail("run", "--from", "cronjob/nightly").exits(2).stderr
    assert "--from cronjob/nightly" in jobtrail("run", "-f", file_of(cron_job(ns, "true"))).exits(2).stderr


def test_an_image_runs_once_and_values_arrive_as_they_were_typed(ns, jobtrail):
    value = "a \"b\" 'c'\n$(HOSTNAME) $$ $$(X) é=$"
    script = 'printf "%s|%s\\n" "$A" "$0"; exit 3'
    run = jobtrail("run", "--image", "busybox", "-e", f"A={value}", "--", "sh", "-c", script, "$(A)").exits(1)
    assert (run.stdout.decode(), len(ns.pods())) == (f"{value}|$(A)\n", 1)
