import pytest
import yaml

from jobtrail import SettingsError
from jobtrail.manifests.documents import Source, read_objects

HOOK, WEIGHT = "helm.sh/hook", "helm.sh/hook-weight"
ARGO_HOOK, WAVE = "argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave"


def job(name, annotations=None):
    spec = {"template": {"spec": {"containers": [{"name": "main", "image": "busybox"}]}}}
    metadata = {"name": name, "annotations": annotations}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}


def config(name, annotations=None):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "annotations": annotations}}


def read(*objects, in_order=False):
    return read_objects([Source(yaml.safe_dump_all(objects), "chart.yaml")], in_order=in_order)


def steps(*objects, in_order=False):
    found = read(*objects, in_order=in_order)
    return {each.name: each.step for each in (*found.workloads, *found.companions)}


def test_a_plain_manifest_is_one_step():
    assert steps(job("a"), config("c"), job("b")) == {"a": 0, "b": 0, "c": 0}


def test_in_order_goes_by_the_order_given():
    assert steps(job("b"), config("c"), job("a"), config("d"), in_order=True) == {
        "b": 0,
        "c": 1,
        "a": 1,
        "d": 2,
    }


def test_helms_hooks_go_by_phase_then_weight_then_name():
    assert steps(
        job("smoke", {HOOK: "post-install"}),
        config("app"),
        job("migrate", {HOOK: "pre-install, pre-upgrade", WEIGHT: "10"}),
        job("backup-b", {HOOK: "pre-upgrade", WEIGHT: "2"}),
        job("backup-a", {HOOK: "pre-upgrade", WEIGHT: "2"}),
        config("login", {HOOK: "pre-upgrade", WEIGHT: "-1"}),
    ) == {"login": 0, "backup-a": 0, "backup-b": 1, "migrate": 2, "app": 3, "smoke": 3}


def test_the_workloads_of_one_wave_run_together():
    assert steps(
        job("late", {WAVE: "1"}), job("a"), job("b"), job("first", {ARGO_HOOK: "PreSync", WAVE: "5"})
    ) == {"first": 0, "a": 1, "b": 1, "late": 2}


@pytest.mark.parametrize(
    "annotations",
    [
        {HOOK: "pre-delete"},
        {HOOK: "test"},
        {HOOK: "post-rollback"},
        {ARGO_HOOK: "SyncFail"},
        {ARGO_HOOK: "Skip"},
    ],
)
def test_a_hook_for_another_occasion_is_skipped(annotations):
    found = read(job("work"), job("drop", annotations), config("its", annotations))
    assert ([each.name for each in found.workloads], found.companions) == (["work"], ())
    assert [ref for ref, _ in found.skipped] == ["job/drop", "configmap/its"]


@pytest.mark.parametrize(
    ("annotations", "cause"),
    [({HOOK: "pre-instal"}, "'pre-instal', which is not one of"), ({WAVE: "soon"}, "must be a whole number")],
)
def test_an_order_that_cannot_be_read_is_refused(annotations, cause):
    with pytest.raises(SettingsError, match=cause):
        read(job("work", annotations))
