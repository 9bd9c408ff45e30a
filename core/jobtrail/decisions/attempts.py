"""Reads the attempts, the failure that mattered, and the result out of the checkpoint."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from jobtrail.model.checkpoint import Checkpoint, PodRecord, RunRecord
from jobtrail.model.outcome import Attempt, Ending, moment


class Decisive(NamedTuple):
    """The pod, and the run if it had one, that the outcome is about."""

    uid: str
    pod: PodRecord
    run: RunRecord | None


def attempts(checkpoint: Checkpoint) -> Iterator[Attempt]:
    for pod in checkpoint.pods.values():
        last = _last_word(pod)
        retried = [run for run in pod.runs if _failed(run) and run is not last and _restarted(run, pod)]
        yield from (_attempt(pod, run, "", "") for run in retried)
        yield _attempt(pod, last, pod.fate, pod.fate_message)


def decisive(checkpoint: Checkpoint, ending: Ending) -> Decisive | None:
    """For a success, the last pod to do its work. For a failure, the last to fail by its own fault."""
    pods = [Decisive(uid, pod, _last_word(pod)) for uid, pod in checkpoint.pods.items()]
    if ending.status == "succeeded":
        return max(
            (each for each in pods if each.run and each.run.exit and not _failed(each.run)),
            key=_end,
            default=None,
        )
    # A Job that fails deletes its other pods, and one that restarts in place may be stopped mid-run.
    own_fault = [each for each in pods if each.run and _failed(each.run) and not each.pod.fate]
    earlier = [
        Decisive(each.uid, each.pod, run)
        for each in pods
        for run in each.pod.runs
        if _failed(run) and _restarted(run, each.pod)
    ]
    struck = [each for each in pods if each.pod.fate]
    if ending.reason == "DeadlineExceeded":
        return None
    return max(own_fault or earlier or struck, key=_end, default=None)


def parse_result(text: str) -> Any:
    def not_json(constant: str) -> None:
        raise ValueError(constant)  # NaN and Infinity, which nothing downstream could store

    try:
        return json.loads(text, parse_constant=not_json)
    except (ValueError, RecursionError):
        return text.strip() or None


def _last_word(pod: PodRecord) -> RunRecord | None:
    """The run that speaks for the pod: its work's, unless that went well and another container's did not."""
    latest = {run.container: run for run in pod.runs if run.role != "sidecar"}
    work = latest.get(pod.work)
    if work and (not work.exit or _failed(work)):
        return work
    return next((run for run in latest.values() if _failed(run)), work)


def _failed(run: RunRecord) -> bool:
    return run.role != "sidecar" and bool(run.exit and run.exit.code)


def _restarted(run: RunRecord, pod: PodRecord) -> bool:
    return any(other.container == run.container and other.number > run.number for other in pod.runs)


def _end(each: Decisive) -> tuple[float, float, int]:
    ended_at = each.run.exit.at if each.run and each.run.exit else None
    return ended_at or each.pod.created_at, each.pod.created_at, each.run.number if each.run else 0


def _attempt(pod: PodRecord, run: RunRecord | None, fate: str, fate_message: str) -> Attempt:
    exit_ = run.exit if run else None
    return Attempt(
        pod=pod.name,
        node=pod.node or None,
        container=run.container if run else None,
        exit_code=exit_.code if exit_ else None,
        reason=fate or (exit_.reason if exit_ else ""),
        message=fate_message or (exit_.message if exit_ else ""),
        started_at=moment(run.started_at if run else None),
        ended_at=moment(exit_.at if exit_ else None),
    )
