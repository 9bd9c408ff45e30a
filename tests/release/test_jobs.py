"""A retry after an upgrade finds what the release left in the cluster, and starts no twin."""

import copy

import jobtrail
from tests.release.recorded import each_file, each_release_with, read


def retry(recorded, serve, **settings):
    """Whatever it starts succeeds at once."""
    server, success = serve(recorded["state"]), read("b323af3", "jobs/long-name")
    server.end_new_workloads_as(success["workloads"][0]["uid"], success["state"])
    server.pass_time(120)  # a Job that has only just ended does not make way yet
    submission = jobtrail.Submission(**recorded["request"])
    return server, jobtrail.wait(submission, kubeconfig=server.kubeconfig, timeout=10, **settings)


def parts(outcome):
    return outcome.workloads or [outcome]


@each_file("recorded", "jobs")
def test_a_retry_runs_only_what_failed_or_was_suspended(recorded, serve):
    server, outcome = retry(recorded, serve)
    new = (each["metadata"]["uid"] for each in server.created)
    wanted = [each["uid"] if each["status"] == "succeeded" else next(new) for each in recorded["workloads"]]
    assert [each.uid for each in parts(outcome)] == wanted
    assert (outcome.status, list(new)) == ("succeeded", [])


@each_file("recorded", "jobs")
def test_another_id_does_not_take_the_releases_work(recorded, serve):
    other = recorded | {"request": recorded["request"] | {"run_id": "another"}}
    server, outcome = retry(other, serve, replace=True)
    uids = [each.uid for each in parts(outcome)]
    assert sorted(uids) == sorted(each["metadata"]["uid"] for each in server.created)


@each_file("recorded", "jobs")
def test_a_success_is_kept_for_the_next_retry_and_not_for_good(recorded, serve):
    server, first = retry(recorded, serve)
    created = list(server.created)
    assert all("ttlSecondsAfterFinished" in server.of_kind("Job")[each.name]["spec"] for each in parts(first))
    again = jobtrail.wait(
        jobtrail.Submission(**recorded["request"]), kubeconfig=server.kubeconfig, timeout=10
    )
    assert ([each.uid for each in parts(again)], server.created) == (
        [each.uid for each in parts(first)],
        created,
    )


def test_another_round_runs_again(commit, serve):
    recorded = read(commit, "jobs/new-round")
    recorded["request"]["round"] = "3"
    server, outcome = retry(recorded, serve)
    assert [each["metadata"]["uid"] for each in server.created] == [outcome.uid]


def test_the_ttl_that_the_release_raised_is_restored(commit, serve):
    recorded = read(commit, "jobs/short-ttl")
    server, outcome = retry(recorded, serve, on_finish="keep")
    ttl = server.of_kind("Job")[outcome.name]["spec"]["ttlSecondsAfterFinished"]
    assert ttl == recorded["request"]["job"]["spec"]["ttlSecondsAfterFinished"]


@each_release_with("recorded", "jobs/companions")
def test_what_lasts_for_the_run_goes_with_its_job_and_the_rest_stays(recorded, serve):
    server, _ = retry(recorded, serve, on_finish="delete")
    assert [each["metadata"]["name"] for each in server.objects] == ["settings"]


@each_release_with("recorded", "jobs/companions")
def test_a_field_that_the_release_applied_is_removed_once_the_manifest_drops_it(recorded, serve):
    recorded = copy.deepcopy(recorded)
    del recorded["request"]["job"][0]["data"]["DROPPED"]
    recorded["request"]["run_id"] = "another"
    server, _ = retry(recorded, serve, replace=True)
    assert server.of_kind("ConfigMap")["settings"]["data"] == {"DAY": "monday"}
