"""What a kind of workload is to jobtrail. Job and Pod are here, and a kinds file describes each other one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jobtrail.model.paths import Path, Test

if TYPE_CHECKING:
    from jobtrail.model.snapshot import Pod

FieldPath = tuple[str, ...]
Fields = tuple[tuple[FieldPath, object], ...]  # each with a value to be written there
Labels = Mapping[str, str]  # a value may have placeholders, such as {name}; see `Workload.filled`


@dataclass(frozen=True, eq=False)
class Resource:
    """Something that the API server lists."""

    name: str  # with its group, as in Job.batch.volcano.sh, where another kind has the plain name
    group: str
    plural: str
    version: str | None = None  # None: ask the cluster which one it serves, and under which plural

    @property
    def api_name(self) -> str:
        """As an object's `kind` has it."""
        return self.name.partition(".")[0]


@dataclass(frozen=True)
class Child:
    """A workload between the one that we wait for and its pods."""

    kind: Kind
    labels: Labels  # or NAME
    must_succeed: bool = False


@dataclass(frozen=True, kw_only=True)
class PodSet:
    """Some of a workload's pods."""

    labels: Labels  # they are asked for by the first
    role: str = ""  # a label or an annotation, as each of `index` is
    index: tuple[str, ...] = ()
    shown: tuple[str, ...] | None = None  # patterns of the containers whose logs are shown; None is all


@dataclass(frozen=True, eq=False, kw_only=True)
class Verdict:
    """Where an object says how it has ended. `kube/described` turns that into a condition."""

    ended: Test
    succeeded: Test
    failed: Test = ()
    reason: tuple[Path, ...] = ()
    message: tuple[Path, ...] = ()
    ended_at: tuple[Path, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Kind(Resource):
    aliases: tuple[str, ...] = ()
    verdict: Verdict | None = None
    succeeded: str = "Succeeded"
    failed: str = "Failed"
    # Conditions that settle the verdict while pods are still stopping.
    succeeding: str | None = None
    failing: str | None = None
    # Events that outlive the object and tell how it ended.
    success_events: tuple[str, ...] = ()
    failure_events: tuple[str, ...] = ()
    ignored_events: tuple[str, ...] = ()
    suspend: FieldPath | None = None
    stop: Fields = ()  # they end it for good
    can_suspend: Test = ()  # or be stopped, if only some can
    suspended: Test = ()
    start_failed: Test = ()  # and its controller may try again
    ttl: FieldPath | None = None
    edits_rerun: bool = False  # so its TTL stays as it was created
    defaults: Fields = ()  # for one that is submitted,
    defaults_unless: Test = ()  # unless its manifest passes this
    takes_command: bool = True
    pod_template: FieldPath | None = None  # of a Job or a Pod
    templates: tuple[Path, ...] = ()  # of the others' pods
    replicas: tuple[Path, ...] = ()  # to specs that each have `replicas`
    container_overrides: FieldPath | None = None  # with no template, what has `env` and `command`
    children: tuple[Child, ...] = ()
    pods: tuple[PodSet, ...] = ()
    check_owners: bool = True  # `children` has the whole chain of its pods' owners
    parallel: bool = True  # several pods whose logs are shown may run at once
    result_role: str | None = None  # the role whose end is the workload's
    idle_roles: tuple[str, ...] = ()  # their pods only serve the others, and may outlast the workload
    never_replaced: tuple[str, ...] = ()  # the roles whose pods stay as they have ended
    stops_pods: Test = ()  # if only some do that when they end
    index_labels: tuple[str, ...] = ()
    main_containers: tuple[str, ...] = ()  # the conventional name of the container that does the work
    placeholders: Mapping[str, Path] | None = None  # those in its labels that stand for a field
    can_be_healed: bool = False

    @property
    def has_roles(self) -> bool:
        """Whether its pods play different parts, and some may idle on after the verdict."""
        return self is not JOB and self is not POD

    @property
    def pod_label(self) -> str | None:
        """The label of its pods that holds its name."""
        return next(
            (key for each in self.pods for key, value in each.labels.items() if value == "{name}"), None
        )

    def role_of(self, pod: Pod) -> str:
        return next(filter(None, (pod.tag(each.role) for each in self.pods)), "")

    def is_called(self, text: str) -> bool:
        """As kubectl takes it: job, Jobs, jobs.batch."""
        word, _, group = text.strip().lower().partition(".")
        if word in self.aliases:
            return group in ("", self.group)
        is_in_group = group == self.group or (not group and self.name == self.api_name)
        return word in (self.api_name.lower(), self.plural) and is_in_group

    def is_failure_event(self, reason: str) -> bool:
        """The MPI operator appends its launcher pod's reason to the Job's, after a slash."""
        return reason.partition("/")[0] in self.failure_events

    def ref(self, name: str) -> str:
        return f"{self.name.lower()}/{name}"


def undescribed(name: str, group: str) -> Kind:
    """One whose objects can be listed, and never seem to end."""
    return Kind(name, group, f"{name.partition('.')[0].lower()}s")


NAME = "metadata.name"
ABOUT, ABOUT_NAME = "involvedObject.uid", "involvedObject.name"  # of an event
COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"

PODS = Resource("Pod", "", "pods", "v1")
EVENTS = Resource("Event", "", "events", "v1")
ADMISSIONS = Resource("Workload", "kueue.x-k8s.io", "workloads")

JOB = Kind(
    "Job",
    "batch",
    "jobs",
    "v1",
    succeeded="Complete",
    succeeding="SuccessCriteriaMet",
    failing="FailureTarget",
    success_events=("Completed",),
    failure_events=(
        "BackoffLimitExceeded",
        "DeadlineExceeded",
        "PodFailurePolicy",
        "MaxFailedIndexesExceeded",
        "FailedIndexes",
    ),
    suspend=("spec", "suspend"),
    ttl=("spec", "ttlSecondsAfterFinished"),
    pod_template=("spec", "template"),
    can_be_healed=True,
    index_labels=(COMPLETION_INDEX,),
)
POD = Kind("Pod", "", "pods", "v1", pod_template=(), can_be_healed=True)

# Those after Pod are in inputs/kinds.yaml, which is read only when one of them is needed.
BUILT_IN = ("Job", "Pod", "MPIJob", "PyTorchJob", "JobSet", "TrainJob", "SparkApplication", "RayJob")
