"""Tells the user what the connection and the Role keep from us."""

import math

from jobtrail.decisions.endings import contact_lost
from jobtrail.decisions.narration import retrying
from jobtrail.following.observer import Observer
from jobtrail.following.outbox import Outbox
from jobtrail.kube.tasks import now
from jobtrail.model.durations import format_duration
from jobtrail.model.kinds import ADMISSIONS, EVENTS, PODS
from jobtrail.model.outcome import Ending
from jobtrail.model.updates import Notice

_WORTH_A_WORD = 3  # seconds; most breaks are mended before that
_CONSEQUENCES = {
    EVENTS: "some reasons why it does not start cannot be told",
    PODS: "there will be a verdict, but no log and no diagnosis",
}


class Contact:
    def __init__(self, observer: Observer, outbox: Outbox, reconnect_timeout: float) -> None:
        self._observer, self._outbox, self._patience = observer, outbox, reconnect_timeout
        self._lost_at: float | None = None

    def check(self) -> tuple[Ending | None, float]:
        """The ending, if the cluster has stayed away too long, and the seconds until the next check."""
        self._mention_rights()
        health = self._observer.contact
        if not (health.error and health.failing_since):
            if self._lost_at is not None:
                text = f"the cluster is back after {format_duration(now() - self._lost_at)}"
                self._outbox.say(Notice("reconnected", text))
            self._lost_at = None
            return None, math.inf
        away = now() - health.failing_since
        if away >= self._patience:
            return contact_lost(str(health.error), away, denied=health.error.status in (401, 403)), 0
        if away < _WORTH_A_WORD:
            return None, min(_WORTH_A_WORD, self._patience) - away
        if self._lost_at is None:
            self._lost_at = health.failing_since
            self._outbox.say(retrying(health.error, self._patience))
        return None, self._patience - away

    def _mention_rights(self) -> None:
        views = [view for view in self._observer.views if view.query.resource is not ADMISSIONS]
        for view in views:
            resource, health = view.query.resource, view.health
            if (
                health.refused
                and health.error
                and health.error.status == 403
                and health is not self._observer.contact
            ):
                consequence = _CONSEQUENCES.get(resource, "the pods of those cannot be followed")
                text = f"no right to list {resource.plural}, so {consequence}"
                self._outbox.say_once(f"list {resource.plural}", Notice("no-right", text, "warning"))
            elif health.polled:
                text = f"no right to watch {resource.plural}, so they are polled"
                self._outbox.say_once(f"watch {resource.plural}", Notice("no-right", text, "warning"))
