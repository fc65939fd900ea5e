"""Finds the code or the JSON inside a model's prose."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})[ \t]*([^\s{]*)")
_LIST_ITEM = re.compile(r" *(?:[-*+]|\d+[.)]) ")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[{"]|\[(?:[\d\s,.eE+-]|true|false|null)*+\]')
_JSON_PART = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)


class Block(NamedTuple):
    language: str
    text: str


def fenced_blocks(text: str) -> Iterator[Block]:
    """As in CommonMark: a longer fence may hold a shorter one, and an open one runs to the end."""
    lines = iter(re.findall(r"[^\n]*\n|[^\n]+", text))
    in_list = False
    for line in lines:
        opening = _OPENING.match(line)
        # Deeper than three spaces it is part of a docstring, unless a list item holds it.
        if opening and (in_list or len(opening[1]) < 4):
            yield Block(opening[3].lower(), "".join(_body(lines, len(opening[1]), opening[2])))
        elif line.strip():
            in_list = bool(_LIST_ITEM.match(line))


def _body(lines: Iterator[str], indent: int, fence: str) -> Iterator[str]:
    closing = re.compile(rf" {{0,{indent + 3}}}{fence}{fence[0]}*\s*")
    for line in lines:
        if closing.fullmatch(line):
            return
        yield line[min(indent, len(line) - len(line.lstrip(" "))) :]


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
