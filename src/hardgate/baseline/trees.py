"""The temporary trees of a check: the baseline's checkout, and mixtures of it and the candidate."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from hardgate.baseline.checkout import Checkout, CheckoutError, start_checkout
from hardgate.baseline.file_diffs import read_small
from hardgate.baseline.followed_renames import Renames
from hardgate.baseline.own_code import OwnCode
from hardgate.baseline.partial_checkout import PartialCheckout
from hardgate.baseline.tree_changes import TreeChanges, tree_changes
from hardgate.clients.files import fresh_folder
from hardgate.clients.partial_trees import serving
from hardgate.messages import Message, Name
from hardgate.model.observation import Call
from hardgate.store.git import GitError, Repository

_SOURCES = (
    *(".py", ".sh", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"),
    *(".ini", ".cfg", ".toml", "package.json"),
)
"""The guarded files that may name code by its path. Data and snapshots are never rewritten."""


class Trees:
    def __init__(
        self, candidate: Repository, commit: str, stack: ExitStack, *, whole: bool = False
    ) -> None:
        """Raises CheckoutError. `stack` removes the trees."""
        self._candidate, self._commit, self._stack = candidate, commit, stack
        self.redirects: dict[Path, Callable[[Call], Call]] = {}
        """For each tree, what keeps a call on that tree's own code."""
        self._mixed: dict[tuple[frozenset[str], frozenset[str]], Path] = {}
        self._checkout = self._check_out(whole=whole)
        self._partial = PartialCheckout(self._checkout)
        stack.enter_context(serving(self._partial))

    def baseline_with(self, paths: Iterable[str | Path], *, below: bool = True) -> Repository:
        """The baseline's checkout, in which only these paths are sure to be written."""
        tree = self._checkout.repository
        self._partial.need((tree.root / path for path in paths), below=below)
        return tree

    @cached_property
    def changes(self) -> TreeChanges:
        """Ask before any program runs, as that may write files."""
        return tree_changes(self._candidate, self._commit)

    @cached_property
    def baseline_files(self) -> list[str]:
        return list(self._checkout.modes)

    def mixed(self, taken: Collection[str], kept: Collection[str] = ()) -> Path:
        """The baseline, with the candidate's version of the `taken` paths. The baseline's `kept`
        files follow the candidate's renames. Raises CheckoutError."""
        key = (frozenset(taken), frozenset(kept))
        if key not in self._mixed:
            tree = self._check_out(whole=True).repository
            try:
                _overlay(tree.root, self._candidate.root, sorted(taken))
                self._follow_renames(tree.root, kept)
                _commit(tree, taken)
            except OSError as error:
                names = {"commit": Name(self._commit[:12]), "cause": str(error)}
                raise CheckoutError(Message("baseline.checkout.failed", **names)) from None
            self._mixed[key] = tree.root
        return self._mixed[key]

    def renames_in(self, root: Path) -> Renames:
        return Renames(self.changes.renamed, lambda path: os.path.lexists(root / path))

    def _follow_renames(self, root: Path, kept: Collection[str]) -> None:
        """A file moves only where it stays as deep, so that its relative paths still hold."""
        homes = {path: self.changes.renamed.get(path, path) for path in kept}
        homes = {a: b if a.count("/") == b.count("/") else a for a, b in homes.items()}
        for old, new in homes.items():
            if old != new and _lies_in(root, root / new):
                os.renames(root / old, root / new)
        renames = self.renames_in(root)
        for path in (root / name for name in homes.values() if name.endswith(_SOURCES)):
            text = None if path.is_symlink() else read_small(path)
            if text and _lies_in(root, path) and (followed := renames.in_source(text)) != text:
                path.write_bytes(followed.encode("utf-8", "surrogateescape"))

    def _check_out(self, *, whole: bool) -> Checkout:
        checkout = start_checkout(self._candidate, self._commit, self._stack, whole=whole)
        root, scratch = checkout.repository.root, self._stack.enter_context(fresh_folder())
        self.redirects[root] = OwnCode(self._candidate.root, root, scratch).redirect
        return checkout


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


def _commit(tree: Repository, paths: Collection[str]) -> None:
    """A test may ask git for the project's files."""
    names = (os.fsencode(path) for path in paths if not (tree.root / path).is_dir())
    nobody = ("-c", "user.name=Hardgate", "-c", "user.email=hardgate@localhost")
    with suppress(GitError):
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        tree.git(*update, stdin=b"".join(name + b"\0" for name in names))
        tree.git(*nobody, "commit", "--quiet", "--no-gpg-sign", "--message", "The files under test")
