"""What a seed stands for.

Each part of a scenario has a chance of its own. So a new draw changes only its own part, and a new theme only
the seeds that it wins. The other seeds go on finding the planted faults that they are known to find.
"""

import random
from dataclasses import replace

from tests.simulation.network import Fault
from tests.simulation.scenario import (
    FOR_GOOD,
    NAME,
    SECOND_NAME,
    Interruption,
    Invocation,
    Reader,
    Scenario,
    Work,
)

_LIMITS = "timeout", "queue_timeout", "start_timeout", "silence_timeout"


def from_seed(seed):
    chance = _Chance(seed)
    scenario = _plain(seed, chance.of("plain"))
    if scenario.submits and chance.of("heals").random() < 0.27:
        theme = _with_healing
    else:
        theme = chance.of("theme").rarely(
            0.8, chance.among(_THEMES if scenario.submits else _THEMES_OF_WAITS)
        )
    if chance.of("calm").random() < (0.4 if theme else 0.1):
        scenario = _calm(scenario)
    for layer, probability in ((theme, 1), *(_LAYERS if scenario.submits else ())):
        if layer and (own := chance.of(layer.__name__)).random() < probability:
            scenario = layer(scenario, own)
    if chance.of("trigger").random() < 0.5:
        invocations = tuple(replace(each, as_trigger=each.in_parts) for each in scenario.invocations)
        scenario = replace(scenario, invocations=invocations)
    return scenario


def _plain(seed, chance):
    submits = chance.random() < 0.8
    work = _work(chance.of("work"), submits)
    return Scenario(
        seed=seed,
        submits=submits,
        work=work,
        options=_options(chance.of("options"), submits, work),
        faults=tuple(_fault(chance.of(f"fault {n}")) for n in range(chance.choice((0, 0, 1, 1, 1, 2, 3)))),
        events=tuple(_event(chance.of(f"event {n}")) for n in range(chance.choice((0, 0, 1, 1, 2, 3)))),
        invocations=tuple(_invocation(chance.of(f"process {n}"), n, submits) for n in range(3)),
        namesake=(submits and chance.rarely(0.15, "finished", "finished", "running", "terminating")) or "",
        loud=chance.random() < 0.6,
        disk=chance.rarely(0.2, "full", "fills", "read-only") or "sound",
        names=chance.rarely(0.2, (NAME, SECOND_NAME)) or (NAME,),
        by_selector=not submits and work.shape != "pod" and chance.random() < 0.3,
        companion=(submits and chance.rarely(0.3, "stays", "run", "secret")) or "",
        identity=chance.choice(("step", "step", "person", "person", "nobody")),
        swapped_at=chance.rarely(0.05, 0, 0, 1),
        shares_watches=chance.of("watches").random() < 0.5,
    )


def _in_steps(scenario, chance):
    if scenario.rival and scenario.rival.how == "wait":  # it would not find the later workload
        return scenario
    invocations = tuple(
        replace(each, in_parts=chance.random() < 0.5)
        if not each.interruption or each.interruption.what != "signal"
        else each
        for each in scenario.invocations
    )
    return replace(
        scenario,
        names=(NAME, SECOND_NAME),
        options=scenario.options | {"in_order": True},
        companion=scenario.companion or chance.choice(("", "stays", "stays")),
        companion_after=chance.randint(0, 2),
        invocations=invocations,
    )


def _calm(scenario):
    """Some promises can be held to the letter only where nothing goes wrong."""
    invocations = tuple(replace(each, interruption=None, reader=Reader()) for each in scenario.invocations)
    return replace(scenario, faults=(), events=(), namesake="", swapped_at=None, invocations=invocations)


def _with_rival(scenario, chance):
    """A rival keeps to one order, and so do the others: which of two orders should win is not defined."""
    has_name = not scenario.work.generated
    how = chance.choice(
        ("same-id", "same-id", "other-id", *("wait",) * has_name * (1 + 2 * ("heal" in scenario.options)))
    )
    rival = Invocation(how, after=chance.choice((0, 0, 0.05, 1, 4)), in_parts=chance.random() < 0.3)
    invocations = tuple(
        each if each.how in ("start", "resume", "give-up") else replace(each, how="retry")
        for each in scenario.invocations
    )
    return replace(scenario, rival=rival, invocations=invocations)


