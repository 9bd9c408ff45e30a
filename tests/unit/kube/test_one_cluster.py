"""Two sources may name one cluster, and may not name two."""

import json

import pytest

from jobtrail import Connection, SettingsError
from jobtrail.cli.commands import _settings
from jobtrail.kube.auth import kubeconfig
from jobtrail.kube.auth.kubeconfig import resolve, resolve_again
from jobtrail_rundeck.connection import read_connection
from tests.unit.rundeck.forms import form

HERE, THERE = "https://127.0.0.1:1", "https://127.0.0.1:2"


def text(server):
    entries = {
        "cluster": {"server": server},
        "user": {"token": "its", "as": "ops"},
        "context": {"cluster": "a", "user": "a"},
    }
    sections = {f"{section}s": [{"name": "a", section: entry}] for section, entry in entries.items()}
    return json.dumps(sections | {"current-context": "a"})


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    """The default kubeconfig, and the pod's own cluster, are HERE."""
    (tmp_path / "namespace").write_text("own")
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "1")

    def write(server, name="given"):
        (tmp_path / name).write_text(text(server))
        return str(tmp_path / name)

    monkeypatch.setenv("KUBECONFIG", write(HERE, "default"))
    return write


def step(context=None, **fields):
    return read_connection(form(context, **fields), lambda _: None)


@pytest.mark.parametrize(
    "sources",
    [
        lambda url, file: Connection(in_cluster=True, kubeconfig=file(url)),
        lambda url, file: Connection(in_cluster=True, kubeconfig_text=text(url)),
        lambda url, file: Connection(in_cluster=True, server=url),
        lambda url, file: file(url, "default") and Connection(in_cluster=True, context="a"),
        lambda url, file: Connection(kubeconfig_text=text(HERE), kubeconfig=file(url)),
        lambda url, file: Connection(context="a", server=url, token="t"),
        lambda url, file: Connection(cluster="a", server=url),
        lambda url, file: step(config_file=file(HERE), url=url, token="t"),
        lambda url, file: step(config_file=file(HERE), stored_kubeconfig=text(url)),
        lambda url, file: step({"node.kubernetes_config_file": file(url)}, stored_kubeconfig=text(HERE)),
        lambda url, file: step(env="incluster", config_file=file(url)),
        lambda url, file: file(url, "default") and step({"config.context": "a"}, env="incluster"),
        lambda url, file: step({"config.context": "a"}, url=url, token="t"),
        lambda url, file: step(url=url),
    ],
)
def test_two_sources_must_agree(sources, file):
    for same in (HERE, "127.0.0.1:1/", "https://kubernetes.default.svc"):
        assert resolve(sources(same, file)).cluster["server"] in (HERE, same)
    for other in (THERE, f"{HERE}/clusters/other"):
        with pytest.raises(SettingsError, match="two clusters are named") as error:
            resolve(sources(other, file))
        assert f"{HERE} by " in str(error.value)
        assert f"{other} by " in str(error.value)


def test_localhost_is_the_loopback_address(file):
    assert step(config_file=file(THERE), url="https://LOCALHOST:2", token="t").kubeconfig


def test_a_source_that_cannot_be_read_may_name_any_cluster(file):
    with pytest.raises(SettingsError, match=r"cannot tell which cluster the node's .* does not exist"):
        step({"node.kubernetes_config_file": "/absent"}, config_file=file(HERE))


def test_a_context_that_is_nowhere_names_no_cluster_but_chooses_none_either(monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "/absent")
    assert resolve(Connection(in_cluster=True, context="laptop")).cluster["server"] == HERE
    with pytest.raises(SettingsError, match="no entry named 'prod'"):
        resolve(Connection(context="prod"))


def test_a_server_overrides_the_current_context_also_when_it_is_read_again():
    profile = resolve(connection := Connection(server=THERE))
    assert profile.cluster["server"] == THERE
    assert resolve_again(connection, profile) == profile


def test_a_context_is_read_beside_a_server_and_a_token():
    assert resolve(Connection(server=HERE, token="t", context="a")).user == {"token": "t", "as": "ops"}


@pytest.mark.parametrize("flag", ["context", "cluster", "user"])
def test_the_token_variable_does_not_win_over_a_flag(monkeypatch, flag):
    monkeypatch.setenv("JOBTRAIL_TOKEN", "t")
    with pytest.raises(SettingsError, match=f"JOBTRAIL_TOKEN would replace .* --{flag}"):
        _settings({flag: "a"})
    assert resolve(_settings({flag: "a", "token_file": "/t"})["connection"]).user["tokenFile"] == "/t"
    assert _settings({})["connection"].token == "t"
