"""Sorts a manifest's objects into workloads and their companions, and checks what needs no cluster."""

import base64
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from jobtrail.inputs.documents import LARGEST, TOO_DEEP
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS, HOW_TO_ADD, KnownKinds
from jobtrail.inputs.kubectl_yaml import Totals, load_objects
from jobtrail.kube.parsing import dig, template_containers
from jobtrail.manifests import order
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import JOB, POD, Kind
from jobtrail.model.names import valid_name, valid_namespace
from jobtrail.model.sizes import MOST_WORKLOADS, too_large
from jobtrail.model.submission import LIFETIME_ANNOTATION

_KIND = re.compile(r"[A-Z][A-Za-z0-9]{0,62}")
_API_VERSION = re.compile(r"(?:[a-z0-9][-a-z0-9.]{0,252}/)?[a-z][a-z0-9]{0,62}")
_FIRST_KINDS = ("Namespace", "CustomResourceDefinition")  # other objects cannot exist without them


@dataclass(frozen=True)
class Manifest:
    """Of one workload."""

    kind: Kind
    body: dict[str, Any]
    name: str  # the whole name, or the start of a generated one
    generated: bool
    namespace: str | None
    containers: tuple[str, ...]
    step: int = 0  # see `order`


@dataclass(frozen=True)
class Companion:
    """An object that comes with a workload, and is not followed: a ConfigMap, a claim, a Role."""

    body: dict[str, Any]
    api_version: str
    kind: str
    name: str
    namespace: str | None
    lasts_for_run: bool
    is_users: bool = True  # as opposed to one that jobtrail has added, which kubectl will never apply
    step: int = 0
    given_name: str = ""  # the manifest's, if it has got one of the run's own; see `references`

    @property
    def ref(self) -> str:
        return f"{self.kind.lower()}/{self.name}"

    @property
    def makes_pods(self) -> bool:
        """As a Deployment, a StatefulSet or a CronJob does."""
        paths = (("spec", "template", "spec", "containers"), ("spec", "jobTemplate"))
        return any(dig(self.body, path) for path in paths)


class Source(NamedTuple):
    content: object  # text, bytes or a mapping
    label: str = ""  # what an error calls it, where there are several


@dataclass(frozen=True)
class Objects:
    workloads: tuple[Manifest, ...]  # by step, and then in the given order
    companions: tuple[Companion, ...] = ()  # in the order in which to apply them
    skipped: tuple[tuple[str, str], ...] = ()  # each object that is for another occasion, and its hook


def read_objects(
    sources: Sequence[Source], kinds: KnownKinds = BUILT_IN_KINDS, *, in_order: bool = False
) -> Objects:
    placed: list[tuple[Manifest | Companion, order.Place]] = []
    skipped, totals = [], Totals()
    for source in sources:
        with _as_settings_error(source.label):
            documents = list(_flattened(_documents(source.content, totals)))
        for number, document in enumerate(documents, 1):
            with _as_settings_error(source.label, f"object {number}" if documents[1:] else ""):
                read = _read_object(document, kinds)
                place = order.place_of(read.body, is_workload=isinstance(read, Manifest))
            if isinstance(place, str):
                skipped.append((f"{read.body['kind'].lower()}/{read.name}", place))
            else:
                placed.append((read, place))
    found = _in_steps(placed, in_order=in_order)
    workloads = [each for each in found if isinstance(each, Manifest)]
    companions = [each for each in found if isinstance(each, Companion)]
    with _as_settings_error():
        if skipped and not workloads:
            raise ValueError(f"has no workload to run: {skipped[0][0]} is a hook for {skipped[0][1]}")
        _check_workloads(workloads, companions, kinds)
    in_their_order = sorted(distinct(companions), key=lambda each: each.kind not in _FIRST_KINDS)
    return Objects(tuple(workloads), tuple(in_their_order), tuple(skipped))


