"""Both steps, run out of the unpacked zip on a bare Python, against the real cluster."""

import json
import re
import time

import pytest
import yaml

from tests import demo
from tests.e2e.objects import FROM_SETTINGS, config_map, cron_job, hungry
from tests.e2e.rundeck.jobs import ENDLESS, example, generated, job_names
from tests.rundeck import DIRECTIVES, RUN, WAIT
from tests.support import until, until_idle


@pytest.fixture
def by_token(bare_rundeck, cluster, ns):
    """The settings of a wait for a short Job, by URL and a stored token."""
    bare_rundeck.keys["keys/k8s/token"] = cluster.token + "\n"
    ns.job("echo hello; sleep 1")
    return {"name": "work", "namespace": ns.name, "url": cluster.server, "token": "keys/k8s/token"}


def test_wait_follows_a_job_that_waits_for_a_node_and_loses_a_pod(cluster, bare_rundeck, capsys):
    demo.play(cluster, bare_rundeck)
    assert "succeeded" in capsys.readouterr().out


def test_a_step_of_kubernetes_wait_job_works_and_outlasts_retries_times_sleep(bare_rundeck, ns):
    execution = bare_rundeck.execute()
    ns.job("echo one; sleep 12; echo two; sleep 1", name=f"db-{execution.id}")
    theirs = {
        "name": "db-${job.execid}",
        "namespace": ns.name,
        "retries": "5",
        "sleep": "1",
        "show_log": "true",
        "verify_ssl": "false",
        "debug": "false",
        "interpreter": "python",
    }
    bare_rundeck.environment["RD_NODE_KUBERNETES_CONFIG_FILE"] = str(ns.kubeconfig)
    step = execution.run(WAIT, theirs)
    assert (step.code, step.pod_lines, step.err) == (0, ["one", "two"], [])


def test_retries_times_sleep_bounds_an_outage(rundeck, ns, proxy):
    ns.job(ENDLESS)
    config = {"name": "work", "config_file": proxy.kubeconfig, "retries": 4, "sleep": 2}
    with rundeck.execute().start(WAIT, config) as step:
        step.wait_for("at work")
        proxy.refuse()
        assert step.wait() == 6
    assert job_names(ns) == {"work"}


def test_a_failed_job_is_exit_1_and_only_the_verdict_is_an_error(rundeck, ns):
    ns.job("echo complaint >&2; sleep 1; exit 7")
    [wait] = example("wait-for-a-job.yaml")
    step = rundeck.execute(name=" work ", namespace=ns.name).run(
        wait["type"], wait["configuration"], node=None
    )
    assert (step.code, step.pod_lines) == (1, ["complaint"])
    assert step.err[0].startswith("jobtrail: job/work ")
    assert "exited with code 7" in step.err[0]


def test_text_and_colour_survive_the_c_locale(rundeck, ns):
    config = {
        "manifest": json.dumps(
            ns.manifest(r"printf '\033[31mżółć 日本\033[0m\n\377\n'; sleep 1"), ensure_ascii=False
        )
    }
    step = rundeck.execute().run(RUN, config)
    assert step.code == 0
    assert "\n\x1b[31mżółć 日本\x1b[0m\n".encode() + b"\xff\n" in step.stdout.read_bytes()


def test_a_pods_directives_are_obeyed_only_when_allowed(rundeck, ns):
    text = r"RUNDECK:DATA:a=1\n50%%\rRUNDECK:PID:0\n#BEGIN:RUNDECK:DATATYPE:text/html\n"
    ns.job(f"printf '{text}' | tee /dev/termination-log; sleep 1; exit 1")
    execution = rundeck.execute()
    step = execution.run(WAIT, {"name": "work", "export_data": "yes", "debug": "True"})
    assert "> RUNDECK:DATA:a=1" in step.out
    assert all(line.startswith("RUNDECK:DATA:jobtrail_") for line in step.out if line.startswith(DIRECTIVES))
    assert execution.data["jobtrail_status"] == "failed"
    assert json.loads(execution.data["jobtrail_result"]).startswith("RUNDECK:DATA:a=1\n")

    execution.run(WAIT, {"name": "work", "allow_directives": "true"})
    assert execution.data["a"] == "1"


