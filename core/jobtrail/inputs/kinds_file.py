"""Reads the built-in kinds, and a user's beside them. docs/describing-kinds.md has the format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, TypeVar

import yaml

from jobtrail.inputs.documents import FastLoader, load_documents
from jobtrail.inputs.fields import Readers, entries, listed, read, require, text, within
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import (
    JOB,
    NAME,
    POD,
    Child,
    FieldPath,
    Fields,
    Kind,
    Labels,
    PodSet,
    Verdict,
    undescribed,
)
from jobtrail.model.options import parse_flag
from jobtrail.model.paths import ANY, Clause, Path, Test, parse_path
from jobtrail.model.snapshot import PLACEHOLDER
from jobtrail.model.text import did_you_mean

VERSION = 1
_MOST_KINDS, _MOST_IN_A_LIST = 200, 50
_DOMAIN = r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?"
_SECTIONS = ("status", "spec", "metadata")

T = TypeVar("T")
Entry = dict[str, Any]


@cache
def built_in() -> tuple[Kind, ...]:
    return _kinds(_built_in_entries(), (JOB, POD))


@lru_cache(maxsize=16)
def with_described(source: str | bytes) -> tuple[Kind, ...]:
    """One with the name and group of a built-in kind takes its place."""
    try:
        described = [each for document in load_documents(source) for each in _entries(document)]
        if len(described) > _MOST_KINDS:
            raise ValueError(f"has more than the limit of {_MOST_KINDS} kinds")
        return _kinds(described, built_in())
    except ValueError as error:
        raise SettingsError(str(error), "kinds") from None


@cache
def _built_in_entries() -> list[Entry]:
    return _entries(yaml.load(files(__package__).joinpath("kinds.yaml").read_bytes(), FastLoader))


def _entries(document: Any) -> list[Entry]:
    if isinstance(document, dict) and "apiVersion" in document:
        raise ValueError("is a manifest, and not a description of its kind")
    return entries(document, "kinds", "kind", VERSION)


def _kinds(described: Sequence[Entry], earlier: Sequence[Kind]) -> tuple[Kind, ...]:
    known, seen = {(each.api_name, each.group): each for each in earlier}, set()
    for position, entry in enumerate(described, 1):
        with within(f"kind {position}"):
            require(entry if isinstance(entry, dict) else {}, "kind")
            name = read({"kind": entry["kind"]}, _KIND)["kind"]
        with within(name):
            kind = _kind(entry, list(known.values()))
            if (key := (name, kind.group)) in seen:
                raise ValueError("is described twice")
            if known.get(key) is JOB:
                raise ValueError("is Kubernetes' own, and cannot be described")
            others = [each for its, each in known.items() if its != key]
            for alias in kind.aliases:
                if other := next((each for each in others if each.is_called(alias)), None):
                    raise ValueError(f"aliases: {alias} stands for {other.name} already")
        is_taken = any(each.is_called(name) for each in others)
        known[key] = replace(kind, name=f"{name}.{kind.group}") if is_taken else kind
        seen.add(key)
    return tuple(known.values())


def _kind(entry: Entry, known: Sequence[Kind]) -> Kind:
    if "like" in entry:
        entry = _like(entry["like"]) | {key: value for key, value in entry.items() if key != "like"}
    given = read(entry, {**_KIND, "children": _each(lambda child: _child(child, known))})
    require(given, "group", "ended", "succeeded", "pods")
    if "defaults_unless" in given:
        require(given, "defaults")
    if "can_suspend" in given and "stop" not in given:
        require(given, "suspend")
    verdict = Verdict(**{each.name: given.pop(each.name) for each in fields(Verdict) if each.name in given})
    _check_can_succeed(verdict)
    pods, events = given["pods"], given.pop("events", {})
    labels = [value for each in (*pods, *given.get("children", ())) for value in each.labels.values()]
    shown = (name for each in pods for name in each.shown or () if not re.search(r"[*?]", name))
    return replace(
        undescribed(given.pop("kind"), given.pop("group")),
        verdict=verdict,
        success_events=events.get("succeeded", ()),
        failure_events=events.get("failed", ()),
        ignored_events=events.get("ignored", ()),
        container_overrides=given.pop("trainer", None),
        check_owners=given.pop("check_owners", False),
        index_labels=tuple(dict.fromkeys(key for each in pods for key in each.index)),
        main_containers=(*given.pop("main_container", ()), *shown),
        placeholders={key: path for value in labels for key, path in _placeholders(value).items()},
        **given,
    )


def _like(name: object) -> Entry:
    by_name = {each["kind"]: each for each in _built_in_entries()}
    if str(name) not in by_name:
        raise ValueError(f"like: must be one of {', '.join(by_name)}")
    return {key: value for key, value in by_name[str(name)].items() if key != "aliases"}


def _check_can_succeed(verdict: Verdict) -> None:
    """A value that `ended` lacks would make every success a wait without end."""
    for path, values in (clause for clauses in verdict.succeeded for clause in clauses):
        endings = [dict(clauses).get(path, (ANY,)) for clauses in verdict.ended]
        allowed = {value for each in endings for value in each}
        if ANY not in (*allowed, *values) and (missing := [each for each in values if each not in allowed]):
            near = did_you_mean(missing[0], allowed)
            raise ValueError(f"succeeded: {missing[0]} is not among the values of `ended`{near}")


def _child(entry: Any, known: Sequence[Kind]) -> Child:
    given = read(entry, _CHILD)
    require(given, "kind")
    if ("name" in given) == ("labels" in given):
        raise ValueError("give either a name or labels")
    name, group = given["kind"], given.get("group")
    kind = next((each for each in known if each.is_called(f"{name}.{group or ''}")), None)
    if kind is POD:
        raise ValueError("kind: pods belong under `pods`")
    if not kind and (not group or given.get("must_succeed")):
        fix = "describe it first" if given.get("must_succeed") else "give its group, or describe it first"
        raise ValueError(f"kind: {name} is not known; {fix}")
    kind = kind or replace(undescribed(name, given["group"]), replicas=given.get("replicas", ()))
    return Child(
        kind, given.get("labels") or _labels({NAME: given["name"]}), given.get("must_succeed", False)
    )


def _pod_set(entry: Any) -> PodSet:
    given = read(entry, _POD_SET)
    require(given, "labels")
    containers = given.pop("containers", None)
    return PodSet(shown=containers if given.pop("show", True) else (), **given)


def _labels(value: Any) -> Labels:
    """One that tells this workload from others comes first, since the server is asked by that."""
    labels = _mapping(value, _label_key, _label_value, "labels to their values")
    if not any(map(PLACEHOLDER.search, labels.values())):
        raise ValueError('would match every workload\'s; one value must have "{name}", "{uid}" or a "{path}"')
    return dict(sorted(labels.items(), key=lambda label: not PLACEHOLDER.search(label[1])))


def _label_value(value: Any) -> str:
    template = str(value).lower() if isinstance(value, bool) else text(value)
    _placeholders(template)
    if not re.fullmatch(r"[-\w.]*", PLACEHOLDER.sub("", template), re.ASCII):
        raise ValueError(f"{template!r} is not a label's value")
    return template


def _placeholders(template: str) -> dict[str, Path]:
    return {key: _path(key) for key in PLACEHOLDER.findall(template) if key not in ("name", "uid")}


def _test(value: Any) -> Test:
    def clauses(entry: Any) -> tuple[Clause, ...]:
        return tuple(_mapping(entry, _path, _values, "paths to values, as in {status.phase: Done}").items())

    return _each(clauses)(value)


def _values(value: Any) -> tuple[str, ...]:
    """YAML reads a bare True as a flag, but a condition's status is the word."""
    spelt = _each(lambda each: (str(each), str(each).lower()) if isinstance(each, bool) else (text(each),))
    return tuple(word for words in spelt(value) for word in words)


