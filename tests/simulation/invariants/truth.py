"""The outcome is true: its verdict, its cause, the workload's fate and the result."""

import json
import math
from itertools import pairwise

from jobtrail import Status
from jobtrail.model.heals import is_successor_name
from tests.simulation.cluster.agenda import virtual_time
from tests.simulation.cluster.controllers import index_of
from tests.simulation.cluster.kubelet import LONGEST_MESSAGE, excluded_by
from tests.simulation.cluster.store import is_stopped, name_of, owner_of, uid_of, verdict_of
from tests.simulation.invariants import facts
from tests.simulation.scenario import FOR_GOOD, TOKEN

_FROM_LOOK_TO_WRITE = 3  # with the kubelet's delay in reporting
_BETWEEN_LISTS = 4  # of a selector's matches


def the_verdict_is_the_jobs(world):
    for process, outcome, workload in facts.ended(world):
        if outcome.has_verdict:
            judged = (
                facts.stands_for(world, workload, process) if workload and outcome.succeeded else workload
            )
            verdict = judged and (verdict_of(judged) or (is_stopped(judged) and "failed"))
            # The API has whole seconds, so an exit just after two seconds looks like one just before.
            may_be_cut = verdict == "succeeded" and facts.cut_short(world, workload, within=3)
            yield outcome.status == verdict or may_be_cut, f"process {process.number} says {outcome.status}"
        for write in facts.changes_made(world):
            if (
                write.process is process
                and write.workload is workload
                and write.verb == "delete"
                and write.verdict
                and not facts.is_being_healed(workload)  # its run has not finished
            ):
                yield (
                    outcome.has_verdict,
                    f"process {process.number} deleted finished work, and says {outcome.status}",
                )


def every_workload_has_an_outcome_and_the_first_bad_one_counts(world):
    for process in (each for each in world.processes if each.outcome):
        statuses, names = [each.status for each in process.outcomes], (process.order or world.scenario).names
        yield (
            len(statuses) == len(names) or world.scenario.by_selector,
            f"process {process.number} has {statuses}",
        )
        first_bad = next((each for each in statuses if each != "succeeded"), "succeeded")
        yield process.outcome.status == first_bad, f"process {process.number} sums {statuses} up wrongly"


def a_selector_follows_what_appears(world):
    for process in world.processes if world.scenario.by_selector else ():
        if process.outcome and process.outcome.succeeded and process.signalled_at is None:
            followed = {each.uid for each in process.outcomes}
            until = max(facts.decided_at(world, world.workloads[uid]) for uid in followed)
            for uid, each in world.workloads.items():
                created_at, deleted_at = facts.created_at(world, each), facts.deleted_at(world, each)
                # Of one that came and went while the cluster could not be asked, no list shows a trace.
                was_blind = not facts.is_healthy(world) or process.earlier or process.frozen_for
                is_missable = was_blind and deleted_at < process.ended_at
                was_there = deleted_at > min(until, created_at + _BETWEEN_LISTS)
                if process.chain[0].began_at < created_at < until and was_there and not is_missable:
                    yield uid in followed, f"process {process.number} succeeds without {name_of(each)}"


def giving_up_has_its_cause(world):
    scenario, troubled_for = world.scenario, world.network.troubled_for
    for process, outcome, workload in facts.ended(world):
        lasted, options = process.ended_at - process.chain[0].began_at, process.options
        excluded = excluded_by(workload["spec"].get("template", workload)) if workload else set()
        has_no_node = FOR_GOOD in scenario.nodes or excluded >= set(world.cluster.kubelet.nodes)
        justified = {
            "stuck": scenario.work.flaw == "image"
            or (has_no_node and lasted >= 900)
            or (outcome.reason == "NotSubmitted" and _may_have_no_successor(world, process, workload)),
            "StartedWhileMoved": any(
                world.runs_of(uid) for uid, each in world.workloads.items() if facts.is_being_healed(each)
            ),
            "interrupted": process.signalled_at is not None,
            "gone": not workload or facts.deleted_at(world, workload) <= process.ended_at,
            "skipped": options.get("in_order") and not process.outcomes[0].succeeded,
            "unreachable": troubled_for + process.frozen_for >= 9,
            "denied": troubled_for + process.frozen_for >= 4,
            "EarlierLogUnread": troubled_for >= 5 or process.output_error,
            "Timeout": lasted >= options.get("timeout", math.inf) - 0.01,
            "QueueTimeout": lasted >= options.get("queue_timeout", math.inf) - 0.01,
            "StartTimeout": _on_a_node_for(world, outcome.uid, process.ended_at)
            >= options.get("start_timeout", math.inf)
            and (scenario.work.flaw or not facts.is_calm(world) or process.frozen_for),
            "SilenceTimeout": any(
                _longest_pause(run, process.ended_at) >= 5 for run in world.runs_of(outcome.uid)
            ),
        }
        if not outcome.has_verdict and outcome.status != "refused":
            blames_a_sound_cluster = "out of contact" in outcome.summary and facts.is_healthy(world)
            holds = (
                justified.get(outcome.reason, justified.get(outcome.status)) and not blames_a_sound_cluster
            )
            yield holds, f"process {process.number}: {outcome.summary}"


