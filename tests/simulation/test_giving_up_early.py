"""Cases of `observe(gives_up=True)`, after which a worker observes again and cleans up."""

import pytest

from tests.simulation.scenario import NAME, SECOND_NAME, Invocation, Reader, Work
from tests.simulation.test_cases import LONG, last, play

AS_TRIGGER = Invocation(in_parts=True, as_trigger=True)


@pytest.mark.parametrize("on_give_up", ["stop", "suspend", "delete", "keep"])
@pytest.mark.parametrize(
    "scenario",
    [{"work": Work(flaw="image")}, {"work": LONG, "options": {"timeout": 20}}],
    ids=["stuck", "timed out"],
)
def test_the_ending_is_that_of_a_single_call(scenario, on_give_up):
    def ending(invocation):
        options = scenario.get("options", {}) | {"on_give_up": on_give_up}
        outcome = last(work=scenario["work"], options=options, invocations=(invocation,)).outcome
        return outcome.status, outcome.reason, outcome.rule, outcome.fix, outcome.fate, outcome.details

    assert ending(AS_TRIGGER) == ending(Invocation())


@pytest.mark.parametrize("names", [(NAME,), (NAME, SECOND_NAME)], ids=["one", "two"])
@pytest.mark.parametrize(("as_trigger", "is_prompt"), [(True, True), (False, False)])
def test_the_work_stops_although_nobody_comes_to_clean_up(names, as_trigger, is_prompt):
    late = Invocation(in_parts=True, as_trigger=as_trigger, reader=Reader("stalls", 1, seconds=100))
    world = play(work=LONG, names=names, options={"timeout": 20}, invocations=(late,))
    stopped_at = min(each.time for each in world.writes if each.time > 15)
    assert (stopped_at < 30, world.processes[0].outcome.status) == (is_prompt, "timed-out")
