"""A run that is healed: real broken nodes, drains, preemptions and OOM kills."""

import re

import pytest

import jobtrail as library
from tests.cluster.api import holds
from tests.e2e.command import advance, name_of, role, stepped
from tests.e2e.objects import FROM_SETTINGS, as_pod, config_map, hungry, own, quota
from tests.e2e.webhook import patching_pods
from tests.support import until

ALL = ("--heal", "all", "--idempotent")
SOON = ("--rules", "{id: host-path-missing, grace: 3}")
PREPARED = {"name": "prepared", "mountPath": "/prepared"}


def host_path(ns, type_):
    return {"volumes": [{"name": "prepared", "hostPath": {"path": f"/var/lib/{ns.name}", "type": type_}}]}


def preferring(node, weights=(10,)):
    """The test's own node, or else the shared one. Other tests' nodes have the same taint."""

    def among(*names):
        return {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [*names]}]}

    affinity = {
        "preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": each, "preference": among(node.name)} for each in weights
        ],
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [among(node.name, "node-1")]},
    }
    return {"tolerations": node.pod_spec["tolerations"], "affinity": {"nodeAffinity": affinity}}


def test_memory_is_doubled_until_it_fits_and_any_wait_gets_the_verdict(ns, run, command, smallest_role):
    # The server holds this label to the Job's name, which a heal changes.
    shape = {"completionMode": "Indexed", "template": {"metadata": {"labels": {"job-name": "work"}}}}
    wait = "--kubeconfig", ns.kubeconfig_with(ns.token(role("wait"))), "wait", "work"
    healed = run([ns.manifest(**hungry(80), spec=shape)], *ALL, "--run-id", "a", via=smallest_role)
    healed.shows("submitted")
    beside = command(*wait)
    assert healed.exits(0, 150).lines == beside.exits(0).lines == ["> 32", "> 64", "> 128"]
    assert healed.stderr.count("jobtrail: healing job/work") == 2
    assert "it succeeded with a memory limit of 128Mi for container main" in healed.stderr
    assert [name_of(job)[:7] for job in ns.list("Job")] == ["work", "work-2-", "work-3-"]

    assert command(*wait).exits(0).lines == healed.lines
    for successor in ns.list("Job")[1:]:
        ns.delete("Job", name_of(successor))
    command(*wait).exits(0)


@pytest.mark.parametrize("bound", ["a LimitRange", "a quota"])
def test_a_heal_is_cut_to_what_is_allowed_without_the_right_to_try_a_pod(ns, run, smallest_role, bound):
    limits = {"limits": [{"type": "Container", "max": {"memory": "48Mi"}}]}
    limit_range = {"kind": "LimitRange", "metadata": {"name": "range"}, "spec": limits}
    ns.create(quota({"limits.memory": "48Mi"}) if bound == "a quota" else limit_range)
    healed = run([ns.manifest(**hungry(36))], *ALL, via=smallest_role).exits(0, 150)
    assert healed.lines == ["> 32", "> 48"]
    assert f"48Mi for container main, up from 32Mi, which is the most that {bound} allows" in healed.stderr


def test_a_pods_own_limit_is_raised_or_else_bounds_its_containers(cluster, ns, run):
    cluster.require("A limit for a whole pod", since=(1, 34))
    take = "sleep 1; exec dd if=/dev/zero of=/dev/null bs=40M count=1"
    alone = ns.manifest(take, "alone", pod={"resources": {"limits": {"memory": "32Mi"}}})
    both = ns.manifest(**hungry(80), name="both", pod={"resources": {"limits": {"memory": "48Mi"}}})
    raised, bounded = run([alone], *ALL), run([both], *ALL)
    assert "it succeeded with a memory limit of 64Mi for the pod" in raised.exits(0).stderr
    assert bounded.exits(1).lines == ["> 32", "> 48"]
    assert "the pod's own limit allows no more" in bounded.stderr


def test_healing_ends_where_a_webhook_sets_the_limit(cluster, ns, run):
    fixed = {"op": "replace", "path": "/spec/containers/0/resources/limits/memory", "value": "32Mi"}
    with patching_pods(cluster, ns, fixed):
        failed = run([ns.manifest(**hungry(40))], *ALL).exits(1)
    assert failed.lines == ["> 32", "> 32"]
    assert "such as a webhook, sets its limit" in failed.stderr


