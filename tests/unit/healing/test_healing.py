"""What is healed, with what change, and what the successor looks like."""

from dataclasses import replace

import pytest

from jobtrail import Heal, Options, SettingsError
from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.healing import choice as healing
from jobtrail.healing import memory
from jobtrail.healing import trouble as mendable
from jobtrail.healing.stored_run import StoredRun
from jobtrail.kube.parsing import parse_workload
from jobtrail.model.heals import successor_name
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
    body = stored(**pod_spec).workload_body(heals, "work") | {"status": {"active": 1}}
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


def over_quota(of, *sizes):
    requested, used, limited = (f"{of}.memory={size}" for size in sizes)
    return f"exceeded quota: q, requested: {requested}, used: {used}, limited: {limited}"


def move(*nodes, **fields):
    return Heal(kind="node", cause="", change="", replaced_uid="old", nodes=nodes, **fields)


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
    assert (wait.sees(submitted(), *BROKEN, lasting=900).wants_heal, wait.now) == (True, 45)


@pytest.mark.parametrize(
    ("things", "why"),
    [
        ([submitted(nodeName="n")], "no other node"),
        ([submitted(move("a"), move("b"), move("c"))], "its 3 heals"),
        ([submitted(move("n"), move("n", insists=True))], "all the same"),
        ([submitted(subdomain="ring")], "`subdomain`"),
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
    assert terms(move("x", insists=True), move("y", insists=True)) == [
        zone | {"matchFields": off} for zone in zones
    ]
    assert terms(move("x", insists=True), move()) == [*zones, {}]


def test_karpenter_is_never_required_to_avoid_a_name():
    def affinity(*heals):
        return stored().workload_body(heals, "")["spec"]["template"]["spec"]["affinity"]["nodeAffinity"]

    assert list(affinity(move("x"))) == ["preferredDuringSchedulingIgnoredDuringExecution"]
    insisting = affinity(move("x"), move("x", insists=True, node_types=("m5.large",)))
    by_type = {"key": "node.kubernetes.io/instance-type", "operator": "NotIn", "values": ["m5.large"]}
    required = insisting["requiredDuringSchedulingIgnoredDuringExecution"]
    assert required == {"nodeSelectorTerms": [{"matchExpressions": [by_type]}]}


def test_a_successors_name_does_not_grow_and_is_no_other_runs():
    second = successor_name("load", "first", 0)
    assert (second, successor_name(second, "second", 1)) == ("load-2-a7937", "load-3-16367")
    assert successor_name("load", "another", 0) != second
    assert len(successor_name("x" * 63, "first", 10) + "-99999") <= 63


@pytest.mark.parametrize(
    ("refusal", "pods", "mib"),
    [
        ("maximum memory usage per Container is 100Mi, but limit is 128Mi", 1, 100),
        ("[maximum memory usage per Pod is 150Mi, but limit is 167772160]", 1, 118),
        (
            over_quota("limits", "128Mi", "0", "80Mi"),
            1,
            80,
        ),
        (
            over_quota("requests", "32Mi", "0", "24Mi"),
            1,
            96,
        ),
        ("insufficient quota for memory in flavor f, request > maximum capacity (64Mi > 48Mi)", 2, 96),
        (
            "quota for memory in flavor f, current podset request (32Mi) > maximum capacity (20Mi)",
            1,
            80,
        ),
    ],
)
def test_a_heal_asks_for_the_most_that_its_bound_allows_and_then_for_no_more(refusal, pods, mib):
    heal = memory.within(choice(out_of_memory()), memory.bound_in(refusal, pods))
    assert (heal.resizes[0].limit / MI, heal.resizes[0].request / MI) == (mib, mib / 4)
    assert "allows no more" in choice(out_of_memory(mib), heals=[heal]).why


def test_a_bound_that_allows_no_more_than_it_had_ends_the_healing():
    bound = memory.bound_in("maximum memory usage per Container is 64Mi, but limit is 128Mi")
    assert memory.within(choice(out_of_memory()), bound).why.endswith("a LimitRange allows no more")


def test_a_quota_that_is_only_full_is_no_bound():
    full = over_quota("limits", "128Mi", "1Gi", "1Gi")
    assert memory.bound_in(full) is None


def test_a_heal_that_had_no_effect_is_the_last():
    assert "such as a webhook" in choice(out_of_memory(), heals=[choice(out_of_memory())]).why


def test_a_pods_own_limit_grows_where_its_container_has_none_and_else_bounds_that():
    whole = choice(replace(out_of_memory(0, 0), memory_limit=64 * MI, memory_request=64 * MI))
    spec = stored().workload_body([whole], "")["spec"]["template"]["spec"]
    assert (spec["resources"]["limits"], "resources" in spec["containers"][0]) == ({"memory": "128Mi"}, False)
    assert choice(replace(out_of_memory(), memory_limit=100 * MI)).resizes[0].limit == 100 * MI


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
