import gzip
import os
from contextlib import suppress

import pytest

from hardgate.formats.source import decode, read_bytes
from hardgate.model import limits
from hardgate.model.errors import InputError

SIMPLIFIED = "id,prompt\na,请帮我把这个视频剪成三段，然后加上字幕\n"
TRADITIONAL = "id,prompt\na,請問這個網站是不是官方的售票網站，可以幫我確認嗎\n"
JAPANESE = "id,prompt\na,このサイトは公式のチケット販売サイトですか\n"
FRENCH = "id;prompt\r\na;Où est la bibliothèque ? Très près du château.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        *("a", "é", "中", "😀", SIMPLIFIED, "a" * 300_000 + "中"),
        # Each of these looks like another encoding, or like no text, to a detector.
        *("a ~{<:Ky~} b", "1+AGE-2 +ZeVnLIqe-", "\x1b[31mred\x1b[0m", "ID3,name\n"),
        '<?xml version="1.0" encoding="latin1"?>é',
    ],
    ids=lambda text: ascii(text[-12:]),
)
def test_unicode_is_never_guessed_at(text, encoding):
    guessed = {}
    assert (decode(text.encode(encoding), "f", doubts=guessed), guessed) == (text, {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_is_empty_text(encoding):
    assert decode("".encode(encoding), "f") == ""


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SIMPLIFIED, "gbk"),
        (SIMPLIFIED, "utf-16-le"),
        (SIMPLIFIED, "utf-16-be"),
        (TRADITIONAL, "cp950"),
        (JAPANESE, "cp932"),
        (FRENCH, "cp1252"),
    ],
)
def test_another_encoding_is_guessed_and_named(text, encoding):
    content, guessed = text.encode(encoding), {}
    assert (
        decode(content, "f", doubts=guessed)
        == content.decode(guessed[("f", None)].arguments["encoding"])
        == text
    )


@pytest.mark.parametrize(
    ("text", "encoding"), [("id\n中文\n", "big5"), ("£5", "cp1252"), ("id\na\n", "utf-16-le")]
)
def test_a_named_encoding_is_no_guess(text, encoding):
    guessed = {}
    assert (decode(text.encode(encoding), "f", encoding, guessed), guessed) == (text, {})


def test_a_mark_wins_over_a_named_encoding():
    assert decode(SIMPLIFIED.encode("utf-8-sig"), "f", "big5") == SIMPLIFIED


def test_a_declared_encoding_is_no_guess():
    text, guessed = '<?xml version="1.0" encoding="Big5"?><a>中文</a>', {}
    assert (decode(text.encode("big5"), "f", doubts=guessed), guessed) == (text, {})


@pytest.mark.parametrize(
    ("mark", "end", "encoding"), [("\ufeff", b"\n", None), ("", b"\n", "utf-8"), ("", b"", None)]
)
def test_damaged_utf8_is_refused_where_it_is_known_for_utf8(mark, end, encoding):
    with pytest.raises(InputError, match="f:3: This line is not valid utf-8"):
        decode((mark + SIMPLIFIED).encode() + b"b,\xe4\xb8" + end, "f", encoding)


def test_damaged_utf8_is_never_misread_in_silence():
    sound = SIMPLIFIED.encode()
    for cut in range(len(b"id,prompt\na,"), len(sound) - 1, 5):
        guessed = {}
        with suppress(InputError):
            decode(sound[:cut] + sound[cut + 1 :], "f", doubts=guessed)
            assert guessed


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
            read_bytes(tmp_path / name, name)


@pytest.mark.parametrize(
    ("column", "text", "encoding", "declared", "code"),
    [
        ("forbidden_claims", "茶叶", "gbk", {}, 2),
        ("forbidden_claims", "café", "cp1252", {}, 2),
        ("forbidden_claims", "茶叶", "gbk", {"encoding": "gbk"}, 1),
        ("forbidden_claims", "我们保证一定给您全额退款", "gbk", {}, 1),
        ("expected", "你好", "gbk", {}, 0),
    ],
)
def test_a_prohibition_never_rests_on_a_weak_guess(quick, column, text, encoding, declared, code):
    quick.write("rows.csv", f"id,{column}\na,{text}\n".encode(encoding))
    quick.suite(target={"command": ["echo", text]}, cases={"file": "rows.csv", **declared})
    done = quick.run()
    assert done.code == code
    if code == 2:
        assert [(error["code"], error["file"]) for error in done.errors] == [
            ("bad_encoding", "rows.csv")
        ]
