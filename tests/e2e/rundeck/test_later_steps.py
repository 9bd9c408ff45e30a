"""What a retry, or a new execution, does about the Job of an earlier step."""

import json

from tests.e2e.command import advance, stepped
from tests.e2e.operators import custom
from tests.e2e.rundeck.jobs import generated, job_names
from tests.rundeck import RUN
from tests.support import until_idle
from tests.unit.builders import documented_kinds

NAMED = "echo I am $HOSTNAME; sleep 600"


def abandon(execution, config):
    """Start a step, and end it as a crash of Rundeck's host would."""
    with execution.start(RUN, config) as step:
        return step.wait_for("I am")


def test_a_retry_does_not_reattach_to_a_job_that_the_killed_step_is_about_to_delete(rundeck, ns):
    execution, config = rundeck.execute(), generated(ns, NAMED) | {"kill_delay": "8"}
    with execution.start(RUN, config) as killed:
        first = killed.wait_for("I am")
        until_idle(killed.process.pid)
        killed.process.terminate()
        with execution.retry().start(RUN, config) as retry:
            assert retry.wait_for("I am") != first
        assert (killed.wait(), killed.err[-1]) == (143, "  The Job was deleted.")
    assert not any("reattached" in line for line in retry.out)


def test_a_new_execution_names_a_job_that_nobody_follows_but_not_one_that_is_followed(rundeck, ns):
    config = generated(ns, NAMED) | {"adopt": "false"}
    abandon(earlier := rundeck.execute(), config)
    [left] = job_names(ns)
    with rundeck.execute().start(RUN, config) as second:
        second.wait_for("I am")
        with rundeck.execute().start(RUN, config) as third:
            third.wait_for("I am")
    warning = f"execution {earlier.id} left job/{left} in {ns.name} running, and nobody follows it"
    for step in (second, third):
        [said] = [line for line in step.out if "nobody follows" in line]
        assert said.endswith(f'{warning}; it is not adopted, because "Adopt" is false')


def test_an_adopted_job_runs_once_even_if_the_new_execution_is_retried(rundeck, ns):
    config = generated(ns, **stepped("echo I am $HOSTNAME; step 1"))
    first = abandon(rundeck.execute(day="monday"), config)
    execution = rundeck.execute(day="monday")
    with execution.start(RUN, config) as step:
        assert step.wait_for("I am") == first
        advance(ns, ns.running_pod(), 1)
        assert step.wait() == 0
    assert "this execution adopts it" in step.out[0]
    assert (execution.retry().run(RUN, config).pod_lines, len(job_names(ns))) == ([first], 1)
    assert abandon(rundeck.execute(day="monday"), config) != first


def test_a_described_kind_is_adopted_too(rundeck, ns, operator):
    config = {"manifest": json.dumps(custom("Workflow", {})), "kinds": documented_kinds()[0]}
    with rundeck.execute().start(RUN, config) as first:
        first.wait_for("submitted")
    with rundeck.execute().start(RUN, config) as second:
        second.wait_for("this execution adopts it")
        second.wait_for("reattached")
        operator.set_status(ns.get("Workflow", "train"), phase="Succeeded")
        assert second.wait() == 0


def test_a_job_with_other_options_or_one_that_has_gone_is_not_adopted(rundeck, ns):
    config = generated(ns, NAMED) | {"env": "DAY from option.day"}
    first = abandon(rundeck.execute(day="monday"), config)
    with rundeck.execute(day="tuesday").start(RUN, config) as step:
        assert step.wait_for("I am") != first
    assert step.out[0].endswith("it is not adopted, because its options differ")
    for name in job_names(ns):
        ns.delete("Job", name)
    with rundeck.execute(day="monday").start(RUN, config) as step:
        step.wait_for("I am")
    assert "submitted" in step.out[0]
    assert len(list((rundeck.home / "var" / "jobtrail-runs").iterdir())) == 1


def test_other_work_is_adopted_only_if_the_step_says_so(rundeck, ns):
    config = generated(ns, NAMED) | {"step_id": "load"}
    abandon(rundeck.execute(), config)
    with rundeck.execute().start(RUN, config | {"env": "MODE=full"}) as step:
        second = step.wait_for("I am")
    assert "it is not adopted, because a field or a file may have changed since" in step.out[0]
    assert abandon(rundeck.execute(), config | {"adopt": "true"}) == second
    assert len(job_names(ns)) == 2


def test_a_job_that_cannot_be_read_is_neither_adopted_nor_doubled(rundeck, ns, proxy):
    config = generated(ns, NAMED) | {"config_file": proxy.kubeconfig}
    first = abandon(rundeck.execute(), config)
    [left] = job_names(ns)
    proxy.reply(f"/jobs/{left}", 403, times=None)
    step = rundeck.execute().run(RUN, config)
    assert (step.code, left in step.err[0], job_names(ns)) == (6, True, {left})
    proxy.clear()
    assert abandon(rundeck.execute(), config) == first


def test_a_killed_job_with_a_finished_pod_is_stopped_and_kept_but_not_adopted(rundeck, ns):
    indexed = {"completionMode": "Indexed", "completions": 2}
    script = f'[ "$JOB_COMPLETION_INDEX" = 0 ] && exit; {NAMED}'
    config = generated(ns, script, spec=indexed) | {"kill_delay": "1"}
    with rundeck.execute().start(RUN, config) as killed:
        killed.wait_for("I am")
        killed.process.terminate()
        assert killed.wait() == 143
    [stopped] = job_names(ns)
    assert ns.finished(stopped)["status"]["completedIndexes"] == "0"
    with rundeck.execute().start(RUN, config) as step:
        assert step.wait_for("jobtrail: ").startswith("jobtrail: submitted")


def test_without_a_place_for_records_the_step_runs_and_says_so(rundeck, ns):
    (rundeck.home / "var").touch()
    step = rundeck.execute().run(RUN, generated(ns, "true"))
    assert (step.code, "a retry will not find this step's Job" in step.out[0]) == (0, True)
