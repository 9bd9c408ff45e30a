"""The outcome as lines for Rundeck's Key Value Data log filter."""

import json
import re

from jobtrail import Outcome

# Later steps get each value as an environment variable. Linux refuses to start a program if one has 128 KiB.
LONGEST_RESULT = 64 * 1024
NO_RESULT = 7  # the exit code
_FIELDS = ("status", "reason", "summary", "name", "namespace")
_KEY = re.compile(r"[A-Za-z0-9_-]{1,64}")


def why_not_exported(outcome: Outcome) -> str:
    """Why later steps cannot have the whole of a result that may have been written. Empty if they can."""
    if len(_value(outcome.result).encode()) > LONGEST_RESULT:
        return f"it is larger than {LONGEST_RESULT // 1024} KiB; store it elsewhere, and give its place"
    return outcome.result_error


def exit_code(outcome: Outcome) -> int:
    """Of a step that exports data. Later steps must not go on with `null` in place of the result."""
    return NO_RESULT if outcome.succeeded and why_not_exported(outcome) else outcome.exit_code


def data_lines(outcome: Outcome) -> list[str]:
    """The lines that make the outcome available to later steps, as `${data.jobtrail_status}` and so on."""
    result = None if why_not_exported(outcome) else outcome.result
    data = {name: getattr(outcome, name) for name in _FIELDS} | {
        "exit_code": exit_code(outcome),
        "result": result,
    }
    if isinstance(result, dict):
        data |= {f"result_{key}": value for key, value in result.items() if _KEY.fullmatch(key)}
    return _lines(data)


def name_lines(refs: list[str], namespace: str) -> list[str]:
    """For a step that does not wait. The name is as a wait step takes it."""
    return _lines({"name": ",".join(ref.removeprefix("job/") for ref in refs), "namespace": namespace})


def _lines(data: dict[str, object]) -> list[str]:
    return [f"RUNDECK:DATA:jobtrail_{key}={_value(value)}" for key, value in data.items()]


def _value(value: object) -> str:
    """Text as it is if the filter would take it whole, and anything else as one line of JSON.

    Never empty: the filter would skip the line, and an earlier step's value would stand.
    """
    taken_whole = isinstance(value, str) and value and value.isprintable() and value == value.strip()
    return str(value) if taken_whole else json.dumps(value, separators=(",", ":"))
