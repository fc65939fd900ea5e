"""How a check searches one answer of a conversation, which may be text or a value."""

from hardgate.grading.comparing import texts_of
from hardgate.grading.predicates import SEARCHES, Test, built_in
from hardgate.grading.subjects import Subject, Subjects
from hardgate.model.suite import Check
from hardgate.model.values import Json


def forbids_in_answers(check: Check) -> bool:
    """A list of answers never equals a text, so held against the list it would always pass."""
    options = check.argument if check.predicate == "not_one_of" else [check.argument]
    is_of_list = check.predicate in ("not_equals", "not_one_of") and any(
        isinstance(option, list) for option in options
    )
    predicate = built_in(check)
    return bool(predicate and predicate.negated) and not is_of_list


def in_answer(check: Check, test: Test, subjects: Subjects) -> Test:
    """The test, made to find what it would find in an item of `turns`, and in `output`."""
    if check.predicate not in (*SEARCHES, "matches", "not_matches"):
        return test
    text = subjects.observation.text
    readings = [subjects.at("output"), Subject([text], "turns")]
    if check.predicate == "not_matches":
        readings += (Subject(each, "stream") for each in texts_of(text))

    def search(subject: Subject, argument: Json, ignore_case: bool) -> bool | None:
        held = test(subject, argument, ignore_case)
        if check.predicate == "matches" and held is not None:
            return held
        return held or any(test(each, argument, ignore_case) for each in readings)

    return search
