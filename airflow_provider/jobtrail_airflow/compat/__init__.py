"""Airflow's own Kubernetes operators, with jobtrail doing the waiting. Moving over is one changed import."""

from jobtrail_airflow.compat import official  # noqa: F401  (first, for its error if the provider is missing)
from jobtrail_airflow.compat.job import KubernetesJobOperator
from jobtrail_airflow.compat.kueue import KubernetesStartKueueJobOperator
from jobtrail_airflow.compat.pod import JobtrailMixin, KubernetesPodOperator
from jobtrail_airflow.compat.spark import SparkKubernetesOperator
from jobtrail_airflow.compat.spark_sensor import SparkKubernetesSensor

__all__ = [
    "JobtrailMixin",
    "KubernetesJobOperator",
    "KubernetesPodOperator",
    "KubernetesStartKueueJobOperator",
    "SparkKubernetesOperator",
    "SparkKubernetesSensor",
]
