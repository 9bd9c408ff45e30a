"""What a release stored opens whole in every later one."""

import json
from pathlib import Path

import pytest

from jobtrail import Checkpoint, SettingsError

STORED = (Path(__file__).parent / "data" / "checkpoint-1.json").read_text()


def keeps(stored, saved):
    """Whether `saved` has all that was stored. It may have more."""
    if isinstance(stored, dict):
        return all(key in saved and keeps(value, saved[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(saved) and all(map(keeps, stored, saved))
    return stored == saved


def test_format_1_opens_whole():
    checkpoint = Checkpoint.loads(STORED)
    [run] = checkpoint.pods["pod-uid"].runs
    assert (run.cursor.stamp, run.exit.code, checkpoint.verdict.status) == (
        1800000000123456789,
        137,
        "failed",
    )
    assert keeps(json.loads(STORED), json.loads(checkpoint.dumps()))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 99}', "has format 99"),
        (STORED[:100], "is damaged"),
        ("[]", "is damaged"),
        ('{"version": 1}', "is damaged"),
    ],
)
def test_what_cannot_be_opened_is_refused_by_name(text, complaint):
    with pytest.raises(SettingsError, match=complaint):
        Checkpoint.loads(text)
