"""Reads the manual's Markdown: its fenced blocks, links and headings."""

import re
import textwrap
from typing import NamedTuple

from support.project import REPOSITORY

PAGES = sorted(
    [
        *REPOSITORY.glob("*.md"),
        *REPOSITORY.glob("docs/**/*.md"),
        *REPOSITORY.glob("fixtures/**/README.md"),
    ]
)
_FENCE = re.compile(
    r"^ *(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n(?P<body>.*?)^ *(?P=fence)[`~]* *$",
    re.MULTILINE | re.DOTALL,
)


class Block(NamedTuple):
    title: str
    text: str
    line: int


def page_name(page):
    return page.relative_to(REPOSITORY).as_posix()


def titled_blocks(markdown):
    return [
        Block(title[1], textwrap.dedent(fence["body"]), markdown.count("\n", 0, fence.start()) + 1)
        for fence in _FENCE.finditer(markdown)
        if (title := re.search(r'title="([^"]+)"', fence["info"]))
    ]


def links(markdown):
    prose = re.sub(r"(`+).+?\1", "code", _FENCE.sub("", markdown))
    patterns = (r"\]\(<?([^)\s>]+)", r'(?:href|src|srcset)="([^"]+)"', r"(?m)^\[[^\]]+\]: +(\S+)")
    return [link for pattern in patterns for link in re.findall(pattern, prose)]


def anchors(markdown):
    """As GitHub names them: a repeated heading gets -1, -2 and so on."""
    found = set()
    for heading in re.findall(r"(?m)^#+ +(.+?) *$", _FENCE.sub("", markdown)):
        words = re.sub(r"\]\([^)]*\)", "", heading).lower()
        anchor = plain = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{plain}-{repeats}"
        found.add(anchor)
    return found
