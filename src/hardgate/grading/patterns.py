"""Searches text: for users' patterns in bounded time, and for words however they are spelled."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from hardgate.messages import Message
from hardgate.model.errors import MessageError, refuse
from hardgate.model.limits import PATTERN_PARTS, PATTERN_SECONDS
from hardgate.model.suite import Secret

Found = TypeVar("Found")
_defeats: set[tuple[Any, int]] = set()
_PART = re.compile(
    r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]|\{(?P<least>[\d\s]*)(?:,[\d\s]*)?\}|\S", re.DOTALL
)
ESCAPE = re.compile(r'\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]')
ESCAPE_DEPTH = 3
"""JSON inside a JSON string is escaped twice."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_INVISIBLE = re.compile(r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufeff]+")


class UnjudgedError(MessageError):
    """A check could not be decided either way."""


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, ignore_case: bool = False) -> Any:
    import regex

    refuse_oversized(pattern)
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        message = Message("grading.bad_pattern", pattern=pattern, error=str(error))
        raise refuse("bad_pattern", message) from None


def refuse_oversized(pattern: str) -> None:
    if _parts(pattern) > PATTERN_PARTS:
        message = Message("grading.oversized_pattern", pattern=pattern, limit=PATTERN_PARTS)
        raise refuse("limit", message)


def search(pattern: str, text: str, ignore_case: bool = False) -> Any:
    """The first match, or None."""
    compiled = compile_pattern(pattern, ignore_case)
    return _timed(compiled, text, lambda: compiled.search(text, timeout=PATTERN_SECONDS))


def _timed(compiled: Any, text: str, work: Callable[[], Found]) -> Found:
    """One output is searched again for each field that is masked, so a defeat is remembered."""
    if not _defeats or (compiled, hash(text)) not in _defeats:
        try:
            return work()
        except (TimeoutError, MemoryError):
            _defeats.add((compiled, hash(text)))
    raise UnjudgedError(Message("grading.slow_pattern", seconds=PATTERN_SECONDS))


def _parts(pattern: str) -> int:
    """The library writes repeats out as it compiles, which no timeout covers."""
    outer, size, last = list[int](), 0, 0
    for part in _PART.finditer(pattern):
        if part[0] == "(":
            outer.append(size)
            size = last = 0
        elif part[0] == ")" and outer:
            size, last = outer.pop() + size, size
        elif part[0] == "+" or part["least"] is not None:
            least = 1 if part[0] == "+" else int("".join(part["least"].split())[-18:] or 0)
            size, last = size + last * least, last * (least + 1)
        else:
            size, last = size + 1, 1
        if size > PATTERN_PARTS:
            break
    return size + sum(outer)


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
    """Where it matches at least one character."""
    if secret.is_pattern:
        compiled = compile_pattern(secret.text)
        found = compiled.finditer(text, timeout=PATTERN_SECONDS)
        return _timed(compiled, text, lambda: [match.span() for match in found if match[0]])
    if "\n" in secret.text:
        # A terminal or a Windows tool changes the line endings.
        lines = map(re.escape, re.split(r"\r?\n", secret.text))
        return [match.span() for match in re.finditer(r"\r?\n".join(lines), text)]
    if secret.text not in text:
        return []
    return [match.span() for match in re.finditer(re.escape(secret.text), text)]


def holds_secret(text: str, secret: Secret) -> bool:
    return any(secret_spans(secret, spelling) for spelling in spellings(text))


def require_readable(text: str, forbidden: str) -> None:
    """Text in another encoding, such as GBK, arrives mostly as U+FFFD, and no search finds a word
    in that. One broken character among sound ones hides nothing."""
    size = len(_NOT_ASCII.findall(forbidden))
    for line in text.split("\n") if size and "\ufffd" in text else ():
        lost, others = line.count("\ufffd"), len(_NOT_ASCII.findall(line))
        if lost and others >= size and 3 * lost >= others:
            raise UnjudgedError(Message("grading.not_utf8"))
