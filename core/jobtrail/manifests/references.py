"""Where an object names a ConfigMap or a Secret, and how a run comes to have its own.

References are known by the names of their fields, at any depth. Operators copy those from a pod's spec, so
that covers every kind of workload.
"""

import copy
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import pbkdf2_hmac, sha256
from typing import Any, NamedTuple

from jobtrail.kube.parsing import dig
from jobtrail.manifests.documents import Companion

Name = tuple[str, str]  # a kind and a name

_LONGEST_NAME, _SUFFIX = 253, 10
# Each of these holds a name, a mapping with a `name`, or a list of either.
_FIELDS = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), "ConfigMap"),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef", "secretName", "secrets"), "Secret"),
    **dict.fromkeys(("imagePullSecrets", "nodePublishSecretRef"), "Secret"),
}
_FREE_TEXT = (
    "metadata",
    "status",
    "data",
    "stringData",
    "labels",
    "annotations",
    "nodeSelector",
    "matchLabels",
)
_ANNOTATIONS_THAT_FILL_NOTHING = ("jobtrail/", "helm.sh/", "meta.helm.sh/", "argocd.", "kubectl.")


class Reference(NamedTuple):
    kind: str
    holder: Any  # the mapping or the list that has the name
    place: str | int

    @property
    def name(self) -> Name:
        return self.kind, self.holder[self.place]

    @property
    def needed_keys(self) -> list[str]:
        if not isinstance(self.holder, dict) or self.holder.get("optional"):
            return []
        items = self.holder.get("items")
        keys = (dig(each, ("key",)) for each in (self.holder, *(items if isinstance(items, list) else ())))
        return [key for key in keys if isinstance(key, str)]


def references_in(value: Any) -> Iterator[Reference]:
    for each in value if isinstance(value, list) else ():
        yield from references_in(each)
    for field, part in value.items() if isinstance(value, dict) else ():
        if field in _FIELDS:
            yield from _names_at(value, field, _FIELDS[field])
        if field not in _FREE_TEXT:
            yield from references_in(part)


def rename(body: dict[str, Any], own_names: Mapping[Name, str]) -> None:
    for each in list(references_in(body)) if own_names else ():
        each.holder[each.place] = own_names.get(each.name, each.name[1])


def with_own_names(
    companions: Sequence[Companion], workloads: Sequence[tuple[dict[str, Any], str]], run_id: str
) -> list[Companion]:
    """Each workload comes with its namespace, and each companion has one.

    One that no workload refers to keeps its name, since that is how the pods must find it. So does one that
    another companion refers to, which would otherwise differ from run to run.
    """
    followed = {(namespace, each.name) for body, namespace in workloads for each in references_in(body)}
    pinned = {(each.namespace, name) for each in companions for name in _named_by(each)}
    own = followed - pinned
    return [
        _renamed(each, run_id)
        if each.lasts_for_run and each.is_users and is_data(each) and (each.namespace, name_of(each)) in own
        else each
        for each in companions
    ]


def name_of(companion: Companion) -> Name:
    return companion.kind, companion.name


def is_data(companion: Companion) -> bool:
    return companion.api_version == "v1" and companion.kind in ("ConfigMap", "Secret")


def may_be_filled_later(companion: Companion) -> bool:
    """Controllers add tokens and certificates to objects that are empty, or that ask by an annotation."""
    annotations = dig(companion.body, ("metadata", "annotations")) or {}
    is_empty = not any(map(companion.body.get, ("data", "stringData", "binaryData")))
    return is_empty or not all(key.startswith(_ANNOTATIONS_THAT_FILL_NOTHING) for key in annotations)


def missing_key(body: dict[str, Any], keys: Mapping[Name, Collection[str]]) -> tuple[Name, str] | None:
    """The first that the workload needs, of an object whose keys are known."""
    needed = ((each.name, key) for each in references_in(body) for key in each.needed_keys)
    return next(((name, key) for name, key in needed if name in keys and key not in keys[name]), None)


def _names_at(holder: Any, place: str | int, kind: str) -> Iterator[Reference]:
    value = holder[place]
    if isinstance(value, str):
        yield Reference(kind, holder, place)
    elif isinstance(value, list):
        for number in range(len(value)):
            yield from _names_at(value, number, kind)
    elif isinstance(dig(value, ("name",)), str):
        yield Reference(kind, value, "name")


def _named_by(companion: Companion) -> Iterator[Name]:
    yield from (each.name for each in references_in(companion.body))
    rules = companion.body.get("rules")  # of a Role, which lets the pods ask for it by name
    for rule in rules if isinstance(rules, list) else ():
        resources, names = dig(rule, ("resources",)), dig(rule, ("resourceNames",))
        if isinstance(resources, list) and isinstance(names, list):
            kinds = (kind for kind in ("ConfigMap", "Secret") if f"{kind.lower()}s" in resources)
            yield from ((kind, str(name)) for kind in kinds for name in names)


def _renamed(companion: Companion, run_id: str) -> Companion:
    """The name is the same in each try under the id, so that a retry finds the object.

    One that is immutable can only be mended under another. That digest is too slow for guessing a password.
    """
    seed = f"{run_id}\0{companion.name}".encode(errors="surrogateescape")
    if companion.body.get("immutable"):
        seed = pbkdf2_hmac("sha256", json.dumps(companion.body, sort_keys=True).encode(), seed, 50_000)
    suffix = sha256(seed).hexdigest()[:_SUFFIX]
    name = f"{companion.name[: _LONGEST_NAME - _SUFFIX - 1].rstrip('.')}-{suffix}"
    body = copy.copy(companion.body)
    body["metadata"] = body["metadata"] | {"name": name}
    return replace(companion, body=body, name=name, given_name=companion.name)
