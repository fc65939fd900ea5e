"""Says in one line why a check or a case did not pass."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from hardgate.grading import claims, comparing, implied, patterns
from hardgate.grading.lookalikes import hidden_difference
from hardgate.grading.subjects import MISSING, SUBJECTS, Subject, Subjects
from hardgate.grading.text import comparable
from hardgate.grading.turns import within_turn
from hardgate.messages import Argument, Figure, Keyword, Message, Name, verbatim
from hardgate.model.errors import InputError
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult, Result
from hardgate.model.values import Json, as_text, clip, to_json, type_name

_FIELDS_SHOWN = 4
_SHOWN_WHOLE = 120
"""A value up to this long is quoted in full, so it needs no context."""
_FORBIDDING = ("not_contains", "not_contains_any", "not_matches", implied.CLAIM)
_AROUND, _LONGEST_MATCH = 40, 80
_FOUND = ("grading.found_in", "grading.found_item")
_WITHHELD = Message("common.withheld")


class Mismatch(NamedTuple):
    """Where a check of equality failed, with its values as they are shown."""

    at: str
    """A `Name`, unless it holds a key of the expected value."""
    expected: Message | str
    actual: Message | str


def describe_failure(check: CheckResult) -> Message:
    """Such as `$.status: UNCONFIRMED → OFFICIAL`: the subject, what was expected, what came."""
    return with_turn(check, _described(check))


def with_turn(check: CheckResult, said: Message) -> Message:
    """A leak's own message names its turn already."""
    if check.turn is None or said.id == "turns.in_turn":
        return said
    return Message("turns.in_turn", n=check.turn, message=said)


def _described(check: CheckResult) -> Message:
    name, at, note = Name(check.name), subject_of(check), check.message
    expected, actual = shown_value(check.expected), shown_value(actual_of(check))
    is_bare = check.predicate in ("", "never_print")
    if is_bare and note:
        return note
    if check.status == "pending":
        question = _WITHHELD if is_bare else expected
        return Message("decision.failure.pending", check=name, expected=question)
    if check.status == "error":
        return Message("decision.failure.unjudged", check=name, cause=note or _WITHHELD)
    if is_bare:
        return Message("decision.failure.did_not_hold", check=name)
    if check.predicate == "schema" and note:
        return Message("decision.failure.schema", at=at, cause=note)
    if check.predicate in ("equals", "has_fields"):
        changes = [
            Message("decision.failure.change", **m._asdict())
            for m in mismatches(check)[:_FIELDS_SHOWN]
        ]
        said = Message("decision.failure.changes", changes=changes or [name])
    elif check.predicate == "forbidden_claims":
        said = Message("decision.failure.claim", claim=expected)
    elif check.predicate == "ranking":
        said = Message("decision.failure.change", at=name, expected=expected, actual=actual)
    else:
        if note and note.id in _FOUND:
            actual, note = note, None
        predicate = Keyword(check.predicate)
        said = Message(
            "decision.failure.predicate",
            at=at,
            predicate=predicate,
            expected=expected,
            actual=actual,
        )
    key = "decision.failure.missing_because" if check.missing else "decision.failure.with_note"
    return Message(key, failure=said, note=note) if note else said


def subject_of(check: CheckResult) -> str:
    """Such as `output /Answer: (.)/`. A pattern is users' text, and no `Name`."""
    return (
        f"{check.at} /{clip(check.extract, _LONGEST_MATCH)}/" if check.extract else Name(check.at)
    )


def actual_of(check: CheckResult) -> Json:
    return MISSING if check.missing else check.actual


def mismatches(check: CheckResult) -> list[Mismatch]:
    at, actual = subject_of(check), actual_of(check)
    if check.predicate == "has_fields" and isinstance(actual, dict):
        return list(_field_mismatches(at, check.expected, actual))
    equality = check.predicate in ("equals", "has_fields")
    return [_mismatch(at, check.expected, actual)] if equality else []


def first_unmet(result: Result) -> CheckResult | None:
    """The first thing that went wrong: a crash, else a hard gate, else any check."""
    return min(
        result.unmet,
        key=lambda c: (bool(c.predicate), not c.gate, c.status != "fail"),
        default=None,
    )


def why(result: Result, check: CheckResult | None = None) -> Message:
    """By `check`, or else by the first thing that went wrong."""
    check = check or first_unmet(result)
    if result.message or not check:
        said = result.message or verbatim(Keyword(result.status))
    elif result.crashed and check.status == "fail" and not (check.predicate or check.message):
        said = Message("decision.failure.crashed")  # `store: status` has withheld how.
    else:
        said = describe_failure(check)
    trials = trials_passed(result)
    return Message("decision.failure.with_note", failure=said, note=trials) if trials else said


def trials_passed(result: Result) -> Message | None:
    passes, trials = result.trial_passes, result.trial_count
    return Message("decision.failure.trials", passes=passes, trials=trials) if trials > 1 else None


