"""What comes first in a manifest, by Helm's hooks, Argo CD's hooks and waves, or the order given.

Objects fall into numbered *steps*. A step's companions are applied, and then its workloads are started, once
all the workloads of the steps before it have succeeded.
"""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jobtrail.kube.parsing import dig

_BEFORE, _WITH_THE_REST, _AFTER = range(3)
# None stands for a hook that is for some other occasion than putting a release in place.
_HELM_HOOKS = {
    **dict.fromkeys(("crd-install", "pre-install", "pre-upgrade"), _BEFORE),
    **dict.fromkeys(("post-install", "post-upgrade"), _AFTER),
    **dict.fromkeys(("pre-delete", "post-delete", "pre-rollback", "post-rollback")),
    **dict.fromkeys(("test", "test-success", "test-failure")),
}
_ARGO_HOOKS = {
    "presync": _BEFORE,
    "sync": _WITH_THE_REST,
    "postsync": _AFTER,
    **dict.fromkeys(("skip", "syncfail", "predelete", "postdelete")),
}
_HELM_HOOK, _HELM_WEIGHT = "helm.sh/hook", "helm.sh/hook-weight"
_ARGO_HOOK, _ARGO_WAVE = "argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave"


class Place(NamedTuple):
    phase: int
    weight: int
    name: str  # Helm runs its hooks one at a time, and those of one weight by name


def place_of(body: Mapping[str, Any], *, is_workload: bool) -> Place | str:
    """For an object that is to be skipped, the hook that says so. Raises ValueError."""
    annotations = dig(body, ("metadata", "annotations")) or {}
    key, known = (_ARGO_HOOK, _ARGO_HOOKS) if annotations.get(_ARGO_HOOK) else (_HELM_HOOK, _HELM_HOOKS)
    hooks = str(annotations.get(key) or "").replace(",", " ").split()
    if unknown := [each for each in hooks if each.lower() not in known]:
        raise ValueError(
            f"the annotation {key} has {unknown[0][:40]!r}, which is not one of {', '.join(known)}"
        )
    phases = [phase for each in hooks if (phase := known[each.lower()]) is not None]
    if hooks and (not phases or "skip" in map(str.lower, hooks)):
        return ",".join(hooks)
    is_helms = bool(hooks) and key == _HELM_HOOK
    weighs = _HELM_WEIGHT if is_helms and _ARGO_WAVE not in annotations else _ARGO_WAVE
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", weight := str(annotations.get(weighs) or 0).strip()):
        raise ValueError(f"the annotation {weighs} must be a whole number")
    name = body["metadata"].get("name") or body["metadata"].get("generateName")
    return Place(
        min(phases, default=_WITH_THE_REST), int(weight), str(name) if is_helms and is_workload else ""
    )


def steps_of(objects: Sequence[tuple[Place, bool]], *, in_order: bool) -> list[int]:
    """Each object comes with whether it is a workload. A companion is in the step of the next workload."""
    keys = [(*place, number if in_order else 0) for number, (place, _) in enumerate(objects)]
    workloads = sorted({key for key, (_, is_workload) in zip(keys, objects, strict=True) if is_workload})
    return [bisect_left(workloads, key) for key in keys]
