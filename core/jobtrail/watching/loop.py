"""The loop that joins the cluster to the decisions, for one workload, until there is an ending.

Each round takes a snapshot from the watcher, shows it to the decider, passes on what that has to say, and
starts a tail for each new container run. Then it sleeps until an object changes, a tail ends, or the
decider said that time alone would matter.

An ending is not acted on at once. A watch can be behind, or dead without knowing it yet, and giving up
stops somebody's work. So the loop reads the cluster afresh and runs one more round, and it stops only if
that round ends for the same cause. After a verdict, the fresh read also shows that no pod is unknown to us.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from jobtrail.aio import Wakeup, now
from jobtrail.logs.tails import Tails
from jobtrail.model.diagnosis import Finding
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Snapshot
from jobtrail.model.stage import Stage
from jobtrail.model.submission import ORIGINAL_ANNOTATION
from jobtrail.model.updates import Status
from jobtrail.pods.watcher import Watcher
from jobtrail.watching.decider import Clocks, Decider
from jobtrail.watching.outages import OutageMonitor

if TYPE_CHECKING:
    from jobtrail.lifecycle.progress import WaitProgress

OnFindings = Callable[[Sequence[Finding], Snapshot], Awaitable[None]]

# Both a round's cost and the number of changes grow with the pods. Letting changes gather keeps it linear.
_PAUSE_FOR_A_POD, _LONGEST_PAUSE = 0.003, 1.5
_FIRST_CONFIRM_PAUSE, _LONGEST_CONFIRM_PAUSE = 1, 5  # after a fresh read that failed
# Seconds for the fresh read that confirms an ending:
_AFTER_THE_END = 30  # the last look at the pods, without which the Job cannot be deleted
_BEFORE_GIVING_UP = 5
_SLOWEST_ANSWER = 120  # a list of many pages, from a slow server
# Unlike `timeout`, these hold only while the workload is as we last saw it.
_LIMITS_ON_A_STATE = ("QueueTimeout", "StartTimeout", "SilenceTimeout")


class Loop:
    def __init__(
        self,
        wait: WaitProgress,
        decider: Decider,
        watcher: Watcher,
        tails: Tails,
        wakeup: Wakeup,
        *,
        show_status: bool,
    ) -> None:
        self.pods_confirmed = False  # they were listed after the ending
        self._wait, self._outbox = wait, wait.outbox
        self._decider, self._watcher, self._tails, self._wakeup = decider, watcher, tails, wakeup
        self._outages = OutageMonitor(watcher, wait.outbox, wait.options.reconnect_timeout)
        self._show_status = show_status
        self._status: Status | None = None
        self._may_be_healed = False

    async def run(self, on_findings: OnFindings | None) -> tuple[Ending, Snapshot]:
        snapshot, confirmed, is_first = await self._watcher.first_snapshot(), None, True
        pause = _FIRST_CONFIRM_PAUSE
        while True:
            for notice in await self._wait.patterns.check(snapshot, self._decider.history.pods.values()):
                self._outbox.notice(notice)
            ending, look_again_in = self._round(snapshot, is_first=is_first)
            is_first = False
            if ending and (ending.out_of_contact or (confirmed and _same_cause(ending, confirmed))):
                self._outages.report_missing_rights(even_in_doubt=not ending.out_of_contact)
                self._show(Status("finishing"))
                return ending, snapshot
            if ending:
                confirmed = ending if await self._confirm(ending) else None
                await asyncio.sleep(0 if confirmed else pause)
                pause = _FIRST_CONFIRM_PAUSE if confirmed else min(2 * pause, _LONGEST_CONFIRM_PAUSE)
            else:
                confirmed, pause = None, _FIRST_CONFIRM_PAUSE
                if on_findings:
                    await on_findings(self._decider.findings, snapshot)
                await asyncio.sleep(min(_PAUSE_FOR_A_POD * len(snapshot.pods), _LONGEST_PAUSE))
                await self._wakeup.wait(look_again_in)
            snapshot = await self._watcher.snapshot()

    def _round(self, snapshot: Snapshot, *, is_first: bool) -> tuple[Ending | None, float]:
        """The ending that is due, if any, and the seconds until the next round is."""
        self._may_be_healed = (
            bool(self._wait.options.heal) or ORIGINAL_ANNOTATION in snapshot.workload.annotations
        )
        blind_since = self._watcher.blind_since
        blind_for = 0 if blind_since is None else now() - blind_since
        clocks = Clocks(now=now(), silent_for=self._tails.silent_for(snapshot.pods), blind_for=blind_for)
        decision = self._decider.decide(snapshot, clocks)
        for notice in decision.notices:
            self._outbox.notice(notice)
        for key, notice in decision.one_off_notices.items():
            self._outbox.notice_once(key, notice)
        for gap in decision.gaps:
            self._outbox.gap(gap)
        self._tails.follow(snapshot.workload, snapshot.pods if is_first else decision.changed)
        self._show(decision.status, decision.stage)
        lost, check_again_in = self._outages.check()
        has_verdict = decision.ending and decision.ending.is_verdict
        ending = decision.ending if has_verdict else lost or decision.ending
        return ending, min(decision.look_again_in, check_again_in)

    async def _confirm(self, ending: Ending) -> bool:
        """Read afresh. False if the ending rests on what cannot be read just now."""
        watcher = self._watcher
        if ending.is_verdict or ending.status == "gone":  # neither can be undone
            self.pods_confirmed = await watcher.refresh(_AFTER_THE_END, only_pods=True)
            if ending.status == "succeeded":  # unless a pod was cut short
                await watcher.await_last_states()
            return True
        if ending.status == "stuck" or ending.reason in _LIMITS_ON_A_STATE:
            time_left = self._wait.budget.left(now())
            fresh = await watcher.refresh(_BEFORE_GIVING_UP, answer_within=min(time_left, _SLOWEST_ANSWER))
            if not (fresh or watcher.pods_denied):
                return False
            return ending.reason != "SilenceTimeout" or await self._tails.confirm_silence()
        await watcher.refresh(_BEFORE_GIVING_UP)
        return True

    def _show(self, status: Status, stage: Stage | None = None) -> None:
        self._outbox.describe(status.state, status.detail, stage)
        verdict = self._decider.verdict
        may_be_healed = self._may_be_healed and not (verdict and verdict.status == "succeeded")
        if status.state == "finishing" and may_be_healed:
            return  # the wait says so, once it knows that it does not go on
        if self._show_status and status != self._status:
            self._status = status
            self._outbox.status(status)


def _same_cause(ending: Ending, other: Ending) -> bool:
    """A stuck pod's reason alternates, as ErrImagePull does with ImagePullBackOff. Its rule does not."""
    same_limit = ending.status != "timed-out" or ending.reason == other.reason
    return same_limit and (ending.status, ending.rule) == (other.status, other.rule)
