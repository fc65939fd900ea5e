"""Any text stays text: in a log, in GitHub's Markdown and in XML."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import width as columns

from hardgate.report.markdown_text import cell, code, paragraph
from hardgate.report.plain import plain, visible
from hardgate.report.terminal import shorten, wrap
from support.markdown import Shown

PIECES = [
    *"`|\\*_~#@:[]()<>&!$-+=. \n\r\t\x1b\u2028\udc001a数",
    *("::error::", "##[error]", "@someone", "#12", "GH-12", "https://a.test", "www.a.test"),
    *("a@b.test", "<b>", "<!--", "&amp;", ":smile:", "```", "    ", "$.", "$["),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def letters(text):
    return re.sub(r"[`\s]", "", text)


@given(hostile)
def test_prose_shows_as_written_and_does_nothing(text):
    shown = Shown(paragraph(text))
    assert set(shown.tags) <= {"p", "code"}
    assert letters(shown.text) == letters(visible(text))
    assert not re.search(r"@|#\d|GH-\d|://|:smile:|\$", shown.outside_code)


@given(hostile)
def test_a_cell_stays_one_cell(text):
    shown = Shown(f"| a | b |\n|---|---|\n| {cell(text)} | end |")
    assert set(shown.tags) <= {"table", "thead", "tbody", "tr", "th", "td", "code"}
    assert letters(shown.text) == letters(f"ab{visible(text)}end")


@given(hostile.filter(lambda text: text.strip(" ")))
def test_code_keeps_every_character(text):
    assert Shown(f"x{code(text)}x").text == f"x{visible(text)}x\n"


@given(hostile, st.integers(6, 30))
def test_no_line_commands_the_runner_or_the_terminal(text, width):
    for line in [plain(text), *wrap(text, width)]:
        assert not line.lstrip().startswith("::")
        assert "##[" not in line
        assert line.isprintable()


@pytest.mark.parametrize("text", ["std::vector<int>", "请给我开一张发票", "a\\b # [c]"])
def test_ordinary_text_is_left_alone(text):
    assert plain(text) == text


def test_chinese_wraps_by_its_width_and_loses_nothing():
    text = "原因 " + "已確認為即時官方售票網站" * 5
    lines = wrap(text, 21)
    assert max(map(columns, lines)) <= 21
    assert "".join(lines) == text


@pytest.mark.parametrize("width", range(6, 20))
def test_chinese_punctuation_never_starts_a_line(width):
    lines = wrap("用例未通过，请检查（基线）的结果。然后重新运行、提交；完成。", width)
    assert max(map(columns, lines)) <= width
    assert not [line for line in lines if line[0] in "，。、；）" or line[-1] == "（"]


@pytest.mark.parametrize(
    "word", ["evals/long-name/a.eval.yml:3", "https://a.test/b?c=1", "--base-ref"]
)
def test_what_is_pasted_stays_whole(word):
    for text in (f"see {word} now", f"请查看{word}这里"):
        assert any(word in line for line in wrap(text, 8))


def test_a_wide_character_is_never_cut_in_half():
    assert [shorten("视频剪辑", width) for width in (8, 7, 6)] == ["视频剪辑", "视频剪…", "视频…"]


def test_code_stands_next_to_chinese_and_its_punctuation():
    shown = Shown(paragraph("运行`a_b`，再看（`*c*`）、`d`。"))
    assert (shown.tags.count("code"), shown.text) == (3, "运行a_b，再看（*c*）、d。\n")


@pytest.mark.parametrize("path", ["$.部门", "$.订单[0].金额", '$["部门"].名称'])
def test_a_jsonpath_is_one_piece_of_code_in_any_script(path):
    assert paragraph(f"{path}：财务 → *人事*") == f"`{path}`：财务 → \\*人事\\*"
