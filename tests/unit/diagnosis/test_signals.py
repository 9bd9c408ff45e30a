"""Each known sign of trouble falls under the right rule, in each runtime's words."""

import pytest

from jobtrail.diagnosis.classifier import classify
from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.diagnosis.rules import built_in
from jobtrail.diagnosis.signals import signals
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS
from jobtrail.model.diagnosis import Signal
from jobtrail.model.kinds import POD
from jobtrail.model.snapshot import Admission, Condition, Container, Exit
from jobtrail.model.state import PodRecord, RunRecord
from tests.unit.builders import (
    event,
    exited,
    job,
    pod,
    rules_found,
    running,
    snapshot,
    unschedulable,
    waiting,
)

REFERENCE = '"docker.io/library/IMAGE"'
CONTAINERD = f"failed to pull and unpack image {REFERENCE}: failed to resolve reference {REFERENCE}: "
CRIO = "initializing source docker://quay.io/IMAGE: "
DOCKER = "Error response from daemon: "
HEAD = 'failed to do request: Head "https://registry.test/v2/library/NAME/manifests/1": '

PULLS = [
    (
        "image-not-found",
        "rpc error: code = NotFound desc = " + CONTAINERD + "docker.io/library/IMAGE: not found",
    ),
    ("image-not-found", CRIO + "reading manifest 1 in quay.io/NAME: manifest unknown"),
    ("image-not-found", DOCKER + "manifest for IMAGE not found: manifest unknown: manifest unknown"),
    (
        "image-denied",
        CONTAINERD + "pull access denied, repository does not exist or may require authorization",
    ),
    ("image-denied", CONTAINERD + "authorization failed: no basic auth credentials"),
    (
        "image-denied",
        CONTAINERD + "failed to authorize: failed to fetch anonymous token: unexpected status: 403 Forbidden",
    ),
    ("image-denied", CRIO + "reading manifest 1 in quay.io/NAME: requested access to the resource is denied"),
    ("image-denied", CRIO + "unable to retrieve auth token: invalid username/password"),
    (
        "image-denied",
        DOCKER + "pull access denied for NAME, repository does not exist or may require 'docker login'",
    ),
    ("image-denied", DOCKER + "unauthorized: authentication required"),
    ("image-wrong-platform", CONTAINERD + "no match for platform in manifest: not found"),
    (
        "image-wrong-platform",
        'choosing image instance: no image found in manifest list for architecture "arm64"',
    ),
    (
        "image-wrong-platform",
        'choosing image instance: no image found in image index for architecture "arm64"',
    ),
    ("image-wrong-platform", "no matching manifest for linux/arm64/v8 in the manifest list entries"),
    ("image-short-name", 'short-name "IMAGE" did not resolve to an alias and no registries are defined'),
    ("image-short-name", "short name mode is enforcing, but image name IMAGE returns ambiguous list"),
    ("image-rejected", "Source image rejected: A signature was required, but no signature exists"),
    ("registry-throttled", "pull QPS exceeded"),
    (
        "registry-throttled",
        CONTAINERD + "unexpected status code https://r.test/v2/NAME: 429 Too Many Requests",
    ),
    ("registry-throttled", CRIO + "reading manifest 1 in quay.io/NAME: toomanyrequests: slow down"),
    ("registry-throttled", CRIO + "too many requests to registry"),
    ("registry-throttled", DOCKER + "toomanyrequests: You have reached your pull limit"),
    ("registry-unreachable", CONTAINERD + HEAD + "dial tcp 192.0.2.1:443: i/o timeout"),
    ("registry-unreachable", CONTAINERD + HEAD + "dial tcp 192.0.2.1:443: connect: connection refused"),
    ("registry-unreachable", CONTAINERD + HEAD + "read: connection reset by peer"),
    ("registry-unreachable", CONTAINERD + HEAD + "dial tcp: lookup registry.test: no such host"),
    (
        "registry-unreachable",
        CONTAINERD + "failed to authorize: failed to fetch oauth token: 502 Bad Gateway",
    ),
    ("registry-untrusted", CONTAINERD + HEAD + "x509: certificate signed by unknown authority"),
    ("image-pull-failed", CONTAINERD + "something new"),
]
TRICKY_IMAGES = [
    "etl:1",
    "timeout:429",
    "toomanyrequests:502",
    "denied:unauthorized",
    "x509:1",
    "found:not",
    "o:1",
]

