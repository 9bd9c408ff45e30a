"""A manifest that says what comes first is obeyed."""

from tests.simulation.cluster.store import name_of, verdict_of
from tests.simulation.invariants import facts
from tests.simulation.scenario import NAME, SECOND_NAME


def _has_succeeded(world, process, name, time):
    """Even while it was being deleted, as a pod does that finishes its work after an eviction."""
    return any(
        change.time <= time and verdict_of(change.as_it_was()) == "succeeded"
        for uid, each in world.workloads.items()
        if facts.place_of(each) == name and facts.is_of_run(world, each, process)
        for change in world.changes[uid]
    )


def a_later_step_starts_only_after_the_earlier_has_succeeded(world):
    for process in world.processes if world.scenario.options.get("in_order") else ():
        for workload in (each for each in process.created if facts.place_of(each) == SECOND_NAME):
            holds = _has_succeeded(world, process, NAME, facts.created_at(world, workload))
            yield holds, f"process {process.number} made {name_of(workload)} too soon"


def a_later_companion_is_applied_only_after_the_earlier_steps(world):
    for write in world.companion_writes:
        for name in facts.workloads_before_companion(world, write.process):
            holds = _has_succeeded(world, write.process, name, write.time)
            yield holds, f"process {write.process.number} applied the companion before {name} had succeeded"


def green_means_that_the_last_companion_is_in_place(world):
    for process in world.processes:
        if process.outcome and process.outcome.succeeded and facts.workloads_before_companion(world, process):
            written = [each for each in world.companion_writes if each.time <= process.ended_at]
            yield bool(written), f"process {process.number} succeeded without its companion"


def parked_steps_go_when_the_run_ends(world):
    for process in world.processes:
        has_ended = process.outcome and process.outcome.succeeded and process.invocation.tidy
        parked = [name for name in world.cluster.store.objects["secrets"] if name in process.saved]
        if world.scenario.options.get("in_order") and has_ended and facts.is_undisturbed(world, process):
            yield not parked, f"process {process.number} left {parked}"
