"""Carries out a submission: creates the workload, or finds the one that this run has created already."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from jobtrail.decisions import adoption
from jobtrail.decisions.manifest import Manifest
from jobtrail.following.locate import Approach
from jobtrail.following.outbox import Outbox
from jobtrail.kube.errors import ApiError
from jobtrail.kube.tasks import first, now
from jobtrail.model.durations import format_duration
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Query, Workload
from jobtrail.model.submission import RUN_LABEL, Submission
from jobtrail.model.updates import Notice

_REFUSALS = (400, 403, 404, 409, 413, 422)
_DELETION_WITHIN = 60
_LOOK_EVERY = 0.25
_ANSWER_AFTER_CANCEL = 2


class Submitter:
    def __init__(
        self, approach: Approach, outbox: Outbox, options: Options, pin: Callable[[Workload], None]
    ) -> None:
        self._approach, self._api, self._outbox = approach, approach.api, outbox
        self._options, self._pin = options, pin

    async def submit(self, submission: Submission, manifest: Manifest) -> Workload:
        """Each round starts from what the cluster has: a lost answer or a rival is no special case."""
        deadline = now() + _DELETION_WITHIN
        while not (job := await self._try(submission, manifest, deadline)):  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_EVERY)
        if (ttl := adoption.original_ttl(job)) is not None:
            raised = format_duration(adoption.SAFE_TTL)
            text = f"ttlSecondsAfterFinished is raised from {ttl} to {raised} until the log has been read"
            self._outbox.say(Notice("ttl-raised", text))
        return job

    async def _try(self, submission: Submission, manifest: Manifest, deadline: float) -> Workload | None:
        api, ask, kind = self._api, self._approach.ask, manifest.kind
        listed, _ = await ask(lambda: api.list(Query(kind, RUN_LABEL, adoption.run_label(submission))))
        ours = cast("list[Workload]", listed)
        name = adoption.job_name(manifest, submission, ours)
        step = adoption.next_step(
            submission, self._options, ours, await ask(lambda: api.workload(kind, name))
        )
        if not (job := step.job):
            return await self._create(manifest, adoption.job_body(manifest, submission, ours))
        ref = kind.ref(job.name)
        if step.action == "reattach":
            self._pin(job)
            self._outbox.say(
                Notice("reattached", f"reattached to {ref} in {api.namespace}, which this step started")
            )
            return job
        if step.action == "delete":
            await ask(lambda: api.delete(kind, job.name, job.uid))
            self._outbox.say(Notice("replaced", f"deleted the earlier {ref}"))
        elif now() >= deadline:
            raise SettingsError(
                f"{ref} is still being deleted; it is held by {', '.join(job.finalizers)}", "manifest"
            )
        return None

    async def _create(self, manifest: Manifest, body: dict[str, Any]) -> Workload | None:
        kind = manifest.kind
        creation = asyncio.ensure_future(
            self._approach.ask(lambda: self._api.create(kind, body), handles=_REFUSALS)
        )
        try:
            job = await asyncio.shield(creation)
        except asyncio.CancelledError:
            with suppress(Exception):  # the request may have landed, and then the Job is ours to clean up
                self._pin(await first(creation, timeout=_ANSWER_AFTER_CANCEL))
            raise
        except ApiError as error:
            if error.status == 409:
                return None
            raise SettingsError(f"the cluster refuses it: {error}", "manifest") from None
        self._pin(job)
        self._outbox.say(Notice("submitted", f"submitted {kind.ref(job.name)} in {self._api.namespace}"))
        return job
