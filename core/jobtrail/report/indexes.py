"""The lines of an ending that say which indexes failed, and why. They stay few, however many did."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from jobtrail.model.indexes import Indexes, count_indexes, format_indexes
from jobtrail.report.causes import Cause

UNSEEN = Cause(brief="its pod has gone, so the cause is not known")

_MOST_GROUPS = 8
_LONGEST_LIST, _LONGEST_REPEAT = 60, 30  # characters
_NUMBERS = re.compile(r"[0-9a-f]*\d[0-9a-f]*")  # and hashes, and the parts of a UUID


def failures(causes: Mapping[int, Cause]) -> list[tuple[str, str]]:
    """Pairs such as `index 7` and `exit 3: ERROR: bad row`. Errors that differ only in numbers are alike."""
    groups = _grouped(causes, lambda cause: (cause.brief, _NUMBERS.sub("0", cause.last_error)))
    if len(groups) > _MOST_GROUPS:
        groups = _grouped(causes, lambda cause: cause.brief)
    rest: list[int] = []
    if len(groups) > _MOST_GROUPS:
        groups.sort(key=len, reverse=True)
        rest = sorted(index for group in groups[_MOST_GROUPS - 1 :] for index in group)
        del groups[_MOST_GROUPS - 1 :]
    told = [(named(group), _shared_cause(group, causes)) for group in sorted(groups)]
    return [*told, (named(rest), "other causes")] if rest else told


def left_to_run(outcome: Indexes, total: int, *, by_hand: bool) -> str:
    """A host's step that is started again by hand is a new run. Only its own retries go on with this one."""
    have_all_ended = outcome.failed and len(outcome.completed) + len(outcome.failed) == total
    which = "the indexes that have not completed"
    if have_all_ended:
        is_short = len(format_indexes(outcome.failed)) <= _LONGEST_REPEAT
        which = named(outcome.failed) if is_short else f"the {len(outcome.failed)} indexes that failed"
    return f"{'the same command' if by_hand else 'an automatic retry'} runs only {which}"


def named(indexes: Sequence[int]) -> str:
    listed = f"{indexes[0]} and {indexes[1]}" if len(indexes) == 2 else format_indexes(indexes)
    if len(listed) > _LONGEST_LIST:
        listed = listed[: _LONGEST_LIST + 1].rpartition(",")[0]
        listed += f" and {len(indexes) - count_indexes(listed)} more"
    return f"indexes {listed}" if indexes[1:] else f"index {listed}"


def _grouped(causes: Mapping[int, Cause], key: Callable[[Cause], Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, cause in causes.items():
        groups[key(cause)].append(index)
    return list(groups.values())


def _shared_cause(group: Sequence[int], causes: Mapping[int, Cause]) -> str:
    example = next((index for index in group if causes[index].last_error), group[0])
    brief, error = causes[example].brief, causes[example].last_error
    is_same = all(causes[index].last_error == error for index in group)
    return (
        brief if not error else f"{brief}: {error}" if is_same else f"{brief}, as in index {example}: {error}"
    )
