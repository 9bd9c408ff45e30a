"""What is healed, with what change, and what the successor looks like."""

import pytest

from jobtrail import Heal, Options, SettingsError
from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.healing import choice as healing
from jobtrail.healing import trouble as mendable
from jobtrail.healing.stored_run import StoredRun, placeholder_name
from jobtrail.kube.parsing import parse_workload
from jobtrail.model.kinds import JOB
from jobtrail.model.outcome import Ending
from jobtrail.model.snapshot import Condition, Container, Exit, Run
from jobtrail.model.state import History
from jobtrail.pods.history import PodHistory
from tests.unit.builders import Wait, event, exited, pod, running, snapshot

MI = 2**20
FAILED = Ending(status="failed", reason="BackoffLimitExceeded")
DRAINED = {
    "phase": "Failed",
    "conditions": (Condition("DisruptionTarget", True, "EvictionByEvictionAPI", since=60),),
}
BROKEN = pod(), event("FailedCreatePodSandBox", "the network plugin failed")


def stored(**pod_spec):
    template = {"metadata": {"labels": {}}, "spec": {"containers": [{"name": "main"}], **pod_spec}}
    return StoredRun(JOB, {"metadata": {"name": "work", "annotations": {}}, "spec": {"template": template}})


def submitted(*heals, **pod_spec):
    body = stored(**pod_spec).workload_body(heals, "request") | {"status": {"active": 1}}
    body["metadata"]["uid"] = "job"
    return parse_workload(JOB, body)


def ended(code, reason="", at=60, name="main", **fields):
    return Container(name=name, runs=(Run(0, 1, Exit(code, reason, at=at)),), **fields)


def out_of_memory(limit=64, request=16, **fields):
    return pod(
        ended(137, "OOMKilled", memory_limit=limit * MI, memory_request=request * MI, **fields),
        phase="Failed",
    )


def evicted(message):
    return pod(ended(137), phase="Failed", reason="Evicted", message=message)


def choice(*pods, heals=(), ending=FAILED, **options):
    seen, history = snapshot(submitted(*heals), *pods), PodHistory(History())
    history.record(seen)
    trouble = mendable.after_ending(ending, seen, history.pods, Diagnoser())
    settings = Options.parse({"heal": "all", "idempotent": True} | options)
    return trouble and healing.choose(trouble, seen, history.pods, settings)


def move(*nodes):
    return Heal(kind="node", cause="", change="", replaced_uid="old", nodes=nodes)


def test_memory_doubles_with_its_request_and_the_last_try_is_at_the_ceiling():
    heals, limit, request = [], 64, 16
    while isinstance(heal := choice(out_of_memory(limit, request), heals=heals, max_memory="200Mi"), Heal):
        heals.append(heal)
        limit, request = heal.resizes[0].limit // MI, heal.resizes[0].request // MI
    assert [(each.resizes[0].limit / MI, each.resizes[0].request / MI) for each in heals] == [
        (128, 32),
        (200, 50),
    ]
    assert heal.advice == "raise `max_memory`"


@pytest.mark.parametrize(
    ("pods", "kind"),
    [
        ([pod(ended(143), **DRAINED)], "disruption"),
        ([pod(ended(1), **DRAINED)], "disruption"),  # it exits 1 when told to stop
        ([pod(ended(1, at=50), **DRAINED)], None),  # it had failed before the drain
        ([pod(ended(143), **DRAINED), pod(ended(1), name="q", phase="Failed")], None),
        ([out_of_memory(), pod(ended(143), name="q", **DRAINED)], "memory"),
        ([out_of_memory(), pod(ended(143), name="q", phase="Failed", deleting=True)], "memory"),
        ([pod(ended(137), phase="Failed")], None),
        ([pod(ended(143), phase="Failed", deleting=True)], None),
        ([evicted("The node was low on resource: memory")], "disruption"),
        ([evicted('Usage of EmptyDir volume "v" exceeds the limit "1Mi".')], None),
        ([pod(phase="Failed", reason="OutOfcpu", acknowledged=False)], "node"),
    ],
)
def test_only_a_failure_that_is_not_the_users_own_is_healed(pods, kind):
    heal = choice(*pods)
    assert (heal and heal.kind) == kind


