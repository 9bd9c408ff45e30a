"""The Jobs of Rundeck's run steps, and the files that those leave on the server when they are killed."""

import json
import tempfile
from functools import partial
from pathlib import Path

import yaml

from tests.release.recording.state import state_of
from tests.release.steps import start_step, write_files


def _job(ns, words=""):
    """It says which pod it is, and has time to be killed before it ends."""
    job = ns.manifest(f"echo I am $HOSTNAME; sleep 4 # {words}")
    return json.dumps(job | {"metadata": {"generateName": "nightly-"}}, ensure_ascii=False)


def _record(ns, *, source, steps, files=None):
    """Each of `steps` is an execution's number and the step's fields."""
    with tempfile.TemporaryDirectory() as folder:
        home, lines = Path(folder), []
        config = yaml.safe_load(ns.kubeconfig.read_text())
        config["current-context"] = config["contexts"][0]["name"] = "recorded"
        write_files(home, (files or {}) | {"kubeconfig": json.dumps(config)})
        for execution, fields in steps:
            with start_step(source.root, home, fields, execution) as step:
                lines.append(next(line.strip() for line in step.stdout if line.startswith("I am")))
                step.kill()
        left = {str(f.relative_to(home)): f.read_text() for f in sorted(home.glob("var/**/*")) if f.is_file()}
    return {"steps": steps, "lines": lines, "files": (files or {}) | left}


def _killed(cluster, ns, *, source, fields, times=1, files=lambda ns: {}):
    recorded = _record(ns, source=source, steps=[(41, fields(ns))] * times, files=files(ns))
    for job in ns.list("Job"):
        ns.finished(job["metadata"]["name"])
    return recorded | {"state": state_of(cluster, ns)}


def _left_running(cluster, ns, *, source, executions):
    fields = {"manifest": _job(ns).replace("sleep 4", "sleep 600"), "adopt": "true"}
    recorded = _record(ns, source=source, steps=[(each, fields) for each in executions])
    return recorded | {"state": state_of(cluster, ns)}


def cases(source):
    killed = partial(_killed, source=source)
    chosen = {"manifest_file": "job.json", "config_file": "kubeconfig", "context": "recorded"}
    return {
        "rundeck/identical-steps": partial(killed, fields=lambda ns: {"manifest": _job(ns, "café")}, times=2),
        "rundeck/file-and-cluster": partial(
            killed, fields=lambda ns: chosen | {"namespace": ns.name}, files=lambda ns: {"job.json": _job(ns)}
        ),
        "rundeck/step-id": partial(
            killed, fields=lambda ns: {"manifest": _job(ns, "<UUID> <ID>0"), "step_id": "load"}
        ),
        # The retry is execution 42, and only the first execution's files tell its id from this constant.
        "rundeck/execution-in-the-manifest": partial(
            killed, fields=lambda ns: {"manifest": _job(ns, "<ID> <UUID> 42")}
        ),
    }


def cases_since_0_2(source):
    image = {"image": "busybox", "command": "sh -c 'echo I am $HOSTNAME; sleep 4'", "env": "DAY=monday"}
    return {
        "rundeck/image": partial(_killed, source=source, fields=lambda ns: image),
        "rundeck-records/left-running": partial(_left_running, source=source, executions=[41]),
        "rundeck-records/adopted": partial(_left_running, source=source, executions=[40, 41]),
    }
