"""Each control of the test cluster does what other tests count on it to do."""

import http.client
import json
import os
import ssl
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from tests.cluster import ApiError
from tests.cluster.api import Api, holds
from tests.support import ROOT, until

TICK = "while true; do echo tick; sleep 0.1; done"


def log_path(pod, query=""):
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/log{query}"


def kubectl(cluster, kubeconfig, *arguments):
    command = [cluster.tool("kubectl"), f"--kubeconfig={kubeconfig}", "--cache-dir=", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def get(cluster, proxy):
    """Send a request through the proxy on a new connection, and return the response unread."""
    connections = []

    def send(path, timeout=30):
        address = urlsplit(proxy.server).netloc
        connections.append(http.client.HTTPSConnection(address, context=cluster.api.tls, timeout=timeout))
        headers = {"Authorization": f"Bearer {cluster.token}", "Connection": "close"}
        connections[-1].request("GET", path, headers=headers)
        return connections[-1].getresponse()

    yield send
    for connection in connections:
        connection.close()


def test_a_job_runs_and_its_log_is_served(cluster, ns):
    ns.job("echo $WORD; sleep 1", container={"env": [{"name": "WORD", "value": "hello"}]})
    assert holds(ns.finished(), "Complete")
    assert kubectl(cluster, ns.kubeconfig, "logs", "job/work").stdout == "hello\n"


def test_a_deleted_pod_is_replaced(ns):
    ns.job("sleep 600", spec={"backoffLimit": 1})
    first = ns.running_pod()
    ns.delete("Pod", first["metadata"]["name"], grace=0)
    assert ns.running_pod(other_than=[first])["metadata"]["uid"] != first["metadata"]["uid"]


def test_a_memory_limit_is_enforced(ns):
    ns.job("sleep 1; tail /dev/zero", container={"resources": {"limits": {"memory": "32Mi"}}})
    ns.finished()
    assert ns.pods()[0]["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"] == 137


def test_a_removed_namespace_loses_its_pods_at_once(cluster):
    with cluster.namespace(labels={"team": "a"}) as ns:
        assert ns.get("Namespace", ns.name)["metadata"]["labels"]["team"] == "a"
        ns.job("sleep 600", pod={"terminationGracePeriodSeconds": 600})
        ns.running_pod()
    until(lambda: not ns.pods(), timeout=20)


def test_a_pushed_image_can_be_pulled(cluster, ns):
    cluster.push("pushed", ns.name)
    ns.job("true", container={"image": f"pushed:{ns.name}"})
    assert holds(ns.finished(), "Complete")


def test_an_event_is_about_its_object(ns):
    job = ns.job("true", spec={"suspend": True})
    ns.event(job, "Odd", "something odd", count=3)
    (event,) = [each for each in ns.list("Event") if each["reason"] == "Odd"]
    assert (event["involvedObject"]["uid"], event["count"]) == (job["metadata"]["uid"], 3)


def test_a_watch_that_names_no_version_starts_though_its_kind_is_quiet(ns, get):
    template = ns.manifest("true")["spec"]["template"]
    ns.create({"kind": "PodTemplate", "metadata": {"name": "quiet"}, "template": template})
    ns.create({"kind": "ConfigMap", "metadata": {"name": "later"}})
    watch = get(f"/api/v1/namespaces/{ns.name}/podtemplates?watch=true")
    assert json.loads(watch.readline())["type"] == "ADDED"


def test_a_custom_kind_can_be_defined_twice_but_not_differently(cluster, ns):
    def definition(storage_version):
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        version = {"name": storage_version, "served": True, "storage": True, "schema": schema}
        return {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "widgets.jobtrail.test"},
            "spec": {
                "group": "jobtrail.test",
                "scope": "Namespaced",
                "names": {"kind": "Widget", "plural": "widgets"},
                "versions": [{**version, "subresources": {"status": {}}}],
            },
        }

    assert holds(cluster.create(definition("v1")), "Established")
    cluster.create(definition("v1"))
    with pytest.raises(ApiError, match="409"):
        cluster.create(definition("v2"))
    ns.create({"apiVersion": "jobtrail.test/v1", "kind": "Widget", "metadata": {"name": "w"}})
    ns.patch("Widget", "w", {"status": {"ready": True}}, status=True)
    assert ns.get("Widget", "w")["status"] == {"ready": True}


def test_a_token_has_only_the_rights_asked_for(cluster, ns):
    limited = ns.kubeconfig_with(ns.token([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]))
    assert kubectl(cluster, limited, "get", "pods").returncode == 0
    assert "Forbidden" in kubectl(cluster, limited, "get", "jobs").stderr


