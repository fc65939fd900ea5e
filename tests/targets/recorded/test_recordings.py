import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from hardgate.model.errors import InputError


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def suite(tests, attributes=""):
    return f'<testsuites><testsuite name="s" {attributes}>{tests}</testsuite></testsuites>'


def test_a_repeated_id_is_a_further_trial(record):
    rows = lines({"id": 1, "output": "x"}, {"id": "b"}, {"id": "1", "output": {"k": "中"}})
    cases, observe = record("o.jsonl", rows)
    assert [(case.id, case.trials) for case in cases.values()] == [("1", 2), ("b", 1)]
    assert (observe("1").stdout, observe("1").structured) == ("x", False)
    assert (observe("1", 1).stdout, observe("1", 1).structured) == ('{"k": "中"}', True)
    assert {observe(*asked).fault for asked in [("1", 2), ("b",), ("c",)]} == {"not_started"}
    assert str(observe("b").error) == "the row at o.jsonl:2 has no output"


def test_null_outputs_are_no_outputs(record):
    _, observe = record("o.jsonl", lines({"id": "a"}, {"id": "b", "output": None}))
    assert observe("a").fault == observe("b").fault == "not_started"


def test_with_no_output_the_row_is_the_output(record):
    _, observe = record("o.json", '{"runs": [{"id": "a", "ranked": [1]}]}', at="$.runs")
    assert json.loads(observe("a").stdout) == {"id": "a", "ranked": [1]}


def test_a_cell_of_output_is_never_reworded(record):
    table = 'Task,Answer\n1.10,TRUE\nb,\nc,"[1,2]"\n'
    cases, observe = record("o.csv", table, fields={"id": "Task", "output": "Answer"})
    assert {name: observe(name).stdout for name in cases} == {"1.10": "TRUE", "b": "", "c": "[1,2]"}


def test_fields_may_be_paths_and_amounts(record):
    rows = lines(
        {"case": {"name": "a"}, "reply": {"text": "hi"}, "seconds": 1.5},
        {"case": {"name": "b"}, "reply": {"text": "hi"}},
    )
    fields = {"id": "$.case.name", "output": "$.reply.text", "duration": "seconds"}
    _, observe = record("o.jsonl", rows, fields=fields)
    assert (observe("a").stdout, observe("a").duration) == ("hi", 1.5)
    assert observe("b").fault == "unavailable"


def test_a_trace_is_read_or_leaves_the_case_unjudged(record):
    rows = lines(
        {"id": "a", "output": "", "trace": [{"name": "search", "arguments": {}}]},
        {"id": "b", "output": "", "trace": 7},
    )
    _, observe = record("o.jsonl", rows)
    assert [tool.name for tool in observe("a").trace.tools] == ["search"]
    assert observe("b").fault == "unavailable"


