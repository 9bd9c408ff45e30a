"""A program that follows a release's docs still runs. What those do not show is free to change."""

import ast
import asyncio
import inspect
import json
import operator
import re

import pytest

import jobtrail
from tests.release.recorded import each_entry, read


def by_follow(job, **settings):
    async def last():
        return [update async for update in jobtrail.follow(job.submission, **settings)][-1]

    return asyncio.run(last())


def by_updates(job, **settings):
    with jobtrail.updates(job.submission, **settings) as stream:
        *_, last = stream
    return last


def by_wait(job, **settings):
    return jobtrail.wait(job.submission, **settings)


def by_run(job, **settings):
    return jobtrail.run(job.request["job"], run_id=job.request["run_id"], **settings)


def by_name(job, **settings):
    return jobtrail.wait("work", **settings)


def by_explain(job, **settings):
    return jobtrail.explain("work", **settings)


def by_give_up(job, **settings):
    checkpoint = jobtrail.Checkpoint()
    by_name(job, checkpoint=checkpoint, kubeconfig=job.server.kubeconfig)
    return asyncio.run(jobtrail.give_up(checkpoint, **settings))


SUBMITTING = [by_follow, by_updates, by_wait, by_run]
ALL = [*SUBMITTING, by_name, by_explain, by_give_up]


class SucceededJob:
    """One that the release submitted, and the request that reattaches to it."""

    def __init__(self, recorded, serve):
        self.request, self.uid = recorded["request"], recorded["workloads"][0]["uid"]
        self.submission = jobtrail.Submission(*map(self.request.get, ("job", "run_id", "round")))
        self.server = serve(recorded["state"])
        self.server.end_new_workloads_as(self.uid, recorded["state"])


@pytest.fixture
def job(commit, serve):
    return SucceededJob(read(commit, "jobs/fixed-name"), serve)


@pytest.fixture
def running(commit, serve):
    """A server with a Job that does not end."""
    return serve(read(commit, "commands/timed-out")["state"])


def found_the_job(answer):
    if isinstance(answer, jobtrail.Explanation):
        return "succeeded" in answer.report()[0]
    return bool(answer.uid)


