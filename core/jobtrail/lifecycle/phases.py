"""The life of one workload's wait, as a table. Nothing else moves a wait from one phase to the next.

               LOCATE ─┐                   ┌─► HEAL ─► SUBMIT
                       ├─► FOLLOW ─► end ──┤
    AWAIT_TURN ─► SUBMIT     ▲             └─► CLEAN_UP ─► DONE
                             └── finished meanwhile ──┘

Each phase is one method of `Run`, which does the I/O and names its result. `Driver` looks the next phase up.

A signal, or a `timeout` that passes while the cluster does not answer, cuts any phase short but the clean-up.
Whatever the phase had done by then is in the cluster, and the clean-up reads that afresh. So there is one
clean-up for every ending, and it needs to know of no other phase.

No phase is stored. A wait that goes on from a checkpoint finds its workload again, and follows it; one that
has ended or is being healed soon shows that.

With several workloads, each has a place of its own in this table, and a signal reaches them all. They meet in
two places. One of a later step waits in AWAIT_TURN. And a success waits before CLEAN_UP until all have ended,
since a retry of the others would need it; that is also when any companions after the last step are applied.
"""

from enum import Enum, auto

from jobtrail.model.state import Target


class Phase(Enum):
    LOCATE = auto()  # find the workload, by its name or again by its uid
    AWAIT_TURN = auto()  # until the workloads of earlier steps have succeeded
    SUBMIT = auto()  # create it or a heal's successor, exactly once, or find what an earlier try created
    FOLLOW = auto()  # show its lines and its troubles, until there is an ending
    HEAL = auto()  # decide whether the run goes on in a successor, ours or another process's
    CLEAN_UP = auto()  # apply `on_finish` or `on_give_up`
    DONE = auto()


class Result(Enum):
    FOUND = auto()  # there is a workload to follow
    ITS_TURN = auto()
    ENDED = auto()  # there is an ending, and it stands
    FELL_SHORT = auto()  # there is an ending, and it is not a sure success
    HEALED = auto()  # the old workload has the heal on it, and is stopping
    NOT_YET = auto()  # it was not healed, and has not ended either
    CUT_SHORT = auto()  # by a signal or the timeout
    FINISHED_MEANWHILE = auto()  # just as it was given up on, so its verdict counts; or healed elsewhere
    CLEANED_UP = auto()


TRANSITIONS = {
    Phase.LOCATE: {
        Result.FOUND: Phase.FOLLOW,
        Result.ENDED: Phase.CLEAN_UP,
        Result.CUT_SHORT: Phase.CLEAN_UP,
    },
    Phase.AWAIT_TURN: {
        Result.ITS_TURN: Phase.SUBMIT,
        Result.ENDED: Phase.CLEAN_UP,  # an earlier step did not succeed
        Result.CUT_SHORT: Phase.CLEAN_UP,
    },
    Phase.SUBMIT: {
        Result.FOUND: Phase.FOLLOW,
        Result.ENDED: Phase.CLEAN_UP,
        Result.CUT_SHORT: Phase.CLEAN_UP,  # which looks for whatever an unanswered create has made
    },
    Phase.FOLLOW: {
        Result.ENDED: Phase.CLEAN_UP,
        Result.FELL_SHORT: Phase.HEAL,
        Result.CUT_SHORT: Phase.CLEAN_UP,
    },
    Phase.HEAL: {
        Result.HEALED: Phase.SUBMIT,
        Result.FOUND: Phase.FOLLOW,  # the successor exists already
        Result.NOT_YET: Phase.FOLLOW,
        Result.ENDED: Phase.CLEAN_UP,
        Result.CUT_SHORT: Phase.CLEAN_UP,  # which gives up on any successor, and so ends the heal
    },
    Phase.CLEAN_UP: {
        Result.FINISHED_MEANWHILE: Phase.FOLLOW,
        Result.CLEANED_UP: Phase.DONE,
    },
}


def first_phase(target: Target, *, has_plan: bool) -> Phase:
    if target.uid or not (has_plan or target.step):
        return Phase.LOCATE
    return Phase.AWAIT_TURN if target.step else Phase.SUBMIT
