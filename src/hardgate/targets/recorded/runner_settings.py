"""Asks pytest, Jest, Vitest and Node for what their JUnit reports leave out by default.

It goes by the environment, which also reaches a runner behind `npm test`, `make` or a shell.
"""

import json
from dataclasses import replace
from pathlib import Path

from hardgate.model.observation import Call

_JAVASCRIPT = Path(__file__).with_name("javascript")
_JEST = {
    # Without it, a file that did not load leaves no trace.
    "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true",
    "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true",
    "JEST_JUNIT_TEST_CASE_PROPERTIES_DIR": str(_JAVASCRIPT),
    "JEST_JUNIT_TEST_CASE_PROPERTIES_JSON_FILE": "jest_status.cjs",
}
_JEST_OUTPUT = {"JEST_JUNIT_INCLUDE_CONSOLE_OUTPUT": "true"}
_PYTEST_OUTPUT = "-o junit_logging=all -o junit_log_passing_tests=true"


def asking_for_more(call: Call, events: Path, *, with_output: bool) -> Call:
    """The JavaScript runners write into the folder `events`. `with_output`: what the tests print
    is wanted too."""
    preload = json.dumps(str(_JAVASCRIPT / "preload.cjs"), ensure_ascii=False)
    env = {**_JEST, **(_JEST_OUTPUT if with_output else {}), **call.env}
    env["HARDGATE_RUNNER_EVENTS"] = str(events)
    env["NODE_OPTIONS"] = _words(f"--require {preload}", env.get("NODE_OPTIONS"))
    env["PYTEST_ADDOPTS"] = _words(
        env.get("PYTEST_ADDOPTS"), "--maxfail=0", _PYTEST_OUTPUT if with_output else None
    )
    return replace(call, env=env)


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))
