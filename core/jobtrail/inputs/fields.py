"""Reads the fields of a rules file or a kinds file. Each reader raises a ValueError that names the field."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jobtrail.model.text import did_you_mean

Readers = Mapping[str, Callable[[Any], object]]


@contextmanager
def within(place: object) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{place}: {error}") from None


def read(entry: Any, readers: Readers) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError(f"must have fields such as {next(iter(readers))}")
    values = {}
    for name, value in entry.items():
        with within(name):
            if name not in readers:
                raise ValueError(f"there is no such field{did_you_mean(str(name), readers)}")
            if value is None:  # left out, it would match or change something else
                raise ValueError("has no value")
            values[name] = readers[name](value)
    return values


def entries(document: Any, key: str, known_by: str, version: int) -> list[Any]:
    """A document is one entry, which has the field `known_by`, or a list, alone or under `key`."""

    def check_version(value: object) -> None:
        if str(value) != str(version):
            raise ValueError(f"this jobtrail reads format {version}, not {value}")

    if isinstance(document, dict) and known_by in document:
        return [document]
    if isinstance(document, dict):
        given = document | {key: document.get(key) or []}
        document = read(given, {"version": check_version, key: lambda listed: listed})[key]
    if not isinstance(document, list):
        raise ValueError(f"must be a list of {key}, alone or under `{key}:`")
    return document


def require(values: Mapping[str, Any], *names: str) -> None:
    for name in names:
        if name not in values:
            raise ValueError(f"{name}: is missing")


def listed(value: Any) -> list[Any]:
    if value == []:
        raise ValueError("must not be empty")
    return one_or_more(value)


def one_or_more(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def text(value: Any) -> str:
    if isinstance(value, dict | list | bool) or value is None or not str(value).strip():
        raise ValueError(f"must be text, not {value!r}; put it in quotes")
    return " ".join(str(value).split())  # text pasted from a web page has no-break spaces
