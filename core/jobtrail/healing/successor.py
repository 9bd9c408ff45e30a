"""The plan for the workload that takes a healed one's place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jobtrail.healing.stored_run import StoredRun, comes_after
from jobtrail.kube.parsing import dig
from jobtrail.manifests.documents import Manifest
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import POD
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Pod, Workload
from jobtrail.model.state import Target
from jobtrail.model.submission import REQUEST_ANNOTATION, RUN_LABEL, Submission
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit.plan import Plan, Step

_NODE_LOSS_SHOWS_IN = 60  # seconds


@dataclass(frozen=True, kw_only=True)
class SuccessorPlan(Plan):
    """Another process may be healing the same run. The fixed name lets only one of them create it."""

    stored: StoredRun
    placeholder: Target

    @classmethod
    def after(cls, placeholder: Target, stored: StoredRun, options: Options, made_at: float) -> SuccessorPlan:
        manifest = Manifest(stored.kind, stored.body, stored.name, False, placeholder.namespace, ())
        return cls(
            Submission(),
            manifest,
            options,
            heals=placeholder.heals,
            made_at=made_at,
            stored=stored,
            placeholder=placeholder,
        )

    @property
    def run_label(self) -> str:
        labelled = self.stored.body if self.stored.kind is POD else self.stored.body["spec"]["template"]
        return str(dig(labelled, ("metadata", "labels", RUN_LABEL)))

    def continuing(self, ours: Sequence[Workload]) -> SuccessorPlan:
        return self

    def next_step(self, ours: Sequence[Workload], namesake: Workload | None) -> Step:
        if not namesake:
            return Step("create")
        if namesake.annotations.get(REQUEST_ANNOTATION) == self.request_id:
            return Step("claim", namesake)
        if comes_after(namesake, self.placeholder):
            return Step("reattach", namesake)
        if namesake.deleting:
            return Step("await-deletion", namesake)
        if namesake.uid != self.heals[-1].replaced_uid:
            raise SettingsError(f"another {namesake.kind.name} has taken its name")
        # The process that made the placeholder died before it had deleted the old workload.
        verdict = by_conditions(namesake)
        return Step("delete" if verdict and verdict.status == "failed" else "reattach", namesake)

    def can_never_start(self, pod: Pod, cluster_time: float) -> bool:
        """A node that cannot make a pod's sandbox often cannot remove it either. It starts no deleted pod."""
        kubelet_knows = (
            pod.acknowledged and not pod.node_lost and cluster_time > pod.deleted_at + _NODE_LOSS_SHOWS_IN
        )
        never_ran = pod.uid in self.heals[-1].unstarted_pods and not any(each.runs for each in pod.containers)
        return pod.deleting and kubelet_knows and never_ran

    def has_other_manifest(self, job: Workload) -> bool:
        return False

    def job_body(self, ours: Sequence[Workload]) -> dict[str, Any]:
        return self.stored.workload_body(self.heals, self.request_id)
