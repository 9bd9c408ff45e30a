"""It touches only what is its own, and never destroys the only copy of anything."""

import math

from tests.simulation.cluster.store import is_stopped, name_of, uid_of
from tests.simulation.invariants import facts
from tests.simulation.process import KILL_DELAY
from tests.simulation.scenario import TOKEN

_SHORT_TTL = 60
_FROM_LOOK_TO_WRITE = 2
_TO_TAKE_EFFECT = 5


def a_write_touches_only_what_was_followed(world):
    for write in facts.changes_made(world):
        holds = facts.is_followed(world, write.workload, write.process) or _makes_way(world, write)
        yield holds, f"process {write.process.number} sent a {write.verb} to {uid_of(write.workload)}"


def _makes_way(world, write):
    """Whether a finished workload is deleted for a run that needs its place, or because its time is up."""
    process, scenario = write.process, world.scenario
    if not (write.verb == "delete" and write.verdict and process.order):
        return False
    if not facts.order_of(world, write.workload):
        return process.options.get("replace")
    is_in_the_way = not scenario.work.generated or facts.was_refused_by_a_quota(world, write.time)
    is_earlier = write.workload not in process.created
    return _has_expired(world, write) or (
        is_earlier and (is_in_the_way or facts.is_of_run(world, write.workload, process))
    )


def _has_expired(world, write):
    """A stopped Job's time runs from its stop, since one that a queue holds back never gets a verdict."""
    ended_at = min(facts.decided_at(world, write.workload), facts.stopped_at(world, write.workload))
    return write.time >= ended_at + facts.kept_for(world) - 2


def an_outcome_is_of_what_was_followed(world):
    for process, outcome, workload in facts.ended(world):
        if workload:
            yield (
                facts.is_followed(world, workload, process),
                f"process {process.number} followed {outcome.uid}",
            )


def what_has_finished_is_kept(world):
    for write in facts.changes_made(world):
        if write.verb == "delete" and write.verdict and not _makes_way(world, write):
            process, choice = write.process, write.process.options.get("on_finish")
            has_id = world.scenario.identity != "nobody"
            serves_a_retry = has_id and process.outcome and not process.outcome.succeeded
            is_unwanted = choice == "delete-succeeded" or not (choice or has_id)
            holds = (
                choice == "delete"
                or (write.verdict == "succeeded" and is_unwanted and not serves_a_retry)
                or _goes_with_its_run(world, write)
            )
            yield (
                holds,
                f"process {process.number} deleted {name_of(write.workload)}, which had {write.verdict}",
            )


def _goes_with_its_run(world, write):
    """`on_give_up: delete` is about an unfinished run, which includes the workloads that it has healed."""
    last = facts.line_from(world, write.workload)[-1]
    is_unfinished = (
        facts.is_being_healed(last) or is_stopped(last) or facts.decided_at(world, last) > write.time
    )
    is_asked_for = facts.giving_up_means(world, write.process) == "delete"
    return (
        is_asked_for
        and is_unfinished
        and (facts.is_being_healed(write.workload) or is_stopped(write.workload))
    )


def a_stop_keeps_what_had_finished(world):
    for write in facts.changes_made(world):
        if facts.halts(write) and facts.giving_up_means(world, write.process) == "stop":
            since = write.time - _FROM_LOOK_TO_WRITE - world.network.troubled_for - write.process.frozen_for
            runs = world.runs_of(uid_of(write.workload))
            done = [run for run in runs if run.exit_code == 0 and run.ended_at < since and not run.stopped]
            yield (
                write.verb != "delete" or not done,
                f"{name_of(write.workload)} is deleted with a finished pod",
            )


def unread_lines_are_kept(world):
    for write in facts.changes_made(world):
        ttl = write.request.body.get("spec", {}).get("ttlSecondsAfterFinished")
        destroys = write.verb == "delete" or (ttl is not None and ttl < _SHORT_TTL)
        if destroys and write.verdict and write.process.options.get("show_log", True):
            # Only `replace` deletes a workload that jobtrail did not submit, so the user has asked for it.
            is_due = write.process.order and not facts.order_of(world, write.workload)
            holds = (
                not write.unread or is_due or (write.workload["kind"] == "Pod" and _has_expired(world, write))
            )
            yield holds, f"{write.verb} at {write.time:.2f} with {len(write.unread)} lines unread"


def a_stop_keeps_what_was_not_shown(world):
    for write in filter(facts.halts, facts.changes_made(world)) if facts.is_healthy(world) else ():
        process, workload = write.process, write.workload
        is_stop = facts.giving_up_means(world, process) == "stop" and not facts.is_being_healed(workload)
        is_its_own = any(each.uid == uid_of(workload) for each in process.outcomes)
        if is_stop and is_its_own and process.options.get("show_log", True):
            since = write.time - _FROM_LOOK_TO_WRITE - process.frozen_for
            owed = {text for time, text in write.unread if time < since}
            for run in world.runs_of(uid_of(workload)):
                if not owed.isdisjoint(text for _, text in run.printed):
                    gone_at = facts.deleted_at(world, run.pod)
                    is_taken = {uid_of(workload), uid_of(run.pod)} & world.others.deleted
                    is_preempted = any(what == "preempt" for _, what, _ in world.scenario.events)
                    yield (
                        gone_at > min(write.time + _TO_TAKE_EFFECT, _next_write(world, write))
                        or is_taken
                        or is_preempted,
                        f"the {write.verb} at {write.time:.2f} cost {name_of(run.pod)} its unshown lines",
                    )


