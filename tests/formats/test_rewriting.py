"""A rewrite gives the new value, and keeps every other byte."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hardgate.formats.registry import read_rows
from hardgate.formats.rewriting.files import RewritableFile
from hardgate.formats.rewriting.nodes import UnwritableError, splices
from hardgate.formats.source import Source
from hardgate.model.values import as_text, digest


def rewritten(path, content, new, index=0, **options):
    """The file's new bytes, and the `expected` that its reader finds in them."""
    path.write_bytes(content)
    source, format = Source(path, path.name, **options), path.suffix[1:]
    before = [row.fields for row in read_rows(source, format)]
    file = RewritableFile(content, source, format)
    edits = splices(file.field(source, index, "expected"), before[index]["expected"], new)
    path.write_bytes(after := file.encoded.spliced(splice for _, splice in edits))
    now = [row.fields for row in read_rows(source, format)]
    read = now[index].pop("expected")
    del before[index]["expected"]
    assert digest(now) == digest(before)
    return after, read


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        ("a  # why", "b c", "b c  # why"),
        ("a", "b: c", '"b: c"'),
        ("a", "12", '"12"'),
        ("a", "no", '"no"'),
        ("yes", "no", "no"),
        ("'a'", "it's", "'it''s'"),
        ('"a"', "b", '"b"'),
        ("", "b", "b"),
        ("&x !!str a", "b", "&x !!str b"),
        ("{a: !!str 1}", {"a": 2}, "{a: 2}"),
        ("{a, b: , c: }", {"a": 1, "b": 2, "c": 3}, "{a: 1, b: 2, c: 3}"),
        ("a\n    b", "c", "c"),
        ("a", "b\nc", "|-\n    b\n    c"),
        ("a # why", "b\nc", '"b\\nc" # why'),
        ("a\n     # why", "b\nc", '"b\\nc"\n     # why'),
        ("| # why\n      a\n\n  # next", "b\n\nc\n", "| # why\n      b\n\n      c\n\n  # next"),
        (">-\n    a\n    b", "c", ">-\n    c"),
        ("| # why\n    a", "\x07", '"\\u0007" # why'),
        ("{a: 1,   b: x}  # why", {"a": 1, "b": "y, z"}, '{a: 1,   b: "y, z"}  # why'),
        ("['a', 'b']", ["a", "b", "c"], "['a', 'b', 'c']"),
        ("{<<: [{a: 1}, {a: 2}], b: 1}", {"b": 1, "a": 3}, "{<<: [{a: 3}, {a: 2}], b: 1}"),
        ("\n  - a # one\n  - b # two", ["c", "a", "b"], "\n  - c\n  - a # one\n  - b # two"),
        ("\n    - a # one\n    # two\n    - b", ["b"], "\n    # two\n    - b"),
        ("\n  - a # one\n  - b # two", ["c"], "\n  - c # one"),
        ("\n  - a", [], "\n    []"),
        ("\n    a: 1 # one\n    b:\n", {"a": 1, "b": 2}, "\n    a: 1 # one\n    b: 2\n"),
    ],
)
def test_yaml_keeps_its_style_and_comments(tmp_path, old, new, written):
    def file(value):
        return f"# 头\n- id: 一😀\n  expected: {value}\n  say: x\n".replace(": \n", ":\n").encode()

    assert rewritten(tmp_path / "a.yaml", file(old), new) == (file(written), new)


@pytest.mark.parametrize(
    ("name", "old", "new", "written"),
    [
        ("a.json", '[{"expected" : {"a": 1.5,"b": 2}}]', {"a": 1.5, "b": 3}, ("2", "3")),
        ("a.json", '[{"expected": [\n\t1\n]}]', [1, 2], ("1", "1,\n\t2")),
        ("a.jsonl", '{"id":1,"expected":[1]}', [1, 2], ("[1]", "[1,2]")),
        ("a.jsonl", '{"id":"\\u4e00","expected":"x"}', "二", ('"x"', '"\\u4e8c"')),
        ("a.csv", 'say,expected\n"a\n,b",x\n', 'y,"', ("x\n", '"y,"""\n')),
        ("a.csv", 'sep=;\nA title\n\nsay;Expected\na;"x"', "y", ('"x"', '"y"')),
        ("a.csv", "id  , expected , n\n1   , z        , 2\n", "y", ("z", "y")),
        ("a.csv", 'id,expected\na,"{""k"":  1, ""l"": 2}"\n', {"k": 1, "l": 3}, ("2", "3")),
        ("a.tsv", 'say\texpected\n"a" b\tz\n', '"y" w', ("z", '"y" w')),
    ],
)
def test_other_formats_keep_their_layout(tmp_path, name, old, new, written):
    assert rewritten(tmp_path / name, old.encode(), new) == (old.replace(*written).encode(), new)


