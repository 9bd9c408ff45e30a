"""The last lines of an outcome: what became of the workload, and what the user can do about it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from jobtrail.model.heals import successor_name
from jobtrail.model.kinds import JOB, Kind
from jobtrail.model.outcome import Cleanup, Gap, Outcome, as_datetime
from jobtrail.model.state import PodRecord, Target
from jobtrail.model.text import labelled, some

_MOST_COMMANDS = 3
_LONGEST_NAME = 240  # leaves room for a suffix
_WHY_KEPT = {
    "a look": "",
    "a retry": ", so that a retry does not run it again",
    "a lasting workload": ", because a workload that came with it may look for it",
    "its lines": ", because it has lines that were not shown",
}


def describe(outcome: Outcome, target: Target, cleanup: Cleanup, unread: Sequence[Gap]) -> Iterator[str]:
    kind, fate = target.kind, cleanup.fate
    yield from cleanup.remarks
    if fate == "deleted":
        yield f"The {kind} was deleted."
    elif fate == "suspended":
        yield f"The {kind} is suspended, and still in the cluster: {_delete_command(target)}"
    elif cleanup.kept_for:
        yield _kept(target, cleanup)
    elif unread:
        yield f"The {kind} may still have lines that were not shown."
    elif fate == "kept" and not outcome.workload_finished:
        yield f"The {kind} is still in the cluster: {_delete_command(target)}"
        yield from labelled(follow=[] if outcome.has_verdict else [_wait_command(target)])
    elif fate == "unknown" and (text := if_unknown(target)):
        yield text
    if unread:
        yield from labelled(read=_read_commands(unread, target, cleanup.spared_pods))


def _kept(target: Target, cleanup: Cleanup) -> str:
    kept = f"The {target.kind} {'was stopped, and ' if cleanup.fate == 'stopped' else ''}is kept"
    why = _WHY_KEPT[cleanup.kept_for]
    if not (until := _time(cleanup.until)):
        return f"{kept} until it is deleted{why}: {_delete_command(target)}"
    by_whom = "" if target.kind == JOB.name else " A later run then removes it."
    return f"{kept} until {until}{why}.{by_whom}"


def healed_is_kept(ref: str, until: float | None) -> str:
    return f"{ref}, which was healed, is kept until {_time(until) or 'it is deleted'}."


def _time(epoch: float | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if (moment := as_datetime(epoch)) else ""


def if_unknown(target: Target) -> str | None:
    """For a wait that ends without knowing what has become of its workload. None if it never had one."""
    if not (target.uid or target.unanswered_create):
        return None
    if target.uid and target.unanswered_create:
        successor = successor_name(target.name, target.uid, len(target.heals))
        return f"Its successor may have been created, as no answer came: {_delete_command(target, successor)}"
    doubt = "may still be in the cluster" if target.uid else "may have been created, as no answer came"
    return f"The {target.kind} {doubt}: {_delete_command(target)}"


def could_not(action: str, kind: Kind, error: str) -> str:
    return f"Could not {action} the {kind.name}: {error}"


def queue_would_resume(kind: Kind) -> str:
    return could_not("suspend", kind, "Kueue would resume it; `on_give_up: stop` ends it for good")


def pods_are_left(names: Sequence[str], target: Target) -> str:
    stay = "stay" if names[1:] else "stays"
    return f"{some(names)} {stay} active until the {target.kind} is deleted: {_delete_command(target)}"


def held_by(finalizers: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        f"{name} is left behind, held by the finalizer {', '.join(by)}." for name, by in finalizers.items()
    ]


def logs_command(namespace: str, ref: str) -> str:
    return f"kubectl -n {namespace} logs {ref} --all-containers"


def debug_command(namespace: str, pod: PodRecord, container: str) -> str:
    """Opens a shell in a copy of the pod. The copy lacks the label that gives a pod its index."""
    shell = ["sh"] if pod.index is None else ["env", f"JOB_COMPLETION_INDEX={pod.index}", "sh"]
    copy = f"{pod.name[:_LONGEST_NAME].rstrip('-.')}-debug"
    words = ["kubectl", "-n", namespace, "debug", pod.name, "-it", f"--copy-to={copy}", "-c", container]
    return shlex.join([*words, "--", *shell])


def _read_commands(unread: Sequence[Gap], target: Target, spared_pods: Sequence[str]) -> list[str]:
    """kubectl reads one pod at a time, and knows the pods of only some kinds."""
    namespace = target.namespace
    if spared_pods:  # their Job no longer selects them
        return [f"kubectl -n {namespace} logs -l job-name={target.name} --all-containers --tail=-1"]
    if len(unread) <= _MOST_COMMANDS and all(gap.container for gap in unread):
        return list(
            dict.fromkeys(f"kubectl -n {namespace} logs {gap.pod} -c {gap.container}" for gap in unread)
        )
    with_kubectl = [logs_command(namespace, target.ref)] if target.kind in ("Job", "Pod") else []
    return [_wait_command(target), *with_kubectl]


def _wait_command(target: Target) -> str:
    return f"jobtrail wait -n {target.namespace} {target.ref}"


def _delete_command(target: Target, name: str = "") -> str:
    return f"kubectl -n {target.namespace} delete {target.kind.lower()} {name or target.name}"
