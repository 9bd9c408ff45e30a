"""What every row is given."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import Commands
from tests.cluster import Cluster, running


@dataclass(frozen=True)
class Bench:
    cluster: Cluster
    commands: Commands
    quick: bool

    def size(self, full: int, *, quick: int) -> int:
        return quick if self.quick else full


@contextmanager
def set_up(*, quick: bool = False) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="jobtrail-bench-") as home:
        commands = Commands(Path(home))  # built first, so as not to hold the cluster meanwhile
        with running() as cluster:
            yield Bench(cluster, commands, quick)
