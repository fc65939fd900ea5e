"""Prepares text for a check, so that the check sees what a reader sees."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json

JsonPlace = tuple[str | int, ...]
ESCAPE_CODE = lazy_pattern(
    r"\x1b\[[0-?]*+[ -/]*+[@-~]\x0f?|\x9b[0-9;]*+m"  # CSI: colours and the cursor
    r"|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)"  # OSC: links and titles
    r"|\x1b[()][0-9A-Z]|\x1b[78=>]"  # `tput sgr0` prints the first of these, or SI after a CSI
)
LINE_END = lazy_pattern(r"\r(?:\r?\n)?")
"""A terminal turns a CRLF into CR CR LF."""
ZERO_WIDTH = lazy_pattern(
    r"[\u00ad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_LINK_ADDRESS = lazy_pattern(r"\x1b\]8;[^;\x07\x1b\n]*+;([^\x07\x1b\n]++)")
_NAMES_CODE = lazy_pattern(r"[\x1b\x9b]|\A\[\d[\d;]*m\Z")


class View(NamedTuple):
    """What a check names itself, and so must find as it was printed."""

    escape_codes: bool = False
    carriage_returns: bool = False
    combining_marks: bool = False


_READER = View()


def readable(text: str, view: View = _READER) -> str:
    """Without escape codes, with each line end as a line feed, and in NFC."""
    if not view.escape_codes and ("\x1b" in text or "\x9b" in text):
        text = ESCAPE_CODE.sub("", text)
    if not view.carriage_returns and "\r" in text:
        text = LINE_END.sub("\n", text)
    return text if view.combining_marks else unicodedata.normalize("NFC", text)


def link_addresses(value: Json) -> list[str]:
    """A terminal shows only a link's label, but the reader can follow it."""
    return [found for _, text in strings_in(value) for found in _LINK_ADDRESS.findall(text)]


def view_of(wanted: str) -> View:
    """For a check's plain text. An accent is named where no letter carries it."""
    if wanted.isascii() and wanted.isprintable() and not wanted.startswith("["):
        return _READER
    bare_accent = bool(wanted and unicodedata.combining(wanted[0]))
    return View(bool(_NAMES_CODE.search(wanted)), "\r" in wanted, bare_accent)


def comparable(text: str, wanted: str, ignore_case: bool = False) -> tuple[str, str]:
    """A subject's text and a check's, as they are held against each other."""
    view = view_of(wanted)
    text, wanted = readable(text, view), readable(wanted, view)
    return (text.casefold(), wanted.casefold()) if ignore_case else (text, wanted)


def strings_in(value: Json, path: JsonPlace = ()) -> Iterator[tuple[JsonPlace, str]]:
    """Each with the keys and indexes that lead to it."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(item, (*path, key))
