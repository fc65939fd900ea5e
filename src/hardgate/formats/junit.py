"""JUnit XML, in the dialects of pytest, Jest, Surefire, GoogleTest and their like."""

import math
import re
from collections.abc import Iterator
from itertools import count
from typing import Literal, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from hardgate.formats.source import Source, too_deep
from hardgate.messages import Message
from hardgate.model import limits
from hardgate.model.errors import refuse

Result = Literal["passed", "skipped", "failed", "error"]
_BEST_FIRST: tuple[Result, ...] = ("passed", "skipped", "failed", "error")

_BY_CHILD: dict[str, Result] = {
    "skipped": "skipped",
    "failure": "failed",
    "error": "error",
    # Surefire's marks for an attempt that failed and was run again.
    "flakyFailure": "failed",
    "rerunFailure": "failed",
    "flakyError": "error",
    "rerunError": "error",
}
_BY_ATTRIBUTE: dict[str, Result] = {
    **dict.fromkeys(("skipped", "disabled", "notrun", "suppressed", "pending"), "skipped"),
    **dict.fromkeys(("ignored", "untested", "todo"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "error"),
}
_STATUS_KEYS = ("status", "result")
_DOCTYPE = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", re.DOTALL)
# XML forbids them, yet many runners copy colour codes into their reports.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x0*1[bB]);")


class TestResult(NamedTuple):
    result: Result
    message: str
    seconds: float
    category: str | None

    @property
    def is_failure(self) -> bool:
        return self.result in ("failed", "error")


def read_junit(source: Source) -> dict[str, TestResult]:
    """By id, in the file's order."""
    root = _parse(source)
    if _tag(root) not in ("testsuites", "testsuite"):
        raise source.refuse(Message("junit.other_xml", tag=_tag(root)))
    if not any(_tag(element) == "testcase" for element in root.iter()):
        raise refuse("empty_file", Message("junit.no_tests"), place=source.place())
    by_name: dict[str, list[TestResult]] = {}
    for name, outcome in _tests_in(root, source, 1):
        by_name.setdefault(name, []).append(outcome)
    # pytest's names are unique: its repeats are one test's reruns, or its teardown.
    if any(suite.get("name") in ("pytest", "pytest tests") for suite in (root, *root)):
        return {
            name: max(outcomes, key=lambda outcome: _BEST_FIRST.index(outcome.result))
            for name, outcomes in by_name.items()
        }
    return dict(_numbered(by_name))


def _numbered(by_name: dict[str, list[TestResult]]) -> Iterator[tuple[str, TestResult]]:
    """Namesakes become `NAME #2` and so on. A failure keeps the bare name, which gates go by."""
    for name, outcomes in by_name.items():
        first, *others = sorted(outcomes, key=lambda o: (not o.is_failure, o.result == "skipped"))
        yield name, first
        free = (f"{name} #{number}" for number in count(2))
        yield from zip((each for each in free if each not in by_name), others, strict=False)


def _parse(source: Source) -> Element:
    text = _CONTROL.sub("\ufffd", source.text_as_written())
    if _DOCTYPE.match(text):
        raise source.refuse(Message("junit.doctype"))
    try:
        return ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        message = Message("junit.invalid", cause=str(ErrorString(error.code)))
        raise source.refuse(message, line=error.position[0]) from None
    except ValueError:
        raise source.refuse(Message("junit.unreadable")) from None


def _tests_in(suite: Element, source: Source, depth: int) -> list[tuple[str, TestResult]]:
    if depth > limits.NESTING:
        raise too_deep(source.place())
    tests = []
    for child in suite:
        if _tag(child) == "testcase":
            tests.append(_test(child, suite, source))
        if len(child):
            tests += _tests_in(child, source, depth + 1)
    if _tag(suite).startswith("testsuite") and not any(test.is_failure for _, test in tests):
        tests += _failure_outside_tests(suite)
    return tests


def _test(test: Element, suite: Element, source: Source) -> tuple[str, TestResult]:
    name, group = test.get("name", "").strip(), test.get("classname", "").strip()
    if not name and not group:
        raise source.refuse(Message("junit.nameless"))
    marks = [child for child in test if _tag(child) in _BY_CHILD]
    results = [_BY_CHILD[_tag(mark)] for mark in marks]
    results += [_BY_ATTRIBUTE.get(test.get(key, "").lower(), "passed") for key in _STATUS_KEYS]
    # Jest repeats the name as the class, which would make a category of each test.
    category = group if group and group != name else suite.get("name")
    worst = max(results, key=_BEST_FIRST.index)
    outcome = TestResult(worst, _message(marks), _seconds(test), category or None)
    return "::".join(part for part in (group, name) if part), outcome


def _failure_outside_tests(suite: Element) -> Iterator[tuple[str, TestResult]]:
    """A suite whose set-up broke may say so only in its own counts or children."""
    marks = [child for child in suite if _tag(child) in ("failure", "error")]
    if marks or any(re.match("[1-9]", suite.get(key, "")) for key in ("failures", "errors")):
        # Checks read this as the test's `stderr`, so it is the same in every language.
        message = _message(marks) or "The suite counts a failure that none of its tests shows."
        name = suite.get("name", "").strip()
        outcome = TestResult("error", message, 0, name or None)
        yield f"{name}::(suite)" if name else "(suite)", outcome


def _message(marks: list[Element]) -> str:
    parts = []
    for mark in marks:
        summary, detail = mark.get("message", "").strip(), "".join(mark.itertext()).strip()
        parts += [detail] if detail.startswith(summary) else [summary, detail]
    return "\n".join(filter(None, parts))


def _seconds(test: Element) -> float:
    written = test.get("time", "")
    try:
        seconds = float(written.replace(",", "" if "." in written else "."))
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0.0


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
