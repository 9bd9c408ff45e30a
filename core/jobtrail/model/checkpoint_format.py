"""The stored form of a checkpoint, version 1. Every key is spelt out here, and nowhere else.

`decode` ignores keys that it does not know, and a key that is added must be optional. Two flags are kept in
the list `said`.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import heals_from_json, heals_to_json
from jobtrail.model.indexes import IndexStatus
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.snapshot import Exit
from jobtrail.model.state import (
    Cursor,
    GraceTimer,
    History,
    LaterSteps,
    LogPosition,
    PodRecord,
    Reported,
    RunKey,
    RunRecord,
    Selection,
    Span,
    Target,
    Timeline,
    TimeSpent,
    UnansweredCreate,
    WaitState,
    WorkloadState,
)
from jobtrail.model.updates import Notice

VERSION = 1

Json = dict[str, Any]
Keys = Mapping[str, str]  # from a stored key to the attribute that it holds


def _keys(*unchanged: str, **renamed: str) -> Keys:
    return {key: key for key in unchanged} | renamed


_TARGET = _keys(
    "kind",
    "name",
    "namespace",
    "uid",
    "submitted",
    "ttl",
    "already_finished",
    "step",
    "queued_before",
    "cron_job",
)
_CREATE = _keys("request_id", "sent_at")
_TIME = _keys("began", "elapsed", "queued_for")
_VERDICT = _keys(
    "status", "reason", "summary", "message", "fix", "rule", "seen_for", "at", "permanent", "job_finished"
)
_POD = _keys(
    "name",
    "created_at",
    "node",
    "over",
    "may_have_run_unseen",
    "signalled_at",
    "cut_short",
    "index",
    "scheduled_at",
    "shown",
    "title",
    work="main_container",
    fate="disruption",
    fate_message="disruption_message",
)
_INDEXES = _keys("total", "completed", "failed", "has_success_policy")
_TIMELINE = _keys("created_at", "resumed_at")
_RUN = _keys("container", "number", "role", "started_at", "memory_limit")
_EXIT = _keys("code", "reason", "message", "at")
_POSITION = _keys(introduced="start_reported", read="exhausted", told="end_reported")
_CURSOR = _keys("stamp", "digest", "nth", "newest")
_TIMER = _keys("container", "age", "spent", "evidence")
_GAP = _keys("pod", "container", "why")
_SELECTION = _keys("selector", "since")
_LATER_STEPS = _keys("ends_with_companions", "parked_in")
_NOTICE = _keys("id", "text", "level", "quote")
_DRAINED, _OUTPUT_FAILED = "drained", "output failed"


def encode(state: WaitState) -> str:
    return json.dumps(_write_wait(state), separators=(",", ":"))


def _write_wait(state: WaitState) -> Json:
    *replaced, workload = state.workloads
    reported = state.reported
    flags = {_DRAINED: workload.drained, _OUTPUT_FAILED: reported.output_failed}
    return {
        "version": VERSION,
        **_write_workload(workload),
        **_write(state.time, _TIME),
        "silent_for": state.silent_for,
        "gaps": [_write(gap, _GAP) for gap in reported.gaps],
        "said": [*reported.keys, *(flag for flag, is_set in flags.items() if is_set)],
        "unsaid": [_write(notice, _NOTICE) for notice in reported.undelivered],
        "replaced": list(map(_write_workload, replaced)),
        "others": list(map(_write_wait, state.others)),
        **_write(state.later_steps, _LATER_STEPS),
        "selection": state.selection and _write(state.selection, _SELECTION),
    }


def _write_workload(workload: WorkloadState) -> Json:
    target, history = workload.target, workload.history
    return {
        **_write(target, _TARGET),
        "started_at": history.started_at,
        "verdict": workload.verdict and _write(workload.verdict, _VERDICT),
        "owners": history.owners,
        "indexes": history.indexes and _write(history.indexes, _INDEXES),
        "pods": {uid: _write_pod(uid, pod, workload.positions) for uid, pod in history.pods.items()},
        "clocks": {
            cause: _write(timer, _TIMER) | {"said": timer.reported}
            for cause, timer in workload.timers.items()
        },
        "unanswered_create": target.unanswered_create and _write(target.unanswered_create, _CREATE),
        "heals": heals_to_json(target.heals),
        "ending": workload.ending and _write(workload.ending, _VERDICT),
        "unread": [_write(gap, _GAP) for gap in workload.unread],
        "early_fate": workload.early_fate,
        **_write(workload.timeline, _TIMELINE),
        "stages": workload.timeline.seen,
    }


def decode(text: str) -> WaitState:
    try:
        data = json.loads(text)
        if (version := data["version"]) == VERSION:
            return _read_wait(data)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise SettingsError(f"is damaged ({error!r})", "checkpoint") from None
    raise SettingsError(f"has format {version}, and this jobtrail reads format {VERSION}", "checkpoint")


def _write(record: object, keys: Keys) -> Json:
    return {key: getattr(record, attribute) for key, attribute in keys.items()}


def _read(data: Json, keys: Keys) -> Json:
    """A record's arguments. A key that is missing leaves its default."""
    return {attribute: data[key] for key, attribute in keys.items() if key in data}


