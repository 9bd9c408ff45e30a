"""`--log-dir`: one file for each container run, and the outcome as JSON."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jobtrail.inputs.files import absolute
from jobtrail.model.errors import SettingsError
from jobtrail.model.outcome import Outcome
from jobtrail.model.updates import Lines, Update


class LogFolder:
    def __init__(self, path: str) -> None:
        self.error: str | None = None  # the first that kept something from being written
        self._path = Path(absolute(path))
        self._begun: set[Path] = set()
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            # An earlier run's must not pass for this one's, should this one be killed.
            (self._path / "outcome.json").unlink(missing_ok=True)
        except OSError as error:
            raise SettingsError(f"{path} cannot be written to: {error.strerror}", "log_dir") from None

    def write(self, update: Update) -> None:
        if isinstance(update, Lines):
            # Names of pods and containers have no slash and no underscore.
            with self._noting_errors(f"{update.pod}_{update.container}_{update.run}.log") as path:
                self._append(path, update.to_bytes(prefixed=False))
        elif isinstance(update, Outcome):
            with self._noting_errors("outcome.json") as path:
                _write_whole(path, json.dumps(update.to_dict(), indent=2).encode() + b"\n")

    def _append(self, path: Path, data: bytes) -> None:
        """The file is opened each time, since a wide Job has more runs than a process may have open files."""
        if path not in self._begun and path.is_file():
            # It may be the only copy: of an earlier pod of this name, or of lines since rotated away.
            names = (path.with_suffix(f".earlier-{number}.log") for number in itertools.count(1))
            path.rename(next(name for name in names if not name.exists()))
        self._begun.add(path)
        with path.open("ab") as file:
            file.write(data)

    @contextmanager
    def _noting_errors(self, name: str) -> Iterator[Path]:
        try:
            yield self._path / name
        except OSError as error:
            self.error = self.error or f"{self._path / name}: {error.strerror}"


def _write_whole(path: Path, data: bytes) -> None:
    unfinished = path.with_suffix(".tmp")
    try:
        unfinished.write_bytes(data)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
