"""The text of a case that the search and the filters look through."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from hardgate.model.codec import fields_of
from hardgate.model.observation import Observation
from hardgate.model.result import Attempt, CaseReport, Input, Result

_SHORT = 60


def search_text(case: CaseReport) -> tuple[str, ...]:
    """Whole texts, which the site stores once however many cases have them. Short ones are not
    worth sharing, and come first, joined."""
    found: list[object] = [case.id, case.category, *case.tags, case.note]
    found += case.former_id, case.former_suite, case.gate
    found += [gate for gate, held in case.result.gates.items() if not held]
    if case.known_miss:
        found += case.known_miss.reason, case.known_miss.plan
    sides = [case.result, case.baseline] if case.baseline else [case.result]
    for side in sides:
        found += _of_attempt(side)
        found.append(side.message)
    if case.skill:
        for check in case.result.checks if case.layer == "task" else ():
            found += *_leaves(check.expected), check.message
        if control := case.result.control:
            found += *_of_attempt(control), *(check.message for check in control.checks)
    for attempt in (*case.result.trials, *case.result.repairs):
        found += _of_attempt(attempt)
    for side in sides:
        for ranked in side.ranked:
            found += *ranked.returned, *ranked.relevant
    texts = dict.fromkeys(str(each).strip() for each in found if each is not None)
    short = " · ".join(text for text in texts if 0 < len(text) < _SHORT)
    return short, *(text for text in texts if len(text) >= _SHORT)


def _of_attempt(attempt: Result | Attempt) -> Iterator[object]:
    if attempt.input:
        yield from _given(attempt.input)
    if attempt.output:
        yield from _seen(attempt.output)
    for check in attempt.checks:
        if check.status != "pass":
            yield from (check.name, check.gate, check.message)
            yield from _leaves(check.expected)
            yield from _leaves(check.actual)


def _given(given: Input) -> Iterator[object]:
    for value in given.data.values():
        yield from _leaves(value)
    yield given.stdin
    yield from _leaves(given.request)
    yield from given.argv


def _seen(seen: Observation) -> Iterator[object]:
    yield from (seen.text, seen.error, seen.stderr, seen.reasoning, seen.captured)
    yield seen.other_content
    for turn in seen.conversation:
        yield from (turn.message, turn.reply.text)
    if seen.artifact:
        yield seen.artifact.text
    if seen.verify:
        yield from _seen(seen.verify)
    for part in (seen.trace, seen.requests, seen.changed_files, seen.file_texts, seen.written):
        if part:
            yield from _leaves(part)
    for outcome in seen.outcomes:
        yield outcome.result


def _leaves(value: object) -> Iterator[object]:
    """Each key and plain value, without the quotes and escapes that JSON would add."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str) or item is None:
            yield item
        elif isinstance(item, Mapping):
            waiting += reversed([part for pair in item.items() for part in pair])
        elif isinstance(item, list | tuple):
            waiting += reversed(item)
        elif isinstance(item, Struct):
            waiting += reversed(fields_of(item).values())
        else:
            yield str(item).lower() if isinstance(item, bool) else item
