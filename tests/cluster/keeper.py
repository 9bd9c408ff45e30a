"""Start and talk to the keeper: the one process that owns the cluster (see local/__main__.py)."""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from os import geteuid
from typing import Any

from tests.support import ROOT

ADDRESS = "JOBTRAIL_TEST_KEEPER"

# As the first process of a pid namespace, the keeper takes the whole cluster with it even on SIGKILL.
_ISOLATE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


@cache
def obstacle() -> str | None:
    """Why this machine cannot run our own cluster, if it cannot."""
    if sys.platform != "linux":
        return "needs Linux"
    if geteuid() != 0:
        return "needs root"
    if not shutil.which("apt-get"):
        return "needs Debian's or Ubuntu's packages"
    if subprocess.run([*_ISOLATE, "true"], capture_output=True).returncode:
        return "needs the right to create namespaces, which an unprivileged container lacks"
    return None


@contextmanager
def spawned() -> Iterator[str]:
    """Yield the address of a new keeper. It starts the cluster at the first call, and not before."""
    with tempfile.TemporaryDirectory(prefix="jobtrail-") as folder, socket.socket(socket.AF_UNIX) as listener:
        address = f"{folder}/keeper"
        listener.bind(address)
        listener.listen()
        with subprocess.Popen(
            [*_ISOLATE, sys.executable, "-m", "tests.cluster.local", str(listener.fileno())],
            cwd=ROOT,
            stdin=subprocess.PIPE,  # closes when we leave this block or die, and so ends the keeper
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # out of Ctrl-C's reach: fixtures need the cluster to clean up
        ) as process:
            listener.close()
            try:
                yield address
            finally:
                process.communicate()


def call(address: str, action: str, *arguments: object) -> Any:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(json.dumps([action, *arguments]).encode() + b"\n")
        with connection.makefile() as stream:
            reply = json.loads(stream.readline() or '{"error": "the keeper has stopped"}')
    if "error" in reply:
        raise RuntimeError(f"test cluster: {reply['error']}")
    return reply["result"]