def _in_shards(scenario, chance):
    """Some indexes fail, and a retry follows, which may be interrupted as it sets its Job up."""
    work = replace(
        scenario.work,
        shape="indexed",
        per_index=True,
        backoff_limit=0,
        ttl=None,
        failures=chance.choice((0, 1, 1, 2)),
        queued=scenario.work.queued or chance.random() < 0.25,
    )
    interruption = Interruption(chance.choice(("kill", "signal")), chance.randint(15, 45))
    retry = Invocation(
        chance.choice(("retry", "retry", "retry", "retry", "new-manifest", "new-round")),
        interruption=chance.rarely(0.4, interruption),
    )
    invocations = scenario.invocations[0], retry, Invocation(chance.choice(("retry", "resume")))
    return replace(
        scenario,
        work=work,
        invocations=invocations if chance.random() < 0.7 else scenario.invocations,
        options=scenario.options | {"resume_indexes": chance.rarely(0.15, True, False)},
    )


def _in_overlap(scenario, chance):
    """Another run of the same template starts meanwhile, with other settings or the same."""
    interruption = Interruption(chance.choice(("kill", "signal", "freeze")), chance.randint(1, 60))
    rival = Invocation(
        chance.choice(("other-settings", "other-settings", "other-settings", "other-id")),
        after=chance.choice((0, 0, 0.05, 1, 4, 12, 70)),
        in_parts=interruption.what != "signal" and chance.random() < 0.3,
        interruption=chance.rarely(0.25, interruption),
    )
    scenario = replace(
        scenario,
        rival=rival,
        work=replace(scenario.work, generated=True, interval=chance.choice((scenario.work.interval, 2, 25))),
        companion=chance.choice(("stays", "stays", "run", "secret")),
    )
    return replace(scenario, companion_exists=scenario.companion == "stays" and chance.random() < 0.5)


def _with_one_stream(scenario, chance):
    """Its pods' logs take turns, and a signal may come while one of them waits."""
    if scenario.work.shape not in ("indexed", "leader"):
        return scenario
    first, *others = scenario.invocations
    if chance.random() < 0.5:
        first = Invocation(interruption=Interruption("signal", 1, delay=chance.uniform(5, 12)))
    return replace(
        scenario,
        work=replace(scenario.work, lines=5, interval=2),
        options=scenario.options | {"max_streams": 1},
        invocations=(first, *others),
    )


def _with_a_token(scenario, chance):
    """A host may lose all but the checkpoint after the start, and finished pods may go before a retry."""
    invocations = tuple(replace(each, defers=each.in_parts) for each in scenario.invocations)
    scenario = replace(scenario, work=replace(scenario.work, has_token=True), invocations=invocations)
    if scenario.rival or chance.random() < 0.6:
        return scenario
    scenario = _by_default(scenario) if chance.random() < 0.5 else scenario
    return replace(
        scenario,
        events=(*scenario.events, (95, "collect", 0)),
        invocations=(scenario.invocations[0], Invocation("again", after=95)),
    )


def _by_default(scenario):
    """A host's step in a calm cluster, with no limit and no choice of clean-up."""
    options = {name: value for name, value in scenario.options.items() if not name.startswith("on_")}
    work = replace(scenario.work, flaw="", ttl=None)
    return replace(_calm(scenario), work=work, options=_without_limits(options), identity="step")


def _given_up_from_a_checkpoint(scenario, chance):
    """Its pods have printed more since that was saved."""
    if scenario.rival:
        return scenario
    scenario = _by_default(scenario) if chance.random() < 0.8 else scenario
    killed = Invocation(interruption=Interruption("kill", 1, delay=chance.uniform(1, 6)))
    work = replace(scenario.work, lines=5, interval=4)
    return replace(scenario, work=work, invocations=(killed, Invocation("give-up", after=9)))


