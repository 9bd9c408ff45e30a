"""How runs take turns at a companion, so that none changes it under another's pods.

A run signs each companion as a *user*, in an annotation, by the very write that applies it. That write lands
only on the version that was read, so of two runs that start together, the second sees the first. Any number
may use the same content. A run that would change it waits until they are all done, and then removes their
signatures. So for as long as a run's signature is there, the content is that run's.

Nobody has to sign off, since a process may be killed or deferred. The signature says where the run's
workloads are, and they carry its token as a label. For the time until they exist, it has a short lease.

A run that waits gives up its leases. It then holds others up only by workloads that end without it, so no two
runs can wait for each other.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jobtrail.kube.parsing import dig
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import SUCCESSOR_WITHIN
from jobtrail.model.kinds import Kind
from jobtrail.model.names import valid_namespace
from jobtrail.model.record import DAMAGED, follows, is_suspended_by_us, record_of
from jobtrail.model.snapshot import Workload
from jobtrail.model.submission import (
    REQUEST_ANNOTATION,
    USER_LABEL,
    USERS_ANNOTATION,
)
from jobtrail.pods.verdict import by_conditions
from jobtrail.submit.steps import is_being_healed

_MOST_USERS = 20  # past this, those that are done are removed even if nothing changes
# In seconds:
LEASE = 60
LEAST_LEASE = 40  # with less left, it is renewed before a create, which may take a while to land
_NEXT_WORKLOAD_WITHIN = 60


class User(NamedTuple):
    token: str
    id_label: str  # which the tries under one run id share
    name: str  # of its first workload, such as job/load
    places: tuple[tuple[str, str], ...]  # the kinds and namespaces of its workloads
    goes_on: bool  # a later step or a heal may follow a workload that has ended
    until: float = 0.0  # the end of its lease, by the cluster's clock


def users_of(live: Mapping[str, Any]) -> dict[str, User]:
    """By token. Anybody may have edited the annotation, and its values go into requests."""
    with suppress(*DAMAGED, SettingsError):
        users = {}
        for each in json.loads(dig(live, ("metadata", "annotations", USERS_ANNOTATION))):
            places = tuple((_valid_kind(kind), valid_namespace(its)) for kind, its in each["places"])
            if re.fullmatch("[0-9a-f]{16}", token := each["token"]):
                id_label, name = str(each["id_label"]), str(each["name"])
                users[token] = User(token, id_label, name, places, each["goes_on"], float(each["until"]))
        return users
    return {}


def name_of(kind: Kind) -> str:
    """With its group, so that a run which lacks its description can still list it."""
    return f"{kind.api_name}.{kind.group}" if kind.has_roles else kind.name


def _valid_kind(name: str) -> str:
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]{0,62}(\.[a-z0-9][-a-z0-9.]{0,252})?", name):
        raise ValueError(name)
    return name


def signatures(users: Mapping[str, User]) -> dict[str, str | None]:
    """As annotations."""
    text = json.dumps([each._asdict() for each in users.values()], separators=(",", ":"))
    return {USERS_ANNOTATION: text if users else None}


def may_all_stay(users: Mapping[str, User], newcomer: User) -> bool:
    """Beside a run with the same content. An earlier try that was suspended would hold others up for good."""
    return len(users) < _MOST_USERS and all(each.id_label != newcomer.id_label for each in users.values())


def still_at_it(user: User, workloads: Sequence[Workload], newcomer: User, cluster_time: float) -> str | None:
    """What the newcomer is to wait for, if the user's run is unfinished."""
    theirs = [  # a Job's pods have its labels too
        each
        for each in workloads
        if each.labels.get(USER_LABEL) == user.token and REQUEST_ANNOTATION in each.annotations
    ]
    is_earlier_try = user.id_label == newcomer.id_label  # then what comes after it is the newcomer

    def is_unfinished(workload: Workload) -> bool:
        if record_of(workload):
            return False
        if not (ending := by_conditions(workload)):
            return not (is_earlier_try and is_suspended_by_us(workload))
        if is_being_healed(workload) and not any(follows(each, workload.uid) for each in theirs):
            grace = SUCCESSOR_WITHIN
        elif user.goes_on and not is_earlier_try:
            grace = _NEXT_WORKLOAD_WITHIN
        else:
            return False
        return cluster_time < (ending.at or workload.created_at) + grace

    if unfinished := next(filter(is_unfinished, theirs), None):
        return unfinished.kind.ref(unfinished.name) + (" (suspended)" if unfinished.suspended else "")
    name = f"an earlier try at {user.name}" if is_earlier_try else user.name
    return name if cluster_time < user.until else None
