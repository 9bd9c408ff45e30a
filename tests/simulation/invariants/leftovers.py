"""Nothing runs on unwatched without a word, nothing stays for ever, and nothing of ours is in the way."""

import math

from tests.simulation.cluster.agenda import EPOCH
from tests.simulation.cluster.store import name_of, source_of, uid_of, verdict_of
from tests.simulation.invariants import facts

_TO_TAKE_EFFECT = 3
_GRACE, _TO_MAKE_WAY = 30, 20
_RAISED_TTL = 3600


def what_is_left_running_is_named(world):
    for process in (each for each in world.processes if each.outcome or each.error):
        for workload in process.answers_for:
            state = world.state_at(uid_of(workload), process.ended_at + 0.1)
            if state and not verdict_of(state) and "activeDeadlineSeconds" not in state["spec"]:
                commands = (line for line in facts.said(process).splitlines() if " -n default " in line)
                holds = any(name_of(workload) in line for line in commands)
                yield holds, f"process {process.number} left {name_of(workload)} without a word"


def giving_up_is_applied(world):
    for process, outcome, workload in facts.ended(world):
        its = (
            each for each in reversed(process.answers_for) if facts.place_of(each) == facts.place_of(outcome)
        )
        made, choice = workload or next(its, None), facts.giving_up_means(world, process)
        applies = outcome.status in facts.GIVEN_UP and choice != "keep" and process.cleans_up
        # The few seconds that it has after a signal pass while it is frozen, too.
        has_time = facts.is_healthy(world) and not (process.frozen_for and process.signalled_at is not None)
        if applies and made and has_time:
            state = world.state_at(uid_of(made), process.ended_at + 0.1)
            sign = {"suspend": "suspend", "stop": "activeDeadlineSeconds"}.get(choice)
            holds = not state or verdict_of(state) or state["spec"].get(sign) or facts.is_being_healed(state)
            yield holds, f"process {process.number} did not {choice} {name_of(made)}"


def what_is_stopped_stays_stopped(world):
    """Even under a queue, which resumes whatever is merely suspended."""
    for write in facts.changes_made(world):
        if facts.halts(write) and facts.giving_up_means(world, write.process) != "suspend":
            due = write.time + _TO_TAKE_EFFECT
            runs = world.runs_of(uid_of(write.workload))
            late = [run for run in runs if run.started_at > due or (run.ended_at or math.inf) > due + _GRACE]
            yield not late, f"{name_of(write.workload)} runs on after {write.time:.2f}"
            has_ended = verdict_of(write.workload) or facts.deleted_at(world, write.workload) < math.inf
            yield has_ended, f"{name_of(write.workload)} never ends, so no TTL removes it"


def nothing_stays_for_ever_or_goes_too_soon(world):
    wanted = facts.kept_for(world)
    for uid in world.made_by:
        workload = world.workloads[uid]
        if owners := workload["metadata"].get("ownerReferences"):  # it goes with that
            yield (
                facts.resumed_try(world, world.workloads[owners[0]["uid"]]) is workload,
                "it has a stray owner",
            )
        elif workload["kind"] == "Job":
            ttl = workload["spec"].get("ttlSecondsAfterFinished", math.inf)
            is_raised = ttl == _RAISED_TTL > wanted  # until its log is shown
            # One that is still needed long after its end is kept from then.
            writes = (each.time for each in facts.changes_made(world) if each.workload is workload)
            late = [time - facts.decided_at(world, workload) for time in writes]
            periods = (wanted, max(wanted, _RAISED_TTL)) if world.scenario.names[1:] else (wanted,)
            is_from_then = any(
                each > period / 2 - 2 and 0 <= period + each + 2 - ttl < 40
                for each in late
                for period in periods
            )
            yield ttl == wanted or is_raised or is_from_then, f"{name_of(workload)} has the TTL {ttl}"
        else:
            expires = int(workload["metadata"]["labels"].get("jobtrail/expires", 0))
            yield bool(expires) == (wanted < math.inf), f"{name_of(workload)} expires at {expires}"


def a_later_run_removes_what_has_expired(world):
    for process in world.processes if world.plural == "pods" and facts.is_healthy(world) else ():
        if process.created and process.outcome and process.outcome.has_verdict and process.tidies:
            for workload in (world.workloads[uid] for uid in world.made_by):
                # If no wait has cleaned up after it, it may hold the only copy of its lines.
                is_done_with = _was_read(workload["metadata"]["annotations"])
                stays_for = max(facts.kept_for(world), 0 if is_done_with else _RAISED_TTL)
                since = facts.decided_at(world, workload)
                if is_done_with and verdict_of(workload) == "succeeded" and world.scenario.names[1:]:
                    since, stays_for = _of_an_awaited_success(world, workload, stays_for)
                if since + stays_for + 60 < process.began_at:
                    holds = facts.deleted_at(world, workload) <= process.ended_at
                    yield holds, f"process {process.number} left {name_of(workload)}, which had expired"


