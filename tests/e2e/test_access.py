"""The shipped Roles are enough, and less access means less detail."""

import json

import pytest

from tests.e2e.command import advance, role, stepped


@pytest.fixture
def limited(ns, command):
    def start(rules, *arguments):
        return command(*arguments, "--kubeconfig", ns.kubeconfig_with(token=ns.token(rules)))

    return start


def without(rules, *, resource=None, verb=None):
    trimmed = [
        rule
        | {
            "resources": [r for r in rule["resources"] if r != resource],
            "verbs": [v for v in rule["verbs"] if v != verb],
        }
        for rule in rules
    ]
    return [rule for rule in trimmed if rule["resources"] and rule["verbs"]]


def test_the_role_for_waiting_gives_every_feature(ns, limited):
    ns.job("echo one; sleep 1", pod={"restartPolicy": "OnFailure"})
    ns.job("true", name="refused", container={"image": " busybox"})
    wait, refused = limited(role("wait"), "wait", "work"), limited(role("wait"), "wait", "refused")
    assert wait.exits(0).lines == ["one"]
    assert "no right" not in wait.stderr + refused.exits(3).stderr


def test_the_role_for_running_gives_every_feature(ns, limited, tmp_path):
    (manifest := tmp_path / "job.json").write_text(
        json.dumps(ns.manifest("echo one; sleep 1", spec={"ttlSecondsAfterFinished": 500}))
    )
    kept = limited(role("run"), "run", "-f", manifest, "--on-finish", "keep").exits(0)
    assert ns.get("Job", "work")["spec"]["ttlSecondsAfterFinished"] == 500
    replaced = limited(role("run"), "run", "-f", manifest, "--replace").exits(0)
    assert not ns.get("Job", "work")
    assert kept.lines == replaced.lines == ["one"]
    assert "no right" not in kept.stderr + replaced.stderr


@pytest.mark.parametrize(
    ("resource", "warning", "lines"),
    [("events", "list events", ["one"]), ("pods/log", "get pods/log", []), ("pods", "list pods", [])],
)
def test_a_missing_right_is_named_once_and_the_verdict_still_comes(ns, limited, resource, warning, lines):
    ns.job("echo one; sleep 3", spec={"completions": 1})
    wait = limited(without(role("wait"), resource=resource), "wait", "work").exits(0)
    assert wait.lines == lines
    assert (wait.stderr.count("no right"), wait.stderr.count(f"no right to {warning},")) == (1, 1)


def test_without_events_a_bad_image_is_still_found_to_be_stuck(ns, limited):
    ns.job("true", container={"image": "busybox:latst"})
    assert (
        "image-not-found"
        in limited(without(role("wait"), resource="events"), "wait", "work").exits(3, timeout=150).stderr
    )


def test_without_watch_it_polls(ns, limited):
    ns.job(**stepped("echo one; step 1; echo two; sleep 1"))
    wait = limited(without(role("wait"), verb="watch"), "wait", "work").shows("one")
    advance(ns, ns.running_pod(), 1)
    assert wait.exits(0).lines == ["one", "two"]
    assert wait.stderr.count("no right to watch jobs") == 1


def test_get_alone_is_enough_for_the_job(ns, limited):
    ns.job("echo one; sleep 2")
    rules = [
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get"]},
        *without(role("wait"), resource="jobs"),
    ]
    assert limited(rules, "wait", "work").exits(0).lines == ["one"]


@pytest.mark.timed
def test_no_right_to_read_jobs_is_one_line_with_the_fix(limited):
    [line] = (
        limited(without(role("wait"), resource="jobs"), "wait", "work")
        .exits(6, timeout=15)
        .stderr.splitlines()
    )
    assert "grant `get jobs`" in line


def test_no_right_to_delete_changes_no_exit_code(ns, limited):
    ns.job("sleep 600")
    wait = limited(role("wait"), "wait", "work", "--timeout", "1", "--on-give-up", "delete").exits(4)
    assert "Could not delete the Job" in wait.stderr
    assert "still in the cluster" in wait.stderr
