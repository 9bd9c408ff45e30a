"""Signs of trouble, the rules that read them, and what the two make together."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from jobtrail.model.snapshot import Event, Pod, Workload

Source = Literal["container", "exit", "pod", "pod-event", "job", "job-event", "queue"]
Fact = Literal["no-node-could-fit", "exceeds-whole-quota"]


@dataclass(frozen=True, slots=True)
class Signal:
    source: Source
    reason: str
    message: str = ""
    _: KW_ONLY
    reporter: str = ""
    facts: tuple[Fact, ...] = ()  # what takes more than a pattern to see
    subject: Pod | Workload | None = None
    container: str = ""
    image: str = ""
    # Where the cluster retries with a back-off, the events that could report the next failure.
    reports: tuple[Event, ...] | None = None
    retrying: bool = False  # a retry is under way
    unreported: bool = False  # a retry could be under way, but only the events would show it
    settle: float = 0.0  # for this long it is normal, and not worth a word


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    source: Source
    reason: re.Pattern[str] | None = None
    message: re.Pattern[str] | None = None
    reporter: re.Pattern[str] | None = None
    when: Fact | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Rule:
    id: str
    match: tuple[Match, ...]
    summary: str
    fix: str = ""
    action: Literal["fail", "warn"] = "warn"
    grace: float = 0.0
    queued: bool = False  # waiting its turn, which `queue_timeout` limits
    clock: str = ""  # rules that name the same one share their time
    enabled: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    rule: Rule
    signal: Signal
    summary: str
    fix: str
    quote: str
    evidence: int = 0  # grows with each failure that the cluster reports
    shielded: bool = False  # other pods are at work, so it cannot end the wait

    @property
    def fatal(self) -> bool:
        return self.rule.action == "fail" and not self.shielded

    @property
    def clock(self) -> str:
        """Names the cause and not the pod, so that evidence outlives one pod."""
        return self.rule.clock or f"{self.rule.id}/{self.signal.container}/{self.summary}"
