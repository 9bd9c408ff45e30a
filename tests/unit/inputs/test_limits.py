"""Whatever we read has a limit, and no error quotes a value from it."""

import json
import sys
import traceback
from dataclasses import replace

import pytest

import jobtrail
from jobtrail import Connection, SettingsError
from jobtrail.diagnosis.rules import with_overrides
from jobtrail.inputs.documents import DOCUMENT, KUBECONFIG, DocumentError, load_documents
from jobtrail.kube.auth import kubeconfig
from jobtrail.kube.auth.plugins import run_exec_plugin
from jobtrail.kube.errors import NoCredentials
from tests.unit.api.test_settings import NOWHERE, config
from tests.unit.builders import read_manifest

JOB = "metadata: {name: work}\nspec:\n  password: "
MERGES = "---\na0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 15)
)


def refusal(call, *arguments, **settings):
    """All that a host would print of the error, its causes included."""
    with pytest.raises(SettingsError) as caught:
        call(*arguments, **settings)
    return "".join(traceback.format_exception(caught.type, caught.value, None))


@pytest.mark.parametrize(
    ("connection", "complaint"),
    [
        (Connection(kubeconfig="/dev/zero"), "kubeconfig: is larger than the limit of 16 MiB"),
        (Connection(kubeconfig_text="#" * (2**24 + 1)), "larger than the limit of 16 MiB"),
        (replace(NOWHERE, token_file="/dev/zero"), "tokenFile: is larger than the limit of 1 MiB"),
        (replace(NOWHERE, ca_file="/dev/zero"), "certificate-authority: is larger than the limit of 4 MiB"),
        (config(user={"client-certificate": "/dev/zero"}), "client-certificate: is larger"),
        (config(user={"client-certificate": __file__, "client-key": "/dev/zero"}), "client-key: is larger"),
        (Connection(kubeconfig_text="a: " + "[" * 200_000), "not valid YAML|nested too deeply"),
        (Connection(kubeconfig_text="- " * 200_000), "nested too deeply"),
        (Connection(kubeconfig_text=MERGES * 2000), "aliases are expanded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_endless_or_hostile_connection_is_refused(connection, complaint):
    with pytest.raises(SettingsError, match=complaint):
        jobtrail.wait("work", connection=connection)


def test_an_endless_service_account_file_is_refused(monkeypatch, tmp_path):
    (tmp_path / "namespace").symlink_to("/dev/zero")
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    assert "limit of 1 MiB" in refusal(kubeconfig.resolve, Connection(in_cluster=True))


@pytest.mark.parametrize(("script", "stream"), [("exec yes", "stdout"), ("exec yes >&2", "stderr")])
async def test_a_plugin_that_prints_without_end_is_stopped(script, stream):
    with pytest.raises(NoCredentials, match=f"{stream} of the credential plugin sh is larger than .* 1 MiB"):
        await run_exec_plugin({}, {"command": "sh", "args": ["-c", script], "interactiveMode": "Never"})


async def test_a_plugins_output_is_read_up_to_the_limit():
    script = f"print({json.dumps({'status': {'token': 't'}})!r}.ljust(2**20), end='')"
    assert (await run_exec_plugin({}, {"command": sys.executable, "args": ["-c", script]}))["token"] == "t"


@pytest.mark.parametrize("read", [read_manifest, with_overrides])
def test_the_aliases_of_all_documents_count_together(read):
    assert "aliases are expanded" in refusal(read, MERGES * 2000)


@pytest.mark.parametrize(
    "text",
    [
        "- a\n" * 1001,
        "---\n" * 1001,
        "a\n" + "...\n" * 3001,
        "[&a a" + ", *a" * 1001 + "]",
        "- " + "[" * 200 + "a" + "]" * 200,
        "a: !!int " + "1:" * 600 + "1",
        "".join(f"{n * (2**61 - 1)}: 1\n" for n in range(60)),
    ],
    ids=["items", "documents", "document ends", "aliases", "brackets", "base 60", "one hash"],
)
def test_every_kind_of_slow_yaml_counts_against_the_limit(text):
    with pytest.raises(DocumentError, match="limit of 1,000 YAML values"):
        load_documents(text, replace(DOCUMENT, most_values=1000))


def test_yaml_within_the_limit_is_read_and_json_is_not_counted():
    form = replace(DOCUMENT, most_values=1000)
    assert load_documents("- {name: a, value: b}\n" * 199, form) == [[{"name": "a", "value": "b"}] * 199]
    assert load_documents(json.dumps([1] * 5000), form) == [[1] * 5000]


def test_deep_and_wide_json_is_measured_once():
    deep = '{"a":' + "[" * 500 + "1," * 400_000 + "1" + "]" * 500 + "}"
    assert "limit of 1 MiB" in refusal(read_manifest, deep)


@pytest.mark.parametrize(
    ("pattern", "complaint"),
    [
        ("[ -\\uffff]" * 200, "limit of 250,000"),
        ("[a-z]" * 5000, "limit of 250,000"),
        ("(" * 5000 + ")" * 5000, "rule a: match: message: "),
    ],
    ids=["wide ranges", "sets", "nested"],
)
def test_patterns_that_are_slow_to_compile_are_refused(pattern, complaint):
    rule = {"id": "a", "summary": "s", "match": {"source": "pod", "message": pattern}}
    assert complaint in refusal(with_overrides, json.dumps(rule))


@pytest.mark.parametrize(("typed", "meant"), [("false", False), ("true", True), (True, True)])
def test_a_quoted_false_does_not_turn_verification_off(typed, meant):
    key = "insecure-skip-tls-verify"
    assert kubeconfig.resolve(config(cluster={key: typed})).cluster[key] is meant


def test_a_kubeconfig_may_repeat_a_key_and_end_in_a_separator():
    assert load_documents("a: 1\na: 12:30\n---\n", KUBECONFIG) == [{"a": "12:30"}]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("!hunter2!x y", "starts with !"),
        ("!hunter2%zz", "starts with !"),
        ("!<hunter2", "starts with !"),
        ("*hunter2", "starts with *"),
        ("*hunter2§", "starts with *"),
        ("&§hunter2", "starts with &"),
        ("%hunter2", "starts with %"),
        ("@hunter2", "starts with %, @"),
        ("|§hunter2", "starts with |"),
        ('"hunter2\\§"', "backslash"),
        ('"hunter2\\x§§"', "backslash"),
        ('"hunter2\\UFFFFFFFF"', "backslash"),
        ('"hunter2\n\n\n', "never closed"),
        ("'a'hunter2", "follows a closing quote"),
        ("hunter2: x", "quote a value"),
        ("{{ hunter2 }}", "template"),
        ("[hunter2}", "is not closed"),
        ("{<<: hunter2}", "<< is given"),
        ("!!int hunter2", "!!tag"),
        ("!!int ''", "!!tag"),
        ("!!float hunter2", "!!tag"),
        ("!!bool hunter2", "!!tag"),
        ("!!binary hunter2§", "!!tag"),
    ],
)
def test_a_yaml_error_gives_the_line_and_the_cause_and_not_the_value(value, cause):
    text = f"{JOB}{value}\n"
    for said in (refusal(read_manifest, text), refusal(kubeconfig.resolve, Connection(kubeconfig_text=text))):
        assert "line 3: " in said
        assert cause in said
        assert "hunter2" not in said
        assert "§" not in said


@pytest.mark.parametrize("value", ["!hunter2", "[&hunter2 a, &hunter2 b]", "!!map hunter2", "0x_"])
def test_yaml_that_only_a_manifest_may_have_is_not_quoted_from_a_kubeconfig(value):
    said = refusal(kubeconfig.resolve, Connection(kubeconfig_text=f"{JOB}{value}\n"))
    assert "line 3: " in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (JOB + ".nan", "line 3: a value is not a valid number"),
        (JOB + "x\nkind: hunter2", "kind must be a word with a capital"),
        (JOB + "x\napiVersion: hunter2/v1", "apiVersion is not"),
        ("spec: {}\nmetadata:\n  name:\n    password: hunter2", "metadata.name must be text"),
        (JOB + "x\n  template: {spec: {containers: [{name: {a: hunter2}}]}}", "name must be text"),
    ],
)
def test_our_own_checks_of_a_manifest_quote_no_value(text, cause):
    said = refusal(read_manifest, text)
    assert cause in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("connection", "cause"),
    [
        (Connection(kubeconfig="users:\n- token=hunter2\n"), "looks like a file's contents"),
        (Connection(kubeconfig="hunter2" * 100), "cannot be looked up"),
        (Connection(kubeconfig_text="current-context: {a: hunter2}"), "current-context must be text"),
        (config(user={"tokenFile": "hunter2"}), "tokenFile: the file that it names cannot be read"),
        (config(user={"client-certificate": "hunter2"}), "the file that it names cannot be read"),
        (config(user={"as": "hunter2\nx"}), "line breaks"),
        (config(user={"as-groups": 7}), "as-groups must be a list"),
        (config(user={"exec": {"command": "true", "args": ["hunter2\0"]}}), "cannot be passed"),
        (config(cluster={"insecure-skip-tls-verify": "hunter2"}), "must be true or false"),
        (config(cluster={"proxy-url": ["hunter2"]}), "proxy-url must be text"),
    ],
)
def test_our_own_checks_of_a_kubeconfig_quote_no_value(connection, cause):
    said = refusal(jobtrail.wait, "work", connection=connection)
    assert cause in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        ({"command": "absent-plugin --secret hunter2"}, "absent-plugin cannot be run"),
        (
            {"command": "sh", "args": ["-c", 'echo "run $0: bad $1" >&2; exit 1', "login", "--key=hunter2"]},
            r"run login: bad \*\*\*",
        ),
    ],
)
async def test_a_plugins_failure_does_not_repeat_its_arguments(plugin, cause):
    with pytest.raises(NoCredentials, match=cause) as caught:
        await run_exec_plugin({}, plugin | {"interactiveMode": "Never"})
    assert "hunter2" not in str(caught.value)