def _write_pod(uid: str, pod: PodRecord, positions: Mapping[RunKey, LogPosition]) -> Json:
    def write_run(run: RunRecord) -> Json:
        position = positions.get(RunKey(uid, run.container, run.number), LogPosition())
        nested = {"exit": run.exit and _write(run.exit, _EXIT), "cursor": _write(position.cursor, _CURSOR)}
        return _write(run, _RUN) | nested | _write(position, _POSITION)

    return _write(pod, _POD) | {"runs": [write_run(run) for run in pod.runs]}


def _read_wait(data: Json) -> WaitState:
    said = data.get("said", [])
    reported = Reported(
        keys=tuple(key for key in said if key not in (_DRAINED, _OUTPUT_FAILED)),
        undelivered=tuple(Notice(**_read(notice, _NOTICE)) for notice in data["unsaid"]),
        gaps=tuple(Gap(**_read(gap, _GAP)) for gap in data["gaps"]),
        output_failed=_OUTPUT_FAILED in said,
    )
    replaced = [_read_workload(each, drained=True) for each in data.get("replaced", ())]
    last = _read_workload(data, drained=_DRAINED in said)
    if name := data.get("placeholder_for"):
        last = replaced.pop() if replaced else _before_placeholder(last.target, name)
    time, others = TimeSpent(**_read(data, _TIME)), tuple(map(_read_wait, data.get("others", ())))
    selection = Selection(**_read(stored, _SELECTION)) if (stored := data.get("selection")) else None
    later_steps = LaterSteps(**_read(data, _LATER_STEPS))
    return WaitState(
        (*replaced, last), time, data.get("silent_for", 0.0), reported, others, selection, later_steps
    )


def _before_placeholder(placeholder: Target, name: str) -> WorkloadState:
    """A wait of 0.2.0 in mid-heal goes back to the workload that it healed; see healing/placeholder."""
    *earlier, heal = placeholder.heals
    return WorkloadState(replace(placeholder, name=name, uid=heal.replaced_uid, heals=tuple(earlier)))


def _read_workload(data: Json, *, drained: bool) -> WorkloadState:
    create, pods = data.get("unanswered_create"), data["pods"]
    return WorkloadState(
        target=Target(
            **_read(data, _TARGET),
            unanswered_create=create and UnansweredCreate(**_read(create, _CREATE)),
            heals=heals_from_json(data.get("heals", ())),
        ),
        history=History(
            data.get("started_at"),
            tuple(data.get("owners", ())),
            {uid: _read_pod(pod) for uid, pod in pods.items()},
            IndexStatus(**_read(indexes, _INDEXES)) if (indexes := data.get("indexes")) else None,
        ),
        verdict=data["verdict"] and Ending(**_read(data["verdict"], _VERDICT)),
        timers={
            cause: GraceTimer(**_read(timer, _TIMER), reported=tuple(timer.get("said", ())))
            for cause, timer in data["clocks"].items()
        },
        positions={
            RunKey(uid, run["container"], run["number"]): _read_position(run)
            for uid, pod in pods.items()
            for run in pod["runs"]
        },
        drained=drained,
        ending=Ending(**_read(ending, _VERDICT)) if (ending := data.get("ending")) else None,
        unread=tuple(Gap(**_read(gap, _GAP)) for gap in data.get("unread", ())),
        early_fate=data.get("early_fate", ""),
        timeline=Timeline(**_read(data, _TIMELINE), seen=tuple(map(Span._make, data.get("stages", ())))),
    )


def _read_pod(data: Json) -> PodRecord:
    runs = [
        RunRecord(**_read(run, _RUN), exit=run["exit"] and Exit(**_read(run["exit"], _EXIT)))
        for run in data["runs"]
    ]
    return PodRecord(**_read(data, _POD), runs=runs)


def _read_position(run: Json) -> LogPosition:
    return LogPosition(Cursor(**_read(run["cursor"], _CURSOR)), **_read(run, _POSITION))
