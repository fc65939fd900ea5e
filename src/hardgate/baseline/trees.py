"""The temporary trees of a check: the baseline's checkout, and mixtures of it and the candidate."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from hardgate.baseline.checkout import CheckoutError, checked_out
from hardgate.baseline.own_code import OwnCode
from hardgate.baseline.tree_changes import TreeChanges, tree_changes
from hardgate.clients.files import fresh_folder
from hardgate.messages import Message, Name
from hardgate.model.observation import Call
from hardgate.store.git import Repository, split_paths


class Trees:
    def __init__(self, candidate: Repository, commit: str, stack: ExitStack) -> None:
        """Raises CheckoutError. `stack` removes the trees."""
        self._candidate, self._commit, self._stack = candidate, commit, stack
        self.redirects: dict[Path, Callable[[Call], Call]] = {}
        """For each tree, what keeps a call on that tree's own code."""
        self._mixed: dict[tuple[frozenset[str], frozenset[str]], Path] = {}
        self.baseline = self._check_out()

    @cached_property
    def changes(self) -> TreeChanges:
        """Ask before any program runs, as that may write files."""
        return tree_changes(self._candidate, self._commit)

    @cached_property
    def baseline_files(self) -> list[str]:
        return split_paths(self.baseline.git("ls-files", "-z"))

    def mixed(self, taken: Collection[str], followed: Collection[str] = ()) -> Path:
        """The baseline, with the candidate's version of the `taken` paths. A `followed` path, which
        the candidate renamed, links to its new place. Raises CheckoutError."""
        key = (frozenset(taken), frozenset(followed))
        if key not in self._mixed:
            root = self._check_out().root
            try:
                _overlay(root, self._candidate.root, sorted(taken))
                _link(root, {path: self.changes.renamed[path] for path in sorted(followed)})
            except OSError as error:
                names = {"commit": Name(self._commit[:12]), "cause": str(error)}
                raise CheckoutError(Message("baseline.checkout.failed", **names)) from None
            self._mixed[key] = root
        return self._mixed[key]

    def _check_out(self) -> Repository:
        tree = self._stack.enter_context(checked_out(self._candidate, self._commit))
        scratch = self._stack.enter_context(fresh_folder())
        self.redirects[tree.root] = OwnCode(self._candidate.root, tree.root, scratch).redirect
        return tree


def _overlay(root: Path, source: Path, paths: Collection[str]) -> None:
    """All are removed first, since a file may have become a folder, or a link."""
    for path in (root / name for name in paths):
        if not _lies_in(root, path):
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()
        for folder in path.parents:
            if folder == root or not folder.is_dir() or any(folder.iterdir()):
                break
            folder.rmdir()
    for name in paths:
        new, path = source / name, root / name
        if os.path.lexists(new) and _lies_in(source, new) and _lies_in(root, path):
            path.parent.mkdir(parents=True, exist_ok=True)
            if not new.is_dir() or new.is_symlink():
                shutil.copy2(new, path, follow_symlinks=False)
            elif (new / ".git").exists():
                shutil.copytree(new, path, symlinks=True, ignore=shutil.ignore_patterns(".git"))


def _lies_in(root: Path, path: Path) -> bool:
    """Through no link, which could lead to a file of the user's."""
    return os.path.realpath(path.parent) == str(root.resolve() / path.parent.relative_to(root))


def _link(root: Path, renamed: Mapping[str, str]) -> None:
    """Where a whole folder moved, the link is the folder's, so that its new files are there too."""
    for old, new in renamed.items():
        link, target = root / old, root / new
        while link.name == target.name and not link.parent.exists() and target.parent != root:
            link, target = link.parent, target.parent
        if not os.path.lexists(link) and _lies_in(root, link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(os.path.relpath(target, link.parent))
