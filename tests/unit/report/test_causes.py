"""What an ending, and an alert, say of a failure."""

import pytest

from jobtrail import Indexes, Outcome, WorkloadError
from jobtrail.diagnosis.diagnoser import Diagnoser
from jobtrail.model.text import with_article
from jobtrail.pods.attempts import candidates
from jobtrail.report.causes import Cause, cause_of
from jobtrail.report.indexes import failures, left_to_run
from jobtrail.report.stage_seconds import where_the_time_went
from tests.unit.builders import Wait, exited, job, pod

TRACEBACK = ["Traceback (most recent call last):", '  File "load.py", line 3', "KeyError: 'id'"]


def failed(lines, message=""):
    wait = Wait()
    wait.sees(job(), pod(exited(1, message=message), phase="Failed"))
    [about] = candidates(wait.saved().history.pods)
    return cause_of(about, [line.encode() for line in lines], Diagnoser())


@pytest.mark.parametrize(
    ("lines", "message", "expected"),
    [
        ([*TRACEBACK, "closing"], "", "KeyError: 'id'"),
        (
            ["java.io.IOException: disk full", "\tat Load.main(Load.java:3)"],
            "",
            "java.io.IOException: disk full",
        ),
        (["0 errors so far", "no route to host", ""], "", "no route to host"),
        (["working"], "the licence has expired", "the licence has expired"),
        (["ERROR " + "word " * 100], "", "ERROR" + " word" * 59 + "..."),
        ([], "", ""),
    ],
)
def test_the_last_error(lines, message, expected):
    assert failed(lines, message).last_error == expected


@pytest.mark.parametrize(
    "cause",
    [
        lambda index: Cause(brief="exit 1", last_error=f"ERROR: no part-{index}.csv"),
        lambda index: Cause(brief="exit 1", last_error=f"ERROR: no table {'x' * (index % 199)}"),
        lambda index: Cause(brief=f"exit {index % 255}", last_error="ERROR"),
    ],
    ids=["alike", "errors differ", "codes differ"],
)
def test_500_failed_indexes_take_a_few_short_lines(cause):
    told = failures({index: cause(index) for index in range(0, 1000, 2)})
    assert 1 <= len(told) <= 8
    assert max(len(label) for label, _ in told) < 90
    listed = [label.split(" ", 1)[1].removesuffix(" more").partition(" and ") for label, _ in told]
    assert (
        sum(
            first.count(",") + 1 + (int(rest or 0) if "," in first else bool(rest))
            for first, _, rest in listed
        )
        == 500
    )


@pytest.mark.parametrize(
    ("failed", "total", "by_hand", "expected"),
    [
        ([1], 2, True, "the same command runs only index 1"),
        (list(range(1, 80, 2)), 41, False, "an automatic retry runs only the 40 indexes that failed"),
        ([1], 3, True, "the same command runs only the indexes that have not completed"),
    ],
)
def test_what_is_left_to_run(failed, total, by_hand, expected):
    assert left_to_run(Indexes([0], failed), total, by_hand=by_hand) == expected


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        ({"queue": 9, "image": 4, "running": 31}, "queued 9s, image 4s, running 31s"),
        ({"image": 9, "running": 600}, ""),
        ({"queue": 600, "image": 1, "running": 9000}, "queued 10m, running 2h30m"),
        (
            {"admission": 1, "node": 7, "image": 2, "container": 11, "running": 1, "replacement": 9},
            "node 7s, container 11s, running 1s, between pods 9s, other 3s",
        ),
        ({}, ""),
    ],
)
def test_the_time_is_told_in_a_few_parts_if_delays_took_a_notable_share(seconds, expected):
    assert where_the_time_went(seconds) == expected


def test_an_exception_has_the_cause_the_error_and_the_fix_once():
    summary, names = "job/load failed: it exited", {"kind": "Job", "name": "load", "namespace": "etl"}
    outcome = Outcome(
        status="failed", summary=summary, cause="it exited", last_error="ERROR", fix="mend it", **names
    )
    assert str(WorkloadError(outcome)) == f"{summary}; last error: ERROR; fix: mend it"


def test_a_kind_gets_the_article_that_it_is_spoken_with():
    assert list(map(with_article, ("MPIJob", "Job", "PyTorchJob"))) == ["an MPIJob", "a Job", "a PyTorchJob"]
