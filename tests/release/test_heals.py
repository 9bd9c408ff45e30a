"""A run that a release left at any point of a heal goes on, runs once more, and loses its placeholder."""

import asyncio

import pytest

import jobtrail
from tests.release.recorded import each_file, each_release_with
from tests.release.waits import going_on, lines_of

# What the cluster holds: the failed workload; that and a draft of the placeholder; the placeholder alone;
# the placeholder and the successor.
MOMENTS = ("failed", "draft", "placeholder", "successor")


def whole(recorded, show, **settings):
    return jobtrail.wait(jobtrail.Submission(**recorded["request"]), on_update=show, **settings)


def in_parts(_recorded, show, checkpoint, **settings):
    """As a triggerer does, which has no manifest."""

    async def parts():
        async for update in jobtrail.observe(checkpoint, **settings):
            show(update)
        return await jobtrail.clean_up(checkpoint, update, **settings)

    return asyncio.run(parts())


def go_on(recorded, moment, serve, wait=whole, **settings):
    """Returns the lines that were shown."""
    end = recorded["moments"]["successor"]["state"]
    server, seen = serve(recorded["moments"][moment]["state"]), []
    server.end_new_workloads_as(recorded["uid"], end)
    settings |= {"kubeconfig": server.kubeconfig, **recorded["options"]}
    outcome = wait(recorded, seen.append, **settings)

    assert outcome.status == "succeeded", outcome.report()
    assert [each.kind for each in outcome.heals] == ["memory"]
    uids = [each["metadata"]["uid"] for each in server.created]
    assert ([recorded["uid"], *uids] if moment == "successor" else uids) == [outcome.uid]
    workloads = server.of_kind(outcome.kind)
    spec = workloads[outcome.name]["spec"]
    [container] = spec.get("template", {"spec": spec})["spec"]["containers"]
    assert container["resources"]["limits"] == {"memory": "64Mi"}
    assert [name for name in workloads if "-heal-" in name] == []
    # The ConfigMap lasts for the run, so it must not have gone with an owner that was deleted.
    [source] = container["envFrom"]
    owners = server.of_kind("ConfigMap")[source["configMapRef"]["name"]]["metadata"]["ownerReferences"]
    assert outcome.uid in [each["uid"] for each in owners]
    return lines_of(seen)


@each_file("recorded", "heals")
@pytest.mark.parametrize(
    ("saved", "moment"), [(saved, moment) for at, saved in enumerate(MOMENTS) for moment in MOMENTS[at:]]
)
@pytest.mark.parametrize("wait", [whole, in_parts])
def test_a_checkpoint_of_that_moment_or_an_earlier_one_goes_on(recorded, saved, moment, wait, serve):
    before = recorded["moments"][saved]
    lines = go_on(recorded, moment, serve, wait, **going_on(before["checkpoint"], 15))
    assert before["shown"] + lines == recorded["lines"]


@each_file("recorded", "heals")
@pytest.mark.parametrize("moment", MOMENTS[1:])
def test_a_retry_under_the_same_id_goes_on(recorded, moment, serve):
    assert go_on(recorded, moment, serve, timeout=15)[-1:] == recorded["lines"][-1:]


@each_file("recorded", "heals")
@pytest.mark.parametrize(
    ("saved", "moment"), [("draft", "draft"), ("draft", "placeholder"), ("placeholder",) * 2]
)
def test_giving_up_starts_nothing_and_removes_the_placeholder(recorded, saved, moment, serve):
    server = serve(recorded["moments"][moment]["state"])
    checkpoint = jobtrail.Checkpoint.loads(recorded["moments"][saved]["checkpoint"])
    outcome = asyncio.run(jobtrail.give_up(checkpoint, kubeconfig=server.kubeconfig, **recorded["options"]))
    assert (outcome.succeeded, server.created) == (False, [])
    assert [name for name in server.of_kind(outcome.kind) if "-heal-" in name] == []


@each_release_with("recorded", "overtaken-heal")
@pytest.mark.parametrize(("wait", "resumes"), [(whole, True), (in_parts, True), (whole, False)])
def test_a_job_that_succeeded_beside_its_draft_does_not_run_again(recorded, wait, resumes, serve):
    server, seen = serve(recorded["state"]), []
    settings = going_on(recorded["checkpoint"], 15) if resumes else {"timeout": 15}
    outcome = wait(recorded, seen.append, kubeconfig=server.kubeconfig, **settings, **recorded["options"])
    assert (outcome.status, outcome.uid, lines_of(seen)) == ("succeeded", recorded["uid"], ["one"])
    assert (server.created, list(server.of_kind("Job"))) == ([], ["work"])


@each_release_with("recorded", "heals/pod")
def test_a_pod_that_is_kept_for_a_retry_is_removed_by_a_run_on_the_next_day(recorded, serve):
    server = serve(state := recorded["moments"]["successor"]["state"])
    server.end_new_workloads_as(recorded["uid"], state)
    settings = {"kubeconfig": server.kubeconfig, "timeout": 15}
    assert whole(recorded, None, **settings, **recorded["options"]).fate == "kept"
    server.pass_time(25 * 3600)
    jobtrail.run(recorded["request"]["job"][-1] | {"metadata": {"name": "other"}}, **settings)
    assert "work" not in server.of_kind("Pod")
