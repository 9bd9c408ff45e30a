"""The `jobtrail` command as a process under test, and Jobs that move on only when told to."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import yaml

from tests.cluster import ApiError
from tests.support import ROOT, until, until_idle

# `step N` waits until the test has called `advance(ns, pod, N)`.
_STEP = 'step() { until [ "$(cat /gate/step)" -ge "$1" ] 2>/dev/null; do sleep 0.1; done; }; '
_GATE = {"path": "step", "fieldRef": {"fieldPath": "metadata.annotations['step']"}}


class Command:
    def __init__(self, *arguments, folder, env=None, stdout=None, stdin=subprocess.DEVNULL):
        folder = Path(tempfile.mkdtemp(dir=folder))
        self._out, self._err = folder / "out", folder / "err"
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "jobtrail", *map(str, arguments)],
                stdin=stdin,
                stdout=stdout or out,
                stderr=err,
                env=os.environ | {"KUBECONFIG": os.devnull} | (env or {}),
            )

    @property
    def stdout(self):
        return self._out.read_bytes()

    @property
    def lines(self):
        return self.stdout.decode(errors="replace").splitlines()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def running(self):
        return self.process.poll() is None

    @property
    def outcome(self):
        """With `-o json`."""
        return json.loads(self.lines[-1])

    def shows(self, text, timeout=60):
        return self._awaits(text, lambda: text.encode() in self.stdout or text in self.stderr, timeout)

    def prints(self, line, timeout=60):
        """A whole line on stdout. A number might turn up anywhere else, such as in the namespace's name."""
        return self._awaits(line, lambda: line in self.lines, timeout)

    def _awaits(self, text, is_there, timeout):
        def shown():
            ended = not self.running
            found = is_there()
            assert found or not ended, f"ended without showing {text!r}:\n{self}"
            return found

        try:
            until(shown, timeout)
        except TimeoutError:
            raise AssertionError(f"did not show {text!r} in {timeout}s:\n{self}") from None
        return self

    def exits(self, code, timeout=90):
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"still running after {timeout}s:\n{self}") from None
        assert self.process.returncode == code, str(self)
        assert "Traceback" not in self.stderr, str(self)
        return self

    def cancel(self):
        until_idle(self.process.pid)
        self.process.terminate()
        return self

    def keeps_waiting(self, seconds):
        time.sleep(seconds)
        assert self.running, str(self)
        return self

    def __str__(self):
        return f"exit {self.process.poll()}\n{self.stdout[-1500:].decode(errors='replace')}\n{self.stderr}"


def stepped(script, container=None, pod=None, **more):
    """Arguments for `ns.job` or `ns.manifest`, for a script that may use `step N`."""
    container, pod = container or {}, pod or {}
    mounts = [{"name": "gate", "mountPath": "/gate"}, *container.get("volumeMounts", ())]
    volumes = [{"name": "gate", "downwardAPI": {"items": [_GATE]}}, *pod.get("volumes", ())]
    return {
        "script": _STEP + script,
        "container": container | {"volumeMounts": mounts},
        "pod": pod | {"volumes": volumes},
        **more,
    }


def advance(ns, pod, step):
    """A kubelet that is rewriting the volume can miss the change for a minute, so it gets a reminder."""

    def remind():
        with suppress(ApiError, OSError):  # the pod, or the whole test, may be over
            ns.patch("Pod", name_of(pod), {"metadata": {"annotations": {"reminder": str(step)}}})

    ns.patch("Pod", name_of(pod), {"metadata": {"annotations": {"step": str(step)}}})
    reminder = threading.Timer(4, remind)
    reminder.daemon = True
    reminder.start()


def name_of(obj):
    return obj["metadata"]["name"]


def shell(name, script, **more):
    return {"name": name, "image": "busybox", "command": ["sh", "-c", script], **more}


def numbered(first, last):
    return [str(number) for number in range(first, last + 1)]


def role(name):
    return yaml.safe_load((ROOT / "rbac" / f"{name}.yaml").read_text())["rules"]
