"""Airflow's database. On SQLite, its API server deadlocks when two requests write at once."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.cluster.programs import Kit, from_conda_forge
from tests.support import until

_KIT = Kit("postgres", from_conda_forge, ("postgresql=16",))
# PostgreSQL refuses to run as root. In a user namespace it is someone else, and can still read the cache.
_NOT_ROOT = ["unshare", "--map-user=nobody", "--map-group=nogroup"] if os.geteuid() == 0 else []


class Postgres:
    """Listens only on a socket in a private folder."""

    def __init__(self, output: Path) -> None:
        self._bin = _KIT.folders()[0]
        self._folder = tempfile.mkdtemp(prefix="jobtrail-")  # short, as a socket's path must be
        self.url = f"postgresql+psycopg2://airflow@/postgres?host={self._folder}"
        initdb = [self._bin / "initdb", "--username=airflow", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run([*_NOT_ROOT, *initdb, self._folder], check=True, capture_output=True)
        server = [self._bin / "postgres", "-D", self._folder, "-k", self._folder, "-h", "", "-F"]
        with output.open("w") as file:
            self._server = subprocess.Popen([*_NOT_ROOT, *server], stderr=file, start_new_session=True)
        until(lambda: "ready to accept connections" in output.read_text(), what=f"PostgreSQL; see {output}")

    def query(self, sql: str) -> str:
        psql = [self._bin / "psql", "-XAt", "-h", self._folder, "-U", "airflow", "-d", "postgres"]
        return subprocess.check_output([*psql, "-c", sql], text=True)

    def stop(self) -> None:
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait(60)
        shutil.rmtree(self._folder)
