"""Shows where forbidden text was found, which the start of a long value would not."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from hardgate.grading import comparing, implied, patterns, texts
from hardgate.grading.subjects import SUBJECTS, Subject
from hardgate.messages import Message
from hardgate.model.errors import InputError
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult
from hardgate.model.values import Json, as_text, to_json

SHOWN_WHOLE = 120
"""A value up to this long is quoted in full, so it needs no context."""
FORBIDDING = ("not_contains", "not_contains_any", "not_matches", implied.CLAIM)
_AROUND, _LONGEST_MATCH = 40, 80


def with_context(check: CheckResult, seen: Observation) -> CheckResult:
    """`check` must be masked already, as a secret that is cut in two can no longer be."""
    if (
        check.status != "fail"
        or check.predicate not in FORBIDDING
        or check.message
        or check.missing
    ):
        return check
    # The failure of a claim never quotes the output, however short.
    if check.predicate != implied.CLAIM and len(to_json(check.actual)) <= SHOWN_WHOLE:
        return check
    # Masking may have left a pattern that no longer compiles.
    with suppress(patterns.UnjudgedError, InputError):
        # A result does not say whether case was ignored, so an exact match is preferred.
        for ignore_case in (False, True):
            for wanted in check.expected if check.predicate.endswith("_any") else [check.expected]:
                for context in _contexts(check, wanted, ignore_case, seen):
                    return replace(check, message=context)
    return check


def _contexts(
    check: CheckResult, wanted: Json, ignore_case: bool, seen: Observation
) -> Iterator[Message]:
    actual, word = check.actual, as_text(wanted)
    if check.predicate == implied.CLAIM:
        for spelling in texts.spellings(actual):
            yield from _literal(spelling, word, texts.fold)
    elif check.predicate == "not_matches":
        for text in map(as_text, actual if isinstance(actual, list) else [actual]):
            if match := patterns.search(word, text, ignore_case):
                yield _excerpt(text, *match.span())
    elif isinstance(actual, str):
        yield from _literal(actual, word, str.casefold if ignore_case else str)
    else:
        kind = SUBJECTS[check.at].read(seen).kind if check.at in SUBJECTS else "value"
        for item in actual:
            if kind == "commands":
                yield from _literal(item, word, str.casefold if ignore_case else str)
            elif comparing.same(item, wanted, ignore_case) or comparing.is_item(
                Subject(actual, kind), item, wanted, ignore_case
            ):
                yield Message("grading.found_item", item=to_json(item))


def _literal(text: str, word: str, fold: Callable[[str], str]) -> Iterator[Message]:
    """Folding changes lengths, so the match's ends are found by bisection."""
    word = fold(word)
    if word in fold(text):
        end = bisect_left(range(len(text)), True, key=lambda n: word in fold(text[:n]))
        size = bisect_left(range(end), True, key=lambda n: word in fold(text[end - n : end]))
        yield _excerpt(text, end - size, end)


def _excerpt(text: str, start: int, end: int) -> Message:
    first, last = max(start - _AROUND, 0), min(end, start + _LONGEST_MATCH) + _AROUND
    excerpt = "…" * (first > 0) + text[first:last] + "…" * (last < len(text))
    return Message("grading.found_in", excerpt=to_json(excerpt))