def test_tidy_holds_back_a_heal(ns):
    job = ns.manifest(**hungry(40))
    outcome = library.run(job, kubeconfig=ns.kubeconfig, heal="memory", idempotent=True, tidy=False)
    assert (outcome.status, outcome.heals) == ("failed", ())
    [left] = ns.list("Job")
    assert not {"jobtrail/healing", "jobtrail/outcome"} & set(left["metadata"]["annotations"])


def test_the_last_try_is_at_the_ceiling_and_a_retry_gets_no_new_budget(ns, jobtrail, manifest):
    flags = ("run", "-f", manifest(**hungry(200)), *ALL, "--max-memory", "48Mi", "--run-id", "step")
    outcome = jobtrail(*flags, "-o", "json").exits(1).outcome
    assert [each["reason"] for each in outcome["attempts"]] == ["OOMKilled"] * 2
    assert ([each["kind"] for each in outcome["heals"]], "raise `max_memory`" in outcome["fix"]) == (
        ["memory"],
        True,
    )
    [container] = ns.get("Job", outcome["name"])["spec"]["template"]["spec"]["containers"]
    assert container["resources"] == {"limits": {"memory": "48Mi"}, "requests": {"memory": "24Mi"}}
    assert jobtrail(*flags).exits(1).lines == ["> 48"]


def test_without_heal_the_fix_names_it_and_exit_1_is_never_healed(jobtrail, manifest):
    assert (
        "with `heal: memory` and `idempotent`"
        in jobtrail("run", "-f", manifest(**hungry(80))).exits(1).stderr
    )
    failed = jobtrail("run", "-f", manifest(generated=True, script="echo once; sleep 1; exit 1"), *ALL).exits(
        1
    )
    assert (failed.lines, "heal" in failed.stderr) == (["once"], False)


@pytest.mark.parametrize(
    ("shape", "weights", "moves"),
    [(dict, (100, 100), ["if possible not on", "kept off"]), (as_pod, (10,), ["if possible not on"])],
    ids=["job that comes back", "pod"],
)
def test_a_pod_is_moved_off_a_node_that_lacks_its_host_path(ns, node, run, shape, weights, moves):
    ns.job(
        "true", name="prepare", container={"volumeMounts": [PREPARED]}, pod=host_path(ns, "DirectoryOrCreate")
    )
    node.start()
    ns.finished("prepare")
    job = ns.manifest(
        "echo $A; sleep 1",
        container={"volumeMounts": [PREPARED]} | FROM_SETTINGS,
        pod=host_path(ns, "Directory") | preferring(node, weights),
    )
    settings = config_map(annotations={"jobtrail/lifetime": "run"}, A="moved")
    moved = run([settings, shape(job)], "--heal", "node", *SOON)
    moved.exits(0, 240)  # a kubelet that waits for a volume looks at a pod's deadline every two minutes
    assert moved.lines == ["moved"]
    assert re.findall(f"jobtrail: healing .* it runs again, (.*) {node.name}", moved.stderr) == moves
    assert all(holds(job, "Failed", "FailureTarget") for job in ns.list("Job") if name_of(job) != "prepare")
    assert own(ns, "ConfigMap", "settings")
    for healed in ns.list(shape(job)["kind"], "jobtrail/run"):
        ns.delete(healed["kind"], name_of(healed))
    until(lambda: not own(ns, "ConfigMap", "settings"), what="the ConfigMap to go with those that were kept")


def test_a_pod_that_the_kubelet_refuses_is_moved_and_comes_back_if_no_other_node_fits(ns, run):
    unsafe = {"securityContext": {"sysctls": [{"name": "kernel.msgmax", "value": "65536"}]}}
    refused = run([ns.manifest("true", pod=unsafe)], "--heal", "node", "-o", "json").exits(1, 150)
    preferred, required, back = refused.outcome["heals"]
    assert (preferred["nodes"], required["nodes"]) == (["node-1"], ["node-1"])
    assert back["cause"] == "no other node could take it"
    assert "SysctlForbidden" in refused.outcome["cause"]


