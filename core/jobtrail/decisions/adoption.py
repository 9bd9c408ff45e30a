"""Whether a submission starts a Job or reattaches to one, and what the Job that it starts looks like."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal

from jobtrail.decisions.manifest import Manifest
from jobtrail.decisions.parsing import dig
from jobtrail.decisions.verdict import by_conditions
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import (
    ROUND_ANNOTATION,
    RUN_LABEL,
    SERIAL_ANNOTATION,
    SUSPENDED_ANNOTATION,
    TTL_ANNOTATION,
    Submission,
)

SAFE_TTL = 3600  # outlasts a lost connection, a failover or a retry's delay
_SUFFIX = 8
_LONGEST_NAME = 63  # a Job's name becomes a label of its pods
_SERVER_FIELDS = (
    "uid",
    "resourceVersion",
    "creationTimestamp",
    "generation",
    "managedFields",
    "generateName",
)


@dataclass(frozen=True)
class Step:
    action: Literal["reattach", "delete", "await-deletion", "create"]
    job: Workload | None = None


def run_label(submission: Submission) -> str:
    return _digest(submission.run_id)[:32]


def next_step(
    submission: Submission, options: Options, ours: Sequence[Workload], namesake: Workload | None
) -> Step:
    """`ours` carry this run's label. `namesake` has the name that the new Job needs."""
    for job in sorted(ours, key=_serial, reverse=True):
        if job.deleting or (job.suspended and SUSPENDED_ANNOTATION in job.marks):
            continue
        ending = by_conditions(job)
        same_round = job.marks.get(ROUND_ANNOTATION, "") == submission.round
        if not ending:
            called_off = not same_round and options.on_give_up in (None, "delete")
            return Step("delete" if called_off else "reattach", job)
        if ending.status == "succeeded" and same_round:
            return Step("reattach", job)
    if not namesake:
        return Step("create")
    if namesake.deleting:
        return Step("await-deletion", namesake)
    finished = bool(by_conditions(namesake))
    if namesake.labels.get(RUN_LABEL) == run_label(submission):
        # If it was not among `ours`, it has only just been created: judge it with them.
        listed = any(job.uid == namesake.uid for job in ours)
        return (
            Step("delete", namesake)
            if listed
            else next_step(submission, options, [*ours, namesake], namesake)
        )
    if finished and options.replace:
        return Step("delete", namesake)
    way_out = "turn on `replace`" if finished else "wait until it has finished"
    ref = namesake.kind.ref(namesake.name)
    raise SettingsError(
        f"{ref} exists already, and is not this step's; use generateName, or {way_out}", "manifest"
    )


def job_name(manifest: Manifest, submission: Submission, ours: Sequence[Workload]) -> str:
    """The same for a repeated request, so that the API server itself refuses a twin."""
    if not manifest.generated:
        return manifest.name
    suffix = _digest(f"{submission.run_id}\0{submission.round}\0{_next_serial(ours)}")[:_SUFFIX]
    return manifest.name[: _LONGEST_NAME - _SUFFIX] + suffix


def job_body(manifest: Manifest, submission: Submission, ours: Sequence[Workload]) -> dict[str, Any]:
    body = copy.deepcopy(manifest.body)
    body.pop("status", None)
    marks = {ROUND_ANNOTATION: submission.round, SERIAL_ANNOTATION: str(_next_serial(ours))}
    path = manifest.kind.ttl
    if path and isinstance(ttl := dig(body, path), int) and 0 <= ttl < SAFE_TTL:
        dig(body, path[:-1])[path[-1]] = SAFE_TTL
        marks[TTL_ANNOTATION] = str(ttl)
    metadata = {key: value for key, value in body["metadata"].items() if key not in _SERVER_FIELDS}
    theirs = {
        key: value
        for key, value in (metadata.get("annotations") or {}).items()
        if not key.startswith("jobtrail/")
    }
    body["metadata"] = metadata | {
        "name": job_name(manifest, submission, ours),
        "labels": (metadata.get("labels") or {}) | {RUN_LABEL: run_label(submission)},
        "annotations": theirs | marks,
    }
    return body


def original_ttl(job: Workload) -> int | None:
    ttl = job.marks.get(TTL_ANNOTATION, "")
    return int(ttl) if ttl.isdecimal() else None


def _serial(job: Workload) -> int:
    serial = job.marks.get(SERIAL_ANNOTATION, "")
    return int(serial) if serial.isdecimal() else 0


def _next_serial(ours: Sequence[Workload]) -> int:
    return max(map(_serial, ours), default=0) + 1


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogateescape")).hexdigest()
