"""Asks Jest and Node for what their JUnit reports leave out by default."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
    """Names the parents that failed, in place of the counts, and says why a file did not load."""
    with suppress(OSError, ValueError):
        found = json.loads(events.read_bytes())
        scope = next((entry.scope for entry in entries), None)
        if scope and found["parents"]:
            entries = [entry for entry in entries if entry.role != "unshown"]
            for parent in found["parents"]:
                name, message = parent["name"], parent["message"]
                inside = (e.scope for e in entries if name in e.scope.suites)
                at = next(inside, scope)
                at = at._replace(suites=at.suites[: [*at.suites, name].index(name) + 1])
                crash = None if parent["asserted"] else first_line(message)
                entries.append(for_suite(name, at, "hook", message, crash))
        return [_with_stderr(entry, found["stderr"].get(entry.name, "")) for entry in entries]
    return entries


def _with_stderr(entry: Entry, stderr: str) -> Entry:
    if entry.role != "unloaded" or not (thrown := _THROWN.findall(stderr)):
        return entry
    return entry._replace(message=joined([entry.message, stderr]), crash=thrown[-1])
