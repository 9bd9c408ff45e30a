"""The Jobs under way, and the true verdicts of those that have ended."""

import time
from pathlib import Path

from benchmarks.soaking.jobs import Plan
from benchmarks.soaking.witness import last_lines
from tests.cluster import Namespace, Node
from tests.cluster.api import holds

_PATIENCE = 180  # from a Job's end to its outcome: several frozen connections in a row, and a drain


class Roster:
    def __init__(self, ns: Namespace, node: Node, transcripts: Path) -> None:
        self._ns, self._node, self._transcripts = ns, node, transcripts
        self._ended_at: dict[str, float] = {}
        self.active: list[str] = []
        self.verdicts: dict[str, str] = {}  # read straight from the API server

    def start(self, plan: Plan) -> None:
        self._ns.create(plan.manifest(self._ns, self._node))
        self.active.append(plan.name)

    def retire(self) -> None:
        """Delete each Job that has ended, once jobtrail has said so or has had long enough to."""
        for job in self._ns.list("Job"):
            name = job["metadata"]["name"]
            if name in self.active and holds(job, "Complete", "Failed"):
                self.verdicts[name] = "succeeded" if holds(job, "Complete") else "failed"
                waited = time.monotonic() - self._ended_at.setdefault(name, time.monotonic())
                if self._has_outcome(name) or waited > _PATIENCE:
                    self.active.remove(name)
                    self._ns.delete("Job", name)

    def _has_outcome(self, name: str) -> bool:
        if not (path := self._transcripts / name).exists():
            return False
        with path.open("rb") as file:
            return any(line.startswith(b'{"type": "outcome"') for line in last_lines(file)[-1:])
