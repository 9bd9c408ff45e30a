"""A script that was written for a release's command still works: its flags, exit codes and JSON."""

import configparser
import json
import logging
import signal
import subprocess
import sys

import pytest

from jobtrail.cli import main
from tests.release import surface
from tests.release.recorded import each_file, losses, read
from tests.support import ROOT

# What an installed `jobtrail` script does.
COMMAND = [sys.executable, "-c", "import sys; from jobtrail.cli import main; sys.exit(main())"]
# Sentences may be reworded, and some times are the present one. These keys need only be there.
FREE_TO_CHANGE = (
    "text",
    "summary",
    "details",
    "detail",
    "cause",
    "fix",
    "message",
    "quote",
    "ended_at",
    "seconds",
)
_IN_PLACE_OF_OTHERS = (
    "-h",
    "--help",
    "--version",
    "--all",
    "-l",
    "--selector",
    "--image",
    "--from",
    "--dry-run",
)


@pytest.fixture
def run(capfd, caplog):
    """Calls `main` in this process, since a new one for each case would be slow."""
    handler = signal.getsignal(signal.SIGTERM)
    caplog.set_level(logging.NOTSET, "jobtrail")  # so that pytest undoes what --debug sets

    def run(*arguments):
        code = main([str(each) for each in arguments])
        return subprocess.CompletedProcess(arguments, code, *capfd.readouterr())

    yield run
    assert signal.getsignal(signal.SIGTERM) == handler


def test_the_entry_point_stays(commit):
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    assert set(read(commit, "scripts")) <= set(setup["options.entry_points"]["console_scripts"].splitlines())


def test_the_flags_that_take_no_command_stay(commit):
    assert set(read(commit, "flags")["jobtrail"]) <= set(surface.flags())


@pytest.mark.parametrize("command", ["jobtrail", "wait", "run", "explain"])
def test_every_flag_is_taken(command, commit, serve, run, tmp_path):
    """`jobtrail` stands for the flags that may come before the command."""
    flags, recorded = read(commit, "flags")[command], read(commit, "jobs/fixed-name")
    server, run_id = serve(recorded["state"]), recorded["request"]["run_id"]
    server.end_new_workloads_as(recorded["workloads"][0]["uid"], recorded["state"])
    manifest, token, authority = tmp_path / "job.json", tmp_path / "token", tmp_path / "ca.pem"
    manifest.write_text(json.dumps(recorded["request"]["job"]))
    token.write_text("not-a-secret")
    authority.touch()  # never read, since the server speaks plain HTTP
    values = {"--" + name.replace("_", "-"): each["sample"] for name, each in read(commit, "options").items()}
    values |= {
        **dict.fromkeys(("--context", "--cluster", "--user"), "recorded"),
        "--namespace": server.namespace,
        "--kubeconfig": server.kubeconfig,
        "--server": server.url,
        "--token-file": token,
        "--certificate-authority": authority,
        "--output": "json",
        "--filename": manifest,
        "--run-id": run_id,
        "--log-dir": tmp_path / "logs",
    }
    short = {
        "-n": "--namespace",
        "-s": "--server",
        "-o": "--output",
        "-c": "--containers",
        "-f": "--filename",
        "-e": "--env",
    }
    for left_out in (short.keys(), short.values()):
        given = [flag for flag in flags if flag not in (*left_out, *_IN_PLACE_OF_OTHERS)]
        given.sort(key=lambda flag: not flag.startswith("--no-"))  # so that --replace has the last word
        words = [word for f in given for word in ([f, values[short.get(f, f)]] if flags[f] else [f])]
        target = [] if command == "run" else ["work"]
        result = run(*words, "wait", *target) if command == "jobtrail" else run(command, *target, *words)
        assert result.returncode == 0, result.stderr
        last = json.loads(result.stdout.splitlines()[-1])
        assert last["state" if command == "explain" else "status"] == "succeeded"


@pytest.mark.parametrize(
    ("state", "arguments"),
    [
        ("fixed-name", "wait --all"),
        ("fixed-name", "wait -l team=etl"),
        ("fixed-name", "wait --selector team=etl"),
        ("fixed-name", "explain -l team=etl"),
        ("fixed-name", "run --image busybox --dry-run"),
        ("fixed-name", "run --image busybox -- date"),
        ("from-a-cron-job", "run --from cronjob/nightly -e DAY=monday -- ./load --again"),
    ],
)
def test_so_are_those_that_stand_for_a_name_or_a_file(state, arguments, serve, run):
    recorded = read("b323af3", f"jobs/{state}")
    server = serve(recorded["state"])
    server.end_new_workloads_as(recorded["workloads"][0]["uid"], recorded["state"])
    result = run("--kubeconfig", server.kubeconfig, *arguments.split())
    assert result.returncode == 0, result.stderr


def facts(value):
    if isinstance(value, dict):
        return {key: None if key in FREE_TO_CHANGE else facts(each) for key, each in value.items()}
    return [facts(each) for each in value] if isinstance(value, list) else value


@each_file("recorded", "commands")
def test_the_exit_code_and_the_json_stay(recorded, serve, run):
    result = run(*recorded["arguments"], "--kubeconfig", serve(recorded["state"]).kubeconfig)
    assert result.returncode == recorded["exit_code"], result.stderr
    released, today = recorded["output"], [json.loads(line) for line in result.stdout.splitlines()]
    assert losses(facts(released[-1:]), facts(today[-1:])) == []
    assert losses(of_type("line", released), of_type("line", today)) == []
    for type_ in ("notice", "status"):
        keys = [set(each) for each in of_type(type_, today)]
        for update in of_type(type_, released):
            assert keys
            assert all(set(update) <= each for each in keys)


def of_type(type_, updates):
    return [update for update in updates if update.get("type") == type_]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_is_exit_128_plus_its_number(commit, serve, number):
    server = serve(read(commit, "commands/timed-out")["state"])
    arguments = ["wait", "work", "-o", "json", "--timeout", "30", "--kubeconfig", server.kubeconfig]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.send_signal(number)
        assert json.loads(process.stdout.readlines()[-1])["status"] == "interrupted"
    assert process.returncode == 128 + number
