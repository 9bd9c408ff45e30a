"""Paths into an object's JSON, and tests of what is found there. A kinds file is written in these."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

ANY = "*"
_STEP = re.compile(
    r"""\.(?P<key>[-\w/]+|\*) | \[ (?: (?P<place>-?\d{1,9}) | (?P<quote>["'])(?P<quoted>.+?)(?P=quote)
    | (?P<field>[-\w]+) = (?P<value>[^]="']+) ) ]""",
    re.VERBOSE,
)


class Pick(NamedTuple):
    """The entries of a list or a map whose field has this value."""

    field: str
    value: str


Path = tuple[str | int | Pick, ...]
Clause = tuple[Path, tuple[str, ...]]  # a path, and the values that it may have
Test = tuple[tuple[Clause, ...], ...]  # all the clauses of any one


def parse_path(text: str) -> Path:
    steps: list[str | int | Pick] = []
    dotted, position = f".{text.removeprefix('.')}", 0
    while position < len(dotted):
        if not (step := _STEP.match(dotted, position)):
            raise ValueError(f"{text!r} is not a path, such as status.conditions[type=Ready].status")
        if step["field"]:
            steps.append(Pick(step["field"], step["value"].strip()))
        else:
            steps.append(int(step["place"]) if step["place"] else step["key"] or step["quoted"])
        position = step.end()
    return tuple(steps)


def find(data: Any, *paths: Path) -> Iterator[Any]:
    """Every value at these paths. A field that is missing or null has none."""
    for path in paths if data is not None else ():
        if not path:
            yield data
            continue
        for part in _parts(data, path[0]):
            yield from find(part, path[1:])


def first_text(data: Any, *paths: Path) -> str:
    return next(filter(None, map(_as_text, find(data, *paths))), "")


def passed(test: Test, data: Any) -> tuple[Clause, ...]:
    """The first set of clauses that all hold, or none."""
    return next((clauses for clauses in test if all(holds(each, data) for each in clauses)), ())


def holds(clause: Clause, data: Any) -> bool:
    path, values = clause
    return any(
        _as_text(found) in values or (ANY in values and found not in ("", [], {}))
        for found in find(data, path)
    )


def _parts(data: Any, step: str | int | Pick) -> list[Any]:
    if isinstance(step, str) and step != ANY:
        return [data.get(step)] if isinstance(data, Mapping) else []
    entries = data if isinstance(data, list) else []
    if isinstance(data, Mapping):  # the server sorts keys as text, which puts 10 before 9
        entries = [data[key] for key in sorted(data, key=lambda key: str(key).zfill(20))]
    if isinstance(step, Pick):
        return [each for each in entries if first_text(each, (step.field,)) == step.value]
    return entries[step:][:1] if isinstance(step, int) and step >= -len(entries) else entries * (step == ANY)


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else ""
