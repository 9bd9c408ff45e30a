"""An upgrade in the middle of a Job. The release runs from its own source."""

import json
import os
import subprocess
import sys

import pytest

from tests.e2e.command import advance, name_of, numbered, stepped
from tests.e2e.objects import FROM_SETTINGS, config_map, hungry, secret
from tests.release.recorded import RELEASES
from tests.release.source import unpack
from tests.release.waits import resume
from tests.support import ROOT, until


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The variables that make a process run the release."""
    return unpack(request.param, tmp_path_factory.mktemp("release")).environment


def test_a_checkpoint_saved_mid_log_is_resumed_with_every_line_once(ns, release):
    job = ns.job(**stepped("seq 1 100; step 1; seq 101 200; sleep 1"))
    program = [sys.executable, "-m", "tests.release.waits", ns.kubeconfig, "work", "100"]
    saved = json.loads(subprocess.check_output(program, cwd=ROOT, env=os.environ | release, timeout=120))
    advance(ns, ns.running_pod(), 1)
    resumed = resume("work", saved["checkpoint"], ns.kubeconfig)

    assert (saved["lines"], resumed["lines"]) == (numbered(1, 100), numbered(101, 200))
    assert (resumed["outcome"]["status"], resumed["outcome"]["uid"]) == ("succeeded", job["metadata"]["uid"])
    assert resumed["gaps"] == []
    assert [each for each in resumed["notices"] if "started" in each] == []


def test_a_job_that_the_release_submitted_is_reattached_to_with_no_twin(ns, jobtrail, release, tmp_path):
    manifest = ns.manifest(
        **stepped("echo one; step 1; echo two; sleep 1", spec={"ttlSecondsAfterFinished": 1})
    )
    (tmp_path / "job.json").write_text(json.dumps(manifest | {"metadata": {"generateName": "nightly-"}}))
    arguments = "run", "-f", tmp_path / "job.json", "--run-id", "nightly/42", "--on-finish", "keep"
    killed = jobtrail(*arguments, env=release).prints("one")
    killed.process.kill()
    killed.process.wait()
    [job], [pod] = ns.list("Job"), ns.pods()
    assert job["spec"]["ttlSecondsAfterFinished"] == 3600

    retry = jobtrail(*arguments).shows(f"reattached to job/{name_of(job)}").prints("one")
    assert [each["metadata"]["uid"] for each in ns.list("Job")] == [job["metadata"]["uid"]]
    assert [name_of(each) for each in ns.pods()] == [name_of(pod)]
    advance(ns, pod, 1)
    assert retry.exits(0).lines == ["one", "two"]
    until(lambda: not ns.list("Job"), what="the restored TTL to remove the Job")


def test_a_run_that_the_release_was_healing_when_it_was_killed_is_finished(ns, proxy, jobtrail, tmp_path):
    (tmp_path / "release").mkdir()
    release = unpack("b323af3", tmp_path / "release").environment
    job = hungry(40)
    job["container"] |= FROM_SETTINGS
    objects = [config_map(annotations={"jobtrail/lifetime": "run"}), ns.manifest(**job)]
    (tmp_path / "all.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    arguments = "run", "-f", tmp_path / "all.json", "--run-id", "a", "--heal", "memory", "--idempotent"
    proxy.withhold(f"DELETE /apis/batch/v1/namespaces/{ns.name}/jobs/work", then_refuse=True)
    killed = jobtrail(*arguments, via=proxy, env=release).prints("> 32")
    until(lambda: not ns.get("Job", "work"), what="the release to delete the Job that it heals")
    killed.process.kill()
    killed.process.wait()
    [placeholder] = ns.list("Job")
    assert name_of(placeholder).startswith("work-heal-")

    retry = jobtrail(*arguments, "--on-finish", "keep", "-o", "json").exits(0)
    updates = [json.loads(line) for line in retry.lines]
    assert [each["text"] for each in updates if each["type"] == "line"] == ["> 64"]
    assert [each["kind"] for each in retry.outcome["heals"]] == ["memory"]
    assert [each["metadata"]["uid"] for each in ns.list("Job")] == [retry.outcome["uid"]]
    [source] = ns.list("Job")[0]["spec"]["template"]["spec"]["containers"][0]["envFrom"]
    owners = ns.get("ConfigMap", source["configMapRef"]["name"])["metadata"]["ownerReferences"]
    assert retry.outcome["uid"] in [each["uid"] for each in owners]


def test_what_the_release_applied_loses_what_is_dropped_and_keeps_what_others_added(ns, jobtrail, tmp_path):
    def apply(keys, annotations, **settings):
        data = dict.fromkeys(keys, "x")
        job = ns.manifest("true", spec={"completions": 0}) | {"metadata": {"generateName": "work-"}}
        objects = [config_map(annotations=annotations, **data), secret(stringData=data), job]
        (tmp_path / "all.json").write_text(json.dumps({"kind": "List", "items": objects}))
        return jobtrail("run", "-f", tmp_path / "all.json", "--on-finish=keep", **settings).exits(0)

    (tmp_path / "release").mkdir()
    apply("AB", {"jobtrail/lifetime": "run"}, env=unpack("b323af3", tmp_path / "release").environment)
    ns.patch("ConfigMap", "settings", {"data": {"THEIRS": "x"}})
    assert "overwritten" not in apply("BC", {}).stderr
    settings = ns.get("ConfigMap", "settings")
    assert (set(settings["data"]), set(ns.get("Secret", "login")["data"])) == ({*"BC", "THEIRS"}, {*"BC"})
    assert "ownerReferences" not in settings["metadata"]
