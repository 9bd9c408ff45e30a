"""The faults. Each replaces one piece of text in one module of the core."""

from functools import partial
from typing import NamedTuple

from tests.support import ROOT


class Mutant(NamedTuple):
    fault: str
    where: str  # a module of the package
    right: str
    wrong: str
    seed: int = 0  # which is known to find it, and is tried first
    of: str = ""  # the seed is one of that smaller simulation's: errands or described

    @property
    def module(self):
        return f"jobtrail.{self.where}"

    def source(self):
        """Of the module, with the fault in it."""
        text = (ROOT / "core" / f"{self.module.replace('.', '/')}.py").read_text()
        if (count := text.count(self.right)) != 1:
            raise LookupError(f"{self.fault}: {self.module} has {self.right!r} {count} times, and not once")
        return text.replace(self.right, self.wrong)


_of_errands = partial(Mutant, of="errands")
_of_described = partial(Mutant, of="described")

MUTANTS = (
    _of_described(
        "a described kind's unforeseen ending is taken for a success",
        "kube.described",
        "passed(verdict.succeeded, data) and not passed(verdict.failed, data)",
        '"Failed" not in first_text(data, clauses[0][0])',
    ),
    _of_described(
        "a described kind succeeds before it has ended",
        "kube.described",
        "passed(verdict.ended, data))",
        "passed(verdict.ended, data) or passed((verdict.succeeded[0][1:],), data))",
        seed=2,
    ),
    _of_described(
        "a standstill for a dead helper is waited on for good",
        "diagnosis.standstill",
        "if is_short and lost:",
        "if False:",
        seed=32,
    ),
    _of_described(
        "a standstill after a failed pod is waited on for good",
        "diagnosis.standstill",
        "elif workload.wanted and (last :=",
        "elif False and (last :=",
        seed=109,
    ),
    _of_described(
        "a pause of a kind that does not count its pods is taken for a standstill",
        "diagnosis.standstill",
        "counts_its_pods = bool(kind.replicas) or not kind.has_roles",
        "counts_its_pods = True",
        seed=15,
    ),
    _of_described(
        "a described kind takes an earlier namesake's pods",
        "pods.ownership",
        "return pod.created_at >= workload.created_at",
        "return True",
        seed=1,
    ),
    _of_described(
        "a described kind is called stopped, and runs on",
        "submit.stopping",
        "return merged(*starmap(at_path, workload.kind.stop))",
        'return {"spec": {}}',
        seed=11,
    ),
    _of_errands(
        "a rerun deletes the Job with no spare",
        "lifecycle.errands",
        "return await self._save(spare_for(stored))",
        "await run.ask(partial(run.gate.delete_after_its_pods, job))",
        seed=0,
    ),
    _of_errands(
        "a rerun reads the Job before its spare",
        "lifecycle.errands",
        "        spare = await _read(run, spare_name(run.target.name))\n"
        "        stored, job = await run.ask(self._read_whole)\n",
        "        stored, job = await run.ask(self._read_whole)\n"
        "        spare = await _read(run, spare_name(run.target.name))\n",
        seed=17,
    ),
    _of_errands(
        "a rerun does not ask whether the Job would be taken",
        "lifecycle.errands",
        'await self._create(body, f"the cluster would not take it again, {unchanged}", dry_run=True)',
        "pass",
        seed=7,
    ),
    _of_errands(
        "a rerun or a delete does not wait for the pods",
        "lifecycle.gate",
        "pods_first=True",
        "pods_first=False",
        seed=1,
    ),
    _of_errands(
        "a rerun's spare runs",
        "manifests.copies",
        '{"suspend": True, "parallelism": 0}',
        '{"suspend": True}',
        seed=5,
    ),
    _of_errands(
        "a rerun's retry runs again", "lifecycle.rerun_plan", 'return "done before"', "return None", seed=13
    ),
    _of_errands("a rerun always forces", "lifecycle.rerun_plan", "if self.force or", "if True or", seed=5),
    _of_errands(
        "a rerun does not know a Job made meanwhile",
        "lifecycle.rerun_plan",
        'return "done"\n',
        "return None\n",
        seed=17,
    ),
    Mutant(
        "a write has no UID precondition",
        "kube.api",
        'return {"uid": workload.uid} | ({"resourceVersion": str(workload.version)} if if_unchanged else {})',
        "return {}",
        seed=145,
    ),
    Mutant(
        "a resume adopts a namesake",
        "lifecycle.locate",
        "if found and found.uid == target.uid:",
        "if found:",
        seed=387,
    ),
    Mutant(
        "giving up needs no fresh read, except on silence",
        "watching.loop",
        'if ending.status == "stuck" or ending.reason in _LIMITS_ON_A_STATE:',
        'if ending.reason != "SilenceTimeout":\n'
        "            return True\n"
        "        if ending.reason in _LIMITS_ON_A_STATE:",
        seed=186,
    ),
    Mutant(
        "the timeout starts anew on a resume",
        "lifecycle.budget",
        "max(saved.elapsed, wall_clock - self._began)",
        "0.0",
        seed=90,
    ),
    Mutant("a retry forgets its heals", "healing.plans", "max(inherited, key=len, default=())", "()", seed=7),
    Mutant(
        "the clean-up takes a namesake for its own",
        "lifecycle.cleanup",
        "found if found and found.uid == known.uid else None",
        "found",
        seed=145,
    ),
    Mutant(
        "queue_timeout has two clocks",
        "lifecycle.budget",
        '0 if state == "running" else',
        '0 if state != "queued" else',
        seed=18,
    ),
    Mutant(
        "queue_timeout is ignored once there is a Job",
        "lifecycle.budget",
        'if status.state == "queued" and (limit',
        'if status.state == "waiting" and (limit',
        seed=18,
    ),
    Mutant(
        "a success under an id is deleted",
        "lifecycle.cleanup_plan",
        "not succeeded or has_id(workload) or",
        "not succeeded or",
        seed=12,
    ),
    Mutant(
        "a failure is deleted",
        "lifecycle.cleanup_plan",
        "not succeeded or has_id(workload) or",
        "has_id(workload) or",
        seed=44,
    ),
    Mutant(
        "a Job is deleted with its lines unread",
        "lifecycle.cleanup_plan",
        "if not (is_wanted or case.has_unread):",
        "if not is_wanted:",
        seed=704,
    ),
    Mutant(
        "a cancel takes a log that had stalled for read",
        "logs.positions",
        "self._paces[run] = pace",
        'self._paces[run] = "level" if pace == "behind" else pace',
        seed=368,
    ),
    Mutant(
        "a plain wait stops what it gives up on",
        "lifecycle.cleanup_plan",
        '("stop" if self.target.submitted else "keep")',
        '"stop"',
        seed=8,
    ),
    Mutant(
        "a run leaves running what it gives up on",
        "lifecycle.cleanup_plan",
        '("stop" if self.target.submitted else "keep")',
        '"keep"',
        seed=14,
    ),
    Mutant(
        "a stopped Job is said to be merely kept",
        "lifecycle.cleanup_plan",
        '"patch" if is_at_rest else "stop", "stopped")',
        '"patch" if is_at_rest else "stop", "kept")',
        seed=726,
    ),
    Mutant(
        "a Job that has just finished is given up on",
        "lifecycle.cleanup_plan",
        'return CleanupPlan("reconsider")',
        'return CleanupPlan("delete", Cleanup("deleted"))',
        seed=1363,
    ),
    Mutant(
        "the time until which a Job is kept ignores its TTL",
        "lifecycle.expiry",
        "Expiry(ended_at + ttl, changes)",
        "Expiry(ended_at + SAFE_TTL, changes)",
        seed=12,
    ),
    Mutant(
        "an early step expires while a later one runs",
        "lifecycle.holding",
        "if expiry.changes and not known.gone:",
        "if False:",
        seed=220,
    ),
    Mutant(
        "stopping only suspends",
        "submit.stopping",
        '{"spec": DEADLINE | {"parallelism": 0, "suspend": False}}',
        '{"spec": {"activeDeadlineSeconds": 600, "suspend": True}}',
        seed=773,
    ),
    Mutant(
        "tidy does not hold back a heal",
        "lifecycle.gate",
        "return self._tidy() if callable(self._tidy) else self._tidy\n"
        "\n"
        "    def allows_tidying(self) -> bool:\n"
        "        return not self._only_to_heal and self.allows_healing()",
        "return True\n"
        "\n"
        "    def allows_tidying(self) -> bool:\n"
        "        return not self._only_to_heal and (self._tidy() if callable(self._tidy) else self._tidy)",
        seed=33,
    ),
    Mutant(
        "a new round deletes an earlier one with its finished pods",
        "submit.submitter",
        "if must_be_stopped(job, self._run.options):",
        "if False:",
        seed=10031683,
    ),
    Mutant(
        "a retry does not look for an earlier success",
        "submit.steps",
        "if ending and not same_round:",
        "if ending:",
        seed=75,
    ),
    Mutant(
        "a new round takes an earlier round's success",
        "submit.steps",
        'job.annotations.get(ROUND_ANNOTATION, "") == plan.submission.round',
        "True",
        seed=289,
    ),
    Mutant(
        "a person's id is taken for other work",
        "submit.plan",
        "return self.is_other_work(job) and not isinstance(self.submission, StepSubmission)",
        "return False",
        seed=167,
    ),
    Mutant(
        "a changed companion is the same work",
        "submit.plan",
        " or self.work.has_other_companions(earlier)",
        "",
        seed=460,
    ),
    Mutant(
        "somebody else's finished Job is replaced unasked",
        "submit.steps",
        "if not plan.options.replace:",
        "if False:",
        seed=4,
    ),
    Mutant(
        "another run's unfinished Job makes way",
        "submit.steps",
        "if not ending or not all(map(by_conditions, existing.namesakes_run)):\n",
        "if not ending and RUN_LABEL in namesake.labels:\n"
        '        return Step("delete", namesake)\n'
        "    if not ending:\n",
        seed=7,
    ),
    Mutant(
        "a finished Job of an earlier run stays in the way",
        "submit.steps",
        "    if RUN_LABEL in namesake.labels:",
        "    if False:",
        seed=99,
    ),
    Mutant(
        "a lost answer to a create is forgotten",
        "submit.steps",
        '        return Step("claim", mine[0])',
        '        return Step("delete", mine[0])',
        seed=108,
    ),
    Mutant(
        "a retry does not wait for the earlier try's pods",
        "submit.plan",
        "return list(pods)",
        "return []",
        seed=7,
    ),
    Mutant(
        "a kept Job gets no TTL",
        "model.options",
        'None if options.on_finish == "keep" else _KEEP_FOR',
        "None",
        seed=0,
    ),
    Mutant(
        "an expired Pod is never removed",
        "lifecycle.order",
        "await leftovers.remove_expired(run)",
        "pass",
        seed=64,
    ),
    Mutant(
        "a run's Secret stays with its kept Job",
        "lifecycle.driver",
        "await self._submitting.let_secrets_go()",
        "pass",
        seed=12,
    ),
    Mutant(
        "a selector misses what appears later",
        "lifecycle.driver",
        "self._runs, follows and self._progress.selection",
        "self._runs, False",
        seed=11,
    ),
    Mutant(
        "a pod that exits 0 on eviction has succeeded",
        "pods.history",
        "return 0 <= main.exit.at - record.signalled_at <=",
        "return 9 <= main.exit.at - record.signalled_at <=",
        seed=10,
    ),
    Mutant(
        "started work is healed though it is not idempotent",
        "healing.choice",
        "if started and not options.idempotent:\n"
        "        return WORK_HAS_STARTED\n"
        "    placed = [uid for uid, pod in records.items() if pod.node and not (options.idempotent and ",
        "placed = [uid for uid, pod in records.items() if pod.node and not (",
        seed=116,
    ),
    Mutant(
        "a heal deletes the old Job",
        "healing.healer",
        "        if by_conditions(old):\n",
        "        stop = None\n        if False:\n",
        seed=26,
    ),
    Mutant(
        "a memory heal goes on though it had no effect",
        "healing.memory",
        "if before and limit <= before[-1][1].old_limit:",
        "if False:",
        seed=26,
    ),
    Mutant(
        "a memory heal ignores a LimitRange",
        "healing.healer",
        "range(_MOST_PROBES if heal.resizes else 0)",
        "range(0)",
        seed=164,
    ),
    Mutant(
        "a plain wait does not wait for a heal",
        "healing.healer",
        "elif self._may_be_healed_elsewhere(facts, is_decided, now() - began):",
        "elif False:",
        seed=68,
    ),
    Mutant(
        "a submission is retried with no pause",
        "submit.holdups",
        "pause = backoff.next(failures.last if failures else None)",
        "pause = 0.01",
        seed=18,
    ),
    Mutant(
        "a later step starts after a failure",
        "lifecycle.order",
        "verdict.set_result(succeeded)",
        "verdict.set_result(True)",
        seed=5,
    ),
    Mutant(
        "a later step's companion is applied with the first step's",
        "lifecycle.submitting",
        "run.outbox, run.target.step)",
        "run.outbox, 99)",
        seed=21,
    ),
    Mutant(
        "the companions after the last step are forgotten",
        "lifecycle.order",
        "ends_with_companions=has_rest",
        "ends_with_companions=False",
        seed=21,
    ),
    Mutant(
        "overlap: references do not follow", "submit.plan", "rename(body, self.own_names)", "pass", seed=12
    ),
    Mutant(
        "overlap: all runs give an object the same name",
        "manifests.references",
        "_renamed(each, run_id)",
        '_renamed(each, "")',
        seed=70,
    ),
    Mutant("overlap: nobody waits", "submit.companions", "if at_it and not is_same:", "if False:", seed=16),
    Mutant(
        "overlap: a run waits for the same content",
        "submit.companions",
        "is_same = applying.content_of(after) == applying.content_of(live)",
        "is_same = False",
        seed=36,
    ),
    Mutant(
        "overlap: only a lease holds others up",
        "submit.sharing",
        "next(filter(is_unfinished, theirs), None)",
        "None",
        seed=16,
    ),
    Mutant(
        "overlap: a lease holds nobody up",
        "submit.sharing",
        "if cluster_time < user.until",
        "if False",
        seed=644,
    ),
    Mutant(
        "overlap: an apply lands on a version that was not read",
        "submit.companions",
        "applying.if_unchanged(live, update)",
        "update",
        seed=1367,
    ),
    Mutant(
        "parked steps stay", "lifecycle.driver", "await self._submitting.order.unpark()", "pass", seed=209
    ),
    Mutant(
        "a resumed Job starts before it knows what to skip",
        "submit.resumption",
        'body["spec"]["parallelism"] = 0',
        "pass",
        seed=3030,
    ),
    Mutant(
        "indexes of changed work are skipped",
        "submit.resumption",
        "if has_changed and not asked",
        "if False",
        seed=72,
    ),
    Mutant(
        "indexes of another round are skipped",
        "submit.resumption",
        "fell_short and is_of_round",
        "fell_short",
        seed=1689,
    ),
    Mutant("a resumed Job jumps its queue", "submit.resumption", 'spec["suspend"] = True', "pass", seed=404),
    Mutant(
        "a Job that its queue would resume is only suspended",
        "lifecycle.cleanup_plan",
        'case.asked_for == "suspend" and QUEUE_LABEL in workload.labels',
        "False",
        seed=2280,
    ),
    Mutant(
        "a worker forgets that the trigger has given up",
        "lifecycle.run",
        "if self.current.early_fate and self.current.ending:",
        "if False:",
        seed=138,
    ),
    Mutant(
        "the time at work is taken from a pod's status, and not its containers' own times",
        "report.stage_seconds",
        '[*_runs(pods, "main", "running", end)],',
        "[],",
        seed=5,
    ),
    Mutant(
        "kept pods do not make way in a quota",
        "submit.room",
        "if refused_at and self._run.target.submitted",
        "if False",
        seed=144,
    ),
    Mutant(
        "what has unread lines makes way in a quota",
        "submit.leftovers",
        "return _is_done_with(each) and ttl_of",
        "return bool(by_conditions(each)) and ttl_of",
        seed=478,
    ),
    Mutant(
        "a log that waits for its turn is taken for level",
        "logs.positions",
        "self._paces[run] = pace",
        'self._paces[run] = "level"',
        seed=368,
    ),
    Mutant(
        "a stream that has died is taken for a quiet log",
        "logs.tail",
        "now() + _LEVEL_FOR if is_fresh",
        "math.inf if is_fresh",
        seed=162,
    ),
    Mutant(
        "an old checkpoint is taken to be level with the logs",
        "lifecycle.run",
        "None if self.facts.snapshot else self.current.positions",
        "None",
        seed=852,
    ),
    Mutant(
        "secret: a checkpoint is not masked",
        "lifecycle.group_progress",
        "self.mask.state(wait.export())",
        "wait.export()",
        seed=9,
    ),
    Mutant(
        "secret: a wait from a checkpoint does not learn what to mask",
        "lifecycle.run",
        "await secrets.learn(self)",
        "pass",
        seed=171,
    ),
    Mutant(
        "secret: a result is put on the Job",
        "lifecycle.cleanup_plan",
        "result.value is not None and SECRETS_ANNOTATION in workload.annotations",
        "False",
        seed=9,
    ),
    Mutant(
        "secret: a result that went with its pod is no error",
        "watching.workload",
        "if record and record.left_in_pod:",
        "if False:",
        seed=311,
    ),
)
