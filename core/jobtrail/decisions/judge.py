"""Takes each snapshot and the time, and says what to tell the user and whether the wait is over."""

import math
from dataclasses import dataclass, field

from jobtrail.decisions import narration
from jobtrail.decisions.diagnosis import Diagnoser, Diagnosis
from jobtrail.decisions.ledger import Ledger
from jobtrail.decisions.patience import Patience
from jobtrail.decisions.prefixes import is_selected
from jobtrail.decisions.verdict import linger, verdict
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.diagnosis import Finding
from jobtrail.model.durations import format_duration
from jobtrail.model.options import Options
from jobtrail.model.outcome import Ending, Gap
from jobtrail.model.snapshot import Pod, Snapshot
from jobtrail.model.updates import Notice, Status

SIGN_OF_LIFE = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Moment:
    """The wait's clocks. `now` and `blind_for` are seconds of this process's monotonic clock."""

    now: float
    elapsed: float  # since the wait first began, time between processes included
    quiet_for: float = 0.0  # since we last showed anything
    silent_for: float = 0.0  # since a running container whose log we can read last printed
    blind_for: float = 0.0  # since the cluster stopped answering


@dataclass(slots=True)
class Ruling:
    status: Status
    changed: list[Pod]
    notices: list[Notice] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    ending: Ending | None = None  # to be confirmed against a fresh snapshot
    look_again_in: float = math.inf


class Judge:
    def __init__(self, checkpoint: Checkpoint, options: Options, diagnoser: Diagnoser) -> None:
        self._checkpoint, self._options, self._diagnoser = checkpoint, options, diagnoser
        self._ledger = Ledger(checkpoint, options.main_container)
        self._patience = Patience(checkpoint.clocks)
        self._status = Status("pending")
        self._counted_until: float | None = None
        self._decided_at: float | None = None

    def consider(self, snapshot: Snapshot, moment: Moment) -> Ruling:
        self._count_time(moment)
        news = self._ledger.enter(snapshot)
        ruling = Ruling(self._status, news.changed, gaps=news.gaps)
        ruling.notices += [narration.pod_struck(pod, self._diagnoser.explain(pod)) for pod in news.struck]
        ruling.notices += self._one_off_notices(snapshot, news.changed)
        if ending := verdict(snapshot, self._checkpoint, self._options.main_container):
            self._patience.observe((), (), snapshot.cluster_time)
            self._conclude(ruling, ending, linger(snapshot, ending), moment.now)
        else:
            diagnosis = self._diagnoser.diagnose(snapshot)
            self._patience.observe(diagnosis.findings, news.started, snapshot.cluster_time)
            self._go_on(ruling, diagnosis, moment)
        self._status = ruling.status
        return ruling

    def _count_time(self, moment: Moment) -> None:
        """Only time in which we could see counts against a cause."""
        passed = moment.now - (moment.now if self._counted_until is None else self._counted_until)
        self._patience.spend(max(0.0, passed - moment.blind_for))
        if self._status.state == "queued":
            self._checkpoint.queued_for += passed
        self._counted_until = moment.now

    def _conclude(self, ruling: Ruling, ending: Ending, stay: float, now: float) -> None:
        if self._decided_at is None:
            self._decided_at = now
        if ending.is_verdict:
            self._checkpoint.verdict = ending
        ruling.status = Status("finishing")
        ruling.look_again_in = self._decided_at + stay - now
        ruling.ending = ending if ruling.look_again_in <= 0 else None

    def _go_on(self, ruling: Ruling, diagnosis: Diagnosis, moment: Moment) -> None:
        ruling.status = status = diagnosis.status
        if status.state == "running":
            self._checkpoint.queued_for = 0
        ruling.notices += [narration.trouble(each) for each in diagnosis.findings if self._is_news(each)]
        quiet_for = moment.quiet_for
        if quiet_for >= SIGN_OF_LIFE:
            quiet_for = 0
            if not ruling.notices and not moment.blind_for:
                ruling.notices.append(narration.sign_of_life(status, moment.elapsed))
        limits = self._limits(diagnosis, moment)
        ruling.look_again_in = min(SIGN_OF_LIFE - quiet_for, *(left for left, _ in limits), math.inf)
        if not moment.blind_for:
            ruling.look_again_in = min(ruling.look_again_in, self._patience.next_change())
            if finding := self._patience.exhausted():
                ruling.ending = stuck(finding, self._patience.clocks[finding.clock].spent)
        ruling.ending = next((ending for left, ending in limits if left <= 0), ruling.ending)

    def _limits(self, diagnosis: Diagnosis, moment: Moment) -> list[tuple[float, Ending]]:
        """The user's limits that run now: the seconds left of each, and how it would end the wait."""
        options, status = self._options, diagnosis.status
        why = diagnosis.findings[0] if diagnosis.findings and status.state != "running" else None
        doing = f"it is still {status.state}" + (f": {status.detail}" if status.detail else "")
        limits = (
            (options.timeout, moment.elapsed, True, "Timeout", "timed out after {}; " + doing),
            (options.queue_timeout, self._checkpoint.queued_for, status.state == "queued", "QueueTimeout",
             "timed out after {} in a queue: " + status.detail),
            (options.silence_timeout, moment.silent_for, status.state == "running", "SilenceTimeout",
             "timed out: it printed nothing for {}"),
        )  # fmt: skip
        return [
            (limit - spent, timed_out(reason, summary.replace("{}", format_duration(limit), 1), why))
            for limit, spent, running, reason, summary in limits
            if limit and running
        ]

    def _is_news(self, finding: Finding) -> bool:
        clock, gist = self._patience.clocks[finding.clock], narration.gist(finding)
        if gist in clock.said or clock.spent < finding.signal.settle:
            return False
        clock.said.append(gist)
        return True

    def _one_off_notices(self, snapshot: Snapshot, changed: list[Pod]) -> list[Notice]:
        workload, said = snapshot.workload, self._checkpoint.said
        ref = workload.kind.ref(workload.name)
        keyed = [news for admission in snapshot.admissions for news in narration.queue_news(admission, ref)]
        names = [container.name for pod in changed for container in pod.containers]
        if (
            names
            and not workload.kind.has_roles
            and not any(is_selected(name, self._options) for name in names)
        ):
            text = f"`containers` selects none of the pod's: {', '.join(dict.fromkeys(names))}"
            keyed.append(("containers", Notice("no-such-container", text, "warning")))
        fresh = {key: notice for key, notice in keyed if key not in said}
        said += fresh
        return list(fresh.values())


def stuck(finding: Finding, seen_for: float) -> Ending:
    where = f" ({narration.subject_of(finding)})" if isinstance(finding.signal.subject, Pod) else ""
    return Ending(
        status="stuck",
        reason=finding.signal.reason,
        summary=f"is stuck: {finding.summary}{where}",
        message=finding.quote,
        fix=finding.fix,
        rule=finding.rule.id,
        seen_for=seen_for,
        permanent=not finding.rule.grace,
    )


def timed_out(reason: str, summary: str, why: Finding | None = None) -> Ending:
    if not why:
        return Ending(status="timed-out", reason=reason, summary=summary)
    return Ending(
        status="timed-out", reason=reason, summary=summary, message=why.quote, fix=why.fix, rule=why.rule.id
    )
