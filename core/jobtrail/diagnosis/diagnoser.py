"""Why a workload is not running, and whether that matters while its other pods are at work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from jobtrail.diagnosis.classifier import Searcher, cached_search, classify
from jobtrail.diagnosis.rules import Rules, built_in
from jobtrail.diagnosis.signals import Group, signals
from jobtrail.diagnosis.stages import stage_of
from jobtrail.model.diagnosis import Finding, Signal
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Pod, Snapshot, Workload
from jobtrail.model.stage import Stage
from jobtrail.model.state import PodRecord, RunRecord
from jobtrail.model.text import counted
from jobtrail.model.updates import Status
from jobtrail.pods.history import only_serves

_ALL_ARE_CREATED_WITHIN = 5  # seconds; a count before that would be of the first few


@dataclass(frozen=True, slots=True)
class Diagnosis:
    status: Status
    findings: tuple[Finding, ...]  # the gravest first
    stage: Stage | None = None

    @property
    def held_up(self) -> tuple[Finding, ...]:
        """What keeps pods from their work, once for each cause."""
        of_pods = (
            each for each in self.findings if isinstance(pod := each.signal.subject, Pod) and not pod.at_work
        )
        return tuple({each.cause: each for each in reversed(list(of_pods))}.values())[::-1]


class Diagnoser:
    def __init__(self, rules: Rules | None = None, search: Searcher = cached_search) -> None:
        self._search = search
        self._rules = rules  # None: the built-in ones, which a finished Job may never need
        self._pull_errors: dict[str, str] = {}

    def diagnose(self, snapshot: Snapshot, main_containers: Sequence[str] = ()) -> Diagnosis:
        groups = [*signals(snapshot, self._pull_errors), *self._fatal_exits(snapshot)]
        if main_containers:
            groups = [*_for_main_containers(groups, snapshot, main_containers)]
        found = [_with_extent(finding, snapshot) for group in groups if (finding := self._classify(group))]
        blocked = {id(finding.signal.subject) for finding in found if finding.rule.action == "fail"}
        sound = [pod for pod in snapshot.pods if pod.live and not pod.node_lost and id(pod) not in blocked]
        working = [pod for pod in sound if pod.at_work]
        busy = working + [pod for pod in sound if _pulling(pod, snapshot)]
        busy_groups = {team for pod in busy for team in (_peer_group(pod, snapshot.workload), *pod.owners)}
        findings = [
            replace(finding, peers_at_work=True)
            if finding.rule.action == "fail"
            and _peer_group(finding.signal.subject, snapshot.workload) in busy_groups
            else finding
            for finding in found
        ]
        findings.sort(key=lambda finding: (not finding.fatal, finding.rule.grace))
        stage = stage_of(snapshot)
        return Diagnosis(_status(snapshot, findings, len(working), stage), tuple(findings), stage)

    def held_up_at_the_end(
        self, snapshot: Snapshot, ending: Ending, last_seen: tuple[Finding, ...] = ()
    ) -> tuple[Finding, ...]:
        """A launcher that fails has often only missed workers that never started."""
        if ending.status != "failed" or not snapshot.workload.kind.has_roles:
            return ()
        have_run = {pod.uid for pod in snapshot.pods if pod.at_work or (pod.over and not pod.deleting)}
        still = (
            each for each in last_seen if each.signal.subject and each.signal.subject.uid not in have_run
        )
        return self.diagnose(snapshot).held_up or tuple(still)

    def explain(self, pod: PodRecord, run: RunRecord | None = None) -> Finding | None:
        """What ended a container run, or without one, what was done to the pod."""
        if run and run.exit:
            reason, message = run.exit.reason, run.exit.message
            return self._classify((Signal("exit", reason, message, container=run.container),))
        return self._classify((Signal("exit", pod.disruption, pod.disruption_message),))

    def _classify(self, group: Group) -> Finding | None:
        return classify(group, built_in() if self._rules is None else self._rules, self._search)

    def _fatal_exits(self, snapshot: Snapshot) -> list[Group]:
        """Endings are only explained, unless the user has a rule that gives up on one."""
        rules = tuple(rule for rule in self._rules or () if rule.action == "fail")
        if not any(match.source == "exit" for rule in rules for match in rule.match):
            return []
        groups = [(signal,) for pod in snapshot.pods for signal in _exits(pod)]
        return [group for group in groups if classify(group, rules, self._search)]


def _with_extent(finding: Finding, snapshot: Snapshot) -> Finding:
    """Only the oldest of the pods that have no node is diagnosed, and nobody knows an executor by name."""
    pod, workload = finding.signal.subject, snapshot.workload
    if not isinstance(pod, Pod) or pod.node or not only_serves(pod, workload):
        return finding
    role = workload.role_of(pod)
    peers = [each for each in snapshot.pods if each.live and workload.role_of(each) == role]
    unplaced = sum(not each.node for each in peers)
    extent = f"{unplaced} of {counted(len(peers), role or 'pod')} {'have' if unplaced > 1 else 'has'} no node"
    signal = replace(finding.signal, settle=max(finding.signal.settle, _ALL_ARE_CREATED_WITHIN))
    return replace(finding, extent=extent if peers[1:] else f"its {role or 'pod'} has no node", signal=signal)


def _for_main_containers(
    groups: Sequence[Group], snapshot: Snapshot, names: Sequence[str]
) -> Iterator[Group]:
    """Once the user has said which containers do the work, only those hold the wait open."""
    for group in groups:
        if group[0].reason != "SidecarRunning" or [group[0].container] == list(names):
            yield group
    for pod in snapshot.pods:
        named = [each for name in names if (each := pod.container(name))]
        running = ", ".join(each.name for each in named if each.running)
        if pod.live and running and pod.final_exit(named[0]):
            message = f"still running: {running}"
            yield (
                Signal("pod", "ContainerRunning", message, subject=pod, container=named[0].name, settle=1.5),
            )


def _exits(pod: Pod) -> list[Signal]:
    found = [
        Signal("exit", run.exit.reason, run.exit.message, subject=pod, container=each.name)
        for each in pod.containers
        for run in each.runs
        if run.exit and run.exit.code
    ]
    if disruption := pod.condition("DisruptionTarget") or (pod if pod.reason else None):
        found.append(Signal("exit", disruption.reason, disruption.message, subject=pod))
    return found


def _pulling(pod: Pod, snapshot: Snapshot) -> bool:
    return any(event.reason == "Pulling" for event in snapshot.events_about(pod)[-1:])


def _peer_group(subject: Pod | Workload | None, workload: Workload) -> str | None:
    """jobtrail does not give up on a stuck pod while another with the same role runs.

    If an MPIJob's launcher cannot pull its image, the wait ends although the workers run.
    """
    if isinstance(subject, Pod):
        return workload.role_of(subject)
    return subject.uid if subject and not subject.kind.has_roles else None


def _status(snapshot: Snapshot, findings: list[Finding], working: int, stage: Stage | None) -> Status:
    evident = [finding for finding in findings if finding.rule.queued or not finding.signal.settle]
    if working and not any(finding.fatal for finding in findings):
        if extent := next((finding.extent for finding in findings if finding.extent), ""):
            return Status("running", extent)
        if snapshot.workload.parallel:
            return Status("running", f"{counted(working, 'pod')} at work")
        return Status("running", stage.summary if stage and stage.name == "init-container" else "")
    evident += [each for each in findings if each.extent or each.signal.reason == "NeverReplaced"]
    if evident:
        return Status("queued" if evident[0].rule.queued else "pending", evident[0].summary)
    if _awaits_its_controller(snapshot):
        state = snapshot.workload.state
        return Status("running", state and f"no pod is at work, and {state}")
    if not stage:
        at_work = any(
            each.ready or each.condition("Running") for each in (snapshot.workload, *snapshot.children)
        )
        return Status("running" if at_work else "pending", "its pods cannot be seen")
    return Status("pending", stage.summary)


def _awaits_its_controller(snapshot: Snapshot) -> bool:
    """Whether the work has ended, and the controller has yet to say what follows.

    A pod's status changes a moment before its Job's. In between, nothing is pending.
    """
    workload = snapshot.workload
    if any(pod.live and not _work_has_exited(pod) for pod in snapshot.pods):
        return False
    ended = sum(not (pod.gone or pod.deleting) or _went_after_its_success(pod) for pod in snapshot.pods)
    nothing_left_to_do = bool(workload.ended_pods) and not workload.wanted
    return nothing_left_to_do or ended > workload.ended_pods


def _went_after_its_success(pod: Pod) -> bool:
    """Only a pod that has not ended is given time to stop."""
    return pod.phase == "Succeeded" and pod.delete_by <= pod.deleted_at


def _work_has_exited(pod: Pod) -> bool:
    exits = [pod.final_exit(each) for each in pod.containers if each.role == "main"]
    return bool(exits) and all(exits)
