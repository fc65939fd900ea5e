"""Users' regular expressions, each search bounded in time."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from hardgate.model.errors import MessageError, refuse
from hardgate.model.limits import PATTERN_PARTS, PATTERN_SECONDS
from hardgate.model.values import clip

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
        raise refuse(
            "bad_pattern",
            f"`{pattern}` is no regular expression: {error}.",
            "Fix it, or use `contains` for plain text.",
        ) from None


def refuse_oversized(pattern: str) -> None:
    if _parts(pattern) > PATTERN_PARTS:
        raise refuse(
            "limit",
            f"The repeats in `{clip(pattern, 80)}` pass the limit of {PATTERN_PARTS:,} parts.",
            "Use `*` or `+`, and check the size with `length`.",
        )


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
    if _defeats and (compiled, hash(text)) in _defeats:
        raise _too_slow()
    try:
        return work()
    except (TimeoutError, MemoryError):
        _defeats.add((compiled, hash(text)))
        raise _too_slow() from None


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


def _too_slow() -> UnjudgedError:
    return UnjudgedError(f"the pattern passed the limit of {PATTERN_SECONDS:g} s; simplify it")