CONTAINERS = [
    ("image-name-invalid", "InvalidImageName", "invalid reference format"),
    (
        "image-never-pulled",
        "ErrImageNeverPull",
        'Container image "etl:1" is not present with pull policy of Never',
    ),
    ("image-pull-failed", "ImagePullBackOff", 'Back-off pulling image "etl:1"'),
    (
        "image-not-found",
        "ImagePullBackOff",
        'Back-off pulling image "etl:1": ErrImagePull: docker.io/library/etl:1: not found',
    ),
    ("registry-unreachable", "RegistryUnavailable", "image pull failed because the registry is unavailable"),
    ("image-unreadable", "ImageInspectError", "Failed to inspect image"),
    ("image-rejected", "SignatureValidationFailed", ""),
    ("config-missing", "CreateContainerConfigError", 'secret "db" not found'),
    ("config-missing", "CreateContainerConfigError", 'configmap "db" not found'),
    ("config-key-missing", "CreateContainerConfigError", "couldn't find key runAsNonRoot in Secret etl/db"),
    (
        "node-busy",
        "CreateContainerConfigError",
        "failed to sync secret cache: timed out waiting for the condition",
    ),
    (
        "subpath-failed",
        "CreateContainerConfigError",
        'failed to create subPath directory for volumeMount "v"',
    ),
    ("runs-as-root", "CreateContainerConfigError", "container has runAsNonRoot and image will run as root"),
    ("no-command", "CreateContainerError", "failed to generate spec: no command specified"),
    ("node-busy", "CreateContainerError", 'failed to reserve container name "main_p"'),
    ("node-busy", "CreateContainerError", "error reserving ctr name k8s_main: name is reserved"),
    (
        "node-busy",
        "CreateContainerError",
        DOCKER + 'Conflict. The container name "/k8s_main" is already in use',
    ),
    ("node-busy", "CreateContainerError", "context deadline exceeded"),
    ("command-not-found", "RunContainerError", 'exec: "nope": executable file not found in $PATH'),
    ("container-cannot-start", "RunContainerError", "permission denied"),
    ("crash-loop", "CrashLoopBackOff", "back-off 10s restarting failed container"),
    ("unknown-warning", "SomethingNew", ""),
]
POD_EVENTS = [
    ("config-missing", "FailedMount", 'MountVolume.SetUp failed for volume "v" : secret "db" not found'),
    (
        "config-key-missing",
        "FailedMount",
        'MountVolume.SetUp failed for volume "v" : references non-existent secret key: k',
    ),
    (
        "node-busy",
        "FailedMount",
        'MountVolume.SetUp failed for volume "v" : failed to sync configmap cache: timed out',
    ),
    ("host-path-missing", "FailedMount", "hostPath type check failed: /nope is not a directory"),
    ("volume-unavailable", "FailedAttachVolume", 'Multi-Attach error for volume "pv"'),
    ("sandbox-failed", "FailedCreatePodSandBox", 'failed to setup network for sandbox "1"'),
    ("sandbox-failed", "FailedCreatePodSandBox", "failed to create pod network sandbox k8s_p"),
    ("sandbox-failed", "FailedCreatePodSandBox", "network plugin cni failed to set up pod"),
    (
        "sandbox-unsupported",
        "FailedCreatePodSandBox",
        'the runtime handler "" does not support user namespaces',
    ),
    ("sandbox-unsupported", "FailedCreatePodSandBox", 'no runtime for "gvisor" is configured'),
    ("unknown-warning", "Gremlins", "in the rack"),
]
QUOTA = 'pods "p" is forbidden: exceeded quota: q, requested: {}, used: {}, limited: {}'
REFUSALS = [
    ("security-context-pending", "unable to validate against any security context constraint: []"),
    ("pod-security", 'unable to validate against any security context constraint: [provider "anyuid": no]'),
    ("quota-full", QUOTA.format("requests.cpu=900m", "requests.cpu=200m", "requests.cpu=1")),
    ("quota-full", QUOTA.format("limits.memory=1G", "limits.memory=1G", "limits.memory=1Gi")),
    ("quota-too-small", QUOTA.format("limits.memory=1Gi", "limits.memory=0", "limits.memory=1G")),
    (
        "quota-too-small",
        QUOTA.format("pods=1,requests.cpu=2", "pods=3,requests.cpu=0", "pods=3,requests.cpu=1500m"),
    ),
    ("quota-needs-requests", 'pods "p" is forbidden: failed quota: q: must specify requests.cpu for: main'),
    ("quota-full", 'pods "p" is forbidden: status unknown for quota: q, resources: pods'),
    ("quota-full", 'Operation cannot be fulfilled on resourcequotas "q": the object has been modified'),
    (
        "service-account-missing",
        'error looking up service account etl/runner: serviceaccount "runner" not found',
    ),
    (
        "webhook-denied",
        'admission webhook "a.test" denied the request: Pod "p" is invalid: failed calling webhook',
    ),
    (
        "gang-queued",
        'admission webhook "validatepod.volcano.sh" denied the request: the podgroup phase is Pending',
    ),
    ("policy-denied", "ValidatingAdmissionPolicy 'a' with binding 'b' denied request: exceeded quota"),
    ("webhook-unreachable", 'Internal error occurred: failed calling webhook "a.test": connection refused'),
    ("pod-security", 'pods "p" is forbidden: violates PodSecurity "restricted:latest"'),
    ("spec-invalid", 'Pod "p" is invalid: spec.hostname: Invalid value: "failed calling webhook"'),
    ("limit-range", 'pods "p" is forbidden: maximum cpu usage per Container is 1, but limit is 2'),
    ("class-missing", 'pods "p" is forbidden: no PriorityClass with name nope was found'),
    ("admission-failing", "etcdserver: leader changed"),
    ("unknown-warning", "something new"),
]

