"""The task log of a pod operator on a worker, which also makes the callbacks that belong among its lines."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pendulum  # comes with Airflow

from jobtrail import Lines, Status, Update
from jobtrail_airflow.compat.callbacks import callbacks_for
from jobtrail_airflow.task_log import PodStyle, TaskLog


class PodLog(TaskLog):
    """:param on_start: called once, when the pod is first seen at work."""

    def __init__(self, operator: Any, style: PodStyle, on_start: Callable[[], None], *, times: bool) -> None:
        super().__init__(operator.log, style)
        self._operator, self._shows_times = operator, times
        self._on_start: Callable[[], None] | None = on_start

    def show(self, update: Update) -> None:
        is_running = isinstance(update, Status) and update.state == "running"
        if is_running or isinstance(update, Lines):
            self.note_start()
        if isinstance(update, Lines):
            self._report_progress(update)
            update = update if self._shows_times else replace(update, times=())
        super().show(update)

    def note_start(self) -> None:
        if on_start := self._on_start:
            self._on_start = None
            on_start()

    def _report_progress(self, lines: Lines) -> None:
        operator = self._operator
        for callback in callbacks_for(operator, "progress_callback"):
            for line, time in zip(lines.lines, lines.times, strict=True):
                if line:
                    callback.progress_callback(
                        line=line.decode(errors="backslashreplace"),
                        client=operator.client,
                        mode="sync",
                        container_name=lines.container,
                        timestamp=pendulum.parse(time) if time else None,
                        pod=operator.pod,
                    )
