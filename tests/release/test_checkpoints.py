"""A checkpoint that a release saved opens whole, and a wait goes on from it as that release would."""

import json

import pytest

import jobtrail
from jobtrail import Checkpoint
from tests.release.recorded import each_file, losses, read
from tests.release.waits import going_on, resume


@each_file("saved", "checkpoints")
@pytest.mark.parametrize("saved_again", [False, True], ids=["as it is", "saved again"])
def test_a_wait_goes_on_from_it(saved, saved_again, serve):
    text = Checkpoint.loads(saved["text"]).dumps() if saved_again else saved["text"]
    today, released = resume(saved["name"], text, serve(saved["state"]).kubeconfig), dict(saved["resumed"])
    notices = released.pop("notices")
    assert losses(released, today) == []
    # Notices may be reworded. But those that were stored are given, and nothing is said of a pod again.
    unsaid = [notice["text"] for notice in json.loads(saved["text"])["unsaid"]]
    assert [each for each in today["notices"] if each in unsaid] == unsaid
    for pod, *_ in released["attempts"]:
        assert sum(pod in each for each in today["notices"]) <= sum(pod in each for each in notices)


def test_a_rewound_one_shows_the_log_from_its_start(commit, serve):
    saved = read(commit, "checkpoints/mid-log")
    text = Checkpoint.loads(saved["text"]).rewound().dumps()
    lines = resume(saved["name"], text, serve(saved["state"]).kubeconfig)["lines"]
    assert lines == [str(number) for number in range(1, 41)]


def test_one_that_was_saved_before_its_wait_began_starts_that(commit, serve):
    text, saved = read(commit, "unfinished-checkpoints/new")["text"], read(commit, "checkpoints/verdict")
    assert resume("work", text, serve(saved["state"]).kubeconfig)["lines"] == ["one"]


def test_a_grace_that_had_begun_does_not_start_again(commit, serve):
    saved = read(commit, "unfinished-checkpoints/grace-clock")
    for each in saved["state"]["objects"]:
        if each["kind"] == "Event":  # the kubelet fails again, which ends a wait whose grace is spent
            each["metadata"]["resourceVersion"] += "0"
    outcome = jobtrail.wait(
        saved["name"],
        kubeconfig=serve(saved["state"]).kubeconfig,
        rules=json.dumps([{"id": "image-never-pulled", "grace": int(saved["spent"])}]),
        **going_on(saved["text"], 10),
    )
    assert (outcome.status, outcome.rule) == ("stuck", "image-never-pulled")


@pytest.mark.parametrize(
    ("today", "lost"),
    [
        ({"runs": [{"read": True, "new": 1}], "new": 1}, []),
        ({"runs": [{}]}, ["/runs/0/read is gone"]),
        ({"runs": [{"read": False}]}, ["/runs/0/read was True, and is False"]),
        ({"runs": []}, ["/runs was [{'read': True}], and is []"]),
    ],
)
def test_the_comparison_allows_additions_and_nothing_else(today, lost):
    assert losses({"runs": [{"read": True}]}, today) == lost
