"""How a wait ended."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timezone
from typing import Any, Literal

from jobtrail.model.heals import Heal, HealKind
from jobtrail.model.indexes import Indexes
from jobtrail.model.text import plain

OutcomeStatus = Literal[
    "succeeded",
    "failed",
    "stuck",
    "timed-out",
    "gone",
    "unreachable",
    "denied",
    "interrupted",
    "refused",
    "skipped",
]
Fate = Literal["kept", "stopped", "suspended", "deleted", "absent", "unknown"]

_VERDICTS: tuple[OutcomeStatus, ...] = ("succeeded", "failed")
_OUT_OF_CONTACT: tuple[OutcomeStatus, ...] = ("unreachable", "denied")
EXIT_CODES: dict[OutcomeStatus, int] = {
    "succeeded": 0,
    "failed": 1,
    "refused": 2,  # only for one of several workloads; a single one raises SettingsError
    "skipped": 1,  # likewise, and never the first that did not succeed
    "stuck": 3,
    "timed-out": 4,
    "gone": 5,
    "unreachable": 6,
    "denied": 6,
    "interrupted": 130,
}


def as_datetime(epoch: float | None) -> datetime | None:
    return None if epoch is None else datetime.fromtimestamp(epoch, timezone.utc)


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending:
    """The decision to stop waiting, before the logs are drained and the Job is dealt with."""

    status: OutcomeStatus
    reason: str = ""
    summary: str = ""  # continues "job/nightly ..."; a verdict's is worded once the attempts are known
    message: str = ""
    fix: str = ""
    rule: str = ""
    seen_for: float = 0.0
    at: float | None = None
    permanent: bool = False
    job_finished: bool = False  # false for a verdict taken from one container
    wants_heal: bool = False  # it has not lasted its grace, and ends the wait only for the sake of a heal

    @property
    def is_verdict(self) -> bool:
        return self.status in _VERDICTS

    @property
    def out_of_contact(self) -> bool:
        return self.status in _OUT_OF_CONTACT


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """One try at the work: a pod, or one run of a container that restarted in place."""

    pod: str
    node: str | None = None
    container: str | None = None
    exit_code: int | None = None
    reason: str = ""  # why it ended; empty while it has not
    message: str = ""
    started_at: datetime | None = None
    ended_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Gap:
    """A place where lines may be missing."""

    pod: str
    container: str  # empty if it is not known which
    why: str

    @classmethod
    def of_all_pods(cls, why: str) -> Gap:
        """For when it is not known which pods there are, or none can be read."""
        return cls("its pods", "", why)

    @classmethod
    def left_unread(cls, pod: str, container: str) -> Gap:
        """For a log that the cluster may still have."""
        return cls(pod, container, "the wait ended before its log was read to the end")


@dataclass(frozen=True, slots=True)
class Cleanup:
    """What became of the workload once the wait had ended."""

    fate: Fate
    remarks: Sequence[str] = ()
    kept_for: Literal["", "a look", "a retry", "a lasting workload", "its lines"] = ""  # blank: left alone
    until: float | None = None  # when what is kept will go
    spared_pods: Sequence[str] = ()  # they were stopped apart from their Job, to keep their logs


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """How a wait ended, and its last update. docs/library.md describes each field."""

    status: OutcomeStatus
    kind: str
    name: str
    namespace: str
    summary: str
    uid: str | None = None
    reason: str = ""  # one word, such as BackoffLimitExceeded
    message: str = ""  # the cluster's own words
    cause: str = ""  # which container failed, and how
    fix: str = ""
    rule: str = ""
    permanent: bool = False  # no retry can mend it
    container_exit_code: int | None = None  # of the container that decided it
    started_at: datetime | None = None
    ended_at: datetime | None = None
    attempts: tuple[Attempt, ...] = ()
    gaps: tuple[Gap, ...] = ()
    unread: bool = False  # the cluster may still have lines that were wanted and not shown
    last_lines: tuple[str, ...] = ()  # of the container that failed
    result: Any = None
    fate: Fate = "unknown"  # of the Job itself
    details: tuple[str, ...] = ()  # the report's lines after the summary
    workload_finished: bool = False  # it can run on after a verdict that was taken from `main_container`
    # If several were followed, the outcome of each. The fields above are then those of the first that did
    # not succeed, except that `summary` and `result` are about all.
    workloads: tuple[Outcome, ...] = ()
    heals: tuple[Heal, ...] = ()
    result_error: str = ""  # why a result that was written, or asked for, cannot be given whole
    kept_until: datetime | None = None
    whereabouts: tuple[str, ...] = ()  # the last of the `details`, which say what became of the workload
    indexes: Indexes | None = None  # of an Indexed Job
    trouble: HealKind | None = None  # what ended it, if that was not the work's own failure
    stage_seconds: dict[str, int] = field(default_factory=dict, hash=False)  # they add up to its length
    last_error: str = ""  # the failed container's line that best tells why, or the failed indexes' causes
    debug_command: str = ""  # opens a shell in a copy of the pod that failed

    @property
    def ref(self) -> str:
        """The workload as kubectl names it, such as `job/nightly`."""
        return f"{self.kind.lower()}/{self.name}"

    @property
    def exit_code(self) -> int:
        """What the command exits with: 0 for a success, 1 for a failure, and others as in docs/cli.md."""
        return EXIT_CODES[self.status]

    @property
    def succeeded(self) -> bool:
        """Whether the workload succeeded."""
        return self.status == "succeeded"

    @property
    def has_verdict(self) -> bool:
        """Whether the workload itself succeeded or failed, as opposed to the wait ending without knowing."""
        return self.status in _VERDICTS

    @property
    def out_of_contact(self) -> bool:
        """Whether the cluster could not be reached, or refused us. The workload may then still be running."""
        return self.status in _OUT_OF_CONTACT

    def check(self) -> Outcome:
        """Return this outcome if the workload succeeded, and otherwise raise WorkloadError."""
        if not self.succeeded:
            raise WorkloadError(self)
        return self

    def report(self) -> list[str]:
        """The lines to show, free of control characters."""
        own = [f"jobtrail: {plain(self.summary)}", *(f"  {plain(detail)}" for detail in self.details)]
        return [*(line for each in self.workloads for line in each.report()), *own]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, with times in ISO 8601."""
        fields = asdict(replace(self, workloads=()), dict_factory=_json_values) | {
            "exit_code": self.exit_code
        }
        del fields["workloads"], fields["whereabouts"]
        if not self.heals:
            del fields["heals"]
        return fields | ({"workloads": [each.to_dict() for each in self.workloads]} if self.workloads else {})


class WorkloadError(Exception):
    """Raised by `Outcome.check` for any outcome but a success. `outcome` is that outcome."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)  # as its argument, so that it survives pickling
        self.outcome = outcome

    def __str__(self) -> str:
        outcome = self.outcome
        if outcome.indexes and outcome.indexes.failed:
            why = [outcome.last_error]  # it has the indexes' causes
        else:
            why = ["" if outcome.cause in outcome.summary else outcome.cause]
            why += [outcome.last_error and f"last error: {outcome.last_error}"]
        return plain("; ".join(filter(None, (outcome.summary, *why, outcome.fix and f"fix: {outcome.fix}"))))


def _json_values(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    def convert(value: object) -> object:
        if isinstance(value, datetime):
            return value.isoformat()
        return list(value) if isinstance(value, tuple) else value

    return {name: convert(value) for name, value in pairs}
