"""Notes which stage a workload is seen in, and when. Afterwards the cluster cannot tell most of that."""

from jobtrail.diagnosis.diagnoser import Diagnosis
from jobtrail.model.snapshot import Snapshot, Workload
from jobtrail.model.state import Span, Timeline


def timeline_of(workload: Workload) -> Timeline:
    """What the workload itself tells."""
    resumed = workload.condition("Suspended", true=False)
    return Timeline(workload.created_at, resumed.since if resumed else None)


class StageLog:
    def __init__(self, saved: Timeline) -> None:
        self._created_at, self._resumed_at, self._seen = saved.created_at, saved.resumed_at, list(saved.seen)
        self._is_watching = False  # the last span has been watched until now, with no break

    def export(self) -> Timeline:
        return Timeline(self._created_at, self._resumed_at, tuple(self._seen))

    @property
    def lasted(self) -> float:
        """For how long the present stage has. Just after a change, the cluster may not have dated it yet."""
        return self._seen[-1].end - self._seen[-1].start if self._is_watching else 0

    def record(self, snapshot: Snapshot, diagnosis: Diagnosis | None, *, is_blind: bool) -> None:
        """There is no diagnosis once the workload has ended."""
        told, now = timeline_of(snapshot.workload), int(snapshot.cluster_time)
        self._created_at = told.created_at or self._created_at
        self._resumed_at = told.resumed_at or self._resumed_at
        was_watching, self._is_watching = self._is_watching and not is_blind, False
        if was_watching:
            self._seen[-1] = self._seen[-1]._replace(end=now)
        if is_blind or not diagnosis:
            return
        stage, is_running = diagnosis.stage, diagnosis.status.state == "running"
        # The stage is that of the pod which has got least far, and others may be at work meanwhile.
        name = stage.name if stage and (stage.name == "init-container" or not is_running) else "running"
        self._is_watching = bool(stage or is_running)
        if self._is_watching and not (was_watching and self._seen[-1].stage == name):
            lasted = stage.seconds if stage and stage.name == name and not was_watching else 0
            self._seen.append(
                Span(name, max(now - int(lasted), self._seen[-1].end if self._seen else 0), now)
            )
