import pytest

from jobtrail import Connection, Options
from jobtrail_rundeck.connection import read_connection
from jobtrail_rundeck.log import ExecutionLog
from jobtrail_rundeck.main import run_step
from jobtrail_rundeck.options import read_options
from tests.rundeck import log_lines
from tests.unit.rundeck.forms import form

URL = "https://127.0.0.1:1"


def options(**fields):
    return Options.parse(read_options("wait", form(**fields), pytest.fail))


def connect(context=None, **fields):
    warnings = []
    return read_connection(form(context, **fields), warnings.append), warnings


def test_blank_fields_mean_the_defaults():
    assert options(timeout="", show_log=" ", retries="", sleep="\n", rules="\n\n") == Options()


def test_fields_are_read_as_people_type_them():
    assert options(timeout=" 15m ", show_log="No", prefix="Always\n") == Options(
        timeout=900, show_log=False, prefix="always"
    )


def test_yaml_keeps_its_indentation():
    assert options(rules="\n  - id: a\n  - id: b\n").rules == "\n  - id: a\n  - id: b\n"
    assert options(rules=" /etc/rules.yaml\n").rules == "/etc/rules.yaml"


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({"retries": 3, "sleep": 0.5}, 1.5),
        ({"retries": " 6 "}, 60),
        ({"sleep": 2}, 200),
        ({"retries": 1_000_000, "sleep": 60}, 60_000_000),
        ({"retries": 3, "sleep": 1, "reconnect_timeout": "1h"}, 3600),
    ],
)
def test_retries_times_sleep_is_the_reconnect_timeout_and_no_deadline(fields, seconds):
    assert options(**fields) == Options(reconnect_timeout=seconds)


@pytest.fixture
def one_cluster(monkeypatch):
    monkeypatch.setattr("jobtrail_rundeck.connection.require_one_cluster", lambda _: None)


def test_each_source_of_a_connection_wins_over_those_after_it(one_cluster):
    sources = [
        ({"config.env": "incluster"}, Connection(in_cluster=True)),
        ({"config.config_file": " /step "}, Connection(kubeconfig="/step")),
        ({"config.stored_kubeconfig": "a: 1\nb: 2\n"}, Connection(kubeconfig_text="a: 1\nb: 2\n")),
        ({"node.kubernetes_config_file": "/node"}, Connection(kubeconfig="/node")),
        ({"config.token": "stored\n"}, Connection(server=URL, token="stored")),
        ({"config.token_storage_path": "inherited"}, Connection(server=URL, token="inherited")),
    ]
    given = {"config.url": URL}
    for source, expected in reversed(sources):
        given |= source
        assert connect(given)[0] == expected


def test_a_source_that_loses_is_named(one_cluster):
    _, [warning] = connect(stored_kubeconfig="a: 1", url=URL, token="secret")
    assert 'that of "Stored kubeconfig", which wins over "Cluster URL"' in warning
    assert connect(stored_kubeconfig="", url=URL, token="secret")[1] == []


@pytest.mark.parametrize("fields", [{"url": URL}, {"token": "secret"}])
def test_half_of_url_and_token_is_ignored_with_a_warning(one_cluster, fields):
    connection, [warning] = connect(**fields)
    assert connection == Connection()
    assert "using the default kubeconfig" in warning


def test_verification_is_off_only_for_url_and_token_and_warns():
    connection, [warning] = connect(url=URL, token="secret", verify_ssl="False")
    assert not connection.verify_tls
    assert '"Verify TLS" is false' in warning
    assert connect(config_file="/step", verify_ssl="false") == (Connection(kubeconfig="/step"), [])


@pytest.mark.parametrize(
    ("mode", "fields", "start"),
    [
        ("wait", {"name": " "}, "Name: give a name, or a selector"),
        ("wait", {"namespace": "A/B"}, "Namespace: 'A/B' is not a valid"),
        ("wait", {"timeout": "soon"}, "Timeout: 'soon' is not a duration"),
        ("wait", {"on_give_up": "panic"}, "On giving up: 'panic' is not one of"),
        ("wait", {"retries": "-1"}, "Retries: '-1' is not a whole number"),
        ("wait", {"sleep": "long"}, "Sleep: 'long' is not a duration"),
        ("wait", {"verify_ssl": "maybe"}, "Verify TLS: 'maybe' is neither"),
        ("wait", {"config_file": "/no/such/file"}, "Kubeconfig file: "),
        ("wait", {"config_file": "", "stored_kubeconfig": "{"}, "Stored kubeconfig: "),
        ("wait", {"config_file": "", "token": "keys/typo"}, "Token: Rundeck could not read keys/typo"),
        ("wait", {"config_file": "", "url": "ftp://127.0.0.1", "token": "t"}, "Cluster URL: "),
        (
            "wait",
            {"config_file": "", "url": URL, "token": "t", "ssl_ca_cert": "/no"},
            "CA certificate file: ",
        ),
        ("run", {}, 'Manifest: give either this or one of "Manifest file", "Image", "From"'),
        ("run", {"manifest": "a: 1", "manifest_file": "/a"}, "Manifest: give either"),
        ("run", {"image": "a", "kill_delay": "soon"}, "Kill delay: 'soon' is not a duration"),
        ("run", {"image": "a", "env": "A from nowhere"}, "Environment: variable 1 is not NAME=VALUE"),
        ("run", {"image": "a", "secret_options": "typo"}, "Secret options: entry 1 is not the name"),
        ("run", {"manifest": "kind: [\n"}, "Manifest: "),
        ("run", {"manifest_file": "/no/such/file"}, "Manifest file: "),
    ],
)
def test_bad_setting_is_exit_2_and_one_line_that_names_its_field(mode, fields, start):
    out, err = [], []
    # A kubeconfig that does not exist, so that a setting which slipped through reaches no cluster.
    step = form(**{"name": "work", "config_file": "/no/such/kubeconfig"} | fields)
    assert run_step(mode, step, ExecutionLog(out.append, err.append)) == 2
    [line] = log_lines(b"".join(err))
    assert line.startswith(f"jobtrail: {start}")
    assert out == []
