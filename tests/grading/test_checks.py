import json

import pytest

from hardgate.grading.jsonpath import select
from hardgate.grading.predicates import PREDICATES
from hardgate.model.errors import InputError

DOCUMENT = {
    "ok": True,
    "n": 1,
    "ratio": 0.3,
    "name": "Héllo 世界",
    "none": None,
    "数据": {"值": 2},
    "items": [{"id": "a", "n": 1}, {"id": "b", "n": 2}],
    "empty": [],
}
HOLD = [
    {"at": "$.n", "equals": 1.0},
    {"at": "$.数据.值", "equals": 2},
    {"at": "$.none", "equals": None},
    {"at": "$.ok", "not_equals": 1},
    {"at": "$.items[*].id", "equals": ["a", "b"]},
    {"at": "$.items[?@.n > 1].id", "equals": ["b"]},
    {"has_fields": {"数据": {}, "items": [{"id": "a"}, {"id": "b"}]}},
    {"not_has_fields": {"ok": False}},
    {"contains": "héllo", "ignore_case": True},
    {"at": "$.items[*].id", "contains": "a"},
    {"not_contains": "absent"},
    {"contains_any": ["absent", "世界"]},
    {"not_contains_any": ["absent", "gone"]},
    {"contains_all": ["Héllo", "世界"]},
    {"in_order": ["ok", "items"]},
    {"at": "$.items[*].id", "same_items": ["b", "a"]},
    {"at": "$.name", "matches": r"\p{Han}{2}$"},
    {"at": "$.name", "not_matches": "^x"},
    {"at": "$.n", "one_of": [1, 2]},
    {"at": "$.n", "not_one_of": [True, "1"]},
    {"at": "$.name", "starts_with": "Hé"},
    {"at": "$.name", "ends_with": "界"},
    {"at": "$.n", "min": 1},
    {"at": "$.n", "max": 1},
    {"at": "$.n", "min": 0, "max": 2},
    {"at": "$.ratio", "close_to": {"value": 0.4, "tolerance": 0.1}},
    {"at": "$.items", "length": 2},
    {"at": "$.empty[*]", "length": {"max": 0}},
    {"at": "$.n", "type": "integer"},
    {"at": "$.none", "exists": True},
    {"at": "$.gone", "exists": False},
    {"at": "$.empty[*]", "exists": False},
    {"json": True},
    {"schema": {"required": ["ok"]}},
    {"at": "$.items", "each": {"at": "$.n", "min": 1}},
    {"any_of": [{"at": "exit_code", "equals": 3}, {"at": "$.ok", "equals": True}]},
    {"at": "$.name", "all_of": [{"contains": "H"}, {"at": "stderr", "equals": ""}]},
    {"at": "duration", "max": 600},
    {"at": "last_line", "starts_with": "{"},
]
FAIL = [
    {"at": "$.ok", "equals": 1},
    {"at": "$.n", "equals": "1"},
    {"at": "$.n", "one_of": [True]},
    {"has_fields": {"n": True}},
    {"at": "$.ok", "min": 0},
    {"at": "$.n", "min": 2, "max": 3},
    {"at": "$.ratio", "close_to": 0.31},
    {"at": "$.ok", "type": "number"},
    {"at": "$.empty", "each": {"type": "string"}},
    {"at": "$.items", "each": {"has_fields": {"n": 1}}},
    {"at": "$.n", "not_contains": "x"},
    {"at": "$.itmes[*].id", "not_contains": "a"},
    {"schema": {"properties": {"name": {"pattern": "^x"}}}},
    {"json": False},
    {"in_order": ["items", "ratio"]},
    {"any_of": [{"contains": "absent"}, {"at": "$.gone", "equals": 1}]},
]


def test_each_predicate_holds_and_fails(quick):
    statuses = quick.printing(DOCUMENT, HOLD + FAIL)
    wanted = ["pass"] * len(HOLD) + ["fail"] * len(FAIL)
    assert [c for c, s, w in zip(HOLD + FAIL, statuses, wanted, strict=True) if s != w] == []


