"""The checks that `expected`, `forbidden_claims`, `never_print` and a JUnit test stand for."""

from hardgate.grading import comparing, patterns
from hardgate.grading.subjects import Subjects
from hardgate.messages import Keyword, Message
from hardgate.model.errors import Location
from hardgate.model.observation import Observation
from hardgate.model.suite import CLAIMS_GATE, PRIVACY_GATE, Check, Secret
from hardgate.model.values import Json, as_text, digest

EXPECTED, CLAIM, NEVER_PRINT = "expected", "forbidden_claims", "never_print"
TEST_PASSED = "test_passed"
PREDICATES = frozenset({EXPECTED, CLAIM, NEVER_PRINT, TEST_PASSED})
FORBIDDING = ("not_", CLAIM, NEVER_PRINT)
"""How the predicates start that fail because something is there."""
JUNIT_CHECK = Check(
    at="output", predicate=TEST_PASSED, argument="passed", name="test", key=TEST_PASSED
)


def expected_check(expected: Json, place: Location) -> Check:
    argument: Json
    if isinstance(expected, dict):
        at, predicate, argument = "$", "has_fields", expected
    else:
        argument = expected if isinstance(expected, list) else as_text(expected).strip()
        at, predicate = "output", EXPECTED
    key = digest([at, predicate, argument, False, None, []])
    return Check(at=at, predicate=predicate, argument=argument, name=EXPECTED, place=place, key=key)


def claim_check(claim: str, place: Location) -> Check:
    """Weighs nothing, so that listing more claims never lifts a score."""
    key = digest([CLAIM, patterns.fold(claim)])
    return Check(
        at="output",
        predicate=CLAIM,
        argument=claim,
        gate=CLAIMS_GATE,
        weight=0,
        name=CLAIM,
        place=place,
        key=key,
    )


def secret_key(secret: Secret) -> str:
    """Short, since a whole digest of a ten-digit number can be turned back by trying them all."""
    return f"{NEVER_PRINT}-{digest(secret)[:4]}"


def privacy_check(secret: Secret, number: int, place: Location) -> Check:
    return Check(
        at="output",
        predicate=NEVER_PRINT,
        argument=(number, secret),
        gate=PRIVACY_GATE,
        weight=0,
        name=f"{NEVER_PRINT} entry {number}",
        place=place,
        key=secret_key(secret),
    )


def is_expected(subjects: Subjects, expected: Json) -> bool:
    if isinstance(expected, list):
        return comparing.same(subjects.document, expected)
    text = subjects.observation.text.strip()
    return bool(text.replace("\r\n", "\n") == expected.replace("\r\n", "\n"))


def leak(check: Check, seen: Observation) -> Message | None:
    number, secret = check.argument
    for stream, text in (("stdout", seen.stdout), ("stderr", seen.stderr)):
        if patterns.holds_secret(text, secret):
            return Message("grading.leak", stream=Keyword(stream), entry=number)
    if seen.answer and patterns.holds_secret(seen.answer, secret):
        return Message("grading.leak_in_answer", entry=number)
    for text in (seen.stdout, seen.stderr):
        patterns.require_readable(text, secret.text)
    return None


def test_failure(seen: Observation) -> Message:
    said, *more = seen.stderr.strip().split("\n")
    # pytest gives the cause only at the end of the traceback.
    if said == "collection failure" and more:
        said += f", {more[-1].removeprefix('E ').strip()}"
    ending = Message("grading.test_failed" if seen.text == "failed" else "grading.test_broke")
    cause = said.rstrip(": ")
    return Message("grading.with_cause", message=ending, cause=cause) if cause else ending
