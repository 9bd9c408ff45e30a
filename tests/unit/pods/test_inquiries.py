"""What Kueue or the scheduler has left unsaid is looked up, seldom, and never guessed."""

import asyncio
from dataclasses import replace
from decimal import Decimal
from unittest.mock import AsyncMock

import pytest

from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.kube.queues import capacity_of, least_requests
from jobtrail.model.snapshot import Admission, Condition
from jobtrail.pods.inquiries import Inquiries
from tests.unit.builders import job, snapshot, unschedulable

OURS = Admission(uid="ours", name="ours", queue="a", shape="big", requests={"cpu": Decimal(4)})
TOO_LARGE = Condition("QuotaReserved", False, "Pending", "request (4) > maximum capacity (2)")
TWIN = replace(OURS, uid="twin", name="twin", conditions=(TOO_LARGE,))
SKIPPED = snapshot(job(suspended=True), admissions=(OURS,), cluster_time=5)
TAINTED = "0/1 nodes are available: 1 node(s) had untolerated taint(s)."


@pytest.fixture
def api():
    """It has no rights, until a test gives it some."""
    api = AsyncMock(Api)
    for read in (api.queue_capacity, api.some_admissions, api.some_taints):
        read.side_effect = ApiError("no right", 403)
    return api


def rule(inquiries, seen):
    [finding] = Diagnoser().diagnose(asyncio.run(inquiries.added_to(seen))).findings
    return finding.rule.id


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (TWIN, "queue-too-small"),
        (replace(TWIN, shape="bigger"), "queue-not-judged"),
        (replace(TWIN, queue="b"), "queue-not-judged"),
        (replace(TWIN, active=False), "queue-not-judged"),
    ],
)
def test_only_what_kueue_told_a_twin_holds_for_ours(api, other, expected):
    api.some_admissions.side_effect = [(OURS, other)]
    assert rule(Inquiries(api), SKIPPED) == expected


def test_it_holds_after_the_twin_has_gone_and_until_kueue_says_otherwise(api):
    full = replace(TWIN, conditions=(replace(TOO_LARGE, message="insufficient unused quota"),))
    api.some_admissions.side_effect, inquiries = [(TWIN,), (), (full,)], Inquiries(api)
    for expected in ("queue-too-small", "queue-too-small", "queue-waiting"):
        assert rule(inquiries, SKIPPED) == expected
        inquiries.forget()


@pytest.mark.parametrize(("cpus", "expected"), [(2, "queue-too-small"), (4, "queue-not-judged")])
def test_the_queue_itself_tells_whether_it_could_ever_hold_ours(api, cpus, expected):
    api.queue_capacity.side_effect = [("team", {"cpu": Decimal(cpus)})]
    assert rule(Inquiries(api), SKIPPED) == expected


def test_a_day_in_a_queue_costs_few_reads(api):
    inquiries = Inquiries(api)
    for second in (*range(60), *range(60, 86400, 600)):
        assert rule(inquiries, replace(SKIPPED, cluster_time=second)) == "queue-not-judged"
    assert api.some_admissions.call_count == 6


@pytest.mark.parametrize(
    ("cohort", "limit", "cpus"),
    [
        ({}, {}, 3),
        ({"cohortName": "all"}, {"borrowingLimit": "500m"}, 4),
        ({"cohort": "all"}, {}, "Infinity"),
    ],
)
def test_a_queue_holds_what_its_flavors_have_and_may_borrow(cohort, limit, cpus):
    flavors = [{"resources": [{"name": "cpu", "nominalQuota": quota} | limit]} for quota in (1, "2000m")]
    assert capacity_of({"spec": {"resourceGroups": [{"flavors": flavors}]} | cohort}) == {
        "cpu": Decimal(cpus)
    }


def test_a_workload_that_may_be_admitted_in_part_asks_for_its_least():
    container = {"resources": {"requests": {"cpu": "500m"}, "limits": {"cpu": 2, "gpu": 1}}}
    pod_set = {"count": 10, "minCount": 4, "template": {"spec": {"containers": [container]}}}
    assert least_requests([pod_set]) == {"cpu": 2, "gpu": 4}


@pytest.mark.parametrize(
    ("taints", "expected"),
    [
        ({"node.kubernetes.io/disk-pressure"}, "nodes-short-of-disk"),
        ({"node.kubernetes.io/not-ready", "gpu"}, "nodes-unavailable"),
        ({"gpu"}, "no-node-fits"),
        (ApiError("no right", 403), "no-node-fits"),
    ],
)
def test_the_nodes_tell_which_taint_the_scheduler_means(api, taints, expected):
    api.some_taints.side_effect = [taints]
    assert rule(Inquiries(api), snapshot(unschedulable(TAINTED))) == expected
