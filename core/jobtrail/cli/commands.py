"""Turns parsed arguments into calls of the library."""

import json
import logging
import os
import threading
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import jobtrail
from jobtrail.aio import DaemonThreads
from jobtrail.cli import json_lines
from jobtrail.cli.arguments import completion_script, flag
from jobtrail.cli.console import Console
from jobtrail.cli.log_folder import LogFolder
from jobtrail.model.options import EVERYTHING, OPTIONS
from jobtrail.model.sizes import LARGEST_DOCUMENT
from jobtrail.process.errands import detach_and_show
from jobtrail.process.exit_code import timeout_of, wait_and_show
from jobtrail.process.streams import stderr, stdout

_OF_THE_POD = ("cpu", "memory", "service_account")


def execute(given: dict[str, Any]) -> int:
    if given.get("debug"):
        logging.basicConfig(format="jobtrail: debug: %(message)s")
        logging.getLogger("jobtrail").setLevel(logging.DEBUG)
    console, as_json = Console(), given.get("output") == "json"
    try:
        if given["command"] == "completion":
            stdout.write(completion_script(given["shell"]).encode())
            return 0
        if given["command"] == "explain":
            return _explain(given, as_json=as_json)
        if given.get("dry_run"):
            return _dry_run(given, console, as_json=as_json)
        if given.get("detach"):
            return _detach(given, console, as_json=as_json)
        return _follow(given, console, as_json=as_json)
    except jobtrail.SettingsError as error:
        has_flag = error.option in OPTIONS or error.option in (
            "from",
            "image",
            "script",
            "inputs",
            "log_dir",
            *_OF_THE_POD,
        )
        console.say(
            [f"jobtrail: {flag(str(error.option))}: {error.problem}" if has_flag else f"jobtrail: {error}"]
        )
        return error.exit_code


def _follow(given: dict[str, Any], console: Console, *, as_json: bool) -> int:
    folder = LogFolder(given["log_dir"]) if given["log_dir"] else None
    shows_lines = given.get("show_log") is not False
    if folder:
        given = given | {"show_log": True}

    def show(update: jobtrail.Update) -> None:
        if folder:
            folder.write(update)
        if isinstance(update, jobtrail.Lines) and not shows_lines:
            return
        if as_json:
            stdout.write(json_lines.encode(update))
        else:
            console.show(update)

    with console.ticking():
        target = given["name"] if given["command"] == "wait" else _submission(given)
        outcome = wait_and_show(
            target, show, other_output_error=lambda: folder.error if folder else None, **_settings(given)
        )
    if folder and folder.error:
        console.say([f"jobtrail: --log-dir is incomplete: {folder.error}"])
    return outcome.exit_code


def _detach(given: dict[str, Any], console: Console, *, as_json: bool) -> int:
    """As text, only the names go to stdout, so that a script can pass them to `wait`."""
    if given["log_dir"]:
        raise jobtrail.SettingsError("a detached run reads no log; give it to `jobtrail wait`", "log_dir")

    def show(update: jobtrail.Update) -> None:
        if as_json:
            stdout.write(json_lines.encode(update))
        elif isinstance(update, jobtrail.Lines):
            stderr.write(update.to_bytes())
        elif not isinstance(update, jobtrail.Status):
            console.show(update)

    started = detach_and_show(_submission(given), show, stdout if as_json else stderr, **_settings(given))
    if isinstance(started, jobtrail.Outcome):
        return started.exit_code
    for each in started:
        record = {"type": "detached", "kind": each.kind, "name": each.name, "namespace": each.namespace}
        stdout.write(f"{json.dumps(record) if as_json else each.ref}\n".encode())
    return 0


def _dry_run(given: dict[str, Any], console: Console, *, as_json: bool) -> int:
    from jobtrail.inputs.kubectl_yaml import dump_objects  # a plain wait does without it

    try:
        checked = jobtrail.dry_run(**_source(given), **_settings(given))
    except jobtrail.WorkloadError as error:
        console.show(error.outcome)
        return error.outcome.exit_code
    if as_json:
        stdout.write("".join(json.dumps(each) + "\n" for each in checked.objects).encode())
    else:
        stdout.write(dump_objects(checked.objects).encode())
    done = jobtrail.Notice("dry-run", "the cluster would take this; nothing was changed")
    for notice in (*checked.notices, done):
        console.show(notice)
    return 0


def _explain(given: dict[str, Any], *, as_json: bool) -> int:
    name: str | None = given["name"]
    explanation = jobtrail.explain(name, **_settings(given))
    lines = [json.dumps(explanation.to_dict())] if as_json else explanation.report()
    sink = stderr if explanation.exit_code and not as_json else stdout
    sink.write("\n".join([*lines, ""]).encode(errors="replace"))
    return explanation.exit_code


def _submission(given: dict[str, Any]) -> jobtrail.Submission:
    return jobtrail.Submission(**_source(given))


def _source(given: dict[str, Any]) -> dict[str, Any]:
    names = given["filename"]
    job = names and [_standard_input(timeout_of(given)) if name == "-" else Path(name) for name in names]
    source = {"job": job, "image": given["image"], "from_": given["from"], "command": given["words"]}
    source["script"] = None if given["script"] is None else Path(given["script"])
    source |= {name: given[name] for name in _OF_THE_POD} | {"inputs": given["inputs"] or ()}
    return source | ({} if given["run_id"] is None else {"run_id": given["run_id"]})


def _standard_input(timeout: float | None) -> bytes:
    def read() -> bytes:
        # Not `sys.stdin`: Python aborts at exit if a thread is still reading from that.
        with open(0, "rb", closefd=False) as file:
            return file.read(LARGEST_DOCUMENT + 1)

    reading = DaemonThreads().submit(read)
    if not wait([reading], timeout and min(timeout, threading.TIMEOUT_MAX)).done:
        raise jobtrail.SettingsError("standard input did not end within the timeout", "manifest")
    try:
        return reading.result()
    except OSError as error:
        raise jobtrail.SettingsError(f"standard input cannot be read: {error.strerror}", "manifest") from None


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    same = ("kubeconfig", "context", "cluster", "user", "server", "token_file")
    token = os.environ.get("JOBTRAIL_TOKEN")  # never a flag: every user of the host can read argv
    for name in ("context", "cluster", "user") if token and not given.get("token_file") else ():
        if given.get(name):  # a variable is easily forgotten, and its token may be another cluster's
            raise jobtrail.SettingsError(
                f"$JOBTRAIL_TOKEN would replace the login that goes with --{name}; "
                "unset it, or give the token with --token-file"
            )
    connection = jobtrail.Connection(
        **{name: given[name] for name in same if name in given},
        token=token,
        ca_file=given.get("certificate_authority"),
        verify_tls=not given.get("insecure_skip_tls_verify"),
        trust_hint="give its CA with --certificate-authority, or pass --insecure-skip-tls-verify",
    )
    options = {name: value for name, value in given.items() if name in OPTIONS}
    if given.get("all"):
        if given["selector"] or given["name"]:
            raise jobtrail.SettingsError("give either --all, a selector or names")
        options["selector"] = EVERYTHING
    return {"namespace": given.get("namespace"), "connection": connection, **options}
