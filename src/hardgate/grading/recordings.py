"""Finds the recorded results that are no answer, where only a case's checks can tell."""

from collections.abc import Iterator, Sequence

from hardgate.grading import implied
from hardgate.grading.checks import parts
from hardgate.grading.subjects import MISSING, Subjects
from hardgate.messages import Message
from hardgate.model.suite import Case, Check, Suite
from hardgate.model.values import Json

ROW_ERROR, GATE_SKIPPED = "recorded.row_error", "junit.gate_skipped"


def is_gated(case: Case) -> bool:
    """`never_print` aside, which a test that does not run cannot fail."""
    gates = (check.gate for check in case.checks if check.predicate != implied.NEVER_PRINT)
    return bool(case.gate) or any(gates)


def no_answer(
    case: Case, checks: Sequence[Check], suite: Suite, subjects: Subjects
) -> Message | None:
    seen = subjects.observation
    if seen.stdout == "skipped" and is_gated(case) and implied.JUNIT_CHECK in case.checks:
        return Message(GATE_SKIPPED)
    # A whole row that holds an error is an answer to checks that read fields which it has.
    if seen.error and seen.error.id == ROW_ERROR:
        values = _fields_read(checks, suite, subjects)
        return None if any(v not in (MISSING, None, "", []) for v in values) else seen.error
    return None


def _fields_read(checks: Sequence[Check], suite: Suite, subjects: Subjects) -> Iterator[Json]:
    yield from (subjects.at(at).value for at in suite.answer_subjects)
    for part in (part for check in checks for part in parts(check, conditions=False)):
        if part.at and part.at.startswith("$") and part.at != "$":
            yield subjects.at(part.at).value
        elif part.predicate == "schema":
            yield subjects.document
        elif part.predicate in ("has_fields", "equals") and isinstance(part.argument, dict):
            yield from (subjects.document.get(key) for key in part.argument if key != "id")
