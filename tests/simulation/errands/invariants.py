"""Each takes the world. Each time that it applies, it yields whether it holds, and what to say if not."""

import json
import math
from itertools import combinations

from tests.simulation.cluster.store import is_deleting, name_of, owner_of, uid_of, verdict_of
from tests.simulation.errands.scenario import NAME


def the_spec_is_never_lost(world):
    """Until somebody asks for the Job to be deleted."""
    asked = [each.time for each in world.writes if each.process.call.what == "delete"]
    until, jobs = min([*asked, world.swapped_at or math.inf]), {}
    for change in world.cluster.store.history:
        if change.plural == "jobs" and change.time < until - 1e-3:
            job = change.as_it_was()
            jobs[name_of(job)] = None if is_deleting(job) else job
            yield any(map(_holds_the_spec, jobs.values())), f"no Job has it at {change.time:.2f}"


def the_new_job_is_like_the_old(world):
    wanted = world.manifest()
    for write in _creates(world):
        metadata, spec = write.job["metadata"], write.job["spec"]
        pods = spec["template"]["metadata"]
        is_alike = (metadata["labels"], spec["parallelism"]) == (wanted["metadata"]["labels"], 1)
        yield is_alike and pods["labels"].get("role") and pods.get("annotations"), f"it is {write.job}"


def runs_never_overlap(world):
    """Whoever swaps the Job does not wait for its pods."""
    runs = [each for each in world.cluster.kubelet.runs if each.started_at < (world.swapped_at or math.inf)]
    for one, next_ in combinations(runs, 2):
        yield (one.ended_at or math.inf) <= next_.started_at, f"{name_of(next_.pod)} started too early"


def a_spare_runs_nothing(world):
    for change in world.cluster.store.history:
        if (change.plural, change.type) == ("pods", "ADDED"):
            yield (
                change.object["metadata"]["labels"]["job-name"] == NAME,
                f"{name_of(change.object)} was made",
            )


def a_request_replaces_one_job_and_only_as_asked(world):
    for process in (each for each in world.processes if each.call.what == "rerun"):
        deleted = [each.job for each in _writes(world, "delete") if each.process is process]
        yield len(set(map(uid_of, deleted))) <= 1, f"{process.call} deleted two"
        for job in (each for each in deleted if not (process.call.force or is_deleting(each))):
            yield verdict_of(job) or job["spec"].get("suspend"), f"{process.call} deleted one that ran"


def a_retry_runs_again_only_what_failed(world):
    makers = {uid_of(each.job): each.process.call.run_id for each in _creates(world)}
    for write in _writes(world, "delete"):
        if write.process.call.what == "rerun" and makers.get(uid_of(write.job)) == write.process.call.run_id:
            has_failed = verdict_of(write.job) == "failed" or is_deleting(write.job)
            yield has_failed, f"{write.process.call} replaced the Job of its own earlier try"


def a_rerun_that_succeeds_has_its_job(world):
    """One that was made while it ran, or by an earlier try under its id."""
    for process in world.processes:
        if process.is_done and process.last.state == "pending":
            yield (
                any(
                    each.time >= process.began_at or each.process.call.run_id == process.call.run_id
                    for each in _creates(world)
                    if each.time <= process.ended_at
                ),
                f"{process.call} succeeded with none",
            )


def a_delete_that_succeeds_leaves_no_pod(world):
    history = world.cluster.store.history
    gone_at = {uid_of(each.object): each.time for each in history if each.type == "DELETED"}
    for write in _writes(world, "delete") if not world.swapped_at else ():
        if write.process.call.what == "delete" and write.process.is_done:
            for pod in (each.object for each in history if (each.plural, each.type) == ("pods", "ADDED")):
                if owner_of(pod) == uid_of(write.job):
                    yield (
                        gone_at.get(uid_of(pod), math.inf) <= write.process.ended_at,
                        f"{name_of(pod)} stayed",
                    )


def the_next_rerun_mends_whatever_was_left(world):
    scenario, last = world.scenario, world.processes[-1]
    may_be_refused = scenario.outdated or scenario.quota == 1 or world.swapped_at
    if not may_be_refused and all(each.what == "rerun" for each in scenario.calls):
        left = list(world.cluster.store.objects["jobs"])
        yield last.is_done and left == [NAME], f"it ended with {last.last}, and left {left}"


def a_job_that_would_be_refused_is_not_deleted(world):
    for process in world.processes if world.scenario.outdated else ():
        if process.call.what == "rerun":
            yield all(each.process is not process for each in world.writes), f"{process.call} wrote"


def _holds_the_spec(job):
    spare = job and job["metadata"].get("annotations", {}).get("jobtrail/spare")
    return bool(job) and name_of(json.loads(spare) if spare else job) == NAME


def _writes(world, verb):
    return [each for each in world.writes if (each.verb, name_of(each.job)) == (verb, NAME)]


def _creates(world):
    return _writes(world, "create")


INVARIANTS = (
    the_spec_is_never_lost,
    the_new_job_is_like_the_old,
    runs_never_overlap,
    a_spare_runs_nothing,
    a_request_replaces_one_job_and_only_as_asked,
    a_retry_runs_again_only_what_failed,
    a_rerun_that_succeeds_has_its_job,
    a_delete_that_succeeds_leaves_no_pod,
    the_next_rerun_mends_whatever_was_left,
    a_job_that_would_be_refused_is_not_deleted,
)
