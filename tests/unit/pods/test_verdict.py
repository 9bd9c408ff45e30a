"""Only the workload's own word decides."""

from dataclasses import replace

import pytest

from jobtrail.kube.parsing import parse
from jobtrail.model.kinds import COMPLETION_INDEX, POD, PODS
from jobtrail.model.snapshot import Condition, Container, Exit, RestartRule, Run
from jobtrail.model.state import History
from jobtrail.pods.history import PodHistory
from jobtrail.report.result import parse_result
from tests.unit.builders import (
    MPI_ROLE,
    MPIJOB,
    Wait,
    event,
    exited,
    job,
    pod,
    running,
    snapshot,
    waiting,
)


@pytest.mark.parametrize(
    ("things", "status"),
    [
        ([job("Complete")], "succeeded"),
        ([job("Failed"), pod(exited(0), phase="Succeeded")], "failed"),
        ([job(Condition("Failed", False), ended_pods=3), pod(exited(1), phase="Failed")], None),
        ([job("Complete", gone=True)], "succeeded"),
        ([job("FailureTarget", gone=True)], "failed"),
        ([job(gone=True), pod(exited(0), phase="Succeeded")], "gone"),
        ([job(deleting=True), pod(running())], "gone"),
        ([job(gone=True), event("Completed", about="job")], "succeeded"),
        ([job(gone=True), event("DeadlineExceeded", about="job")], "failed"),
        ([job(gone=True), event("Completed", about="an older namesake")], "gone"),
        ([job(kind=MPIJOB, gone=True), event("MPIJobFailed", about="job")], "gone"),
        ([job(kind=MPIJOB, gone=True), event("BackoffLimitExceeded/Evicted", about="job")], "failed"),
    ],
)
def test_the_verdict(things, status):
    ending = Wait().sees(*things, lasting=2)
    assert (ending and ending.status) == status


@pytest.mark.parametrize(
    ("things", "seconds"),
    [
        ([job("FailureTarget"), pod(running(), deleting=True)], 45),
        ([job("Failed"), pod(running(), deleting=True)], 45),
        ([job("SuccessCriteriaMet"), pod(exited(0), phase="Succeeded", finalizers=("held",))], 5),
        ([job("Succeeded", kind=MPIJOB), pod(running(), deleting=True)], 0),
    ],
)
def test_stopping_pods_are_heard_out_but_only_so_long(things, seconds):
    wait = Wait()
    assert wait.sees(*things, lasting=3600).is_verdict
    assert wait.now == seconds


def test_a_main_container_must_succeed_for_every_index():
    def index(number, container):
        return pod(container, running("envoy"), name=f"p{number}", labels={COMPLETION_INDEX: str(number)})

    wait, two = Wait(main_container="main"), job(completions=2, parallel=True, wanted=2)
    assert not wait.sees(two, index(0, exited(0)), index(1, running()))
    assert wait.sees(two, index(0, exited(0)), index(1, exited(0))).status == "succeeded"


@pytest.mark.parametrize(
    "retried", [{"deleting": True}, {"restart_policy": "OnFailure"}, {"phase": "Failed"}]
)
def test_a_main_container_that_the_job_will_retry_is_no_verdict(retried):
    assert not Wait(main_container="main").sees(pod(exited(1), running("envoy"), **retried))


ENDED = {"terminated": {"containerID": "a", "exitCode": 1}}


@pytest.mark.parametrize(
    ("status", "runs"),
    [
        ({"restartCount": 0, "state": {"waiting": {}}}, []),
        (
            {
                "restartCount": 3,
                "containerID": "b",
                "state": {"running": {"startedAt": None}},
                "lastState": ENDED,
            },
            [(2, True), (3, False)],
        ),
        ({"restartCount": 3, "containerID": "a", "state": {"waiting": {}}, "lastState": ENDED}, [(3, True)]),
        ({"restartCount": 3, "containerID": "b", "state": {"waiting": {}}, "lastState": ENDED}, [(2, True)]),
        (
            {
                "restartCount": 0,
                "state": {"terminated": {"exitCode": 137, "reason": "ContainerStatusUnknown"}},
            },
            [],
        ),
    ],
    ids=["not yet", "restarted", "backing off", "next one created", "invented ending"],
)
def test_runs_are_numbered_as_the_kubelet_serves_them(status, runs):
    data = {
        "metadata": {"uid": "u", "name": "p"},
        "spec": {"containers": [{"name": "main"}]},
        "status": {"containerStatuses": [{"name": "main", **status}]},
    }
    assert [(run.number, run.previous) for run in parse(PODS, data).containers[0].runs] == runs


