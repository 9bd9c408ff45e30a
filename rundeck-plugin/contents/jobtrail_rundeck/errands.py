"""The steps that do not follow a Job: create, rerun and delete, and a run step with `detach`."""

import uuid
from dataclasses import replace
from typing import Any

from jobtrail import Outcome, Submission
from jobtrail.hosts import StepSubmission, delete_and_show, detach_and_show, rerun_and_show, stdout
from jobtrail_rundeck.data import name_lines
from jobtrail_rundeck.form import Form
from jobtrail_rundeck.identity import identity_of
from jobtrail_rundeck.job_form import read_job
from jobtrail_rundeck.log import ExecutionLog


def create(form: Form, log: ExecutionLog, settings: dict[str, Any]) -> int:
    """Later steps know the Job by its name. So a retry whose name differs cannot take an earlier try's."""
    submission = StepSubmission(read_job(form, log.warn), round=form.required("name"))
    return detach(submission, form, log, settings | {"on_finish": "keep"})


def detach(submission: Submission, form: Form, log: ExecutionLog, settings: dict[str, Any]) -> int:
    submission = replace(submission, run_id=_run_id(form, log) or submission.run_id)
    started = detach_and_show(submission, log.show, stdout, **settings)
    if isinstance(started, Outcome):
        return started.exit_code
    if form.flag("export_data"):
        log.say(*name_lines([each.ref for each in started], started[0].namespace))
    return 0


def rerun(form: Form, log: ExecutionLog, settings: dict[str, Any]) -> int:
    name, force = form.required("name"), form.flag("force")
    run_id = _run_id(form, log) or uuid.uuid4().hex
    return _exit_code(rerun_and_show(name, run_id, log.show, force=force, **settings))


def delete(form: Form, log: ExecutionLog, settings: dict[str, Any]) -> int:
    return _exit_code(delete_and_show(form.required("name"), log.show, **settings))


def _run_id(form: Form, log: ExecutionLog) -> str | None:
    return identity.run_id if (identity := identity_of(form, log.warn)) else None


def _exit_code(failure: Outcome | None) -> int:
    return failure.exit_code if failure else 0


ERRANDS = {"create": create, "rerun": rerun, "delete": delete}
