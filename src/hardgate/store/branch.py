"""Reads and rewrites a branch of data by its objects, so that no checkout is touched."""

import os
import random
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hardgate.messages import Message, Name
from hardgate.store.git import GitError, Repository, split_paths
from hardgate.store.remote import Remote, git_credentials

_ATTEMPTS = 40
_FAILURES = 4
_FORCED_PUSHES = 2
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Hardgate"), ("EMAIL", "hardgate@localhost"))
}


class TreeEntry(NamedTuple):
    id: str
    size: int = 0
    mode: str = "100644"


Files = Mapping[str, TreeEntry]
"""All that a branch holds, by path."""


class Update(NamedTuple):
    files: Files
    message: str
    forget_past: bool = False
    """Start from a new root commit, so that what was removed takes no more room."""


class Updated(NamedTuple):
    before: Files
    after: Files
    past_kept: bool = False
    """The remote refused a new root commit, so the update is an ordinary one."""


def list_entries(
    repository: Repository, commit: str, folder: str = ".", *, sizes: bool = True
) -> dict[str, TreeEntry]:
    """For `sizes`, a partial clone fetches every file."""
    options = "-rlz" if sizes else "-rz"
    listing = repository.git("ls-tree", options, commit, "--", f":(literal){folder}")
    entries = {}
    for line in split_paths(listing):
        about, path = line.split("\t", 1)
        mode, _, blob, size = [*about.split(), ""][:4]
        entries[path] = TreeEntry(blob, int(size) if size.isdigit() else 0, mode)
    return entries


def read_blobs(repository: Repository, entries: Iterable[TreeEntry]) -> list[bytes]:
    ids = [entry.id for entry in entries]
    if not ids:
        return []
    stream = repository.git("cat-file", "--batch", stdin="\n".join([*ids, ""]).encode())
    blobs, at = [], 0
    for blob in ids:
        start = stream.index(b"\n", at) + 1
        size = stream[at:start].split()[-1]
        if not size.isdigit():
            raise GitError(Message("store.git.missing_object", object=Name(blob)))
        blobs.append(stream[start : start + int(size)])
        at = start + int(size) + 1
    return blobs


def store_files(repository: Repository, paths: Sequence[Path]) -> list[TreeEntry]:
    # Quoted as git reads them, since a name may hold a line break.
    quoted = (
        bytes(path.absolute()).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
        for path in paths
    )
    stdin = b"".join(b'"' + path + b'"\n' for path in quoted)
    ids = repository.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=stdin).split()
    return [
        TreeEntry(blob.decode(), path.stat().st_size) for blob, path in zip(ids, paths, strict=True)
    ]


def store_text(repository: Repository, text: str) -> TreeEntry:
    content = text.encode()
    blob = repository.git("hash-object", "-w", "--stdin", stdin=content)
    return TreeEntry(blob.decode().strip(), len(content))


def update_branch(
    repository: Repository,
    remote: Remote | None,
    branch: str,
    change: Callable[[Files], Update],
    *,
    whole: bool = False,
) -> Updated:
    """Applies `change` to the branch's files, and again whenever another writer came first.

    With no remote it writes the local branch."""
    failures, failed_at = 0, None
    attempt = 0
    while True:
        attempt, tip = attempt + 1, None
        try:
            if remote:
                tip = remote.fetch_files(branch, whole=whole)
            else:
                tip = repository.resolve(f"refs/heads/{branch}")
            files = list_entries(repository, tip) if tip else {}
            update = change(files)
            if update.files == files:
                return Updated(files, files)
            # A ruleset that forbids force pushes must not stop the branch from growing.
            past_kept = update.forget_past and tip == failed_at and failures >= _FORCED_PUSHES
            parent = None if update.forget_past and not past_kept else tip
            _move(repository, remote, branch, _commit(repository, update, parent), tip)
            return Updated(files, update.files, past_kept)
        except GitError:
            # A lost race moves the tip. A refusal leaves it, and will not pass by waiting.
            failures, failed_at = failures + 1 if tip == failed_at else 1, tip
            if failures == _FAILURES or attempt == _ATTEMPTS:
                raise
        time.sleep(random.uniform(0.5, 1.5) * min(0.06 * 1.5**attempt, 2.0))


def _commit(repository: Repository, update: Update, parent: str | None) -> str:
    listing = "".join(f"{e.mode} {e.id}\t{path}\0" for path, e in update.files.items())
    with tempfile.TemporaryDirectory(prefix="hardgate-") as folder:
        env = git_credentials(repository, os.environ) | {"GIT_INDEX_FILE": f"{folder}/index"}
        plain = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
        stdin = os.fsencode(listing)
        repository.git(*plain, "update-index", "-z", "--index-info", stdin=stdin, env=env)
        tree = repository.git(*plain, "write-tree", env=env).decode().strip()
    parents = ("-p", parent) if parent else ()
    message = update.message.encode("utf-8", "replace")
    commit = repository.git(
        "commit-tree", "--no-gpg-sign", *parents, tree, stdin=message, env=_IDENTITY
    )
    return commit.decode().strip()


def _move(
    repository: Repository, remote: Remote | None, branch: str, commit: str, tip: str | None
) -> None:
    if remote:
        remote.push(branch, commit, replacing=tip)
        return
    ref = f"refs/heads/{branch}"
    if f"branch {ref}" in (repository.ask("worktree", "list", "--porcelain") or "").split("\n"):
        raise GitError(Message("store.git.checked_out", branch=Name(branch)))
    repository.git("-c", "core.logAllRefUpdates=false", "update-ref", ref, commit, tip or "")
