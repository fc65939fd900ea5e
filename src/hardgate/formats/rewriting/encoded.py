"""A file's text as its reader sees it, and the way back to its bytes."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate

from hardgate.formats.rewriting.nodes import Splice, UnwritableError
from hardgate.formats.source import decode, encoding_of, with_plain_line_ends
from hardgate.messages import Message, Name
from hardgate.model.errors import InputError
from hardgate.model.lazy_patterns import lazy_pattern

_LINE_END = lazy_pattern(r"\r\r\n|\r\n|\r|\n")
_WITHOUT_MARK = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}


class EncodedText:
    def __init__(self, content: bytes, shown: str, encoding: str | None) -> None:
        self._content, self._shown, self._named = content, shown, encoding
        self._written = decode(content, shown, encoding)
        codec = encoding_of(content, encoding)
        self.codec = _WITHOUT_MARK.get(codec, codec)
        self.text = with_plain_line_ends(self._written)
        """Splices count from this."""
        self._ends = _LINE_END.findall(self._written)
        self._breaks = [found.start() for found in re.finditer("\n", self.text)]
        self._dropped = [0, *accumulate(len(end) - 1 for end in self._ends)]

    def can_hold(self, text: str) -> bool:
        try:
            return text.encode(self.codec).decode(self.codec) == text
        except UnicodeError:
            return False

    def line_of(self, position: int) -> int:
        return bisect_left(self._breaks, position) + 1

    def line_start(self, line: int) -> int:
        return self._breaks[line - 2] + 1 if line > 1 else 0

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        """Raises UnwritableError. It is read back, as a guessed encoding depends on the text."""
        edits = [self._as_written(splice) for splice in sorted(set(splices))]
        with suppress(UnicodeError, InputError):
            content = b"".join(self._pieces(edits))
            if decode(content, self._shown, self._named) == applied(self._written, edits):
                return content
        raise UnwritableError(Message("update.left.encoding", encoding=Name(self.codec)))

    def _as_written(self, splice: Splice) -> Splice:
        """New lines end as the line that the old value starts on."""
        first, last = (bisect_left(self._breaks, place) for place in (splice.start, splice.end))
        line_end = self._ends[min(first, len(self._ends) - 1)] if self._ends else "\n"
        start, end = splice.start + self._dropped[first], splice.end + self._dropped[last]
        return Splice(start, end, splice.text.replace("\n", line_end))

    def _pieces(self, edits: list[Splice]) -> Iterator[bytes]:
        """The old bytes are copied, as some encodings have two forms of one character."""

        def size(start: int, end: int) -> int:
            return len(self._written[start:end].encode(self.codec))

        # What the text does not account for is the byte-order mark.
        offset, copied, position = len(self._content) - size(0, len(self._written)), 0, 0
        for start, end, text in edits:
            offset += size(position, start)
            yield from (self._content[copied:offset], text.encode(self.codec))
            copied = offset = offset + size(start, end)
            position = end
        yield self._content[copied:]


def applied(text: str, splices: Iterable[Splice]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])
