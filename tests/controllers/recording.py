"""A recording: every change to one workload, to what it owns, and to their events, in the server's order.

The file is JSON lines. The first says which controller wrote the rest, and each later one is a `Step`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.cluster.api import Object
from tests.cluster.namespace import merged

FOLDER = Path(__file__).parent / "recordings"


@dataclass(frozen=True)
class Step:
    verb: str  # "create" with the object, "change" with a merge patch, or "delete" once it has gone
    kind: str
    uid: str
    body: Object

    def __str__(self) -> str:
        return json.dumps([self.verb, self.kind, self.uid, self.body], separators=(",", ":"))


@dataclass(frozen=True)
class Recording:
    controller: str  # with its version
    kubernetes: str
    namespace: str
    steps: tuple[Step, ...]  # the first creates the workload

    @classmethod
    def load(cls, name: str) -> "Recording":
        head, *steps = map(json.loads, (FOLDER / f"{name}.jsonl").read_text().splitlines())
        return cls(**head, steps=tuple(Step(*step) for step in steps))

    def save(self, name: str) -> None:
        head = {"controller": self.controller, "kubernetes": self.kubernetes, "namespace": self.namespace}
        path = FOLDER / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in (json.dumps(head), *self.steps)))

    def states(self) -> Iterator[tuple[Step, dict[str, Object]]]:
        """Each step, with the objects that exist after it, by uid. For tests with no cluster."""
        objects: dict[str, Object] = {}
        for step in self.steps:
            objects = objects | {step.uid: merged(objects.get(step.uid), step.body)}
            if step.verb == "delete":
                del objects[step.uid]
            yield step, objects


def difference(old: Any, new: Any) -> Any:
    """The merge patch that turns one into the other."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {key: difference(old.get(key), value) for key, value in new.items() if old.get(key) != value}
    return changed | dict.fromkeys(sorted(old.keys() - new.keys()))
