"""Where two texts look the same, the failure names the character that differs."""

import json

import pytest

from hardgate.grading.lookalikes import hidden_difference
from hardgate.report.failures import failure
from hardgate.store.runs import open_run

LONG = "word " * 1000


@pytest.mark.parametrize(
    ("predicate", "expected", "actual", "said"),
    [
        ("equals", "10 km", "10\u202fkm", "U+202F NARROW NO-BREAK SPACE instead of U+0020 SPACE"),
        ("equals", "10\u00a0km", "10 km", "instead of U+00A0 NO-BREAK SPACE"),
        ("equals", "ok", "\ufeffok", "at the start comes an extra U+FEFF"),
        ("equals", "a\nb", "a \nb", "U+0020 SPACE instead of U+000A"),
        ("equals", "ok", "ok ", 'after "ok" comes an extra U+0020'),
        ("equals", "\u2764\ufe0f", "\u2764", "U+FE0F VARIATION SELECTOR-16 is missing"),
        ("equals", "a\r\nb", "a\nb", "instead of U+000D"),
        ("equals", "pay", "p\u0430y", "CYRILLIC SMALL LETTER A"),
        ("equals", "好,行", "好，行", "FULLWIDTH COMMA"),
        ("has_fields", {"a": ["x", "y-z"]}, {"a": ["x", "y\u2011z"]}, "NON-BREAKING HYPHEN"),
        ("one_of", ["no", "it's"], "it\u2019s", "U+2019"),
        ("contains", "10 km", f"{LONG}10\u202fkm{LONG}", "U+202F"),
        ("contains_all", ["word", "a b"], "word a\u200b b", "U+200B"),
        ("contains", "a b", ["x", "a\u00a0b"], "U+00A0"),
        ("starts_with", "ok", "\u200bok then", "U+200B"),
        ("ends_with", "ok", "so ok\u200b", "U+200B"),
        ("ranking", ["doc 1"], ["doc\u00a01"], "U+00A0"),
        ("matches", r"\d+ km", "é 10\u202fkm", "U+202F"),
    ],
)
def test_the_character_is_named(predicate, expected, actual, said):
    assert said in hidden_difference(predicate, expected, actual).english


@pytest.mark.parametrize("predicate", ["equals", "contains", "one_of", "matches", "ends_with"])
@pytest.mark.parametrize("actual", ["11\u202fkm", "10km", "", 10, None, {"a": 1}])
def test_a_plain_difference_needs_no_note(predicate, actual):
    assert hidden_difference(predicate, "10 km", actual) is None


@pytest.mark.parametrize(
    ("say", "case"),
    [
        ("10\u202fkm", {"expected": "10 km"}),
        (f"{LONG}10\u202fkm", {"expected": f"{LONG}10 km"}),
        (json.dumps({"far": "10\u202fkm"}), {"expected": {"far": "10 km"}}),
        ("It is 10\u202fkm.", {"checks": [{"contains": "10 km"}]}),
    ],
    ids=["short", "long", "field", "part"],
)
def test_the_terminal_and_the_comment_say_it(quick, say, case):
    quick.suite(cases=[{"id": "a", "say": say, **case}])
    assert "U+202F" in quick.hardgate("run", "--out", "out").stdout
    [stored] = open_run(quick.root / "out").cases()
    assert "U+202F" in failure(stored.result, (), stored=True).english


def test_so_they_do_of_a_ranking(quick):
    case = {"id": "a", "say": "doc\u00a01", "best": ["doc 1"]}
    quick.suite(ranking={"results": "output", "relevant": "best", "k": 1}, cases=[case])
    assert "U+00A0" in quick.hardgate("run", "--out", "out").stdout
    [stored] = open_run(quick.root / "out").cases()
    assert "U+00A0" in failure(stored.result, (), stored=True).english
