"""Runs that overlap each see their own manifest's objects."""

import asyncio

import pytest

import jobtrail
from tests.e2e.command import advance, name_of, role, stepped
from tests.e2e.objects import FROM_SETTINGS, config_map, secret
from tests.support import until

FOR_THE_RUN = {"jobtrail/lifetime": "run"}
GENERATED = {"metadata": {"generateName": "load-"}}


@pytest.fixture
def documented_roles(ns):
    class Via:
        kubeconfig = ns.kubeconfig_with(ns.token(role("run") + role("manifests") + role("secrets")))

    return Via


def test_each_run_has_its_own_objects_by_every_kind_of_reference(ns, run, documented_roles):
    def manifest(day):
        login = secret(metadata={"name": "login", "annotations": FOR_THE_RUN}, stringData={"B": day})
        volumes = [
            {"name": "a", "configMap": {"name": "settings"}},
            {"name": "b", "secret": {"secretName": "login"}},
            {
                "name": "c",
                "projected": {
                    "sources": [{"configMap": {"name": "settings"}}, {"secret": {"name": "login"}}]
                },
            },
        ]
        container = {
            "envFrom": [{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "login"}}],
            "env": [
                {"name": "C", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "A"}}},
                {"name": "D", "valueFrom": {"secretKeyRef": {"name": "login", "key": "B"}}},
            ],
            "volumeMounts": [{"name": each["name"], "mountPath": f"/{each['name']}"} for each in volumes],
        }
        script = "echo up; step 1; echo $A $B $C $D $(cat /a/A) $(cat /b/B) $(cat /c/A) $(cat /c/B)"
        job = ns.manifest(**stepped(script, container, {"volumes": volumes}))
        return [config_map(annotations=FOR_THE_RUN, A=day), login, job | GENERATED]

    runs = {day: run(manifest(day), via=documented_roles) for day in ("monday", "tuesday")}
    for each in runs.values():
        each.prints("up")
    for pod in ns.pods():
        advance(ns, pod, 1)
    for day, each in runs.items():
        assert each.exits(0).lines == ["up", " ".join([day] * 8)]
    until(lambda: not ns.list("Secret") and len(ns.list("ConfigMap")) == 1)  # the cluster's own


async def test_sixteen_runs_of_one_template_work_side_by_side(ns):
    """No Job starts until all exist. They share one ConfigMap, and each has another of its own."""
    common = config_map(B="common") | {"metadata": {"name": "common"}}
    sources = {"envFrom": [{"configMapRef": {"name": name}} for name in ("settings", "common")]}
    job = ns.manifest("echo $A $B >/dev/termination-log", container=sources, spec={"suspend": True})

    async def run(day):
        manifest = [config_map(annotations=FOR_THE_RUN, A=day), common, job | GENERATED]
        submission = jobtrail.Submission(manifest, run_id=day)
        updates = [each async for each in jobtrail.follow(submission, kubeconfig=ns.kubeconfig, timeout=300)]
        return updates[-1].status, updates[-1].result

    def start_all():
        until(lambda: len(ns.list("Job")) == len(days), 120, what="all the Jobs")
        for each in ns.list("Job"):
            ns.patch("Job", name_of(each), {"spec": {"suspend": False}})

    days = [f"day-{number}" for number in range(16)]
    *results, _ = await asyncio.gather(*map(run, days), asyncio.to_thread(start_all))
    assert results == [("succeeded", f"{day} common") for day in days]


def test_a_run_waits_to_change_what_another_uses_and_not_to_share_it(ns, run, documented_roles):
    def start(day, script="echo $A"):
        job = ns.manifest(**stepped(script, FROM_SETTINGS)) | GENERATED
        return run([config_map(A=day), job], via=documented_roles)

    monday = start("monday", "echo $A; step 1").prints("monday")
    [job], pod = ns.list("Job"), ns.running_pod()
    monday.process.kill()  # its Job speaks for it
    tuesday = start("tuesday").shows(
        f"queued behind job/{job['metadata']['name']}, which uses configmap/settings"
    )
    assert start("monday").exits(0).lines == ["monday"]
    assert (tuesday.running, ns.get("ConfigMap", "settings")["data"]) == (True, {"A": "monday"})
    ns.patch("ConfigMap", "settings", {"metadata": {"annotations": without_leases(ns)}})
    advance(ns, pod, 1)
    assert tuesday.exits(0).lines == ["tuesday"]
    assert "jobtrail/used-by" not in ns.get("ConfigMap", "settings")["metadata"]["annotations"]


def without_leases(ns):
    """Or the test would wait a minute for that of the process that it has killed."""
    text = ns.get("ConfigMap", "settings")["metadata"]["annotations"]["jobtrail/used-by"]
    return {"jobtrail/used-by": text.replace('"until":', '"until":-')}


def apply(ns, *objects):
    """Returns what was said. With nothing to complete, the Job succeeds without a pod."""
    said, job = [], ns.manifest("true", spec={"completions": 0}) | GENERATED
    submission = jobtrail.Submission([*objects, job])
    assert jobtrail.wait(
        submission, kubeconfig=ns.kubeconfig, on_update=said.append, on_finish="keep"
    ).succeeded
    return [each.text for each in said if isinstance(each, jobtrail.Notice)]


def test_an_object_that_no_longer_lasts_for_a_run_is_no_longer_owned(ns):
    apply(ns, config_map(annotations=FOR_THE_RUN))
    assert ns.get("ConfigMap", "settings")["metadata"]["ownerReferences"]
    apply(ns, config_map())
    assert "ownerReferences" not in ns.get("ConfigMap", "settings")["metadata"]


