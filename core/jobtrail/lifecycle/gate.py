"""Stands before every write to a workload.

A change carries the uid that was read, so a namesake is never touched. It carries the version too, so it
lands only on the state that it was decided on. And it asks `tidy` just before it is sent.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jobtrail.kube.api import Api
from jobtrail.kube.client import OnWarning
from jobtrail.kube.errors import ApiError
from jobtrail.model.kinds import POD, Kind
from jobtrail.model.snapshot import Pod, Workload

Tidy = bool | Callable[[], bool]  # whether the workload may be changed

_WRITES_AT_ONCE = 32


class HeldBack(Exception):
    """`tidy` has said no."""


class Turns(asyncio.Semaphore):
    """The workloads of one call take turns at writing, so that few creates are ever in doubt at once."""

    def __init__(self) -> None:
        super().__init__(_WRITES_AT_ONCE)
        self.last_answer = 0.0  # to a clean-up, by the monotonic clock


class Gate:
    def __init__(self, api: Api, tidy: Tidy, turn: Turns, *, only_to_heal: bool) -> None:
        self.turn = turn
        self._api, self._tidy, self._only_to_heal = api, tidy, only_to_heal

    def allows_healing(self) -> bool:
        return self._tidy() if callable(self._tidy) else self._tidy

    def allows_tidying(self) -> bool:
        return not self._only_to_heal and self.allows_healing()

    @contextmanager
    def open_to_giving_up(self) -> Iterator[None]:
        """For a call that otherwise only heals. `tidy` is still asked."""
        before, self._only_to_heal = self._only_to_heal, False
        try:
            yield
        finally:
            self._only_to_heal = before

    # Submitting is what the caller has asked for, whatever `tidy` says.

    async def create(
        self, kind: Kind, body: dict[str, Any], on_warning: OnWarning, *, to_heal: bool, strict: bool
    ) -> Workload:
        if to_heal:
            self._ask(to_heal=True)
        return await self._api.create(kind, body, strict=strict, on_warning=on_warning)

    async def make_way(self, earlier: Workload, changes: dict[str, Any] | None = None) -> bool:
        """Delete or change an earlier workload. As below, False if it has changed since it was read."""
        if changes:
            return await self._api.patch(earlier, changes, if_unchanged=True)
        return await self._api.delete(earlier, if_unchanged=True)

    async def set_up(self, job: Workload, changes: dict[str, Any], *, if_unchanged: bool = True) -> None:
        """A change that completes a submission. The caller reads the Job again, to see what came of it."""
        try:
            await self._api.patch(job, changes, if_unchanged=if_unchanged)
        except ApiError as error:
            if not error.not_found:
                raise

    # These raise HeldBack.

    async def patch(
        self, workload: Workload, changes: dict[str, Any], *, to_heal: bool = False, if_unchanged: bool = True
    ) -> bool:
        self._ask(to_heal=to_heal)
        return await self._api.patch(workload, changes, if_unchanged=if_unchanged)

    async def prolong(self, workload: Workload, changes: dict[str, Any]) -> None:
        """Put its expiry off. Like a heal, that cannot wait for the call that cleans up."""
        self._ask(to_heal=True)
        await self.set_up(workload, changes)

    async def patch_pod(self, pod: Pod, changes: dict[str, Any]) -> bool:
        return await self.patch(Workload(uid=pod.uid, name=pod.name, kind=POD), changes, if_unchanged=False)

    async def delete(self, workload: Workload, *, to_heal: bool = False, if_unchanged: bool = True) -> bool:
        self._ask(to_heal=to_heal)
        return await self._api.delete(workload, if_unchanged=if_unchanged)

    async def delete_after_its_pods(self, workload: Workload) -> bool:
        """It stays, and keeps its name, until they have gone."""
        self._ask(to_heal=False)
        return await self._api.delete(workload, if_unchanged=False, pods_first=True)

    def _ask(self, *, to_heal: bool) -> None:
        if not (self.allows_healing() if to_heal else self.allows_tidying()):
            raise HeldBack
