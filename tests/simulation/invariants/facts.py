"""What really happened, in the terms that several invariants share."""

import math

from jobtrail.model.heals import is_successor_name
from tests.simulation.cluster.controllers import index_of
from tests.simulation.cluster.store import (
    COMPANIONS,
    heals_of,
    is_deleting,
    is_stopped,
    name_of,
    source_of,
    uid_of,
    verdict_of,
)
from tests.simulation.scenario import COMPANION

VERDICTS = ("succeeded", "failed")
GIVEN_UP = ("stuck", "timed-out", "interrupted")
DAY = 86400


def ended(world):
    """Each workload's outcome, with its process and the workload."""
    return [(each, one, world.workloads.get(one.uid)) for each in world.processes for one in each.outcomes]


def place_of(thing):
    """The name in the manifest that a workload, a pod or an outcome stems from."""
    return (name_of(thing) if isinstance(thing, dict) else thing.name).partition("-")[0]


def said(process):
    """All that one wait said."""
    updates = [notice for each in process.chain for notice in each.notices] + process.outcomes
    return "\n".join(line for update in updates for line in update.report())


def is_healthy(world):
    """Whether every request was answered."""
    return not world.network.has_struck


def is_calm(world):
    scenario = world.scenario
    meddled = scenario.events or scenario.swapped_at is not None
    return not (scenario.faults or meddled) and scenario.nodes == ("sound",)


def has_quota_of_one(world):
    return any(what == "quota-of-one" for _, what, _ in world.scenario.events)


def was_refused_by_a_quota(world, by):
    return any(time <= by for time in world.cluster.admission.refused_at)


def has_a_secret(world):
    return world.scenario.companion == "secret" or world.scenario.work.has_token


def sees_clearly(world):
    """Whether every request was answered, and no stream fell silent."""
    return is_healthy(world) and all(what != "freeze" for _, what, _ in world.scenario.events)


def is_undisturbed(world, process):
    invocation = process.invocation
    is_plain = not invocation.interruption and invocation.reader.what == "keeps-up"
    return is_calm(world) and is_plain and process.order and process.number == 0 and not world.scenario.rival


def order_of(world, workload):
    """None if jobtrail did not make it. A successor is made from what its predecessor carries."""
    healed = next((uid for uid, each in successors(world).items() if each is workload), None)
    if healed:
        return order_of(world, world.workloads[healed])
    maker = world.made_by.get(uid_of(workload))
    return maker and maker.order


def is_of_run(world, workload, process):
    order = order_of(world, workload)
    return bool(order and process.order) and order.run == process.order.run


def is_same_work(world, workload, process):
    """Under one id. A host's step is the same work whatever its manifest says."""
    one, other = order_of(world, workload), process.order
    sees_companion = world.scenario.companion and place_of(workload) not in workloads_before_companion(
        world, process
    )
    differs = one.image != other.image or (sees_companion and one.settings != other.settings)
    return world.scenario.identity == "step" or not differs


def is_followed(world, workload, process):
    """Whether it is the process's business: of its run, or what its wait first found, or a heal of that."""
    if process.order:
        return is_of_run(world, workload, process)
    if world.scenario.by_selector:
        return True
    found = first_found(world, process, place_of(workload))
    return bool(found) and any(each is workload for each in line_from(world, found))


def first_found(world, process, name):
    namesakes = [each for each in world.workloads.values() if name_of(each) == name]
    saved = process.earlier.saved if process.earlier else ""
    if pinned := [each for each in namesakes if f'"{uid_of(each)}"' in saved]:
        return pinned[0]
    heard = b"".join(process.heard)
    places = [(heard.find(f'"{uid_of(each)}", "creationTimestamp"'.encode()), each) for each in namesakes]
    found = sorted((each for each in places if each[0] >= 0), key=lambda each: each[0])
    # A wait passes over one that is already being deleted, if another then takes its name.
    lasting = [(at, each) for at, each in found if not _was_going(heard, at)]
    return (lasting or found or [(0, None)])[0][1]


def _was_going(heard, at):
    """By the first answer that held it, whose metadata is at this place."""
    body = heard[at:].split(b'"creationTimestamp"', 2)[1]
    has_ended = any(word in body for word in (b'"Complete"', b'"Failed"', b'"Succeeded"'))
    return b'"deletionTimestamp"' in body and not has_ended


def successors(world):
    """Each workload that a heal made, by the uid of the one it follows. A retry only inherits its heals."""
    first = {}
    for each in world.workloads.values():
        if (heals := heals_of(each)) and not _is_a_later_try(
            each, world.workloads[heals[-1]["replaced_uid"]]
        ):
            first.setdefault(heals[-1]["replaced_uid"], each)
    return first


def _is_a_later_try(new, old):
    """It can be the first to carry a heal, if that was ended before it had made a successor."""
    serials = {each["metadata"]["annotations"].get("jobtrail/serial") for each in (new, old)}
    return heal_was_ended(old) and (len(serials) > 1 or not is_successor_name(name_of(new), name_of(old)))