def distinct(companions: Sequence[Companion]) -> list[Companion]:
    """Each object once, at its first place. Raises SettingsError if two of one name differ."""

    def content(each: Companion) -> dict[str, Any]:
        metadata = {key: value for key, value in each.body["metadata"].items() if value}
        return each.body | {"metadata": metadata | {"namespace": None}}

    found: dict[tuple[str | None, ...], Companion] = {}
    for each in companions:
        name = each.api_version.rpartition("/")[0], each.kind, each.namespace, each.name
        if content(found.setdefault(name, each)) != content(each):
            problem = f"has {each.ref} twice, with different content; give each its own name"
            raise SettingsError(problem, "manifest")
    return list(found.values())


def _in_steps(
    placed: Sequence[tuple[Manifest | Companion, order.Place]], *, in_order: bool
) -> list[Manifest | Companion]:
    """What lasts for the run is the run's own, so nothing is harmed if that comes first."""
    steps = order.steps_of([(place, isinstance(each, Manifest)) for each, place in placed], in_order=in_order)
    found = []
    for (each, _), step in sorted(zip(placed, steps, strict=True), key=lambda pair: (pair[1], pair[0][1])):
        comes_first = isinstance(each, Companion) and (each.lasts_for_run or each.kind in _FIRST_KINDS)
        found.append(replace(each, step=0 if comes_first else step))
    return found


def read_workload(body: dict[str, Any]) -> Manifest:
    return read_objects([Source(body)]).workloads[0]


def secret_values(*sources: object) -> list[str]:
    """The values of a manifest's Secrets, both as written and decoded. None of a part that cannot be read."""
    values, documents, totals = [], list[Any](), Totals()
    for source in sources:
        with suppress(ValueError, RecursionError):
            documents += _flattened(_documents(source, totals))
    for secret in (each for each in documents if dig(each, ("kind",)) == "Secret"):
        values += [*_texts(secret.get("stringData")), *(encoded := _texts(secret.get("data")))]
        for each in encoded:
            with suppress(ValueError):
                values.append(base64.b64decode(each).decode())
    return values


def _texts(mapping: object) -> list[str]:
    return [str(value) for value in mapping.values() if value] if isinstance(mapping, dict) else []


@contextmanager
def _as_settings_error(*where: str) -> Iterator[None]:
    place = "".join(f"{part}: " for part in where if part)
    try:
        yield
    except SettingsError as error:
        raise SettingsError(f"{place}metadata.{error}", "manifest") from None
    except ValueError as error:
        raise SettingsError(f"{place}{error}", "manifest") from None
    except RecursionError:
        raise SettingsError(f"{place}{TOO_DEEP}", "manifest") from None


def _documents(source: object, totals: Totals) -> list[Any]:
    if isinstance(source, str | bytes):
        return load_objects(source, totals)
    totals.add(size=len(text := _as_json(source)))
    totals.check()
    return [json.loads(text)]


def _flattened(documents: list[Any]) -> Iterator[Any]:
    """The items of a JobList need not say what they are."""
    for document in documents:
        kind = str(dig(document, ("kind",)))
        if kind != "List" and not (kind.endswith("List") and "items" in document):
            yield document
            continue
        items = document.get("items") or []
        implied = {"apiVersion": document.get("apiVersion"), "kind": kind[:-4]} if kind != "List" else {}
        for item in _flattened(items if isinstance(items, list) else [items]):
            yield implied | item if isinstance(item, dict) else item


def _as_json(body: object) -> str:
    """Measure it first: a mapping that shares its parts can be as large as an alias bomb."""
    if _least_size(body, [], {}) <= LARGEST:
        try:
            text = json.dumps(body, allow_nan=False, ensure_ascii=False)
        except (TypeError, ValueError):
            raise ValueError("has a key or a number that JSON cannot hold; put it in quotes") from None
        if len(text.encode(errors="replace")) <= LARGEST:
            return text
    raise ValueError(too_large(LARGEST))


def _least_size(value: object, path: list[object], known: dict[int, int]) -> int:
    """A lower bound of its size as JSON. Names the path of a value that JSON cannot hold."""
    if isinstance(value, str):
        return 1 + len(value)
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return 1
    if not isinstance(value, dict | list | tuple):
        where = ".".join(map(str, path)) or "it"
        raise ValueError(f"{where} is not JSON serializable ({type(value).__name__}); give it as text")
    if id(value) not in known:
        size = 1
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            path.append(key)
            size += _least_size(part, path, known) + (len(key) if isinstance(key, str) else 0)
            path.pop()
        known[id(value)] = size
    return known[id(value)]


