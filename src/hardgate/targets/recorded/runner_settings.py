"""Asks pytest, Jest, Vitest and Node for what their JUnit reports leave out by default.

It goes by the environment, which also reaches a runner behind `npm test`, `make` or a shell.
"""

import json
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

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
_PYTEST_GOES_ON = "--continue-on-collection-errors"


def asking_for_more(call: Call, events: Path, *, with_output: bool, keep_going: bool) -> Call:
    """The runners write into the folder `events`. `with_output`: what the tests print is wanted
    too. `keep_going`: a test file that does not load must not keep the others from running."""
    node = "--require " + json.dumps(str(_JAVASCRIPT / "preload.cjs"), ensure_ascii=False)
    pytest = _words("--maxfail=0", _PYTEST_OUTPUT * with_output, _PYTEST_GOES_ON * keep_going)
    env = {**_JEST, **(_JEST_OUTPUT if with_output else {}), **call.env}
    env["HARDGATE_RUNNER_EVENTS"] = str(events)
    # A runner takes these out again, so that the programs which its tests start are left alone.
    env["HARDGATE_RUNNER_OPTIONS"] = json.dumps({"NODE_OPTIONS": node, "PYTEST_ADDOPTS": pytest})
    env["NODE_OPTIONS"] = _words(node, env.get("NODE_OPTIONS"))
    env["PYTEST_ADDOPTS"] = _words(env.get("PYTEST_ADDOPTS"), pytest)
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (env.get("PYTHONPATH"), _plugin_in(events))))
    return replace(call, env=env)


def _plugin_in(folder: Path) -> str:
    """Installs it as a package, since `-p` would stop a pytest that has its own PYTHONPATH."""
    package = folder / "python" / "hardgate_pytest-0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: hardgate-pytest\nVersion: 0\n")
    (package / "entry_points.txt").write_text("[pytest11]\nhardgate = hardgate_pytest\n")
    plugin = Path(__file__).with_name("pytest_plugin.py")
    shutil.copyfile(plugin, package.with_name("hardgate_pytest.py"))
    return str(package.parent)


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))
