"""Everything that the caller asked for, checked before the cluster is contacted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from jobtrail.aio import first, in_daemon_thread
from jobtrail.diagnosis.rules import with_overrides
from jobtrail.inputs.files import text_or_file
from jobtrail.inputs.known_kinds import KnownKinds
from jobtrail.kube.auth.kubeconfig import resolve
from jobtrail.lifecycle.request import Request, Requests
from jobtrail.model.connection import Connection
from jobtrail.model.errors import SettingsError
from jobtrail.model.heals import is_successor_name
from jobtrail.model.kinds import JOB, Kind
from jobtrail.model.names import cron_job_in, valid_name, valid_namespace
from jobtrail.model.options import Options
from jobtrail.model.sizes import MOST_WORKLOADS
from jobtrail.model.state import Target
from jobtrail.model.submission import StepSubmission, Submission
from jobtrail.model.text import with_article

if TYPE_CHECKING:
    from jobtrail.manifests.documents import Companion
    from jobtrail.submit.plan import Plan

Wanted = str | Sequence[str] | Submission | None
"""A name, several names, something to submit, or None where the option `selector` says which."""

_READ_WITHIN = 10  # seconds, however short the timeout


@dataclass(frozen=True)
class _Asked:
    """One workload, as the caller describes it."""

    kind: Kind
    name: str
    namespace: str | None = None
    plan: Plan | None = None
    is_taken_over: bool = False  # it exists, and counts as submitted
    is_cron_job: bool = False  # `name` is that of a CronJob, whose latest run is meant


async def read_requests(wanted: Wanted, saved: Sequence[Target], settings: Mapping[str, Any]) -> Requests:
    """`saved` are the checkpoint's targets. Files are read on a thread, as one may never deliver."""
    given = dict(settings)
    namespace, kubeconfig, context = (
        given.pop(name, None) for name in ("namespace", "kubeconfig", "context")
    )
    connection = given.pop("connection", None) or Connection()
    if kubeconfig or context:
        kubeconfig = str(kubeconfig) if kubeconfig else connection.kubeconfig
        connection = replace(connection, kubeconfig=kubeconfig, context=context or connection.context)
    options = Options.parse(given)
    reading = in_daemon_thread(_read, wanted, saved, namespace, connection, options)
    try:
        return await first(reading, timeout=options.timeout and max(options.timeout, _READ_WITHIN))
    except TimeoutError:
        raise SettingsError(
            "the manifest, rules, kinds or kubeconfig could not be read within the timeout"
        ) from None


def _read(
    wanted: Wanted, saved: Sequence[Target], namespace: str | None, connection: Connection, options: Options
) -> Requests:
    rules = with_overrides(text_or_file(options.rules, "rules")) if options.rules else None
    kinds = KnownKinds(text_or_file(options.kinds, "kinds") if options.kinds else None)
    namespace = valid_namespace(namespace) if namespace and namespace.strip() else None
    companions: tuple[Companion, ...] = ()
    if isinstance(wanted, Submission):
        asked, companions = _submitted(wanted, saved, namespace, options, kinds)
    else:
        asked = _named(wanted, saved, namespace, options, kinds)
    if len(asked) != len(saved):
        if any(each.uid or each.unanswered_create for each in saved):
            raise SettingsError(f"is of {len(saved)} workloads, not {len(asked)}", "checkpoint")
        saved = [Target()] * len(asked)
    for each, target in zip(asked, saved, strict=True):
        _check(each, target, options, kinds)
    profile = resolve(connection)
    default = valid_namespace(namespace or connection.namespace or profile.namespace)
    requests = (
        Request(
            kind=each.kind,
            target=_target(each, target, default, options),
            options=options,
            rules=rules,
            kinds=kinds,
            connection=connection,
            profile=profile,
            plan=each.plan,
        )
        for each, target in zip(asked, saved, strict=True)
    )
    return Requests(tuple(requests), companions, default, namespace_was_given=bool(namespace))


