"""What `follow` yields on its way to the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jobtrail.model.outcome import Outcome
from jobtrail.model.text import plain

State = Literal["pending", "queued", "running", "finishing"]


@dataclass(frozen=True, slots=True)
class Lines:
    """Consecutive lines from one container run, as it printed them, without their newlines."""

    pod: str
    container: str
    run: int
    prefix: str  # to go before each line; empty where there is nothing to tell apart
    lines: tuple[bytes, ...]
    times: tuple[str, ...] = ()  # with `timestamps`, when each was printed, in RFC 3339 by its node's clock
    workload: str = ""  # where several are followed, whose they are, such as job/nightly

    def to_bytes(self, *, prefixed: bool = True) -> bytes:
        """The lines byte for byte, each with its prefix, any time, and a newline."""
        prefix = self.prefix.encode() if prefixed else b""
        return prefix + (b"\n" + prefix).join(self._with_times()) + b"\n"

    def to_text(self) -> list[str]:
        """Each line with its prefix and any time. Bytes that are not UTF-8 become U+FFFD."""
        return [self.prefix + line.decode(errors="replace") for line in self._with_times()]

    def _with_times(self) -> Sequence[bytes]:
        if not self.times:
            return self.lines
        return [b"%s %s" % (time.encode(), line) for time, line in zip(self.times, self.lines, strict=True)]


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that jobtrail has to say. `id` is stable: a rule's id, or a word such as `gap`."""

    id: str
    text: str
    level: Literal["info", "warning"] = "info"
    quote: str = ""  # the cluster's own words

    def report(self) -> list[str]:
        """The lines to show, free of control characters."""
        return [
            f"jobtrail: {plain(self.text)}",
            *([f"  cluster:  {plain(self.quote)}"] if self.quote else []),
        ]


@dataclass(frozen=True, slots=True)
class Progress:
    """How far an Indexed or parallel Job has got."""

    done: int
    failed: int  # indexes that are not tried again, if each has a limit of its own; otherwise pods
    total: int

    @property
    def text(self) -> str:
        """Such as `37 of 100 done, 2 failed`."""
        return f"{self.done} of {self.total} done" + (f", {self.failed} failed" if self.failed else "")


@dataclass(frozen=True, slots=True)
class Status:
    """The state has changed. The first comes once the workload is found; `finishing` means decided."""

    state: State
    detail: str = ""
    progress: Progress | None = None


Update = Lines | Notice | Status | Outcome
