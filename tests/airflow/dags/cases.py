"""DAGs for any Airflow and any release of jobtrail. Each test gives its Job and options in the run's conf."""

import atexit
import time
from datetime import timedelta
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from airflow import DAG, __version__
from bystander import WaitForFile
from mishaps import fail_first_try

from jobtrail_airflow import RunJobOperator, WaitJobOperator


def conf(name, default=""):
    return f"{{{{ dag_run.conf.get('{name}', '{default}') }}}}"


def case(dag_id, operator=RunJobOperator, **arguments):
    if operator is RunJobOperator:
        arguments = {"job": conf("job"), "on_finish": conf("on_finish"), **arguments}
    with DAG(dag_id, schedule=None, default_args={"retry_delay": timedelta(seconds=1)}):
        operator(
            task_id="task",
            kubernetes_conn_id=conf("conn_id", "kubernetes_default"),
            on_give_up=conf("on_give_up"),
            **arguments,
        )


# The first release, which the test of an upgrade runs, has no such option.
SPOOL = {"spool_limit": conf("spool_limit")} if "spool_limit" in RunJobOperator.template_fields else {}

case("deferred", **SPOOL)  # by [operators] default_deferrable
case("blocking", deferrable=False)
case("deferred_retrying", retries=1, skip_on_exit_code=[42])
case("blocking_retrying", retries=1, deferrable=False)
case("deferred_limited", execution_timeout=timedelta(seconds=30))
case("blocking_limited", execution_timeout=timedelta(seconds=20), deferrable=False)
case("paused", silence_timeout="8s")
case("not_pushing", do_xcom_push=False, deferrable=False)
case("failing_afterwards", retries=1, deferrable=False, post_execute=fail_first_try)
case("waiting", WaitJobOperator, name="work", namespace=conf("namespace"), result="last-line")
case("secretive", job=Path(__file__).with_name("secretive.yaml"), namespace=conf("namespace"))
case(
    "without_masker",
    job="{{ dag_run.conf.job | replace('WORD', var.value.api_password) }}",
    pre_execute=lambda context: delattr(
        import_module("airflow.sdk._shared.secrets_masker"), "_secrets_masker"
    ),
)


def report(context):
    error = context["exception"]
    context["task"].log.info(
        "the callback got %s, %s, %s", error.exit_code, error.outcome.status, error.cause
    )


case("native", job="native.yaml", namespace=conf("namespace"), deferrable=False, on_failure_callback=report)

if "image" in RunJobOperator.template_fields:  # the first release has none of these arguments
    with DAG("without_a_manifest", schedule=None, default_args={"namespace": conf("namespace")}):
        RunJobOperator(
            task_id="image", image="busybox", command="sh -c 'echo $A; sleep 1'", env={"A": "> {{ run_id }}"}
        )
        RunJobOperator(task_id="cron", from_="cronjob/nightly", on_finish="keep")
        WaitJobOperator(
            task_id="task", selector={"app": "etl"}, created_within="1h", appear_timeout="5m", timestamps=True
        )

if "heal" in RunJobOperator.template_fields:
    case("healing", heal=["memory", "disruption"], idempotent=True)

if "kinds" in RunJobOperator.template_fields:
    case("described", kinds=conf("kinds"), namespace=conf("namespace"))

if "script" in RunJobOperator.template_fields:
    case(
        "scripted",
        job=None,
        namespace=conf("namespace"),
        image="busybox",
        script="load.sh",
        command=["{{ run_id }}"],
        inputs=["rows.csv"],
        cpu="100m",
        memory="64Mi",
        service_account="loader",
    )

if find_spec("jobtrail_airflow.exceptions") and __version__ >= "3.3":
    from airflow.sdk import ExceptionRetryPolicy, RetryAction, RetryRule

    from jobtrail_airflow.exceptions import JobDisruptedError, JobError

    rules = [
        RetryRule(exception=JobDisruptedError, action=RetryAction.RETRY),
        RetryRule(exception=JobError, action=RetryAction.FAIL),
    ]
    case("with_a_policy", retries=5, retry_policy=ExceptionRetryPolicy(rules=rules), deferrable=False)

if __version__ >= "3.4":
    from airflow.sdk import task_group

    @task_group
    def body():
        RunJobOperator(task_id="task", job=conf("job"))

    with DAG("looping", schedule=None):
        body.loop(max_iterations=2)

with DAG("slow_to_exit", schedule=None):
    for seconds in range(2, 8):
        WaitJobOperator(
            task_id=f"after_{seconds}",
            name="work",
            namespace=conf("namespace"),
            pre_execute=lambda _, seconds=seconds: atexit.register(time.sleep, seconds),
        )

with DAG("bystander", schedule=None):
    WaitForFile(task_id="task")

with DAG("mapped", schedule=None):
    RunJobOperator.partial(task_id="task", job="mapped.yaml", namespace=conf("namespace")).expand(
        prefix=["always", "never"]
    )