NODES = "0/3 nodes are available: {}. preemption: 0/3 nodes are available: {}."
HOPELESS = "3 Preemption is not helpful for scheduling"
TOO_SMALL = NODES.format("3 Insufficient cpu", HOPELESS)
BUSY = NODES.format(
    "3 Insufficient cpu",
    "1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling",
)
NO_SCALE_UP = "pod didn't trigger scale-up: "
AUTOSCALER, KARPENTER = "cluster-autoscaler", "karpenter"
SCHEDULING = [
    ("no-node-fits", TOO_SMALL, None),
    ("no-node-fits", "no nodes available to schedule pods", None),
    ("no-node-fits", "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector.", None),
    ("no-node-fits", NODES.format("3 node(s) had untolerated taint {were unschedulable: }", HOPELESS), None),
    ("waiting-for-room", BUSY, None),
    ("waiting-for-room", "0/3 nodes are available: 3 Insufficient cpu.", None),
    ("waiting-for-room", NODES.format("3 cannot allocate all claims", HOPELESS), None),
    ("waiting-for-room", "a scheduler of their own says no", None),
    ("claim-missing", NODES.format('persistentvolumeclaim "scratch" not found', HOPELESS), None),
    ("claim-unbound", NODES.format("pod has unbound immediate PersistentVolumeClaims", HOPELESS), None),
    (
        "node-coming",
        TOO_SMALL,
        (AUTOSCALER, "TriggeredScaleUp", "pod triggered scale-up: [{a 0->1 (max: 3)}]"),
    ),
    ("node-coming", TOO_SMALL, (KARPENTER, "Nominated", "Pod should schedule on: nodeclaim/a")),
    ("more-room-coming", BUSY, (KARPENTER, "Nominated", "Pod should schedule on: nodeclaim/a")),
    (
        "pool-full",
        TOO_SMALL,
        (AUTOSCALER, "NotTriggerScaleUp", NO_SCALE_UP + "1 Insufficient cpu, 1 max node group size reached"),
    ),
    (
        "pool-full",
        TOO_SMALL,
        (AUTOSCALER, "NotTriggerScaleUp", NO_SCALE_UP + "1 max total nodes in cluster reached"),
    ),
    (
        "pool-full",
        TOO_SMALL,
        (
            KARPENTER,
            "FailedScheduling",
            'no instance type; all available instance types exceed limits for nodepool "a"',
        ),
    ),
    (
        "scale-up-delayed",
        TOO_SMALL,
        (
            AUTOSCALER,
            "NotTriggerScaleUp",
            NO_SCALE_UP + "1 Insufficient cpu, 1 in backoff after failed scale-up",
        ),
    ),
    (
        "scale-up-delayed",
        TOO_SMALL,
        (AUTOSCALER, "FailedScaleUp", "Node scale up failed: GCE out of resources"),
    ),
    ("no-pool-fits", TOO_SMALL, (AUTOSCALER, "NotTriggerScaleUp", NO_SCALE_UP + "2 Insufficient cpu")),
    (
        "no-pool-offers",
        TOO_SMALL,
        (KARPENTER, "FailedScheduling", "Failed to schedule pod, incompatible requirements"),
    ),
    (
        "scale-up-delayed",
        TOO_SMALL,
        (KARPENTER, "FailedScheduling", "no instance type has the required offering"),
    ),
    (
        "offering-missing",
        TOO_SMALL,
        (
            KARPENTER,
            "FailedScheduling",
            "no instance type met the scheduling requirements or had a required offering",
        ),
    ),
    ("no-node-fits", TOO_SMALL, ("default-scheduler", "FailedScheduling", "incompatible requirements")),
    ("waiting-for-room", BUSY, (AUTOSCALER, "NotTriggerScaleUp", NO_SCALE_UP + "2 Insufficient cpu")),
    (
        "nodes-unavailable",
        NODES.format("3 node(s) had untolerated taint {node.kubernetes.io/not-ready: }", HOPELESS),
        (AUTOSCALER, "NotTriggerScaleUp", NO_SCALE_UP + "2 Insufficient cpu"),
    ),
]
ENDINGS = [
    ("out-of-memory", "OOMKilled"),
    ("container-cannot-start", "ContainerCannotRun"),
    ("evicted", "Evicted"),
    ("evicted", "TerminationByKubelet"),
    ("preempted", "PreemptionByScheduler"),
    ("node-lost", "DeletionByTaintManager"),
    ("node-lost", "DeletionByPodGC"),
    ("node-shut-down", "NodeShutdown"),
    ("node-refused", "OutOfcpu"),
    ("node-refused", "UnexpectedAdmissionError"),
]
QUEUES = [
    ("queue-waiting", "WaitingForQuota", ""),
    ("queue-waiting", "Suspended", "ClusterQueue a is inactive"),
    (
        "queue-waiting",
        "Pending",
        "cpu in flavor a > maximum capacity (8), insufficient unused quota for cpu in flavor b",
    ),
    ("queue-too-small", "Pending", "resource gpu unavailable in ClusterQueue"),
    ("queue-too-small", "NoMatchingFlavor", ""),
    ("queue-missing", "Inadmissible", "ClusterQueue a doesn't exist"),
]
STATES = [
    ("suspended", [job(suspended=True), pod(waiting("InvalidImageName"))]),
    ("paused", [job(wanted=0)]),
    ("no-controller", [job(touched=False)]),
    ("managed-elsewhere", [job(managed_by="kueue.x-k8s.io/multikueue")]),
    ("scheduling-gated", [pod(node="", gates=("a",))]),
    ("no-scheduler", [pod(node="")]),
    ("no-scheduler", [pod(node=""), event("FailedScheduling", "full", reporter="default-scheduler")]),
    ("scheduler-declines", [pod(node=""), event("FailedScheduling", "no room", reporter="other-scheduler")]),
    (
        "fargate-refuses",
        [
            pod(node=""),
            event("FailedScheduling", "Pod not supported on Fargate: hostPort", reporter="fargate"),
        ],
    ),
    ("all-containers-restarting", [pod(waiting("RestartingAllContainers"))]),
    ("node-silent", [pod(Container(name="main"), acknowledged=False)]),
    (
        "node-not-ready",
        [pod(running(), conditions=(Condition("Ready", False), Condition("ContainersReady", True)))],
    ),
    ("sidecar-holds-job", [pod(exited(0), running("envoy"))]),
    ("sidecar-holds-job", [pod(running("proxy"), exited(0, name="migrate"))]),
    ("memory-limit-too-small", [pod(waiting("ContainerCreating", memory_limit=0.512)), event("FailedMount")]),
    ("sidecar-not-starting", [pod(running("agent", role="sidecar", started=False, restarts=2), waiting(""))]),
    (
        "pod-not-stopping",
        [
            job(replaces_only_ended=True),
            pod(running(), deleting=True, conditions=(Condition("Ready", False, "NodeNotReady"),)),
        ],
    ),
    ("name-taken", [event("ErrResourceExists", about="job")]),
]


