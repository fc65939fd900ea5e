"""Fits text into a terminal's columns, in any script."""

from collections.abc import Iterator

import wcwidth

from hardgate.report.plain import plain


def shorten(text: str, width: int) -> str:
    if wcwidth.width(text) <= width:
        return text
    return wcwidth.clip(text, 0, width - 1).rstrip() + "…"


def wrap(text: str, width: int) -> list[str]:
    """Harmless lines."""
    lines = [""]
    for word in _words(plain(text)):
        if lines[-1].strip() and wcwidth.width(lines[-1] + word.rstrip(" ")) > width:
            lines.append("")
        lines[-1] += word
    # A break may have brought `::` to the start of a line.
    return [plain(line.rstrip(" ")) for line in lines]


def _words(text: str) -> Iterator[str]:
    """Unicode's rules keep Chinese punctuation off the start of a line. They would also break a
    path, an address or a flag, which must stay whole to be pasted."""
    start = 0
    for end in (place.index for place in wcwidth.iter_line_breaks(text)):
        if end == len(text) or text[end - 1] == " " or not text[end - 1 : end + 1].isascii():
            yield text[start:end]
            start = end
