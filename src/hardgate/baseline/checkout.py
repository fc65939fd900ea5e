"""Checks a commit out in a temporary repository that borrows the user's objects."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from hardgate.clients.files import fresh_folder
from hardgate.formats.source import LFS_POINTER
from hardgate.messages import Message, Name
from hardgate.model.errors import MessageError
from hardgate.store.git import GitError, Repository, find_repository, run_git, split_paths
from hardgate.store.remote import find_remote, git_credentials

_SUBMODULE_MODE = "160000"
_PLAIN_INDEX = ("core.splitIndex", "index.sparse", "core.fsmonitor", "core.untrackedCache")


class CheckoutError(MessageError):
    """The commit's files could not be had. The message says why."""


class Checkout:
    """Like the user's checkout in name, sparse folders, submodules and LFS, but at `commit`."""

    def __init__(self, source: Repository, commit: str, root: Path, *, whole: bool) -> None:
        """Unless it is `whole`, it starts with its index and its submodules. Raises OSError."""
        _obtain(source, commit)
        self.repository, self.is_whole = _init_with_alternates(source, commit, root), False
        self._source, self._commit = source, commit
        large_files = _real_large_files(source)
        index = {"GIT_INDEX_FILE": str(self.repository.git_folder / "index")}
        pointers = {} if large_files else {"GIT_LFS_SKIP_SMUDGE": "1"}
        self._env = git_credentials(source, os.environ) | index | pointers
        if whole or large_files or _has_checkout_rules(source) or _lacks_files(source, commit):
            self.write_all()
        else:
            self._git("read-tree", "--no-recurse-submodules", commit)
            if ".gitmodules" in self.modes:
                self.write([".gitmodules", *submodules(self.repository)])
        for name in large_files:
            if _is_pointer(root / name):
                raise GitError(Message("baseline.checkout.lfs_pointer", file=Name(name)))
        if (root / ".gitmodules").exists():
            _copy_submodules(source, self.repository)

    @cached_property
    def modes(self) -> dict[str, str]:
        """Of all the commit's files, written or not."""
        lines = split_paths(self.repository.git("ls-files", "-sz"))
        return {line.partition("\t")[2]: line[:6] for line in lines}

    def write(self, names: Iterable[str]) -> None:
        listing = b"".join(os.fsencode(name) + b"\0" for name in names)
        self._git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=listing)

    def write_all(self) -> None:
        if not self.is_whole:
            self._git("read-tree", "--reset", "-u", "--no-recurse-submodules", self._commit)
            self.is_whole = True

    def _git(self, *arguments: str, stdin: bytes = b"") -> None:
        """Runs in the user's repository, for its filters and remotes, with the copy's index."""
        copy = self.repository
        copy.git(
            *(f"--git-dir={self._source.git_folder}", f"--work-tree={copy.root}"),
            # Git LFS installs its hooks whenever it runs.
            *("-c", f"core.hooksPath={copy.git_folder / 'unused-hooks'}"),
            *(part for setting in _PLAIN_INDEX for part in ("-c", f"{setting}=false")),
            *arguments,
            stdin=stdin,
            env=self._env,
        )


def start_checkout(
    repository: Repository, commit: str, stack: ExitStack, *, whole: bool
) -> Checkout:
    """Raises CheckoutError. `stack` removes it."""
    try:
        root = stack.enter_context(fresh_folder()) / (repository.root.name or "root")
        return Checkout(repository, commit, root, whole=whole)
    except OSError as error:
        cause = error.message if isinstance(error, GitError) else str(error)
        failed = Message("baseline.checkout.failed", commit=Name(commit[:12]), cause=cause)
        raise CheckoutError(failed) from None


@contextmanager
def checked_out(repository: Repository, commit: str) -> Iterator[Repository]:
    with ExitStack() as stack:
        yield start_checkout(repository, commit, stack, whole=True).repository


def _obtain(source: Repository, commit: str) -> None:
    if not source.resolve(commit):
        remote = find_remote(source)
        if remote is None:
            names = {"repository": Name(source.root.name), "commit": Name(commit[:12])}
            raise GitError(Message("baseline.checkout.no_commit", **names))
        remote.fetch_commit(commit)


def _has_checkout_rules(source: Repository) -> bool:
    """Only a whole checkout obeys sparse folders, and a filter may be a script in the tree."""
    rules = r"^(core\.sparsecheckout|filter\..*\.(smudge|process))$"
    names = (source.ask("config", "--name-only", "--get-regexp", rules) or "").splitlines()
    return any(not name.startswith("filter.lfs.") for name in names)


def _lacks_files(source: Repository, commit: str) -> bool:
    """Writing them may then fail. That must be known before the baseline is relied on."""
    listing = ("rev-list", "--objects", "--quiet", "--missing=print", f"{commit}^{{tree}}")
    return source.ask(*listing) != ""


def _init_with_alternates(source: Repository, commit: str, root: Path) -> Repository:
    root.mkdir(parents=True, exist_ok=True)
    formats = {
        "GIT_DEFAULT_HASH": "sha1" if len(commit) == 40 else "sha256",
        "GIT_DEFAULT_REF_FORMAT": "files",
    }
    run_git(root, "init", "--quiet", "--template=", env=formats)
    folder = root / ".git"
    (folder / "objects/info/alternates").write_bytes(bytes(source.common_folder / "objects"))
    (folder / "HEAD").write_text(f"{commit}\n")
    # Builds take their version number from tags.
    tags = source.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (folder / "packed-refs").write_bytes(tags)
    if source.shallow_commits():
        shutil.copyfile(source.common_folder / "shallow", folder / "shallow")
    return Repository(root=root, git_folder=folder, common_folder=folder)


def _real_large_files(repository: Repository) -> list[str]:
    names = split_paths(repository.git("ls-files", "-z", "--", ":(attr:filter=lfs)"))
    paths = {name: repository.root / name for name in names}
    return [
        name
        for name, path in paths.items()
        if path.is_file() and path.stat().st_size and not _is_pointer(path)
    ]


def _is_pointer(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER


def submodules(repository: Repository) -> dict[str, str]:
    """The commit of each, by path."""
    entries = (line.split("\t", 1) for line in split_paths(repository.git("ls-files", "-sz")))
    return {path: about.split()[1] for about, path in entries if about.startswith(_SUBMODULE_MODE)}


def _copy_submodules(source: Repository, copy: Repository) -> None:
    """One that the user has left empty stays empty."""
    current = submodules(source)
    for path, commit in submodules(copy).items():
        inner = find_repository(source.root / path)
        if inner and inner.root == source.root / path:
            Checkout(inner, commit, copy.root / path, whole=True)
        elif path not in current and (copy.root / path).is_dir():
            _clone_submodule(source, copy, path)


def _clone_submodule(source: Repository, copy: Repository, path: str) -> None:
    """The change removed or moved it. Its address may be relative to the user's remote."""
    remote = find_remote(source)
    address = source.ask("remote", "get-url", remote.name) if remote else None
    copy.git("config", "remote.origin.url", address or str(source.root))
    arguments = ("submodule", "--quiet", "update", "--init", "--recursive", "--", path)
    copy.git(*arguments, env=git_credentials(copy, os.environ))
