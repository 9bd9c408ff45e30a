"""Why a workload failed, in the user's terms."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.model.text import plain, shortened
from jobtrail.pods.attempts import Decisive
from jobtrail.pods.history import KILLED
from jobtrail.report import notices

_LONGEST_ERROR = 300
# As loggers and the common runtimes write them. A stack trace or a farewell may well come after it.
_ERROR = re.compile(r"\b(?:ERROR|FATAL|CRITICAL)\b|(?:Error|Exception)(?::|$)|^(?i:error|fatal|panic)\b")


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
    lines = [line[: 2 * _LONGEST_ERROR].decode(errors="replace") for line in last_lines]
    text = notices.failure(pod, run, why)
    where = "" if run.container == pod.main_container else f" in {run.container}"
    if why:
        return Cause(text, notices.cause_of_exit(run, why) + where, why.quote, why.fix, _last_error(lines))
    last_error = _last_error([*lines, *run.exit.message.splitlines()], or_last=True)
    return Cause(text, f"exit {run.exit.code}{where}", last_error=last_error)


def error_in(message: str) -> str:
    """Of an operator's message that quotes a log, as a RayJob's does."""
    return _last_error(message.splitlines()[1:])


def _is_oom(failed: Decisive) -> bool:
    return bool(failed.run and failed.run.exit and failed.run.exit.reason == "OOMKilled")


def _last_error(lines: Sequence[str], *, or_last: bool = False) -> str:
    """The last line that looks like an error. Where nothing else tells the cause, any last line may."""
    latest_first = [line for line in map(plain, reversed(lines)) if line]
    otherwise = latest_first[0] if latest_first and or_last else ""
    return shortened(next(filter(_ERROR.search, latest_first), otherwise), _LONGEST_ERROR)
