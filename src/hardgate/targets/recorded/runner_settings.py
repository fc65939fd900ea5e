"""Asks Jest and Node for what their JUnit reports leave out by default."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from hardgate.clients.files import fresh_folder
from hardgate.formats.junit.causes import first_line
from hardgate.formats.junit.entries import Entry, for_suite, joined
from hardgate.model.observation import Call

_HERE = Path(__file__).parent
_JEST = {
    # Without it, a file that did not load leaves no trace.
    "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
    "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true",
    "JEST_JUNIT_TEST_CASE_PROPERTIES_DIR": str(_HERE),
    "JEST_JUNIT_TEST_CASE_PROPERTIES_JSON_FILE": "jest_status.cjs",
}
_THROWN = re.compile(r"^\w*Error\b.*", re.MULTILINE)

Completion = Callable[[list[Entry]], list[Entry]]


@contextmanager
def asking_for_more(call: Call) -> Iterator[tuple[Call, Completion]]:
    """Gives the call to make, and a function that completes the entries of its report."""
    call = replace(call, env={**_JEST, **call.env})
    if not _takes_node_reporter(call.argv):
        yield call, list
        return
    with fresh_folder() as folder:
        program, *arguments = call.argv
        reporter, events = (_HERE / "node_failures.mjs").as_uri(), folder / "failures.json"
        added = (f"--test-reporter={reporter}", f"--test-reporter-destination={events}")
        yield replace(call, argv=(program, *added, *arguments)), partial(_with_failures, events)


def _takes_node_reporter(argv: tuple[str, ...]) -> bool:
    """Node wants a destination for every reporter, where there are several."""
    flags = [word.partition("=")[0] for word in argv]
    return (
        "--test" in flags
        and Path(argv[0]).name in ("node", "nodejs")
        and 0 < flags.count("--test-reporter") == flags.count("--test-reporter-destination")
    )


def _with_failures(events: Path, entries: list[Entry]) -> list[Entry]:
    """Names the parents that failed, in place of a count, and says why tests did not load."""
    try:
        found = json.loads(events.read_bytes())
    except (OSError, ValueError):
        return entries
    parents = [_parent(entries, **each) for each in found["parents"] if entries]
    listed = (entry for entry in entries if not (parents and entry.role == "unshown"))
    return [*(_with_cause(entry, found["unloaded"]) for entry in listed), *parents]


def _parent(entries: list[Entry], *, name: str, message: str, asserted: bool) -> Entry:
    scope = next((e.scope for e in entries if name in e.scope.suites), entries[0].scope)
    scope = scope._replace(suites=scope.suites[: [*scope.suites, name].index(name) + 1])
    return for_suite(name, scope, "hook", message, None if asserted else first_line(message))


def _with_cause(entry: Entry, unloaded: Mapping[str, str]) -> Entry:
    if not entry.is_failure or (said := unloaded.get(entry.name)) is None:
        return entry
    cause = (_THROWN.findall(said) or [first_line(entry.message)])[-1]
    return entry._replace(role="unloaded", message=joined([entry.message, said]), crash=cause)
