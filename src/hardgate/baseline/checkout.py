"""Checks a commit out in a temporary repository that borrows the user's objects."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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


@contextmanager
def checked_out(repository: Repository, commit: str) -> Iterator[Repository]:
    """Like the user's checkout in name, sparse folders, submodules and LFS, but at `commit`."""
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(fresh_folder())
            copy = _copy(repository, commit, scratch / (repository.root.name or "root"))
        except OSError as error:
            cause = error.message if isinstance(error, GitError) else str(error)
            failed = Message("baseline.checkout.failed", commit=Name(commit[:12]), cause=cause)
            raise CheckoutError(failed) from None
        yield copy


def _copy(source: Repository, commit: str, root: Path) -> Repository:
    if not source.resolve(commit):
        remote = find_remote(source)
        if remote is None:
            names = {"repository": Name(source.root.name), "commit": Name(commit[:12])}
            raise GitError(Message("baseline.checkout.no_commit", **names))
        remote.fetch_commit(commit)
    copy = _init_with_alternates(source, commit, root)
    large_files = _real_large_files(source)
    _write_files(source, copy, commit, large_files=bool(large_files))
    for name in large_files:
        if _is_pointer(root / name):
            raise GitError(Message("baseline.checkout.lfs_pointer", file=Name(name)))
    if (root / ".gitmodules").exists():
        _copy_submodules(source, copy)
    return copy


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


def _write_files(source: Repository, copy: Repository, commit: str, *, large_files: bool) -> None:
    """Runs in the user's repository, for its filters and remotes, with the copy's index."""
    env = git_credentials(source, os.environ) | {"GIT_INDEX_FILE": str(copy.git_folder / "index")}
    if not large_files:
        env["GIT_LFS_SKIP_SMUDGE"] = "1"
    copy.git(
        *(f"--git-dir={source.git_folder}", f"--work-tree={copy.root}"),
        # Git LFS installs its hooks whenever it runs.
        *("-c", f"core.hooksPath={copy.git_folder / 'unused-hooks'}"),
        *(part for setting in _PLAIN_INDEX for part in ("-c", f"{setting}=false")),
        *("read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
        env=env,
    )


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
            _copy(inner, commit, copy.root / path)
        elif path not in current and (copy.root / path).is_dir():
            _clone_submodule(source, copy, path)


def _clone_submodule(source: Repository, copy: Repository, path: str) -> None:
    """The change removed or moved it. Its address may be relative to the user's remote."""
    remote = find_remote(source)
    address = source.ask("remote", "get-url", remote.name) if remote else None
    copy.git("config", "remote.origin.url", address or str(source.root))
    arguments = ("submodule", "--quiet", "update", "--init", "--recursive", "--", path)
    copy.git(*arguments, env=git_credentials(copy, os.environ))
