"""What a release leaves in the cluster for a retry to find: workloads, and what came with them."""

from functools import partial

import jobtrail
from tests.e2e.objects import FROM_SETTINGS, config_map, cron_job
from tests.release.recording.state import state_of


def _submit(cluster, ns, *, requests=(("a", ""),), options=None, **what):
    """Each request is a run id and a round, and meets what earlier ones left. A retry repeats the last."""
    for run_id, round_ in requests:
        request = what | {"run_id": run_id, "round": round_}
        outcome = jobtrail.wait(
            jobtrail.Submission(**request),
            kubeconfig=ns.kubeconfig,
            **options or {"tidy": False},  # as if its process had died at the end
        )
    workloads = getattr(outcome, "workloads", None) or [outcome]
    ended = [{"uid": each.uid, "status": each.status} for each in workloads]
    return {"request": request, "workloads": ended, "state": state_of(cluster, ns)}


def _job(cluster, ns, *, metadata, script="echo one", spec=None, **more):
    return _submit(cluster, ns, job=ns.manifest(script, spec=spec) | {"metadata": metadata}, **more)


def _several(cluster, ns):
    """Two have the same generateName, so only their order tells them apart."""
    alike = [ns.manifest(f"echo {word}") | {"metadata": _GENERATED} for word in ("one", "two")]
    jobs = [*alike, ns.manifest("echo three", name="users"), ns.manifest("exit 1", name="orders")]
    return _submit(cluster, ns, job=jobs)


def _companions(cluster, ns):
    objects = [
        config_map(DAY="monday", DROPPED="later"),
        config_map("scratch", {"jobtrail/lifetime": "run"}),
        ns.manifest("echo $DAY $WORD", container=FROM_SETTINGS),
    ]
    return _submit(cluster, ns, job=objects, secret_env={"WORD": "example"})


def _from_a_cron_job(cluster, ns):
    ns.create(cron_job(ns, "echo one"))
    return _submit(cluster, ns, from_="cronjob/nightly")


_GENERATED = {"generateName": "nightly-"}
CASES = {
    "jobs/short-ttl": partial(
        _job, metadata=_GENERATED, requests=[("dag/task/run", "3")], spec={"ttlSecondsAfterFinished": 5}
    ),
    "jobs/fixed-name": partial(
        _job,
        metadata={"name": "work", "labels": {"team": "etl"}, "annotations": {"owner": "etl"}},
        requests=[("nächtlich ✓", "")],
    ),
    "jobs/long-name": partial(_job, metadata={"generateName": "n" * 70}),
    "jobs/new-round": partial(_job, metadata=_GENERATED, requests=[("a", "1"), ("a", "2")]),
    "jobs/after-a-failure": partial(_job, metadata=_GENERATED, requests=[("a", "")] * 2, script="exit 1"),
    "jobs/after-a-suspension": partial(
        _job,
        metadata=_GENERATED,
        requests=[("a", "")] * 2,
        spec={"parallelism": 0},
        options={"timeout": 2, "on_give_up": "suspend"},
    ),
}
SINCE_0_2 = {
    "jobs/several": _several,
    "jobs/companions": _companions,
    "jobs/image": partial(_submit, image="busybox", command=["echo", "one"], labels={"team": "etl"}),
    "jobs/from-a-cron-job": _from_a_cron_job,
}
