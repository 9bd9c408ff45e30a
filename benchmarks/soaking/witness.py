"""Knows what each container really wrote, from the node's own log files."""

import os
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from benchmarks.soaking.checker import Run

_LOOK_EVERY = 0.1
_TAIL = 2**18


class Witness:
    """Holds the files open, so that they can still be read once the kubelet has deleted them."""

    def __init__(self, pod_logs: Path) -> None:
        self._pod_logs = pod_logs
        self._files: dict[Run, list[BinaryIO]] = defaultdict(list)  # oldest first
        self._lock, self._done = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="witness")
        self.rotations = 0

    def __enter__(self) -> "Witness":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        for files in self._files.values():
            for file in files:
                file.close()

    def written(self, job: str) -> dict[Run, int]:
        """The number on the last whole line of each of the Job's runs."""
        with self._lock:
            ours = {run: files for run, files in self._files.items() if run[0].startswith(f"{job}-")}
            return {run: max(map(_last_number, files)) for run, files in ours.items()}

    def _watch(self) -> None:
        while not self._done.wait(_LOOK_EVERY):
            with self._lock, suppress(FileNotFoundError):  # deleted this instant
                for path in self._pod_logs.glob("*/*/*.log"):  # NAMESPACE_POD_UID/CONTAINER/RUN.log
                    self._hold(path)

    def _hold(self, path: Path) -> None:
        run = path.parent.parent.name.split("_")[1], int(path.stem)
        files = self._files.get(run)
        if files and os.path.samestat(os.fstat(files[-1].fileno()), path.stat()):
            return
        opened = path.open("rb")
        files = self._files[run]
        files.append(opened)
        self.rotations += len(files) > 1
        if len(files) > 2:  # two, because the newest may stay empty
            files.pop(0).close()


def last_lines(file: BinaryIO) -> list[bytes]:
    """The whole lines at the end of a file that may still be growing."""
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    return file.read().split(b"\n")[1 if start else 0 : -1]


def _last_number(file: BinaryIO) -> int:
    records = (line.split(b" ", 4) for line in last_lines(file))  # STAMP STREAM F|P NUMBER FILLER
    return max((int(record[3]) for record in records if record[2] == b"F"), default=0)
