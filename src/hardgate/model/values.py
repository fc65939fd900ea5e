"""JSON values as users wrote them, their text and their digests."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Self, TypeAlias

Json: TypeAlias = Any
"""None, a bool, a number, a string, or a list or string-keyed dict of these."""


class Written:
    """A value that remembers its spelling, so that `1.10` reaches a target as `1.10`."""

    text: str

    def spelled(self, text: str) -> Self:
        self.text = text
        return self


class WrittenInt(Written, int):
    pass


class WrittenFloat(Written, float):
    pass


class WrittenList(Written, list[Json]):
    pass


class WrittenDict(Written, dict[str, Json]):
    pass


class WrittenWord(Written):
    """`TRUE`, `False` or `NULL`. Python allows no subclass of their values, so this stands in."""

    def __init__(self, value: bool | None) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(bool(self.value))

    def __float__(self) -> float:
        return float(int(self))

    def __eq__(self, other: object) -> bool:
        return bool(self.value == plain(other) or self.text == other)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return self.text


def plain(value: Json) -> Json:
    """The value that a `WrittenWord` stands for. Any other is as it was."""
    return value.value if isinstance(value, WrittenWord) else value


def _word_value(value: object) -> bool | None:
    if not isinstance(value, WrittenWord):
        raise TypeError(f"{type(value).__name__} is no JSON value")
    return value.value


class Heading(str):
    """A Markdown heading that serves as an id. Unlike an id that was given, it may repeat."""


class FixturePath(str):
    """A path to grading material, which stays on the suite's side whatever tree is under test."""


_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_word_value).encode
_encode_sorted = json.JSONEncoder(
    sort_keys=True, check_circular=False, separators=(",", ":"), default=_word_value
).encode


def to_json(value: Json) -> str:
    return _encode(value)


def json_line(value: Json) -> bytes:
    """For a program to read. Half a surrogate pair is written as its escape."""
    line = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_word_value)
    return unbroken(line.encode("utf-8", "backslashreplace"))


def unbroken(line: bytes) -> bytes:
    """JSON without the characters at which other programs split lines."""
    for character in () if line.isascii() else "\x85\u2028\u2029":
        line = line.replace(character.encode(), b"\\u%04x" % ord(character))
    return line


def as_text(value: Json) -> str:
    """A string as it is; anything else as it was written, or as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, Written):
        return value.text
    return _encode(value)


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def type_name(value: Json) -> str:
    """The JSON Schema name of a value's type."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "number"
    if isinstance(value, str):
        return "string"
    return "object" if isinstance(value, dict) else "array"


def field_at(value: Json, *keys: str) -> Json:
    """None where a key is missing, or what should hold it is no mapping."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def nests_deeper(value: Json, limit: int) -> bool:
    """Whether it has more levels of lists and mappings than that."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            item
            for outer in level
            for item in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(item, (dict, list))
        ]
        if not level:
            return False
    return True


def digest(value: Json) -> str:
    """Identifies a value whatever the order of its keys."""
    return digest_bytes(_encode_sorted(value).encode("ascii"))


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
