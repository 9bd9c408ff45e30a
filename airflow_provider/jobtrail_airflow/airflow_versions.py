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
    from airflow.sdk.log import mask_secret

    MASKER_MODULE = "airflow.sdk._shared.secrets_masker"
elif AIRFLOW_3:
    from airflow.hooks.base import BaseHook
    from airflow.sdk import BaseOperator, get_current_context
    from airflow.sdk.execution_time.secrets_masker import mask_secret

    MASKER_MODULE = "airflow.sdk.execution_time.secrets_masker"
else:
    from airflow.hooks.base import BaseHook
    from airflow.models.baseoperator import BaseOperator
    from airflow.operators.python import get_current_context
    from airflow.utils.log.secrets_masker import mask_secret

    MASKER_MODULE = "airflow.utils.log.secrets_masker"

if AIRFLOW_3:
    from airflow.sdk import BaseOperatorLink, Variable
    from airflow.sdk.bases.xcom import BaseXCom as LinkXCom  # the API server reads links from the database
else:
    from airflow.models.baseoperatorlink import BaseOperatorLink
    from airflow.models.variable import Variable
    from airflow.models.xcom import XCom as LinkXCom

Context = Any

__all__ = [
    "AIRFLOW_3",
    "MASKER_MODULE",
    "BaseHook",
    "BaseOperator",
    "BaseOperatorLink",
    "Context",
    "LinkXCom",
    "Variable",
    "conf",
    "exceptions",
    "get_current_context",
    "mask_secret",
]
