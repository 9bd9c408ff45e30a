"""Picks the line of a log that tells why a program failed."""

import re
from collections.abc import Sequence

from jobtrail.model.text import plain, shortened

LONGEST_ERROR = 300
# As loggers and the common runtimes write them. A stack trace or a farewell may well come after it.
_ERROR = re.compile(r"\b(?:ERROR|FATAL|CRITICAL)\b|(?:Error|Exception)(?::|$)|^(?i:error|fatal|panic)\b")


def last_error(lines: Sequence[str], *, or_last: bool = False) -> str:
    """The last line that looks like an error. Where nothing else tells the cause, any last line may."""
    latest_first = [line for line in map(plain, reversed(lines)) if line]
    otherwise = latest_first[0] if latest_first and or_last else ""
    return shortened(next(filter(_ERROR.search, latest_first), otherwise), LONGEST_ERROR)


def error_in(message: str) -> str:
    """Of an operator's message that quotes a log, as a RayJob's does."""
    return last_error(message.splitlines()[1:])
