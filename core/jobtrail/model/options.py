"""Every option, declared once.

To add one, add a field to `Options` and run `make generate`. That writes its typed keyword, its Airflow
argument, its Rundeck field and its rows in the docs. The command builds its flag from here as it starts.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any, Literal, get_args

from jobtrail.model.durations import format_duration, parse_duration
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import HealKind
from jobtrail.model.kinds import BUILT_IN
from jobtrail.model.sizes import format_size, parse_size
from jobtrail.model.text import did_you_mean
from jobtrail.model.variables import parse_variables

_KEEP_FOR, _LONGEST_TTL = 86400, 2**31 - 1  # seconds

Duration = float | timedelta | str
"""Seconds, or text such as `90`, `15m` or `1h30m`."""
OnGiveUp = Literal["keep", "stop", "suspend", "delete"]
OnFinish = Literal["keep", "delete", "delete-succeeded"]
Prefix = Literal["auto", "always", "never"]
ResultSource = Literal["termination-message", "last-line"]
Group = Literal["Main", "Clean-up", "Output", "Limits", "Advanced"]
"""A part of a form. All but the first are folded."""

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
class Value:
    """A sort of value: how it is read, and how each adapter asks for it."""

    parse: Callable[[Any], object]
    annotation: str = "str"  # what a caller may pass, as Python source
    metavar: str | None = None
    show: Callable[[Any], str] = str
    choices: tuple[str, ...] = ()  # all that it takes
    suggestions: tuple[str, ...] = ()  # for a form, where it takes more than these
    editor: Literal["line", "lines", "yaml"] = "line"


def _literal(choices: Iterable[str]) -> str:
    return "Literal[" + ", ".join(f'"{choice}"' for choice in choices) + "]"


def _one_of(literal: object) -> Value:
    choices = get_args(literal)

    def parse(value: object) -> str:
        if (choice := str(value).strip().lower().replace("_", "-")) not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return choice

    return Value(parse, _literal(choices), "|".join(choices), choices=choices)


_FLAG = Value(parse_flag, "bool", show=lambda flag: str(flag).lower(), suggestions=("true", "false"))
_DURATION = Value(parse_duration, "Duration", "DURATION", format_duration)
_LIMIT = Value(_limit, "Duration", "DURATION", format_duration)
_COUNT = Value(_count, "int", "COUNT")
_SIZE = Value(parse_size, "int | str", "SIZE", format_size)
_MEMORY = Value(_memory, "int | str", "SIZE", format_size)
_JOINED_NAMES = Value(lambda value: ",".join(_names(value)), "Sequence[str] | str", "NAMES")
_NAMES = Value(_names, "Sequence[str] | str", "NAMES")
_SELECTOR = Value(_selector, "Mapping[str, str] | str")
_DOCUMENT = Value(_document, "str | PathLike[str]", editor="yaml")
_VARIABLES = Value(
    parse_variables, "Mapping[str, object] | Sequence[str] | str", "NAME=VALUE", editor="lines"
)
_KIND = Value(str, suggestions=BUILT_IN)
_HEALS = (*get_args(HealKind), "all")
_HEAL = Value(_heal, f"Sequence[{_literal(_HEALS)}] | str", suggestions=_HEALS)


@dataclass(frozen=True)
class Option:
    """What an adapter needs to offer one option."""

    default: object
    title: str
    help: str
    value: Value
    only: Literal["wait", "run"] | None = None
    group: Group = "Advanced"
    short: str | None = None  # the command's one-letter flag
    per_step: bool = False  # it names a part of the work, so a Rundeck project cannot set it for every step

    @property
    def choices(self) -> tuple[str, ...]:
        return self.value.choices

    @property
    def shown_default(self) -> str:
        """Blank if there is none."""
        return "" if self.default in (None, ()) else self.value.show(self.default)

    @property
    def description(self) -> str:
        return self.help + (f" The default is {self.shown_default}." if self.shown_default else "")


def _option(*described: Any, **more: Any) -> Any:
    option = Option(*described, **more)
    return field(default=option.default, repr=option.value is not _VARIABLES, metadata={"option": option})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of a wait, parsed. Durations are in seconds, and None is no limit."""

    kind: str | None = _option(
        None,
        "Kind",
        f"Job (the default), {', '.join(BUILT_IN[1:])}, or one from a kinds file. KIND/NAME says the same.",
        _KIND,
        only="wait",
        per_step=True,
    )
    timeout: float | None = _option(
        None,
        "Timeout",
        "Give up after this long, such as 90, 15m or 1h30m. No limit by default.",
        _LIMIT,
        group="Main",
    )
    queue_timeout: float | None = _option(
        None,
        "Queue timeout",
        "Give up after this long in a queue. No limit by default.",
        _LIMIT,
        group="Limits",
    )
    silence_timeout: float | None = _option(
        None,
        "Silence timeout",
        "Give up when it prints nothing for this long. No limit by default.",
        _LIMIT,
        group="Limits",
    )
    appear_timeout: float = _option(
        10.0,
        "Appear timeout",
        "How long the Job may take to exist at all.",
        _DURATION,
        only="wait",
        group="Limits",
    )
    reconnect_timeout: float = _option(
        900.0, "Reconnect timeout", "How long the cluster may stay unreachable.", _DURATION, group="Limits"
    )
    on_give_up: OnGiveUp | None = _option(
        None,
        "On giving up",
        "What becomes of a Job that is stuck, timed out or cancelled. A wait keeps it; a run stops it.",
        _one_of(OnGiveUp),
        group="Clean-up",
    )
    on_finish: OnFinish | None = _option(
        None,
        "On finishing",
        "What becomes of a submitted Job that has ended. By default it is kept for a while, "
        "unless it succeeded with no run id.",
        _one_of(OnFinish),
        only="run",
        group="Clean-up",
    )
    keep_for: float | None = _option(
        None,
        "Keep for",
        "How long a Job that is kept stays after its end, unless it has a TTL of its own. 24h by default.",
        _DURATION,
        only="run",
        group="Clean-up",
    )
    in_order: bool = _option(
        False,
        "In order",
        "Start each workload of the manifest only once those before it have succeeded.",
        _FLAG,
        only="run",
    )
    resume_indexes: bool | None = _option(
        None,
        "Resume indexes",
        "In a retry or a heal of an Indexed Job, run only the indexes that have not completed. "
        "By default it is on if the Job has a backoffLimitPerIndex, and is unchanged.",
        _FLAG,
        only="run",
    )
    replace: bool = _option(
        False,
        "Replace",
        "Replace somebody else's finished Job of the same name, or other work under the same run id.",
        _FLAG,
        only="run",
    )
    show_log: bool = _option(True, "Show log", "Show what the pods print.", _FLAG, group="Output")
    containers: tuple[str, ...] = _option(
        (),
        "Containers",
        "The containers to show, separated by commas; * is a wildcard. All by default.",
        _NAMES,
        group="Output",
        short="-c",
    )
    prefix: Prefix = _option(
        "auto",
        "Prefix",
        "Whether lines say which pod and container printed them; auto does where several run at once.",
        _one_of(Prefix),
        group="Output",
    )
    max_streams: int = _option(
        128, "Most log streams", "How many logs are open at once. Past that, containers take turns.", _COUNT
    )
    spool_limit: int = _option(
        2**30,
        "Spool limit",
        "How much disk may hold lines that a slow reader has not yet taken, such as 500Mi. 0 uses none.",
        _SIZE,
    )
    main_container: str | None = _option(
        None,
        "Main container",
        "Take the verdict from this container, whatever its sidecars do. If you name several, "
        "all must succeed, and the first gives the result.",
        _JOINED_NAMES,
        per_step=True,
    )
    result: ResultSource = _option(
        "termination-message",
        "Result",
        "Where the main container leaves its result. It is parsed as JSON where it is JSON.",
        _one_of(ResultSource),
        group="Output",
    )
    rules: str | None = _option(
        None,
        "Rules",
        "YAML text, or a file's path, that adds, changes or switches off stuck rules.",
        _DOCUMENT,
    )
    kinds: str | None = _option(
        None, "Kinds", "YAML text, or a file's path, that describes further kinds of workload.", _DOCUMENT
    )
    start_timeout: float | None = _option(
        None,
        "Start timeout",
        "Give up if a pod that has a node starts no container for this long. No limit by default.",
        _LIMIT,
        group="Limits",
    )
    timestamps: bool = _option(False, "Timestamps", "Show when each line was printed.", _FLAG, group="Output")
    selector: str | None = _option(
        None,
        "Selector",
        "In place of a name, follow every workload with these labels, such as app=migrate. * is all.",
        _SELECTOR,
        only="wait",
        group="Main",
        short="-l",
        per_step=True,
    )
    created_within: float | None = _option(
        None,
        "Created within",
        "Ignore a workload that was created longer than this before the wait began.",
        _LIMIT,
        only="wait",
        group="Limits",
    )
    env: tuple[tuple[str, str], ...] = _option(
        (),
        "Environment",
        "Variables of the main container, as NAME=VALUE.",
        _VARIABLES,
        only="run",
        group="Main",
        short="-e",
        per_step=True,
    )
    heal: tuple[str, ...] = _option(
        (),
        "Heal",
        "What to mend by running it again: node, disruption, memory or all, separated by commas.",
        _HEAL,
        only="run",
    )
    idempotent: bool = _option(
        False,
        "Idempotent",
        "The work is safe to run twice, so it may be healed after it has started.",
        _FLAG,
        only="run",
    )
    max_memory: int | None = _option(
        None,
        "Most memory",
        "The highest memory limit that healing may give a container. Four times its first by default.",
        _MEMORY,
        only="run",
    )

    def __post_init__(self) -> None:
        if "memory" in self.heal and not self.idempotent:
            raise SettingsError(
                "memory needs `idempotent`, since it runs work again that has started", "heal"
            )

    @property
    def main_containers(self) -> tuple[str, ...]:
        """The names in `main_container`."""
        return _names(self.main_container or ())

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
                    values[name] = OPTIONS[name].value.parse(value)
                except ValueError as error:
                    raise SettingsError(str(error), name) from None
        return cls(**values)


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Options)}


def default_ttl(options: Options) -> int | None:
    """For a workload whose manifest has none."""
    if options.keep_for is None:
        return None if options.on_finish == "keep" else _KEEP_FOR
    return min(round(options.keep_for), _LONGEST_TTL)


def check_main_container(options: Options, containers: tuple[str, ...]) -> None:
    for name in options.main_containers:
        if containers and name not in containers:
            raise SettingsError(f"{name!r} is not one of {', '.join(containers)}", "main_container")


def options_for(mode: Literal["wait", "run"]) -> dict[str, Option]:
    return {name: option for name, option in OPTIONS.items() if option.only in (None, mode)}
