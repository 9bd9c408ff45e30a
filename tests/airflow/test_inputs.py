"""What a task gives its pods, and in which order."""

import pytest
import yaml

from tests.airflow.stage import GATE, mentions, starting
from tests.e2e.objects import FROM_SETTINGS, config_map

pytestmark = pytest.mark.side_by_side


def test_a_manifest_of_two_steps_is_one_wait_one_stream_and_one_outcome_while_deferred(stage):
    def step(name, script, **shape):
        report = f"echo '\"{name}\"' >/dev/termination-log; sleep 1"
        return stage.ns.manifest(f"{script}; {GATE}; {report}", name=name, **shape)

    load, migrate = step("load", "echo $A", container=FROM_SETTINGS), step("migrate", "echo '> first'")
    migrate["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    settings = config_map(A="> second")
    settings["metadata"]["namespace"] = stage.ns.name
    task = stage.airflow.trigger("deferred", job=yaml.safe_dump_all([settings, load, migrate]))
    task.reaches("deferred")
    task.shows("[migrate] > first")
    assert (stage.ns.get("Job", "load"), stage.ns.get("ConfigMap", "settings")) == (None, None)

    stage.release(first := stage.pod())
    task.shows("[load] > second")
    assert task.state == "deferred"
    stage.release(stage.pod(other_than=(first,)))
    assert task.ends() == "success"
    assert starting("[", task.log()) == ["[migrate] > first", "[load] > second"]
    assert len(starting("jobtrail: all 2 workloads succeeded", task.log())) == 1
    assert not mentions(task.log(), "a worker")
    assert task.xcom() == {"migrate": "migrate", "load": "load"}
    assert stage.ns.list("Secret") == []


def test_a_script_runs_with_its_input_its_arguments_and_its_size(stage):
    stage.ns.create({"kind": "ServiceAccount", "metadata": {"name": "loader"}})
    task = stage.airflow.trigger("scripted", namespace=stage.ns.name)
    assert task.ends() == "success"
    assert starting("> ", task.log()) == [f"> {task.run_id} {{{{ unrendered }}}}", "> a,1"]
    (pod,) = stage.ns.pods()
    assert pod["spec"]["serviceAccountName"] == "loader"
    assert pod["spec"]["containers"][0]["resources"]["limits"] == {"cpu": "100m", "memory": "64Mi"}
    assert stage.ns.list("Secret") == []
