"""The sentences about healing."""

from jobtrail.healing.trouble import Trouble
from jobtrail.model.heals import Heal, HealKind
from jobtrail.model.kinds import Kind
from jobtrail.model.outcome import Ending
from jobtrail.model.sizes import format_size
from jobtrail.model.snapshot import Workload
from jobtrail.model.text import with_article
from jobtrail.model.updates import Notice
from jobtrail.report import notices

_WOULD: dict[HealKind, str] = {
    "node": "move it to another node",
    "disruption": "run it again after a disruption",
    "memory": "run it again with more memory",
}
_LONGEST_CAUSE = 500  # every cause is kept in an annotation

STARTED_MEANWHILE = Ending(
    status="stuck",
    reason="StartedWhileMoved",
    summary="is not run again: its work started just as it was being replaced, and was stopped",
    fix="check what the work has done before you run it again, or set `idempotent`",
)
DELETED_MEANWHILE = Ending(status="gone", reason="Deleted", summary="was deleted while it was being healed")


def to_heal(heal: Heal) -> Ending:
    return Ending(status="stuck", summary=f"is stuck: {heal.cause}", wants_heal=True)


SUCCESSOR_HAS_GONE = Ending(
    status="gone",
    reason="Deleted",
    summary="was healed, and its successor was deleted before it could be followed",
)


def cannot_run_again(problem: str) -> Ending:
    return Ending(status="stuck", reason="NotSubmitted", summary=f"cannot be run again: {problem}")


def cause(trouble: Trouble) -> str:
    if trouble.failures:
        last = trouble.failures[-1]
        if last.run:
            return notices.failure(last.pod, last.run, last.why)[:_LONGEST_CAUSE]
        return notices.disruption_text(last.pod, last.why)[:_LONGEST_CAUSE]
    if trouble.kind == "memory":
        return "it was refused the memory that the last heal gave it"
    if not trouble.nodes:
        return "no other node could take it"
    finding = trouble.findings[0]
    return f"{notices.subject_of(finding)} on {trouble.nodes[0]}: {finding.summary}"[:_LONGEST_CAUSE]


def change(heal: Heal, *, repeats: str) -> str:
    if heal.resizes:
        sizes = (f"{each.text}, up from {format_size(each.old_limit)}" for each in heal.resizes)
        text = f"it runs again with a memory limit of {' and '.join(sizes)}"
        text += heal.bound and f", which is the most that {heal.bound} allows"
    elif heal.nodes:
        how = "kept off" if heal.insists else "if possible not on"
        types = f" and other nodes of the type {', '.join(heal.node_types)}" if heal.node_types else ""
        text = f"it runs again, {how} {', '.join(heal.nodes)}{types}"
    elif heal.undoes_moves:
        text = "it runs again with no node excluded, and is not moved any more"
    else:
        text = "it runs again, unchanged"
    return f"{text}; that repeats {repeats}, which had completed"[:_LONGEST_CAUSE] if repeats else text


def healed(ref: str, heal: Heal) -> Notice:
    """Its cause was told when it happened."""
    return Notice("healed", f"healing {ref}: {heal.change}", "warning")


def declined(workload: Workload, why: str) -> tuple[str, Notice]:
    """With a key by which to say it once."""
    text = f"{workload.kind.ref(workload.name)} is not healed: {why}"
    return f"not healed {workload.uid}", Notice("not-healed", text, "warning")


def other_kind(kind: Kind) -> Notice:
    return Notice(
        "not-healed", f"`heal` has no effect on {with_article(kind.name)}, only on a Job or a Pod", "warning"
    )


def expected(ref: str) -> Notice:
    return Notice("heal-expected", f"{ref} may be healed by the wait that submitted it; waiting to see")


def ask_for(kind: HealKind, needs_idempotent: bool) -> str:
    both = " and `idempotent`" if needs_idempotent else ""
    return f"with `heal: {kind}`{both}, jobtrail would {_WOULD[kind]}"
