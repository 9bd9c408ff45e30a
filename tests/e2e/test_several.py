"""Several workloads in one call, the right one of a name, and a person's habits."""

import asyncio
import json
import os
import re
import subprocess
import sys
import time
from contextlib import aclosing
from pathlib import Path

import pytest
import yaml

import jobtrail as library
from tests.cluster.programs import find
from tests.e2e.command import advance, name_of, role, stepped
from tests.e2e.objects import cron_job
from tests.e2e.operators import owned_by
from tests.support import until


@pytest.fixture
def together(ns, tmp_path):
    def write(**scripts):
        jobs = [ns.manifest(script, name=name) for name, script in scripts.items()]
        (tmp_path / "jobs.yaml").write_text(yaml.safe_dump_all(jobs))
        return tmp_path / "jobs.yaml"

    return write


def job_names(ns):
    return sorted(name_of(job) for job in ns.list("Job") if "deletionTimestamp" not in job["metadata"])


def labelled(ns, name, app):
    job = ns.manifest(f"echo from {name}", name=name)
    job["metadata"]["labels"] = {"app": app}
    ns.create(job)


def test_workloads_run_together_and_their_lines_say_whose_they_are(ns, jobtrail, together):
    run = jobtrail("run", "-f", together(a="echo one", b="echo two")).exits(0)
    assert (sorted(run.lines), job_names(ns)) == (["[a] one", "[b] two"], [])
    assert "all 2 workloads succeeded" in run.stderr


def test_the_exit_code_is_that_of_the_first_in_order_that_did_not_succeed(ns, jobtrail):
    ns.job("true", name="fine")
    ns.job("exit 1", name="fails")
    ns.finished("fails")
    ns.finished("fine")
    wait = jobtrail("wait", "fine", "absent", "fails", "--appear-timeout=2", "-o", "json").exits(5)
    outcomes = [each for each in map(json.loads, wait.lines) if each["type"] == "outcome"]
    assert [each["status"] for each in outcomes] == ["succeeded", "gone", "failed"]
    jobtrail("wait", "fails", "absent", "--appear-timeout=2").exits(1)


def test_a_retry_runs_only_the_workload_that_failed(ns, jobtrail, together):
    path = together(good="true", bad="exit 1")
    jobtrail("run", "--run-id=a", "-f", path).exits(1)
    before = {name: ns.get("Job", name)["metadata"]["uid"] for name in ("good", "bad")}
    jobtrail("run", "--run-id=a", "-f", path).exits(1)
    assert [name for name, uid in before.items() if ns.get("Job", name)["metadata"]["uid"] != uid] == ["bad"]


def test_a_signal_gives_up_on_all(ns, jobtrail, together):
    run = jobtrail("run", "-f", together(a="echo up; sleep 600", b="echo up; sleep 600"))
    run.prints("[a] up").prints("[b] up").cancel()
    run.exits(143)
    assert job_names(ns) == []


def test_a_selector_follows_every_match_and_needs_only_to_read(ns, command):
    for name, app in (("a", "migrate"), ("b", "migrate"), ("c", "other")):
        labelled(ns, name, app)
    limited = ("--kubeconfig", ns.kubeconfig_with(token=ns.token(role("wait"))))
    assert sorted(command("wait", "-l", "app=migrate", *limited).exits(0).lines) == [
        "[a] from a",
        "[b] from b",
    ]
    assert len(command("wait", "--all", *limited).exits(0).lines) == 3
    assert command("wait", "-l", "app notin (migrate)", *limited).exits(0).lines == ["from c"]


def test_no_match_is_never_a_success_and_a_bad_selector_is_the_users_mistake(jobtrail):
    assert "app=absent" in jobtrail("wait", "-l", "app=absent", "--appear-timeout=1").exits(5).stderr
    jobtrail("wait", "--all", "--appear-timeout=1").exits(5)
    jobtrail("wait", "-l", "app in a&b").exits(2)


def test_last_weeks_job_is_pointed_out_or_passed_over(ns, jobtrail):
    ns.job("echo old")
    ns.finished()
    time.sleep(6)
    assert re.search(r"had already succeeded \d+s ago", jobtrail("wait", "work").exits(0).stderr)
    waits = [
        jobtrail("wait", target, "--created-within=3", "--appear-timeout=60") for target in ("work", "--all")
    ]
    waits[0].shows("job/work").keeps_waiting(2)
    ns.delete("Job", "work")
    until(lambda: not ns.get("Job", "work"))
    ns.job("echo new; exit 1")
    assert [wait.exits(1).lines for wait in waits] == [["new"], ["new"]]