def _path(value: Any) -> Path:
    path = parse_path(written := text(value))
    if path[0] not in _SECTIONS:
        raise ValueError(f"{written!r} must begin with status, spec or metadata")
    if len(path) > _MOST_IN_A_LIST:
        raise ValueError(f"has more than the limit of {_MOST_IN_A_LIST} parts")
    return path


def _field(value: Any) -> FieldPath:
    """A path that is written to."""
    path = _path(value)
    if path[0] != "spec" or not path[1:] or not all(isinstance(step, str) and step != ANY for step in path):
        raise ValueError("must be one field of the spec, with no * or []")
    return tuple(map(str, path))


def _fields(value: Any) -> Fields:
    def scalar(each: Any) -> object:
        return each if isinstance(each, int) else text(each)

    return tuple(_mapping(value, _field, scalar, "fields to values, as in {spec.stop: true}").items())


def _mapping(value: Any, key: Callable[[Any], T], part: Callable[[Any], Any], what: str) -> Mapping[T, Any]:
    if not isinstance(value, dict) or not value:
        raise ValueError(f"must map {what}")
    found = {}
    for name in _each(lambda name: name)(list(value)):
        read_key = key(name)
        with within(name):
            found[read_key] = part(value[name])
    return found


def _each(reader: Callable[[Any], T]) -> Callable[[Any], tuple[T, ...]]:
    """Takes one value, or a list."""

    def read_each(value: Any) -> tuple[T, ...]:
        if len(values := listed(value)) > _MOST_IN_A_LIST:
            raise ValueError(f"has more than the limit of {_MOST_IN_A_LIST} entries")
        return tuple(map(reader, values))

    return read_each


