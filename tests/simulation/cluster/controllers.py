"""The Job controller, the TTL controller and the garbage collector."""

import copy
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import count

from jobtrail.model.indexes import format_indexes, parse_indexes
from tests.simulation.cluster.agenda import rfc3339, virtual_time
from tests.simulation.cluster.store import (
    COMPANIONS,
    FOREGROUND,
    UID_LABEL,
    Refusal,
    holds,
    is_deleting,
    is_over,
    name_of,
    owner_of,
    uid_of,
)

INDEX = "batch.kubernetes.io/job-completion-index"
_TRACKING = "batch.kubernetes.io/job-tracking"


@dataclass
class _Progress:
    succeeded: dict = field(default_factory=dict)  # pod names, by index
    failed: int = 0
    failures: Counter = field(default_factory=Counter)  # by index
    replace_after: float = 0.0
    finished_at: float | None = None
    sync_is_due: bool = False


class Controllers:
    def __init__(self, store, admission, agenda, chance):
        self.progress = defaultdict(_Progress)  # by the Job's uid
        self._store, self._admission, self._agenda, self._chance = store, admission, agenda, chance
        self._jobs = {}
        self._pod_numbers = count(1)
        store.listeners.append(self._hear)

    def _hear(self, change):
        if change.plural == "jobs":
            self._jobs[uid_of(change.object)] = change.object
        may_orphan = change.type == "DELETED" or change.plural in COMPANIONS
        if may_orphan and any(self._store.objects[plural] for plural in COMPANIONS):
            self._agenda.after(self._chance.uniform(0.01, 1), self._collect_companions)
        if change.plural == "jobs" and (change.type == "DELETED" or _owners(change.object)):
            self._agenda.after(0.5, self._collect_jobs)
        if change.plural in ("jobs", "pods") and (job := self._jobs.get(owner_of(change.object))):
            progress = self.progress[uid_of(job)]
            is_leaving = change.plural == "pods" and _is_leaving(change.object)
            if is_leaving:
                self._agenda.after(self._chance.uniform(0.01, 0.3), self._hear_of_leavers, job)
            elif not progress.sync_is_due:
                progress.sync_is_due = True
                self._agenda.after(self._chance.uniform(0.01, 1), self._sync, job)

    def _hear_of_leavers(self, job):
        """Until now, the Job has taken them for its own. It looks at what it lacks a second later."""
        if not self.progress[uid_of(job)].sync_is_due:
            self.progress[uid_of(job)].sync_is_due = True
            self._agenda.after(1, self._sync, job)
        for pod in filter(_is_leaving, self._store.pods_of(job)):
            self._release(pod)

    def _collect_companions(self):
        objects = self._store.objects
        existing = {uid_of(each) for plural in ("jobs", "pods") for each in objects[plural].values()}
        for plural in COMPANIONS:
            for each in list(objects[plural].values()):
                if _owners(each) and not _owners(each) & existing:
                    self._store.delete(plural, each)

    def _collect_jobs(self):
        jobs = list(self._store.objects["jobs"].values())
        for job in jobs:
            if _owners(job) and _owners(job).isdisjoint(map(uid_of, jobs)):
                self._store.delete("jobs", job)

    def _sync(self, job):
        progress, pods = self.progress[uid_of(job)], self._store.pods_of(job)
        progress.sync_is_due = False
        controlled = [pod for pod in pods if UID_LABEL in pod["metadata"]["labels"] or _is_leaving(pod)]
        awaits_pods = FOREGROUND in job["metadata"].get("finalizers", ())
        if awaits_pods or not self._store.exists("jobs", job):
            for pod in pods:
                self._release(pod)
                self._store.delete("pods", pod)
            if awaits_pods and not pods:
                job["metadata"]["finalizers"].remove(FOREGROUND)
                self._store.save("jobs", job)
        elif progress.finished_at is not None:
            self._expire(job)
        else:
            before = copy.deepcopy(job["status"])
            self._count(job, controlled)
            self._decide(job, controlled)
            self._act(job, controlled)
            self._note_suspension(job)
            if job["status"] != before:
                self._store.save("jobs", job)

    def _count(self, job, pods):
        """A pod that is being deleted counts as failed at once, unless the Job awaits its end."""
        progress = self.progress[uid_of(job)]
        for index in parse_indexes(job["status"].get("completedIndexes", "")):  # whoever wrote them there
            progress.succeeded.setdefault(index, None)
        for pod in pods:
            if _TRACKING in pod["metadata"]["finalizers"] and (
                is_over(pod) or (is_deleting(pod) and not _awaits_ends(job))
            ):
                if pod["status"]["phase"] == "Succeeded":
                    progress.succeeded[index_of(pod)] = name_of(pod)
                else:
                    progress.failed += 1
                    progress.failures[index_of(pod)] += 1
                    progress.replace_after = self._agenda.now + 10
                    self._agenda.after(10, self._sync, job)
                self._release(pod)
        ready = sum(pod["status"]["phase"] == "Running" and not is_deleting(pod) for pod in pods)
        job["status"] |= {"succeeded": len(progress.succeeded), "failed": progress.failed, "ready": ready}
        if job["spec"].get("completionMode") == "Indexed":
            job["status"]["completedIndexes"] = format_indexes(progress.succeeded)
            job["status"]["failedIndexes"] = format_indexes(self._failed_indexes(job))
        if not job["spec"].get("suspend"):
            job["status"].setdefault("startTime", rfc3339(self._agenda.now))

    def _failed_indexes(self, job):
        limit, failures = job["spec"].get("backoffLimitPerIndex"), self.progress[uid_of(job)].failures
        return [index for index, number in failures.items() if limit is not None and number > limit]

    def _decide(self, job, pods):
        spec, progress = job["spec"], self.progress[uid_of(job)]
        if holds(job, "FailureTarget", "SuccessCriteriaMet"):
            return
        statuses = [each for pod in pods for each in pod["status"].get("containerStatuses", ())]
        restarts = sum(status["restartCount"] for status in statuses)
        if progress.failed > spec["backoffLimit"] or restarts >= max(1, spec["backoffLimit"]):
            self._set(job, "FailureTarget", "BackoffLimitExceeded")
        elif self._is_past_deadline(job):  # this comes first, even if its last pod has just succeeded
            self._set(job, "FailureTarget", "DeadlineExceeded")
        elif (lost := self._failed_indexes(job)) and len({*lost, *progress.succeeded}) >= spec["completions"]:
            self._set(job, "FailureTarget", "FailedIndexes")
        elif "successPolicy" in spec and 0 in progress.succeeded:
            self._set(job, "SuccessCriteriaMet", "SuccessPolicy")
        elif len(progress.succeeded) >= spec["completions"]:
            self._set(job, "SuccessCriteriaMet", "CompletionsReached")

    def _is_past_deadline(self, job):
        if job["spec"].get("suspend") or "activeDeadlineSeconds" not in job["spec"]:
            return False
        left = (
            virtual_time(job["status"]["startTime"]) + job["spec"]["activeDeadlineSeconds"] - self._agenda.now
        )
        if left > 1e-6:
            self._agenda.after(left, self._sync, job)
        return left <= 1e-6

    def _note_suspension(self, job):
        is_suspended = bool(job["spec"].get("suspend"))
        if is_suspended != holds(job, "Suspended") and not holds(job, "FailureTarget", "SuccessCriteriaMet"):
            word = "Suspended" if is_suspended else "Resumed"
            self._set(job, "Suspended", f"Job{word}", is_suspended)
            self._store.add_event(job, word, f"Job {word.lower()}")
            if not is_suspended:
                job["status"]["startTime"] = rfc3339(self._agenda.now)

    def _act(self, job, pods):
        spec, progress = job["spec"], self.progress[uid_of(job)]
        active = [pod for pod in pods if not is_over(pod) and not is_deleting(pod)]
        decided = holds(job, "FailureTarget", "SuccessCriteriaMet")
        if surplus := active[0 if decided or spec.get("suspend") else spec["parallelism"] :]:
            for pod in surplus:
                self._release(pod)
                self._store.delete("pods", pod)
        elif not (decided or spec.get("suspend")) and self._agenda.now >= progress.replace_after - 1e-6:
            active = [pod for pod in pods if not is_over(pod)] if _awaits_ends(job) else active
            taken = {*progress.succeeded, *self._failed_indexes(job), *map(index_of, active)}
            open_indexes = [index for index in range(spec["completions"]) if index not in taken]
            for index in open_indexes[: max(0, spec["parallelism"] - len(active))]:
                self._create_pod(job, index)
        if decided and all(map(is_over, pods)):
            reason, failed = job["status"]["conditions"][-1]["reason"], holds(job, "FailureTarget")
            self._set(job, "Failed" if failed else "Complete", reason)
            event = (reason, "Job has failed", "Warning") if failed else ("Completed", "Job completed")
            self._store.add_event(job, *event)
            progress.finished_at = self._agenda.now
            if not failed:
                job["status"]["completionTime"] = rfc3339(self._agenda.now)

    def _expire(self, job):
        if (ttl := job["spec"].get("ttlSecondsAfterFinished")) is not None:
            left = self.progress[uid_of(job)].finished_at + ttl - self._agenda.now
            if left > 1e-6:
                self._agenda.after(left, self._expire, job)
            else:
                self._store.delete("jobs", job)

    def _create_pod(self, job, index):
        pod = copy.deepcopy(job["spec"]["template"]) | {"kind": "Pod", "status": {"phase": "Pending"}}
        pod["metadata"] |= {
            "name": f"{name_of(job)}-{next(self._pod_numbers):05}",
            "generateName": f"{name_of(job)}-",
            "ownerReferences": [{"kind": "Job", "name": name_of(job), "uid": uid_of(job)}],
            "finalizers": [_TRACKING],
        }
        if job["spec"].get("completionMode") == "Indexed":
            pod["metadata"]["labels"][INDEX] = str(index)
        try:
            self._admission.admit("pods", pod)
        except Refusal as refusal:
            self._store.add_event(job, "FailedCreate", f"Error creating: {refusal}", "Warning")
            self.progress[uid_of(job)].replace_after = self._agenda.now + 8
            self._agenda.after(8, self._sync, job)
        else:
            self._store.create("pods", pod)
            self._store.add_event(job, "SuccessfulCreate", f"Created pod: {name_of(pod)}")

    def _release(self, pod):
        if _TRACKING in pod["metadata"]["finalizers"]:
            pod["metadata"]["finalizers"].remove(_TRACKING)
            self._store.save("pods", pod)

    def _set(self, job, type_, reason, is_true=True):
        condition = {"type": type_, "status": str(is_true), "reason": reason}
        condition["lastTransitionTime"] = rfc3339(self._agenda.now)
        others = [each for each in job["status"].get("conditions", ()) if each["type"] != type_]
        job["status"]["conditions"] = [*others, condition]


def _owners(thing):
    return {owner["uid"] for owner in thing["metadata"].get("ownerReferences", ())}


def _awaits_ends(job):
    return job["spec"].get("podReplacementPolicy") == "Failed"


def index_of(pod):
    return int(pod["metadata"]["labels"].get(INDEX, 0))


def _is_leaving(pod):
    return UID_LABEL not in pod["metadata"]["labels"] and _TRACKING in pod["metadata"].get("finalizers", ())
