"""The zip in Rundeck's own plugin loader and workflow engine, against the real cluster."""

import base64
import json
import sys
import time

import psutil
import pytest

from tests.e2e.command import role
from tests.e2e.rundeck.jobs import ENDLESS, example, generated, job_names
from tests.rundeck import CREATE, DELETE, RERUN, RUN, WAIT, Execution
from tests.rundeck_core.driver import LATER_CORE, RealExecution, install
from tests.support import until, until_idle

HOSTILE = 'it\'s "C:\\new\\temp" $(HOME) ${job.execid} żółć\nEVIL=1\n    privileged: true '
every_provider = pytest.mark.parametrize(
    ("provider", "node"), [(WAIT, "web"), (WAIT, None), (RUN, "web"), (RUN, None)]
)


@pytest.fixture(autouse=True)
def installed(rundeck_zip, tmp_path):
    install(rundeck_zip, tmp_path)


def await_end(script):
    until(lambda: not script.is_running() or script.status() == psutil.STATUS_ZOMBIE, what="the step to end")


@every_provider
def test_each_provider_works_with_options_and_a_stored_token(bare_rundeck, cluster, ns, provider, node):
    bare_rundeck.keys["keys/k8s/token"] = cluster.token + "\n"
    config = {"url": cluster.server, "token": "keys/k8s/token", "ssl_ca_cert": cluster.ca_file}
    script = "echo hello; sleep 1"
    if provider == WAIT:
        ns.job(script)
    config |= {"name": "work"} if provider == WAIT else generated(ns, script)
    step = RealExecution(bare_rundeck, {"ns": ns.name}).run(
        provider, config | {"namespace": "${option.ns}"}, node
    )
    assert (step.code, step.pod_lines) == (0, ["hello"]), step.out + step.err


@every_provider
def test_the_stand_in_starts_a_step_as_rundeck_does(bare_rundeck, tmp_path, provider, node):
    spy = tmp_path / "spy"
    spy.write_text(
        f"#!{sys.executable}\nimport json, os, sys\nprint(json.dumps([sys.argv, dict(os.environ)]))"
    )
    spy.chmod(0o755)
    service = f"project.plugin.{'WorkflowNodeStep' if node else 'WorkflowStep'}.{provider}"
    bare_rundeck.properties |= {
        f"{service}.{name}": "project's" for name in ("context", "url", "main_container")
    }
    bare_rundeck.keys["keys/config"] = "stored\n"
    bare_rundeck.secure["pw"], bare_rundeck.keeps_references = "hunter2", bool(LATER_CORE)
    config = {
        "interpreter": spy,
        "name" if provider == WAIT else "manifest": "${option.the-text} ${option.none} ${A} ${B:-c} ${ D} $E",
        "url": "",
        "stored_kubeconfig": "keys/config",
        "token": "keys/typo" if node else "",
        "mistyped": "dropped",
    }

    def seen_by(kind):
        execution = kind(bare_rundeck, {"the-text": HOSTILE})
        argv, variables = json.loads(*execution.run(provider, config, node).pod_lines)
        assert variables["RD_JOB_EXECID"] == str(execution.id)
        assert {"RD_PLUGIN_VARDIR", "RD_JOB_EXECUTIONUUID"} <= variables.keys()
        compared = ("RD_CONFIG_", "RD_OPTION_", "RD_SECUREOPTION_", "RD_NODE_NAME")
        return [each.rpartition("/")[2] for each in argv], {
            k: v for k, v in variables.items() if k.startswith(compared)
        }

    assert seen_by(Execution) == seen_by(RealExecution)


def test_the_old_plugins_chain_works_with_each_type_changed(rundeck, ns):
    execution, name = RealExecution(rundeck, {"day": "monday"}), {"name": "db-${job.execid}"}
    create = name | {
        "container_image": "busybox",
        "container_command": "sh -c",
        "container_args": "echo $DAY",
        "environments": "DAY=${option.day}",
    }
    chain = ((CREATE, create), (RERUN, name), (WAIT, name), (DELETE, name))
    steps = [execution.run(*each) for each in chain]
    assert [(step.code, step.err) for step in steps] == [(0, [])] * 4
    assert (steps[2].pod_lines, job_names(ns), ns.pods()) == (["monday"], set(), [])


