"""Which files differ between the baseline's commit and the working tree."""

import os
import posixpath
import shutil
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from hardgate.clients.files import fresh_folder
from hardgate.store.git import Repository, split_paths

_LITTER = frozenset({".hardgate", "__pycache__", ".DS_Store"})
_DIFF = ("diff", "--name-status", "-z", "-M", "--no-ext-diff", "--ignore-submodules=dirty")


class TreeChanges(NamedTuple):
    """Paths start from the root. Ignored files are none of them."""

    added: frozenset[str]
    edited: frozenset[str]
    removed: frozenset[str]
    renamed: Mapping[str, str]
    """From a removed path to an added one."""

    @property
    def paths(self) -> frozenset[str]:
        return self.added | self.edited | self.removed


def tree_changes(repository: Repository, commit: str) -> TreeChanges:
    words = iter(split_paths(_listing(repository, commit)))
    states, renamed = dict[str, str](), dict[str, str]()
    for state in words:
        path = next(words)
        if state.startswith("R"):
            renamed[path] = next(words)
            states |= {path: "D", renamed[path]: "A"}
        else:
            states[path] = state if state in "AD" else "M"
    added, edited, removed = (
        frozenset(path for path in states if states[path] == state and not _is_litter(path))
        for state in "AMD"
    )
    renamed = {old: new for old, new in renamed.items() if old in removed and new in added}
    # Git does not follow a short file that was edited as it moved.
    moved = _namesakes(removed - renamed.keys(), added - set(renamed.values()))
    return TreeChanges(added, edited, removed, renamed | moved)


def _listing(repository: Repository, commit: str) -> bytes:
    untracked = [p for p in repository.untracked() if not (p.endswith("/") or _is_litter(p))]
    if not untracked:
        return repository.git(*_DIFF, commit, "--")
    # Git sees them once they are in an index, which must not be the user's.
    with fresh_folder() as scratch:
        if (index := repository.git_folder / "index").exists():
            shutil.copy2(index, scratch / "index")
        env = {
            "GIT_INDEX_FILE": str(scratch / "index"),
            "GIT_OBJECT_DIRECTORY": str(scratch),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(repository.common_folder / "objects"),
        }
        add = (
            "add",
            "--intent-to-add",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        )
        names = b"\0".join(map(os.fsencode, untracked))
        plain = (
            "--literal-pathspecs",
            "-c",
            "core.splitIndex=false",
            "-c",
            "core.sparseCheckout=false",
        )
        repository.git(*plain, *add, stdin=names, env=env)
        return repository.git(*_DIFF, commit, "--", env=env)


def _is_litter(path: str) -> bool:
    return not _LITTER.isdisjoint(path.split("/"))


def _namesakes(removed: frozenset[str], added: frozenset[str]) -> dict[str, str]:
    counts = Counter(map(posixpath.basename, (*removed, *added)))
    homes = {posixpath.basename(path): path for path in added}
    names = ((path, posixpath.basename(path)) for path in removed)
    return {path: homes[name] for path, name in names if counts[name] == 2 and name in homes}
