"""Cases of where the time went."""

import pytest

from tests.simulation.scenario import FOR_GOOD, Interruption, Invocation, Work
from tests.simulation.test_cases import last, play

SLOW = {"work": Work(queued=True, interval=5), "events": ((0, "queue-full", 40), (0, "nodes-busy", 100))}


def about(**seconds):
    return pytest.approx(seconds, abs=3)


def notable(process):
    return {name: seconds for name, seconds in process.outcome.stage_seconds.items() if seconds > 3}


@pytest.mark.parametrize(
    "invocations",
    [
        [Invocation()],
        [Invocation(in_parts=True)],
        [Invocation(interruption=Interruption("kill", 12, delay=60)), Invocation("resume", 30)],
        [Invocation(interruption=Interruption("kill", 12, delay=10)), Invocation("resume", 300)],
    ],
    ids=["watched", "in parts", "deferred", "resumed after its end"],
)
def test_a_queue_and_busy_nodes(invocations):
    process = last(**SLOW, invocations=tuple(invocations))
    assert notable(process) == about(queue=40, scheduling=60, running=20)
    assert bool(process.earlier) == (len(invocations) == 2)


def test_a_job_that_nobody_watched():
    process = last(**SLOW, submits=False, invocations=(Invocation(after=300),))
    assert notable(process)["running"] == 20
    assert sum(process.outcome.stage_seconds.values()) == pytest.approx(120, abs=5)


def test_a_retry_that_finds_a_success_gives_what_the_first_wait_saw():
    first, again = play(
        nodes=(30,), identity="person", invocations=(Invocation(), Invocation("again"))
    ).processes
    assert again.outcome.stage_seconds == first.outcome.stage_seconds
    assert first.outcome.stage_seconds["sandbox"] >= 25


def test_a_full_quota_counts_as_a_queue():
    assert last(events=((0, "quota-full", 50),)).outcome.stage_seconds["queue"] >= 50


def test_a_heal_keeps_the_time_before_it():
    process = last(nodes=(FOR_GOOD, "sound"), options={"heal": "node"})
    seconds = process.outcome.stage_seconds
    assert seconds["sandbox"] >= 40
    assert sum(seconds.values()) == pytest.approx(process.ended_at - process.began_at, abs=3)


def test_pods_that_overlap_count_once():
    assert notable(last(work=Work("indexed", interval=5))) == about(running=20)