def test_a_missed_deadline_is_not_healed():
    assert not choice(out_of_memory(), ending=Ending(status="failed", reason="DeadlineExceeded"))


@pytest.mark.parametrize(
    ("failed", "why"),
    [(out_of_memory(limit=0), "no memory limit"), (out_of_memory(name="proxy"), "not in its manifest")],
)
def test_memory_is_added_only_to_a_limit_of_the_users(failed, why):
    assert why in choice(failed).why


def test_the_sixth_disruption_is_not_healed_and_each_waits_longer():
    heals = []
    while isinstance(heal := choice(pod(ended(143), **DRAINED), heals=heals), Heal):
        heals.append(heal)
    assert [healing.pause_before(heals[:count]) for count in range(1, len(heals) + 1)] == [5, 10, 20, 40, 80]


def test_a_move_comes_within_a_minute_whatever_the_grace():
    wait = Wait(heal="node")
    assert (wait.sees(submitted(), *BROKEN, lasting=900).reason, wait.now) == ("Healing", 45)


@pytest.mark.parametrize(
    ("things", "why"),
    [
        ([submitted(nodeName="n")], "no other node"),
        ([submitted(move("a"), move("b"), move("c"))], "its 3 heals"),
        ([submitted(), pod(exited(0), name="done", phase="Succeeded")], "`idempotent` is not set"),
    ],
)
def test_a_pod_that_cannot_be_moved_says_why_and_has_its_whole_grace(things, why):
    wait = Wait(heal="node")
    assert not wait.sees(*things, *BROKEN, lasting=890)
    assert [why in notice.text for notice in wait.notices if notice.id == "not-healed"] == [True]


def test_nothing_is_moved_while_another_pod_is_at_work():
    assert not Wait(heal="node", idempotent=True).sees(
        submitted(), pod(running(), name="q"), *BROKEN, lasting=900
    )


def test_every_term_of_the_affinity_excludes_every_node_that_failed():
    zones = [{"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]} for zone in "ab"]
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    run = stored(affinity={"nodeAffinity": {required: {"nodeSelectorTerms": [*zones, {}]}}})

    def terms(*heals):
        affinity = run.workload_body(heals, "")["spec"]["template"]["spec"]["affinity"]
        return affinity["nodeAffinity"][required]["nodeSelectorTerms"]

    off = [{"key": "metadata.name", "operator": "NotIn", "values": [node]} for node in "xy"]
    assert terms(move("x"), move("y")) == [zone | {"matchFields": off} for zone in zones]
    assert terms(move("x"), move()) == [*zones, {}]


def test_the_stored_names_and_annotations_do_not_change():
    assert placeholder_name("work") == "work-heal-00e13ed7"
    assert stored().placeholder_body([move("x")], "r")["metadata"]["annotations"] == {
        "jobtrail/original": '{"body":{"metadata":{"name":"work","annotations":{}},'
        '"spec":{"template":{"metadata":{"labels":{}},"spec":{"containers":[{"name":"main"}]}}}},'
        '"companions":[]}',
        "jobtrail/heals": '[{"kind":"node","cause":"","change":"","replaced_uid":"old","nodes":["x"],'
        '"resizes":[],"unstarted_pods":[]}]',
        "jobtrail/placeholder-for": "work",
        "jobtrail/request": "r",
        "jobtrail/serial": "0",
    }


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"heal": "memory"}, "needs `idempotent`"),
        ({"heal": "nodes"}, "'nodes' is not one of node, disruption, memory, all"),
        ({"heal": "all", "max_memory": "512"}, "give it a unit"),
    ],
)
def test_a_wrong_setting_is_refused(options, problem):
    with pytest.raises(SettingsError, match=problem):
        Options.parse(options)


def test_a_manifest_that_an_annotation_cannot_hold_is_refused():
    with pytest.raises(SettingsError, match="at most 200 KiB"):
        stored(hostname="x" * 210_000).workload_body((), "")


def test_a_retry_with_a_corrected_manifest_does_not_inherit_a_smaller_limit():
    heal = choice(out_of_memory())
    limits = ({"resources": {"limits": {"memory": size}}} for size in ("64Mi", "1Gi"))
    assert [stored(containers=[{"name": "main", **each}]).still_needs(heal) for each in limits] == [
        True,
        False,
    ]
