"""Generated tasks under both imports. They may differ only in ways that the docs list.

$JOBTRAIL_TEST_SEED picks other tasks.
"""

import json
import os
import re
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from tests.airflow.api import ENDED, PATIENCE, Airflow
from tests.airflow.deployment import SLOW_IMPORTS, Deployment
from tests.airflow.environments import OLDEST_CNCF, WITH_CNCF
from tests.airflow.pod_differences import unexplained
from tests.airflow.pod_plans import plans
from tests.airflow.pods import as_sent, comparable, connect, within
from tests.airflow.stage import DAGS
from tests.e2e.logins.servers import Proxy, serving
from tests.support import until

pytestmark = [pytest.mark.long, pytest.mark.side_by_side, pytest.mark.timeout(1800)]

PLANS = plans(int(os.environ.get("JOBTRAIL_TEST_SEED", "0")))
EXITS = ("succeeds", "fails", "skips")


@pytest.fixture(scope="module")
def airflow(request, cluster, airflow_zip, tmp_path_factory):
    home = tmp_path_factory.mktemp("generated")
    cluster.push_python()
    with Deployment(request.param, home, [DAGS / "generated_pods.py"]) as deployment:
        (home / "plans.json").write_text(json.dumps(PLANS))
        deployment.preload(*SLOW_IMPORTS)
        deployment.install_zip(airflow_zip)
        deployment.start()
        yield Airflow(deployment, cluster.kubeconfig)


@contextmanager
def held(stage, pod, is_wanted):
    """A finalizer lets the test see how the containers of a deleted pod have ended."""
    stage.ns.patch("Pod", pod, {"metadata": {"finalizers": ["test/look"] * is_wanted}})
    try:
        yield
    finally:
        if is_wanted:
            stage.ns.patch("Pod", pod, {"metadata": {"finalizers": None}})


def bring_about(ending, stage, task, pod, is_deferred):
    if ending in ("overdue", "unscheduled"):
        return
    until(lambda: stage.ns.get("Pod", pod)["status"]["phase"] == "Running", PATIENCE)
    task.reaches("deferred" if is_deferred else "running")
    if is_deferred:
        logs = stage.airflow.deployment.home / "logs" / f"dag_id={task.dag_id}" / f"run_id={task.run_id}"
        until(lambda: any(each.stat().st_size for each in logs.glob("*/*.trigger.*")), PATIENCE, "a trigger")
        time.sleep(10)  # the scheduler fails an official task that resumes just as its first worker exits
    if ending == "stopped":
        worker = task.details()["pid"]
        task.mark("failed")
        until(lambda: not psutil.pid_exists(worker), PATIENCE, "the worker to end")
        if is_deferred:  # nothing tells when a trigger has dealt with a kill, for which Airflow allows 30 s
            within(40, lambda: not stage.ns.get("Pod", pod))
    elif ending == "deleted":
        stage.ns.delete("Pod", pod)
    else:
        stage.ns.touch(pod, "/tmp/go", container="base")


def upload_of(stage, pod):
    def exit_codes():
        statuses = stage.ns.get("Pod", pod)["status"]["containerStatuses"]
        ends = [each["state"].get("terminated") for each in statuses if each["name"] == "upload"]
        return [end["exitCode"] for end in ends if end]

    return "cut short" if until(exit_codes, PATIENCE)[0] > 1 else "whole"


def fate_of(pod):
    if not pod or "deletionTimestamp" in pod["metadata"]:
        return "deleted"
    return "kept, and checked" if "already_checked" in pod["metadata"]["labels"] else "kept"


def play(stage, which, name, proxies):
    plan = PLANS[name]
    exits = plan["ending"] in EXITS
    task = stage.airflow.trigger(f"{which}_{name}", connection=stage.ns.name, proxies=proxies)
    notes = stage.airflow.deployment.home / f"{task.run_id}.task.notes"
    until(lambda: notes.exists() and notes.read_text().endswith("\n"), 3 * PATIENCE, f"the pod of {task.url}")
    sent = json.loads(notes.read_text().splitlines()[0])[1]
    pod = sent["metadata"]["name"]
    with held(stage, pod, exits):
        bring_about(plan["ending"], stage, task, pod, plan["deferrable"])
        state = task.state if within(130, lambda: task.state in ENDED) else "waits for ever"
        seen = {
            "state": state,
            "pod": as_sent(sent),
            "fate": fate_of(stage.ns.get("Pod", pod)),
            "upload": upload_of(stage, pod) if exits and "upload" in plan["beside"] else None,
            "xcoms": {key: task.xcom(key) for key in task.xcom_keys() if not key.startswith("jobtrail_")},
            "lines": sorted(
                {found[1] for line in task.log() if (found := re.match(r"\[\w+\] (?:logs: )?(> .*)", line))}
            ),
            "callbacks": [json.loads(line)[0] for line in notes.read_text().splitlines()],
        }
    if state not in ENDED:
        task.mark("failed")
    return comparable(seen, stage, task)


def rightful_state(plan):
    if plan["ending"] == "succeeds" and plan["beside"] != "failing upload":
        return "success"
    return "skipped" if plan["ending"] == "skips" else "failed"


@pytest.mark.parametrize("name", PLANS)
@pytest.mark.parametrize("airflow", [WITH_CNCF, OLDEST_CNCF], ids=["newest", "oldest"], indirect=True)
def test_ours_is_never_worse(stage, name):
    connect(stage)
    port = urlsplit(stage.cluster.server).port
    with serving(Proxy(port)) as used, serving(Proxy(port)) as exempt:
        proxies = {"used": f"http://127.0.0.1:{used.port}", "exempt": f"http://127.0.0.1:{exempt.port}"}
        theirs = play(stage, "official", name, proxies)
        their_visits = len(used.visits), len(exempt.visits)
        ours = play(stage, "jobtrail", name, proxies)
        theirs["proxies"] = [count > 0 for count in their_visits]
        ours["proxies"] = [len(used.visits) > their_visits[0], len(exempt.visits) > their_visits[1]]
    (stage.airflow.deployment.home / f"{name}.seen.json").write_text(json.dumps([theirs, ours]))
    assert (ours["state"], ours["upload"] == "cut short") == (rightful_state(PLANS[name]), False)
    plan = PLANS[name] | {"is_oldest": stage.airflow.major == 2}
    is_killed = plan["ending"] == "stopped" and not plan["deferrable"]
    if not is_killed:  # a callback may take it for the sign of a success
        assert ours["callbacks"].count("cleanup") == (ours["state"] == "success")
    assert unexplained(plan, theirs, ours) == {}, plan
