"""Scenarios written out by hand: each keeps every invariant, and has the ending that a user would expect."""

from dataclasses import replace

import pytest

from jobtrail import Lines, Notice
from tests.simulation.network import Fault
from tests.simulation.process import KILL_DELAY
from tests.simulation.replay import check, story
from tests.simulation.scenario import FOR_GOOD, Interruption, Invocation, Reader, Scenario, Work

LONG = Work(lines=20, interval=15)


def play(**scenario):
    world, wrong = check(Scenario(**scenario))
    assert not wrong, "\n".join([story(world), *wrong])
    return world


def last(**scenario):
    return play(**scenario).processes[-1]


def fates(world):
    """How each process ended."""
    return [
        (each.outcome.status, each.outcome.fate) if each.outcome else "refused" for each in world.processes
    ]


def ids(process):
    return [notice.id for notice in process.notices]


def shown(process):
    """Each line's number within its run, and each notice's id, in order."""
    order = []
    for _, update in process.updates:
        if isinstance(update, Lines):
            order += (line.split()[-1] for line in update.lines if not line.startswith(b"{"))
        elif isinstance(update, Notice) and update.id != "alive":
            order.append(update.id)
    return order


def seconds(process):
    return process.ended_at - process.began_at


def test_a_short_refusal_of_the_first_log_request_costs_no_line():
    process = last(faults=(Fault("log", 0, 403, seconds=2.5),))
    assert (len(process.delivered), process.outcome.gaps, process.outcome.fate) == (4, (), "deleted")
    assert "no-right" not in ids(process)


def test_a_right_to_read_logs_that_is_granted_late_is_used():
    process = last(work=LONG, faults=(Fault("log", 0, 403, seconds=20),))
    assert ("no-right" in ids(process), len(process.delivered), process.outcome.fate) == (True, 21, "deleted")


@pytest.mark.parametrize(("show_log", "fate"), [(True, "kept"), (False, "deleted")])
def test_without_the_right_to_read_logs_a_job_is_kept_unless_its_log_is_unwanted(show_log, fate):
    outcome = last(options={"show_log": show_log}, faults=(Fault("log", 0, 403, FOR_GOOD),)).outcome
    assert (outcome.status, outcome.fate, outcome.unread) == ("succeeded", fate, show_log)


@pytest.mark.parametrize("requests", ["any", "pods", "jobs", "events", "watch", "create", "delete"])
@pytest.mark.parametrize("status", [401, 403])
def test_a_server_that_refuses_everyone_as_it_starts_changes_nothing(requests, status):
    process = last(work=Work(lines=9), faults=(Fault(requests, 0, status, seconds=2.5),))
    assert (process.outcome.status, process.outcome.fate, len(process.delivered)) == (
        "succeeded",
        "deleted",
        10,
    )
    assert "no-right" not in ids(process)


@pytest.mark.parametrize("step", range(20, 44, 3))
def test_a_frozen_process_does_not_take_the_job_for_silent(step):
    frozen = Invocation(interruption=Interruption("freeze", step, delay=3))
    scenario = {"work": Work(lines=30), "events": ((3, "freeze", 0),), "invocations": (frozen,)}
    assert last(options={"silence_timeout": 6}, **scenario).outcome.succeeded


def test_a_pod_that_was_replaced_behind_a_frozen_watch_is_not_taken_for_silent():
    work = Work(lines=3, interval=2, failures=1, backoff_limit=1)
    assert last(work=work, events=((3, "freeze", 0),), options={"silence_timeout": 17}).outcome.succeeded


def test_slow_pod_lists_do_not_hide_a_stuck_pod():
    process = last(work=Work(flaw="image"), faults=(Fault("pods", 0, "answer-slow", FOR_GOOD, delay=5.5),))
    assert (process.outcome.status, seconds(process) < 30) == ("stuck", True)


def test_slow_pod_lists_do_not_hide_a_deleted_job():
    slow = Fault("pods", 0, "answer-slow", FOR_GOOD, delay=5.5)
    process = last(submits=False, work=LONG, events=((8, "delete", 0),), faults=(slow,))
    assert (process.outcome.status, seconds(process) < 30) == ("gone", True)


