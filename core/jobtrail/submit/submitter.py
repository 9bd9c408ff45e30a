"""Carries out a submission: creates the workload, or finds the one that this run has created already.

Every try starts by reading the cluster, and `plan` says what the next step is. No create is ever simply sent
again. One whose answer is lost may have taken effect, so the Job carries this request's id, and the next try
looks for that first. Whatever is in the way, such as a full quota or an earlier try's pod that is still
stopping, is an `Obstacle`: it is reported, and the try is repeated with a back-off.
"""

import asyncio
import math
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from jobtrail.aio import finished_if_quick, now
from jobtrail.diagnosis.capacity import lacks_room_for_one_object
from jobtrail.healing import sentences as heals
from jobtrail.inputs.redaction import without_values
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError, NotServed
from jobtrail.kube.retry import Backoff, Failures, persist
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import ABOUT_NAME, EVENTS
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Event, Pod, Query, Workload
from jobtrail.model.state import Target, UnansweredCreate
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings, notices
from jobtrail.submit import obstacles
from jobtrail.submit.caller import Caller
from jobtrail.submit.lookups import existing_workloads, with_cron_job_template
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.plan import Plan, pinned

Prepare = Callable[[], Awaitable[Ending | Obstacle | None]]

# In seconds:
ANSWER_AFTER_CANCEL = 0.3  # an answer to a create saves looking for the Job afterwards
_EVENTS_WITHIN = 30
_CLOCK_ERROR = 2  # of our idea of the cluster's time, and of an event's whole seconds


