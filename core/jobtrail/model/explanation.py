"""What `explain` finds."""

from dataclasses import asdict, dataclass
from typing import Any

from jobtrail.model.text import plain


@dataclass(frozen=True, slots=True, kw_only=True)
class Cause:
    rule: str
    subject: str
    summary: str
    message: str  # the cluster's own words
    fix: str
    grace: float | None  # how long a wait bears with it; None for as long as it lasts


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    state: str  # a Status's state, or an Outcome's status
    summary: str
    causes: tuple[Cause, ...] = ()
    details: tuple[str, ...] = ()
    exit_code: int = 0  # not 0 only where the workload could not be read

    def report(self) -> list[str]:
        return [plain(self.summary), *(f"  {plain(detail)}" for detail in self.details)]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
