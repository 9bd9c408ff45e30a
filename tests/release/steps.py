"""Starts a Rundeck run step from its source, with the variables that Rundeck would give it."""

import os
import subprocess
import sys

_PLACE = {
    "RD_JOB_SERVERURL": "https://rundeck.example/",
    "RD_JOB_PROJECT": "etl",
    "RD_JOB_ID": "7d1c2f0e-nightly",
    "RD_NODE_NAME": "runner-1",
    "RD_OPTION_DAY": "monday",
}


def start_step(root, home, fields, execution, retry_of=0):
    """`home` has the kubeconfig, and gets the step's files in `var`. Fields may hold <ID> and <UUID>."""
    uuid = f"c0ffee-{execution * 1111}"
    variables = _PLACE | {
        "RD_JOB_EXECID": str(execution),
        "RD_JOB_EXECUTIONUUID": uuid,
        "RD_JOB_RETRYINITIALEXECID": str(retry_of),
        "RD_PLUGIN_VARDIR": str(home / "var"),
        "KUBECONFIG": str(home / "kubeconfig"),
    }
    for name, value in fields.items():
        variables[f"RD_CONFIG_{name.upper()}"] = value.replace("<ID>", str(execution)).replace("<UUID>", uuid)
    program = [sys.executable, root / "rundeck-plugin" / "contents" / "step.py", "run"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(program, cwd=home, env=os.environ | variables, **output)


def write_files(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
