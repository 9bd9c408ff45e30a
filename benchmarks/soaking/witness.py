"""Knows what each container really wrote, from the node's own log files."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from benchmarks.soaking.checker import Run

_LOOK_EVERY = 0.1
_TAIL = 2**18


class Witness:
    """Holds each log open, so that its end can still be read once the kubelet has deleted it."""

    def __init__(self, pod_logs: Path) -> None:
        self._pod_logs = pod_logs
        self._files: dict[Run, BinaryIO] = {}
        self._numbers: dict[Run, int] = {}
        self._lock, self._done = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._watch, name="witness")
        self.rotations = 0

    def __enter__(self) -> "Witness":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()
        for file in self._files.values():
            file.close()

    def written(self, job: str) -> dict[Run, int]:
        """The number on the last whole line of each of the Job's runs."""
        with self._lock:
            for run in self._files:
                self._note(run)
            return {run: number for run, number in self._numbers.items() if run[0].startswith(f"{job}-")}

    def _watch(self) -> None:
        while not self._done.wait(_LOOK_EVERY):
            with self._lock, suppress(FileNotFoundError):  # deleted this instant
                for run, file in list(self._files.items()):
                    if not os.fstat(file.fileno()).st_nlink:
                        self._let_go(run)
                for path in self._pod_logs.glob("*/*/*.log"):  # NAMESPACE_POD_UID/CONTAINER/RUN.log
                    self._hold(path)

    def _hold(self, path: Path) -> None:
        run = path.parent.parent.name.split("_")[1], int(path.stem)
        if held := self._files.get(run):
            if os.path.samestat(os.fstat(held.fileno()), path.stat()):
                return
            self.rotations += 1
            self._let_go(run)
        self._files[run] = path.open("rb")

    def _let_go(self, run: Run) -> None:
        self._note(run)
        self._files.pop(run).close()

    def _note(self, run: Run) -> None:
        """A log that was just rotated is empty."""
        self._numbers[run] = max(self._numbers.get(run, 0), _last_number(self._files[run]))


def last_lines(file: BinaryIO) -> list[bytes]:
    """The whole lines at the end of a file that may still be growing."""
    start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    return file.read().split(b"\n")[1 if start else 0 : -1]


def _last_number(file: BinaryIO) -> int:
    records = (line.split(b" ", 4) for line in last_lines(file))  # STAMP STREAM F|P NUMBER FILLER
    return max((int(record[3]) for record in records if record[2] == b"F"), default=0)
