"""What a person is told of a run on a real cluster. tests/snapshots has the wording."""

import os
import pty
import shlex
import subprocess
import sys
from contextlib import suppress

from tests.e2e.command import name_of
from tests.e2e.objects import cron_job, hungry
from tests.support import until

SHARDS = {"completionMode": "Indexed", "completions": 4, "parallelism": 2, "backoffLimitPerIndex": 0}


def test_failed_indexes_are_named_and_the_debug_line_opens_a_copy(ns, run, smallest_role):
    script = 'i=$JOB_COMPLETION_INDEX; [ $((i % 2)) = 0 ] || { echo "ERROR: bad $i"; echo bye; exit $i; }'
    job = ns.manifest(script, spec=SHARDS | {"backoffLimit": None})
    ending = run([job], "--run-id", "a", via=smallest_role).exits(1).stderr.partition("failed after")[2]
    assert (
        "2 of 4 indexes succeeded\n  index 1:  exit 1: ERROR: bad 1\n  index 3:  exit 3: ERROR: bad 3\n"
        in ending
    )
    assert "the same command runs only indexes 1 and 3\n" in ending

    kubectl, *words = shlex.split(ending.partition("debug:")[2].splitlines()[0])
    words = [*(word for word in words if word != "-it"), "-c", "echo index $JOB_COMPLETION_INDEX"]
    subprocess.run([kubectl, "--kubeconfig", ns.kubeconfig, *words], check=True, capture_output=True)
    logs = [kubectl, "--kubeconfig", ns.kubeconfig, "-n", ns.name, "logs", f"{words[3]}-debug"]
    until(lambda: subprocess.run(logs, check=False, capture_output=True).stdout == b"index 1\n")


def test_a_terminal_gets_a_bar(ns):
    ns.job("[ $JOB_COMPLETION_INDEX -lt 2 ] || sleep 600", spec=SHARDS)
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "jobtrail",
        "--kubeconfig",
        ns.kubeconfig,
        "wait",
        "work",
        "--timeout",
        "90",
    ]
    shown, bar = b"", b"[##########----------] running"
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as wait:
        os.close(terminal)
        with suppress(OSError):  # the command has ended
            while b"2 of 4 done" not in shown.partition(bar)[2]:
                shown += os.read(screen, 4096)
        wait.kill()
    os.close(screen)
    assert b"2 of 4 done" in shown.partition(bar)[2]


def test_a_kill_for_memory_gives_the_limit_and_the_time_of_a_job_that_nobody_watched(ns, jobtrail):
    ns.job(**hungry(100))
    ns.finished()
    outcome = jobtrail("wait", "work", "-o", "json").exits(1).outcome
    assert outcome["summary"].endswith("ran out of memory (OOMKilled), with a limit of 32Mi")
    assert outcome["stage_seconds"]["running"] >= 1


def test_a_cron_jobs_name_means_its_latest_run_and_explain_takes_a_pod(ns, jobtrail, smallest_role):
    ns.create(cron_job(ns, "echo ERROR: no input; exit 2"))
    assert "cronjob/nightly has no run in" in jobtrail("explain", "cronjob/nightly").exits(5).stderr
    _, latest = (
        jobtrail("run", "--from", "cronjob/nightly", "-o", "json").exits(1).outcome["name"] for _ in range(2)
    )
    wait = jobtrail("wait", "cronjob/nightly", "-o", "json", via=smallest_role).exits(1)
    assert (wait.outcome["name"], wait.outcome["last_error"]) == (latest, "ERROR: no input")

    [pod] = (name_of(each) for each in ns.pods() if name_of(each).startswith(latest))
    for name, ref in ("cronjob/nightly", f"job/{latest}"), (pod, f"pod/{pod}"):
        headline, log, *_ = jobtrail("explain", name, via=smallest_role).exits(0).lines
        assert (headline.split()[:2], log) == ([ref, "failed"], "  log:      ERROR: no input")
