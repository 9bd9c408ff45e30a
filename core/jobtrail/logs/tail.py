"""Follows the log of one container run, over as many connections as it takes.

`resume` decides where each request starts and whether the log is whole. This module makes the requests,
and deals with all that can go wrong with them. `Tail.read` repeats one step:

- If the last response ended cleanly, ask for the log's last line. If we have that line and the container has
  exited, the log is whole and the tail is done.
- Otherwise open the log from just before our cursor, and hand over its lines until it ends or breaks.

A request names a pod and a container, but not a run. If the container can restart, the answer may be the
next run's, so the pod is read again once the response has begun.

A failed request is retried with a back-off, until the log is known to be gone or the wait ends. If the pod
is gone, the rest is lost, and a gap is reported. If the pod is still there, the log stays unexhausted,
which keeps its Job from being deleted.
"""

import logging
import math
from collections.abc import Callable
from functools import partial

from jobtrail.aio import Wakeup, now
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import ASK_AGAIN_AFTER, Backoff, Failures
from jobtrail.kube.watch import read_scope
from jobtrail.logs.availability import can_be_displaced, has_ended, is_lost, served_run, why_unreadable
from jobtrail.logs.context import Batch, LogContext
from jobtrail.logs.last_lines import LastLines, RecentLines
from jobtrail.logs.positions import Pace
from jobtrail.logs.resume import Continuation, KubeletError
from jobtrail.logs.rotation import RotationEstimate, unaccounted_for
from jobtrail.logs.stream import TURN, Stream
from jobtrail.model.durations import format_duration
from jobtrail.model.kinds import NAME, PODS
from jobtrail.model.outcome import Gap
from jobtrail.model.snapshot import Pod, Query, Run
from jobtrail.model.state import RunKey, RunRecord
from jobtrail.model.timestamps import SECOND, split_stamps
from jobtrail.model.updates import Lines

log = logging.getLogger("jobtrail")

# In seconds:
_QUIET = 35  # after which a live stream must prove that the log is quiet too
_QUIET_AT_END = 5
_STATUS_LAG, _LONGEST_STATUS_LAG = 2, 16  # from a container's exit to its pod's status saying so
_KUBELET_RESTART = 5  # a kubelet that has just restarted denies knowing its pods
_REPORT_AFTER = 5
_ANSWER_WITHIN = 2
_LEVEL_FOR = 1.5  # after a fresh line. Any later, a stream that is dead would look the same.
_CLOCK_MARGIN = 1

_NORMAL_IDLE_STEPS = 2  # confirming the end of a log takes this many steps that bring nothing new

Failure = ApiError | KubeletError


