"""Finds out what Kueue or the scheduler has left unsaid, with a few single reads.

Kueue writes nothing on a Workload that it has not judged. It skips one that is like another which did not
fit, even after that one has gone, and it looks no further than the head of a StrictFIFO queue. If a priority
class is missing, it makes no Workload at all. And the scheduler no longer says which taint is in the way.

Each read is optional. Without the right to it, less is known, and nothing is given up on for that.
"""

import math
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import TypeVar

from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.model.sizes import format_size
from jobtrail.model.snapshot import Admission, Object, Pod, Snapshot
from jobtrail.pods.ownership import lacks_a_workload

T = TypeVar("T")
Answer = tuple[str, str]  # a reason and a message

_PRIORITY_LABEL = "kueue.x-k8s.io/priority-class"
_NAMELESS_TAINT, _ONLY_FULL = "untolerated taint(s)", "No preemption victims"
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/", "ToBeDeleted")
_KUEUE_ANSWERS_WITHIN, _READ_WITHIN = 2, 3  # seconds
_GROWTH = 8  # an answer holds until its subject is so many times as old, since thousands may wait alike


class Inquiries:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._answers: dict[str, tuple[Hashable, Answer | None]] = {}  # by uid, each with its occasion
        # What Kueue told a twin holds after the twin has gone, until it judges ours or another twin.
        self._told_a_twin: dict[str, Answer] = {}

    def forget(self) -> None:
        self._answers.clear()

    async def added_to(self, snapshot: Snapshot) -> Snapshot:
        workload, now = snapshot.workload, snapshot.cluster_time
        questions: list[tuple[Object, Callable[[], Awaitable[Answer | None]]]] = [
            (each, partial(self._why_not_judged, each))
            for each in snapshot.admissions
            if not each.was_judged and now - each.created_at >= _KUEUE_ANSWERS_WITHIN
        ]
        if lacks_a_workload(snapshot) and now - workload.created_at >= _KUEUE_ANSWERS_WITHIN:
            questions.append((workload, partial(self._missing_class, workload)))
        elif pod := next(filter(_meets_a_nameless_taint, snapshot.pods), None):
            questions.append((pod, partial(self._passing_taints, pod)))
        answers = {}
        for subject, ask in questions:
            occasion = subject.conditions, int(math.log(max(2, now - subject.created_at) / 2, _GROWTH))
            known = self._answers.get(subject.uid)
            answers[subject.uid] = known if known and known[0] == occasion else (occasion, await ask())
        self._answers = answers
        return replace(snapshot, unsaid={uid: answer for uid, (_, answer) in answers.items() if answer})

    async def _why_not_judged(self, ours: Admission) -> Answer | None:
        name, capacity = await _if_possible(partial(self._api.queue_capacity, ours.queue)) or ("", {})
        for resource, asked in ours.requests.items():
            if asked > (most := capacity.get(resource, asked)):
                amounts = f"request ({_quantity(asked)}) > maximum capacity ({_quantity(most)})"
                return (
                    "ExceedsMaxQuota",
                    f"ClusterQueue {name} has too little quota for {resource} at any time: {amounts}",
                )
        others = await _if_possible(self._api.some_admissions) or ()
        refused = {
            each.name: (each, held)
            for each in sorted(others, key=lambda each: each.created_at)
            if each.queue == ours.queue and each.active and not each.condition("Evicted")
            if (held := each.condition("QuotaReserved", true=False))
        }
        for name, (other, held) in refused.items():
            if other.shape == ours.shape:
                told = f"Workload {name} asked for the same, and was told: {held.message}"
                self._told_a_twin[ours.uid] = held.reason, told
        ahead = (("NotJudged", f"Workload {name} waits in the same queue") for name in refused)
        return self._told_a_twin.get(ours.uid) or next(ahead, None)

    async def _missing_class(self, workload: Object) -> Answer | None:
        if not (name := workload.labels.get(_PRIORITY_LABEL)):
            return None
        is_missing = await _if_possible(partial(self._api.lacks_priority_class, name))
        return ("NoPriorityClass", f'WorkloadPriorityClass "{name}" not found') if is_missing else None

    async def _passing_taints(self, pod: Pod) -> Answer | None:
        """In the words of older schedulers, which the rules know."""
        keys = await _if_possible(partial(self._api.some_taints, pod.node_selector)) or ()
        said = ", ".join(f"taint {{{key}: }}" for key in sorted(keys) if key.startswith(_PASSING_TAINTS))
        return ("Taints", f"Nodes have {said}.") if said else None


def _meets_a_nameless_taint(pod: Pod) -> bool:
    told = pod.condition("PodScheduled", true=False) if pod.live and not pod.node else None
    # Most clusters have a tainted node, which does not matter while others are only full.
    return bool(told and _NAMELESS_TAINT in told.message and _ONLY_FULL not in told.message)


async def _if_possible(read: Callable[[], Awaitable[T]]) -> T | None:
    with suppress(ApiError):
        return await persist(read, 0, answer_within=_READ_WITHIN)
    return None


def _quantity(amount: Decimal) -> str:
    return f"{amount * 1000:.0f}m" if amount % 1 else format_size(int(amount))
