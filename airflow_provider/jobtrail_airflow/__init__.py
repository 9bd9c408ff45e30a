"""Airflow operators that wait for a Kubernetes Job, with its pods' lines live in the task log."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobtrail_airflow.operators import RunJobOperator, WaitJobOperator

__all__ = ["RunJobOperator", "WaitJobOperator"]


def __getattr__(name: str) -> object:
    # On first use: Airflow looks for providers while it is itself still being imported.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("jobtrail_airflow.operators"), name)
