"""Carries out a submission: creates the workload, or finds the one that this run has created already.

Every try starts by reading the cluster, and `plan` says what the next step is. No create is ever simply sent
again. One whose answer is lost may have taken effect, so the Job carries this request's id, and the next try
looks for that first. Whatever is in the way, such as a full quota or an earlier try's pod that is still
stopping, is an `Obstacle`: it is reported, and the try is repeated with a back-off.
"""

from __future__ import annotations

import math
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from jobtrail.aio import finished_if_quick, now
from jobtrail.diagnosis.capacity import allows_only_one, lacks_room_for_one_object
from jobtrail.inputs.redaction import without_values
from jobtrail.kube.errors import ApiError, NotServed
from jobtrail.kube.parsing import dig
from jobtrail.kube.retry import Failures
from jobtrail.model.errors import SettingsError
from jobtrail.model.outcome import Ending
from jobtrail.model.record import Record
from jobtrail.model.snapshot import Workload
from jobtrail.model.state import UnansweredCreate
from jobtrail.model.submission import ID_LABEL, OUTCOME_ANNOTATION, UNREAD_ANNOTATION
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings, notices
from jobtrail.submit import lookups, obstacles
from jobtrail.submit.holdups import until_past
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.plan import Plan
from jobtrail.submit.resumption import (
    Resumption,
    has_counted_all,
    may_yet_count_some,
    skipped_by,
    try_to_resume,
)
from jobtrail.submit.room import Room
from jobtrail.submit.steps import Existing, must_be_stopped

if TYPE_CHECKING:
    from jobtrail.healing.plans import SuccessorPlan
    from jobtrail.lifecycle.run import Run

Prepare = Callable[[], Awaitable[Ending | Obstacle | None]]

_LACKS_THE_RIGHT = "the right to patch jobs/status is missing; apply the Role jobtrail-run"
# In seconds:
_ANSWER_AFTER_CANCEL = 0.3  # an answer to a create saves looking for the Job afterwards
_STOP_AFTER_CANCEL = 0.9  # a Job whose pods were spared would replace them, if it were not stopped too
_COUNTS_WITHIN = 10  # for a Job to count a pod that has ended
_CLOCK_ERROR = 2  # of our idea of the cluster's time, and of an event's whole seconds


