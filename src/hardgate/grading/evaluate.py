"""Decides one check on one observation."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hardgate.grading import comparing, emissions, event_streams, implied, multisets, patterns
from hardgate.grading.answers import forbids_in_answers, in_answer
from hardgate.grading.checks import forbids, label
from hardgate.grading.extraction import NO_MATCH, extracted, extracted_from_json
from hardgate.grading.json_texts import decoded
from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.predicates import PREDICATES, Test, built_in, length_of
from hardgate.grading.schemas import violation
from hardgate.grading.skills import skill_failure
from hardgate.grading.subjects import (
    LAST_NUMBER,
    MISSING,
    Kind,
    Subject,
    Subjects,
    no_turn,
    parse_json,
    query,
)
from hardgate.grading.text import comparable, link_addresses
from hardgate.grading.turns import TURNS, in_turn, split_turn, turn_of
from hardgate.messages import Keyword, Message, verbatim
from hardgate.model.observation import Observation
from hardgate.model.ports import Answer
from hardgate.model.result import CheckResult
from hardgate.model.suite import Check
from hardgate.model.values import Json, as_text, type_name

Ask = Callable[[Check, Json], Answer]
"""Puts a check and its subject's value to a judge."""
_SEARCHES = ("not_contains", "not_contains_any", "not_matches")


class Evaluation(Struct, frozen=True):
    status: Literal["pass", "fail", "error", "pending"]
    at: str = "output"
    predicate: str = ""
    expected: Json = None
    actual: Json = None
    message: Message | None = None
    answer: Answer | None = None
    extract: str = ""


class _Context(Struct, frozen=True):
    subjects: Subjects
    ask: Ask
    at: str = "output"
    """The subject of a check that names none."""
    item: tuple[str, Subject] | None = None
    """Inside `each`: the place and value that `$` reads."""
    in_turn: bool = False


def evaluate(check: Check, subjects: Subjects, ask: Ask, layer: str | None) -> CheckResult | None:
    """None where its `when` does not hold. `layer` is the case's."""
    context = _Context(subjects, ask)
    found = _find(check.when, context) if check.when else None
    if found and found.status == "fail":
        return None
    if not found or found.status == "pass":
        found = _find(check, context)
    shown = found.status != "pass" or (found.answer and found.answer.review)
    return CheckResult(
        name=label(check),
        status=found.status,
        at=found.at,
        turn=_turn(found, subjects.observation),
        extract=found.extract or None,
        predicate=found.predicate,
        expected=found.expected,
        actual=found.actual if shown and found.actual is not MISSING else None,
        missing=found.actual is MISSING,
        message=found.message,
        score=found.answer.score if found.answer else None,
        review=found.answer.review if found.answer else None,
        gate=check.gate,
        dimension=check.dimension,
        layer=check.layer or layer,
        weight=check.weight,
        key=check.key,
        file=check.place.file,
        line=check.place.line,
    )


def _turn(found: Evaluation, seen: Observation) -> int | None:
    """A check that covers all turns has one only where it failed."""
    if not seen.conversation:
        return None
    is_general = found.predicate in (implied.NEVER_PRINT, implied.CLAIM) and found.at == "output"
    return None if is_general else turn_of(found.at, seen)


def _find(check: Check, context: _Context) -> Evaluation:
    """A check that forbids something must hold for an agent's refused attempts too."""
    found = _decide(check, context)
    passes_on_trace = found.status == "pass" and found.at.startswith("trace.")
    if passes_on_trace and forbids(check) and (tried := context.subjects.with_refused):
        return _decide(check, replace(context, subjects=tried))
    return found


def _decide(check: Check, context: _Context) -> Evaluation:
    at = check.at or context.at
    shown = context.item[0] + at[1:] if context.item and at.startswith("$") else at
    expected = None if check.predicate == implied.NEVER_PRINT else check.argument
    base = Evaluation("fail", shown, check.predicate, expected, extract=check.extract)
    seen = context.subjects.observation
    try:
        if seen.conversation and check.predicate in (implied.CLAIM, implied.NEVER_PRINT):
            return _in_each_turn([check], context, base)
        if check.predicate in implied.PREDICATES:
            return _implied(check, context.subjects, base)
        if check.predicate in ("any_of", "all_of"):
            inner = replace(context, at=at)
            found = [_find(branch, inner) for branch in check.branches]
            return _all(found, base) if check.predicate == "all_of" else _any(found, base)
        index, inner_at = split_turn(at)
        if index is not None:
            if number := turn_of(at, seen):
                return _in_turn(replace(check, at=inner_at), number, context)
            return replace(base, actual=MISSING, message=no_turn(seen).absence)
        if at == TURNS and seen.conversation and check.predicate == "each":
            return _in_each_turn(check.branches, context, base)
        if at == TURNS and seen.conversation and forbids_in_answers(check):
            return _in_each_turn([replace(check, at="$")], context, base)
        subject = _subject(check, at, context)
        if subject.value is MISSING and (check.predicate != "exists" or _unreadable(subject, at)):
            return replace(base, actual=MISSING, message=subject.absence)
        if check.predicate == "each":
            return _each(check, subject, context, base)
        if (predicate := built_in(check)) and predicate.test:
            test = predicate.test
            test = (
                in_answer(check, test, context.subjects) if _reads_answer(check, context) else test
            )
            return _test(check, test, subject, seen, base)
        return _judged(context.ask(*_question(check, subject)), subject, base)
    except UnjudgedError as error:
        return replace(base, status="error", message=error.message)