@pytest.mark.parametrize(("rule", "message"), PULLS)
def test_a_failed_pull_falls_under_its_rule_whatever_the_image_is_called(rule, message):
    for image in TRICKY_IMAGES:
        said = message.replace("IMAGE", image).replace("NAME", image.partition(":")[0])
        assert rules_found(pod(waiting("ErrImagePull", said, image=image))) == [rule], image


@pytest.mark.parametrize("pattern", ["timeout", "429"])
def test_a_users_loose_pattern_does_not_match_the_images_name_either(pattern):
    rules = f"[{{id: mine, summary: s, match: {{source: container, message: '{pattern}'}}}}]"
    message = PULLS[0][1].replace("IMAGE", "timeout:429")
    assert rules_found(pod(waiting("ErrImagePull", message, image="timeout:429")), rules=rules) == [
        "image-not-found"
    ]


@pytest.mark.parametrize(("rule", "reason", "message"), CONTAINERS)
def test_a_waiting_container_falls_under_its_rule(rule, reason, message):
    assert rules_found(pod(waiting(reason, message))) == [rule]


@pytest.mark.parametrize(("rule", "reason", "message"), POD_EVENTS)
def test_a_pods_warning_counts_only_until_the_pod_gets_further(rule, reason, message):
    warning = event(reason, message)
    assert rules_found(pod(), warning) == [rule]
    assert rules_found(pod(), warning, event("Pulling", warning=False)) == []
    assert rules_found(pod(running()), warning) == []


