"""Holds a classifier's prediction against a case's label."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache

from msgspec.structs import replace

from hardgate.grading.subjects import MISSING, Subject, Subjects
from hardgate.grading.text import readable
from hardgate.model.classes import UNLISTED, Classified, label_key
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.result import CheckResult, Result
from hardgate.model.spec import ClassificationSpec
from hardgate.model.values import Json, as_text

LABEL = "label"
"""The name of the check."""
_WHOLE_NUMBER = lazy_pattern(r"(-?[0-9]+)\.0+")
_SCIENTIFIC = lazy_pattern(r"-?[0-9]\.[0-9]+[eE][+-][0-9]{2}")
_KEY = "classification"


def label_text(value: Json, *, ignore_case: bool) -> str:
    """The same for a CSV cell, a JSON value and a printed line: `1.0` is `1`, `True` is `true`."""
    text = readable(as_text(value)).strip()
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return "0" if whole[1] == "-0" else whole[1]
    if _SCIENTIFIC.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text.casefold() if ignore_case or text.lower() in ("true", "false") else text


def listed_classes(spec: ClassificationSpec) -> list[str]:
    return list(_label_texts(tuple(map(as_text, spec.classes)), spec.ignore_case))


@cache
def _label_texts(written: tuple[str, ...], ignore_case: bool) -> tuple[str, ...]:
    """Every trial asks for the same list."""
    return tuple(label_text(each, ignore_case=ignore_case) for each in written)


def classify(
    spec: ClassificationSpec, label: str, subjects: Subjects, mask: Callable[[str], str]
) -> tuple[Classified, CheckResult]:
    """`mask` must treat a prediction as redaction will treat the label."""
    subject = subjects.at(spec.predicted)
    value = _value(subject)
    text = "" if value in (MISSING, None) else label_text(value, ignore_case=spec.ignore_case)
    is_listed = not spec.classes or text in listed_classes(spec)
    predicted = label_key(mask(text)) if is_listed else UNLISTED
    check = CheckResult(
        name=LABEL,
        status="pass" if text == label else "fail",
        at=spec.predicted,
        predicate="equals",
        expected=label,
        actual=None if text == label or value is MISSING else value,
        missing=value is MISSING,
        message=subject.absence,
        key=_KEY,
    )
    return Classified(label=label, predicted=predicted if text else None), check


def is_label_check(check: CheckResult) -> bool:
    return check.key == _KEY


def _value(subject: Subject) -> Json:
    if subject.value is MISSING:
        return MISSING
    if subject.kind == "stream":
        # A printed number keeps its spelling, as `1.10` and `1.1` may be two classes.
        return data if isinstance(data := subject.data, str) else subject.trimmed
    if subject.kind in ("matches", "unfounded") and len(subject.value) <= 1:
        return next(iter(subject.value), MISSING)
    return subject.value


def over_trials(trials: Sequence[Result], needed: int) -> Classified | None:
    """A case has one prediction: the right one if enough trials gave it, else the commonest."""
    found = [trial.classified for trial in trials if trial.classified]
    right = [each for each in found if each.is_right]
    if not found or len(right) >= needed:
        return next(iter(right), None)
    wrong = [each for each in found if not each.is_right]
    return max(wrong, key=wrong.count, default=replace(found[0], predicted=None))
