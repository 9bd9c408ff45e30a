"""What is read from the pods once there is a verdict: the result, and the lines that a failure quotes."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from jobtrail.logs.last_lines import LastLines
from jobtrail.model.options import Options
from jobtrail.model.snapshot import Pod, Snapshot
from jobtrail.model.state import RunRecord
from jobtrail.pods.attempts import Decisive
from jobtrail.pods.indexes import IndexEndings
from jobtrail.report.result import Result, by_index, result

_AT_ONCE = 10  # requests for the end of a log
_MOST_FAILURES = 1000  # whose lines are read

ReadLines = Callable[[str, RunRecord, Pod | None], Awaitable[LastLines]]  # the first is the pod's uid


class LastWords:
    def __init__(
        self, read_lines: ReadLines, snapshot: Snapshot, options: Options, *, by_last_line: bool = False
    ) -> None:
        self.were_withheld = False  # the cluster has lines that were asked for, and failed to serve them
        self._read_lines, self._options, self._by_last_line = read_lines, options, by_last_line
        self._pods = {pod.uid: pod for pod in snapshot.pods}
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._read: dict[str, LastLines] = {}  # by pod uid

    async def of_failures(
        self, about: Decisive | None, indexes: IndexEndings | None
    ) -> dict[str, Sequence[bytes]]:
        """The last lines of the pod that decided a failure, and of each failed index's, by pod uid."""
        failed = list(filter(None, (about, *(indexes.failed.values() if indexes else ()))))[:_MOST_FAILURES]
        await asyncio.gather(*map(self._lines, {each.uid: each for each in failed}.values()))
        return {each.uid: self._read[each.uid].lines for each in failed if each.run}

    async def _lines(self, about: Decisive | None) -> LastLines:
        if not (about and about.run):
            return LastLines()
        async with self._turns:
            if about.uid not in self._read:
                # Each request that fails takes its whole patience, and there may be thousands to make.
                pod = None if self.were_withheld else self._pods.get(about.uid)
                self._read[about.uid] = await self._read_lines(about.uid, about.run, pod)
                self.were_withheld |= self._read[about.uid].unavailable
        return self._read[about.uid]

    async def result(self, about: Decisive | None) -> Result:
        pod = self._pods.get(about.uid) if about else None
        last = await self._lines(about) if self._by_last_line else LastLines()
        return result(about, last, self._options, len(pod.containers) if pod else 1)

    async def result_by_index(self, indexes: IndexEndings, earlier: Mapping[int, Result]) -> Result:
        """`earlier` has the results of the indexes that an earlier try completed, and this one skipped."""
        own = {index: about for index, about in indexes.completed.items() if index not in earlier}
        found = await asyncio.gather(*map(self.result, own.values()))
        return by_index({**earlier, **dict(zip(own, found, strict=True))}, indexes.total)
