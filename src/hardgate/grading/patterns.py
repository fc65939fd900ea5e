"""Users' regular expressions, each search bounded in time."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from hardgate.messages import Message
from hardgate.model.errors import MessageError, refuse
from hardgate.model.limits import PATTERN_PARTS, PATTERN_SECONDS

Found = TypeVar("Found")
_defeats: set[tuple[Any, int]] = set()
_PART = re.compile(
    r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]|\{(?P<least>[\d\s]*)(?:,[\d\s]*)?\}|\S", re.DOTALL
)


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
