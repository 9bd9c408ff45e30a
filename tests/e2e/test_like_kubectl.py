"""What kubectl takes, we take, and the server stores the same object but for our own marks and TTL."""

import json
import random
import subprocess

import pytest

import jobtrail
from jobtrail.inputs.kubectl_yaml import load_objects
from tests.cluster.programs import find
from tests.support import until

JOB = """\
apiVersion: batch/v1
kind: Job
metadata:
  name: work
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app: etl}
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          args: [a]
      volumes:
        - name: scripts
          configMap: {name: scripts, defaultMode: 420}
"""
AS_JSON = json.dumps(load_objects(JOB)[0], indent="\t")
CORNERS = {
    "labels of the pods are inherited": JOB,
    "labels of its own": JOB.replace("  name: work", "  name: work\n  labels: {team: a}"),
    "a label twice": JOB.replace("{app: etl}", "{app: old, app: etl}"),
    "a field twice": JOB.replace("  backoffLimit: 0", "  backoffLimit: 5\n  backoffLimit: 0"),
    **{f"mode {mode}": JOB.replace("420", mode) for mode in ("0644", "0o644", "0x1A4", "4.2e2", "4_20")},
    **{f"flag {word}": f"{JOB}  suspend: {word}\n" for word in ("y", "n", "Yes", "OFF", "~")},
    "dates and times": JOB.replace("[a]", "[2027-01-15, 12:30, 2027-01-15T10:00:00Z, =, 1.2.3, <<]"),
    "trailing tabs": JOB.replace("busybox\n", "busybox\t\n").replace("name: work", "name:\twork\t# why"),
    "a colon that ends a word": JOB.replace("[a]", "[Error:, b:]"),
    "a tab in a word": JOB.replace("[a]", "[a\tb]"),
    "windows": "\ufeff" + JOB.replace("\n", "\r\n"),
    "empty documents": f"---\n# Source: chart/empty.yaml\n---\n{JOB}---\n---\n",
    "a merge": JOB.replace(
        "- name: main", "- <<: [{image: other, workingDir: /a}, {name: x}]\n          name: main"
    ),
    "an anchor defined again": JOB.replace("[a]", "[&x a, *x, &x b, *x]"),
    "tags": JOB.replace("[a]", "[!!str 1, !!binary aGk=, !mine text]"),
    "escapes": JOB.replace("[a]", r'["\e[0m \u00e9 \_ \U0001F600"]'),
    "folded text": JOB.replace(
        "[a]", "\n            - >-\n              a\n              b\n\n              c"
    ),
    "the longest name": JOB.replace("name: work", "name: " + "w" * 63),
    "a name with dots": JOB.replace("name: work", "name: v1.2.work"),
    "a dump's empty fields": JOB.replace("name: work", "name: work\n  creationTimestamp: null")
    + "status: {}\n",
    "json": AS_JSON,
    "a list": f'{{"apiVersion": "v1", "kind": "List", "items": [{AS_JSON}]}}',
    "a selector of its own": JOB.replace(
        "  backoffLimit: 0", "  manualSelector: true\n  selector: {matchLabels: {app: etl}}"
    ),
}
PIECES = [
    *"0001789-+._:eExob ",
    "y",
    "n",
    "No",
    "on",
    "null",
    "~",
    "true",
    "inf",
    "ff",
    "0x",
    "0o",
    "\t",
    "#",
    "é",
]
FORMS = ["{}", "{}", "{}", "[{}]", "{{a: {}}}", "'{}'", "!!str {}", "\n    - {}", "|\n    {}", "{} # c"]


def stored_from(text, ns):
    """What the server would store for each object that kubectl reads. None if kubectl refuses them."""
    command = [find("kubectl"), "--kubeconfig", ns.kubeconfig, "create", "--dry-run=server", "-ojson", "-f-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True)
    return None if done.returncode else [comparable(each) for each in load_objects(done.stdout)]


def comparable(stored):
    def without_marks(value):
        if isinstance(value, list):
            return [without_marks(each) for each in value]
        if not isinstance(value, dict):
            return "UID" if value == stored["metadata"]["uid"] else value
        kept = {key: without_marks(part) for key, part in value.items() if not key.startswith("jobtrail/")}
        return {key: part for key, part in kept.items() if part != {} and key != "creationTimestamp"}

    return without_marks(stored)


def sent_by_us(text, ns):
    return "\n".join(map(json.dumps, jobtrail.dry_run(text, kubeconfig=ns.kubeconfig).objects))


def test_listed_corner_cases(ns):
    theirs = {name: stored_from(text, ns) for name, text in CORNERS.items()}
    assert [name for name, stored in theirs.items() if not stored] == []
    ours = {name: stored_from(sent_by_us(text, ns), ns) for name, text in CORNERS.items()}
    assert {job["spec"].pop("ttlSecondsAfterFinished") for [job] in ours.values()} == {86400}
    assert ours == theirs


@pytest.fixture
def note(cluster, ns):
    """The start of an object of a kind that stores any value."""
    group = f"{ns.name}.example.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": "Note", "plural": "notes"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    kind = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    ns.create(kind | {"metadata": {"name": f"notes.{group}"}, "spec": spec})
    start = f"apiVersion: {group}/v1\nkind: Note\nmetadata: {{name: a}}\nspec:\n"
    until(lambda: stored_from(start, ns))
    yield start
    ns.delete("CustomResourceDefinition", f"notes.{group}")


def test_generated_values(ns, note):
    chance, compared = random.Random(1), 0
    for _ in range(100):
        words = ["".join(chance.choices(PIECES, k=chance.randint(1, 4))) for _ in range(6)]
        text = note + "".join(
            f"  k{n}: {chance.choice(FORMS).format(word)}\n" for n, word in enumerate(words)
        )
        if theirs := stored_from(text, ns):
            compared += 1
            assert stored_from(json.dumps(load_objects(text)[0]), ns) == theirs, text
    assert compared > 50
