"""Starts a tail for each container run of one workload, keeps their output in order, and ends them."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

from jobtrail.aio import TaskSet, Wakeup, now
from jobtrail.logs.context import LogContext
from jobtrail.logs.fetching import fetch_last_lines
from jobtrail.logs.last_lines import LastLines
from jobtrail.logs.prefixes import is_selected, prefix
from jobtrail.logs.tail import Tail
from jobtrail.model.outcome import Gap
from jobtrail.model.snapshot import Pod, Snapshot, Workload
from jobtrail.model.state import PodRecord, RunKey, RunRecord

log = logging.getLogger("jobtrail")

# In seconds:
_DRAIN = 30  # how long the outcome waits for logs that make no progress
QUICK_DRAIN = 2  # when giving up
_SKIP_AFTER = 2  # an earlier run's log that has failed for this long no longer holds up the next

Running = tuple[Tail, asyncio.Task[None]]


class Tails:
    def __init__(
        self, context: LogContext, workload: Workload, records: Mapping[str, PodRecord], wakeup: Wakeup
    ) -> None:
        """`wakeup` is set whenever a tail ends."""
        self._context, self._workload, self._records, self._wakeup = context, workload, records, wakeup
        self._tasks = TaskSet(wakeup.set)
        self._started: set[RunKey] = set()
        self._running: set[RunKey] | None = None  # when the silence was last measured
        self._replaced: set[RunKey] = set()  # still running beside the pod that has taken their pod's place
        self._active: dict[str, dict[Tail, asyncio.Task[None]]] = defaultdict(dict)  # by pod uid
        self._unfinished: list[Tail] = []  # stopped, with lines that the cluster may still have
        self._last_lines: dict[RunKey, LastLines] = {}

    async def close(self) -> None:
        await self._tasks.cancel_all()

    def follow(self, workload: Workload, changed: Iterable[Pod]) -> None:
        self._tasks.raise_if_crashed()
        # Once it has been parallel it stays so: lowering `parallelism` does not stop pods at once.
        if workload.parallel and not self._workload.parallel:
            self._workload = workload
        for pod in changed:
            for tail in self._active.get(pod.uid, ()):
                tail.update(pod)
            for run in self._records[pod.uid].runs:
                key = RunKey(pod.uid, run.container, run.number)
                position = self._context.positions[key]
                has_more = not position.end_reported or (self._is_wanted(pod, run) and not position.exhausted)
                if has_more and key not in self._started:
                    self._started.add(key)
                    self._start(Tail(self._context, pod, run, self._prefix))

    def silent_for(self, pods: Iterable[Pod]) -> float:
        """A container that starts or ends breaks the silence. `pods` shows that before any tail knows it."""
        context = self._context
        if not context.options.silence_timeout:
            return 0
        running = {
            RunKey(pod.uid, each.name, each.runs[-1].number)
            for pod in pods
            for each in pod.containers
            if each.running
            and not pod.gone
            and is_selected(
                each.name, context.options, self._records[pod.uid].shown if pod.uid in self._records else None
            )
        }
        if self._running not in (None, running):
            context.silence.output_seen(now())
        self._running = running
        tails = self._live_tails()
        all_readable = context.permission.granted and not any(tail.failures.last for tail in tails)
        can_see_output = tails and all_readable and not context.output.held_up
        if not can_see_output:
            context.silence.restart(now())
        return context.silence.measure(now())

    async def confirm_silence(self) -> bool:
        """Our streams may be the silent ones, as after this process was frozen. So ask the cluster."""
        silent = all(await asyncio.gather(*(tail.has_every_line() for tail in self._live_tails())))
        if not silent:
            self._context.silence.output_seen(now())
        return silent

    async def drain(self, snapshot: Snapshot, *, patiently: bool) -> list[Gap]:
        """Let the logs end or catch up. Returns those that did not, and that the cluster may still have."""
        silence = self._context.silence
        silence.restart(now())
        for tail in self._tails():
            tail.close()
        deadline = now() + QUICK_DRAIN
        while self._tasks:
            if patiently:  # a slow reader is waited for
                deadline = (now() if self._context.output.held_up else silence.since) + _DRAIN
            if now() >= deadline:
                break
            await self._wakeup.wait(deadline - now())
        await self._tasks.cancel_all()
        self._tasks.raise_if_crashed()
        pods = {pod.uid: pod for pod in snapshot.pods}
        for tail in self._unfinished if patiently else ():
            tail.update(pods.get(tail.pod.uid, tail.pod))
            tail.give_up_if_lost()
        unread = [tail.gap for tail in self._unfinished if not tail.exhausted]
        if unread and self._context.permission.denied:
            return [Gap.of_all_pods("the Role does not allow reading them")]
        return unread

    async def last_lines(self, pod_uid: str, record: RunRecord, pod: Pod | None) -> LastLines:
        """From memory, or from the cluster if they were shown by an earlier process, or not at all."""
        key = RunKey(pod_uid, record.container, record.number)
        known = self._last_lines.get(key, LastLines())
        if known.reach_the_end and known.enough:
            return known
        already_failed = any(tail.key == key for tail in self._unfinished)
        return await fetch_last_lines(self._context.api, pod, record, known, patiently=not already_failed)

    def _tails(self) -> list[Tail]:
        return [tail for tails in self._active.values() for tail in tails]

    def _live_tails(self) -> list[Tail]:
        return [tail for tail in self._tails() if self._is_wanted(tail.pod, tail.record) and not tail.ended]

    def _is_wanted(self, pod: Pod, run: RunRecord) -> bool:
        """A log that is not shown is still read for `silence_timeout`."""
        options, shown = self._context.options, self._records[pod.uid].shown
        return bool(options.show_log or options.silence_timeout) and is_selected(
            run.container, options, shown
        )

    def _prefix(self, tail: Tail) -> str:
        replaced = tail.key in self._replaced
        return prefix(
            self._workload, tail.pod, tail.record.container, self._context.options, replaced=replaced
        )

    def _start(self, tail: Tail) -> None:
        """A backlog should read in order, so a run waits for the last one that ended before it began.

        In a parallel workload only runs of the same pod are ordered so.
        """
        uid = tail.pod.uid
        is_apart = self._workload.parallel or self._records[uid].title
        in_turn = (tails for each, tails in self._active.items() if not self._records[each].title)
        pods = [self._active[uid]] if is_apart else in_turn
        others = [running for tails in pods for running in tails.items()]
        if tail.record is self._records[uid].runs[0]:
            self._replaced.update(
                other.key for other, _ in others if other.pod.uid != uid and not other.record.exit
            )
        earlier = next((running for running in reversed(others) if running[0].record.exit), None)
        self._active[uid][tail] = self._tasks.spawn(self._follow_run(tail, earlier))

    async def _follow_run(self, tail: Tail, earlier: Running | None) -> None:
        output, positions = self._context.output, self._context.positions
        pod, run = self._records[tail.pod.uid], tail.record
        try:
            while earlier and not earlier[1].done() and earlier[0].failures.lasted < _SKIP_AFTER:
                await asyncio.wait([earlier[1]], timeout=_SKIP_AFTER)
            earlier = None  # or each tail would keep all those before it in memory
            if not positions[tail.key].start_reported:
                output.run_started(self._workload, pod, run, partial(positions.mark_start_reported, tail.key))
                self._context.silence.output_seen(now())
            wanted = self._is_wanted(tail.pod, run)
            log.debug(
                "%s/%s, run %d: %s",
                pod.name,
                run.container,
                run.number,
                "taken" if wanted else "not selected",
            )
            if wanted:
                await tail.read()
            await tail.wakeup.until(lambda: tail.ended or tail.closing)
            if tail.ended and not positions[tail.key].end_reported:
                output.run_ended(tail.pod, pod, run, partial(positions.mark_end_reported, tail.key))
        finally:
            self._remove(tail)

    def _remove(self, tail: Tail) -> None:
        run, uid = tail.record, tail.pod.uid
        succeeded = run.exit and run.exit.code == 0
        if not succeeded or self._context.options.result == "last-line":
            self._last_lines[tail.key] = tail.last_lines
        if self._is_wanted(tail.pod, run) and not (tail.exhausted or tail.caught_up):
            self._unfinished.append(tail)
        self._context.positions.mark_pace(tail.key, tail.pace)
        del self._active[uid][tail]
        if not self._active[uid]:
            del self._active[uid]
