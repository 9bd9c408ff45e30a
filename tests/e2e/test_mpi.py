"""MPIJobs, against a recorded mpi-operator."""

import pytest

from tests.e2e.command import name_of, role
from tests.e2e.operators import custom
from tests.support import until


@pytest.fixture
def created(ns, replay):
    """Creates a recording's MPIJob, and returns the operator that is yet to see it."""

    def create(recording, **more):
        operator = replay(f"mpi/{recording}", **more)
        ns.create(operator.manifest)
        return operator

    return create


def pausing(obj):
    """Without the pause, containerd 1.6 may drop a container's last lines."""
    if obj["kind"] in ("Job", "Pod"):
        [container] = obj["spec"].get("template", obj)["spec"]["containers"]
        container["command"][-1] = "trap 'sleep 1' EXIT; " + container["command"][-1].replace(
            "sleep 15", "sleep 5"
        )


def test_an_mpijob_ends_with_its_launcher_while_its_workers_idle_on(ns, created, operator, command):
    recorded = created("success", edit=pausing)
    stranger, labels = ns.create(custom("MPIJob", {})), {"training.kubeflow.org/job-name": "winner"}
    operator.pod(stranger, "same-label", labels, script="echo not ours; sleep 600")
    limited = ns.kubeconfig_with(token=ns.token(role("wait") + role("other-kinds")))
    wait = command("wait", "mpijob/winner", "--kubeconfig", limited)
    recorded.until("MPIJobSucceeded")
    wait.shows("[worker-0]").shows("[worker-1]").shows("[launcher]").keeps_waiting(1)
    recorded.to_the_end()

    lines = sorted(wait.exits(0, timeout=10).lines)
    assert lines == ["[launcher] trained", "[worker-0] idle", "[worker-1] idle"]
    assert "missing" not in wait.stderr
    assert "no right" not in wait.stderr
    assert "stay active until the MPIJob is deleted" in wait.stderr


def test_a_run_has_its_workers_removed_and_is_deleted_like_a_job(ns, replay, run):
    operator = replay("mpi/workers-removed", edit=pausing)
    manifest = operator.manifest
    manifest["spec"]["runPolicy"] = {"ttlSecondsAfterFinished": 5}
    command = run([manifest])
    policy = until(lambda: ns.get("MPIJob", "neat"))["spec"]["runPolicy"]
    assert policy == {"ttlSecondsAfterFinished": 3600, "cleanPodPolicy": "Running"}
    operator.to_the_end()
    assert sorted(command.exits(0).lines) == ["[launcher] trained", "[worker-0] idle"]
    assert not ns.get("MPIJob", "neat")


@pytest.mark.timed
def test_an_invalid_worker_is_stuck_at_once_with_the_api_servers_complaint(ns, created, jobtrail):
    operator = created("invalid-worker")
    wait = jobtrail("wait", "mpijob/badworker", "--on-give-up", "suspend").shows("waiting for")
    operator.through("MPIJobFailed")
    assert "must not have leading or trailing whitespace" in wait.exits(3, timeout=5).stderr
    assert ns.get("MPIJob", "badworker")["spec"]["runPolicy"]["suspend"]


@pytest.mark.parametrize(
    ("recording", "name", "words"),
    [
        ("invalid-launcher-job", "badjob", "containerPort: Required value"),
        ("invalid-launcher-pod", "badpod", "leading or trailing whitespace"),
        ("invalid-spec", "badspec", "spec.slotsPerWorker"),
    ],
)
def test_what_the_operator_or_the_server_refuses_is_stuck(created, jobtrail, recording, name, words):
    created(recording).to_the_end()
    ending = jobtrail("wait", f"mpijob/{name}").exits(3).stderr
    assert ("spec-invalid" in ending, words in ending) == (True, True), ending


def test_a_full_quota_is_waited_out(created, jobtrail):
    created("full-quota").to_the_end()
    jobtrail("wait", "mpijob/greedy").shows("until the namespace's quota has room").keeps_waiting(2)


def test_workers_that_have_died_are_given_up_on(created, jobtrail):
    created("workers-die").to_the_end()
    wait = jobtrail("wait", "mpijob/doomed", "--rules", "[{id: pods-never-replaced, grace: 1}]").exits(3)
    assert "ended: doomed-worker-0 (exit 3), doomed-worker-1 (exit 3)" in wait.stderr


def test_a_launcher_that_fails_is_not_blamed_alone_for_workers_that_never_started(ns, created, jobtrail):
    operator = created("workers-cannot-pull", edit=pausing)
    wait = jobtrail("wait", "mpijob/lonely")
    operator.until('"type":"Failed"')
    wait.shows("does not exist")
    operator.to_the_end()
    ending = wait.exits(1).stderr.partition("mpijob/lonely failed")[2]
    assert "busybox:latst" in ending
    assert all(name_of(pod) in ending for pod in ns.pods() if "worker" in name_of(pod)), ending


def test_a_workload_that_no_controller_touches_is_explained(created, jobtrail):
    created("success")
    wait = jobtrail("wait", "mpijob/winner", "--rules", "[{id: no-controller, grace: 2}]")
    assert "no controller has touched it" in wait.exits(3).stderr
