"""The plans for a workload that may be healed, and for one that comes after a heal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jobtrail.healing.stored_run import StoredRun
from jobtrail.manifests.documents import Manifest
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import Heal, successor_name
from jobtrail.model.options import Options
from jobtrail.model.record import follows, heals_after, is_placeholder
from jobtrail.model.snapshot import Pod, Workload
from jobtrail.model.submission import REQUEST_ANNOTATION, ROUND_ANNOTATION
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit.plan import Plan
from jobtrail.submit.resumption import Resumption, resumption_of
from jobtrail.submit.steps import Existing, Step

_NODE_LOSS_SHOWS_IN = 60  # seconds


class HealablePlan(Plan):
    def body(self, existing: Existing, request_id: str, cluster_time: float) -> dict[str, Any]:
        """With the heals of this round's earlier tries: a retry keeps their changes and their budget."""
        body, kind = super().body(existing, request_id, cluster_time), self.manifest.kind
        companions = dict.fromkeys(
            (c.api_version, c.kind, c.name) for c in self.companions if c.lasts_for_run
        )
        signed = (each for each in self.companions if each.is_users and each.step <= self.manifest.step)
        shared = [(c.api_version, c.kind, c.name, c.namespace) for c in signed if not c.given_name]
        stored = StoredRun(kind, body, [*companions], shared)
        tries = (
            job
            for job in (*existing.ours, *existing.replaced)
            if job.annotations.get(ROUND_ANNOTATION) == self.submission.round
        )
        inherited = (tuple(filter(stored.still_needs, heals_after(job))) for job in tries)
        return stored.workload_body(max(inherited, key=len, default=()), body["metadata"]["name"])


def plan_class(manifest: Manifest, options: Options) -> type[Plan]:
    return HealablePlan if options.heal and manifest.kind.can_be_healed else Plan


@dataclass(frozen=True)
class SuccessorPlan:
    """Another process may be healing the same run. The fixed name lets only one of them create it."""

    stored: StoredRun
    heals: tuple[Heal, ...]
    old: Workload
    run_label: str
    decided_at: float  # by the cluster's clock
    options: Options

    is_a_heal = True
    is_strict = False  # the server has taken this manifest once
    takes_turns_in = ""

    def name(self, existing: Existing | None = None) -> str:
        return successor_name(self.old.name, self.heals[-1].replaced_uid, len(self.heals) - 1)

    def next_step(self, existing: Existing, request_id: str, cluster_time: float) -> Step:
        if not (namesake := existing.namesake):
            if later := next(filter(self._has_taken_over, existing.ours), None):
                raise SettingsError(f"{later.kind.ref(later.name)} has been started under its run id since")
            return Step("create")
        if not follows(namesake, self.heals[-1].replaced_uid):
            raise SettingsError(f"another {namesake.kind.name} has the name {namesake.name}")
        return Step(
            "claim" if namesake.annotations.get(REQUEST_ANNOTATION) == request_id else "reattach", namesake
        )

    def _has_taken_over(self, other: Workload) -> bool:
        """A pod that was taken away leaves no sign of its heal, so another request may have begun afresh."""
        is_in_line = follows(other, self.old.uid) or any(
            other.uid == each.replaced_uid for each in self.heals
        )
        has_failed = other.deleting or ((ending := by_conditions(other)) and ending.status == "failed")
        is_later = other.created_at >= self.old.created_at and not (is_in_line or is_placeholder(other))
        return (self.old.gone or self.old.deleting) and is_later and not has_failed

    def resumption(self, existing: Existing) -> Resumption | None:
        if not (old := next((job for job in existing.ours if job.uid == self.old.uid), None)):
            return None
        return resumption_of(old, self.stored.body, self.options.resume_indexes, has_changed=False)

    def is_other_work(self, job: Workload) -> bool:
        return False

    def body(self, existing: Existing, request_id: str, cluster_time: float) -> dict[str, Any]:
        body = self.stored.workload_body(self.heals, self.name())
        body["metadata"]["annotations"][REQUEST_ANNOTATION] = request_id
        return body

    def must_stop_first(self, pods: Sequence[Pod], cluster_time: float) -> list[Pod]:
        """A node that cannot make a pod's sandbox often cannot remove it either. It starts no deleted pod."""

        def can_never_start(pod: Pod) -> bool:
            has_heard = pod.acknowledged and cluster_time > pod.deleted_at + _NODE_LOSS_SHOWS_IN
            never_ran = pod.uid in self.heals[-1].unstarted_pods and not any(
                each.runs for each in pod.containers
            )
            return pod.deleting and has_heard and never_ran and not pod.node_lost

        return [pod for pod in pods if not can_never_start(pod)]
