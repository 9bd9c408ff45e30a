"""What happens to a deferred task when its triggerer is killed, paused or flooded."""

import signal

from tests.airflow.stage import COUNT, GATE, mentions, repeats_in_count, starting

NOTICE = "jobtrail: going on after the triggerer stopped; the last few lines may be repeated"


def counting(stage):
    task = stage.run("deferred", COUNT)
    task.reaches("deferred")
    stage.release()
    task.shows("> 15")
    return task


def goes_on(task):
    """Wait for the notice, and then for two seconds' worth of new lines."""
    task.shows(NOTICE)
    task.shows(f"> {int(starting('> ', task.log())[-1][2:]) + 10}")
    assert task.state == "deferred"


def test_a_killed_triggerer_loses_no_line_and_repeats_few(stage):
    deployment = stage.airflow.deployment
    task = counting(stage)
    deployment.triggerer.kill()
    deployment.start_triggerer()
    goes_on(task)

    stage.release()
    assert task.ends() == "success"
    assert repeats_in_count(task.log()) <= 15


def test_a_triggerer_that_wakes_to_find_its_trigger_moved_leaves_the_job_alone(stage):
    deployment = stage.airflow.deployment
    task = counting(stage)
    sleeper, successor = deployment.triggerer, deployment.start_triggerer()
    sleeper.signal_all(signal.SIGSTOP)
    goes_on(task)
    sleeper.signal_all(signal.SIGCONT)
    task.shows("invoking on_kill")  # Airflow takes the move for a user's action
    task.shows("trigger completed")
    sleeper.kill()

    assert deployment.triggerer is successor
    assert stage.job_uid()
    stage.release()
    assert task.ends() == "success"
    repeats_in_count(task.log())


def test_a_worker_goes_on_if_the_triggerer_lacks_jobtrail_or_the_credentials(stage):
    deployment = stage.airflow.deployment
    stage.airflow.connect("unmounted", kube_config_path=str(deployment.home / "missing"))
    deployment.triggerer.kill()
    stage.ns.job(f"{GATE}; echo '> last'; sleep 1")
    changes = [
        "classpath = 'not_installed.Trigger'",
        "kwargs = replace(kwargs, 'kubernetes_default', 'unmounted')",
    ]
    tasks = [stage.airflow.trigger("waiting", namespace=stage.ns.name) for _ in changes]
    for task, change in zip(tasks, changes, strict=True):
        task.reaches("deferred")
        its_trigger = f"SELECT trigger_id FROM task_instance WHERE run_id = '{task.run_id}'"
        deployment.database.query(f"UPDATE trigger SET {change} WHERE id = ({its_trigger})")
    deployment.start_triggerer()

    for task in tasks:
        task.shows("a worker tries from here")
    stage.release()
    assert [task.ends() for task in tasks] == ["success", "success"]
    assert [starting("> ", task.log()) for task in tasks] == [["> last"], ["> last"]]


def test_a_flood_goes_to_a_worker_and_arrives_whole(stage):
    lines = 50_000
    flood = f"""awk 'BEGIN {{ for (n = 1; n <= {lines}; n++) printf "> %098d\\n", n }}'"""
    task = stage.run("deferred", f"{GATE}; echo live; {GATE}; {flood}; {GATE}")
    task.reaches("deferred")
    stage.release()
    task.shows("live")
    stage.release()
    task.reaches("running")
    stage.release()

    assert task.ends() == "success"
    log = task.log()
    assert [int(line[2:]) for line in starting("> ", log)] == list(range(1, lines + 1))
    assert mentions(log, "a worker follows it from here")
    # A trigger blocks its loop only when the socket to its supervisor is full, which takes 200 KB.
    (trigger_log,) = stage.airflow.deployment.home.glob(f"logs/*/run_id={task.run_id}/*/*.trigger.*")
    assert trigger_log.stat().st_size < 200_000
