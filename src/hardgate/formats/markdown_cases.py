"""Cases in Markdown: a heading is a case, and its list items and sub-headings are fields."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from hardgate.formats.markdown import block_parser, code_lines, span
from hardgate.formats.source import Source, repeated_key
from hardgate.formats.tables import RESERVED, cell_value, column_name
from hardgate.messages import Message
from hardgate.model.errors import InputError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.located import LocatedDict, Row
from hardgate.model.values import Heading, Json

# Text that is pasted from a web page, or typed in Chinese, has other spaces than U+0020.
_NAME = r"\w[\w \xa0\-]{0,39}"
_BULLET = r"(?:[-*+]|\d+\.)[ \t\xa0\u3000]+"
_BOLD_FIELD = lazy_pattern(rf"(?:{_BULLET})?\*\*({_NAME})(?:[:：]\*\*|\*\*[:：])(.*)")
_LISTED_FIELD = lazy_pattern(rf"{_BULLET}({_NAME})(?::(?!\S)|：)(.*)")
_BARE_FIELD = lazy_pattern(r"([\w\-]{1,40})(?::(?!\S)|：)(.*)")
_ITEM = lazy_pattern(rf"\s*{_BULLET}(.*)")
_CODE_SPAN = lazy_pattern(r"`([^`]+)`")
_FRONT_MATTER = lazy_pattern(r"---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
_WIDE_SPACE = lazy_pattern(r"^( {0,3}#+)[\u3000\xa0]", re.MULTILINE)
_UNDERLINED = lazy_pattern(r"\w[^:：\n]*\n(?:={3,}|-{3,}) *$", re.MULTILINE)
_GAP = lazy_pattern(r"(?: *[*_-]{3,}|.*-->)?\s*")
_MARKUP = lazy_pattern(r" {0,3}(?:#+[ \t]+\S|(?:-+|\*+|_+) *$)|[ \t]*<!--", re.MULTILINE)


class _Piece(NamedTuple):
    """A line, or a whole fenced block."""

    line: int
    text: str
    code: str | None = None
    """What stands between the fences."""


class _Section(NamedTuple):
    level: int
    title: str
    line: int
    pieces: list[_Piece]


class _Field(NamedTuple):
    name: str
    line: int
    pieces: list[_Piece]


def read_markdown(source: Source) -> Iterator[Row]:
    sections = _outline(source)
    if not sections:
        raise source.refuse(Message("formats.markdown.no_headings"))
    if sections[0].level == 1 and {section.level > 1 for section in sections[1:]} == {True}:
        del sections[0]  # The document's title.
    level = min(section.level for section in sections)
    cases: list[list[_Section]] = []
    for section in sections:
        if section.level == level or not cases:
            cases.append([])
        cases[-1].append(section)
    return (_case(heading, parts, source) for heading, *parts in cases)


def _case(heading: _Section, parts: list[_Section], source: Source) -> Row:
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
    fields.setdefault("id", Heading(_without_backticks(heading.title)))
    fields.place, fields.lines = source.place(heading.line), lines
    return Row(fields, fields.place)


def _fields(pieces: list[_Piece]) -> list[_Field]:
    """The named fields, then whatever is left as `text`."""
    fields: list[_Field] = []
    prose: list[_Piece] = []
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


def _field_start(piece: _Piece, *, after_prose: bool) -> _Field | None:
    marked = _BOLD_FIELD.fullmatch(piece.text) or _LISTED_FIELD.fullmatch(piece.text)
    found = marked or _BARE_FIELD.fullmatch(piece.text)
    if not found or (after_prose and not marked and column_name(found[1]) not in RESERVED):
        return None
    return _Field(column_name(found[1]), piece.line, [_Piece(piece.line, found[2].strip())])


def _continues(value: list[_Piece], piece: _Piece) -> bool:
    """A value ends at a blank line, unless it has not begun or what follows is indented."""
    return (
        not piece.text[:1].strip()
        or bool(value[-1].text.strip())
        or not any(earlier.text.strip() for earlier in value)
    )


def _value(name: str, line: int, pieces: list[_Piece], source: Source) -> Json:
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
    code = _CODE_SPAN.fullmatch(text)
    return code[1] if code else text


def _outline(source: Source) -> list[_Section]:
    """Lines and fenced blocks by heading, without comments or what precedes the first heading."""
    text = source.text()
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    parser = block_parser(indented_fences=True)
    parser.block.ruler.before("blockquote", "markup", _markup)
    tokens, lines = parser.parse(_WIDE_SPACE.sub(r"\1 ", text) + "\n"), text.split("\n")
    sections, done = [_Section(0, "", 0, [])], 0
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "fence", "html_block", "hr"):
            first, end = span(token)
            sections[-1].pieces.extend(_Piece(n + 1, lines[n]) for n in range(done, first))
            if token.type == "heading_open":
                title = tokens[index + 1].content
                sections.append(_Section(int(token.tag[1]), title, first + 1, []))
            else:
                sections[-1].pieces.append(_piece(token, lines, source))
            done = end
    sections[-1].pieces.extend(_Piece(n + 1, lines[n]) for n in range(done, len(lines)))
    return sections[1:]


def _markup(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Headings, rules and comments, only where they cannot be part of a value.

    CommonMark would make a heading of `expected: 1` above `---`, and HTML of `<context>`.
    """
    begin = state.src.rfind("\n", 0, state.bMarks[start]) + 1
    if _UNDERLINED.match(state.src, begin):
        above = state.getLines(start - 1, start, 0, False) if start else ""
        return bool(_GAP.fullmatch(above)) and rules_block.lheading(state, start, end, silent)
    if not _MARKUP.match(state.src, begin):
        return False
    # A comment may go on to the left of the list item that holds it.
    indent, state.blkIndent = state.blkIndent, 0
    rules = (rules_block.heading, rules_block.hr, rules_block.html_block)
    found = any(rule(state, start, end, silent) for rule in rules)
    state.blkIndent = indent
    return found


def _piece(token: Token, lines: list[str], source: Source) -> _Piece:
    first, end = span(token)
    if token.type == "fence":
        code = code_lines(token, lines)
        if end - first < len(code) + 2:
            raise source.refuse(Message("formats.markdown.open_fence"), line=first + 1)
        opening, *body, closing = lines[first:end]
        body = [line.removeprefix(opening.removesuffix(opening.lstrip(" "))) for line in body]
        return _Piece(first + 1, "\n".join([opening, *body, closing]), "\n".join(code))
    if token.type == "html_block" and "-->" not in lines[end - 1]:
        raise source.refuse(Message("formats.markdown.open_comment"), line=first + 1)
    return _Piece(first + 1, lines[end - 1].partition("-->")[2])
