"""Faults that a seed has found, each cut down to what it needs."""

from dataclasses import replace

import pytest

from tests.simulation.cluster.controllers import index_of
from tests.simulation.cluster.store import heals_of, is_deleting, uid_of, verdict_of
from tests.simulation.invariants.facts import said
from tests.simulation.network import Fault
from tests.simulation.scenario import (
    FOR_GOOD,
    NAME,
    SECOND_NAME,
    TOKEN,
    Interruption,
    Invocation,
    Reader,
    Work,
)
from tests.simulation.test_cases import fates, ids, last, play
from tests.simulation.test_healing import ALL, HUNGRY, delete_the_job, meddled_with

BOTH = NAME, SECOND_NAME


def killed_after(seconds):
    return Invocation(interruption=Interruption("kill", 1, delay=seconds))


def test_an_evicted_index_that_the_success_policy_does_not_name_decides_nothing():
    def evict_the_follower(world):
        world.cluster.kubelet.evict(world.cluster.store.get("pods", "work-00002"))

    world = meddled_with(
        4, evict_the_follower, work=Work("leader", interval=2, awaits_ends=True, stop_code=0)
    )
    assert fates(world) == [("succeeded", "deleted")]


def test_a_pod_that_ended_while_nobody_looked_has_its_log_shown_before_it_is_replaced():
    work, invocations = (
        Work(failures=1, backoff_limit=1),
        (killed_after(3), Invocation("give-up", 6), Invocation("retry", 5)),
    )
    world = play(work=work, identity="step", invocations=invocations)
    assert (fates(world)[1], "earlier-log" in ids(world.processes[2])) == (("interrupted", "stopped"), True)


def test_a_retry_leaves_the_unread_lines_of_a_job_that_an_earlier_try_healed():
    work = replace(HUNGRY, needs_mib=100, failures=9, generated=True, ttl=0)
    invocations = Invocation(reader=Reader("cannot-write")), Invocation("retry")
    world = play(work=work, options=ALL, identity="step", invocations=invocations)
    assert list(world.cluster.store.objects["jobs"].values()) == world.processes[0].created


def test_a_retry_keeps_the_heals_of_the_very_job_that_it_replaces():
    invocations = Invocation(), Invocation("retry"), Invocation("retry", 80)
    work, options = replace(HUNGRY, needs_mib=100, failures=9, interval=10), ALL | {"keep_for": 100}
    process = last(work=work, options=options, identity="step", invocations=invocations)
    assert [len(heals_of(each)) for each in process.created] == [1]


def test_a_workload_that_was_stopped_is_not_followed_again_with_one_that_finished_meanwhile():
    # The reader holds the clean-up back, until the evicted one has failed.
    invocations = (Invocation(in_parts=True, reader=Reader("stalls", 0, 25)),)
    work, options = Work(lines=9, interval=15), {"timeout": 15}
    process = last(
        work=work, names=BOTH, events=((22, "evict", 0),), options=options, invocations=invocations
    )
    assert sorted(each.status for each in process.outcomes) == ["failed", "timed-out"]


def test_a_selector_is_asked_once_more_if_the_last_workload_ends_during_a_look():
    slow = Fault("jobs", 3, "answer-slow", FOR_GOOD, delay=5.5)
    outcome = last(submits=False, by_selector=True, events=((6, "appear", 0),), faults=(slow,)).outcome
    assert len(outcome.workloads) == 2


def test_the_last_look_for_matches_is_not_silent():
    down = Fault("log", 0, "link-down", FOR_GOOD)
    process = last(submits=False, by_selector=True, faults=(down,), options={"reconnect_timeout": 110})
    assert process.outcome.status == "unreachable"


@pytest.mark.parametrize("after", [0, 20])
def test_a_retry_shows_the_log_of_a_pod_that_a_stop_has_spared(after):
    first = Invocation(reader=Reader("stalls", 0, 40), interruption=Interruption("signal", 1, delay=6))
    world = play(
        work=Work(lines=19, stops_after=8), identity="step", invocations=(first, Invocation("retry", after))
    )
    assert world.cluster.kubelet.runs[0].printed[-1][1] in world.processes[1].delivered


