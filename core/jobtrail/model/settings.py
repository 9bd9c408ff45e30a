"""The keywords that the library's functions take, as types. `options` has their meanings and defaults.

None, or a keyword that is left out, means the default.
"""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

from jobtrail.model.connection import Connection
from jobtrail.model.options import Duration


class _CommonSettings(TypedDict, total=False):
    namespace: str | None
    kubeconfig: str | PathLike[str] | None
    context: str | None
    connection: Connection | None
    # make generate: keywords both
    timeout: Duration | None
    queue_timeout: Duration | None
    silence_timeout: Duration | None
    reconnect_timeout: Duration | None
    on_give_up: Literal["keep", "stop", "suspend", "delete"] | None
    show_log: bool | None
    containers: Sequence[str] | str | None
    prefix: Literal["auto", "always", "never"] | None
    max_streams: int | None
    spool_limit: int | str | None
    main_container: Sequence[str] | str | None
    result: Literal["termination-message", "last-line"] | None
    rules: str | PathLike[str] | None
    kinds: str | PathLike[str] | None
    start_timeout: Duration | None
    timestamps: bool | None
    # end


class WaitSettings(_CommonSettings, total=False):
    """The keywords for a workload that something else has created."""

    # make generate: keywords wait
    kind: str | None
    appear_timeout: Duration | None
    selector: Mapping[str, str] | str | None
    created_within: Duration | None
    # end


class RunSettings(_CommonSettings, total=False):
    """The keywords for a workload that jobtrail submits."""

    # make generate: keywords run
    on_finish: Literal["keep", "delete", "delete-succeeded"] | None
    keep_for: Duration | None
    in_order: bool | None
    resume_indexes: bool | None
    replace: bool | None
    env: Mapping[str, object] | Sequence[str] | str | None
    heal: Sequence[Literal["node", "disruption", "memory", "all"]] | str | None
    idempotent: bool | None
    max_memory: int | str | None
    # end


class Settings(WaitSettings, RunSettings, total=False):
    """The keywords of the functions that take either a name or a Submission."""
