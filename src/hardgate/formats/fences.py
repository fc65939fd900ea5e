"""Finds the code or the JSON inside a model's prose."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.model.lazy_patterns import lazy_pattern

_JSON_START = lazy_pattern(r'\{\s*["}]|\[\s*[\[{"]|\[(?>[\d\s,.eE+-]|true|false|null)*+\]')
_JSON_PART = lazy_pattern(r'"(?>[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


class Block(NamedTuple):
    language: str
    text: str


def fenced_blocks(text: str) -> Iterator[Block]:
    """As in CommonMark: a longer fence may hold a shorter one, and an open one runs to the end."""
    from hardgate.formats.markdown import block_parser, code_lines

    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    plain = "".join(line.removesuffix("\n").removesuffix("\r") + "\n" for line in lines)
    for token in block_parser(indented_fences=False).parse(plain):
        if token.type == "fence":
            language = re.split(r"[\s{]", token.info.strip().lower())[0]
            yield Block(language, "".join(code_lines(token, lines)))


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def json_pieces(text: str) -> Iterator[str]:
    """Each outermost object or array. A sound part of a broken one is never taken for the whole."""
    position = 0
    while start := _JSON_START.search(text, position):
        depth, position = 0, len(text)
        for part in _JSON_PART.finditer(text, start.start()):
            depth += (part[0] in ("[", "{")) - (part[0] in ("]", "}"))
            if depth == 0:
                position = part.end()
                break
        if is_json(piece := text[start.start() : position]):
            yield piece