def test_a_main_container_that_exits_0_because_it_is_stopped_has_not_succeeded():
    wait = Wait(main_container="main")
    assert not wait.sees(job(suspended=True), pod(exited(0), running("envoy"), deleting=True))
    stopped = pod(exited(0), exited(0, name="envoy"), deleting=True, phase="Succeeded")
    assert wait.sees(job("Failed"), stopped).status == "failed"


@pytest.mark.parametrize(
    ("main", "upload", "status"), [(0, 0, "succeeded"), (0, 1, "failed"), (1, 0, "failed")]
)
def test_several_main_containers_must_all_end_and_succeed(main, upload, status):
    wait = Wait(main_container="main, upload")
    assert not wait.sees(pod(exited(main), running("upload"), running("envoy")), lasting=600)
    assert wait.sees(pod(exited(main), exited(upload, name="upload"), running("envoy"))).status == status


def test_a_bare_pod_whose_second_main_container_is_cut_short_has_not_succeeded():
    wait, solo = Wait(main_container="main,upload"), {"uid": "p", "kind": POD}
    early, late = replace(exited(0).runs[0].exit, at=100), replace(exited(0).runs[0].exit, at=201)
    main, upload = (
        replace(each, runs=(replace(each.runs[0], exit=exit_),))
        for each, exit_ in ((exited(0), early), (exited(0, name="upload"), late))
    )
    assert not wait.sees(job(**solo), pod(main, running("upload")))
    stopped = pod(main, upload, deleting=True, deleted_at=200, delete_by=230, phase="Succeeded")
    assert wait.sees(job("Succeeded", deleting=True, **solo), stopped, lasting=2).status == "gone"


def test_a_bare_pod_that_nothing_holds_open_is_followed_to_its_last_phase():
    wait, solo = Wait(main_container="main"), {"uid": "p", "kind": POD}
    assert not wait.sees(job(**solo), pod(exited(0)))
    assert wait.sees(job("Succeeded", **solo), pod(exited(0), phase="Succeeded")).job_finished


def test_a_main_containers_success_stands_when_its_sidecar_fails_the_job():
    wait = Wait(main_container="main")
    wait.sees(pod(exited(0), running("envoy")))
    assert wait.sees(job("Failed")).status == "succeeded"


@pytest.mark.parametrize(
    ("states", "gaps"),
    [
        ([pod(), pod(gone=True)], 1),
        ([pod(exited(1)), pod(exited(1), gone=True)], 1),
        ([pod(exited(1)), pod(waiting("", restarts=1), deleting=True, gone=True)], 1),
        ([pod(running()), pod(running(), restart_policy="OnFailure", gone=True)], 1),
        ([pod(running()), pod(running(), gone=True)], 0),
        ([pod(exited(0)), pod(exited(0), gone=True)], 0),
        ([pod(phase="Failed", reason="Evicted")], 1),
        ([pod(), pod(deleting=True), pod(deleting=True, phase="Failed", gone=True)], 0),
        ([pod(phase="Failed", reason="OutOfcpu", acknowledged=False)], 0),
    ],
    ids=[
        "vanished",
        "may have restarted",
        "did restart",
        "may have ended and restarted",
        "could not restart",
        "had done its work",
        "evicted earlier",
        "seen never to start",
        "refused by its node",
    ],
)
def test_a_pod_that_may_have_run_unseen_is_a_gap(states, gaps):
    history = PodHistory(History())
    assert sum(len(history.record(snapshot(state)).gaps) for state in states) == gaps


@pytest.mark.parametrize(
    ("message", "value"),
    [('{"a": 1}\n', {"a": 1}), ("done\n", "done"), ("", None), ("NaN", "NaN")],
)
def test_a_result_is_parsed_only_where_it_is_json(message, value):
    assert parse_result(message).value == value


@pytest.mark.parametrize("message", ["[1e999]", '{"loss": NaN}'])
def test_json_with_a_number_that_json_cannot_hold_is_an_error_and_not_text(message):
    assert (parse_result(message).value, "NaN, Infinity" in parse_result(message).error) == (None, True)


