"""Airflow installations, made on first use in the cache folder. None of them holds jobtrail."""

import hashlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support import locked
from tools import CACHE

UV = Path(sys.executable).with_name("uv")
_PYTHONS = ">=3.11,<3.13"  # what all of these support
_DRIVERS = ("asyncpg", "psycopg2-binary")


@dataclass(frozen=True)
class Environment:
    version: str
    beside: tuple[str, ...] = ()

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    def python(self) -> Path:
        packages = (f"apache-airflow=={self.version}", *_DRIVERS, *self.beside)
        prefix = CACHE / f"airflow-{self.version}-{hashlib.sha256(repr(packages).encode()).hexdigest()[:8]}"
        python, ready = prefix / "bin" / "python", prefix / ".ready"
        with locked(prefix.with_name(f"{prefix.name}.lock")):
            if not ready.exists():
                print(f"installing {' '.join(packages)} into {prefix}", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                uv("venv", "--python", _PYTHONS, prefix)
                uv("pip", "install", "--python", python, *packages)
                ready.touch()
        return python


def uv(*arguments: str | Path) -> None:
    subprocess.run([UV, "--quiet", "--no-config", "--system-certs", *arguments], check=True)


WITH_CNCF = Environment("3.3.2", ("apache-airflow-providers-cncf-kubernetes==12.0.0",))
BARE_3 = Environment("3.3.2")
BARE_2 = Environment("2.11.2", ("cryptography<47",))  # Airflow 2 sets an attribute on a class now in Rust
