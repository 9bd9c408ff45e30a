"""Signs of trouble, the rules that read them, and what the two make together."""

from __future__ import annotations

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal
from zlib import crc32

from jobtrail.model.heals import HealKind
from jobtrail.model.snapshot import Event, Pod, Workload

SignalSource = Literal["container", "exit", "pod", "pod-event", "job", "job-event", "queue"]
Fact = Literal["no-node-could-fit", "exceeds-whole-quota"]

NEW_NODE_FOR = 900  # seconds in which DaemonSets and credentials may still be arriving on a node


@dataclass(frozen=True, slots=True)
class Signal:
    """One sign of trouble in a snapshot: a waiting reason, a condition, or an event."""

    source: SignalSource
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
    on_settled_node: bool = False
    settle: float = 0.0  # for this many seconds it is normal, and is not reported


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    source: SignalSource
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
    heal: HealKind | None = None  # which kind of healing could mend it
    patient_on_new_node: bool = False  # the grace is NEW_NODE_FOR, unless the node is known to be older
    why: str = ""  # it is safe to give up after the grace
    examples: tuple[str, ...] = ()  # each is `REASON: MESSAGE`, for the docs
    enabled: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A signal, and the rule that it falls under."""

    rule: Rule
    signal: Signal
    summary: str
    fix: str
    quote: str
    evidence: int = 0  # grows with each failure that the cluster reports
    extent: str = ""  # such as "3 of 10 executors have no node", where its pod stands for several
    peers_at_work: bool = False  # other pods of its role are at work, so it cannot end the wait

    @property
    def fatal(self) -> bool:
        return self.rule.action == "fail" and not self.peers_at_work

    @property
    def cause(self) -> str:
        """The key of its grace timer. It does not name the pod, so that the time goes on in a replacement."""
        return self.rule.clock or f"{self.rule.id}/{self.signal.container}/{self.summary}"

    @property
    def fingerprint(self) -> int:
        """Equal for findings that tell nothing new. Only the scheduler and Kueue say more than their rule."""
        words = re.sub(r"\d+", "", self.quote) if self.signal.source in ("pod", "queue") else ""
        return crc32(f"{self.rule.id} {self.summary} {self.peers_at_work} {words}".encode())