class Submitter:
    def __init__(self, run: Run, plan: Plan | SuccessorPlan, prepare: Prepare, check: Prepare) -> None:
        """`prepare` is called before each create, and `check` before each deletion that makes way for one."""
        earlier = run.target.unanswered_create
        self._request_id = earlier.request_id if earlier else uuid.uuid4().hex
        self._run, self._plan, self._prepare, self._check = run, plan, prepare, check
        self._api, self._kind, self._ask, self._outbox = run.api, run.kind, run.ask, run.outbox
        self._room = Room(run)
        self._failures = Failures()  # of creates and dry runs
        self._seen: set[str] = set()  # the uids of workloads that came before ours
        self._log_shown: set[str] = set()  # uids
        self._replaced: list[Workload] = []
        self._may_list_pods = True
        self._counted_by = self._first_count_by = math.inf

    async def submit(self) -> Workload | Ending:
        return await until_past(self._run, self._try, self._failures)

    async def _try(self) -> Workload | Ending | Obstacle | None:
        """None if something has changed, and the cluster must be read again."""
        existing = await lookups.existing_workloads(self._api, self._kind, self._plan, self._ask)
        self._seen.update(job.uid for job in (*existing.ours, existing.namesake) if job)
        step = self._plan.next_step(existing, self._request_id, self._api.client.cluster_time())
        if not self._run.target.unanswered_create:  # a generated name depends on what is there
            self._run.note_create(None, self._plan.name(existing))
        if isinstance(step, Obstacle):
            return step
        resumed = self._plan.resumption(existing) if step.action in ("create", "delete") else None
        if not resumed and step.action in ("create", "delete") and (counting := self._first_count(existing)):
            return counting
        if resumed and not await self._can_resume(resumed):
            return None
        if not step.job:
            return (
                await self._obstacle_to_creating(existing)
                or (resumed and await self._obstacle_to_resuming(resumed.earlier))
                or await self._prepare()
                or await self._create(existing)
            )
        if step.action == "claim":
            return self._submitted(step.job)
        if step.action == "reattach":
            return self._reattach(step.job)
        if step.action == "close":
            closed = {"metadata": {"annotations": {OUTCOME_ANNOTATION: Record("failed").dumps()}}}
            await self._ask(partial(self._run.gate.make_way, step.job, closed))
            return None
        return await self._replace(step.job, existing)

    def _submitted(self, job: Workload) -> Workload:
        self._run.take(job, is_new=True)
        self._outbox.notice(notices.submitted(self._run.target))
        if job.indexes and (skipped := skipped_by(job)):
            self._outbox.notice(notices.indexes_resumed(skipped, job.indexes.total))
        if isinstance(self._plan, Plan) and (ttl := self._plan.own_ttl) is not None and ttl < (job.ttl or 0):
            self._outbox.notice_once("ttl", notices.ttl_raised(ttl))
        return job

    def _reattach(self, job: Workload) -> Workload:
        self._run.take(job, is_new=self._plan.is_a_heal)
        has_succeeded = (
            (ending := by_conditions(job)) and ending.status == "succeeded" and not self._plan.is_a_heal
        )
        self._outbox.notice((notices.remembered if has_succeeded else notices.reattached)(self._run.target))
        if self._plan.is_other_work(job):
            self._outbox.notice(notices.manifest_changed())
        return job

    def _body(self, existing: Existing) -> dict[str, Any]:
        known = existing._replace(replaced=self._replaced)
        body = self._plan.body(known, self._request_id, self._api.client.cluster_time())
        return resumed.held(body) if (resumed := self._plan.resumption(existing)) else body

    # Skipping the indexes that an earlier try completed.

    def _first_count(self, existing: Existing) -> Obstacle | None:
        earlier = isinstance(self._plan, Plan) and try_to_resume(existing.ours, self._plan.submission.round)
        if not (earlier and may_yet_count_some(earlier, self._plan.options.resume_indexes)):
            return None
        self._first_count_by = min(self._first_count_by, now() + _COUNTS_WITHIN)
        return obstacles.still_counting(earlier, _COUNTS_WITHIN) if now() < self._first_count_by else None

    async def _can_resume(self, resumed: Resumption) -> bool:
        if not resumed.why_not:
            with suppress(ApiError):
                await self._ask(partial(self._api.try_status_patch, resumed.earlier), handles_denial=True)
                return True
        self._run_all(resumed, resumed.why_not or _LACKS_THE_RIGHT)
        return False

    def _run_all(self, resumed: Resumption, why: str) -> None:
        ref = self._kind.ref(resumed.earlier.name)
        if resumed.is_required:
            raise SettingsError(
                f"the indexes that {ref} completed cannot be skipped: {why}", "resume_indexes"
            )
        self._outbox.notice(notices.indexes_run_again(ref, why))
        self._plan = replace(self._plan, options=replace(self._plan.options, resume_indexes=False))

    async def _obstacle_to_resuming(self, earlier: Workload) -> Ending | Obstacle | None:
        """Its pods have stopped. If a queue has taken it back, it never gets a last condition."""
        self._counted_by = min(self._counted_by, now() + _COUNTS_WITHIN)
        if not has_counted_all(earlier) and now() < self._counted_by:
            return obstacles.still_counting(earlier, settle=_COUNTS_WITHIN)
        return None if self._plan.is_a_heal else await self._show_owed_log(earlier)

    # Replacing an earlier workload.

    async def _replace(self, job: Workload, existing: Existing) -> Ending | Obstacle | None:
        if refusal := await self._check() or await self._dry_run(job, self._body(existing)):
            return refusal
        if unread := await self._show_owed_log(job):
            return unread
        self._replaced += (each for each in existing.ours if each.uid == job.uid)
        if must_be_stopped(job, self._run.options):
            return await self._call_off(job)
        if await self._ask(partial(self._run.gate.make_way, job)):
            self._outbox.notice(notices.replaced(self._kind.ref(job.name)))
        return None

    async def _call_off(self, job: Workload) -> Obstacle | None:
        """If it has the name that is needed, the next try shows its log and deletes it, as for any other."""
        done = await finished_if_quick(self._run.give_up_on(job), _STOP_AFTER_CANCEL)
        if isinstance(done, Workload) or done.fate == "absent":
            return None
        if done.fate not in ("stopped", "deleted"):
            return obstacles.cluster_fails(" ".join(done.remarks))
        say = notices.called_off if done.fate == "stopped" else notices.replaced
        self._outbox.notice(say(self._kind.ref(job.name)))
        return None

    async def _show_owed_log(self, job: Workload) -> Ending | None:
        """As when its process was killed, so that it ended with nobody to show its log."""
        ref = self._kind.ref(job.name)
        owes_log = UNREAD_ANNOTATION in job.annotations and self._run.options.show_log and by_conditions(job)
        if owes_log and job.uid not in self._log_shown:
            self._outbox.notice(notices.earlier_log(ref))
            if not await self._run.show_log(job):
                return endings.earlier_log_unread(self._api.namespace, ref)
            self._log_shown.add(job.uid)
        return None

    async def _dry_run(self, old: Workload, body: dict[str, Any]) -> Ending | Obstacle | None:
        """None if the server would take the new Job once the old one has gone.

        The server checks the quota after all other admission, and the name last of all. So a request that is
        refused for either has passed everything else.
        """
        try:
            await self._api.create(self._kind, body, dry_run=True, strict=self._plan.is_strict)
        except ApiError as error:
            old_one_holds_the_room = lacks_room_for_one_object(str(error)) or not by_conditions(old)
            only_quota = obstacles.is_quota_full(str(error)) and old_one_holds_the_room
            if not (only_quota or obstacles.is_name_taken(str(error))):
                return self._after_refusal(error, body)
        return None

    # Creating.

    async def _obstacle_to_creating(self, existing: Existing) -> Ending | Obstacle | None:
        api, run, plan, pods = self._api, self._run, self._plan, []
        try:
            if self._may_list_pods:
                name = plan.name(existing)
                pods = await lookups.pods_at_work(
                    api, self._kind, plan.run_label, name, existing.ours, self._ask
                )
        except ApiError:
            self._may_list_pods = False
            self._outbox.notice(notices.cannot_see_earlier_tries())
        if (create := run.target.unanswered_create) and not plan.is_a_heal:
            since = create.sent_at - _CLOCK_ERROR
            if await lookups.came_and_went(
                api, self._kind, run.target.name, self._ask, since=since, other_than=self._seen
            ):
                run.note_create(None)
                return endings.DELETED_UNSEEN
        cluster_time = api.client.cluster_time()
        began = max(cluster_time - run.budget.elapsed(now()), plan.decided_at)
        pods = plan.must_stop_first(pods, cluster_time)
        return obstacles.earlier_try_runs(pods, since=began) if pods else None

    async def _create(self, existing: Existing) -> Workload | Ending | Obstacle | None:
        async with self._run.gate.turn:
            body = self._body(existing)
            result = await finished_if_quick(self._send(body), _ANSWER_AFTER_CANCEL)
        if isinstance(result, Obstacle) and lacks_room_for_one_object(result.quote):
            labels = dig(body, ("metadata", "labels")) or dig(
                body, ("spec", "template", "metadata", "labels")
            )
            id_label = labels.get(ID_LABEL)
            if (resumed := self._plan.resumption(existing)) and allows_only_one(result.quote):
                self._run_all(resumed, "the quota has no room for a second Job beside it")
                return None
            spared = resumed.earlier.uid if resumed else ""
            return None if await self._room.for_workload(result.quote, id_label, spared) else result
        return result

    async def _send(self, body: dict[str, Any]) -> Workload | Ending | Obstacle:
        def warn(text: str) -> None:
            self._outbox.say_once(notices.server_warning(without_values(text, body)))

        earlier = self._run.target.unanswered_create
        this = UnansweredCreate(self._request_id, self._api.client.cluster_time())
        self._run.note_create(earlier or this, body["metadata"]["name"])
        try:
            created = await self._run.gate.create(
                self._kind, body, warn, to_heal=self._plan.is_a_heal, strict=self._plan.is_strict
            )
        except ApiError as error:
            if not error.may_have_taken_effect:
                self._run.note_create(earlier)
            return self._after_refusal(error, body)
        return self._submitted(created)

    def _after_refusal(self, error: ApiError, body: dict[str, Any]) -> Ending | Obstacle:
        """Of a create or a dry run. Raises SettingsError if it is the manifest that is refused."""
        message = without_values(str(error), body)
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
