"""Follows one workload that has been found, from its first snapshot until its logs are drained."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from jobtrail.aio import Wakeup, now
from jobtrail.healing.trouble import after_ending
from jobtrail.kube.session import NamespaceSession
from jobtrail.logs.context import LogContext, StreamSlots
from jobtrail.logs.tails import QUICK_DRAIN, Tails
from jobtrail.model.outcome import Gap
from jobtrail.model.record import record_of
from jobtrail.model.snapshot import Snapshot, Workload
from jobtrail.output.outbox import Outbox
from jobtrail.pods.attempts import decisive
from jobtrail.pods.history import unseen_gaps, unseen_pods
from jobtrail.pods.indexes import index_endings
from jobtrail.pods.watcher import Watcher
from jobtrail.report import notices
from jobtrail.report.outcome import FinalFacts
from jobtrail.report.result import Result, when_one_was_written
from jobtrail.watching.last_words import LastWords
from jobtrail.watching.log_reporter import LogReporter
from jobtrail.watching.loop import Loop, OnFindings

if TYPE_CHECKING:
    from jobtrail.lifecycle.progress import WaitProgress, WorkloadProgress

EarlierResults = Callable[[Workload], Awaitable[Mapping[int, Result]]]  # of the indexes that a Job skips


async def follow_workload(
    session: NamespaceSession,
    wait: WaitProgress,
    progress: WorkloadProgress,
    workload: Workload,
    earlier_results: EarlierResults | None = None,
    on_findings: OnFindings | None = None,
) -> FinalFacts:
    options, wakeup = wait.options, Wakeup()
    output = LogReporter(wait.outbox, progress.history, wait.patterns.diagnoser)
    context = LogContext(
        session.api, options, output, progress.positions, wait.silence, StreamSlots(options.max_streams)
    )
    tails = Tails(context, workload, progress.history.pods, wakeup)
    watcher = Watcher(session, workload, progress.history, wakeup)
    try:
        loop = Loop(
            wait, progress.decider, watcher, tails, wakeup, show_status=progress is wait.workloads[-1]
        )
        ending, snapshot = await loop.run(on_findings)
        if ending.out_of_contact:
            await tails.close()
            await wait.outbox.wait_for_delivery()
            return FinalFacts(ending)
        given_up = ending.status in ("stuck", "timed-out")
        in_a_hurry = given_up and not ending.wants_heal
        unread = await (_drain_quickly if in_a_hurry else _drain)(tails, snapshot, wait.outbox)
        if not (snapshot.pods_visible if given_up else loop.pods_confirmed):
            unread.append(Gap.of_all_pods("they could not be listed"))
        facts = FinalFacts(ending, snapshot, unread=tuple(unread) if options.show_log else ())
        facts = replace(facts, held_up=progress.decider.held_up if ending.is_verdict else ())
        if trouble := after_ending(ending, snapshot, progress.history.pods, wait.patterns.diagnoser):
            facts = replace(facts, trouble=trouble.kind)
        if not ending.is_verdict:
            return facts
        return await _after_verdict(
            facts, snapshot, wait, progress, tails, earlier_results, pods_confirmed=loop.pods_confirmed
        )
    finally:
        watcher.close()
        await tails.close()


async def _drain(tails: Tails, snapshot: Snapshot, outbox: Outbox) -> list[Gap]:
    """Returns what is unread. The reader is waited for, since the backlog may be the only copy."""
    unread = await tails.drain(snapshot, patiently=True)
    await outbox.wait_for_delivery()
    return unread


async def _drain_quickly(tails: Tails, snapshot: Snapshot, outbox: Outbox) -> list[Gap]:
    """For giving up, which neither a slow log nor a slow reader may put off."""
    deadline = now() + QUICK_DRAIN
    unread = await tails.drain(snapshot, patiently=False)
    unread = [Gap.left_unread(gap.pod, gap.container) if gap.container else gap for gap in unread]
    await outbox.wait_for_delivery(deadline - now())
    return list({(gap.pod, gap.container): gap for gap in (*unread, *outbox.drop_lines())}.values())


async def _after_verdict(
    facts: FinalFacts,
    snapshot: Snapshot,
    wait: WaitProgress,
    progress: WorkloadProgress,
    tails: Tails,
    earlier_results: EarlierResults | None,
    *,
    pods_confirmed: bool,
) -> FinalFacts:
    """Report the pods that were never seen, and fetch the result and the lines that a failure quotes."""
    options, records = wait.options, progress.history.pods
    unseen = unseen_pods(snapshot, records) if pods_confirmed else []
    for gap in unseen_gaps(unseen):
        if gap not in wait.outbox.gaps:
            wait.outbox.gap(gap)
    confirmed, workload = snapshot if pods_confirmed else None, snapshot.workload
    about = decisive(records, facts.ending, confirmed)
    indexes = index_endings(progress.history.export(), facts.ending, confirmed)
    by_last_line = options.result == "last-line" and progress is wait.workloads[-1]
    words, unread = LastWords(tails.last_lines, snapshot, options, by_last_line=by_last_line), facts.unread
    if (record := record_of(workload)) and record.has_result and record.status == facts.ending.status:
        found = Result(record.result)
    elif indexes and not indexes.has_success_policy:
        found = await words.result_by_index(
            indexes, await earlier_results(workload) if earlier_results else {}
        )
    else:
        found = await words.result(about)
        if found.value is not None and workload.completions > 1 and not workload.success_indexes:
            found = found._replace(notice=found.notice or notices.one_result_of(workload.completions))
    if record and record.left_in_pod:
        found = when_one_was_written(found)
    result_is_still_there = by_last_line and found.error and (words.were_withheld or not pods_confirmed)
    if result_is_still_there and not unread:
        unread = (Gap.of_all_pods("the line with the result could not be read"),)
    last_lines = await words.of_failures(about, indexes) if facts.ending.status == "failed" else {}
    if pods_confirmed and not unread:
        progress.positions.mark_drained()
    return replace(
        facts,
        decisive=about,
        last_lines=last_lines,
        result=found,
        unread=unread,
        unseen_pods=unseen,
        indexes=indexes,
    )