def _behind_kept_pods(scenario, chance):
    """The pods of the first run fill a quota."""
    if scenario.rival or scenario.names[1:] or "heal" in scenario.options:
        return scenario
    scenario = _by_default(scenario) if chance.random() < 0.8 else scenario
    return replace(
        scenario,
        work=replace(scenario.work, generated=True, ttl=None, flaw=""),
        events=(*scenario.events, (0, "quota-of-pods", 200)),
        invocations=(scenario.invocations[0], replace(scenario.invocations[1], how="next-run")),
    )


def _with_references(scenario, chance):
    return replace(scenario, refers=True)


def _for_hours(scenario, chance):
    """A later step outlasts the TTL of the first."""
    if not scenario.options.get("in_order") or scenario.rival:
        return scenario
    work = Work(lines=1, interval=2000, ttl=chance.choice((None, 0)))
    scenario = replace(_calm(_by_default(scenario)), work=work, identity="step", nodes=("sound",))
    options = {"in_order": True, "keep_for": chance.choice((100, 4000))}
    return replace(scenario, options=options, works_for=8000)


def _signalled_behind_dead_streams(scenario, chance):
    signal = Interruption("signal", 1, delay=chance.uniform(10, 14))
    scenario = _by_default(scenario) if chance.random() < 0.7 else scenario
    return replace(
        scenario,
        work=replace(scenario.work, lines=30, interval=1),
        events=((chance.uniform(0.5, 6), "freeze", 0),),
        invocations=(Invocation(interruption=signal), *scenario.invocations[1:]),
    )


# Each may come on top of any theme.
_LAYERS = (
    (_in_shards, 0.1),
    (_with_rival, 0.15),
    (_in_steps, 0.12),
    (_in_overlap, 0.1),
    (_with_references, 0.6),
    (_with_one_stream, 0.1),
    (_with_a_token, 0.12),
    (_behind_kept_pods, 0.1),
    (_given_up_from_a_checkpoint, 0.025),
    (_signalled_behind_dead_streams, 0.015),
    (_for_hours, 0.03),
)


# Each theme brings together what chance alone seldom would.


def _a_queue_that_ends_unseen(scenario, chance):
    limit, hold_up = chance.choice((("queue_timeout", "nodes-busy"), ("start_timeout", "secret-missing")))
    events = ((0, hold_up, 10), (chance.uniform(2, 9), "freeze", 0))
    work = replace(scenario.work, lines=3, interval=15)
    return replace(scenario, work=work, events=events, options=scenario.options | {limit: 20})


def _two_queues(scenario, chance):
    events = ((0, "quota-full", 15), (0, "nodes-busy", chance.choice((16, 33, 33, 33))))
    return replace(_calm(scenario), events=events, options=scenario.options | {"queue_timeout": 20})


def _given_up_in_a_queue(scenario, chance):
    events = (chance.choice(((0, "queue-full", 40), (chance.uniform(1, 12), "preempt", 0))), *scenario.events)
    options = {name: value for name, value in scenario.options.items() if name != "on_give_up"}
    work = replace(scenario.work, queued=True, interval=15)
    return replace(scenario, work=work, events=events, options=options | {"timeout": 15})


def _an_exit_0_on_eviction(scenario, chance):
    work = replace(
        _sound(scenario.work),
        awaits_ends=True,
        stop_code=0,
        stops_after=chance.choice((0, 0, 0, 5)),
        interval=2,
        lines=3,
    )
    return replace(scenario, work=work, events=((chance.uniform(2, 4), "evict", 0), *scenario.events))


def _a_resume(scenario, chance):
    """The first process dies in mid-run. Meanwhile its timeout runs on, or a namesake comes."""
    killed = Invocation(interruption=Interruption("kill", 1, delay=chance.uniform(3, 14)))
    resumed = replace(scenario.invocations[1], how=chance.choice(("resume", "resume", "give-up")), after=5)
    scenario = replace(scenario, work=replace(scenario.work, interval=15), invocations=(killed, resumed))
    if chance.random() < 0.5:
        return replace(scenario, options=scenario.options | {"timeout": 20})
    return replace(scenario, events=((killed.interruption.delay + 2, "recreate", 0),))


