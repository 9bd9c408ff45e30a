"""Jobs that do not start: what is said, and when jobtrail gives up."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from tests.cluster import ApiError
from tests.e2e.command import advance, name_of, role, stepped
from tests.support import until

SCENARIOS = yaml.safe_load((Path(__file__).parent / "data" / "stuck.yaml").read_text())
NO_NODE_FITS = {"nodeSelector": {"pool": "none"}}


def play(cluster, command, scenario):
    with cluster.namespace(scenario.get("labels")) as ns:
        case = json.loads(json.dumps(scenario).replace("$NAMESPACE", ns.name))
        for obj in case.get("before", ()):
            ns.create(obj)
            until(lambda: all(quota["status"] for quota in ns.list("ResourceQuota")))  # or it counts nothing
        # Started first, so that the scenario's clock does not count Python's start-up.
        kubeconfig = ns.kubeconfig_with(ns.token(role(case["role"]))) if "role" in case else ns.kubeconfig
        wait = command("wait", "work", "--kubeconfig", kubeconfig).shows("to appear")
        ns.job("echo ran", **{part: case.get(part) for part in ("container", "pod", "spec")})
        created = time.monotonic()
        deadline = created + case["within"]
        if mend := case.get("mend"):
            wait.shows(case["says"]).keeps_waiting(max(0, created + mend["after"] - time.monotonic()))
            if "create" in mend:
                ns.create(mend["create"])
            elif "push" in mend:
                cluster.push(*mend["push"])
            else:
                kind, name = mend["delete"].split("/")
                ns.delete(kind.capitalize(), name)
        if case["exit"] is None:
            assert wait.keeps_waiting(deadline - time.monotonic()).stderr.count("jobtrail: still ") == 2
        else:
            wait.exits(case["exit"], timeout=deadline - time.monotonic())
        assert case["says"].lower() in wait.stderr.lower(), str(wait)


@pytest.mark.timed
def test_every_scenario_has_its_outcome_under_default_settings(cluster, command, subtests):
    longest_first = sorted(SCENARIOS, key=lambda name: -SCENARIOS[name]["within"])
    with ThreadPoolExecutor(len(SCENARIOS)) as pool:
        plays = {}
        for name in longest_first:
            plays[name] = pool.submit(play, cluster, command, SCENARIOS[name])
            time.sleep(1)
        for name, played in plays.items():
            with subtests.test(name):
                played.result()


@pytest.mark.timed
def test_a_signal_is_told_within_two_seconds_and_once(ns, jobtrail):
    ns.job("true", pod=NO_NODE_FITS)
    wait = jobtrail("wait", "work").shows("giving up if that lasts about 15m")
    pod = ns.pods()[0]
    for _ in range(2):
        ns.event(
            pod,
            "TriggeredScaleUp",
            "pod triggered scale-up: [{big 0->1 (max: 3)}]",
            "Normal",
            "cluster-autoscaler",
        )
        wait.shows("the autoscaler is adding one; giving up if that lasts about 1h", timeout=2)
    assert wait.keeps_waiting(2).stderr.count("the autoscaler is adding one") == 1


def test_an_autoscalers_word_that_no_pool_fits_has_its_own_rule(ns, jobtrail):
    ns.job("true", pod=NO_NODE_FITS)
    wait = jobtrail("wait", "work", "--rules", "[{id: no-pool-fits, grace: 1}]").shows("didn't match")
    message = "pod didn't trigger scale-up: 2 node(s) didn't match Pod's node affinity/selector"
    ns.event(ns.pods()[0], "NotTriggerScaleUp", message, "Normal", "cluster-autoscaler")
    assert "rule:     no-pool-fits" in wait.exits(3, timeout=15).stderr


def test_a_pod_too_large_for_any_node_is_given_up_on_only_if_the_scheduler_tells(
    cluster, ns, jobtrail, smallest_role
):
    ns.job("true", container={"resources": {"requests": {"cpu": "6400"}}})
    impatient = "--rules", "[{id: no-node-fits, grace: 1}]", "--queue-timeout", "5"
    wait = jobtrail("wait", "work", *impatient, via=smallest_role)  # so other tests' dead nodes do not show
    if cluster.version >= (1, 34):
        assert "rule:     no-node-fits" in wait.exits(3).stderr
    else:
        assert "check that some node is large enough" in wait.exits(4).stderr


def test_a_pod_that_waits_for_a_busy_node_is_queued(ns, node, jobtrail):
    node.start()
    whole_node = {
        "resources": {"requests": {"cpu": ns.get("Node", node.name)["status"]["allocatable"]["cpu"]}}
    }
    ns.job(**stepped("step 1", name="hog", container=whole_node, pod=node.pod_spec))
    hog = ns.running_pod()
    ns.job("echo ran; sleep 1", container=whole_node, pod=node.pod_spec)
    patient = jobtrail("wait", "work", "--rules", "[{id: no-node-fits, grace: 1}]").shows("queued for room")
    assert "in a queue" in jobtrail("wait", "work", "--queue-timeout", "3").exits(4).stderr
    advance(ns, hog, 1)
    assert patient.exits(0).lines == ["ran"]


def test_one_stuck_pod_is_only_a_warning_while_others_are_at_work(ns, jobtrail):
    ns.create({"kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "1"}}})
    until(lambda: ns.get("ResourceQuota", "q")["status"])
    ns.job(**stepped("step 1", spec={"completions": 2, "parallelism": 2}))
    first = ns.running_pod()
    wait = jobtrail("wait", "work", "--rules", "[{id: quota-full, action: fail, grace: 30s}]")
    wait.shows("the wait goes on while other pods are starting or at work")
    advance(ns, first, 1)
    advance(ns, ns.running_pod(other_than=first), 1)
    wait.exits(0)


def test_an_admission_policy_that_refuses_the_pods_is_quoted(cluster, ns, jobtrail):
    cluster.require("ValidatingAdmissionPolicy", since=(1, 30))
    api = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": ns.name}}
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}}}
    policy = {
        "matchConstraints": {"resourceRules": [pods]} | here,
        "validations": [{"expression": "false", "message": "exceeded quota of patience"}],
    }
    cluster.create(api | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
    cluster.create(
        api
        | {
            "kind": "ValidatingAdmissionPolicyBinding",
            "spec": {"policyName": ns.name, "validationActions": ["Deny"]},
        }
    )
    until(lambda: refuses_pods(cluster, ns))
    ns.job("true")
    wait = jobtrail("wait", "work", "--rules", "[{id: policy-denied, grace: 1}]").exits(3)
    assert "exceeded quota of patience" in wait.stderr


def refuses_pods(cluster, ns):
    probe = {"metadata": {"name": "probe"}, "spec": {"containers": [{"name": "c", "image": "busybox"}]}}
    try:
        cluster.request("POST", f"/api/v1/namespaces/{ns.name}/pods?dryRun=All", probe)
    except ApiError:
        return True
    return False


def test_an_unknown_warning_is_shown_and_ends_nothing(ns, jobtrail):
    ns.job("true", pod={"nodeName": "nowhere"})
    wait = jobtrail("wait", "work").shows("waiting for")
    ns.event(until(ns.pods)[0], "Gremlins", "they are \x1b[2Jin the\nrack")
    assert "  cluster:  they are  [2Jin the rack\n" in wait.shows("the cluster reports Gremlins").stderr
    wait.keeps_waiting(1)


def test_an_eviction_is_explained_and_left_to_the_job(ns, jobtrail):
    ns.job(**stepped("echo here; step 1", spec={"backoffLimit": 1}))
    first = name_of(ns.running_pod())
    wait = jobtrail("wait", "work").shows("here")
    ns.evict(first)
    advance(ns, ns.running_pod(other_than=first), 1)
    assert f"pod {first} was evicted" in wait.exits(0).stderr


def test_a_preemption_is_explained(cluster, ns, node, jobtrail):
    node.start()
    whole_node = {
        "resources": {"requests": {"cpu": ns.get("Node", node.name)["status"]["allocatable"]["cpu"]}}
    }
    ns.job("echo here; sleep 600", container=whole_node, pod=node.pod_spec)
    wait = jobtrail("wait", "work").shows("here")
    cluster.create({"kind": "PriorityClass", "metadata": {"name": ns.name}, "value": 10})
    ns.job("true", name="urgent", container=whole_node, pod=node.pod_spec | {"priorityClassName": ns.name})
    assert "was preempted" in wait.exits(1).stderr.partition("failed after")[2]


def test_a_crash_loop_is_explained_and_left_to_the_job(ns, jobtrail):
    wait = jobtrail("wait", "work").shows("to appear")
    ns.job("echo crash; sleep 1; exit 3", pod={"restartPolicy": "OnFailure"}, spec={"backoffLimit": 6})
    wait.shows("keeps failing", timeout=90)
    ns.patch("Job", "work", {"spec": {"backoffLimit": 1}})
    assert wait.exits(1).stderr.count("keeps failing") == 1
    assert "exited with code 3" in wait.stderr.partition("failed after")[2]


@pytest.mark.parametrize("flags", [(), ("--no-show-log",)], ids=["shown", "hidden"])
def test_silence_is_a_timeout_only_for_a_silent_job(ns, jobtrail, flags):
    ns.job("for i in $(seq 40); do echo $i; sleep 0.5; done", name="chatty")
    ns.job("echo once; sleep 600", name="silent")
    chatty, silent = (
        jobtrail("wait", name, "--silence-timeout", "10", *flags) for name in ("chatty", "silent")
    )
    assert "printed nothing for 10s" in silent.exits(4).stderr
    chatty.exits(0)


def test_explain_says_the_state_the_cause_and_the_fix(ns, jobtrail):
    ns.job("true", container={"envFrom": [{"secretRef": {"name": "db-login"}}]})
    ns.job("exit 5", name="failing")
    ns.finished("failing")
    jobtrail("wait", "work").shows("db-login")

    state, stage, cause, cluster, fix, rule = jobtrail("explain", "work").exits(0).lines
    assert state.startswith("job/work is pending")
    assert stage.split()[:3] == ["stage:", "container", "main"]
    assert 'secret "db-login" does not exist' in cause
    assert 'secret "db-login" not found' in cluster
    assert "create it" in fix
    assert rule.endswith("config-missing; a wait gives up after about 1m05s")
    assert jobtrail("explain", "work", "-o", "json").exits(0).outcome["causes"][0]["rule"] == "config-missing"
    assert "exited with code 5" in jobtrail("explain", "failing").exits(0).lines[0]
    assert "does not exist" in (absent := jobtrail("explain", "nothing").exits(5).stderr)
    assert "appear" not in absent
