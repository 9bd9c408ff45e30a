"""Why a workload failed, in the user's terms."""

from collections.abc import Sequence
from typing import NamedTuple

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.model.last_error import LONGEST_ERROR, last_error
from jobtrail.pods.attempts import Decisive
from jobtrail.pods.history import KILLED
from jobtrail.report import notices


class Cause(NamedTuple):
    text: str = ""  # names the pod and the container
    brief: str = ""  # names neither, and so is the same for pods that failed alike
    quote: str = ""
    fix: str = ""
    last_error: str = ""
    is_disruption: bool = False


def cause_of(failed: Decisive, last_lines: Sequence[bytes], diagnoser: Diagnoser) -> Cause:
    _, pod, run = failed
    if not (run and run.exit) or (pod.disruption and run.exit.code in (0, *KILLED) and not _is_oom(failed)):
        why = diagnoser.explain(pod)
        text, brief = notices.disruption_text(pod, why), notices.cause_of_disruption(pod, why)
        return Cause(text, brief, pod.disruption_message, why.fix if why else "", is_disruption=True)
    why = diagnoser.explain(pod, run)
    lines = [line[: 2 * LONGEST_ERROR].decode(errors="replace") for line in last_lines]
    text = notices.failure(pod, run, why)
    where = "" if run.container == pod.main_container else f" in {run.container}"
    if why:
        return Cause(text, notices.cause_of_exit(run, why) + where, why.quote, why.fix, last_error(lines))
    error = last_error([*lines, *run.exit.message.splitlines()], or_last=True)
    return Cause(text, f"exit {run.exit.code}{where}", last_error=error)


def _is_oom(failed: Decisive) -> bool:
    return bool(failed.run and failed.run.exit and failed.run.exit.reason == "OOMKilled")
