"""Deletes what earlier runs have kept, oldest first, where it fills a quota on the number of objects.

A quota on workloads refuses the submission itself. One on pods lets a Job in, and then refuses its pods, so
that shows only while the Job is followed.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.diagnosis.capacity import lacks_room_for_pods
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.model.diagnosis import Finding
from jobtrail.model.kinds import JOB, POD, Kind
from jobtrail.model.snapshot import Snapshot, Workload
from jobtrail.model.submission import ID_LABEL, RESUMED_BY_ANNOTATION, RUN_LABEL
from jobtrail.report import notices
from jobtrail.submit.leftovers import in_order_of_going

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

# In seconds:
_FREED_WITHIN = 5  # from a workload's deletion until its pods have gone, and the quota knows it
_ANSWER_WITHIN = 3


class Room:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._tried_at = -math.inf  # for pods, by the cluster's clock

    async def for_workload(self, refusal: str, id_label: str | None, spared: str) -> bool:
        """True if one was deleted. `spared` is a uid, or blank."""
        run = self._run
        if lacks_room_for_pods(refusal):
            return await self._for_pods(1, id_label, refused_at=run.api.client.cluster_time())
        kept = await run.ask(partial(run.api.labelled, run.kind, RUN_LABEL))
        if not (going := in_order_of_going([each for each in kept if each.uid != spared], id_label)):
            return False
        await run.ask(partial(self._delete, going[0]))
        return True

    async def on_findings(self, findings: Sequence[Finding], snapshot: Snapshot) -> None:
        """A controller pauses longer after each refusal, so all the pods that it lacks get room at once."""
        refusals = (
            event.last_seen
            for each in findings
            for event in each.signal.reports or ()
            if lacks_room_for_pods(event.message)
        )
        refused_at, workload = max(refusals, default=None), snapshot.workload
        if refused_at and self._run.target.submitted and self._run.gate.allows_healing():
            lacking = workload.wanted - sum(pod.live for pod in snapshot.pods)
            await self._for_pods(max(1, lacking), workload.labels.get(ID_LABEL), refused_at)

    async def _for_pods(self, wanted: int, id_label: str | None, refused_at: float) -> bool:
        """Each request gets one try, since the next refusal brings another."""
        if refused_at <= self._tried_at + _FREED_WITHIN:
            return False
        freed = 0
        with suppress(ApiError):
            for each, pods in await self._holders(id_label):
                if freed < wanted and await persist(
                    partial(self._delete, each), 0, answer_within=_ANSWER_WITHIN
                ):
                    freed += pods
        self._tried_at = self._run.api.client.cluster_time()
        return bool(freed)

    async def _holders(self, id_label: str | None) -> list[tuple[Workload, int]]:
        """Those that may go, with their numbers of pods. One that another resumes has its results."""
        run, kept = self._run, list[Workload]()

        async def listed(kind: Kind) -> Sequence[Workload]:
            return await persist(partial(run.api.labelled, kind, RUN_LABEL), 0, answer_within=_ANSWER_WITHIN)

        pods = await listed(POD)
        for kind in dict.fromkeys((run.kind, JOB)):
            with suppress(ApiError):  # its Role may be for one kind only
                kept += await listed(kind) if kind is not POD else ()
        counts = Counter(uid for pod in pods for uid in (pod.uid, *pod.owners))
        return [
            (each, counts[each.uid])
            for each in in_order_of_going([*kept, *pods], id_label)
            if counts[each.uid] and RESUMED_BY_ANNOTATION not in each.annotations
        ]

    async def _delete(self, kept: Workload) -> bool:
        if was_deleted := await self._run.gate.make_way(kept):
            self._run.outbox.notice(notices.made_room(kept.kind.ref(kept.name)))
        return was_deleted
