"""Tests that Jest, Vitest or Node's own runner can run, as package.json runs them."""

import json
import re
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from hardgate.commands.found_tests.project import FoundTests, Project, report_of
from hardgate.commands.lock_files import Install
from hardgate.messages import Keyword, Message
from hardgate.model.values import Json, as_text, field_at

_KIND = r"[._-](?:test|spec)\.[cm]?[jt]sx?$|^test-(?=.*\.[cm]?[jt]s$)|^test\.[cm]?[jt]s$"
_IN_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__)/.*\.[cm]?[jt]sx?$")
_SETTINGS = {
    "jest": ("jest.config.*", "jest.setup.*", "**/__mocks__/**"),
    "vitest": ("vitest.*", "**/__mocks__/**"),
    "node": ("node.config.json",),
}
"""Guarded before they exist, since a new one can change every result. package.json is not: with
the baseline's version of it, `setup` would not install a new dependency."""
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)")
_STARTERS = ("cross-env", "npx", "c8", "nyc")
_DROPPED = re.compile(r"--(?:watch\w*|ui|coverage|update\w*|ci)(?:=.*)?|-u")
"""They never end, rewrite snapshots, or ask for what is no test."""
_REPORTING = re.compile(r"--(?:reporters?|outputFile[.\w]*|test-reporter(?:-destination)?)(=.*)?")
_PRELOADS = re.compile(r"(?:^| )(?:-r|--require|--import|--(?:experimental-)?loader)\b")
_FIRST_NODE_WITH_JUNIT = (20, 8)
_SECONDS = 30


class _Call(NamedTuple):
    runner: str
    arguments: Sequence[str] = ()
    env: Mapping[str, str] = {}


def node_tests(project: Project) -> FoundTests | None:
    tests = [f for f in project.files if re.search(_KIND, f.name) or _IN_TEST_FOLDER.search(str(f))]
    install = next((one for one in project.installs if not one.python), None)
    manifest = _manifest(project, "package.json")
    packages = _packages(manifest)
    if install:
        packages |= _packages(_manifest(project, str(install.lock.with_name("package.json"))))
    call = _scripted(manifest) or _unscripted(project, manifest, packages, list(map(str, tests)))
    if not (tests and call):
        return None
    if lack := _lack(call.runner, packages, install):
        return FoundTests(call.runner, steps=[lack])
    helpers = [f for f in project.files if "__snapshots__" in f.parts]
    helpers += (file for file in project.files if file.suffix == ".snapshot")
    settings = list(_SETTINGS[call.runner])
    if call.runner == "vitest":
        settings += (n for n in project.at_top(r"vite\.config\.\w+") if "test:" in project.text(n))
    unlocked = ["npm", "install", "--prefix", "..", "--no-package-lock"]
    needs_install = bool(packages and not install)
    report = {"JEST_JUNIT_OUTPUT_FILE": report_of("jest")} if call.runner == "jest" else {}
    # `setup` gets the target's `env` too, and runs before there is any module to preload.
    late = {name: value for name, value in call.env.items() if _PRELOADS.search(value)}
    assignments = [f"{name}={value}" for name, value in late.items()]
    return FoundTests(
        call.runner,
        command=[*["env"] * bool(late), *assignments, *_command(call, install)],
        guarded=[*project.globs([*tests, *helpers], rf"{_KIND}|\.snapshot$"), *settings],
        setup=[unlocked] * needs_install,
        env={name: call.env[name] for name in call.env if name not in late} | report,
        steps=[Message("commands.init.tests.no_lock")] * needs_install,
    )


def _manifest(project: Project, name: str) -> dict[str, Json]:
    with suppress(ValueError, RecursionError):
        if isinstance(manifest := json.loads(project.text(name)), dict):
            return manifest
    return {}


def _packages(manifest: Json) -> set[str]:
    lists = (field_at(manifest, key) for key in ("dependencies", "devDependencies"))
    return {name for each in lists if isinstance(each, dict) for name in each}


