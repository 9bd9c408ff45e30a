"""The records that a worker and the triggers leave for each other while a task is deferred.

Their JSON keys are a stored format: a task may be deferred by one release of jobtrail and resumed by another.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from jobtrail import Checkpoint, Outcome, SettingsError
from jobtrail_airflow.deferral.secrets import seal, unseal
from jobtrail_airflow.deferral.xcom_store import XComStore
from jobtrail_airflow.task_log import Entry

VERSION = 1  # of the two records, and of the trigger's arguments

_MOST_CHARACTERS_UNSHOWN = 32 * 1024
_CHARACTERS_PER_ENTRY = 16  # beside its text, so that a flood of empty lines counts too


@dataclass(frozen=True)
class FinalOutput:
    """The result and the last lines, as the trigger saw them when the Job ended, with secrets masked.

    A Job with a short TTL may be gone, and its pods with it, before a worker resumes the task.
    """

    result_json: str
    last_lines: tuple[str, ...]
    result_errors: dict[str, str]  # by the workload's name
    last_error: str

    @classmethod
    def of(cls, outcome: Outcome, mask: Callable[[str], str]) -> FinalOutput:
        result = mask(json.dumps(outcome.result, ensure_ascii=False))
        errors = {e.name: mask(e.result_error) for e in outcome.workloads or [outcome] if e.result_error}
        return cls(result, tuple(map(mask, outcome.last_lines)), errors, mask(outcome.last_error))

    @property
    def has_result(self) -> bool:
        return self.result_json != "null"

    def fill_in(self, outcome: Outcome) -> Outcome:
        """Supply whatever the worker could no longer read."""
        seen = None
        with suppress(ValueError):  # a secret that is a number is masked as a bare ***, which is not JSON
            seen = json.loads(self.result_json)
        if self.last_lines and not outcome.last_lines:
            outcome = replace(
                outcome, last_lines=self.last_lines, last_error=self.last_error or outcome.last_error
            )
        if not outcome.workloads:
            return self._with_result(outcome, seen)
        pairs = zip(outcome.result, outcome.workloads, strict=True)  # each has its result under a name
        filled = {name: self._with_result(each, (seen or {}).get(name)) for name, each in pairs}
        return replace(
            outcome,
            workloads=tuple(filled.values()),
            result={name: each.result for name, each in filled.items()},
            result_error=next(filter(None, (each.result_error for each in filled.values())), ""),
        )

    def _with_result(self, outcome: Outcome, seen: Any) -> Outcome:
        if outcome.result is not None:
            return outcome
        # Where the trigger saw the pod, the worker's complaint that it has gone is beside the point.
        error = "" if seen is not None else self.result_errors.get(outcome.name) or outcome.result_error
        return replace(outcome, result=seen, result_error=error)


@dataclass
class Progress:
    """How far the task log has got. Whoever takes it up shows `unshown`, then goes on from `checkpoint`."""

    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    # Read from the cluster, so the checkpoint is already past them, but not yet written to the task log.
    unshown: deque[Entry] = field(default_factory=deque)
    # False while a trigger is at work: it may have shown more lines since it saved this.
    exact: bool = True
    final_output: FinalOutput | None = None
    # Those that the worker that resumes the task must take over from the one that deferred it.
    options: dict[str, str] = field(default_factory=dict)
    # Whether the checkpoint is stored encrypted. It holds termination messages, which may quote a secret.
    is_sealed: bool = False
    # The options that differ when the trigger gives up on a Job. With None, it leaves that to a worker.
    giving_up: dict[str, str] | None = None
    # Not stored. `unshown` has been full since it was last empty, so more lines may be waiting in the core.
    was_behind: bool = False

    @property
    def is_full(self) -> bool:
        """Whether `unshown` should take no more. Later lines then wait in the core."""
        queued = sum(len(entry.text) + _CHARACTERS_PER_ENTRY for entry in self.unshown)
        return queued >= _MOST_CHARACTERS_UNSHOWN

    def dumps(self) -> str:
        checkpoint, final = self.checkpoint.dumps(), self.final_output
        return _dumps(
            checkpoint=seal(checkpoint) if self.is_sealed else checkpoint,
            sealed=self.is_sealed,
            options=self.options,
            giving_up=self.giving_up,
            unshown=list(self.unshown),
            exact=self.exact,
            last_words={
                "result": final.result_json,
                "last_lines": final.last_lines,
                "result_errors": final.result_errors,
                "last_error": final.last_error,
            }
            if final
            else {},
        )

    @classmethod
    def read(cls, store: XComStore) -> Progress | None:
        if (data := _read(store, "progress")) is None:
            return None
        unshown = deque(Entry(*entry) for entry in data["unshown"])
        final_output = None
        if stored := data.get("last_words"):
            final_output = FinalOutput(
                stored.get("result", "null"),
                tuple(stored.get("last_lines", ())),
                stored.get("result_errors", {}),
                stored.get("last_error", ""),
            )
        is_sealed = data.get("sealed", False)
        checkpoint = Checkpoint.loads(unseal(data["checkpoint"]) if is_sealed else data["checkpoint"])
        options, giving_up = data.get("options", {}), data.get("giving_up")
        return cls(checkpoint, unshown, data["exact"], final_output, options, is_sealed, giving_up)

    def write(self, store: XComStore) -> None:
        write_progress(store, self.dumps())


@dataclass(frozen=True)
class Lease:
    """Exists from when a worker defers the task until one resumes it.

    Each run of the trigger writes its own id into `holder` as it starts. An earlier run that is cancelled can
    then see that it has been replaced.
    """

    encrypted_secrets: str
    holder: str | None = None
    # Those that the pods were given. They are hidden however short they are, and in the result too.
    encrypted_pod_secrets: str = ""

    @classmethod
    def read(cls, store: XComStore) -> Lease | None:
        data = _read(store, "lease")
        return None if data is None else cls(data["masks"], data.get("holder"), data.get("pod_masks", ""))

    def write(self, store: XComStore) -> None:
        text = _dumps(masks=self.encrypted_secrets, holder=self.holder, pod_masks=self.encrypted_pod_secrets)
        store.write("lease", text)


def write_progress(store: XComStore, dumped: str) -> None:
    """Store what `Progress.dumps` returned earlier."""
    store.write("progress", dumped)


def erase(store: XComStore) -> None:
    store.erase("lease")
    store.erase("progress")


def check_version(version: object) -> None:
    """Raise SettingsError if the task was deferred in a format that this release cannot read."""
    if version != VERSION:
        raise SettingsError(
            f"the task was deferred in format {version}, and this jobtrail reads format {VERSION}; "
            "install one version of jobtrail on workers and triggerers, and restart the triggerers"
        )


def _dumps(**data: object) -> str:
    return json.dumps({"version": VERSION, **data}, separators=(",", ":"))


def _read(store: XComStore, name: str) -> dict[str, Any] | None:
    if (text := store.read(name)) is None:
        return None
    data: dict[str, Any] = json.loads(text)
    check_version(data.pop("version"))
    return data
