"""Finds in a text the words that failed checks are about."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hardgate.grading import claims, patterns
from hardgate.grading.implied import CLAIM
from hardgate.grading.text import comparable
from hardgate.model.errors import InputError
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult
from hardgate.model.values import Json, as_text
from hardgate.report.site.cases.painting import Span
from hardgate.report.site.cases.stored_values import is_cut, whole_actual

FORBIDDING = ("not_contains", "not_contains_any", "not_matches", CLAIM)
DEMANDING = ("contains", "contains_any", "contains_all", "in_order", "matches")
_LISTS = ("not_contains_any", "contains_any", "contains_all", "in_order")
_MOST_MARKS, _LONGEST_MARK = 8, 200
_PART = 2000
_MARKDOWN = str.maketrans("", "", "*_~'")


def spots(checks: Sequence[CheckResult], text: str) -> list[Span]:
    """The first place of each word that a check forbids or demands, in order."""
    if not checks:
        return []
    found = [span for check in checks for span in _places(check, text)][:_MOST_MARKS]
    marks: list[Span] = []
    for start, end in sorted(found):
        start = max(start, marks[-1].end) if marks else start
        if start < end:
            marks.append(Span(start, min(end, start + _LONGEST_MARK)))
    return marks


def lacking_words(check: CheckResult, actual: Json, *, is_loose: bool = True) -> list[Json]:
    """Empty where that is not known. `is_loose` ignores case, as the check may have done."""
    if is_cut(actual) or is_cut(check.expected):
        return []
    words = _wanted_words(check)
    if isinstance(actual, list) and not is_loose:
        return [word for word in words if word not in actual]
    if not isinstance(actual, str):
        return []
    pairs = ((word, comparable(actual, as_text(word), is_loose)) for word in words)
    return [word for word, (text, wanted) in pairs if wanted not in text]


def narrowed(check: CheckResult, seen: Observation) -> CheckResult:
    """Where it demands several words, to those that it did not find."""
    if check.predicate not in ("contains_all", "in_order"):
        return check
    actual = whole_actual(check, seen)
    lacking = lacking_words(check, actual) or lacking_words(check, actual, is_loose=False)
    return replace(check, expected=lacking) if lacking else check


def _wanted_words(check: CheckResult) -> list[Json]:
    is_list = check.predicate in _LISTS and isinstance(check.expected, list)
    return list(check.expected) if is_list else [check.expected]


def _places(check: CheckResult, text: str) -> Iterator[tuple[int, int]]:
    words = [word for word in map(as_text, _wanted_words(check)) if word]
    # A result does not say whether case was ignored, so an exact match is preferred.
    for is_loose in (False, True):
        places = [_place(check.predicate, word, text, is_loose=is_loose) for word in words]
        if any(places):
            return filter(None, places)
    return iter(())


def _place(predicate: str, word: str, text: str, *, is_loose: bool) -> tuple[int, int] | None:
    if predicate.endswith("matches"):
        # Masking may have left a pattern that no longer compiles.
        with suppress(patterns.UnjudgedError, InputError):
            if match := patterns.search_readable(word, text, is_loose):
                start = match.start() if match.string == text else text.find(match[0])
                return (start, start + len(match[0])) if start >= 0 else None
        return None
    if is_loose:
        return _loose_place(word, text, _claim_fold if predicate == CLAIM else str.casefold)
    for spelling in (word, json.dumps(word)[1:-1]):
        if (start := text.find(spelling)) >= 0:
            return start, start + len(spelling)
    return None


def _loose_place(word: str, text: str, fold: Callable[[str], str]) -> tuple[int, int] | None:
    """Finding the ends folds a text many times over, so it is searched in overlapping parts."""
    wanted, step = fold(word), _PART + 8 * len(word)
    for start in range(0, len(text), step) if wanted else ():
        if span := patterns.folded_span(text[start : start + step + step // 4], wanted, fold):
            return start + span[0], start + span[1]
    return None


def _claim_fold(text: str) -> str:
    return claims.fold(text).translate(_MARKDOWN)
