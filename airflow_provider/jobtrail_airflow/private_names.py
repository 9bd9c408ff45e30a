"""What jobtrail needs of Airflow and structlog, and they offer under no public name.

Any release of theirs may move these. So each is looked up when it is needed, never on import, and its absence
is one kind of error, to which every caller has a safe answer.
"""

import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from jobtrail import SettingsError
from jobtrail_airflow.airflow_versions import MASKER_MODULE, conf, mask_secret

_PROBE = f"jobtrail-{uuid.uuid4().hex}"
_MASKER = "Airflow's secrets masker"


class Unsupported(SettingsError):
    """The installed version lacks a private name that jobtrail needs."""

    def __init__(self, what: str) -> None:
        super().__init__(f"jobtrail cannot use {what} in this version; look for a newer jobtrail")


def redactor() -> Callable[[Any], Any]:
    """A function that masks this process's secrets in text, or in JSON values."""
    with _needing(_MASKER):
        redact: Callable[[Any], Any] = _masker().redact
        redact("")
    return redact


def masked_secrets() -> set[str]:
    """The secrets that this process masks, in clear."""
    with _needing(_MASKER):
        secrets = _masked()
        # A later Airflow might keep its secrets elsewhere, and leave `patterns` empty as if there were none.
        # So mask a made-up secret, and check that it turns up.
        mask_secret(_PROBE)
        if _PROBE not in _masked():
            raise LookupError
    return secrets - {_PROBE}


def sensitive_settings() -> list[tuple[str, str]]:
    """The sections and keys of the settings that Airflow masks in every process."""
    with _needing("Airflow's list of sensitive settings"):
        return [(section, key) for section, key in conf.sensitive_config_values]


def log_file() -> Any:
    """Where Airflow 3 writes this process's records. In a triggerer it is a socket."""
    with _needing("structlog's log file"):
        file = import_module("structlog").get_config()["logger_factory"]()._file
        if not callable(file.fileno):
            raise TypeError
    return file


def remote_log_is_streamed() -> bool:
    """Whether Airflow 3's remote log gets each record as it is written, as CloudWatch's does."""
    with _needing("Airflow's remote log"):
        return bool(import_module("airflow.sdk.log").load_remote_log_handler().processors)


def task_states(**which: Any) -> dict[str, dict[str, str | None]]:
    """Ask Airflow 3 for the states of task instances. They come by run id, and then by task."""
    with _needing("Airflow's lookup of task states"):
        lookup = import_module("airflow.sdk.execution_time.task_runner").RuntimeTaskInstance.get_task_states
    return dict(lookup(**which))


def _masker() -> Any:
    return import_module(MASKER_MODULE)._secrets_masker()


def _masked() -> set[str]:
    return {re.sub(r"(?s)\\(.)", r"\1", pattern) for pattern in _masker().patterns}  # unescaped


@contextmanager
def _needing(what: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, LookupError, TypeError, RuntimeError) as error:
        raise Unsupported(what) from error
