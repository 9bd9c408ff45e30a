"""What a wait remembers. Each record names its one writer, and a checkpoint is all of them together.

These are working names. `checkpoint_format` has the stored ones, so anything here can be renamed freely.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jobtrail.model.heals import Heal
from jobtrail.model.indexes import IndexStatus
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.snapshot import Exit, Role
from jobtrail.model.updates import Notice


@dataclass(frozen=True, slots=True)
class UnansweredCreate:
    """A create was sent, and it is not known whether it took effect."""

    request_id: str
    sent_at: float  # by the cluster's clock


@dataclass(frozen=True, slots=True)
class Target:
    """Which workload is meant. Locating or submitting returns one with a uid, which is then fixed."""

    kind: str = ""
    name: str = ""
    namespace: str = ""
    uid: str = ""
    submitted: bool = False  # by jobtrail, so `on_finish` applies
    ttl: int | None = None  # for how long it is to stay after its end, once its log has been read
    already_finished: bool = False  # when the wait found it
    unanswered_create: UnansweredCreate | None = None  # its own, or once it has a uid, its successor's
    heals: tuple[Heal, ...] = ()  # that led to it
    step: int = 0  # it starts once all the workloads of lower steps have succeeded
    queued_before: float = 0.0  # the seconds for which its submission had to wait its turn
    cron_job: str = ""  # if its latest run is meant. Until that is found, `name` is the CronJob's too
    selector: str = ""  # in place of a name, until it has been matched; not stored

    @property
    def ref(self) -> str:
        if self.selector:
            return f"the selection of {self.kind}s by {self.selector}"
        kind = "cronjob" if self.cron_job and not self.uid else self.kind.lower()
        return f"{kind}/{self.name}"


@dataclass(slots=True)
class RunRecord:
    """One run of a container. Written by PodHistory."""

    container: str
    number: int
    role: Role = "main"
    started_at: float | None = None
    exit: Exit | None = None
    memory_limit: int | None = None  # of a run that was killed for memory: in bytes, and 0 for none


@dataclass(slots=True)
class PodRecord:
    """What is remembered of a pod, so that the outcome needs no pod to exist. Written by PodHistory."""

    name: str
    created_at: float = 0.0
    main_container: str = ""  # the one that does the work
    node: str = ""
    over: bool = False
    disruption: str = ""  # what was done to it, such as Evicted; empty if it was left to end by itself
    disruption_message: str = ""
    may_have_run_unseen: bool = False
    signalled_at: float | None = None  # when it was told to stop
    cut_short: bool = False  # it exited 0, but only because it was told to stop
    runs: list[RunRecord] = field(default_factory=list)
    shown: Sequence[str] | None = None  # see `Workload.shown_in`
    title: str = ""  # such as "executor 4", for one that only serves others, and has no log that is shown
    index: int | None = None  # its completion index
    scheduled_at: float | None = None


@dataclass(frozen=True, slots=True)
class History:
    """Exported by PodHistory."""

    started_at: float | None = None  # the workload's start, by the cluster's clock
    owners: tuple[str, ...] = ()  # the uids of the workloads between ours and its pods
    pods: Mapping[str, PodRecord] = field(default_factory=dict)  # by uid, oldest first
    indexes: IndexStatus | None = None  # as last seen


class Span(NamedTuple):
    """A time in one stage, in whole seconds by the cluster's clock."""

    stage: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Timeline:
    """What is known of a workload's stages, beyond what its pods' own times tell. Exported by StageLog."""

    created_at: float = 0.0
    resumed_at: float | None = None  # when it last left a queue
    seen: tuple[Span, ...] = ()


class RunKey(NamedTuple):
    pod_uid: str
    container: str
    number: int


@dataclass(frozen=True, slots=True)
class Cursor:
    """The last line delivered of one container run. Stamps are in nanoseconds."""

    stamp: int = 0
    digest: int = 0  # of the line with its stamp
    nth: int = 0  # among lines that are the same in both; 0 before the first line
    newest: int = 0  # the highest stamp delivered, since stamps step backwards


@dataclass(frozen=True, slots=True)
class LogPosition:
    """How much the reader has been told of one container run. Written by LogPositions."""

    cursor: Cursor = field(default_factory=Cursor)
    start_reported: bool = False
    exhausted: bool = False  # nothing more can be had of its log
    end_reported: bool = False


@dataclass(frozen=True, slots=True)
class GraceTimer:
    """How long one cause of trouble has lasted. Written by GraceTimers."""

    container: str
    age: float  # the most that the cause can have lasted before it was first seen
    spent: float = 0.0
    evidence: int = 0  # the version of the latest failure that was reported within the grace
    reported: tuple[int, ...] = ()  # fingerprints of what has been said of it


@dataclass(frozen=True, slots=True)
class WorkloadState:
    target: Target = field(default_factory=Target)
    history: History = field(default_factory=History)
    verdict: Ending | None = None  # written by Decider
    timers: Mapping[str, GraceTimer] = field(default_factory=dict)  # by cause
    positions: Mapping[RunKey, LogPosition] = field(default_factory=dict)
    drained: bool = False  # after the verdict, every log was read to its end. Written by LogPositions
    # What a clean-up in another process goes by. All three are written by Run.
    ending: Ending | None = None
    unread: tuple[Gap, ...] = ()
    early_fate: str = ""  # if `observe` has given up on it: deleted, stopped or suspended
    timeline: Timeline = field(default_factory=Timeline)


@dataclass(frozen=True, slots=True)
class TimeSpent:
    """Exported by Budget."""

    began: float = 0.0  # the wait's start, by its host's clock
    elapsed: float = 0.0
    queued_for: float = 0.0


@dataclass(frozen=True, slots=True)
class Reported:
    """Exported by Outbox."""

    keys: tuple[str, ...] = ()  # of the notices that are given only once
    undelivered: tuple[Notice, ...] = ()
    gaps: tuple[Gap, ...] = ()
    output_failed: bool = False  # the reader took lines that it could not write


@dataclass(frozen=True, slots=True)
class Selection:
    """Workloads that have these labels join the wait, if they were created since then."""

    selector: str
    since: float  # by the cluster's clock


@dataclass(frozen=True, slots=True)
class LaterSteps:
    """Of a manifest that says what comes first. Written by Order."""

    ends_with_companions: bool = False  # that come after its last workload, and are not yet applied
    parked_in: str = ""  # the Secret that holds what is still to be submitted


@dataclass(frozen=True, slots=True)
class WaitState:
    workloads: tuple[WorkloadState, ...] = field(default_factory=lambda: (WorkloadState(),))
    time: TimeSpent = field(default_factory=TimeSpent)
    silent_for: float = 0.0  # written by SilenceTimer
    reported: Reported = field(default_factory=Reported)
    others: tuple[WaitState, ...] = ()  # where several workloads are followed, the waits after this first one
    selection: Selection | None = None
    later_steps: LaterSteps = field(default_factory=LaterSteps)

    @property
    def each(self) -> tuple[WaitState, ...]:
        return self, *self.others

    @property
    def target(self) -> Target:
        return self.workloads[-1].target

    def export(self) -> WaitState:
        return self
