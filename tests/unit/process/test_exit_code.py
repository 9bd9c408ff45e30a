"""The command and the Rundeck step as processes: signals, and outputs that close, fail or stall."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from jobtrail.process.streams import Sink
from tests.support import ROOT
from tests.unit.mock_cluster import mock_cluster

HOSTS = {
    "command": "from jobtrail.cli import main",
    "rundeck": "from jobtrail_rundeck.main import main",
}
QUICK_STALL = "from jobtrail.process import streams; streams.STALL_AFTER_TIMEOUT = 0.3"
LOUD = [f"{n:099}" for n in range(5000)]
SIGNAL_IN = """
import os, signal, jobtrail.api.blocking
def signal_in(owner, name):
    real = getattr(owner, name)
    def signalled(*args):
        signal.raise_signal(signal.SIGTERM)
        return real(*args)
    setattr(owner, name, signalled)
"""


@pytest.fixture
def cluster():
    with mock_cluster() as cluster:
        yield cluster


@pytest.fixture
def start(cluster):
    started = []

    def start(*arguments, host="command", before="", command=("wait", "work"), **streams):
        environment = os.environ | {
            "PYTHONPATH": str(ROOT / "rundeck-plugin/contents"),
            "TERM": "xterm",
            "JOBTRAIL_TOKEN": "t",
            "RD_CONFIG_NAME": "work",
            "RD_CONFIG_URL": cluster.url,
            "RD_CONFIG_TOKEN": "t",
        }
        environment.pop("PYTHONUNBUFFERED", None)
        code = f"{before}\n{HOSTS[host]}\nraise SystemExit(main())"
        argv = [sys.executable, "-c", code, *command, "--server", cluster.url, *arguments]
        streams = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE} | streams
        started.append(subprocess.Popen(argv, env=environment, **streams))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def ended(process):
    out, err = process.communicate(timeout=20)
    return process.returncode, (out or b"").decode() + (err or b"").decode()


def test_a_terminal_that_closes_leaves_the_verdict(cluster, start):
    screen, terminal = pty.openpty()
    process = start("--debug", stderr=terminal)
    os.close(terminal)
    assert process.stdout.readline() == b"one\n"
    os.close(screen)
    cluster.finish(0)
    assert process.wait(20) == 0


@pytest.mark.parametrize(
    ("arguments", "before", "code"),
    [(["--no-such-flag"], "", 2), ([], "import jobtrail; jobtrail.wait = None", 70)],
    ids=["usage", "own fault"],
)
def test_a_stderr_that_fails_changes_no_exit_code(start, arguments, before, code):
    with Path("/dev/full").open("wb") as full:
        assert start(*arguments, before=before, stderr=full).wait(20) == code


@pytest.mark.parametrize("host", HOSTS)
def test_a_hangup_cancels_the_wait(cluster, start, host):
    process = start(host=host, before="import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)")
    assert cluster.watched.wait(20)
    process.send_signal(signal.SIGHUP)
    code, said = ended(process)
    assert (code, "still in the cluster" in said) == (129, True)


def test_under_nohup_a_hangup_is_ignored(cluster, start):
    process = start(before="import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    assert process.stdout.readline() == b"one\n"
    process.send_signal(signal.SIGHUP)
    cluster.finish(0)
    assert process.wait(20) == 0


@pytest.mark.parametrize(
    ("host", "exit_code", "when"),
    [
        ("command", 0, "signal_in(jobtrail.Outcome, 'report')"),
        ("rundeck", 1, "signal_in(jobtrail.Outcome, 'report')"),
        ("command", 1, "import threading; signal_in(threading.Thread, 'join')"),
        (
            "rundeck",
            0,
            "class Last:\n def __del__(self, kill=os.kill, pid=os.getpid()): kill(pid, 15)\nlast = Last()",
        ),
    ],
    ids=["shown", "shown in rundeck", "closing the loop", "interpreter's exit"],
)
def test_a_signal_after_the_verdict_changes_neither_the_code_nor_the_report(
    cluster, start, host, exit_code, when
):
    cluster.finish(exit_code)
    code, said = ended(start(host=host, before=SIGNAL_IN + when))
    assert (code, said.count("already failed" if exit_code else "already succeeded")) == (exit_code, 1)


def test_a_fault_in_showing_the_outcome_leaves_the_verdict(cluster, start):
    cluster.finish(0)
    code, said = ended(start(before="import jobtrail; jobtrail.Outcome.report = None"))
    assert (code, "TypeError" in said) == (0, True)


@pytest.mark.parametrize("blocking", [True, False])
def test_the_timeout_ends_the_process_though_its_reader_has_stalled(cluster, start, blocking):
    cluster.lines = LOUD
    before = f"{QUICK_STALL}; import os; os.set_blocking(1, {blocking})"
    process = start("--timeout", "0.5", "--debug", before=before, stderr=subprocess.STDOUT)
    assert process.wait(20) == 4


def test_a_slow_reader_gets_every_line_after_the_timeout(cluster, start):
    cluster.lines = LOUD[:1600]
    cluster.finish(0)
    process, out = start("--timeout", "0.1", before=QUICK_STALL.replace("0.3", "0.6")), b""
    while chunk := os.read(process.stdout.fileno(), 4096):
        out += chunk
        time.sleep(0.04)
    assert (out.decode().splitlines(), process.wait(20)) == (cluster.lines, 0)


def test_without_a_timeout_a_stalled_reader_is_waited_for(cluster, start):
    cluster.lines = LOUD
    cluster.finish(0)
    process = start(before=QUICK_STALL)
    first = process.stdout.readline()
    time.sleep(0.7)
    assert (first + process.stdout.read()).decode().splitlines() == LOUD


def test_a_signal_ends_the_process_though_its_reader_has_stalled(cluster, start):
    cluster.lines = LOUD
    process = start()
    process.stdout.readline()
    process.terminate()
    assert process.wait(5) == 143
    assert b"still in the cluster" in process.stderr.read()


def test_a_signal_in_the_middle_of_a_write_leaves_whole_records(cluster, start):
    cluster.lines = LOUD
    process, out = start("-o", "json"), b""
    while b'"line"' not in out:
        out += os.read(process.stdout.fileno(), 4096)
    process.terminate()
    out += process.stdout.read()
    assert [json.loads(line) for line in out.splitlines()][-1]["status"] == "interrupted"


@pytest.mark.parametrize(("target", "error"), [("full", "No space left on device"), ("pipe", "Broken pipe")])
def test_a_sink_remembers_why_its_output_was_lost(target, error):
    reader, writer = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("wb") as full, os.fdopen(writer, "wb") as pipe:
        sink = Sink((full if target == "full" else pipe).fileno())
        assert sink.error is None
        sink.write(b"one\n")
    assert sink.error == error


def test_endless_standard_input_is_refused(start):
    with Path("/dev/zero").open("rb") as zeros:
        process = start(command=("run", "-f", "-"), stdin=zeros)
    assert ended(process) == (2, "jobtrail: manifest: is larger than the limit of 1 MiB\n")


def test_the_timeout_covers_standard_input(start):
    process = start("--timeout", "0.1", command=("run", "-f", "-"), stdin=PIPE)
    assert (process.wait(20), b"did not end within the timeout" in process.stderr.read()) == (2, True)


def test_a_signal_ends_a_read_of_a_token_that_never_comes(start, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    process = start("--token-file", fifo)
    with fifo.open("wb"):  # returns once jobtrail has opened the other end
        process.terminate()
        assert process.wait(5) == 143


@pytest.mark.parametrize(("signalled", "code"), [(True, 143), (False, 2)], ids=["signal", "timeout"])
def test_a_manifest_that_never_comes_does_not_keep_the_process(start, tmp_path, signalled, code):
    os.mkfifo(fifo := tmp_path / "fifo")
    before = "import jobtrail.api.request as request; request._READ_WITHIN = 0"
    process = start("--timeout", "1h" if signalled else "0.5", command=("run", "-f", fifo), before=before)
    with fifo.open("wb") if signalled else nullcontext():
        if signalled:
            process.terminate()
        assert process.wait(20) == code


def test_a_manifest_may_come_through_a_pipe(start):
    reader, writer = os.pipe()
    process = start(command=("run", "-f", f"/dev/fd/{reader}"), pass_fds=[reader])
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        pipe.write(b"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}")
    code, said = ended(process)
    assert (code, "holds only Deployment" in said) == (2, True)


@pytest.mark.parametrize(
    ("command", "code"), [(("wait", "work", "--timeout=0.1"), 4), (("explain", "work"), 0)]
)
def test_a_pattern_that_backtracks_is_named_and_hangs_nothing(cluster, start, command, code):
    cluster.waiting = {
        "reason": "Odd",
        "message": "the kubelet could not set up the volume for this container",
    }
    rules = r"- {id: slow, summary: s, match: {source: container, message: '(\w+\s?)+ denied'}}"
    before = "from jobtrail.diagnosis import screening; screening.PATTERN_SECONDS = 0.1"
    exit_code, said = ended(start(f"--rules={rules}", command=command, before=before))
    assert (exit_code, said.count("rule slow: its `message` pattern is switched off")) == (code, 1)


@pytest.mark.parametrize("host", HOSTS)
def test_the_core_is_told_that_lines_are_lost(cluster, start, host):
    cluster.finish(0)
    before = """
import sys, jobtrail
real = jobtrail.wait
def wait(*arguments, **settings):
    outcome = real(*arguments, **settings)
    print("told:", settings["output_error"](), file=sys.stderr)
    return outcome
jobtrail.wait = wait
"""
    with Path("/dev/full").open("wb") as full:
        code, said = ended(start(host=host, before=before, stdout=full))
    assert (code, "told: No space left on device" in said) == (0, True)
