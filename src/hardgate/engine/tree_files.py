"""The files that a commit does not vouch for: edited, untracked, or in no repository."""

import hashlib
import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hardgate.baseline.import_hook import in_environment
from hardgate.clients.settings import comparable, short_digest
from hardgate.model.lazy_patterns import lazy_pattern
from hardgate.store.git import Repository, find_repository, split_paths
from hardgate.store.run_folders import is_output

ABSENT = "absent"
_LITTER = lazy_pattern(
    r"(?:^|/)(?:(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.idea|\.hardgate/runs)/"
    r"|(?:\.gitignore|\.DS_Store|nohup\.out|gha-creds-\w+\.json|[^/]*(?:\.log|\.swp|~))$)"
)
_SETTING = lazy_pattern(r"^(?:export +)?(\w+) *=(.*)$", re.MULTILINE)
_MOST_WALKED = 10_000
_GUESSABLE_BYTES = 256


class TreeFile(NamedTuple):
    is_tracked: bool
    stamp: str
    """It changes whenever the file is written."""
    size: int = 0


def list_files(
    root: Path, repository: Repository | None, named: Iterable[str]
) -> dict[str, TreeFile]:
    """By their paths from `root`. Those in `named` count even where git ignores them."""
    found = dict(_changed(repository) if repository else ((name, False) for name in _walk(root)))
    folders: dict[str, bool] = {}

    def is_ours(name: str) -> bool:
        """Installed packages, and what Hardgate wrote."""
        if name not in folders:
            path = os.path.join(root, name)
            folders[name] = bool(name) and (
                is_ours(os.path.dirname(name)) or in_environment(path, str(root)) or is_output(path)
            )
        return folders[name]

    kept = {
        name: is_tracked
        for name, is_tracked in found.items()
        if is_tracked
        or not (
            _LITTER.search(name) or is_ours(os.path.dirname(name)) or is_output(f"{root}/{name}")
        )
    }
    for name in named:
        if os.path.isfile(root / name) and not is_ours(os.path.dirname(name)):
            kept.setdefault(name, False)
    return {name: _described(root / name, is_tracked) for name, is_tracked in kept.items()}


def content(path: Path) -> str:
    """The same on every machine. A small file may hold just a password, so its digest is short."""
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return short_digest(os.readlink(path))
        if stat.S_ISDIR(status.st_mode):
            inner = find_repository(path)
            return (inner and inner.resolve("HEAD")) or ABSENT
        if not stat.S_ISREG(status.st_mode):
            return ABSENT
        mode = "x" * bool(status.st_mode & stat.S_IXUSR)
        if path.name.split(".")[:2] == ["", "env"]:
            settings = _SETTING.findall(os.fsdecode(path.read_bytes()))
            return short_digest([(name, comparable(name, value)) for name, value in settings])
        with path.open("rb") as file:
            whole = hashlib.file_digest(file, "sha256").hexdigest()
        return mode + (short_digest(whole) if status.st_size <= _GUESSABLE_BYTES else whole[:20])
    except OSError:
        return ABSENT


def _described(path: Path, is_tracked: bool) -> TreeFile:
    try:
        status = path.lstat()
    except OSError:
        return TreeFile(is_tracked, ABSENT)
    return TreeFile(is_tracked, f"{status.st_size}@{status.st_ctime_ns}", status.st_size)


def _changed(repository: Repository) -> Iterator[tuple[str, bool]]:
    """Each with whether it is tracked, and those of submodules and nested repositories too."""
    flags = ("--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=none")
    for line in split_paths(repository.git("status", *flags)):
        name, is_tracked = line[3:].rstrip("/"), line[0] != "?"
        path = repository.root / name
        inner = find_repository(path) if (path / ".git").exists() else None
        if inner is None or inner.root != path:
            yield name, is_tracked
            continue
        # A submodule is also listed for its files alone, which the run may have written.
        if inner.resolve("HEAD") != repository.ask("rev-parse", "-q", "--verify", f"HEAD:{name}"):
            yield name, True
        yield from ((f"{name}/{file}", tracked) for file, tracked in _changed(inner))


def _walk(root: Path) -> Iterator[str]:
    """Nearest first and only so far, as the folder may be a home or hold a data set."""
    waiting, seen = deque([""]), 0
    while waiting and seen < _MOST_WALKED:
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(root / folder) as listing:
            for entry in sorted(listing, key=lambda entry: entry.name)[:_MOST_WALKED]:
                seen += 1
                if not entry.is_dir(follow_symlinks=False):
                    yield folder + entry.name
                elif entry.name[0] != "." and not in_environment(entry.path, str(root)):
                    waiting.append(f"{folder}{entry.name}/")
