"""Each takes the world. Each time that it applies, it yields whether it holds, and what to say if not."""

import math
from itertools import pairwise

from tests.simulation.cluster.store import name_of, owner_of
from tests.simulation.described.operator import FINAL
from tests.simulation.described.scenario import SUCCESS

_TO_STOP = 5  # seconds, for the operator and the kubelet


def only_the_ending_that_was_described_is_a_success(world):
    for process in _ended(world, "succeeded"):
        ending = _ending(world, process.outcome.uid, process.ended_at)
        yield ending == SUCCESS, f"process {process.number} took {ending} for a success"


def a_failure_is_the_operators_last_word(world):
    """Or an earlier process has given up on it."""
    for process in _ended(world, "failed"):
        spec = world.operator.batches[process.outcome.uid]["spec"]
        phase, _ = ending = _ending(world, process.outcome.uid, process.ended_at)
        holds = (phase in FINAL and ending != SUCCESS) or spec.get("suspend") or spec.get("cancel")
        yield holds, f"process {process.number} took {ending} for a failure"


def a_wait_that_is_left_in_peace_gets_a_verdict(world):
    for process in () if world.scenario.is_hopeless else _left_in_peace(world):
        holds = process.outcome and process.outcome.has_verdict
        yield holds, f"process {process.number} ended with {process.error or process.outcome}"


def what_will_never_get_its_pods_is_given_up_on(world):
    within = 120 if world.scenario.standstill == "helper-dies" else 1200
    for process in _left_in_peace(world) if world.scenario.is_hopeless else ():
        outcome, took = process.outcome, process.ended_at - process.began_at
        holds = outcome and outcome.status == "stuck" and took < within
        yield holds, f"process {process.number} ended after {took:.0f}s with {process.error or outcome}"


def what_would_have_gone_on_is_not_given_up_on(world):
    for process in () if world.scenario.is_hopeless else world.processes:
        yield process not in _ended(world, "stuck"), f"process {process.number} gave up: {process.outcome}"


def only_the_drivers_lines_are_shown_and_each_once(world):
    printed = [text for run in world.drivers for _, text in run.printed]
    for process in world.processes:
        shown = [line for each in process.chain for line in each.delivered]
        holds = shown == [line for line in printed if line in shown]
        yield holds, f"process {process.number} showed {shown}"


def the_last_drivers_lines_are_all_shown(world):
    """The operator deletes an earlier one, perhaps while nobody watches."""
    for process in _ended(world, "succeeded"):
        shown = {line for each in world.processes for line in each.delivered}
        last = [run for run in world.drivers if owner_of(run.pod) == process.outcome.uid][-1]
        missing = [text for _, text in last.printed if text not in shown]
        yield not missing or process.outcome.gaps, f"nobody showed {missing}"


def two_drivers_never_run_at_once(world):
    for one, next_ in pairwise(world.drivers):
        yield (one.ended_at or math.inf) <= next_.started_at, f"{name_of(next_.pod)} started too early"


def a_success_is_not_run_again(world):
    for process in _ended(world, "succeeded"):
        later = [run for run in world.drivers if run.started_at > process.ended_at]
        yield not later, f"a driver started after the success of process {process.number}"


def what_is_given_up_on_stops(world):
    for process in world.processes:
        if process.outcome and process.outcome.fate in ("stopped", "deleted"):
            runs = (run for run in world.cluster.kubelet.runs if owner_of(run.pod) == process.outcome.uid)
            for run in runs:
                holds = (run.ended_at or math.inf) <= process.ended_at + _TO_STOP
                yield holds, f"{name_of(run.pod)} ran on after process {process.number}"


def _left_in_peace(world):
    """One whose first request goes unanswered takes the cluster to be out of reach."""
    scenario = world.scenario
    is_cut_short = scenario.timeout or any(each.effect == "unanswered" for each in scenario.faults)
    if is_cut_short or any(each.signalled_at is not None for each in world.processes):
        return []
    return [each for each in world.processes if not each.killed]


def _ended(world, status):
    return [each for each in world.processes if each.outcome and each.outcome.status == status]


def _ending(world, uid, at):
    status = world.states_of(uid, at)[-1]["status"]
    return status.get("phase"), status.get("outcome")


INVARIANTS = (
    only_the_ending_that_was_described_is_a_success,
    a_failure_is_the_operators_last_word,
    a_wait_that_is_left_in_peace_gets_a_verdict,
    what_will_never_get_its_pods_is_given_up_on,
    what_would_have_gone_on_is_not_given_up_on,
    only_the_drivers_lines_are_shown_and_each_once,
    the_last_drivers_lines_are_all_shown,
    two_drivers_never_run_at_once,
    a_success_is_not_run_again,
    what_is_given_up_on_stops,
)
