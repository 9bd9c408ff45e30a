"""Follows the log of one container run, over as many connections as it takes."""

import logging
import math
from collections import deque
from dataclasses import dataclass, field
from typing import cast

from jobtrail.decisions.continuation import Continuation, KubeletError, LateStart
from jobtrail.decisions.prefixes import prefix
from jobtrail.decisions.report import LAST_LINES
from jobtrail.following.outbox import Outbox
from jobtrail.following.stream import Stream
from jobtrail.following.turns import TURN, Turns
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import Backoff
from jobtrail.kube.tasks import Bell, now
from jobtrail.model.checkpoint import RunRecord
from jobtrail.model.kinds import NAME, PODS
from jobtrail.model.options import Options
from jobtrail.model.outcome import Gap
from jobtrail.model.snapshot import Pod, Query, Run, Workload
from jobtrail.model.updates import Lines, Notice

log = logging.getLogger("jobtrail")

_QUIET = 35  # seconds, after which a live stream must prove that the log is quiet too
_QUIET_AT_END = 5
_STATUS_LAG = 2  # from a container's exit to its pod's status saying so
_KUBELET_WAKING = 5  # a kubelet that has just restarted denies knowing its pods
_WORTH_A_WORD = 5
_LONGEST_KEPT_LINE = 2**20


@dataclass
class Desk:
    """What all the tails of one wait share."""

    api: Api
    outbox: Outbox
    options: Options
    workload: Workload
    turns: Turns
    heard_at: float = field(default_factory=now)  # when a log last moved
    held_up: int = 0  # tails that wait for the reader
    allowed: bool | None = None  # whether we may read logs; None until we know
    closing: bool = False  # the wait is ending: catch up, and stop


