"""A worker's part of a wait: all of it, or what comes before and after the deferral."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any

import jobtrail
from jobtrail import Checkpoint, Connection, Notice, Outcome, SettingsError, Status, Submission, Update
from jobtrail.hosts import Mask
from jobtrail_airflow.deferral.state import FinalOutput
from jobtrail_airflow.signals import run_in_thread
from jobtrail_airflow.task_log import Entry, TaskLog

_GIVE_UP_SECONDS = 25


@dataclass(kw_only=True)
class WorkerWait:
    """The core's calls in blocking form, with their updates written to the task log.

    After a deferral, the last three fields come from the `Progress` that the trigger saved.
    """

    connection: Connection
    options: dict[str, Any]
    log: TaskLog
    mask: Mask  # of all these calls, only `start` is told the secrets that a pod gets
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    unshown: deque[Entry] = field(default_factory=deque)
    final_output: FinalOutput | None = None

    def start(self, target: str | list[str] | Submission, namespace: str | None) -> Status | Outcome:
        """Submit or find the Job. An outcome means that it could not be started."""
        updates = jobtrail.start(target, self.checkpoint, namespace=namespace, **self._settings)
        last = run_in_thread(self._show(updates))
        assert isinstance(last, Status | Outcome)
        return last

    def observe(self, *, gives_up: bool = False) -> Outcome:
        """Follow the Job to its outcome. Unless it `gives_up`, the Job is left as it is."""
        last = run_in_thread(
            self._show(jobtrail.observe(self.checkpoint, gives_up=gives_up, **self._settings))
        )
        assert isinstance(last, Outcome)
        return self.mask.outcome(last)

    def clean_up(self, observed: Outcome, on_outcome: Callable[[Outcome], None], **options: Any) -> Outcome:
        """Apply `on_finish` or `on_give_up`.

        :param on_outcome: called if the Job has finished just as it was given up on, while it is untouched.
        :param options: these override the wait's own.
        """

        def on_update(update: Update) -> None:
            self._show_one(update)
            if isinstance(update, Outcome):
                on_outcome(update)

        settings = self._settings | options
        try:
            outcome = run_in_thread(
                jobtrail.clean_up(self.checkpoint, observed, on_update=on_update, **settings)
            )
        except SettingsError as error:  # such as a kubeconfig that has gone since; the outcome stands
            self.log.show(
                Notice("not-cleaned-up", f"the {observed.kind} is left as it is: {error}", "warning")
            )
            outcome = observed
        return self.mask.outcome(self.final_output.fill_in(outcome) if self.final_output else outcome)

    def give_up(self, **options: Any) -> None:
        """Apply `on_give_up`, because the task was stopped or ran out of time."""
        self.show_backlog()
        giving_up = jobtrail.give_up(self.checkpoint, **self._settings | options)
        outcome = run_in_thread(asyncio.wait_for(giving_up, _GIVE_UP_SECONDS))
        # With none of these, the task was stopped before it had a Job.
        if outcome.uid or outcome.details or outcome.workloads:
            self.log.show(self.mask(outcome))

    def show_backlog(self) -> None:
        """Show the lines that the trigger read and did not show.

        This runs in another thread, so that a signal cannot come between taking an entry and writing it.
        """

        async def write() -> None:
            while self.unshown:
                self.log.write_next(self.unshown)

        run_in_thread(write())

    @property
    def _settings(self) -> dict[str, Any]:
        return {"connection": self.connection, **self.options}

    async def _show(self, updates: AsyncGenerator[Update, None]) -> Update:
        """Show the updates, and return the last."""
        async with aclosing(updates):
            async for update in updates:
                # Not on the wait's own thread, which goes on reading while a slow log is written.
                await asyncio.to_thread(self._show_one, update)
        return update

    def _show_one(self, update: Update) -> None:
        """An outcome is not shown yet: cleaning up may add to it."""
        if not isinstance(update, Outcome) and not self._is_outdated(update):
            self.log.show(self.mask(update))

    def _is_outdated(self, update: Update) -> bool:
        """Whether it says that there is no result, although the trigger read one before the pod went."""
        has_result = self.final_output is not None and self.final_output.has_result
        return has_result and isinstance(update, Notice) and update.id == "no-result"
