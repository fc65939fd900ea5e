"""Searches text: for users' patterns in bounded time, and for words however they are spelled."""

import json
import re
import unicodedata
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Set
from functools import lru_cache
from typing import Any, TypeVar

from hardgate.grading.text import View, readable, view_of
from hardgate.messages import Message
from hardgate.model.errors import InputError, MessageError, refuse
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.limits import PATTERN_PARTS, PATTERN_SECONDS

Found = TypeVar("Found")
_defeats: set[tuple[Any, int]] = set()
_PART = lazy_pattern(
    r"\\.|\[\^?\]?(?>\[:\w+:\]|\\.|[^]\\])*+\]|\{(?P<least>[\d\s]*)(?:,[\d\s]*)?\}|\S", re.DOTALL
)
ESCAPE = lazy_pattern(r'\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]')
ESCAPE_DEPTH = 3
"""JSON inside a JSON string is escaped twice."""
_NOT_ASCII = lazy_pattern(r"[^\x00-\x7f]")
_INVISIBLE = lazy_pattern(r"[\s\u00ad\u200b-\u200f\u2060-\u2064\ufeff]+")
WORD_CHARACTER = r"[^\W_\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff]"
"""Chinese, Japanese and Korean have no edges between words, so a word may touch them."""
_ESCAPED = r"\\(?:[pPN]\{[^}]*\}|[pP].|x\w\w|u\w{4}|U\w{8}|0[0-7]{0,2}|.)"
_ESCAPED_OR_CLASS = lazy_pattern(rf"{_ESCAPED}|\[\^?\]?(?>\[:\w+:\]|\\.|[^]\\])*+\]", re.DOTALL)
_PRINTABLE = "".join(map(chr, range(0x20, 0x7F)))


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


def last_match(pattern: str, text: str, ignore_case: bool) -> Any:
    """The last that is not empty, since `.*` also matches at the very end. Else None."""
    compiled = compile_pattern(pattern, ignore_case)
    found = (m for m in compiled.finditer(text, timeout=PATTERN_SECONDS) if m[0] or any(m.groups()))
    return _timed(compiled, text, lambda: next(iter(deque(found, maxlen=1)), None))


def search_readable(pattern: str, text: str, ignore_case: bool, *, trim: bool = False) -> Any:
    """The first match in the text as a reader sees it. `trim` also tries it without its outer
    white space."""
    view = view_of_pattern(pattern)
    pattern, text = readable(pattern, view), readable(text, view)
    texts = dict.fromkeys((text, text.strip())) if trim else (text,)
    return next(filter(None, (search(pattern, each, ignore_case) for each in texts)), None)


@lru_cache(maxsize=4096)
def view_of_pattern(pattern: str) -> View:
    """A character has many spellings, so each escape and class is asked what it matches."""
    classes = _ESCAPED_OR_CLASS.findall(pattern)
    atoms = _with_escapes(classes)
    # `\r?\n` and `[^\r\n]` take either line end, and so name neither.
    demanded = _ESCAPED_OR_CLASS.findall(pattern.replace("\\r?", ""))
    line_ends = _with_escapes([each for each in demanded if _singles_out(each, "\r", "\n")])

    def names(character: str, ordinary: str = _PRINTABLE, among: Set[str] = atoms) -> bool:
        return any(_singles_out(atom, character, ordinary) for atom in among)

    # Such as `\[[0-9;]*m`, a colour code without its first character.
    names_tail = (
        "\\[" in atoms and search(pattern, "[0m[31m[1;32m") and not search(pattern, "[0x[31][am")
    )
    # NFC replaces some single characters, and would move the end of a range such as U+F900's.
    listed = ESCAPE.sub(unescape_one, "".join(classes))
    names_replaced = not all(unicodedata.is_normalized("NFC", each) for each in listed)
    written = view_of(pattern)
    return View(
        written.escape_codes or names("\x1b") or bool(names_tail),
        written.carriage_returns or names("\r", among=line_ends),
        written.combining_marks or names_replaced or names("\u0301", "e\u00e9\u0436\u4e2d"),
    )


def _with_escapes(classes: list[str]) -> set[str]:
    return {*classes, *(found for each in classes for found in re.findall(_ESCAPED, each))}


def _singles_out(atom: str, character: str, ordinary: str) -> bool:
    """It matches that character and no ordinary one, or the other way round."""
    try:
        matches = compile_pattern(atom).fullmatch
    except InputError:  # A back-reference means nothing by itself.
        return False
    return all(bool(matches(other)) != bool(matches(character)) for other in ordinary)


def spans(pattern: str, text: str) -> list[tuple[int, int]]:
    """Where it matches at least one character."""
    compiled = compile_pattern(pattern)
    found = compiled.finditer(text, timeout=PATTERN_SECONDS)
    return _timed(compiled, text, lambda: [match.span() for match in found if match[0]])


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
    """Blind to case, width and spacing. A claim's key is a digest of this."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold())


def folded_span(text: str, word: str, fold: Callable[[str], str]) -> tuple[int, int] | None:
    """Of a word that is folded already. Folding changes lengths, so bisection finds the ends."""
    if word not in fold(text):
        return None
    end = bisect_left(range(len(text)), True, key=lambda n: word in fold(text[:n]))
    size = bisect_left(range(end), True, key=lambda n: word in fold(text[end - n : end]))
    return end - size, end


def require_readable(text: str, forbidden: str) -> None:
    """Text in another encoding, such as GBK, arrives mostly as U+FFFD, and no search finds a word
    in that. One broken character among sound ones hides nothing."""
    size = len(_NOT_ASCII.findall(forbidden))
    for line in text.split("\n") if size and "\ufffd" in text else ():
        lost, others = line.count("\ufffd"), len(_NOT_ASCII.findall(line))
        if lost and others >= size and 3 * lost >= others:
            raise UnjudgedError(Message("grading.not_utf8"))
