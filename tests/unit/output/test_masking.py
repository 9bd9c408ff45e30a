import json
from dataclasses import replace

import pytest

from jobtrail import Attempt, Lines, Notice, Outcome, Status
from jobtrail.model.snapshot import Exit
from jobtrail.model.state import History, PodRecord, Reported, RunRecord, WaitState, WorkloadState
from jobtrail.model.text import shortened
from jobtrail.output.masking import Mask

KEY = '{\r\n  "key": "s3cr3t-é",\r\n  "id": "robot-7"\r\n}\n'


def shown(printed, *values):
    lines = tuple(printed.encode(errors="surrogateescape").split(b"\n"))
    return Mask(values)(Lines("pod", "main", 0, "", lines)).to_bytes().decode()[:-1]


def outcome(**fields):
    return Outcome(status="failed", kind="Job", name="hunter2", namespace="etl", summary="failed", **fields)


@pytest.mark.parametrize(
    ("printed", "values", "expected"),
    [
        ("a hunter2 b hunter2\n\nc", ["hunter2\n"], "a *** b ***\n\nc"),
        ("abc abcdef", ["abc", "abcdef"], "*** ***"),
        ("a.c abc", ["a.c"], "*** abc"),
        ("pin 7", ["7"], "pin ***"),
        ("is !?", ["!?"], "is ***"),
        ("x \udcff\udcfe", ["\udcff\udcfe"], "x ***"),
        ("a b\n", ["", " \n"], "a b\n"),
        (KEY.replace("\r", ""), [KEY], "{\n  ***\n  ***\n}\n"),
        (json.dumps({"token": 'é"\\x'}), ['é"\\x'], '{"token": "***"}'),
    ],
)
def test_values_are_hidden_in_lines_and_nothing_else_is(printed, values, expected):
    assert shown(printed, *values) == expected


def test_whatever_repeats_a_pods_words_is_masked():
    mask, said = Mask(["hunter2", "1234"]), "bad hunter2"
    one = outcome(
        message=said,
        cause=said,
        last_error=said,
        details=(said,),
        last_lines=(said,),
        attempts=(Attempt(pod="p", message=said),),
        result={said: [said, 1234, 12, None]},
    )
    masked = mask(outcome(workloads=(one,))).workloads[0]
    assert (masked.name, masked.result) == ("hunter2", {"bad ***": ["bad ***", "***", 12, None]})
    assert (
        repr([masked, mask(Notice("id", said, quote=said)), mask(Status("running", said))]).count("hunter2")
        == 1
    )


def test_a_value_that_the_end_of_a_last_line_cuts_is_masked():
    cut = ("x" * 995 + "hunter2")[:1000]
    assert Mask(["hunter2"])(outcome(last_lines=(cut, "hunt"))).last_lines == ("x" * 995 + "***", "hunt")


def test_a_value_that_a_shortened_error_cuts_is_masked():
    error = shortened("ERROR: the phrase correct horse battery is wrong", 33)
    assert Mask(["correct horse battery"])(outcome(last_error=error)).last_error == "ERROR: the phrase ***..."


def test_a_headline_loses_a_value_and_keeps_the_workloads_name():
    said = replace(outcome(), summary="job/hunter2 failed: hunter2 is wrong")
    assert Mask(["hunter2"])(said).summary == "job/hunter2 failed: *** is wrong"


@pytest.mark.parametrize(
    ("written", "saved"),
    [
        ("bad hunter2", "bad ***"),
        ('{"pin": 12345, "rows": 3}', '{"pin":"***","rows":3}'),
        ('["\\u0068unter2"]', '["***"]'),
        ('{"rows": 3}', '{"rows": 3}'),
        ("nter2 " + "hunter2 " * 510 + "hunt", "*** " * 511 + "***"),
    ],
    ids=["text", "a number in JSON", "escaped", "no secret", "cut by the kubelet"],
)
def test_a_saved_termination_message_is_masked_and_keeps_its_form_and_size(written, saved):
    pod = PodRecord("work", runs=[RunRecord("main", 0, exit=Exit(0, message=written))])
    unsaid = Reported(undelivered=(Notice("restarted", "it ended", quote="bad hunter2"),))
    state = WaitState((WorkloadState(history=History(pods={"uid": pod})),), reported=unsaid)
    masked = Mask(["hunter2", "12345"]).state(state)
    message = masked.workloads[0].history.pods["uid"].runs[0].exit.message
    assert (message.rstrip(), len(message), pod.runs[0].exit.message) == (saved, len(written), written)
    assert masked.reported.undelivered[0].quote == "bad ***"
