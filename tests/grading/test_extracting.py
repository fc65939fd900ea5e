import itertools
import json
import random

import pytest

from hardgate.clients import plugins
from hardgate.grading.checks import Outside, build_check
from hardgate.grading.comparing import is_item
from hardgate.grading.implication import implying
from hardgate.grading.multisets import same_items
from hardgate.grading.subjects import Subject
from hardgate.model.errors import NOWHERE
from support.examples import copy_example, failing, mutate

TEXT = 'Answer: A? No.\n\x1b[1mAnswer: B\x1b[0m\nTotal: $1,000\nTags: ["x", "y"]\nSee page 7.\n'
LETTER, TOTAL = r"Answer: (\w)", "Total: (.*)"
HOLD = [
    {"extract": LETTER, "equals": "B"},
    {"extract": LETTER, "not_equals": "A"},
    {"extract": r"answer: (\w)", "equals": "b", "ignore_case": True},
    {"extract": r"answer: (\w)", "ignore_case": True, "any_of": [{"equals": "B"}]},
    {"extract": r"page \d", "equals": "page 7"},
    {"extract": r"(\d*)", "equals": 7},
    {"extract": r"Reply: (\w)|Answer: (\w)", "equals": "B"},
    {"extract": TOTAL, "equals": 1000},
    {"extract": TOTAL, "equals": "$1,000"},
    {"extract": TOTAL, "min": 999, "max": 1001},
    {"extract": "Tags: (.*)", "same_items": ["y", "x"]},
    {"extract": "Tags: (.*)", "each": {"extract": "[xy]", "length": 1}},
    {"extract": "Absent", "exists": False},
    {"extract": LETTER, "all_of": [{"equals": "B"}, {"at": "last_number", "equals": 7}]},
    {"at": "last_number", "extract": "Total(.*)", "equals": "1,000"},
    {"at": "last_number", "any_of": [{"equals": "7.0"}]},
    {"at": "last_number", "close_to": ["22/3", 0.5]},
]
FAIL = [
    {"extract": LETTER, "equals": "A"},
    {"extract": "Absent (.)", "not_equals": "A"},
    {"extract": "Absent (.)", "not_contains": "A"},
    {"extract": "Absent (.)", "any_of": [{"not_matches": "A"}]},
    {"extract": "Total(!)?", "not_equals": "A"},
    {"extract": LETTER, "exists": False},
    {"extract": TOTAL, "not_equals": 1000},
    {"extract": TOTAL, "min": 1, "max": 9},
    {"at": "last_number", "not_one_of": ["7"]},
    {"at": "last_number", "extract": LETTER, "not_equals": 1},
    {"at": "$.a", "extract": LETTER, "exists": False},
]
LIST = {"tags": ["a", "a", "B", 1], "calls": [], "n": 12.5}
ON_LIST = [
    ({"at": "$.tags", "same_items": [1.0, "B", "a", "a"]}, "pass"),
    ({"at": "$.tags", "same_items": [1, "b", "A", "a"], "ignore_case": True}, "pass"),
    ({"at": "$.calls[*]", "same_items": []}, "pass"),
    ({"at": "$.n", "extract": r"\.(\d)", "equals": 5}, "pass"),
    ({"at": "$.tags", "same_items": [1, "B", "B", "a"]}, "fail"),
    ({"at": "$.tags", "same_items": [1, "B", "a"]}, "fail"),
    ({"at": "$.tags", "same_items": [True, "B", "a", "a"]}, "fail"),
    ({"at": "$.cals[*]", "same_items": []}, "fail"),
    ({"same_items": ["tags", "calls", "n"]}, "fail"),
    ({"at": "$.tags", "extract": "z", "exists": False}, "fail"),
]


def test_checks_read_the_part(quick):
    pairs = zip(HOLD + FAIL, quick.printing(TEXT, HOLD + FAIL), strict=True)
    assert [c for c, status in pairs if status != ("pass" if c in HOLD else "fail")] == []


