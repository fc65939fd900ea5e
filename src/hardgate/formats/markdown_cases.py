"""Cases in Markdown: a heading is a case, and its list items and sub-headings are fields."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.formats.cells import RESERVED, cell_value, column_name
from hardgate.formats.markdown_outline import Piece, Section, read_outline
from hardgate.formats.scalars import repeated_key
from hardgate.formats.source import Source
from hardgate.messages import Message
from hardgate.model.errors import InputError
from hardgate.model.located import LocatedDict, Row
from hardgate.model.values import Json

_NAME = r"\w[\w \-]{0,39}"
_BULLET = r"(?:[-*+]|\d+\.)[ \t]+"
_BOLD_FIELD = re.compile(rf"(?:{_BULLET})?\*\*({_NAME})(?:[:：]\*\*|\*\*[:：])(.*)")
_LISTED_FIELD = re.compile(rf"{_BULLET}({_NAME})(?::(?!\S)|：)(.*)")
_BARE_FIELD = re.compile(r"([\w\-]{1,40})(?::(?!\S)|：)(.*)")
_ITEM = re.compile(rf"\s*{_BULLET}(.*)")
_CODE_SPAN = re.compile(r"`([^`]+)`")


class _Field(NamedTuple):
    name: str
    line: int
    pieces: list[Piece]


def read_markdown(source: Source) -> Iterator[Row]:
    sections = read_outline(source)
    if not sections:
        raise source.refuse(Message("formats.markdown.no_headings"))
    if sections[0].level == 1 and {section.level > 1 for section in sections[1:]} == {True}:
        del sections[0]  # The document's title.
    level = min(section.level for section in sections)
    cases: list[list[Section]] = []
    for section in sections:
        if section.level == level or not cases:
            cases.append([])
        cases[-1].append(section)
    return (_case(heading, parts, source) for heading, *parts in cases)


def _case(heading: Section, parts: list[Section], source: Source) -> Row:
    found = _fields(heading.pieces)
    for part in parts:
        if any(field.name in ("id", "expected", "checks") for field in _fields(part.pieces)):
            message = Message("formats.markdown.deep_case", title=part.title, n=heading.level)
            raise source.refuse(message, line=part.line)
        found.append(_Field(column_name(part.title.rstrip(":：")), part.line, part.pieces))
    fields, lines = LocatedDict(), dict[str | int, int]()
    for name, line, pieces in found:
        if name in lines:
            raise InputError([repeated_key(name, lines[name], source.place(line))])
        lines[name] = line
        if (value := _value(name, line, pieces, source)) is not None:
            fields[name] = value
    fields.setdefault("id", _without_backticks(heading.title))
    fields.place, fields.lines = source.place(heading.line), lines
    return Row(fields, fields.place)


def _fields(pieces: list[Piece]) -> list[_Field]:
    """The named fields, then whatever is left as `text`."""
    fields: list[_Field] = []
    prose: list[Piece] = []
    current = prose
    for piece in pieces:
        if start := _field_start(piece, after_prose=bool(prose)):
            fields.append(start)
            current = start.pieces
            continue
        if current is not prose and not _continues(current, piece):
            current = prose
        if current or piece.text.strip():
            current.append(piece)
    return [*fields, _Field("text", prose[0].line, prose)] if prose else fields


def _field_start(piece: Piece, *, after_prose: bool) -> _Field | None:
    marked = _BOLD_FIELD.fullmatch(piece.text) or _LISTED_FIELD.fullmatch(piece.text)
    found = marked or _BARE_FIELD.fullmatch(piece.text)
    if not found or (after_prose and not marked and column_name(found[1]) not in RESERVED):
        return None
    return _Field(column_name(found[1]), piece.line, [Piece(piece.line, found[2].strip())])


def _continues(value: list[Piece], piece: Piece) -> bool:
    """A value ends at a blank line, unless it has not begun or what follows is indented."""
    return (
        not piece.text[:1].strip()
        or bool(value[-1].text.strip())
        or not any(earlier.text.strip() for earlier in value)
    )


def _value(name: str, line: int, pieces: list[Piece], source: Source) -> Json:
    filled = [piece for piece in pieces if piece.text.strip()]
    items = [item[1] for piece in filled if (item := _ITEM.fullmatch(piece.text))]
    if items and len(items) == len(filled) and filled[0].line > line:
        return [_without_backticks(item.strip()) for item in items]
    if len(filled) == 1 and filled[0].code is not None:
        text = filled[0].code
    else:
        text = _without_backticks("\n".join(piece.text for piece in pieces).strip())
    return cell_value(text, name, source.place(line))


def _without_backticks(text: str) -> str:
    span = _CODE_SPAN.fullmatch(text)
    return span[1] if span else text
