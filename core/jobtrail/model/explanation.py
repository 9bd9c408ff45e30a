"""What `explain` finds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from jobtrail.model.outcome import OutcomeStatus
from jobtrail.model.stage import Stage
from jobtrail.model.text import plain
from jobtrail.model.updates import State


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    """One reason why a workload is not running."""

    rule: str
    subject: str
    summary: str
    message: str  # the cluster's own words
    fix: str
    grace: float | None  # its rule's; None if a wait goes on for as long as it lasts


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """What state a workload is in, and why, from one look."""

    state: State | OutcomeStatus
    summary: str
    causes: tuple[Cause, ...] = ()
    details: tuple[str, ...] = ()
    exit_code: int = 0  # not 0 only where the workload could not be read
    stage: Stage | None = None  # None once it has ended, or if its pods cannot be seen
    last_lines: tuple[str, ...] = ()  # of the container that failed

    def report(self) -> list[str]:
        """The lines to show, free of control characters."""
        return [plain(self.summary), *(f"  {plain(detail)}" for detail in self.details)]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values."""
        return asdict(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """The workloads of a namespace that have failed, or that something keeps from running."""

    summary: str
    workloads: Mapping[str, Explanation] = field(default_factory=dict)  # by KIND/NAME
    exit_code: int = 0  # not 0 only where the namespace could not be read

    def report(self) -> list[str]:
        """The lines to show, free of control characters."""
        return [*(line for each in self.workloads.values() for line in each.report()), plain(self.summary)]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values."""
        return asdict(self)
