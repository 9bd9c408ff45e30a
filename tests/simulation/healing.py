"""The invariants of healing. Each check yields a sentence for each breach. See docs/healing.md."""

from collections import Counter

from tests.simulation.cluster.kubelet import excluded_by, is_out_of_memory
from tests.simulation.cluster.store import heals_of, is_deleting, is_placeholder, name_of, uid_of, verdict_of
from tests.simulation.scenario import COMPANION, limit_mib


def _successors(world):
    """Each workload that a heal made, with that heal. A retry's workload only inherits its heals."""
    first = {}
    for each in world.workloads.values():
        if (heals := heals_of(each)) and not is_placeholder(each):
            first.setdefault(heals[-1]["replaced_uid"], (each, heals[-1]))
    return list(first.values())


def _template(workload):
    return workload["spec"].get("template", workload)


def only_what_was_asked_for_is_healed(world):
    asked = world.scenario.options.get("heal")
    for _, heal in _successors(world):
        if asked not in ("all", heal["kind"]):
            yield f"a heal of the kind {heal['kind']}"


def started_work_runs_again_only_if_idempotent(world):
    if world.scenario.options.get("idempotent"):
        return
    for successor, heal in _successors(world):
        made_by_a_retry = any(
            successor in each.created and each.invocation.how != "resume" for each in world.processes[1:]
        )
        if world.runs_of(heal["replaced_uid"]) and not made_by_a_retry:
            yield f"{heal['replaced_uid']} had started, and runs again"


def the_users_own_failure_or_a_success_is_never_healed(world):
    for _, heal in _successors(world):
        old = world.workloads[heal["replaced_uid"]]
        evicted = uid_of(old) in world.deleted_by_others
        if verdict_of(old) == "succeeded" and not evicted and old["kind"] == "Job":
            yield f"{uid_of(old)} had succeeded"
        for run in world.runs_of(uid_of(old)):
            was_seen = not world.network.has_struck and len(world.processes) == 1 and not is_deleting(run.pod)
            if was_seen and run.exit_code and not (run.stopped or is_out_of_memory(run)):
                yield f"{name_of(run.pod)} had failed by its own fault"


def a_workload_has_one_successor(world):
    for process in world.processes:
        made = [each for one in process.chain for each in one.created if not is_placeholder(each)]
        ran = Counter(
            heals_of(each)[-1]["replaced_uid"]
            for each in made
            if heals_of(each) and world.runs_of(uid_of(each))
        )
        yield from (f"{uid} was followed by {count} workloads" for uid, count in ran.items() if count > 1)


def the_budget_holds_and_the_changes_are_made(world):
    ceiling = 200 if world.scenario.options.get("max_memory") else 256
    for successor, _ in _successors(world):
        heals, pod = heals_of(successor), _template(successor)
        moves = [each for each in heals if each["nodes"]]
        count = Counter(each["kind"] for each in heals)
        if len(moves) > 3 or count["node"] > len(moves) + 1 or count["disruption"] > 5:
            yield f"{uid_of(successor)} comes after {count}"
        if count["node"] == len(moves) and excluded_by(pod) != {
            node for each in moves for node in each["nodes"]
        }:
            yield f"{uid_of(successor)} avoids {excluded_by(pod)}"
        if count["memory"] and limit_mib(pod) != min(64 * 2 ** count["memory"], ceiling):
            yield f"{uid_of(successor)} has {limit_mib(pod)}Mi"


def a_placeholder_never_runs(world):
    for uid, workload in world.workloads.items():
        if is_placeholder(workload) and world.runs_of(uid):
            yield f"{name_of(workload)} ran"


def a_placeholder_does_not_outlast_a_sound_wait(world):
    last = world.processes[-1] if world.processes else None
    if last and last.outcome and last.outcome.succeeded and not world.network.has_struck:
        same_round = all(each.invocation.how != "new-round" for each in world.processes)
        left = [each for each in world.workloads.values() if is_placeholder(each) and not is_deleting(each)]
        if same_round and left and "suspend" not in world.scenario.options.values():
            yield f"{name_of(left[0])} is left"


def a_successor_keeps_what_lasts_for_the_run(world):
    """A stated limit: the object goes with a bare pod that somebody else deletes."""
    if world.scenario.companion == "run" and not world.deleted_by_others and not world.network.has_struck:
        for successor, _ in _successors(world):
            is_unfinished = not (is_deleting(successor) or verdict_of(successor))
            if is_unfinished and not world.cluster.store.get("configmaps", COMPANION):
                yield f"{uid_of(successor)} has lost its ConfigMap"


def each_heal_is_told(world):
    for process in (each for each in world.processes if each.outcome and not each.earlier):
        told = [each for each in process.notices if each.id == "healed"]
        listed = [heal for outcome in process.outcomes for heal in outcome.heals]
        if process.number == 0 and len(told) != len(listed):
            yield f"process {process.number} told of {len(told)} heals, and lists {len(listed)}"


CHECKS = (
    only_what_was_asked_for_is_healed,
    started_work_runs_again_only_if_idempotent,
    the_users_own_failure_or_a_success_is_never_healed,
    a_workload_has_one_successor,
    the_budget_holds_and_the_changes_are_made,
    a_placeholder_never_runs,
    a_placeholder_does_not_outlast_a_sound_wait,
    a_successor_keeps_what_lasts_for_the_run,
    each_heal_is_told,
)
