"""The keywords that the library's functions take, as types. `options` has their meanings and defaults.

None, or a keyword that is left out, means the default.
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypedDict

from jobtrail.model.connection import Connection
from jobtrail.model.heals import HealKind
from jobtrail.model.options import Duration, OnFinish, OnGiveUp, Prefix, ResultSource


class _CommonSettings(TypedDict, total=False):
    namespace: str | None
    kubeconfig: str | PathLike[str] | None
    context: str | None
    connection: Connection | None
    timeout: Duration | None
    queue_timeout: Duration | None
    silence_timeout: Duration | None
    reconnect_timeout: Duration | None
    on_give_up: OnGiveUp | None
    show_log: bool | None
    containers: Sequence[str] | str | None
    prefix: Prefix | None
    max_streams: int | None
    spool_limit: int | str | None
    main_container: str | None
    result: ResultSource | None
    rules: str | PathLike[str] | None
    timestamps: bool | None
    start_timeout: Duration | None


class WaitSettings(_CommonSettings, total=False):
    """The keywords for a workload that something else has created."""

    kind: str | None
    appear_timeout: Duration | None
    selector: Mapping[str, str] | str | None
    created_within: Duration | None


class RunSettings(_CommonSettings, total=False):
    """The keywords for a workload that jobtrail submits."""

    on_finish: OnFinish | None
    keep_for: Duration | None
    replace: bool | None
    env: Mapping[str, object] | Sequence[str] | str | None
    heal: Sequence[HealKind] | str | None
    idempotent: bool | None
    max_memory: int | str | None


class Settings(WaitSettings, RunSettings, total=False):
    """The keywords of the functions that take either a name or a Submission."""
