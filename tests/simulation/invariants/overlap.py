"""A run's pods see its own manifest's objects, however many runs overlap."""

import base64
import math

from tests.simulation.cluster.store import is_deleting, is_stopped, name_of, source_of, uid_of, verdict_of
from tests.simulation.invariants import facts

_TO_PUT_IT_BACK = 5  # seconds from a workload's creation


def a_pod_sees_its_own_manifests_companion(world):
    """For as long as it runs, since a volume follows its object."""
    for workload in _users(world):
        changes, until = facts.changes_to_companion(world, workload), _needed_until(world, workload)
        for run in (run for run in world.runs_of(uid_of(workload)) if run.started_at < until):
            end = min(until, run.ended_at or math.inf)
            first = [each for each in changes if each.time <= run.started_at][-1:]
            later = [each for each in changes if run.started_at < each.time < end]
            seen = {_settings_in(each.as_it_was()) for each in first + later if each.type != "DELETED"}
            wanted = facts.order_of(world, workload).settings
            yield seen <= {wanted}, f"{name_of(run.pod)} was to see {wanted}, and saw {seen}"


def a_companion_is_there_while_it_is_needed(world):
    """It may go with an earlier owner until the new workload is one, and is then made again."""
    is_steady = facts.is_healthy(world) and not any(
        each.killed or each.frozen_for for each in world.processes
    )
    for workload in filter(source_of, _users(world)) if is_steady and not world.others.deleted else ():
        since, until = facts.created_at(world, workload) + _TO_PUT_IT_BACK, _needed_until(world, workload)
        changes = facts.changes_to_companion(world, workload)
        states = [each for each in changes if each.time <= since][-1:]
        states += [each for each in changes if since < each.time < until]
        if since < until:
            holds = states and all(each.type != "DELETED" for each in states)
            yield holds, f"{name_of(workload)} has lost {source_of(workload)}"


def a_run_waits_only_to_change_what_another_uses(world):
    for process in world.processes if world.scenario.companion and world.scenario.rival else ():
        has_cause = any(facts.contends_with(world, process, each.order) for each in world.processes)
        has_waited = any(each.id == "companion-in-use" for each in process.notices)
        yield has_cause or not has_waited, f"process {process.number} has waited for nothing"


def _users(world):
    for uid, process in world.made_by.items() if world.scenario.companion else ():
        if facts.place_of(world.workloads[uid]) not in facts.workloads_before_companion(world, process):
            yield world.workloads[uid]


def _needed_until(world, workload):
    """From then on, nothing that its pods do can make it succeed or fail."""
    for change in world.changes[uid_of(workload)]:
        state = change.as_it_was()
        is_at_rest = "jobtrail/suspended" in state["metadata"].get("annotations", {})
        if is_deleting(state) or verdict_of(state) or is_stopped(state) or is_at_rest:
            return change.time
    return math.inf


def _settings_in(companion):
    value = companion["data"]["v"]
    return int(base64.b64decode(value) if companion["kind"] == "Secret" else value)