def test_a_job_is_not_copied_without_what_lasts_for_its_run(ns):
    apply(ns, config_map(annotations=FOR_THE_RUN))
    with pytest.raises(
        jobtrail.SettingsError, match="needs configmap/settings, which lasts only for the run"
    ):
        jobtrail.dry_run(from_=f"job/{name_of(*ns.list('Job'))}", kubeconfig=ns.kubeconfig)


def test_a_key_that_is_dropped_from_string_data_goes(ns):
    for keys in ("AB", "BC", "C"):
        apply(ns, secret(stringData=dict.fromkeys(keys, "x")))
        assert ns.get("Secret", "login")["data"] == dict.fromkeys(keys, "eA==")


def test_taking_a_field_from_another_manager_is_said(cluster, ns):
    path = f"/api/v1/namespaces/{ns.name}/configmaps?fieldManager=helm"
    cluster.api.request("POST", path, config_map(db="prod", same="a", theirs="b"))
    ours = config_map(db="test", same="a")
    [foreseen] = jobtrail.dry_run([ours, ns.manifest("true")], kubeconfig=ns.kubeconfig).notices
    assert foreseen.text == "in configmap/settings, the manifest would overwrite what helm had set: data.db"
    assert "in configmap/settings, the manifest has overwritten what helm had set: data.db" in apply(ns, ours)
    assert ns.get("ConfigMap", "settings")["data"] == {"db": "test", "same": "a", "theirs": "b"}


def test_a_deployment_may_repeat_a_variable_and_change_to_recreate(ns):
    def deployment(container, **spec):
        pod = {"containers": [{"name": "app", "image": "busybox", **container}]}
        pod |= {"imagePullSecrets": [{"name": "registry"}] * 2}
        template = {"metadata": {"labels": {"a": "b"}}, "spec": pod}
        spec |= {"replicas": 0, "selector": {"matchLabels": {"a": "b"}}, "template": template}
        return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}

    apply(ns, deployment({}))
    apply(ns, deployment({"env": [{"name": "A", "value": "first"}, {"name": "A", "value": "last"}]}))
    assert (
        ns.get("Deployment", "web")["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] == "last"
    )
    apply(ns, deployment({}, strategy={"type": "Recreate"}))
    assert ns.get("Deployment", "web")["spec"]["strategy"] == {"type": "Recreate"}
    for wrong, words in (
        ({"envv": 1}, "envv: field not declared"),
        ({"args": [1234567]}, "expected string$"),
        ({"ports": [{"containerPort": 80}] * 2}, "duplicate entries .*; merge those into one$"),
    ):
        with pytest.raises(jobtrail.SettingsError, match=words):
            apply(ns, deployment(wrong))


def test_a_dry_run_looks_past_what_the_manifest_would_create(ns):
    def pod(namespace=ns.name, **spec):
        spec |= {"containers": [{"name": "main", "image": "busybox"}]}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "app", "namespace": namespace},
            "spec": spec,
        }

    def refusal(*objects):
        try:
            jobtrail.dry_run(list(objects), kubeconfig=ns.kubeconfig)
        except jobtrail.SettingsError as error:
            return str(error)
        return ""

    account, new = (
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "app"}},
        f"{ns.name}-new",
    )
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": new}}
    there = config_map() | {"metadata": {"name": "settings", "namespace": new}}
    assert refusal(account, pod(serviceAccountName="app")) == refusal(namespace, there, pod(new)) == ""
    assert '"other" not found' in refusal(account, config_map("app"), pod(serviceAccountName="other"))
    assert "spec.restartPolicy" in refusal(account, pod(serviceAccountName="app", restartPolicy="Nevr"))
    assert "spec.restartPolicy" in refusal(namespace, pod(new, restartPolicy="Nevr"))
    assert "valid config key" in refusal(namespace, there | {"data": {"a b": "c"}}, pod(new))


def test_a_key_that_the_manifests_own_secret_lacks_is_refused_at_once(ns):
    def needs(key, **more):
        source = {"secretKeyRef": {"name": "login", "key": key, **more}}
        job = ns.manifest("true", container={"env": [{"name": "A", "valueFrom": source}]})
        return jobtrail.dry_run([secret(stringData={"user": "a"}), job], kubeconfig=ns.kubeconfig)

    apply(ns, secret(stringData={"user": "a", "dropped": "a"}))
    ns.patch("Secret", "login", {"stringData": {"theirs": "b"}})
    assert all([needs("user"), needs("theirs"), needs("dropped", optional=True)])
    with pytest.raises(
        jobtrail.SettingsError, match="'dropped' of secret/login, which has only theirs, user"
    ):
        needs("dropped")


@pytest.mark.parametrize("annotations", [FOR_THE_RUN, {}], ids=["for-the-run", "lasting"])
def test_requests_grow_with_the_objects_plus_the_workloads(ns, caplog, annotations):
    def requests(count):
        names = [f"x{count}-{number}" for number in range(count)]
        objects = [config_map() | {"metadata": {"name": name, "annotations": annotations}} for name in names]
        jobs = [ns.manifest("true", name=name, spec={"completions": 0}) for name in names]
        caplog.clear()
        with caplog.at_level("DEBUG", "jobtrail"):
            assert jobtrail.run(objects + jobs, kubeconfig=ns.kubeconfig, on_finish="keep").succeeded
        for name in names if annotations else ():
            assert len(ns.get("ConfigMap", name)["metadata"]["ownerReferences"]) == count
        return sum("/configmaps" in each for each in caplog.messages)

    assert 0 < requests(12) <= 6 * requests(3)  # their product would make it 16 times as many
