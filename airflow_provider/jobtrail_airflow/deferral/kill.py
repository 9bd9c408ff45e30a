"""What becomes of the Job when its task is stopped while deferred."""

from typing import Any

import jobtrail
from jobtrail import Connection, Notice
from jobtrail.hosts import Mask
from jobtrail_airflow.deferral.flush import flush, show_and_flush
from jobtrail_airflow.deferral.state import Progress
from jobtrail_airflow.task_log import TaskLog

_BACKLOG_SECONDS = 12  # about half of what Airflow allows for a kill


async def give_up(
    progress: Progress, log: TaskLog, mask: Mask, connection: Connection, options: dict[str, Any]
) -> None:
    """Show the lines that were read and not shown, and then apply `on_give_up`."""
    error = None
    if not await flush(log, progress.unshown, _BACKLOG_SECONDS) or progress.was_behind:
        error = "the task was stopped before the triggerer could show all the lines that it had read"
        # This bypasses the throttle, which always leaves room in the socket for one short record.
        log.show(Notice("gap", error, "warning"))
    # The checkpoint counts the unshown lines as delivered. Unless it is told of the error, the core could
    # delete a finished Job, which has the only copy of them.
    outcome = await jobtrail.give_up(
        progress.checkpoint, connection=connection, output_error=lambda: error, **options
    )
    await show_and_flush(log, mask(outcome))
