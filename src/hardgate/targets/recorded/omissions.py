"""Completes a JUnit report with what its runner told in events, or printed."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from hardgate.formats.junit.causes import first_line
from hardgate.formats.junit.entries import Entry, Scope, for_suite, joined
from hardgate.formats.junit.runners import UNHANDLED
from hardgate.grading.text import ESCAPE_CODE
from hardgate.model.lazy_patterns import lazy_pattern

LOST_OUTPUT = "(output)"
_ENDED = "Its process ended before its tests did, such as by `process.exit`."
_THROWN = lazy_pattern(r"^\w*Error\b.*", re.MULTILINE)
# Tests may print those of a run of their own, so only the last ending counts.
_PYTEST_ENDING = lazy_pattern(
    r"^(?:!{3,} (?P<stop>.+) !{3,}\n)?(?:=+ )?\d+ \w+.* in \d+\.\d+s\b"
    r"|^!{3,} (?P<quiet_stop>.+) !{3,}$(?!\n!)",
    re.MULTILINE,
)
_JEST_ENDING = lazy_pattern(
    r"^Test Suites: (?:\d+ failed, )?(?:(\d+) skipped, )?(?:\d+ passed, )?"
    r"(?:(\d+) of )?(\d+) total",
    re.MULTILINE,
)
_FAILED_RUN = lazy_pattern(
    r"^(?:FAIL Required test coverage of .* not reached"  # pytest-cov
    r"|(?:ERROR: )?Coverage failure: total of "  # coverage.py
    r"|(?:Jest|ERROR): (?:Coverage (?:for \w+ \(|data for )|Uncovered )"  # Vitest, c8 and nyc too
    r'|Jest: "[^"\n]*" coverage threshold for '
    r"|\w*Error: Jest: Got error running globalTeardown).*",
    re.MULTILINE,
)
"""How runners and coverage tools say that the run failed, whatever its tests did."""


class Failure(msgspec.Struct):
    name: str
    message: str
    asserted: bool = False


class Events(msgspec.Struct):
    """What `pytest_plugin.py` and the scripts in `javascript/` write."""

    parents: list[Failure] = []
    hooks: list[Failure] = []
    """Failures around the tests, which the report neither lists nor counts."""
    outside: list[str] = []
    """Why the run failed, whatever its tests did."""
    expected: set[tuple[str, ...]] = set()
    """The file, suites and name of each test that passed because it was expected to fail."""
    unfinished: list[str] = []
    """The test files whose process ended before their tests did."""
    unhandled: list[Failure] = []
    unloaded: dict[str, str] = {}
    printed: str = ""


def read_events(folder: Path) -> Iterator[Events]:
    for file in sorted(folder.glob("*.json")):
        # A runner that died wrote none, and its report is cut off too.
        if content := file.read_bytes():
            yield msgspec.json.decode(content, type=Events)


def with_events(entries: list[Entry], events: Events) -> list[Entry]:
    """Names the parents that failed, in place of a count, and says why tests did not load."""
    whole = Scope(entries[0].scope.report)
    parents = [_parent(entries, failure) for failure in events.parents]
    listed = (entry for entry in entries if not (parents and entry.role == "unshown"))
    unhandled = (
        for_suite(UNHANDLED, whole, "hook", each.message, each.name)._replace(name=each.name)
        for each in events.unhandled
    )
    # Each worker of a parallel run may tell of the same one.
    named = {entry.group for entry in entries if entry.role == "hook"}
    hooks = (_parent(entries, each) for each in events.hooks if each.name not in named)
    unfinished = (for_suite(file, whole, "unloaded", _ENDED, _ENDED) for file in events.unfinished)
    tests = (_with_cause(_as_skipped(entry, events.expected), events.unloaded) for entry in listed)
    return [*tests, *parents, *hooks, *unhandled, *unfinished]


def with_failed_run(entries: list[Entry], events: Iterable[Events], printed: str) -> list[Entry]:
    """For a command that exited non-zero. A failing test need not be the only cause of that."""
    if any(entry.role == "unloaded" for entry in entries):
        return entries
    said = _FAILED_RUN.findall(ESCAPE_CODE.sub("", printed))
    by_tests = joined(text for entry in entries for text in (entry.message, entry.captured))
    causes = [cause for each in events for cause in each.outside]
    causes += [line.strip() for line in said if line.strip() not in by_tests]
    if not causes:
        return entries
    whole = Scope(entries[0].scope.report)
    return [*entries, for_suite("(run)", whole, "unshown", joined(causes), first_line(causes[0]))]


def with_early_stop(entries: list[Entry], printed: str) -> list[Entry]:
    """A runner that stops at a failure lists the tests so far as if they were all."""
    if any(entry.role == "unloaded" for entry in entries):
        return entries
    if (said := _early_stop(ESCAPE_CODE.sub("", printed))) is None:
        return entries
    cause = f"The runner stopped early ({said}). Run it without `-x`, `--maxfail` or `--bail`."
    return [*entries, for_suite("", Scope(entries[0].scope.report), "unloaded", cause, cause)]


def with_lost_output(entries: list[Entry], printed: str) -> list[Entry]:
    """For `never_print`. Behind tox or a container, pytest is not asked for what it captured."""
    ran = [e for e in entries if "pytest" in e.scope.suites and e.result in ("passed", "failed")]
    if not ran or any(entry.captured for entry in ran):
        return entries
    if not _PYTEST_ENDING.search(ESCAPE_CODE.sub("", printed)):
        return entries
    return [*entries, for_suite(LOST_OUTPUT, Scope(ran[0].scope.report), "unshown", "", None)]


def _early_stop(printed: str) -> str | None:
    for ending in list(_PYTEST_ENDING.finditer(printed))[-1:]:
        return ending["stop"] or ending["quiet_stop"]
    for ending in list(_JEST_ENDING.finditer(printed))[-1:]:
        skipped, ran, total = ending.groups()
        if ran and int(ran) + int(skipped or 0) < int(total):
            return ending[0]
    return None


def _parent(entries: list[Entry], failure: Failure) -> Entry:
    name, message = failure.name, failure.message
    scope = next((e.scope for e in entries if name in e.scope.suites), entries[0].scope)
    scope = scope._replace(suites=scope.suites[: [*scope.suites, name].index(name) + 1])
    crash = None if failure.asserted else first_line(message)
    return for_suite(name, scope, "hook", message, crash)


def _as_skipped(entry: Entry, expected: Collection[tuple[str, ...]]) -> Entry:
    place = (entry.scope.file, *entry.scope.suites, entry.name)
    is_expected = entry.result == "passed" and place in expected
    return entry._replace(result="skipped") if is_expected else entry


def _with_cause(entry: Entry, unloaded: Mapping[str, str]) -> Entry:
    if not entry.is_failure or (said := unloaded.get(entry.name)) is None:
        return entry
    cause = (_THROWN.findall(said) or [first_line(entry.message)])[-1]
    return entry._replace(role="unloaded", message=joined([entry.message, said]), crash=cause)