def test_a_job_is_not_stopped_before_its_controller_has_heard_of_the_spared_pods():
    first = Invocation(reader=Reader("stalls", 0, 40), interruption=Interruption("signal", 1, delay=6))
    for seed in range(30):
        world = play(seed=seed, work=Work(lines=19, stops_after=8), invocations=(first,))
        assert len(world.cluster.kubelet.runs) == 1
        assert [is_deleting(pod) for pod in world.cluster.store.objects["pods"].values()] == [False]


def test_an_evicted_pod_that_goes_just_after_it_was_found_has_not_succeeded():
    work, slow = Work("pod", interval=15, stop_code=0), Fault("list", 0, "slow", 2.5, delay=1.5)
    for tenths in range(50, 66):
        late = (Invocation(after=tenths / 10),)
        process = last(submits=False, work=work, events=((5, "evict", 0),), faults=(slow,), invocations=late)
        assert not process.outcome.succeeded


@pytest.mark.parametrize(
    ("work", "effect"),
    [
        (Work(failures=1, backoff_limit=1), "unanswered"),
        (Work(lines=20), 500),
        (Work(lines=20), "unanswered"),
    ],
)
def test_a_cancel_leaves_a_log_that_had_stalled_for_the_next_run_to_show(work, effect):
    invocations = Invocation(interruption=Interruption("signal", 1, delay=9)), Invocation("new-manifest", 5)
    world = play(work=work, faults=(Fault("log", 0, effect, 9),), identity="step", invocations=invocations)
    assert [gap.pod for gap in world.processes[0].outcome.gaps] == ["work-00001"]
    assert world.cluster.kubelet.runs[0].printed[-1][1] in world.processes[1].delivered


def test_indexes_are_skipped_after_a_try_that_was_stopped_before_it_began():
    for step in range(27, 48, 3):
        invocations = Invocation(), Invocation("retry", interruption=Interruption("signal", step))
        work = Work("indexed", failures=1, per_index=True)
        world = play(work=work, identity="step", invocations=(*invocations, Invocation("retry")))
        assert (world.processes[-1].outcome.status, len(world.cluster.kubelet.runs)) == ("succeeded", 4)


def test_a_success_that_only_an_event_shows_does_not_complete_every_index():
    events, work = ((3, "freeze", 0), (12, "delete", 0)), Work("leader")
    outcome = last(submits=False, work=work, events=events).outcome
    assert (outcome.status, outcome.reason, 1 in outcome.indexes.completed) == (
        "succeeded",
        "SuccessPolicy",
        False,
    )


def test_a_selector_that_cannot_be_asked_at_the_end_gives_no_success():
    down = Fault("list", 2, 500, FOR_GOOD)
    outcome = last(submits=False, by_selector=True, events=((3, "appear", 0),), faults=(down,)).outcome
    assert outcome.status == "unreachable"
    assert "but whatever else matches the selector cannot be listed" in outcome.summary


@pytest.mark.parametrize("seed", range(6))
def test_a_success_waits_for_the_watch_that_can_tell_of_an_eviction(seed):
    work, events = Work(awaits_ends=True, stop_code=0, lines=9), ((3, "freeze", 0), (5, "evict", 0))
    assert last(seed=seed, work=work, events=events).outcome.reason == "Disrupted"


@pytest.mark.parametrize("dead_from", [1.5, 3], ids=["before the pod ran", "while it ran"])
def test_an_eviction_behind_a_dead_watch_is_no_success_where_a_timeout_finds_the_job_complete(dead_from):
    work, events = Work(awaits_ends=True, stop_code=0, lines=9), ((dead_from, "freeze", 0), (5, "evict", 0))
    assert last(work=work, events=events, options={"timeout": 15}).outcome.reason == "Disrupted"


