"""Writes a value as YAML in a wanted style, or in the nearest one that reads back the same."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import yaml

from hardgate.formats.yaml_files import parse_yaml
from hardgate.model.errors import Doubts, InputError
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json, as_text

_NEEDS_ESCAPE = lazy_pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
)
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", '"': '\\"', "\\": "\\\\"}
_resolve: Callable[..., str] = yaml.resolver.Resolver().resolve


class Speller(NamedTuple):
    can_hold: Callable[[str], bool]
    style: str = ""
    """The quote that text should have, if any."""
    bare_words: bool = False
    """Text that YAML 1.1 takes for something else, such as `no`, may stay unquoted."""

    def inline(self, value: Json, *, in_flow: bool) -> str:
        """On one line."""
        if isinstance(value, list):
            return "[" + ", ".join(self.inline(item, in_flow=True) for item in value) + "]"
        if isinstance(value, dict):
            keys = (Speller(self.can_hold).inline(key, in_flow=True) for key in value)
            items = (self.inline(item, in_flow=True) for item in value.values())
            return "{" + ", ".join(map("{}: {}".format, keys, items)) + "}"
        if not isinstance(value, str):
            return as_text(value)
        around = "{{k: {}, l: 0}}" if in_flow else "k: {}\nl: 0"
        fitting = (t for t in self._unescaped(value) if _reads_as(around.format(t), value))
        return next(fitting, None) or '"' + "".join(map(self._escaped, value)) + '"'

    def block(self, value: Json, indicator: str, indent: int) -> tuple[str, str] | None:
        """The header and the lines of a block scalar, where one can hold the value."""
        if not (isinstance(value, str) and value.strip() and self._is_writable(value)):
            return None
        lines = value.removesuffix("\n").split("\n")
        header = (indicator if len(lines) == 1 else "|") + "-" * (not value.endswith("\n"))
        body = "".join("\n" + (line and " " * indent + line) for line in lines)
        return (header, body) if _reads_as(f"k: {header}{body}\nl: 0", value) else None

    def _unescaped(self, text: str) -> Iterator[str]:
        if "\n" not in text and self._is_writable(text):
            if not self.style and (self.bare_words or is_text_everywhere(text)):
                yield text
            if self.style == "'":
                yield "'" + text.replace("'", "''") + "'"

    def _is_writable(self, text: str) -> bool:
        return self.can_hold(text) and not _NEEDS_ESCAPE.search(text)

    def _escaped(self, character: str) -> str:
        if character in _ESCAPES or self._is_writable(character):
            return _ESCAPES.get(character, character)
        code = ord(character)
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def is_text_everywhere(plain: str) -> bool:
    return _resolve(yaml.ScalarNode, plain, (True, False)).endswith(":str")


def _reads_as(document: str, text: str) -> bool:
    doubts: Doubts = {}
    with suppress(InputError):
        return parse_yaml(document, "", doubts) == {"k": text, "l": 0} and not doubts
    return False
