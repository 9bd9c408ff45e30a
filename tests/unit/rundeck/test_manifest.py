"""plugin.yaml and the example jobs, held against the code."""

import re

import pytest
import yaml

import jobtrail
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS
from jobtrail.model.options import OPTIONS, options_for
from jobtrail_rundeck.form import TITLES
from tests.rundeck import CREATE, DELETE, RERUN, RUN, WAIT
from tests.support import ROOT

TEXT = (ROOT / "plugin.yaml").read_text()
MANIFEST = yaml.safe_load(TEXT)
FIELDS = {
    provider["name"]: {each["name"]: each for each in provider["config"]}
    for provider in MANIFEST["providers"]
}
CONNECTION = {"config_file", "stored_kubeconfig", "context", "url", "token", "verify_ssl", "ssl_ca_cert"}
THEIR_FIELDS = {
    WAIT: "retries sleep show_log",
    RERUN: "force",
    DELETE: "",
    CREATE: """api_version labels annotations selectors job_restart_policy completions parallelism
        active_deadline_seconds backoff_limit node_selectors tolerations serviceaccount container_name
        container_image imagepullsecrets image_pull_policy environments environments_secrets env_from
        container_command container_args resources_requests resources_limits volumes volume_mounts""",
}
both_steps = pytest.mark.parametrize(("step", "mode"), [(WAIT, "wait"), (RUN, "run")])


def test_version_is_the_packages():
    assert MANIFEST["version"] == jobtrail.__version__


@both_steps
def test_each_step_serves_both_services_alike(step, mode):
    node, workflow = (each for each in MANIFEST["providers"] if each["name"] == step)
    assert node["service"] == "WorkflowNodeStep"
    assert workflow == node | {"service": "WorkflowStep"}
    assert node["script-args"] == mode


@both_steps
def test_form_offers_the_cores_options_in_the_cores_words(step, mode):
    assert FIELDS[step].keys() & OPTIONS.keys() == options_for(mode).keys()
    for name, option in options_for(mode).items():
        field = FIELDS[step][name]
        assert field["description"].startswith(option.help), name
        assert "default" not in field, name
        if choices := ("true", "false") if isinstance(option.default, bool) else option.choices:
            assert field["values"] == ",".join(choices), name


def test_form_lists_every_kind():
    assert FIELDS[WAIT]["kind"]["values"].split(",") == [kind.name for kind in BUILT_IN_KINDS]


def test_errors_know_each_field_by_its_title():
    titles = {(name, field["title"]) for fields in FIELDS.values() for name, field in fields.items()}
    assert titles == set(TITLES.items())


@pytest.mark.parametrize("step", THEIR_FIELDS)
def test_a_step_takes_every_setting_of_the_one_that_it_replaces(step):
    shared = "name namespace config_file url token verify_ssl ssl_ca_cert debug interpreter"
    assert {*shared.split(), *THEIR_FIELDS[step].split()} <= FIELDS[step].keys()


@pytest.mark.parametrize("step", FIELDS)
def test_a_form_opens_with_a_few_fields_and_folds_the_rest(step):
    folding = [each.get("renderingOptions", {}).get("grouping") for each in FIELDS[step].values()]
    assert folding == sorted(folding, key=bool)
    assert set(folding[7:]) == {"secondary"}


@pytest.mark.parametrize("step", FIELDS)
def test_a_project_can_give_the_connection_and_rules(step):
    for name in CONNECTION | ({"rules"} if step in (WAIT, RUN) else set()):
        assert FIELDS[step][name]["scope"] == "Instance", name
        assert FIELDS[step][name].keys().isdisjoint({"default", "required"}), name


def test_every_field_takes_an_option_reference():
    types = {field["type"] for fields in FIELDS.values() for field in fields.values()}
    assert types == {"String", "FreeSelect"}


def test_rundecks_yaml_parser_allows_this_many_aliases():
    assert sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(TEXT)) <= 50


def test_docs_list_every_field():
    rows = re.findall(r"^\| (.+?) \|", (ROOT / "docs/rundeck.md").read_text(), re.MULTILINE)
    assert TITLES.keys() <= set(re.findall(r"`(\w+)`", " ".join(rows)))


@pytest.mark.parametrize("path", sorted(ROOT.glob("rundeck-plugin/examples/*")), ids=lambda path: path.name)
def test_example_uses_only_declared_fields(path):
    [job] = yaml.safe_load(path.read_text())
    step = job["sequence"]["commands"][0]
    assert step["configuration"].keys() <= FIELDS[step["type"]].keys()


def test_no_help_has_markdown_or_a_reference_which_the_form_would_show_as_it_is():
    helps = [field["description"] for fields in FIELDS.values() for field in fields.values()]
    assert [text for text in helps if re.search(r"`|\*\*|\$\{", text)] == []
