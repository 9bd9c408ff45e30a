"""What a RayJob is given as it is submitted."""

import pytest

from jobtrail import Options, SettingsError, Submission
from jobtrail.api.plans import plans_for
from jobtrail.manifests.documents import Source
from jobtrail.submit.steps import Existing

SHUTDOWN = "shutdownAfterJobFinishes"


def submitted(spec, command=(), **options):
    head, worker = ({"template": {"spec": {"containers": [{"name": "ray"}]}}} for _ in range(2))
    spec = {"rayClusterSpec": {"headGroupSpec": head, "workerGroupSpecs": [worker]}} | spec
    sources = [
        Source({"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": "fit"}, "spec": spec})
    ]
    [plan], _ = plans_for(Submission(sources, "a", command=command), sources, Options.parse(options))
    return plan.body(Existing(), "a request", 0)["spec"]


@pytest.mark.parametrize("ttl", [None, 5])
def test_the_life_of_its_cluster_is_never_made_longer(ttl):
    assert submitted({"ttlSecondsAfterFinished": ttl}, keep_for="2h")["ttlSecondsAfterFinished"] == ttl


@pytest.mark.parametrize(
    ("spec", "options", "shuts_down"),
    [
        ({}, {}, True),
        ({SHUTDOWN: False}, {}, False),
        ({}, {"on_finish": "keep"}, None),
        ({"submissionMode": "SidecarMode"}, {}, None),
        ({"clusterSelector": {"ray.io/cluster": "shared"}}, {}, None),
        ({"deletionStrategy": {"onSuccess": {"policy": "DeleteNone"}}}, {}, None),
    ],
)
def test_its_cluster_ends_with_it_unless_that_is_needed(spec, options, shuts_down):
    assert submitted(spec, **options).get(SHUTDOWN) == shuts_down


def test_variables_reach_the_head_and_the_workers():
    cluster = submitted({}, env={"DAY": "monday"})["rayClusterSpec"]
    groups = (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])
    given = [each["template"]["spec"]["containers"][0]["env"] for each in groups]
    assert given == [[{"name": "DAY", "value": "monday"}]] * 2


def test_a_command_is_refused_since_it_would_run_on_every_node():
    with pytest.raises(SettingsError, match="command: cannot be set in a RayJob"):
        submitted({}, command=["python", "fit.py"])