class Tail:
    def __init__(self, desk: Desk, pod: Pod, record: RunRecord) -> None:
        self.pod, self.record = pod, record
        self.bell = Bell()
        self.replaced = False
        self.failure: ApiError | KubeletError | None = None
        self.failing_since = math.inf
        self.last_lines: deque[bytes] = deque(maxlen=LAST_LINES)
        self._desk = desk
        self._log = Continuation(record.cursor)
        self._following = False
        self._late_start: LateStart | None = None
        self._lost_before = False

    @property
    def ended(self) -> bool:
        container = self.pod.container(self.record.container)
        superseded = bool(container and container.runs and container.runs[-1].number > self.record.number)
        return bool(self.record.exit) or self.pod.over or superseded

    def update(self, pod: Pod) -> None:
        if pod.version >= self.pod.version or pod.gone:
            self.pod = pod
        self.bell.ring()

    async def read(self) -> None:
        backoff = Backoff()
        while not self.record.read and self._desk.allowed is not False:
            cursor, pause = self._log.cursor, 0.0
            try:
                if await self._read_once():
                    return
                self.failure, self.failing_since = None, math.inf
            except (ApiError, KubeletError) as error:
                self._note_failure(error)
                if self._hopeless(error):
                    await self._finish(complete=self._log.drained)
                    return
            if self._log.cursor != cursor:
                backoff.reset()
            elif self.failure or not self._log.unconfirmed:
                pause = backoff.next(self.failure)
            await self.bell.wait(pause)

    def give_up(self, why: str | None = None) -> None:
        """Say that the rest of this log will not be shown."""
        if not self.record.read and self._desk.allowed is not False:
            self.record.read = True
            self._admit(why or self._why_unreadable())

    async def _read_once(self) -> bool:
        """Confirm the last read or make the next. True when there is no more to do."""
        run, final = self._run(self.pod), self.ended
        if run is None:
            if final:
                await self._finish(complete=self._log.drained)
            return final or self._desk.closing
        if self._log.unconfirmed:
            if self._desk.closing and not final and not self._following:
                return True  # caught up with a container that runs on
            if self._log.confirm(await self._last_line(run)):
                if final:
                    await self._finish(complete=True)
                    return True
                if await self.bell.until(lambda: self.ended, _STATUS_LAG):
                    return False
        self._mention_rotation()
        async with self._desk.turns.take():
            await self._stream()
        self._mention_rotation()
        return False

    async def _stream(self) -> None:
        if not (run := self._run(self.pod)):
            return
        api, self._following = self._desk.api, not (self.ended or self._desk.closing)
        request = {"previous": run.previous, "follow": self._following}
        async with api.open_log(
            self.pod.name, self.record.container, since=self._log.since, **request
        ) as response:
            self._desk.allowed = True
            if not await self._is_ours(run):
                return
            self.failure, self.failing_since = None, math.inf
            fresh = not (self._log.cursor.nth or self._lost_before)
            opened_at = api.client.cluster_time()
            self._late_start = LateStart(run.started_at, opened_at) if fresh and run.started_at else None
            self._log.open(opened_at)
            ended = await Stream(response, self).read()
        if ended:
            self._log.close()
        else:
            self._log.fail()

    async def _is_ours(self, asked_for: Run) -> bool:
        """A request names a container, not a run: see that none took its place before the answer came."""
        container = self.pod.container(self.record.container)
        restarts = self.pod.restart_policy != "Never" or (container and container.role == "sidecar")
        if self.pod.phase in ("Succeeded", "Failed") and not self.pod.name_reusable:
            return True
        if not (restarts or self.pod.name_reusable):
            return True
        for pod in cast("list[Pod]", (await self._desk.api.list(Query(PODS, NAME, self.pod.name)))[0]):
            if pod.uid != self.pod.uid:
                raise ApiError("another pod has taken its name", status=404)
            self.update(pod)
            run = self._run(pod)
            return run is not None and run.previous == asked_for.previous
        return True

    def _run(self, pod: Pod) -> Run | None:
        container = pod.container(self.record.container)
        return (
            next((run for run in container.runs if run.number == self.record.number), None)
            if container
            else None
        )

    async def _last_line(self, run: Run) -> bytes:
        return await self._desk.api.log_tail(
            self.pod.name, self.record.container, previous=run.previous, lines=1
        )

    # What a Stream asks of its listener.

    async def consume(self, chunk: bytes) -> bool:
        reader = self._log.reader
        lines = reader.feed(chunk, self._desk.api.client.cluster_time())
        if lines:
            await self._deliver(lines)
        if reader.found:
            self._desk.heard_at = now()
        if self._late_start and self._late_start.rotated(reader.cursor.stamp, len(chunk)):
            self._admit("its log was probably rotated before it was first read")
        return not reader.stop

    def should_leave(self, open_for: float) -> bool:
        turn_is_over = open_for >= TURN and self._desk.turns.waiting > 0
        return self._following and not self.ended and (self._desk.closing or turn_is_over)

    def bearable_silence(self) -> float:
        if self._following and self.ended:
            return _QUIET_AT_END
        # A dead stream must not pass for a silent Job.
        limit = self._desk.options.silence_timeout if self._following else None
        return min(_QUIET, max(1, limit / 3)) if limit else _QUIET

    async def keeps_up(self) -> bool:
        run = self._run(self.pod)
        if not run or self.ended or not self._following:
            return False
        try:
            return self._log.keeps_up(await self._last_line(run))
        except ApiError as error:
            return error.status == 429

    async def _deliver(self, lines: list[bytes], *, last: bool = False) -> None:
        desk, record, cursor = self._desk, self.record, self._log.cursor
        self.last_lines += (line[:_LONGEST_KEPT_LINE] for line in lines[-LAST_LINES:])

        def commit() -> None:
            record.cursor, record.read = cursor, record.read or last

        if not (lines and desk.options.show_log):
            commit()
            return
        label = prefix(desk.workload, self.pod, record.container, desk.options, replaced=self.replaced)
        desk.held_up += 1
        try:
            await desk.outbox.send(
                Lines(self.pod.name, record.container, record.number, label, tuple(lines)), commit
            )
        finally:
            desk.held_up -= 1

    async def _finish(self, *, complete: bool) -> None:
        if complete:
            await self._deliver(self._log.last_words(), last=True)
        elif self.ended or self.pod.deleting or self.pod.node_lost:
            self.give_up()

    def _note_failure(self, error: ApiError | KubeletError) -> None:
        log.debug("log of %s/%s: %s", self.pod.name, self.record.container, error)
        self.failure, self.failing_since = error, min(self.failing_since, now())
        if not _withdrawn(error):
            self._log.fail()
        answered = not isinstance(error, ApiError) or error.status
        if answered and now() - self.failing_since >= _WORTH_A_WORD and not self.pod.gone:
            text = f"a log on {self.pod.node} cannot be read just now; trying again"
            self._desk.outbox.say_once(
                f"log {self.pod.node}", Notice("log-delayed", text, "warning", str(error))
            )

    def _hopeless(self, error: ApiError | KubeletError) -> bool:
        desk, failing_for = self._desk, now() - self.failing_since
        # A starting API server refuses everyone for a moment.
        if isinstance(error, ApiError) and error.status == 403 and not desk.allowed and failing_for >= 1:
            desk.allowed = False
            text = f"no right to {error.missing_right or 'read logs'}, so no log is shown"
            desk.outbox.say_once("get pods/log", Notice("no-right", text, "warning"))
            return True
        if _withdrawn(error) and (self.ended or desk.closing):
            return self._log.drained or self.pod.gone or self.pod.deleting or failing_for >= _KUBELET_WAKING
        return desk.closing and self.pod.node_lost

    def _mention_rotation(self) -> None:
        if self._log.lost:
            self._admit("its log was rotated while it could not be read")
            self._log.lost, self._lost_before, self.record.cursor = False, True, self._log.cursor

    def _why_unreadable(self) -> str:
        disruption = self.pod.condition("DisruptionTarget")
        if self.pod.node_lost or (disruption and disruption.reason == "DeletionByPodGC"):
            return "it was lost with its node"
        if self.pod.gone or self.pod.deleting:
            return "the pod was deleted before its log was read to the end"
        if not self._run(self.pod):
            return "the container restarted, and its earlier log is no longer kept"
        return f"its log cannot be read ({self.failure or 'the cluster does not answer'})"

    def _admit(self, why: str) -> None:
        if self._desk.options.show_log:
            self._desk.outbox.admit(Gap(self.pod.name, self.record.container, why))


def _withdrawn(error: ApiError | KubeletError) -> bool:
    """Whether the cluster says that there is no such log, as opposed to failing to serve it."""
    return isinstance(error, KubeletError) or error.status in (400, 404)
