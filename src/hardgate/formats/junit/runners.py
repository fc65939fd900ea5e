"""What each runner means by the entries of one suite, where the format does not say."""

import re
from collections.abc import Callable
from typing import Literal
from xml.etree.ElementTree import Element

from hardgate.formats.junit.causes import first_line, load_error
from hardgate.formats.junit.document import attribute, count, counts_in_comments
from hardgate.formats.junit.entries import BEST_FIRST, ON_RETRY, STATUS, Entry, Role, joined
from hardgate.model.lazy_patterns import lazy_pattern

Runner = Literal["pytest", "jest", "vitest", "node"]
UNHANDLED = "vitest unhandled errors"
_BY_SUITE_NAME: dict[str, Runner] = {
    "pytest": "pytest",
    "pytest tests": "pytest",
    "jest tests": "jest",
    "vitest tests": "vitest",
}
# Where the user has named the suite, the order of its attributes still tells.
_BY_ATTRIBUTES: dict[str, Runner] = {
    "name errors failures skipped tests time timestamp hostname": "pytest",
    "name errors failures skipped timestamp time tests": "jest",
}
_STAND_INS: dict[Role, re.Pattern[str]] = {
    "unloaded": lazy_pattern(
        r"^Test suite failed to run::"  # Jest
        r"|^pytest::internal$"
        r"|^unittest\.loader\._FailedTest::"
        r"|::initializationError$"  # JUnit
        r'|"before (?:all|each)" hook'  # Mocha, which lists no test after it
    ),
    "hook": lazy_pattern(
        r"Test execution failure: could be caused by test hooks"  # Jest
        rf"|^{UNHANDLED}::"
        r'|"after (?:all|each)" hook'
    ),
}
_NO_TESTS = ("collection skipped", "got empty parameter set")
"""pytest lists one entry for a module that is skipped, and for a test with no rows."""
_SCRIPT = lazy_pattern(r"\.[cm]?[jt]sx?$")


def runner_of(suite: Element) -> Runner | None:
    if counts_in_comments(suite):
        return "node"
    named = _BY_SUITE_NAME.get(attribute(suite, "name"))
    return named or _BY_ATTRIBUTES.get(" ".join(suite.attrib))


def as_meant(entries: list[Entry], suite: Element, runner: Runner | None) -> list[Entry]:
    """`entries` are the suite's own, one for each `<testcase>`."""
    entries = [_with_role(entry, suite, alone=len(entries) == 1) for entry in entries]
    # Jest lists a file that did not load twice, and so does each worker of pytest-xdist.
    unloaded = {entry.full_name: entry for entry in reversed(entries) if entry.role == "unloaded"}
    entries = [entry for entry in entries if unloaded.get(entry.full_name, entry) is entry]
    return _DIALECTS[runner](entries, suite) if runner in _DIALECTS else entries


def _with_role(entry: Entry, suite: Element, *, alone: bool) -> Entry:
    """These signs hold whatever the suites are called."""
    if not entry.is_failure:
        stands_in = entry.result == "skipped" and entry.message.startswith(_NO_TESTS)
        return entry._replace(role="hook") if stands_in else entry
    role: Role = next(
        (r for r, names in _STAND_INS.items() if names.search(entry.full_name)), "test"
    )
    if entry.message.startswith("collection failure"):
        role = "unloaded"
    elif _SCRIPT.search(entry.name) and "exitCode: " in entry.message:
        role = "unloaded"  # Node's process for this file died.
    elif _SCRIPT.search(entry.name) and entry.name == attribute(suite, "name") and role == "test":
        role = "unloaded" if alone else "hook"  # Vitest names the file.
    if role == "test":
        return entry
    cause = load_error(entry.message) if role == "unloaded" else _hook_error(entry)
    # Such an error belongs to the whole run, and its suite is listed only while there is one.
    scope = entry.scope._replace(suites=()) if entry.group == UNHANDLED else entry.scope
    return entry._replace(role=role, crash=cause, scope=scope)


def _hook_error(entry: Entry) -> str:
    """Jest gives the error as JSON."""
    stack = re.search(r'"stack":"(.*?)(?:\\n|(?<!\\)")', entry.message)
    return stack[1] if stack else entry.crash or first_line(entry.message)


def _pytest(entries: list[Entry], suite: Element) -> list[Entry]:
    """Its names are unique in a run, so repeats are one test's reruns, or its teardown."""
    by_name: dict[str, list[Entry]] = {}
    for entry in entries:
        if not (entry.name or entry.group):
            stopped = "The run stopped in the middle of a test."
            entry = entry._replace(result="error", role="unloaded", message=stopped, crash=stopped)
        by_name.setdefault(entry.full_name, []).append(entry)
    return [_as_one(attempts) if attempts[1:] else attempts[0] for attempts in by_name.values()]


def _as_one(attempts: list[Entry]) -> Entry:
    """An attempt that is run again leaves an entry with no mark."""
    worst = max(attempts, key=lambda entry: BEST_FIRST.index(entry.result))
    is_flaky = worst.result == "passed"
    return worst._replace(
        message=ON_RETRY if is_flaky else joined(entry.message for entry in attempts),
        crash=next((entry.crash for entry in attempts if entry.is_failure), None),
        captured=joined(dict.fromkeys(entry.captured for entry in attempts)),
        passed_on_retry=is_flaky,
    )


def _jest(entries: list[Entry], suite: Element) -> list[Entry]:
    """A todo looks like a pass that took no time, but the suite's totals leave it out."""
    first = entries[0].name if entries else ""
    entries = [entry._replace(scope=entry.scope._replace(first_test=first)) for entry in entries]
    if "tests" not in suite.attrib or suite.find(f"*/*/*[@name='{STATUS}']") is not None:
        return entries
    todos = sum(entry.role == "test" for entry in entries) - count(suite, "tests")
    instant = {at for at, e in enumerate(entries) if e.result == "passed" and not e.seconds}
    for at in instant if todos > 0 else ():
        entries[at] = entries[at]._replace(
            result="skipped" if todos == len(instant) else "passed", may_be_skipped=True
        )
    return entries


def _vitest(entries: list[Entry], suite: Element) -> list[Entry]:
    """A `describe` whose hook failed is listed after its tests. If `beforeAll` kept them from
    running, they are listed as skipped."""
    for at, entry in enumerate(entries):
        if not entry.is_failure:
            continue
        prefix = "" if entry.name == attribute(suite, "name") else f"{entry.name} > "
        inside = [n for n in range(at) if entries[n].name.startswith(prefix)]
        if inside:
            cause = _hook_error(entry)
            entries[at] = entry._replace(role="hook", crash=cause)
            for n in inside if all(entries[n].result == "skipped" for n in inside) else ():
                entries[n] = entries[n]._replace(
                    result="error", message=entry.message, crash=cause, may_be_skipped=True
                )
    return entries


_DIALECTS: dict[Runner | None, Callable[[list[Entry], Element], list[Entry]]] = {
    "pytest": _pytest,
    "jest": _jest,
    "vitest": _vitest,
}
