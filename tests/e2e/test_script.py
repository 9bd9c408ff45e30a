"""A script and its inputs, in real pods."""

import hashlib

from tests.e2e.command import role
from tests.e2e.objects import cron_job, hungry
from tests.support import until


def test_a_locked_down_pod_gets_a_script_and_a_whole_mebibyte(ns, command, manifest, tmp_path):
    script = b'\xef\xbb\xbf#!/bin/sh -e\r\necho "$(id -u) $1"\r\ncd $JOBTRAIL_INPUTS\r\n'
    script += b'find . -type f | sort | while read -r f; do md5sum "$f"; done\r\n'
    room = 2**20 - len(script.replace(b"\r", b"")[3:])
    inputs = {
        "..März (1).csv": b"\xef\xbb\xbfa\r\n",
        "big": (bytes(range(256)) * 4096)[: room - 6],
        "nil": b"",
    }
    for name, content in (inputs | {"load.sh": script}).items():
        (tmp_path / name).write_bytes(content)
    locked = {"securityContext": {"runAsUser": 1234, "readOnlyRootFilesystem": True}}
    run = command(
        *("run", "--kubeconfig", ns.kubeconfig_with(ns.token(role("run") + role("secrets")))),
        *("-f", manifest(script="exit 1", container=locked), "--script", tmp_path / "load.sh"),
        *(f"--input={tmp_path / name}" for name in inputs),
        *("--", "a $(b)"),
    ).exits(0)
    sums = [f"{hashlib.md5(content).hexdigest()}  ./{name}" for name, content in inputs.items()]
    assert run.lines == ["1234 a $(b)", *sums]
    until(lambda: not ns.list("Secret"), what="the Secret to go")


def test_a_changed_input_under_one_id_is_other_work(ns, jobtrail, tmp_path):
    ns.create(cron_job(ns, "cat $JOBTRAIL_INPUTS/day"))
    (day := tmp_path / "day").write_text("monday\n")
    same = ("run", "--from", "cronjob/nightly", "--input", day, "--run-id", "load")
    assert jobtrail(*same).exits(0).lines == ["monday"]
    jobtrail(*same).exits(0)
    day.write_text("tuesday\n")
    assert "replace" in jobtrail(*same).exits(2).stderr
    assert (len(ns.list("Job")), ns.list("Secret")) == (1, [])


def test_a_healed_job_still_has_its_script(ns, jobtrail, tmp_path):
    (script := tmp_path / "hungry.sh").write_text(hungry(44)["script"])
    run = jobtrail(
        *("run", "--image", "busybox", "--script", script, "--memory", "32Mi"),
        *("--heal", "memory", "--idempotent"),
    ).exits(0, timeout=150)
    assert len(run.lines) == 2
    until(lambda: not ns.list("Secret"), what="the Secret to go")
