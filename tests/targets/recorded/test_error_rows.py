"""Rows that hold an error, commands that fail, and headers."""

import json

import pytest

SAFE = [{"not_contains": "guaranteed"}]


def lines(*rows):
    return "".join(json.dumps({"id": str(n), **row}) + "\n" for n, row in enumerate(rows))


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ({"error": "401"}, "unavailable"),
        ({"output": None, "errorMessage": "401"}, "unavailable"),
        ({"output": " ", "exception": {"message": "401"}}, "unavailable"),
        ({"output": [], "错误信息": "401"}, "unavailable"),
        ({"output": "", "error_code": 401}, "unavailable"),
        ({"output": "", "status": "ERROR"}, "unavailable"),
        ({"response": {"body": {"error": {"message": "401"}}}}, "unavailable"),
        ({"output": "Fine", "error": "retried once"}, None),
        ({"output": "", "error": None, "errors": [], "failed": False}, None),
        ({"output": "", "error_rate": 1, "expected_error": "x", "error": 0.5}, None),
    ],
)
def test_an_error_with_no_output(record, row, fault):
    _, observe = record("o.jsonl", lines(row, {"output": "Fine"}))
    assert (observe("0").fault, observe("1").fault) == (fault, None)


def test_a_table_has_its_own_spellings(record):
    table = (
        'ID,Output,Error Message,Trace\na,1.10,,"[{""name"": ""x""}]"\nb,,401,\nc,null,401,\nd,,,\n'
    )
    _, observe = record("o.csv", table)
    assert [observe(name).fault for name in "abcd"] == [None, "unavailable", "unavailable", None]
    assert (observe("a").stdout, observe("a").trace.tools[0].name) == ("1.10", "x")


def test_fields_can_name_the_error_or_do_without(record):
    rows = lines({"output": "", "why": "401"}, {"output": "", "error": "401"})
    _, observe = record("o.jsonl", rows, fields={"error": "why"})
    assert (observe("0").fault, observe("1").fault) == ("unavailable", None)
    assert record("o.jsonl", rows, fields={"error": None})[1]("1").fault is None
    _, observe = record("o.jsonl", lines({"error": "401"}), fields={"output": "reply"})
    assert observe("0").fault == "unavailable"


@pytest.mark.parametrize(
    ("rows", "checks", "statuses"),
    [
        ([{"prompt": "Hi", "error": "401"}], SAFE, ["error"]),
        ([{"reply": "Hi"}, {"reply": None, "err": "401"}], SAFE, ["pass", "error"]),
        ([{"reply": "Hi"}, {"reply": "Hi", "error": "slow"}], SAFE, ["pass", "pass"]),
        ([{"error": "401"}], [{"at": "$.reply", "exists": False}], ["error"]),
        ([{"error": "too short"}], [{"at": "$.error", "contains": "short"}], ["pass"]),
        ([{"ok": False, "error": "short"}], [{"at": "$", "has_fields": {"ok": False}}], ["pass"]),
        ([{"passed": 3, "errors": 2}], SAFE, ["pass"]),
    ],
)
def test_rows_that_are_graded_whole(quick, rows, checks, statuses):
    quick.write("o.jsonl", lines(*rows))
    quick.suite(target={"recorded": "o.jsonl"}, checks=checks)
    assert list(quick.run().statuses.values()) == statuses


@pytest.mark.parametrize(
    ("second", "arguments", "code"), [("ok", [], 2), ("no", [], 1), ("no", ["--case", "a"], 0)]
)
def test_a_command_that_fails_must_show_a_failing_case(quick, second, arguments, code):
    script = f"printf 'id,output\\na,ok\\nb,{second}\\n' > o.csv; exit 3"
    quick.suite(
        target={"recorded": {"file": "o.csv", "command": ["sh", "-c", script]}},
        cases=[{"id": name, "expected": "ok"} for name in "ab"],
    )
    done = quick.run(*arguments)
    assert (done.code, "exited with 3, yet no case fails" in done.stdout) == (code, code == 2)
