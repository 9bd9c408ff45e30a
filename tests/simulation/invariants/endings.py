"""Every wait ends, on time, and none is silent."""

import math

from tests.simulation.cluster.store import is_stopped, name_of, uid_of, verdict_of
from tests.simulation.invariants import facts
from tests.simulation.process import KILL_DELAY
from tests.simulation.scenario import FOR_GOOD

_SIGN_OF_LIFE = 62
_AFTER_SIGNAL, _AFTER_SIGNAL_IF_HEALTHY = 8, 1
_FOR_AN_UNANSWERED_CREATE = 2
_AFTER_TIMEOUT = 75  # a last look, the rest of the log and the clean-up, on a cluster that does not answer
_AFTER_LIMIT_IF_HEALTHY = 6
_AFTER_VERDICT = 150
_FOR_EARLIER_WORK = 120  # to stop, to be read, or to be healed
_DELAYED_CLEAN_UP = {False: 1, True: 40}  # by whether the network has failed


def waits_end(world):
    scenario = world.scenario
    # With pods or events hidden for good, a pod that cannot start cannot be told from one at work.
    cannot_start = scenario.work.flaw == "image" or FOR_GOOD in scenario.nodes
    is_blind = cannot_start and world.network.troubled_for > 1000
    # A suspended Job is queued until somebody resumes it, and somebody else's work may take any time.
    endless = [
        uid
        for uid, each in world.workloads.items()
        if each["spec"].get("suspend") or world.others.namesakes.get(uid) == FOR_GOOD
    ]
    for process in world.processes:
        may_last = (
            process in world.hung
            and "timeout" not in process.options
            and (
                is_blind
                or any(f'"{uid}"' in process.checkpoint.dumps() for uid in endless)
                or _queues_behind_other_work(world, process)
                or any(_keeps_the_companion_from(world, world.workloads[uid], process) for uid in endless)
            )
        )
        yield process not in world.hung or may_last, f"process {process.number} hangs"
    yield world.hung or not world.leaked_tasks, f"tasks are left: {world.leaked_tasks}"
    yield not world.loop_errors, f"the event loop reports {world.loop_errors}"


def _queues_behind_other_work(world, process):
    """Under its id, or on its companion. While that has not ended, only `queue_timeout` ends the queue."""

    def is_ahead(workload):
        if facts.is_of_run(world, workload, process):
            return process.options.get("replace") and not facts.is_same_work(world, workload, process)
        return facts.contends_with(world, process, facts.order_of(world, workload))

    return "queue_timeout" not in process.options and any(
        is_ahead(each) and not (is_stopped(each) or each["spec"].get("suspend"))
        for each in world.workloads.values()
        if min(facts.decided_at(world, each), facts.deleted_at(world, each)) > process.ended_at
    )


def _keeps_the_companion_from(world, workload, process):
    """It may yet be resumed, and must then see its own, unless a later try has taken its place."""
    order, made_at = facts.order_of(world, workload), facts.created_at(world, workload)
    is_superseded = order and any(
        facts.is_of_run(world, workload, world.made_by[uid]) and facts.created_at(world, each) > made_at
        for uid, each in world.workloads.items()
        if uid in world.made_by and facts.place_of(each) == facts.place_of(workload)
    )
    return order and facts.contends_with(world, process, order) and not is_superseded


def a_signal_ends_the_wait(world):
    for process in world.processes:
        if process.outcome and process.signalled_at is not None:
            limit = _AFTER_SIGNAL_IF_HEALTHY if facts.is_healthy(world) else _AFTER_SIGNAL
            if process.earlier and "unanswered" in process.earlier.saved:
                limit += _FOR_AN_UNANSWERED_CREATE
            if process.held_back_at is not None:
                limit += KILL_DELAY + _DELAYED_CLEAN_UP[world.network.has_struck]
            late = process.ended_at - process.signalled_at - process.frozen_for
            yield late <= limit, f"process {process.number} ended {late:.1f}s after the signal"


def a_timeout_ends_the_wait(world):
    for process, _, _ in facts.ended(world):
        if process.signalled_at is None and "timeout" in process.options:
            late = process.ended_at - _timeout_at(process) - process.held_up_for
            # The process ends with the last of its workloads, and a verdict lifts the timeout.
            limit = _AFTER_VERDICT if any(each.has_verdict for each in process.outcomes) else _AFTER_TIMEOUT
            yield late <= limit, f"process {process.number} ended {late:.0f}s after its timeout"


def a_timeout_spans_resumes_and_does_not_wait_for_the_reader(world):
    for process, _, workload in facts.ended(world) if facts.sees_clearly(world) else ():
        if workload and "timeout" in process.options and process.signalled_at is None and process.tidies:
            # A host that calls the parts cleans up only when it has read the outcome.
            held_up = process.held_up_for if _gives_up_later(process) else process.frozen_for
            due = max(_timeout_at(process), _others_end_at(world, process, workload))
            due += held_up + _AFTER_LIMIT_IF_HEALTHY
            if (
                facts.giving_up_means(world, process) != "keep"
                and facts.decided_at(world, workload) > due - _AFTER_LIMIT_IF_HEALTHY
            ):
                state = world.state_at(uid_of(workload), due)
                spec = state["spec"] if state else {}
                holds = (
                    not state or verdict_of(state) or spec.get("suspend") or "activeDeadlineSeconds" in spec
                )
                yield holds or process.ended_at < due, f"{name_of(workload)} still runs at {due:.0f}"


