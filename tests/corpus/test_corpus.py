"""The corpus as a test, of the cause and of the treatment."""

import pytest

from jobtrail.diagnosis.rules import built_in
from tests.corpus.scoring import CAUSE_OF, entries, finding_for, score
from tests.support import ROOT


@pytest.mark.parametrize(
    ("part", "right", "too_soon"),
    [
        ("studied", 206, ["claim-missing", "config-missing"]),
        ("held_out", 67, ["config-missing"]),
        ("fresh", 52, []),
    ],
)
def test_the_rules_do_no_worse_than_they_did(part, right, too_soon):
    """docs/corpus.md says why a missing object is still given up on soon."""
    found = score(part)
    assert len(found.right) >= right
    assert sorted(finding_for(entry).rule.id for entry in found.given_up_too_soon) == too_soon
    assert found.waited_for_ever == []


@pytest.mark.parametrize("part", ["studied", "held_out", "fresh"])
def test_the_docs_give_todays_scores(part):
    total, (right, *others) = len(entries(part)), map(len, score(part))
    cells = [f"{total} {part.replace('_', ' ')}", f"{right} ({right / total:.0%})", *map(str, others)]
    assert f"| {' | '.join(cells)} |" in (ROOT / "docs/corpus.md").read_text("utf-8")


def test_the_causes_are_those_of_rules_that_exist():
    assert CAUSE_OF.keys() <= {rule.id for rule in built_in()}