def _word(pattern: str, what: str) -> Callable[[Any], str]:
    def read_word(value: Any) -> str:
        if not re.fullmatch(pattern, word := text(value), re.ASCII):
            raise ValueError(f"{word!r} is not {what}")
        return word

    return read_word


_label_key = _word(rf"(?:{_DOMAIN}/)?[-\w.]{{1,63}}", "the key of a label or an annotation")
_containers = _each(_word(r"[-a-z0-9*?]{1,63}", "a container's name"))
_NAMES: Readers = {
    "kind": _word(r"[A-Z][A-Za-z0-9]{0,62}", "a word with a capital, as the manifest has it"),
    "group": _word(_DOMAIN, "a group, which is the part of apiVersion before the /"),
}
_CHILD: Readers = {
    **_NAMES,
    "name": text,
    "labels": _labels,
    "must_succeed": parse_flag,
    "replicas": _each(_path),
}
_POD_SET: Readers = {
    "labels": _labels,
    "role": _label_key,
    "index": _each(_label_key),
    "containers": _containers,
    "show": parse_flag,
}
_KIND: Readers = {
    **_NAMES,
    "aliases": _each(_word(r"[a-z][a-z0-9]{0,62}", "a word in lower case")),
    **dict.fromkeys(("ended", "succeeded", "failed", "suspended", "can_suspend", "defaults_unless"), _test),
    **dict.fromkeys(("reason", "message", "ended_at", "replicas", "templates"), _each(_path)),
    **dict.fromkeys(("suspend", "ttl", "trainer"), _field),
    **dict.fromkeys(("stop", "defaults"), _fields),
    **dict.fromkeys(("check_owners", "parallel", "edits_rerun", "takes_command"), parse_flag),
    "events": lambda value: read(value, dict.fromkeys(("succeeded", "failed", "ignored"), _each(text))),
    "pods": _each(_pod_set),
    "result_role": text,
    "idle_roles": _each(text),
    "never_replaced": _each(text),
    "stops_pods": _test,
    "start_failed": _test,
    "main_container": _containers,
}
