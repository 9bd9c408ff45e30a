"""A pod operator's `callbacks`, called as the provider calls them."""

from typing import Any

from jobtrail import Outcome
from jobtrail_airflow.airflow_versions import Context
from jobtrail_airflow.compat.official import KubernetesPodOperatorCallback


def callbacks_for(operator: Any, method: str) -> list[Any]:
    """The operator's callbacks that do something in this method."""
    idle = getattr(KubernetesPodOperatorCallback, method)
    return [callback for callback in operator.callbacks if getattr(callback, method, idle) is not idle]


def call_back(operator: Any, method: str, context: Context, **arguments: Any) -> None:
    for callback in callbacks_for(operator, method):
        getattr(callback, method)(
            **arguments, client=operator.client, mode="sync", context=context, operator=operator
        )


def resuming_event(operator: Any, outcome: Outcome) -> dict[str, Any]:
    """What the official trigger would have fired, for `on_operator_resuming`."""
    statuses = {"succeeded": "success", "failed": "failed", "timed-out": "timeout"}
    return {
        "name": outcome.name,
        "namespace": outcome.namespace,
        "message": outcome.summary,
        "status": statuses.get(outcome.status, "error"),
        **(operator.trigger_kwargs or {}),
    }
