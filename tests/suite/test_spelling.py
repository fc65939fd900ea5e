"""A cell reaches the target, and is held against its answer, as it was typed."""

import io
import json
import sys

import openpyxl
import pytest

from hardgate.suite.loader import load_suite

WORDS = ["TRUE", "True", "true", "FALSE", "False", "null", "NULL", "yes", "no", "2026-01-02"]
ECHO = ["sh", "-c", 'printf "%s|%s|%s|" "$1" "$2" "$V"; cat', "sh", "{{ v }}", "<{{ v }}>"]
LAYOUTS = {
    "c.csv": ("id,v,expected\n", "n{n},{word},{expected}\n"),
    "c.tsv": ("id\tv\texpected\n", "n{n}\t{word}\t{expected}\n"),
    "c.md": ("", "## n{n}\n- v: {word}\n- expected: {expected}\n\n"),
    "c.yml": ("", "- id: n{n}\n  v: {word}\n  expected: {expected}\n"),
}


def table(name, rows):
    head, line = LAYOUTS[name]
    return head + "".join(line.format(n=n, word=w, expected=e) for n, (w, e) in enumerate(rows))


def loaded(quick):
    return load_suite(quick.root / "a.eval.yml", quick.root, {})


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_cell_is_passed_on_as_it_was_typed(quick, name):
    quick.write(name, table(name, [(w, f"{w}|<{w}>|{w}|{w}") for w in WORDS if w != "null"]))
    quick.suite(target={"command": ECHO, "env": {"V": "{{ v }}"}, "stdin": "{{ v }}"}, cases=name)
    assert set(quick.run().statuses.values()) == {"pass"}


@pytest.mark.parametrize("name", LAYOUTS)
def test_expected_is_the_spelling_or_the_value(quick, name):
    rows = [
        ("xtrue", "TRUE"),
        ("xTrue", "TRUE"),
        ("xTRUE", "TRUE"),
        ("xFalse", "False"),
        ("xNULL", "NULL"),
    ]
    quick.write(name, table(name, rows))
    quick.suite(target={"command": ["echo", "{{ v[1:] }}"]}, cases=name)
    assert list(quick.run().statuses.values()) == ["pass", "fail", "pass", "pass", "pass"]


def test_a_workbooks_boolean_is_spelled_as_it_is_shown_and_still_a_flag(quick):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["key", "say", "expected", "Hard", "skip"], [True, False, False, True, False]):
        book.active.append(row)
    book.save(content)
    quick.write("c.xlsx", content.getvalue())
    quick.suite(cases={"file": "c.xlsx", "fields": {"id": "key", "gate": "Hard"}})
    case = quick.run().cases["TRUE"]
    assert (case["status"], case["input"]["argv"][-1]) == ("pass", "FALSE")
    assert loaded(quick).cases[0].gate == "TRUE"


def test_yaml_keeps_the_spelling_inline_in_presets_and_through_anchors(quick):
    suite = """
    target: {command: [sh, -c, 'echo "$@" $A $B ${C-unset} $(cat)', sh, "{{ v }}", "{{ w }}"]}
    x-shared: &shared {v: &word False}
    presets: {p: {env: {A: True}, on_demand: False}}
    overrides: {"True": {env: {B: TRUE, C: NULL}, gate: True}}
    cases:
      - <<: *shared
        id: True
        w: *word
        use: p
        args: [TRUE, 1.10]
        stdin: True
        skip: False
        expected: False False TRUE 1.10 True TRUE unset True
    """
    quick.write("a.eval.yml", suite)
    assert quick.run().statuses == {"True": "pass"}


def test_a_word_is_still_a_boolean_in_json_and_in_conditions(quick):
    quick.write("c.csv", "id,v\na,TRUE\nb,FALSE\n")
    quick.write("app.py", "def echo(value):\n    return value\n")
    quick.write("script.py", "import sys, json\nv = json.load(sys.stdin)['case']['v']\n"
                "print(json.dumps({'pass': isinstance(v, bool)}))")  # fmt: skip
    facts = "{{ [v is true, v == true, not v, v is boolean, v | int, v | tojson, v | lower] }}"
    checks = [
        {"at": "$.v", "type": "boolean"},
        {"at": "$.v", "equals": "{{ v }}"},
        {"at": "$.list", "contains": {"v": "{{ v }}"}},
        {"has_fields": {"v": "{{ v }}"}},
        {"at": "$.v", "equals": True, "when": "{{ v }}"},
        {"script": [sys.executable, "script.py"]},
    ]
    target = {
        "python": "app:echo",
        "input": {"v": "{{ v }}", "facts": facts, "list": [{"v": "{{ v }}"}]},
    }
    quick.suite(target=target, cases="c.csv", checks=checks, never_print=["made-up-5150"])
    run = quick.run()
    assert run.statuses == {"a": "pass", "b": "pass"}
    said = json.loads(run.cases["b"]["output"]["stdout"])
    assert said["facts"] == [False, False, True, True, 0, "false", "false"]


