"""What a soak found, and whether that is a pass."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.figures import markdown
from benchmarks.soaking.checker import Findings, fifths, is_flat

_EXAMPLES = 5  # of each Job's faults


@dataclass(frozen=True)
class Report:
    jobs: Mapping[str, Findings]
    memory: Mapping[str, Sequence[float]]  # MiB over time, by process
    faults: Counter[str]
    rotations: int
    complaints: str  # the followers' stderr, where only a crash would write

    @property
    def passed(self) -> bool:
        faulty = self.complaints or any(job.faults for job in self.jobs.values())
        return not faulty and all(map(is_flat, self.memory.values()))

    def __str__(self) -> str:
        jobs = self.jobs.values()
        announced = [hole for job in jobs for hole in job.announced]
        lost = sum(hole.last - hole.first + 1 for hole in announced)
        rows: list[tuple[str, object]] = [
            ("Jobs", len(jobs)),
            ("lines shown", f"{sum(job.lines for job in jobs):,}"),
            ("faults", ", ".join(f"{name} {count}" for name, count in sorted(self.faults.items()))),
            ("log rotations", self.rotations),
            ("wrong verdicts", sum(len(job.wrong_verdicts) for job in jobs)),
            ("repeated lines", sum(len(job.repeated) for job in jobs)),
            ("damaged lines", sum(len(job.damaged) for job in jobs)),
            ("unannounced losses", sum(len(job.unannounced) for job in jobs)),
            ("announced gaps", sum(len(job.gap_notices) for job in jobs)),
            ("of those, real losses", f"{len(announced)}, of {lost:,} lines in all"),
            *((f"MiB by fifths, {name}", _course(samples)) for name, samples in self.memory.items()),
            ("result", "passed" if self.passed else "**failed**"),
        ]
        faults = (f"{name}: {fault}" for name, job in self.jobs.items() for fault in job.faults[:_EXAMPLES])
        return "\n".join([markdown(["soak", "found"], rows), "", *faults, self.complaints]).rstrip()


def _course(samples: Sequence[float]) -> str:
    return ", ".join(f"{each:.1f}" for each in fifths(samples)) + (
        " (flat)" if is_flat(samples) else " (grows)"
    )