def test_pod_lists_that_fail_are_reported_at_once_and_the_job_is_not_taken_for_read():
    process = last(work=LONG, faults=(Fault("pods", 3, 500, FOR_GOOD),))
    [said_at] = [time for time, update in process.updates if getattr(update, "id", "") == "cannot-list"]
    assert (said_at < 5, process.outcome.status, process.outcome.fate) == (True, "succeeded", "kept")


def test_a_lasting_conflict_on_create_is_reported_and_retried_ever_less_often():
    world = play(options={"reconnect_timeout": 70}, faults=(Fault("create", 0, 409, FOR_GOOD),))
    [process] = world.processes
    assert (process.outcome.status, process.requests < 150) == ("unreachable", True)
    assert ids(process) == ["submission-delayed", "alive"]


def test_a_queue_gives_a_sign_of_life_each_minute():
    process = last(events=((0, "nodes-busy", 630),))
    signs = [notice.text for notice in process.notices if notice.id == "alive"]
    assert (len(signs), signs[0].startswith("still queued after 1m")) == (10, True)


def test_a_job_that_came_and_went_behind_a_lost_answer_is_not_run_again():
    world = play(faults=(Fault("create", 0, "link-down", seconds=30),), events=((5, "delete", 0),))
    assert (world.processes[0].outcome.status, len(world.workloads)) == ("gone", 1)


def test_giving_up_from_a_checkpoint_finds_the_job_of_an_unanswered_create():
    killed = Invocation(interruption=Interruption("kill", 14, delay=1))
    process = last(
        work=LONG, faults=(Fault("create", 0, "unanswered"),), invocations=(killed, Invocation("give-up"))
    )
    assert (process.invocation.how, process.outcome.fate) == ("give-up", "deleted")


def test_the_last_lines_of_a_resumed_wait_reach_back_before_it():
    killed = Invocation(interruption=Interruption("kill", 1, delay=8))
    process = last(work=Work(lines=9, failures=1), invocations=(killed, Invocation("resume")))
    assert (0 < len(process.delivered) < 10, len(process.outcome.last_lines)) == (True, 10)


def test_a_last_line_result_survives_a_resume_after_it():
    killed = Invocation(interruption=Interruption("kill", 1, delay=8))
    work, options = Work(lines=0, interval=15), {"result": "last-line"}
    process = last(work=work, options=options, invocations=(killed, Invocation("resume")))
    assert (process.delivered, list(process.outcome.result)) == ([], ["from"])


def test_a_result_that_is_nested_too_deeply_is_given_as_text():
    process = last(work=Work(result="deep"))
    assert (process.outcome.result, "result-as-text" in ids(process)) == ("[" * 600 + "]" * 600, True)


def test_a_job_is_not_deleted_while_its_reader_still_writes_the_last_lines():
    world = play(work=Work(lines=0), invocations=(Invocation(reader=Reader("stalls", 0, seconds=40)),))
    [handed_at] = [time for time, update in world.processes[0].updates if isinstance(update, Lines)]
    [deleted_at] = [write.time for write in world.writes if write.request.verb == "delete"]
    assert deleted_at >= handed_at + 40


def test_replace_makes_room_in_a_quota_that_the_old_job_fills():
    process = last(namesake="finished", options={"replace": True}, events=((0, "quota-of-one", FOR_GOOD),))
    assert process.outcome.succeeded


def test_a_timeout_holds_while_a_request_hangs_and_names_the_job_that_is_left():
    process = last(options={"timeout": 15}, work=LONG, faults=(Fault("any", 11, "unanswered", FOR_GOOD),))
    assert process.outcome.summary.startswith("job/work timed out after 15s")
    assert "may still be in the cluster" in process.outcome.details[-1]


STALLED = (Invocation(reader=Reader("stalls", 0, seconds=100)),)


def test_the_lines_that_a_stalled_reader_has_not_taken_wait_on_disk_with_the_notices_among_them():
    work = Work(lines=9, failures=1, backoff_limit=1)
    world = play(work=work, loud=True, invocations=STALLED)
    [process] = world.processes
    assert (world.disk.most_used > 0, len(process.delivered), process.outcome.fate) == (True, 20, "deleted")
    assert shown(process) == shown(last(work=work))


