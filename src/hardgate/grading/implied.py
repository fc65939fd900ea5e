"""The checks that `expected`, `forbidden_claims`, `never_print`, a JUnit test and a skill's evals
stand for."""

from hardgate.grading import claims, comparing, event_streams, patterns
from hardgate.grading.leaks import SecretFinder, finder_of
from hardgate.grading.subjects import Subjects
from hardgate.grading.text import comparable
from hardgate.messages import Message
from hardgate.model.errors import Location
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.observation import Observation
from hardgate.model.suite import CLAIMS_GATE, PRIVACY_GATE, Check, Secret
from hardgate.model.values import Json, WrittenWord, as_text, digest

EXPECTED, CLAIM, NEVER_PRINT = "expected", "forbidden_claims", "never_print"
TEST_PASSED = "test_passed"
LINT, TRIGGER = "skill:lint", "skill:trigger"
"""Spelled so that no plug-in has these names."""
PREDICATES = frozenset({EXPECTED, CLAIM, NEVER_PRINT, TEST_PASSED, LINT, TRIGGER})
FORBIDDING = ("not_", CLAIM, NEVER_PRINT)
"""How the predicates start that fail because something is there."""
_JEST_VALUE = lazy_pattern(r"(Expected|Received)[\w ]*: |[-+] (?!Expected|Received|Snapshot)")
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
    if isinstance(expected, WrittenWord):
        # A spreadsheet saves `true` as `TRUE`, so the word stands for its value too.
        predicate, argument = "one_of", [expected.text, expected.value]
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


class Entry(tuple[int, Secret]):
    """One of `never_print`, with its number. The finder is for all of them, and is no part of the
    value, which is compared and written as JSON like any other argument."""

    finder: SecretFinder

    def __new__(cls, number: int, secret: Secret, finder: SecretFinder) -> "Entry":
        entry = super().__new__(cls, (number, secret))
        entry.finder = finder
        return entry


def privacy_checks(secrets: tuple[Secret, ...], place: Location) -> list[Check]:
    finder = finder_of(secrets)
    return [
        Check(
            at="output",
            predicate=NEVER_PRINT,
            argument=Entry(number, secret, finder),
            gate=PRIVACY_GATE,
            weight=0,
            name=f"{NEVER_PRINT} entry {number}",
            place=place,
            key=secret_key(secret),
        )
        for number, secret in enumerate(secrets, 1)
    ]


def is_expected(subjects: Subjects, expected: Json) -> bool:
    if isinstance(expected, list):
        return comparing.same(subjects.document, expected)
    if (seen := subjects.observation).structured and seen.text in ("true", "false", "null"):
        # A value that a function returned has no spelling.
        return bool(seen.text == expected.lower())
    # An answer that is kept in a file or a cell has the line ends of whoever saved it.
    text, wanted = comparable(subjects.observation.text, expected.replace("\r\n", "\n"))
    return text.replace("\r\n", "\n").strip() == wanted


def makes_claim(seen: Observation, claim: str) -> bool:
    if claims.holds_claim(seen.text, claim):
        return True
    patterns.require_readable(seen.text, claim)
    wholes = event_streams.joined(seen.text)
    if event_streams.is_streamed(seen.text, seen) or any(
        claims.holds_claim(whole, claim) for whole in wholes
    ):
        raise event_streams.cut_apart()
    return False


def test_failure(seen: Observation) -> Message:
    said, *more = seen.stderr.strip().split("\n")
    # pytest gives the cause only at the end of the traceback.
    if said == "collection failure" and more:
        said += f", {more[-1].removeprefix('E ').strip()}"
    # Jest gives the values only below its first line.
    if said.removeprefix("Error: ").startswith("expect("):
        said = "; ".join([said, *filter(_JEST_VALUE.match, map(str.strip, more))][:4])
    ending = Message("grading.test_failed" if seen.text == "failed" else "grading.test_broke")
    cause = said.rstrip(": ")
    return Message("grading.with_cause", message=ending, cause=cause) if cause else ending
