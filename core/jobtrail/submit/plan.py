"""Whether a submission starts a Job or reattaches to one, and what the Job that it starts looks like."""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Literal

from jobtrail.healing.stored_run import CompanionRef, StoredRun, heals_of
from jobtrail.kube.parsing import dig
from jobtrail.manifests.documents import Manifest
from jobtrail.manifests.templates import pod_templates
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import Heal
from jobtrail.model.kinds import JOB, POD, PODS
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Pod, Query, Workload
from jobtrail.model.state import Target
from jobtrail.model.submission import (
    MANIFEST_ANNOTATION,
    PLACEHOLDER_ANNOTATION,
    PLACEHOLDER_GATE,
    REQUEST_ANNOTATION,
    ROUND_ANNOTATION,
    RUN_LABEL,
    SAFE_TTL,
    SERIAL_ANNOTATION,
    SERVER_FIELDS,
    SUSPENDED_ANNOTATION,
    TTL_ANNOTATION,
    UNREAD_ANNOTATION,
    Submission,
)
from jobtrail.pods.verdict import by_conditions

_SUFFIX = 8
_LONGEST_NAME = 63  # a Job's name becomes a label of its pods
_JOB_NAME_LABEL = "job-name"
_SERVERS_SUFFIX = 5  # of a name that the API server generates
_SHORT_PREFIX = 30


@dataclass(frozen=True)
class Step:
    """`claim` takes a Job that this very request created, without hearing the server's answer."""

    action: Literal["claim", "reattach", "delete", "await-deletion", "create"]
    job: Workload | None = None


@dataclass(frozen=True)
class Plan:
    """One request to run a manifest. In each method, `ours` are the workloads that carry its run's label."""

    submission: Submission
    manifest: Manifest
    options: Options
    request_id: str = ""
    cron_job: str = ""  # the name of one whose template is still to be read into `manifest`
    companions: Sequence[CompanionRef] = ()  # those that last for the run, which a heal must hand on
    heals: tuple[Heal, ...] = ()  # of earlier tries
    made_at: float = 0.0  # by the cluster's clock, if that was later than the start of the wait

    @property
    def run_label(self) -> str:
        return _digest(self.submission.run_id)[:32]

    def continuing(self, ours: Sequence[Workload]) -> "Plan":
        """With the heals of this round's earlier tries: a retry keeps their changes and their budget."""
        if not self._may_heal:
            return self
        tries = (job for job in ours if job.annotations.get(ROUND_ANNOTATION) == self.submission.round)
        still_needed = StoredRun(self.manifest.kind, self.manifest.body).still_needs
        inherited = (tuple(filter(still_needed, heals_of(job))) for job in tries)
        return replace(self, heals=max([self.heals, *inherited], key=len))

    @property
    def _may_heal(self) -> bool:
        return bool(self.options.heal) and self.manifest.kind.can_be_healed

    def next_step(self, ours: Sequence[Workload], namesake: Workload | None) -> Step:
        """`namesake` has the name that a new Job needs."""
        is_ours = bool(namesake and namesake.labels.get(RUN_LABEL) == self.run_label)
        if namesake and is_ours:  # it was read after the list, so it may be newer, or missing there
            ours = [*(job for job in ours if job.uid != namesake.uid), namesake]
        if step := self._step_for_earlier_tries(ours):
            return step
        if not namesake:
            return Step("create")
        if namesake.deleting:
            return Step("await-deletion", namesake)
        finished = bool(by_conditions(namesake))
        if is_ours or (finished and self.options.replace):
            return Step("delete", namesake)
        way_out = "turn on `replace`" if finished else "wait until it has finished"
        ref = namesake.kind.ref(namesake.name)
        raise SettingsError(
            f"{ref} exists already, and is not this step's; use generateName, or {way_out}", "manifest"
        )

    def _step_for_earlier_tries(self, ours: Sequence[Workload]) -> Step | None:
        for job in ours:
            if job.annotations.get(REQUEST_ANNOTATION) == self.request_id:
                return Step("claim", job)
        for job in sorted(ours, key=_serial, reverse=True):
            if job.deleting or (job.suspended and SUSPENDED_ANNOTATION in job.annotations):
                continue
            ending = by_conditions(job)
            same_round = job.annotations.get(ROUND_ANNOTATION, "") == self.submission.round
            if not ending:
                called_off = not same_round and self.options.on_give_up in (None, "delete")
                return Step("delete" if called_off else "reattach", job)
            outdated = self.options.replace and self.has_other_manifest(job)
            if ending.status == "succeeded" and same_round and not outdated:
                return Step("reattach", job)
        return None

    def has_other_manifest(self, job: Workload) -> bool:
        """A Job of the first release does not say which manifest it was made from."""
        return job.annotations.get(MANIFEST_ANNOTATION) not in (None, self._manifest_digest)

    def owes_log_of(self, job: Workload) -> bool:
        """Whether an earlier try has finished with nobody to show its log, as when its process was killed."""
        unread = UNREAD_ANNOTATION in job.annotations and job.labels.get(RUN_LABEL) == self.run_label
        return unread and self.options.show_log and bool(by_conditions(job))

    def pod_queries(self, ours: Sequence[Workload]) -> list[Query]:
        """Where the pods of earlier tries are found, even after their Job has gone.

        Pods have the run's label, except a TrainJob's and those of the first release. So ask by name too.
        """
        kind = self.manifest.kind
        names = [self.job_name(ours), *(job.name for job in sorted(ours, key=_serial)[-1:])]
        by_name = [Query(PODS, kind.pod_label or _JOB_NAME_LABEL, name) for name in dict.fromkeys(names)]
        return [Query(PODS, RUN_LABEL, self.run_label), *(by_name if kind is not POD else ())]

    def still_running(self, pods: Sequence[Pod], ours: Sequence[Workload]) -> list[Pod]:
        """Of what `pod_queries` found, the pods that must stop before another try starts."""
        kind = self.manifest.kind
        finished = {job.name for job in ours if by_conditions(job) and not job.deleting}

        def may_work(pod: Pod) -> bool:
            is_a_try = bool(pod.owners) or pod.labels.get(RUN_LABEL) == self.run_label
            only_serves = kind.idle_role and pod.labels.get(kind.role_label or "") == kind.idle_role
            idles = only_serves and pod.labels.get(kind.pod_label or "") in finished
            return PLACEHOLDER_GATE not in pod.gates and (pod.deleting or (is_a_try and not idles))

        return [pod for pod in pods if not pod.over and may_work(pod)]

    def can_never_start(self, pod: Pod, cluster_time: float) -> bool:
        """Whether a pod of an earlier try need not be waited for, though it has not gone."""
        return False

    def job_name(self, ours: Sequence[Workload]) -> str:
        """The same for a repeated request, so that the API server itself refuses a twin."""
        if not self.manifest.generated:
            return self.manifest.name
        suffix = _digest(f"{self.submission.run_id}\0{self.submission.round}\0{_next_serial(ours)}")[:_SUFFIX]
        return name_prefix(self.manifest) + suffix

    def job_body(self, ours: Sequence[Workload]) -> dict[str, Any]:
        body = copy.deepcopy(self.manifest.body)
        body.pop("status", None)
        added = {
            ROUND_ANNOTATION: self.submission.round,
            SERIAL_ANNOTATION: str(_next_serial(ours)),
            REQUEST_ANNOTATION: self.request_id,
            MANIFEST_ANNOTATION: self._manifest_digest,
        }
        if self.options.show_log and not self.manifest.generated:  # only a fixed name has to be freed
            added[UNREAD_ANNOTATION] = "true"
        path = self.manifest.kind.ttl
        if path and isinstance(ttl := dig(body, path), int) and 0 <= ttl < SAFE_TTL:
            dig(body, path[:-1])[path[-1]] = SAFE_TTL
            added[TTL_ANNOTATION] = str(ttl)
        metadata = {key: value for key, value in body["metadata"].items() if key not in SERVER_FIELDS}
        if (
            self.manifest.kind is POD
        ):  # a pod that has one is taken for a Job's, whose name is never used again
            metadata.pop("generateName", None)
        given = metadata.get("annotations") or {}
        theirs = {key: value for key, value in given.items() if not key.startswith("jobtrail/")}
        body["metadata"] = metadata | {"name": self.job_name(ours), "annotations": theirs | added}
        # The server gives a Job that has no labels those of its pods, ours included. So it must get none.
        inherits = self.manifest.kind is JOB and not metadata.get("labels")
        for labelled in (None if inherits else body, *pod_templates(self.manifest.kind, body)):
            _add_labels(labelled, self.submission.labels, self.run_label)
        if not self._may_heal:
            return body
        return StoredRun(self.manifest.kind, body, self.companions).workload_body(self.heals, self.request_id)

    @property
    def _manifest_digest(self) -> str:
        return _digest(json.dumps(self.manifest.body, sort_keys=True))[:32]


