"""What a wait leaves on a workload, for a retry and for anyone else who follows it: its outcome and heals.

For the outcome, the workload's own status is not enough. Its pod, which has the result, goes when its node
does. And the verdict may have come from one container, or from a pod that was cut short.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from jobtrail.model.heals import Heal, heals_from_json
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import (
    HEALING_ANNOTATION,
    HEALS_ANNOTATION,
    ID_LABEL,
    OUTCOME_ANNOTATION,
    PLACEHOLDER_ANNOTATION,
    RUN_LABEL,
    SERIAL_ANNOTATION,
    SPARE_OF_ANNOTATION,
    SUSPENDED_ANNOTATION,
    TTL_ANNOTATION,
    WORK_ANNOTATION,
)

DAMAGED = (ValueError, KeyError, TypeError, AttributeError)  # somebody has edited an annotation
_LARGEST = 48 * 1024  # all the annotations of an object may take 256 KiB, and a heal's take up to 200


class Record(NamedTuple):
    status: Literal["succeeded", "failed", "stopped"]
    reason: str = ""
    at: float | None = None
    has_result: bool = False  # None is a result too
    result: Any = None
    stage_seconds: Mapping[str, int] | None = None
    left_in_pod: bool = False  # a result was written, and the record does not hold it

    def dumps(self) -> str:
        fields = {
            "status": self.status,
            "reason": self.reason,
            "at": self.at,
            "stage_seconds": self.stage_seconds,
        }
        if self.has_result and len(text := json.dumps(fields | {"result": self.result})) <= _LARGEST:
            return text
        return json.dumps(fields | ({"left_in_pod": True} if self.has_result or self.left_in_pod else {}))


def record_of(workload: Workload) -> Record | None:
    if OUTCOME_ANNOTATION in workload.annotations:
        with suppress(*DAMAGED):
            data = json.loads(workload.annotations[OUTCOME_ANNOTATION])
            seconds = {stage: int(n) for stage, n in dict(data.get("stage_seconds") or {}).items()}
            ending = data["status"], data["reason"], data["at"]
            return Record(*ending, "result" in data, data.get("result"), seconds, "left_in_pod" in data)
    return None


def ttl_of(workload: Workload) -> int | None:
    """For how long it is to stay after its end."""
    ttl = workload.annotations.get(TTL_ANNOTATION, "")
    return int(ttl) if ttl.isdecimal() else None


def is_of_an_earlier_release(workload: Workload) -> bool:
    return RUN_LABEL in workload.labels and WORK_ANNOTATION not in workload.annotations


def has_id(workload: Workload) -> bool:
    """Earlier releases did not record that. But it is by its id that a retry has found such a workload."""
    return ID_LABEL in workload.labels or is_of_an_earlier_release(workload)


def serial(workload: Workload) -> int:
    """Which try it is, under its run id. A heal's successor has that of its predecessor."""
    number = workload.annotations.get(SERIAL_ANNOTATION, "")
    return int(number) if number.isdecimal() else 0


def heals_of(workload: Workload) -> tuple[Heal, ...]:
    """Those that led to it."""
    return _read_heals(workload, HEALS_ANNOTATION)


def heals_after(workload: Workload) -> tuple[Heal, ...]:
    """Those that led to it, and any that has been decided since."""
    return *heals_of(workload), *_read_heals(workload, HEALING_ANNOTATION)


def _read_heals(workload: Workload, annotation: str) -> tuple[Heal, ...]:
    if annotation in workload.annotations:
        with suppress(*DAMAGED):
            return heals_from_json(json.loads(workload.annotations[annotation]))
    return ()


def follows(workload: Workload, uid: str) -> bool:
    """Whether one or more heals led from that workload to this."""
    return any(heal.replaced_uid == uid for heal in heals_of(workload))


def is_suspended_by_us(workload: Workload) -> bool:
    """So nobody is going to resume it, as a queue would."""
    return workload.suspended and SUSPENDED_ANNOTATION in workload.annotations


def is_spare(job: Workload) -> bool:
    return SPARE_OF_ANNOTATION in job.annotations


def is_placeholder(workload: Workload) -> bool:
    """Whether it stands for a heal that release 0.2.0 left in mid-course; see `healing/placeholder`."""
    return PLACEHOLDER_ANNOTATION in workload.annotations
