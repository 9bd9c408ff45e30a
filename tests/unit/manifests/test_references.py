"""Which objects get a name of the run's own, and what is one object twice."""

import pytest

from jobtrail import SettingsError
from jobtrail.inputs import kubectl_yaml
from jobtrail.manifests.documents import Source, read_objects
from jobtrail.manifests.references import rename, with_own_names

REFERS = {"envFrom": [{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "settings"}}]}


def job(container=REFERS):
    pod = {"containers": [{"name": "main", **container}]}
    return {"kind": "Job", "metadata": {"name": "work"}, "spec": {"template": {"spec": pod}}}


def thing(kind="ConfigMap", name="settings", lifetime="run", **fields):
    annotations = {"jobtrail/lifetime": lifetime} if lifetime else {}
    return {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {"name": name, "annotations": annotations},
        **fields,
    }


def name_of_the_first(*objects, run_id="a"):
    read = read_objects(list(map(Source, objects)))
    return with_own_names(read.companions, [(each.body, None) for each in read.workloads], run_id)[0].name


def test_each_run_id_has_a_name_of_its_own():
    first, again, other = (name_of_the_first(thing(), job(), run_id=each) for each in "aab")
    assert "settings" != first == again != other


@pytest.mark.parametrize("immutable", [False, True])
def test_a_retry_mends_an_object_in_place_unless_it_is_immutable(immutable):
    names = {name_of_the_first(thing(immutable=immutable, data={"a": each}), job()) for each in "xxy"}
    assert len(names) == 1 + immutable


def test_the_longest_name_stays_valid():
    name = "a" * 241 + "." + "b" * 11
    own = name_of_the_first(thing(name=name), job({"envFrom": [{"configMapRef": {"name": name}}]}))
    assert (own != name, len(own) <= 253, ".-" in own) == (True, True, False)


@pytest.mark.parametrize(
    "objects",
    [
        (thing(lifetime=None), job()),
        (thing(), job({})),
        (thing(), job(), thing("Deployment", "web", None, spec=job()["spec"])),
        (thing(), job(), thing("Role", rules=[{"resources": ["configmaps"], "resourceNames": ["settings"]}])),
    ],
    ids=["it-stays", "no-reference", "a-deployment-refers", "a-role-names-it"],
)
def test_it_keeps_a_name_that_something_may_need(objects):
    assert name_of_the_first(*objects) == "settings"


def test_only_references_to_that_kind_follow():
    body = job({"envFrom": [{kind: {"name": "settings"}} for kind in ("configMapRef", "secretRef")]})
    body["metadata"]["labels"] = {"configMap": "settings"}
    rename(body, {("ConfigMap", "settings"): "own"})
    sources = body["spec"]["template"]["spec"]["containers"][0]["envFrom"]
    assert sources == [{"configMapRef": {"name": "own"}}, {"secretRef": {"name": "settings"}}]
    assert body["metadata"]["labels"] == {"configMap": "settings"}


def test_one_object_twice_must_be_the_same():
    def read(*days):
        return read_objects([*(Source(thing(data={"day": day})) for day in days), Source(job())])

    assert len(read("monday", "monday").companions) == 1
    with pytest.raises(SettingsError, match="has configmap/settings twice, with different content"):
        read("monday", "tuesday")


def test_the_limit_on_values_holds_for_all_the_files_together(monkeypatch):
    monkeypatch.setattr(kubectl_yaml, "ALL_VALUES", 1500)  # to reach the real one takes seconds
    aliases = "".join(f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 9))
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nspec:\n  a0: &a0 []\n" + aliases
    assert read_objects([Source(text), Source(job())]).companions
    with pytest.raises(SettingsError, match="1,500 YAML values with the parts before it"):
        read_objects([Source(text)] * 100)
