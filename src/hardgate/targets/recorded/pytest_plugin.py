"""A pytest plug-in that tells what pytest's JUnit report leaves out.

A copy of this file runs in the project's own interpreter. So it works with old versions of Python
and pytest, and imports nothing of Hardgate.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
import traceback
from typing import Any, Iterator  # noqa: UP035

import pytest

_EVENTS = "HARDGATE_RUNNER_EVENTS"
_EXPLAINED_EXITS = (0, 1, 5)
"""All passed, some failed, or there were no tests."""


def pytest_configure(config: Any) -> None:
    if _EVENTS in os.environ:
        config.option.maxfail = 0
        config.pluginmanager.register(_Watcher(os.environ[_EVENTS]))


class _Watcher:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._printed: list[str] = []
        self._teardowns: dict[str, str] = {}
        self._passed_subtests: set[str] = set()
        self._passed: set[str] = set()
        self._session: Any = None

    def _tell(self, **events: object) -> None:
        descriptor, _ = tempfile.mkstemp(".json", dir=self._folder)
        with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
            json.dump(events, file, ensure_ascii=False)

    def pytest_sessionstart(self, session: Any) -> None:
        self._session = session

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        """Any workers have started by now. A program that a test starts is left alone."""
        added = json.loads(os.environ.get("HARDGATE_RUNNER_OPTIONS", "{}"))
        given = {name: os.environ[name] for name in (_EVENTS, *added) if name in os.environ}
        session.config.add_cleanup(lambda: os.environ.update(given))
        for name, value in given.items():
            os.environ[name] = value.replace(added.get(name, value), "", 1).strip()
            if not os.environ[name]:
                del os.environ[name]

    def pytest_collectreport(self, report: Any) -> None:
        self._printed += [text for _, text in report.sections]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        test = report.nodeid
        if type(report).__name__.lower() == "subtestreport":
            self._printed += [text for _, text in report.sections]
            if report.passed:
                self._passed_subtests.add(test)
        elif report.when == "call" and report.passed:
            self._passed.add(test)
        # The report marks a whole test as skipped for one skipped subtest.
        if report.when == "teardown" and test in self._passed and test in self._passed_subtests:
            report.user_properties.append(("hardgate.status", "passed"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        """A shared fixture's teardown is charged to some test, which may fail anyway."""
        if call.excinfo and call.when != "call":
            self._teardowns.update(_shared_teardowns(call.excinfo.value))

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        status = int(getattr(self._session, "exitstatus", 0))
        outside = [] if status in _EXPLAINED_EXITS else [f"pytest exited with {status}"]
        hooks = [{"name": name, "message": error} for name, error in self._teardowns.items()]
        self._tell(printed="\n".join(self._printed), outside=outside, hooks=hooks if status else [])
        usual = sys.excepthook

        # pytest's last steps can still raise, such as for an error in a `__del__`.
        def on_crash(kind: type[BaseException], error: BaseException, trace: Any) -> None:
            self._tell(outside=[_described(error)])
            usual(kind, error, trace)

        sys.excepthook = on_crash


def _shared_teardowns(error: BaseException) -> Iterator[tuple[str, str]]:
    """Names what outlives one test and raised this error, or one of its group, as it ended."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    finished = [frame.f_locals.get("self") for frame in frames if frame.f_code.co_name == "finish"]
    fixtures: list[Any] = [each for each in finished if type(each).__name__ == "FixtureDef"]
    if fixtures and fixtures[-1].scope != "function":
        yield f"teardown of {fixtures[-1].argname}", _described(error)
    elif not fixtures and hasattr(error, "exceptions"):
        for inner in error.exceptions:
            yield from _shared_teardowns(inner)
    elif not fixtures and any(frame.f_code.co_name == "teardown_exact" for frame in frames):
        yield "teardown", _described(error)


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