def _may_have_no_successor(world, process, workload):
    """Another process under its id may end the run in mid-heal, as when that one is cancelled."""
    others = (each for each in facts.changes_made(world) if each.process is not process)
    was_ended = any(
        each.workload is workload
        and each.time < process.ended_at
        and "jobtrail/outcome" in each.request.body.get("metadata", {}).get("annotations", {})
        and (each.process.signalled_at is not None or each.process.order != process.order or _timed_out(each))
        for each in others
    )
    causes = _has_lost_its_companion, _has_lost_its_place
    return was_ended or any(cause(world, process, workload) for cause in causes)


def _has_lost_its_place(world, process, workload):
    """A stranger has its successor's name, or another request under its id has begun since it was deleted."""
    for uid, each in world.workloads.items() if workload else ():
        is_stranger = uid in world.others.namesakes and is_successor_name(name_of(each), name_of(workload))
        is_new_try = (
            facts.is_of_run(world, each, process)
            and facts.place_of(each) == facts.place_of(workload)
            and each not in facts.line_from(world, workload)
            and facts.created_at(world, each) > facts.deleted_at(world, workload)
        )
        if (is_stranger or is_new_try) and facts.created_at(world, each) < process.ended_at:
            return True
    return False


def _timed_out(write):
    return write.time >= write.process.chain[0].began_at + write.process.options.get("timeout", math.inf)


def _has_lost_its_companion(world, process, workload):
    """A bare pod that is deleted leaves no sign that its run goes on, so another run may take the object."""
    since = facts.deleted_at(world, workload) if workload and workload["kind"] == "Pod" else math.inf
    writers = (each.process for each in world.companion_writes if since < each.time < process.ended_at)
    return any(each.order and not facts.is_of_run(world, workload, each) for each in writers)


def _on_a_node_for(world, uid, until):
    """By the pods' own times, which are in whole seconds."""
    pods = (each.object for each in world.cluster.store.history if each.plural == "pods")
    placed = [pod["status"].get("startTime") for pod in pods if owner_of(pod) == uid]
    return until - min(map(virtual_time, filter(None, placed)), default=until)


def _longest_pause(run, until):
    times = [run.started_at, *(time for time, _ in run.printed), run.ended_at or until]
    return max(later - earlier for earlier, later in pairwise(times))


def the_cause_still_holds_when_the_write_lands(world):
    for process, outcome, workload in facts.ended(world):
        writes = [
            each
            for each in facts.changes_made(world)
            if each.process is process and each.workload is workload
        ]
        for write in filter(facts.halts, writes):
            # No precondition ties a write to the state of a Job's pods, so a slow write is allowed for.
            held_up = process.held_up_for if process.invocation.in_parts else process.frozen_for
            looked_at = write.time - _FROM_LOOK_TO_WRITE - world.network.troubled_for - held_up
            runs = [run for run in world.runs_of(outcome.uid) if (run.ended_at or math.inf) > write.time]
            if outcome.reason in ("QueueTimeout", "StartTimeout") or outcome.status == "stuck":
                at_work = [
                    run
                    for run in runs
                    if run.started_at < looked_at and facts.deleted_at(world, run.pod) >= write.time - 0.01
                ]
                yield (
                    len(at_work) < workload["spec"].get("completions", 1),
                    f"{outcome.reason}, yet it was at work",
                )
            elif outcome.reason == "SilenceTimeout":
                printed = [time for run in runs for time, _ in run.printed]
                recent = [
                    time
                    for time in printed
                    if write.time - process.options["silence_timeout"] + 1 < time < looked_at
                ]
                yield not recent, f"it was taken for silent at {write.time:.2f}, and printed at {recent}"


def the_fate_is_true(world):
    for process, outcome, workload in facts.ended(world):
        if workload and outcome.fate != "unknown":
            state = world.state_at(outcome.uid, process.ended_at)
            writes = [each for each in facts.changes_made(world) if each.workload is workload]
            its = [each for each in writes if each.process is process and each.time <= process.ended_at]
            halted = [each for each in writes if facts.halts(each) and each.time <= process.ended_at]
            holds = {
                "deleted": not state,
                "absent": not state,
                "kept": not any(
                    each.verb == "delete" or (facts.halts(each) and not facts.is_being_healed(workload))
                    for each in its
                ),
                "suspended": workload["spec"].get("suspend") or halted,
                "stopped": any(
                    each.verb == "patch" and not each.request.body["spec"].get("suspend") for each in halted
                )
                or facts.heal_was_ended(workload),
            }
            yield holds[outcome.fate], f"process {process.number} says {outcome.fate}"
            sent = [
                each
                for each in world.writes
                if each.process is process
                and each.request.name == outcome.name
                and each.time > facts.created_at(world, workload)
            ]
            if outcome.fate in ("kept", "stopped") and sent and sent[-1].status in (404, 409, 422):
                holds = bool(world.state_at(outcome.uid, sent[-1].time)) or not facts.is_healthy(world)
                yield holds, f"process {process.number} says {outcome.fate}, though its write found it gone"
            if outcome.fate == "kept" and facts.is_undisturbed(world, process) and facts.kept_for(world) > 60:
                yield bool(state), f"process {process.number} says kept, and it has gone"


