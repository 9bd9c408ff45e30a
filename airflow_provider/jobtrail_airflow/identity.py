"""What tells one task's work from all other work in a namespace, another Airflow's included.

Two Airflows may run the same DAG on the same schedule, with the same settings. Only their databases are sure
to differ, so each keeps a random id in a Variable. `base_url` counts too, for a database that was copied.

The recipes here must not change: a retry after an upgrade would start a twin.
"""

import json
import logging
import time
import uuid
from collections.abc import Mapping
from hashlib import sha256

from jobtrail.hosts import StepSubmission
from jobtrail_airflow.airflow_versions import AIRFLOW_3, Context, Variable, conf
from jobtrail_airflow.task_try import TaskTry

AIRFLOW_LABEL = "jobtrail/airflow"
_VARIABLE = "jobtrail_airflow_id"
_DESCRIPTION = "Tells this Airflow's Jobs and pods from another's. Do not copy it to another Airflow."
_FOR_RIVALS = 2  # seconds. Airflow has no way to set a Variable only if it is unset.


def submission_for(context: Context, job: object) -> StepSubmission:
    """Give the Job an identity that every try of this task shares, so that a retry finds it."""
    ti = context["ti"]
    task = TaskTry.of(ti)
    base_url = conf.get("api" if AIRFLOW_3 else "webserver", "base_url", fallback="")
    # The start of the DAG run tells Airflows apart too, but it changes when a finished run is cleared.
    airflow = f"{base_url} {_stored_id() or _began(context)}"
    step = [task.dag_id, task.run_id, task.task_id, task.map_index]
    # A new round runs the work again. One begins when the task is cleared, which raises its max_tries, and
    # when the DAG run is deleted and made again, which changes its start date.
    round_ = f"{ti.max_tries}/{_began(context)}"
    if loop := context.get("loop"):  # from Airflow 3.4. Its passes differ in nothing else.
        step.append(loop.index)
        round_ += (
            f"/{loop.trajectory}"  # clearing an earlier pass makes this one anew, with the same max_tries
        )
    return StepSubmission(
        job,
        run_id=json.dumps([airflow, *step]),
        former_run_id=json.dumps([base_url, *step]),
        round=round_,
        name=task.task_id,
        labels=task.labels | {AIRFLOW_LABEL: sha256(airflow.encode()).hexdigest()[:32]},
    )


def is_own_pod(
    labels: Mapping[str, str], annotations: Mapping[str, str], submission: StepSubmission, context: Context
) -> bool:
    """Whether a pod that has this task's labels comes from this Airflow."""
    round_ = annotations.get("jobtrail/round")
    if round_ is None:  # the official operator's, which says no more than which try made it
        made_by = labels.get("try_number", "")
        return made_by.isdecimal() and int(made_by) < context["ti"].try_number
    # An earlier release's pod lacks the label.
    return labels.get(AIRFLOW_LABEL) == submission.labels[AIRFLOW_LABEL] or f"/{_began(context)}/" in round_


def _began(context: Context) -> str:
    return str(context["dag_run"].start_date)


def _stored_id() -> str | None:
    """None where tasks may not keep a Variable, as when a unit test calls `execute`."""
    try:
        # Airflow 3 reports a lookup that failed as an unset Variable, so ask twice before overwriting it.
        if stored := Variable.get(_VARIABLE, None) or Variable.get(_VARIABLE, None):
            return str(stored)
        Variable.set(_VARIABLE, uuid.uuid4().hex, description=_DESCRIPTION)
        time.sleep(_FOR_RIVALS)  # of the tasks that set it at once, all then read the last one's
        return str(Variable.get(_VARIABLE))
    except Exception as error:  # its class depends on the version, and on the secrets backend
        logging.getLogger("airflow.task").warning("Could not keep the Variable %s: %r", _VARIABLE, error)
        return None
