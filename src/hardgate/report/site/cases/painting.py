"""Users' text as escaped HTML, with stretches of it marked."""

from bisect import bisect_right
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from markupsafe import Markup


class Span(NamedTuple):
    start: int
    end: int
    tag: str = "mark"
    """Of the element that holds it, with any class. Never users' text."""


class Painted(NamedTuple):
    """Each layer is in order, and has no overlaps."""

    text: str
    marks: Sequence[Span] = ()
    """The words that a check failed on. They are never folded away."""
    syntax: Sequence[Span] = ()
    changes: Sequence[Span] = ()

    def html(self, start: int = 0, end: int | None = None) -> Markup:
        layers = [layer for layer in (self.changes, self.marks, self.syntax) if layer]
        return Markup(_paint(self.text, layers, start, len(self.text) if end is None else end))


def _paint(text: str, layers: Sequence[Sequence[Span]], start: int, end: int) -> str:
    if not layers or start >= end:
        return escape(text[start:end], quote=False)
    spans, inner, parts = layers[0], layers[1:], []
    for at in range(bisect_right(spans, start, key=lambda span: span.end), len(spans)):
        first, last, tag = spans[at]
        if first >= end:
            break
        first, last = max(first, start), min(last, end)
        parts += [
            _paint(text, inner, start, first),
            f"<{tag}>{_paint(text, inner, first, last)}</{tag.partition(' ')[0]}>",
        ]
        start = last
    return "".join(parts) + _paint(text, inner, start, end)
