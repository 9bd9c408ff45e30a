"""Loads the built-in rules, and lays a user's over them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, get_args

import yaml

from jobtrail.inputs import fields
from jobtrail.inputs.documents import FastLoader, load_documents
from jobtrail.model.diagnosis import Fact, Match, Rule, SignalSource
from jobtrail.model.durations import parse_duration
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import HealKind
from jobtrail.model.options import parse_flag
from jobtrail.model.text import did_you_mean

VERSION = 1
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ALWAYS_KNOWN = ("container", "image", "node", "reason")
# `re` compiles in pure Python. It is far slower for a [set] than for a character, and for a range that
# reaches past Latin-1 it visits every character in the range.
_MOST_PATTERN_TEXT = 250_000
_SET_COUNTS_AS, _WIDE_RANGE_COUNTS_AS, _PATTERN_COUNTS_AS = 50, 2500, 10
_WIDE_RANGE = re.compile(r"-(\\[uUN]|[^\x00-\xff])")

Rules = tuple[Rule, ...]


@cache
def built_in() -> Rules:
    text = files(__package__).joinpath("rules.yaml").read_bytes()
    return tuple(_rule(entry, None) for entry in yaml.load(text, FastLoader)["rules"])


@lru_cache(maxsize=16)
def with_overrides(source: str | bytes) -> Rules:
    """A known id changes that rule in place. A new id is a new rule, and comes before all of ours."""
    known = {rule.id: rule for rule in built_in()}
    changed: dict[str, Rule] = {}
    try:
        entries = [
            entry
            for document in load_documents(source)
            for entry in fields.entries(document, "rules", "id", VERSION)
        ]
        _check_pattern_size(entries)
        for position, entry in enumerate(entries, 1):
            rule_id = _id_of(entry, position)
            if rule_id in changed:
                raise ValueError(f"rule {rule_id} is given twice")
            if rule_id not in known and "match" not in entry:
                raise ValueError(f"rule {rule_id}: match: a new rule needs one{did_you_mean(rule_id, known)}")
            changed[rule_id] = _rule(entry, known.get(rule_id))
    except ValueError as error:
        raise SettingsError(str(error), "rules") from None
    rules = {name: rule for name, rule in changed.items() if name not in known} | known | changed
    return tuple(rule for rule in rules.values() if rule.enabled)


def queueing_for_a_node() -> str:
    """Overrides under which a pod that has no node is queued, whatever the cause, and never stuck."""

    def has_no_node(match: Match) -> bool:
        reasons = ("Unschedulable", "NoScheduler") if match.source == "pod" else ()
        return match.when == "no-node-could-fit" or bool(
            match.reason and any(map(match.reason.fullmatch, reasons))
        )

    ids = [rule.id for rule in built_in() if any(map(has_no_node, rule.match))]
    return json.dumps([{"id": each, "action": "warn", "queued": True} for each in ids])


def _check_pattern_size(entries: list[Any]) -> None:
    matches = [
        each
        for entry in entries
        if isinstance(entry, dict)
        for each in fields.one_or_more(entry.get("match"))
    ]
    patterns = [
        str(match[field])
        for match in matches
        if isinstance(match, dict)
        for field in ("reason", "message", "reporter")
        if field in match
    ]
    size = sum(
        _PATTERN_COUNTS_AS
        + len(text)
        + _SET_COUNTS_AS * text.count("[")
        + _WIDE_RANGE_COUNTS_AS * len(_WIDE_RANGE.findall(text))
        for text in patterns
    )
    if size > _MOST_PATTERN_TEXT:
        raise ValueError(f"its patterns are larger than the limit of {_MOST_PATTERN_TEXT:,} characters")


def _id_of(entry: Any, position: int) -> str:
    rule_id = str(entry.get("id") or "").strip() if isinstance(entry, dict) else ""
    if not re.fullmatch(r"[\w.-]+", rule_id):
        raise ValueError(f"rule {position}: id: every rule needs one, of letters, digits and '-'")
    return rule_id


def _rule(entry: Mapping[str, Any], base: Rule | None) -> Rule:
    try:
        # Format 1 allows `was`, which has no effect.
        values = fields.read({name: value for name, value in entry.items() if name != "was"}, _RULE_FIELDS)
        if base is None:
            fields.require(values, "match", "summary")
        elif "grace" in values:  # a user's grace holds on every node
            values = {"patient_on_new_node": False} | values
        rule = replace(base, **values) if base else Rule(**values)
        if values.get("action") == "fail" and (base is None or base.action == "warn"):
            fields.require(values, "grace")
        if rule.action == "warn" and values.get("grace") and "action" not in values:
            raise ValueError("grace: has no effect on a rule that only warns; add `action: fail`")
        _check_placeholders(rule, values)
    except ValueError as error:
        raise ValueError(f"rule {entry['id']}: {error}") from None
    return rule


def _check_placeholders(rule: Rule, given: Mapping[str, Any]) -> None:
    groups = {name for match in rule.match if match.message for name in match.message.groupindex}
    for field in ("summary", "fix"):
        for name in PLACEHOLDER.findall(given.get(field, "")):
            if name not in _ALWAYS_KNOWN and name not in groups:
                known = ", ".join(_ALWAYS_KNOWN)
                raise ValueError(f"{field}: {{{name}}} is neither one of {known}, nor a group of `message`")


def _matches(value: Any) -> tuple[Match, ...]:
    matches = [fields.read(entry, _MATCH_FIELDS) for entry in fields.listed(value)]
    for match in matches:
        fields.require(match, "source")
    return tuple(Match(**match) for match in matches)


def _pattern(value: Any) -> re.Pattern[str]:
    try:
        return re.compile(
            "|".join(f"(?:{fields.text(each)})" for each in fields.listed(value)), re.IGNORECASE | re.DOTALL
        )
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{value!r} is not a regular expression: {getattr(error, 'msg', error)}") from None


def _one_of(*choices: str) -> Callable[[Any], str]:
    def read(value: Any) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
        return choice

    return read


def _heal(value: Any) -> str | None:
    kind = _one_of(*get_args(HealKind), "none")(value)
    return None if kind == "none" else kind


_MATCH_FIELDS: fields.Readers = {
    "source": _one_of(*get_args(SignalSource)),
    "reason": _pattern,
    "message": _pattern,
    "reporter": _pattern,
    "when": _one_of(*get_args(Fact)),
}
_RULE_FIELDS: fields.Readers = {
    "id": fields.text,
    "match": _matches,
    "action": _one_of("fail", "warn"),
    "grace": parse_duration,
    "queued": parse_flag,
    "clock": fields.text,
    "summary": fields.text,
    "fix": fields.text,
    "heal": _heal,
    "patient_on_new_node": parse_flag,
    "why": fields.text,
    "examples": lambda value: tuple(map(fields.text, fields.listed(value))),
    "enabled": parse_flag,
}
