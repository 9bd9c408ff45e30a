"""Airflow's KubernetesStartKueueJobOperator, with jobtrail doing the waiting."""

from collections.abc import Sequence

from airflow.providers.cncf.kubernetes.operators import kueue as official

from jobtrail_airflow.compat.job import KubernetesJobOperator


class KubernetesStartKueueJobOperator(KubernetesJobOperator, official.KubernetesStartKueueJobOperator):
    """As jobtrail's KubernetesJobOperator. The Job is created suspended, in the queue ``queue_name``."""

    template_fields: Sequence[str] = (*KubernetesJobOperator.template_fields, "queue_name")
