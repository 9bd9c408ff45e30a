"""A deferred task on the newest patch of each Airflow series, whose triggerers differ in their insides."""

import json

import pytest

from tests.airflow.environments import BARE_3, EVERY_SERIES, MAJORS, NEWEST_CORE, on
from tests.airflow.stage import Stage, mentions, repeats_in_count
from tests.support import until

# Airflow 3 waits 10 s for the process that runs its triggers, and then sends it a stronger signal.
PROMPT_EXIT_SECONDS = 9
TROUBLE = ("out of order", "unknown request frame", "Trigger runner failed", "has died", "did not terminate")


def trouble(triggerer):
    lines = triggerer.output.read_text().splitlines()
    return [line for line in lines if any(text in line for text in TROUBLE)]


@on(*MAJORS, long=(*EVERY_SERIES, NEWEST_CORE))
def test_a_deferral_a_kill_and_a_shutdown_leave_the_triggerer_unharmed(stage, tmp_path):
    """One test, so that its three tasks share their waiting on each of six Airflows."""
    deployment, triggerer = stage.airflow.deployment, stage.airflow.deployment.triggerer
    bystander = stage.airflow.trigger("bystander", path=str(tmp_path / "fire"))
    with stage.cluster.namespace() as ns:
        other = Stage(stage.airflow, stage.cluster, ns)
        killed = other.run("deferred", "while true; do echo '> busy'; sleep 0.2; done")
        task = stage.count()
        assert (triggerer.alive, trouble(triggerer)) == (True, [])
        killed.shows("> busy")
        assert (task.state, killed.state, bystander.state) == ("deferred",) * 3

        killed.mark("failed")
        # It is kept if it has printed a line since the trigger's last, and is otherwise deleted.
        until(lambda: all("activeDeadlineSeconds" in job["spec"] for job in ns.list("Job")), what="its stop")
        killed.shows("jobtrail: job/work")
        if deployment.series != "3.4":  # which shuts a trigger out of a stopped task's XComs
            until(
                lambda: killed.xcom_keys() == {"job_name", "job_namespace"}, what="its progress to be erased"
            )

    (tmp_path / "fire").touch()
    assert bystander.ends() == "success"
    assert len((tmp_path / "fire.started").read_text().split()) == 1
    assert (triggerer.alive, trouble(triggerer), task.state) == (True, [], "deferred")

    uid = stage.job_uid()
    assert triggerer.stop(PROMPT_EXIT_SECONDS) == 0
    assert trouble(triggerer) == []
    successor = deployment.start_triggerer()
    task.shows("may be repeated")
    assert (task.state, stage.job_uid()) == ("deferred", uid)

    stage.release()
    assert task.ends() == "success"
    assert not mentions(task.log(), "a worker")
    assert repeats_in_count(task.log()) <= 15
    assert (successor.alive, trouble(successor)) == (True, [])
    stage.keeps_for_a_day("Complete")


@pytest.mark.side_by_side
@on(BARE_3, long=[each for each in (*EVERY_SERIES, NEWEST_CORE) if each.major == 3])
def test_a_call_that_is_cancelled_halfway_leaves_the_triggerers_channel_in_step(stage):
    """A real kill seldom comes between a request and its answer, so the test plays the supervisor."""
    program = """
import asyncio, json, socket, msgspec
from airflow import settings
settings.prepare_syspath_for_config_and_plugins()
from airflow.jobs.triggerer_job_runner import TriggerCommsDecoder
from airflow.sdk.execution_time import task_runner
from jobtrail_airflow.deferral.calls import call_airflow
from jobtrail_airflow.deferral.xcom_store import XComStore
from jobtrail_airflow.task_try import TaskTry

async def main():
    ours, theirs = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
    channel = TriggerCommsDecoder(socket=None, async_reader=ours[0], async_writer=ours[1])
    task_runner.SUPERVISOR_COMMS = channel
    if hasattr(channel, "start_reader"):
        await channel.start_reader()
    store = XComStore(TaskTry(dag_id="d", run_id="r", task_id="t", map_index=-1, try_number=1))

    async def request():
        size = int.from_bytes(await theirs[0].readexactly(4), "big")
        return msgspec.msgpack.decode(await theirs[0].readexactly(size))[0]

    def answer(number, value):
        frame = msgspec.msgpack.encode([number, dict(type="XComResult", key="k", value=value), None])
        theirs[1].write(len(frame).to_bytes(4, "big") + frame)

    first = asyncio.create_task(call_airflow(lambda: store.read("first")))
    number = await request()
    first.cancel()
    await asyncio.wait([first])
    second = asyncio.create_task(call_airflow(lambda: store.read("second")))
    await asyncio.sleep(0.2)
    answer(number, "late")
    answer(await request(), "its own")
    return [first.cancelled(), await second]

print(json.dumps(asyncio.run(asyncio.wait_for(main(), 60))))
"""
    assert json.loads(stage.airflow.deployment.run("-c", program).splitlines()[-1]) == [True, "its own"]
