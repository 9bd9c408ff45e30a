"""What the cluster looks like at one moment, cut down to what decisions need. Times are epoch seconds."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from jobtrail.model.indexes import IndexStatus
from jobtrail.model.kinds import ABOUT, NAME, Kind, Labels, PodSet, Resource

Role = Literal["init", "sidecar", "main"]
PLACEHOLDER = re.compile(r"\{([^{}]+)}")  # in the labels of a kind's description


@dataclass(frozen=True, slots=True)
class Query:
    """The objects of one resource whose field or label has one value."""

    resource: Resource
    field: str
    value: str


@dataclass(frozen=True, slots=True)
class Condition:
    type: str
    true: bool
    reason: str = ""
    message: str = ""
    since: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Object:
    uid: str
    name: str
    version: int = 0
    created_at: float = 0.0
    labels: Mapping[str, str] = field(default_factory=dict)
    owners: tuple[str, ...] = ()
    finalizers: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    deleting: bool = False
    delete_by: float = 0.0  # the end of its grace period, while it is being deleted
    deleted_at: float = 0.0  # and the start of it
    gone: bool = False  # it no longer exists, and this was its last known state

    def value_of(self, field: str) -> str | None:
        """What a query on this field or label compares."""
        return self.name if field == NAME else self.labels.get(field)

    def condition(self, type_: str | None, *, true: bool = True) -> Condition | None:
        return next((each for each in self.conditions if each.type == type_ and each.true == true), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Workload(Object):
    kind: Kind
    annotations: Mapping[str, str] = field(default_factory=dict)  # jobtrail's own annotations
    suspended: bool = False
    can_suspend: bool = True  # provided that its kind can
    state: str = ""  # what stands where its kind's description looks for an ending
    values: Mapping[str, str] = field(default_factory=dict)  # of its kind's placeholders
    start_failure: str = ""  # why its controller's last try to start it failed
    leaves_pods: bool = False  # they run on after its end
    touched: bool = False  # a controller has written its status
    was_edited: bool = False  # its spec has changed since it was created
    managed_by: str = ""
    started_at: float | None = None
    wanted: int = 1  # the children that it should have at work now
    parallel: bool = False
    width: int = 0  # how many pods it starts with, if it is a Job
    parallelism: int = 1
    deadline: int | None = None  # its activeDeadlineSeconds
    completions: int = 1
    tries: int | None = None
    ended_pods: int = 0
    succeeded_pods: int = 0
    ttl: int | None = None
    node: str = ""  # of a bare pod
    completed: str = ""  # the part of a Job's work that has succeeded, such as "indexes 0-2"
    indexes: IndexStatus | None = None  # of an Indexed Job
    has_limit_per_index: bool = False  # so each index fails or completes by itself
    ready: bool = False  # by its own status, a pod is at work
    success_indexes: tuple[range, ...] = ()  # if only these indexes can make it succeed
    is_pinned: bool = False  # its spec names the one node that may run it
    replaces_only_ended: bool = False  # it makes no new pod while a deleted one is still stopping
    selector: tuple[str, str] | None = None  # a label that all its pods have
    containers: tuple[str, ...] = ()  # of its pod template, the one that does the work first
    restart_policy: str = ""  # of its pod template, if it has just one
    cron_job: str = ""  # the name of the one that it is a run of

    @property
    def shares(self) -> int:
        """How many pods must succeed. A work queue has no `completions`, and waits for all its pods."""
        return max(self.completions, self.width)

    def role_of(self, pod: Pod) -> str:
        """Blank where all pods play the same part."""
        return self.kind.role_of(pod)

    def filled(self, template: str) -> str:
        values = {"name": self.name, "uid": self.uid, **self.values}
        return PLACEHOLDER.sub(lambda placeholder: values.get(placeholder[1], ""), template)

    def selects(self, labels: Labels, thing: Object) -> bool:
        return all(thing.value_of(key) == self.filled(value) for key, value in labels.items())

    def set_of(self, pod: Pod) -> PodSet | None:
        return next((each for each in self.kind.pods if self.selects(each.labels, pod)), None)

    def shown_in(self, pod: Pod) -> tuple[str, ...] | None:
        """Patterns of the containers whose logs are shown, unless the user names others. None is all."""
        return its.shown if (its := self.set_of(pod)) else None


@dataclass(frozen=True, slots=True)
class Exit:
    code: int
    reason: str = ""
    message: str = ""
    at: float | None = None


@dataclass(frozen=True, slots=True)
class Run:
    """One life of a container. A restart begins the next."""

    number: int
    started_at: float | None = None
    exit: Exit | None = None
    previous: bool = False  # its log is served only as the container's previous one


@dataclass(frozen=True, slots=True)
class RestartRule:
    """A container is restarted if its exit code is among these, or with `inverted`, if it is not."""

    codes: tuple[int, ...]
    inverted: bool = False
    restarts_all: bool = False  # and so is every other container of the pod

    def matches(self, exit_: Exit) -> bool:
        return (exit_.code in self.codes) != self.inverted


@dataclass(frozen=True, slots=True, kw_only=True)
class Container:
    name: str
    role: Role = "main"
    image: str = ""
    waiting: str = ""  # the reason, while it waits
    message: str = ""
    restarts: int = 0
    memory_limit: float = 0  # in bytes; 0 if it has none
    memory_request: float = 0
    started: bool = True  # false while it runs, and has not passed its start-up probe
    has_post_start_hook: bool = False
    has_pre_stop_hook: bool = False
    restart_policy: str = ""  # its own, which overrules the pod's
    restart_rules: tuple[RestartRule, ...] = ()
    runs: tuple[Run, ...] = ()  # the cluster remembers the last two

    @property
    def running(self) -> bool:
        return bool(self.runs) and self.runs[-1].exit is None

    @property
    def exit(self) -> Exit | None:
        """How it ended, unless it runs or waits to run again."""
        return self.runs[-1].exit if self.runs and not self.waiting else None

    @property
    def rule_met(self) -> RestartRule | None:
        """The first that its exit matches, which alone counts."""
        return next((rule for rule in self.restart_rules if self.exit and rule.matches(self.exit)), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Pod(Object):
    node: str = ""
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    restart_policy: str = "Never"
    name_reusable: bool = False  # a replacement would have the same name
    annotations: Mapping[str, str] = field(default_factory=dict)  # only the short ones
    gates: tuple[str, ...] = ()
    node_selector: str = ""  # as a label selector, while it has no node
    acknowledged: bool = False  # its kubelet has reported on it
    default_container: str = ""
    memory_limit: float = 0  # of the whole pod, in bytes; 0 if only its containers have limits
    memory_request: float = 0
    containers: tuple[Container, ...] = ()

    @property
    def over(self) -> bool:
        return self.gone or self.phase in ("Succeeded", "Failed")

    @property
    def live(self) -> bool:
        return not self.over and not self.deleting

    @property
    def running(self) -> bool:
        return not self.over and any(container.running for container in self.containers)

    @property
    def node_lost(self) -> bool:
        """When a node stops answering, the node controller sets Ready to false on its pods.

        A kubelet would also set ContainersReady to false, so the two disagree only on a lost node.
        """
        unready = self.condition("Ready", true=False)
        if not unready or unready.reason == "ReadinessGatesNotReady":
            return False
        return unready.reason == "NodeNotReady" or bool(self.condition("ContainersReady"))

    @property
    def at_work(self) -> bool:
        """A native sidecar that runs by itself does no work."""
        return not self.over and any(each.running and each.role != "sidecar" for each in self.containers)

    @property
    def may_restart_work(self) -> bool:
        work = (each for each in self.containers if each.role != "sidecar")
        by_container = any(each.restart_rules or each.restart_policy not in ("", "Never") for each in work)
        by_another = any(rule.restarts_all for each in self.containers for rule in each.restart_rules)
        return by_container or by_another or self.restart_policy != "Never"

    @property
    def restarts_all(self) -> bool:
        """The kubelet sets the condition only a moment after the exit that leads to it."""
        by_rule = any(each.rule_met and each.rule_met.restarts_all for each in self.containers)
        return by_rule or bool(self.condition("AllContainersRestarting"))

    def final_exit(self, container: Container) -> Exit | None:
        """How it ended, unless it is going to be restarted."""
        if not (exit_ := container.exit) or self.over:
            return exit_
        policy = container.restart_policy or self.restart_policy
        # A pod that always restarts is no workload, so there a success counts.
        by_policy = container.restart_policy == "Always" or (policy != "Never" and exit_.code)
        return None if container.rule_met or by_policy or self.restarts_all else exit_

    def tag(self, key: str) -> str:
        """A label, or else an annotation."""
        return self.labels.get(key) or self.annotations.get(key, "")

    def container(self, name: str) -> Container | None:
        return next((each for each in self.containers if each.name == name), None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Event(Object):
    about: str  # a uid
    about_name: str = ""
    about_kind: str = ""
    container: str = ""
    warning: bool = True
    reason: str = ""
    message: str = ""
    reporter: str = ""
    last_seen: float = 0.0

    def value_of(self, field: str) -> str | None:
        return {NAME: self.name, ABOUT: self.about}.get(field, self.about_name)


@dataclass(frozen=True, slots=True, kw_only=True)
class Admission(Object):
    """Kueue's Workload object: a workload's place in a queue."""

    active: bool = True
    queue: str = ""
    requests: Mapping[str, Decimal] = field(default_factory=dict)  # of all its pods, at the least
    shape: str = ""  # equal for those that a queue could hold alike

    @property
    def was_judged(self) -> bool:
        return not self.active or any(each.type == "QuotaReserved" for each in self.conditions)


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    workload: Workload
    children: tuple[Workload, ...] = ()
    pods: tuple[Pod, ...] = ()  # oldest first
    events: Mapping[str, tuple[Event, ...]] = field(default_factory=dict)  # by subject's uid, oldest first
    admissions: tuple[Admission, ...] = ()
    # By uid, a reason and a message that Kueue or the scheduler has left out, and that were looked up.
    unsaid: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    admissions_visible: bool = False
    pods_visible: bool = True
    children_visible: bool = True
    events_visible: bool = True
    events_are_stale: bool = False  # the workload's own could not be read afresh
    settled_nodes: Collection[
        str
    ] = ()  # known to have been ready for long enough to have all their DaemonSets
    cluster_time: float = 0.0  # by the API server's clock

    @property
    def started_at(self) -> float | None:
        """A JobSet or a TrainJob does not say, but its Jobs do."""
        times = (child.started_at for child in self.children if child.started_at)
        return self.workload.started_at or min(times, default=None)

    def events_about(self, subject: Object) -> tuple[Event, ...]:
        return self.events.get(subject.uid, ())