@pytest.mark.parametrize(
    ("exit_at", "hook", "replacements", "status"),
    [
        (100, False, 0, "failed"),
        (102, False, 0, "failed"),
        (110, False, 0, "succeeded"),  # it worked on
        (110, True, 0, "failed"),  # the signal came only after its preStop hook
        (90, False, 0, "succeeded"),  # it had finished before
        (100, False, 1, "succeeded"),  # the Job counted another pod
    ],
)
def test_a_pod_that_exits_0_as_soon_as_it_is_evicted_has_not_succeeded(exit_at, hook, replacements, status):
    main = Container(name="main", runs=(Run(0, 1, Exit(0, at=exit_at)),), has_pre_stop_hook=hook)
    evicted = pod(
        main, conditions=(Condition("DisruptionTarget", True, "Evicted", since=100),), phase="Succeeded"
    )
    others = [pod(exited(0), name="q", phase="Succeeded")] * replacements
    complete = job("Complete", succeeded_pods=1, ended_pods=1 + replacements)
    assert Wait().sees(complete, evicted, *others).status == status


def test_a_main_container_must_succeed_in_every_role():
    def worker(index, code):
        labels = {MPI_ROLE: "worker", MPIJOB.index_labels[0]: str(index)}
        return pod(exited(code), name=f"w{index}", labels=labels, phase="Failed" if code else "Succeeded")

    assert (
        Wait(main_container="main").sees(job("Failed", kind=MPIJOB), worker(0, 0), worker(1, 1)).status
        == "failed"
    )


@pytest.mark.parametrize("conditions", [(), (Condition("DisruptionTarget", True, "EvictionByEvictionAPI"),)])
def test_a_bare_pod_that_exits_0_because_it_is_taken_away_is_gone(conditions):
    wait, solo = Wait(), {"uid": "p", "kind": POD, "deleting": True}
    assert not wait.sees(job(**solo), pod(running(), deleting=True, conditions=conditions))
    stopped = pod(exited(0), deleting=True, conditions=conditions, phase="Succeeded")
    assert wait.sees(job("Succeeded", **solo), stopped, lasting=2).status == "gone"


@pytest.mark.parametrize(
    ("code", "own", "status"),
    [
        (42, {"restart_policy": "Never", "restart_rules": (RestartRule((42,)),)}, None),
        (1, {"restart_policy": "Never", "restart_rules": (RestartRule((42,)),)}, "failed"),
        (0, {"restart_policy": "Never", "restart_rules": (RestartRule((42,), inverted=True),)}, None),
        (1, {"restart_policy": "OnFailure"}, None),
    ],
)
def test_an_exit_that_the_containers_own_rules_restart_is_no_verdict(code, own, status):
    ending = Wait(main_container="main").sees(pod(replace(exited(code), **own), running("proxy")))
    assert (ending and ending.status) == status


@pytest.mark.parametrize(
    ("action", "code", "status"),
    [("RestartAllContainers", 42, None), ("RestartAllContainers", 1, "failed"), ("Restart", 42, "failed")],
)
def test_another_containers_rule_may_restart_the_main_one(action, code, status):
    rules = [{"action": action, "exitCodes": {"operator": "In", "values": [42]}}]
    states = {
        "main": {"terminated": {"exitCode": 1, "containerID": "a"}},
        "watch": {"terminated": {"exitCode": code, "containerID": "b"}},
        "proxy": {"running": {"startedAt": "2026-01-01T00:00:00Z"}},
    }
    containers = [{"name": "main"}, {"name": "watch", "restartPolicyRules": rules}, {"name": "proxy"}]
    data = {
        "metadata": {"name": "p", "uid": "p", "resourceVersion": "1"},
        "spec": {"restartPolicy": "Never", "containers": containers},
        "status": {"containerStatuses": [{"name": name, "state": state} for name, state in states.items()]},
    }
    ending = Wait(main_container="main").sees(parse(PODS, data))
    assert (ending and ending.status) == status


def test_a_pod_that_a_stop_has_spared_is_followed_to_its_end_if_the_job_succeeds_just_then():
    wait, leader = Wait(), pod(exited(0), name="leader", phase="Succeeded")
    assert not wait.sees(job("Complete"), leader, pod(running()), lasting=10)
    assert wait.sees(job("Complete"), leader, pod(exited(143), phase="Failed")).status == "succeeded"


def test_a_pod_that_was_cut_short_counts_even_if_a_read_had_already_found_it_gone():
    wait = Wait()
    wait.sees(job(), pod(waiting("ContainerCreating")))
    wait.sees(job(), pod(waiting("ContainerCreating"), gone=True))
    evicted = pod(exited(0), phase="Succeeded", conditions=(Condition("DisruptionTarget", True, since=1),))
    assert wait.sees(job("Complete", succeeded_pods=1), evicted, lasting=60).reason == "Disrupted"
