"""From a line being printed to its being shown. All the followers read the same Job at once."""

import random
import time
from contextlib import ExitStack
from statistics import median

from benchmarks.bench import Bench
from benchmarks.figures import Figure, later
from benchmarks.process import Timed
from benchmarks.puppet import READY, Puppet

LONGEST_PAUSE = 0.1


def measure(bench: Bench) -> list[Figure]:
    count, chance = bench.size(200, quick=40), random.Random(0)
    with bench.cluster.namespace() as ns, Puppet(ns) as puppet, ExitStack() as stack:
        ns.create(puppet.manifest)
        ns.running_pod()
        commands = {
            "jobtrail": bench.commands.step(ns.kubeconfig),
            "kubectl logs -f": bench.commands.kubectl(ns.kubeconfig, "logs", "-f", "job/work"),
            "stern": bench.commands.stern(ns.kubeconfig),
        }
        followers = {name: stack.enter_context(Timed(command)) for name, command in commands.items()}
        for follower in followers.values():
            follower.wait_for(READY)

        said: dict[bytes, float] = {}
        for line in (b"line %d." % number for number in range(count)):
            time.sleep(chance.uniform(0, LONGEST_PAUSE))  # uneven, so as to fall in step with no timer
            said[line] = puppet.say(line)
        delay = {
            name: 1000 * median(follower.arrival(line) - moment for line, moment in said.items())
            for name, follower in followers.items()
        }
    return [Figure("printed to shown", "ms", delay.pop("jobtrail"), later(20, "kubectl logs -f"), delay)]
