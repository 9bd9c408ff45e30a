"""Which containers are shown, and what goes before their lines."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from jobtrail.model.options import Options
from jobtrail.model.snapshot import Container, Pod, Workload


def is_selected(container: str, options: Options, shown: Sequence[str] | None = None) -> bool:
    """`shown` is what the workload's kind shows of that pod. The user's choice overrules it."""
    patterns = options.containers or shown
    return patterns is None or is_among(container, patterns)


def is_among(container: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(container, pattern) for pattern in patterns)


def prefix(workload: Workload, pod: Pod, container: str, options: Options, *, replaced: bool) -> str:
    """`replaced` means that the pod's replacement is running already, so this pod's lines get a prefix."""
    if options.prefix == "never":
        return ""
    always = options.prefix == "always"
    parts = []
    shown = workload.shown_in(pod)
    if always or workload.parallel or replaced or not (shown is None or is_among(container, shown)):
        parts.append(_short_name(workload, pod))
    if always or _has_company(pod, container, options, shown):
        parts.append(container)
    return f"[{'/'.join(parts)}] " if parts else ""


def _short_name(workload: Workload, pod: Pod) -> str:
    place = filter(None, (workload.role_of(pod), *map(pod.tag, workload.kind.index_labels)))
    return "-".join(place) or (pod.name if pod.name_reusable else pod.name[-5:])


def _has_company(pod: Pod, name: str, options: Options, by_default: Sequence[str] | None) -> bool:
    """Whether another shown container can run while this one does."""
    shown = [each for each in pod.containers if is_selected(each.name, options, by_default)]
    position = next((index for index, each in enumerate(shown) if each.name == name), 0)
    earlier, (own, *later) = shown[:position], shown[position:] or [Container(name=name)]
    return any(each.role != "init" for each in earlier) or (own.role != "init" and bool(later))