def test_an_evicted_pod_has_not_succeeded_while_pods_cannot_be_listed():
    work, events = Work("pod", stop_code=0), ((3.5, "evict", 0),)
    for first in range(3, 7):  # so that one of its two watches is the last request to be served
        faults = Fault("list", first, 500, FOR_GOOD), Fault("watch", 1, 500, FOR_GOOD)
        assert not last(work=work, faults=faults, events=events).outcome.succeeded


@pytest.mark.parametrize("stop_code", [0, 143])
def test_a_wait_that_comes_after_an_evicted_pod_has_gone_gets_the_runs_verdict(stop_code):
    work = Work(awaits_ends=True, stop_code=stop_code)
    held_up, rival = Invocation(reader=Reader("stalls", 0, 20)), Invocation("wait", 10)
    world = play(work=work, options=ALL, events=((3, "evict", 0),), invocations=(held_up,), rival=rival)
    assert [(each.outcome.status, len(each.outcome.heals)) for each in world.processes] == [
        ("succeeded", 1)
    ] * 2


@pytest.mark.parametrize("seed", range(4))
def test_an_expired_pod_is_not_removed_from_under_the_workload_that_has_found_it(seed):
    invocations, options = (Invocation(), Invocation("again", 400, in_parts=True)), {"keep_for": 100}
    process = last(
        seed=seed, work=Work("pod"), names=BOTH, options=options, identity="step", invocations=invocations
    )
    assert (process.outcome.status, len(process.created)) == ("succeeded", 2)


def test_a_secret_that_cannot_be_tied_does_not_put_the_end_off_for_long():
    process = last(options={"timeout": 10}, faults=(Fault("patch", 0, "link-down", 100),), companion="secret")
    assert process.ended_at < 10 + 15 + 30 + 15 + 3


def test_a_pod_that_is_cut_short_while_the_wait_gives_up_has_not_succeeded():
    work, stalled = (
        Work(awaits_ends=True, stop_code=0, lines=20, stops_after=0.5),
        Fault("log", 0, "unanswered", 20),
    )
    process = last(work=work, faults=(stalled,), events=((5.6, "evict", 0),), options={"timeout": 6})
    assert process.outcome.reason == "Disrupted"


def test_a_retry_that_skips_indexes_goes_on_from_its_checkpoint():
    invocations = Invocation(), replace(killed_after(3), how="retry"), Invocation("resume")
    world = play(work=Work("indexed", failures=1, per_index=True), identity="step", invocations=invocations)
    assert (world.processes[2].outcome.status, len(world.workloads)) == ("succeeded", 2)


def test_a_job_that_succeeds_as_it_is_suspended_is_not_run_again():
    [run] = play().cluster.kubelet.runs
    options, fated = {"on_give_up": "suspend"}, []
    for tenths in range(-3, 12):
        first = Invocation(interruption=Interruption("signal", 1, delay=run.ended_at + tenths / 10))
        world = play(options=options, identity="step", invocations=(first, Invocation("again", 5)))
        fated.append((world.processes[0].outcome.fate, len(world.workloads)))
    assert ("suspended", 1) in fated


def test_a_retry_runs_again_after_a_successor_has_gone_with_nothing_to_give_up():
    work = Work("pod", interval=2, needs_mib=100, stop_code=0)
    options = {"on_give_up": "keep", "heal": "memory", "idempotent": True}
    invocations, events = (Invocation(), Invocation("retry")), ((15, "evict", 0),)
    world = play(work=work, options=options, events=events, identity="step", invocations=invocations)
    assert [each.outcome.status for each in world.processes] == ["gone", "succeeded"]


def test_pods_that_were_spared_are_still_read_if_their_job_finishes_before_its_stop():
    slow = Fault("patch", 0, "slow", 1, delay=5.5)
    first, outcomes = Invocation(reader=Reader("stalls", 0, 30)), []
    for timeout in range(2, 9, 2):
        process = last(work=Work(lines=8), faults=(slow,), options={"timeout": timeout}, invocations=(first,))
        outcomes.append(process.outcome)
        assert len(process.delivered) == 9 or not process.outcome.succeeded
    assert {each.status for each in outcomes} == {"timed-out", "succeeded"}