class Submitter:
    def __init__(self, api: Api, plan: Plan, target: Target, caller: Caller, prepare: Prepare) -> None:
        """`prepare` is called before each create, and before each deletion that makes way for one."""
        earlier = target.unanswered_create
        self._plan = replace(plan, request_id=earlier.request_id if earlier else uuid.uuid4().hex)
        self._api, self._target, self._kind = api, target, plan.manifest.kind
        self._caller, self._ask, self._reporter = caller, caller.ask, caller.reporter
        self._prepare = prepare
        self._failures = Failures()  # of creates and dry runs
        self._seen = {heal.replaced_uid for heal in plan.heals}  # the uids of workloads that came before ours
        self._log_shown: set[str] = set()  # uids
        self._may_list_pods = True

    async def submit(self) -> Workload | Ending:
        self._plan = await with_cron_job_template(self._api, self._plan, self._ask)
        if self._plan.options.heal and not self._kind.can_be_healed:
            self._reporter.notice_once("other kind", heals.other_kind(self._kind))
        backoff = Backoff()
        queued_since = failing_since = math.inf
        while not isinstance(result := await self._try(), Workload | Ending):
            pause = backoff.next(self._failures.last)
            if result:
                # A failure does not end the time in a queue, but an answer from a queue ends an outage.
                queued_since = min(queued_since, now()) if result.queued else queued_since
                failing_since = math.inf if result.queued else min(failing_since, now())
                lasted = now() - (queued_since if result.queued else failing_since)
                left, ending = self._report_and_time(result, lasted)
                if left <= 0:
                    return ending
                pause = min(pause, left)
            await asyncio.sleep(pause)
        if isinstance(result, Workload) and self._target.ttl is not None:
            self._reporter.notice_once("ttl", notices.ttl_raised(self._target.ttl))
        return result

    def _report_and_time(self, obstacle: Obstacle, lasted: float) -> tuple[float, Ending]:
        self._reporter.describe("queued" if obstacle.queued else "pending", obstacle.summary)
        if lasted >= obstacle.settle:
            self._reporter.notice_once(obstacle.id, obstacle.notice(self._target.ref))
        elapsed, cluster_time = self._caller.elapsed(), self._api.client.cluster_time()
        return obstacle.time_left(
            self._plan.options, elapsed=elapsed, lasted=lasted, cluster_time=cluster_time
        )

    async def _try(self) -> Workload | Ending | Obstacle | None:
        """None if something has changed, and the cluster must be read again."""
        ours, namesake = await existing_workloads(self._api, self._plan, self._ask)
        self._seen.update(job.uid for job in (*ours, namesake) if job)
        self._plan = self._plan.continuing(ours)
        step = self._plan.next_step(ours, namesake)
        if not step.job:
            return await self._obstacle_to_creating(ours) or await self._prepare() or await self._create(ours)
        if step.action == "claim":
            return self._submitted(step.job)
        if step.action == "reattach":
            return self._reattach(step.job)
        if step.action == "delete":
            return await self._replace(step.job, ours)
        return obstacles.name_in_use(step.job)

    def _retarget(self, target: Target, workload: Workload | None = None) -> None:
        self._target = target
        self._caller.retarget(target, workload)

    def _submitted(self, job: Workload) -> Workload:
        self._retarget(pinned(self._target, job, submitted=True), job)
        self._reporter.notice(notices.submitted(self._target))
        return job

    def _reattach(self, job: Workload) -> Workload:
        self._retarget(pinned(self._target, job, submitted=True), job)
        self._reporter.notice(notices.reattached(self._target))
        if self._plan.has_other_manifest(job):
            self._reporter.notice(notices.manifest_changed(finished=bool(by_conditions(job))))
        return job

    # Replacing an earlier workload.

    async def _replace(self, job: Workload, ours: Sequence[Workload]) -> Ending | Obstacle | None:
        ref = self._kind.ref(job.name)
        if refusal := await self._prepare() or await self._dry_run(job, ours):
            return refusal
        if self._plan.owes_log_of(job) and job.uid not in self._log_shown:
            self._reporter.notice(notices.earlier_log(ref))
            if not await self._caller.show_log(job):
                return endings.earlier_log_unread(self._api.namespace, ref)
            self._log_shown.add(job.uid)
        # One that still ran may have finished since we read it, and then has a log to show.
        if await self._ask(lambda: self._api.delete(job, if_unchanged=not by_conditions(job))):
            self._reporter.notice(notices.replaced(ref))
        return None

    async def _dry_run(self, old: Workload, ours: Sequence[Workload]) -> Ending | Obstacle | None:
        """None if the server would take the new Job once the old one has gone.

        The server checks the quota after all other admission, and the name last of all. So a request that is
        refused for either has passed everything else.
        """
        try:
            await self._api.create(self._kind, self._plan.job_body(ours), dry_run=True)
        except ApiError as error:
            old_one_holds_the_room = lacks_room_for_one_object(str(error)) or not by_conditions(old)
            only_quota = obstacles.is_quota_full(str(error)) and old_one_holds_the_room
            if not (only_quota or obstacles.is_name_taken(str(error))):
                return self._after_refusal(error)
        return None

    # Creating.

    async def _obstacle_to_creating(self, ours: Sequence[Workload]) -> Ending | Obstacle | None:
        pods = await self._earlier_pods(ours)
        if (create := self._target.unanswered_create) and await self._came_and_went(create):
            self._retarget(replace(self._target, unanswered_create=None))
            return endings.DELETED_UNSEEN
        cluster_time = self._api.client.cluster_time()
        began = max(cluster_time - self._caller.elapsed(), self._plan.made_at)
        pods = [pod for pod in pods if not self._plan.can_never_start(pod, cluster_time)]
        return obstacles.earlier_try_runs(pods, since=began) if pods else None

    async def _earlier_pods(self, ours: Sequence[Workload]) -> list[Pod]:
        found: dict[str, Pod] = {}
        try:
            for query in self._plan.pod_queries(ours) if self._may_list_pods else ():
                listed, _ = await self._ask(partial(self._api.list, query), handles_denial=True)
                found |= {pod.uid: pod for pod in listed if isinstance(pod, Pod)}
        except ApiError:
            self._may_list_pods = False
            self._reporter.notice(notices.cannot_see_earlier_tries())
        return self._plan.still_running(list(found.values()), ours)

    async def _came_and_went(self, create: UnansweredCreate) -> bool:
        """Whether our Job did come to exist, and somebody has deleted it. Only its events would show that."""
        name = self._target.name
        try:
            events, _ = await persist(lambda: self._api.list(Query(EVENTS, ABOUT_NAME, name)), _EVENTS_WITHIN)
        except ApiError:
            return False
        recent = [e for e in events if isinstance(e, Event) and e.last_seen >= create.sent_at - _CLOCK_ERROR]
        if not any(e.about_kind == self._kind.name and e.about not in self._seen for e in recent):
            return False
        return not await self._ask(lambda: self._api.workload(self._kind, name))

    async def _create(self, ours: Sequence[Workload]) -> Workload | Ending | Obstacle:
        return await finished_if_quick(self._send(self._plan.job_body(ours)), ANSWER_AFTER_CANCEL)

    async def _send(self, body: dict[str, Any]) -> Workload | Ending | Obstacle:
        earlier = self._target.unanswered_create
        this = UnansweredCreate(self._plan.request_id, self._api.client.cluster_time())
        self._retarget(
            replace(self._target, name=body["metadata"]["name"], unanswered_create=earlier or this)
        )
        try:
            return self._submitted(await self._api.create(self._kind, body, on_warning=self._warn))
        except ApiError as error:
            if not error.may_have_taken_effect:
                self._retarget(replace(self._target, unanswered_create=earlier))
            return self._after_refusal(error)

    def _warn(self, text: str) -> None:
        self._reporter.notice_once(*notices.server_warning(without_values(text, self._plan.manifest.body)))

    def _after_refusal(self, error: ApiError) -> Ending | Obstacle:
        """Of a create or a dry run. Raises SettingsError if it is the manifest that is refused."""
        message = without_values(str(error), self._plan.manifest.body)
        if isinstance(error, NotServed):
            raise SettingsError(message) from None
        if error.status == 403 and obstacles.is_quota_full(str(error)):
            self._failures.clear()
            return obstacles.quota_full(str(error))
        if not obstacles.is_the_clusters_fault(error):
            raise SettingsError(f"the cluster refuses it: {message}", "manifest") from None
        self._failures.add(error)
        if self._failures.denied:
            return endings.cannot_be("submitted", error.with_fix, denied=True)
        return obstacles.cluster_fails(message)
