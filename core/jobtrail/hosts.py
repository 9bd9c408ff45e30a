"""What a host's adapter may import, beside the users' API in `jobtrail`.

It is quick to import, because Airflow does so each time that it parses a DAG.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from jobtrail.aio import Wakeup, first
from jobtrail.inputs.files import read_file
from jobtrail.inputs.locks import lock
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.connection import Connection
from jobtrail.model.durations import parse_duration
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import OPTIONS, Duration, options_for, parse_flag
from jobtrail.model.outcome import Outcome
from jobtrail.model.sizes import LARGEST_DOCUMENT, too_large
from jobtrail.model.submission import FilePath, Inputs, StepSubmission
from jobtrail.model.text import labelled, plain
from jobtrail.model.variables import parse_variables
from jobtrail.output.masking import Mask
from jobtrail.pods.sidecars import working_containers
from jobtrail.process.delivery import Reader
from jobtrail.process.errands import delete_and_show, detach_and_show, rerun_and_show
from jobtrail.process.exit_code import run_main, wait_and_show
from jobtrail.process.host import HostProcess, wait_under_host
from jobtrail.process.streams import stderr, stdout

__all__ = [
    "LARGEST_DOCUMENT",
    "OPTIONS",
    "Duration",
    "FilePath",
    "HostProcess",
    "Inputs",
    "Mask",
    "Reader",
    "StepSubmission",
    "Wakeup",
    "delete_and_show",
    "detach_and_show",
    "first",
    "labelled",
    "load_client",
    "load_yaml",
    "lock",
    "options_for",
    "parse_duration",
    "parse_flag",
    "parse_variables",
    "plain",
    "queueing_for_a_node",
    "read_file",
    "require_one_cluster",
    "rerun_and_show",
    "run_main",
    "running_workloads",
    "secret_values",
    "stderr",
    "stdout",
    "too_large",
    "wait_and_show",
    "wait_under_host",
    "working_containers",
]


def secret_values(manifest: object) -> list[str]:
    """The values of the Secrets in a manifest, for a host that shows it. Empty if it cannot be read."""
    from jobtrail.api.sources import manifest_sources
    from jobtrail.manifests.documents import secret_values

    with suppress(SettingsError):
        return secret_values(*(source.content for source in manifest_sources(manifest)))
    return []


def load_yaml(text: str, setting: str) -> Any:
    """A part of a manifest, read as kubectl would. None if it is empty."""
    from jobtrail.inputs.kubectl_yaml import load_objects

    try:
        documents = load_objects(text)
    except ValueError as error:
        raise SettingsError(str(error), setting) from None
    if documents[1:]:
        raise SettingsError("must be one YAML document", setting)
    return documents[0] if documents else None


def queueing_for_a_node() -> str:
    """A value for `rules`, with which `queue_timeout` alone limits how long a pod may have no node."""
    from jobtrail.diagnosis.rules import queueing_for_a_node

    return queueing_for_a_node()


def running_workloads(checkpoint: str, connection: Connection, kinds: str | None) -> list[str] | Outcome:
    """Those workloads of a saved checkpoint that have not ended, or why that is not known. This blocks."""
    from jobtrail.api.explain import still_running

    return asyncio.run(still_running(Checkpoint.loads(checkpoint), connection, kinds))


def require_one_cluster(sources: Mapping[str, Connection]) -> None:
    """Raises SettingsError, with their keys, if two of them name different clusters. This blocks."""
    from jobtrail.kube.auth import kubeconfig

    kubeconfig.require_one_cluster(sources)


def load_client() -> None:
    """Import the part that talks to a cluster. It is slow, so do it off any event loop."""
    import_module("jobtrail.api.follow")
