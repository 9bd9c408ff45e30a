"""One step, from its settings to its exit code."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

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
from jobtrail_rundeck.form import Form, Mode
from jobtrail_rundeck.identity import claim_identity, is_in_an_execution
from jobtrail_rundeck.log import DebugHandler, ExecutionLog
from jobtrail_rundeck.options import read_options
from jobtrail_rundeck.runs import Run
from jobtrail_rundeck.submission import read_submission
from jobtrail_rundeck.variables import warn_of_pasted_secrets

# In seconds:
_KILL_DELAY = 12
_CLEAN_UP_WITHIN = 90  # for a killed step's login and deletion, on a cluster that is slow to answer


def main() -> int:
    """Run the step that the command line names, `wait` or `run`, and return its exit code."""
    mode: Mode = "run" if sys.argv[1:] == ["run"] else "wait"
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


def run_step(mode: Mode, form: Form, log: ExecutionLog) -> int:
    """Return the outcome's exit code. A wrong setting is reported under the title of its field."""
    try:
        return _exit_code(form, _follow(mode, form, log))
    except jobtrail.SettingsError as error:
        field = f"{form.title(error.option)}: " if error.option else ""
        log.error(f"jobtrail: {field}{error.problem}")
        return error.exit_code


def _exit_code(form: Form, outcome: jobtrail.Outcome) -> int:
    return exit_code(outcome) if form.flag("export_data") else outcome.exit_code


def _follow(mode: Mode, form: Form, log: ExecutionLog) -> jobtrail.Outcome:
    if form.flag("debug") or form.context("job.loglevel") == "DEBUG":
        logger = logging.getLogger("jobtrail")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(DebugHandler(log))
    log.allow_directives = form.flag("allow_directives")
    export_data = form.flag("export_data")
    kill_delay = form.duration("kill_delay", default=_KILL_DELAY)
    options = read_options(mode, form, log.warn)
    connection = read_connection(form, log.warn)
    settings = {"namespace": form.text("namespace"), "connection": connection, **options}
    target = read_submission(form) if mode == "run" else _names(form)
    warn_of_pasted_secrets(form, log.warn)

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
    if isinstance(target, jobtrail.Submission) and (run := _run_of(form, show, log)):
        with closing(run):
            run.begin(connection, adopt=form.flag("adopt"), patience=kill_delay + _CLEAN_UP_WITHIN)
            submission = replace(target, run_id=run.id)
            return wait_under_host(submission, run.record_and_show, checkpoint=run.checkpoint, **settings)
    return wait_under_host(target, show, checkpoint=jobtrail.Checkpoint(), **settings)


def _run_of(form: Form, show: Callable[[jobtrail.Update], None], log: ExecutionLog) -> Run | None:
    """Without one, the step has an id that nothing shares. At worst a retry then starts a Job of its own."""
    try:
        return Run(claim_identity(form), show)
    except OSError as error:
        log.warn(f"a retry will not find this step's Job, because the step could not be recorded: {error}")
        return None


def _names(form: Form) -> list[str]:
    return (form.text("name") or "").replace(",", " ").split()
