"""Settings as people type them, and errors that come before any request."""

import asyncio
import json
import subprocess
import sys
from datetime import timedelta

import pytest

import jobtrail
from jobtrail import Connection, Options, SettingsError
from jobtrail.api.request import read_requests
from jobtrail.kube.auth.kubeconfig import resolve
from jobtrail.kube.auth.proxy import proxy_url
from jobtrail.model.durations import format_duration, parse_duration
from jobtrail.model.state import Target

NOWHERE = Connection(server="https://127.0.0.1:1", token="t")


def config(cluster=None, user=None):
    entries = {
        "cluster": {"server": NOWHERE.server, **(cluster or {})},
        "user": user,
        "context": {"cluster": "a", "user": "a"},
    }
    sections = {f"{section}s": [{"name": "a", section: entry}] for section, entry in entries.items()}
    return Connection(kubeconfig_text=json.dumps(sections), context="a")


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        ("90", 90),
        (" 15m ", 900),
        ("1h30m", 5400),
        ("1H 30M", 5400),
        ("1.5h", 5400),
        ("500ms", 0.5),
        (7, 7),
        (timedelta(days=1), 86400),
    ],
)
def test_durations_are_read(typed, seconds):
    assert parse_duration(typed) == seconds


@pytest.mark.parametrize("typed", ["soon", "-5", -5, "1h30", "m", "nan", float("inf"), True, "1,5h"])
def test_what_is_no_duration_is_refused(typed):
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration(typed)


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.4, "0s"), (59.6, "1m"), (543, "9m03s"), (5400, "1h30m"), (90000, "1d01h")]
)
def test_durations_are_written(seconds, text):
    assert format_duration(seconds) == text


def test_options_are_read_as_typed():
    typed = {
        "timeout": " ",
        "queue_timeout": "0",
        "show_log": " No",
        "containers": "a, b c",
        "on_finish": "Delete_Succeeded",
        "prefix": None,
    }
    assert Options.parse(typed) == Options(
        show_log=False, containers=("a", "b", "c"), on_finish="delete-succeeded"
    )


@pytest.mark.parametrize(
    ("target", "settings", "complaint"),
    [
        ("work", {"timout": 1}, "timout: .* did you mean timeout"),
        ("work", {"prefix": "maybe"}, "prefix: .* auto, always, never"),
        ("work", {"rules": "absent.yaml"}, "rules: absent.yaml cannot be read"),
        ("work", {"rules": "~rules.yaml"}, "cannot be read"),
        ("work", {"rules": "/dev/zero"}, "rules: is larger than"),
        ("work", {"namespace": "a/../b"}, "not a valid namespace"),
        ("work,x=y", {}, "not a valid name"),
        ("job/../secrets", {}, "not a valid name"),
        ("work\nx", {}, "not a valid name"),
        ("", {}, "must not be empty"),
        ("deploy/work", {}, "not a kind that jobtrail follows"),
        ("job/work", {"kind": "pod"}, "contradicts the name"),
        ("pod/work", {"on_give_up": "suspend"}, "cannot be suspended"),
        ("work", {"kubeconfig": "/absent"}, "kubeconfig: /absent does not exist"),
        (
            jobtrail.Submission({"metadata": {"name": "a", "namespace": "b"}, "spec": {}}),
            {"namespace": "c"},
            "manifest says b",
        ),
    ],
)
def test_a_bad_setting_is_refused_before_any_request(target, settings, complaint):
    with pytest.raises(SettingsError, match=complaint):
        jobtrail.wait(target, connection=NOWHERE, **settings)


@pytest.mark.parametrize(
    ("connection", "complaint"),
    [
        (Connection(kubeconfig_text="users:\n- user: {token: hunter2\n"), "not valid YAML at line"),
        (config(user={"exec": {"command": "true", "env": {"A": "hunter2"}}}), "exec.env must be a list"),
        (config(cluster={"certificate-authority-data": "LS0t…"}), "not valid PEM"),
        (config(cluster={"certificate-authority": "/absent"}), "cannot be read"),
        (config(cluster={"proxy-url": "socks5://me:hunter2@127.0.0.1:1"}), "http or https proxy"),
        (Connection(kubeconfig_text="hunter2"), "is not a kubeconfig"),
        (Connection(kubeconfig_text="clusters: []"), "no current-context"),
        (Connection(kubeconfig_text="contexts: [7]", context="a"), "must be a list of entries"),
        (Connection(kubeconfig_text="contexts: []", context="a"), "no context named 'a'"),
        (Connection(server="https://me:hunter2@127.0.0.1:1", token="t"), "must be a URL"),
        (Connection(server=NOWHERE.server, token="hunter2\nx"), "token: holds spaces"),
        (Connection(server=NOWHERE.server, token="t", ca_file=__file__), "not valid PEM"),
    ],
)
def test_a_bad_connection_is_named_and_its_secret_is_not(connection, complaint):
    with pytest.raises(SettingsError, match=complaint) as refusal:
        jobtrail.wait("work", connection=connection)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("given", "in_manifest", "chosen"), [(None, None, "usual"), (None, "its", "its"), ("mine", None, "mine")]
)
def test_a_connections_namespace_yields_to_any_other(given, in_manifest, chosen):
    job = jobtrail.Submission({"metadata": {"name": "work", "namespace": in_manifest}, "spec": {}})
    connection = Connection(server=NOWHERE.server, token="t", namespace="usual")
    [request] = asyncio.run(
        read_requests(job, [Target()], {"namespace": given, "connection": connection})
    ).each
    assert request.target.namespace == chosen


def test_a_connection_does_not_show_its_secrets():
    connection = Connection(server=NOWHERE.server, token="hunter2")
    assert "hunter2" not in repr((connection, resolve(connection), Connection(kubeconfig_text="hunter2")))


@pytest.mark.parametrize(
    ("host", "proxied"),
    [
        ("api.test", True),
        ("api.inside.test", False),
        ("192.0.2.7", False),
        ("127.0.0.1", False),
        ("usual.test", False),
        ("usual.test:6443", True),
        ("[2001:db8::1]", False),
        ("[2001:db8::2]", True),
    ],
)
def test_the_environments_proxy_applies_as_it_does_to_kubectl(monkeypatch, host, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", ".inside.test, 192.0.2.0/24,usual.test:443,[2001:db8::1]:443,")
    assert proxy_url({"server": f"https://{host}"}) == ("http://proxy.test:3128" if proxied else None)


def test_the_command_names_the_flag_and_exits_2():
    done = subprocess.run(
        [sys.executable, "-m", "jobtrail", "wait", "a", "--queue-timeout", "x"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "jobtrail: --queue-timeout: 'x' is not a duration; write it like 90, 15m or 1h30m\n"


def test_importing_the_package_loads_no_client():
    code = "import sys, jobtrail; print({'aiohttp', 'kubernetes', 'yaml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_fault_of_our_own_does_not_pass_for_a_failed_job():
    code = "import sys; from jobtrail.process.exit_code import run_main; sys.exit(run_main(lambda: 1 / 0))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "ZeroDivisionError" in done.stderr) == (70, True)


def test_a_plain_wait_imports_nothing_that_only_a_run_needs():
    code = "import sys, jobtrail.cli.commands, jobtrail.api.blocking; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    of_a_run = {"submit.plan", "submit.companions", "manifests.documents", "healing.healer"}
    assert "jobtrail.lifecycle.cleanup" in imported  # a plugin's files may be replaced while a step waits
    assert not imported & {f"jobtrail.{name}" for name in of_a_run}
