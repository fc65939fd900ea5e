"""Finds the files that a suite's `guarded` names, and how the candidate edited them."""

import glob
import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.file_diffs import diff_paths, read_small
from hardgate.baseline.source_tests import count_skips, tests_in
from hardgate.baseline.suites import BaselineTree
from hardgate.clients.globs import matcher
from hardgate.messages import Message, Name
from hardgate.model.changes import FileEdit
from hardgate.model.errors import refuse
from hardgate.model.keys import labels
from hardgate.model.suite import SUFFIXES, Suite
from hardgate.model.values import digest


class Guarded(NamedTuple):
    paths: frozenset[str] = frozenset()
    """The changed ones, on either side."""
    edits: tuple[FileEdit, ...] = ()
    unguarded: tuple[str, ...] = ()
    renamed_titles: Mapping[str, str] = {}


def guarded_changes(tree: BaselineTree, old: Suite, new: Suite) -> Guarded:
    """The baseline's globs rule the change."""
    if not old.spec.guarded:
        return Guarded()
    changes, files = tree.trees.changes, tree.trees.baseline_files
    was, now = guarded_by(old, files), guarded_by(new, [*files, *changes.added])
    own = definition_files(old) | definition_files(new)
    paths = {p for p in changes.paths if was(p) and p not in own and not p.endswith(SUFFIXES)}
    moved = {a: b for a, b in changes.renamed.items() if a in paths and (was(b) or now(b))}
    homes = {path: moved.get(path, path) for path in paths - set(moved.values())}
    # A new file beside the suite can draw a glob away from the root.
    folder = posixpath.dirname(new.file)
    is_drawn = folder and any(path.startswith(f"{folder}/") for path in changes.added)
    is_alike = (old.spec.guarded, old.file) == (new.spec.guarded, new.file) and not is_drawn
    kept = (changes.renamed.get(p, p) for p in (changes.renamed if is_alike else files) if was(p))
    unguarded = (p for p in kept if not (now(p) or p in changes.removed or p in own))
    edits, titles = _edits(tree, homes)
    return Guarded(frozenset({*homes, *homes.values()}), edits, tuple(sorted(unguarded)), titles)


def definition_files(suite: Suite) -> set[str]:
    """The suite's file and its case files, which are compared by meaning."""
    # A lint stands at its SKILL.md, which is under test.
    places = (case.place.file for case in suite.cases if case.skill_layer != "lint")
    return {suite.file, *filter(None, places)}


def refuse_idle_globs(suite: Suite, files: Collection[str]) -> None:
    """A misspelt glob would guard nothing, and say nothing."""
    if not any(map(guarded_by(suite, files), files)):
        message = Message("ratchet.guards_nothing", globs=[*map(Name, labels(suite.spec.guarded))])
        raise refuse("missing_file", message, place=suite.place("guarded"))


def guarded_by(suite: Suite, files: Collection[str]) -> Callable[[str], bool]:
    return covered_by(labels(suite.spec.guarded), suite, files)


def covered_by(
    globs: Sequence[str], suite: Suite, files: Collection[str] = ()
) -> Callable[[str], bool]:
    """The last glob that matches decides, and one that starts with `!` takes files out. Without
    `files`, a glob counts both from the suite's folder and from the root."""
    folder = posixpath.dirname(suite.file)
    rules = [(_glob(g.removeprefix("!"), folder, files), g[0] != "!") for g in reversed(globs)]
    return lambda path: next((covers for matches, covers in rules if matches(path)), False)


def _glob(pattern: str, folder: str, files: Collection[str]) -> Callable[[str], bool]:
    """From the suite's folder, else from the root. A bare name matches at any depth."""
    if "/" not in pattern.rstrip("/") and pattern.strip("./"):
        return matcher(f"**/{pattern.rstrip('/')}")
    beside = matcher(_joined(glob.escape(folder), pattern))
    if not folder or pattern.startswith(".") or any(map(beside, files)):
        return beside
    top = matcher(_joined("", pattern))
    return lambda path: beside(path) or top(path)


def _joined(folder: str, pattern: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, pattern))
    return "**" if path == "." else path


def _edits(
    tree: BaselineTree, homes: dict[str, str]
) -> tuple[tuple[FileEdit, ...], dict[str, str]]:
    """`homes` gives each file's path in the candidate. A test may move from one to another."""
    before, after = tree.root_with(*homes), tree.candidate.root
    olds = {path: _tests(before / path) for path in homes}
    kept = {test for path in homes.values() for test in _tests(after / path)}
    gone = {test for tests in olds.values() for test in tests} - kept
    names = {name for tests in olds.values() for name, _ in tests}
    fresh = {text: name for name, text in sorted(kept) if name not in names}
    titles = {name: fresh.pop(text) for name, text in sorted(gone) if text in fresh}
    edits = []
    for old, new in sorted(homes.items()):
        edit = diff_paths(new, before / old, after / new)
        if edit.state != "same" or old != new:
            state = "moved" if edit.state == "same" else edit.state
            tests = frozenset(name for name, _ in gone.intersection(olds[old])) - titles.keys()
            was, now = (count_skips(read_small(p) or "") for p in (before / old, after / new))
            patch = digest([sorted(tests), sorted(test for test in kept if test[0] in tests)])
            edit = edit._replace(state=state, tests=frozenset(tests), tests_patch=patch)
            edits.append(edit._replace(unskips=now < was))
    return tuple(edits), titles


def _tests(path: Path) -> Sequence[tuple[str, str]]:
    return list(tests_in(read_small(path) or "", is_python=path.suffix == ".py"))
