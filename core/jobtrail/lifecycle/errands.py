"""Deleting a Job, and running one again under its own name. Neither follows it.

Each takes the place of the whole life cycle, for the few requests that it needs. A signal or a timeout ends
it where it is, and the same errand later goes on from there.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from jobtrail.diagnosis.capacity import allows_only_one, lacks_room_for_one_object
from jobtrail.inputs.redaction import without_values
from jobtrail.kube.api import understood
from jobtrail.kube.errors import ApiError
from jobtrail.kube.objects import Address, ObjectsApi
from jobtrail.kube.parsing import parse_workload
from jobtrail.kube.retry import persist
from jobtrail.lifecycle.rerun_plan import Rerun, is_out_of_date, spare_for, spare_name
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import JOB
from jobtrail.model.outcome import Ending
from jobtrail.model.record import is_spare
from jobtrail.model.snapshot import Object, Workload
from jobtrail.model.submission import SPARE_OF_ANNOTATION
from jobtrail.model.updates import Notice, Status
from jobtrail.pods.ownership import pod_query
from jobtrail.report import endings, notices
from jobtrail.submit import lookups, obstacles
from jobtrail.submit.holdups import until_past
from jobtrail.submit.obstacles import Obstacle

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

Errand = Callable[["Run"], Awaitable[Status | Ending]]
Json = dict[str, Any]

_DROP_SPARE_WITHIN = 30  # seconds


async def delete(run: Run) -> Status | Ending:
    """With any spare that a rerun has left, from which the next would bring the Job back."""
    target, run.locator.purpose = run.target, "deleted"
    spare, job = await _read(run, spare_name(target.name)), await _read(run, target.name)
    if not (found := [each for each in (job, spare and is_spare(spare) and spare) if each]):
        return _missing(run)
    for each in found:
        await run.ask(partial(run.gate.delete_after_its_pods, each))

    async def look() -> Status | Obstacle:
        if job and (left := await _read(run, job.name)) and left.uid == job.uid:
            return await _still_there(run, left, "gone")
        run.outbox.notice(Notice("deleted", f"deleted {target.ref} in {target.namespace}, and its pods"))
        return Status("finishing")

    return await until_past(run, look)


async def rerun(plan: Rerun, run: Run) -> Status | Ending:
    run.locator.purpose = "run again"
    return await until_past(run, _Rerunner(plan, run).step)


class _Rerunner:
    def __init__(self, plan: Rerun, run: Run) -> None:
        self._plan, self._run, self._ref = plan, run, run.target.ref
        self._began_with: str | None = None
        self._may_have_created = False

    async def step(self) -> Status | Ending | Obstacle | None:
        """None if something has changed, and the cluster must be read again."""
        run = self._run
        spare = await _read(run, spare_name(run.target.name))
        stored, job = await run.ask(self._read_whole)
        if self._began_with is None:
            self._began_with = job.uid if job else ""
        match self._plan.next_step(spare, job, self._began_with):
            case "save a spare":
                return await self._save(spare_for(stored))
            case "drop the spare" if spare:
                await run.ask(partial(run.gate.delete, spare, if_unchanged=False))
            case "delete" if job and spare:
                self._say(
                    "spare", f"deleting {self._ref}; until it exists again, job/{spare.name} holds its spec"
                )
                await run.ask(partial(run.gate.delete_after_its_pods, job))
            case "wait" if going := spare if spare and spare.deleting else job:
                return await _still_there(run, going, "submitted")
            case "create" if spare:
                return await self._create_from(spare)
            case "missing":
                return _missing(run)
            case "left running":
                text = f"{self._ref} is still running, and `force` is off, so it is not run again"
                run.outbox.notice(Notice("still-running", text, "warning"))
                return Status("running")
            case "done before":
                self._say("reattached", f"an earlier try has run {self._ref} again, so nothing is changed")
                return await self._conclude(spare, job)
            case "done":
                run.outbox.notice(notices.submitted(run.target))
                return await self._conclude(spare, job)
        return None

    async def _read_whole(self) -> tuple[Json, Workload | None]:
        namespace, name = self._run.api.namespace, self._run.target.name
        address = Address(f"/apis/batch/v1/namespaces/{namespace}/jobs", name, namespace)
        stored = await ObjectsApi(self._run.api.client).get(address)
        with understood():
            return stored or {}, parse_workload(JOB, stored) if stored else None

    async def _save(self, spare: Json) -> Obstacle | None:
        """Once the server has said that it would take the new Job. It checks the name last of all."""
        unchanged = f"so {self._ref} is left as it is"
        body = self._plan.body(spare["metadata"]["annotations"])
        await self._create(body, f"the cluster would not take it again, {unchanged}", dry_run=True)
        saved = await self._create(spare, f"the cluster refuses a spare copy, {unchanged}")
        if isinstance(saved, Obstacle) and obstacles.is_quota_full(saved.quote):
            raise SettingsError(f"the quota has no room for a spare copy, {unchanged}: {saved.quote}")
        return saved if isinstance(saved, Obstacle) else None

    async def _create_from(self, spare: Workload) -> Status | Ending | Obstacle | None:
        run, old = self._run, [spare.annotations[SPARE_OF_ANNOTATION]]
        if not self._began_with:
            self._say("spare", f"{self._ref} has gone, so it is made from its spare, job/{spare.name}")
        if self._may_have_created and await lookups.came_and_went(
            run.api, JOB, run.target.name, run.ask, since=spare.created_at, other_than=old
        ):
            return endings.DELETED_UNSEEN
        refused = f"the cluster refuses {self._ref}, whose spec stays in job/{spare.name}"
        created = await self._create(self._plan.body(spare.annotations), refused)
        quote = created.quote if isinstance(created, Obstacle) else ""
        if lacks_room_for_one_object(quote) and allows_only_one(quote):  # and the spare is that one
            raise SettingsError(f"{refused}: {quote}")
        if not isinstance(created, Workload):
            self._may_have_created |= bool(created and not created.queued)
            return created
        run.outbox.notice(notices.submitted(run.target))
        return await self._conclude(spare, created)

    async def _create(self, body: Json, refused: str, *, dry_run: bool = False) -> Workload | Obstacle | None:
        """None if the name is taken. It is never simply sent again, as a lost answer may hide a success."""
        run = self._run

        def warn(text: str) -> None:
            run.outbox.say_once(notices.server_warning(without_values(text, body)))

        async def send() -> Workload | Obstacle | None:
            try:
                if dry_run:
                    return await run.api.create(JOB, body, dry_run=True)
                return await run.gate.create(JOB, body, warn, to_heal=False, strict=True)
            except ApiError as error:
                message = without_values(str(error), body)
                if obstacles.is_name_taken(str(error)):
                    return None
                if obstacles.is_quota_full(str(error)):
                    return obstacles.quota_full(str(error))
                if not obstacles.is_the_clusters_fault(error):
                    raise SettingsError(f"{refused}: {message}") from None
                if error.refused or (dry_run and error.transient):
                    raise
                return obstacles.cluster_fails(message)

        return await run.ask(send)

    async def _conclude(self, spare: Workload | None, job: Workload | None) -> Status:
        if spare and is_out_of_date(spare, job):
            try:
                await persist(partial(self._run.gate.delete, spare, if_unchanged=False), _DROP_SPARE_WITHIN)
            except ApiError as error:
                text = f"job/{spare.name} is left until the next rerun, and runs nothing"
                self._run.outbox.notice(Notice("spare-left", text, "warning", str(error)))
        return Status("pending")

    def _say(self, id_: str, text: str) -> None:
        self._run.outbox.notice_once(id_, Notice(id_, text))


async def _read(run: Run, name: str) -> Workload | None:
    return await run.ask(partial(run.api.workload, JOB, name))


def _missing(run: Run) -> Ending:
    return endings.not_found(JOB, run.api.namespace, 0, (), 0)


async def _still_there(run: Run, job: Workload, awaited: str) -> Obstacle:
    pods: list[Object] = []
    with suppress(ApiError):  # they only explain the wait
        pods, _ = await persist(partial(run.api.list, pod_query(job)), 1)
    return obstacles.being_deleted(job, pods, awaited)