@pytest.mark.parametrize("shape", [dict, as_pod], ids=["job", "pod"])
def test_a_drain_costs_nothing_even_if_the_wait_is_killed_in_the_middle(ns, run, shape):
    job = shape(ns.manifest(**stepped("echo working; step 1")))
    first = run([job], *ALL, "--run-id", "step").shows("working")
    ns.evict(evicted := ns.running_pod())
    first.shows("it runs again, unchanged")
    if shape is as_pod:  # it has gone, so only its successor can tell of the heal
        first.shows("submitted pod/work-2")
    first.process.kill()
    second = run([job], *ALL, "--run-id", "step", "-o", "json")
    advance(ns, ns.running_pod(other_than=evicted), 1)
    assert [each["kind"] for each in second.exits(0).outcome["heals"]] == ["disruption"]
    assert [pod["status"]["phase"] for pod in ns.pods()] == ["Succeeded"]


def test_started_work_is_not_run_again_unless_it_is_idempotent(ns, run):
    once = run([ns.manifest("echo working; sleep 600")], "--heal", "all").shows("working")
    ns.evict(ns.running_pod())
    assert "is not healed: it could have been" in once.exits(1).stderr
    assert (once.lines, [name_of(each) for each in ns.list("Job")]) == (["working"], ["work"])


def test_a_preempted_job_runs_again_and_says_which_indexes_it_repeats(cluster, ns, node, run):
    node.start()
    whole_node = {
        "resources": {"requests": {"cpu": ns.get("Node", node.name)["status"]["allocatable"]["cpu"]}}
    }
    script = 'echo "index $JOB_COMPLETION_INDEX"; [ $JOB_COMPLETION_INDEX = 0 ] && sleep 1 || step 1'
    indexed = {"completionMode": "Indexed", "completions": 2}
    healed = run([ns.manifest(**stepped(script, whole_node, node.pod_spec, spec=indexed))], *ALL)
    healed.shows("index 1")
    cluster.create({"kind": "PriorityClass", "metadata": {"name": ns.name}, "value": 10})
    ns.job("true", name="urgent", container=whole_node, pod=node.pod_spec | {"priorityClassName": ns.name})
    healed.shows("was preempted").shows("that repeats index 0, which had completed")
    until(lambda: healed.stdout.count(b"index 1") == 2, 120)
    advance(ns, ns.running_pod(), 1)
    assert [line[-1] for line in healed.exits(0).lines] == list("0101")


def test_after_a_killed_node_it_runs_again_once_the_old_pod_is_known_to_be_gone(ns, node, run):
    node.start()
    pod = preferring(node)
    pod["tolerations"] += [
        {
            "key": "node.kubernetes.io/unreachable",
            "effect": "NoExecute",
            "operator": "Exists",
            "tolerationSeconds": 1,
        }
    ]
    healed = run([ns.manifest(**stepped("echo working; step 1", pod=pod))], *ALL).shows("working")
    lost = ns.running_pod()
    node.kill()
    healed.shows("was lost with its node", 120).shows("of an earlier try must stop first", 120)
    assert list(map(name_of, ns.pods())) == [name_of(lost)]
    node.remove()
    ns.delete("Pod", name_of(lost), grace=0)  # as the pod garbage collector would, a minute later
    advance(ns, ns.running_pod(other_than=lost), 1)
    assert healed.exits(0).lines == ["working"] * 2


def test_a_job_in_kueue_goes_back_to_its_queue(ns, run):
    job = ns.manifest(**hungry(40), spec={"suspend": True})
    job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "main"}
    healed = run([job], *ALL).shows("submitted")
    admitted = {"suspend": False, "template": {"spec": {"nodeSelector": {"kubernetes.io/os": "linux"}}}}
    ns.patch("Job", "work", {"spec": admitted})
    until(lambda: healed.stderr.count("submitted job/work") == 2, 90)
    _, again = ns.list("Job")
    assert (again["spec"]["suspend"], again["metadata"]["labels"]["kueue.x-k8s.io/queue-name"]) == (
        True,
        "main",
    )
    assert "nodeSelector" not in again["spec"]["template"]["spec"]  # that came from the flavor it had then
    ns.patch("Job", name_of(again), {"spec": admitted})
    assert healed.exits(0).lines == ["> 32", "> 64"]


def test_a_pod_is_healed_under_a_quota_that_has_room_for_only_one(ns, run):
    ns.create(quota({"pods": "1"}))
    assert run([as_pod(ns.manifest(**hungry(40)))], *ALL).exits(0, 150).lines == ["> 32", "> 64"]