def _gives_up_later(process):
    return process.invocation.in_parts and not process.invocation.as_trigger


def _others_end_at(world, process, workload):
    """`observe` changes nothing, and follows the pods of a workload that has its verdict until they stop."""
    others = [each.uid for each in process.outcomes if each.has_verdict and each.uid != uid_of(workload)]
    decided = [uid for uid in others if facts.decided_at(world, world.workloads[uid]) < _timeout_at(process)]
    runs = (run for uid in decided for run in world.runs_of(uid) if _gives_up_later(process))
    return max((run.ended_at or 0 for run in runs), default=0)


def _timeout_at(process):
    """A process that was killed before it had begun has saved no time."""
    began_at = next((each.began_at for each in process.chain if '"uid-' in each.saved), process.began_at)
    return max(process.began_at, began_at + process.options["timeout"])


def the_queue_timeout_is_one_clock(world):
    process, events = world.processes[0], world.scenario.events
    limit = process.options.get("queue_timeout", math.inf)
    queues = {what: seconds for _, what, seconds in events if what in ("quota-full", "nodes-busy")}
    is_plain = len(queues) == len(events) and not (world.scenario.namesake or world.scenario.rival)
    if is_plain and process.order and process.outcome and facts.is_healthy(world) and not process.held_up_for:
        due = limit + _AFTER_LIMIT_IF_HEALTHY
        if max(queues.values(), default=0) > due and process.signalled_at is None:
            yield process.ended_at <= due, f"it queued until {process.ended_at:.0f}"


def no_wait_is_silent(world):
    for process in world.processes:
        silence = process.longest_silence - process.frozen_for
        yield silence <= _SIGN_OF_LIFE, f"process {process.number} said nothing for {silence:.0f}s"


def requests_back_off(world):
    for process in world.processes:
        made, most = process.requests, _most_requests(world, process)
        yield made <= most, f"process {process.number} made {made} requests, of {most:.0f}"


def _most_requests(world, process):
    """Each workload and pod takes a few, a quiet wait very few, and a retry that backs off a few a second."""
    scenario, lasted = world.scenario, process.ended_at - process.began_at
    places = len({facts.place_of(each) for each in world.workloads.values()} | set(scenario.names))
    pods = sum(each.plural == "pods" and each.type == "ADDED" for each in world.cluster.store.history)
    retrying_for = sum(seconds for _, what, seconds in scenario.events if "quota" in what)
    retrying_for += 0 if facts.is_healthy(world) else world.network.troubled_for + 5
    if process.number or scenario.namesake or scenario.rival or "heal" in scenario.options:
        retrying_for += _FOR_EARLIER_WORK
    if any(facts.contends_with(world, process, each.order) for each in world.processes):
        retrying_for = lasted
    retries = 70 + 4 * min(lasted, retrying_for) if retrying_for else 0
    # Each of the parts reads the cluster anew, and two are repeated if a workload finishes meanwhile.
    for_a_workload = 50 if process.invocation.in_parts else 35
    # To try it and the manifest, apply it, tie it and delete it.
    for_a_companion = 13 * (bool(scenario.companion) + scenario.work.has_token)
    once = for_a_workload * max(len(world.workloads), places) + for_a_companion + 8 * pods
    return once + places * (0.6 * lasted + retries)


def a_refusal_has_its_cause(world):
    """A passing trouble is none, and nor is a finished workload that jobtrail left."""
    for process in world.processes:
        refusal = process.error or [each.summary for each in process.outcomes if each.status == "refused"]
        if refusal:
            is_invalid = world.scenario.work.flaw == "invalid"
            cannot_skip = process.options.get("resume_indexes") and (
                ("patch", "jobs/status") in process.denied or facts.has_quota_of_one(world)
            )
            holds = (
                is_invalid
                or cannot_skip
                or any(_stands_in_the_way(world, each, process) for each in world.workloads.values())
            )
            yield holds, f"process {process.number}: {refusal}"


def _stands_in_the_way(world, workload, process):
    began_at, replaces = process.began_at, process.options.get("replace")
    if facts.deleted_at(world, workload) < began_at or not process.order:
        return False
    is_running, order = facts.decided_at(world, workload) > began_at, facts.order_of(world, workload)
    if facts.is_of_run(world, workload, process):
        is_other_work = not facts.is_same_work(world, workload, process) or _looks_renamed(
            world, workload, process
        )
        return is_other_work and not replaces and (is_running or verdict_of(workload) == "succeeded")
    has_the_name = not (order and world.scenario.work.generated)
    return has_the_name and (is_running or not (order or replaces))


def _looks_renamed(world, workload, process):
    """The manifest has lost it, and nothing is left in the cluster to show that the rest came with it."""
    left = (
        each
        for each in world.workloads.values()
        if facts.is_of_run(world, each, process) and facts.deleted_at(world, each) > process.ended_at
    )
    places = {facts.place_of(each) for each in (workload, *left)}
    return world.scenario.identity == "person" and places.isdisjoint(process.order.names)
