"""A heal makes one successor, deletes nothing, stays within bounds, and ends. See docs/healing.md."""

import math
from collections import Counter

from tests.simulation.cluster.admission import limit_mib
from tests.simulation.cluster.kubelet import disliked_by, excluded_by, is_out_of_memory
from tests.simulation.cluster.store import heals_of, name_of, uid_of, verdict_of
from tests.simulation.invariants import facts
from tests.simulation.scenario import FIRST_MIB, LIMIT_RANGE_MIB

_BETWEEN_LOOKS = 1.5  # seconds


def _heals(world):
    """The old workload, its successor, and the heal."""
    return [(world.workloads[uid], new, heals_of(new)[-1]) for uid, new in facts.successors(world).items()]


def _template(workload):
    return workload["spec"].get("template", workload)


def only_what_was_asked_for_is_healed(world):
    for _, _, heal in _heals(world):
        yield (
            world.scenario.options.get("heal") in ("all", heal["kind"]),
            f"a heal of the kind {heal['kind']}",
        )


def started_work_runs_again_only_if_idempotent(world):
    for old, new, _ in () if world.scenario.options.get("idempotent") else _heals(world):
        if (
            world.made_by[uid_of(new)].chain[0] is world.made_by[uid_of(old)].chain[0]
        ):  # and so not by a retry
            yield not world.runs_of(uid_of(old)), f"{uid_of(old)} had started, and runs again"


def the_users_own_failure_or_a_success_is_never_healed(world):
    for old, _, _ in _heals(world):
        was_cut = uid_of(old) in world.others.deleted or facts.cut_short(world, old, within=3)
        yield verdict_of(old) != "succeeded" or was_cut, f"{uid_of(old)} had succeeded"
        for run in world.runs_of(uid_of(old)) if facts.is_healthy(world) else ():
            if facts.deleted_at(world, run.pod) > world.ended_at:
                is_its_own = run.exit_code and not (run.stopped or is_out_of_memory(run))
                yield not is_its_own, f"{name_of(run.pod)} had failed by its own fault"


def a_heal_deletes_nothing(world):
    """Except a bare pod that has no node, which nothing else can stop."""
    for old, new, _ in _heals(world):
        deletes = [
            each for each in facts.changes_made(world) if each.workload is old and each.verb == "delete"
        ]
        early = [each for each in deletes if each.time < facts.created_at(world, new)]
        early = [each for each in early if each.process is world.made_by[uid_of(new)]]
        is_unplaced = old["kind"] == "Pod" and "nodeName" not in old["spec"]
        needs_room = all(facts.was_refused_by_a_quota(world, each.time) for each in early)
        yield not early or is_unplaced or needs_room, f"{uid_of(old)} was deleted to be healed"


def a_workload_has_one_successor(world):
    """Another with the same heals is a retry's, which comes from a request that began after the first."""
    for old, new, _ in _heals(world):
        twins = [
            each for each in world.workloads.values() if heals_of(each) == heals_of(new) and each is not new
        ]
        # A request that could not reach the cluster until the first had failed is a retry too.
        failed_at = facts.decided_at(world, new) if verdict_of(new) == "failed" else math.inf
        early = [
            each
            for each in twins
            if facts.created_at(world, each) < failed_at or name_of(each) == name_of(new)
        ]
        began = [world.made_by[uid_of(each)].chain[0].began_at for each in early]
        is_alone = all(time > facts.created_at(world, new) for time in began) or not world.runs_of(
            uid_of(new)
        )
        yield is_alone, f"{uid_of(old)} was followed by {len(twins) + 1} workloads"


def healing_ends(world):
    for _, new, _ in _heals(world):
        count = Counter(each["kind"] for each in heals_of(new))
        nodes = {node for each in heals_of(new) for node in each["nodes"]}
        most = {
            "node": 2 * len(nodes) + 1,
            "disruption": 5,
            "memory": 1 if world.scenario.memory_bound == "webhook" else 3,
        }
        holds = len(nodes) <= 3 and all(count[kind] <= most[kind] for kind in count)
        yield holds, f"{uid_of(new)} comes after {count}"


def a_heal_makes_its_change_within_bounds(world):
    ceiling = 200 if world.scenario.options.get("max_memory") else 4 * FIRST_MIB
    allowed = LIMIT_RANGE_MIB if world.scenario.memory_bound == "limit-range" else math.inf
    for old, new, heal in _heals(world):
        pod = _template(new)
        if heal["nodes"]:
            yield set(heal["nodes"]) <= excluded_by(pod) | disliked_by(pod), f"{uid_of(new)} may go back"
        if heal["kind"] == "memory" and not (
            old["kind"] == "Pod" and world.scenario.memory_bound == "webhook"
        ):
            wanted = min(2 * limit_mib(_template(old)), ceiling)
            holds = limit_mib(pod) == min(wanted, allowed) or (
                limit_mib(pod) == wanted and not facts.is_healthy(world)
            )
            yield holds, f"{uid_of(new)} has {limit_mib(pod)}Mi"