@pytest.mark.parametrize("generated", [False, True])
@pytest.mark.parametrize("shape", ["indexed", "job", "pod"])
def test_a_new_round_loses_no_line_of_the_one_that_it_calls_off(shape, generated):
    work = Work(shape, generated, per_index=True, lines=4 if shape == "indexed" else 20, stops_after=2)
    world = play(work=work, identity="step", invocations=(killed_after(3), Invocation("new-round", 6)))
    first, second = world.processes
    [earlier] = first.created
    assert second.outcome.succeeded
    for run in world.runs_of(uid_of(earlier)):
        is_kept = world.cluster.store.exists("pods", run.pod)
        assert is_kept if generated else run.printed[-1][1] in second.delivered


def test_a_retry_shows_the_finished_pods_of_a_suspended_job_before_it_replaces_that():
    first = Invocation(reader=Reader("stalls", 0, 40), interruption=Interruption("signal", 1, delay=9))
    work, options = Work(failures=1, backoff_limit=1), {"on_give_up": "suspend"}
    world = play(work=work, options=options, identity="step", invocations=(first, Invocation("retry", 5)))
    assert fates(world) == [("interrupted", "suspended"), ("succeeded", "kept")]
    assert world.cluster.kubelet.runs[0].printed[-1][1] in world.processes[1].delivered


@pytest.mark.parametrize("generated", [False, True])
def test_a_retry_that_comes_before_a_suspension_has_taken_effect_finds_the_success(generated):
    scenario = {"work": Work(generated=generated), "options": {"on_give_up": "suspend"}, "identity": "step"}
    fated = []
    for seed in range(8):
        history = play(seed=seed, **scenario).cluster.store.history
        ended_at = next(each.time for each in history if '"phase": "Succeeded"' in each.encoded)
        first = Invocation(interruption=Interruption("signal", 1, delay=ended_at))
        world = play(seed=seed, invocations=(first, Invocation("again")), **scenario)
        fated.append(world.processes[0].outcome.fate)
        assert len(world.workloads) == 1
    assert "suspended" in fated


def test_a_retry_that_inherits_a_heal_which_was_ended_runs_its_own_manifest():
    scenario = {"work": Work("pod", generated=True, needs_mib=100), "options": ALL, "identity": "person"}
    decided_at = next(each.time for each in play(**scenario).writes if each.verb == "patch")
    [made] = last(invocations=(killed_after(decided_at), Invocation("new-manifest")), **scenario).created
    assert (made["spec"]["containers"][0]["image"], len(heals_of(made))) == ("etl:2", 1)


def with_a_late_rival(seed, reader, *events):
    """The rival misses the first eviction, so only the first process knows that a Job may be healed."""
    return play(
        seed=seed,
        work=Work(backoff_limit=1, lines=1, interval=15, stops_after=60),
        names=BOTH,
        options=ALL,
        events=((1.1, "evict", 0), (19, "evict", 0), *events),
        identity="step",
        invocations=(Invocation(reader=reader),),
        rival=Invocation("same-id", 2, in_parts=True),
    )


@pytest.mark.parametrize("seed", [3, 4])
def test_a_wait_that_has_missed_a_pod_lets_the_one_that_saw_it_heal(seed):
    world = with_a_late_rival(seed, Reader())
    assert [(each.outcome.status, "healed" in ids(each)) for each in world.processes] == [
        ("succeeded", True)
    ] * 2


def test_a_clean_up_after_a_failure_follows_the_successor_that_another_process_has_made_since():
    world = with_a_late_rival(3, Reader("stalls", 0, 52), (25, "evict", 0))
    assert "is not healed" in said(world.processes[1])
    assert [each.outcome.status for each in world.processes] == ["succeeded"] * 2


def test_a_pod_that_was_cut_short_has_not_succeeded_if_its_watch_replays_all_of_that_at_once():
    work, down = Work("pod", lines=9, stop_code=0), Fault("watch", 0, 401, 40)
    outcome = last(work=work, faults=(down,), events=((3, "delete", 0),)).outcome
    assert not outcome.succeeded


