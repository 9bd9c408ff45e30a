"""Asks the cluster whether logs that nobody is following have lines that were not shown."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

from jobtrail.kube.api import Api
from jobtrail.kube.errors import ApiError
from jobtrail.logs.positions import LogPositions
from jobtrail.logs.prefixes import is_selected
from jobtrail.model.options import Options
from jobtrail.model.outcome import Gap
from jobtrail.model.snapshot import Pod, Run, Workload
from jobtrail.model.state import RunKey
from jobtrail.model.timestamps import STAMP, nanoseconds

_MOST_ASKED = 32  # whoever has given up is waiting, so more than these are taken to have some


async def unshown(
    api: Api, workload: Workload, pods: Sequence[Pod], positions: LogPositions, options: Options
) -> list[Gap]:
    """One try. A log that cannot be asked may have some."""

    def in_doubt() -> Iterator[tuple[Pod, str, Run]]:
        for pod in pods:
            for each in (
                each for each in pod.containers if is_selected(each.name, options, workload.shown_in(pod))
            ):
                for run in each.runs:
                    if not positions.is_level(RunKey(pod.uid, each.name, run.number)):
                        yield pod, each.name, run

    async def has_more(pod: Pod, container: str, run: Run) -> bool:
        shown = positions[RunKey(pod.uid, container, run.number)].cursor
        with suppress(ApiError):
            body = await api.log_tail(pod.name, container, previous=run.previous, lines=1)
            stamp = STAMP.match(body, body.rfind(b"\n", 0, -1) + 1)
            return nanoseconds(stamp) > shown.newest if stamp else bool(body)
        return True

    if len(logs := list(in_doubt())) > _MOST_ASKED:
        return [Gap.of_all_pods("the wait ended before their logs were read")]
    answers = await asyncio.gather(*(has_more(*each) for each in logs))
    behind = (each for each, has_some in zip(logs, answers, strict=True) if has_some)
    return list(dict.fromkeys(Gap.left_unread(pod.name, container) for pod, container, _ in behind))
