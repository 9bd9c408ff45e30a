"""Decides whether a new try at an Indexed Job skips the indexes that the last one completed.

Kubernetes has no field for that. But its controller makes no pod for an index in `status.completedIndexes`,
whoever wrote it there. A status cannot be given at creation, so the new Job is *held*: it is created with a
parallelism of 0, and gets its own only after the status. Suspending it would not do, since a queue would
resume it. `lifecycle/resumed` does the writing, and any process that finds a held Job can.

The earlier Job stays, under its own name: it has the logs and the results of the indexes that are skipped.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jobtrail.kube.parsing import dig
from jobtrail.manifests.job_name import forget_job_name
from jobtrail.model.indexes import annotated_spans, format_indexes, parse_indexes
from jobtrail.model.kinds import QUEUE_LABEL
from jobtrail.model.record import heals_of, is_suspended_by_us, record_of, serial
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import (
    CUT_SHORT_ANNOTATION,
    HELD_ANNOTATION,
    RESUMED_BY_ANNOTATION,
    RESUMES_ANNOTATION,
    ROUND_ANNOTATION,
    SKIPS_ANNOTATION,
)
from jobtrail.pods.verdict import DISRUPTED, by_conditions

Json = dict[str, Any]

_LONGEST_LIST = 48 * 1024  # as for a record
OWN_CONTROLLER = "", "kubernetes.io/job-controller"
_PARTIAL_ADMISSION = "kueue.x-k8s.io/job-min-parallelism"
_HAS_CHANGED = "the work has changed, and `resume_indexes` is not on"


@dataclass(frozen=True)
class Resumption:
    earlier: Workload
    completed: set[int]
    is_required: bool  # the user has turned it on, so the indexes must not run again
    why_not: str = ""

    def held(self, body: Json) -> Json:
        """Changes the body of the new Job."""
        forget_job_name(body)
        parallelism = body["spec"].get("parallelism")
        body["metadata"]["annotations"] |= {
            SKIPS_ANNOTATION: format_indexes(self.completed),
            RESUMES_ANNOTATION: f"{self.earlier.name}/{self.earlier.uid}",
            HELD_ANNOTATION: str(1 if parallelism is None else parallelism),
        }
        body["spec"]["parallelism"] = 0
        return body


def resumption_of(
    earlier: Workload, body: Json, asked: bool | None, *, has_changed: bool
) -> Resumption | None:
    """For a new Job with this body. None if there is nothing to skip, or no reason to."""
    if not (earlier.has_limit_per_index if asked is None else asked) or not (
        completed := _completed(earlier)
    ):
        return None
    why_not = _HAS_CHANGED if has_changed and not asked else _hindrance(earlier, body, completed)
    return Resumption(earlier, completed, bool(asked), why_not)


def try_to_resume(ours: Sequence[Workload], round_: str) -> Workload | None:
    """The last try, if it fell short. One that has been resumed is spent, even if the later Job has gone."""
    last = max(ours, key=lambda job: (serial(job), len(heals_of(job))), default=None)
    if not last or last.deleting or RESUMED_BY_ANNOTATION in last.annotations:
        return None
    ending, record = by_conditions(last), record_of(last)
    fell_short = ending.status == "failed" if ending else is_suspended_by_us(last)
    was_made_good = record and record.status == "succeeded"  # by a successor, which has gone since
    is_of_round = last.annotations.get(ROUND_ANNOTATION, "") == round_
    return last if fell_short and is_of_round and not was_made_good else None


def may_yet_count_some(job: Workload, asked: bool | None) -> bool:
    """One that was just stopped has not counted the pods which had only just ended, perhaps its first."""
    is_wanted = job.indexes and (job.has_limit_per_index if asked is None else asked)
    return bool(is_wanted) and not (has_counted_all(job) or job.condition(job.kind.failing))


def has_counted_all(job: Workload) -> bool:
    """Until then, its controller may yet add an index whose pod has just ended."""
    has_rested = is_suspended_by_us(job) and job.condition("Suspended")
    return bool(job.condition(job.kind.failed) or job.condition(job.kind.succeeded) or has_rested)


def skipped_by(job: Workload) -> set[int]:
    return _annotated(job, SKIPS_ANNOTATION)


def earlier_try(job: Workload) -> tuple[str, str]:
    """The name and the uid of the one that it resumes."""
    name, _, uid = job.annotations.get(RESUMES_ANNOTATION, "").partition("/")
    return name, uid


def release(job: Workload) -> Json:
    """The patch for a held Job. Kueue has admitted it with no pods, so it must queue again for its own."""
    spec: Json = {"parallelism": int(job.annotations[HELD_ANNOTATION])}
    # The label alone does not show that there is a Kueue, which would resume it again.
    if QUEUE_LABEL in job.labels and (job.suspended or job.was_edited):
        spec["suspend"] = True
    return {"metadata": {"annotations": {HELD_ANNOTATION: None}}, "spec": spec}


def adoption(earlier: Workload, by: Workload) -> Json | None:
    """The patch for an earlier try, so that no other Job resumes it. None if it needs none.

    The one whose results are needed is to last exactly as long as the Job that skips its work. The
    predecessors of a heal are left to the clean-up.
    """
    is_of_round = earlier.annotations.get(ROUND_ANNOTATION) == by.annotations.get(ROUND_ANNOTATION)
    if not is_of_round or serial(earlier) >= serial(by) or RESUMED_BY_ANNOTATION in earlier.annotations:
        return None
    mark = {"annotations": {RESUMED_BY_ANNOTATION: by.name}}
    if earlier.uid != earlier_try(by)[1]:
        return {"metadata": mark}
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": by.name, "uid": by.uid}
    return {"metadata": mark | {"ownerReferences": [owner]}, "spec": {"ttlSecondsAfterFinished": None}}


def _completed(job: Workload) -> set[int]:
    record, cut_short = record_of(job), _annotated(job, CUT_SHORT_ANNOTATION)
    if not job.indexes or (record and record.reason == DISRUPTED and not cut_short):
        return set()
    return (parse_indexes(job.indexes.completed) | skipped_by(job)) - cut_short


def _hindrance(earlier: Workload, body: Json, completed: set[int]) -> str:
    assert earlier.indexes
    spec = body["spec"]
    if (spec.get("completionMode"), spec.get("completions", 1)) != ("Indexed", earlier.indexes.total):
        return f"it no longer has the same {earlier.indexes.total} indexes"
    if dig(spec, ("template", "spec", "subdomain")):
        return "its pods have a `subdomain`, so they look for each other"
    if earlier.managed_by not in OWN_CONTROLLER:
        return f"{earlier.managed_by} runs it, and would not skip them"
    if dig(body, ("metadata", "annotations", _PARTIAL_ADMISSION)):
        return "Kueue may admit it in part, which changes its indexes"
    return "they are too scattered to list" if len(format_indexes(completed)) > _LONGEST_LIST else ""


def _annotated(job: Workload, annotation: str) -> set[int]:
    return {index for span in annotated_spans(job.annotations.get(annotation)) for index in span}
