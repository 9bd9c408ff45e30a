"""Reads what the recorder wrote, for every release."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
RELEASES = sorted(folder.name for folder in DATA.glob("*/"))


def read(commit, name):
    return json.loads((DATA / commit / f"{name}.json").read_text("utf-8"))


def each_entry(argument, name, wanted=lambda value: True):
    """Run a test on each entry of NAME.json, as a key and its value."""
    cases = [
        pytest.param(key, value, id=f"{commit}-{key}")
        for commit in RELEASES
        for key, value in read(commit, name).items()
        if wanted(value)
    ]
    return pytest.mark.parametrize(argument, cases)


def each_file(argument, folder):
    """Run a test on each file in a folder."""
    return each_release_with(argument, f"{folder}/*")


def each_release_with(argument, name):
    """Run a test on NAME.json, which not every release has."""
    files = sorted(DATA.glob(f"*/{name}.json"))
    assert files, f"nothing is recorded as {name}"
    cases = [
        pytest.param(json.loads(f.read_text("utf-8")), id=f"{f.relative_to(DATA).parts[0]}-{f.stem}")
        for f in files
    ]
    return pytest.mark.parametrize(argument, cases)


def losses(stored, today, path=""):
    """Where `today` lacks or has changed something that was stored. A mapping may have gained keys."""
    if isinstance(stored, dict) and isinstance(today, dict):
        missing = [f"{path}/{key} is gone" for key in stored if key not in today]
        kept = [key for key in stored if key in today]
        return missing + [loss for key in kept for loss in losses(stored[key], today[key], f"{path}/{key}")]
    if isinstance(stored, list) and isinstance(today, list) and len(stored) == len(today):
        return [loss for at, each in enumerate(stored) for loss in losses(each, today[at], f"{path}/{at}")]
    return [] if stored == today else [f"{path} was {stored!r}, and is {today!r}"]
