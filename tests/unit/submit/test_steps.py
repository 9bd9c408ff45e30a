"""Whose earlier work a request goes on with, what it refuses, and what the Job that it starts is like."""

import copy
from dataclasses import replace

import pytest

from jobtrail import Options, SettingsError, Submission
from jobtrail.api.plans import plans_for
from jobtrail.hosts import StepSubmission
from jobtrail.kube.parsing import parse_workload
from jobtrail.manifests.documents import Source
from jobtrail.model.kinds import JOB
from jobtrail.model.record import Record
from jobtrail.model.snapshot import Condition
from jobtrail.submit.leftovers import has_expired, in_order_of_going
from jobtrail.submit.obstacles import Obstacle
from jobtrail.submit.steps import Existing, still_at_work
from tests.unit.builders import MPIJOB, PYTORCHJOB, job, pod, running

NOW = 1000
DONE = {"jobtrail/outcome": Record("succeeded").dumps(), "jobtrail/log-unread": None}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "web"},
    "spec": {"template": {"spec": {"containers": [{"name": "web"}]}}},
}


def manifest(name="load-", image="etl:1", **spec):
    template = {"spec": {"containers": [{"name": "main", "image": image}]}}
    metadata = {"generateName" if name.endswith("-") else "name": name, "labels": {"app": "etl"}}
    return {"kind": "Job", "metadata": metadata, "spec": {"template": template, **spec}}


def settings(day):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"day": day}}


def plans(*objects, run_id="a", by=Submission, **options):
    sources = [Source(copy.deepcopy(each)) for each in objects or [manifest()]]
    return plans_for(by(sources, run_id) if run_id else by(sources), sources, Options.parse(options))[0]


def made(plan, condition=None, annotations=None, **fields):
    """The Job that a plan creates, as it is later."""
    body = plan.body(Existing(), "an earlier request", NOW)
    body["metadata"]["uid"] = body["metadata"]["name"]
    created = parse_workload(JOB, body)
    annotations = {key: value for key, value in (created.annotations | (annotations or {})).items() if value}
    conditions = (Condition(condition, True, since=NOW),) if condition else ()
    return replace(created, conditions=conditions, annotations=annotations, **fields)


def step(plan, *earlier, namesake=None, at=NOW, among=()):
    plan = plan.identified(earlier, {each.work.part for each in (plan, *among)})
    ours = [each for each in earlier if each.labels["jobtrail/run"] == plan.run_label]
    found = plan.next_step(Existing(ours, namesake), "this request", at)
    return found.id if isinstance(found, Obstacle) else found.action


@pytest.mark.parametrize(
    ("earlier", "options", "action"),
    [
        ({}, {}, "reattach"),
        ({"condition": "Complete"}, {}, "reattach"),
        ({"condition": "Failed"}, {}, "create"),
        ({"condition": "Failed", "annotations": DONE}, {}, "reattach"),  # by its main container
        (
            {"condition": "Complete", "annotations": {"jobtrail/outcome": Record("failed").dumps()}},
            {},
            "create",
        ),
        ({"annotations": {"jobtrail/outcome": Record("stopped").dumps()}}, {}, "create"),
        ({"annotations": {"jobtrail/suspended": "true"}, "suspended": True}, {}, "earlier-try-running"),
        (
            {"annotations": {"jobtrail/suspended": "true"}, "suspended": True, "condition": "Suspended"},
            {},
            "create",
        ),
        ({"annotations": {"jobtrail/suspended": "true"}}, {}, "reattach"),
        ({"deleting": True}, {}, "create"),
        ({"condition": "Complete", "annotations": {"jobtrail/round": "old"}}, {}, "create"),
        ({"annotations": {"jobtrail/round": "old"}}, {}, "delete"),
        ({"annotations": {"jobtrail/round": "old"}}, {"on_give_up": "keep"}, "reattach"),
        ({"condition": "Failed", "annotations": {"jobtrail/original": "{}"}}, {}, "close"),
        (
            {"annotations": {"jobtrail/original": "{}", "jobtrail/healing": "[]"}},
            {"heal": "node"},
            "reattach",
        ),
    ],
)
def test_a_repeated_request_never_leaves_two_running(earlier, options, action):
    assert step(*plans(**options), made(*plans(), **earlier)) == action


def test_a_workload_is_the_same_with_or_without_neighbours():
    [alone], both = plans(manifest("a-")), plans(manifest("b-"), manifest("a-"), settings("monday"))
    assert step(alone, *map(made, both)) == "reattach"
    assert [step(each, made(alone), among=both) for each in both] == ["create", "reattach"]