def _scripted(manifest: Json) -> _Call | None:
    """From the script `test`, else from one such as `test:unit`."""
    scripts = manifest.get("scripts")
    names = sorted(scripts, key=len) if isinstance(scripts, dict) else []
    for name in (name for name in names if name.partition(":")[0] in ("test", "unit")):
        for command in re.split(r"&&|;", as_text(scripts[name])):
            # What only a shell or a template could read cannot be written as a list of words.
            with suppress(ValueError):
                if not re.search(r"[$`|<>(]|\{[{%]", command) and (call := _read(command)):
                    return call
    return None


def _read(command: str) -> _Call | None:
    words = shlex.split(command)
    before = list(takewhile(lambda word: word in _STARTERS or _ASSIGNMENT.fullmatch(word), words))
    env = {found[1]: found[2] for found in map(_ASSIGNMENT.fullmatch, before) if found}
    program, *arguments = words[len(before) :] or [""]
    if program in ("jest", "vitest") or (program == "node" and "--test" in arguments):
        return _Call(program, list(_kept(arguments)), env)
    # Jest's manual starts it so for ES modules.
    flags = list(takewhile(lambda word: word.startswith("--"), arguments))
    script, *rest = arguments[len(flags) :] or [""]
    if program == "node" and re.search(r"/jest(?:\.js)?$", script):
        return _Call("jest", list(_kept(rest)), env | {"NODE_OPTIONS": " ".join(flags)})
    return None


def _kept(arguments: Sequence[str]) -> Iterator[str]:
    words = iter(arguments)
    for word in words:
        if (reporting := _REPORTING.fullmatch(word)) and not reporting[1]:
            next(words, None)
        if not (reporting or _DROPPED.fullmatch(word)):
            yield word


def _unscripted(
    project: Project, manifest: Json, packages: set[str], tests: Sequence[str]
) -> _Call | None:
    """Not where the script `test` starts another runner, which may need settings of its own."""
    script = as_text(field_at(manifest, "scripts", "test") or "no test specified")
    for runner in ("vitest", "jest"):
        if runner in packages and (runner in script or "no test specified" in script):
            return _Call(runner)
    if "no test specified" in script and any("node:test" in project.text(f) for f in tests):
        return _Call("node", ["--test"])
    return None


def _lack(runner: str, packages: set[str], install: Install | None) -> Message | None:
    if runner == "node":
        return None if _node_writes_junit() else Message("commands.init.tests.old_node")
    missing = [
        name for name in (runner, *["jest-junit"] * (runner == "jest")) if name not in packages
    ]
    if not missing:
        return None
    tool = install.commands[0][0] if install else "npm"
    add = "npm install --save-dev" if tool == "npm" else f"{tool} add -D"
    command, names = Keyword(" ".join([add, *missing])), list(map(Keyword, missing))
    return Message(
        "commands.init.tests.lacks", runner=Keyword(runner), package=names, command=command
    )


def _node_writes_junit() -> bool:
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        said = subprocess.run(["node", "--version"], capture_output=True, timeout=_SECONDS).stdout
        return tuple(map(int, re.findall(rb"\d+", said)[:2])) >= _FIRST_NODE_WITH_JUNIT
    return False


def _command(call: _Call, install: Install | None) -> list[str]:
    runner, arguments, _ = call
    report = report_of(runner)
    if runner == "node":
        words = ["node", "--test-reporter=junit", f"--test-reporter-destination={report}"]
        if not any("*" in word and "**" not in word for word in arguments):
            return [*words, *arguments]
        # Before version 21, Node leaves a glob to the shell.
        rest = (w if re.fullmatch(r"[\w./*-]+", w) else shlex.quote(w) for w in arguments)
        return ["sh", "-c", " ".join([*words, *rest])]
    # With Plug'n'Play, only Yarn can find a package. Plain npx would fetch one that is missing.
    is_yarn = install and install.commands[0][0] == "yarn"
    start = ["yarn", "run", runner] if is_yarn else ["npx", "--no-install", runner]
    if runner == "jest":
        # Without --ci, Jest writes a snapshot that is missing, and passes.
        return [*start, *arguments, "--ci", "--reporters=jest-junit"]
    rest_of_run = arguments[1:] if arguments[:1] in (["run"], ["watch"], ["dev"]) else arguments
    return [*start, "run", *rest_of_run, "--reporter=junit", f"--outputFile={report}"]
