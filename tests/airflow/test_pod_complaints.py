"""What users of KubernetesPodOperator complain of most, staged for both operators.

Each function returns what it saw, in the words of the table in docs/airflow-pod-operator.md.
"""

import re
import signal

import pytest

from tests.airflow.api import ENDED, PATIENCE
from tests.airflow.pods import printed, run_pod, signal_worker, within
from tests.airflow.stage import GATE, mentions
from tests.cluster import Proxy
from tests.support import ROOT, until

COUNT = f'for n in $(seq 100); do echo "> $n"; sleep 0.1; done; {GATE}; sleep 1'


def errors(task):
    return " ".join(line for line in task.log() if re.match(r"\w+(Exception|Error): ", line))


def slow_node(stage, which):
    task = run_pod(stage, f"{which}_plain", "true", schedulingGates=[{"name": "test/node"}])
    (pod,) = until(stage.ns.pods, PATIENCE)
    if not within(135, lambda: task.state in ENDED):
        stage.ns.patch("Pod", pod["metadata"]["name"], {"spec": {"schedulingGates": []}})
    return "waits, and succeeds" if task.ends() == "success" else "fails"


def evicted(stage, which):
    task = run_pod(stage, f"{which}_plain", "echo '> 1'; echo '> 2'; sleep 600")
    task.shows("> 1")
    path = f"/api/v1/namespaces/{stage.ns.name}/pods/{(pod := stage.pod())}/eviction"
    stage.cluster.request(
        "POST", path, {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    )
    assert task.ends() == "failed"
    return "fails, and names the eviction" if "evict" in errors(task)[:400] else "fails with no word of it"


def frozen(stage, which):
    with Proxy(stage.cluster, stage.ns.name) as proxy:
        task = run_pod(
            stage, f"{which}_plain", f"echo '> 1'; echo '> 2'; {GATE}; echo '> 3'; sleep 1", via=proxy
        )
        task.shows("> 1")
        assert proxy.freeze("/log")
        stage.release()
        ended = within(60, lambda: task.state in ENDED)
        return "ends, with every line" if ended and "> 3" in printed(task) else "still waits after a minute"


def _interrupted(stage, which, interrupt):
    with Proxy(stage.cluster, stage.ns.name) as proxy:
        task = run_pod(stage, f"{which}_plain", f"{GATE}; {COUNT}", via=proxy)
        until(lambda: any("/log" in request for request in proxy.requests), PATIENCE)
        stage.release()
        task.shows("> 10")
        interrupt(proxy)
        within(30, lambda: "> 99" in printed(task) or task.state in ENDED)
        if task.state not in ENDED:
            stage.release()
        if task.ends() != "success":
            return "fails"
    lines = printed(task)
    assert set(lines) == {f"> {number}" for number in range(1, 101)}
    return "goes on, with each line once" if len(lines) == 100 else "goes on, and repeats lines"


def broken(stage, which):
    return _interrupted(stage, which, lambda proxy: proxy.cut("/log"))


def refused(stage, which):
    def refuse_once(proxy):
        proxy.reply("/log", 401, {"message": "Unauthorized"})
        proxy.cut("/log")

    return _interrupted(stage, which, refuse_once)


def _shown_while_deferred(stage, which, line):
    init = {"name": "first", "image": "busybox", "command": ["sh", "-c", f"{GATE}; echo '> init'; sleep 1"]}
    task = run_pod(stage, f"{which}_deferred", f"echo '> main'; {GATE}", initContainers=[init])
    task.reaches("deferred")
    (pod,) = until(lambda: [p for p in stage.ns.pods() if "'running'" in str(p["status"])], PATIENCE)
    stage.ns.touch(pod["metadata"]["name"], "/tmp/go", container="first")
    stage.pod()
    shown = lambda: any(each.endswith(line) for each in task.log())  # noqa: E731
    is_live = within(20, shown)
    stage.release()
    assert task.ends() == "success"
    return (
        "shows them as they come" if is_live else "shows them at the end" if shown() else "never shows them"
    )


def deferred_lines(stage, which):
    return _shown_while_deferred(stage, which, "> main")


def init_lines(stage, which):
    return _shown_while_deferred(stage, which, "> init")


def stopping_worker(stage, which):
    task = run_pod(stage, f"{which}_retrying", f"echo '> 1'; echo '> 2'; {GATE}; echo '> the end'")
    task.shows("> 1")
    first = stage.pod()
    signal_worker(stage, task)
    until(lambda: task.state == "success" or task.details()["try_number"] == 2, PATIENCE, "an end or a retry")
    if task.state == "success" and not mentions(task.log(), "> the end"):
        return "stops the pod halfway, and the task succeeds"
    task.shows("> 1", attempt=2)
    stage.release(second := stage.pod())
    assert task.ends(attempt=2) == "success"
    return (
        "keeps the pod, and the retry reattaches" if first == second else "deletes the pod, and runs it again"
    )


def large_xcom(stage, which):
    task = run_pod(stage, f"{which}_xcom", "printf '\"%01000000d\"' 7 > /airflow/xcom/return.json")
    return "pushes it whole" if (task.ends(), task.xcom()) == ("success", f"{7:01000000}") else "loses it"


def sidecar(stage, which):
    task = run_pod(stage, f"{which}_plain", "echo '> done'; sleep 1", others={"cloud-sql-proxy": "sleep 600"})
    task.shows("> done")
    return "succeeds" if within(60, lambda: task.state == "success") else "still waits after a minute"


def full_quota(stage, which):
    stage.ns.create({"kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "1"}}})
    until(lambda: stage.ns.get("ResourceQuota", "q")["status"])
    stage.ns.job("sleep 600")
    stage.pod()
    task = run_pod(stage, f"{which}_plain", "true")
    task.shows("exceeded quota")
    within(10, lambda: task.state in ENDED)
    stage.ns.delete("Job", "work")
    return "waits, and succeeds" if task.ends() == "success" else "fails"


def old_pod(stage, which):
    script = f'echo "> $HOSTNAME"; echo; {GATE}; echo "> last of $HOSTNAME"; sleep 1; [ ! -e /tmp/fail ]'
    task = run_pod(stage, f"{which}_retrying", script)
    first = stage.pod()
    until(lambda: "pod_name" in task.xcom_keys(), PATIENCE)
    signal_worker(stage, task, signal.SIGKILL)
    stage.ns.touch(first, "/tmp/fail", "/tmp/go")
    stage.release(stage.pod(other_than=(first,)))
    assert task.ends(attempt=2) == "success"
    stage.becomes_empty()
    shown = f"> last of {first}" in printed(task, 2)
    return "shows its log, and replaces it" if shown else "replaces it, and its last lines are lost"


# In the order of the table, whose first row takes longest.
COMPLAINTS = (
    slow_node,
    evicted,
    frozen,
    broken,
    refused,
    deferred_lines,
    init_lines,
    stopping_worker,
    old_pod,
    large_xcom,
    sidecar,
    full_quota,
)


@pytest.mark.side_by_side
@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "complaint",
    [pytest.param(each, marks=[pytest.mark.long] * (each is slow_node)) for each in COMPLAINTS],
    ids=lambda each: each.__name__,
)
@pytest.mark.parametrize("which", ["jobtrail", pytest.param("official", marks=pytest.mark.long)])
def test_each_operator_does_what_the_docs_say(stage, which, complaint):
    page = (ROOT / "docs" / "airflow-pod-operator.md").read_text()
    _, _, *rows = page[page.index("| what happens |") :].split("\n\n")[0].splitlines()
    _, official, ours = rows[COMPLAINTS.index(complaint)].strip("| ").split(" | ")
    assert complaint(stage, which) == (ours if which == "jobtrail" else official)
