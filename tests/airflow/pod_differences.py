"""How the drop-in may differ from the official operator. Each is told in docs/airflow-pod-operator.md."""


def _shows_more_lines(plan, theirs, ours):
    """A deferred task's pod prints lines."""
    return plan["deferrable"] and set(theirs["lines"]) < set(ours["lines"])


def _calls_back_more(plan, theirs, ours):
    """`on_pod_completion` and `on_pod_teardown` also come for a pod that was deleted."""
    is_cut_short = plan["ending"] in ("stopped", "overdue", "deleted") or _defers_on_the_oldest(plan)
    return (
        is_cut_short
        and [each for each in ours["callbacks"] if each in theirs["callbacks"]] == theirs["callbacks"]
    )


def _leaves_a_working_pod_unmarked(plan, theirs, ours):
    """Two tries never run at once."""
    return plan["ending"] == "overdue" and (theirs["fate"], ours["fate"]) == ("kept, and checked", "kept")


def _stops_a_deferred_tasks_pod(plan, theirs, ours):
    """The provider's 10.5 leaves it running."""
    is_cut_short = plan["ending"] in ("stopped", "overdue") and _defers_on_the_oldest(plan)
    return is_cut_short and (theirs["fate"], ours["fate"]) == ("kept", "deleted")


def _defers_on_the_oldest(plan):
    return plan["deferrable"] and plan["is_oldest"]


GAINS = {
    "lines": [_shows_more_lines],
    "callbacks": [_calls_back_more],
    "fate": [_leaves_a_working_pod_unmarked, _stops_a_deferred_tasks_pod],
}


def unexplained(plan, theirs, ours):
    return {
        key: (theirs[key], ours[key])
        for key in ours
        if theirs[key] != ours[key] and not any(gain(plan, theirs, ours) for gain in GAINS.get(key, ()))
    }