def test_the_client_certificate_is_an_administrators(cluster):
    tls = ssl.create_default_context(cafile=cluster.ca_file)
    tls.verify_flags |= ssl.VERIFY_X509_STRICT
    tls.load_cert_chain(cluster.cert_file, cluster.key_file)
    api = Api(cluster.server.replace("127.0.0.1", "localhost"), tls, lambda: None)
    assert int(api.request("GET", "/api/v1/nodes/node-1")["status"]["allocatable"]["pods"]) >= 250


def test_a_node_arrives_survives_its_kubelet_and_dies(cluster, ns, node):
    ns.job(TICK, pod=node.pod_spec)
    until(lambda: [event for event in ns.list("Event") if event["reason"] == "FailedScheduling"])
    node.start()
    pod = ns.running_pod()
    assert pod["spec"]["nodeName"] == node.name

    node.restart_kubelet()
    until(lambda: kubectl(cluster, ns.kubeconfig, "logs", "job/work").stdout.startswith("tick"))
    assert ns.running_pod()["status"]["containerStatuses"][0]["restartCount"] == 0

    node.kill()
    with pytest.raises(ApiError, match="500"):
        cluster.request("GET", log_path(pod))
    node.remove()
    assert ns.get("Node", node.name) is None


@pytest.mark.disruptive
def test_the_api_server_comes_back_with_its_objects(cluster, ns):
    ns.job("sleep 3")
    cluster.restart_apiserver(down_for=0.1)
    assert holds(ns.finished(), "Complete")


def test_the_proxy_passes_requests_and_credentials_through(cluster, ns, proxy):
    assert kubectl(cluster, proxy.kubeconfig, "create", "configmap", "made").returncode == 0
    assert ns.get("ConfigMap", "made")
    assert any(line.startswith(f"POST /api/v1/namespaces/{ns.name}/configmaps") for line in proxy.requests)
    assert proxy.bytes_sent > 0
    assert kubectl(cluster, ns.kubeconfig_with("wrong", proxy.server), "get", "pods").returncode == 1
    until(lambda: proxy.open_connections == 0)


def test_the_proxy_cuts_and_freezes_only_what_matches(ns, proxy, get):
    ns.job(TICK)
    pod = ns.running_pod()
    cut, spared = (get(log_path(pod, f"?follow=true&{name}")) for name in ("cut", "spared"))
    frozen = get(log_path(pod, "?follow=true&frozen"), timeout=3)

    assert (proxy.cut("&cut"), proxy.freeze("&frozen")) == (1, 1)
    with pytest.raises((OSError, http.client.IncompleteRead)):
        cut.read()
    with pytest.raises(TimeoutError):
        frozen.read()
    assert spared.read(5 * 40) == b"tick\n" * 40

    assert proxy.open_connections == 2
    frozen.close()
    spared.close()
    until(lambda: proxy.open_connections == 0)


def test_the_proxy_refuses_until_told_otherwise(proxy, get):
    proxy.refuse(True)
    with pytest.raises((ConnectionError, ssl.SSLError)):
        get("/version")
    proxy.refuse(False)
    assert get("/version").status == 200


def test_the_proxy_cuts_logs_at_the_byte(ns, proxy, get):
    ns.job(TICK)
    path = log_path(ns.running_pod(), "?follow=true")

    proxy.cut_logs_after(lambda: 7, clean=True)
    assert get(path).read() == b"tick\nti"

    proxy.cut_logs_after(lambda: 8)
    with pytest.raises(http.client.IncompleteRead) as caught:
        get(path).read()
    assert caught.value.partial == b"tick\ntic"


def test_the_proxy_replies_as_often_as_told(cluster, proxy, get):
    proxy.reply("/version", 429, {"reason": "TooManyRequests"}, {"Retry-After": "1"}, times=2)
    with closing(get("/version")) as first:
        assert (first.getheader("Retry-After"), json.load(first)) == ("1", {"reason": "TooManyRequests"})
    assert [get("/version").status for _ in range(2)] == [429, 200]

    proxy.reply("/version", 503, "down", times=None)
    assert [get("/version").status for _ in range(3)] == [503] * 3
    proxy.clear()
    assert get("/version").status == 200


def test_a_named_cluster_runs_what_it_can_and_skips_the_rest(cluster):
    runs = test_an_event_is_about_its_object
    skips = [test_a_pushed_image_can_be_pulled, test_the_proxy_refuses_until_told_otherwise]
    tests = [f"{__file__}::{test.__name__}" for test in (runs, *skips)]
    named = {"JOBTRAIL_TEST_KEEPER": "", "JOBTRAIL_TEST_KUBECONFIG": str(cluster.kubeconfig)}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    result = subprocess.run(command, cwd=ROOT, env=os.environ | named, capture_output=True, text=True)
    assert "1 passed, 2 skipped" in result.stdout, result.stdout