def test_a_wait_for_a_healer_that_has_died_slows_down():
    decided_at = next(each.time for each in play(work=HUNGRY, options=ALL).writes if each.verb == "patch")
    scenario = {"work": HUNGRY, "options": ALL, "rival": Invocation("wait", decided_at + 1)}
    process = last(invocations=(killed_after(decided_at),), **scenario)
    assert (process.outcome.status, process.ended_at > 900, process.requests < 700) == ("failed", True, True)


def test_an_evicted_pod_is_not_healed_once_another_request_has_done_its_work():
    work, rival = Work("pod", generated=True), Invocation("same-id", 4)
    world = play(work=work, options=ALL, events=((2, "evict", 0),), identity="person", rival=rival)
    assert [each.outcome.status for each in world.processes] == ["stuck", "succeeded"]
    assert len(world.workloads) == 2


def test_a_wait_does_not_report_a_healed_failure_if_the_successor_came_and_went():
    work, options = Work("pod", needs_mib=100, lines=0, interval=0.05), ALL | {"on_finish": "delete"}
    process = last(seed=8, work=work, options=options, rival=Invocation("wait", 0.3))
    assert (process.outcome.status, process.ended_at < 10) == ("gone", True)


def test_a_pod_that_ends_unwatched_just_as_its_job_is_stopped_has_its_log_shown():
    scenario = {"work": Work("indexed", per_index=True, lines=1, interval=0.05), "identity": "step"}
    last_run = play(**scenario).cluster.kubelet.runs[-1]
    invocations = killed_after(last_run.started_at - 0.05), Invocation("give-up", 0.1), Invocation("retry", 3)
    world = play(options={"resume_indexes": False}, invocations=invocations, **scenario)
    assert "earlier-log" in ids(world.processes[2])


def test_a_job_that_is_found_finished_by_its_clean_up_says_why_it_has_no_result():
    work, down = (
        Work(interval=2, stops_after=5, stop_code=0, awaits_ends=True),
        Fault("pods", 3, "link-down", 40),
    )
    scenario = {
        "faults": (down,),
        "events": ((3, "evict", 0),),
        "options": {"timeout": 15, "reconnect_timeout": 20},
    }
    process = last(work=work, invocations=(Invocation(in_parts=True),), **scenario)
    assert (process.outcome.status, "no-result" in ids(process)) == ("succeeded", True)


@pytest.mark.parametrize("seed", range(4))
def test_a_pod_that_has_succeeded_and_gone_is_not_said_to_await_a_replacement(seed):
    process = last(seed=seed, submits=False, work=Work(ttl=0, interval=2), events=((5, "freeze", 0),))
    assert not any("next pod" in str(update) for _, update in process.updates)


@pytest.mark.parametrize("generated", [False, True])
def test_a_prompt_retry_skips_the_indexes_that_a_stopped_job_had_yet_to_count(generated):
    scenario = {"work": Work("indexed", generated, per_index=True), "identity": "step"}
    for seed in range(4):
        history = play(seed=seed, **scenario).cluster.store.history
        ended_at = next(each.time for each in history if '"phase": "Succeeded"' in each.encoded)
        first = Invocation(interruption=Interruption("signal", 1, delay=ended_at))
        world = play(seed=seed, invocations=(first, Invocation("retry")), **scenario)
        assert "indexes-resumed" in ids(world.processes[1])


def test_a_leader_that_ran_again_to_its_end_has_succeeded_whatever_became_of_its_follower():
    events, work = (
        ((6.285, "evict", 0), (8.622, "evict", 0)),
        Work("leader", backoff_limit=1, lines=4, interval=2, stop_code=0),
    )
    for seed in range(20):
        world = play(seed=seed, work=work, events=events)
        leaders = [run for run in world.cluster.kubelet.runs if index_of(run.pod) == 0]
        if verdict_of(world.workloads["uid-1"]) == "succeeded" and not leaders[-1].stopped:
            assert world.processes[0].outcome.succeeded, seed


