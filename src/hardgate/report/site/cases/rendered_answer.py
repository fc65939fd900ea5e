"""An answer's Markdown as HTML that loads nothing, runs nothing and adds no heading or id."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from hardgate.report.site import links
from hardgate.report.site.cases.painting import Painted
from hardgate.report.site.cases.syntax import syntax
from hardgate.report.site.cases.words import say

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MOST_CHARACTERS = 20_000
_MOST_GROWTH = 20
"""One long reference, used many times, could fill the page."""
_HAS_MARKDOWN = re.compile(
    r"^ {0,3}(?:#{1,6} |[-*+] |\d{1,3}[.)] |> |```|~~~|\|.*\|)|(?<!\*)\*\*[^*\s]|`[^`\n]+`|\]\(",
    re.MULTILINE,
)


def rendered(text: str) -> Markup:
    """Empty where it has no Markdown, or is too long."""
    is_json = text.lstrip().startswith(("{", '["', "[{"))
    if is_json or len(text) > MOST_CHARACTERS or not _HAS_MARKDOWN.search(text):
        return Markup()
    html = _html(text, say("site_case.image"))
    return Markup(html if len(html) <= _MOST_GROWTH * len(text) + 2000 else "")


@lru_cache(64)
def _html(text: str, image: str) -> str:
    tokens = _parser().parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "p"
            token.attrs = {"class": "heading"} if token.type == "heading_open" else {}
        elif token.type == "table_open":
            token.attrs = {"tabindex": "0"}
        _defuse(token.children or (), image)
    return str(_parser().renderer.render(tokens, _parser().options, {}))


def _defuse(inline: Sequence["Token"], image: str) -> None:
    """An image becomes its description, and any link but one to a web address becomes text."""
    tag = "span"
    for at, token in enumerate(inline):
        if token.type == "image":
            token.type, token.content = "text", f"[{image} {token.content}".rstrip() + "]"
        elif token.type == "link_open":
            address = links.web_address(str(token.attrs["href"]))
            tag = token.tag = "a" if address and inline[at + 1].type != "link_close" else "span"
            safe = {"href": address or "", "title": address or "", "rel": "noreferrer nofollow"}
            token.attrs = {**safe} if tag == "a" else {}
        elif token.type == "link_close":
            token.tag = tag


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def fence(_renderer: object, tokens: Sequence["Token"], at: int, *_: object) -> str:
        code, language = tokens[at].content, "".join(tokens[at].info.lower().split()[:1])
        return f"<pre><samp>{Painted(code, syntax=syntax(code, language)).html()}</samp></pre>\n"

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True, "xhtmlOut": False})
    parser.add_render_rule("fence", fence)
    parser.add_render_rule("code_block", fence)
    return parser.enable(["table", "strikethrough"])
