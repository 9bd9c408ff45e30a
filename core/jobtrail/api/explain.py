"""One look at a workload, or at all those of a namespace, and what is to be said of it."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from jobtrail.aio import Wakeup
from jobtrail.api.request import read_requests
from jobtrail.diagnosis.stage_log import timeline_of
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.kube.session import NamespaceSession, shared_session
from jobtrail.lifecycle.locate import Locator, NoContact
from jobtrail.lifecycle.progress import WaitProgress
from jobtrail.lifecycle.request import Request
from jobtrail.logs.fetching import fetch_last_lines
from jobtrail.logs.last_lines import LastLines
from jobtrail.model.checkpoint import Checkpoint, progress_of
from jobtrail.model.connection import Connection
from jobtrail.model.errors import SettingsError
from jobtrail.model.explanation import Explanation, Overview
from jobtrail.model.kinds import NAME, POD, Kind
from jobtrail.model.options import EVERYTHING, Options
from jobtrail.model.outcome import Ending, Outcome
from jobtrail.model.snapshot import Pod, Query, Snapshot, Workload
from jobtrail.model.state import History, RunRecord, Target, WaitState, WorkloadState
from jobtrail.pods.attempts import decisive
from jobtrail.pods.history import unseen_pods
from jobtrail.pods.indexes import index_endings
from jobtrail.pods.verdict import by_conditions, verdict
from jobtrail.pods.watcher import Watcher
from jobtrail.report import overview
from jobtrail.report.explanation import explain_ended, explain_ending, explain_unfinished, notes_on
from jobtrail.report.outcome import FinalFacts, outcome_before_contact
from jobtrail.watching.last_words import LastWords

_OTHER_KINDS_WITHIN, _READ_WITHIN = 3, 10  # seconds


async def explain_once(name: str, settings: Mapping[str, Any]) -> Explanation:
    [request] = (await read_requests(name, [Target()], {"appear_timeout": 0, **settings})).each
    progress = WaitProgress(WaitState(), request)
    async with shared_session(request.connection, request.profile, request.target.namespace) as session:
        locator = Locator(session.api, request, progress.outbox)
        try:
            found = await locator.find()
        except NoContact as failure:
            found = failure.ending
        may_be_a_pod = "/" not in name and not request.options.kind
        if isinstance(found, Ending) and found.reason == "NotFound" and may_be_a_pod:
            found = await _pod_named(session.api, request.target.name) or found
        if isinstance(found, Ending):
            return explain_ending(found, request.target)
        return await _explain(session, request, found)


async def _pod_named(api: Api, name: str) -> Workload | None:
    """By a list, since the Role for Jobs does not allow getting a pod."""
    with suppress(ApiError):
        listed, _ = await persist(partial(api.list, Query(POD, NAME, name)), _READ_WITHIN)
        return next((each for each in listed if isinstance(each, Workload)), None)
    return None


async def explain_namespace(settings: Mapping[str, Any]) -> Overview:
    selecting = {**settings, "selector": settings.get("selector") or EVERYTHING}
    [request] = (await read_requests(None, [Target()], selecting)).each
    namespace = request.target.namespace
    open_session = partial(shared_session, request.connection, request.profile, namespace)

    async def explain(workload: Workload) -> Explanation:
        async with open_session() as shared:  # counted as a wait, so that all share their watches
            return await _explain(shared, request, workload)

    async def list_if_possible(kind: Kind) -> list[Workload]:
        with suppress(ApiError):  # it is not installed, or this user has no business with it
            return await persist(
                partial(locator.list_matches, kind, request.target.selector), _OTHER_KINDS_WITHIN
            )
        return []

    async with open_session() as session:
        locator = Locator(session.api, request, WaitProgress(WaitState(), request).outbox)
        try:
            found = await locator.ask(partial(locator.list_matches, request.kind, request.target.selector))
        except NoContact as failure:
            unread = explain_ending(failure.ending, request.target)
            return Overview(summary=unread.summary, exit_code=unread.exit_code)
        others = [kind for kind in request.kinds if kind is not request.kind and not request.options.kind]
        for listed in await asyncio.gather(*map(list_if_possible, others)):
            found += listed
        workloads = overview.independent(found)
        in_doubt = [each for each in workloads if not overview.has_succeeded(each)]
        explanations = await asyncio.gather(*map(explain, in_doubt))
    return overview.of(namespace, len(workloads), zip(in_doubt, explanations, strict=True))


async def still_running(
    checkpoint: Checkpoint, connection: Connection, kinds: str | None
) -> list[str] | Outcome:
    """Those of a checkpoint's workloads that have not ended. An outcome says that one cannot be read."""
    running = []
    for target in (each.target for each in progress_of(checkpoint).export().each if each.target.uid):
        settings = {"connection": connection, "namespace": target.namespace, "kinds": kinds}
        try:
            [request] = (await read_requests(target.ref, [Target()], settings)).each
        except SettingsError as error:
            if error.option != "name":
                raise
            continue  # its kind is no longer described, so the caller cannot be about to run it again
        async with shared_session(connection, request.profile, target.namespace) as session:
            locator = Locator(session.api, request, WaitProgress(WaitState(), request).outbox)
            try:
                found = await locator.ask(partial(session.api.workload, request.kind, target.name))
            except NoContact as failure:
                return outcome_before_contact(failure.ending, target)
        if found and found.uid == target.uid and not (found.deleting or by_conditions(found)):
            running.append(f"{target.ref} in {target.namespace}")
    return running


async def _explain(session: NamespaceSession, request: Request, workload: Workload) -> Explanation:
    progress = WaitProgress(WaitState(), request)
    history = progress.workloads[-1].history
    watcher = Watcher(session, workload, history, Wakeup())
    try:
        snapshot, pods_error = await watcher.first_snapshot(), watcher.pods_error
    finally:
        watcher.close()
    warnings = [notice.text for notice in await progress.patterns.check(snapshot, ())]
    if pods_error and not snapshot.pods_visible:
        warnings.append(f"its pods cannot be listed, so no cause can be told: {pods_error.with_fix}")
    history.record(snapshot)
    target = Target(workload.kind.name, workload.name, request.target.namespace, workload.uid)
    diagnoser, notes, options = progress.patterns.diagnoser, notes_on(workload, warnings), request.options
    if not (ending := verdict(snapshot, history.pods, None, options.main_containers)):
        return explain_unfinished(snapshot, target, options, diagnoser, notes)
    state = WorkloadState(history=history.export(), timeline=timeline_of(snapshot.workload))
    facts = await _final_facts(session.api, snapshot, ending, state.history, options)
    return explain_ended(facts, target, state, diagnoser, notes)


async def _final_facts(
    api: Api, snapshot: Snapshot, ending: Ending, history: History, options: Options
) -> FinalFacts:
    async def read_lines(_: str, run: RunRecord, pod: Pod | None) -> LastLines:
        return await fetch_last_lines(api, pod, run, LastLines(), patiently=False)

    about = decisive(history.pods, ending, snapshot) if ending.is_verdict else None
    indexes, words = index_endings(history, ending, snapshot), LastWords(read_lines, snapshot, options)
    return FinalFacts(
        ending,
        snapshot,
        decisive=about,
        last_lines=await words.of_failures(about, indexes) if ending.status == "failed" else {},
        unseen_pods=unseen_pods(snapshot, history.pods),
        indexes=indexes,
    )
