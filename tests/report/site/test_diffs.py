"""Diffs of texts and fields, and how long texts are folded."""

import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.model.result import CheckResult
from hardgate.report.site.cases.comparisons import by_field, by_text
from hardgate.report.site.cases.diffs import field_diff, text_diff
from hardgate.report.site.cases.escapes import decoded
from hardgate.report.site.cases.painting import Painted, Span
from hardgate.report.site.cases.passages import ANSWER, LOG, excerpt
from hardgate.report.site.cases.rendered_answer import rendered

TEXT = st.text("ab 天气\n\r,_\u2028", max_size=30)
PIECES = st.sampled_from(["a <b> ", "\n", "天气" * 70, "line\n" * 9, "word " * 90, "x", "&"])
LONG_TEXT = st.lists(PIECES, max_size=8).map("".join)
HEADS = ("old", "new")


def changes(before, after):
    return [tuple(stretch) for stretch in text_diff(before, after).stretches if stretch.changed]


def plain(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def diff(before, after, *marks):
    return by_text(Painted(before), Painted(after, marks), HEADS)


def shown(found):
    return "".join(row.after for row in found.rows)


@given(TEXT | LONG_TEXT, TEXT | LONG_TEXT)
def test_a_diff_loses_nothing(before, after):
    stretches = text_diff(before, after).stretches
    assert "".join(stretch.before for stretch in stretches) == before
    assert "".join(stretch.after for stretch in stretches) == after


@given(LONG_TEXT, LONG_TEXT, LONG_TEXT, LONG_TEXT)
def test_rows_and_folds_give_back_both_texts_unless_they_say_otherwise(start, old, new, end):
    found = diff(start + old + end, start + new + end)
    for side, middle in enumerate((old, new)):
        text = "".join(plain(row.fold.text if row.fold else row[side]) for row in found.rows)
        assert (text == start + middle + end) or found.is_cut


@given(LONG_TEXT, st.sampled_from([ANSWER, LOG]))
def test_an_excerpt_and_its_folds_give_back_the_text(text, ends):
    passages = excerpt(Painted(text), ends)
    assert "".join(plain(each.fold.text if each.fold else each.text) for each in passages) == text


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("the red car", "the green car", [("red ", "green ")]),
        ("用Python写脚本", "用Rust写脚本", [("Python", "Rust")]),
        ("尚未确认来源", "已经确认来源", [("尚未", "已经")]),
        ("a b c d", "a c", [("b ", ""), (" d", "")]),
        ("a b\nc", "a  b \nc", [("", " "), ("", " ")]),
        ("one two", "two three", [("one ", ""), ("", " three")]),
        (r"\u65e9", "早", None),
        (r"a\u65e9", r"a\u665a", [(r"\u65e9", r"\u665a")]),
        ("same", "same\n", [("", "\n")]),
        ("a\nb\n", "a\nnew\nb\n", [("", "new\n")]),
        ("春眠不觉晓，处处闻啼鸟", "床前明月光，疑是地上霜", None),
        (
            "word " * 300 + "unhappy end",
            "word " * 300 + "unhealthy end",
            [("unhappy ", "unhealthy ")],
        ),
    ],
    ids=range(12),
)
def test_a_diff_marks_only_what_changed(before, after, expected):
    assert changes(before, after) == (expected or [(before, after)])


@pytest.mark.parametrize("unit", ["今天的天气非常晴朗。", "好", "第一行\n"])
@pytest.mark.parametrize("size", [700, 60_000])
def test_two_changed_characters_in_a_text_that_repeats_itself_mark_two(unit, size):
    before = (unit * size)[:size]
    after = f"{before[:28]}甲{before[29:-32]}乙{before[-31:]}"
    assert changes(before, after) == [(before[28], "甲"), (before[-32], "乙")]


def test_texts_with_nothing_in_common_are_marked_whole_and_say_so():
    found = diff("甲" * 30_000, "乙" * 30_000)
    assert found.is_coarse and found.is_cut
    assert len(shown(found)) < 2000


def test_a_change_deep_in_a_long_output_is_shown_between_folds():
    lines = [f"line {number}\n" for number in range(200)]
    found = diff("".join(lines), "".join(lines).replace("line 100\n", "row 100\n"))
    assert [row.fold.label if row.fold else row.after for row in found.rows] == [
        "97 lines unchanged",
        "line 97\nline 98\nline 99\n",
        "<ins>row </ins>100\n",
        "line 101\nline 102\n",
        "97 lines unchanged",
    ]


