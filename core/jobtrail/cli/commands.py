"""Turns parsed arguments into calls of the library."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

import jobtrail
from jobtrail.cli import json_lines
from jobtrail.cli.arguments import flag
from jobtrail.cli.console import Console
from jobtrail.cli.process import Sink
from jobtrail.decisions.documents import LARGEST
from jobtrail.model.options import OPTIONS


def execute(given: dict[str, Any]) -> int:
    if given.get("debug"):
        logging.basicConfig(format="jobtrail: debug: %(message)s")
        logging.getLogger("jobtrail").setLevel(logging.DEBUG)
    console, as_json = Console(), given.get("output") == "json"
    try:
        if given["command"] == "explain":
            return _explain(given, as_json=as_json)
        out = Sink(1)
        with console.ticking():
            show = (lambda update: out.write(json_lines.encode(update))) if as_json else console.show
            return jobtrail.wait(_target(given), on_update=show, **_settings(given)).exit_code
    except jobtrail.SettingsError as error:
        text = f"{flag(str(error.option))}: {error.problem}" if error.option in OPTIONS else str(error)
        console.say([f"jobtrail: {text}"])
        return error.exit_code


def _explain(given: dict[str, Any], *, as_json: bool) -> int:
    explanation = jobtrail.explain(given["name"], **_settings(given))
    lines = [json.dumps(explanation.to_dict())] if as_json else explanation.report()
    Sink(2 if explanation.exit_code and not as_json else 1).write(
        "\n".join([*lines, ""]).encode(errors="replace")
    )
    return explanation.exit_code


def _target(given: dict[str, Any]) -> str | jobtrail.Submission:
    if given["command"] == "wait":
        return str(given["name"])
    job = sys.stdin.buffer.read(LARGEST + 1) if given["filename"] == "-" else Path(given["filename"])
    return jobtrail.Submission(job, given["run_id"]) if given["run_id"] else jobtrail.Submission(job)


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    same = ("kubeconfig", "context", "cluster", "user", "server", "token_file")
    connection = jobtrail.Connection(
        **{name: given[name] for name in same if name in given},
        token=os.environ.get("JOBTRAIL_TOKEN"),  # never a flag: every user of the host can read argv
        ca_file=given.get("certificate_authority"),
        verify_tls=not given.get("insecure_skip_tls_verify"),
        trust_hint="give its CA with --certificate-authority, or pass --insecure-skip-tls-verify",
    )
    options = {name: value for name, value in given.items() if name in OPTIONS}
    return {"namespace": given.get("namespace"), "connection": connection, **options}