def test_a_stored_token_works_with_a_ca_and_stays_secret(bare_rundeck, by_token, cluster):
    step = bare_rundeck.execute().run(WAIT, by_token | {"ssl_ca_cert": cluster.ca_file, "debug": "true"})
    assert (step.code, step.pod_lines, step.err) == (0, ["hello"], [])
    assert any(line.startswith("jobtrail: debug: ") for line in step.out)
    assert cluster.token not in step.stdout.read_text()


def test_an_untrusted_certificate_names_both_ways_out(bare_rundeck, by_token):
    step = bare_rundeck.execute().run(WAIT, by_token)
    assert step.code == 6
    assert all(way in " ".join(step.err) for way in ("ssl_ca_cert", "verify_ssl"))

    step = bare_rundeck.execute().run(WAIT, by_token | {"verify_ssl": "false"})
    assert (step.code, step.err) == (0, [])
    assert step.out[0].startswith('jobtrail: warning: "Verify TLS" is false')


def test_a_stored_kubeconfig_and_a_manifest_file_work(bare_rundeck, ns, tmp_path):
    bare_rundeck.keys["keys/k8s/config"] = ns.kubeconfig.read_text()
    (tmp_path / "job.yaml").write_text(yaml.safe_dump(ns.manifest("echo hello; sleep 1")))
    config = {"manifest_file": tmp_path / "job.yaml", "stored_kubeconfig": "keys/k8s/config", "token": ""}
    step = bare_rundeck.execute().run(RUN, config)
    assert (step.code, step.pod_lines, step.err) == (0, ["hello"], [])


def test_a_projects_rules_apply_and_a_stuck_job_is_deleted(rundeck, ns):
    rules = "- id: image-not-found\n  grace: 0\n"
    rundeck.properties[f"project.plugin.WorkflowNodeStep.{RUN}.rules"] = rules
    step = rundeck.execute().run(RUN, generated(ns, "true", container={"image": "busybox:no-such-tag"}))
    assert step.code == 3
    assert "image-not-found" in " ".join(step.err)
    assert not any("giving up if" in line for line in step.out)
    until(lambda: not job_names(ns), what="the Job to go")


def test_the_example_passes_its_result_on_and_a_retry_does_not_run_it_again(rundeck, ns):
    run, echo = example("run-and-use-the-result.yaml")
    execution = rundeck.execute(namespace=ns.name, source='it\'s "new"')
    step = execution.run(run["type"], run["configuration"], node=None)
    assert (step.code, step.err) == (0, [])
    assert execution.expand(echo["exec"]) == f"echo {execution.data['jobtrail_name']} loaded 300 rows"
    assert 'loaded 300 rows of it\'s "new"' in step.out

    again = execution.retry().run(run["type"], run["configuration"], node=None)
    assert (again.code, job_names(ns)) == (0, {execution.data["jobtrail_name"]})


@pytest.mark.timed
def test_without_a_kill_delay_a_kill_deletes_the_job_within_a_second(rundeck, ns):
    with rundeck.execute().start(RUN, generated(ns, ENDLESS) | {"kill_delay": 0}) as step:
        step.wait_for("at work")
        until_idle(step.process.pid)
        killed_at = time.monotonic()
        step.process.terminate()
        assert step.wait() == 143
        assert time.monotonic() - killed_at < 1
    assert "  The Job was deleted." in step.err
    until(lambda: not job_names(ns) and not ns.pods(), what="the Job and its pod to go")


