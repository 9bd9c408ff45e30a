"""For a Job that skips what an earlier try completed: lets it start, and fetches that try's results.

`submit/resumption` explains the mechanism.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.kube.errors import ApiError
from jobtrail.kube.parsing import parse_workload
from jobtrail.kube.retry import persist
from jobtrail.kube.session import NamespaceSession
from jobtrail.lifecycle.progress import WaitProgress
from jobtrail.lifecycle.request import Request
from jobtrail.model.indexes import parse_indexes
from jobtrail.model.kinds import JOB
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import Target, WaitState, WorkloadState
from jobtrail.model.submission import (
    HELD_ANNOTATION,
    ID_LABEL,
    RUN_LABEL,
    SKIPS_ANNOTATION,
)
from jobtrail.pods.verdict import STOPPED, by_conditions
from jobtrail.report.result import Result, of_each_index
from jobtrail.submit import resumption
from jobtrail.watching.workload import follow_workload

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

_READ_WITHIN = 30  # seconds


async def released(run: Run) -> Workload:
    """The run's workload, once it is not held.

    Each write lands only on the state that was read, so the parallelism never comes before the status, and
    no status is written over a Job's own progress.
    """
    job = run.workload
    if HELD_ANNOTATION in job.annotations:
        await run.ask(partial(_adopt_earlier_tries, run, job))
    while HELD_ANNOTATION in job.annotations and not (job.gone or job.deleting or by_conditions(job)):
        skipped = resumption.skipped_by(job)
        if job.indexes and skipped <= parse_indexes(job.indexes.completed):
            await run.ask(partial(run.gate.set_up, job, resumption.release(job)))
        else:
            status = {"completedIndexes": job.annotations[SKIPS_ANNOTATION], "succeeded": len(skipped)}
            await run.ask(partial(run.gate.set_up, job, {"status": status}))
        job = await run.locator.find_again(run.target)
    return job


async def _adopt_earlier_tries(run: Run, job: Workload) -> None:
    """One try."""
    for each in await run.api.labelled(JOB, f"{RUN_LABEL}={job.labels[RUN_LABEL]}"):
        if changes := resumption.adoption(each, by=job):
            await run.gate.set_up(each, changes, if_unchanged=False)


async def would_be_resumed(run: Run) -> bool | None:
    """After the clean-up: whether the same request would skip the indexes that this try completed.

    One dry run shows that the right is there, and gives the Job as the next try will find it.
    None if that shows that the Job has gone.
    """
    job, asked, cleanup = run.workload, run.options.resume_indexes, run.cleanup
    is_over = cleanup.fate in ("stopped", "suspended") or (
        cleanup.fate == "kept" and run.facts.ending.job_finished
    )
    is_kept = is_over and (cleanup.until is None or cleanup.until > run.api.client.cluster_time())
    is_wanted = job.has_limit_per_index if asked is None else asked
    fell_short = job.indexes and run.facts.ending.status != "succeeded"
    if fell_short and is_kept and is_wanted and run.target.submitted and ID_LABEL in job.labels:
        with suppress(ApiError):
            body = await persist(partial(run.api.try_status_patch, job), 0)
            if not body or (kept := parse_workload(JOB, body)).uid != job.uid:
                return None
            found = resumption.resumption_of(kept, body, asked, has_changed=False)
            return bool(found and not found.why_not)
    return False


async def earlier_results(
    session: NamespaceSession, request: Request, wait: WaitProgress, job: Workload
) -> dict[int, Result]:
    """The earlier try is followed once more, with no output. It may have skipped some indexes in its turn."""
    if not (skipped := resumption.skipped_by(job)):
        return {}
    name, uid = resumption.earlier_try(job)
    earlier = Workload(uid=uid, name=name, kind=JOB, gone=True)
    with suppress(ApiError):
        found = await persist(partial(session.api.workload, JOB, name), _READ_WITHIN)
        earlier = found if found and found.uid == uid else earlier
    # If this wait has healed it, it knows even the pods that have gone since.
    known = next((each.export() for each in wait.workloads if each.target.uid == uid), WorkloadState())
    verdict = by_conditions(earlier) or Ending(status="failed", reason=STOPPED)
    options = replace(request.options, show_log=False, heal=(), reconnect_timeout=_READ_WITHIN)
    quiet = WaitProgress(
        WaitState((WorkloadState(history=known.history, verdict=verdict),)),
        replace(request, options=options, target=Target(JOB.name, name, session.api.namespace, uid)),
    )
    before_it = partial(earlier_results, session, request, wait)
    facts = await follow_workload(session, quiet, quiet.workloads[-1], earlier, before_it)
    return of_each_index(facts.result if facts.indexes else None, skipped)