def test_a_run_is_ordered_by_score_and_then_by_id(record):
    _, observe = record("o.run", "q Q0 a 1 2 r\nq Q0 b 2 2.0 r\nq Q0 c 3 10 r\n")
    assert json.loads(observe("q").stdout) == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("file", "content", "settings", "cause"),
    [
        ("o.jsonl", None, {}, "does not exist"),
        ("o.jsonl", "", {}, "no rows"),
        ("o.txt", "", {}, "Set `format:`"),
        ("o.jsonl", '{"task": 1}', {}, "No row has the field `id`"),
        ("o.jsonl", '{"id": 1}\n{"x": 1}', {}, "o.jsonl:2: This row has no text"),
        ("o.jsonl", '{"id": 1}', {"fields": {"output": "answr"}}, "the field `answr`"),
        ("o.jsonl", '{"id": 1}', {"fields": {"outptu": "x"}}, "Did you mean `output`"),
        ("o.jsonl", '{"id": 1, "Output": 2}', {}, "output: Output"),
        ("o.run", "q Q0 a 1 2 r\nq Q0 a 2 1 r\n", {}, "at o.run:1 too"),
        ("o.xml", "<testsuite><testcase name='a'>", {}, "not valid XML"),
        ("o.xml", "<coverage/>", {}, "not JUnit"),
        ("o.xml", suite("", 'tests="3"'), {}, "lists no tests"),
        ("o.xml", '<!DOCTYPE a [<!ENTITY e "<testsuite">]><testsuite/>', {}, "entities"),
        ("o.xml", "<testsuite>" * 200 + "<testcase/>" + "</testsuite>" * 200, {}, "limit of 100"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_file_is_refused(record, file, content, settings, cause):
    with pytest.raises(InputError, match=cause):
        record(file, content, **settings)


PASSED = '<testcase classname="c" name="t" time="1,200.5"/>'
FAILED = '<testcase classname="c" name="t"><failure message="no">\x1b[31mwhy</failure></testcase>'
SKIPPED = '<testcase classname="c" name="t"><skipped/></testcase>'
RETRIED = '<testcase classname="c" name="t"><flakyFailure/></testcase>'


@pytest.mark.parametrize(
    ("tests", "result"),
    [
        (PASSED * 2, "passed"),
        (PASSED + FAILED, "failed"),
        (FAILED + PASSED, "failed"),
        (FAILED + SKIPPED, "failed"),
        (PASSED + SKIPPED, "skipped"),
        (RETRIED, "failed"),
    ],
)
def test_pytests_repeats_are_one_test_with_the_worst_outcome(record, tests, result):
    cases, observe = record("o.xml", f'<testsuite name="pytest">{tests}</testsuite>')
    assert list(cases) == ["c::t"]
    assert (observe("c::t").stdout, cases["c::t"].skipped) == (result, result == "skipped")


def test_namesakes_in_one_suite_are_numbered_in_order(record):
    taken = PASSED.replace('"t"', '"t #2"')
    cases, observe = record("o.xml", suite(SKIPPED + PASSED + FAILED + taken))
    assert {name: observe(name).stdout for name in cases} == {
        "c::t": "skipped",
        "c::t #2": "passed",
        "c::t #3": "passed",
        "c::t #4": "failed",
    }


def test_a_test_has_its_message_and_time(record):
    assert record("o.xml", suite(FAILED))[1]("c::t").stderr == "no\nwhy"
    assert record("o.xml", suite(PASSED))[1]("c::t").duration == 1200.5


def test_a_report_in_its_declared_encoding(record):
    report = '<?xml version="1.0" encoding="GBK"?>' + suite('<testcase name="测试"/>')
    assert list(record("o.xml", report.encode("gbk"))[0]) == ["测试"]


@pytest.mark.parametrize("report", [suite(PASSED, 'errors="1"'), suite(PASSED + "<error/>")])
def test_a_failure_outside_every_test_is_a_case(record, report):
    cases, observe = record("o.xml", report)
    assert {name: observe(name).stdout for name in cases} == {
        "c::t": "passed",
        "s::(suite)": "error",
    }


def test_a_runner_that_failed_must_show_a_failure(record, tmp_path):
    script = "cp made o.xml; echo Interrupted; exit 2"
    (tmp_path / "made").write_text(suite(FAILED))
    assert record("o.xml", script=script)[1]("c::t").stdout == "failed"
    (tmp_path / "made").write_text(suite(PASSED))
    with pytest.raises(InputError, match="exited with 2, yet no test"):
        record("o.xml", script=script)


OLD = "id,output\na,old\n"
APPEND = "printf 'id,output\\na,new\\n' >> o.csv"


@pytest.mark.parametrize(
    ("script", "timeout", "cause"),
    [
        ("true", 20, "exited with 0 and did not write"),
        (f"{APPEND}; kill -9 $$", 20, "crashed"),
        (f"{APPEND}; sleep 60", 0.2, "timed out"),
    ],
)
def test_a_stale_file_is_neither_read_nor_lost(record, tmp_path, script, timeout, cause):
    with pytest.raises(InputError, match=cause):
        record("o.csv", OLD, script=script, timeout=timeout)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"o.csv": OLD}


def test_a_command_that_appends_starts_from_nothing(record, tmp_path):
    cases, observe = record("o.csv", OLD, script=APPEND)
    assert (cases["a"].trials, observe("a").stdout) == (1, "new")
    assert os.listdir(tmp_path) == ["o.csv"]


def test_what_a_killed_run_set_aside_comes_back(record, tmp_path):
    (tmp_path / ".o.csv.previous").write_text(OLD)
    with pytest.raises(InputError, match="did not write"):
        record("o.csv", script="true")
    assert (tmp_path / "o.csv").read_text() == OLD


def test_runs_at_once_each_read_their_own_file(record):
    def output_of(word):
        script = f"echo id,output > o.csv; sleep 0.05; echo a,{word} >> o.csv"
        return record("o.csv", script=script)[1]("a").stdout

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(output_of, "xyz")) == ["x", "y", "z"]
