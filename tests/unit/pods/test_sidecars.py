"""Which declared containers a host waits for, and what the wait says of them."""

import pytest

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.pods.sidecars import working_containers
from tests.unit.builders import exited, pod, running, snapshot


@pytest.mark.parametrize(
    ("name", "image", "is_work"),
    [
        ("upload", "amazon/aws-cli:2", True),
        ("proxy", "busybox", True),
        ("upload", "team/not-fluent-bit", True),
        ("upload", "fluent-bit/upload:fluent-bit", True),
        ("istio-proxy", "mesh", False),
        ("db", "registry:5000/connectors/cloud-sql-proxy:2@sha256:00", False),
        ("logs", "fluent-bit", False),
    ],
)
def test_only_a_known_proxy_or_agent_is_no_work(name, image, is_work):
    assert working_containers("base", {name: image, "base": "fluent-bit"}) == ["base", *[name] * is_work]


def test_the_wait_names_only_the_containers_that_it_waits_for():
    seen = snapshot(pod(exited(0), running("upload"), running("envoy")))
    (finding,) = Diagnoser().diagnose(seen, ["main", "upload"]).findings
    assert finding.summary == "container main has exited, and the wait goes on for upload"
