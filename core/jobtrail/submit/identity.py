"""Which of the workloads under a run id are earlier tries at which part of a manifest.

All the tries at one part share a run label. It follows from the id and the part's name, so it does not depend
on what else is in the manifest. But earlier work may have another, and its label is then taken over: if a
host's template puts the try's number into the name, or if an earlier release made it.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import pbkdf2_hmac, sha256

from jobtrail.manifests.documents import Companion
from jobtrail.model.record import DAMAGED
from jobtrail.model.sizes import MOST_WORKLOADS
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import WORK_ANNOTATION


@dataclass(frozen=True)
class Work:
    """What a workload records of the request that made it."""

    part: str  # its name in the manifest, and its number among those of that name
    place: str  # such as 2/3
    companions: Mapping[str, str] = field(default_factory=dict)  # a digest of each, by a digest of its name

    @classmethod
    def of(cls, workload: Workload) -> "Work | None":
        """None for one that was made before 0.3.0."""
        return _read_work(workload.annotations.get(WORK_ANNOTATION, ""))

    def dumps(self) -> str:
        return json.dumps({"part": self.part, "place": self.place, "companions": self.companions})

    def has_other_companions(self, earlier: "Work") -> bool:
        """A new one may have come with a new workload, and a missing one has gone with its own."""
        has_grown = int(self.place.partition("/")[2]) > int(earlier.place.partition("/")[2])
        return any(
            earlier.companions.get(name, content if has_grown else None) != content
            for name, content in self.companions.items()
        )


@lru_cache(maxsize=2 * MOST_WORKLOADS)  # each part of a manifest is held against each earlier workload
def _read_work(text: str) -> Work | None:
    with suppress(*DAMAGED):
        stored = json.loads(text)
        return Work(stored["part"], stored["place"], stored["companions"])
    return None


def digest(text: str) -> str:
    """It fits a label. The recipes that use it must not change, or a retry after an upgrade starts a twin."""
    return sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]


def digests_of(companions: Sequence[Companion], run_id: str) -> list[tuple[int, str, str]]:
    """Each one's step, and the digests of its name and of its content.

    Anyone who may read the Job sees these, so a Secret's is made too slow for guessing a password.
    """

    def of(each: Companion) -> str:
        content = json.dumps(each.body, sort_keys=True).encode()
        rounds = 50_000 if each.kind == "Secret" else 1
        return pbkdf2_hmac("sha256", content, digest(run_id).encode(), rounds).hex()[:16]

    # The values of `secret_env` are credentials, which may be renewed between two tries at the same work.
    users = (each for each in companions if each.is_users)
    return [(each.step, digest(f"{each.namespace}/{each.ref}")[:8], of(each)) for each in users]
