import json

import pytest

from jobtrail import SettingsError
from jobtrail.manifests import copies
from jobtrail.manifests.templates import Origin

GENERATED = {
    f"{prefix}{key}": value
    for prefix in ("", "batch.kubernetes.io/")
    for key, value in {"controller-uid": "u1", "job-name": "load"}.items()
}
POD = {"containers": [{"name": "main", "image": "etl"}]}
OWNERS = [{"kind": "CronJob", "name": "nightly", "uid": "u0"}]


def stored(annotations=None, **spec):
    labels = GENERATED | {"app": "etl", "jobtrail/run": "r"}
    template = {"metadata": {"labels": labels, "annotations": {"mesh": "off"}}, "spec": POD}
    metadata = {"name": "load", "uid": "u1", "resourceVersion": "7", "ownerReferences": OWNERS}
    return {
        "metadata": metadata | {"labels": labels | {"team": "data"}, "annotations": annotations},
        "spec": {"selector": {"matchLabels": {"controller-uid": "u1"}}, "template": template} | spec,
        "status": {"succeeded": 1},
    }


def test_only_what_the_server_and_the_last_run_added_is_dropped():
    job = stored({"helm.sh/hook": "test", "jobtrail/outcome": "{}"}, suspend=True, backoffLimit=2)
    template = {"metadata": {"labels": {"app": "etl"}, "annotations": {"mesh": "off"}}, "spec": POD}
    same, other = copies.under_its_own_name(job), Origin.parse("Job.batch/load").job(job).body
    assert same["spec"] == other["spec"] == {"backoffLimit": 2, "template": template}
    assert other["metadata"] == {"generateName": "load-rerun-", "labels": {"app": "etl", "team": "data"}}
    assert same["metadata"] == {
        "name": "load",
        "labels": {"app": "etl", "team": "data"},
        "annotations": {"helm.sh/hook": "test"},
        "ownerReferences": OWNERS,
    }


def test_a_job_that_took_its_labels_from_its_pods_does_so_again():
    del (job := stored())["metadata"]["labels"]["team"]
    assert "labels" not in copies.under_its_own_name(job)["metadata"]


def test_a_selector_of_the_users_own_stays_only_where_no_other_job_has_it():
    job = stored(manualSelector=True)
    same = copies.under_its_own_name(job)["spec"]
    assert same["selector"]["matchLabels"].items() <= same["template"]["metadata"]["labels"].items()
    assert not {"selector", "manualSelector"} & copies.under_a_new_name("load", job).body["spec"].keys()


@pytest.mark.parametrize("deadline", [None, 600])
def test_a_job_that_was_stopped_gets_its_limits_back(deadline):
    before = {"jobtrail/before-stop": json.dumps({"parallelism": 3, "activeDeadlineSeconds": deadline})}
    spec = copies.under_its_own_name(stored(before, parallelism=0, activeDeadlineSeconds=1))["spec"]
    assert (spec["parallelism"], spec.get("activeDeadlineSeconds")) == (3, deadline)


def test_a_job_that_was_held_to_resume_indexes_gets_its_parallelism_back():
    job = stored({"jobtrail/held": "4"}, parallelism=0)
    assert copies.under_its_own_name(job)["spec"]["parallelism"] == 4


@pytest.mark.parametrize(
    ("job", "why"),
    [
        (stored({"jobtrail/owns": "secret/login"}), "needs secret/login, which lasts only for the run"),
        (stored(template={"spec": POD | {"subdomain": "peers"}}), "find each other by its name"),
    ],
)
def test_a_copy_that_could_not_work_is_refused(job, why):
    with pytest.raises(SettingsError, match=why):
        copies.under_a_new_name("load", job)