def _next_write(world, write):
    """Of another process, which answers for that itself."""
    others = (each for each in facts.changes_made(world) if each.process is not write.process)
    return min(
        (
            each.time - 0.01
            for each in others
            if each.workload is write.workload and each.time > write.time - 1
        ),
        default=math.inf,
    )


def the_user_is_told_how_to_read_them(world):
    for process, outcome, _ in facts.ended(world):
        if outcome.has_verdict and outcome.unread and outcome.fate == "kept" and process.tidies:
            yield (
                "read:" in facts.said(process),
                f"process {process.number} does not say how to read its lines",
            )


def a_secret_is_neither_shown_nor_stored(world):
    for process in world.processes if world.scenario.work.has_token else ():
        # A process that was not given the value can learn it only from the Secret.
        was_told = process.order and not process.invocation.defers
        if was_told or not _could_not_read_the_secret(world, process):
            shown = repr([process.updates, process.outcome])
            yield TOKEN not in shown, f"process {process.number} shows the token"
            yield TOKEN not in process.saved, f"process {process.number} saves the token"
        sent = [each.request.body for each in facts.changes_made(world) if each.process is process]
        yield TOKEN not in repr(sent), f"process {process.number} puts the token on a workload"


def _could_not_read_the_secret(world, process):
    changes = (each for each in world.cluster.store.history if each.plural == "secrets")
    has_gone = any(each.type == "DELETED" and each.time <= process.ended_at for each in changes)
    return has_gone or ("get", "secrets") in process.denied


def only_what_is_accepted_replaces(world):
    for write in facts.changes_made(world):
        if write.verb == "delete" and write.process.order and not facts.order_of(world, write.workload):
            tries = [each for each in world.writes if each.verb == "dry-run" and each.time <= write.time]
            yield any(each.status != 422 for each in tries), "a workload made way for one that was not tried"


def a_host_that_shuts_down_leaves_its_work_alone(world):
    """With several workloads, the clean-up of one may have been under way as the signal came."""
    for process in world.processes if facts.is_healthy(world) and len(world.scenario.names) == 1 else ():
        if process.held_back_at is not None:
            until = process.held_back_at + KILL_DELAY if process.invocation.host == "stays" else math.inf
            times = [each.time for each in facts.changes_made(world) if each.process is process]
            early = [time for time in times if process.held_back_at + 0.05 < time < until]
            yield not early, f"process {process.number} wrote at {early}"


def a_wait_only_reads(world):
    for process in world.processes:
        if not process.order and facts.giving_up_means(world, process) == "keep":
            sent = [each.verb for each in world.writes if each.process is process]
            yield not sent, f"process {process.number} sent {sent}"


def without_tidy_the_work_is_left_alone(world):
    for process in world.processes:
        if not process.tidies:
            writes = [each for each in facts.changes_made(world) if each.process is process]
            writes = [each for each in writes if not _sets_up_a_resumed_job(each)]
            sent = [
                each.verb
                for each in writes
                if not (_makes_way(world, each) or _ends_an_earlier_try(world, each))
            ]
            yield not sent, f"process {process.number} sent {sent}"


def _ends_an_earlier_try(world, write):
    """Part of submitting: no heal, earlier round or suspended try may run beside the new workload."""
    if not facts.is_of_run(world, write.workload, write.process) or write.workload in write.process.created:
        return False
    if write.verb == "delete" or facts.halts(write):
        is_at_rest = write.before["spec"].get("suspend") and not world.scenario.work.queued
        return is_at_rest or facts.order_of(world, write.workload).round != write.process.order.round
    return write.verdict == "failed" and "spec" not in write.request.body


def _sets_up_a_resumed_job(write):
    """Part of submitting too."""
    annotations = write.request.body.get("metadata", {}).get("annotations", {})
    return "status" in write.request.body or {"jobtrail/held", "jobtrail/resumed-by"} & set(annotations)


def a_companion_comes_first_and_only_with_a_sound_manifest(world):
    written_at = min((each.time for each in world.companion_writes), default=math.inf)
    if world.scenario.companion and world.scenario.work.flaw == "invalid":
        yield not world.companion_writes, "a manifest that the server refuses has changed something"
    for write in world.writes if world.scenario.companion else ():
        comes_first = facts.workloads_before_companion(world, write.process)
        if write.verb == "create" and facts.place_of(write.request.body) not in comes_first:
            yield (
                write.time >= written_at,
                f"a workload was created at {write.time:.2f}, before its companion",
            )


def a_companion_is_not_deleted_while_it_is_needed(world):
    halted = [each for each in facts.changes_made(world) if facts.halts(each)]
    for write in world.companion_writes:
        if write.verb == "delete":
            users = [each for each in write.unfinished if facts.order_of(world, each)]
            users = [
                each
                for each in users
                if not any(one.workload is each and one.time <= write.time for one in halted)
            ]
            holds = all(_is_made_again(world, write, each) for each in users)
            yield holds, f"the companion was deleted at {write.time:.2f}"
    if world.scenario.companion == "stays" and world.companion_writes:
        yield bool(facts.companions(world)), "the ConfigMap is gone"


def _is_made_again(world, write, workload):
    """Until a workload is its owner, nothing shows another process that it is needed. Pods wait for it."""
    maker = world.made_by[uid_of(workload)]
    its = [each for each in world.companion_writes if each.process is maker]
    since = [each for each in its if each.time > facts.created_at(world, workload)]
    return maker is not write.process and since and since[0].verb == "create"
