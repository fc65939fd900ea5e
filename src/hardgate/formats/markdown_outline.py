"""A Markdown file as sections of lines and fenced blocks, without its comments."""

import re
from typing import NamedTuple

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from hardgate.formats.markdown import block_parser, code_lines, span
from hardgate.formats.source import Source
from hardgate.messages import Message

_FRONT_MATTER = re.compile(r"---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
_WIDE_SPACE = re.compile(r"^( {0,3}#+)[\u3000\xa0]", re.MULTILINE)
_UNDERLINED = re.compile(r"\w[^:：\n]*\n(?:={3,}|-{3,}) *$", re.MULTILINE)
_GAP = re.compile(r"(?: *[*_-]{3,}|.*-->)?\s*")
_MARKUP = re.compile(r" {0,3}(?:#+[ \t]+\S|(?:-+|\*+|_+) *$)|[ \t]*<!--", re.MULTILINE)


class Piece(NamedTuple):
    """A line, or a whole fenced block."""

    line: int
    text: str
    code: str | None = None
    """What stands between the fences."""


class Section(NamedTuple):
    level: int
    title: str
    line: int
    pieces: list[Piece]


def read_outline(source: Source) -> list[Section]:
    """What comes before the first heading is left out."""
    text = source.text()
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    parser = block_parser(indented_fences=True)
    parser.block.ruler.before("blockquote", "markup", _markup)
    tokens, lines = parser.parse(_WIDE_SPACE.sub(r"\1 ", text) + "\n"), text.split("\n")
    sections, done = [Section(0, "", 0, [])], 0
    for index, token in enumerate(tokens):
        if token.type in ("heading_open", "fence", "html_block", "hr"):
            first, end = span(token)
            sections[-1].pieces.extend(Piece(n + 1, lines[n]) for n in range(done, first))
            if token.type == "heading_open":
                title = tokens[index + 1].content
                sections.append(Section(int(token.tag[1]), title, first + 1, []))
            else:
                sections[-1].pieces.append(_piece(token, lines, source))
            done = end
    sections[-1].pieces.extend(Piece(n + 1, lines[n]) for n in range(done, len(lines)))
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


def _piece(token: Token, lines: list[str], source: Source) -> Piece:
    first, end = span(token)
    if token.type == "fence":
        code = code_lines(token, lines)
        if end - first < len(code) + 2:
            raise source.refuse(Message("formats.markdown.open_fence"), line=first + 1)
        opening, *body, closing = lines[first:end]
        body = [line.removeprefix(opening.removesuffix(opening.lstrip(" "))) for line in body]
        return Piece(first + 1, "\n".join([opening, *body, closing]), "\n".join(code))
    if token.type == "html_block" and "-->" not in lines[end - 1]:
        raise source.refuse(Message("formats.markdown.open_comment"), line=first + 1)
    return Piece(first + 1, lines[end - 1].partition("-->")[2])
