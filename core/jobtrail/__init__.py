"""Wait for a Kubernetes Job: its verdict, every line once, and never in silence."""

from importlib import import_module
from typing import TYPE_CHECKING

from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.connection import Connection
from jobtrail.model.errors import SettingsError
from jobtrail.model.explanation import Explanation
from jobtrail.model.options import Options
from jobtrail.model.outcome import Attempt, Gap, Outcome
from jobtrail.model.submission import Submission
from jobtrail.model.updates import Lines, Notice, Status, Update

if TYPE_CHECKING:
    from jobtrail.following.api import follow, give_up
    from jobtrail.following.blocking import explain, run, updates, wait

__version__ = "0.1.0"
__all__ = [
    "Attempt",
    "Checkpoint",
    "Connection",
    "Explanation",
    "Gap",
    "Lines",
    "Notice",
    "Options",
    "Outcome",
    "SettingsError",
    "Status",
    "Submission",
    "Update",
    "explain",
    "follow",
    "give_up",
    "run",
    "updates",
    "wait",
]

# Loaded on first use: Airflow imports this package each time that it parses a DAG.
_LAZY = dict.fromkeys(("follow", "give_up"), "api") | dict.fromkeys(
    ("explain", "run", "updates", "wait"), "blocking"
)


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"jobtrail.following.{_LAZY[name]}"), name)
