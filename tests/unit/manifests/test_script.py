"""A script, its inputs and its pod's settings, as they would be sent."""

import base64
from pathlib import Path

import pytest

from jobtrail import Options, SettingsError, Submission
from jobtrail.api.plans import plans_for
from jobtrail.api.script_files import with_files_read
from jobtrail.manifests.documents import Source

TEXT = "#!/usr/bin/env python3\nprint('é')\n"


def sent(job=None, run_id="id", **given):
    """The workload's spec, and the files by their paths."""
    submission = with_files_read(Submission(job, run_id, image=None if job else "busybox", **given))
    [plan], secrets = plans_for(submission, job and [Source(job)], Options())
    spec = plan.manifest.body["spec"]
    pod = spec.get("template", {}).get("spec", spec)
    items = pod["volumes"][-1]["secret"]["items"] if secrets else ()
    return pod, {each["path"]: base64.b64decode(secrets[0].body["data"][each["key"]]) for each in items}


@pytest.mark.parametrize(
    "script",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").encode(),
        "\n    #!/usr/bin/env python3\n    print('é')\n",
    ],
)
def test_a_script_runs_by_its_first_line_however_it_was_saved(script):
    pod, files = sent(script=script, command="--day 'a $(b)'")
    path = "/jobtrail/run/script/script"
    assert pod["containers"][0]["command"] == ["/usr/bin/env", "python3", path, "--day", "a $$(b)"]
    assert files == {"run/script/script": TEXT.encode()}


def test_a_manifest_keeps_all_that_is_not_given():
    main = {"name": "main", "args": ["old"], "resources": {"limits": {"cpu": "1", "nvidia.com/gpu": 1}}}
    spec = {"serviceAccount": "old", "containers": [main, {"name": "side"}], "volumes": [{"name": "data"}]}
    job = {"kind": "Pod", "metadata": {"name": "work"}, "spec": spec}
    pod, _ = sent(job, script="echo hi", cpu=2, memory="1.5GiB", service_account="etl")
    main, side = pod["containers"]
    amounts = {"cpu": "2", "memory": "1536Mi"}
    assert main["resources"] == {"requests": amounts, "limits": amounts | {"nvidia.com/gpu": 1}}
    assert (main["command"][0], "args" in main, side) == ("sh", False, {"name": "side"})
    assert (pod["serviceAccountName"], "serviceAccount" in pod) == ("etl", False)
    assert [each["name"] for each in pod["volumes"]] == ["data", "jobtrail-files"]


def test_only_the_same_files_under_the_same_id_are_the_same_work():
    same = {"script": "echo a", "inputs": {"a": b"1", "b": b"2"}}
    assert sent(**same) == sent(**same | {"inputs": {"b": b"2", "a": b"1"}})
    for other in ({"script": "echo b"}, {"inputs": {"a": b"2", "b": b"1"}}, {"run_id": "other"}):
        assert sent(**same)[0]["volumes"] != sent(**same | other)[0]["volumes"]


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ({"script": "lod.py"}, "script: lod.py cannot be read"),
        ({"script": ""}, "script: is empty"),
        ({"script": "echo hi".encode("utf-16-le")}, "script: is not text"),
        ({"script": Path("/dev/zero")}, "script: /dev/zero is larger than the limit of 1 MiB"),
        ({"script": "echo hi", "inputs": {"a": bytes(2**20 - 6)}}, "inputs: with a, the whole is larger"),
        ({"inputs": {"../a": b""}}, "cannot be a file's name"),
        ({"inputs": {"caf\udce9": b""}}, "is not UTF-8"),
        ({"inputs": [Path(__file__).parent]}, "cannot be read: Is a directory"),
        ({"command": ["echo", "caf\udce9"]}, "command: a word is not UTF-8"),
        ({"cpu": "0"}, "cpu: '0' is not"),
        ({"memory": "512m"}, "memory: '512m' is not a size"),
        ({"memory": 512}, "memory: 512 is only 512 bytes"),
        ({"service_account": "A b"}, "service_account: 'A b' is not"),
        ({"job": {"kind": "TrainJob", "metadata": {"name": "t"}, "spec": {}}, "script": "a b"}, "TrainJob"),
    ],
)
def test_what_cannot_be_sent_is_refused(given, error):
    with pytest.raises(SettingsError, match=error):
        sent(**given)


def test_two_inputs_of_one_name_are_refused(tmp_path):
    (tmp_path / Path(__file__).name).write_text("other")
    with pytest.raises(SettingsError, match="two different files have the name"):
        sent(inputs=[__file__, tmp_path / Path(__file__).name])