def test_options_are_data_and_a_secure_one_is_only_in_its_secret(rundeck, ns):
    rundeck.secure["db-password"], rundeck.log_level = "hunter2\n'two'", "DEBUG"
    shows = 'for v in "${ TEXT}" "$PASSWORD" "${ EVIL:-none}"; do printf %s "$v" | base64 -w0; echo; done'
    config = {
        "manifest": json.dumps(ns.manifest(f'{shows}; echo "is $PASSWORD"; sleep 1')),
        "env": "TEXT from option.text",
        "secret_options": "PASSWORD from option.db-password",
        "config_file": ns.kubeconfig_with(ns.token(role("run") + role("secrets"))),
        "on_finish": "keep",
    }
    with RealExecution(rundeck, {"text": HOSTILE}).start(RUN, config) as step:
        [secret] = until(lambda: ns.list("Secret"), what="the run's Secret")
        step.wait()
    expected = [base64.b64encode(each.encode()).decode() for each in (HOSTILE, "hunter2\n'two'", "none")]
    assert (step.code, [line for line in step.out if line in expected]) == (0, expected), step.err
    assert "is ***" in step.out
    records = [path.read_text() for path in rundeck.home.glob("projects/**/jobtrail*/*") if path.is_file()]
    elsewhere = json.dumps([step.out, step.err, ns.list("Job"), ns.pods(), secret["metadata"], records])
    assert ("hunter2" in elsewhere, elsewhere.count(expected[1])) == (False, 1)  # the pod's own line
    assert (bool(ns.get("Job", "work")), ns.list("Secret")) == (True, [])


def test_the_example_with_a_password_leaves_its_job_for_a_retry_but_not_its_secret(rundeck, ns):
    rundeck.secure["password"] = "hunter2"
    [run] = example("run-with-a-password.yaml")
    step = RealExecution(rundeck, {"namespace": ns.name}).run(run["type"], run["configuration"], node=None)
    assert (step.code, step.pod_lines) == (0, ["the password has 7 characters"])
    [job] = ns.list("Job")
    assert (ns.list("Secret"), job["spec"]["ttlSecondsAfterFinished"]) == ([], 86400)


@pytest.mark.timed
def test_a_kill_deletes_the_job_within_15_seconds(rundeck, ns):
    with RealExecution(rundeck, {}).start(RUN, generated(ns, ENDLESS)) as step:
        step.wait_for("at work")
        until_idle(step.script().pid)
        step.kill_execution()
        killed_at = time.monotonic()
        until(lambda: all(job["metadata"].get("deletionTimestamp") for job in ns.list("Job")))
        assert 12 <= time.monotonic() - killed_at < 15
        assert step.wait() == 1


@pytest.mark.parametrize("also_the_step", [True, False], ids=["a service stops", "only the JVM stops"])
def test_a_shutdown_keeps_the_job_and_the_next_execution_adopts_it(rundeck, ns, also_the_step):
    config = generated(ns, "echo I am $HOSTNAME; sleep 600")
    with RealExecution(rundeck, {}).start(RUN, config) as step:
        first, script = step.wait_for("I am"), step.script()
        if also_the_step:
            script.terminate()
            step.wait_for("unless Rundeck shuts down")
        step.process.terminate()
        await_end(script)
    with RealExecution(rundeck, {}).start(RUN, config) as step:
        assert step.wait_for("I am") == first


def test_a_wrapper_around_python_that_is_killed_is_not_taken_for_rundeck(rundeck, ns, tmp_path):
    (wrapper := tmp_path / "wrapper").write_text('#!/bin/sh\npython3 "$@"\nexit $?\n')
    wrapper.chmod(0o755)
    config = generated(ns, ENDLESS) | {"interpreter": wrapper, "kill_delay": "2"}
    with RealExecution(rundeck, {}).start(RUN, config) as step:
        step.wait_for("at work")
        until_idle(step.script().children()[0].pid)
        for process in (*step.script().children(), step.script()):  # as Rundeck does from 5.6
            process.terminate()
        until(lambda: not job_names(ns), what="the Job to go")


def test_uploads_arrive_unchanged_and_a_retry_finds_them_moved(rundeck, ns):
    def run(execution):
        execution.upload(
            "code", "load.sh", b'DIR=a\r\necho "${0##*/} /data/${DIR} $1"; cat $JOBTRAIL_INPUTS/r*'
        )
        execution.upload("the-rows", "rows.csv", b"${option.x}\n")
        files = {"script": "option.code", "inputs": "${file.the-rows}\n${file.optional}"}
        return execution.run(RUN, files | {"image": "busybox", "command": "monday", "memory": "64Mi"})

    step = run(first := RealExecution(rundeck, {}))
    assert (step.code, step.pod_lines) == (0, ["load.sh /data/a monday", "${option.x}"]), step.err
    retry = run(first.retry())
    assert (retry.code, retry.err, len(job_names(ns))) == (0, [], 1)

    typed = rundeck.execute().run(RUN, {"image": "busybox", "script": "echo /data/${DIR}"})
    assert (typed.code, "Script: takes a file's path" in typed.err[0]) == (2, True)
