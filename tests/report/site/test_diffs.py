import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.messages import verbatim
from hardgate.model.observation import Observation
from hardgate.model.result import Ranked
from hardgate.report.site.comparisons import subjects
from hardgate.report.site.diffs import field_diff, rank_moves, word_diff

TEXT = st.text("ab 天气\n\r,_\u2028", max_size=30)


def changes(stretches):
    return [tuple(stretch) for stretch in stretches if stretch.changed]


def output_diff(before, after):
    return subjects(Observation(stdout=before), Observation(stdout=after))[0]


@given(TEXT, TEXT)
def test_a_word_diff_loses_nothing(before, after):
    stretches = word_diff(before, after)
    assert "".join(stretch.before for stretch in stretches) == before
    assert "".join(stretch.after for stretch in stretches) == after


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("the red car", "the green car", [("red ", "green ")]),
        ("用Python写脚本", "用Rust写脚本", [("Python", "Rust")]),
        ("尚未确认来源", "已经确认来源", [("尚未", "已经")]),
        ("same", "same\n", [("", "\n")]),
    ],
)
def test_a_word_diff_marks_only_what_changed(before, after, expected):
    assert changes(word_diff(before, after)) == expected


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


def test_rank_moves_name_a_relevant_item_that_was_never_returned():
    before = Ranked(returned=("a", "b", "a"), relevant=("b", "z"), hits=((2, 1),))
    after = Ranked(returned=("b", "c"), relevant=("b", "z"), hits=((1, 1),))
    assert [(m.id, m.direction, m.relevant) for m in rank_moves(before, after)] == [
        ("b", "up", True),
        ("c", "entered", False),
        ("a", "left", False),
        ("z", "absent", True),
    ]


def test_a_change_deep_in_a_long_output_is_still_shown():
    filler = "word " * 40_000
    found = output_diff(f"{filler}old {filler}", f"{filler}new {filler}")
    assert changes(found.words) == [("old ", "new ")]
    assert sum(len(stretch.after) for stretch in found.words) < 1000


def test_equal_json_with_other_spacing_is_shown_as_a_change_of_text():
    assert changes(output_diff('{"a":1}', json.dumps({"a": 1})).words) == [(":", ": ")]


def test_a_verify_command_that_broke_off_is_shown_with_its_error():
    verify = Observation(stdout="1 passed", error=verbatim("It timed out."))
    shown = {subject.name: subject.text for subject in subjects(None, Observation(verify=verify))}
    assert shown["verify"] == "1 passed\nIt timed out."
