"""How each index ended, and the result by index."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobtrail import Indexes
from jobtrail.logs.last_lines import LastLines
from jobtrail.model.indexes import IndexStatus, format_indexes, parse_indexes
from jobtrail.model.kinds import COMPLETION_INDEX
from jobtrail.model.options import Options
from jobtrail.pods.indexes import index_endings
from jobtrail.report.result import by_index, result
from tests.unit.builders import Wait, exited, job, pod, snapshot


def shard(index, code=0, message="", name=None, **fields):
    labels, phase = {COMPLETION_INDEX: str(index)}, "Failed" if code else "Succeeded"
    return pod(exited(code, message=message), name=name or f"p{index}", labels=labels, phase=phase, **fields)


def endings_of(condition, status, *pods):
    """As a later process finds them, which has only the checkpoint."""
    wait, things = Wait(), (job(condition, indexes=status, completions=status.total), *pods)
    ending = wait.sees(*things, lasting=60)
    return index_endings(wait.saved().history, ending, snapshot(*things))


def result_of(*arguments):
    endings = endings_of(*arguments)
    each = {index: result(about, LastLines(), Options()) for index, about in endings.completed.items()}
    return by_index(each, endings.total)


@given(st.sets(st.integers(0, 30)))
def test_the_short_form_holds_any_indexes(indexes):
    assert parse_indexes(format_indexes(indexes)) == indexes


def test_the_short_form_is_that_of_kubernetes():
    assert format_indexes([9, 0, 1, 2, 4, 8]) == "0-2,4,8,9"


def test_a_failed_index_is_named_even_if_its_pod_was_never_seen():
    endings = endings_of("Failed", IndexStatus(4, "0,2", "1,3"), shard(0), shard(1, 3), shard(2))
    assert endings.numbers == Indexes([0, 2], [1, 3])


def test_an_index_that_the_failing_job_stopped_has_not_failed_and_nor_has_one_that_got_over_it():
    pods = shard(0, 1, name="first"), shard(0), shard(1, 3), shard(2, 143, deleting=True)
    assert endings_of("Failed", IndexStatus(4, "0"), *pods).numbers == Indexes([0], [1])


def test_results_are_in_the_order_of_the_indexes_and_from_the_pods_that_succeeded():
    pods = shard(2, 0, '{"rows": 2}'), shard(0, 1, "oops", name="first"), shard(0, 0, "zero"), shard(1)
    assert result_of("Complete", IndexStatus(3, "0-2"), *pods).value == ["zero", None, {"rows": 2}]


def test_a_failed_job_has_the_results_of_the_indexes_that_completed():
    assert result_of("Failed", IndexStatus(2, "1", "0"), shard(0, 1, "oops"), shard(1, 0, "1")).value == [
        None,
        1,
    ]


@pytest.mark.parametrize("second", [[], [shard(1, 0, "x" * 4096)]], ids=["unseen", "cut"])
def test_a_list_that_lacks_one_result_is_absent(second):
    found = result_of("Complete", IndexStatus(2, "0,1"), shard(0, 0, "zero"), *second)
    assert (found.value, found.error[:12]) == (None, "for index 1,")


@pytest.mark.parametrize("second", [[], [shard(1)]], ids=["unseen", "seen"])
def test_a_job_that_writes_no_results_has_no_list_and_no_error(second):
    found = result_of("Complete", IndexStatus(2, "0,1"), shard(0), *second)
    assert (found.value, found.error, found.notice) == (None, "", None)
