"""Finds the changed files that a grading program may load, by following the names in its source."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hardgate.baseline.file_diffs import read_small
from hardgate.baseline.suites import BaselineTree
from hardgate.grading.checks import parts
from hardgate.grading.predicates import RUBRICS
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.model.suite import Case, Suite

_WORD = lazy_pattern(r"[\w-]+")
_NOT_SOURCE = lazy_pattern(r"\.(md|rst|txt|csv|tsv|jsonl|lock|xml|html|eval\.ya?ml)$|-lock\.json$")
"""A program may read these, but they load nothing more."""
_TASK_FILES = {
    "make": "Makefile",
    "just": "justfile",
    **dict.fromkeys(("npm", "npx", "pnpm", "yarn", "bun"), "package"),
    **dict.fromkeys(("uv", "poetry", "pdm", "hatch"), "pyproject"),
}


def graders_of(suite: Suite, case: Case) -> dict[str, object]:
    """The commands that grade it, by their kind."""
    checks = [part for check in case.checks for part in parts(check)]
    has_rubric = any(check.predicate in RUBRICS for check in checks)
    commands = {
        "script": [check.argument for check in checks if check.predicate == "script"],
        "judge": has_rubric and (suite.judge or {}).get("command"),
        "verify": case.has_answer and (case.given.get("verify") or suite.written.get("verify")),
    }
    return {kind: command for kind, command in commands.items() if command}


def changed_helpers(
    tree: BaselineTree, commands: Iterable[str], changed: frozenset[str]
) -> list[str]:
    """A name stands for each file with that stem, and for the files in each folder of that name.
    That finds too many rather than too few."""
    if not changed:
        return []
    root, by_name = tree.root, defaultdict[str, list[str]](list)
    for path in {*tree.trees.baseline_files, *changed}:
        for name in _names_of(path):
            by_name[name].append(path)
    words = set(_WORD.findall(" ".join(commands)))
    waiting = words | {_TASK_FILES[word] for word in words & _TASK_FILES.keys()}
    # A console script is a name in the project's settings.
    declared = read_small(root / "pyproject.toml") or ""
    for name, module in re.findall(r"""(?m)^"?([\w.-]+)"?\s*=\s*["']([\w.]+):""", declared):
        waiting.update(module.split(".") if name in words else ())
    found: set[str] = set()
    while waiting:
        for path in set(by_name.pop(waiting.pop(), ())) - found:
            found.add(path)
            if may_be_source(path):
                waiting.update(_WORD.findall(read_small(root / path) or ""))
    return sorted(found & changed)


def may_be_source(path: str) -> bool:
    return not _NOT_SOURCE.search(path)


def _names_of(path: str) -> Iterator[str]:
    folder, name = os.path.split(path)
    yield from _WORD.findall(name)[:1]
    yield from _WORD.findall(os.path.basename(folder))[:1]
