"""A check's values, which are cut when they are stored."""

from contextlib import suppress

from hardgate.grading.patterns import UnjudgedError
from hardgate.grading.subjects import MISSING, Subjects, validate_subject
from hardgate.model.errors import InputError
from hardgate.model.observation import Observation
from hardgate.model.result import CheckResult
from hardgate.model.values import Json, as_text
from hardgate.redaction.redact import LONGEST_VALUE


def whole_actual(check: CheckResult, seen: Observation | None) -> Json:
    """A check keeps only the start of a long value, but the output has it all."""
    if seen and is_cut(check.actual) and not check.extract:
        # Masking may have garbled the subject.
        with suppress(InputError, UnjudgedError):
            validate_subject(check.at)
            whole = Subjects(seen).at(check.at).trimmed
            if whole is not MISSING and as_text(whole).startswith(check.actual[:-1]):
                return whole
    return check.actual


def is_cut(value: Json) -> bool:
    return isinstance(value, str) and len(value) == LONGEST_VALUE and value.endswith("…")