def test_lists_are_multisets(quick):
    checks = [check for check, _ in ON_LIST]
    assert list(zip(checks, quick.printing(LIST, checks), strict=True)) == ON_LIST


def test_tool_calls_are_paired_whenever_some_order_fits():
    chance = random.Random(3)
    calls = [{"name": "f", "arguments": {"a": a, "b": b}} for a in (1, 2) for b in (1, 2)]
    wishes = ["f", *calls, *({"arguments": {key: n}} for key in "ab" for n in (1, 2))]
    seen = set()
    for _ in range(150):
        subject, wanted = Subject(chance.choices(calls, k=4), "tools"), chance.choices(wishes, k=4)
        fits = any(
            all(is_item(subject, *pair, False) for pair in zip(order, wanted, strict=True))
            for order in itertools.permutations(subject.value)
        )
        assert same_items(subject, wanted, False) == fits
        seen.add(fits)
    assert seen == {True, False}


def test_a_failure_says_what_was_not_found(quick):
    checks = [{"at": "last_number", "not_equals": 3}, {"extract": "x(.)", "equals": "y"}]
    quick.suite(cases=[{"id": f"c{n}", "say": "none", "checks": [c]} for n, c in enumerate(checks)])
    printed = quick.hardgate("run").stdout
    assert "there is no number" in printed
    assert "output /x(.)/" in printed
    assert "captured nothing" in printed


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ({"extract": "(", "equals": 1}, "not a valid regular expression"),
        ({"extract": "x"}, "predicate"),
        ({"at": "last_number", "not_equals": "n/a"}, '"n/a" is not one'),
    ],
)
def test_a_check_that_could_not_work_is_refused(quick, check, said):
    quick.suite(cases=[{"say": "1", "checks": [check]}])
    outcome = quick.hardgate("run")
    assert outcome.code == 2
    assert said in outcome.stderr
    assert "a.eval.yml:" in outcome.stderr


def test_pieces_of_an_event_stream_prove_nothing(quick):
    stream = 'data: {"text": "1"}\n\ndata: {"text": "8"}\n\n'
    checks = [{"at": "last_number", "equals": 8}, {"extract": r"\d+", "not_equals": 18}]
    assert quick.printing(stream, checks) == ["error", "error"]


def test_what_is_cut_out_of_a_secret_is_masked(quick):
    quick.write("say.txt", "Answer: B. The key is sk-qzjvwx-7,391,846")
    quick.write("judge.sh", "cat > asked.txt; echo '{\"pass\": false}'")
    checks = [
        {"extract": "sk-([a-z]+)", "equals": "x"},
        {"extract": "key is (sk-qzjvwx)", "rubric": "It is polite."},
        {"at": "last_number", "equals": 1},
        {"extract": LETTER, "equals": "A"},
    ]
    quick.suite(
        target={"command": ["cat", "say.txt"]},
        never_print=[{"matches": r"sk-\w+-[\d,]+"}],
        judge={"command": ["sh", "judge.sh"]},
        measures={"n": "last_number"},
        cases=[{"id": "a", "checks": checks}],
    )
    shown = [check.get("actual") for check in quick.run().cases["a"]["checks"]]
    assert shown[:4] == ["***", "***", "***", "B"]
    kept = quick.stored_text() + (quick.root / "asked.txt").read_text()
    assert "qzjvwx" not in kept.replace("(sk-qzjvwx)", "")
    assert "7391846" not in kept


def test_a_pattern_is_withheld_with_the_values(quick):
    quick.printing("a", [{"extract": "(a|zebra)", "equals": "b"}], store="status")
    assert "zebra" not in quick.stored_text()


TOOLS, OF_TURN = {"at": "trace.tools"}, {"at": "turns[0].last_number"}


