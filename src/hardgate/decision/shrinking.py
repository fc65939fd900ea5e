"""Delta debugging: cuts a value down for as long as it shows the same failure."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from hardgate.grading.grade import RAN
from hardgate.messages import Argument, Figure, Keyword, Message
from hardgate.model.result import CheckResult, Result
from hardgate.model.values import Json, as_text, digest, is_number, nests_deeper, type_name

Keeps = Callable[[Json], bool]
"""Whether the failure stays with this in place of the part being cut."""
Part = TypeVar("Part")

_LINES_WORDS_CHARACTERS = (r"[^\n]*\n|[^\n]+", r"\S+\s*|\s+", r"(?s).")
_JSON_DEPTH = 50
_FINDS_SOMETHING = ("not_", "forbidden_claims", "never_print")
"""These fail because something is there, whatever is around it."""
_OF_FORM = frozenset({"json", "type", "exists", "length", "min", "max"})
"""These hold for any input, so a different wrong value is the same fault."""
_PARTICULARS = re.compile(r"'[^'\n]*'|\"[^\"\n]*\"|“[^”\n]*”|0x[0-9a-f]+|\d+")


class Shrunk(NamedTuple):
    value: Json
    attempts: int
    minimal: bool
    """No single part can be taken away. False where the attempts ran out first."""


class _OutOfAttemptsError(Exception):
    pass


def shrink_value(value: Json, still_fails: Keeps, max_attempts: int) -> Shrunk:
    """The result has the type of `value`, and is `value` or something that was seen to fail."""
    smallest = value
    tried: dict[str, bool] = {}

    def keeps(candidate: Json) -> bool:
        nonlocal smallest
        key = digest(candidate)
        if key not in tried:
            if len(tried) >= max_attempts:
                raise _OutOfAttemptsError
            tried[key] = still_fails(candidate)
        if tried[key]:
            smallest = candidate
        return tried[key]

    try:
        while True:
            start = smallest
            _simplify(start, keeps)
            if smallest is start:
                return Shrunk(smallest, len(tried), minimal=True)
    except _OutOfAttemptsError:
        return Shrunk(smallest, len(tried), minimal=False)


def _simplify(value: Json, keeps: Keeps) -> Json:
    if isinstance(value, str):
        return _simplify_text(value, keeps)
    if is_number(value):
        return _simplify_number(value, keeps)
    if isinstance(value, dict):
        kept = dict(_drop_parts(list(value.items()), lambda items: keeps(dict(items))))
        return _simplify_members(kept, list(kept), keeps)
    if isinstance(value, list):
        items = _drop_parts(value, keeps)
        return _simplify_members(items, range(len(items)), keeps)
    return value


def _drop_parts(parts: list[Part], keeps: Callable[[list[Part]], bool]) -> list[Part]:
    """Tries without all of them, then each half, each quarter, and so on down to each one."""
    size = len(parts)
    while size and parts:
        start = 0
        while start < len(parts):
            without = parts[:start] + parts[start + size :]
            if keeps(without):
                parts = without
            else:
                start += size
        size = 0 if size == 1 else (min(size, len(parts)) + 1) // 2
    return parts


def _simplify_members(container: Json, keys: Sequence[Json], keeps: Keeps) -> Json:
    for key in keys:
        member = container[key]
        # A tree that fails through one branch often fails as that branch alone.
        if isinstance(member, dict if isinstance(container, dict) else list) and keeps(member):
            return _simplify(member, keeps)
        simpler = _simplify(member, partial(_keeps_member, keeps, container, key))
        container = _with_member(container, key, simpler)
    return container


def _keeps_member(keeps: Keeps, container: Json, key: Json, member: Json) -> bool:
    return keeps(_with_member(container, key, member))


def _with_member(container: Json, key: Json, member: Json) -> Json:
    changed = container.copy()
    changed[key] = member
    return changed


def _simplify_text(text: str, keeps: Keeps) -> str:
    text = _simplify_json_text(text, keeps)
    for pattern in _LINES_WORDS_CHARACTERS:
        parts = _drop_parts(re.findall(pattern, text), lambda kept: keeps("".join(kept)))
        text = "".join(parts)
    return text


def _simplify_json_text(text: str, keeps: Keeps) -> str:
    """Cutting JSON as text seldom leaves JSON, so its structure is cut first."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if not isinstance(document, dict | list) or nests_deeper(document, _JSON_DEPTH):
        return text

    def keeps_document(candidate: Json) -> bool:
        nonlocal text
        written = json.dumps(candidate, ensure_ascii=False, separators=(",", ":"))
        if len(written) <= len(text) and written != text and keeps(written):
            text = written
            return True
        return False

    _simplify(document, keeps_document)
    return text


def _simplify_number(number: float, keeps: Keeps) -> float:
    """Towards zero, by halving the gap between a number that fails and one that does not."""
    if number == 0 or keeps(0):
        return 0 if number else number
    if isinstance(number, float):
        return int(number) if abs(number) < 1e15 and keeps(int(number)) else number
    harmless = 0
    while abs(number - harmless) > 1:
        middle = (number + harmless) // 2
        harmless, number = (harmless, middle) if keeps(middle) else (middle, number)
    return number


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
    if lead.predicate.startswith(_FINDS_SOMETHING) or lead.key != again.key:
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
    old, new = list(_leaves(before)), list(_leaves(after))
    return len(old) == len(new) and all(
        one == other
        if isinstance(one, Keyword)
        else _blurred(other) in map(_blurred, _with_echo(one, original, smaller))
        for one, other in zip(old, new, strict=True)
    )


def _leaves(argument: "Argument | None") -> Iterator[str]:
    """A message's ids, as keywords, and its text arguments. Its figures are left out."""
    if isinstance(argument, Message):
        yield Keyword(argument.id)
        yield from _leaves(tuple(argument.arguments.values()))
    elif isinstance(argument, tuple):
        for item in argument:
            yield from _leaves(item)
    elif isinstance(argument, str) and not isinstance(argument, Figure):
        yield argument


def _with_echo(text: str, original: Failure, smaller: Failure) -> set[str]:
    """The text as it is, and as it would be if it echoed the smaller input."""
    echo = as_text(original.value).strip()
    return {text, text.replace(echo, as_text(smaller.value).strip()) if echo else text}


def _blurred(text: str) -> str:
    return _PARTICULARS.sub("", text)
