"""The checks that `expected`, `forbidden_claims`, `never_print`, a JUnit test and a skill's evals
stand for."""

import re
from collections.abc import Iterator

from hardgate.grading import claims, comparing, event_streams, patterns
from hardgate.grading.leaks import holds_pieces, holds_secret
from hardgate.grading.subjects import Subjects
from hardgate.grading.text import comparable, strings_in
from hardgate.messages import Keyword, Message
from hardgate.model.errors import Location
from hardgate.model.observation import Observation
from hardgate.model.suite import CLAIMS_GATE, PRIVACY_GATE, Check, Secret
from hardgate.model.values import Json, WrittenWord, as_text, digest, to_json

EXPECTED, CLAIM, NEVER_PRINT = "expected", "forbidden_claims", "never_print"
TEST_PASSED = "test_passed"
LINT, TRIGGER = "skill:lint", "skill:trigger"
"""Spelled so that no plug-in has these names."""
PREDICATES = frozenset({EXPECTED, CLAIM, NEVER_PRINT, TEST_PASSED, LINT, TRIGGER})
FORBIDDING = ("not_", CLAIM, NEVER_PRINT)
"""How the predicates start that fail because something is there."""
_JEST_VALUE = re.compile(r"(Expected|Received)[\w ]*: |[-+] (?!Expected|Received|Snapshot)")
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


def leak(check: Check, seen: Observation) -> Message | None:
    number, secret = check.argument
    written = [(text, message) for text, message in emitted(seen, number) if text]
    for text, message in written:
        if holds_secret(text, secret):
            return message
    for text, _ in written:
        patterns.require_readable(text, secret.text)
    for text in {seen.stdout, seen.text}:
        if event_streams.is_streamed(text, seen) or holds_pieces(text, [secret]):
            raise event_streams.cut_apart()
    return None


def emitted(seen: Observation, entry: int) -> Iterator[tuple[str | None, Message]]:
    """All that the target wrote, each with what to say of a leak in it."""
    yield seen.stdout, Message("grading.leak", stream=Keyword("stdout"), entry=entry)
    yield seen.stderr, Message("grading.leak", stream=Keyword("stderr"), entry=entry)
    yield seen.answer, Message("grading.leak_in_answer", entry=entry)
    yield seen.reasoning, Message("grading.leak_in_reasoning", entry=entry)
    yield seen.captured, Message("grading.leak_in_captured", entry=entry)
    yield seen.other_content, Message("mcp.leak", entry=entry)
    for text in (seen.events, *(seen.event_fields or {}).values()):
        yield text, Message("streams.leak", entry=entry)
    if trace := seen.trace:
        arguments = [call.arguments for call in trace.tools if call.arguments is not None]
        # A pattern may span a key and its value, or be anchored to one value.
        values = (text for _, text in strings_in([arguments, trace.commands]))
        in_call = Message("grading.leak_in_tool_call", entry=entry)
        yield from ((text, in_call) for text in (*map(to_json, arguments), *values))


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