@pytest.mark.parametrize(
    ("check", "passing"),
    [
        ({"equals": "{{ v }}"}, {"TRUE", "true"}),
        ({"not_equals": "{{ v }}"}, {"no"}),
        ({"one_of": ["{{ v }}", "no"]}, {"TRUE", "true", "no"}),
        ({"contains": "{{ v }}"}, {"TRUE", "true"}),
        ({"not_contains_any": ["{{ v }}"]}, {"no"}),
        ({"any_of": [{"starts_with": "{{ v }}"}]}, {"TRUE"}),
    ],
)
def test_a_check_reads_a_word_as_it_reads_a_number(quick, check, passing):
    quick.write("c.csv", "id,v\nTRUE,TRUE\ntrue,TRUE\nno,TRUE\n")
    quick.suite(target={"command": ["echo", "{{ id }}"]}, cases="c.csv", checks=[check])
    assert {name for name, status in quick.run().statuses.items() if status == "pass"} == passing


@pytest.mark.parametrize(
    ("name", "text"),
    [("r.csv", "key,output\nTRUE,FALSE\n"), ("r.yml", "- {key: TRUE, output: FALSE}")],
)
def test_a_recording_keeps_the_spelling(quick, name, text):
    quick.write(name, text)
    recorded = {"file": name, "fields": {"id": "key"}}
    quick.suite(target={"recorded": recorded}, cases=[{"id": "TRUE", "expected": "FALSE"}])
    assert quick.run().statuses == {"TRUE": "pass"}


@pytest.mark.parametrize(
    ("target", "counts"),
    [
        ({"command": ["echo", "{{ v }}"]}, True),
        ({"command": ["echo"]}, False),
        ({"python": "app:f", "input": {"v": "{{ v }}"}}, False),
    ],
)
def test_digests_hold_a_spelling_only_where_a_program_sees_it(quick, target, counts):
    checks = [{"at": "$.ok", "equals": "{{ v }}", "when": "{{ v }}"}]
    quick.suite(target=target, cases="c.csv", checks=checks)
    versions = []
    for word in ("true", "TRUE"):
        quick.write("c.csv", f"v,skip\n{word},{word}\n")
        versions.append(loaded(quick))
    assert versions[0].cases[0].id == versions[1].cases[0].id
    assert (versions[0].version != versions[1].version) == counts


@pytest.mark.parametrize(
    ("row", "reasons"), [("a,TRUE,true,ok", {"suite_weakened"}), ("a,true,TRUE,ok", set())]
)
def test_the_ratchet_sees_a_new_spelling_only_where_it_counts(quick, row, reasons):
    quick.write("c.csv", "id,read,unread,expected\na,true,true,ok\n")
    quick.suite(target={"command": ["sh", "-c", "echo ok", "{{ read }}"]}, cases="c.csv")
    base = quick.commit()
    quick.write("c.csv", f"id,read,unread,expected\n{row}\n")
    assert quick.check("--base", base).reasons == reasons


def test_a_returned_boolean_meets_expected_in_any_spelling(quick):
    quick.write("app.py", "def is_one(n):\n    return n == 1\n")
    quick.write(
        "c.yml", "- {n: 1, expected: True}\n- {n: 2, expected: FALSE}\n- {n: 3, expected: TRUE}"
    )
    quick.suite(target={"python": "app:is_one", "input": "{{ n }}"}, cases="c.yml")
    assert list(quick.run().statuses.values()) == ["pass", "pass", "fail"]


def test_a_word_is_found_in_json_as_text_or_as_a_value(quick):
    quick.write("c.csv", 'id,say,v\na,[true],TRUE\nb,"[""TRUE""]",TRUE\nc,[false],TRUE\n')
    quick.suite(cases="c.csv", checks=[{"at": "$", "not_contains": "{{ v }}"}])
    assert quick.run().statuses == {"a": "fail", "b": "fail", "c": "pass"}


def test_a_word_that_a_yaml_check_looks_for_keeps_its_spelling(quick):
    suite = """
    target: {command: [echo, "ok: False, id: NULL, more: true"]}
    cases:
      - {id: a, checks: [{not_contains: False}]}
      - {id: b, checks: [{any_of: [{not_contains_any: [x, NULL]}]}]}
      - {id: c, checks: [{contains: False, ignore_case: False}, {contains: True}]}
    """
    quick.write("a.eval.yml", suite)
    assert quick.run().statuses == {"a": "fail", "b": "fail", "c": "pass"}
