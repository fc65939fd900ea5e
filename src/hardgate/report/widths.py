"""Fits text into a terminal's columns, in any script.

wcwidth is imported on use, as the Action loads this module before anything is installed.
"""

from collections.abc import Iterator

from hardgate.report.plain import plain


def width_of(text: str) -> int:
    from wcwidth import width

    return width(text)


def pad(text: str, width: int, *, right: bool) -> str:
    gap = " " * (width - width_of(text))
    return gap + text if right else text + gap


def shorten(text: str, width: int) -> str:
    from wcwidth import clip

    return text if width_of(text) <= width else clip(text, 0, width - 1).rstrip() + "…"


def wrap(text: str, width: int) -> list[str]:
    """Harmless lines."""
    lines = [""]
    for word in _words(plain(text)):
        if lines[-1].strip() and width_of(lines[-1] + word.rstrip(" ")) > width:
            lines.append("")
        lines[-1] += word
    # A break may have brought `::` to the start of a line.
    return [plain(line.rstrip(" ")) for line in lines]


def _words(text: str) -> Iterator[str]:
    """Unicode's rules keep Chinese punctuation off the start of a line. They would also break a
    path, an address or a flag, which must stay whole to be pasted."""
    from wcwidth import iter_line_breaks

    start = 0
    for end in (place.index for place in iter_line_breaks(text)):
        if end == len(text) or text[end - 1] == " " or not text[end - 1 : end + 1].isascii():
            yield text[start:end]
            start = end
