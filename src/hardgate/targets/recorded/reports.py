"""JUnit reports as a target: each test is a case, and its output is its result."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from hardgate.clients.files import fresh_folder
from hardgate.clients.processes import Processes
from hardgate.formats.junit import read_junit
from hardgate.formats.junit.causes import first_line
from hardgate.formats.junit.entries import Entry, joined, with_shared_output
from hardgate.formats.junit.ids import by_id, in_other_tree, named_like
from hardgate.formats.junit.renames import renamed_tests
from hardgate.formats.source import Source
from hardgate.messages import Message, Name, some
from hardgate.model.errors import refuse
from hardgate.model.observation import Call, Observation
from hardgate.model.ports import RecordedCase
from hardgate.model.suite import Secret
from hardgate.targets.recorded.command import command_failed, regenerated_files
from hardgate.targets.recorded.omissions import (
    LOST_OUTPUT,
    read_events,
    with_early_stop,
    with_events,
    with_failed_run,
    with_lost_output,
)
from hardgate.targets.recorded.printed import unrecorded_leaks, without_quoted_source
from hardgate.targets.recorded.runner_settings import asking_for_more

UNLOADED = "junit.unloaded"


def record_tests(
    source: Source, call: Call, processes: Processes, secrets: Sequence[Secret], *, mixed: bool
) -> "RecordedTests":
    """`mixed`: the tests are of one side and the code of the other. Then only their results count,
    and not, say, how much of the code they cover."""
    with fresh_folder() as folder:
        asking = asking_for_more(call, folder, with_output=bool(secrets), keep_going=mixed)
        with regenerated_files(source, asking, processes) as (run, files):
            entries = [entry for file in files for entry in read_junit(file)]
        events = list(read_events(folder))
    if not entries:
        raise refuse("empty_file", Message("junit.no_tests"), place=source.place())
    entries = reduce(with_events, events, entries)
    code = run.exit_code if run and not mixed else 0
    if run and code and not any(entry.is_failure for entry in entries):
        raise command_failed(source, run, Message("recorded.no_failed_test", code=code))
    if run:
        printed = joined([run.stdout, run.stderr])
        entries = with_early_stop(entries, printed)
        if code:
            entries = with_failed_run(entries, events, printed)
        printed = joined([printed, *(each.printed for each in events)])
        if secrets:
            entries = _with_leaks(with_lost_output(entries, printed), printed, secrets, call.cwd)
    return RecordedTests(source, by_id(_without_tree(entries, call)), call.root)


def _with_leaks(
    entries: list[Entry], printed: str, secrets: Sequence[Secret], folder: Path
) -> list[Entry]:
    printed = without_quoted_source(printed, secrets, folder)
    entries = [
        entry._replace(message=without_quoted_source(entry.message, secrets, folder))
        for entry in entries
    ]
    ran = (entry for entry in entries if entry.result != "skipped")
    recorded = (text for entry in ran for text in (entry.message, entry.captured))
    names = (name for entry in entries for name in (entry.name, entry.group, *entry.scope.suites))
    leaks = unrecorded_leaks(printed, secrets, recorded, names)
    return with_shared_output(entries, leaks) if leaks else entries


def _without_tree(entries: Iterable[Entry], call: Call) -> list[Entry]:
    """Node 20 names a file by its whole path, which is another on the baseline."""
    folders = [f"{f}/" for top in (call.cwd, call.root) for f in (os.path.realpath(top), top)]

    def relative(text: str) -> str:
        return next((text.removeprefix(f) for f in folders if text.startswith(f)), text)

    return [
        entry._replace(
            group=relative(entry.group),
            name=relative(entry.name),
            category=entry.category and relative(entry.category),
            scope=entry.scope._replace(
                file=relative(entry.scope.file), suites=tuple(map(relative, entry.scope.suites))
            ),
        )
        for entry in entries
    ]


class RecordedTests:
    failed_command = None
    """The report itself shows whether a test failed."""

    def __init__(self, source: Source, tests: Mapping[str, Entry], tree: Path) -> None:
        self._file, self.doubts, self.tree = Name(source.shown), source.doubts, tree
        self._hold(tests)
        if retried := [Name(name) for name, test in tests.items() if test.passed_on_retry]:
            # Line 0 is not shown, and leaves the file's own place to a doubt of its encoding.
            self.doubts[source.place(0)] = Message("junit.retried", tests=some(retried, 5))

    def _hold(self, tests: Mapping[str, Entry]) -> None:
        self.tests = tests
        self.cases = {
            name: RecordedCase(name, skipped=test.result == "skipped", category=test.category)
            for name, test in tests.items()
        }
        self.unloaded = {name: _unloaded(t) for name, t in tests.items() if t.role == "unloaded"}
        """The entries that stand for tests which are not listed, each with its fault."""

    def align_with(self, candidate: "RecordedTests", *, keep_failures: bool = False) -> None:
        """Makes the baseline's report say of each test what the candidate's can be held against.
        Failures around its tests that the candidate does not have are dropped, unless kept."""
        now = candidate.tests
        tests = named_like(in_other_tree(self.tests, self.tree, candidate.tree), now)
        # To Node a test with subtests is a suite, and a skipped or empty `describe` is a test.
        # A file with no tests is a test too, until it gets some.
        suites = {name for test in now.values() for name in (*test.scope.suites, test.scope.file)}
        for name, test in list(tests.items()):
            if name not in now:
                is_parent = test.name in suites and test.group == "test"
                if (test.role != "test" or is_parent) and not (keep_failures and test.is_failure):
                    del tests[name]
            elif test.may_be_skipped and now[name].result == "skipped":
                tests[name] = now[name]
        known = {test.scope.suites for test in tests.values()}
        for name, test in now.items():
            # A hook that does not fail is not listed.
            is_new = test.role == "hook" and test.is_failure and name not in tests
            if is_new and any(test.scope.suites == at[: len(test.scope.suites)] for at in known):
                tests[name] = test._replace(result="passed", message="", crash=None, captured="")
        self._hold(tests)

    @property
    def failures(self) -> dict[str, str]:
        """The first line of each test's failure, which is empty where it did not fail."""
        tests = ((name, test) for name, test in self.tests.items() if test.role == "test")
        return {name: first_line(test.message) * test.is_failure for name, test in tests}

    def expect(self, ids: Collection[str]) -> None:
        """For a report of the same test files on other code. Moved and random ids become those
        given, and a test is taken to fail as its file did where that did not load."""
        own = dict.fromkeys(self.failures, "")
        names = renamed_tests(own, dict.fromkeys(ids, ""), lambda _: True, steady=False)
        kept = {name: test for name, test in self.tests.items() if name not in names}
        tests = kept | {new: self.tests[old] for old, new in names.items()}
        unloaded = [test for test in tests.values() if test.role == "unloaded"]
        for name in (name for name in ids if unloaded and name not in tests):
            cause = next((test for test in unloaded if test.name in name), unloaded[0])
            tests[name] = cause._replace(role="test", result="error", crash=cause.crash or "")
        self._hold(tests)

    def observe(self, call: Call) -> Observation:
        test = self.tests.get(call.case_id)
        if test is None or call.trial:
            key = "recorded.no_test" if test is None else "recorded.one_trial"
            return Observation(fault="not_started", error=Message(key, file=self._file))
        seen = Observation(
            stdout=test.result,
            stderr=test.message,
            captured=test.captured or None,
            duration=test.seconds,
        )
        if test.role == "unloaded":
            return replace(seen, fault="unavailable", error=_unloaded(test))
        if test.role == "unshown" and test.group == LOST_OUTPUT:
            return replace(seen, fault="unavailable", error=Message("junit.lost_output"))
        if test.role == "unshown":
            return replace(
                seen, fault="unavailable", error=Message("junit.unshown", cause=_cause(test))
            )
        if test.crash is not None:
            return replace(seen, fault="crash", error=Message("junit.crashed", cause=_cause(test)))
        return seen

    def close(self) -> None:
        """Nothing stays open."""


def _unloaded(test: Entry) -> Message:
    return Message(UNLOADED, cause=_cause(test))


def _cause(test: Entry) -> Message | str:
    return test.crash or Message("junit.no_cause")
