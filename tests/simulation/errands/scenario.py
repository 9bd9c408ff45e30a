"""What is played, and how a seed picks it."""

import random
from dataclasses import dataclass, replace

from tests.simulation.network import Fault

NAME = "work"


@dataclass(frozen=True)
class Call:
    what: str = "rerun"  # or: delete
    at: float = 0.0
    run_id: str = "a"
    force: bool = True
    ends_by: str = ""  # kill or signal
    step: int = 0  # of its requests, at which that comes


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    calls: tuple = (Call(),)
    faults: tuple = ()
    works_for: float = 2.0
    stops_after: float = 0.0
    fails: bool = False
    queued: bool = False
    quota: int | None = None  # of Jobs
    outdated: bool = False  # the cluster no longer takes such a Job
    swapped_at: int | None = None  # somebody else's Job takes the name just before this write


def from_seed(seed):
    chance = random.Random(seed)

    def call():
        return Call(
            what=chance.choice(("rerun",) * 7 + ("delete",)),
            at=chance.choice((0, 0, 0.1, 0.5, 1, 2, 3, 8, 40)),
            run_id=chance.choice("aabcd"),
            force=chance.random() < 0.8,
            ends_by=chance.choice(("", "", "kill", "kill", "signal")),
            step=chance.randrange(1, 70),
        )

    def fault():
        requests = chance.choice(("any", "get", "get", "create", "create", "delete"))
        effect = chance.choice(("lost", "answer-lost", "unanswered", "slow", "slow", "answer-slow", 403, 500))
        first = chance.randrange(20 if requests in ("any", "get") else 3)
        delay = chance.choice((1.5, 5.5, 15)) if "slow" in str(effect) else 0
        return Fault(requests, first, effect, 0 if delay else chance.choice((0, 0, 2.5, 40)), delay)

    scenario = Scenario(
        seed=seed,
        calls=tuple(call() for _ in range(chance.choice((1, 2, 3, 3)))),
        faults=tuple(fault() for _ in range(chance.choice((0, 1, 1, 2)))),
        works_for=chance.choice((2, 2, 500)),
        stops_after=chance.choice((0, 8)),
        fails=chance.random() < 0.25,
        queued=chance.random() < 0.2,
        quota=chance.choice((None,) * 10 + (1, 2)),
        outdated=chance.random() < 0.08,
        swapped_at=chance.randrange(4) if chance.random() < 0.12 else None,
    )
    theme = chance.choice(("", "", "", "", "a retry", "overtaken"))
    if theme == "a retry":
        calls = (replace(call(), what="rerun", at=0, run_id="a"), Call(at=60))
        return replace(scenario, calls=calls, fails=chance.random() < 0.5)
    if theme == "overtaken":  # two others rerun it between two reads of the first
        calls = (Call(), Call(at=0.5, run_id="b"), Call(at=chance.uniform(3, 15), run_id="c"))
        return replace(scenario, calls=calls, faults=(Fault("get", 1, "slow", delay=chance.uniform(5, 16)),))
    return scenario