def a_retry_keeps_its_heals(world):
    healed = [new for _, new, _ in _heals(world)]
    for process in world.processes:
        for made in (each for each in process.created if each not in healed):
            tries = [
                each
                for each in world.workloads.values()
                if facts.order_of(world, each) == process.order
                and facts.place_of(each) == facts.place_of(made)
                and facts.created_at(world, each) < facts.created_at(world, made)
            ]
            if tries and heals_of(last := tries[-1]) and not _was_lost(world, last, made, process):
                holds = heals_of(made)[: len(heals_of(last))] == heals_of(last)
                yield holds, f"{uid_of(made)} has forgotten the heals of {uid_of(last)}"


def _was_lost(world, last, made, process):
    """The heals are kept on the workload alone, and so only for as long as the user keeps that."""
    deletes = [each for each in facts.changes_made(world) if each.workload is last and each.verb == "delete"]
    is_gone = facts.deleted_at(world, last) < facts.created_at(world, made)
    expires_at = min(facts.decided_at(world, last), facts.stopped_at(world, last)) + facts.kept_for(world)
    return is_gone and not any(each.process is process and each.time < expires_at for each in deletes)


def every_wait_gets_the_runs_verdict(world):
    for process, outcome, workload in facts.ended(world) if facts.sees_clearly(world) else ():
        if workload and (heals_of(workload) or facts.is_being_healed(workload)):
            successor = facts.successors(world).get(outcome.uid)
            maker = successor and world.made_by[uid_of(successor)]
            # It cannot wait for a healer that has died or is held up, since nothing says that one will come.
            was_prompt = (
                maker and maker.began_at < process.ended_at and not (maker.held_up_for or maker.earlier)
            )
            if outcome.status in ("failed", "gone") and process.signalled_at is None and process.tidies:
                holds = not was_prompt or _was_given_up_and_deleted(world, successor, process.ended_at)
                holds = holds or (
                    outcome.status == "gone" and _went_unseen(world, process, workload, successor)
                )
                yield holds, f"process {process.number} says {outcome.status}, and the run goes on"
            elif outcome.succeeded:
                has_ended = facts.stands_for(world, workload, process) is not workload
                yield not successor or has_ended, f"process {process.number} succeeds, and the run goes on"


def _went_unseen(world, process, old, successor):
    """Both were deleted between two looks, as by `on_finish: delete`. Nothing shows how the run ended."""
    were_deleted = all(facts.deleted_at(world, each) < process.ended_at for each in (old, successor))
    both_there_at = max(facts.created_at(world, successor), process.began_at)
    return were_deleted and facts.deleted_at(world, successor) - both_there_at < _BETWEEN_LOOKS


def _was_given_up_and_deleted(world, workload, by):
    """The run has then ended, and a wait that looks only now finds no successor to follow."""
    deletes = (each for each in facts.changes_made(world) if each.verb == "delete" and facts.halts(each))
    is_last = uid_of(workload) not in facts.successors(world)
    return is_last and any(each.workload is workload and each.time < by for each in deletes)


def a_successor_keeps_what_lasts_for_the_run(world):
    """The object goes with a workload that somebody else deletes."""
    if world.scenario.companion in ("run", "secret") and not world.others.deleted & set(world.workloads):
        for _, new, _ in _heals(world):
            changes = facts.changes_to_companion(world, new)
            for run in (run for run in world.runs_of(uid_of(new)) if not run.stopped):
                last = [each for each in changes if each.time <= run.started_at][-1]
                yield last.type != "DELETED", f"{name_of(run.pod)} started without its companion"


def each_heal_is_told(world):
    process = world.processes[0]
    if process.outcome and process.order and not world.scenario.rival:
        told = [each for each in process.notices if each.id == "healed"]
        listed = [heal for outcome in process.outcomes for heal in outcome.heals]
        # A heal is told as it is decided, and listed only once it has a successor.
        cut_short = sum(
            not outcome.has_verdict or process.signalled_at is not None for outcome in process.outcomes
        )
        if told or listed:
            holds = 0 <= len(told) - len(listed) <= cut_short
            yield holds, f"it told of {len(told)} heals, and lists {len(listed)}"