def _read_object(body: object, kinds: KnownKinds) -> Manifest | Companion:
    if not isinstance(body, dict):
        raise ValueError("must be a mapping with apiVersion, kind, metadata and spec")
    _as_json(body)
    # A V1Job or a V1Pod that was built in code often names neither its kind nor its version.
    body["kind"] = body.get("kind") or (POD if dig(body, ("spec", "containers")) else JOB).name
    if not _KIND.fullmatch(str(body["kind"])):
        raise ValueError("kind must be a word with a capital, such as Job or ConfigMap")
    for path in (("metadata",), ("metadata", "labels"), ("metadata", "annotations")):
        if not isinstance(dig(body, path), dict) and (len(path) == 1 or dig(body, path) is not None):
            raise ValueError(f"{'.'.join(path)} must be a mapping")
    for key in ("name", "generateName", "namespace"):
        if body["metadata"].get(key) and isinstance(body["metadata"][key], dict | list):
            raise ValueError(f"metadata.{key} must be text; check the indentation below it")
    namespace = valid_namespace(given) if (given := body["metadata"].get("namespace")) else None
    kind = kinds.of_manifest(body["kind"], body.get("apiVersion"))
    return _workload(kind, body, namespace) if kind else _companion(body, namespace)


def _workload(kind: Kind, body: dict[str, Any], namespace: str | None) -> Manifest:
    if not isinstance(body.get("spec"), dict):
        raise ValueError("spec must be a mapping")
    name, start = body["metadata"].get("name"), body["metadata"].get("generateName")
    if not name and not start:
        raise ValueError("needs metadata.name or metadata.generateName")
    try:
        containers = template_containers(dig(body, kind.pod_template) or {})
    except (KeyError, TypeError):
        raise ValueError("containers must be a list, and each needs a name") from None
    if not all(isinstance(each, str) for each in containers):
        raise ValueError("each container's name must be text; put it in quotes")
    return Manifest(
        kind=kind,
        body=body,
        name=valid_name(name) if name else valid_name(f"{start}x")[:-1],
        generated=not name,
        namespace=namespace,
        containers=containers,
    )


def _companion(body: dict[str, Any], namespace: str | None) -> Companion:
    kind, name = body["kind"], body["metadata"].get("name")
    if not _API_VERSION.fullmatch(str(body.get("apiVersion"))):
        raise ValueError(f"the {kind} needs an apiVersion, such as v1 or apps/v1")
    # Each kind has its own rule for names, which the server applies. Any name must fit in a URL's path.
    if not isinstance(name, str) or name in ("", ".", "..") or not re.fullmatch(r"[^/%]{1,253}", name):
        raise ValueError(f"the {kind} needs a metadata.name, as text without / or %")
    lifetime = dig(body, ("metadata", "annotations", LIFETIME_ANNOTATION))
    if lifetime not in (None, "run"):
        raise ValueError(f"the annotation {LIFETIME_ANNOTATION} can only be `run`")
    return Companion(body, body["apiVersion"], kind, name, namespace, lasts_for_run=bool(lifetime))


def _check_workloads(
    workloads: Sequence[Manifest], companions: Sequence[Companion], kinds: KnownKinds
) -> None:
    if len(workloads) > MOST_WORKLOADS:
        raise ValueError(f"has more than the limit of {MOST_WORKLOADS:,} workloads")
    named = set()
    for each in workloads:
        if not each.generated and (each.kind, each.namespace, each.name) in named:
            raise ValueError(f"has {each.kind.ref(each.name)} twice; give each its own name")
        named.add((each.kind, each.namespace, each.name))
    if workloads:
        return
    if cron_job := next((each for each in companions if each.kind == "CronJob"), None):
        raise ValueError(
            "holds a CronJob, and no workload that runs now; "
            f"apply it with kubectl, and then run it with `--from {cron_job.ref}`"
        )
    if not companions:
        raise ValueError("is empty")
    held = ", ".join(dict.fromkeys(each.kind for each in companions))
    raise ValueError(f"holds only {held}; it needs one of {', '.join(kinds.names)}; {HOW_TO_ADD}")
