"""Wait for a Kubernetes Job: its verdict, every line once, and never in silence.

    outcome = jobtrail.wait("nightly", namespace="etl", on_update=print).check()

`wait`, `run`, `updates`, `dry_run` and `explain` block. `follow` is the same wait for asyncio, and `start`,
`observe` and `clean_up` are its three parts, for a host that moves a wait between processes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.connection import Connection
from jobtrail.model.dry_run import DryRun
from jobtrail.model.errors import SettingsError
from jobtrail.model.explanation import Explanation, Overview
from jobtrail.model.heals import Heal
from jobtrail.model.indexes import Indexes
from jobtrail.model.options import Options
from jobtrail.model.outcome import Attempt, Gap, Outcome, WorkloadError
from jobtrail.model.settings import RunSettings, Settings, WaitSettings
from jobtrail.model.stage import Stage
from jobtrail.model.submission import Submission
from jobtrail.model.updates import Lines, Notice, Progress, Status, Update

if TYPE_CHECKING:
    from jobtrail.api.blocking import dry_run, explain, run, updates, wait
    from jobtrail.api.follow import clean_up, follow, give_up, observe, start

__version__ = "0.3.0"
__all__ = [
    "Attempt",
    "Checkpoint",
    "Connection",
    "DryRun",
    "Explanation",
    "Gap",
    "Heal",
    "Indexes",
    "Lines",
    "Notice",
    "Options",
    "Outcome",
    "Overview",
    "Progress",
    "RunSettings",
    "Settings",
    "SettingsError",
    "Stage",
    "Status",
    "Submission",
    "Update",
    "WaitSettings",
    "WorkloadError",
    "clean_up",
    "dry_run",
    "explain",
    "follow",
    "give_up",
    "observe",
    "run",
    "start",
    "updates",
    "wait",
]

# Loaded on first use: Airflow imports this package each time that it parses a DAG.
_MODULES = {
    **dict.fromkeys(("clean_up", "follow", "give_up", "observe", "start"), "follow"),
    **dict.fromkeys(("dry_run", "explain", "run", "updates", "wait"), "blocking"),
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"jobtrail.api.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
