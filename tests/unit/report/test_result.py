"""A result is whole and from the right pod, or it is absent and a notice says why."""

import pytest

from jobtrail.logs.last_lines import LONGEST_KEPT, LastLines
from jobtrail.model.options import Options
from jobtrail.pods.attempts import decisive
from jobtrail.report.result import parse_result, result
from tests.unit.builders import MPI_ROLE, MPIJOB, Wait, exited, job, pod, snapshot


def result_of(*things, last=None, containers=1, **options):
    wait = Wait()
    ending = wait.sees(*things, lasting=60)
    about = decisive(wait.decider.history.pods, ending, snapshot(*things))
    return result(about, last or LastLines(), Options(**options), containers)


def done(message, **fields):
    return pod(exited(0, message=message), phase="Succeeded", **fields)


@pytest.mark.parametrize(("containers", "room"), [(1, 4096), (3, 4096), (4, 3072), (12, 1024)])
def test_a_message_that_fills_its_share_of_the_kubelets_room_is_no_result(containers, room):
    fits, fills = (result_of(job("Complete"), done("x" * n), containers=containers) for n in (room - 1, room))
    assert (fits.value, fits.notice) == ("x" * (room - 1), None)
    assert (fills.value, f"only {room} bytes" in fills.notice.text) == (None, True)


@pytest.mark.parametrize(
    ("last", "why"),
    [
        (LastLines((b"1",), reach_the_end=False), "could not be read"),
        (LastLines((b"x" * (LONGEST_KEPT + 1),), reach_the_end=True), "longer than 1 MiB"),
        (LastLines((), reach_the_end=True), "no line"),
    ],
)
def test_a_line_that_is_not_the_whole_last_one_is_no_result(last, why):
    found = result_of(job("Complete"), done(""), last=last, result="last-line")
    assert (found.value, found.notice.id, why in found.notice.text) == (None, "no-result", True)


def test_the_result_of_an_mpijob_is_its_launchers():
    def member(role, created_at):
        return done(role, name=role, labels={MPI_ROLE: role}, created_at=created_at)

    assert (
        result_of(job("Succeeded", kind=MPIJOB), member("launcher", 0), member("worker", 1)).value
        == "launcher"
    )


def test_half_a_surrogate_pair_stays_text():
    assert parse_result('"\\ud800"').value == '"\\ud800"'