def _field_mismatches(path: str, expected: Json, actual: Json) -> Iterator[Mismatch]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from _field_mismatches(f"{path}.{key}", value, actual.get(key, MISSING))
    elif not comparing.has_fields(actual, expected):
        yield _mismatch(path, expected, actual)


def _mismatch(at: str, expected: Json, actual: Json) -> Mismatch:
    """Values that would look alike are shown so that they differ."""
    if isinstance(expected, str) and isinstance(actual, str):
        actual, expected = comparable(actual, expected)
    before, after = shown_value(expected), shown_value(actual)
    if before == after and type_name(expected) != type_name(actual):
        before, after = (
            Message(
                "decision.failure.typed", value=before, type=Message(f"common.json_type.{name}")
            )
            for name in map(type_name, (expected, actual))
        )
    elif before == after and isinstance(expected, str):
        before, after = map(shown_value, _around_difference(expected, actual))
    return Mismatch(at, before, after)


def _around_difference(expected: str, actual: str) -> tuple[str, str]:
    pairs = enumerate(zip(expected, actual, strict=False))
    first = next((i for i, (a, b) in pairs if a != b), min(len(expected), len(actual)))
    start = max(0, first - 20)
    return "…" + expected[start:], "…" + actual[start:]


def shown_value(value: Json) -> Message | str:
    """A result's values are masked already, so they can be cut here."""
    if value is MISSING:
        return Message("decision.failure.missing")
    text = as_text(value)
    if isinstance(value, str) and (not value or value != value.strip() or "\n" in value):
        text = to_json(value)
    return clip(text, _SHOWN_WHOLE)


def with_context(check: CheckResult, seen: Observation) -> CheckResult:
    """Shows where forbidden text was found, which the start of a long value would not, and a
    difference that cannot be seen.

    `check` must be masked already, as a secret that is cut in two can no longer be.
    """
    if check.status != "fail" or check.message or check.missing:
        return check
    # Masking may have left a pattern that no longer compiles.
    with suppress(patterns.UnjudgedError, InputError):
        if check.predicate in _FORBIDDING:
            return replace(check, message=_where_found(check, seen))
        unseen = hidden_difference(check.predicate, check.expected, check.actual)
        return replace(check, message=unseen)
    return check


def _where_found(check: CheckResult, seen: Observation) -> Message | None:
    # The failure of a claim never quotes the output, however short.
    if check.predicate != implied.CLAIM and len(to_json(check.actual)) <= _SHOWN_WHOLE:
        return None
    # A result does not say whether case was ignored, so an exact match is preferred.
    for ignore_case in (False, True):
        for wanted in check.expected if check.predicate.endswith("_any") else [check.expected]:
            for context in _contexts(check, wanted, ignore_case, seen):
                return context
    return None


def _contexts(
    check: CheckResult, wanted: Json, ignore_case: bool, seen: Observation
) -> Iterator[Message]:
    actual, word = check.actual, as_text(wanted)
    if check.predicate == implied.CLAIM:
        for reading in claims.readings(actual, word):
            for form in claims.forms(word):
                yield from _folded(reading, form, claims.fold)
    elif check.predicate == "not_matches":
        for text in map(as_text, actual if isinstance(actual, list) else [actual]):
            if match := patterns.search_readable(word, text, ignore_case):
                yield _excerpt(match.string, *match.span())
    elif isinstance(actual, str):
        yield from _literal(actual, word, ignore_case)
    else:
        kind = Subjects(seen).at(check.at).kind if within_turn(check.at) in SUBJECTS else "value"
        for item in actual:
            if kind == "commands":
                yield from _literal(item, word, ignore_case)
            elif comparing.same(item, wanted, ignore_case) or comparing.is_item(
                Subject(actual, kind), item, wanted, ignore_case
            ):
                yield Message("grading.found_item", item=to_json(item))


def _literal(text: str, word: str, ignore_case: bool) -> Iterator[Message]:
    fold = str.casefold if ignore_case else str
    text, word = comparable(text, word)
    return _folded(text, fold(word), fold)


def _folded(text: str, word: str, fold: Callable[[str], str]) -> Iterator[Message]:
    if span := patterns.folded_span(text, word, fold):
        yield _excerpt(text, *span)


def _excerpt(text: str, start: int, end: int) -> Message:
    first, last = max(start - _AROUND, 0), min(end, start + _LONGEST_MATCH) + _AROUND
    excerpt = "…" * (first > 0) + text[first:last] + "…" * (last < len(text))
    return Message("grading.found_in", excerpt=to_json(excerpt))


def parts_of(argument: "Argument | None") -> Iterator[Message | str]:
    """A message, those inside it, and their text arguments. Figures are left out."""
    if isinstance(argument, Message):
        yield argument
        yield from parts_of(tuple(argument.arguments.values()))
    elif isinstance(argument, tuple):
        for item in argument:
            yield from parts_of(item)
    elif isinstance(argument, str) and not isinstance(argument, Figure):
        yield argument
