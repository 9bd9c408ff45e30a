"""Hides the values that a pod was given as secrets, wherever an update repeats what the pod wrote."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jobtrail.inputs.redaction import HIDDEN
from jobtrail.model.outcome import Ending, Outcome
from jobtrail.model.state import RunRecord, WaitState, WorkloadState
from jobtrail.model.text import CUT, plain
from jobtrail.model.updates import Lines, Notice, Status, Update

_LONG = 1000  # a text of this length may have been cut, in the middle of a value
_SHORTEST_PART = 4


class Mask:
    """`forms` are the texts that it hides: the lines of each value, and the value as JSON spells it."""

    def __init__(self, values: Iterable[str]) -> None:
        self._forms: set[str] = set()
        self.add(values)
        self.was_told = bool(self.forms)  # or else it has only what was found in the cluster

    def add(self, values: Iterable[str]) -> None:
        forms = self._forms = self._forms | {form for value in values for form in _forms(value) if form}
        self._bytes = sorted((form.encode(errors="surrogateescape") for form in forms), key=len, reverse=True)
        self.forms = [form.decode(errors="replace") for form in self._bytes]
        self._in_bytes = re.compile(b"|".join(map(re.escape, self._bytes)))
        self._in_text = re.compile("|".join(map(re.escape, self.forms)))

    def __call__(self, update: Update) -> Update:
        if not self._bytes:
            return update
        match update:
            case Lines():
                return self._lines(update)
            case Notice():
                return self._notice(update)
            case Status():
                return replace(update, detail=self._text(update.detail))
        return self.outcome(update)

    def _notice(self, notice: Notice) -> Notice:
        return replace(notice, text=self._text(notice.text), quote=self._text(notice.quote))

    def _lines(self, update: Lines) -> Lines:
        joined = b"\n".join(update.lines)
        if not any(form in joined for form in self._bytes):  # far quicker than the pattern
            return update
        return replace(update, lines=tuple(self._in_bytes.sub(HIDDEN.encode(), joined).split(b"\n")))

    def outcome(self, outcome: Outcome) -> Outcome:
        if not self.forms:
            return outcome
        return replace(
            outcome,
            summary=outcome.ref.join(map(self._text, outcome.summary.split(outcome.ref))),
            message=self._text(outcome.message),
            last_error=self._text(outcome.last_error),
            cause=self._text(outcome.cause),
            attempts=tuple(replace(each, message=self._text(each.message)) for each in outcome.attempts),
            last_lines=tuple(map(self._text, outcome.last_lines)),
            result=self.in_value(outcome.result),
            details=tuple(map(self._text, outcome.details)),
            whereabouts=tuple(map(self._text, outcome.whereabouts)),
            workloads=tuple(map(self.outcome, outcome.workloads)),
            heals=tuple(replace(each, cause=self._text(each.cause)) for each in outcome.heals),
        )

    def state(self, state: WaitState) -> WaitState:
        """For a checkpoint, which keeps termination messages, and what was or will be said of them."""
        if not self.forms:
            return state
        reported = replace(state.reported, undelivered=tuple(map(self._notice, state.reported.undelivered)))
        return replace(state, workloads=tuple(map(self._workload, state.workloads)), reported=reported)

    def _workload(self, state: WorkloadState) -> WorkloadState:
        def in_ending(ending: Ending | None) -> Ending | None:
            return ending and replace(
                ending, summary=self._text(ending.summary), message=self._text(ending.message)
            )

        pods = {
            uid: replace(pod, runs=list(map(self._run, pod.runs))) for uid, pod in state.history.pods.items()
        }
        history = replace(state.history, pods=pods)
        return replace(
            state, history=history, verdict=in_ending(state.verdict), ending=in_ending(state.ending)
        )

    def _run(self, run: RunRecord) -> RunRecord:
        """The message may yet give the result. So JSON stays JSON, and one that was cut stays full."""
        if not run.exit:
            return run
        written, hidden = run.exit.message, self._text(run.exit.message)
        with suppress(ValueError, RecursionError):
            masked = self.in_value(value := json.loads(written))
            if masked != value or hidden != written:
                hidden = json.dumps(masked, ensure_ascii=False, separators=(",", ":"))
        hidden += " " * (len(written.encode(errors="replace")) - len(hidden.encode(errors="replace")))
        return replace(run, exit=replace(run.exit, message=hidden))

    def _text(self, text: str) -> str:
        hidden = self._in_text.sub(HIDDEN, text)
        *shortened, last = (hidden if len(text) < _LONG else self._after_a_cut(hidden)).split(CUT)
        return CUT.join(
            [*map(self._at_a_cut, shortened), last if len(text) < _LONG else self._at_a_cut(last)]
        )

    def _at_a_cut(self, text: str) -> str:
        """For a text that may end in the middle of a value."""
        starts = (form[:size] for form in self.forms for size in range(_SHORTEST_PART, len(form)))
        cut = max(filter(text.endswith, starts), key=len, default="")
        return text.removesuffix(cut) + HIDDEN if cut else text

    def _after_a_cut(self, text: str) -> str:
        """The kubelet keeps the end of a long termination message, which may begin in the middle of one."""
        ends = (form[-size:] for form in self.forms for size in range(_SHORTEST_PART, len(form)))
        cut = max(filter(text.startswith, ends), key=len, default="")
        return HIDDEN + text.removeprefix(cut) if cut else text

    def in_value(self, value: Any) -> Any:
        """A JSON value, with the secrets in it hidden."""
        if not self.forms:
            return value
        match value:
            case dict():
                return {self.in_value(key): self.in_value(each) for key, each in value.items()}
            case list():
                return list(map(self.in_value, value))
            case str():
                return self._in_text.sub(HIDDEN, value)
        return HIDDEN if value is not None and json.dumps(value) in self.forms else value


def _forms(value: str) -> Iterator[str]:
    """None has a line break: a value of several lines is printed as lines, perhaps with others between."""
    lines = [line.strip() for line in re.split(r"[\r\n]+", value.strip())]
    # A line such as `}` gives nothing away, and hiding it would garble the whole log.
    telling = [line for line in lines if not lines[1:] or any(map(str.isalnum, line))]
    yield from telling
    yield from (plain(line) for line in telling)
    if telling != [""]:
        yield from (json.dumps(value.strip(), ensure_ascii=each)[1:-1] for each in (True, False))