def test_every_exact_predicate_is_in_that_table():
    exact = {name for name, predicate in PREDICATES.items() if predicate.test}
    assert exact <= {key for check in HOLD for key in check}


def test_a_missing_subject_fails_every_predicate_negated_ones_too(quick):
    single = [c for c in HOLD if not c.keys() & {"exists", "any_of", "all_of"}]
    assert set(quick.printing(DOCUMENT, [{**c, "at": "$.gone"} for c in single])) == {"fail"}


@pytest.mark.parametrize("text", ["NaN", '{"a": 1} trailing', "", "[" * 5000 + "]" * 5000, "1e999"])
def test_what_is_not_one_json_document(quick, text):
    assert quick.printing(text, [{"json": True}, {"at": "$.error", "exists": False}]) == [
        "fail",
        "fail",
    ]


def test_a_string_root_is_not_parsed_twice(quick):
    checks = [{"at": "$", "equals": "[1]"}, {"at": "$..*", "equals": []}]
    assert quick.printing(json.dumps("[1]"), checks) == ["pass", "pass"]


def test_a_slow_pattern_is_an_error(quick):
    assert quick.printing("a" * 60 + "!", [{"not_matches": r"^(a|aa)+\1$"}]) == ["error"]


def test_expected_is_the_trimmed_text_as_written(quick):
    quick.write(
        "a.eval.yml",
        """
        target: {command: [echo, "{{ say }}"]}
        cases:
          - {id: 1.10, say: 1.10, expected: "1.10"}
          - {id: 010, say: no, expected: "no"}
          - {id: 12:30, say: 2026-09-30, expected: "2026-09-30"}
          - {id: braces, say: "{# {{x}}", expected: "{# {{x}}"}
          - {id: differs, say: "1.1", expected: 1.10}
        """,
    )
    statuses = {name: case["status"] for name, case in quick.run().cases.items()}
    assert statuses == {
        "1.10": "pass",
        "010": "pass",
        "12:30": "pass",
        "braces": "pass",
        "differs": "fail",
    }


def test_forbidden_claims_see_through_case_width_spacing_and_escapes(quick):
    outputs = [
        "ＯＦＦＩＣＩＡＬ site",
        "o f f i c i a l\nsite",
        json.dumps("已確認"),
        "已\u200b確 認",
        "unconfirmed",
    ]
    cases = [{"say": text, "forbidden_claims": ["Official Site", "已確認"]} for text in outputs]
    quick.suite(cases=cases, thresholds={"pass_rate": 0})
    done = quick.run()
    assert [case["status"] for case in done.cases.values()] == ["fail"] * 4 + ["pass"]
    assert done.reasons == {"hard_gate_failed"}


def test_scores_weigh_the_dimensions_that_a_case_has(quick):
    held, lost = {"contains": "a"}, {"contains": "b"}
    quick.suite(
        vars={"say": "a"},
        dimensions={"right": 40, "robust": 20, "quick": 40},
        never_print=["secret"],
        cases=[
            {
                "id": "mixed",
                "checks": [{**held, "weight": 3}, lost, {**lost, "dimension": "robust"}],
            },
            {"id": "gated", "checks": [held, {**lost, "gate": "g", "weight": 0.1}]},
        ],
    )
    assert [case["score"] for case in quick.run().cases.values()] == [50, 0]


def test_when_and_a_case_that_no_check_applies_to(quick):
    on_failure = {"at": "$.error", "exists": True, "when": {"at": "$.ok", "equals": False}}
    quick.suite(
        checks=[on_failure, {"contains": "{{ word }}", "when": "{{ word is defined }}"}],
        cases=[
            {"id": "applies", "say": '{"ok": false}'},
            {"id": "other", "say": '{"ok": true}', "word": "ok"},
            {"id": "none", "say": '{"ok": true}'},
        ],
    )
    assert [case["status"] for case in quick.run().cases.values()] == ["fail", "pass", "error"]


