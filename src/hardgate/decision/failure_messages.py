"""Says in one line why a check or a case did not pass."""

from collections.abc import Iterator
from typing import NamedTuple

from hardgate.grading.comparing import has_fields
from hardgate.grading.contexts import SHOWN_WHOLE
from hardgate.grading.texts import MISSING
from hardgate.messages import Keyword, Message, Name, verbatim
from hardgate.model.result import CheckResult, Result
from hardgate.model.values import Json, as_text, clip, to_json, type_name

_FIELDS_SHOWN = 4
_FOUND = ("grading.found_in", "grading.found_item")


class Mismatch(NamedTuple):
    """Where a check of equality failed, with its values as they are shown."""

    at: str
    """A `Name`, unless it holds a key of the expected value."""
    expected: Message | str
    actual: Message | str


def describe_failure(check: CheckResult) -> Message:
    """Such as `$.status: UNCONFIRMED → OFFICIAL`: the subject, what was expected, what came."""
    name, at, note = Name(check.name), Name(check.at), check.message
    expected, actual = shown_value(check.expected), shown_value(actual_of(check))
    if not check.predicate or check.predicate == "never_print":
        return note or Message("decision.failure.did_not_hold", check=name)
    if check.status == "pending":
        return Message("decision.failure.pending", check=name, expected=expected)
    if check.status == "error":
        return Message("decision.failure.unjudged", check=name, cause=note or "")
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
    return Message("decision.failure.with_note", failure=said, note=note) if note else said


def actual_of(check: CheckResult) -> Json:
    return MISSING if check.missing else check.actual


def mismatches(check: CheckResult) -> list[Mismatch]:
    at, actual = Name(check.at), actual_of(check)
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


def why(result: Result) -> Message:
    check = first_unmet(result)
    said = result.message or (
        describe_failure(check) if check else verbatim(Keyword(result.status))
    )
    trials = trials_passed(result)
    return Message("decision.failure.with_note", failure=said, note=trials) if trials else said


def trials_passed(result: Result) -> Message | None:
    passes, trials = result.trial_passes, result.trial_count
    return Message("decision.failure.trials", passes=passes, trials=trials) if trials > 1 else None


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: list[str] | tuple[str, ...], limit: int = 5, width: int = 60) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(clip(name, width) for name in names[:limit]) + rest


def _field_mismatches(path: str, expected: Json, actual: Json) -> Iterator[Mismatch]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from _field_mismatches(f"{path}.{key}", value, actual.get(key, MISSING))
    elif not has_fields(actual, expected):
        yield _mismatch(path, expected, actual)


def _mismatch(at: str, expected: Json, actual: Json) -> Mismatch:
    """Values that would look alike are shown so that they differ."""
    before, after = shown_value(expected), shown_value(actual)
    if before == after and type_name(expected) != type_name(actual):
        before, after = (
            Message("decision.failure.typed", value=before, type=Keyword(type_name(value)))
            for value in (expected, actual)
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
    return clip(text, SHOWN_WHOLE)
