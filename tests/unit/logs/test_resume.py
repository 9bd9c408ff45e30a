"""No line is lost or repeated, wherever a read is cut."""

from dataclasses import asdict, dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobtrail.logs.reader import LogReader
from jobtrail.logs.resume import Continuation, KubeletError
from jobtrail.logs.rotation import RotationEstimate, unaccounted_for
from jobtrail.model.state import Cursor
from tests.unit.logs.kubelet import EPOCH, SECOND, Record, lines_of, serve

seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)

TEXTS = st.sampled_from(
    [b"", b"same", "é€".encode(), b"\xff\0\r", b"2027-01-15T08:00:00Z x", b"rpc error: x"]
)
STEPS = st.sampled_from([0, 0, 1, 1000, SECOND // 3, SECOND, 3 * SECOND])
SLIPS = st.sampled_from([0, 0, 0, 1, 5000, SECOND])


@st.composite
def logs(draw, distinct=False):
    """Equal stamps, stamps that step back, zone offsets, repeated lines, and lines stored in pieces."""
    clock, records = EPOCH, []
    for number in range(draw(st.integers(1, 25))):
        clock += draw(STEPS)
        text = draw(TEXTS) + (b"#%d" % number if distinct else b"")
        ending = b"\n" if distinct else draw(st.sampled_from([b"\n", b"\n", b"\n", b"+"]))
        stamp = clock - draw(SLIPS)
        if records and not records[-1].data.endswith(b"\n"):
            # A line's pieces come in order, and none but the first begins as a kubelet's complaint does.
            stamp, text = max(stamp, records[-1].stamp), text.removeprefix(b"rpc ")
        records.append(Record(stamp, text + ending, draw(st.sampled_from([0, 0, 60, -330]))))
    return records


@dataclass
class Follower:
    """Drives a Continuation as a Tail does."""

    longest: int = 2**24
    shown: list = field(default_factory=list)
    notices: int = 0

    def __post_init__(self):
        self.log = Continuation(Cursor(), self.longest)

    def read(self, file, cut=None, clean=True, chunk=2**16):
        reader, body = self.log.open(now=0), serve(file, self.log.since)[:cut]
        for start in range(0, len(body), chunk):
            self.shown += reader.feed(body[start : start + chunk], now=0)
            if reader.stop:
                break
        try:
            self.log.close() if clean or reader.stop else self.log.fail()
        except KubeletError:  # only of a read that begins and ends inside one line, and so has no stamp
            assert b"\n" not in body
            assert not any(record.prefix.startswith(body[:30]) for record in file)
            self.log.fail()
        self._notice()

    def restart(self):
        self.log = Continuation(Cursor(**asdict(self.log.cursor)), self.longest)

    def finish(self, file):
        for _ in range(12):
            if self.log.unconfirmed and self.log.confirm(serve(file[-1:])):
                return self.shown + self.log.unterminated_line()
            self._notice()
            self.read(file)
        raise AssertionError("it never found the end")

    def _notice(self):
        self.notices += self.log.take_loss()


def interrupted_reads(data, follower, records):
    """Reads of the growing file, each cut at any byte; after some, another process takes over."""
    written = 0
    for _ in range(data.draw(st.integers(0, 5))):
        written = data.draw(st.integers(written, len(records)))
        cut = data.draw(st.integers(0, len(serve(records[:written], follower.log.since))))
        follower.read(
            records[:written], cut, data.draw(st.booleans()), data.draw(st.sampled_from([1, 7, 4096]))
        )
        if data.draw(st.booleans()):
            follower.restart()


@seeded
@given(logs(), st.data())
def test_cuts_at_any_byte_lose_nothing_repeat_nothing_and_raise_no_alarm(records, data):
    follower = Follower()
    interrupted_reads(data, follower, records)
    follower.log.fail()
    assert follower.finish(records) == lines_of(records)
    assert follower.notices == 0


@seeded
@given(logs(distinct=True), st.data())
def test_a_clean_end_in_the_wrong_place_is_not_taken_for_the_end(records, data):
    follower = Follower()
    follower.read(records, cut=data.draw(st.integers(0, len(serve(records)))), clean=True)
    assert follower.finish(records) == lines_of(records)


@seeded
@given(logs(distinct=True), st.data())
def test_a_rotation_repeats_nothing_and_whatever_it_takes_is_announced(records, data):
    follower = Follower()
    follower.read(records[: data.draw(st.integers(1, len(records)))], clean=False)
    before, rotated_at = len(follower.shown), data.draw(st.integers(0, len(records)))

    shown = follower.finish(records[rotated_at:])

    assert shown == lines_of(records[:before]) + lines_of(records[max(before, rotated_at) :])
    assert follower.notices == (rotated_at >= before)


@seeded
@given(logs(), st.data())
def test_pieces_of_overlong_lines_are_each_shown_once_too(records, data):
    whole, follower = Follower(longest=40), Follower(longest=40)
    records = [Record(each.stamp, "€".encode() * 25 + each.data) for each in records[:6]]
    interrupted_reads(data, follower, records)
    follower.log.fail()
    pieces = follower.finish(records)
    assert pieces == whole.finish(records)
    assert b"".join(pieces) == b"".join(lines_of(records))
    assert max(map(len, pieces)) <= 40


def test_a_piece_never_ends_inside_a_character():
    assert Follower(longest=40).finish([Record(EPOCH, "€".encode() * 20 + b"\n")]) == [
        "€".encode() * n for n in (13, 7)
    ]


def test_a_thousand_equal_lines_under_one_stamp_resume_exactly():
    records, follower = [Record(EPOCH, b"same\n")] * 1000, Follower()
    follower.read(records, cut=20_000, clean=False)
    assert follower.finish(records) == [b"same"] * 1000


def test_a_rotation_after_a_stream_that_ended_by_itself_is_no_loss():
    follower = Follower()
    follower.read([Record(EPOCH, b"all\n")])
    assert (follower.finish([]), follower.notices) == ([b"all"], 0)


def test_a_clock_that_steps_far_back_loses_nothing():
    records, follower = [Record(EPOCH, b"before\n"), Record(EPOCH - 3600 * SECOND, b"after\n")], Follower()
    follower.read(records[:1], clean=False)
    assert (follower.finish(records), follower.notices) == ([b"before", b"after"], 0)


@pytest.mark.parametrize("zone", [0, -330])
def test_a_cut_inside_a_stamp_is_neither_a_complaint_nor_the_end(zone):
    records = [Record(EPOCH, b"line\n", zone)]
    body = serve(records)
    for cut in range(1, len(body)):
        cut_read, cut_check = Follower(), Follower()
        cut_read.read(records, cut)
        assert cut_read.finish(records) == [b"line"]
        cut_check.read(records)
        assert not cut_check.log.confirm(body[:cut])


@pytest.mark.parametrize("ending", [b"", b"\n"])
@pytest.mark.parametrize(
    "error", [b"unable to retrieve container logs for cri-o://1", b"failed to create fsnotify watcher: x"]
)
def test_a_kubelets_complaint_is_a_failed_read_and_no_line(error, ending):
    log = Continuation(Cursor())
    assert log.open(0).feed(serve([Record(EPOCH, b"real\n")]) + error + ending, 0) == [b"real"]
    with pytest.raises(KubeletError, match=error.decode()):
        log.close()


@pytest.mark.parametrize(
    ("delay", "lines", "stop"),
    [(0, 1000, None), (25, 1000, "jumped"), (25, 1, None)],
    ids=["live", "lagging", "skewed"],
)
def test_a_jump_in_the_stamps_is_suspect_only_in_a_stream_that_lags(delay, lines, stop):
    reader = LogReader(Cursor(), opened_at=EPOCH / SECOND - 10)
    reader.feed(serve([Record(EPOCH, b"before\n")] * lines), now=EPOCH / SECOND + delay)
    after = reader.feed(serve([Record(EPOCH + 12 * SECOND, b"after\n")]), now=EPOCH / SECOND + delay + 12)
    assert (reader.stop, after) == (stop, [] if stop else [b"after"])


def test_a_slow_read_still_gives_the_last_line_that_has_no_newline():
    records, log = [*[Record(EPOCH, b"line\n")] * 1000, Record(EPOCH, b"last")], Continuation(Cursor())
    log.open(EPOCH / SECOND).feed(serve(records), EPOCH / SECOND + 60)
    log.close()
    assert (log.confirm(serve(records[-1:])), log.unterminated_line()) == (True, [b"last"])


def test_reading_the_same_bytes_again_is_not_movement():
    log, body, moves = Continuation(Cursor()), serve([Record(EPOCH, b"line\n"), Record(EPOCH, b"50%")]), []
    for chunk in (body, body, body + b" 60%", b"unable to retrieve container logs"):
        log.open(0).feed(chunk, 0)
        moves.append(log.moved())
    assert moves == [True, False, True, False]


@pytest.mark.parametrize(
    ("late_by", "seconds", "size", "rotated"),
    [
        (30, [n / 10 for n in range(50)], 200_000, True),
        (10_000, range(50), 10_000, True),
        (30, range(50), 10_000, False),
        (1, [n / 10 for n in range(30)], 500_000, False),
        (30, [0] * 20 + [3], 200_000, False),
    ],
    ids=["fast", "slow for hours", "slow", "on time", "one burst"],
)
def test_a_log_is_taken_for_rotated_only_if_its_pace_would_have_filled_a_file(
    late_by, seconds, size, rotated
):
    opened_at = EPOCH / SECOND + 60
    start, reader, alarms = (
        RotationEstimate(EPOCH / SECOND - late_by, opened_at),
        LogReader(Cursor(), opened_at),
        0,
    )
    body = serve([Record(EPOCH + int(second * SECOND), b"x" * size + b"\n") for second in seconds])
    for at in range(0, len(body), 2**16):
        reader.feed(body[at : at + 2**16], opened_at)
        alarms += start.rotated(reader, 2**16)
    assert alarms == rotated


def test_a_quiet_opening_is_no_gap_if_it_was_watched():
    assert unaccounted_for(100, first_line_at=700, watched_from=102) == 0
    assert unaccounted_for(100, first_line_at=700, watched_from=130) == 30


def test_a_read_that_ends_early_has_not_reached_the_line_that_was_the_last():
    first, second, third = (serve([Record(EPOCH + n * SECOND, b"tick\n")]) for n in range(3))
    log = Continuation(Cursor())
    log.open(0).feed(first + second, 0)
    log.close()
    assert [log.has_reached(line) for line in (first, second, third)] == [True, True, False]


@seeded
@given(st.integers(8, 400), st.lists(st.tuples(st.integers(0, 399), STEPS, SLIPS), max_size=3), st.data())
def test_a_loud_log_that_is_read_in_bulk_gives_what_it_gives_line_by_line(count, oddities, data):
    odd, clock, records = {place: rest for place, *rest in oddities}, EPOCH, []
    for place in range(count):
        step, slip = odd.get(place, (1000, 0))
        clock += step
        records.append(Record(clock - slip, b"same\n"))
    cut = data.draw(st.integers(0, count))
    in_bulk, singly = LogReader(Cursor(), opened_at=0), LogReader(Cursor(), opened_at=0)
    for part in (records[:cut], records[cut:]):
        assert in_bulk.feed(serve(part), 0) == [
            line for each in part for line in singly.feed(serve([each]), 0)
        ]
        assert in_bulk.cursor == singly.cursor
