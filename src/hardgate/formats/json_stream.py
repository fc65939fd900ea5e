"""Reads a large JSON file piece by piece. The streaming libraries refuse the `NaN` that Python's
eval tools write, so the standard decoder reads each piece."""

import io
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TextIO

from hardgate.formats.source import Source, open_binary, too_deep, too_large
from hardgate.messages import Message, Name
from hardgate.model import limits
from hardgate.model.errors import InputError, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.values import Json

Keys = tuple[str, ...]
"""The way to a value. `*` stands for an item of a list."""
_CHUNK = 1 << 18
_LONGEST_NUMBER = 64
_NOT_SPACE = lazy_pattern(r"[^ \t\r\n\ufeff]")
_decode_at = json.JSONDecoder().raw_decode


def members(source: Source, opened: Collection[Keys]) -> Iterator[tuple[Keys, Json, int]]:
    """The values in one document, each with its line. Lists come item by item, and the `opened`
    objects, such as `()` for the whole, member by member."""
    with _reading(source) as reader:
        yield from reader.walk((), opened)
        if reader.peek():
            raise reader.refusal("Extra data")


def documents(source: Source) -> Iterator[tuple[Json, int]]:
    """The values of JSON Lines, each with its line."""
    with _reading(source) as reader:
        while reader.peek():
            yield reader.value()


@contextmanager
def _reading(source: Source) -> Iterator["_Reader"]:
    with open_binary(source.path, source.shown) as binary:
        try:
            encoding = json.detect_encoding(binary.read(4))
            binary.seek(0)
            with io.TextIOWrapper(binary, encoding, newline="") as text:
                yield _Reader(text, source)
        except UnicodeError:
            message = Message("formats.undecodable", encoding=Name(encoding))
            raise refuse("bad_encoding", message, place=source.place()) from None


class _Reader:
    def __init__(self, text: TextIO, source: Source) -> None:
        self._text, self._source = text, source
        self._buffer, self._at, self._line = "", 0, 1

    def walk(self, keys: Keys, opened: Collection[Keys]) -> Iterator[tuple[Keys, Json, int]]:
        first = self.peek()
        if first == "{" and keys in opened:
            for _ in self._items("}"):
                name, _ = self.value()
                self._take(":")
                yield from self.walk((*keys, str(name)), opened)
        elif first == "[" and keys[-1:] != ("*",):
            for _ in self._items("]"):
                yield from self.walk((*keys, "*"), opened)
        else:
            yield keys, *self.value()

    def peek(self) -> str:
        """The next character that is no space. Empty at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._advance(len(self._buffer))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def value(self) -> tuple[Json, int]:
        self.peek()
        while True:
            try:
                value, end = _decode_at(self._buffer, self._at)
            except RecursionError:
                raise too_deep(self._source.place(self._line)) from None
            except ValueError as error:
                cause, at = getattr(error, "msg", str(error)), getattr(error, "pos", self._at)
                is_open = cause.startswith("Unterminated") or self._is_near_end(at)
                if is_open and self._read_more():
                    continue
                raise self.refusal(None if is_open else cause.removesuffix(" at")) from None
            # A number may go on in the next chunk.
            if not (self._is_near_end(end) and self._read_more()):
                line = self._line
                self._advance(end)
                return value, line

    def refusal(self, cause: str | None) -> InputError:
        """With no `cause`, the file ends too early."""
        message = (
            Message("eval_log.bad_json", cause=cause) if cause else Message("eval_log.cut_off")
        )
        return refuse("bad_json", message, place=self._source.place(self._line))

    def _items(self, closing: str) -> Iterator[None]:
        self._at += 1
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._take(closing)

    def _take(self, character: str) -> None:
        if (found := self.peek()) != character:
            raise self.refusal(found and f"Expecting '{character}'")
        self._at += 1

    def _is_near_end(self, at: int) -> bool:
        return at > len(self._buffer) - _LONGEST_NUMBER

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Each read doubles an unfinished value, so that decoding it again stays linear."""
        pending = len(self._buffer) - self._at
        if pending > limits.FILE_BYTES:
            raise too_large(self._source.shown)
        if more := self._text.read(max(_CHUNK, pending)):
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)