def _submitted(
    submission: Submission,
    saved: Sequence[Target],
    namespace: str | None,
    options: Options,
    kinds: KnownKinds,
) -> tuple[list[_Asked], tuple[Companion, ...]]:
    # Imported here, as a plain wait starts sooner without them.
    from jobtrail.api.plans import plans_for
    from jobtrail.api.script_files import with_files_read
    from jobtrail.api.sources import manifest_sources
    from jobtrail.submit.steps import Existing

    existing = submission.existing if isinstance(submission, StepSubmission) else ""
    if existing and submission.job is None:
        return [_Asked(*kinds.split_target(existing, None), namespace, is_taken_over=True)], ()
    try:
        sources = None if submission.job is None else manifest_sources(submission.job)
        plans, companions = plans_for(with_files_read(submission), sources, options, kinds)
    except SettingsError:
        if all(each.uid for each in saved):  # going on needs no manifest, and its file may be gone by now
            return _as_saved(saved, None, kinds), ()
        raise
    asked = []
    for plan in plans:
        manifest = plan.manifest
        if namespace and manifest.namespace not in (None, namespace):
            raise SettingsError(f"is {namespace}, but the manifest says {manifest.namespace}", "namespace")
        if existing:
            named = kinds.split_target(existing, manifest.kind)
            return [_Asked(*named, namespace or manifest.namespace, is_taken_over=True)], ()
        asked.append(_Asked(manifest.kind, plan.name(Existing()), namespace or manifest.namespace, plan))
    return asked, companions


def _named(
    wanted: str | Sequence[str] | None,
    saved: Sequence[Target],
    namespace: str | None,
    options: Options,
    kinds: KnownKinds,
) -> list[_Asked]:
    names = [wanted] if isinstance(wanted, str) else list(wanted or ())
    chosen = kinds.find(options.kind, "kind") if options.kind else None
    if options.selector:
        if any(map(str.strip, names)):
            raise SettingsError("give either this or a name, not both", "selector")
        return _as_saved(saved, namespace, kinds) if saved[0].name else [_Asked(chosen or JOB, "", namespace)]
    if not names:
        raise SettingsError("give a name, or a selector", "name")
    if len(names) > MOST_WORKLOADS:
        raise SettingsError(f"there are more than the limit of {MOST_WORKLOADS:,}", "name")
    saved_kinds = {
        each.name: kinds.find(each.kind, "checkpoint") for each in saved if each.uid or each.unanswered_create
    }
    asked: list[_Asked] = []
    for given in names:
        cron_job = cron_job_in(given)
        kind, name = kinds.split_target(
            f"job/{cron_job}" if cron_job else given, chosen or saved_kinds.get(given)
        )
        earlier = [each.namespace for each in saved if (each.kind, each.name) == (kind.name, name)]
        # A manifest may have workloads of one name in several namespaces.
        nth = sum((each.kind, each.name, each.is_cron_job) == (kind, name, bool(cron_job)) for each in asked)
        if not nth or earlier[nth:]:
            where = namespace or next(iter(earlier[nth:]), None)
            asked.append(_Asked(kind, name, where, is_cron_job=bool(cron_job)))
    return asked


def _as_saved(saved: Sequence[Target], namespace: str | None, kinds: KnownKinds) -> list[_Asked]:
    return [
        _Asked(kinds.find(each.kind, "checkpoint"), valid_name(each.name), namespace or each.namespace)
        for each in saved
    ]


def _check(asked: _Asked, saved: Target, options: Options, kinds: KnownKinds) -> None:
    if options.on_give_up == "suspend" and not asked.kind.suspend:
        raise SettingsError(f"{with_article(asked.kind.name)} cannot be suspended", "on_give_up")
    if not (saved.uid or (saved.unanswered_create and not asked.plan)):
        return
    # Otherwise a checkpoint that was stored under the wrong key would give another Job's verdict.
    manifest = asked.plan.manifest if asked.plan else None
    prefixed = asked.plan and asked.plan.may_have_generated(saved.name)
    is_later = (saved.heals or manifest) and is_successor_name(saved.name, asked.name)
    is_same = asked.kind is kinds.get(saved.kind) and (prefixed or is_later or saved.name == asked.name)
    is_same = saved.cron_job == asked.name if asked.is_cron_job else is_same
    if not is_same or asked.namespace not in (None, saved.namespace):
        other = asked.kind.ref(manifest.name if manifest else asked.name)
        other += f" in {asked.namespace}" if asked.namespace else ""
        raise SettingsError(f"is of {saved.ref} in {saved.namespace}, not {other}", "checkpoint")


def _target(asked: _Asked, saved: Target, default_namespace: str, options: Options) -> Target:
    is_fixed = saved.uid or saved.unanswered_create
    return replace(
        saved,
        kind=asked.kind.name,
        step=asked.plan.manifest.step if asked.plan else saved.step,
        submitted=saved.submitted or asked.is_taken_over,
        name=valid_name(saved.name) if is_fixed else asked.name,
        namespace=valid_namespace(saved.namespace if saved.uid else asked.namespace or default_namespace),
        cron_job=asked.name if asked.is_cron_job else saved.cron_job if is_fixed else "",
        selector="" if asked.name else options.selector or "",
    )