def pods_left(world):
    return len(world.cluster.store.objects["pods"])


def test_a_cancel_keeps_a_log_that_was_waiting_for_its_turn():
    first = Invocation(interruption=Interruption("signal", 1, delay=6))
    world = play(work=Work("indexed", lines=20), options={"max_streams": 1}, invocations=(first,))
    assert (fates(world), pods_left(world)) == ([("interrupted", "stopped")], 2)
    assert world.processes[0].outcome.unread


@pytest.mark.parametrize("saved_after", [0.5, 6], ids=["before its pod ran", "in mid-log"])
def test_giving_up_from_an_old_checkpoint_keeps_what_was_printed_since(saved_after):
    world = play(work=Work(lines=60), invocations=(killed_after(saved_after), Invocation("give-up", 20)))
    assert (fates(world)[1], pods_left(world)) == (("interrupted", "stopped"), 1)
    assert "read:" in said(world.processes[1])


def test_giving_up_from_an_old_checkpoint_deletes_a_job_that_has_printed_nothing_since():
    world = play(work=Work(interval=50), invocations=(killed_after(60), Invocation("give-up", 20)))
    assert (fates(world)[1], len(world.processes[0].delivered)) == (("interrupted", "deleted"), 2)


def test_a_clean_up_that_a_host_has_put_off_keeps_what_was_printed_meanwhile():
    first = Invocation(interruption=Interruption("signal", 1, delay=6), host="stays")
    world = play(work=Work(lines=60), invocations=(first,))
    assert (fates(world), pods_left(world)) == ([("interrupted", "stopped")], 1)


def test_a_cancel_before_a_log_has_been_opened_keeps_it():
    """Each step of a retry that reattaches, up to its first line."""
    for step in range(1, 40):
        retry = Invocation("retry", 20, interruption=Interruption("signal", step))
        world = play(work=Work(lines=60), identity="step", invocations=(killed_after(0.5), retry))
        assert world.processes[1].delivered or pods_left(world) == 1, step


def test_a_stop_keeps_the_log_of_a_container_that_waits_to_be_restarted():
    first = Invocation(interruption=Interruption("signal", 1, delay=1), host="stays")
    world = play(work=Work("restarting", backoff_limit=3, failures=2, lines=0), invocations=(first,))
    assert (fates(world), pods_left(world)) == ([("interrupted", "stopped")], 1)


def test_giving_up_early_and_again_on_a_dead_cluster_takes_no_longer_than_once():
    process = last(
        names=BOTH,
        options={"timeout": 60, "in_order": True, "reconnect_timeout": 120},
        work=Work(lines=200),
        faults=(Fault("any", 28, "unanswered", FOR_GOOD),),
        invocations=(Invocation(in_parts=True, as_trigger=True),),
    )
    assert process.outcome.status == "timed-out"


def test_stopping_somebody_elses_job_does_not_let_its_ttl_take_the_unread_lines():
    invocations = killed_after(0.5), Invocation("give-up", 20)
    world = play(
        submits=False, work=Work(lines=60, ttl=0), options={"on_give_up": "stop"}, invocations=invocations
    )
    assert (fates(world)[1], pods_left(world)) == (("interrupted", "stopped"), 1)


def test_an_early_step_is_remembered_for_as_long_as_the_last():
    world = play(
        names=BOTH,
        identity="step",
        work=Work(lines=30, interval=5),
        options={"in_order": True, "keep_for": 100},
        invocations=(Invocation(), Invocation("again", 50)),
    )
    assert not world.processes[1].created


@pytest.mark.parametrize("in_parts", [False, True])
@pytest.mark.parametrize("work", [Work(), Work(ttl=60), Work("pod")], ids=["job", "own ttl", "pod"])
def test_an_early_step_does_not_expire_while_a_later_one_runs_for_hours(work, in_parts):
    cut_short = Invocation(in_parts=in_parts, interruption=Interruption("kill", 1, delay=11000))
    _, retry = play(
        names=BOTH,
        identity="step",
        work=replace(work, lines=2, interval=2000),
        works_for=12000,
        options={"in_order": True, "keep_for": 3000},
        invocations=(cut_short, Invocation("retry", 50)),
    ).processes
    assert (retry.outcome.status, retry.created) == ("succeeded", [])


