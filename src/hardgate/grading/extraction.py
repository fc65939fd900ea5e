"""The part of a subject that a check's `extract` picks, and the arguments of `last_number`."""

from hardgate.grading import numbers, patterns
from hardgate.grading.json_texts import texts_in
from hardgate.grading.subjects import MISSING, Subject, number_in
from hardgate.grading.text import readable
from hardgate.messages import Message
from hardgate.model.errors import refuse
from hardgate.model.values import Json, as_text

NO_MATCH = "extracting.no_match"
_ON_NUMBERS = ("equals", "not_equals", "one_of", "not_one_of", "min", "max", "close_to")


def extracted(subject: Subject, pattern: str, ignore_case: bool, *, as_number: bool) -> Subject:
    """The first group of the last match, or the last number in that."""
    if subject.value is MISSING:
        return subject
    if subject.value is None or isinstance(subject.value, list | dict):
        return Subject(MISSING, absence=Message("extracting.not_text"))
    view = patterns.view_of_pattern(pattern)
    pattern, text = readable(pattern, view), readable(as_text(subject.value), view)
    texts = dict.fromkeys((text, text.strip())) if subject.kind == "stream" else (text,)
    match = next(filter(None, (patterns.last_match(pattern, t, ignore_case) for t in texts)), None)
    # Each alternative of a pattern may have a group of its own.
    groups = (match.groups() or [match[0]]) if match else ()
    part = next((group for group in groups if group is not None), None)
    if part is None:
        return Subject(MISSING, absence=Message("extracting.no_match"))
    return number_in(part) if as_number else as_part(part)


def extracted_from_json(
    subject: Subject, pattern: str, ignore_case: bool, *, as_number: bool
) -> Subject:
    """From the last decoded key or value that matches, or else from the text as it stands."""
    for text in reversed(texts_in(subject.value) if isinstance(subject.value, str) else []):
        part = extracted(Subject(str(text), "stream"), pattern, ignore_case, as_number=as_number)
        if not (part.absence and part.absence.id == NO_MATCH):
            return part
    return extracted(subject, pattern, ignore_case, as_number=as_number)


def as_part(text: str) -> Subject:
    return Subject(text, "stream", number=numbers.only_number(text))


def with_numbers(check: dict[str, Json]) -> dict[str, Json]:
    """A check of `last_number`, in which text such as a cell's `1,000` has become a number."""
    return {key: _number(value) if key in _ON_NUMBERS else value for key, value in check.items()}


def _number(wanted: Json) -> Json:
    if isinstance(wanted, list):
        return [*map(_number, wanted)]
    if isinstance(wanted, dict):
        return {key: _number(value) for key, value in wanted.items()}
    if type(wanted) is int:
        return wanted
    # A float goes through its spelling too, since 1e23 is not exactly that power of ten.
    if (number := numbers.only_number(as_text(wanted))) is None:
        raise refuse("bad_check", Message("extracting.wants_no_number", value=as_text(wanted)))
    return number
