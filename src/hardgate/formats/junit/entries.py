"""One entry of a report, as the format alone defines it."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from hardgate.formats.junit.causes import crash_of
from hardgate.formats.junit.document import attribute, tag, text_of, without_colour
from hardgate.model.errors import Location

Result = Literal["passed", "skipped", "failed", "error"]
BEST_FIRST: tuple[Result, ...] = ("passed", "skipped", "failed", "error")
Role = Literal["test", "hook", "unshown", "unloaded"]
"""All but `test` stand in for something else, and are in a report only while that is amiss.

`hook` happened around tests that are listed. `unshown` is a failure that was only counted.
`unloaded` stands for tests that are not listed, as their file did not load or the run stopped.
"""

# Surefire's marks for a failed attempt of a test that passed in the end.
_FLAKY: dict[str, Result] = {"flakyFailure": "failed", "flakyError": "error"}
FAILURE_MARKS: dict[str, Result] = {
    **dict.fromkeys(("failure", "rerunFailure"), "failed"),
    **dict.fromkeys(("error", "rerunError"), "error"),
    **_FLAKY,
}
_BY_CHILD: dict[str, Result] = {"skipped": "skipped", **FAILURE_MARKS}
_BY_ATTRIBUTE: dict[str, Result] = {
    **dict.fromkeys(("skipped", "disabled", "notrun", "suppressed", "pending"), "skipped"),
    **dict.fromkeys(("ignored", "untested", "todo"), "skipped"),
    **dict.fromkeys(("fail", "failed", "failure"), "failed"),
    **dict.fromkeys(("error", "errored"), "error"),
}
_STREAMS = ("system-out", "system-err")
_SHARED_CHARACTERS = 1 << 20
# Checks read it in the test's `stderr`, so it is the same in every language.
ON_RETRY = "It passed only on a retry."
STATUS = "hardgate.status"
"""The property that Hardgate has jest-junit and pytest write."""


class Scope(NamedTuple):
    """What encloses a test."""

    report: str
    suites: tuple[str, ...] = ()
    host: str = ""
    """Playwright puts the project there."""
    file: str = ""
    first_test: str = ""
    """Of its suite, where nothing else tells suites apart and their order varies."""

    @property
    def place(self) -> Location:
        return Location(self.report)

    def inside(self, suite: Element, *, names_machine: bool) -> "Scope":
        name = attribute(suite, "name") if tag(suite) != "testsuites" else ""
        return self._replace(
            suites=(*self.suites, name) if name else self.suites,
            host="" if names_machine else attribute(suite, "hostname") or self.host,
            file=attribute(suite, "file") or self.file,
        )


class Entry(NamedTuple):
    group: str
    name: str
    scope: Scope
    result: Result
    message: str = ""
    seconds: float = 0.0
    category: str | None = None
    role: Role = "test"
    crash: str | None = None
    """The cause, where it broke before or outside its assertions."""
    captured: str = ""
    passed_on_retry: bool = False
    may_be_skipped: bool = False
    """The report does not tell it from a test that was skipped."""

    @property
    def full_name(self) -> str:
        return "::".join(filter(None, (self.group, self.name))) or "(nameless)"

    @property
    def is_failure(self) -> bool:
        return self.result in ("failed", "error")


def read_entry(test: Element, suite: Element, scope: Scope) -> Entry:
    name, group = attribute(test, "name"), attribute(test, "classname")
    marks = [child for child in test if tag(child) in _BY_CHILD]
    if "passed" in _asked_statuses(test):
        marks = [mark for mark in marks if tag(mark) != "skipped"]
    results = [_BY_CHILD[tag(mark)] for mark in marks]
    results += [_BY_ATTRIBUTE.get(status.lower(), "passed") for status in _statuses(test)]
    # Node runs a todo, and its failure is no failure of the run.
    is_todo = any(tag(mark) == "skipped" and mark.get("type") == "todo" for mark in marks)
    failures = [] if is_todo else [mark for mark in marks if tag(mark) in FAILURE_MARKS]
    is_flaky = bool(failures) and all(tag(mark) in _FLAKY for mark in failures)
    return Entry(
        group,
        name,
        scope._replace(file=attribute(test, "file") or scope.file),
        "skipped" if is_todo else max(results, key=BEST_FIRST.index),
        f"{ON_RETRY} {message_of(marks)}".strip() if is_flaky else message_of(marks),
        _seconds(test),
        # Jest repeats the name as the class, which would make a category of each test.
        (group if group and group != name else _named(suite)) or None,
        crash=crash_of(failures[0]) if failures and not is_flaky else None,
        captured=joined(map(printed_in, (test, *marks))),
        passed_on_retry=is_flaky,
    )


def _named(suite: Element) -> str | None:
    """jest-junit has no name for a file that starts with no `describe`."""
    return None if suite.get("name") == "undefined" else suite.get("name")


def for_suite(name: str, scope: Scope, role: Role, message: str, crash: str | None) -> Entry:
    """Stands in for a suite, which has no entry of its own."""
    return Entry(name, "(suite)", scope, "error", message, 0, name or None, role, crash)


def message_of(marks: Iterable[Element]) -> str:
    parts = []
    for mark in marks:
        summary, detail = without_colour(attribute(mark, "message")), text_of(mark)
        parts += [detail] if detail.startswith(summary) else [summary, detail]
    return joined(parts)


def printed_in(element: Element) -> str:
    return joined(text_of(child) for child in element if tag(child) in _STREAMS)


def with_shared_output(entries: list[Entry], printed: str) -> list[Entry]:
    """Any test may have printed what its suite captured. Skipped tests are not graded, so what
    they printed is shared too. Each result stores a copy, so a long text goes to fewer tests."""
    shared = joined([printed, *(entry.captured for entry in entries if entry.result == "skipped")])
    if not shared:
        return entries
    entries = [each._replace(captured="") if each.result == "skipped" else each for each in entries]
    ran = [at for at, entry in enumerate(entries) if entry.result != "skipped"]
    # Where none ran, the first keeps it for the enclosing suite.
    for at in ran[: max(1, _SHARED_CHARACTERS // len(shared))] or range(len(entries))[:1]:
        entries[at] = entries[at]._replace(captured=joined([entries[at].captured, shared]))
    return entries


def joined(texts: Iterable[str]) -> str:
    return "\n".join(filter(None, texts))


def _statuses(test: Element) -> list[str]:
    return [test.get("status", ""), test.get("result", ""), *_asked_statuses(test)]


def _asked_statuses(test: Element) -> list[str]:
    properties = (each for child in test if tag(child) == "properties" for each in child)
    return [each.get("value", "") for each in properties if each.get("name") == STATUS]


def _seconds(test: Element) -> float:
    written = test.get("time", "")
    try:
        seconds = float(written.replace(",", "" if "." in written else "."))
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0.0
