"""A task that is stopped while lines are read and not yet shown."""

import json

import pytest

from tests.airflow.stage import starting


def after_reading(stage, program):
    """Run a program that has the `progress` of a finished Job, with 300 lines that are not shown yet."""
    job = stage.ns.manifest("printf '> %01000d\\n' $(seq 300); sleep 1")
    prelude = f"""
import asyncio, json, socket, types, structlog, jobtrail
from jobtrail.hosts import Mask
from jobtrail_airflow.deferral.state import Progress
from jobtrail_airflow.task_log import TaskLog, entries
progress, options = Progress(), dict(on_finish="delete")
connection = jobtrail.Connection(kubeconfig={str(stage.ns.kubeconfig)!r})

async def read():
    submission, checkpoint = jobtrail.Submission({json.dumps(job)!r}), progress.checkpoint
    async for update in jobtrail.follow(submission, connection=connection, checkpoint=checkpoint, tidy=False):
        if isinstance(update, jobtrail.Lines):
            progress.unshown.extend(entries(update))
asyncio.run(read())

found = []
log = TaskLog(types.SimpleNamespace(log=lambda level, form, text: found.extend(text.split("\\n"))))
"""
    return stage.evaluate(prelude + program)


@pytest.mark.side_by_side
@pytest.mark.parametrize("stalled", [False, True], ids=["a log that flows", "a stalled log"])
def test_a_killed_trigger_deletes_a_finished_job_only_once_its_lines_have_arrived(stage, stalled):
    program = f"""
from jobtrail_airflow.deferral import kill
ours, supervisors = socket.socketpair()
structlog.configure(logger_factory=structlog.BytesLoggerFactory(ours.makefile("wb", buffering=0)))
ours.sendall(b"x" * 100_000 * {stalled})
asyncio.run(kill.give_up(progress, log, Mask(()), connection, options))
"""
    shown = after_reading(stage, program)
    assert len(starting("> ", shown)) == (0 if stalled else 300)
    assert bool(stage.job_uid()) == stalled


@pytest.mark.side_by_side
def test_a_worker_that_is_stopped_as_it_resumes_shows_the_backlog_first(stage):
    program = """
from jobtrail_airflow.worker import WorkerWait
resumed = dict(checkpoint=progress.checkpoint, unshown=progress.unshown)
WorkerWait(connection=connection, options=options, log=log, mask=Mask(()), **resumed).give_up()
"""
    assert len(starting("> ", after_reading(stage, program))) == 300
    assert not stage.job_uid()
