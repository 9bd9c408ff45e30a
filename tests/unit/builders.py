"""Snapshots for tests of the decisions, and a wait whose clock the test turns."""

import re
from itertools import accumulate, count
from operator import or_

import yaml

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.diagnosis.rules import with_overrides
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS
from jobtrail.lifecycle.budget import Budget
from jobtrail.manifests.documents import Source, read_objects
from jobtrail.model.checkpoint_format import decode, encode
from jobtrail.model.kinds import JOB
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Condition, Container, Event, Exit, Pod, Run, Snapshot, Workload
from jobtrail.model.state import TimeSpent, WaitState, WorkloadState
from jobtrail.watching.decider import Clocks, Decider
from tests.support import ROOT

MPIJOB, PYTORCHJOB, JOBSET = map(BUILT_IN_KINDS.get, ("MPIJob", "PyTorchJob", "JobSet"))
MPI_ROLE = MPIJOB.pods[0].role

_versions = count(1)


def job(*conditions, **fields):
    true = tuple(each if isinstance(each, Condition) else Condition(each, True) for each in conditions)
    return Workload(
        **{"uid": "job", "name": "work", "kind": JOB, "touched": True, "conditions": true} | fields
    )


def pod(*containers, name="p", **fields):
    defaults = {"uid": name, "name": name, "node": "n", "owners": ("job",), "acknowledged": True}
    return Pod(**defaults | {"containers": containers or (waiting("ContainerCreating"),)} | fields)


def unschedulable(message, **fields):
    return pod(
        Container(name="main"),
        node="",
        conditions=(Condition("PodScheduled", False, "Unschedulable", message),),
        **fields,
    )


def waiting(reason, message="", name="main", image="etl:1", **fields):
    return Container(name=name, image=image, waiting=reason, message=message, **fields)


def running(name="main", **fields):
    return Container(name=name, runs=(Run(0, 1.0),), **fields)


def exited(code, reason="", name="main", message=""):
    return Container(name=name, runs=(Run(0, 1.0, Exit(code, reason, message, 2.0)),))


def event(reason, message="", about="p", **fields):
    version = next(_versions)
    return Event(
        uid=str(version), name="e", version=version, about=about, reason=reason, message=message, **fields
    )


def snapshot(*things, **fields):
    events = [each for each in things if isinstance(each, Event)]
    return Snapshot(
        workload=next((each for each in things if isinstance(each, Workload)), job()),
        pods=tuple(each for each in things if isinstance(each, Pod)),
        events={about: tuple(e for e in events if e.about == about) for about in {e.about for e in events}},
        **fields,
    )


def rules_found(*things, rules=None, **fields):
    diagnosis = Diagnoser(rules and with_overrides(rules)).diagnose(snapshot(*things, **fields))
    return [finding.rule.id for finding in diagnosis.findings]


class Wait:
    """Looks again exactly when the decider asks to, as the loop does."""

    def __init__(self, saved=None, **options):
        self.options = Options.parse(options)
        self.diagnoser = Diagnoser(self.options.rules and with_overrides(self.options.rules))
        limits = Budget(self.options, TimeSpent(), now=0, wall_clock=1)
        self.decider = Decider(saved or WorkloadState(), self.options, self.diagnoser, limits)
        self.now, self.notices, self._keys = 0.0, [], set()

    def saved(self):
        """What a later process would load."""
        decider = self.decider
        state = WorkloadState(
            history=decider.history.export(), verdict=decider.verdict, timers=decider.timers.export()
        )
        return decode(encode(WaitState((state,)))).workloads[0]

    def sees(self, *things, lasting=0, blind=False, **fields):
        """Hold a snapshot for so many seconds. Return the ending, if one comes; `now` then says when."""
        return self.holds(snapshot(*things, **fields), lasting, blind)

    def holds(self, seen, lasting, blind=False):
        since, until = self.now, self.now + lasting
        while True:
            blind_for = self.now - since + 1e-9 if blind else 0
            decision = self.decider.decide(seen, Clocks(now=self.now, blind_for=blind_for))
            self.notices += decision.notices
            self.notices += [
                notice for key, notice in decision.one_off_notices.items() if key not in self._keys
            ]
            self._keys.update(decision.one_off_notices)
            if decision.ending or self.now >= until:
                return decision.ending
            assert decision.look_again_in > 0
            self.now = min(until, self.now + decision.look_again_in)

    @property
    def said(self):
        return [notice.id for notice in self.notices]


def documented_kinds():
    """The docs' Workflow after each of its steps, as text, and then their other examples."""
    page = (ROOT / "docs/describing-kinds.md").read_text("utf-8")
    first, *steps, others = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    [workflow] = yaml.safe_load(first)["kinds"]
    return [*map(yaml.safe_dump, accumulate(map(yaml.safe_load, steps), or_, initial=workflow)), others]


def read_manifest(source):
    [workload] = read_objects([Source(source)]).workloads
    return workload