def _reads_answer(check: Check, context: _Context) -> bool:
    """Of one turn. A check that demands something of `output` reads it as in any other suite."""
    at, seen = check.at or context.at, context.subjects.observation
    is_whole = at == "output" or (at == "$" and context.item and context.item[0] == "$")
    is_of_turn = context.in_turn or (seen.conversation and forbids(check))
    return bool(is_whole and is_of_turn and not check.extract)


def _in_each_turn(checks: Sequence[Check], context: _Context, base: Evaluation) -> Evaluation:
    """An answer that is a value is read as its JSON, so that a search reaches its fields."""
    found = [
        _in_turn(check, number, context, ("$", Subject(reply.text, "stream")))
        for number, reply in enumerate(context.subjects.observation.replies, 1)
        for check in checks
    ]
    return _all(found, base)


def _in_turn(
    check: Check, number: int, context: _Context, item: tuple[str, Subject] | None = None
) -> Evaluation:
    def ask(asked: Check, value: Json) -> Answer:
        return context.ask(replace(asked, at=in_turn(number, asked.at or "output")), value)

    found = _find(check, _Context(context.subjects.of_turn(number), ask, "$", item, True))
    if found.predicate == implied.NEVER_PRINT and found.message:
        found = replace(found, message=Message("turns.in_turn", n=number, message=found.message))
    return replace(found, at=in_turn(number, found.at))


def _subject(check: Check, at: str, context: _Context) -> Subject:
    seen, as_number = context.subjects.observation, at == LAST_NUMBER
    if context.item and at.startswith("$"):
        item = context.item[1]
        document = parse_json(item.value) if item.kind == "stream" else item.value
        subject = item if at == "$" else query(at, document)
    elif as_number and check.extract:
        subject = Subject(seen.text, "stream")
    else:
        subject = context.subjects.at(at)
    if not (check.extract or as_number):
        return subject
    # What is picked from unjoined events may be just a piece of the answer.
    text = seen.text if as_number else subject.value
    may_pass_on_a_piece = as_number or forbids(check) or check.predicate == "exists"
    if may_pass_on_a_piece and isinstance(text, str) and event_streams.is_streamed(text, seen):
        raise event_streams.cut_apart()
    if not check.extract:
        return subject
    extract = extracted_from_json if seen.tool_result else extracted
    return extract(subject, check.extract, check.ignore_case, as_number=as_number)


def _unreadable(subject: Subject, at: str) -> bool:
    """That an output which is not JSON lacks some field proves nothing, and nor does a value in
    which `extract` or `last_number` could not look."""
    why = subject.absence and subject.absence.id
    if why in (None, NO_MATCH, "extracting.no_number"):
        return False
    return at.startswith("$") or why in ("extracting.not_text", "extracting.unreadable_number")


def _test(
    check: Check, test: Test, subject: Subject, seen: Observation, base: Evaluation
) -> Evaluation:
    negated = PREDICATES[check.predicate].negated
    if (negated or check.predicate == "same_items") and subject.kind == "unfounded":
        return replace(base, actual=MISSING)
    if check.predicate not in ("type", "schema"):
        subject = comparing.by_short_name(subject, check.argument, check.ignore_case)
        subject = comparing.by_name(subject, check.argument)
    held = test(subject, check.argument, check.ignore_case)
    if held is False and check.predicate in _SEARCHES:
        hidden = link_addresses(subject.value)
        if seen.tool_result:
            hidden += decoded(subject.value, seen.text, in_items=check.predicate == "not_matches")
        held = any(test(Subject(each), check.argument, check.ignore_case) for each in hidden)
    if held is None:
        kind = Message(f"common.json_type.{type_name(subject.data)}")
        unfit = Message("grading.wrong_type", predicate=Keyword(check.predicate), type=kind)
        return replace(base, actual=subject.trimmed, message=unfit)
    if held != negated:
        if negated:
            _require_searchable(check, test, as_text(subject.value), seen)
        return replace(base, status="pass")
    if check.predicate == "has_fields":
        return replace(base, actual=comparing.named_part(subject.data, check.argument))
    if check.predicate == "length":
        return replace(base, actual=length_of(subject))
    if check.predicate == "same_items":
        odd = multisets.difference(subject, check.argument, check.ignore_case)
        return replace(base, actual=subject.trimmed, message=odd)
    broken = violation(check.argument, subject.data) if check.predicate == "schema" else None
    return replace(base, actual=subject.trimmed, message=verbatim(broken) if broken else None)


