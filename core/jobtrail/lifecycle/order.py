"""Lets the workloads of one call start in the steps that their manifest gives; see `manifests/order`."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.lifecycle import parking
from jobtrail.lifecycle.group_progress import GroupProgress
from jobtrail.lifecycle.request import Requests
from jobtrail.model.outcome import Ending
from jobtrail.model.state import LaterSteps
from jobtrail.report import endings, notices
from jobtrail.submit import leftovers
from jobtrail.submit.holdups import until_past
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.preparation import Preparation

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

_PARK_WITHIN = 10  # seconds


class Order:
    def __init__(self, requests: Requests, progress: GroupProgress, runs: Sequence[Run]) -> None:
        """`runs` are in the order of their steps. The list is the driver's, which fills it."""
        self.preparation: Preparation | None = None
        self._requests, self._progress, self._runs = requests, progress, runs
        self._last_step = requests.each[-1].target.step
        self._succeeded: dict[Run, asyncio.Future[bool]] = {}
        self._sweep, self._has_swept = asyncio.Lock(), False
        if requests.each[0].plan:
            self.preparation = requests.preparation()
            has_rest = any(each.step > self._last_step for each in requests.companions)
            progress.later_steps = replace(progress.later_steps, ends_with_companions=has_rest)

    @property
    def has_steps(self) -> bool:
        return bool(self._last_step or self._progress.later_steps.ends_with_companions)

    def note_end(self, run: Run, *, succeeded: bool) -> None:
        if self._last_step and not (verdict := self._verdict_of(run)).done():
            verdict.set_result(succeeded)

    async def failed_before(self, run: Run) -> Run | None:
        """Waits until the earlier steps have succeeded, or one of their workloads has not."""
        for earlier in self._runs:
            if earlier.target.step < run.target.step and not await asyncio.shield(self._verdict_of(earlier)):
                return earlier
        return None

    async def prepared(self, run: Run) -> Preparation | None:
        """None if this process has no manifest, and none was parked."""
        if self.preparation or not (parked := self._parked) or not (text := await run.ask(parked.read)):
            return self.preparation
        self.preparation = self.preparation or parking.unpacked(text, self._requests).preparation()
        return self.preparation

    async def remove_expired(self, run: Run) -> None:
        """Once, and before any workload looks for its earlier try, which this might take from under it."""
        async with self._sweep:
            if not self._has_swept:
                self._has_swept = True
                await leftovers.remove_expired(run)

    async def apply_the_rest(self, run: Run) -> Ending | None:
        """The companions after the last workload. An ending says why they are not in place."""
        if not (preparation := await self.prepared(run)):
            return endings.STEPS_LOST

        async def attempt() -> Obstacle | LaterSteps:
            obstacle = await preparation.prepare(run.api.client, run.ask, run.outbox, self._last_step + 1)
            return obstacle or replace(self._progress.later_steps, ends_with_companions=False)

        if isinstance(done := await until_past(run, attempt, what=endings.THE_REST), Ending):
            return done
        self._progress.later_steps = done
        return None

    # For a wait that moves to another process.

    async def park(self) -> bool:
        """False if no other process could go on with the later steps."""
        first, text = self._runs[0], parking.packed(self._requests)
        owners = [
            run.workload for run in self._runs if run.target.uid and run.api.namespace == first.api.namespace
        ]
        self._progress.later_steps = replace(self._progress.later_steps, parked_in=parking.name_for(text))
        try:
            await persist(
                partial(parking.Parked(first.api, parking.name_for(text)).create, text, owners), _PARK_WITHIN
            )
        except ApiError as error:
            self._progress.later_steps = replace(self._progress.later_steps, parked_in="")
            first.outbox.notice(
                notices.not_parked(error.with_fix if error.missing_right or not error.status else "")
            )
            return False
        return True

    async def hand_on(self, run: Run) -> None:
        if (parked := self._parked) and run.api.namespace == self._runs[0].api.namespace:
            with suppress(ApiError):
                await persist(partial(parked.hand_to, run.workload), _PARK_WITHIN)

    async def unpark(self) -> None:
        """For a run that has ended. If this fails, the Secret goes with its Job."""
        if (parked := self._parked) and self._runs[0].gate.allows_tidying():
            with suppress(ApiError):
                await persist(parked.delete, 0)

    @property
    def _parked(self) -> parking.Parked | None:
        name = self._progress.later_steps.parked_in
        return parking.Parked(self._runs[0].api, name) if name else None

    def _verdict_of(self, run: Run) -> asyncio.Future[bool]:
        return self._succeeded.setdefault(run, asyncio.get_running_loop().create_future())
