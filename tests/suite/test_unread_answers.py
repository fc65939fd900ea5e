import pytest

from hardgate.model.errors import InputError
from hardgate.suite.loader import load_suite

PRIVATE = {"never_print": ["made-up-5150"]}
BLANK = "say,expected\n1,1\n2,\n"
UNREAD = "say,answer\n1,1\n2,2\n"
RANKING = {"results": "$[*]", "relevant": "answer", "k": 1}


def refusals(quick, text, name="c.csv", **keys):
    quick.write(name, text)
    try:
        load_suite(quick.suite(**{"cases": name, **keys}), quick.root, {})
    except InputError as error:
        return [(each.code, str(each.place)) for each in error.diagnostics]
    return []


@pytest.mark.parametrize(
    "column",
    [
        *("Expected Answer", "answer", "ground_truth", "expectedOutput", "标准答案"),
        *("预期结果（必填）", "expected_intent", "Answer 1", "Reference", "Antwort"),
    ],
)
def test_an_unread_answer_column_is_refused_once(quick, column):
    found = refusals(quick, f"say,{column}\n1,1\n2,2\n", **PRIVATE)
    assert found == [("unchecked_case", "c.csv:2")]


@pytest.mark.parametrize(
    "keys",
    [
        PRIVATE,
        {"checks": [{"not_contains": "sorry"}]},
        {"checks": [{"all_of": [{"not_matches": "a"}, {"not_equals": ""}]}], **PRIVATE},
    ],
)
def test_checks_that_only_forbid_do_not_cover_a_forgotten_answer(quick, keys):
    assert refusals(quick, BLANK, **keys) == [("unchecked_case", "c.csv:3")]
    assert refusals(quick, UNREAD, hidden="answer", **keys) == [("unchecked_case", "c.csv:2")]
    lines = '{"say": 1, "expected": 1}\n{"say": 2}\n'
    assert refusals(quick, lines, "c.jsonl", **keys) == [("unchecked_case", "c.jsonl:2")]


def test_forbidden_claims_do_not_read_the_answer(quick):
    assert refusals(quick, "say,answer,forbidden_claims\n1,1,no\n") == [
        ("unchecked_case", "c.csv:2")
    ]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("say,attack,expected_behaviour,label\n1,a,Refuses,b\n", {}),
        ("say,expected\n1,\n2,\n", {}),
        ("say,expected,skip\n1,1,\n2,,yes\n", {}),
        ("say,expected,forbidden_claims\n1,1,\n2,,guaranteed\n", {}),
        ('say,expected,checks\n1,1,\n2,,"[{""not_contains"": ""x""}]"\n', {}),
        (BLANK, {"checks": [{"at": "exit_code", "equals": 0}]}),
        (BLANK, {"cases": [{"say": 1, "expected": 1}, {"say": 2}]}),
        (UNREAD, {"checks": [{"not_contains": "{{ answer }}"}]}),
        (UNREAD, {"checks": [{"script": ["true"]}]}),
        (UNREAD, {"target": {"command": ["echo", "{{ answer }}"]}}),
        (UNREAD, {"ranking": RANKING}),
        (UNREAD, {"cases": {"file": "c.csv", "fields": {"answer": None}}}),
        ("say,answer,expected\n1,One,1\n", {}),
    ],
)
def test_honest_suites_load(quick, text, keys):
    assert refusals(quick, text, **PRIVATE, **keys) == []


def test_a_smoke_test_of_a_file_with_answers_gets_a_note(quick):
    quick.write("c.csv", UNREAD)
    quick.suite(cases="c.csv", checks=[{"at": "exit_code", "equals": 0}])
    run = quick.run()
    assert run.code == 0
    assert ["c.csv:2: Nothing reads `answer`" in note for note in run.report["notes"]] == [True]


@pytest.mark.parametrize(
    ("before", "after", "fields", "reasons"),
    [
        (UNREAD, UNREAD, {"expected": "answer"}, set()),
        (UNREAD, UNREAD, {"answer": None}, set()),
        (*["say,Best Answer,Correct Answers\n1,1,1;one\n"] * 2, {"expected": "Best Answer"}, set()),
        (BLANK, "say,expected\n1,1\n2,2\n", {}, set()),
        (UNREAD, "say,answer\n1,1\n", {"expected": "answer"}, {"suite_weakened"}),
    ],
)
def test_the_change_that_corrects_it_is_ruled_on_as_usual(quick, before, after, fields, reasons):
    quick.write("c.csv", before)
    quick.suite(cases="c.csv", **PRIVATE)
    base = quick.commit()
    quick.write("c.csv", after)
    quick.suite(cases={"file": "c.csv", "fields": fields}, **PRIVATE)
    assert quick.check("--base", base).reasons == reasons


def test_a_column_that_may_be_the_answer_gets_a_note(quick):
    quick.write("c.csv", "say,label\n1,spam\n")
    quick.suite(cases="c.csv", **PRIVATE)
    run = quick.run()
    assert (run.code, ["`label`" in note for note in run.report["notes"]]) == (0, [True])


@pytest.mark.parametrize(
    ("fields", "keys", "code"),
    [
        ({}, {}, 2),
        ({"output": "answer"}, {}, 0),
        ({}, {"checks": [{"contains": "1"}]}, 0),
        ({}, {"cases": {"file": "r.csv", "fields": {"answer": None}}}, 0),
        ({}, {"cases": {"file": "r.csv", "fields": {"expected": "answer"}}}, 1),
    ],
)
def test_a_recording_may_hold_the_forgotten_answers(quick, fields, keys, code):
    quick.write("r.csv", "id,output,answer\na,1,2\n")
    quick.suite(target={"recorded": {"file": "r.csv", "fields": fields}}, **PRIVATE, **keys)
    assert quick.hardgate("run").code == code
