"""A saved Rundeck job still runs, and after an upgrade its step finds the Job that the release started."""

import pytest

from tests.release import surface
from tests.release.recorded import each_entry, each_file, losses
from tests.release.steps import start_step, write_files
from tests.support import ROOT

# CHANGELOG.md has the upgrade step for each.
_CHANGED_ON_PURPOSE = {("on_finish", "default")}


@each_entry(("provider", "fields"), "rundeck-providers")
def test_a_provider_keeps_its_fields_and_requires_no_more(provider, fields):
    today = surface.rundeck_providers(ROOT)[provider]
    relied_on = {
        name: {
            key: field[key]
            for key in ("default", "scope")
            if field[key] is not None and (name, key) not in _CHANGED_ON_PURPOSE
        }
        for name, field in fields.items()
    }
    assert losses(relied_on, today) == []
    assert required(today) <= required(fields)


def required(fields):
    return {name for name, field in fields.items() if field["required"] and field["default"] is None}


def follow(home, fields, execution, retry_of=0):
    """What a step prints, up to the line in which its pod says who it is. The step is then killed."""
    lines = []
    with start_step(ROOT, home, fields | {"timeout": "20"}, execution, retry_of) as step:
        for line in step.stdout:
            lines.append(line.strip())
            if line.startswith("I am"):
                break
        step.kill()
    return lines


@each_file("recorded", "rundeck")
def test_a_retry_follows_the_job_of_the_same_step(recorded, serve, tmp_path):
    server = serve(recorded["state"])
    write_files(tmp_path, recorded["files"])
    for (execution, fields), line in zip(recorded["steps"], recorded["lines"], strict=True):
        assert line in follow(tmp_path, fields, 42, retry_of=execution)
    assert server.created == []


@each_file("recorded", "rundeck-records")
@pytest.mark.parametrize("retry_of", [0, 41], ids=["a later execution", "a retry"])
def test_a_job_that_was_left_running_is_adopted(recorded, retry_of, serve, tmp_path):
    server = serve(recorded["state"])
    write_files(tmp_path, recorded["files"])
    _, fields = recorded["steps"][-1]
    assert recorded["lines"][0] in follow(tmp_path, fields, 42, retry_of)
    assert server.created == []
