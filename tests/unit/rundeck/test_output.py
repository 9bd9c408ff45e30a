import json
import logging

from hypothesis import given, settings
from hypothesis import strategies as st

from jobtrail import Lines, Notice, Outcome, Status
from jobtrail_rundeck.data import LONGEST_RESULT, data_lines, exit_code
from jobtrail_rundeck.log import DebugHandler, ExecutionLog
from tests.rundeck import DIRECTIVES, captured, log_lines

tricky = st.lists(st.sampled_from([*DIRECTIVES, "a=1", "\r", "\n", " ", "\x85", "\u2028", "é"])).map("".join)
seeded = settings(derandomize=True, deadline=None)


def lines(*printed):
    return Lines("pod", "main", 0, "", printed)


def outcome(status="succeeded", **fields):
    return Outcome(status=status, kind="Job", name="work", namespace="etl", **{"summary": "done"} | fields)


def shown(*updates, **options):
    out, err = [], []
    log = ExecutionLog(out.append, err.append, **options)
    for update in updates:
        log.show(update)
    return b"".join(out), b"".join(err)


def exported(result):
    return captured(log_lines("\n".join(data_lines(outcome(result=result))).encode()))


def test_pod_lines_pass_byte_for_byte():
    printed = ("\x1b[31mżółć\x1b[0m".encode(), b"\xff\x00", b"", b"1%\r2%", b"see RUNDECK:DATA:a=1")
    assert shown(lines(*printed)) == (b"\n".join(printed) + b"\n", b"")


def test_only_a_bad_outcome_goes_to_stderr():
    warning = Notice("gap", "lines may be missing", "warning")
    assert shown(Status("running"), warning, outcome()) == (
        b"jobtrail: lines may be missing\njobtrail: done\n",
        b"",
    )
    assert shown(outcome("stuck", details=("fix: it",))) == (b"", b"jobtrail: done\n  fix: it\n")


def test_directives_are_quoted_unless_allowed():
    update = lines(b"RUNDECK:PID:1", b"50%\rRUNDECK:DATA:a=1")
    quoted = b"> RUNDECK:PID:1\n50%\r> RUNDECK:DATA:a=1\n"
    before, said_once, after = shown(update, update)[0].split(quoted)
    assert (before, b"set allow_directives" in said_once, after) == (b"", True, b"")
    assert shown(update, allow_directives=True)[0] == update.to_bytes()


@seeded
@given(tricky)
def test_no_foreign_text_becomes_a_directive(text):
    out = []
    log = ExecutionLog(out.append, out.append)
    log.show(lines(*text.encode().split(b"\n")))
    log.show(Notice("id", text, quote=text))
    log.show(outcome(summary=text, details=(text,)))
    log.warn(text)
    DebugHandler(log).emit(logging.makeLogRecord({"msg": text}))
    assert [line for line in log_lines(b"".join(out)) if line.startswith(DIRECTIVES)] == []


def test_outcome_and_result_are_exported():
    assert exported({"rows": 3, "table": "żółć", "not a key": [1]}) == {
        "jobtrail_status": "succeeded",
        "jobtrail_exit_code": "0",
        "jobtrail_reason": '""',
        "jobtrail_summary": "done",
        "jobtrail_name": "work",
        "jobtrail_namespace": "etl",
        "jobtrail_result": r'{"rows":3,"table":"\u017c\u00f3\u0142\u0107","not a key":[1]}',
        "jobtrail_result_rows": "3",
        "jobtrail_result_table": "żółć",
    }


@seeded
@given(tricky)
def test_a_result_arrives_whole_and_sets_no_other_key(text):
    data = exported(text)
    assert data.keys() == exported(None).keys()
    assert data["jobtrail_result"] in (text, json.dumps(text))
    assert exported({text + "=": text}).keys() == data.keys()


def test_a_result_too_large_for_an_environment_variable_is_left_out_and_fails_the_step():
    data = exported(large := "x" * (LONGEST_RESULT + 1))
    assert (data["jobtrail_result"], data["jobtrail_exit_code"]) == ("null", "7")
    assert (exit_code(outcome(result=large[1:])), exit_code(outcome("failed", result=large))) == (0, 1)