@pytest.mark.parametrize(("rule", "message"), REFUSALS)
@pytest.mark.parametrize("skew", [-86400, 86400])
def test_a_refusal_counts_only_while_a_pod_is_lacking_whatever_the_clocks_say(rule, message, skew):
    refusal = event("FailedCreate", f"Error creating: {message}", about="job", last_seen=1e9 + skew)
    assert rules_found(refusal, cluster_time=1e9) == [rule]
    assert rules_found(refusal, pod()) == []
    assert (
        rules_found(refusal, event("SuccessfulCreate", about="job", warning=False), pod(phase="Failed")) == []
    )


@pytest.mark.parametrize(("rule", "message", "evidence"), SCHEDULING)
def test_an_unscheduled_pod_falls_under_its_rule(rule, message, evidence):
    events = [event(evidence[1], evidence[2], reporter=evidence[0])] if evidence else []
    assert rules_found(unschedulable(message), *events) == [rule]


def test_only_an_autoscalers_last_word_counts():
    coming = event("TriggeredScaleUp", reporter=AUTOSCALER)
    full = event("NotTriggerScaleUp", "1 max node group size reached", reporter=AUTOSCALER)
    assert rules_found(unschedulable(TOO_SMALL), coming, full) == ["pool-full"]


@pytest.mark.parametrize(("rule", "reason"), ENDINGS)
def test_an_ending_is_explained_and_never_given_up_on(rule, reason):
    of_pod = Diagnoser().explain(PodRecord("p", disruption=reason))
    of_run = Diagnoser().explain(PodRecord("p"), RunRecord("main", 0, exit=Exit(1, reason)))
    assert (of_pod.rule.id, of_run.rule.id, of_pod.fatal) == (rule, rule, False)


@pytest.mark.parametrize(("rule", "reason", "message"), QUEUES)
def test_a_queue_falls_under_its_rule(rule, reason, message):
    admission = Admission(uid="a", name="a", conditions=(Condition("QuotaReserved", False, reason, message),))
    assert rules_found(job(suspended=True), admissions=(admission,)) == [rule]


@pytest.mark.parametrize(("rule", "things"), STATES)
def test_a_state_falls_under_its_rule(rule, things):
    assert rules_found(*things) == [rule]


