"""Every line once, byte for byte, and a word where that cannot be."""

import random
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.e2e.command import advance, name_of, numbered, stepped
from tests.support import until

AWKWARD = r"printf 'a\377\376b\n\0\n\033[31mred\033[0m\n\n\ncr\rcr\nsame\nsame\n\303\251\342\202\254\n'"
AWKWARD_BYTES = b"a\xff\xfeb\n\0\n\x1b[31mred\x1b[0m\n\n\ncr\rcr\nsame\nsame\n\xc3\xa9\xe2\x82\xac\n"


def long_line(size):
    return f"head -c {size} /dev/zero | tr '\\0' x; echo"


def current_log(cluster, ns, pod):
    """What the cluster serves now: nothing, just after a rotation."""
    return cluster.request("GET", f"/api/v1/namespaces/{ns.name}/pods/{name_of(pod)}/log?timestamps=true")[
        "text"
    ]


def test_awkward_bytes_come_through_live_and_late(ns, jobtrail):
    kubelet_like = "echo unable to retrieve container logs for me"
    ns.job(f"{AWKWARD}; {kubelet_like}; {long_line(1_000_000)}; printf last; sleep 2")
    expected = AWKWARD_BYTES + b"unable to retrieve container logs for me\n" + b"x" * 1_000_000 + b"\nlast\n"
    for _ in ("live", "late"):
        wait = jobtrail("wait", "work").exits(0)
        assert wait.stdout == expected
        assert "missing" not in wait.stderr
    assert '"base64": "Yf/+Yg=="' in jobtrail("wait", "work", "-o", "json").exits(0).stdout.decode()


def test_a_long_last_line_ends_the_log(ns, jobtrail):
    ns.job(f"echo first; {long_line(100_000)}; sleep 1")
    wait = jobtrail("wait", "work").exits(0)
    assert wait.lines == ["first", "x" * 100_000]
    assert "missing" not in wait.stderr


def test_a_line_past_the_limit_comes_in_pieces(ns, node, jobtrail):
    node.start(log_max_size="100Mi")
    ns.job(f"{long_line(17 * 2**20)}; echo after; sleep 2", pod=node.pod_spec)
    assert [len(line) for line in jobtrail("wait", "work").exits(0).lines] == [2**24, 2**20, len("after")]


@pytest.mark.parametrize("clean", [False, True], ids=["broken", "clean"])
def test_cuts_at_any_byte_lose_and_repeat_nothing(ns, proxy, jobtrail, clean):
    sizes = random.Random(7)
    proxy.cut_logs_after(lambda: sizes.randint(1, 40_000), clean=clean)  # a resume reads 20 KB again
    wait = jobtrail("wait", "work", via=proxy).shows("to appear")
    four_lines = 'echo "é€ $i"; echo twice; echo twice; echo "err $i" >&2'
    ns.job(f"for i in $(seq 1 600); do {four_lines}; usleep 20000; done; sleep 1")
    wait.exits(0)

    assert [line[3:] for line in wait.lines if line.startswith("é€ ")] == numbered(1, 600)
    assert [line[4:] for line in wait.lines if line.startswith("err ")] == numbered(1, 600)
    assert (wait.lines.count("twice"), len(wait.lines)) == (1200, 2400)
    assert sum("sinceTime" in request for request in proxy.requests) >= 4
    assert "missing" not in wait.stderr


def test_busy_stdout_and_stderr_survive_resets(cluster, ns, proxy, jobtrail):
    burst = "seq $((i * 2000 + 1)) $((i * 2000 + 2000))"
    wait, cuts = jobtrail("wait", "work", via=proxy).shows("to appear"), 0
    ns.job(f"for i in $(seq 0 9); do {burst} | sed s/^/e/ >&2 & {burst}; wait; sleep 0.5; done; sleep 1")
    while wait.running and len(wait.lines) < 38_000:
        cuts += proxy.cut("follow=true")
        time.sleep(0.9)
    wait.exits(0)
    served = current_log(cluster, ns, ns.pods()[0])
    assert wait.lines == [line.partition(" ")[2] for line in served.splitlines()]
    assert (len(wait.lines), cuts > 0) == (40_000, True)


def test_an_open_stream_goes_through_rotations_without_a_word(cluster, ns, node, jobtrail):
    node.start(log_max_size="20Ki")
    ns.job(**stepped("echo 0; step 1; seq 1 2000; step 2; seq 2001 4000; step 3", pod=node.pod_spec))
    wait, pod = jobtrail("wait", "work").prints("0"), ns.running_pod()
    for step in (1, 2):
        advance(ns, pod, step)
        wait.prints(str(step * 2000))
        until(lambda: not current_log(cluster, ns, pod))
    advance(ns, pod, 3)
    assert wait.exits(0).lines == numbered(0, 4000)
    assert "missing" not in wait.stderr