def test_a_pod_that_was_stopped_before_it_ran_is_kept_for_as_long_as_was_said():
    world = play(
        work=Work("pod", generated=True, failures=9, lines=15, interval=5),
        nodes=(FOR_GOOD, "sound"),
        options={**ALL, "keep_for": 100},
        invocations=(Invocation(), Invocation("retry", 0)),
    )
    assert "whose time was up" not in said(world.processes[1])


def test_a_last_step_that_succeeds_after_a_signal_is_no_success_without_the_object_behind_it():
    first = Invocation(interruption=Interruption("signal", 1, delay=10), host="stays")
    scenario = {"names": BOTH, "options": {"in_order": True}, "companion": "stays", "companion_after": 2}
    process = last(**scenario, work=Work(lines=4, interval=1), invocations=(first,))
    assert [each.status for each in process.outcomes] == ["succeeded", "interrupted"]


def test_a_job_that_meets_its_success_policy_before_a_delayed_clean_up_has_its_index_counted():
    signalled = Invocation(interruption=Interruption("signal", 1, delay=3), host="stays")
    outcome = last(work=Work("leader"), invocations=(signalled,)).outcome
    assert (outcome.status, outcome.indexes.completed) == ("succeeded", [0])


def test_an_early_step_that_is_deleted_while_a_later_one_runs_is_not_said_to_be_kept():
    scenario = {"names": BOTH, "identity": "step", "options": {"in_order": True, "keep_for": 100}}
    [process] = meddled_with(500, delete_the_job, **scenario, work=Work(lines=1, interval=200)).processes
    assert (process.outcome.status, [each.fate for each in process.outcomes]) == (
        "succeeded",
        ["absent", "kept"],
    )


def test_a_job_that_finishes_while_its_stop_fails_does_not_double_the_time_after_a_signal():
    process = last(
        work=Work(lines=1, interval=7),
        options={"on_give_up": "suspend"},
        faults=(Fault("patch", 0, 500, 60),),
        invocations=(Invocation(interruption=Interruption("signal", 1, delay=14)),),
    )
    assert (process.outcome.status, process.ended_at - process.signalled_at < 6.5) == ("succeeded", True)


def test_a_stopped_pod_is_kept_no_longer_than_others_once_its_lines_have_been_read():
    signalled = Invocation(interruption=Interruption("signal", 1, delay=12))
    world = play(
        work=Work("pod", generated=True, lines=30, stops_after=60),
        identity="step",
        options={"keep_for": 100},
        events=((4, "freeze", 0),),
        invocations=(signalled, Invocation("next-run", 400)),
        rival=Invocation("same-id", 1),
    )
    assert "whose time was up" in said(world.processes[-1])


def test_a_job_that_finishes_after_its_timeout_and_is_followed_again_still_has_its_secret_masked():
    deferred = Invocation(in_parts=True, defers=True, reader=Reader("stalls", 2, 10))
    process = last(work=Work(has_token=True, interval=3.3), options={"timeout": 10}, invocations=(deferred,))
    assert (process.outcome.status, TOKEN in repr(process.updates)) == ("succeeded", False)


def test_a_result_that_was_not_seen_is_not_recorded_as_none():
    def remove_the_pod(world):
        world.cluster.store.delete("pods", world.cluster.store.get("pods", "work-00001"))

    faults, in_parts = (Fault("watch", 0, 410, 60),), (Invocation(in_parts=True),)
    world = meddled_with(6.5, remove_the_pod, identity="step", faults=faults, invocations=in_parts)
    [process], [job] = world.processes, world.workloads.values()
    assert (process.outcome.status, "no-result" in ids(process)) == ("succeeded", True)
    assert '"result"' not in job["metadata"]["annotations"]["jobtrail/outcome"]
