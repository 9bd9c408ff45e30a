"""The trigger. It shows a Job's lines while the task is deferred, and leaves the ending to a worker."""

import asyncio
import time
import uuid
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from airflow.triggers.base import BaseTrigger, TriggerEvent

import jobtrail
from jobtrail import Notice, Options, SettingsError
from jobtrail.hosts import Mask
from jobtrail_airflow.connection import ConnectionSettings
from jobtrail_airflow.deferral import kill, remote_logs, secrets, state
from jobtrail_airflow.deferral.calls import call_airflow
from jobtrail_airflow.deferral.cloud_login import CloudLogin
from jobtrail_airflow.deferral.flush import show_and_flush
from jobtrail_airflow.deferral.relay import Reason, Relay
from jobtrail_airflow.deferral.state import Lease, Progress
from jobtrail_airflow.deferral.throttle import check_log_is_measurable
from jobtrail_airflow.deferral.xcom_store import Refused, XComStore
from jobtrail_airflow.signals import despite_cancellation
from jobtrail_airflow.task_log import MAY_REPEAT, PodStyle, TaskLog, entries
from jobtrail_airflow.task_try import TaskTry
from jobtrail_airflow.vendored import load_core

T = TypeVar("T")

_KILL_SECONDS = 25  # Airflow allows 30
# A worker takes a few seconds to exit after it has deferred a task. If the scheduler hears of that exit just
# as it queues the task again, it takes the exit for the new worker's, and fails the task.
_SHORTEST_DEFERRAL_SECONDS = 10
_CANCELLED_WITHIN_SECONDS = 60  # of its task being stopped, or of its moving to another triggerer
_YET_TO_START = (None, "scheduled", "queued")  # a task's states


