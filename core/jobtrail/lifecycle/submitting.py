"""What a call does beyond waiting, if it submits its workloads or goes on with ones that it has submitted.

That is the phases AWAIT_TURN and SUBMIT, and the care of the objects that last for the run.
"""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.aio import first, now, time_out_after
from jobtrail.healing import sentences
from jobtrail.healing.healer import Healer
from jobtrail.healing.plans import SuccessorPlan
from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.lifecycle.gate import HeldBack
from jobtrail.lifecycle.group_progress import GroupProgress
from jobtrail.lifecycle.order import Order
from jobtrail.lifecycle.phases import Phase
from jobtrail.lifecycle.request import Requests
from jobtrail.manifests.documents import Companion
from jobtrail.model.errors import SettingsError
from jobtrail.model.outcome import Ending
from jobtrail.model.record import serial
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import RUN_LABEL, SECRETS_ANNOTATION
from jobtrail.output.never_silent import NeverSilent
from jobtrail.report import endings, notices
from jobtrail.submit.companions import CompanionObject
from jobtrail.submit.room import Room
from jobtrail.submit.submitter import Submitter
from jobtrail.watching.loop import OnFindings

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

_LET_GO_WITHIN, _LET_GO_AFTER_CANCEL = 10, 1  # seconds


class Submitting:
    def __init__(
        self, requests: Requests, progress: GroupProgress, runs: Sequence[Run], cancel: asyncio.Event | None
    ) -> None:
        """The list of `runs` is the driver's, which fills it."""
        self.order = Order(requests, progress, runs)
        self._runs, self._cancel, self._kinds = runs, cancel, requests.each[0].kinds

    # The phases.

    async def await_turn(self, run: Run) -> Ending | None:
        run.outbox.describe("waiting for the earlier steps")
        if earlier := await self.order.failed_before(run):
            return endings.skipped(earlier.target.ref)
        return run.budget.overdue("waiting for the earlier steps") if run.budget.left(now()) <= 0 else None

    async def submit(self, run: Run) -> Workload | Ending:
        if not (preparation := await self.order.prepared(run)):
            return endings.STEPS_LOST
        number = self._runs.index(run)
        plan = await preparation.plan(number, run.api.client, run.ask)
        if run.options.heal and not run.kind.can_be_healed:
            run.outbox.notice_once("other kind", sentences.other_kind(run.kind))
        if not number:
            for notice in notices.skipped_hooks(plan.skipped):
                run.outbox.notice_once(notice.text, notice)
        await self.order.remove_expired(run)
        prepare = partial(preparation.prepare, run.api.client, run.ask, run.outbox, run.target.step)
        return await Submitter(run, plan, prepare, partial(prepare, only_check=True)).submit()

    async def submit_successor(self, run: Run, plan: SuccessorPlan) -> Workload | Ending:
        healer = Healer(run)
        await healer.pause(plan)
        try:
            checks = partial(healer.last_checks, plan)
            return await Submitter(run, plan, checks, checks).submit()
        except SettingsError as error:
            return sentences.cannot_run_again(error.problem)
        except HeldBack:
            run.note_create(None)
            return sentences.cannot_run_again("`tidy` does not allow it")

    def room_for_pods(self, run: Run) -> OnFindings:
        """For FOLLOW, since only then does a quota on pods show."""
        return Room(run).on_findings

    # What lasts for the run.

    @property
    def can_restore_companions(self) -> bool:
        """Only the process that has applied them knows their content."""
        return bool(self.order.preparation and self.order.preparation.has_applied)

    async def tie_to(self, run: Run) -> None:
        """Any process that finds a workload does this, since the one that created it may have died."""
        if preparation := self.order.preparation:
            await preparation.ties.add(run.api, run.workload, run.outbox)
        if ties := Healer(run).ties_of(run.workload):
            await ties.add(run.api, run.workload, run.outbox)

    async def finish_tying(self, run: Run, seconds: float) -> None:
        if self.order.preparation:
            await self.order.preparation.ties.catch_up(run.outbox, seconds)

    async def settle_companions(self, *, has_ended: bool) -> None:
        if not (preparation := self.order.preparation):
            return
        leader, workloads = self._runs[0], [(run.api, run.target, run.workload) for run in self._runs]
        with NeverSilent(leader.progress):
            await preparation.conclude(
                leader.api.client, workloads, leader.outbox, self._cancel, has_ended=has_ended
            )

    async def let_secrets_go(self) -> None:
        """A workload that is kept has no more use for them, and would keep them for as long as it stays."""
        owners: dict[tuple[str, str], list[Run]] = defaultdict(list)
        tries: dict[Run, set[str]] = {}
        # One that has finished since it was given up on is followed again, and its lines must be masked.
        done = (run for run in self._runs if run.phase is not Phase.FOLLOW and not run.is_left_running)
        for run in (run for run in done if run.target.submitted):
            for name in filter(None, run.workload.annotations.get(SECRETS_ANNOTATION, "").split(",")):
                owners[run.api.namespace, name].append(run)

        async def let_go(secret: CompanionObject, runs: list[Run]) -> None:
            for run in (run for run in runs if run not in tries):
                tries[run] = await _tries_of(run)
            await secret.untie(leader.api.client, {uid for run in runs for uid in tries[run]}, self._kinds)

        leader = self._runs[0]
        for (namespace, name), runs in owners.items() if owners and leader.gate.allows_tidying() else ():
            secret = CompanionObject(Companion({}, "v1", "Secret", name, namespace, lasts_for_run=True))
            with suppress(ApiError, TimeoutError):
                untying = persist(partial(let_go, secret, runs), _LET_GO_WITHIN)
                await first(untying, time_out_after(self._cancel, _LET_GO_AFTER_CANCEL))
                continue
            leader.outbox.notice(notices.secret_left(name, namespace))

    async def close(self) -> None:
        if self.order.preparation:
            await self.order.preparation.ties.close()


async def _tries_of(run: Run) -> set[str]:
    """The uids of its workloads so far, even those whose own waits were killed. One try."""
    uids, last = {run.target.uid, *(heal.replaced_uid for heal in run.target.heals)}, run.workload
    if serial(last) > 1 and (label := last.labels.get(RUN_LABEL)):
        listed = await run.api.labelled(run.kind, f"{RUN_LABEL}={label}")
        uids |= {each.uid for each in listed if serial(each) < serial(last)}
    return uids
