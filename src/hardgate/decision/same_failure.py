"""Whether a smaller input fails in the same way, so that shrinking keeps to one fault."""

from typing import NamedTuple

from hardgate.decision.failure_messages import parts_of
from hardgate.grading.grade import RAN
from hardgate.grading.implied import FORBIDDING
from hardgate.messages import Keyword, Message
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.result import CheckResult, Result
from hardgate.model.values import Json, as_text, type_name

_OF_FORM = frozenset({"json", "type", "exists", "length", "min", "max"})
"""These hold for any input, so a different wrong value is the same fault."""
_PARTICULARS = lazy_pattern(r"'[^'\n]*'|\"[^\"\n]*\"|“[^”\n]*”|0x[0-9a-f]+|\d+")


class Failure(NamedTuple):
    value: Json
    """Of the field that is being shrunk."""
    result: Result


def _leading_check(result: Result) -> CheckResult:
    """The failure to keep: a crash, else a hard gate, else the first."""
    failed = (check for check in result.checks if check.status == "fail")
    return min(failed, key=lambda check: (check.key != RAN, not check.gate))


def fails_alike(original: Failure, smaller: Failure, *, loose: bool = False) -> bool:
    """Whether a smaller input still shows the same fault, and has not slipped into another one.

    With `loose`, the same check must fail after the same ending, but on any value.
    """
    if smaller.result.status != "fail" or _ending(smaller.result) != _ending(original.result):
        return False
    lead = _leading_check(original.result)
    again = _counterpart(lead, original.result, smaller.result)
    if again is None or again.status != "fail":
        return False
    if loose:
        return True
    if lead.key == RAN:
        return _same_message(lead.message, again.message, original, smaller)
    return _failed_count(smaller) <= _failed_count(original) and _same_finding(
        lead, again, original, smaller
    )


def _ending(result: Result) -> tuple[object, ...]:
    seen = result.output
    return (result.crashed, *((seen.fault, seen.exit_code, seen.status) if seen else ()))


def _failed_count(failure: Failure) -> int:
    return sum(check.status == "fail" for check in failure.result.checks)


def _counterpart(check: CheckResult, own: Result, other: Result) -> CheckResult | None:
    """A check's key changes where its template reads the field, so its place stands in."""

    def namesakes(result: Result) -> list[CheckResult]:
        place = (check.name, check.file, check.line)
        return [each for each in result.checks if (each.name, each.file, each.line) == place]

    same_key = next((each for each in other.checks if each.key == check.key), None)
    before, after = namesakes(own), namesakes(other)
    return same_key or (after[before.index(check)] if len(before) == len(after) else None)


def _same_finding(
    lead: CheckResult, again: CheckResult, original: Failure, smaller: Failure
) -> bool:
    if (lead.predicate, lead.missing) != (again.predicate, again.missing):
        return False
    if lead.predicate.startswith(FORBIDDING) or lead.key != again.key:
        return True
    if lead.predicate in _OF_FORM:
        # No output at all is not JSON either, but for another reason.
        return (type_name(lead.actual), lead.actual == "") == (
            type_name(again.actual),
            again.actual == "",
        )
    if lead.predicate in ("schema", "script") and lead.message:
        return _same_message(lead.message, again.message, original, smaller)
    # Nearly any input misses a fixed answer. Only the same wrong answer is the same fault.
    return as_text(again.actual) in _with_echo(as_text(lead.actual), original, smaller)


def _same_message(
    before: Message | None, after: Message | None, original: Failure, smaller: Failure
) -> bool:
    """But for an echo of the input, numbers and quoted text."""
    old, new = _leaves(before), _leaves(after)
    return len(old) == len(new) and all(
        one == other
        if isinstance(one, Keyword)
        else _blurred(other) in map(_blurred, _with_echo(one, original, smaller))
        for one, other in zip(old, new, strict=True)
    )


def _leaves(message: Message | None) -> list[str]:
    """Its ids, as keywords, and its text arguments."""
    return [part if isinstance(part, str) else Keyword(part.id) for part in parts_of(message)]


def _with_echo(text: str, original: Failure, smaller: Failure) -> set[str]:
    """The text as it is, and as it would be if it echoed the smaller input."""
    echo = as_text(original.value).strip()
    return {text, text.replace(echo, as_text(smaller.value).strip()) if echo else text}


def _blurred(text: str) -> str:
    return _PARTICULARS.sub("", text)
