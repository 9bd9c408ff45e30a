"""The Jobs of a soak, drawn by chance."""

import time
from dataclasses import dataclass
from random import Random

from benchmarks import numbered
from tests.cluster import Namespace, Node
from tests.cluster.api import Object

WIDTH = 1000
QUIET, STEADY, LOUD = 2, 50, 700  # lines a second; a loud Job fills a 10 MiB log in 15 s


@dataclass(frozen=True)
class Shape:
    exit_code: int
    spec: Object
    restart_policy: str = "Never"


SHAPES = {
    "retried": Shape(0, {"backoffLimit": 6}),
    "fragile": Shape(0, {"backoffLimit": 0}),  # fails if its pod is killed
    "failing": Shape(1, {"backoffLimit": 1}),
    "restarting": Shape(1, {"backoffLimit": 1}, "OnFailure"),
    "indexed": Shape(0, {"backoffLimit": 6, "completionMode": "Indexed", "completions": 2, "parallelism": 2}),
}


@dataclass(frozen=True)
class Plan:
    name: str
    shape: Shape
    rate: int
    seconds: float

    def manifest(self, ns: Namespace, node: Node) -> Object:
        """Its pods print until a set time, so a killed one does not start the work over."""
        script = numbered.printer(2 * self.rate, self.rate, WIDTH, until=time.time() + self.seconds)
        return ns.manifest(
            f"{script}; exit {self.shape.exit_code}",
            self.name,
            pod=node.pod_spec | {"restartPolicy": self.shape.restart_policy},
            spec=self.shape.spec,
        )


def marathon(seconds: float) -> Plan:
    return Plan("marathon", SHAPES["retried"], LOUD, seconds)


def draw(chance: Random, serial: int, longest: float) -> Plan:
    shape, rate = chance.choice(list(SHAPES)), chance.choice([QUIET, STEADY, LOUD])
    return Plan(f"{shape}{serial}", SHAPES[shape], rate, min(longest, chance.uniform(10, 70)))
