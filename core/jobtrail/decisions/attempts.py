"""Reads the attempts, the failure that mattered, and the result out of the checkpoint."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jobtrail.model.checkpoint import Checkpoint, PodRecord, RunRecord
from jobtrail.model.options import Options
from jobtrail.model.outcome import Attempt, Ending, moment
from jobtrail.model.snapshot import Exit


class Decisive(NamedTuple):
    """The pod, and the run if it had one, that the outcome is about."""

    uid: str
    pod: PodRecord
    run: RunRecord | None


def attempts(checkpoint: Checkpoint) -> Iterator[Attempt]:
    for pod in checkpoint.pods.values():
        yield from (_attempt(pod, run, "", "") for run in _retried(pod))
        yield _attempt(pod, _last_word(pod), pod.fate, pod.fate_message)


def decisive(checkpoint: Checkpoint, ending: Ending) -> Decisive | None:
    """For a success, the last pod to do its work. For a failure, the last to fail by its own fault."""
    pods = [Decisive(uid, pod, _last_word(pod)) for uid, pod in checkpoint.pods.items()]
    ended = [(each, each.run) for each in pods if each.run and each.run.exit]
    if ending.status == "succeeded":
        return max((each for each, run in ended if not _failed(run)), key=_end, default=None)
    if ending.reason == "DeadlineExceeded":
        return None
    # A Job that fails deletes its other pods, and one that restarts in place may be stopped mid-run.
    own_fault = [each for each, run in ended if _failed(run) and not each.pod.fate]
    earlier = [each._replace(run=run) for each in pods for run in _retried(each.pod)]
    struck = [each for each in pods if each.pod.fate]
    return max(own_fault or earlier or struck, key=_end, default=None)


def result(exit_: Exit | None, last_lines: Sequence[str], options: Options) -> Any:
    text = exit_.message if exit_ else ""
    if options.result == "last-line":
        text = next((line for line in reversed(last_lines) if line.strip()), "")
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # Python reads NaN, which nothing downstream could store
    except (ValueError, RecursionError):
        return text.strip() or None
    return value


def _last_word(pod: PodRecord) -> RunRecord | None:
    """The run that speaks for the pod: its work's, unless that went well and another container's did not."""
    latest = {run.container: run for run in pod.runs if run.role != "sidecar"}
    work = latest.get(pod.work)
    if work and (not work.exit or _failed(work)):
        return work
    return next((run for run in latest.values() if _failed(run)), work)


def _failed(run: RunRecord) -> bool:
    return run.role != "sidecar" and bool(run.exit and run.exit.code)


def _retried(pod: PodRecord) -> list[RunRecord]:
    """The failed runs that a restart in place has followed."""
    latest = {run.container: run for run in pod.runs}
    return [run for run in pod.runs if _failed(run) and run is not latest[run.container]]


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