class JobTrigger(BaseTrigger):
    """Follows a Job for a deferred task. The operators make it; `jobtrail_airflow.deferral` tells how.

    Airflow may store its arguments in clear, and keeps them across an upgrade. So they hold no secret, and
    their names never change.

    :param version: the format of these arguments, and of the task's stored state.
    :param task: which try of which task is deferred, as the fields of a `TaskTry`.
    :param cluster: where the cluster's credentials are, as the fields of a `ConnectionSettings`.
    :param options: jobtrail's options, as text.
    :param name_containers: given only for a pod operator, whose lines have a `PodStyle`.
    :param cloud: given only for EKS and GKE, as the fields of a `CloudLogin`. It then stands for `cluster`.
    """

    def __init__(
        self,
        *,
        version: int,
        task: dict[str, Any],
        cluster: dict[str, Any],
        options: dict[str, str],
        name_containers: bool | None = None,
        cloud: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self._arguments = {"version": version, "task": task, "cluster": cluster, "options": options}
        self._style = None
        if name_containers is not None:
            self._arguments["name_containers"], self._style = name_containers, PodStyle(name_containers)
        self._cloud = None
        if cloud:
            self._arguments["cloud"], self._cloud = cloud, CloudLogin(**cloud)
        self._version = version
        self._task = TaskTry(**task)
        self._store = XComStore(self._task)
        self._connection_settings = ConnectionSettings(**cluster)
        self._options: dict[str, Any] = options
        self._holder = uuid.uuid4().hex
        self._cancelled = False
        self._giving_up: asyncio.Future[None] | None = None
        # Set once this trigger has read them. The progress is then newer than the stored one.
        self._records: tuple[Lease, Progress] | None = None

    def serialize(self) -> tuple[str, dict[str, Any]]:
        """The class path and the arguments from which a triggerer makes this trigger again."""
        return "jobtrail_airflow.trigger.JobTrigger", self._arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        """Show the Job's lines until a worker is needed, and then fire one event that says why."""
        earliest = time.monotonic() + _SHORTEST_DEFERRAL_SECONDS
        try:
            reason = await self._try_to_relay()
            await asyncio.sleep(earliest - time.monotonic())
        except asyncio.CancelledError:
            self._cancelled = True
            raise
        yield TriggerEvent({"reason": reason})  # Airflow logs events, so the progress goes by XCom

    async def on_kill(self) -> None:
        """Apply `on_give_up`, if the trigger was cancelled because somebody stopped its task."""
        if not self._giving_up:
            self._giving_up = asyncio.ensure_future(asyncio.wait_for(self._try_to_give_up(), _KILL_SECONDS))
        await despite_cancellation(self._giving_up)

    async def cleanup(self) -> None:
        """Called whenever the trigger ends. Before Airflow 3.3 it has to stand in for `on_kill`.

        From 3.3 it waits for `on_kill` to finish. Airflow stops waiting for that after two seconds, and
        closes the task's log as soon as this returns.
        """
        airflow_calls_on_kill = hasattr(BaseTrigger, "on_kill")
        if self._giving_up or (self._cancelled and not airflow_calls_on_kill):
            await self.on_kill()

    async def _try_to_relay(self) -> Reason:
        try:
            return await self._relay()
        except SettingsError as error:
            await show_and_flush(
                TaskLog(self.log), Notice("no-access", f"on the triggerer: {error}", "warning")
            )
            return "no-access"

    async def _relay(self) -> Reason:
        state.check_version(self._version)
        check_log_is_measurable()
        lease, progress = await self._write(self._take_lease)
        is_lost = await call_airflow(remote_logs.stopped_triggerer_loses_its_log)
        if lease.holder and is_lost:
            progress.checkpoint = progress.checkpoint.rewound()
            progress.unshown = deque(entries(remote_logs.SHOWN_AGAIN))
        elif not progress.exact:
            progress.unshown.extendleft(entries(MAY_REPEAT))
        mask = await call_airflow(
            lambda: secrets.masker(lease.encrypted_secrets, lease.encrypted_pod_secrets)
        )
        has_spool = Options.parse(self._options).spool_limit > 0
        relay = Relay(progress, TaskLog(self.log, self._style), mask, self._save, has_spool=has_spool)
        settings = {"connection": await self._connect(), **self._options, **(progress.giving_up or {})}
        gives_up = progress.giving_up is not None
        return await relay.run(jobtrail.observe(progress.checkpoint, gives_up=gives_up, **settings))

    async def _try_to_give_up(self) -> None:
        try:
            await self._give_up_if_stopped()
        except SettingsError as error:  # before 3.3, Airflow would swallow it
            text = f"the trigger was cancelled, and its Job is left as it is: {error}"
            await show_and_flush(TaskLog(self.log), Notice("no-access", text, "warning"))

    async def _give_up_if_stopped(self) -> None:
        if stopped := await call_airflow(self._records_if_stopped):
            lease, progress = stopped
            mask = Mask(secrets.decrypt(lease.encrypted_secrets, lease.encrypted_pod_secrets))
            connection = await self._connect()
            await kill.give_up(progress, TaskLog(self.log), mask, connection, self._options)
            with suppress(Refused):  # they then stay until the task is cleared, or its run is deleted
                await call_airflow(lambda: state.erase(self._store), in_order=True)

    async def _save(self, dumped: str) -> None:
        await self._write(lambda: state.write_progress(self._store, dumped), in_order=True)

    async def _write(self, blocking: Callable[[], T], *, in_order: bool = False) -> T:
        try:
            return await call_airflow(blocking, in_order=in_order)
        except Refused:
            # Airflow is about to cancel this trigger. If it ended first, `on_kill` would never be called.
            await asyncio.sleep(_CANCELLED_WITHIN_SECONDS)
            raise

    def _take_lease(self) -> tuple[Lease, Progress]:
        lease, progress = Lease.read(self._store), Progress.read(self._store)
        if not lease or not progress:
            raise SettingsError("the task's jobtrail_* XComs have been deleted")
        self._records = lease, progress
        replace(lease, holder=self._holder).write(self._store)
        return lease, progress

    def _records_if_stopped(self) -> tuple[Lease, Progress] | None:
        """The records if the task was stopped, or None if the trigger has only been replaced.

        Airflow also cancels a trigger that has moved to another triggerer, and calls that a kill. Usually the
        task is then still deferred. But the new trigger may have fired already, and the task then looks like
        one that was cleared and is queued again. In that case the lease has another holder, or is gone.
        """
        if (task_state := self._task.state()) == "deferred":
            return None
        try:
            lease, progress = Lease.read(self._store), Progress.read(self._store)
        except Refused:  # it was cleared. Once the next try has started, the Job is that one's to deal with.
            return self._records if task_state in _YET_TO_START else None
        if lease and progress and lease.holder in (None, self._holder):
            return self._records or (lease, progress)
        return None

    async def _connect(self) -> jobtrail.Connection:
        await call_airflow(load_core)
        return await (
            self._cloud.connect() if self._cloud else call_airflow(self._connection_settings.resolve)
        )
