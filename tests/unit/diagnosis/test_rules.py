"""Users add, change and switch off rules, and a mistake names the rule and the field."""

from importlib.resources import files

import pytest
import yaml

from jobtrail import SettingsError
from jobtrail.diagnosis.rules import built_in, with_overrides
from tests.unit.builders import Wait, event, pod, rules_found, waiting

FILE = """\
version: 1
rules:
  - id: image-not-found
    grace: 5m
  - id: crash-loop
    enabled: false
  - id: vault-down
    match: {source: pod-event, reason: FailedMount, message: 'vault (?P<state>sealed|down)'}
    action: fail
    grace: 0
    summary: Vault is {state} — café closed
"""


def test_a_file_changes_adds_and_switches_off_rules():
    rules = {rule.id: rule for rule in with_overrides(FILE)}
    assert (rules["image-not-found"].grace, rules["image-not-found"].action) == (300, "fail")
    assert "crash-loop" not in rules
    assert list(rules)[1:] == [rule.id for rule in built_in() if rule.id != "crash-loop"]
    ending = Wait(rules=FILE).sees(pod(), event("FailedMount", "rpc error: Vault sealed"))
    assert ending.summary.startswith("is stuck: Vault is sealed — café closed")


def test_what_a_switched_off_rule_matched_is_still_shown():
    off = "- {id: image-name-invalid, enabled: no}"
    assert rules_found(pod(waiting("InvalidImageName")), rules=off) == ["unknown-warning"]


@pytest.mark.parametrize(
    "saved",
    [
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace("\n", "\r\n").encode(),
        f"---\n{FILE}\n\n---\n",
        FILE.partition("rules:\n")[2],
        FILE.replace("vault (", "vault\N{NO-BREAK SPACE}("),
        FILE.replace("action: fail", "action: Fail ").replace("5m", "'300'").replace("false", "Off"),
    ],
    ids=["bom", "utf-16", "crlf", "separators", "bare list", "pasted", "as typed"],
)
def test_a_file_as_people_save_it_means_the_same(saved):
    assert with_overrides(saved) == with_overrides(FILE)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[{id: image-not-fuond, grace: 1}]", "rule image-not-fuond: match: .* did you mean image-not-found"),
        ("[{id: crash-loop, graec: 1}]", "rule crash-loop: graec: .* did you mean grace"),
        ("[{id: image-denied, grace: soon}]", "rule image-denied: grace: 'soon' is not a duration"),
        ("[{id: image-denied, action: explode}]", "rule image-denied: action: .* fail, warn"),
        ("[{id: crash-loop, action: fail}]", "rule crash-loop: grace: is missing"),
        ("[{id: crash-loop, grace: 1m}]", "rule crash-loop: grace: has no effect"),
        ("[{id: a, match: {source: pod}}]", "rule a: summary: is missing"),
        ("[{id: a, summary: s, match: {reason: X}}]", "rule a: match: source: is missing"),
        (
            "[{id: a, summary: s, match: {source: pod, message: '('}}]",
            "rule a: match: message: .* not a regular",
        ),
        ("[{id: a, summary: '{x}', match: {source: pod}}]", "rule a: summary: {x} is neither"),
        ("[{id: suspended}, {id: suspended}]", "rule suspended is given twice"),
        ("[{id: suspended}, {grace: 1}]", "rule 2: id"),
        ("version: 2\nrules: []", "reads format 1"),
        ("rules:\n  - id: a\n   grace: 1", "line 3"),
        ("[{id: a, summary: s, match: {source: pod, message: }}]", "rule a: match: message: has no value"),
        ("[{id: a, summary: s, match: {source: pod, reason: 'a{99999999999}'}}]", "reason: .* not a regular"),
        ("rules: 7", "must be a list"),
    ],
)
def test_a_mistake_is_named(text, complaint):
    with pytest.raises(SettingsError, match=complaint):
        with_overrides(text)


def test_a_change_to_one_rule_changes_no_other():
    for rule in built_in():
        changed = with_overrides(f"[{{id: {rule.id}, action: fail, grace: 7s}}]")
        assert [each.id for each in changed if each not in built_in()] == [rule.id]


@pytest.mark.parametrize(
    "fields", ["id: node-out-of-disk, grace: 0", "id: mine, summary: s, match: {source: pod}"]
)
def test_a_file_that_has_was_opens_as_if_it_had_none(fields):
    assert with_overrides(f"[{{{fields}, was: evicted}}]") == with_overrides(f"[{{{fields}}}]")


def test_the_zips_parser_reads_the_built_in_rules_as_the_compiled_one_does():
    text = files("jobtrail.diagnosis").joinpath("rules.yaml").read_bytes()
    assert yaml.load(text, yaml.SafeLoader) == yaml.load(text, yaml.CSafeLoader)


def test_no_two_built_in_rules_share_an_id():
    ids = [rule.id for rule in built_in()]
    assert sorted(ids) == sorted(set(ids))