@pytest.mark.parametrize("new", ["", '{"a": 1}', "😀"])
def test_a_cell_refuses_what_it_would_read_as_something_else(tmp_path, new):
    with pytest.raises(UnwritableError):
        rewritten(tmp_path / "a.csv", "id,expected\n一,x\n".encode("gbk"), new, encoding="gbk")


def test_a_character_with_two_encoded_forms_keeps_the_one_that_it_had(tmp_path):
    content = b"id,expected\n\xfa\x5b,z\n"
    after, _ = rewritten(tmp_path / "a.csv", content, "y", encoding="cp932")
    assert after == content.replace(b"z", b"y")


TEXTS = st.lists(
    st.sampled_from([*"a1 \n\t#:,-'\"\\[]{}|>&*!%中😀，\u2028\x85\x1b", "no", "null", ": ", " #"]),
    max_size=6,
).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers(-9, 9) | st.sampled_from([None, True, 0.5, 1e22]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=2),
    max_leaves=4,
)
SAVED = st.tuples(
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "gbk")]),
)
YAML_VALUES = [
    " x",
    " 'x'",
    ' "x"',
    " |\n    x\n    y",
    " >-\n    x",
    " [x]",
    "\n  - x",
    "\n   k: x",
]
FRAMES = [
    *(
        ("yaml", "# 注\n- {expected: 一}\n- id: 二\n  expected:", old, "\n\n  say: 三 # 注\n")
        for old in YAML_VALUES
    ),
    ("yaml", "[{expected: 一}, {id: 二, expected: ", "x", ", say: 三}]"),
    ("json", '[{"expected": "一"},\n {"id": "二", "expected": ', "[\n  1\n ]", ' , "a": 1.0}]\n'),
    ("jsonl", '{"expected": "一"}\n\n{"id":"二","expected":', '"x"', ',"a":1.0}\n{"a": 2}'),
]


def check_rewrite(path: Path, frame, saved, new):
    (head, old, tail), (line_end, (mark, codec)) = frame, saved
    head, old, tail = (t.replace("\n", line_end).encode(codec) for t in (mark + head, old, tail))
    after, read = rewritten(path, head + old + tail, new, 1, encoding=codec)
    assert after.startswith(head)
    assert after.endswith(tail)
    between = after[len(head) : -len(tail)].decode(codec).replace(line_end, "")
    assert not {"\r", "\n"} & set(between)
    return read


@settings(max_examples=120)
@given(frame=st.sampled_from(FRAMES), saved=SAVED, new=VALUES)
def test_any_value_reads_back_from_a_document(tmp_path_factory, frame, saved, new):
    path = tmp_path_factory.getbasetemp() / f"rewritten.{frame[0]}"
    assert json.dumps(check_rewrite(path, frame[1:], saved, new)) == json.dumps(new)


@settings(max_examples=40)
@given(separator=st.sampled_from(",;\t"), saved=SAVED, new=TEXTS)
def test_any_text_reads_back_from_a_table(tmp_path_factory, separator, saved, new):
    frame = ('id,expected,say\n一,"a\nb",c\n二,', "x", ',"三"\n\n')
    frame = [part.replace(",", separator) for part in frame]
    path, codec = tmp_path_factory.getbasetemp() / "rewritten.csv", saved[1][1]
    new = f"<{new}>".encode(codec, "replace").decode(codec)
    assert as_text(check_rewrite(path, frame, saved, new)) == new
    text = Source(path, path.name, encoding=codec).text()
    assert list(csv.reader(io.StringIO(text), delimiter=separator))[2] == ["二", new, "三"]
