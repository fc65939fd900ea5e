import gzip
import os

import pytest

from hardgate.formats.text import decode, read_text
from hardgate.model import limits
from hardgate.model.errors import InputError

SIMPLIFIED = "id,prompt\na,请帮我把这个视频剪成三段，然后加上字幕\n"
TRADITIONAL = "id,prompt\na,請問這個網站是不是官方的售票網站，可以幫我確認嗎\n"
JAPANESE = "id,prompt\na,このサイトは公式のチケット販売サイトですか\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((SIMPLIFIED, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")),
        (SIMPLIFIED, "utf-16-le"),
        (SIMPLIFIED, "utf-16-be"),
        (TRADITIONAL, "big5"),
        (JAPANESE, "shift_jis"),
    ],
)
def test_an_encoding_is_recognised(text, encoding):
    assert decode(text.encode(encoding), "f") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id\n中文\n", "big5"),
        ("id\ncafé\n", "cp1252"),
        ("id\n20°C\n", "cp1252"),
        ("id\nпривет, мир\n", "cp1251"),
        ("id\n안녕하세요 반갑습니다\n", "cp949"),
    ],
)
def test_a_doubtful_encoding_must_be_named(text, encoding):
    with pytest.raises(InputError, match=r"f:2: .*`encoding: "):
        decode(text.encode(encoding), "f")
    assert decode(text.encode(encoding), "f", encoding) == text


def test_damaged_utf8_is_not_taken_for_another_encoding():
    with pytest.raises(InputError, match="f:3: This line is not UTF-8"):
        decode(SIMPLIFIED.encode() + b"b,\xe4\xb8\n", "f")


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "a\0"])
def test_a_name_that_is_no_text_encoding(name):
    with pytest.raises(InputError, match="is not an encoding"):
        decode(b"61", "f", name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"id\na\n")[:-6], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 3\n", "Git LFS"),
        (b"PK\x03\x04rest", "workbook"),
        (b"id\na\0b\n", "NUL"),
    ],
)
def test_what_is_not_text_is_named(refusal, content, cause):
    assert cause in refusal("a.csv", content)


def test_gzip_is_undone(fields):
    assert fields("a.JSONL.gz", gzip.compress(b'{"id": "a"}')) == [{"id": "a"}]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unzipping(refusal, monkeypatch, pack):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MEGABYTE)
    assert "limit of 1 MB" in refusal("a.csv", pack(b"a" * (limits.MEGABYTE + 1)))


def test_the_row_limit(refusal, monkeypatch):
    monkeypatch.setattr(limits, "CASES", 2)
    assert "limit of 2 rows" in refusal("a.jsonl", "{}\n" * 3)
    assert "limit of 2 rows" in refusal("a.csv", "id\na\nb\nc\nd\n")


def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("pipe", "regular"), (".", "regular"), ("lost", "does not exist")]:
        with pytest.raises(InputError, match=cause):
            read_text(tmp_path / name, name)
