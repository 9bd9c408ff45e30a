"""How far a Job with several shares of work has got."""

from dataclasses import replace

from jobtrail.diagnosis.diagnoser import Diagnosis
from jobtrail.model.indexes import count_indexes
from jobtrail.model.snapshot import Workload
from jobtrail.model.updates import Progress, Status


def progress_of(job: Workload) -> Progress | None:
    if (total := job.shares) <= 1:
        return None
    done, failed = job.succeeded_pods, job.ended_pods - job.succeeded_pods
    if job.indexes:
        done = count_indexes(job.indexes.completed)
        failed = count_indexes(job.indexes.failed) if job.has_limit_per_index else failed
    return Progress(done, failed, total)


def tenths_ended(job: Workload) -> int:
    """A failure ends a share of the work only where each index has a limit of its own."""
    if not (progress := progress_of(job)):
        return 0
    return 10 * (progress.done + progress.failed * job.has_limit_per_index) // progress.total


def status_with_progress(diagnosis: Diagnosis, job: Workload) -> Status:
    """Between one pod and the next, a Job that is under way is still running, unless something is wrong."""
    status, progress = diagnosis.status, progress_of(job)
    if not progress or not (job.ended_pods or progress.done or status.state == "running"):
        return replace(status, progress=progress)
    is_hindered = any(each.summary == status.detail for each in diagnosis.findings)
    if status.state == "pending" and job.ended_pods and not is_hindered:
        return Status("running", progress.text, progress)
    return Status(status.state, "; ".join(filter(None, (progress.text, status.detail))), progress)
