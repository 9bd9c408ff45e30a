"""The operators of EKS and GKE, for the clouds that tests/airflow/clouds.py plays."""

from airflow import DAG
from airflow.providers.amazon.aws.operators.eks import EksPodOperator
from airflow.providers.google.cloud.operators.kubernetes_engine import GKEStartPodOperator
from airflow.sdk import get_current_context

from jobtrail_airflow.compat import JobtrailMixin


class Eks(JobtrailMixin, EksPodOperator):
    pass


class Gke(JobtrailMixin, GKEStartPodOperator):
    @property
    def cluster_info(self):
        """In place of a call by gRPC, whose address cannot be set."""
        return get_current_context()["dag_run"].conf["cluster_info"]


POD = {
    "task_id": "task",
    "cluster_name": "etl",
    "namespace": "{{ dag_run.conf.namespace }}",
    "image": "busybox",
    "cmds": ["sh", "-c", "{{ dag_run.conf.script }}"],
    "deferrable": True,
}
with DAG("eks", schedule=None):
    Eks(aws_conn_id="{{ dag_run.conf.conn_id }}", region="eu-west-1", **POD)
with DAG("gke", schedule=None):
    Gke(gcp_conn_id="{{ dag_run.conf.conn_id }}", location="europe-west1", project_id="project", **POD)
