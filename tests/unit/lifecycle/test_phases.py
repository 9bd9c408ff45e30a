"""The table is whole, and the architecture page shows the one that runs."""

from jobtrail.lifecycle.phases import TRANSITIONS, Phase, Result
from tests.support import ROOT


def test_a_signal_in_any_phase_leads_to_the_clean_up():
    for phase in set(Phase) - {Phase.CLEAN_UP, Phase.DONE}:
        assert TRANSITIONS[phase][Result.CUT_SHORT] is Phase.CLEAN_UP


def test_only_the_clean_up_ends_a_wait():
    assert [phase for phase, after in TRANSITIONS.items() if Phase.DONE in after.values()] == [Phase.CLEAN_UP]


def test_the_architecture_page_has_every_transition_and_no_other():
    page = (ROOT / "docs/architecture.md").read_text()
    rows = [
        [cell.strip(" `") for cell in line.split("|")[1:4]] for line in page.splitlines() if line[:3] == "| `"
    ]
    shown = {tuple(row) for row in rows if row[0] in Phase.__members__}
    assert shown == {(a.name, by.name, b.name) for a, after in TRANSITIONS.items() for by, b in after.items()}
