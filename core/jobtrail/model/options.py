"""Every option, defined once. The adapters build their flags, fields and arguments from here."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any, Literal, get_args

from jobtrail.model.durations import parse_duration
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import HealKind
from jobtrail.model.kinds import Kind, find_kind
from jobtrail.model.sizes import parse_size
from jobtrail.model.text import did_you_mean
from jobtrail.model.variables import parse_variables

Duration = float | timedelta | str
"""Seconds, or text such as `90`, `15m` or `1h30m`."""
OnGiveUp = Literal["keep", "stop", "suspend", "delete"]
OnFinish = Literal["keep", "delete", "delete-succeeded"]
Prefix = Literal["auto", "always", "never"]
ResultSource = Literal["termination-message", "last-line"]

EVERYTHING = "*"  # as a selector

_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def parse_flag(value: object) -> bool:
    try:
        return _FLAGS[str(value).strip().lower()]
    except KeyError:
        raise ValueError(f"{value!r} is neither true nor false") from None


def _limit(value: object) -> float | None:
    return None if str(value).strip().lower() == "none" else parse_duration(value) or None


def _count(value: object) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", text := str(value).strip()):
        raise ValueError(f"{value!r} is not a whole number from 1 to 999999")
    return int(text)


def _name(value: object) -> str:
    if not re.fullmatch(r"[-a-z0-9*?]{1,63}", name := str(value).strip()):
        raise ValueError(f"{name!r} is not a container's name")
    return name


def _names(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    return tuple(_name(name) for item in listed for name in str(item).replace(",", " ").split())


def _selector(value: object) -> str:
    """The server checks it."""
    if isinstance(value, Mapping):
        if not value or not all(
            re.fullmatch(r"[-\w./]*", str(part)) for pair in value.items() for part in pair
        ):
            raise ValueError("must map the keys of one or more labels to their values")
        return ",".join(f"{key}={each}" for key, each in value.items())
    return str(value).strip()


def _heal(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    kinds = tuple(kind for item in listed for kind in str(item).lower().replace(",", " ").split())
    for kind in kinds:
        if kind not in (choices := (*get_args(HealKind), "all", "none")):
            raise ValueError(f"{kind!r} is not one of {', '.join(choices)}")
    return tuple(kind for kind in kinds if kind != "none")


def _memory(value: object) -> int:
    if (size := parse_size(value)) < 2**20:
        raise ValueError(f"{value!r} is less than 1Mi; give it a unit, such as 512Mi or 8Gi")
    return size


def _document(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"must be YAML text or a file's path, not a {type(value).__name__}")
    return str(value)


@dataclass(frozen=True)
class Option:
    """What an adapter needs to offer one option."""

    title: str
    help: str
    parse: Callable[[Any], object] = str
    choices: tuple[str, ...] = ()
    only: Literal["wait", "run"] | None = None

    def read(self, value: object) -> object:
        if not self.choices:
            return self.parse(value)
        if (choice := str(value).strip().lower().replace("_", "-")) not in self.choices:
            raise ValueError(f"{value!r} is not one of {', '.join(self.choices)}")
        return choice


def _option(default: object, *described: Any, **more: Any) -> Any:
    option = Option(*described, **more)
    return field(default=default, repr=option.parse is not parse_variables, metadata={"option": option})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of a wait, parsed. Durations are in seconds, and None is no limit."""

    kind: Kind | None = _option(
        None,
        "Kind",
        "Job (the default), Pod, MPIJob, PyTorchJob, JobSet or TrainJob. KIND/NAME says the same.",
        lambda value: find_kind(str(value)),
        only="wait",
    )
    timeout: float | None = _option(
        None, "Timeout", "Give up after this long, such as 90, 15m or 1h30m. No limit by default.", _limit
    )
    queue_timeout: float | None = _option(
        None, "Queue timeout", "Give up after this long in a queue. No limit by default.", _limit
    )
    silence_timeout: float | None = _option(
        None, "Silence timeout", "Give up when it prints nothing for this long. No limit by default.", _limit
    )
    appear_timeout: float = _option(
        10.0, "Appear timeout", "How long the Job may take to exist at all.", parse_duration, only="wait"
    )
    reconnect_timeout: float = _option(
        900.0, "Reconnect timeout", "How long the cluster may stay unreachable.", parse_duration
    )
    on_give_up: OnGiveUp | None = _option(
        None,
        "On giving up",
        "What becomes of a Job that is stuck, timed out or cancelled. A wait keeps it; a run stops it.",
        choices=get_args(OnGiveUp),
    )
    on_finish: OnFinish | None = _option(
        None,
        "On finishing",
        "What becomes of a submitted Job that has ended. By default it is kept for a while, "
        "unless it succeeded with no run id.",
        choices=get_args(OnFinish),
        only="run",
    )
    keep_for: float | None = _option(
        None,
        "Keep for",
        "How long a Job that is kept stays after its end, unless it has a TTL of its own. 24h by default.",
        parse_duration,
        only="run",
    )
    replace: bool = _option(
        False,
        "Replace",
        "Replace somebody else's finished Job of the same name, or other work under the same run id.",
        parse_flag,
        only="run",
    )
    show_log: bool = _option(True, "Show log", "Show what the pods print.", parse_flag)
    containers: tuple[str, ...] = _option(
        (),
        "Containers",
        "The containers to show, separated by commas; * is a wildcard. All by default.",
        _names,
    )
    prefix: Prefix = _option(
        "auto",
        "Prefix",
        "Whether lines say which pod and container printed them; auto does where several run at once.",
        choices=get_args(Prefix),
    )
    max_streams: int = _option(
        128, "Most log streams", "How many logs are open at once. Past that, containers take turns.", _count
    )
    spool_limit: int = _option(
        2**30,
        "Spool limit",
        "How much disk may hold lines that a slow reader has not yet taken, such as 500Mi. 0 uses none.",
        parse_size,
    )
    main_container: str | None = _option(
        None, "Main container", "Take the verdict from this container, whatever its sidecars do.", _name
    )
    result: ResultSource = _option(
        "termination-message",
        "Result",
        "Where the main container leaves its result. It is parsed as JSON where it is JSON.",
        choices=get_args(ResultSource),
    )
    rules: str | None = _option(
        None,
        "Rules",
        "YAML text, or a file's path, that adds, changes or switches off stuck rules.",
        _document,
    )
    start_timeout: float | None = _option(
        None,
        "Start timeout",
        "Give up if a pod that has a node starts no container for this long. No limit by default.",
        _limit,
    )
    timestamps: bool = _option(False, "Timestamps", "Show when each line was printed.", parse_flag)
    selector: str | None = _option(
        None,
        "Selector",
        "In place of a name, follow every workload with these labels, such as app=migrate. * is all.",
        _selector,
        only="wait",
    )
    created_within: float | None = _option(
        None,
        "Created within",
        "Ignore a workload that was created longer than this before the wait began.",
        _limit,
        only="wait",
    )
    env: tuple[tuple[str, str], ...] = _option(
        (), "Environment", "Variables of the main container, as NAME=VALUE.", parse_variables, only="run"
    )
    heal: tuple[str, ...] = _option(
        (),
        "Heal",
        "What to mend by running it again: node, disruption, memory or all, separated by commas.",
        _heal,
        only="run",
    )
    idempotent: bool = _option(
        False,
        "Idempotent",
        "The work is safe to run twice, so it may be healed after it has started.",
        parse_flag,
        only="run",
    )
    max_memory: int | None = _option(
        None,
        "Most memory",
        "The highest memory limit that healing may give a container. Four times its first by default.",
        _memory,
        only="run",
    )

    def __post_init__(self) -> None:
        if "memory" in self.heal and not self.idempotent:
            raise SettingsError(
                "memory needs `idempotent`, since it runs work again that has started", "heal"
            )

    def heals(self, kind: HealKind) -> bool:
        """Whether this kind of healing was asked for."""
        return kind in self.heal or "all" in self.heal

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Options:
        """Read options as people type them. None and blank text mean the default."""
        values: dict[str, Any] = {}
        for name, value in given.items():
            if name not in OPTIONS:
                raise SettingsError(f"there is no such option{did_you_mean(name, OPTIONS)}", name)
            if value is not None and str(value).strip():
                try:
                    values[name] = OPTIONS[name].read(value)
                except ValueError as error:
                    raise SettingsError(str(error), name) from None
        return cls(**values)


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Options)}


def options_for(mode: Literal["wait", "run"]) -> dict[str, Option]:
    return {name: option for name, option in OPTIONS.items() if option.only in (None, mode)}