def _a_host_is_signalled(scenario, chance):
    signal = Interruption("signal", chance.randint(1, 40), delay=chance.uniform(0, 3))
    first = Invocation(interruption=signal, host=chance.choice(("stays", "stops")))
    scenario = replace(scenario, faults=(), names=(NAME,)) if chance.random() < 0.6 else scenario
    return replace(scenario, invocations=(first, *scenario.invocations[1:]))


def _a_reader_falls_behind(scenario, chance):
    """Its lines go to the spool. A signal may then leave them unread, for a later request to come upon."""
    signal = Interruption("signal", 1, delay=chance.uniform(2, 12))
    reader = Reader("stalls", chance.randint(0, 1), chance.choice((5, 40, 100)))
    first = Invocation(reader=reader, interruption=chance.rarely(0.5, signal))
    how = chance.choice(("retry", "new-manifest", "new-round", "next-run")) if scenario.submits else "retry"
    return replace(
        scenario,
        work=replace(scenario.work, lines=5, interval=chance.choice((0.5, 2)), flaw=""),
        invocations=(first, replace(scenario.invocations[1], how=how)),
        loud=True,
        disk=chance.choice(("sound", "sound", "full", "fills", "read-only")),
    )


def _a_log_stalls(scenario, chance):
    """A pod fails, and a signal comes before the cluster has served its log."""
    seconds = chance.uniform(4, 12)
    first = Invocation(interruption=Interruption("signal", 1, delay=seconds))
    return replace(
        scenario,
        work=replace(scenario.work, failures=1, backoff_limit=1, interval=0.5, flaw=""),
        faults=(Fault("log", 0, chance.choice(("unanswered", "lost", 500)), seconds),),
        invocations=(first, Invocation(chance.choice(("retry", "new-manifest", "next-run")), after=5)),
    )


def _a_namesake_makes_way(scenario, chance):
    work = replace(scenario.work, generated=False, flaw=chance.rarely(0.2, "invalid") or "")
    return replace(scenario, work=work, namesake="finished", options=scenario.options | {"replace": True})


def _steps_are_parked(scenario, chance):
    """A host that calls the parts leaves the later steps in the cluster, for the call that follows."""
    return replace(
        _calm(scenario),
        work=_sound(scenario.work),
        names=(NAME, SECOND_NAME),
        options=_without_limits(scenario.options) | {"in_order": True},
        companion=chance.choice(("stays", "stays", "run")),
        companion_after=chance.randint(1, 2),
        invocations=(Invocation(in_parts=True), Invocation("again")),
    )


def _shards_in_a_queue(scenario, chance):
    work = replace(_sound(scenario.work), queued=True)
    scenario = replace(scenario, work=work, options=_without_limits(scenario.options), identity="step")
    return _in_shards(scenario, chance)


def _sound(work):
    return replace(work, failures=0, flaw="")


def _without_limits(options):
    return {name: value for name, value in options.items() if name not in _LIMITS}


def _a_match_appears(scenario, chance):
    work = replace(scenario.work, shape="job", interval=2, lines=3, failures=0, flaw="")
    options = {name: value for name, value in scenario.options.items() if name != "timeout"}
    first = replace(scenario.invocations[0], after=0)
    return replace(
        scenario,
        work=work,
        options=options,
        by_selector=True,
        events=((chance.uniform(0, 9), "appear", 0), *scenario.events),
        invocations=(first, *scenario.invocations[1:]),
    )


def _a_kept_pod_expires(scenario, chance):
    work = replace(scenario.work, shape="pod", generated=True)
    options = {name: value for name, value in scenario.options.items() if not name.startswith("on_")}
    invocations = scenario.invocations[0], Invocation("next-run", after=chance.choice((50, 400, 400, 4000)))
    options["keep_for"] = 100
    return replace(scenario, work=work, options=options, invocations=invocations, identity="step")


