"""Checks the baseline out, loads its suites, and pairs them with the candidate's."""

import filecmp
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.checkout import CheckoutError, checked_out
from hardgate.baseline.commit import choose_baseline
from hardgate.baseline.own_code import OwnCode
from hardgate.baseline.reuse import StoredSuite
from hardgate.clients.files import fresh_folder, shown_path
from hardgate.messages import Message
from hardgate.model.errors import InputError, refuse
from hardgate.model.observation import Call
from hardgate.model.ports import RecordedCase
from hardgate.model.report import Revision
from hardgate.model.suite import Suite
from hardgate.store.git import Repository
from hardgate.suite.loader import load_suite
from hardgate.suite.workspace import Workspace, default_name, peek_name


class BaselineSuite(NamedTuple):
    name: str
    file: str
    suite: Suite | None
    problem: Message | None = None
    """Why it cannot be read, or its recorded cases cannot be had."""
    unlisted: Message | None = None
    """Why its report lists only some of its tests."""
    stored: StoredSuite | None = None
    scripts_changed: bool = False
    """A file changed that a check's script might load."""
    stable: frozenset[str] = frozenset()
    """In a noisy suite, the masked ids of the cases that passed in every recent run."""


class BaselineTree(NamedTuple):
    """The checkout of the baseline's commit."""

    repository: Repository
    candidate: Workspace
    variables: Mapping[str, str]
    redirect: Callable[[Call], Call]
    """Keeps a call on this tree's own code."""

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
            if moved := next((old for old in gone if _is_renamed_file(old.suite, suite)), None):
                gone.remove(moved)
                paired[suite.name] = moved
        return paired, gone

    def differs_in(self, folder: Path) -> bool:
        ours, commit = self.candidate.repository, self.repository.resolve("HEAD")
        arguments = ("--quiet", "--no-ext-diff", commit or "", "--", f":(literal){folder}")
        return ours is None or ours.ask("diff", *arguments) is None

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


def _is_renamed_file(old: Suite | None, new: Suite) -> bool:
    """Without a `name`, a suite is named after its file; moving it is still no removal."""
    if old is None or "name" in old.written:
        return False
    shared = {case.id for case in old.cases} & {case.id for case in new.cases}
    same_recording = old.finds_cases and old.target.settings == new.target.settings
    return 2 * len(shared) > len(old.cases) or same_recording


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
        checkout = stack.enter_context(checked_out(workspace.repository, revision.commit))
    except CheckoutError as error:
        return replace(revision, problem=error.message), None
    own_code = OwnCode(workspace.root, checkout.root, stack.enter_context(fresh_folder()))
    return revision, BaselineTree(checkout, workspace, variables, own_code.redirect)
