"""The keeper: holds the machine's lock, owns the cluster's processes, and runs its controls.

The cluster starts at the first call and stops when stdin closes, which it does however the owner ends.
A call is one connection, with one line of JSON each way.
"""

import json
import os
import signal
import socket
import sys
import threading
import traceback
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from tests.cluster.local.cluster import LocalCluster
from tests.support import locked

# The ports are fixed, so these are per machine and not per cache folder.
STATE = Path("/var/tmp/jobtrail-cluster")
LOCK = Path("/run/lock/jobtrail-cluster.lock")

wanted = threading.Event()
started: Future[LocalCluster] = Future()


def answer(connection: socket.socket) -> None:
    with suppress(OSError), connection, connection.makefile("rw") as stream:
        try:
            action, *arguments = json.loads(stream.readline())
            wanted.set()
            reply = {"result": getattr(started.result(), action)(*arguments)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=stream)


def serve(listener: socket.socket) -> None:
    while True:
        connection, _ = listener.accept()
        threading.Thread(target=answer, args=[connection], daemon=True).start()


def stop_with_owner() -> None:
    os.read(sys.stdin.fileno(), 1)
    # A signal reaches the main thread even while it waits for the lock.
    signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)


def stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # nothing interrupts the clean-up
    sys.exit()


def main(listener: socket.socket) -> None:
    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=stop_with_owner, daemon=True).start()
    threading.Thread(target=serve, args=[listener], daemon=True).start()
    wanted.wait()
    with locked(LOCK, waiting="test cluster: another run is using it; waiting for that run to end"):
        cluster = LocalCluster(STATE)
        try:
            cluster.start()
            started.set_result(cluster)
            threading.Event().wait()
        except Exception as error:
            started.set_exception(error)
        finally:
            cluster.stop()
    threading.Event().wait()  # to tell each caller why the start failed


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
