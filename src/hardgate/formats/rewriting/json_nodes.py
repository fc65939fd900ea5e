"""The values of JSON and JSON Lines, in text that its reader has accepted."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from hardgate.formats.rewriting.nodes import Key, Node, Splice
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, Written, is_number

_BETWEEN = lazy_pattern(r"[\s\ufeff,:]*")
_INDENT = lazy_pattern(r"[ \t]*")
_ESCAPED_LETTER = lazy_pattern(r"\\u(?!00[01])")
_STRING = lazy_pattern(r'"[^"\\]*+(?>\\.[^"\\]*+)*+"')
_LINE_BREAKS = lazy_pattern("[\x85\u2028\u2029]")
_decode_at = json.JSONDecoder().raw_decode


class JsonText(NamedTuple):
    text: str
    can_hold: Callable[[str], bool]
    only_ascii: bool


class JsonNode(Node):
    def __init__(self, source: JsonText, start: int, end: int, *, is_compact: bool) -> None:
        """`is_compact`: the value around it has no spaces between its parts."""
        self._source, self.start, self.end, self._in_compact = source, start, end, is_compact

    @cached_property
    def children(self) -> Mapping[Key, Node]:
        text = self._source.text
        if text[self.start] not in "[{":
            return {}
        parts = list(_values(self._source, self.start + 1, self.end - 1, self._is_compact))
        if text[self.start] == "[":
            return dict(enumerate(parts))
        keys = (_decode_at(text, key.start)[0] for key in parts[::2])
        return dict(zip(keys, parts[1::2], strict=True))

    @cached_property
    def _is_compact(self) -> bool:
        frame = _STRING.sub("", self._source.text[self.start : self.end])
        return not re.search(r"[,:]\s", frame) if re.search("[,:]", frame) else self._in_compact

    def replaced(self, old: Json, new: Json) -> Splice:
        if isinstance(new, Written) and is_number(new):
            return Splice(self.start, self.end, new.text)
        text = self._dumped(new, only_ascii=self._source.only_ascii)
        if _LINE_BREAKS.search(text) or not self._source.can_hold(text):
            text = self._dumped(new, only_ascii=True)
        return Splice(self.start, self.end, text)

    def _dumped(self, value: Json, *, only_ascii: bool) -> str:
        text = self._source.text
        if (inside := text.find("\n", self.start, self.end)) < 0:
            separators = (",", ":") if self._is_compact else None
            return json.dumps(value, ensure_ascii=only_ascii, separators=separators)
        outer, inner = (_indent(text, at + 1) for at in (text.rfind("\n", 0, self.start), inside))
        dumped = json.dumps(value, ensure_ascii=only_ascii, indent=inner.removeprefix(outer))
        return dumped.replace("\n", "\n" + outer)


def json_nodes(text: str, can_hold: Callable[[str], bool]) -> list[JsonNode]:
    """Each value at the top. A file that escapes all its letters goes on doing so."""
    only_ascii = text.isascii() and bool(_ESCAPED_LETTER.search(text))
    return list(_values(JsonText(text, can_hold, only_ascii), 0, len(text), False))


def _values(source: JsonText, start: int, end: int, is_compact: bool) -> Iterator[JsonNode]:
    while (gap := _BETWEEN.match(source.text, start)) and gap.end() < end:
        _, start = _decode_at(source.text, gap.end())
        yield JsonNode(source, gap.end(), start, is_compact=is_compact)


def _indent(text: str, line_start: int) -> str:
    found = _INDENT.match(text, line_start)
    return found[0] if found else ""
