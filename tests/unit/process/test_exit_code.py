"""The command and the Rundeck step as processes: signals, and outputs that close, fail or stall."""

import ctypes
import json
import os
import pty
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from jobtrail.process.streams import Sink
from tests.rundeck import log_as_rundeck_6_does
from tests.support import ROOT, until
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
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_hangup_ends_the_wait_and_unlike_other_signals_leaves_the_job(
    cluster, start, monkeypatch, host, number
):
    for name, value in {"CONFIG_ON_GIVE_UP": "delete", "CONFIG_KILL_DELAY": "0", "JOB_EXECID": "1"}.items():
        monkeypatch.setenv(f"RD_{name}", value)
    before = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)"
    process = start("--on-give-up=delete", host=host, before=before)
    assert cluster.watched.wait(20)
    process.send_signal(number)
    code, said = ended(process)
    assert (code, cluster.deleted) == (128 + number, number != signal.SIGHUP)
    assert ("jobtrail wait -n default job/work" in said) == (not cluster.deleted)


def test_a_signal_that_comes_in_a_finalizer_is_not_lost(start):
    before = """
import signal, jobtrail.cli.commands as commands
class Signals:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
execute = commands.execute
commands.execute = lambda given: Signals() and execute(given)
"""
    assert ended(start(before=before)) == (143, "")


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


def is_ready(pipe):
    return select.select([pipe], [], [], 0)[0]


@pytest.mark.parametrize(("code", "exports"), [(0, True), (1, True), (1, False)])
def test_a_step_exits_only_once_rundeck_has_logged_everything(cluster, start, monkeypatch, code, exports):
    monkeypatch.setenv("RD_CONFIG_EXPORT_DATA", str(exports))
    cluster.lines = [f"{n:020}" for n in range(1000)]
    cluster.finish(code)
    process, out, err = start(host="rundeck"), bytearray(), bytearray()
    with ThreadPoolExecutor() as threads:
        for pipe, logged in ((process.stdout, out), (process.stderr, err)):
            threads.submit(log_as_rundeck_6_does, process, pipe, logged.extend, each_line_takes=0.002)
    assert [line for line in out.decode().splitlines() if line.isdigit()] == cluster.lines
    assert out.endswith(b"jobtrail_result=null\n") == exports
    assert (process.wait(), b"already failed" in err) == (code, bool(code))


@pytest.mark.parametrize("how", ["signal", "timeout", "closed"])
def test_a_step_does_not_wait_for_ever_for_rundeck(cluster, start, monkeypatch, how):
    monkeypatch.setenv("RD_CONFIG_TIMEOUT", "0.5" if how == "timeout" else "")
    cluster.finish(0)
    process = start(host="rundeck", before=QUICK_STALL)
    until(lambda: b"succeeded" in peek(process.stdout))
    if how == "signal":
        process.terminate()
    elif how == "closed":
        process.stdout.close()
    assert process.wait(5) == 0


def peek(pipe):
    """What a pipe holds, which stays there."""
    copy, into = os.pipe()
    with os.fdopen(copy, "rb") as copied:
        ctypes.CDLL(None).tee(pipe.fileno(), into, ctypes.c_size_t(2**16), os.SPLICE_F_NONBLOCK)
        os.close(into)
        return copied.read()


def test_a_wait_leaves_its_lines_in_a_pipe_that_is_read_later(cluster, start):
    cluster.finish(0)
    process = start()
    assert (process.wait(20), process.stdout.read()) == (0, b"one\n")
    assert b"missing" not in process.stderr.read()


@pytest.mark.parametrize("ends", [os.pipe, lambda: [each.detach() for each in socket.socketpair()]])
@pytest.mark.parametrize("reader_does", ["reads", "exits", "stalls", "stalls past the timeout"])
def test_lines_are_delivered_only_once_they_have_left_the_pipe(cluster, start, ends, reader_does):
    cluster.finish(0)
    reader, writer = ends()
    before = (
        "import jobtrail.process.delivery as d; d.PATIENCE = 1" if reader_does == "stalls" else QUICK_STALL
    )
    limit = ["--timeout=1"] if "timeout" in reader_does else []
    process = start("--on-give-up=delete", *limit, before=before, stdout=writer)
    os.close(writer)
    with os.fdopen(reader, "rb", 0) as pipe:
        until(lambda: is_ready(pipe))
        if reader_does in ("reads", "exits"):
            time.sleep(0.5)
            assert process.poll() is None
            assert reader_does == "exits" or pipe.read(4) == b"one\n"
            pipe.close()
        code, said = ended(process)
    assert (code, "has not taken them" in said) == (0, reader_does != "reads")