def line_from(world, workload):
    """It, and all that heals made from it."""
    successor = successors(world).get(uid_of(workload))
    return [workload, *(line_from(world, successor) if successor else ())]


def stands_for(world, workload, process):
    """Once its successors have ended and gone, a healed workload tells how the last of them did."""
    last = line_from(world, workload)[-1]
    return last if decided_at(world, last) < deleted_at(world, last) < process.ended_at else workload


def is_being_healed(workload):
    return "jobtrail/healing" in workload["metadata"].get("annotations", {})


def heal_was_ended(workload):
    """With an outcome on it, no process gives it a successor any more."""
    return is_being_healed(workload) and "jobtrail/outcome" in workload["metadata"]["annotations"]


def changes_made(world):
    """The patches and deletes of workloads that took effect."""
    return [
        each
        for each in world.writes
        if each.verb in ("patch", "delete") and each.status == 200 and each.before
    ]


def halts(write):
    """Whether it ends or suspends work that had not finished."""
    spec = write.request.body.get("spec", {})
    suspends = spec.get("suspend") and not spec.get("parallelism")  # with that, it only joins its queue
    return not write.verdict and (write.verb == "delete" or "activeDeadlineSeconds" in spec or suspends)


def created_at(world, workload):
    return world.changes[uid_of(workload)][0].time


def decided_at(world, workload):
    """When it got its verdict. Never, if it had none before it was deleted."""
    for change in world.changes[uid_of(workload)] if verdict_of(workload) else ():
        if verdict_of(state := change.as_it_was()):
            return math.inf if is_deleting(state) else change.time
    return math.inf


def stopped_at(world, workload):
    changes = world.changes[uid_of(workload)]
    return next((each.time for each in changes if is_stopped(each.as_it_was())), math.inf)


def deleted_at(world, thing):
    changes = world.changes[uid_of(thing)]
    return next((each.time for each in changes if '"deletionTimestamp"' in each.encoded), math.inf)


def counted_runs(world, workload):
    """The runs to which a workload owes its success."""
    counted = [name_of(workload)]
    if workload["kind"] == "Job":
        by_index = world.cluster.controllers.progress[uid_of(workload)].succeeded
        counted = [by_index.get(0)] if "successPolicy" in workload["spec"] else by_index.values()
    own = [
        run for run in world.runs_of(uid_of(workload)) if name_of(run.pod) in counted and run.exit_code == 0
    ]
    skipped = skipped_indexes(world, workload)
    return own + [run for run in earlier_runs(world, workload) if index_of(run.pod) in skipped]


def earlier_runs(world, workload):
    """Those of the try that it resumes. One that was stopped while it was held passes on its own."""
    if not (earlier := resumed_try(world, workload)):
        return []
    is_held = "jobtrail/held" in earlier["metadata"]["annotations"]
    return earlier_runs(world, earlier) if is_held else counted_runs(world, earlier)


def skipped_indexes(world, workload):
    """Those that a Job counts as completed, with no pod of its own."""
    by_index = world.cluster.controllers.progress[uid_of(workload)].succeeded
    return {index for index, pod in by_index.items() if not pod}


def resumed_try(world, workload):
    uid = workload["metadata"].get("annotations", {}).get("jobtrail/resumes", "").partition("/")[2]
    return world.workloads.get(uid)


def cut_short(world, workload, within):
    """Those of them that ended so many seconds after their pod was deleted."""
    runs = counted_runs(world, workload)
    return [run for run in runs if -1 <= run.ended_at - deleted_at(world, run.pod) <= within]


def giving_up_means(world, process):
    choice = process.options.get("on_give_up", "stop" if process.order else "keep")
    if choice == "suspend" and world.scenario.work.queued:  # its queue would resume it
        return "stop" if process.order else "keep"
    return choice


def kept_for(world):
    """Seconds from a workload's end."""
    options, work = world.scenario.options, world.scenario.work
    if work.ttl is not None and work.shape != "pod":
        return work.ttl
    return options.get("keep_for", math.inf if options.get("on_finish") == "keep" else DAY)


def companions(world):
    """As they were when the last process had ended. Each run may have had its own."""
    changes = (each for each in world.cluster.store.history if each.plural in COMPANIONS)
    uids = dict.fromkeys(uid_of(each.object) for each in changes if place_of(each.object) == COMPANION)
    return list(filter(None, (world.state_at(uid, world.ended_at) for uid in uids)))


def changes_to_companion(world, workload):
    """To the one that its pods name, or else to the one that they would ask for."""
    changes = (each for each in world.cluster.store.history if each.plural in COMPANIONS)
    return [each for each in changes if name_of(each.object) == (source_of(workload) or COMPANION)]


def contends_with(world, process, order):
    """Whether the two need one object, each with other content."""
    scenario = world.scenario
    if not (scenario.companion and order and process.order) or order.settings == process.order.settings:
        return False
    return scenario.companion == "stays" or not scenario.refers or order.run == process.order.run


def workloads_before_companion(world, process):
    scenario = world.scenario
    return (
        process.order.names[: scenario.companion_after] if scenario.orders_companion and process.order else ()
    )