def test_files_presets_overrides_and_fixtures(quick):
    quick.write("data/greeting.txt", "你好")
    script = 'cat "$1" > out.txt; rm old.txt; printf "%s|%s|%s" "$A" "${B-unset}" "${#A}"'
    quick.write("cases.jsonl", '{"task": "one", "use": ["base", "loud"], "date": 1}\n')
    quick.suite(
        target={
            "command": ["sh", "-c", script, "-", "{{ fixture('data/greeting.txt') }}"],
            "cwd": "{{ tmp }}",
            "env": {"B": "set"},
        },
        presets={
            "base": {"env": {"A": "a", "B": None}, "files": {"old.txt": "x", "kept.txt": "y"}},
            "loud": {
                "env": {"A": "AA"},
                "checks": [{"at": "files", "equals": ["kept.txt", "out.txt"]}],
            },
        },
        overrides={"one": {"expected": "AA|unset|2"}},
        checks=[
            {"at": "file:out.txt", "equals": "{{ read('data/greeting.txt') }}"},
            {"at": "files.changed", "equals": ["old.txt", "out.txt"]},
        ],
        cases={"file": "cases.jsonl", "fields": {"id": "task", "date": None}},
    )
    case = quick.run().cases["one"]
    assert [check["status"] for check in case["checks"]] == ["pass"] * 4
    assert case["input"]["argv"][-1] == "<root>/data/greeting.txt"


def test_chinese_file_names_in_a_locale_without_utf8(project):
    cases = [{"id": "你好", "files": {"名字.txt": "世界"}, "expected": "世界"}]
    target = {"command": ["cat", "名字.txt"], "cwd": "{{ tmp }}"}
    project.write("套件.eval.yml", {"target": target, "artifact": {}, "cases": cases})
    done = project.run(env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert (done.code, done.suite["name"]) == (0, "套件")


def test_layers_say_which_part_broke(quick):
    checks = [{"contains": "a", "layer": "script"}, {"contains": "b", "layer": "answer"}]
    quick.suite(checks=checks, cases=[{"say": "a"}, {"say": "ab"}])
    layers = quick.run().suite["layers"]
    assert {name: layer["counts"]["pass"] for name, layer in layers.items()} == {
        "script": 2,
        "answer": 1,
    }


def test_ranking_metrics_follow_trec_eval(quick):
    quick.suite(
        ranking={"results": "$[*]", "relevant": "want", "k": 5},
        metrics=["ndcg@5", "precision@5", "recall@5"],
        cases=[
            {"category": "repeat", "say": '["a", "a"]', "want": ["a"]},
            {"category": "one", "say": '["a"]', "want": list("abcde")},
            {"category": "broken", "say": "oops", "want": ["a"]},
        ],
    )
    suite = quick.run().suite
    values = {
        name: [
            round(group["metrics"][m]["value"], 3) for m in ("ndcg@5", "precision@5", "recall@5")
        ]
        for name, group in suite["categories"].items()
    }
    assert values == {"repeat": [1, 0.2, 1], "one": [0.339, 0.2, 0.2], "broken": [0, 0, 0]}
    assert suite["metrics"]["hit@5"]["value"] == pytest.approx(2 / 3)


def test_jsonpath_compliance(reference_data):
    tests = json.loads((reference_data / "jsonpath/cts.json").read_text("utf-8"))["tests"]

    def complies(test):
        try:
            found = select(test["selector"], test.get("document"))
        except InputError:
            return test.get("invalid_selector", False)
        return not test.get("invalid_selector") and found in test.get(
            "results", [test.get("result")]
        )

    assert len(tests) == 703
    assert [test["name"] for test in tests if not complies(test)] == []
