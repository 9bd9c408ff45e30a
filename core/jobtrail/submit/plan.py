"""A request to run one workload: which earlier work is its own, and what the Job that it starts is like."""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jobtrail.kube.parsing import dig, made
from jobtrail.manifests.documents import Companion, Manifest
from jobtrail.manifests.references import Name, rename
from jobtrail.manifests.templates import Origin, pod_templates
from jobtrail.model.heals import successor_name
from jobtrail.model.kinds import JOB, POD, FieldPath
from jobtrail.model.options import Options, default_ttl
from jobtrail.model.paths import passed
from jobtrail.model.record import heals_of, serial
from jobtrail.model.snapshot import Pod, Workload
from jobtrail.model.submission import (
    EXPIRES_LABEL,
    ID_LABEL,
    LASTING_ANNOTATION,
    MANIFEST_ANNOTATION,
    OWNS_ANNOTATION,
    REQUEST_ANNOTATION,
    ROUND_ANNOTATION,
    RUN_LABEL,
    SAFE_TTL,
    SECRETS_ANNOTATION,
    SERIAL_ANNOTATION,
    SERVER_FIELDS,
    TTL_ANNOTATION,
    UNREAD_ANNOTATION,
    USER_LABEL,
    WORK_ANNOTATION,
    MadeUpId,
    StepSubmission,
    Submission,
)
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit import steps
from jobtrail.submit.identity import Work, digest
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.resumption import Resumption, resumption_of, try_to_resume
from jobtrail.submit.steps import Existing, Step

_SUFFIX = 8
_LONGEST_NAME = 63  # a Job's name becomes a label of its pods
_SERVERS_SUFFIX = 5  # of a name that the API server generates
_SHORT_PREFIX = 30


