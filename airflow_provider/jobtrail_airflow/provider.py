"""What `airflow providers list` shows."""

from typing import Any


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": "jobtrail",
        "name": "jobtrail",
        "description": "Wait for a Kubernetes Job: its verdict, every log line once, and never in silence.",
        "operators": [{"integration-name": "Kubernetes", "python-modules": ["jobtrail_airflow.operators"]}],
        "triggers": [{"integration-name": "Kubernetes", "python-modules": ["jobtrail_airflow.trigger"]}],
    }