def the_result_is_whole_and_the_right_pods(world):
    by_last_line = world.scenario.options.get("result") == "last-line"
    for process, outcome, followed in facts.ended(world):
        if not outcome.succeeded or outcome.uid in world.others.namesakes:
            continue
        workload = facts.stands_for(world, followed, process)
        texts = [
            run.printed[-1][1] if by_last_line else run.program.message
            for run in facts.counted_runs(world, workload)
        ]
        if TOKEN not in repr(outcome.result):
            texts = [text.replace(TOKEN, "***") for text in texts]
        if outcome.result is not None:
            holds = any(text in (outcome.result, json.dumps(outcome.result)) for text in texts)
            if world.scenario.work.shape == "indexed":
                pairs = list(zip(facts.counted_runs(world, workload), texts, strict=True))
                holds = len(outcome.result) == workload["spec"]["completions"] and all(
                    any(text in (each, json.dumps(each)) for run, text in pairs if index_of(run.pod) == index)
                    for index, each in enumerate(outcome.result)
                )
            yield holds, f"process {process.number} has the result {str(outcome.result)[:60]}"
        else:
            is_explained = outcome.result_error or any(
                notice.id == "no-result" for each in process.chain for notice in each.notices
            )
            yield is_explained, f"process {process.number} has no result, and does not say why"
            if facts.is_undisturbed(world, process):
                yield (
                    len(texts[0]) >= LONGEST_MESSAGE,
                    f"process {process.number} has no result, for no reason",
                )
        json.dumps(outcome.to_dict())


def the_indexes_ended_as_it_says(world):
    for process, outcome, workload in facts.ended(world):
        if outcome.indexes and outcome.uid not in world.others.namesakes:
            runs = [*world.runs_of(uid_of(workload)), *facts.counted_runs(world, workload)]
            worked = {index_of(run.pod) for run in runs if run.exit_code == 0}
            completed, failed = set(outcome.indexes.completed), set(outcome.indexes.failed)
            yield (
                completed <= worked and not completed & failed,
                f"process {process.number}: {outcome.indexes}",
            )


def the_time_at_work_is_true(world):
    """Each start and each exit is known only to the second."""
    for process, outcome, _ in facts.ended(world):
        runs = world.runs_of(outcome.uid)
        # A Job that fails deletes a pod whose status has yet to show its exit, which may then go unseen.
        is_cut = (run.stopped or facts.deleted_at(world, run.pod) < run.ended_at + 1 for run in runs)
        is_plain = (
            outcome.workload_finished
            and not outcome.heals
            and all(run.ended_at for run in runs)
            and not any(is_cut)
        )
        if is_plain and runs and facts.is_undisturbed(world, process) and not world.others.deleted:
            at_work = {second for run in runs for second in range(int(run.started_at), int(run.ended_at))}
            yield (
                outcome.stage_seconds.get("running", 0) == len(at_work),
                f"process {process.number} has {outcome.stage_seconds}, and pods ran for {len(at_work)} s",
            )


def a_retry_gives_the_first_result(world):
    results = {}
    for process, outcome, workload in facts.ended(world) if facts.is_healthy(world) else ():
        if outcome.succeeded and process.order and process.signalled_at is None:
            first, result = results.setdefault(uid_of(workload), (process, outcome.result))
            # The record is on the Job, which its manifest's own TTL may take between two calls of a host.
            has_expired = facts.decided_at(world, workload) + facts.kept_for(world) < process.ended_at
            has_gone = process.invocation.in_parts and has_expired
            # A result may hold the run's Secret, and is then not put on the Job. It goes with its pod.
            is_lost = facts.has_a_secret(world) and any(
                facts.deleted_at(world, run.pod) < process.ended_at
                for run in facts.counted_runs(world, workload)
            )
            if first.ended_at <= process.began_at and first.tidies and result is not None and not has_gone:
                holds = _masked(outcome.result) == _masked(result) or (is_lost and outcome.result_error)
                yield holds, f"process {process.number} has the result {outcome.result}"


def _masked(result):
    return repr(result).replace(TOKEN, "***")


def the_status_does_not_go_back(world):
    is_single = (
        len(world.workloads) == len(world.scenario.names) == 1
    )  # a later step is pending until it starts
    for process in world.processes if facts.is_healthy(world) and is_single else ():
        pods = [
            each for each in world.cluster.store.history if each.plural == "pods" and each.type == "ADDED"
        ]
        runs = world.cluster.kubelet.runs
        if len(pods) == len(runs) == 1 and not (runs[0].stopped or runs[0].exit_code or world.others.deleted):
            states = [update.state for _, update in process.updates if isinstance(update, Status)]
            yield ("running", "pending") not in pairwise(states), f"process {process.number}: {states}"
