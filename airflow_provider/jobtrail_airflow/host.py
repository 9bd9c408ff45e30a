"""Airflow's names, from wherever the installed version keeps them."""

from typing import Any

import airflow
from airflow.configuration import conf

VERSION = tuple(int(part) for part in airflow.__version__.split(".")[:2])
AIRFLOW_3 = VERSION >= (3, 0)

if VERSION >= (3, 2):
    from airflow.sdk import exceptions
else:
    from airflow import exceptions

if VERSION >= (3, 1):
    from airflow.sdk import BaseHook, BaseOperator, get_current_context
    from airflow.sdk._shared.secrets_masker import _secrets_masker as secrets_masker
    from airflow.sdk.log import mask_secret
elif AIRFLOW_3:
    from airflow.hooks.base import BaseHook
    from airflow.sdk import BaseOperator, get_current_context
    from airflow.sdk.execution_time.secrets_masker import _secrets_masker as secrets_masker
    from airflow.sdk.execution_time.secrets_masker import mask_secret
else:
    from airflow.hooks.base import BaseHook
    from airflow.models.baseoperator import BaseOperator
    from airflow.operators.python import get_current_context
    from airflow.utils.log.secrets_masker import _secrets_masker as secrets_masker
    from airflow.utils.log.secrets_masker import mask_secret

Context = Any

__all__ = [
    "AIRFLOW_3",
    "BaseHook",
    "BaseOperator",
    "Context",
    "conf",
    "exceptions",
    "get_current_context",
    "mask_secret",
    "secrets_masker",
]
