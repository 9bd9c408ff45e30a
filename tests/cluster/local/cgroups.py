"""A cgroup for each node, as near to the caller's own as can be, so that its limits hold for pods too."""

import json
from contextlib import suppress
from pathlib import Path

from tests.support import until

MOUNT = Path("/sys/fs/cgroup")
NAME = "jobtrail-cluster"
NEEDED = {"cpu", "memory", "pids"}


class Cgroups:
    """What it changes is recorded in a file, so that the next run can undo it if this one is killed."""

    def __init__(self, record: Path) -> None:
        self._record = record
        self._roots: list[Path] = []

    def create(self) -> None:
        if (MOUNT / "cgroup.controllers").exists():
            self._create_v2()
        else:
            self._create_v1()

    def add(self, node: str) -> list[Path]:
        return [_make(root / node) for root in self._roots]

    def discard(self, node: str) -> None:
        for root in self._roots:
            _remove(root / node)

    def remove(self) -> None:
        if not self._record.exists():
            return
        record = json.loads(self._record.read_text())
        for root in record["roots"]:
            _remove(Path(root))
        with suppress(OSError):  # the kernel refuses if something else has come to rely on them
            _delegate(MOUNT, "-", set(record["enabled"]))

    def _create_v1(self) -> None:
        """One hierarchy for each controller, and on a hybrid system an empty v2 one as well."""
        own = [MOUNT / (name.removeprefix("name=") or "unified") / path for name, path in _own().items()]
        self._claim([folder for folder in own if folder.exists()], enabled=set())

    def _create_v2(self) -> None:
        """A cgroup with processes in it cannot pass controllers down, so look for an ancestor that does."""
        ancestors = [MOUNT / parent for parent in Path(_own()[""]).parents]
        parent = next((each for each in ancestors if _delegated(each) >= NEEDED), MOUNT)
        missing = NEEDED - _delegated(parent)
        self._claim([parent], enabled=missing)
        _delegate(parent, "+", missing)
        _delegate(parent / NAME, "+", _delegated(parent))

    def _claim(self, parents: list[Path], enabled: set[str]) -> None:
        roots = [parent / NAME for parent in parents]
        self._record.write_text(json.dumps({"roots": list(map(str, roots)), "enabled": list(enabled)}))
        self._roots = [_make(root) for root in roots]


def _own() -> dict[str, str]:
    """This process's cgroup in each hierarchy."""
    entries = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controllers: path.lstrip("/") for _, controllers, path in entries}


def _delegated(cgroup: Path) -> set[str]:
    return set((cgroup / "cgroup.subtree_control").read_text().split())


def _delegate(cgroup: Path, sign: str, controllers: set[str]) -> None:
    if controllers:
        (cgroup / "cgroup.subtree_control").write_text(" ".join(sign + name for name in controllers))


def _make(cgroup: Path) -> Path:
    cgroup.mkdir(exist_ok=True)
    if (cgroup / "cpuset.effective_cpus").exists():  # a v1 cpuset is born empty, and so admits no process
        for setting in ("cpuset.cpus", "cpuset.mems"):
            (cgroup / setting).write_text((cgroup.parent / setting).read_text())
    return cgroup


def _remove(cgroup: Path) -> None:
    def gone() -> bool:
        with suppress(OSError):  # busy until its last process has died
            for folder in sorted(cgroup.glob("**/"), reverse=True):
                folder.rmdir()
        return not cgroup.exists()

    until(gone, what=f"{cgroup} to empty")
