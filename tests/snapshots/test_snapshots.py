import pytest

from tests.snapshots import OUTPUT
from tests.snapshots.shell import transcript
from tests.snapshots.stories import STORIES


@pytest.mark.parametrize("name", STORIES)
def test_the_output_is_as_recorded(name):
    recorded = (OUTPUT / f"{name}.txt").read_text("utf-8")
    assert transcript(STORIES[name]) == recorded, "if the change is meant, run `make snapshots`"
