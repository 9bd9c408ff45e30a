"""Reports what a broken connection or a narrow Role keeps from us, and ends a wait that has lost contact."""

import math

from jobtrail.aio import now
from jobtrail.model.kinds import ADMISSIONS, Resource
from jobtrail.model.outcome import Ending
from jobtrail.output.outbox import Outbox
from jobtrail.pods.watcher import Watcher
from jobtrail.report import endings, notices

REPORT_AFTER = 3  # seconds; most breaks are mended before that


class OutageMonitor:
    def __init__(self, watcher: Watcher, outbox: Outbox, reconnect_timeout: float) -> None:
        self._watcher, self._outbox, self._reconnect_timeout = watcher, outbox, reconnect_timeout
        self._lost_at: float | None = None  # the start of an outage that has been reported
        self._unlisted: set[Resource] = set()  # reported as failing, and not back since

    def check(self) -> tuple[Ending | None, float]:
        """The ending, if the cluster has stayed away too long, and the seconds until the next check."""
        self.report_missing_rights(even_in_doubt=False)
        health, limit = self._watcher.workload_health, self._reconnect_timeout
        if not (health.error and health.failing_since):
            if self._lost_at is not None:
                self._outbox.notice(notices.reconnected(now() - self._lost_at))
            self._lost_at = None
            return None, self._report_failing_lists()
        away = now() - health.failing_since
        if away >= limit:
            return endings.contact_lost(str(health.error), away, denied=health.error.refused), 0
        if away < REPORT_AFTER:
            return None, min(REPORT_AFTER, limit) - away
        if self._lost_at is None:
            self._lost_at = health.failing_since
            self._outbox.notice(notices.retrying(str(health.error), limit))
        self._outbox.describe("out of contact", str(health.error))
        return None, limit - away

    def report_missing_rights(self, *, even_in_doubt: bool) -> None:
        """A wait that ends cannot stay to see whether a refusal lasts, and reports it as it is."""
        for cache in self._watcher.caches:
            resource, health = cache.query.resource, cache.health
            if resource is ADMISSIONS or (health.in_doubt and not even_in_doubt):  # most clusters lack Kueue
                continue
            may_not_list = health.refused and health.error and health.error.status == 403
            if may_not_list and health is not self._watcher.workload_health:
                self._outbox.notice_once(f"list {resource.plural}", notices.no_right_to_list(resource))
            elif health.polled:
                self._outbox.notice_once(f"watch {resource.plural}", notices.no_right_to_watch(resource))

    def _report_failing_lists(self) -> float:
        """While the workload itself can be read. Returns the seconds until the next may need reporting."""
        failing = {
            cache.query.resource: cache.health
            for cache in self._watcher.caches
            if cache.health.error and not cache.health.refused and cache.query.resource is not ADMISSIONS
        }
        self._unlisted &= failing.keys()
        due = math.inf
        for resource, health in failing.items():
            if (left := health.failing_since + REPORT_AFTER - now()) > 0:
                due = min(due, left)
            elif resource not in self._unlisted:
                self._unlisted.add(resource)
                self._outbox.notice(notices.cannot_list(resource, str(health.error)))
        return due
