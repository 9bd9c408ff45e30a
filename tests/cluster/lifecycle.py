"""Choose the cluster to use. It is never kubectl's current context."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.cluster import keeper
from tests.cluster.cluster import NAMED, Cluster
from tests.cluster.errors import NoCluster


@contextmanager
def running() -> Iterator[Cluster]:
    """The cluster of an enclosing run, else the one that the user names, else a new one of our own."""
    with shared() as address, tempfile.TemporaryDirectory(prefix="jobtrail-") as scratch:
        if address:
            yield Cluster.own(address, Path(scratch))
        elif named := os.environ.get(NAMED):
            yield Cluster.named(Path(named).resolve(), Path(scratch))
        else:
            raise NoCluster(
                f"no test cluster: the project's own {keeper.obstacle()}. "
                f"To use another, such as kind, set {NAMED} to its kubeconfig."
            )


@contextmanager
def shared() -> Iterator[str | None]:
    """Make sure of a keeper, where one is wanted, and let child processes find it. Yields its address."""
    inherited = os.environ.get(keeper.ADDRESS)
    if inherited or os.environ.get(NAMED) or keeper.obstacle():
        yield inherited
        return
    with ExitStack() as stack:
        # SIGTERM unwinds as Ctrl-C does, so that the cluster is gone by the time this process is.
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        address = os.environ[keeper.ADDRESS] = stack.enter_context(keeper.spawned())
        stack.callback(os.environ.pop, keeper.ADDRESS, None)
        yield address
