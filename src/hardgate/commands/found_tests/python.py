"""Tests that pytest can run, and where its environment comes from."""

import os
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from hardgate.commands.found_tests.project import SUITES_FOLDER, FoundTests, Project, report_of
from hardgate.commands.lock_files import Install
from hardgate.messages import Keyword, Message
from hardgate.model.values import Json, field_at

_KIND = r"^test_(?=.*\.py$)|_test\.py$"
_HAS_TEST = re.compile(r"^\s*(?:async )?def test", re.MULTILINE)
_PYTEST = re.compile(r"\s*pytest\b", re.IGNORECASE)
_OWN_SETTINGS = r"\.?pytest\.(?:ini|toml)"
_CONFIGURING = ("**/conftest.py", "*pytest.ini", "*pytest.toml")
"""Guarded before they exist, since a new one can change every result."""
_SHARED_SETTINGS = {
    "pyproject.toml": "[tool.pytest",
    "tox.ini": "[pytest]",
    "setup.cfg": ":pytest]",
}
_TEST_REQUIREMENTS = r"(?:requirements[-_/](?:dev|test)\w*|(?:dev|test)\w*[-_/]requirements)\.txt"
_SECONDS = 30


def pytest_tests(project: Project) -> FoundTests | None:
    tests = [file for file in project.files if re.search(_KIND, file.name)]
    configured = list(_configured_tests(project))
    if not (configured or any(_HAS_TEST.search(project.text(file)) for file in tests)):
        return None
    settings = [name for name, mark in _SHARED_SETTINGS.items() if mark in project.text(name)]
    conftests = [file for file in project.files if file.name == "conftest.py"]
    if project.at_top(r"manage\.py") and not (
        settings or conftests or project.at_top(_OWN_SETTINGS)
    ):
        return None  # Django's own runner sets these tests up.
    install = next((one for one in project.installs if one.python), None)
    if install:
        # With the baseline's version of these, `setup` would not install a new dependency.
        settings = [name for name in settings if name == "tox.ini"]
    if install and install.lock.name == "uv.lock":
        found = _with_uv(project, install)
    else:
        found = _with_pip(project, install) if install else _as_installed()
    snapshots = [file for file in project.files if file.suffix == ".ambr"]
    guarded = [*project.globs([*tests, *snapshots], _KIND), *configured, *_CONFIGURING]
    command = found.command and [*found.command, f"--junitxml={report_of('pytest')}"]
    return found._replace(command=command, guarded=[*guarded, *settings])


def _configured_tests(project: Project) -> Iterator[str]:
    """Globs for the tests that only pytest's settings name, such as test.py. A glob that also
    matches code gives way to file names, since an edit of guarded code would go untested."""
    paths, patterns = _setting(project, "testpaths"), _setting(project, "python_files")
    sources = [file for file in project.files if file.suffix == ".py"]
    scopes = [(PurePosixPath(path), pattern) for path in paths or ["."] for pattern in patterns]
    globs = {path: [f for f in sources if str(f) == path] for path in paths if path.endswith(".py")}
    for folder, pattern in scopes:
        name = pattern if pattern.endswith(".py") else f"{pattern}.py"
        matches = [file for file in sources if folder in file.parents and file.match(name)]
        globs[str(folder / "**" / name)] = matches
    for glob, files in globs.items():
        others = [f for f in files if f.name != "conftest.py" and project.text(f).strip()]
        tests = [file for file in others if _HAS_TEST.search(project.text(file))]
        unusual = [str(file) for file in tests if not re.search(_KIND, file.name)]
        yield from [glob] if unusual and tests == others else unusual


def _setting(project: Project, key: str) -> list[str]:
    """The words of its value, in TOML or INI."""
    texts = map(project.text, (*_SHARED_SETTINGS, *project.at_top(_OWN_SETTINGS)))
    written = (v for text in texts for v in re.findall(rf"(?m)^{key}\s*=(.*(?:\n[ \t].*)*)", text))
    return [
        word for value in written for word in re.findall(r"[\w*?./-]+", re.sub("#.*", "", value))
    ]


def _run_by(install: Install) -> list[str]:
    return [os.path.normpath(f"{SUITES_FOLDER}/{install.python}"), "-m", "pytest"]


def _with_uv(project: Project, install: Install) -> FoundTests:
    manifest: Json = {}
    with suppress(ValueError):
        manifest = tomllib.loads(project.text(str(install.lock.with_name("pyproject.toml"))))
    lists = {
        (): [
            *(field_at(manifest, "project", "dependencies") or ()),
            *(field_at(manifest, "tool", "uv", "dev-dependencies") or ()),
            *(field_at(manifest, "dependency-groups", "dev") or ()),
        ],
        **_optional("--group", field_at(manifest, "dependency-groups")),
        **_optional("--extra", field_at(manifest, "project", "optional-dependencies")),
    }
    for flags, needs in lists.items():
        if any(isinstance(need, str) and _PYTEST.match(need) for need in needs):
            setup = [[*install.commands[0], *flags]] if flags else []
            return FoundTests("pytest", _run_by(install), setup=setup)
    return _lacking("uv add --dev pytest")


def _optional(flag: str, lists: Json) -> dict[tuple[str, ...], list[Json]]:
    named = lists.items() if isinstance(lists, dict) else ()
    return {(flag, name): needs for name, needs in named if isinstance(needs, list)}


def _with_pip(project: Project, install: Install) -> FoundTests:
    """The suite's own environment holds only what requirements.txt lists."""
    python, *_ = command = _run_by(install)
    wanted = [word for name in project.at_top(_TEST_REQUIREMENTS) for word in ("-r", name)]
    listed = project.text(str(install.lock)).splitlines()
    if not any(map(_PYTEST.match, listed)):
        wanted.append("pytest")
    in_src = any(file.parts[0] == "src" and file.name == "__init__.py" for file in project.files)
    is_package = project.at_top(r"setup\.py") or "[project]" in project.text("pyproject.toml")
    if in_src and is_package and not any(line.startswith(("-e .", ".")) for line in listed):
        wanted += ["-e", "."]
    setup = ["sh", "-c", "cd .. && " + shlex.join([python, "-m", "pip", "install", *wanted])]
    return FoundTests("pytest", command, setup=[setup] if wanted else [])


def _as_installed() -> FoundTests:
    """With no lock file, the tests run in the environment that the user has."""
    steps = [Message("commands.init.tests.add_python_step")]
    with suppress(OSError, subprocess.SubprocessError):
        probe = ["python3", "-c", "import pytest"]
        subprocess.run(probe, cwd=os.sep, capture_output=True, check=True, timeout=_SECONDS)
        return FoundTests("pytest", ["python3", "-m", "pytest"], steps=steps)
    if shutil.which("pytest"):
        return FoundTests("pytest", ["pytest"], steps=steps)
    return _lacking("python3 -m pip install pytest")


def _lacking(command: str) -> FoundTests:
    names = {"runner": Keyword("pytest"), "package": Keyword("pytest"), "command": Keyword(command)}
    return FoundTests("pytest", steps=[Message("commands.init.tests.lacks", **names)])
