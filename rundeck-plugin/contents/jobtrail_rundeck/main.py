"""One step, from its settings to its exit code."""

import logging
import os
import sys
from contextlib import closing
from dataclasses import replace
from typing import Any

import jobtrail
from jobtrail.hosts import (
    HostProcess,
    Reader,
    plain,
    run_main,
    stderr,
    stdout,
    wait_and_show,
    wait_under_host,
)
from jobtrail_rundeck.connection import read_connection
from jobtrail_rundeck.data import data_lines, exit_code, why_not_exported
from jobtrail_rundeck.errands import ERRANDS, detach
from jobtrail_rundeck.form import Form
from jobtrail_rundeck.identity import identity_of, is_in_an_execution
from jobtrail_rundeck.log import DebugHandler, ExecutionLog
from jobtrail_rundeck.options import read_options
from jobtrail_rundeck.runs import Run
from jobtrail_rundeck.submission import read_submission
from jobtrail_rundeck.variables import warn_of_pasted_secrets

# In seconds:
_KILL_DELAY = 12
_CLEAN_UP_WITHIN = 90  # for a killed step's login and clean-up, on a cluster that is slow to answer


def main() -> int:
    """Run the step that the command line names, and return its exit code."""
    mode, *_ = sys.argv[1:] or ["wait"]
    form, rundeck = Form(os.environ), Reader(stdout)
    # Rundeck 6 drops whatever it has not logged half a second after the step's exit.
    log = ExecutionLog(stdout.write, Reader(stderr).hand_over, hand_over=rundeck.hand_over)

    def step() -> int:
        try:
            return run_step(mode, form, log)
        finally:
            if rundeck.may_be_behind:
                rundeck.hand_over(b"jobtrail: end of output\n")

    return run_main(step, code_of=lambda outcome: _exit_code(form, outcome))


def run_step(mode: str, form: Form, log: ExecutionLog) -> int:
    """Return the outcome's exit code. A wrong setting is reported under the title of its field."""
    try:
        return _do(mode, form, log)
    except jobtrail.SettingsError as error:
        field = f"{form.title(error.option, mode)}: " if error.option else ""
        log.error(f"jobtrail: {field}{error.problem}")
        return error.exit_code


def _exit_code(form: Form, outcome: jobtrail.Outcome) -> int:
    return exit_code(outcome) if form.flag("export_data") else outcome.exit_code


def _do(mode: str, form: Form, log: ExecutionLog) -> int:
    if form.flag("debug") or form.context("job.loglevel") == "DEBUG":
        logger = logging.getLogger("jobtrail")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(DebugHandler(log))
    log.allow_directives = form.flag("allow_directives")
    options = read_options(mode, form, log.warn)
    settings = {"namespace": form.text("namespace"), "connection": read_connection(form, log.warn), **options}
    if mode in ERRANDS:
        return ERRANDS[mode](form, log, settings)
    target = read_submission(form) if mode == "run" else _names(form)
    warn_of_pasted_secrets(form, log.warn)
    if isinstance(target, jobtrail.Submission) and form.flag("detach"):
        return detach(target, form, log, settings)
    return _exit_code(form, _follow(target, form, log, settings))


def _follow(
    target: jobtrail.Submission | list[str], form: Form, log: ExecutionLog, settings: dict[str, Any]
) -> jobtrail.Outcome:
    export_data = form.flag("export_data")
    kill_delay = form.duration("kill_delay", default=_KILL_DELAY)

    def show(update: jobtrail.Update) -> None:
        if export_data and isinstance(update, jobtrail.Outcome):
            log.conclude(update, data_lines(update))
            if why := why_not_exported(update):
                log.error(f"jobtrail: the result cannot be exported: {plain(why)}")
        else:
            log.show(update)

    if not is_in_an_execution(form):
        return wait_and_show(target, show, **settings)
    host = HostProcess("Rundeck", "RD_JOB_EXECID")
    host.interrupt_once_gone()
    settings |= {"host": host, "kill_delay": kill_delay}
    if isinstance(target, jobtrail.Submission) and (identity := identity_of(form, log.warn)):
        with closing(Run(identity, show)) as run:
            adopt = form.flag("adopt") if form.text("adopt") else None
            patience = kill_delay + _CLEAN_UP_WITHIN
            connection, kinds = settings["connection"], settings.get("kinds")
            if failure := run.begin(connection, kinds, adopt=adopt, patience=patience):
                show(failure)
                return failure
            submission = replace(target, run_id=run.id)
            return wait_under_host(submission, run.record_and_show, checkpoint=run.checkpoint, **settings)
    return wait_under_host(target, show, checkpoint=jobtrail.Checkpoint(), **settings)


def _names(form: Form) -> list[str]:
    return (form.text("name") or "").replace(",", " ").split()
