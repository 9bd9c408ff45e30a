"""What can hold a submission up, what is said of it, and for how long it is waited out."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jobtrail.diagnosis.capacity import refusal_facts
from jobtrail.kube.errors import ApiError
from jobtrail.model.outcome import Ending, OutcomeStatus
from jobtrail.model.snapshot import Object, Pod, Workload
from jobtrail.model.submission import LIFETIME_ANNOTATION
from jobtrail.model.text import some
from jobtrail.model.updates import Notice

_OVERDUE_AFTER = 900  # seconds past the end of an object's grace period
TRACKING_FINALIZER = "batch.kubernetes.io/job-tracking"
_PASSING_FINALIZERS = (TRACKING_FINALIZER, "foregroundDeletion")
# Anchored, because a webhook's own text can say anything.
_QUOTA_IS_FULL = re.compile(r'\S+ "[^"]*" is forbidden: (exceeded quota|status unknown for quota): ')
_NAME_IS_TAKEN = re.compile(r'(object is being deleted: )?\S+ "[^"]*" already exists')


@dataclass(frozen=True, kw_only=True)
class Obstacle:
    id: str  # of its notice
    summary: str
    quote: str = ""
    fix: str = ""
    queued: bool = True  # waiting its turn, which `queue_timeout` limits. Otherwise the cluster is failing
    stuck_at: float = math.inf  # by the cluster's clock
    stuck_after: float = math.inf  # seconds in the queue
    settle: float = 0.0  # for this long it is normal, and is not reported
    awaited: str = "submitted"  # what the workload will be, once this has passed

    def notice(self, ref: str) -> Notice:
        text = f"{ref} is not {self.awaited} yet: {self.summary}"
        return Notice(self.id, text, "info" if self.queued else "warning", self.quote)

    def ending(self, status: OutcomeStatus, reason: str, what: str) -> Ending:
        summary = f"{what}, and is not {self.awaited}: {self.summary}"
        return Ending(status=status, reason=reason, summary=summary, message=self.quote, fix=self.fix)


def is_quota_full(message: str) -> bool:
    """As opposed to too small for the request ever to fit."""
    return bool(_QUOTA_IS_FULL.match(message)) and not refusal_facts(message)


def is_name_taken(message: str) -> bool:
    return bool(_NAME_IS_TAKEN.match(message))


def is_the_clusters_fault(error: ApiError) -> bool:
    """As opposed to the manifest's. A 403 that names no missing right comes from admission."""
    return error.transient or error.status in (401, 409) or bool(error.missing_right)


def lacks(message: str, kind: str, name: str) -> bool:
    """Whether a refusal is for want of this object. A webhook says so in words of its own."""
    if "admission webhook" in message:
        words = {word.rstrip(".") for word in re.findall(r"[-\w.]+", message.partition("denied")[2])}
        return "not found" in message and name in words
    any_form = rf"\b{re.escape(kind.removesuffix('y'))}\S*"  # it may be in the plural, with its group
    is_missing = f'("{re.escape(name)}" not found|with name {re.escape(name)} was found)'
    return bool(re.search(f"{any_form} {is_missing}", message, re.IGNORECASE))


def quota_full(message: str) -> Obstacle:
    return Obstacle(
        id="quota-full", summary="it is queued until the namespace's quota has room", quote=message
    )


def cluster_fails(message: str) -> Obstacle:
    summary = "the cluster is failing to take it"
    return Obstacle(id="submission-delayed", summary=summary, quote=message, queued=False, settle=2)


def name_in_use(namesake: Workload) -> Obstacle:
    held = f", and is held by {', '.join(namesake.finalizers)}" if namesake.finalizers else ""
    return Obstacle(
        id="name-in-use",
        summary=f"the earlier {namesake.kind.ref(namesake.name)} is still being deleted{held}",
        fix="check the node or the controller that holds it, or use another name",
        stuck_at=_overdue_at([namesake]),
        settle=1,
    )


def being_deleted(job: Workload, pods: Sequence[Object], awaited: str) -> Obstacle:
    """For one that was asked to go only after its pods."""
    others = f" and {len(pods) - 1} more" if pods[1:] else ""
    summary = f"pod {pods[0].name}{others} must go first" if pods else f"job/{job.name} is being deleted"
    finalizers = dict.fromkeys(name for names in held([job, *pods]).values() for name in names)
    return Obstacle(
        id="being-deleted",
        summary=summary + (f", held by {', '.join(finalizers)}" if finalizers else ""),
        fix="check the node or the controller that holds it; on a lost node, deleting a pod takes --force",
        stuck_at=_overdue_at([job, *pods]),
        settle=2,
        awaited=awaited,
    )


def held(objects: Iterable[Object]) -> dict[str, list[str]]:
    """By name, the finalizers of other controllers that could keep these from going."""
    present = (each for each in objects if not each.gone)
    found = {
        each.name: [name for name in each.finalizers if name not in _PASSING_FINALIZERS] for each in present
    }
    return {name: finalizers for name, finalizers in found.items() if finalizers}


def still_being_read(namesake: Workload) -> Obstacle:
    summary = (
        f"the earlier {namesake.kind.ref(namesake.name)} has just ended, and its own run may be reading it"
    )
    return Obstacle(id="name-in-use", summary=summary, settle=3)


def still_counting(earlier: Workload, settle: float) -> Obstacle:
    summary = f"{earlier.kind.ref(earlier.name)} has yet to say which of its indexes completed"
    return Obstacle(id="earlier-try-running", summary=summary, settle=settle)


def still_suspending(earlier: Workload) -> Obstacle:
    summary = f"the earlier {earlier.kind.ref(earlier.name)} is still being suspended, and may yet succeed"
    return Obstacle(id="earlier-try-running", summary=summary, settle=3)


def other_work_runs(job: Workload) -> Obstacle:
    summary = f"{job.kind.ref(job.name)} is doing other work under the same run id, and must end first"
    return Obstacle(id="earlier-try-running", summary=summary)


def cron_job_runs(job: Workload) -> Obstacle:
    summary = f"it is queued behind {job.kind.ref(job.name)}, as the CronJob's concurrencyPolicy asks"
    return Obstacle(id="cronjob-running", summary=summary)


def companion_is_going(ref: str) -> Obstacle:
    return Obstacle(
        id="name-in-use",
        summary=f"the earlier {ref} is still being deleted",
        fix="check what holds it, such as a pod that still uses it, or give it another name",
        stuck_after=_OVERDUE_AFTER,
        settle=2,
    )


def companion_in_use(ref: str, users: Sequence[str], *, can_be_own: bool) -> Obstacle:
    uses = "use" if users[1:] else "uses"
    return Obstacle(
        id="companion-in-use",
        summary=f"it is queued behind {some(users, 3)}, which {uses} {ref} with other content",
        fix=f"annotate it `{LIFETIME_ANNOTATION}: run`, and each run gets its own" if can_be_own else "",
        settle=1,
    )


def earlier_try_runs(pods: Sequence[Pod], since: float) -> Obstacle:
    others = f" and {len(pods) - 1} more" if pods[1:] else ""
    return Obstacle(
        id="earlier-try-running",
        summary=f"pod {pods[0].name}{others} of an earlier try must stop first",
        fix="make sure that it no longer runs, and delete it; on a lost node that takes --force",
        stuck_at=max(_overdue_at(pods), since + _OVERDUE_AFTER),
        settle=1,
    )


def _overdue_at(objects: Sequence[Object]) -> float:
    return max(each.delete_by for each in objects) + _OVERDUE_AFTER