@pytest.mark.parametrize(("is_rewound", "again"), [(False, []), (True, [b"a1", b"b1"])])
def test_a_checkpoint_carries_a_wait_for_several_to_another_process(ns, is_rewound, again):
    for name in "ab":
        ns.job(**stepped(f"echo {name}1; step 1; echo {name}2", name=name))
    checkpoint, seen = library.Checkpoint(), []

    async def follow(checkpoint, enough):
        updates = library.follow(None, selector="*", checkpoint=checkpoint, kubeconfig=ns.kubeconfig)
        async with aclosing(updates):
            async for update in updates:
                seen.extend(getattr(update, "lines", ()))
                if len(seen) == enough:
                    break
        return update

    asyncio.run(follow(checkpoint, 2))
    ns.job("true", name="later")
    for pod in ns.list("Pod", "job-name in (a, b)"):
        advance(ns, pod, 1)
    saved = checkpoint.rewound() if is_rewound else checkpoint
    outcome = asyncio.run(follow(library.Checkpoint.loads(saved.dumps()), None))
    assert sorted(seen) == sorted([b"a1", b"a2", b"b1", b"b2", *again])
    assert [(each.name, each.status) for each in outcome.workloads] == [
        ("a", "succeeded"),
        ("b", "succeeded"),
        ("later", "succeeded"),
    ]


def test_explain_without_a_name_lists_what_needs_attention(ns, jobtrail):
    ns.job("true", name="fine")
    ns.job("exit 3", name="fails")
    ns.job("true", name="typo", container={"image": "No Such Image"})
    ns.finished("fine")
    ns.finished("fails")
    until(lambda: "job/typo" in "".join(jobtrail("explain").exits(0).lines))
    said = "\n".join(jobtrail("explain").exits(0).lines)
    assert "2 of 3 workloads" in said
    assert ("No Such Image" in said, "job/fails" in said, "job/fine" in said) == (True, True, False)


def test_a_log_folder_has_each_container_run_and_the_outcome(ns, jobtrail, manifest, tmp_path):
    path = manifest(script="echo from $HOSTNAME; exit 1", spec={"backoffLimit": 1})
    run = jobtrail("run", "-f", path, "--timestamps", "--log-dir", tmp_path / "new" / "logs").exits(1)
    files = {file.name: file.read_text() for file in (tmp_path / "new" / "logs").iterdir()}
    assert json.loads(files.pop("outcome.json"))["status"] == "failed"
    assert sorted(files) == sorted(f"{name_of(pod)}_main_0.log" for pod in ns.pods())
    assert sorted("".join(files.values()).splitlines()) == run.lines
    assert all(re.fullmatch(r"20\d\d-\d\d-\d\dT\S+Z from work-\w+", line) for line in run.lines)


def test_kubectl_finds_the_plugin(ns):
    ns.job("echo hello")
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = [find("kubectl"), "jobtrail", "wait", "work", "--kubeconfig", ns.kubeconfig]
    assert subprocess.check_output(command, env=os.environ | path, text=True) == "hello\n"


def test_a_selector_follows_a_match_that_appears_while_it_waits(ns, jobtrail):
    labelled = {"template": {"metadata": {"labels": {"app": "etl"}}}}
    ns.job(**stepped("echo early; step 1", name="early", spec=labelled))
    wait = jobtrail("wait", "-l", "app=etl").shows("early")
    early = ns.running_pod()
    ns.job("echo last words; exit 1", "late", spec=labelled)
    wait.shows("job/late failed")
    advance(ns, early, 1)
    assert "last words" in wait.exits(1).stdout.decode()


def test_runs_of_a_cron_job_that_forbids_overlap_take_turns(ns, jobtrail):
    cron = ns.create(cron_job(ns, "date +%s; sleep 2; date +%s", concurrencyPolicy="Forbid"))
    scheduled = ns.manifest(**stepped("step 1", name="scheduled"))
    scheduled["metadata"] |= owned_by(cron)
    ns.create(scheduled)
    rivals = [jobtrail("run", "--from", "cronjob/nightly") for _ in range(2)]
    for rival in rivals:
        rival.shows("it is queued behind job/scheduled")
    advance(ns, ns.running_pod(), 1)
    (_, first_ended), (second_began, _) = sorted(rival.exits(0).lines for rival in rivals)
    assert first_ended <= second_began
