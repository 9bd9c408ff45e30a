"""What the caller has asked for, once it has been read and checked."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jobtrail.diagnosis.rules import Rules
from jobtrail.inputs.known_kinds import KnownKinds
from jobtrail.kube.auth.kubeconfig import Profile
from jobtrail.model.connection import Connection
from jobtrail.model.kinds import Kind
from jobtrail.model.options import Options
from jobtrail.model.state import Target

if TYPE_CHECKING:
    from jobtrail.manifests.documents import Companion
    from jobtrail.submit.plan import Plan
    from jobtrail.submit.preparation import Preparation


@dataclass(frozen=True, kw_only=True)
class Request:
    """For one workload."""

    kind: Kind
    target: Target
    options: Options
    rules: Rules | None  # None: the built-in ones
    kinds: KnownKinds
    connection: Connection
    profile: Profile
    plan: Plan | None  # if it is, or was, to be submitted

    @property
    def submits(self) -> bool:
        """In this call, or in an earlier one that this goes on from."""
        return bool(self.plan or self.target.submitted or self.target.step or self.target.unanswered_create)


@dataclass(frozen=True)
class Requests:
    """For all the workloads of one call. Until a selector has been matched, one request stands for them."""

    each: tuple[Request, ...]
    companions: tuple[Companion, ...]
    namespace: str  # of whatever names none
    namespace_was_given: bool
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:16])  # see `submit/sharing`

    def preparation(self) -> Preparation:
        from jobtrail.submit.preparation import Planned, Preparation  # of no use to a plain wait

        planned = [Planned(each.plan, each.target.namespace) for each in self.each if each.plan]
        return Preparation(
            planned,
            self.companions,
            self.namespace,
            only_there=self.namespace_was_given,
            token=self.token,
            kinds=self.each[0].kinds,
        )
