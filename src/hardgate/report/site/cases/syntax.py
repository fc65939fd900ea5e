"""Highlights code."""

from functools import lru_cache
from typing import TYPE_CHECKING

from hardgate.report.site.cases.painting import Span

if TYPE_CHECKING:
    from pygments.lexer import Lexer  # type: ignore[import-untyped]

# A lexer has no time limit, and some take quadratic time on a long line.
_MOST_CHARACTERS, _LONGEST_LINE = 30_000, 1000
_COLOURS = {
    "Comment": "remark",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Literal.String": "string",
    "Literal.Number": "number",
    "Name.Function": "name",
    "Name.Class": "name",
    "Name.Tag": "name",
    "Name.Builtin": "name",
    "Name.Decorator": "name",
}


@lru_cache(64)
def syntax(code: str, language: str = "", file: str = "") -> tuple[Span, ...]:
    """By the language of its fence, else by its file's name. Empty where neither is known."""
    lexer = _by_language(language) or _by_suffix(file.rpartition(".")[2])
    too_long = len(code) > _MOST_CHARACTERS or max(map(len, code.split("\n"))) > _LONGEST_LINE
    if lexer is None or too_long:
        return ()
    spans: list[Span] = []
    at = 0
    for _, kind, text in lexer.get_tokens_unprocessed(code.removesuffix("\n") + "\n"):
        start, at = at, min(at + len(text), len(code))
        if start < at and (tag := _tag(str(kind))):
            if spans and spans[-1][1:] == (start, tag):
                start = spans.pop().start
            spans.append(Span(start, at, tag))
    return tuple(spans)


@lru_cache(256)
def _tag(kind: str) -> str:
    found = (colour for name, colour in _COLOURS.items() if kind.startswith(f"Token.{name}"))
    return next((f'span class="code-{colour}"' for colour in found), "")


@lru_cache(256)
def _by_language(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name  # type: ignore[import-untyped]
    from pygments.util import ClassNotFound  # type: ignore[import-untyped]

    try:
        return get_lexer_by_name(language) if language else None
    except ClassNotFound:
        return None


@lru_cache(256)
def _by_suffix(suffix: str) -> "Lexer | None":
    from pygments.lexers import find_lexer_class_for_filename

    found = find_lexer_class_for_filename(f"answer.{suffix}") if suffix else None
    return found() if found else None
