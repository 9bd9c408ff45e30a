"""A retry or a heal runs the indexes that have not completed: all of those, and no other."""

from tests.simulation.cluster.admission import QUEUE_LABEL
from tests.simulation.cluster.controllers import index_of
from tests.simulation.cluster.store import name_of, uid_of, verdict_of
from tests.simulation.invariants import facts


def _try_before(world, job):
    """The last one at the same work, if it was still there when this was made."""
    order, made_at = facts.order_of(world, job), facts.created_at(world, job)
    tries = [
        each
        for each in map(world.workloads.get, world.made_by)
        if facts.created_at(world, each) < made_at
        and facts.place_of(each) == facts.place_of(job)
        and facts.order_of(world, each).run == order.run
    ]
    if not tries or facts.order_of(world, tries[-1]) != order:
        return None
    was_replaced = any(
        each.verb == "delete" and each.workload is tries[-1] and each.process is world.made_by[uid_of(job)]
        for each in facts.changes_made(world)
    )
    return tries[-1] if was_replaced or facts.deleted_at(world, tries[-1]) > made_at else None


def a_completed_index_does_not_run_again(world):
    is_on = world.scenario.work.per_index and world.scenario.options.get("resume_indexes") is not False
    for uid, process in world.made_by.items() if is_on and not facts.has_quota_of_one(world) else ():
        job = world.workloads[uid]
        earlier = _try_before(world, job)
        if earlier and verdict_of(earlier) != "succeeded" and ("patch", "jobs/status") not in process.denied:
            cut_short = facts.cut_short(world, earlier, within=4)
            done = {index_of(run.pod) for run in facts.counted_runs(world, earlier) if run not in cut_short}
            again = done & {index_of(run.pod) for run in world.runs_of(uid)}
            if done:
                yield not again, f"{name_of(job)} ran {again} again"


def a_skipped_index_was_completed_for_this_work(world):
    for uid, process in world.made_by.items():
        job = world.workloads[uid]
        if skipped := facts.skipped_indexes(world, job):
            earlier = facts.resumed_try(world, job)
            order, is_asked = facts.order_of(world, earlier), process.options.get("resume_indexes")
            holds = (order.run, order.round) == (process.order.run, process.order.round)
            yield holds and (is_asked or order.image == process.order.image), f"{name_of(job)} takes {order}"
            done = {index_of(run.pod) for run in facts.earlier_runs(world, job)}
            yield skipped <= done, f"{name_of(job)} skips {skipped}, of which only {done} completed"


def a_resumed_job_waits_for_its_queue(world):
    for write in facts.changes_made(world):
        if write.request.body.get("spec", {}).get("parallelism") and world.scenario.work.queued:
            state = world.state_at(uid_of(write.workload), write.time)
            yield (
                state["spec"].get("suspend") or QUEUE_LABEL not in state["metadata"]["labels"],
                f"{name_of(write.workload)} got its pods without being admitted",
            )
