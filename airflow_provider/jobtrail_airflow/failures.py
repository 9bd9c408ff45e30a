"""From an outcome to the exception that makes Airflow skip, retry or fail a task."""

from collections.abc import Container
from typing import Any, cast

from jobtrail import Outcome, WorkloadError
from jobtrail.hosts import plain
from jobtrail_airflow.airflow_versions import exceptions
from jobtrail_airflow.task_log import escape_fold_markers


def raise_unless_succeeded(outcome: Outcome, skip_on_exit_code: int | Container[int] | None = None) -> None:
    """The exception is Airflow's own, with the attributes `cause`, `exit_code` and `outcome` added.

    They are for callbacks and retry policies. `exit_code` is the container's, and None if none exited.
    """
    code = outcome.container_exit_code
    skipping_codes = [skip_on_exit_code] if isinstance(skip_on_exit_code, int) else skip_on_exit_code or ()
    # Of several workloads, one that asks for a skip must not hide another's failure.
    deciding = [each for each in outcome.workloads if each.status not in ("succeeded", "skipped")] or [
        outcome
    ]
    if all(
        each.container_exit_code is not None and each.container_exit_code in skipping_codes
        for each in deciding
    ):
        raise exceptions.AirflowSkipException(f"exit code {code} is in skip_on_exit_code")
    if outcome.succeeded:
        return
    kind = exceptions.AirflowFailException if outcome.permanent else exceptions.AirflowException
    error = kind(escape_fold_markers(str(WorkloadError(outcome))))
    error.cause, error.exit_code, error.outcome = outcome.cause or outcome.summary, code, outcome
    raise error from None


def lost_result(outcome: Outcome, why: str) -> Exception:
    """For work that succeeded, and whose result cannot be pushed. A retry might run it a second time."""
    text = f"{outcome.ref} succeeded, but its result cannot be pushed: {why}"
    fix = "mend that and clear the task to run it again, or set do_xcom_push=False"
    error: Any = exceptions.AirflowFailException(escape_fold_markers(plain(f"{text}; fix: {fix}")))
    error.cause, error.exit_code, error.outcome = text, outcome.container_exit_code, outcome
    return cast(Exception, error)
