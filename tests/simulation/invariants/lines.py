"""Every line once, however slow the reader. Where lines may be missing, it says so."""

import math
from itertools import pairwise

from jobtrail import Checkpoint
from tests.simulation.cluster.store import name_of, owner_of, uid_of
from tests.simulation.invariants import facts

_TO_START_SPOOLING = 1.5


def no_line_is_repeated_or_out_of_order(world):
    for process in world.processes:
        # The log of an earlier try is not in the checkpoint, so a resumed submission may show it again.
        resubmits = [each.earlier and not _has_workload(each.earlier) for each in process.chain]
        if any(resubmits[:-1]):
            continue
        shown = [line for each in ([process] if resubmits[-1] else process.chain) for line in each.delivered]
        for run in world.cluster.kubelet.runs:
            printed = [text for _, text in run.printed]
            if places := [printed.index(line) for line in shown if line in printed]:
                holds = all(earlier < later for earlier, later in pairwise(places))
                yield holds, f"process {process.number} showed lines {places} of {name_of(run.pod)}"


def _has_workload(process):
    return bool(Checkpoint.loads(process.saved).uid)


def missing_lines_are_reported(world):
    for process, outcome, _ in facts.ended(world):
        if not process.options.get("show_log", True):
            continue
        shown = {line for each in process.chain for line in each.delivered}
        made = {uid_of(workload) for each in process.chain for workload in each.created}
        uids = [heal.replaced_uid for heal in outcome.heals if heal.replaced_uid in made]
        for run in (run for uid in uids + [outcome.uid] * outcome.has_verdict for run in world.runs_of(uid)):
            printed = [text for time, text in run.printed if time <= process.ended_at]
            first_shown = next((place for place, text in enumerate(printed) if text in shown), len(printed))
            # The API gives no sign of a rotation that came before our first line.
            unknowable = max(
                (n for each, n in world.others.rotations if each is run and n <= first_shown), default=0
            )
            missing = [text for text in printed[unknowable:] if text not in shown]
            reported = any(gap.pod == name_of(run.pod) or not gap.container for gap in outcome.gaps)
            holds = not missing or reported or _left_no_sign(world, process, run, shown)
            yield holds, f"process {process.number} did not show {missing}"


def _left_no_sign(world, process, run, shown):
    """The losses that docs/promises.md lists as limits, since nothing in the API shows them."""
    if facts.deleted_at(world, run.pod) > process.ended_at:
        return False
    frozen = any(each.frozen_for for each in process.chain)
    early_ends = world.others.early_ends if run.ended_at else ()
    ended_as_it_exited = any(frozen or 0 <= run.ended_at - time <= 2 for time in early_ends)
    never_seen = not any(text in shown for _, text in run.printed)
    events_fail = any(fault.requests in ("any", "list", "events") for fault in world.scenario.faults)
    history = world.cluster.store.history
    pods = {
        uid_of(each.object)
        for each in history
        if each.plural == "pods" and owner_of(each.object) == owner_of(run.pod)
    }
    was_a_replacement = len(pods) > (2 if world.scenario.work.shape in ("indexed", "leader") else 1)
    return ended_as_it_exited or (never_seen and events_fail and was_a_replacement)


def no_gap_is_made_up(world):
    for process, outcome, _ in facts.ended(world):
        pods_stay = world.scenario.work.shape in ("job", "pod", "indexed")
        if outcome.succeeded and pods_stay and facts.is_undisturbed(world, process):
            yield not outcome.gaps, f"process {process.number}: {outcome.gaps}"


def logs_are_read_at_the_clusters_pace(world):
    """A node rotates a log away whether or not it has been read."""
    has_spool = world.scenario.disk == "sound" and "spool_limit" not in world.scenario.options
    unread_for = world.network.longest_unread - sum(process.frozen_for for process in world.processes)
    if has_spool and any(process.held_up_for for process in world.processes):
        yield unread_for <= _TO_START_SPOOLING, f"a log was left unread for {unread_for:.1f}s"


def the_spool_is_a_last_resort(world):
    disk, limit = world.disk, world.scenario.options.get("spool_limit", math.inf)
    if disk.was_touched:
        yield limit and any(each.held_up_for for each in world.processes), "the disk was used with no need"
        yield disk.most_used <= limit, f"the spool took {disk.most_used} bytes"
        yield all(file.closed for file in disk.files), "a spool file is still open"


def a_spool_that_fails_is_reported_once(world):
    for process in world.processes if world.disk.was_touched else ():
        said = [notice for each in process.chain for notice in each.notices if notice.id.startswith("spool-")]
        places = {facts.place_of(each) for each in world.workloads.values()}
        yield len(said) <= len(places), f"process {process.number} said {said}"
        if world.scenario.disk in ("full", "read-only") and len(world.processes) == 1 and process.outcome:
            yield any(each.id == "spool-failed" for each in said), "the spool failed without a word"
