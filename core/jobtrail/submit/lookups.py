"""What has to be read from the cluster before a plan can say what to do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from jobtrail.inputs.known_kinds import KnownKinds
from jobtrail.kube.api import Api
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError, NotServed
from jobtrail.kube.objects import Address, ObjectsApi
from jobtrail.kube.retry import persist
from jobtrail.manifests.templates import with_overrides
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import ABOUT_NAME, EVENTS, POD, PODS, Kind, undescribed
from jobtrail.model.options import check_main_container
from jobtrail.model.record import serial
from jobtrail.model.snapshot import Event, Pod, Query, Workload
from jobtrail.model.submission import ID_LABEL, RESUMED_BY_ANNOTATION, RUN_LABEL, USER_LABEL
from jobtrail.submit.identity import digest
from jobtrail.submit.plan import Plan
from jobtrail.submit.sharing import User
from jobtrail.submit.steps import Existing, is_being_healed, still_at_work

if TYPE_CHECKING:
    from jobtrail.healing.plans import SuccessorPlan

T = TypeVar("T")

# In seconds:
_EVENTS_WITHIN = 30
_USERS_WITHIN = 20  # long enough to tell a missing right from a server that is starting


class Ask(Protocol):
    async def __call__(self, question: Callable[[], Awaitable[T]], *, handles_denial: bool = False) -> T:
        """Make a request that is safe to repeat. If it fails for good, this ends the wait."""


async def under_run_id(api: Api, plans: Sequence[Plan], ask: Ask) -> list[Workload]:
    """For plans of one kind and one namespace."""
    kind, former = (
        plans[0].manifest.kind,
        dict.fromkeys(label for plan in plans for label in plan.former_labels),
    )
    selectors = f"{ID_LABEL}={digest(plans[0].submission.run_id)}", f"{RUN_LABEL} in ({','.join(former)})"
    found = [job for selector in selectors for job in await ask(partial(api.labelled, kind, selector))]
    return [job for job in found if RUN_LABEL in job.labels]


async def existing_workloads(api: Api, kind: Kind, plan: Plan | SuccessorPlan, ask: Ask) -> Existing:
    existing = Existing(await ask(partial(api.labelled, kind, f"{RUN_LABEL}={plan.run_label}")))
    if plan.takes_turns_in:  # its Jobs have no label in common
        jobs = await ask(partial(api.labelled, kind, ""))
        existing = existing._replace(cron_jobs=[job for job in jobs if plan.takes_turns_in in job.owners])
    namesake = await ask(partial(api.workload, kind, plan.name(existing)))
    may_go_on = namesake and (is_being_healed(namesake) or RESUMED_BY_ANNOTATION in namesake.annotations)
    label = namesake.labels.get(RUN_LABEL) if namesake and may_go_on else None
    if label not in (None, plan.run_label):
        existing = existing._replace(
            namesakes_run=await ask(partial(api.labelled, kind, f"{RUN_LABEL}={label}"))
        )
    return existing._replace(namesake=namesake)


async def pods_at_work(
    api: Api, kind: Kind, run_label: str, name: str, ours: Sequence[Workload], ask: Ask
) -> list[Pod]:
    """Those of earlier tries, even after their Job has gone. Raises ApiError without the right to list pods.

    Pods have the run's label, except a TrainJob's and those of 0.1.0. So they are also sought by name.
    """
    names = dict.fromkeys(
        [name, *(job.name for job in sorted(ours, key=serial)[-1:])] if kind is not POD else ()
    )
    found: dict[str, Pod] = {}
    for query in (
        Query(PODS, RUN_LABEL, run_label),
        *(Query(PODS, kind.pod_label or "job-name", each) for each in names),
    ):
        listed, _ = await ask(partial(api.list, query), handles_denial=True)
        found |= {pod.uid: pod for pod in listed if isinstance(pod, Pod)}
    return still_at_work(list(found.values()), kind, run_label, ours)


async def workloads_of(
    client: Client, users: Iterable[User], kinds: KnownKinds
) -> tuple[list[Workload], list[tuple[str, str]]]:
    """Also returns the kinds and namespaces that we have no right to list."""
    found: list[Workload] = []
    tokens, unseen = defaultdict(list), []
    for user in users:
        for place in user.places:
            tokens[place].append(user.token)
    for (name, namespace), its in tokens.items():
        # Without its description, a workload counts as unfinished until its own run has recorded its end.
        if not (kind := kinds.get(name) or ("." in name and undescribed(name, name.partition(".")[2]))):
            continue
        try:
            selector = f"{USER_LABEL} in ({','.join(its)})"
            listing = partial(Api(client, namespace).labelled, kind, selector)
            found += await persist(listing, _USERS_WITHIN)
        except NotServed:  # so there are none
            continue
        except ApiError as error:
            if not error.missing_right:
                raise
            unseen.append((kind.name, namespace))
    return found, unseen


async def came_and_went(
    api: Api, kind: Kind, name: str, ask: Ask, *, since: float = 0, other_than: Collection[str] = ()
) -> bool:
    """Whether a workload of this name came to exist, and has been deleted. Only its events show that."""
    try:
        events, _ = await persist(partial(api.list, Query(EVENTS, ABOUT_NAME, name)), _EVENTS_WITHIN)
    except ApiError:
        return False
    recent = (each for each in events if isinstance(each, Event) and each.last_seen >= since)
    if not any(each.about_kind == kind.api_name and each.about not in other_than for each in recent):
        return False
    return not await ask(partial(api.workload, kind, name))


async def with_origin_read(api: Api, plan: Plan, ask: Ask) -> Plan:
    """A plan that has no origin is whole already."""
    if not (origin := plan.origin):
        return plan
    address = Address(f"/apis/batch/v1/namespaces/{api.namespace}/{origin.kind}s", origin.name, api.namespace)
    if not (stored := await ask(lambda: ObjectsApi(api.client).get(address))):
        raise SettingsError(f"{origin.kind}/{origin.name} does not exist in {api.namespace}", "from")
    manifest = origin.job(stored)
    check_main_container(plan.options, manifest.containers)
    # Under `Replace` too it waits its turn: nobody who runs a Job by hand means to stop another.
    may_overlap = stored["spec"].get("concurrencyPolicy", "Allow") == "Allow"
    return replace(
        plan,
        manifest=with_overrides(manifest, plan.submission, plan.options),
        origin=None,
        takes_turns_in="" if may_overlap else stored["metadata"]["uid"],
    )