def test_the_examples_run(commit, serve, tmp_path, monkeypatch, capsys):
    """They build on each other, and speak of `job.yaml`, and of the Job `nightly` in `etl`."""
    recorded = read(commit, "jobs/fixed-name")
    text = json.dumps(recorded).replace(recorded["state"]["namespace"], "etl")
    job = SucceededJob(json.loads(re.sub(r'"work\b', '"nightly', text)), serve)
    (tmp_path / "job.yaml").write_text(json.dumps(job.request["job"] | {"metadata": {"generateName": "a-"}}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(job.server.kubeconfig))
    names = {}
    exec("import contextlib", names)
    for example in read(commit, "examples"):
        code = compile(example, "example", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if inspect.iscoroutine(begun := eval(code, names)):
            asyncio.run(begun)
    assert "one" in capsys.readouterr().out.splitlines()
    assert names["outcome"].status == "succeeded"
    if "run_in_parts" in names:
        assert asyncio.run(names["run_in_parts"]("job.yaml")).status == "succeeded"


def test_the_names_that_the_docs_give_are_there():
    documented = """wait run dry_run explain follow updates start observe clean_up give_up Submission
        Checkpoint Connection Settings WaitSettings RunSettings SettingsError WorkloadError Update Lines
        Notice Status Outcome Explanation Overview Heal"""
    assert [name for name in documented.split() if not hasattr(jobtrail, name)] == []


def test_an_outcome_has_the_fields_that_the_docs_give(commit, serve):
    fields = """status succeeded has_verdict out_of_contact exit_code kind name namespace uid ref summary
        cause fix rule reason message details started_at ended_at attempts container_exit_code last_lines
        result gaps unread permanent fate workload_finished heals workloads"""
    outcome = jobtrail.wait("work", kubeconfig=serve(read(commit, "commands/failed")["state"]).kubeconfig)
    assert [name for name in fields.split() if not hasattr(outcome, name)] == []
    assert json.loads(json.dumps(outcome.to_dict()))["status"] == "failed"
    of_an_attempt = operator.attrgetter("container", "exit_code", "reason", "message", "node", "pod")
    assert of_an_attempt(outcome.attempts[0])[:2] == ("main", 7)
    with pytest.raises(jobtrail.WorkloadError) as raised:
        outcome.check()
    assert raised.value.outcome is outcome


def test_an_explanation_has_its_causes_and_its_stage_and_an_overview_its_report(running):
    explanation = jobtrail.explain("work", kubeconfig=running.kubeconfig)
    assert len(explanation.causes) == 1
    of_a_stage = operator.attrgetter("name", "summary", "pod", "container", "seconds", "message")
    assert of_a_stage(explanation.stage)[0] == "queue"
    assert "job/work" in jobtrail.explain(kubeconfig=running.kubeconfig).report()[0]


def test_a_dry_run_gives_its_objects_and_notices(job):
    manifest = job.request["job"] | {"metadata": {"name": "other"}}
    answer = jobtrail.dry_run(manifest, kubeconfig=job.server.kubeconfig)
    assert ([each["kind"] for each in answer.objects], list(answer.notices)) == (["Job"], [])
    assert job.server.created == []


def options_of(commit, call):
    """The options that the release's command had for the same purpose. A selector stands for the name."""
    flags = read(commit, "flags")[{by_explain: "explain", by_name: "wait"}.get(call, "run")]
    options = {name: each["sample"] for name, each in read(commit, "options").items() if name != "selector"}
    return {name: value for name, value in options.items() if "--" + name.replace("_", "-") in flags}


@pytest.mark.parametrize("call", ALL)
def test_every_option_is_taken_and_checked(commit, job, call):
    options = options_of(commit, call)
    assert found_the_job(call(job, kubeconfig=job.server.kubeconfig, **options))
    for name in options:
        with pytest.raises(jobtrail.SettingsError, match=name):
            call(job, kubeconfig=job.server.kubeconfig, **{name: "[not valid"})


@each_entry(("name", "released"), "options", lambda option: option["choices"])
def test_an_option_takes_the_choices_that_it_took(name, released, serve):
    for choice in released["choices"]:
        job = SucceededJob(read("b323af3", "jobs/fixed-name"), serve)
        assert by_run(job, kubeconfig=job.server.kubeconfig, **{name: choice}).uid == job.uid


def test_a_list_or_a_selector_stands_for_a_name(job):
    assert jobtrail.wait(["work"], kubeconfig=job.server.kubeconfig).uid == job.uid
    assert jobtrail.wait(selector="team=etl", kubeconfig=job.server.kubeconfig).uid == job.uid


@pytest.mark.parametrize("call", ALL)
def test_a_connection_and_a_context_choose_the_cluster(job, call):
    connection = jobtrail.Connection(kubeconfig=str(job.server.kubeconfig))
    with pytest.raises(jobtrail.SettingsError, match="absent"):
        call(job, connection=connection, context="absent")
    assert found_the_job(call(job, connection=connection, context="recorded"))


@pytest.mark.parametrize("call", SUBMITTING)
def test_without_tidy_the_job_is_kept_for_a_later_wait_to_delete(job, call):
    settings = {
        "kubeconfig": job.server.kubeconfig,
        "checkpoint": jobtrail.Checkpoint(),
        "on_finish": "delete",
    }
    assert (call(job, tidy=False, **settings).fate, job.server.deleted) == ("kept", [])
    assert (call(job, **settings).fate, job.server.deleted) == ("deleted", ["work"])


def test_a_job_whose_lines_the_caller_lost_is_kept(job):
    settings = {"kubeconfig": job.server.kubeconfig, "on_finish": "delete"}
    outcome = by_follow(job, output_error=lambda: "the disk is full", **settings)
    assert (outcome.unread, outcome.fate, job.server.deleted) == (True, "kept", [])


@pytest.mark.parametrize("call", [by_wait, by_run])
def test_on_update_gets_the_lines_and_the_outcome(job, call):
    seen = []
    outcome = call(job, kubeconfig=job.server.kubeconfig, on_update=seen.append)
    assert [each.to_text() for each in seen if isinstance(each, jobtrail.Lines)] == [["one"]]
    assert seen[-1] is outcome


def test_the_notice_no_result_says_that_a_result_is_absent(job):
    job.server.objects = list(job.server.of_kind("Job").values())
    seen = []
    assert by_name(job, kubeconfig=job.server.kubeconfig, on_update=seen.append).result is None
    assert "no-result" in [each.id for each in seen if isinstance(each, jobtrail.Notice)]


async def test_cancel_calls_a_wait_off(running):
    cancel = asyncio.Event()
    settings = {"kubeconfig": running.kubeconfig, "on_give_up": "suspend", "timeout": 10}
    async for update in jobtrail.follow("work", cancel=cancel, **settings):
        if isinstance(update, jobtrail.Status):
            cancel.set()
    assert (update.status, update.exit_code, update.fate) == ("interrupted", 130, "suspended")


def test_so_does_give_up(running):
    checkpoint = jobtrail.Checkpoint()
    with jobtrail.updates("work", kubeconfig=running.kubeconfig, checkpoint=checkpoint) as stream:
        next(update for update in stream if isinstance(update, jobtrail.Status))
    assert running.deleted == []
    outcome = asyncio.run(jobtrail.give_up(checkpoint, kubeconfig=running.kubeconfig, on_give_up="delete"))
    assert (outcome.status, outcome.fate, running.deleted) == ("interrupted", "deleted", ["work"])


@pytest.mark.parametrize(("name", "fate"), [("work", "kept"), ("other", "absent")])
def test_the_fate_of_a_job_that_was_only_waited_for(job, name, fate):
    assert jobtrail.wait(name, kubeconfig=job.server.kubeconfig, appear_timeout=0).fate == fate
