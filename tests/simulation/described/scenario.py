"""What is played, and how a seed picks it."""

import json
import random
from dataclasses import dataclass, replace

from tests.simulation.network import Fault
from tests.simulation.scenario import Interruption, Invocation

NAME = "work"
SUCCESS = ("Done", "Passed")
_UNFORESEEN = (("Done", "Halted"), ("Done", None), ("Cancelled", "Passed"))
PATIENCE = 1400  # seconds; the timeout where there is a standstill
# In the first three, the operator makes the driver only once the helper has run for a while.
_STANDSTILLS = ("helper-dies", "dead-helper-is-deleted", "helper-dies-later", "operator-stops", "long-pause")


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    ending: tuple = SUCCESS  # the phase and the outcome, once a driver has exited 0
    failures: int = 0  # so many drivers fail before one succeeds
    reruns: int = 0  # by the operator
    interval: float = 1.0  # between a driver's lines
    stops_by: str = ""  # or the field of the description: suspend, stop
    check_owners: bool = False
    has_ttl: bool = False
    generated: bool = False
    leftover: bool = False  # a finished pod of an earlier namesake has its labels
    standstill: str = ""  # or one of _STANDSTILLS
    timeout: float | None = None
    faults: tuple = ()
    invocations: tuple = (Invocation(),)

    @property
    def is_hopeless(self):
        return self.standstill in ("helper-dies", "operator-stops")

    @property
    def options(self):
        labels = {"batch": "{name}"}
        kind = {
            "kind": "Batch",
            "group": "example.test",
            "ended": {"status.phase": ["Done", "Failed", "Cancelled"]},
            "succeeded": {"status.phase": "Done", "status.outcome": "Passed"},
            "pods": [
                {"labels": labels | {"role": "driver"}, "role": "role"},
                {"labels": labels | {"role": "helper"}, "role": "role", "show": False},
            ],
            "idle_roles": "helper",
            "parallel": False,
            "check_owners": self.check_owners,
        }
        ways = {"suspend": {"suspend": "spec.suspend"}, "stop": {"stop": {"spec.cancel": True}}}
        kind |= ways.get(self.stops_by, {}) | ({"ttl": "spec.ttl"} if self.has_ttl else {})
        if self.standstill not in ("", "long-pause"):
            kind |= {"replicas": "spec.roles.*", "never_replaced": "helper"}
        return {"kinds": json.dumps(kind), "timeout": PATIENCE if self.standstill else self.timeout}

    @property
    def manifest(self):
        metadata = {"generateName": f"{NAME}-"} if self.generated else {"name": NAME}
        spec = {"roles": {"driver": {"replicas": 1}, "helper": {"replicas": 1}}}
        return {"apiVersion": "example.test/v1", "kind": "Batch", "metadata": metadata, "spec": spec}


def from_seed(seed):
    chance = random.Random(seed)

    def invocation(how):
        what, delay = chance.choice(("", "kill", "signal")), chance.choice((0, 0, 2, 6))
        interruption = Interruption(what, chance.randrange(1, 70), delay) if what else None
        after = 0 if how == "start" else chance.choice((0, 3, 40))
        return Invocation(how, after, interruption=interruption, in_parts=chance.random() < 0.4)

    def fault():
        requests = chance.choice(("any", "get", "list", "watch", "log", "create", "patch", "batches"))
        effect = chance.choice(("lost", "answer-lost", "unanswered", 429, 500))
        first = chance.randrange(30 if requests == "any" else 3)
        return Fault(requests, first, effect, chance.choice((0, 0, 2.5)))

    sequels = (chance.choice(("resume", "again")) for _ in range(chance.choice((1, 2))))
    scenario = Scenario(
        seed=seed,
        ending=chance.choice((SUCCESS,) * 3 + _UNFORESEEN),
        failures=chance.choice((0, 0, 1, 2)),
        reruns=chance.choice((0, 1)),
        interval=chance.choice((1, 1, 10)),
        stops_by=chance.choice(("", "suspend", "stop")),
        check_owners=chance.random() < 0.5,
        has_ttl=chance.random() < 0.5,
        generated=chance.random() < 0.3,
        leftover=chance.random() < 0.3,
        timeout=chance.choice((None, None, None, 15)),
        faults=tuple(fault() for _ in range(chance.choice((0, 0, 1, 2)))),
        invocations=tuple(map(invocation, ("start", *sequels))),
    )
    if chance.random() < 0.15:  # it is given up on in its second try, and so has something to keep
        return replace(scenario, failures=1, reruns=1, interval=10, timeout=45)
    if chance.random() < 0.25:
        standstill = chance.choice(_STANDSTILLS)
        first, *rest = scenario.invocations  # most interruptions would come before the standstill
        invocations = (first, *(replace(each, interruption=None) for each in rest))
        scenario = replace(scenario, failures=int(standstill == "long-pause"), reruns=1, interval=30)
        return replace(scenario, standstill=standstill, timeout=None, invocations=invocations)
    return scenario
