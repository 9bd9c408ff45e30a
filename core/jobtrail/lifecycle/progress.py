"""Makes the owners of a wait's state from a checkpoint, and a checkpoint from what they export."""

import asyncio
import time

from jobtrail.aio import Wakeup, now
from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.diagnosis.screening import PatternGuard
from jobtrail.lifecycle.budget import Budget
from jobtrail.lifecycle.request import Request
from jobtrail.logs.positions import LogPositions
from jobtrail.logs.silence import SilenceTimer
from jobtrail.model.options import Options
from jobtrail.model.state import History, Target, WaitState, WorkloadState
from jobtrail.output.masking import Mask
from jobtrail.output.outbox import Outbox, OutputError
from jobtrail.watching.decider import Decider


class WorkloadProgress:
    """What lasts for one workload."""

    def __init__(self, saved: WorkloadState, options: Options, diagnoser: Diagnoser, budget: Budget) -> None:
        self.target, self.ending, self.unread = saved.target, saved.ending, saved.unread  # written by Run
        self.early_fate = saved.early_fate  # likewise
        self.decider = Decider(saved, options, diagnoser, budget)
        self.history = self.decider.history
        self.positions = LogPositions(saved.positions, drained=saved.drained)

    def export(self) -> WorkloadState:
        return WorkloadState(
            target=self.target,
            history=self.history.export(),
            verdict=self.decider.verdict,
            timers=self.decider.timers.export(),
            positions=self.positions.export(),
            drained=self.positions.drained,
            ending=self.ending,
            unread=self.unread,
            early_fate=self.early_fate,
            timeline=self.decider.stages.export(),
        )


class WaitProgress:
    """What lasts for the whole wait, and its workloads. The last of those is the one that it is about."""

    def __init__(
        self,
        saved: WaitState,
        request: Request,
        cancel: asyncio.Event | None = None,
        output_error: OutputError | None = None,
        *,
        added: Wakeup | None = None,
        one_of: int = 1,
        mask: Mask | None = None,
    ) -> None:
        self.options, self.mask = request.options, mask or Mask(())
        self.patterns = PatternGuard(request.rules)
        self.outbox = Outbox(saved.reported, self.options, cancel, output_error, added=added, one_of=one_of)
        self.budget = Budget(self.options, saved.time, now=now(), wall_clock=time.time())
        self.silence = SilenceTimer(self.options.silence_timeout, saved.silent_for, now())
        self.workloads = [self.progress_for(workload) for workload in saved.workloads]
        self.workloads[-1].target = request.target

    def progress_for(self, saved: WorkloadState) -> WorkloadProgress:
        return WorkloadProgress(saved, self.options, self.patterns.diagnoser, self.budget)

    @property
    def target(self) -> Target:
        return self.workloads[-1].target

    @property
    def history(self) -> History:
        """Of all its workloads."""
        each = [workload.history for workload in self.workloads]
        started_at = next(filter(None, (history.started_at for history in each)), None)
        return History(started_at, pods={uid: pod for history in each for uid, pod in history.pods.items()})

    def export(self) -> WaitState:
        workloads = tuple(workload.export() for workload in self.workloads)
        return WaitState(workloads, self.budget.export(), self.silence.export(), self.outbox.export())
