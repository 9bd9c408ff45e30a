"""First contact: finds the workload that the wait is about."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar, cast

from jobtrail.aio import now
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError, Misrouted, NotServed
from jobtrail.kube.retry import Failures, persist
from jobtrail.lifecycle.budget import FIRST_CONTACT
from jobtrail.lifecycle.request import Request
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import ABOUT_NAME, EVENTS, JOB, Kind
from jobtrail.model.options import EVERYTHING
from jobtrail.model.outcome import Ending
from jobtrail.model.record import is_spare
from jobtrail.model.sizes import MOST_WORKLOADS
from jobtrail.model.snapshot import Event, Query, Workload
from jobtrail.model.state import Target
from jobtrail.model.updates import Notice
from jobtrail.output.outbox import Outbox
from jobtrail.pods.verdict import by_conditions
from jobtrail.report import endings, notices
from jobtrail.watching.outages import REPORT_AFTER

T = TypeVar("T")

_LOOK_EVERY = 0.5
CLOCK_ERROR = 2  # a creation time has whole seconds, and we know the cluster's time only to one


class NoContact(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class Locator:
    """Makes the requests that come before there is anything to watch."""

    def __init__(self, api: Api, request: Request, outbox: Outbox) -> None:
        self._api, self._request, self._outbox = api, request, outbox
        self._reached = False
        self.purpose = "submitted" if request.plan else "followed"  # what a failure keeps it from being

    async def ask(self, question: Callable[[], Awaitable[T]], *, handles_denial: bool = False) -> T:
        """Errors end the wait, unless a right is missing and the caller `handles_denial`."""
        limit = self._request.options.reconnect_timeout
        try:
            await self._api.client.credentials.get()  # logging in may take longer than an answer may
            answer = await self._persist(question, limit)
        except NotServed as error:
            raise SettingsError(str(error)) from None
        except ApiError as error:
            if handles_denial and error.status == 403:
                raise
            raise NoContact(self._ending(error, limit)) from None
        self._reached = True
        return answer

    def note_contact(self) -> None:
        """For a wait that has its workload, so that an outage gets all of `reconnect_timeout`."""
        self._reached, self.purpose = True, "followed"

    async def find(self, elapsed: float = 0) -> Workload | Ending:
        request = self._request

        async def look() -> list[Workload]:
            if name := request.target.cron_job:
                runs = [each for each in await self.list_matches(JOB, EVERYTHING) if each.cron_job == name]
                return sorted(runs, key=lambda each: (each.created_at, each.name))[-1:]
            return list(filter(None, [await self._api.workload(request.kind, request.target.name)]))

        found = await self._wait_to_appear(look, elapsed, notices.waiting_to_appear(request.target))
        return found if isinstance(found, Ending) else found[0]

    async def find_matches(self, elapsed: float) -> list[Workload] | Ending:
        """Those that match as soon as any does."""
        look = partial(self.list_matches, self._request.kind, self._request.target.selector)
        found = await self._wait_to_appear(look, elapsed, notices.waiting_for_match(self._request.target))
        if isinstance(found, list) and len(found) > MOST_WORKLOADS:
            raise SettingsError(f"matches {len(found):,}, and the limit is {MOST_WORKLOADS:,}", "selector")
        return found

    async def list_matches(self, kind: Kind, selector: str) -> list[Workload]:
        """One try."""
        try:
            listed, _ = await self._api.list(kind, "" if selector == EVERYTHING else selector)
        except ApiError as error:
            if error.status == 400:
                raise SettingsError(str(error), "selector") from None
            raise
        return [each for each in cast("list[Workload]", listed) if not is_spare(each)]

    async def find_again(self, target: Target) -> Workload:
        kind = self._request.kind
        self.note_contact()
        found = await self.ask(lambda: self._api.workload(kind, target.name))
        if found and found.uid == target.uid:
            return found
        return Workload(uid=target.uid, name=target.name, kind=kind, gone=True)

    async def _wait_to_appear(
        self, look: Callable[[], Awaitable[list[Workload]]], elapsed: float, waiting: Notice
    ) -> list[Workload] | Ending:
        options, began = self._request.options, now()
        limit = min(options.appear_timeout, options.timeout or options.appear_timeout)
        while True:
            seen = await self.ask(look)
            found = self._new_enough(seen, elapsed + now() - began)
            # One that is being deleted is usually about to be replaced by the one that is meant.
            if lasting := [each for each in found if not each.deleting or by_conditions(each)]:
                return lasting
            if now() >= began + limit:
                return found or await self._not_found(limit, has_older=bool(seen))
            self._outbox.describe("waiting for it to appear")
            self._outbox.notice_once("absent", waiting)
            await asyncio.sleep(min(max(_LOOK_EVERY, limit / 100), began + limit - now()))

    def _new_enough(self, workloads: list[Workload], elapsed: float) -> list[Workload]:
        if not (within := self._request.options.created_within):
            return workloads
        cluster_time = self._api.client.cluster_time()
        earliest = cluster_time - elapsed - within - CLOCK_ERROR
        if older := [each for each in workloads if each.created_at < earliest]:
            newest = max(older, key=lambda each: each.created_at)
            ref = newest.kind.ref(newest.name)
            self._outbox.notice_once("too old", notices.too_old(ref, cluster_time - newest.created_at))
        return [each for each in workloads if each.created_at >= earliest]

    async def _persist(self, question: Callable[[], Awaitable[T]], limit: float) -> T:
        began, said = now(), False

        def report(failures: Failures) -> None:
            nonlocal said
            self._outbox.describe("out of contact", str(failures.last))
            is_outage = isinstance(failures.last, ApiError) and failures.last.transient
            if is_outage and not said and now() - began >= REPORT_AFTER:
                said = True
                self._outbox.notice(notices.retrying(str(failures.last), limit))

        if not self._reached:
            try:
                return await persist(question, min(limit, FIRST_CONTACT))
            except ApiError as error:
                # An API server that answers with an error is at least there.
                self._reached = error.transient and bool(error.status) and not isinstance(error, Misrouted)
                if not self._reached or now() - began >= limit:
                    raise
        return await persist(question, began + limit - now(), on_failure=report)

    async def _not_found(self, waited: float, *, has_older: bool) -> Ending:
        request, events = self._request, []
        if request.target.cron_job:
            return endings.no_run(request.target.namespace, waited, has_older=has_older)
        if (by_selector := bool(request.target.selector)) or has_older:
            return endings.nothing_new(
                request.target.namespace, waited, by_selector=by_selector, has_older=has_older
            )
        with suppress(ApiError):
            listed, _ = await persist(
                lambda: self._api.list(Query(EVENTS, ABOUT_NAME, request.target.name)), 1
            )
            events = [each for each in listed if isinstance(each, Event)]
        cluster_time = self._api.client.cluster_time()
        return endings.not_found(request.kind, request.target.namespace, waited, events, cluster_time)

    def _ending(self, error: ApiError, limit: float) -> Ending:
        if self._reached and error.transient and self.purpose == "followed":
            return endings.contact_lost(str(error), limit, denied=False)
        never_reached = error.transient and not self._reached
        fix = "; check the server's address, the context and the network" if never_reached else ""
        return endings.cannot_be(self.purpose, f"{error.with_fix}{fix}", denied=error.refused)
