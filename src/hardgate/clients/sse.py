"""Reads server-sent events, as the HTML standard defines them, from bytes as they arrive."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from hardgate.model.lazy_patterns import lazy_pattern

_LINE_END = lazy_pattern(r"\r\n?|\n")


class Event(NamedTuple):
    name: str
    """Its `event` field. Most have none."""
    data: str
    seconds: float = 0.0
    """From the start of the request to its arrival."""


class EventParser:
    def __init__(self) -> None:
        # A stream is always UTF-8, whatever its content type says.
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._after_return = False
        self._line: list[str] = []
        self._name, self._data = "", list[str]()
        self.ignored: list[str] = []
        """Comments, and the lines of other fields."""

    def feed(self, chunk: bytes, seconds: float) -> Iterator[Event]:
        """The events that this chunk completes."""
        if not (text := self._decoder.decode(chunk)):
            return
        # A carriage return ends its line at once, though its line feed may come in the next chunk.
        *ends, rest = _LINE_END.split(text.removeprefix("\n") if self._after_return else text)
        self._after_return = text.endswith("\r")
        for end in ends:
            line, self._line = "".join([*self._line, end]), []
            if line:
                self._take(line)
                continue
            # A browser drops an event without data, but its name may tell of an error or the end.
            if self._data or self._name:
                yield Event(self._name, "\n".join(self._data), seconds)
            self._name, self._data = "", []
        self._line.append(rest)

    def unfinished(self) -> Event | None:
        """Once the stream has closed, what there is of an event that no blank line ended."""
        line, self._line = "".join(self._line), []
        if line:
            self._take(line)
        is_begun = self._data or self._name or (line and not line.startswith(":"))
        return Event(self._name, "\n".join(self._data)) if is_begun else None

    def _take(self, line: str) -> None:
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.removeprefix(" ")
        else:
            self.ignored.append(line)
