"""The indexes of an Indexed Job, and the short form in which Kubernetes lists them, such as `0-2,7`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

_LISTED = re.compile(r"[0-9]{1,7}(-[0-9]{1,7})?(,[0-9]{1,7}(-[0-9]{1,7})?)*")


@dataclass(frozen=True, slots=True)
class Indexes:
    """How an Indexed Job's indexes ended. One that is in neither list was stopped, or never began."""

    completed: list[int]
    failed: list[int]


@dataclass(frozen=True, slots=True)
class IndexStatus:
    """What an Indexed Job itself says of its indexes."""

    total: int
    completed: str = ""
    failed: str = ""  # it lists these only if it has a `backoffLimitPerIndex`
    has_success_policy: bool = False


def spans_of(listed: str) -> tuple[range, ...]:
    spans = (span.split("-") for span in listed.split(",") if span)
    return tuple(range(int(span[0]), int(span[-1]) + 1) for span in spans)


def parse_indexes(listed: str) -> set[int]:
    return {index for span in spans_of(listed) for index in span}


def count_indexes(listed: str) -> int:
    return sum(map(len, spans_of(listed)))


def format_indexes(indexes: Iterable[int]) -> str:
    """Three or more in a row make a span."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(sorted(indexes)), key=lambda pair: pair[1] - pair[0]):
        row = [str(index) for _, index in pairs]
        parts += [f"{row[0]}-{row[-1]}"] if row[2:] else row
    return ",".join(parts)


def annotated_spans(annotation: str | None) -> tuple[range, ...]:
    """None of them, if somebody has edited it."""
    return spans_of(annotation) if annotation and _LISTED.fullmatch(annotation) else ()
