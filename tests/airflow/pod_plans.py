"""Generated tasks for the pod operators, which dags/generated_pods.py turns into arguments."""

import random
from itertools import combinations

AXES = {
    "ending": ("succeeds", "fails", "skips", "stopped", "overdue", "deleted", "unscheduled"),
    "deferrable": (False, True),
    "beside": ("nothing", "upload", "failing upload", "istio-proxy"),
    "do_xcom_push": (False, True),
    "on_finish_action": ("delete_pod", "delete_succeeded_pod", "keep_pod", "delete_active_pod"),
    "on_kill_action": ("delete_pod", "keep_pod"),
    "logs": ("base", "all", "none"),
    "proxy": ("none", "used", "exempt"),
}
_CANDIDATES = 300


def plans(seed):
    """By their task ids. Any two values of different axes meet in one of them."""
    chance, found = random.Random(seed), {}
    values = [(axis, value) for axis, each in AXES.items() for value in each]
    unmet = {(one, other) for one, other in combinations(values, 2) if one[0] != other[0]}
    while unmet:
        drawn = [{axis: chance.choice(each) for axis, each in AXES.items()} for _ in range(_CANDIDATES)]
        best = max(drawn, key=lambda plan: len(unmet.intersection(combinations(plan.items(), 2))))
        unmet.difference_update(combinations(best.items(), 2))
        found[f"{best['ending']}_{len(found)}"] = best
    return found
