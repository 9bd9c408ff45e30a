"""The cluster's processes, by name, each with a log file."""

import os
import socket
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from tests.cluster import programs
from tests.cluster.api import ApiError
from tests.support import until


class Processes:
    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def spawn(self, name: str, *command: object, **variables: object) -> subprocess.Popen[bytes]:
        # Nothing else is inherited: the user's KUBECONFIG and proxies must not reach the cluster.
        folders = [*programs.SERVERS.folders(), *programs.RUNTIME.folders(), "/usr/sbin", "/sbin", os.defpath]
        environment = {"PATH": os.pathsep.join(map(str, folders)), **variables}
        with self._lock:
            if self._closed:
                raise RuntimeError("the cluster is stopping")
            self._logs.mkdir(exist_ok=True)
            with (self._logs / f"{name}.log").open("ab") as log:
                self._running[name] = subprocess.Popen(
                    [str(word) for word in command],
                    env={key: str(value) for key, value in environment.items()},
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    bufsize=0,
                )
            return self._running[name]

    def wait(self, name: str, ready: Callable[[], object]) -> None:
        """Wait until a process is ready. If it never is, say what it logged: the file will not last."""
        process = self._running[name]

        def settled() -> object:
            try:
                return process.poll() is not None or ready()
            except (OSError, ApiError):
                return False

        try:
            until(settled, timeout=180)
        except TimeoutError:
            raise RuntimeError(f"{name} did not become ready:\n{self._tail(name)}") from None
        if process.returncode is not None:
            raise RuntimeError(f"{name} exited with {process.returncode}:\n{self._tail(name)}")

    def kill(self, name: str) -> None:
        if process := self._running.pop(name, None):
            process.kill()
            process.communicate()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for name in reversed(list(self._running)):
            self.kill(name)

    def _tail(self, name: str) -> str:
        return "\n".join((self._logs / f"{name}.log").read_text(errors="replace").splitlines()[-30:])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
