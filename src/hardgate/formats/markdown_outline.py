"""A Markdown file as sections of lines and fenced blocks, without its comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.formats.source import Source

_FRONT_MATTER = re.compile(r"---\n(?=[\w-]+:).*?\n---\n", re.DOTALL)
_FENCE = re.compile(r"( *+)(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\u3000\xa0]+(\S.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,}) *")
_RULE = re.compile(r" {0,3}(-{3,}|\*{3,}|_{3,}) *")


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
    sections = [Section(0, "", 0, [])]
    for piece in _pieces(source):
        above = sections[-1].pieces
        heading = _HEADING.fullmatch(piece.text)
        if heading:
            title = re.sub(r"\s#+$", "", heading[2].rstrip()).strip()
            sections.append(Section(len(heading[1]), title, piece.line, []))
        elif _UNDERLINE.fullmatch(piece.text) and _ends_with_lone_line(above):
            underlined = above.pop()
            level = 1 if piece.text[0] == "=" else 2
            sections.append(Section(level, underlined.text.strip(), underlined.line, []))
        else:
            above.append(Piece(piece.line, "") if _RULE.fullmatch(piece.text) else piece)
    return sections[1:]


def _ends_with_lone_line(pieces: list[Piece]) -> bool:
    if not pieces or not re.fullmatch(r"\w[^:：\n]*", pieces[-1].text):
        return False
    return pieces[-1].line == 1 or (len(pieces) > 1 and not pieces[-2].text.strip())


def _pieces(source: Source) -> Iterator[Piece]:
    text = source.text()
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if fence := _FENCE.match(line):
            closing = re.compile(rf" *+{fence[2][0]}{{{len(fence[2])},}}+\s*")
            inside = []
            for _, following in lines:
                if closing.fullmatch(following):
                    break
                inside.append(following.removeprefix(fence[1]))
            else:
                raise source.refuse("This code block never ends.", "Close its fence.", number)
            yield Piece(number, "\n".join([line, *inside, following]), "\n".join(inside))
        elif line.lstrip().startswith("<!--"):
            last = line if "-->" in line else next((s for _, s in lines if "-->" in s), None)
            if last is None:
                raise source.refuse("This comment never ends.", "Close it with `-->`.", number)
            yield Piece(number, last.partition("-->")[2])
        else:
            yield Piece(number, line)
