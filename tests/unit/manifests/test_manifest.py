"""Manifests as people bring them, and the names and marks that a submission gives them."""

import json

import pytest
import yaml

from jobtrail import SettingsError
from tests.unit.builders import read_manifest

TEXT = """\
apiVersion: batch/v1
kind: Job
metadata:
  generateName: nightly-
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      containers:
        - {name: main, image: etl, args: [café 😀, 2027-01-15, 12:30, =]}
"""
BODY = read_manifest(TEXT).body
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


def test_dates_and_times_stay_text_as_with_kubectl():
    assert BODY["spec"]["template"]["spec"]["containers"][0]["args"] == [
        "café 😀",
        "2027-01-15",
        "12:30",
        "=",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        f"---\n# comment\n---\n{TEXT}---\n",
        json.dumps(BODY, indent="\t"),
        json.dumps(BODY).encode("utf-16"),
        {"kind": "List", "items": [BODY]},
        BODY,
    ],
    ids=[
        "bom",
        "utf-16",
        "bom as text",
        "crlf",
        "separators",
        "json with tabs",
        "json utf-16",
        "list",
        "dict",
    ],
)
def test_a_manifest_as_people_save_it_means_the_same(saved):
    assert read_manifest(saved).body == BODY


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("", "is empty"),
        (f"{TEXT}---\n{TEXT}".replace("generateName: nightly-", "name: a"), "has job/a twice"),
        (f"{TEXT}---\n- a list", "object 2: must be a mapping"),
        (TEXT.replace("  template", "\ttemplate"), "line 7"),
        ("{apiVersion: v1, kind: Secret, metadata: {name: a}}", "holds only Secret; it needs one of Job"),
        ("{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}}", "--from cronjob/a"),
        ("{kind: Secret, metadata: {name: a}}", "needs an apiVersion"),
        ("{apiVersion: v1, kind: Secret, metadata: {name: ../a}}", "without / or %"),
        ("{apiVersion: v1, kind: Secret, metadata: {name: a, annotations: {jobtrail/lifetime: x}}}", "`run`"),
        (TEXT.replace("kind: Job", "kind: Deployment"), "the Deployment needs a metadata.name"),
        (TEXT.replace("batch/v1", "batch.volcano.sh/v1alpha1"), "is not of the group"),
        (TEXT.replace("generateName: nightly-", "labels: {}"), "needs metadata.name"),
        (TEXT.replace("nightly-", "../../x"), "metadata.name: .* not a valid name"),
        (TEXT.replace("name: main, ", ""), "each needs a name"),
        (TEXT.encode("latin-1", "replace"), "not UTF-8"),
        ("kind: List\nitems: 5", "must be a mapping"),
        ("a: !!bool x", "does not fit its !!tag"),
        ("- a list", "must be a mapping"),
        ("x" * (2**20 + 1), "1 MiB"),
        (BOMB, "aliases are expanded"),
        (yaml.safe_load(BOMB), "1 MiB"),
        ("a: &a [*a]", "contains itself"),
        ("[" * 50_000, "nested too deeply"),
        ({"spec": {1, 2}}, "not JSON serializable"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "object",
)
def test_a_bad_manifest_is_refused_with_its_cause(source, complaint):
    with pytest.raises(SettingsError, match=complaint):
        read_manifest(source)
