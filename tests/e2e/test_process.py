"""The command as a process: signals, and a terminal."""

import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support import until

pytestmark = pytest.mark.timed


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_wait_within_a_second_even_on_a_frozen_network(ns, proxy, jobtrail, number):
    ns.job("echo one; sleep 600")
    wait = jobtrail("wait", "work", via=proxy).shows("one")
    proxy.freeze()
    wait.process.send_signal(number)
    assert "still in the cluster" in wait.exits(128 + number, timeout=1).stderr
    assert ns.get("Job", "work")


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_signal_ends_the_wait_though_its_reader_has_stalled(ns, jobtrail, output):
    ns.job("seq 1 50000; sleep 600")
    wait = jobtrail("wait", "work", "-o", output, stdout=subprocess.PIPE)
    while b"100" not in wait.process.stdout.readline()[-8:]:
        pass
    time.sleep(2)
    wait.process.terminate()
    wait.exits(143, timeout=1)


def test_a_signal_ends_a_credential_plugin_that_hangs(command, tmp_path):
    hangs = f"{{command: sh, args: [-c, 'echo $$ > {tmp_path}/pid; exec sleep 60']}}"
    (tmp_path / "config").write_text(
        "current-context: a\n"
        "contexts: [{name: a, context: {cluster: a, user: a}}]\n"
        "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:1'}}]\n"
        f"users: [{{name: a, user: {{exec: {hangs}}}}}]"
    )
    wait = command("wait", "work", "--kubeconfig", tmp_path / "config")
    pid = int(until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))
    wait.process.terminate()
    wait.exits(143, timeout=1)
    assert not psutil.pid_exists(pid)


def on_a_terminal(ns, **env):
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "jobtrail", "--kubeconfig", ns.kubeconfig, "wait", "work"]
    environment = {"TERM": "xterm", "PATH": os.environ["PATH"], **env}
    with (
        subprocess.Popen(arguments, stdout=terminal, stderr=terminal, env=environment),
        os.fdopen(screen, "rb", 0) as shown,
    ):
        os.close(terminal)
        text = b""
        with suppress(OSError):  # how a terminal says that it is closed
            while chunk := shown.read(4096):
                text += chunk
    return text.decode()


def test_a_terminal_gets_a_live_status_line_that_leaves_no_trace(ns):
    ns.job("echo one; sleep 4")
    text = on_a_terminal(ns)
    assert len(set(re.findall(r"running (\d+)s", text))) >= 2
    assert "\x1b[32mjobtrail: job/work succeeded" in text
    left = [line.rpartition("\r\x1b[K")[2] for line in text.split("\r\n")]
    assert "one" in left
    assert not any(re.search(r"running \d+s", line) for line in left)

    assert not re.search(r"\x1b\[\d*m", on_a_terminal(ns, NO_COLOR="1"))
