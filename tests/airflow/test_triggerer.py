"""What happens to a deferred task when its triggerer is killed, paused or flooded."""

import signal
import time
from contextlib import contextmanager

import pytest

from tests.airflow.api import PATIENCE
from tests.airflow.stage import GATE, Stage, mentions, repeats_in_count, starting
from tests.support import until

NOTICE = "jobtrail: going on after the triggerer stopped; the last few lines may be repeated"


def goes_on(task):
    """Wait for the notice, and then for two seconds' worth of new lines."""
    task.shows(NOTICE)
    task.shows(f"> {int(starting('> ', task.log())[-1][2:]) + 10}")
    assert task.state == "deferred"


def has_logged(triggerer, task, text):
    """What Airflow logs as a trigger ends goes to the triggerer's output, if the task's log has closed."""
    own = [line for line in triggerer.output.read_text().splitlines() if task.run_id in line]
    return mentions(own + task.log(), text)


def freezes_without_locks(triggerer, database):
    """Frozen in the middle of a write, it would keep that row from its successor."""
    triggerer.signal_all(signal.SIGSTOP)
    writing = "backend_xid IS NOT NULL AND state_change < now() - interval '0.9 s'"
    time.sleep(1)
    if locks := database.query(f"SELECT pid FROM pg_stat_activity WHERE {writing}").strip():
        triggerer.signal_all(signal.SIGCONT)
    return not locks


def test_after_a_triggerer_is_killed_the_next_goes_on_or_else_a_worker_does(stage):
    """One test, since its tasks share a restart. For two, the next lacks jobtrail or the credentials."""
    airflow, deployment = stage.airflow, stage.airflow.deployment
    airflow.connect("unmounted", kube_config_path=str(deployment.home / "missing"))
    changes = [
        "classpath = 'not_installed.Trigger'",
        "kwargs = replace(kwargs, 'kubernetes_default', 'unmounted')",
    ]
    with stage.cluster.namespace() as ns:
        ns.job(f"{GATE}; echo '> last'; sleep 1")
        hindered = [airflow.trigger("waiting", namespace=ns.name) for _ in changes]
        counting = stage.count()
        for task in hindered:
            task.reaches("deferred")
        deployment.triggerer.kill()
        for task, change in zip(hindered, changes, strict=True):
            its_trigger = f"SELECT trigger_id FROM task_instance WHERE run_id = '{task.run_id}'"
            deployment.database.query(f"UPDATE trigger SET {change} WHERE id = ({its_trigger})")
        deployment.start_triggerer()

        goes_on(counting)
        stage.release()
        for task in hindered:
            task.shows("a worker tries from here")
        Stage(airflow, stage.cluster, ns).release()
        assert [task.ends() for task in (counting, *hindered)] == ["success"] * 3
    assert repeats_in_count(counting.log()) <= 15
    assert [starting("> ", task.log()) for task in hindered] == [["> last"], ["> last"]]


def test_a_triggerer_that_wakes_to_find_its_trigger_moved_leaves_the_job_alone(stage):
    deployment = stage.airflow.deployment
    task = stage.count()
    sleeper, successor = deployment.triggerer, deployment.start_triggerer()
    until(lambda: freezes_without_locks(sleeper, deployment.database))
    goes_on(task)
    sleeper.signal_all(signal.SIGCONT)
    for event in ("invoking on_kill", "trigger completed"):  # Airflow takes the move for a user's action
        until(lambda event=event: has_logged(sleeper, task, event), PATIENCE, event)
    sleeper.kill()

    assert deployment.triggerer is successor
    assert stage.job_uid()
    stage.release()
    assert task.ends() == "success"
    repeats_in_count(task.log())


def flood(lines):
    return f"""awk 'BEGIN {{ for (n = 1; n <= {lines}; n++) printf "> %098d\\n", n }}'"""


