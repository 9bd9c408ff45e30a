"""Runs a scenario to its breaches, and tells its story."""

import pprint
import traceback
from collections import Counter

from jobtrail import Lines, Status
from tests.simulation.invariants import judge
from tests.simulation.seeds import from_seed
from tests.simulation.world import World


def check(scenario):
    """The world after the scenario, and what went wrong in it."""
    world = World(scenario)
    try:
        wrong, world.applied = judge(world.play())
    except Exception:
        wrong, world.applied = [f"crash: {traceback.format_exc()}"], set()
    return world, wrong


def survey(seeds):
    """The command that replays each seed that fails, and in how many seeds each invariant applied."""
    failed, applied = [], Counter()
    for seed in seeds:
        world, wrong = check(from_seed(seed))
        failed += [f"make simulate ARGS='--replay {seed}'  # {each}" for each in wrong[:1]]
        applied.update(world.applied)
    return failed, applied


def story(world):
    changes = [(each.time, f"    {each.type} {_describe(each)}") for each in world.cluster.store.history]
    updates = [
        (time, f"{process.number}> {line}")
        for process in world.processes
        for time, update in process.updates
        for line in _lines(update)
    ]
    timeline = sorted((*world.transcript, *changes, *updates), key=lambda entry: entry[0])
    return "\n".join(
        [pprint.pformat(world.scenario, width=110), *(f"{at:8.3f} {text}" for at, text in timeline)]
    )


def _lines(update):
    if isinstance(update, Status):
        return [f"({update.state}: {update.detail})"]
    return update.to_text() if isinstance(update, Lines) else update.report()


def _describe(change):
    thing = change.as_it_was()
    metadata, status = thing["metadata"], thing.get("status", {})
    states = [
        f"{state}#{each['restartCount']}"
        for each in status.get("containerStatuses", ())
        for state in each["state"]
    ]
    conditions = [each["type"] for each in status.get("conditions", ())]
    facts = [
        thing.get("reason"),
        status.get("phase"),
        *states,
        *conditions,
        "deletionTimestamp" in metadata and "deleting",
    ]
    return f"{change.plural}/{metadata['name']} {metadata['uid']} {' '.join(filter(None, facts))}"
