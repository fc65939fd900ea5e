"""Checks the baseline out, loads its suites, and pairs them with the candidate's."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.checkout import CheckoutError, checked_out
from hardgate.baseline.commit import choose_baseline
from hardgate.baseline.own_code import OwnCode
from hardgate.clients.files import shown_path
from hardgate.engine.load import Loaded, Workspace, missing_paths
from hardgate.engine.session import Session
from hardgate.engine.trial_folder import fresh_folder
from hardgate.model.errors import InputError, refuse
from hardgate.model.ports import RecordedCase
from hardgate.model.report import Revision
from hardgate.model.suite import Suite
from hardgate.suite import finding
from hardgate.suite.loader import load_suite


class BaselineSuite(NamedTuple):
    """A suite of the baseline."""

    name: str
    file: str
    suite: Suite | None
    problem: str | None = None
    """Why it cannot be read."""
    named: bool = False


class BaselineTree:
    def __init__(self, workspace: Workspace, tree: Workspace, variables: Mapping[str, str]) -> None:
        self._workspace, self._tree, self._variables = workspace, tree, variables
        self.root, self.repository = tree.root, tree.repository

    def pair(
        self, candidates: Sequence[Loaded]
    ) -> tuple[dict[str, BaselineSuite], list[BaselineSuite]]:
        """The earlier version of each candidate that has one, by its name; and the suites that
        were selected on the baseline and are not now."""
        selected = finding.find_suites(self._tree.paths, self._tree.list_suites)
        paired: dict[str, BaselineSuite] = {}
        for suite, _ in candidates:
            if same := self._unchanged(suite):
                paired[suite.name] = BaselineSuite(suite.name, suite.file, same)
        taken = {self.root / earlier.file for earlier in paired.values()}
        waiting = [suite for suite, _ in candidates if suite.name not in paired]
        others = [self.root / suite.file for suite in waiting]
        others += self._tree.list_suites(self.root) if waiting else []
        files = [
            path
            for path in dict.fromkeys([*selected, *others])
            if path not in taken and path.is_file()
        ]
        names = {path: finding.peek_name(path) for path in files}
        for suite in waiting:
            own = self.root / suite.file
            found = [
                path
                for path, name in names.items()
                if name == suite.name or (path == own and not name)
            ]
            if found:
                path = own if own in found else found[0]
                paired[suite.name] = self._earlier(path, names.pop(path))
        gone = [
            self._earlier(path, name)._replace(named=selected.get(path, False))
            for path, name in names.items()
            if path in selected
            or (self._workspace.root / path.relative_to(self.root)) in (s.path for s in waiting)
        ]
        for suite in (suite for suite in waiting if suite.name not in paired):
            if moved := next(
                (earlier for earlier in gone if _is_renamed_file(earlier.suite, suite)), None
            ):
                gone.remove(moved)
                paired[suite.name] = moved
        return paired, gone

    def refuse_missing_paths(self) -> None:
        paths = [
            p
            for p in self._workspace.paths
            if not _in_tree(p, self._workspace.root, self.root).exists()
        ]
        if (error := missing_paths(self._workspace, paths)).diagnostics:
            raise error

    def differs_in(self, folder: Path) -> bool:
        ours, theirs = self._workspace.repository, self._tree.repository
        commit = theirs.resolve("HEAD") if theirs else None
        if not (ours and commit):
            return True
        return (
            ours.ask("diff", "--quiet", "--no-ext-diff", commit, "--", f":(literal){folder}")
            is None
        )

    def load(self, path: Path, found: Sequence[RecordedCase] | None = None) -> Suite:
        return load_suite(path, self.root, self._variables, found=found, borrow=self._borrow)

    def _earlier(self, path: Path, name: str | None) -> BaselineSuite:
        file, name = shown_path(path, self.root), name or finding.default_name(path)
        try:
            return BaselineSuite(name, file, self.load(path))
        except InputError as error:
            return BaselineSuite(
                name, file, None, f"Its suite cannot be read: {error.diagnostics[0]}"
            )

    def _unchanged(self, suite: Suite) -> Suite | None:
        """A suite whose files are all as they were need not be read twice."""
        root = self._workspace.root
        if suite.reads_folders or suite.finds_cases or not suite.path.is_relative_to(root):
            return None
        with suppress(OSError):
            if all(
                filecmp.cmp(p, _in_tree(p, root, self.root), shallow=False)
                for p in suite.files_read
            ):
                return replace(
                    suite, path=self.root / suite.file, root=self.root, borrow=self._borrow
                )
        return None

    def _borrow(self, path: Path) -> Path:
        """Data that git does not hold, outside the repository or ignored, is the same for
        both sides."""
        repository, root = self._workspace.repository, self._workspace.root
        own = (root / os.path.relpath(path, self.root)).resolve()
        if (
            own.exists()
            and repository
            and (not own.is_relative_to(root) or repository.ignores(own))
        ):
            return own
        return path


def _in_tree(path: Path, root: Path, other: Path) -> Path:
    return other / path.relative_to(root) if path.is_relative_to(root) else path


def _is_renamed_file(old: Suite | None, new: Suite) -> bool:
    """Without a `name`, a suite is named after its file; moving it is still no removal."""
    if old is None or "name" in old.written:
        return False
    shared = {case.id for case in old.cases} & {case.id for case in new.cases}
    return 2 * len(shared) > len(old.cases) or (old.finds_cases and old.target == new.target)


def open_baseline(
    session: Session, base: str | None, candidates: Sequence[Loaded], variables: Mapping[str, str]
) -> tuple[Revision | None, BaselineTree | None]:
    """No revision: there is no earlier commit. No tree: it could not be had."""
    workspace = session.workspace
    if workspace.repository is None:
        remedy = "Use `hardgate run`, which needs no baseline, or `git init` and commit."
        raise refuse(
            "not_a_repository", "`check` compares commits, and this is no git repository.", remedy
        )
    files = frozenset().union(*(suite.files_read for suite, _ in candidates))
    revision = choose_baseline(workspace.repository, base, suite_files=files)
    if revision is None or revision.problem or revision.commit is None:
        return revision, None
    try:
        checkout = session.stack.enter_context(checked_out(workspace.repository, revision.commit))
    except CheckoutError as error:
        return replace(revision, problem=str(error)), None
    scratch = session.stack.enter_context(fresh_folder())
    session.add_tree(checkout.root, OwnCode(workspace.root, checkout.root, scratch).redirect)
    paths = tuple(
        _in_tree(p, workspace.root, checkout.root)
        for p in workspace.paths
        if p.is_relative_to(workspace.root)
    )
    return revision, BaselineTree(
        workspace, Workspace(checkout.root, checkout.root, checkout, paths), variables
    )