def _require_searchable(check: Check, test: Test, text: str, seen: Observation) -> None:
    """Not finding something proves nothing in a text that could hide it."""
    forbidden = check.argument
    for item in forbidden if isinstance(forbidden, list) else [forbidden]:
        patterns.require_readable(text, as_text(item))
    if event_streams.is_streamed(text, seen):
        wholes = (Subject(whole, "stream") for whole in event_streams.joined(text))
        found = any(test(whole, forbidden, check.ignore_case) for whole in wholes)
        if found or not event_streams.can_be_joined(text):
            raise event_streams.cut_apart()


def _question(check: Check, subject: Subject) -> tuple[Check, Json]:
    """`similar` compares text. Other judges get the value as it is, as reviews are filed by it."""
    if check.predicate != "similar":
        return check, subject.value
    text, wanted = comparable(as_text(subject.value), as_text(check.argument["to"]))
    return replace(check, argument={**check.argument, "to": wanted}), text


def _implied(check: Check, subjects: Subjects, base: Evaluation) -> Evaluation:
    seen = subjects.observation
    if check.predicate == implied.NEVER_PRINT:
        leak = emissions.leak(check, subjects.with_refused or subjects)
        return replace(base, status="fail" if leak else "pass", message=leak)
    if check.predicate == implied.TEST_PASSED:
        if seen.text == check.argument:
            return Evaluation("pass", "test")
        return Evaluation("fail", "test", message=implied.test_failure(seen))
    if check.predicate in (implied.LINT, implied.TRIGGER):
        # The message says it all, so there is no expected or actual value to show.
        failure = skill_failure(check, seen)
        return Evaluation("fail" if failure else "pass", base.at, message=failure)
    if check.predicate == implied.CLAIM:
        held = not implied.makes_claim(seen, check.argument)
        if held and seen.other_content:
            seen = Observation(stdout=seen.other_content)
            held = not implied.makes_claim(seen, check.argument)
    else:
        held = implied.is_expected(subjects, check.argument)
        base = replace(base, predicate="equals")
    return replace(base, status="pass" if held else "fail", actual=seen.text.strip())


def _judged(answer: Answer, subject: Subject, base: Evaluation) -> Evaluation:
    base = replace(base, actual=subject.trimmed, message=answer.reason, answer=answer)
    if answer.held is None:
        return replace(base, status="pending" if answer.pending else "error")
    return replace(base, status="pass" if answer.held else "fail")


def _each(check: Check, subject: Subject, context: _Context, base: Evaluation) -> Evaluation:
    items = subject.data
    if not isinstance(items, list) or not items:
        return replace(base, actual=items, message=Message("grading.each_needs_items"))
    kind: Kind = subject.kind if subject.kind in ("tools", "skills") else "value"
    found = []
    for index, item in enumerate(items):
        inner = replace(context, at="$", item=(f"{base.at}[{index}]", Subject(item, kind)))
        found += [_find(branch, inner) for branch in check.branches]
    return _all(found, base)


def _all(found: Sequence[Evaluation], base: Evaluation) -> Evaluation:
    return _first(found, "fail", "error", "pending") or replace(base, status="pass")


def _any(found: Sequence[Evaluation], base: Evaluation) -> Evaluation:
    if _first(found, "pass"):
        return replace(base, status="pass")
    return _first(found, "error", "pending") or replace(
        base,
        at=found[0].at,
        extract=found[0].extract,
        actual=found[0].actual,
        message=found[0].message if _was_not_found(found[0]) else None,
    )


def _was_not_found(found: Evaluation) -> bool:
    return found.actual is MISSING and bool(found.extract or found.at == LAST_NUMBER)


def _first(found: Sequence[Evaluation], *statuses: str) -> Evaluation | None:
    return next((one for status in statuses for one in found if one.status == status), None)
