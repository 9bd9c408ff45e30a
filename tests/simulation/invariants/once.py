"""Green means that this request's work ran: once, and to its end."""

import math
from itertools import combinations

from tests.simulation.cluster.store import name_of, owner_of, uid_of, verdict_of
from tests.simulation.invariants import facts


def tries_never_overlap(world):
    runs = [run for run in world.cluster.kubelet.runs if owner_of(run.pod) in world.made_by]
    for earlier, later in combinations(runs, 2):
        one, other = (world.made_by[owner_of(run.pod)] for run in (earlier, later))
        is_same_step = one.order.run == other.order.run and facts.place_of(earlier.pod) == facts.place_of(
            later.pod
        )
        # Without that right, nothing shows that the pods of a deleted Job are still stopping.
        may_look = ("list", "pods") not in other.denied
        if is_same_step and may_look and owner_of(earlier.pod) != owner_of(later.pod):
            holds = later.started_at >= (earlier.ended_at or math.inf)
            yield holds, f"{name_of(later.pod)} started while {name_of(earlier.pod)} ran"


def a_request_creates_once(world):
    healed = {uid_of(each) for each in facts.successors(world).values()}
    for process in world.processes:
        created = [made for each in process.chain for made in each.created if uid_of(made) not in healed]
        for place in {facts.place_of(made) for made in created}:
            *earlier, _ = (made for made in created if facts.place_of(made) == place)
            # One that others deleted before it had a pod has run nothing, and left no trace.
            ran = [name_of(each) for each in earlier if world.runs_of(uid_of(each))]
            yield not ran, f"process {process.number} made another workload after {ran}"


def a_success_under_an_id_is_not_run_again(world):
    for workload in world.workloads.values():
        if verdict_of(workload) != "succeeded" or facts.cut_short(world, workload, within=4):
            continue
        order, since = facts.order_of(world, workload), facts.decided_at(world, workload)
        for process in world.processes:
            is_a_retry = facts.is_of_run(world, workload, process) and process.order.round == order.round
            if (
                is_a_retry
                and facts.is_same_work(world, workload, process)
                and workload not in process.created
            ):
                again = [
                    name_of(each)
                    for each in process.created
                    if facts.place_of(each) == facts.place_of(workload)
                    and since < facts.created_at(world, each) < _remembered_until(world, workload)
                ]
                yield not again, f"process {process.number} made {again} after {uid_of(workload)} succeeded"


def a_success_outlasts_the_rest_of_its_run(world):
    for process, outcome, workload in facts.ended(world) if facts.is_healthy(world) else ():
        has_others = len(process.outcomes) > 1 and world.scenario.identity != "nobody"
        if has_others and workload in process.created and outcome.status == "succeeded" and process.tidies:
            last_end = max(facts.decided_at(world, each) for each in process.created)
            its = (each for each in facts.changes_made(world) if each.workload is workload)
            is_taken = outcome.uid in world.others.deleted or any(each.verb == "delete" for each in its)
            if last_end <= process.ended_at and not is_taken:
                holds = facts.deleted_at(world, workload) >= last_end
                yield holds, f"{name_of(workload)} expired while process {process.number} went on"


def _remembered_until(world, workload):
    its_run_removed_it = any(
        each.workload is workload and each.verb == "delete" and facts.is_of_run(world, workload, each.process)
        for each in facts.changes_made(world)
    )
    if its_run_removed_it and "delete" not in world.scenario.options.get("on_finish", ""):
        return facts.decided_at(world, workload) + facts.kept_for(world)
    return facts.deleted_at(world, workload)


def green_means_that_this_requests_work_ran(world):
    for process, outcome, workload in facts.ended(world):
        if outcome.succeeded and process.order:
            order = facts.order_of(world, workload)
            yield (
                facts.is_of_run(world, workload, process),
                f"process {process.number} took another's success",
            )
            if order:
                yield facts.is_same_work(world, workload, process), f"process {process.number} ran {order}"
                is_fresh = (
                    order.round == process.order.round
                    or facts.decided_at(world, workload) > process.chain[0].began_at - 1
                )
                yield is_fresh, f"process {process.number} took the success of an earlier round"


def green_means_that_the_work_ran_to_its_end(world):
    for process, outcome, workload in facts.ended(world):
        for run in facts.cut_short(world, workload, within=1) if outcome.has_verdict else ():
            # Once a pod has gone, nothing in the API says how it ended.
            was_seen = f'{uid_of(run.pod)}-{run.number}"}}}}'.encode() in b"".join(process.heard)
            if run.stopped and was_seen:
                yield (
                    not outcome.succeeded,
                    f"process {process.number} takes {name_of(run.pod)} for a success",
                )


def a_refused_request_changes_nothing(world):
    for process in world.processes:
        if process.error and facts.is_calm(world) and not world.scenario.rival:
            changed = [
                each.verb
                for each in (*facts.changes_made(world), *world.companion_writes)
                if each.process is process
            ]
            yield not changed, f"process {process.number} was refused, after a {changed}"


def another_manifest_is_mentioned(world):
    for process, outcome, workload in facts.ended(world):
        order = workload and facts.order_of(world, workload)
        if order and process.order and not process.earlier and outcome.has_verdict:
            notices = [each for each in process.notices if each.id == "manifest-changed"]
            if order.image != process.order.image:
                yield bool(notices), f"process {process.number} does not say that the manifest differs"
            elif all(each.order == process.order for each in world.processes if each.order):
                yield not notices, f"process {process.number} says that the manifest differs"
