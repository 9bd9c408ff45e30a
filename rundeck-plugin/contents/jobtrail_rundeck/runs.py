"""A record of each run that may still have a Job, so that a later step can tell who follows that.

    VARDIR/jobtrail-runs/RUN_ID             JSON; the step that follows the run holds a lock on it
    VARDIR/jobtrail-runs/RUN_ID.adopted     the id of an earlier run, which this run's retries go on with

A step that is killed keeps its lock until it has given up on its Job. So a retry, which waits for the lock,
never reattaches to a Job that is about to stop. A record that nobody has locked was left by a step that has
ended without its Job, as when Rundeck shut down.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jobtrail import Checkpoint, Connection, Notice, Outcome, SettingsError, Update
from jobtrail.hosts import lock, running_workloads
from jobtrail_rundeck.form import TITLES
from jobtrail_rundeck.identity import KEPT_FOR, StepIdentity

_LOOK_EVERY = 0.1  # seconds
_AT_REST = ("deleted", "absent", "stopped", "suspended")  # fates that leave nothing to adopt


class Record:
    """One run's file. Only the holder of its lock writes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("a+", encoding="utf-8")

    @classmethod
    def if_free(cls, path: Path) -> "Record | None":
        record = cls(path)
        # The last holder may have removed the file that is open here.
        if lock(record._file, wait=False) and os.fstat(record._file.fileno()).st_nlink:
            return record
        record.close()
        return None

    def write(self, content: dict[str, Any]) -> None:
        with suppress(OSError):  # a full disk is no reason to stop following the Job
            self._file.truncate(0)
            os.write(self._file.fileno(), json.dumps(content).encode())

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()
        self.close()

    def close(self) -> None:
        self._file.close()


class Run:
    """The run that this step follows: its own, or one that it has adopted."""

    def __init__(self, identity: StepIdentity, show: Callable[[Update], None]) -> None:
        self.checkpoint = Checkpoint()
        self._identity, self._show = identity, show
        self._folder = identity.folder.with_name("jobtrail-runs")
        self._adopted = self._folder / f"{identity.run_id}.adopted"
        self._record: Record | None = None
        self._has_ended = False

    @property
    def id(self) -> str:
        return self._record.path.name if self._record else self._identity.run_id

    def begin(
        self, connection: Connection, kinds: str | None, *, adopt: bool | None, patience: float
    ) -> Outcome | None:
        """Wait for this step's earlier try to end, and look for Jobs that earlier executions have left.

        An outcome says that one to adopt cannot be read. A guess could start a twin of it, or take an old
        success for this execution's.
        """
        try:
            return self._begin(connection, kinds, adopt, patience)
        except OSError as error:
            text = f"the run cannot be recorded, so later executions will not know of its Job: {error}"
            self._show(Notice("not-recorded", text, "warning"))
            return None

    def _begin(
        self, connection: Connection, kinds: str | None, adopt: bool | None, patience: float
    ) -> Outcome | None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        is_adopted = self._adopted.exists()
        self._record = own = self._await_lock(self._adopted.read_text() if is_adopted else self.id, patience)
        for record, left in () if is_adopted or _read(own.path) else self._left_behind():
            why_not = _why_not(left, self._identity, adopt) if self._record is own else "another is adopted"
            if not (running := running_workloads(left["checkpoint"], connection, kinds)):
                record.remove()
                continue
            if isinstance(running, Outcome):
                record.close()
                if why_not:
                    continue
                return running
            what = f"execution {left['execution']} left {', '.join(running)} running, and nobody follows it"
            if why_not:
                record.close()
                self._show(Notice("left-running", f"{what}; it is not adopted, because {why_not}", "warning"))
            else:
                self._adopted.write_text(record.path.name)
                self._record = record
                own.remove()
                self._show(Notice("adopted", f"{what}; this execution adopts it"))
        return None

    def record_and_show(self, update: Update) -> None:
        if isinstance(update, Outcome):
            each = update.workloads or [update]
            self._has_ended = all(one.workload_finished or one.fate in _AT_REST for one in each)
        is_news = isinstance(update, Notice) and update.id in ("submitted", "reattached")
        if self._record and (is_news or isinstance(update, Outcome)):
            identity, checkpoint = self._identity, self.checkpoint.dumps()
            about = {"step": identity.step.digest, "work": identity.work.digest, "options": identity.options}
            self._record.write(about | {"execution": identity.execution, "checkpoint": checkpoint})
        self._show(update)

    def close(self) -> None:
        if self._record and (self._has_ended or not _read(self._record.path)):
            self._record.remove()
        elif self._record:
            self._record.close()

    def _await_lock(self, run_id: str, patience: float) -> Record:
        path, deadline = self._folder / run_id, time.monotonic() + patience
        if not (record := Record.if_free(path)):
            self._show(Notice("earlier-step", "waiting for this step's earlier try to finish its clean-up"))
        while not record:
            if time.monotonic() > deadline:
                raise SettingsError("this step's earlier try is still running on the server; end it first")
            time.sleep(_LOOK_EVERY)
            record = Record.if_free(path)
        return record

    def _left_behind(self) -> Iterator[tuple[Record, dict[str, Any]]]:
        """This step's records that nobody holds, and what they say. Newest first, and locked."""
        for path in _newest_first(self._folder):
            left = _read(path)
            is_of_this_step = left and self._identity.step.matches(
                left.get("step"), str(left.get("execution"))
            )
            if is_of_this_step and (record := Record.if_free(path)):
                if content := _read(path):
                    yield record, content
                else:
                    record.remove()


def _why_not(left: dict[str, Any], identity: StepIdentity, adopt: bool | None) -> str:
    """Blank if that run may be adopted."""
    if left["options"] != identity.options:
        return "its options differ"
    if adopt is False:
        return f'"{TITLES["adopt"]}" is false'
    # 0.2.0 did not record the work.
    if adopt is None and not identity.work.matches(left.get("work"), left["execution"]):
        return f'a field or a file may have changed since, and "{TITLES["adopt"]}" is not true'
    return ""


def _read(path: Path) -> dict[str, Any]:
    """Empty until its run has a workload."""
    with suppress(OSError, ValueError):
        return dict(json.loads(path.read_bytes()))
    return {}


def _newest_first(folder: Path) -> list[Path]:
    """Without those that have been left alone for too long, which are removed."""
    ages = {}
    for path in folder.iterdir():
        with suppress(OSError):  # its step may be removing it
            if (age := time.time() - path.stat().st_mtime) < KEPT_FOR:
                ages[path] = age
            elif record := Record.if_free(path):
                record.remove()
    return sorted(ages, key=ages.__getitem__)
