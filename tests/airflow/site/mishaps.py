"""Hooks for the tests' tasks."""

import os


def fail_first_try(context, result):
    if context["ti"].try_number == 1:
        raise RuntimeError("the first try fails behind its work")


def pose_as_another_airflow(context):
    """With the same settings, as if the Variable came from another database."""
    if context["dag_run"].conf.get("is_another"):
        os.environ["AIRFLOW_VAR_JOBTRAIL_AIRFLOW_ID"] = "another"