@pytest.mark.parametrize(
    "before",
    ["", "甲" * 9000, "乙" * 9000 + "禁语" + "乙" * 9000 + "。", ("乙" * 9 + "丙") * 1800],
    ids=["added", "replaced", "unchanged", "among many changes"],
)
def test_a_marked_word_is_never_folded_away(before):
    found = diff(before, "乙" * 9000 + "禁语" + "乙" * 9000, Span(9000, 9002))
    assert "<mark>禁语</mark>" in shown(found)
    assert len(plain(shown(found))) < 7000


def test_a_long_log_keeps_its_end():
    log = "".join(f"step {number}\n" for number in range(9000)) + "KeyError: 'id'"
    head, left_out, folded, tail = excerpt(Painted(log), LOG)
    assert head.text.startswith("step 0\n")
    assert "left out" in left_out.fold.label and not left_out.fold.text
    assert log.endswith(plain(folded.fold.text + tail.text))
    assert tail.text.endswith("KeyError: 'id'")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1.0}, []),
        ({"a": [1]}, {"a": [True]}, [("$.a[0]", "1", "true")]),
        ({"a b": None}, {"数据": None}, [('$["a b"]', "null", None), ("$.数据", None, "null")]),
        ([1, 2, 3], [0, 1, 2, 3], [("$[0]", None, "0")]),
        ([{"n": 1}, 2], [{"n": "1"}], [("$[0].n", "1", '"1"'), ("$[1]", "2", None)]),
    ],
)
def test_field_diff(before, after, expected):
    assert list(field_diff(before, after)) == expected


@pytest.mark.parametrize(
    "check",
    [
        {"at": "$.k59", "predicate": "max"},
        {"at": "$.k59.deeper", "predicate": "exists"},
        {
            "at": "$",
            "predicate": "has_fields",
            "expected": {"k58": 59, "k59": 59},
            "actual": {"k58": 59, "k59": 60},
        },
    ],
)
def test_of_many_changed_fields_the_one_that_failed_is_first_and_the_rest_are_folded(check):
    texts = tuple(json.dumps({f"k{n}": n + more for n in range(60)}) for more in (0, 1))
    found = by_field(texts, ((), ()), HEADS, [CheckResult(name="n", status="fail", **check)])
    assert [field.path for field in found.fields[:2]] == ["$.k59", "$.k0"]
    [fold] = found.folds
    assert fold.label == "20 more changed fields"
    assert fold.text.split("\n") == [f"$.k{n}: {n} → {n + 1}" for n in range(39, 59)]


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_escapes_are_decoded_however_deeply_they_are_quoted(depth):
    escaped = plain_text = 'C:\\魑魅 "é" 😀\n'
    for _ in range(depth):
        escaped, plain_text = json.dumps(escaped), json.dumps(plain_text, ensure_ascii=False)
    assert decoded(escaped) == plain_text


@pytest.mark.parametrize("text", [r"\u0022", r"\u200b", r"\u202e", r"\ud83d", r"C:\users"])
def test_an_escape_stays_where_decoding_would_hide_or_break_something(text):
    assert decoded(text) == text


def test_equal_json_with_other_spacing_is_shown_as_a_change_of_text():
    texts = '{"a":1}', json.dumps({"a": 1})
    assert by_field(texts, ((), ()), HEADS) is None
    assert changes(*texts) == [("", " ")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title", '<p class="heading">Title</p>'),
        ("**a** <b id=x>", "<p><strong>a</strong> &lt;b id=x&gt;</p>"),
        ("![a <cat>](https://a.test/c.png)", "<p>[image: a &lt;cat&gt;]</p>"),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("[a](#cases) [b](//a.test)", "<p><span>a</span> <span>b</span></p>"),
        ("[](https://a.test)", "<p><span></span></p>"),
        (
            "[a](http://a.test 'b')",
            '<p><a href="http://a.test" title="http://a.test" rel="noreferrer nofollow">a</a></p>',
        ),
        ('```" id="x\n<i>\n```', "<pre><samp>&lt;i&gt;\n</samp></pre>"),
        ("no markup here", ""),
    ],
)
def test_markdown_is_rendered_without_anything_that_loads_runs_or_has_an_id(text, expected):
    assert rendered(text).strip() == expected
