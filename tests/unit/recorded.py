"""Shows a recording to the decisions, step by step and at its own pace, with no cluster."""

import re
from dataclasses import replace
from itertools import accumulate, pairwise

from jobtrail.inputs.known_kinds import BUILT_IN_KINDS
from jobtrail.kube.parsing import parse
from jobtrail.model.kinds import ADMISSIONS, EVENTS, JOB, PODS
from jobtrail.model.timestamps import epoch
from jobtrail.pods.ownership import assemble, with_departed
from tests.cluster.namespace import merged
from tests.controllers.recording import Recording
from tests.unit.builders import Wait

_PAST = re.compile(
    r'"(?:creationTimestamp|lastTimestamp|lastTransitionTime|finishedAt|\w+AttemptTime)":"([^"]+)"'
)
_PARTS = {"Job": JOB, "Pod": PODS, "Event": EVENTS, "Workload": ADMISSIONS}


def _written_at(step):
    """At the earliest, by the times that it holds. That of a deletion is when its grace will end."""
    metadata = step.body.get("metadata", {})
    deleted_at = (epoch(metadata.get("deletionTimestamp")) or 0) - metadata.get(
        "deletionGracePeriodSeconds", 0
    )
    return max([deleted_at, *map(epoch, _PAST.findall(str(step)))])


class RecordedWait(Wait):
    """`ending` is the first that is due, if the recording's last state lasts for an hour more."""

    def __init__(self, name, **options):
        super().__init__(**options)
        for seen, lasting in self._snapshots(Recording.load(name)):
            self.last, self.ending = seen, self.holds(seen, lasting)
            if self.ending:
                break

    def _snapshots(self, recording):
        first, history, seen = recording.steps[0], self.decider.history, {}
        kind = BUILT_IN_KINDS.get(first.kind)
        parts = _PARTS | {child.kind.name: child.kind for child in kind.children}
        times = list(accumulate(map(_written_at, recording.steps), max))
        spans = pairwise((*times, times[-1] + 3600))
        for version, ((step, objects), (began, ended)) in enumerate(
            zip(recording.states(), spans, strict=True)
        ):
            data = merged(objects.get(step.uid, {}), {"metadata": {"resourceVersion": str(version + 1)}})
            # A bare Pod is both the workload and its pod.
            for resource in filter(None, {parts.get(step.kind), step.uid == first.uid and kind}):
                key = resource, step.uid
                seen[key] = replace(seen[key], gone=True) if step.verb == "delete" else parse(resource, data)
            whole = with_departed(assemble(seen[kind, first.uid], seen.values(), history), history)
            yield replace(whole, admissions_visible=True, cluster_time=began), ended - began
