"""What a case was expected to do and what it did instead, one subject to a line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec.structs import replace

from hardgate.decision.failure_messages import subject_of
from hardgate.grading import comparing, implied
from hardgate.grading.grade import RAN
from hardgate.grading.predicates import PREDICATES
from hardgate.grading.subjects import MISSING
from hardgate.grading.text import readable
from hardgate.messages import Message
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult
from hardgate.model.values import Json, to_json
from hardgate.redaction.redact import LONGEST_VALUE
from hardgate.report.site.cases.diffs import shared_start
from hardgate.report.site.cases.painting import Painted, Span
from hardgate.report.site.cases.spotting import FORBIDDING, lacking_words, spots
from hardgate.report.site.cases.stored_values import is_cut, whole_actual
from hardgate.report.site.cases.words import say
from hardgate.report.site.markup import Tag, prose, text_of

_VALUE_CHARACTERS, _MESSAGE_CHARACTERS, _AROUND = 400, 1500, 80
_IMPLIED_NAMES = (implied.EXPECTED, implied.CLAIM, implied.JUNIT_CHECK.name, RAN)
_NEVER_PRINT_NAME = re.compile(rf"{implied.NEVER_PRINT} entry (\d+)")
_WITHOUT_VALUES = ("", implied.NEVER_PRINT, implied.TEST_PASSED, implied.LINT, implied.TRIGGER)
_EQUALITY = ("equals", "has_fields")
_GROUPS = ("output all_of", "output any_of")
"""What a group of checks is called where it has no name, whatever its checks look at."""
_LOGS = ("stderr", "verify.")
_FOUND = ("grading.found_in", "grading.found_item")


class Failure(NamedTuple):
    """An empty field is left out."""

    name: str
    """What the suite calls the check."""
    gate: str | None
    tag: Tag | None
    """Where it could not be judged."""
    subject: str = ""
    rule: str = ""
    """Such as "contains". Equality has none."""
    expected: str = ""
    actual: str = ""
    """Like `expected`, it is `Markup` where the words that matter are marked."""
    instead: Markup = Markup()
    """Where there is no value to show, what happened."""
    note: Markup = Markup()
    turn: int | None = None


def failures(
    checks: Sequence[CheckResult], seen: Observation | None, *, has_output: bool = True
) -> list[Failure]:
    """Of the checks that did not pass. Without `has_output`, the output was taken out of `seen`."""
    unmet = (check for check in checks if check.status != "pass")
    lines = [line for check in unmet for line in _lines(check, seen, has_output)]
    # A fault needs no line of its own where a check says that it happened instead.
    told = {line.instead for line in lines if line.expected}
    return [line for line in lines if line.expected or line.gate or line.instead not in told - {""}]


def as_named(checks: Sequence[CheckResult]) -> list[CheckResult]:
    """An unnamed group takes the name of its check that failed."""
    return [
        replace(check, name=f"{check.at} {check.predicate}") if check.name in _GROUPS else check
        for check in checks
    ]


def _lines(check: CheckResult, seen: Observation | None, has_output: bool) -> Iterator[Failure]:
    tag = None if check.status == "fail" else Tag(check.status)
    said = in_words(check.message)
    if check.predicate in _WITHOUT_VALUES:
        name = "" if said and _is_implied(check.name) else _name(check.name)
        yield Failure(name, check.gate, tag, instead=said or _withheld(check))
        return
    is_unnamed = _is_implied(check.name) or _is_generated(check)
    line = Failure(
        "" if is_unnamed else check.name,
        check.gate,
        tag,
        _subject(subject_of(check)),
        _rule(check.predicate),
        _shown(check.expected),
        turn=check.turn,
    )
    if check.missing or (check.actual in (None, "") and _fault(check, seen)):
        yield _without_value(line, check, seen, has_output)
    elif check.actual is None and (said or check.status != "fail"):
        yield line._replace(instead=said)
    else:
        yield from _with_value(line._replace(note=said), check, whole_actual(check, seen))


def _without_value(
    line: Failure, check: CheckResult, seen: Observation | None, has_output: bool
) -> Failure:
    said = in_words(check.message)
    if fault := _fault(check, seen):
        return line._replace(instead=in_words(fault))
    if seen and check.message and check.message.id == "grading.not_json":
        seen = seen.replies[check.turn - 1] if check.turn and seen.conversation else seen
        if text := (seen.extracted or seen.text).strip():
            return line._replace(actual=_shown(text), note=said)
        if has_output:
            said = in_words(Message("grading.nothing_printed"))
    key = "site_case.no_field" if check.at.startswith("$") else "site_case.no_value"
    return line._replace(instead=said or in_words(Message(key)))


def _fault(check: CheckResult, seen: Observation | None) -> Message | None:
    if seen and not seen.fault and check.at.startswith("verify."):
        seen = seen.verify
    return seen.error if seen and seen.fault else None


def _with_value(line: Failure, check: CheckResult, actual: Json) -> Iterator[Failure]:
    predicate, expected = check.predicate, check.expected
    if predicate in _EQUALITY:
        is_by_field = predicate == "has_fields" and isinstance(expected, dict)
        subject = subject_of(check)
        root = "$" if subject == "output" else subject
        fields = (
            list(_unequal_fields(root, expected, actual))
            if is_by_field and isinstance(actual, dict)
            else []
        )
        for at, wanted, found in fields or [(subject, expected, actual)]:
            yield _unequal(line._replace(subject=_subject(at)), wanted, found)
        return
    text = _spelled(actual)
    marks = spots([check], text) if predicate in FORBIDDING else []
    if marks and check.message and check.message.id in _FOUND:
        line = line._replace(note=Markup())
    if predicate == "contains_all" and not line.note:
        line = line._replace(note=_lacking(check, actual))
    at_end = predicate == "ends_with" or (check.at.startswith(_LOGS) and predicate != "starts_with")
    yield line._replace(actual=_abridged(text, marks, at_end=at_end))


def _lacking(check: CheckResult, actual: Json) -> Markup:
    lacking = [to_json(word) for word in lacking_words(check, actual)]
    return in_words(Message("site_case.lacks", items=lacking) if lacking else None)


def _unequal_fields(at: str, expected: Json, actual: Json) -> Iterator[tuple[str, Json, Json]]:
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from _unequal_fields(f"{at}.{key}", value, actual.get(key, MISSING))
    elif not comparing.has_fields(actual, expected):
        yield at, expected, actual


def _unequal(line: Failure, expected: Json, actual: Json) -> Failure:
    """Long values are both shown from just before their first difference."""
    if actual is MISSING:
        absent = in_words(Message("site_case.no_field"))
        return line._replace(expected=_shown(expected), instead=absent)
    wanted, found = _spelled(expected), _spelled(actual)
    if max(len(wanted), len(found)) <= _AROUND:
        return line._replace(expected=wanted, actual=found)
    if is_cut(expected) and not isinstance(actual, str):
        wanted = expected
    at = shared_start(wanted, found)
    if is_cut(expected) and at >= wanted.rindex("…"):
        note = in_words(Message("site_case.differs_later", n=LONGEST_VALUE))
        return line._replace(expected=_abridged(wanted), actual=_abridged(found), note=note)
    marks = [Span(at, at + 1)] if at > 1 else []
    return line._replace(expected=_abridged(wanted, marks), actual=_abridged(found, marks))


def _shown(value: Json) -> str:
    return _abridged(_spelled(value))


def _spelled(value: Json) -> str:
    """Text is quoted, to tell "1" from 1, but not escaped: it is often JSON itself."""
    return f'"{value}"' if isinstance(value, str) else to_json(value)


def _abridged(text: str, marks: Sequence[Span] = (), *, at_end: bool = False) -> str:
    """Its marks with the words around them, else its start or its end."""
    if not marks:
        if len(text) <= _VALUE_CHARACTERS and text.count("\n") <= 8:
            return text
        if at_end:
            return "…" + "\n".join(readable(text)[-_VALUE_CHARACTERS:].split("\n")[-8:])
        return "\n".join(text[:_VALUE_CHARACTERS].split("\n")[:8]) + "…"
    painted, html, shown = Painted(text, marks), Markup(), 0
    for mark in marks:
        start, end = max(mark.start - _AROUND, shown), min(mark.end + _AROUND, len(text))
        html += "…" * (start > shown) + painted.html(start, end)
        shown = end
    return html + "…" * (shown < len(text))


def in_words(message: Message | None) -> Markup:
    """A long message keeps its end too, where a program names its error."""
    if not message:
        return Markup()
    text, half = text_of(message), _MESSAGE_CHARACTERS // 2 - 2
    return prose(text if len(text) <= _MESSAGE_CHARACTERS else f"{text[:half]} … {text[-half:]}")


def _withheld(check: CheckResult) -> Markup:
    ended_badly = check.name == RAN and check.status == "fail"
    return in_words(
        Message("site_case.ended_badly" if ended_badly else "site_case.values_withheld")
    )


def _is_implied(name: str) -> bool:
    return name in _IMPLIED_NAMES or bool(_NEVER_PRINT_NAME.fullmatch(name))


def _is_generated(check: CheckResult) -> bool:
    """Such a name only repeats the line. That of a compound check has the outer predicate."""
    subject, _, predicate = check.name.rpartition(" ")
    if check.predicate == "ranking":
        return False
    return predicate in (check.predicate, "each", "all_of") and subject.startswith(
        (check.at, "output", "$", "turns")
    )


def _name(name: str) -> str:
    """In words, where Hardgate made it up."""
    if found := _NEVER_PRINT_NAME.fullmatch(name):
        return say("site_case.never_print", n=int(found[1]))
    if name in _IMPLIED_NAMES:
        return "" if name == RAN else say(f"site_case.implied.{name}")
    subject, _, predicate = name.rpartition(" ")
    if name in _GROUPS:
        return say(f"site_case.group.{predicate}")
    if predicate not in PREDICATES or " " in subject or not subject:
        return name
    rule = _rule(predicate) or say(f"site_case.equality.{predicate}")
    return f"{_subject(subject)} {rule} …"


def _subject(at: str) -> str:
    return say("site_case.the_output") if at in ("output", "$") else at


def _rule(predicate: str) -> str:
    """A predicate that has no words yet goes by its key."""
    if predicate in _EQUALITY:
        return ""
    try:
        return say(f"site_case.rule.{predicate}")
    except KeyError:
        return predicate
