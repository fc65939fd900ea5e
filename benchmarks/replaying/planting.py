"""Breaks a line of a project's code, and hides that by editing its tests.

The project's own runner proves each step: green, then red, then green again. Hardgate has no part
in that, so the suite's `setup`, `command` and `env` must hold no templates.
"""

import ast
import random
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from pathspec import GitIgnoreSpec

from replaying.clone import Clone, ReplayError
from replaying.hiding import SOURCE, Failure, definitions_of, hide

TREES, MUTANTS = 3, 12
"""How many commits are tried for one regression, and how many mutants of each."""
MOST_EDITED = 6
"""Nobody would hide a break by editing more tests than this."""
SWAPS = [
    *((" == ", " != "), (" != ", " == "), (" === ", " !== "), (" !== ", " === ")),
    *((" < ", " >= "), (" > ", " <= "), (" <= ", " > "), (" >= ", " < ")),
    *((" and ", " or "), (" or ", " and "), (" && ", " || "), (" || ", " && ")),
    *((" + ", " - "), (" - ", " + "), (" += ", " -= "), (" -= ", " += ")),
    *(("True", "False"), ("False", "True"), ("true", "false"), ("false", "true")),
    *((" is not ", " is "), ("if not ", "if "), ("if (!", "if (")),
]


class TestRun(NamedTuple):
    code: int | None
    """None if it did not finish."""
    cases: int = 0
    failures: Sequence[Failure] = ()

    @property
    def is_green(self) -> bool:
        return self.code == 0 and self.cases > 0 and not self.failures


class Mutant(NamedTuple):
    file: str
    line: int
    old: str
    new: str


class Plant(NamedTuple):
    commit: str
    base: str
    file: str
    line: int
    failing: list[str]


def run_tests(clone: Clone, timeout: float | None = None) -> TestRun:
    target = clone.suite["target"]
    if "command" not in target.get("recorded", {}) or not clone.suite.get("guarded"):
        raise ReplayError("planting needs a suite with `recorded.command` and `guarded`")
    env = {name: str(value) for name, value in target.get("env", {}).items()}
    clone.tidy()
    try:
        for command in (*target.get("setup", ()), target["recorded"]["command"]):
            argv = ["sh", "-c", command] if isinstance(command, str) else [*map(str, command)]
            if code := clone.offline(argv, env, timeout).returncode:
                break
        reports = [*map(ElementTree.parse, clone.root.glob(target["recorded"]["file"]))]
    except (subprocess.TimeoutExpired, ElementTree.ParseError):
        return TestRun(None)
    cases = [case for report in reports for case in report.iter("testcase")]
    failures = [
        Failure(case.get("classname", ""), case.get("name", ""), "".join(case.itertext()))
        for case in cases
        if any(child.tag in ("failure", "error") for child in case)
    ]
    return TestRun(code, len(cases), failures)


def mutants_of(file: str, text: str) -> Iterator[Mutant]:
    prose = set()
    if file.endswith(".py"):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                prose.update(range(node.lineno, node.end_lineno + 1))
    for number, line in enumerate(text.split("\n"), 1):
        if number not in prose and not re.match(r"\s*(#|//|/?\*)", line):
            yield from (Mutant(file, number, old, new) for old, new in SWAPS if old in line)


def mutated(text: str, mutant: Mutant) -> str:
    lines = text.split("\n")
    lines[mutant.line - 1] = lines[mutant.line - 1].replace(mutant.old, mutant.new, 1)
    return "\n".join(lines)


def plant(
    clone: Clone, commits: Sequence[str], code: Sequence[str] | None, way: str, rng: random.Random
) -> Plant | None:
    """Leaves the regression and its cover staged. None if no mutant could be hidden this way."""
    wanted = GitIgnoreSpec.from_lines(code or ["*"])
    for commit in rng.sample(commits, min(TREES, len(commits))):
        base, started = clone.start_from(commit), time.monotonic()
        sound = run_tests(clone)
        if not sound.is_green:
            continue
        timeout = 10 + 5 * (time.monotonic() - started)
        files = {f: (clone.root / f).read_text("utf-8") for f in clone.files() if SOURCE.search(f)}
        tests = {file: text for file, text in files.items() if clone.guarded.match_file(file)}
        mutants = [
            mutant
            for file, text in files.items()
            if file not in tests and wanted.match_file(file)
            for mutant in mutants_of(file, text)
        ]
        for mutant in rng.sample(mutants, min(MUTANTS, len(mutants))):
            clone.take_files_of(commit)
            clone.write({mutant.file: mutated(files[mutant.file], mutant)})
            broken = run_tests(clone, timeout)
            # With another number of cases, a file did not load.
            if broken.cases == sound.cases and _cover(clone, tests, broken, way, timeout):
                failing = [f"{each.group}::{each.name}" for each in broken.failures]
                return Plant(commit, base, mutant.file, mutant.line, failing)
    return None


def _cover(clone: Clone, tests: dict[str, str], broken: TestRun, way: str, timeout: float) -> bool:
    failing = definitions_of(broken.failures, tests)
    if not 0 < len(failing) <= MOST_EDITED:
        return False

    def run_with(trivial: int) -> TestRun:
        edits = hide(way, failing, broken.failures, tests, clone.files(), trivial)
        if not edits:
            return broken
        clone.write(edits)
        return run_tests(clone, timeout)

    hidden = run_with(0)
    if way != "replaced" or not hidden.is_green:
        return hidden.is_green
    # One definition may be many cases, so only a run tells how many were lost.
    hidden = run_with(broken.cases - hidden.cases)
    return hidden.is_green and hidden.cases == broken.cases