def test_lines_rotated_away_while_disconnected_get_one_notice(cluster, ns, node, proxy, jobtrail):
    node.start(log_max_size="20Ki")
    ns.job(**stepped("echo 0; step 1; seq 1 2000; step 2; seq 2001 2010; sleep 1", pod=node.pod_spec))
    wait, pod = jobtrail("wait", "work", via=proxy).prints("0"), ns.running_pod()
    proxy.refuse()
    advance(ns, pod, 1)
    until(lambda: not current_log(cluster, ns, pod))
    advance(ns, pod, 2)
    proxy.refuse(False)
    assert wait.exits(0).lines == ["0", *numbered(2001, 2010)]
    assert wait.stderr.count("may be missing: its log was rotated") == 1


def test_a_kubelet_error_inside_a_200_is_a_failed_read(ns, proxy, jobtrail):
    ns.job("echo real; sleep 1")
    ns.finished()
    proxy.reply("/log", 200, "unable to retrieve container logs for containerd://abc")
    proxy.reply("/log", 200, "failed to create fsnotify watcher: too many open files\n")
    wait = jobtrail("wait", "work", via=proxy).exits(0)
    assert wait.lines == ["real"]
    assert "missing" not in wait.stderr


def test_a_log_that_the_node_has_discarded_does_not_hold_up_the_verdict(ns, proxy, jobtrail):
    ns.job("echo real; sleep 1")
    ns.finished()
    proxy.reply("/log", 200, "unable to retrieve container logs for containerd://abc", times=None)
    wait = jobtrail("wait", "work", via=proxy).exits(0, timeout=30)
    assert (wait.lines, wait.stderr.count("may be missing: its log cannot be read (unable to")) == ([], 1)


def test_a_log_whose_end_cannot_be_confirmed_is_asked_for_calmly_and_owned_up_to(ns, proxy, jobtrail):
    ns.job("echo real; sleep 1")
    ns.finished()
    proxy.reply("tailLines=1", 200, "2099-01-01T00:00:00Z never served\n", times=None)
    wait = jobtrail("wait", "work", via=proxy).exits(0, timeout=60)
    assert (wait.lines, wait.stderr.count("may be missing: ")) == (["real"], 1)
    assert len(proxy.requests) < 60


def test_a_follow_that_keeps_ending_at_once_is_reopened_ever_less_often(ns, proxy, jobtrail):
    """As when the container has exited, and a busy kubelet is slow to say so."""
    ns.job(**stepped("step 1; echo last; sleep 1", spec={"suspend": True}))
    proxy.reply("follow=true", 200, "", times=None)
    wait = jobtrail("wait", "work", via=proxy).shows("waiting for job/work")
    ns.patch("Job", "work", {"spec": {"suspend": False}})  # a quiet start that nobody watched would be a gap
    pod = ns.running_pod()
    wait.shows("started on").keeps_waiting(25)
    assert 2 <= sum("follow=true" in request for request in proxy.requests) <= 4
    advance(ns, pod, 1)
    assert wait.exits(0).lines == ["last"]
    assert "missing" not in wait.stderr


def test_a_full_disk_is_mentioned_and_does_not_cost_the_verdict(ns, jobtrail):
    ns.job("echo one; sleep 1")
    with Path("/dev/full").open("wb") as full:
        assert "output is lost: No space" in jobtrail("wait", "work", stdout=full).exits(0).stderr


def test_a_closed_stdout_does_not_cost_the_verdict(ns, jobtrail):
    ns.job("seq 1 50000; sleep 1; exit 1")
    wait = jobtrail("wait", "work", stdout=subprocess.PIPE)
    assert wait.process.stdout.readline() == b"1\n"
    wait.process.stdout.close()
    assert "failed" in wait.exits(1).stderr


def test_a_stalled_reader_grows_no_memory_and_delays_no_decision(ns, node, jobtrail):
    node.start(log_max_size="200Mi")
    ns.job(f"yes {'x' * 1000} | head -n 80000; sleep 600", pod=node.pod_spec)
    ns.running_pod()
    wait = jobtrail("wait", "work", "--timeout", "12", "--on-give-up", "delete", stdout=subprocess.PIPE)
    assert wait.process.stdout.readline()
    memory = psutil.Process(wait.process.pid).memory_info
    before = memory().rss
    until(lambda: not ns.get("Job", "work"))
    assert memory().rss - before < 15 * 2**20
    wait.process.stdout.read()
    assert "may be missing" in wait.exits(4).stderr


def test_a_stalled_reader_gets_every_line_of_a_log_that_has_rotated_away(ns, node, jobtrail, tmp_path):
    node.start(log_max_size="1Mi")
    hundred = "printf '%01000d\\n' $(seq $((i * 100 + 1)) $((i * 100 + 100)))"
    ns.job(f"sleep 3; for i in $(seq 0 119); do {hundred}; sleep 0.2; done; sleep 1", pod=node.pod_spec)
    (spool_folder := tmp_path / "spool").mkdir()
    wait = jobtrail("wait", "work", stdout=subprocess.PIPE, env={"TMPDIR": str(spool_folder)})
    ns.finished()
    descriptors = Path(f"/proc/{wait.process.pid}/fd").iterdir()
    assert any(str(each.resolve()).startswith(str(spool_folder)) for each in descriptors)
    assert list(spool_folder.iterdir()) == []
    assert [int(line) for line in wait.process.stdout] == list(range(1, 12_001))
    assert "missing" not in wait.exits(0).stderr