@pytest.mark.parametrize(
    ("old", "new", "is_free"),
    [
        ({"extract": "a(.)", "min": 1}, {"extract": "a(.)", "min": 2}, True),
        ({"extract": "a(.)", "min": 1}, {"extract": "b(.)", "min": 2}, False),
        ({"extract": "a(.)", "min": 1, "max": 3}, {"extract": "b(.)", "min": 1, "max": 3}, False),
        ({"not_contains": "x"}, {"extract": "a(.)", "not_contains": "x"}, False),
        ({"extract": "a(.)", "equals": "x"}, {"equals": "x"}, False),
        ({"extract": "a(.)", "contains": "x"}, {"extract": "a(.)", "equals": "x"}, True),
        (
            {"extract": "a", "equals": "a", "ignore_case": True},
            {"extract": "a", "equals": "a"},
            False,
        ),
        ({"at": "last_number", "equals": "1,000"}, {"at": "last_number", "equals": 1000}, True),
        (OF_TURN | {"not_equals": "1,000"}, OF_TURN | {"not_equals": 1000}, True),
        ({"same_items": [1, 2]}, {"same_items": [2, 1]}, True),
        ({"same_items": [1, 2]}, {"same_items": [1, 1]}, False),
        ({"at": "$.a", "same_items": [1, 2]}, {"at": "$.a", "equals": [2, 1]}, True),
        ({"at": "$.a", "equals": [1, 2]}, {"at": "$.a", "same_items": [1, 2]}, False),
        ({"at": "$.a", "contains_all": [1, 2]}, {"at": "$.a", "same_items": [1, 2]}, True),
        (
            TOOLS | {"same_items": ["f"]},
            TOOLS | {"same_items": [{"name": "f", "arguments": {}}]},
            True,
        ),
        (
            TOOLS | {"same_items": [{"name": "f", "arguments": {}}]},
            TOOLS | {"same_items": ["f"]},
            False,
        ),
    ],
)
def test_which_edits_ask_no_less(old, new, is_free):
    old, new = (build_check(c, NOWHERE, Outside(None, None, lambda _: False)) for c in (old, new))
    assert bool(implying([new], old)) == is_free


def test_a_narrower_pattern_cannot_hide_a_failure(quick, on_branch):
    check = {"not_contains": "sorry"}
    quick.suite(cases=[{"id": "a", "say": "ok", "checks": [check]}])
    on_branch()
    quick.suite(cases=[{"id": "a", "say": "ok", "checks": [check | {"extract": "ok"}]}])
    outcome = quick.check()
    assert outcome.code == 1
    assert "`extract`" in json.dumps(outcome.report)


def test_older_plugins_keep_their_names(quick, monkeypatch, request):
    quick.write("site/older_checks.py", "def is_same(subject, word):\n    return subject == word\n")
    quick.write("site/older-1.dist-info/METADATA", "Name: older\nVersion: 1\n")
    entries = [f"{name} = older_checks:is_same" for name in ("extract", "same_items")]
    quick.write(
        "site/older-1.dist-info/entry_points.txt", "\n".join(["[hardgate.predicates]", *entries])
    )
    monkeypatch.syspath_prepend(quick.root / "site")
    for cached in (plugins._entry_points, plugins.load_plugin):
        cached.cache_clear()
        request.addfinalizer(cached.cache_clear)
    checks = [
        {"extract": "("},
        {"same_items": "("},
        {"extract": [1]},
        {"extract": ".", "length": 1},
    ]
    assert quick.printing("(", checks) == ["pass", "pass", "fail", "pass"]


def test_the_example_catches_wrong_answers(quick):
    copy_example(quick, "worked-answers")
    mutate(quick, "tutor.py", "first - second", "second - first")
    mutate(quick, "tutor.py", "Answer: {letter}", "So it is {letter}")
    mutate(quick, "tutor.py", "for item in items\n", "for item in items[:1] * 2\n")
    outcome = quick.run()
    failed = set().union(*map(failing, outcome.report["suites"]))
    assert failed == {"frost", "sevens", "dozens", "two-items"}
    assert "the list lacks" in json.dumps(outcome.report)