@dataclass(frozen=True)
class Plan:
    submission: Submission
    manifest: Manifest
    options: Options
    work: Work
    companions: Sequence[Companion] = ()
    origin: Origin | None = None  # what is still to be read into `manifest`
    takes_turns_in: str = ""  # the uid of a CronJob that allows only one of its Jobs to run
    adopted_label: str = ""
    skipped: Sequence[tuple[str, str]] = ()  # of the whole manifest; see `Objects`
    own_names: Mapping[Name, str] = field(default_factory=dict)  # to which its references are to lead
    user: str = ""  # the token with which the run signs its companions

    is_a_heal = False
    decided_at = 0.0

    def placed(self, namespace: str, companions: Sequence[Companion], token: str) -> "Plan":
        """With the companions as they will be in the cluster. The manifest, and so its digest, stays."""
        nearby = (each for each in companions if each.given_name and each.namespace == namespace)
        own_names = {(each.kind, each.given_name): each.name for each in nearby}
        user = token if any(each.is_users for each in companions) else ""
        return replace(self, companions=companions, own_names=own_names, user=user)

    # Whose earlier work it goes on with; see `identity`.

    @property
    def has_id(self) -> bool:
        return not isinstance(self.submission.run_id, MadeUpId)

    @property
    def is_strict(self) -> bool:
        return not isinstance(self.submission, StepSubmission) or self.submission.strict

    @property
    def run_label(self) -> str:
        return self.adopted_label or digest(f"{self.submission.run_id}\0{self.work.part}")

    @property
    def former_labels(self) -> list[str]:
        """Those that an earlier release would have given it: alone, or among several."""
        former = self.submission.former_run_id if isinstance(self.submission, StepSubmission) else ""
        texts = [self.submission.run_id, *([former, f"{former}\0{self.work.part}"] if former else [])]
        return list(map(digest, texts))

    def identified(self, earlier: Sequence[Workload], parts: set[str]) -> "Plan":
        """`earlier` are those of its kind under the run id, and `parts` are all those of the manifest."""
        is_derived = isinstance(self.submission, StepSubmission)

        def is_the_same_part(job: Workload) -> bool:
            if work := Work.of(job):
                return work.part == self.work.part
            label, (alone, *formerly) = job.labels[RUN_LABEL], self.former_labels
            if label != alone and (label not in formerly or not self._is_of_this_round(job)):
                return False
            prefixed = self.manifest.generated and job.name.startswith(_name_prefix(self.manifest))
            return len(parts) == 1 or prefixed or job.name == self.manifest.name

        if same := next(filter(is_the_same_part, earlier), None):
            return replace(self, adopted_label=same.labels[RUN_LABEL])
        for job in earlier:
            if not (work := Work.of(job)) or work.part in parts:
                continue
            if is_derived and work.place == self.work.place:
                return replace(self, adopted_label=job.labels[RUN_LABEL])
            has_failed = job.deleting or ((ending := by_conditions(job)) and ending.status == "failed")
            if not (is_derived or has_failed or self.options.replace) and self._is_of_this_round(job):
                raise steps.other_work(job)
        return self

    def is_other_work(self, job: Workload) -> bool:
        if not (earlier := Work.of(job)):  # 0.1.0 recorded no digest, and 0.2.0 another for a CronJob's Job
            is_comparable = MANIFEST_ANNOTATION in job.annotations and not self.submission.from_
            return is_comparable and job.annotations[MANIFEST_ANNOTATION] != self._manifest_digest
        is_same_manifest = job.annotations.get(MANIFEST_ANNOTATION) == self._manifest_digest
        return not is_same_manifest or self.work.has_other_companions(earlier)

    def is_refused_for(self, job: Workload) -> bool:
        return self.is_other_work(job) and not isinstance(self.submission, StepSubmission)

    def _is_of_this_round(self, job: Workload) -> bool:
        return job.annotations.get(ROUND_ANNOTATION, "") == self.submission.round

    # What the Submitter asks.

    def next_step(self, existing: Existing, request_id: str, cluster_time: float) -> Step | Obstacle:
        return steps.next_step(self, existing, request_id, cluster_time)

    def must_stop_first(self, pods: Sequence[Pod], cluster_time: float) -> list[Pod]:
        return list(pods)

    def resumption(self, existing: Existing) -> Resumption | None:
        if not (earlier := try_to_resume(existing.ours, self.submission.round)):
            return None
        asked, has_changed = self.options.resume_indexes, self.is_other_work(earlier)
        return resumption_of(earlier, self.manifest.body, asked, has_changed=has_changed)

    def name(self, existing: Existing) -> str:
        """The same for two requests that must not both run, so that the API server itself refuses one."""
        if not self.manifest.generated:
            if (resumed := self.resumption(existing)) and not resumed.why_not:
                earlier = resumed.earlier
                return successor_name(earlier.name, earlier.uid, serial(earlier) + len(heals_of(earlier)) - 1)
            return self.manifest.name
        seed = f"{self.run_label}\0{_next_serial(existing)}"
        if self.takes_turns_in:
            latest = max(((job.created_at, job.uid) for job in existing.cron_jobs), default=None)
            seed = f"{self.takes_turns_in}\0{latest}"
        return _name_prefix(self.manifest) + digest(seed)[:_SUFFIX]

    def may_have_generated(self, name: str) -> bool:
        return self.manifest.generated and name.startswith(_name_prefix(self.manifest, shortest=True))

    def body(self, existing: Existing, request_id: str, cluster_time: float) -> dict[str, Any]:
        kind, body = self.manifest.kind, copy.deepcopy(self.manifest.body)
        body.pop("status", None)
        rename(body, self.own_names)
        labels = {RUN_LABEL: self.run_label} | (
            {ID_LABEL: digest(self.submission.run_id)} if self.has_id else {}
        )
        labels |= {USER_LABEL: self.user} if self.user else {}
        added = self._annotations(existing, request_id)
        if (ttl := self._ttl) is not None:
            added[TTL_ANNOTATION] = str(ttl)
            if kind.ttl:
                _set(body, kind.ttl, max(ttl, SAFE_TTL))
        if self.options.on_finish != "keep" and not passed(kind.defaults_unless, body):
            for path, value in kind.defaults:
                if dig(body, path) is None:
                    _set(body, path, value)
        metadata = {key: value for key, value in body["metadata"].items() if key not in SERVER_FIELDS}
        if kind is POD:  # a pod that has one is taken for a Job's, whose name is never used again
            metadata.pop("generateName", None)
        given = metadata.get("annotations") or {}
        theirs = {key: value for key, value in given.items() if not key.startswith("jobtrail/")}
        body["metadata"] = metadata | {"name": self.name(existing), "annotations": theirs | added}
        # The server gives a Job that has no labels those of its pods, ours included. So it must get none.
        inherits = kind is JOB and not metadata.get("labels")
        for labelled in (None if inherits else body, *pod_templates(kind, body)):
            _add_labels(labelled, self.submission.labels, labels)
        if ttl is not None and kind is not JOB:  # the MPI operator, for one, applies its TTL only to pods
            _add_labels(body, {}, {EXPIRES_LABEL: str(int(cluster_time) + ttl)})
        return body

    @property
    def own_ttl(self) -> int | None:
        ttl = dig(self.manifest.body, self.manifest.kind.ttl)
        return ttl if isinstance(ttl, int) and ttl >= 0 else None

    @property
    def _ttl(self) -> int | None:
        """For how long it is to stay after its end. None is for good, or a TTL for the server to refuse."""
        if dig(self.manifest.body, self.manifest.kind.ttl) is not None or self._lasting_workload:
            return self.own_ttl
        return default_ttl(self.options)

    @property
    def _lasting_workload(self) -> str:
        return next((each.ref for each in self.companions if each.makes_pods and not each.lasts_for_run), "")

    def _annotations(self, existing: Existing, request_id: str) -> dict[str, str]:
        secrets = (each.name for each in self.companions if each.kind == "Secret" and each.lasts_for_run)
        if_any = {
            UNREAD_ANNOTATION: "true" if self.options.show_log else "",
            LASTING_ANNOTATION: self._lasting_workload,
            OWNS_ANNOTATION: next((each.ref for each in self.companions if each.lasts_for_run), ""),
            SECRETS_ANNOTATION: ",".join(dict.fromkeys(secrets)),
        }
        return {
            ROUND_ANNOTATION: self.submission.round,
            SERIAL_ANNOTATION: str(_next_serial(existing)),
            REQUEST_ANNOTATION: request_id,
            MANIFEST_ANNOTATION: self._manifest_digest,
            WORK_ANNOTATION: self.work.dumps(),
            **{key: value for key, value in if_any.items() if value},
        }

    @property
    def _manifest_digest(self) -> str:
        return digest(json.dumps(self.manifest.body, sort_keys=True))


def _name_prefix(manifest: Manifest, *, shortest: bool = False) -> str:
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


def _set(body: dict[str, Any], path: FieldPath, value: object) -> None:
    """Unless what is above it is malformed, which the API server will say."""
    if all(isinstance(dig(body, path[:depth]) or {}, dict) for depth in range(1, len(path))):
        made(body, *path[:-1])[path[-1]] = value


def _add_labels(labelled: Any, unless_set: Mapping[str, str], ours: Mapping[str, str]) -> None:
    """Whatever is malformed is left as it is, for the API server to refuse in its own words."""
    for part in ("metadata", "labels"):
        if not isinstance(labelled, dict):
            return
        labelled[part] = labelled.get(part) or {}
        labelled = labelled[part]
    if isinstance(labelled, dict):
        for key in (
            (ID_LABEL, EXPIRES_LABEL, USER_LABEL) if RUN_LABEL in ours else ()
        ):  # in a manifest that was dumped
            labelled.pop(key, None)
        labelled.update({**unless_set, **labelled, **ours})


def _next_serial(existing: Existing) -> int:
    return max(map(serial, existing.ours), default=0) + 1
