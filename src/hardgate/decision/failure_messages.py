"""Says in one line why a check or a case did not pass."""

from collections.abc import Iterator

from hardgate.grading.comparing import has_fields
from hardgate.grading.contexts import FORBIDDING, FOUND, SHOWN_WHOLE
from hardgate.grading.texts import MISSING
from hardgate.model.result import CheckResult, Result
from hardgate.model.values import Json, as_text, clip, to_json, type_name

_VALUE_WIDTH = SHOWN_WHOLE
_FIELDS_SHOWN = 4


def describe_failure(check: CheckResult) -> str:
    """Such as `$.status: UNCONFIRMED → OFFICIAL`: the subject, what was expected, what came."""
    actual = MISSING if check.missing else check.actual
    if not check.predicate or check.predicate == "never_print":
        return check.message or f"{check.name} did not hold"
    if check.status == "pending":
        return f"{check.name} awaits review: {shown_value(check.expected)}"
    if check.status == "error":
        return f"{check.name} could not be judged: {check.message}"
    if check.predicate in ("equals", "has_fields"):
        changes = differences(check)[:_FIELDS_SHOWN]
        text = "; ".join(f"{at}: {before} → {after}" for at, before, after in changes)
    elif check.predicate == "forbidden_claims":
        text = f'the output makes the forbidden claim "{shown_value(check.expected)}"'
    elif check.predicate == "ranking":
        text = f"{check.name}: {shown_value(check.expected)} → {shown_value(actual)}"
    elif check.predicate in FORBIDDING and (check.message or "").startswith(FOUND):
        return f"{check.at}: {check.predicate} {shown_value(check.expected)} → {check.message}"
    elif check.predicate == "schema" and check.message:
        return f"{check.at} breaks the schema at {clip(check.message, 2 * _VALUE_WIDTH)}"
    else:
        text = (
            f"{check.at}: {check.predicate} {shown_value(check.expected)} → {shown_value(actual)}"
        )
    return f"{text or check.name} ({check.message})" if check.message else text or check.name


def differences(check: CheckResult) -> list[tuple[str, str, str]]:
    """Where a check of equality failed: each subject, what was expected, and what came."""
    actual = MISSING if check.missing else check.actual
    if check.predicate == "has_fields" and isinstance(actual, dict):
        return list(_field_changes(check.at, check.expected, actual))
    equality = check.predicate in ("equals", "has_fields")
    return [_change(check.at, check.expected, actual)] if equality else []


def first_unmet(result: Result) -> CheckResult | None:
    """The first thing that went wrong: a crash, else a hard gate, else any check."""
    return min(
        result.unmet,
        key=lambda c: (bool(c.predicate), not c.gate, c.status != "fail"),
        default=None,
    )


def why(result: Result) -> str:
    check = first_unmet(result)
    text = result.message or (describe_failure(check) if check else result.status)
    if result.trial_count > 1:
        return f"{text} ({result.trial_passes} of {result.trial_count} trials passed)"
    return text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: list[str] | tuple[str, ...], limit: int = 5, width: int = 60) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(clip(name, width) for name in names[:limit]) + rest


def _field_changes(path: str, expected: Json, actual: Json) -> Iterator[tuple[str, str, str]]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from _field_changes(f"{path}.{key}", value, actual.get(key, MISSING))
    elif not has_fields(actual, expected):
        yield _change(path, expected, actual)


def _change(at: str, expected: Json, actual: Json) -> tuple[str, str, str]:
    before, after = shown_value(expected), shown_value(actual)
    if before == after and type_name(expected) != type_name(actual):
        before, after = f"{before} ({type_name(expected)})", f"{after} ({type_name(actual)})"
    elif before == after and isinstance(expected, str):
        before, after = _around_difference(expected, actual)
    return at, before, after


def _around_difference(expected: str, actual: str) -> tuple[str, str]:
    pairs = enumerate(zip(expected, actual, strict=False))
    first = next((i for i, (a, b) in pairs if a != b), min(len(expected), len(actual)))
    start = max(0, first - 20)
    return shown_value("…" + expected[start:]), shown_value("…" + actual[start:])


def shown_value(value: Json) -> str:
    if value is MISSING:
        return "(missing)"
    text = as_text(value)
    if isinstance(value, str) and (not value or value != value.strip() or "\n" in value):
        text = to_json(value)
    return clip(text, _VALUE_WIDTH)