class Tail:
    def __init__(
        self, context: LogContext, pod: Pod, record: RunRecord, prefix: Callable[["Tail"], str]
    ) -> None:
        self.pod, self.record = pod, record
        self.key = RunKey(pod.uid, record.container, record.number)
        self.wakeup = Wakeup()
        self.failures = Failures()
        self.exhausted = context.positions[self.key].exhausted  # all is read, if not yet delivered
        self.caught_up = False  # read up to the end of the wait, though its container runs on
        self.closing = False  # the wait is ending: catch up, and stop
        self._context, self._prefix = context, prefix
        cursor = context.positions[self.key].cursor
        self._log = Continuation(cursor, keep_stamps=context.options.timestamps)
        self._recent = RecentLines(from_the_start=not cursor.nth)
        self._following = False  # the last request asked the kubelet to go on sending
        self._asking_since = math.inf  # while a request has no answer
        self._level_until = 0.0  # so long the stream is taken to be alive, and to have no backlog
        self._awaits_slot = self._whole = False
        self._catch_up_to: bytes | None = None  # the log's last line as the wait began to end
        self._status_lag: float = _STATUS_LAG
        self._rotation: RotationEstimate | None = None
        # By the cluster's clock:
        self._open_until = 0.0  # when a response that had our place was last known not to have ended
        self._empty_at = 0.0  # until a line comes: when the log was last seen to have none
        # Until the log's opening has been judged. An earlier part of this wait has judged a run that it saw.
        is_new = not (cursor.nth or context.positions[self.key].start_reported)
        self._watched_from = context.api.client.cluster_time() if is_new else None

    @property
    def ended(self) -> bool:
        return has_ended(self.pod, self.record)

    @property
    def pace(self) -> Pace:
        """It is behind if its last request has failed or hangs, or if it is waiting for its turn."""
        if self.failures.last or self._awaits_slot or now() - self._asking_since >= _ANSWER_WITHIN:
            return "behind"
        return "level" if now() < self._level_until else "unknown"

    @property
    def last_lines(self) -> LastLines:
        return self._recent.last(reach_the_end=self._whole)

    @property
    def gap(self) -> Gap:
        """Why the rest of this log is not shown."""
        return self._gap(why_unreadable(self.pod, self.record, self.failures.last))

    def update(self, pod: Pod) -> None:
        if pod.version >= self.pod.version or pod.gone:
            self.pod = pod
        self.wakeup.set()

    def close(self) -> None:
        self.closing = True
        self.wakeup.set()

    async def read(self) -> None:
        backoff, idle_steps = Backoff(), 0
        while not self.exhausted:
            cursor = self._log.cursor
            try:
                if await self._step():
                    return
                self.failures.clear()
            except (ApiError, KubeletError) as error:
                self._note_failure(error)
                if self._is_final(error):
                    await self._finish(whole=self._probably_whole)
                    return
            idle_steps = idle_steps + 1 if self._log.cursor == cursor else 0
            if not idle_steps:
                backoff.reset()
            if self.failures.last:
                await self.wakeup.wait(ASK_AGAIN_AFTER if self._denied else self.failures.pause())
            elif idle_steps > _NORMAL_IDLE_STEPS:
                await self.wakeup.wait(backoff.next())

    def give_up_if_lost(self) -> None:
        if not self.exhausted and is_lost(self.pod, self.record):
            self._context.output.gap(self.gap, partial(self._context.positions.mark_exhausted, self.key))
            self.exhausted = True

    async def has_every_line(self) -> bool:
        """Whether the cluster says, now, that our last line is the log's last."""
        try:
            run = served_run(self.pod, self.record)
            return run is not None and self._log.keeps_up(await self._last_line(run))
        except (ApiError, KubeletError):
            return False

    async def _step(self) -> bool:
        """Confirm the last read or make the next. True when there is no more to do."""
        run, ended, self._level_until = served_run(self.pod, self.record), self.ended, 0
        if run is None:
            if ended:
                await self._finish(whole=self._probably_whole)
            self.caught_up = not ended and self.closing
            return ended or self.closing
        catching_up = self.closing and not ended
        if catching_up and self._catch_up_to is None:
            self._catch_up_to = await self._last_line(run)
        if self._log.unconfirmed:
            if catching_up and not self._following and self._log.has_reached(self._catch_up_to or b""):
                self.caught_up = True
                return True
            if ended and not self._probably_whole:
                self._log.note_it_ran_on()
            self._asking_since = now()
            last_line, self._asking_since = await self._last_line(run), math.inf
            if self._log.confirm(last_line):
                if ended:
                    await self._finish(whole=True)
                    return True
                if await self._ends_soon():
                    return False
        self._report_rotation()
        self._awaits_slot = True
        async with self._context.slots.slot():
            self._awaits_slot = False
            await self._stream()
        self._report_rotation()
        return False

    async def _ends_soon(self) -> bool:
        """Wait for the pod's status to show the exit that ended our stream.

        A busy kubelet is slow to report it, and ends each new stream at once. So wait longer each time.
        """
        extra = min(self._status_lag, self.longest_silence()) - _STATUS_LAG
        self._status_lag = min(2 * self._status_lag, _LONGEST_STATUS_LAG)
        await self.wakeup.until(lambda: self.ended or self.closing, extra)
        return await self.wakeup.until(lambda: self.ended, _STATUS_LAG)

    async def _stream(self) -> None:
        if not (run := served_run(self.pod, self.record)):
            return
        api, name, since = self._context.api, self.record.container, self._log.since
        follow = self._following = not (self.ended or self.closing)
        # Decided before asking: a restart, and the pod's end, can both come while the request is on its way.
        displaceable = can_be_displaced(self.pod, self.record)
        self._asking_since = now()
        async with api.open_log(
            self.pod.name, name, previous=run.previous, follow=follow, since=since
        ) as response:
            self._context.permission.note_served()
            if displaceable and not await self._still_in_place(run):
                return
            opened_at, self._asking_since = api.client.cluster_time(), math.inf
            unwatched_since = self._log.untouched and run.started_at and max(run.started_at, self._empty_at)
            self._rotation = RotationEstimate(unwatched_since, opened_at) if unwatched_since else None
            self._log.open(opened_at)
            stream = Stream(response, self)
            try:
                ended_by_itself = await stream.read()
            finally:
                self._empty_at = api.client.cluster_time()
                if self._log.reader.found:
                    self._open_until = self._empty_at - (now() - stream.open_until)
                if self._empty_at - opened_at >= TURN:
                    self._status_lag = _STATUS_LAG
        if ended_by_itself:
            self._log.close()
        else:
            self._log.fail()

    async def _still_in_place(self, asked_for: Run) -> bool:
        """Whether the request meant this run when it was answered."""
        found, _ = await read_scope(self._context.api, Query(PODS, NAME, self.pod.name))
        for pod in found:
            if not (isinstance(pod, Pod) and pod.uid == self.pod.uid):
                raise ApiError("another pod has taken its name", status=404)
            self.update(pod)
        run = served_run(self.pod, self.record)
        return run is not None and run.previous == asked_for.previous

    async def _last_line(self, run: Run) -> bytes:
        name = self.record.container
        return await self._context.api.log_tail(self.pod.name, name, previous=run.previous, lines=1)

    # What a Stream asks of its listener.

    async def consume(self, chunk: bytes) -> bool:
        reader, cluster_time = self._log.reader, self._context.api.client.cluster_time()
        lines = reader.feed(chunk, cluster_time)
        is_fresh = lines and cluster_time - reader.cursor.newest / SECOND <= _CLOCK_MARGIN
        self._level_until = now() + _LEVEL_FOR if is_fresh else 0
        if reader.first_stamp:
            self._judge_opening(reader.first_stamp / SECOND)
        if self._rotation and self._rotation.rotated(reader, len(chunk)):
            self._context.output.gap(self._gap("its log was probably rotated before it was first read"))
        if self._log.moved():
            self.failures.clear()
            self._status_lag = _STATUS_LAG
            self._context.silence.output_seen(now())
        if lines:
            await self._deliver(lines)
        return not reader.stop

    def should_leave(self, open_for: float) -> bool:
        others_are_due = open_for >= TURN and self._context.slots.waiting > 0
        return self._following and not self.ended and (self.closing or others_are_due)

    def longest_silence(self) -> float:
        if self._following and self.ended:
            return _QUIET_AT_END
        # A dead stream must be found well before it could pass for a silent Job.
        limit = self._context.options.silence_timeout if self._following else None
        return min(_QUIET, max(1, limit / 3)) if limit else _QUIET

    async def keeps_up(self) -> bool:
        run = served_run(self.pod, self.record)
        if not run or self.ended or not self._following:
            return False
        try:
            last_line = await self._last_line(run)
        except ApiError as error:
            return error.status == 429  # a busy server is no reason to give up a stream that may be sound
        self.failures.clear()
        return self._log.keeps_up(last_line)

    # Handing lines over, and ending.

    async def _deliver(self, lines: list[bytes]) -> None:
        context, record = self._context, self.record
        lines, times = split_stamps(lines) if context.options.timestamps else (lines, ())
        self._recent.add(lines, may_be_pieces=self._log.reader.cut_a_line)
        advance = partial(context.positions.advance, self.key)
        if context.options.show_log:
            shown = Lines(
                self.pod.name, record.container, record.number, self._prefix(self), tuple(lines), times
            )
            await context.output.lines(Batch(shown, self.key, self._log.cursor), advance)
            context.silence.restart(now())  # we were not listening if the reader held us up
        else:
            advance(self._log.cursor)

    async def _finish(self, *, whole: bool) -> None:
        if whole:
            if last_line := self._log.unterminated_line():
                await self._deliver(last_line)
            elif self.record.exit and self.record.exit.at and self._is_main:
                self._judge_opening(self.record.exit.at)
            self._context.output.after_lines(partial(self._context.positions.mark_exhausted, self.key))
            self._whole = self.exhausted = True
        else:
            self.give_up_if_lost()

    @property
    def _probably_whole(self) -> bool:
        """For a log that has gone before we could check its last line.

        A response also ends cleanly when the API server loses the kubelet, so it must have lasted until
        the container's exit. These times come from different machines, hence the margin.
        """
        exited_at = self.record.exit and self.record.exit.at
        return self._log.at_end and (exited_at or 0) <= self._open_until + _CLOCK_MARGIN

    @property
    def _is_main(self) -> bool:
        """Init containers and sidecars often print nothing at all."""
        return any(each.name == self.record.container and each.role == "main" for each in self.pod.containers)

    def _judge_opening(self, first_line_at: float) -> None:
        watched_from, self._watched_from = self._watched_from, None
        if not (watched_from and (run := served_run(self.pod, self.record)) and run.started_at):
            return
        if seconds := unaccounted_for(run.started_at, first_line_at=first_line_at, watched_from=watched_from):
            self._rotation = None
            unseen = f"there are none from its first {format_duration(seconds)}, which nobody watched"
            self._context.output.gap(self._gap(f"{unseen}; it was quiet, or its log was rotated"))

    def _report_rotation(self) -> None:
        if self._log.take_loss():
            start_afresh = partial(self._context.positions.advance, self.key, self._log.cursor)
            self._context.output.gap(
                self._gap("its log was rotated while it could not be read"), start_afresh
            )
            self._recent.note_gap()

    def _gap(self, why: str) -> Gap:
        return Gap(self.pod.name, self.record.container, why)

    # Failures.

    def _note_failure(self, error: Failure) -> None:
        log.debug("log of %s/%s: %s", self.pod.name, self.record.container, error)
        self.failures.add(error)
        if not _says_no_such_log(error):
            self._log.fail()
        # A refusal after some log has been served is an outage, and not a missing right.
        if isinstance(error, ApiError) and error.status == 403 and not self._context.permission.granted:
            if self.failures.denied:
                self._context.permission.note_denied()
                self._context.output.logs_denied(error.missing_right)
            return
        # With no answer at all, the whole cluster is away, and the outage is reported instead.
        answered = not isinstance(error, ApiError) or error.status
        if answered and self.failures.lasted >= _REPORT_AFTER and not self._is_final(error):
            self._context.output.log_delayed(self.pod.node, str(error))

    @property
    def _denied(self) -> bool:
        error = self.failures.last
        return self._context.permission.denied and isinstance(error, ApiError) and error.status == 403

    def _is_final(self, error: Failure) -> bool:
        """Whether there is no point in asking again."""
        if self.ended or self.closing:
            if _says_no_such_log(error):
                expected = self._log.at_end or self.pod.gone or self.pod.deleting
                return expected or self.failures.lasted >= _KUBELET_RESTART
            if self._denied:
                return True
        return self.closing and self.pod.node_lost


def _says_no_such_log(error: Failure) -> bool:
    """As opposed to failing to serve one that exists."""
    return isinstance(error, KubeletError) or error.not_found or error.status == 400
