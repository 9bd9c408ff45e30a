"""Reads an object by its kind's description, into the fields that a Job has too."""

from collections.abc import Mapping
from typing import Any

from jobtrail.model.kinds import NAME, Kind, Verdict
from jobtrail.model.last_error import error_in
from jobtrail.model.paths import ANY, find, first_text, holds, passed
from jobtrail.model.snapshot import Condition
from jobtrail.model.submission import FIELD_MANAGER
from jobtrail.model.text import plain
from jobtrail.model.timestamps import epoch

Json = Mapping[str, Any]

_LONGEST_STATE = 100


def described_fields(kind: Kind, data: Json, conditions: tuple[Condition, ...]) -> dict[str, Any]:
    """Its ending becomes a condition, in place of any of its own that could be taken for one."""
    ending = kind.verdict and _ending(kind, kind.verdict, data)
    others = (each for each in conditions if not (each.true and each.type in (kind.succeeded, kind.failed)))
    return {
        "conditions": (*filter(None, [ending]), *others),
        "state": _state(kind.verdict, data) if kind.verdict else "",
        "start_failure": _start_failure(kind, kind.verdict, data) if kind.verdict else "",
        "wanted": _wanted(kind, data),
        "parallel": kind.parallel,
        "can_suspend": not kind.can_suspend or bool(passed(kind.can_suspend, data)),
        "leaves_pods": bool(kind.stops_pods) and not passed(kind.stops_pods, data),
        "values": {key: first_text(data, path) for key, path in (kind.placeholders or {}).items()},
    }


def _ending(kind: Kind, verdict: Verdict, data: Json) -> Condition | None:
    """Whatever has ended and is not known to have succeeded has failed."""
    if not (clauses := passed(verdict.ended, data)):
        return None
    has_succeeded = passed(verdict.succeeded, data) and not passed(verdict.failed, data)
    # A condition has its reason, message and time beside its status, and so has many a phase.
    reason, message, time = (
        [(*path[:-1], key) for path, _ in clauses] for key in ("reason", "message", "lastTransitionTime")
    )
    return Condition(
        kind.succeeded if has_succeeded else kind.failed,
        True,
        first_text(data, *verdict.reason, *reason) or ("" if has_succeeded else _instead(verdict, data)),
        first_text(data, *verdict.message, *message),
        epoch(first_text(data, *verdict.ended_at, *time)) or _last_written(data),
    )


def _state(verdict: Verdict, data: Json) -> str:
    """A final state that the description lacks would otherwise be a wait with no word of why."""
    paths = (path for clauses in verdict.ended for path, values in clauses if ANY not in values)
    plain_paths = (path for path in paths if all(isinstance(step, str) for step in path))
    found = ((".".join(map(str, path)), first_text(data, path)) for path in plain_paths)
    return next((f"{path} is {plain(value[:_LONGEST_STATE])}" for path, value in found if value), "")


def _start_failure(kind: Kind, verdict: Verdict, data: Json) -> str:
    if not passed(kind.start_failed, data):
        return ""
    message = first_text(data, *verdict.message)
    return error_in(message) or message or "its controller does not say why"


def _instead(verdict: Verdict, data: Json) -> str:
    """What stands where a success has something else, such as STOPPED."""
    unmet = (each[0] for each in verdict.succeeded[0] if ANY not in each[0] and not holds(each, data))
    found = first_text(data, *unmet)
    return "" if found.lower() in ("false", "failed") else found


def _last_written(data: Json) -> float | None:
    """By its controller. The server keeps that time for each writer."""
    writers = find(data, ("metadata", "managedFields", ANY))
    times = (epoch(each.get("time")) for each in writers if each.get("manager") != FIELD_MANAGER)
    return max(filter(None, times), default=None)


def _wanted(kind: Kind, data: Json) -> int:
    counts = [next(find(spec, ("replicas",)), 1) for spec in find(data, *kind.replicas)]
    if counts:
        return sum(count for count in counts if isinstance(count, int))
    return sum(NAME in child.labels for child in kind.children) or 1
