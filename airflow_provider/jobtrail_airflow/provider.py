"""What `airflow providers list` shows."""

from importlib.metadata import distributions
from typing import Any


def get_provider_info() -> dict[str, Any]:
    """Describe this provider to Airflow, which finds the function through the package's entry point."""
    return {
        "package-name": "jobtrail",
        "name": "jobtrail",
        "description": "Wait for a Kubernetes Job: its verdict, every log line once, and never in silence.",
        "operators": [{"integration-name": "Kubernetes", "python-modules": ["jobtrail_airflow.operators"]}],
        "triggers": [{"integration-name": "Kubernetes", "python-modules": ["jobtrail_airflow.trigger"]}],
        "extra-links": ["jobtrail_airflow.links.JobLink"],
        "task-decorators": [
            {"name": "jobtrail", "class-name": "jobtrail_airflow.decorators.kubernetes_task"},
            {"name": "jobtrail_cmd", "class-name": "jobtrail_airflow.decorators.kubernetes_cmd_task"},
        ]
        if _has_kubernetes_provider()
        else [],
    }


def _has_kubernetes_provider() -> bool:
    """Without it the decorators cannot be imported, and Airflow would complain at every start."""
    return any(distributions(name="apache-airflow-providers-cncf-kubernetes"))
