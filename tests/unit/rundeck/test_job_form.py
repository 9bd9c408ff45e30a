"""Where the create step goes beyond Kubernetes-Create-Job. tests/e2e has the forms on which they agree."""

import pytest

from jobtrail import SettingsError
from jobtrail_rundeck.job_form import read_job
from tests.unit.rundeck.forms import form


def job(**fields):
    return read_job(form(**{"name": "work", "container_image": "etl"} | fields), pytest.fail)


def pod(**fields):
    return job(**fields)["spec"]["template"]["spec"]


def test_nothing_is_dropped_from_what_is_given_as_yaml():
    spec = pod(
        volumes="[{name: a, configMap: {name: b, defaultMode: 0400}}, {name: c, emptyDir: {medium: Memory}}]",
        tolerations="- {operator: Exists, tolerationSeconds: 5}",
        env_from="- {prefix: P_, secretRef: {name: b, optional: true}}",
        volume_mounts="- {name: a, mountPath: /a, subPathExpr: $(DAY)}",
    )
    [container] = spec["containers"]
    assert spec["volumes"] == [
        {"name": "a", "configMap": {"name": "b", "defaultMode": 0o400}},
        {"name": "c", "emptyDir": {"medium": "Memory"}},
    ]
    assert spec["tolerations"] == [{"operator": "Exists", "tolerationSeconds": 5}]
    assert container["envFrom"] == [{"prefix": "P_", "secretRef": {"name": "b", "optional": True}}]
    assert container["volumeMounts"] == [{"name": "a", "mountPath": "/a", "subPathExpr": "$(DAY)"}]


def test_what_people_type_is_understood():
    made = job(labels="a=b, c = d,", annotations="q=a=b", environments="A=1\n\nB=2", resources_limits="cpu=1")
    spec = made["spec"]["template"]["spec"]
    [container] = spec["containers"]
    assert made["metadata"] == {"name": "work", "labels": {"a": "b", "c": "d"}, "annotations": {"q": "a=b"}}
    assert container["env"] == [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
    assert (spec["restartPolicy"], container["resources"]) == ("Never", {"limits": {"cpu": "1"}})


@pytest.mark.parametrize(
    ("field", "text", "problem"),
    [
        ("labels", "a=b,hunter2", "entry 2 is not NAME=VALUE"),
        ("environments", "=hunter2", "entry 1 is not NAME=VALUE"),
        ("completions", "two", "'two' is not a whole number"),
        ("tolerations", "toleration_seconds: soon", "'soon' is not a whole number"),
        ("volumes", "- {name: a", "is not closed"),
        ("env_from", "settings", "must be a YAML list of mappings"),
        ("overrides", "- spec", "must be a part of a Job"),
        ("container_image", " ", "must be given"),
    ],
)
def test_a_mistake_is_reported_under_its_field(field, text, problem):
    with pytest.raises(SettingsError, match=problem) as raised:
        job(**{field: text})
    assert (raised.value.option, "hunter2" in str(raised.value)) == (field, False)


def test_further_yaml_merges_by_key_and_by_name():
    overrides = """
        metadata: {labels: {b: null, c: "3"}}
        spec:
          template:
            spec:
              containers:
                - {name: main, args: [new], env: [{name: B, value: new}]}
                - {name: proxy, image: envoy}
    """
    made = job(labels="a=1,b=2", container_args="old\nones", environments="A=1\nB=2", overrides=overrides)
    template, env = made["spec"]["template"], [{"name": "A", "value": "1"}, {"name": "B", "value": "new"}]
    assert made["metadata"]["labels"] == {"a": "1", "c": "3"}
    assert template["metadata"]["labels"] == {"a": "1", "b": "2"}
    assert template["spec"]["containers"] == [
        {"name": "main", "image": "etl", "args": ["new"], "env": env},
        {"name": "proxy", "image": "envoy"},
    ]
