"""Users' regular expressions, each search bounded in time."""

from functools import lru_cache
from typing import Any

from hardgate.model.errors import refuse
from hardgate.model.limits import PATTERN_SECONDS


class UnjudgedError(Exception):
    """A check could not be decided either way."""


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, ignore_case: bool = False) -> Any:
    import regex

    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise refuse(
            "bad_pattern",
            f"`{pattern}` is no regular expression: {error}.",
            "Mend it, or use `contains` for plain text.",
        ) from None


def search(pattern: str, text: str, ignore_case: bool = False) -> Any:
    """The first match, or None."""
    try:
        return compile_pattern(pattern, ignore_case).search(text, timeout=PATTERN_SECONDS)
    except TimeoutError:
        raise _too_slow() from None


def spans(pattern: str, text: str) -> list[tuple[int, int]]:
    """Where it matches at least one character."""
    try:
        found = compile_pattern(pattern).finditer(text, timeout=PATTERN_SECONDS)
        return [match.span() for match in found if match[0]]
    except TimeoutError:
        raise _too_slow() from None


def _too_slow() -> UnjudgedError:
    return UnjudgedError(f"the pattern passed the limit of {PATTERN_SECONDS:g} s; simplify it")
