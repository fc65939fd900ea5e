"""JUnit XML, in the dialects of pytest, Jest, Vitest, Node, Surefire, GoogleTest and their like."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from hardgate.formats.junit.document import diagnostics, is_suite, parse, tag
from hardgate.formats.junit.entries import (
    Entry,
    Scope,
    joined,
    printed_in,
    read_entry,
    with_shared_output,
)
from hardgate.formats.junit.runners import Runner, as_meant, runner_of
from hardgate.formats.junit.totals import missing_tests, unshown_failures
from hardgate.formats.source import Source, too_deep
from hardgate.model import limits


def read_junit(source: Source) -> list[Entry]:
    """Each test once, and each thing that went wrong outside the tests. It may be empty."""
    root = parse(source)
    entries = _entries_in(root, None, Scope(report=source.shown), 1)
    return [*entries, *missing_tests(root, entries)]


def _entries_in(suite: Element, outer: Runner | None, scope: Scope, depth: int) -> list[Entry]:
    if depth > limits.NESTING:
        raise too_deep(scope.place)
    runner = runner_of(suite) or outer
    scope = scope.inside(suite, names_machine=runner is not None)
    own = [read_entry(child, suite, scope) for child in suite if tag(child) == "testcase"]
    entries = as_meant(own, suite, runner)
    for child in _nested(suite):
        entries += _entries_in(child, runner, scope, depth + 1)
    if is_suite(suite):
        entries += unshown_failures(suite, entries, scope)
        said = diagnostics(suite) if runner == "node" else []
        entries = with_shared_output(entries, joined([printed_in(suite), *said]))
    return entries


def _nested(suite: Element) -> Iterator[Element]:
    """Some runners put tests inside a test, or inside an element of their own."""
    for child in suite:
        if is_suite(child) or any(tag(e) == "testcase" for e in child.iter() if e is not child):
            yield child
