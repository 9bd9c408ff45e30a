"""The handle through which a caller saves a wait's progress, and gives it to a later wait."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from jobtrail.model import checkpoint_format
from jobtrail.model.state import Target, WaitState


class Progress(Protocol):
    """A wait that is running, or the state that one left."""

    @property
    def target(self) -> Target: ...

    def export(self) -> WaitState: ...


class Checkpoint:
    """All the progress of a wait. It holds no credential and no log line.

    Give an empty one to `follow`, which keeps it level with the updates yielded so far. Save it with `dumps`
    between two updates. A wait that is given the loaded copy goes on from the next line. Where several
    workloads are followed, it holds them all, and its attributes are those of the first.
    """

    def __init__(self) -> None:
        self._progress: Progress = WaitState()
        self._call: Callable[[Callable[[], str]], str] = _call_here
        self._secrets: set[str] = set()

    @property
    def kind(self) -> str:
        """The workload's kind, such as `Job`. Empty until a wait has begun."""
        return self._progress.target.kind

    @property
    def name(self) -> str:
        """The workload's name. A generated one is final once there is a `uid`, and a heal brings another."""
        return self._progress.target.name

    @property
    def namespace(self) -> str:
        """The workload's namespace."""
        return self._progress.target.namespace

    @property
    def uid(self) -> str:
        """The workload's UID. Empty until it has been found or submitted."""
        return self._progress.target.uid

    def dumps(self) -> str:
        """The progress so far, as JSON that `loads` of any later release reads."""
        return self._call(lambda: checkpoint_format.encode(self._progress.export()))

    @classmethod
    def loads(cls, text: str) -> Checkpoint:
        """Read what `dumps` returned. Raises SettingsError if it is damaged, or of an unknown format."""
        checkpoint = cls()
        checkpoint._progress = checkpoint_format.decode(text)
        return checkpoint

    def rewound(self) -> Checkpoint:
        """A copy from which a wait shows each log again from its start, if the lines shown were lost."""

        def rewind(wait: WaitState) -> WaitState:
            workloads = tuple(replace(each, positions={}, drained=False) for each in wait.workloads)
            return replace(wait, workloads=workloads, others=tuple(map(rewind, wait.others)))

        copy = Checkpoint.loads(self.dumps())
        copy._progress = rewind(copy._progress.export())
        return copy

    def __reduce__(self) -> tuple[Callable[[str], Checkpoint], tuple[str]]:
        """A copy, or a pickle, is of the progress so far, and does not move on with the wait."""
        return Checkpoint.loads, (self.dumps(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Checkpoint) and self.dumps() == other.dumps()

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return (
            f"<Checkpoint of {self._progress.target.ref} in {self.namespace}>"
            if self.name
            else "Checkpoint()"
        )


# The rest is for jobtrail's own waits, and so is kept off the class that users see.


def progress_of(checkpoint: Checkpoint) -> Progress:
    return checkpoint._progress


def secrets_of(checkpoint: Checkpoint) -> set[str]:
    """What one call was told to mask, for the next that gets this very object. They are never dumped."""
    return checkpoint._secrets


@contextmanager
def tracking(checkpoint: Checkpoint, wait: Progress) -> Iterator[None]:
    """Have a checkpoint show a running wait's progress, and keep what that was at the end."""
    checkpoint._progress = wait
    try:
        yield
    finally:
        if checkpoint._progress is wait:  # a stream that was abandoned may be closed after the next began
            checkpoint._progress = wait.export()


@contextmanager
def dumped_through(checkpoint: Checkpoint, call: Callable[[Callable[[], str]], str]) -> Iterator[None]:
    """For a wait on another thread. `call` runs a function there, between two of the wait's steps."""
    checkpoint._call = call
    try:
        yield
    finally:
        checkpoint._call = _call_here


def _call_here(function: Callable[[], str]) -> str:
    return function()
