"""What a submission does next, given what is in the cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import JOB, Kind
from jobtrail.model.options import Options
from jobtrail.model.record import heals_of, is_placeholder, is_suspended_by_us, record_of, serial
from jobtrail.model.snapshot import Pod, Workload
from jobtrail.model.submission import (
    HEALING_ANNOTATION,
    ORIGINAL_ANNOTATION,
    REQUEST_ANNOTATION,
    ROUND_ANNOTATION,
    RUN_LABEL,
)
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit import obstacles
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.resumption import OWN_CONTROLLER

if TYPE_CHECKING:
    from jobtrail.submit.plan import Plan

_READ_WITHIN = 60  # seconds in which another run's wait may still be reading a Job that has ended


class Existing(NamedTuple):
    ours: Sequence[Workload] = ()  # they carry the run's label
    namesake: Workload | None = None  # it has the name that a new one needs
    namesakes_run: Sequence[Workload] = ()  # if that is another run's, and has been healed or resumed
    cron_jobs: Sequence[Workload] = ()  # the Jobs of a CronJob that forbids two at once
    replaced: Sequence[Workload] = ()  # they were among `ours` until this submission deleted them


class Step(NamedTuple):
    """`claim` takes a Job that this very request created, without hearing the server's answer.

    `close` records that a failed Job is not healed, so that no heal runs beside the next try.
    """

    action: Literal["claim", "reattach", "close", "delete", "create"]
    job: Workload | None = None


def next_step(plan: Plan, existing: Existing, request_id: str, cluster_time: float) -> Step | Obstacle:
    ours, namesake = existing.ours, existing.namesake
    is_ours = bool(namesake and namesake.labels.get(RUN_LABEL) == plan.run_label)
    if namesake and is_ours:  # it was read after the list, so it may be newer, or missing there
        ours = [*(job for job in ours if job.uid != namesake.uid), namesake]
    if mine := [job for job in ours if job.annotations.get(REQUEST_ANNOTATION) == request_id]:
        return Step("claim", mine[0])
    healed = {heal.replaced_uid for job in ours if not is_placeholder(job) for heal in heals_of(job)}
    latest = (job for job in ours if job.uid not in healed)
    for job in sorted(latest, key=lambda job: (serial(job), len(heals_of(job))), reverse=True):
        if step := _after_earlier_try(plan, job):
            return step
    if running := [job for job in existing.cron_jobs if not (job.deleting or by_conditions(job))]:
        return obstacles.cron_job_runs(running[0])
    if not namesake:
        return Step("create")
    if namesake.deleting:
        return obstacles.name_in_use(namesake)
    if plan.takes_turns_in and not by_conditions(namesake):
        return obstacles.cron_job_runs(namesake)
    return Step("delete", namesake) if is_ours else _past_namesake(plan, existing, namesake, cluster_time)


def still_at_work(pods: Sequence[Pod], kind: Kind, run_label: str, ours: Sequence[Workload]) -> list[Pod]:
    """Those that must stop before another try starts."""
    finished = [job for job in ours if by_conditions(job) and not job.deleting]
    placeholders = {job.uid for job in ours if is_placeholder(job)}

    def may_work(pod: Pod) -> bool:
        is_a_try = bool(pod.owners) or pod.labels.get(RUN_LABEL) == run_label
        only_serves = kind.role_of(pod) in kind.idle_roles
        idles = only_serves and any(job.set_of(pod) for job in finished)
        return pod.uid not in placeholders and (pod.deleting or (is_a_try and not idles))

    return [pod for pod in pods if not pod.over and may_work(pod)]


def must_be_stopped(job: Workload, options: Options) -> bool:
    """In place of being deleted: one that has not ended may have finished pods, and unread lines."""
    has_pods = bool(job.ended_pods) or not job.suspended
    return has_pods and not by_conditions(job) and options.on_give_up != "delete"


def is_being_healed(job: Workload) -> bool:
    return HEALING_ANNOTATION in job.annotations and not record_of(job)


def _after_earlier_try(plan: Plan, job: Workload) -> Step | Obstacle | None:
    """None if it has no bearing on this one."""
    options, ending = plan.options, by_conditions(job)
    has_succeeded = ending and ending.status == "succeeded"  # its last pod may end just as it is suspended
    is_at_rest = is_suspended_by_us(job) and not has_succeeded
    if job.deleting or is_at_rest or is_placeholder(job):
        return obstacles.still_suspending(job) if is_at_rest and _may_yet_succeed(job) else None
    same_round = job.annotations.get(ROUND_ANNOTATION, "") == plan.submission.round
    if ending and ending.status == "failed":
        if is_being_healed(job) and same_round and options.heal and not plan.is_refused_for(job):
            return Step("reattach", job)
        return Step("close", job) if ORIGINAL_ANNOTATION in job.annotations and not record_of(job) else None
    if ending and not same_round:
        return None
    if not same_round and options.on_give_up not in ("keep", "suspend"):
        return Step("delete", job)
    if not plan.is_refused_for(job):
        return Step("reattach", job)
    if not options.replace:
        raise other_work(job)
    return None if ending else obstacles.other_work_runs(job)


def _may_yet_succeed(suspended: Workload) -> bool:
    """Its controller counts the pods that have just ended before it says that the Job is suspended."""
    has_answered = suspended.condition("Suspended") or by_conditions(suspended) or suspended.deleting
    return suspended.kind is JOB and suspended.managed_by in OWN_CONTROLLER and not has_answered


def other_work(job: Workload) -> SettingsError:
    state = "has succeeded" if by_conditions(job) else "is running"
    return SettingsError(
        f"is taken by other work: {job.kind.ref(job.name)} {state} under it, from another manifest; "
        "give this work an id of its own, or turn on `replace` to run it under this one",
        "run_id",
    )


def _past_namesake(
    plan: Plan, existing: Existing, namesake: Workload, cluster_time: float
) -> Step | Obstacle:
    ending, ref = by_conditions(namesake), namesake.kind.ref(namesake.name)
    if not ending or not all(map(by_conditions, existing.namesakes_run)):
        raise SettingsError(
            f"{ref} exists already, and has not finished; wait for it, or use another name", "manifest"
        )
    if RUN_LABEL in namesake.labels:
        is_being_read = not record_of(namesake) and cluster_time < (ending.at or 0) + _READ_WITHIN
        return obstacles.still_being_read(namesake) if is_being_read else Step("delete", namesake)
    if not plan.options.replace:
        raise SettingsError(
            f"{ref} exists already, and jobtrail did not submit it; use another name, or turn on `replace`",
            "manifest",
        )
    return Step("delete", namesake)