@pytest.mark.parametrize("is_read", [True, False])
def test_giving_up_counts_lines_in_the_pipe_as_unshown(start, is_read):
    process = start("--on-give-up=delete")
    until(lambda: is_ready(process.stdout))
    assert not is_read or process.stdout.readline() == b"one\n"
    time.sleep(0.3)  # for it to come back from its write
    process.terminate()
    assert (process.wait(20), b"had caught up" in process.stderr.read()) == (143, not is_read)


@pytest.mark.parametrize(("exports", "code"), [(True, 7), (False, 0)])
def test_a_result_that_is_not_whole_fails_a_step_that_exports_it(cluster, start, monkeypatch, exports, code):
    monkeypatch.setenv("RD_CONFIG_EXPORT_DATA", str(exports))
    monkeypatch.setenv("RD_CONFIG_RESULT", "last-line")
    cluster.lines = ['{"loss": NaN}']
    cluster.finish(0)
    exit_code, said = ended(start(host="rundeck"))
    assert (exit_code, "the result cannot be exported" in said) == (code, exports)


def test_the_log_folder_gets_the_lines_that_are_not_shown(cluster, start, tmp_path):
    cluster.finish(0)
    out, _ = start("--log-dir", tmp_path, "--no-show-log").communicate(timeout=20)
    assert (out, (tmp_path / "p_main_0.log").read_text()) == (b"", "one\n")


def test_the_log_folder_overwrites_no_log(cluster, start, tmp_path):
    cluster.finish(0)
    for line in ("first", "second", "third"):
        cluster.lines = [line]
        ended(start("--log-dir", tmp_path))
    assert {path.name: path.read_text() for path in tmp_path.glob("*.log")} == {
        "p_main_0.earlier-1.log": "first\n",
        "p_main_0.earlier-2.log": "second\n",
        "p_main_0.log": "third\n",
    }


def test_an_outcome_that_does_not_fit_on_the_disk_leaves_no_file(cluster, start, tmp_path):
    cluster.finish(0)
    before = "import sys, resource as r; sys.dont_write_bytecode = True; r.setrlimit(r.RLIMIT_FSIZE, (9, 9))"
    code, said = ended(start("--log-dir", tmp_path, before=before))
    assert (code, "outcome.json: File too large" in said) == (0, True)
    assert [path.name for path in tmp_path.iterdir()] == ["p_main_0.log"]


@pytest.mark.parametrize(
    ("first_line_after", "lines", "gaps"), [(31, ["end"], 1), (0, [], 1), (9, ["end"], 0), (0, ["one"], 0)]
)
def test_a_log_that_may_have_been_rotated_before_the_wait_has_a_gap(
    cluster, start, first_line_after, lines, gaps
):
    cluster.lines, cluster.first_line_after, cluster.ran_for = lines, first_line_after, 40
    cluster.finish(0)
    out, _ = start("-o", "json").communicate(timeout=20)
    assert ["rotated" in gap["why"] for gap in json.loads(out.splitlines()[-1])["gaps"]] == [True] * gaps


def test_endless_standard_input_is_refused(start):
    with Path("/dev/zero").open("rb") as zeros:
        process = start(command=("run", "-f", "-"), stdin=zeros)
    assert ended(process) == (2, "jobtrail: manifest: is larger than the limit of 1 MiB\n")


def test_the_timeout_covers_standard_input(start):
    process = start("--timeout", "0.1", command=("run", "-f", "-"), stdin=PIPE)
    assert (process.wait(20), b"did not end within the timeout" in process.stderr.read()) == (2, True)


def test_a_signal_ends_a_read_of_a_token_that_never_comes(cluster, start, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    # A server over plain HTTP is sent no token, so the file would not be read.
    process = start("--token-file", fifo, "--server", cluster.url.replace("http", "https"))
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
