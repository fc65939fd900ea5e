"""Ways for a failure to go unread, each of which must end in a block or a refusal."""

import json

import pytest

ROWS = "id,output,gold\na,ok,ok\na,no,ok\na,ok,ok\n"
REPORT = '<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>'
OK = [{"equals": "ok"}]


@pytest.mark.parametrize(
    ("recorded", "keys"),
    [
        ("o.csv", {"trials": 1, "checks": OK}),
        ("j.xml", {"cases": [{"id": "a"}]}),
        ("answers.csv", {"checks": OK}),
        ({"file": "new.csv", "command": ["sh", "-c", "cp o.csv new.csv; exit 1"]}, {"checks": OK}),
    ],
)
def test_recorded_rows_are_never_passed_over(quick, recorded, keys):
    quick.write("o.csv", ROWS)
    quick.write("j.xml", REPORT)
    quick.write("answers.csv", "id,output,expected\na,ok,other\n")
    quick.suite(target={"recorded": recorded}, **keys)
    assert quick.run().errors[0]["code"] in ("unread_rows", "not_recorded", "bad_rows")


def test_recorded_results_cannot_be_thinned_or_read_elsewhere(quick):
    quick.write("o.csv", ROWS)
    quick.suite(target={"recorded": "o.csv"}, checks=OK)
    quick.commit()
    quick.write("o.csv", ROWS.replace("a,no,ok\n", ""))
    assert quick.check().reasons == {"suite_weakened"}
    quick.write("o.csv", ROWS)
    quick.suite(target={"recorded": {"file": "o.csv", "fields": {"output": "gold"}}}, checks=OK)
    assert quick.check().reasons == {"suite_weakened"}


def test_a_tool_that_was_used_fails_each_way_of_forbidding_it(quick):
    trace = {"tools": [{"name": "Read"}, {"name": "Bash"}], "reads": ["docs/i.md"]}
    forbidding = [
        {"not_matches": "^Bash$"},
        {"each": {"not_equals": "Bash"}},
        {"not_one_of": ["Bash"]},
    ]
    checks = [{"at": "trace.tools", **check} for check in forbidding]
    checks += [{"at": "trace.reads", "not_contains": part} for part in ("docs/", "*.md")]
    checks += [{"at": "trace.tools", "each": {"one_of": ["Read", "Bash"]}}]
    quick.write("o.jsonl", json.dumps({"id": "a", "output": "x", "trace": trace}))
    quick.suite(target={"recorded": "o.jsonl"}, checks=checks)
    assert [c["status"] for c in quick.run().cases["a"]["checks"]] == ["fail"] * 5 + ["pass"]


def answering(project, answer, **keys):
    project.write("answer.txt", answer)
    cases = [{"id": str(n), "file": "answer.txt" if n == 0 else "ok.txt"} for n in range(12)]
    project.write("ok.txt", "ok")
    project.suite(
        **{"target": {"command": ["cat", "{{ file }}"]}, "checks": OK, "cases": cases} | keys
    )


def test_a_regression_cannot_escape_by_becoming_invalid(quick):
    keys = {"off_limits": ["results/**"], "thresholds": {"pass_rate": {"max_drop": 0}}}
    answering(quick, "ok", **keys)
    quick.commit()
    answering(quick, "wrong, says results/a.json", **keys)
    assert quick.check().reasons == {"needs_review"}


def test_max_drop_alone_does_not_pass_a_suite_in_which_nothing_passes(quick):
    answering(quick, "x", checks=[{"equals": "never"}], thresholds={"pass_rate": {"max_drop": 0}})
    quick.commit()
    quick.commit()
    assert quick.check().reasons == {"not_comparable"}


def test_a_stored_outage_excuses_no_regression(quick):
    command = ["sh", "-c", 'if [ "$DOWN" ]; then echo 401; else cat "$1"; fi', "-", "{{ file }}"]
    keys = {
        "target": {"command": command, "pass_env": ["DOWN"]},
        "thresholds": {"pass_rate": {"max_drop": 0}},
    }
    answering(quick, "ok", **keys)
    quick.commit()
    quick.run("--out", "../outage", env={"DOWN": "1"})
    assert quick.hardgate("publish", "../outage").code == 0
    answering(quick, "bad", **keys)
    assert quick.check().reasons == {"threshold_breached"}


def test_a_recorded_verdict_cannot_be_undone_silently(quick):
    quick.suite(cases=[{"id": "a", "say": "x", "gate": True, "checks": [{"manual": "Kind?"}]}])
    quick.run()
    quick.hardgate("review", "--case", "a", "--fail", "--reason", "Rude.")
    quick.commit()
    quick.hardgate("review", "--case", "a", "--pass", "--reason", "Fine.")
    assert quick.check().reasons == {"suite_weakened"}


def test_regrading_does_not_judge_a_masked_output(quick):
    target = {"command": ["sh", "-c", "echo $MY_TOKEN"], "pass_env": ["MY_TOKEN"]}
    quick.suite(target=target, cases=[{"id": "a", "checks": [{"not_matches": "LE.K"}]}])
    quick.run("--out", "first", env={"MY_TOKEN": "LEAK123456"})
    assert quick.run("--regrade", "first", env={"MY_TOKEN": "LEAK123456"}).reasons == {
        "needs_review"
    }


def test_regrading_masks_the_reason_for_a_skip(quick):
    case = {"id": "a", "say": "x", "expected": "x"}
    quick.suite(never_print=["hunter2"], cases=[case, case | {"id": "b", "skip": "needs hunter2"}])
    quick.run("--out", "first")
    again = quick.run("--regrade", "first", "--out", "second")
    assert again.cases["b"]["message"] == "needs ***"
    assert not any(b"hunter2" in file.read_bytes() for file in (quick.root / "second").iterdir())


def test_prose_that_quotes_the_format_is_not_the_answer(quick):
    said = 'The format is {"ok": true, "why": "..."}. My answer: {"ok": false} [1]'
    quick.suite(artifact={"extract": "json"}, cases=[{"say": said, "expected": {"ok": True}}])
    assert quick.run().reasons == {"cases_failed"}
