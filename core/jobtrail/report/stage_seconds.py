"""Where the time went.

Each second of a run counts for one stage, so they add up to its length. The sources overlap, and the best
one that covers a second decides it:

1. The containers' own times. A second in which any pod was at work is `running`.
2. What a wait saw, which is the stage of the pod that had got least far.
3. The times that pods and the workload keep, for the rest. They cannot tell apart the steps between getting
   a node and running, so those are `starting`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import get_args

from jobtrail.model.durations import format_duration
from jobtrail.model.outcome import Ending
from jobtrail.model.stage import StageName
from jobtrail.model.state import PodRecord, Span, WorkloadState
from jobtrail.pods.verdict import OUT_OF_TIME

_NAMES = get_args(StageName)
_IN_ORDER = ("queue", *_NAMES[: _NAMES.index("running")], "starting", *_NAMES, "heal", "finishing", "unknown")
_SAID_AS = {"queue": "queued", "replacement": "between pods", "heal": "healing", "unknown": "not known"}
_NOT_DELAYS = ("running", "finishing", "unknown")
_NOTABLE_SECONDS, _NOTABLE_SHARE, _ALWAYS_NOTABLE = 5, 1 / 5, 300
_MOST_NAMED = 4
_LEAST_SHARE = 1 / 50  # of a stage that is worth naming


def stage_seconds(
    workloads: Sequence[WorkloadState], ending: Ending, ended_at: float, *, has_unseen_pods: bool
) -> dict[str, int]:
    """`workloads` are those that were healed, and then the last. Empty if none of them was ever seen."""
    *healed, last = workloads
    if not (known := [each for each in healed if each.timeline.created_at]) and not last.timeline.created_at:
        return {}
    seconds = Counter({"queue": round(workloads[0].target.queued_before)})
    end = int(ended_at)
    if last.timeline.created_at:
        seconds += _of_workload(last, ending, end, has_unseen_pods=has_unseen_pods)
        end = int(last.timeline.created_at)
    for old in reversed(known):
        last_seen = old.timeline.seen[-1].end if old.timeline.seen else 0
        stopped_at = min(end, int((old.ending and old.ending.at) or last_seen or end))
        seconds += _of_workload(old, old.ending or ending, stopped_at) + Counter(heal=end - stopped_at)
        end = int(old.timeline.created_at)
    return {name: seconds[name] for name in _IN_ORDER if seconds[name] > 0}


def where_the_time_went(seconds: Mapping[str, int]) -> str:
    """Blank unless a notable share went on something other than the work."""
    total, delays = sum(seconds.values()), sum(n for name, n in seconds.items() if name not in _NOT_DELAYS)
    longest = sorted(seconds, key=lambda name: (name != "running", -seconds[name]))[:_MOST_NAMED]
    shown = {name: n for name, n in seconds.items() if name in longest}
    shown["other"] = total - sum(shown.values())
    parts = [
        f"{_SAID_AS.get(name, name)} {format_duration(n)}"
        for name, n in shown.items()
        if n > _LEAST_SHARE * total or name == "running"
    ]
    is_notable = delays >= max(_NOTABLE_SECONDS, min(_NOTABLE_SHARE * total, _ALWAYS_NOTABLE))
    return ", ".join(parts) if is_notable and parts[1:] else ""


def _of_workload(
    workload: WorkloadState, ending: Ending, end: int, *, has_unseen_pods: bool = False
) -> Counter[str]:
    timeline, pods = workload.timeline, list(workload.history.pods.values())
    start = int(timeline.created_at)
    # A status lags behind an exit, so the containers' own times are better, if all of them are known.
    has_all_runs = (
        pods and not has_unseen_pods and all(run.exit for pod in pods for run in pod.runs if pod.over)
    )
    has_finished = ending.is_verdict and not (has_unseen_pods or ending.reason in OUT_OF_TIME)
    best_first = [
        [*_runs(pods, "main", "running", end)],
        [*_runs(pods, "init", "init-container", end)],
        [*_finishing(pods, end)] if has_finished else [],
        [span for span in timeline.seen if not (span.stage == "running" and has_all_runs)],
        [span for pod in pods for span in _of_pod(pod, end)],
        [Span("queue", start, int(timeline.resumed_at or 0))],
        [Span("unknown", start, end)] if has_unseen_pods or not pods else [],
        [Span("admission", start, int(min((pod.created_at for pod in pods), default=0)))],
        [Span("replacement", start, end)],
    ]
    return _counted(best_first, start, end)


def _runs(pods: Sequence[PodRecord], role: str, stage: str, end: int) -> Iterator[Span]:
    for pod in pods:
        for run in pod.runs:
            stopped_at = run.exit.at if run.exit else pod.signalled_at if pod.over else end
            if run.role == role and run.started_at and stopped_at:
                yield Span(stage, int(run.started_at), int(stopped_at))


def _finishing(pods: Sequence[PodRecord], end: int) -> Iterator[Span]:
    """From the last exit to the verdict, unless a pod was made after that."""
    exits = [run.exit.at for pod in pods for run in pod.runs if run.exit and run.exit.at]
    if exits and max(exits) >= max(pod.created_at for pod in pods):
        yield Span("finishing", int(max(exits)), end)


def _of_pod(pod: PodRecord, end: int) -> Iterator[Span]:
    starts = [int(run.started_at) for run in pod.runs if run.role != "sidecar" and run.started_at]
    main_starts = [int(run.started_at) for run in pod.runs if run.role == "main" and run.started_at]
    left_at = int(pod.signalled_at or 0) if pod.over else end
    placed_at = int(pod.scheduled_at or pod.created_at) if pod.node else left_at
    ready_at = min(main_starts, default=max(starts, default=left_at) if pod.over else end)
    yield Span("scheduling", int(pod.created_at), placed_at)
    yield Span("starting", placed_at, ready_at)
    if any(run.number for run in pod.runs if run.role == "main"):
        yield Span("restart", ready_at, max(main_starts, default=0))


def _counted(best_first: Sequence[Sequence[Span]], start: int, end: int) -> Counter[str]:
    """Goes through the moments at which spans begin and end. Within one source, the earliest stage wins."""
    changes: dict[int, Counter[tuple[int, int]]] = {}
    for rank, spans in enumerate(best_first):
        for span in spans:
            if span.stage in _IN_ORDER and (since := max(start, span.start)) < (until := min(end, span.end)):
                key = rank, _IN_ORDER.index(span.stage)
                changes.setdefault(since, Counter())[key] += 1
                changes.setdefault(until, Counter())[key] -= 1
    seconds: Counter[str] = Counter()
    under_way: Counter[tuple[int, int]] = Counter()
    for moment, following in pairwise(sorted(changes)):
        under_way += changes[moment]  # this drops those that have come to 0
        seconds[_IN_ORDER[min(under_way)[1]]] += following - moment
    return seconds