def test_a_warning_about_a_job_that_lacks_nothing_is_shown_and_is_no_refusal():
    audit = event("PolicyViolation", 'Pod "p" is invalid: in our opinion', about="job")
    assert rules_found(pod(), audit) == ["unknown-warning"]


def test_a_bare_pods_warning_counts_once():
    assert rules_found(job(uid="p", kind=POD), pod(), event("FailedMount")) == ["volume-unavailable"]


def test_a_running_init_container_is_progress():
    assert rules_found(pod(running("setup", role="init"), waiting("PodInitializing"))) == []


@pytest.mark.parametrize("rule", built_in(), ids=lambda rule: rule.id)
def test_a_rule_takes_its_own_examples_and_says_why_it_may_give_up(rule):
    assert (bool(rule.examples), bool(rule.why)) == (True, rule.action == "fail")
    for example in rule.examples:
        reason, _, message = example.partition(": ")
        signals = (
            Signal(each.source, reason, message, reporter=KARPENTER, facts=(each.when,))
            for each in rule.match
        )
        assert rule.id in [found.rule.id for each in signals if (found := classify([each], built_in()))], (
            example
        )


def scaling(reporter, message, reason="FailedScheduling"):
    return [unschedulable(TOO_SMALL), event(reason, message, reporter=reporter)]


def pulling(message):
    return [pod(waiting("ErrImagePull", CONTAINERD + message))]


TOKEN = "failed to authorize: failed to fetch token: unexpected status from GET request to https://r.test: "
STATUSES = ("503 Service Temporarily Unavailable", "522 ", "429 ", "408 Request Timeout")


@pytest.mark.parametrize(
    ("things", "minutes"),
    [
        (scaling(KARPENTER, "Failed to schedule pod, incompatible requirements, key zone"), 60),
        (scaling(KARPENTER, "nodepool requirements filtered out all available instance types"), 60),
        (scaling("eks-auto-mode/compute", "all available instance types exceed limits for nodepool"), None),
        (scaling(AUTOSCALER, "1 max cluster nvidia-tesla-t4 limit reached", "NotTriggerScaleUp"), None),
        ([pod(), event("FailedMount", "hostPath type check failed: /run/a.sock is not a socket file")], 15),
        ([pod(), event("FailedCreatePodSandBox", 'no runtime for "nvidia" is configured')], 15),
        *((pulling(TOKEN + status), 15) for status in STATUSES),
        (pulling("content digest sha256:0123: not found"), 15),
        (pulling("404 Not Found - Server message: unknown: artifact library/etl:1 not found"), 15),
        ([event("FailedCreate", 'admission webhook "a" denied the request: i/o timeout', about="job")], 15),
    ],
)
def test_what_may_heal_by_itself_is_waited_for(things, minutes):
    [finding] = Diagnoser().diagnose(snapshot(*things)).findings
    assert (None if finding.rule.queued else finding.rule.grace / 60) == minutes


def test_what_no_rule_knows_is_shown_from_every_source():
    strange = (Condition("example.com/Approved", False, "Pending", "awaiting approval"),)
    unplaced = pod(
        Container(name="main"), node="", conditions=(Condition("PodScheduled", False, "Odd", "why"),)
    )
    assert rules_found(job(*strange), pod()) == ["unknown-warning"]
    assert rules_found(pod(conditions=strange)) == ["unknown-state"]
    assert rules_found(unplaced) == ["unknown-state"]
    assert "unknown-warning" in rules_found(unschedulable(BUSY), event("ClaimWarning", "no such class"))
    assert (
        Diagnoser().explain(PodRecord("p"), RunRecord("main", 0, exit=Exit(1, "Odd"))).rule.id
        == "unknown-state"
    )
    assert not Diagnoser().explain(PodRecord("p"), RunRecord("main", 0, exit=Exit(1, "Error")))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (kind, name)
        for kind in BUILT_IN_KINDS
        for name in (kind.succeeded, kind.failed, kind.succeeding, kind.failing)
        if name
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_verdict_is_no_sign_of_trouble(kind, name):
    """Any signal has the rules read, which would delay the end of every wait."""
    ended = job(Condition(name, True, "Reason", "in its controller's words"), kind=kind)
    assert not list(signals(snapshot(ended, pod(exited(0), phase="Succeeded")), {}))
