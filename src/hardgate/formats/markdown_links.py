"""The links and images of a Markdown text. One in code or in a comment is no link."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt

from hardgate.model.lazy_patterns import lazy_pattern

_COMMENT = lazy_pattern(r"<!--(?>(?!<!--|-->|```).)*+-->", re.DOTALL)


class Link(NamedTuple):
    target: str
    """As it was written."""
    line: int


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url


def links_in(text: str) -> Iterator[Link]:
    """HTML is off, since a tag such as `<rules>` would hide the Markdown below it."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    for block in _Parser("commonmark", {"html": False}).enable("table").parse(text):
        line = block.map[0] + 1 if block.map else 1
        for token in block.children or ():
            line += token.type in ("softbreak", "hardbreak")
            if target := token.attrs.get("href") or token.attrs.get("src"):
                yield Link(str(target), line)
