"""Decides how a Job is run again under its own name. `errands` carries that out.

Kubernetes cannot restart a Job, so it must be deleted and created anew. But the Job may be the only copy of
its spec, and a process can die between the two. So a *spare* comes first: a Job that never has a pod, and
whose annotation holds the one to create. Being a Job, it needs no further right, and nobody can plant one who
could not create the Job itself.

    save a spare ──► delete the Job ──► its pods go, and then it does ──► create it ──► drop the spare

Each step follows from what the cluster holds, so any later request goes on where another stopped. Two that
overlap make one Job, since the name lets only one of them create it.
"""

import json
from dataclasses import dataclass
from typing import Any, Literal

from jobtrail.kube.parsing import made
from jobtrail.manifests import copies
from jobtrail.model.errors import SettingsError
from jobtrail.model.record import is_spare
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import RERUN_ANNOTATION, SPARE_ANNOTATION, SPARE_OF_ANNOTATION
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit.identity import digest

Json = dict[str, Any]
Action = Literal["drop the spare", "save a spare", "delete", "wait", "create"]
Result = Literal["missing", "left running", "done before", "done"]

_LONGEST_PREFIX = 35  # an Indexed Job's name must leave room for the index


def spare_name(name: str) -> str:
    return f"{name[:_LONGEST_PREFIX].rstrip('.-')}-spare-{digest(name)[:8]}"


def spare_for(job: Json) -> Json:
    spare = copies.idle(job, spare_name(job["metadata"]["name"]))
    made(spare, "metadata", "annotations").update(
        {
            SPARE_ANNOTATION: json.dumps(copies.under_its_own_name(job)),
            SPARE_OF_ANNOTATION: job["metadata"]["uid"],
        }
    )
    return spare


def is_out_of_date(spare: Workload, job: Workload | None) -> bool:
    """The spare must have been read first. Otherwise it may be that of a newer Job, and its only copy."""
    return job is not None and spare.annotations[SPARE_OF_ANNOTATION] != job.uid


@dataclass(frozen=True)
class Rerun:
    run_id: str
    force: bool  # a Job that is still running is deleted too

    def next_step(self, spare: Workload | None, job: Workload | None, began_with: str) -> Action | Result:
        """`began_with` is the uid of the Job that this request first saw. It is blank if there was none."""
        if spare and not is_spare(spare):
            raise SettingsError(f"job/{spare.name} is somebody else's, and has the name that a spare needs")
        if job and (result := self._result(job, began_with)):
            return result
        if spare and spare.deleting:
            return "wait"
        if not job:
            return "create" if spare else "missing"
        if not spare:
            return "save a spare"
        if is_out_of_date(spare, job):
            return "drop the spare"
        return "wait" if job.deleting else "delete"

    def body(self, spare_annotations: Any) -> Json:
        try:
            body: Json = json.loads(spare_annotations[SPARE_ANNOTATION])
            made(body, "metadata", "annotations")[RERUN_ANNOTATION] = digest(self.run_id)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SettingsError(
                f"somebody has changed the annotation {SPARE_ANNOTATION} of its spare"
            ) from None
        return body

    def _result(self, job: Workload, began_with: str) -> Result | None:
        made_by, ending = job.annotations.get(RERUN_ANNOTATION), by_conditions(job)
        if job.uid != began_with:
            if not made_by:
                raise SettingsError(
                    f"somebody else has created job/{job.name} meanwhile, so it is left alone"
                )
            return "done"
        if job.deleting:
            return None
        if made_by == digest(self.run_id) and not (ending and ending.status == "failed"):
            return "done before"
        return None if self.force or ending or job.suspended else "left running"