def test_a_flood_stays_deferred_arrives_whole_and_delays_nobody(stage, tmp_path):
    lines, long_line = 30_000, "printf '= %060000d\\n' 7"
    bystander = stage.airflow.trigger("bystander", path=str(tmp_path / "fire"))
    task = stage.live(f"{GATE}; {flood(lines)}; {long_line}; echo '- last'; {GATE}")
    until((tmp_path / "fire.started").exists, PATIENCE, "somebody else's trigger to start")
    stage.release()
    task.shows("- last")
    assert task.state == "deferred"
    stage.release()
    (tmp_path / "fire").touch()

    assert (task.ends(), bystander.ends()) == ("success", "success")
    log = task.log()
    assert [int(line[2:]) for line in starting("> ", log)] == list(range(1, lines + 1))
    assert f"= {7:060000}- last" in "".join(log)
    assert 0 < bystander.xcom() < 2  # its longest pause


@pytest.mark.side_by_side
def test_a_line_that_no_record_can_hold_goes_to_a_worker_and_arrives_whole(stage):
    task = stage.live(f"{GATE}; printf '> %0300000d\\n' 7; {GATE}")
    stage.release()
    task.reaches("running")
    stage.release()
    assert task.ends() == "success"
    assert starting("> ", task.log()) == [f"> {7:0300000}"]
    assert mentions(task.log(), "a worker follows it from here")


@contextmanager
def slow_triggerer(database):
    """Its supervisor reads 4 KiB of log for each round of queries, and this makes a round take 0.3 s."""
    database.query(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_sleep(0.3); RETURN NULL; END';"
        "CREATE TRIGGER slow BEFORE DELETE ON trigger EXECUTE FUNCTION dawdle()"
    )
    try:
        yield
    finally:
        database.query("DROP FUNCTION dawdle CASCADE")


def test_without_a_spool_a_flood_that_the_triggerer_cannot_take_goes_to_a_worker(stage):
    lines = 10_000
    task = stage.live(f"{GATE}; {flood(lines)}; {GATE}", spool_limit="0")
    with slow_triggerer(stage.airflow.deployment.database):
        stage.release()
        task.reaches("running")
    stage.release()
    assert task.ends() == "success"
    assert [int(line[2:]) for line in starting("> ", task.log())] == list(range(1, lines + 1))


def test_a_task_that_is_stopped_does_not_wait_for_its_spool_and_says_so(stage):
    task = stage.live(f"{GATE}; {flood(50_000)}; sleep 600")
    with slow_triggerer(stage.airflow.deployment.database):
        stage.release()
        task.shows(f"> {1:098}")
        task.mark("failed")
        until(lambda: stage.ns.pods()[0]["status"]["phase"] == "Failed", PATIENCE, "its pod to be stopped")
    task.shows("stopped before the triggerer could show all the lines")
    task.shows("The Job was stopped, and is kept")
    assert stage.job_uid()


@pytest.mark.parametrize(("lines", "width"), [(20, 7000), (190, 700)], ids=["fit the socket", "overfill it"])
def test_a_triggerer_with_a_slow_database_loses_no_line_and_is_not_blocked(stage, tmp_path, lines, width):
    deployment = stage.airflow.deployment
    task = stage.live(f"{GATE}; printf '> %0{width}d\\n' $(seq {lines})")
    bystander = stage.airflow.trigger("bystander", path=str(tmp_path / "fire"))
    until((tmp_path / "fire.started").exists, PATIENCE, "somebody else's trigger to start")
    with slow_triggerer(deployment.database):
        stage.release()
        assert task.ends() == "success"

    assert [int(line[-9:]) for line in starting("> ", task.log())] == list(range(1, lines + 1))
    assert not mentions(task.log(), "may be missing")
    (tmp_path / "fire").touch()
    assert bystander.ends() == "success"
    assert 0 < bystander.xcom() < 2  # its longest pause; a full socket would take over 3 s to drain


@pytest.mark.long
def test_a_job_that_ends_as_the_deferring_worker_exits_succeeds(stage):
    """The scheduler's race lasts for one of its rounds, so each task's worker exits a second later."""
    stage.live("true").reaches("success")  # a triggerer is slow to start its first trigger
    stage.becomes_empty()
    stage.ns.job(GATE)
    pod = stage.pod()
    first = stage.airflow.trigger("slow_to_exit", "after_2", namespace=stage.ns.name)
    first.reaches("deferred")
    stage.release(pod)
    for seconds in range(2, 8):
        first.sibling(f"after_{seconds}").reaches("success")
