import copy

import jsonschema
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hardgate.model.errors import InputError
from hardgate.model.keys import keys_of
from hardgate.model.spec import CaseSpec, SuiteSpec
from hardgate.suite.loader import load_suite
from hardgate.suite.schema import suite_schema
from hardgate.targets.kinds import target_keys

VALIDATOR = jsonschema.Draft202012Validator(suite_schema())
GOOD = {"target": {"command": ["touch", "ran"]}, "cases": [{"id": "a", "expected": ""}]}
RANKING = {"results": "$[*]", "relevant": "want", "k": 1}
MISTAKES = [
    ({"cases": []}, "has no cases"),
    ({"cases": "nowhere.jsonl"}, "no file `nowhere.jsonl`"),
    ({"bogus": 1}, "trials, vars, vary, verify."),
    ({"cases": [{"id": "a"}]}, "Nothing checks"),
    ({"cases": [{"id": "a", "chekcs": []}]}, "Did you mean `checks`"),
    ({"cases": [{"id": "a", "expected": 1, "gaet": True}]}, "Did you mean `gate`"),
    (
        {"cases": [{"id": 1, "expected": 1}, {"id": "1", "expected": 1}]},
        "already used at a.eval.yml:",
    ),
    ({"cases": [{"id": "a", "expected": 1, "hard_gate": True}]}, "`hard_gate` is not a key"),
    ({"cases": [{"id": "a", "expected": {}}]}, "has no fields"),
    ({"cases": [{"id": "a", "expected": 1, "use": ["x"]}]}, "no preset"),
    ({"cases": [{"id": "a", "expected": 1, "files": {"../x": ""}}]}, "outside"),
    ({"cases": [{"id": "a", "expected": 1, "args": ["{{ expected }}"]}]}, "contains an answer"),
    ({"cases": [{"id": "a", "expected": 1, "skip": "no"}]}, "skip"),
    ({"vars": {"max_requests": 3}, "cases": [{"expected": 1, "max_request": 0}]}, "`max_requests`"),
    ({"treshold": {}}, "Did you mean `thresholds`"),
    ({"thresholds": {"pass_rate": 80}}, "from 0 to 1"),
    ({"thresholds": {"pass_rate": float("nan")}}, "finite"),
    ({"thresholds": {"pass_rate": {}}}, "no limit"),
    ({"thresholds": {"passrate": 0.5}}, "Did you mean `pass_rate`"),
    ({"thresholds": {"score": 0.8}}, "Write 80"),
    ({"thresholds": {"pass^3": 0.5}, "trials": 2}, "trials: 3"),
    ({"thresholds": {"hit@3": 0.5}}, "ranking"),
    ({"noisy": True}, "needs a threshold"),
    ({"vars": {"day": None}}, "--var day=VALUE"),
    ({"overrides": {"b": {"gate": True}}}, "matches no case"),
    ({"target": {"command": "echo hi"}}, "must be a list"),
    ({"target": {"command": ["echo", "{{ inptu }}"]}}, "`inptu` is not defined"),
    ({"target": {"command": ["echo", "{{ x | }}"]}}, "cannot be read"),
    ({"target": {"command": ["echo", "{{ id.__class__.__mro__ }}"]}}, "unsafe"),
    ({"target": {"command": ["echo", "{{ fixture('gone') }}"]}}, "no file `gone`"),
    ({"target": {"command": ["echo", "{{ want }}"]}, "ranking": RANKING}, "contains an answer"),
    (
        {"target": {"command": ["echo", "{{ x | default(1) }}"]}, "hidden": ["x"]},
        "contains an answer",
    ),
    (
        {"ranking": {**RANKING, "catalog": ["a"]}, "cases": [{"want": ["b"]}]},
        "not in the catalogue",
    ),
    ({"checks": [{"contains": "a", "equals": "b"}]}, "one predicate"),
    ({"checks": [{"contians": "a"}]}, "Did you mean `contains`"),
    ({"checks": [{"contains": ""}]}, "is empty"),
    ({"checks": [{"at": "stdot", "contains": "a"}]}, "Did you mean `stdout`"),
    ({"checks": [{"at": "$.[", "exists": True}]}, "not a valid JSONPath"),
    ({"checks": [{"matches": "("}]}, "not a valid regular expression"),
    ({"checks": [{"contains": "a", "dimension": "x"}]}, "not a dimension"),
    ({"checks": [{"schema": {"$ref": "other.json"}}]}, "does not fetch"),
    ({"checks": [{"any_of": [{"contains": "a", "gate": "g"}]}]}, "outer check"),
    (
        {"checks": [{"rubric": "Kind?", "gate": "g"}], "judge": {"command": ["true"]}},
        "only on a rubric",
    ),
]


