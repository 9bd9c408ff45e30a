"""Finds the rule that a signal falls under."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from jobtrail.decisions.rules import PLACEHOLDER, Rules
from jobtrail.model.diagnosis import Finding, Match, Rule, Signal
from jobtrail.model.snapshot import Pod

# Where the cluster repeats what users chose: in quotes, in a taint's braces, and in URLs.
_CHOSEN_TEXT = re.compile(r'"(?:\\.|[^"\\])*"|\{[^{}]*\}|\w+://\S*[^\s:,]')
_PREEMPTION_REPORT = re.compile(r",? (no new claims to deallocate|preemption: ).*", re.DOTALL)

Groups = Mapping[str, str]


def classify(signals: Sequence[Signal], rules: Rules) -> Finding | None:
    """The first rule to match any of the signals, which all describe the same wait."""
    for rule in rules:
        for match in rule.match:
            for signal in signals:
                if match.source == signal.source and (groups := _matches(match, signal)) is not None:
                    return _finding(rule, match, signal, groups, context=signals[0])
    return None


def _matches(match: Match, signal: Signal) -> Groups | None:
    """The named groups of a match, or None."""
    if (
        (match.reason and not match.reason.fullmatch(signal.reason))
        or (match.reporter and not match.reporter.search(signal.reporter))
        or (match.when and match.when not in signal.facts)
    ):
        return None
    return _search(match, signal.message, signal.image)


@lru_cache(maxsize=512)  # the pods of a wide Job all say the same, at every look
def _search(match: Match, message: str, image: str) -> Groups | None:
    """Search, but never from inside text that a user chose: an image may well be named `timeout`."""
    if not match.message:
        return {}
    start = 0
    while found := match.message.search(message, start):
        ends = (end for begin, end in _chosen_spans(message, image) if begin <= found.start() < end)
        if not (start := next(ends, 0)):
            return found.groupdict("")
    return None


def _chosen_spans(message: str, image: str) -> list[tuple[int, int]]:
    spans = [(found.start() + 1, found.end()) for found in _CHOSEN_TEXT.finditer(message)]
    if name := re.escape(re.split("[:@]", image.rpartition("/")[2])[0]):
        # Runtimes also give the image unquoted, and with its registry and tag filled in.
        tag = r"[:@]\S*[^\s:,]"
        reference = rf"(?<!\S)(\S*/{name}({tag}|(?=[:,]))|{name}{tag})"
        spans += [found.span() for found in re.finditer(reference, message)]
    return spans


def _finding(rule: Rule, match: Match, signal: Signal, groups: Groups, context: Signal) -> Finding:
    node = signal.subject.node if isinstance(signal.subject, Pod) else ""
    values = {"container": signal.container, "image": signal.image, "node": node, "reason": signal.reason}
    values |= groups

    def fill(template: str) -> str:
        return PLACEHOLDER.sub(lambda placeholder: values.get(placeholder[1], ""), template)

    quotes = dict.fromkeys(_PREEMPTION_REPORT.sub("", each.message) for each in (context, signal))
    same_failure = [e for e in signal.reports or () if _search(match, e.message, signal.image) is not None]
    evidence = max((event.version for event in same_failure), default=0)
    if signal.unreported and signal.reason == "ErrImagePull" and signal.subject:
        evidence = signal.subject.version  # the status shows it for a few seconds after each failed pull
    return Finding(
        rule=rule,
        signal=signal,
        summary=fill(rule.summary),
        fix=fill(rule.fix),
        quote=" ".join(filter(None, quotes)),
        evidence=evidence,
    )
