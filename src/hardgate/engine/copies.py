"""Which files `copy` gives to an agent. Those that hold the answers stay behind."""

import glob
from collections.abc import Iterable, Iterator
from os.path import normpath, realpath
from pathlib import Path

from hardgate.baseline.guarded import definition_files
from hardgate.engine.calls import CallBuilder
from hardgate.engine.jobs import Pairing
from hardgate.messages import Message, Name
from hardgate.model.errors import refuse
from hardgate.model.suite import SUFFIXES, Suite

_ARCHIVES = frozenset({".git", ".hardgate"})
"""They hold earlier versions of the case files, and the expected values of earlier runs."""


def files_to_copy(pairing: Pairing) -> dict[str, Path]:
    """By their names in `tmp`."""
    patterns = pairing.target.target.settings.get("copy", ())
    if not patterns:
        return {}
    suites = (pairing.cases, pairing.target)
    cases = _places(pairing, (path for suite in suites for path in _case_files(suite)))
    for_checks = _places(pairing, (path for suite in suites for path in suite.reads.files)) - cases
    if for_checks:
        for each in {id(suite): suite for suite in suites}.values():
            given = CallBuilder(pairing._replace(cases=each)).files_given()
            for_checks -= _places(pairing, given)
    found: dict[str, Path] = {}
    for pattern in patterns:
        matches = {
            name: path
            for name, path in _matches(pairing, pattern)
            if not (path.name.endswith(SUFFIXES) or realpath(path) in cases)
            and not _ARCHIVES & set(Path(name).parts) - set(Path(pattern).parts)
        }
        # A file that `copy` names outright is meant for the agent as well as for the checks.
        is_literal = not glob.has_magic(pattern)
        kept = {
            name: path
            for name, path in matches.items()
            if realpath(path) not in for_checks or (is_literal and Path(pattern).name == path.name)
        }
        if matches and not kept:
            message = Message("targets.only_answers", pattern=Name(pattern))
            raise refuse("bad_target", message, place=pairing.target.place("target"))
        found |= kept
    return found


def _matches(pairing: Pairing, pattern: str) -> Iterator[tuple[str, Path]]:
    """From the suite's folder in the tree under test, else from its root."""
    for base in (pairing.folder, pairing.code):
        names = glob.glob(pattern, root_dir=base, recursive=True)
        for name in names:
            path = Path(normpath(base / name))
            inside = base if path.is_relative_to(base) else pairing.code
            files = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
            yield from ((str(f.relative_to(inside)), f) for f in files if f.is_relative_to(inside))
        if names:
            return
    message = Message("engine.no_file_to_copy", pattern=Name(pattern))
    raise refuse("missing_file", message, place=pairing.target.place("target"))


def _case_files(suite: Suite) -> set[Path]:
    return {suite.path, *(suite.root / name for name in definition_files(suite))}


def _places(pairing: Pairing, paths: Iterable[Path]) -> set[str]:
    """Where the files lie, and where their namesakes lie in the tree under test."""
    roots, found = {pairing.cases.root, pairing.target.root}, set[str]()
    for path in paths:
        inside = (path.relative_to(root) for root in roots if path.is_relative_to(root))
        found.update(map(realpath, (path, *(pairing.code / name for name in inside))))
    return found
