"""Holds a runner's own totals against the tests that it lists."""

from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from hardgate.formats.junit.causes import first_line
from hardgate.formats.junit.document import attribute, count, counts_in_comments, is_suite, tag
from hardgate.formats.junit.entries import (
    FAILURE_MARKS,
    Entry,
    Role,
    Scope,
    for_suite,
    message_of,
    read_entry,
)
from hardgate.formats.junit.runners import runner_of


def unshown_failures(suite: Element, entries: Sequence[Entry], scope: Scope) -> list[Entry]:
    """A suite whose hook or parent test failed may say so only in its children or its totals."""
    name = attribute(suite, "name")
    if marks := [child for child in suite if tag(child) in ("failure", "error")]:
        message = message_of(marks)
        role: Role = "hook" if entries else "unloaded"
        return [for_suite(name, scope, role, message, first_line(message))]
    counted = count(suite, "failures", "errors")
    if totals := counts_in_comments(suite):
        counted = max(counted, totals["fail"] + totals.get("cancelled", 0))
    if not counted or any(entry.role in ("unshown", "unloaded") for entry in entries):
        return []
    if counted <= _most_failures(suite, scope):
        return []
    message = "The suite counts more failures than it lists, so any of its tests may have failed."
    return [for_suite(name, scope, "unshown" if entries else "unloaded", message, message)]


def _most_failures(suite: Element, scope: Scope) -> int:
    """As many as its totals can fairly count. Some runners count each failed assertion."""
    if not counts_in_comments(suite):
        marks = sum(tag(each) in FAILURE_MARKS for each in suite.iter())
        return marks + sum(_fails_unmarked(test, scope) for test in _tests(suite))
    # Node counts a parent test that fails with its child, but not a `describe`, and writes both as
    # suites. It counts no todo.
    failing = {test for test in _tests(suite) if read_entry(test, suite, scope).is_failure}
    nested = [each for each in suite.iter() if is_suite(each) and each is not suite]
    around = sum(not failing.isdisjoint(_tests(each)) for each in nested)
    return len(failing) + around


def _fails_unmarked(test: Element, scope: Scope) -> bool:
    is_marked = any(tag(child) in FAILURE_MARKS for child in test)
    return not is_marked and read_entry(test, test, scope).is_failure


def missing_tests(root: Element, entries: Sequence[Entry]) -> Iterator[Entry]:
    if not entries or any(entry.role in ("unshown", "unloaded") for entry in entries):
        return
    for suite in _outermost_totals(root):
        suites = [each for each in suite.iter() if is_suite(each)]
        listed, counted = len(_tests(suite)), count(suite, "tests")
        # Some runners count the tests that they skip, and do not list them.
        unlisted = count(suite, "skipped", "disabled", "skips") - sum(
            any(tag(child) == "skipped" for child in test) for test in _tests(suite)
        )
        if counted > listed + max(unlisted, 0) and not any(map(_counts_more_than_tests, suites)):
            message = f"The suite counts {counted} tests and lists {listed}."
            scope = Scope(entries[0].scope.report)
            yield for_suite(attribute(suite, "name"), scope, "unloaded", message, message)


def _outermost_totals(suite: Element) -> Iterator[Element]:
    if "tests" in suite.attrib:
        yield suite
    elif runner_of(suite) not in ("node", "pytest"):
        for child in filter(is_suite, suite):
            yield from _outermost_totals(child)


def _counts_more_than_tests(suite: Element) -> bool:
    """pytest counts subtests, Catch2 and doctest assertions, and Mocha what `--grep` left out."""
    is_mocha = attribute(suite, "name") in ("Mocha Tests", "Root Suite")
    is_cpp = attribute(suite, "hostname") == "tbd" or "doctest_version" in suite.attrib
    return is_mocha or is_cpp or runner_of(suite) == "pytest"


def _tests(suite: Element) -> list[Element]:
    return [each for each in suite.iter() if tag(each) == "testcase"]
