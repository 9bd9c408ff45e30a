"""The workload's result. It is whole and from the right pod, or else it is absent and we say why."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from jobtrail.logs.last_lines import LONGEST_KEPT, LastLines
from jobtrail.model.options import Options
from jobtrail.model.updates import Notice
from jobtrail.pods.attempts import Decisive

DEEPEST_RESULT = 100  # Python's own encoders, and the hosts', recurse on each level

# The kubelet cuts a termination message to the first, and shares the second among a pod's containers.
_LONGEST_MESSAGE, _ALL_MESSAGES = 4096, 12 * 1024
_UNSEEN = "the pod that did the work was not seen to end; keep its pods until the wait has ended"


class Result(NamedTuple):
    value: Any = None
    notice: Notice | None = None
    error: str = ""  # why one that was written, or asked for, cannot be given whole
    is_known: bool = True  # false if the pod was not seen, so that there may or may not have been one


def result(about: Decisive | None, last: LastLines, options: Options, containers: int = 1) -> Result:
    """`containers` is how many the pod has."""
    if not (about and about.run and about.run.exit):
        unseen = _absent(_UNSEEN)
        return unseen if options.result == "last-line" else unseen._replace(error="")
    if options.result == "last-line":
        return _last_line(last)
    message = about.run.exit.message
    containers = max(containers, len({run.container for run in about.pod.runs}))
    if len(message.encode(errors="replace")) >= (room := min(_LONGEST_MESSAGE, _ALL_MESSAGES // containers)):
        return _absent(
            f"the kubelet keeps only {room} bytes of a termination message, and this one filled them; "
            "print the result instead, and set result to last-line"
        )
    return parse_result(message)


def by_index(results: Mapping[int, Result], total: int) -> Result:
    """One list, from the result of each index that completed. If none of them wrote one, there is none."""
    were_written = any(each.value is not None for each in results.values())
    lacking = {index: each for index, each in results.items() if not each.is_known}
    for index, each in lacking.items():
        if each.error or were_written:
            return _absent(f"for index {index}, {each.error or _UNSEEN}")
    if lacking:
        return _absent(_UNSEEN)._replace(error="") if lacking == results else Result(is_known=False)
    values = [results[index].value if index in results else None for index in range(total)]
    notice = next((each.notice for each in results.values() if each.notice), None)
    return Result(values if were_written else None, notice)


def of_each_index(whole: Result | None, indexes: Iterable[int]) -> dict[int, Result]:
    """The reverse of `by_index`. `whole` is None if the Job that had it could not be read."""
    whole = whole or Result(is_known=False)
    values = whole.value if isinstance(whole.value, list) else []
    return {index: whole._replace(value=values[index] if index < len(values) else None) for index in indexes}


def when_one_was_written(found: Result) -> Result:
    """An earlier wait saw one, so to find none is an error, and no mere doubt."""
    is_lost = not (found.is_known or found.error)
    return _absent("only its pod had it, and that has gone; run the work again") if is_lost else found


def _last_line(last: LastLines) -> Result:
    line = next((line for line in reversed(last.lines) if line.strip()), b"")
    if not last.reach_the_end:
        return _absent("the end of its log could not be read; a termination message outlasts the log")
    if not line:
        return _absent("its log ends with no line, or was just rotated; a termination message outlasts that")
    if len(line) > LONGEST_KEPT:
        return _absent("its last line is longer than 1 MiB; store it elsewhere, and print where")
    return parse_result(line.decode(errors="replace"))


def parse_result(text: str) -> Result:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return Result(text.strip() or None)
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):  # Python reads these, but nothing downstream could store them
        if isinstance(value, dict | list) and _depth(value) <= DEEPEST_RESULT:
            return _absent(
                "it has NaN, Infinity or half a surrogate pair, which JSON cannot hold; write null"
            )
        if not isinstance(value, dict | list):
            return Result(text.strip())
    if _depth(value) > DEEPEST_RESULT:
        said = f"the result is nested more than {DEEPEST_RESULT} deep, so it is given as text"
        return Result(text.strip(), Notice("result-as-text", said, "warning"))
    return Result(value)


def _absent(why: str) -> Result:
    return Result(None, Notice("no-result", f"there is no result: {why}", "warning"), why, is_known=False)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [item for each in level for item in (each.values() if isinstance(each, dict) else each)]
    return depth