def _of_an_awaited_success(world, workload, stays_for):
    """It is kept from the end of its run, and for longer if a retry of the rest of that may come."""
    last = [each for each in facts.changes_made(world) if each.workload is workload][-1]
    is_whole = last.process.outcome and last.process.outcome.succeeded
    return last.time, stays_for if is_whole else max(stays_for, _RAISED_TTL)


def what_is_kept_makes_way_in_a_quota(world):
    for process in world.processes if facts.sees_clearly(world) and not world.scenario.rival else ():
        if not (process.order and process.tidies and process.signalled_at is None):
            continue
        lifted_at = (at + seconds for at, what, seconds in world.scenario.events if "quota" in what)
        until = min(process.ended_at, max(lifted_at, default=math.inf))
        for time in (each for each in world.cluster.admission.refused_at if process.began_at < each < until):
            if kept := [uid for uid in world.made_by if _could_make_way(world, uid, process, time)]:
                gone_at = min(facts.deleted_at(world, world.workloads[uid]) for uid in kept)
                is_in_time = min(gone_at, until) < time + process.held_up_for + _TO_MAKE_WAY
                yield is_in_time, f"process {process.number} stays queued behind {kept} from {time:.0f}"


def _could_make_way(world, uid, process, time):
    state, pods = world.state_at(uid, time), (run.pod for run in world.runs_of(uid))
    return (
        state
        and _was_read(annotations := state["metadata"]["annotations"])
        and "jobtrail/resumed-by" not in annotations
        and facts.kept_for(world) < math.inf
        and not facts.is_of_run(world, state, process)
        and any(_holds_room(world, pod, time) for pod in pods)
    )


def _holds_room(world, pod, time):
    return uid_of(pod) not in world.others.deleted and facts.deleted_at(world, pod) > time


def _was_read(annotations):
    return "jobtrail/outcome" in annotations and "jobtrail/log-unread" not in annotations


def the_ending_says_until_when_it_is_kept(world):
    for process, outcome, workload in facts.ended(world):
        if (
            outcome.has_verdict
            and outcome.fate == "kept"
            and process.order
            and process.cleans_up
            and facts.is_healthy(world)
        ):
            # Another process may change the TTL after this one has set it, or set it in this one's place.
            writes = [each for each in facts.changes_made(world) if each.workload is workload]
            set_at = max((each.time for each in writes if each.process is process), default=process.ended_at)
            states = (world.state_at(outcome.uid, time + 1e-6) for time in (set_at, process.ended_at))
            ttls = [each["spec"].get("ttlSecondsAfterFinished") for each in states if each]
            if ttls and ttls[0]:
                until = outcome.kept_until.timestamp() - EPOCH if outcome.kept_until else math.inf
                # A stopped Job's end comes after its stop, and much later if a queue holds it back.
                ended_at = min(facts.stopped_at(world, workload), facts.decided_at(world, workload))
                off_by = min((until - ended_at - ttl for ttl in filter(None, ttls)), key=abs)
                yield -2 <= off_by <= 2 * _GRACE, f"process {process.number} is off by {off_by:.0f}s"


def what_lasts_for_a_run_is_owned_or_named(world):
    """A process may be killed before the object has an owner."""
    all_ended = all(each.outcome or each.error for each in world.processes)
    for left in facts.companions(world) if world.scenario.companion != "stays" and all_ended else ():
        said = [notice.id for each in world.processes for notice in each.notices]
        holds = left["metadata"].get("ownerReferences") or "companion-left" in said
        yield holds, "the companion has no owner, and nobody says so"


def a_runs_secret_goes_when_the_run_ends(world):
    if world.scenario.companion == "secret" and facts.is_healthy(world) and not world.scenario.rival:
        last = world.processes[-1]
        has_ended = last.outcomes and all(each.has_verdict for each in last.outcomes)
        if (
            has_ended
            and last.tidies
            and last.signalled_at is None
            and last.order.names == world.scenario.names
        ):
            yield (
                all(_is_anothers(world, each, last) for each in facts.companions(world)),
                "the Secret is still there",
            )


def _is_anothers(world, companion, process):
    owners = [world.workloads[each["uid"]] for each in companion["metadata"].get("ownerReferences", ())]
    if owners:
        return not any(facts.is_of_run(world, each, process) for each in owners)
    ours = (each for each in world.workloads.values() if facts.is_of_run(world, each, process))
    return all(source_of(each) not in (None, name_of(companion)) for each in ours)
