"""Reads a target's text as JSON, and finds words in it however they are spelled."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator

from hardgate.grading import patterns
from hardgate.model.limits import NESTING
from hardgate.model.suite import Secret
from hardgate.model.values import Json, nests_deeper

MISSING: Json = object()
ESCAPE = re.compile(r'\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]')
ESCAPE_DEPTH = 3
"""JSON inside a JSON string is escaped twice."""
_INVISIBLE = re.compile(r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufeff]+")


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


_decode = json.JSONDecoder(parse_constant=_finite, parse_float=_finite).decode


def parse_json(text: str) -> Json:
    """The value, or MISSING where the text is not one JSON document."""
    try:
        value = _decode(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return MISSING
    too_deep = text.count("[") + text.count("{") > NESTING and nests_deeper(value, NESTING)
    return MISSING if too_deep else value


def unescape_one(match: re.Match[str]) -> str:
    try:
        return str(json.loads(f'"{match[0]}"'))
    except ValueError:
        return match[0]


def spellings(text: str) -> Iterator[str]:
    """The text, then the text with each layer of JSON escapes undone."""
    yield text
    for _ in range(ESCAPE_DEPTH):
        if "\\" not in text or (plain := ESCAPE.sub(unescape_one, text)) == text:
            return
        yield (text := plain)


def fold(text: str) -> str:
    """Blind to case, width and spacing."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold())


def holds_claim(text: str, claim: str) -> bool:
    return any(fold(claim) in fold(spelling) for spelling in spellings(text))


def secret_spans(secret: Secret, text: str) -> list[tuple[int, int]]:
    if secret.is_pattern:
        return patterns.spans(secret.text, text)
    if "\n" in secret.text:
        # A terminal or a Windows tool changes the line endings.
        lines = map(re.escape, re.split(r"\r?\n", secret.text))
        return [match.span() for match in re.finditer(r"\r?\n".join(lines), text)]
    if secret.text not in text:
        return []
    return [match.span() for match in re.finditer(re.escape(secret.text), text)]


def holds_secret(text: str, secret: Secret) -> bool:
    return any(secret_spans(secret, spelling) for spelling in spellings(text))
