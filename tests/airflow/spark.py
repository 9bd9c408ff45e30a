"""Running the DAGs of dags/spark_cases.py against the recorded Spark operator."""

from tests.airflow.api import PATIENCE
from tests.airflow.pods import connect
from tests.airflow.stage import starting
from tests.e2e.spark import spark_operator
from tests.support import until


def run_spark(stage, dag_id, recording, *drivers, written=lambda application: application):
    """The task, once it has submitted its application, and the operator, which has done nothing yet."""
    operator = spark_operator(stage.cluster, stage.ns, recording, *drivers)
    task = stage.airflow.trigger(dag_id, application=written(operator.manifest), connection=connect(stage))
    until(lambda: applications(stage) or task.state == "failed", PATIENCE, "an application")
    assert applications(stage), "\n".join(task.log())
    return task, operator


def applications(stage):
    return [each["metadata"]["name"] for each in stage.ns.list("SparkApplication")]


def printed(task, attempt=1):
    return [line.partition("] ")[2] for line in starting("[spark-kubernetes-driver] > ", task.log(attempt))]


def leaves_nothing(stage):
    until(lambda: not applications(stage) and not stage.ns.pods(), what="the application and its pods to go")
