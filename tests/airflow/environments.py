"""Airflow installations, made on first use in the cache folder. None of them holds jobtrail."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import ROOT, locked
from tools import CACHE

UV = Path(sys.executable).with_name("uv")
_PYTHONS = ">=3.11,<3.13"  # what all of these support
_DRIVERS = ("asyncpg", "psycopg2-binary")


@dataclass(frozen=True)
class Environment:
    """Its versions are those that requirements/airflow-SERIES.txt locks."""

    series: str
    beside: tuple[str, ...] = ()
    lock: str = ""  # in place of the series, in that file's name
    is_forced: bool = False  # its lock overrides what the packages ask of each other

    def __str__(self) -> str:
        return f"airflow {self.series}"

    @property
    def major(self) -> int:
        return int(self.series.split(".")[0])

    def python(self) -> Path:
        packages = ("apache-airflow", *_DRIVERS, *self.beside)
        versions = ROOT / "requirements" / f"airflow-{self.lock or self.series}.txt"
        digest = hashlib.sha256(repr((packages, versions.read_text())).encode()).hexdigest()
        prefix = CACHE / f"airflow-{self.series}-{digest[:8]}"
        python, ready = prefix / "bin" / "python", prefix / ".ready"
        with locked(prefix.with_name(f"{prefix.name}.lock")):
            if not ready.exists():
                print(f"installing {' '.join(packages)} into {prefix}", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                uv("venv", "--python", _PYTHONS, prefix)
                chosen = ("--no-deps", "-r", versions) if self.is_forced else ("-c", versions, *packages)
                uv("pip", "install", "--python", python, *chosen)
                ready.touch()
        return python


def uv(*arguments: str | Path) -> None:
    subprocess.run([UV, "--quiet", "--no-config", "--system-certs", *arguments], check=True)


CNCF = "apache-airflow-providers-cncf-kubernetes"
WITH_CNCF = Environment("3.3", (CNCF,))
OLDEST_CNCF = Environment("2.11", (CNCF,))
WITH_SUBCLASSES = Environment(
    "3.3",
    (CNCF, "apache-airflow-providers-amazon", "apache-airflow-providers-google", "astronomer-cosmos"),
    lock="subclasses",
)
PRODUCTION = Environment(
    "3.3",
    tuple(f"apache-airflow-providers-{name}" for name in ("amazon[s3fs]", "celery", "common-io", "redis")),
    lock="production",
)
BARE_3 = Environment("3.3")
BARE_2 = Environment("2.11")
MAJORS = (BARE_3, BARE_2)
NEWEST_CORE = Environment("3.4", (CNCF,), is_forced=True)
EVERY_SERIES = (*MAJORS, Environment("3.2"), Environment("3.1"), Environment("3.0"))


def on(*in_ci: Environment, long: Iterable[Environment] = ()) -> pytest.MarkDecorator:
    """Run a test on these, with the zip. Repeats on other versions are `long`."""
    repeats = [pytest.param(each, marks=pytest.mark.long) for each in long if each not in in_ci]
    return pytest.mark.parametrize("airflow", [*in_ci, *repeats], ids=str, indirect=True)