def name_prefix(manifest: Manifest, *, shortest: bool = False) -> str:
    """Our suffix is longer than the server's, and must not make a name too long that would have fitted.

    Pods' host names are made of the workload's name, and any index and role.
    """
    name, spec = manifest.name, manifest.body["spec"]
    room = _LONGEST_NAME - _SUFFIX
    if manifest.kind.has_roles and len(name) > _SHORT_PREFIX:
        room = min(room, len(name) + _SERVERS_SUFFIX - _SUFFIX)
    elif spec.get("completionMode") == "Indexed" and isinstance(count := spec.get("completions"), int):
        room -= len(f"-{max(0, count - 1)}")
    return name[: min(room, _SHORT_PREFIX) if shortest else room]


def pinned(target: Target, workload: Workload, *, submitted: bool) -> Target:
    """The target, fixed on this very workload, so that no namesake can take its place."""
    is_new = is_created_by(workload, target)
    submitted = submitted or is_new
    return replace(
        target,
        name=workload.name,
        uid=workload.uid,
        submitted=submitted,
        ttl=_original_ttl(workload) if submitted else None,
        already_finished=bool(by_conditions(workload)) and not is_new,
        unanswered_create=None,
        heals=heals_of(workload),
        placeholder_for=workload.annotations.get(PLACEHOLDER_ANNOTATION, ""),
    )


def is_created_by(workload: Workload, target: Target) -> bool:
    """Whether it comes from the create that the target has had no answer to."""
    create = target.unanswered_create
    return create is not None and workload.annotations.get(REQUEST_ANNOTATION) == create.request_id


def _original_ttl(job: Workload) -> int | None:
    ttl = job.annotations.get(TTL_ANNOTATION, "")
    return int(ttl) if ttl.isdecimal() else None


def _add_labels(labelled: Any, unless_set: Mapping[str, str], run_label: str) -> None:
    """Whatever is malformed is left as it is, for the API server to refuse in its own words."""
    for field in ("metadata", "labels"):
        if not isinstance(labelled, dict):
            return
        labelled[field] = labelled.get(field) or {}
        labelled = labelled[field]
    if isinstance(labelled, dict):
        labelled.update({**unless_set, **labelled, RUN_LABEL: run_label})


def _serial(job: Workload) -> int:
    serial = job.annotations.get(SERIAL_ANNOTATION, "")
    return int(serial) if serial.isdecimal() else 0


def _next_serial(ours: Sequence[Workload]) -> int:
    return max(map(_serial, ours), default=0) + 1


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogateescape")).hexdigest()