def _a_later_request(scenario, chance):
    how = chance.choice(("again", "again", "new-manifest", "new-companion", "fewer", "next-run", "next-run"))
    later = replace(scenario.invocations[1], how=how, after=chance.choice((0, 5, 5, 400)))
    has_quota = how == "next-run" and not scenario.names[1:] and chance.random() < 0.4
    return replace(
        scenario,
        invocations=(scenario.invocations[0], later),
        identity=chance.choice(("step", "person", "person")),
        names=(NAME, SECOND_NAME) if how == "fewer" else scenario.names,
        companion=scenario.companion or ("stays" if how == "new-companion" else ""),
        events=((0, "quota-of-one", 600),) if has_quota else scenario.events,
        options=scenario.options | {"keep_for": chance.choice((100, 1000))},
    )


_COMMON_THEMES = (
    _a_queue_that_ends_unseen,
    _an_exit_0_on_eviction,
    _a_resume,
    _a_host_is_signalled,
    _a_reader_falls_behind,
)
_THEMES_OF_WAITS = (*_COMMON_THEMES, *[_a_match_appears] * 4)
_THEMES = (
    *_COMMON_THEMES,
    _two_queues,
    _given_up_in_a_queue,
    _a_log_stalls,
    _a_namesake_makes_way,
    _steps_are_parked,
    *[_shards_in_a_queue] * 2,
    *[_a_kept_pod_expires] * 2,
    *[_a_later_request] * 4,
)


def _with_healing(scenario, chance):
    trouble = chance.choice(("node", "disruption", "memory"))
    idempotent = chance.random() < (0.4 if trouble == "node" else 0.8)
    heal = "all" if chance.random() < 0.5 or (trouble == "memory" and not idempotent) else trouble
    options = {"heal": heal, "idempotent": idempotent, "max_memory": chance.rarely(0.2, "200Mi")}
    flawed = (
        chance.choice(("refusing", 20, 47, 47, 50, 200, FOR_GOOD)) for _ in range(chance.choice((1, 1, 2, 4)))
    )
    evictions = (
        (round(chance.uniform(0, 4 + 8 * number), 3), "evict", 0) for number in range(chance.randint(1, 6))
    )
    first, *others = scenario.invocations
    if first.interruption:  # a healed run makes more requests, and the later ones are the new ones
        first = replace(first, interruption=replace(first.interruption, step=chance.randint(10, 110)))
    is_retried = chance.random() < 0.25  # after a failure of its own, which no heal mends
    return replace(
        scenario,
        options=scenario.options | options,
        work=replace(
            scenario.work,
            needs_mib=chance.choice((100, 100, 200, 999)) if trouble == "memory" else 0,
            failures=9 if is_retried else scenario.work.failures * (chance.random() < 0.2),
        ),
        nodes=(*flawed, *chance.choice(((), ("sound",), ("sound",))))
        if trouble == "node"
        else scenario.nodes,
        events=(*scenario.events, *(evictions if trouble == "disruption" else ())),
        invocations=(first, Invocation("retry")) if is_retried else (first, *others),
        memory_bound=(trouble == "memory" and chance.rarely(0.4, "limit-range", "webhook")) or "",
    )


class _Chance(random.Random):
    def __init__(self, name):
        super().__init__(str(name))
        self._name = name

    def of(self, part):
        return _Chance(f"{self._name}/{part}")

    def among(self, themes):
        """Each draws a lot for each time that it is listed, and the others' lots do not depend on that."""

        def best_lot(theme):
            lots = self.of(f"lots of {theme.__name__}")
            return max(lots.random() for _ in range(themes.count(theme)))

        return max(themes, key=best_lot)

    def rarely(self, probability, *choices):
        return self.choice(choices) if self.random() < probability else None


def _work(chance, submits):
    return Work(
        shape=chance.choice(("job", "job", "job", "job", "pod", "indexed", "leader", "restarting")),
        generated=submits and chance.random() < 0.4,
        backoff_limit=chance.choice((0, 0, 1, 2)),
        ttl=chance.rarely(0.3, 0, 0, 5),
        failures=chance.choice((0, 0, 0, 1, 1, 9)),
        lines=chance.randint(0, 5),
        interval=chance.choice((0.05, 0.05, 0.5, 2, 2, 15)),
        stops_after=chance.choice((0, 3, 20, 60)),
        stop_code=chance.choice((0, 143)),
        result=chance.rarely(0.1, "long", "deep") or "json",
        flaw=chance.rarely(0.1, "image", "invalid" if submits else "image") or "",
        awaits_ends=chance.random() < 0.15,
    )