def test_killing_a_wait_keeps_the_job_and_says_so(rundeck, ns):
    ns.job(ENDLESS)
    with rundeck.execute().start(WAIT, {"name": "work"}) as step:
        step.wait_for("at work")
        step.process.terminate()
        assert step.wait() == 143
    assert "still in the cluster" in step.err[-2]
    assert step.err[-1].endswith(f"jobtrail wait -n {ns.name} job/work")
    assert job_names(ns) == {"work"}


def test_identical_steps_each_keep_their_own_job_across_a_retry(rundeck, ns):
    config = generated(ns, "echo I am $HOSTNAME of ${job.execid}; sleep 600")

    def pods_of_two_steps(execution):
        # Leaving the block kills both outright, as a crash of Rundeck's host would.
        with execution.start(RUN, config) as one:
            first = one.wait_for("I am")
            with execution.start(RUN, config) as two:
                return first, two.wait_for("I am")

    execution = rundeck.execute()
    first, second = pods_of_two_steps(execution)
    assert first != second
    assert pods_of_two_steps(execution.retry()) == (first, second)
    assert len(job_names(ns)) == 2


def test_a_retry_runs_the_first_step_again_and_leaves_the_seconds_job_to_it(rundeck, ns):
    # The manifests are identical. A pod stays only if it starts while the ConfigMap exists.
    stay = {"envFrom": [{"configMapRef": {"name": "stay", "optional": True}}]}
    config = generated(ns, 'echo "I am $HOSTNAME"; sleep 1; [ -z "$STAY" ] || sleep 600', container=stay)
    execution = rundeck.execute()
    assert execution.run(RUN, config).code == 0
    ns.create({"kind": "ConfigMap", "metadata": {"name": "stay"}, "data": {"STAY": "yes"}})
    with execution.start(RUN, config) as second:
        running = second.wait_for("I am")

    retry = execution.retry()
    with retry.start(RUN, config) as first:
        assert first.wait_for("I am") != running
    with retry.start(RUN, config) as second:
        assert second.wait_for("I am") == running


def test_a_retry_after_a_failure_starts_afresh(rundeck, ns):
    config = generated(ns, "echo $HOSTNAME; sleep 1; exit 1")
    execution = rundeck.execute()
    first, second = execution.run(RUN, config), execution.retry().run(RUN, config)
    assert (first.code, second.code) == (1, 1)
    assert first.pod_lines != second.pod_lines


def test_a_manifest_brings_its_other_objects_and_several_jobs(rundeck, ns):
    jobs = [ns.manifest("echo $A", name=name, container=FROM_SETTINGS) for name in ("one", "two")]
    step = rundeck.execute().run(RUN, {"manifest": yaml.safe_dump_all([config_map(A="set"), *jobs])})
    assert (step.code, sorted(step.pod_lines)) == (0, ["[one] set", "[two] set"])


def test_an_image_runs_a_command_with_variables_as_they_were_typed(rundeck):
    settings = {
        "image": "busybox",
        "command": """sh -c 'echo "$A|$B|$0"; sleep 1' $HOME""",
        "env": 'A=one, "two"\r\nB=$(A)\r\n',
    }
    step = rundeck.execute().run(RUN, settings)
    assert (step.code, step.pod_lines) == (0, ['one, "two"|$(A)|$HOME'])


def test_a_cron_job_runs_now_and_a_selector_finds_its_job(rundeck, ns):
    ns.create(cron_job(ns, "echo nightly"))
    step = rundeck.execute().run(RUN, {"from": "cronjob/nightly", "on_finish": "keep"})
    assert (step.code, step.pod_lines) == (0, ["nightly"])
    step = rundeck.execute().run(WAIT, {"selector": "app=etl", "created_within": "5m", "timestamps": "true"})
    assert step.code == 0
    assert re.fullmatch(r"20\d\d-\S+Z nightly", *step.pod_lines)


def test_a_run_is_healed_within_one_step(rundeck, ns):
    step = rundeck.execute().run(RUN, generated(ns, **hungry(40)) | {"heal": "memory", "idempotent": "true"})
    assert (step.code, step.pod_lines) == (0, ["> 32", "> 64"])