@pytest.mark.parametrize(
    ("trouble", "said"),
    [
        ({"options": {"spool_limit": 600}}, ["spool-full"]),
        ({"options": {"spool_limit": 0}}, []),
        ({"disk": "fills"}, ["spool-failed"]),
        ({"disk": "read-only"}, ["spool-failed"]),
    ],
)
def test_without_room_in_the_spool_the_log_waits_for_the_reader(trouble, said):
    world = play(work=Work(lines=9), loud=True, invocations=STALLED, **trouble)
    [process] = world.processes
    assert [each for each in ids(process) if each.startswith("spool")] == said
    assert (world.network.longest_unread > 60, len(process.delivered)) == (True, 10)


def test_a_timeout_stops_the_work_at_once_and_keeps_the_lines_that_were_not_shown():
    world = play(work=Work(lines=60), options={"timeout": 15}, loud=True, invocations=STALLED)
    [process], [stopped_at] = world.processes, [each.time for each in world.writes if each.verb != "create"]
    assert (stopped_at < 20, process.outcome.fate, "not-shown" in ids(process)) == (True, "stopped", True)
    assert [each["status"]["phase"] for each in world.cluster.store.objects["pods"].values()] == ["Failed"]


@pytest.mark.parametrize(
    ("events", "interval", "fate"),
    [
        pytest.param((), 60, "deleted", id="quiet"),
        pytest.param(((4, "freeze", 0),), 1, "stopped", id="dead stream"),
        pytest.param(((0, "nodes-busy", 4), (2, "freeze", 0)), 1, "stopped", id="dead watch"),
    ],
)
def test_a_signal_tells_a_quiet_log_from_a_dead_connection(events, interval, fate):
    signalled = Invocation(interruption=Interruption("signal", 1, delay=12))
    outcome = last(work=Work(lines=60, interval=interval), events=events, invocations=(signalled,)).outcome
    assert (outcome.status, outcome.fate, bool(outcome.unread)) == ("interrupted", fate, fate == "stopped")


def test_a_signal_keeps_a_finished_job_whose_lines_are_still_in_the_spool():
    signalled = replace(STALLED[0], interruption=Interruption("signal", 1, delay=30))
    process = last(work=Work(lines=9), loud=True, invocations=(signalled,))
    assert (process.outcome.status, process.outcome.fate, seconds(process) < 31) == (
        "succeeded",
        "kept",
        True,
    )
    assert "not-shown" in ids(process)


def test_a_wait_that_is_killed_with_a_backlog_resumes_from_the_last_line_that_was_taken():
    killed = Invocation(reader=Reader("slow"), interruption=Interruption("kill", 1, delay=8))
    world = play(work=Work(lines=40, interval=0.05), loud=True, invocations=(killed, Invocation("resume")))
    first, second = world.processes
    assert (world.disk.was_touched, 0 < len(first.delivered) < 41) == (True, True)
    assert len(first.delivered + second.delivered) == 41


@pytest.mark.parametrize(("host", "stops"), [("stays", 1), ("stops", 0)])
def test_a_signal_stops_the_job_only_if_the_host_outlives_the_delay(host, stops):
    signalled = Invocation(interruption=Interruption("signal", 1, delay=20), host=host)
    world = play(work=LONG, invocations=(signalled,))
    [process] = world.processes
    delays = [write.time - process.signalled_at for write in world.writes if write.verb != "create"]
    assert [KILL_DELAY <= delay < KILL_DELAY + 3 for delay in delays] == [True] * stops


def test_a_job_that_succeeds_while_its_host_is_waited_for_says_why_it_has_no_result_and_until_when_it_stays():
    signalled = Invocation(interruption=Interruption("signal", 1, delay=2), host="stays")
    outcome = last(invocations=(signalled,)).outcome
    assert (outcome.status, outcome.result, outcome.fate) == ("succeeded", None, "kept")
    assert outcome.result_error.startswith("the wait ended before")
    assert outcome.kept_until