def _options(chance, submits, work):
    options = {
        "timeout": chance.rarely(0.3, 3, 15, 60),
        "queue_timeout": chance.rarely(0.1, 10),
        "silence_timeout": chance.rarely(0.15, 6),
        "reconnect_timeout": chance.choice((20, 120, 120)),
        "on_give_up": chance.rarely(
            0.4, "keep", "stop", "delete", "keep" if work.shape == "pod" else "suspend"
        ),
        "result": chance.rarely(0.2, "last-line"),
        "show_log": chance.rarely(0.05, False),
        "spool_limit": chance.rarely(0.25, 0, 600),
        "start_timeout": chance.rarely(0.1, 8),
    }
    if submits:
        options |= {
            "on_finish": chance.rarely(0.4, "keep", "delete", "delete-succeeded"),
            "replace": chance.rarely(0.4, True),
            "keep_for": chance.rarely(0.1, 100),
        }
    return {name: value for name, value in options.items() if value is not None}


def _fault(chance):
    requests = chance.choice(
        ("any", "any", "create", "create", "delete", "patch", "log", "log", "watch", "list")
    )
    requests = chance.rarely(0.25, "pods", "pods", "jobs", "events") or requests
    effects = (
        "lost",
        "answer-lost",
        "link-down",
        "unanswered",
        "slow",
        "answer-slow",
        401,
        403,
        429,
        500,
        500,
    )
    effect = chance.rarely(0.25, 409 if requests == "create" else 410) or chance.choice(effects)
    return Fault(
        requests=requests,
        first=0
        if requests in ("create", "delete", "patch")
        else int(chance.expovariate(0.15 if requests == "any" else 0.7)),
        effect=effect,
        seconds=chance.rarely(0.05, FOR_GOOD) or chance.choice((0, 0, 2.5, 2.5, 12, 40, 100)),
        delay=chance.choice((1.5, 5.5, 15)) if "slow" in str(effect) else 0,
    )


def _event(chance):
    hold_ups = ("quota-full", "nodes-busy", "secret-missing")
    what = chance.choice(
        (
            "evict",
            "evict",
            "rotate",
            "rotate",
            "cut",
            "freeze",
            "end_early",
            "compact",
            "delete",
            "recreate",
            *hold_ups,
        )
    )
    if what in hold_ups:
        return 0, what, chance.choice((5, 20, 40 if what == "secret-missing" else 90))
    return round(chance.expovariate(0.2), 3), what, 0


def _invocation(chance, number, submits):
    sequels = ("resume", "resume", "give-up", "retry", "retry", "retry")
    interruption = Interruption(
        what=chance.choice(("signal", "signal", "kill", "kill", "freeze")),
        step=chance.randint(1, 12) if chance.random() < 0.4 else chance.randint(1, 60),
        delay=chance.choice((0, 0, chance.uniform(0, 0.05), chance.expovariate(0.3))),
        turns=chance.randint(0, 12),
    )
    reader = Reader(
        what=chance.rarely(0.25, "slow", "stalls", "stalls", "cannot-write", "raises") or "keeps-up",
        from_batch=chance.randint(0, 3),
        seconds=chance.choice((5, 40, 100)),
    )
    invocation = Invocation(
        how=chance.choice(sequels + ("new-round", "new-manifest") * (submits and number == 1))
        if number
        else "start",
        after=chance.choice((0, 0.5, 5, 40)) if number or not submits else 0,
        reader=reader,
        interruption=interruption if chance.random() < (0.5, 0.25, 0)[number] else None,
    )
    is_signalled = invocation.interruption and interruption.what == "signal"  # `clean_up` takes no cancel
    host = (
        {9: "stays", 10: "stays", 11: "stops", 12: "stops"}.get(interruption.turns, "")
        if is_signalled
        else ""
    )
    return replace(
        invocation,
        in_parts=interruption.turns < 4 and not is_signalled,
        host=host,
        tidy=interruption.turns != 8,
    )
