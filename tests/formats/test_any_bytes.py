"""Seeded fuzzing: whatever a file holds, it gives rows or a refusal that has a place."""

import csv
import io
import json
import os
import random
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardgate.formats.json_files import parse_json
from hardgate.formats.junit import read_junit
from hardgate.formats.registry import EVAL_LOGS, FORMATS, read_rows
from hardgate.formats.source import Source
from hardgate.formats.yaml_files import dump_yaml, parse_yaml
from hardgate.model.errors import InputError
from hardgate.model.values import as_text, digest

ROUNDS = int(os.environ.get("HARDGATE_FUZZ_ROUNDS", "400"))
SAMPLES = {
    "yaml": "- &a {id: a, x: [1.10, ~], y: '中'}\n- <<: *a\n  id: \"b\\n\"\n  z: |\n    text\n",
    "json": '{"cases": [{"id": "a\\"", "x": [1.10, null, {"y": "中"}]},\n{"id": 2}]}',
    "jsonl": '{"id": "a", "x": [1.10, {"y": "中"}]}\n{"id": 2}\n',
    "csv": 'Title\nid,x,tags\na,"1,\n2","[""t""]"\nb,1.10,\nTotal,中文,3\n',
    "tsv": 'id\tx\tskip\na\t{"y": 1}\tno\nb\t"中"\t\n',
    "qrels": "1 0 a 1\n1 0 b 0\n2 0 中 2\n",
    "markdown": "# T\n## a\n- x: 1\n- tags:\n  - t\n<!-- c -->\n### y\n```\n中\n```\n\nb\n---\nz",
    "trec": "1 Q0 a 1 0.5 r\n1 Q0 b 2 1e3 r\n",
    "junit": '<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite errors="1" name="s">'
    '<testcase name="中" time="1"><failure message="m">t</failure></testcase></testsuite>'
    "</testsuites>",
}
SPLINTERS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#&'*,-:;<>[\\]`{|}!?%\xff\x80"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\x1f\x8b", b"\xe2\x80\xa8", b"\xc2\x85", b"\\ud800", b"---"),
    *(b"1e999", b"9" * 400, b"9" * 5000, b"NaN", b"<<: ", b"```", b'"id": 1,', b"[" * 2000),
]


def damaged(content, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(content))
        other = chance.randint(0, len(content))
        new = chance.choice(
            [b"", chance.randbytes(2), content[other : other + 12], *chance.sample(SPLINTERS, 4)]
        )
        content = content[:start] + new + content[start + chance.choice([0, 0, 1, 3, 20]) :]
    return content


def is_read(kind, path, content):
    path.write_bytes(content)
    try:
        if kind == "junit":
            assert read_junit(Source(path, "f"))
            return True
        for row in read_rows(Source(path, "f"), kind):
            assert digest(row.fields)
            assert all(isinstance(key, str) for key in row.fields)
    except InputError as error:
        assert error.mistakes, content
        assert all(mistake.place.file == "f" and mistake.remedy for mistake in error.mistakes)
        return False
    return True


@pytest.mark.parametrize("kind", sorted(FORMATS.keys() - {"xlsx", *EVAL_LOGS}))
def test_damaged_text(kind, tmp_path):
    chance, sample = random.Random(kind), SAMPLES[kind].encode()
    assert is_read(kind, tmp_path / "f", sample)
    outcomes = {is_read(kind, tmp_path / "f", damaged(sample, chance)) for _ in range(ROUNDS)}
    assert outcomes == {True, False}


def test_damaged_workbooks(tmp_path):
    book, chance = openpyxl.Workbook(), random.Random(0)
    for row in (["id", "x"], ["a", 1.5], [None, True]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "sound.xlsx")
    with zipfile.ZipFile(tmp_path / "sound.xlsx") as sound:
        parts = {name: sound.read(name) for name in sound.namelist()}
    outcomes = set()
    for _ in range(ROUNDS // 5):
        victim = chance.choice([*parts, *["xl/worksheets/sheet1.xml"] * 10])
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, damaged(part, chance) if name == victim else part)
        outcomes.add(is_read("xlsx", tmp_path / "f", content.getvalue()))
    assert outcomes == {True, False}


TEXTS = st.text() | st.sampled_from(["no", "1.10", "1e3", "~", "<<", "0o7", "a\n b\n", "\x85"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_what_was_written_is_read_back(value):
    assert digest(parse_yaml(dump_yaml(value), "f")) == digest(value)
    assert digest(parse_json(json.dumps(value, indent=1), "f")) == digest(value)


@pytest.mark.parametrize("separator", ",;\t")
def test_cells_come_back_whatever_they_hold(fields, separator):
    chance = random.Random(separator)
    for _ in range(ROUNDS // 2):
        table = [
            ["中" + "".join(chance.choices('a1 ,;\t|，"\n\u2028', k=5)) for _ in "xy"]
            for _ in range(chance.randint(1, 4))
        ]
        content = io.StringIO()
        csv.writer(content, delimiter=separator).writerows([["Question", "Answer"], *table])
        read = fields("a.csv", content.getvalue())
        assert [[as_text(cell) for cell in row.values()] for row in read] == table
