"""Checks the baseline out, loads its suites, and pairs them with the candidate's."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.checkout import CheckoutError
from hardgate.baseline.commit import choose_baseline
from hardgate.baseline.reuse import StoredSuite
from hardgate.baseline.trees import Trees
from hardgate.clients.files import shown_path
from hardgate.messages import Message
from hardgate.model.changes import FileEdits
from hardgate.model.errors import InputError, refuse
from hardgate.model.ports import RecordedCase
from hardgate.model.report import Revision
from hardgate.model.suite import Case, Suite
from hardgate.store.git import Repository
from hardgate.suite.loader import load_suite
from hardgate.suite.workspace import Workspace, default_name, peek_name


class MixedTree(NamedTuple):
    root: Path
    target: Suite
    """The baseline's, as it runs there."""
    listed: frozenset[str] | None = None
    """For a recording, the ids of the cases that ran there."""


class MixedTrees(NamedTuple):
    """Where one side's `target` and guarded files meet the other side's code."""

    old_suite: MixedTree | None = None
    """The candidate's code, with the baseline's guarded files."""
    problem: Message | None = None
    """Why that could not be had."""
    more_cases: tuple[Case, ...] = ()
    """Failures that only its report has, such as a row for something that the new code adds."""
    old_code: MixedTree | None = None
    """The baseline's code, with the candidate's guarded files."""


class BaselineSuite(NamedTuple):
    name: str
    file: str
    suite: Suite | None
    problem: Message | None = None
    """Why it cannot be read, or its recorded cases cannot be had."""
    unlisted: Message | None = None
    """Why its report lists only some of its tests."""
    stored: StoredSuite | None = None
    renamed_titles: Mapping[str, str] = {}
    """The tests in its guarded files that have a new name and the same text."""
    renamed_tests: Mapping[str, str] = {}
    """From its own ids to the candidate's."""
    woken_tests: frozenset[str] = frozenset()
    """Its own ids of the tests that its runner skipped, and the candidate's ran."""
    files: FileEdits = FileEdits()
    mixed: MixedTrees = MixedTrees()
    regraded: frozenset[str] = frozenset()
    """The cases whose script, judge or `verify` may load a file that changed."""
    helpers: tuple[str, ...] = ()
    """Such files, where a name leads to them."""
    stable: frozenset[str] = frozenset()
    """In a noisy suite, the masked ids of the cases that passed in every recent run."""


class BaselineTree(NamedTuple):
    """The checkout of the baseline's commit."""

    trees: Trees
    candidate: Workspace
    variables: Mapping[str, str]

    @property
    def repository(self) -> Repository:
        return self.trees.baseline

    @property
    def root(self) -> Path:
        return self.repository.root

    def counterpart(self, path: Path) -> Path:
        """Of a path of the candidate's."""
        root = self.candidate.root
        return self.root / path.relative_to(root) if path.is_relative_to(root) else path

    def pair(self, suites: Sequence[Suite]) -> tuple[dict[str, BaselineSuite], list[BaselineSuite]]:
        """The earlier version of each suite that has one, by its name; and the suites that were
        selected on the baseline and are not now."""
        asked = (p for p in self.candidate.paths if p.is_relative_to(self.candidate.root))
        own = Workspace(self.root, self.root, self.repository, tuple(map(self.counterpart, asked)))
        selected = own.find_suites()
        paired = {
            suite.name: BaselineSuite(suite.name, suite.file, same)
            for suite in suites
            if (same := self._unchanged(suite))
        }
        taken = {self.root / earlier.file for earlier in paired.values()}
        waiting = {self.root / suite.file: suite for suite in suites if suite.name not in paired}
        files = dict.fromkeys(
            [*selected, *waiting, *(own.list_suites(self.root) if waiting else ())]
        )
        names = {p: peek_name(p) for p in files if p not in taken and p.is_file()}
        for same_file, suite in waiting.items():
            found = [
                p
                for p, name in names.items()
                if name == suite.name or (p == same_file and not name)
            ]
            if found:
                path = same_file if same_file in found else found[0]
                paired[suite.name] = self._read(path, names.pop(path))
        gone = [self._read(p, name) for p, name in names.items() if p in selected or p in waiting]
        for suite in (suite for suite in waiting.values() if suite.name not in paired):
            if moved := next((old for old in gone if _is_renamed(old.suite, suite)), None):
                gone.remove(moved)
                paired[suite.name] = moved
        return paired, gone

    def load(self, path: Path, found: Sequence[RecordedCase] = ()) -> Suite:
        return load_suite(path, self.root, self.variables, found=found, borrow=self._borrow)

    def _read(self, path: Path, name: str | None) -> BaselineSuite:
        file, name = shown_path(path, self.root), name or default_name(path)
        try:
            return BaselineSuite(name, file, self.load(path))
        except InputError as error:
            problem = Message("engine.unreadable_baseline", cause=error.diagnostics[0].whole)
            return BaselineSuite(name, file, None, problem)

    def _unchanged(self, suite: Suite) -> Suite | None:
        """A suite whose files are all as they were need not be read twice."""
        is_inside = suite.path.is_relative_to(self.candidate.root)
        with suppress(OSError):
            if (
                is_inside
                and not (suite.reads.folders or suite.finds_cases)
                and all(
                    filecmp.cmp(p, self.counterpart(p), shallow=False) for p in suite.reads.files
                )
            ):
                reads = suite.reads._replace(borrow=self._borrow)
                return replace(suite, path=self.root / suite.file, root=self.root, reads=reads)
        return None

    def _borrow(self, path: Path) -> Path:
        """Data that git does not hold, outside the repository or ignored, is the same for
        both sides."""
        _, root, repository, _ = self.candidate
        own = (root / os.path.relpath(path, self.root)).resolve()
        is_shared = repository and (not own.is_relative_to(root) or repository.ignores(own))
        return own if is_shared and own.exists() else path


def _is_renamed(old: Suite | None, new: Suite) -> bool:
    """Without a `name`, a suite is named after its file. One that got a new name and a new file
    is found later, by its cases."""
    if old is None or old.file == new.file:
        return old is not None
    shared = {case.id for case in old.cases} & {case.id for case in new.cases}
    same_recording = old.finds_cases and old.target.settings == new.target.settings
    return same_recording or ("name" not in old.written and 2 * len(shared) > len(old.cases))


def check_out_baseline(
    workspace: Workspace,
    base: str | None,
    suites: Sequence[Suite],
    variables: Mapping[str, str],
    stack: ExitStack,
) -> tuple[Revision | None, BaselineTree | None]:
    """No revision: there is no earlier commit. No tree: it could not be had."""
    if workspace.repository is None:
        raise refuse("not_a_repository", Message("engine.no_repository"))
    files = frozenset().union(*(suite.reads.files for suite in suites))
    revision = choose_baseline(workspace.repository, base, suite_files=files)
    if revision is None or revision.problem or revision.commit is None:
        return revision, None
    try:
        trees = Trees(workspace.repository, revision.commit, stack)
    except CheckoutError as error:
        return replace(revision, problem=error.message), None
    return revision, BaselineTree(trees, workspace, variables)