OTHER_WORK = [
    [manifest(image="etl:2"), settings("monday")],
    [manifest(), settings("tuesday")],
    [manifest("export-"), settings("monday")],
]


@pytest.mark.parametrize("other", OTHER_WORK)
@pytest.mark.parametrize("condition", [None, "Complete"])
def test_a_persons_id_is_refused_for_other_work_and_a_hosts_is_not(other, condition):
    earlier = made(*plans(manifest(), settings("monday")), condition)
    with pytest.raises(SettingsError, match="run_id: is taken by other work"):
        step(*plans(*other), earlier)
    assert step(*plans(*other, by=StepSubmission, replace=True), earlier) == "reattach"


@pytest.mark.parametrize("other", OTHER_WORK)
def test_other_work_runs_after_a_failure_or_with_replace(other):
    [first] = plans(manifest(), settings("monday"))
    assert step(*plans(*other), made(first, "Failed")) == "create"
    assert step(*plans(*other, replace=True), made(first, "Complete")) == "create"


def test_replace_waits_for_other_work_that_still_runs():
    assert step(*plans(manifest(image="etl:2"), replace=True), made(*plans())) == "earlier-try-running"


def test_a_blank_id_is_an_error():
    with pytest.raises(SettingsError, match="must not be blank"):
        plans(run_id=" ")


def test_another_runs_finished_job_makes_way_once_that_run_has_had_time_to_read_it():
    [monday], [tuesday] = plans(manifest("load"), run_id="monday"), plans(manifest("load"), run_id="tuesday")
    assert step(tuesday, namesake=made(monday, "Complete", DONE)) == "delete"
    assert step(tuesday, namesake=made(monday, "Complete")) == "name-in-use"
    assert step(tuesday, namesake=made(monday, "Complete"), at=NOW + 61) == "delete"
    with pytest.raises(SettingsError, match="has not finished"):
        step(tuesday, namesake=made(monday))
    with pytest.raises(SettingsError, match="did not submit it"):
        step(tuesday, namesake=job("Complete"))


@pytest.mark.parametrize(
    ("objects", "options", "at_first", "in_the_end"),
    [
        ([manifest()], {}, 86400, "86400"),
        ([manifest()], {"keep_for": "5m"}, 3600, "300"),
        ([manifest(ttlSecondsAfterFinished=0)], {"keep_for": "5h"}, 3600, "0"),
        ([manifest()], {"on_finish": "keep"}, None, None),
        ([manifest()], {"on_finish": "keep", "keep_for": "2h"}, 7200, "7200"),
        ([manifest(), DEPLOYMENT], {}, None, None),
    ],
)
def test_a_job_has_its_ttl_from_the_start(objects, options, at_first, in_the_end):
    created = made(*plans(*objects, **options))
    assert (created.ttl, created.annotations.get("jobtrail/ttl-seconds")) == (at_first, in_the_end)


def test_what_was_kept_expires_after_its_end_and_never_with_its_log_unread():
    [plan] = plans(keep_for=60)
    assert [has_expired(made(plan, "Complete", DONE), NOW + age) for age in (59, 61)] == [False, True]
    assert [has_expired(made(plan, "Complete"), NOW + age) for age in (61, 3601)] == [False, True]
    assert not has_expired(made(plan), NOW + 10**6)


def test_a_quota_gets_the_place_of_the_oldest_that_no_one_needs():
    own = made(*plans(run_id="own"), "Complete", DONE, created_at=1)
    unread = made(*plans(run_id="unread"), "Complete", created_at=2)
    for_good = made(*plans(run_id="for good", on_finish="keep"), "Complete", DONE, created_at=3)
    old, new = (made(*plans(run_id=str(at)), "Complete", DONE, created_at=at) for at in (4, 5))
    assert in_order_of_going([new, own, unread, for_good, old], own.labels["jobtrail/id"]) == [old, new]


def test_a_generated_name_fits_a_label():
    assert len(plans(manifest("n" * 100 + "-"))[0].name(Existing())) == 63


@pytest.mark.parametrize(
    ("kind", "waited_for"), [(MPIJOB, ["launcher"]), (PYTORCHJOB, ["launcher", "worker"])]
)
def test_a_retry_waits_for_a_failed_trys_pods_unless_they_only_idle(kind, waited_for):
    roles = ("launcher", "worker")
    pods = [
        pod(running(), name=role, labels={kind.pod_label: "work", kind.pods[0].role: role}) for role in roles
    ]
    assert [each.name for each in still_at_work(pods, kind, "", [job("Failed", kind=kind)])] == waited_for