@pytest.mark.parametrize(("keys", "words"), MISTAKES, ids=[words for _, words in MISTAKES])
def test_a_mistake_is_refused_with_its_place_before_anything_runs(quick, keys, words):
    quick.suite(**GOOD | keys)
    [error] = [error for error in quick.run().errors if words in error["message"]]
    assert error["file"] == "a.eval.yml"
    assert error["line"] >= 1
    assert not (quick.root / "ran").exists()


def test_all_mistakes_of_all_suites_come_at_once(quick):
    quick.write(
        "a.eval.yml",
        """
        target: {command: [echo, "{{ inptu }}"]}
        treshold: 1
        cases:
          - {id: a, input: 1, checks: [{contians: x}]}
          - {id: a, input: 1, expected: 1}
        """,
    )
    quick.write("b.eval.yml", "target: {command: [echo]}\ncases: []\n")
    places = [(error["file"], error["line"]) for error in quick.run().errors]
    assert places == [*(("a.eval.yml", line) for line in (1, 2, 4, 5)), ("b.eval.yml", 2)]


@pytest.mark.parametrize("use", [[], ["p"]])
def test_a_misspelt_check_in_a_preset_is_told_once_whether_or_not_it_is_used(quick, use):
    presets = {"p": {"checks": [{"contians": "a"}]}}
    quick.suite(**GOOD | {"presets": presets, "cases": [{"expected": "", "use": use}]})
    [error] = quick.run().errors
    assert "Did you mean `contains`" in error["message"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--case", "a", "--case", "b"],
        ["run", "gone"],
        ["run", "--var", "typo=1"],
        ["run", "--shard", "0/2"],
        ["check"],
        ["rnu"],
    ],
)
def test_a_bad_command_line_exits_2(quick, arguments):
    quick.suite(**GOOD)
    assert quick.hardgate(*arguments, "--json").errors[0]["remedy"]


def test_an_empty_case_file_beside_a_good_one(quick):
    quick.write("cases/a.csv", "id,expected\na,1\n")
    quick.write("cases/b.csv", "id,expected\n")
    quick.suite(**GOOD | {"cases": "cases/*.csv"})
    assert [error["file"] for error in quick.run().errors] == ["cases/b.csv"]


WORDS = st.sampled_from(
    [
        *keys_of(SuiteSpec),
        *keys_of(CaseSpec),
        *target_keys(),
        "min",
        "max",
        "at",
        "when",
        "each",
        "equals",
        "file",
        "k",
        "results",
        "",
        "{{ id }}",
        "{{",
        "$",
        "80%",
    ]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 10**30) | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
RICH = {
    "target": {"command": ["echo", "{{ id }}"], "env": {"A": "b"}},
    "ranking": RANKING,
    "checks": [{"at": "$.a", "each": {"min": 1}, "when": {"json": True}}],
    "thresholds": {"hit@1": {"min": 0.5}},
    "presets": {"p": {"env": {"B": "c"}}},
    "overrides": {"a": {"tags": ["t"]}},
    "cases": [{"id": "a", "want": ["x"], "use": ["p"], "checks": [{"contains": "a"}]}],
}


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_damage_to_a_suite_loads_or_is_refused(tmp_path, data):
    document = copy.deepcopy(RICH)
    node = document
    while inner := [
        v for v in (node.values() if isinstance(node, dict) else node) if isinstance(v, dict | list)
    ]:
        if data.draw(st.integers(0, 2)) == 0:
            break
        node = data.draw(st.sampled_from(inner))
    key = data.draw(WORDS | st.sampled_from(list(node))) if isinstance(node, dict) else 0
    node[key] = data.draw(JUNK)
    path = tmp_path / "a.eval.yml"
    path.write_text(yaml.safe_dump(document))
    try:
        suite = load_suite(path, tmp_path, {})
    except InputError as error:
        assert error.mistakes and all(m.place.file and m.remedy for m in error.mistakes)
        if any(d.message.id.startswith("validation.") for d in error.diagnostics):
            ids = {d.message.id for d in error.diagnostics}
            # JSON has no NaN, and a schema cannot read a percentage.
            assert ids & {
                "validation.not_finite",
                "validation.cannot_be",
            } or not VALIDATOR.is_valid(document)
    else:
        assert suite.cases or suite.finds_cases
        VALIDATOR.validate(document)
