import json
import re
import subprocess
import sys

import pytest
import yaml

from jobtrail import SettingsError
from jobtrail.inputs import kinds_file
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS, KnownKinds
from jobtrail.manifests.documents import Source, read_objects
from jobtrail.model.kinds import BUILT_IN, JOB
from tests.support import ROOT
from tests.unit.builders import documented_kinds

FLOW = {
    "kind": "Flow",
    "group": "example.com",
    "ended": {"status.phase": ["Done", "Lost"]},
    "succeeded": {"status.phase": "Done"},
    "pods": [{"labels": {"flow": "{name}"}}],
}


def described(*kinds):
    return KnownKinds(json.dumps({"version": 1, "kinds": kinds}))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"ended": None}, "ended: is missing"),
        ({"pods": None}, "pods: is missing"),
        ({"suceeded": {}}, "suceeded: there is no such field; did you mean succeeded?"),
        ({"group": "example.com/v1"}, "group: 'example.com/v1' is not a group"),
        ({"ended": "status.phase"}, "ended: must map paths to values"),
        ({"succeeded": {}}, "succeeded: must map paths to values"),
        ({"succeeded": []}, "succeeded: must not be empty"),
        ({"succeeded": {"status": {"phase": "Done"}}}, "succeeded: status: must be text"),
        ({"succeeded": {"status.phase": "done"}}, "succeeded: done is not among the values of `ended`"),
        ({"ended": {"phase": "Done"}}, "ended: 'phase' must begin with status, spec or metadata"),
        (
            {"message": "status.conditions[?(@.type)]"},
            "message: 'status.conditions[?(@.type)]' is not a path",
        ),
        ({"ttl": "status.ttl"}, "ttl: must be one field of the spec"),
        ({"stop": {"spec.steps.*.stop": True}}, "stop: must be one field of the spec"),
        ({"defaults_unless": {"spec.shared": "*"}}, "defaults: is missing"),
        ({"can_suspend": {"spec.own": True}}, "suspend: is missing"),
        ({"pods": {"labels": {"app": "flow"}}}, "pods: labels: would match every workload's"),
        ({"pods": {"labels": {"app": {"name": None}}}}, "pods: labels: app: must be text"),
        ({"pods": {"labels": {"app": "{nam}"}}}, "pods: labels: app: 'nam' must begin with status"),
        ({"pods": {"labels": {"app": "{name},a=b"}}}, "pods: labels: app: '{name},a=b' is not a label's"),
        ({"children": {"kind": "Job"}}, "children: give either a name or labels"),
        ({"children": {"kind": "Step", "name": "{name}"}}, "children: kind: Step is not known"),
        ({"aliases": "job"}, "aliases: job stands for Job already"),
        ({"like": "Job"}, "like: must be one of MPIJob"),
    ],
)
def test_a_mistake_names_the_kind_and_the_field(change, problem):
    with pytest.raises(SettingsError) as raised:
        described({key: value for key, value in (FLOW | change).items() if value is not None})
    assert raised.value.option == "kinds"
    assert raised.value.problem.startswith(f"Flow: {problem}")


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("{version: 2, kinds: []}", "version: this jobtrail reads format 1, not 2"),
        ("{apiVersion: example.com/v1, kind: Flow}", "is a manifest, and not a description of its kind"),
        ("[{group: example.com}]", "kind 1: kind: is missing"),
        (json.dumps([FLOW, FLOW]), "Flow: is described twice"),
        (json.dumps(FLOW | {"kind": "Job", "group": "batch"}), "Job: is Kubernetes' own"),
    ],
)
def test_a_file_that_is_wrong_as_a_whole(source, problem):
    with pytest.raises(SettingsError, match=re.escape(problem)):
        KnownKinds(source)


@pytest.mark.parametrize(
    "source",
    [
        yaml.safe_dump(FLOW),
        yaml.safe_dump([FLOW]).replace("\n", "\r\n").encode("utf-8-sig"),
        yaml.safe_dump({"kinds": [FLOW]}).encode("utf-16"),
        yaml.safe_dump_all([{"version": "1", "kinds": None}, FLOW]),
        json.dumps([FLOW], indent="\t").encode("utf-8-sig"),
    ],
)
def test_a_file_as_people_save_it(source):
    assert KnownKinds(source).get("flows").verdict.succeeded == (((("status", "phase"), ("Done",)),),)


def test_where_two_kinds_have_one_name_the_later_goes_by_its_group():
    kinds = described(FLOW | {"kind": "Job", "aliases": "vcjob"})
    theirs = kinds.get("vcjob")
    assert (kinds.get("job"), kinds.get("jobs.example.com")) == (JOB, theirs)
    assert kinds.of_manifest("Job", "example.com/v1") is theirs
    assert kinds.split_target(theirs.ref("work"), None) == (theirs, "work")


def test_a_description_replaces_a_built_in_one_for_its_own_call_only():
    kinds = described({"kind": "RayJob", "group": "ray.io", "like": "RayJob", "parallel": True})
    assert (kinds.get("rayjob").parallel, BUILT_IN_KINDS.get("rayjob").parallel) == (True, False)
    assert kinds.names == BUILT_IN


@pytest.mark.parametrize(("kind", "version"), [("Flow", "example.com/v1"), ("Job", "batch.volcano.sh/v1")])
def test_a_manifest_of_an_unknown_kind_points_to_the_option(kind, version):
    body = {"apiVersion": version, "kind": kind, "metadata": {"name": "work"}, "spec": {}}
    with pytest.raises(SettingsError, match="describe it in the option `kinds`"):
        read_objects([Source(body)])


def test_the_list_of_built_in_names_is_the_files():
    assert tuple(kind.name for kind in kinds_file.built_in()) == BUILT_IN


def test_a_plain_job_needs_no_description():
    program = (
        "import sys; from jobtrail.api import request; from jobtrail.inputs.known_kinds import KnownKinds;"
        "kinds = KnownKinds(); kinds.split_target('job/a', None); kinds.split_target('pod/a', None);"
        "kinds.of_manifest('Job', 'batch/v1'); kinds.of_manifest('ConfigMap', 'v1');"
        "sys.exit('jobtrail.inputs.kinds_file' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_each_step_in_the_docs_is_a_whole_description():
    *steps, others = map(KnownKinds, documented_kinds())
    assert [each.get("workflow").group for each in steps] == ["argoproj.io"] * 5
    assert others.names[-2:] == ("TestRun", "TFJob")


def test_the_docs_have_every_field():
    page = (ROOT / "docs/describing-kinds.md").read_text("utf-8")
    fields = page.partition("## The fields of a kind")[2]
    named = set(re.findall(r"`(.+?)`", " ".join(re.findall(r"^\| (.+?) \|", fields, re.MULTILINE))))
    assert named == {*kinds_file._KIND, *kinds_file._POD_SET, *kinds_file._CHILD, "like", "children"}
