"""From an outcome to the exception that makes Airflow skip, retry or fail a task."""

from collections.abc import Container
from dataclasses import replace

from jobtrail import Outcome, WorkloadError
from jobtrail.hosts import plain
from jobtrail_airflow.airflow_versions import exceptions
from jobtrail_airflow.exceptions import (
    JobDisruptedError,
    JobError,
    JobFailedError,
    JobOutOfMemoryError,
    JobStuckError,
    JobStuckForGoodError,
    JobTimedOutError,
    PermanentJobError,
)
from jobtrail_airflow.private_names import Unsupported, redactor
from jobtrail_airflow.task_log import escape_fold_markers


def raise_unless_succeeded(outcome: Outcome, skip_on_exit_code: int | Container[int] | None = None) -> None:
    """Raise what makes Airflow skip the task, or a `JobError`."""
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
    raise _error(
        _class_for(outcome), outcome, _for_an_alert(outcome), outcome.cause or outcome.summary
    ) from None


def lost_result(outcome: Outcome, why: str) -> Exception:
    """For work that succeeded, and whose result cannot be pushed. A retry might run it a second time."""
    text = f"{outcome.ref} succeeded, but its result cannot be pushed: {why}"
    fix = "mend that and clear the task to run it again, or set do_xcom_push=False"
    return _error(PermanentJobError, outcome, plain(f"{text}; fix: {fix}"), text)


def _for_an_alert(outcome: Outcome) -> str:
    """It quotes the pod. Airflow masks its logs, but not what a callback makes of an exception."""
    try:
        last_error = redactor()(outcome.last_error)
    except Unsupported:
        last_error = ""
    return str(WorkloadError(replace(outcome, last_error=last_error)))


def _class_for(outcome: Outcome) -> type[JobError]:
    if outcome.status == "stuck":
        return JobStuckForGoodError if outcome.permanent else JobStuckError
    if outcome.permanent:
        return PermanentJobError
    if outcome.trouble:
        return JobOutOfMemoryError if outcome.trouble == "memory" else JobDisruptedError
    if outcome.status == "timed-out" or outcome.reason == "DeadlineExceeded":
        return JobTimedOutError
    return JobFailedError if outcome.status == "failed" else JobError


def _error(kind: type[JobError], outcome: Outcome, text: str, cause: str) -> JobError:
    error = kind(escape_fold_markers(text))
    error.outcome, error.cause, error.exit_code = outcome, cause, outcome.container_exit_code
    return error
